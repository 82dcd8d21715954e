/* The workloads of the demo script, selected by the first argument. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CELL_COUNT = 20000, FORK_TIMEOUT_SECONDS = 2, PRIME_LIMIT = 60000 };

/* Print the number of short parallel loops that complete in one second. */
static int count_steps(void)
{
    static double cells[CELL_COUNT];
    long step_count = 0;
    for (double deadline = omp_get_wtime() + 1; omp_get_wtime() < deadline; step_count++) {
#pragma omp parallel for
        for (int i = 0; i < CELL_COUNT; i++)
            cells[i] = cells[i] / 2 + i;
    }
    printf("%ld\n", step_count);
    return cells[1] < 1;
}

static int count_team_threads(void)
{
    int thread_count = 0;
#pragma omp parallel num_threads(2) reduction(+ : thread_count)
    thread_count++;
    return thread_count;
}

/* Run a parallel region before fork, and another in the child. */
static int run_region_after_fork(void)
{
    int expected = count_team_threads();
    int status;
    pid_t child = fork();
    if (child == 0) {
        alarm(FORK_TIMEOUT_SECONDS);
        _exit(count_team_threads() != expected);
    }
    if (child < 0 || waitpid(child, &status, 0) != child) {
        perror("demo: cannot run the child process");
        return 1;
    }
    if (WIFSIGNALED(status))
        printf("the child did not finish (%s; the timeout is %d s)\n", strsignal(WTERMSIG(status)),
               FORK_TIMEOUT_SECONDS);
    else
        printf("the child's team had %s %d threads\n", status ? "other than" : "all", expected);
    return status != 0;
}

/* The cost of an iteration grows with its index, so the static schedule is imbalanced. */
static int count_primes(void)
{
    int prime_count = 0;
#pragma omp parallel for schedule(static) reduction(+ : prime_count)
    for (int candidate = 2; candidate < PRIME_LIMIT; candidate++) {
        int divisor = 2;
        while (candidate % divisor != 0)
            divisor++;
        prime_count += divisor == candidate;
    }
    printf("%d primes below %d\n", prime_count, PRIME_LIMIT);
    return 0;
}

int main(int argc, char **argv)
{
    const char *workload = argc == 2 ? argv[1] : "";
    if (strcmp(workload, "steps") == 0)
        return count_steps();
    if (strcmp(workload, "fork") == 0)
        return run_region_after_fork();
    if (strcmp(workload, "primes") == 0)
        return count_primes();
    fputs("usage: demo steps|fork|primes\n", stderr);
    return 2;
}

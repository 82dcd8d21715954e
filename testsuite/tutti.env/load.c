/* The default team size follows the affinity mask and, under OMP_DYNAMIC, the external load.
   tutti-teams: default
   tutti-compilers: gcc
   tutti-skip: posix solaris: this back end reads neither Linux's affinity masks nor its run queues
   tutti-skip: emulator tsan: qemu and ThreadSanitizer run their own threads, and forbid threads
   after a fork
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

#include <sys/prctl.h>

static int measure_team_size(void)
{
    int size = 0;
#pragma omp parallel shared(size)
    increment_relaxed(&size);
    return size;
}

static void mask_at_first_use_sets_team_size(void)
{
    skip_unless_several_cpus();
    cpu_set_t single_cpu_mask;
    CPU_ZERO(&single_cpu_mask);
    CPU_SET(sched_getcpu(), &single_cpu_mask);
    CHECK_EQ(sched_setaffinity(0, sizeof single_cpu_mask, &single_cpu_mask), 0);
    CHECK_EQ(omp_get_max_threads(), 1);
    CHECK_EQ(measure_team_size(), 1);
}

static void start_busy_processes(long count)
{
    const pid_t parent = getpid();
    while (count-- > 0) {
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (getppid() == parent)
            continue;
        _exit(0);
    }
}

static long read_runnable_count(void)
{
    char line[100];
    FILE *file = fopen("/proc/loadavg", "r");
    skip_case_if(!file || !fgets(line, sizeof line, file), "there is no /proc/loadavg");
    fclose(file);
    line[strcspn(line, "/")] = '\0';
    const char *count = strrchr(line, ' ');
    return count ? strtol(count, NULL, 10) : 0;
}

static void busy_processes_shrink_only_dynamic_teams(void)
{
    const long cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
    skip_case_if(cpu_count > 64, "the case would start more than 128 busy processes");
    start_busy_processes(2 * cpu_count);
    omp_set_num_threads(4);
    CHECK_EQ(measure_team_size(), 4);
    omp_set_dynamic(1);
    /* A sandbox may emulate the file, and a CPU quota takes processes off the run queues. */
    for (int attempt = 0; read_runnable_count() <= 2 * cpu_count; attempt++) {
        skip_case_if(attempt == 1000, "/proc/loadavg does not count the busy processes");
        sleep_ms(1);
    }
    CHECK_EQ(measure_team_size(), 1);
}

/* The real load varies, so the case runs in a chroot with fixture files in place of /proc. */
static char root_directory[] = "/tmp/tutti-load-XXXXXX";

static void write_file(const char *path, const char *format, long number)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fprintf(file, format, number) > 0 && fclose(file) == 0);
}

static int measure_team_size_under_load(long runnable_count)
{
    write_file("proc/loadavg", "9.00 9.00 9.00 %ld/900 77\n", runnable_count);
    sleep_ms(260); /* The last sample expires. */
    return measure_team_size();
}

static void check_team_size_in_chroot(void)
{
    const int cpu_count = omp_get_max_threads();
    skip_case_if(cpu_count < 2 || cpu_count != sysconf(_SC_NPROCESSORS_ONLN),
                 "needs several CPUs, all of them in the affinity mask");
    skip_case_if(SANITIZED || chroot(root_directory) != 0 || chdir("/") != 0, "needs chroot");
    write_file("proc/self/task/1/stat", "%ld (a) S (b) R 1", 1);
    write_file("proc/self/task/2/stat", "%ld (worker) R 1", 2);
    write_file("proc/self/task/3/stat", "%ld (a) R (b) S 1", 3);
    omp_set_dynamic(1);
    CHECK_EQ(measure_team_size_under_load(3), cpu_count - 1);
    CHECK_EQ(measure_team_size_under_load(2), cpu_count);
}

static void run_in_root(const char *command)
{
    char line[200];
    snprintf(line, sizeof line, "cd %s && %s", root_directory, command);
    CHECK_EQ(system(line), 0); /* NOLINT(bugprone-command-processor): the test composes the line */
}

static void own_threads_are_not_external_load(void)
{
    CHECK(mkdtemp(root_directory));
    run_in_root("mkdir -p proc/self/task/1 proc/self/task/2 proc/self/task/3");
    const int status = run_child_for_status(check_team_size_in_chroot, NULL);
    run_in_root("rm -r proc");
    rmdir(root_directory);
    check_exit(status, 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(mask_at_first_use_sets_team_size),
        CASE(busy_processes_shrink_only_dynamic_teams),
        CASE(own_threads_are_not_external_load),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

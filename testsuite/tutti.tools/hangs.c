/* Executes the error that argv[1] names. Prints "ready" when its threads are about to hang. The
 * driver finds each line by its comment. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static omp_lock_t locks[2];
static omp_nest_lock_t nest_lock;
static volatile int sink;

static void report_ready(void)
{
    if (omp_get_thread_num() == 0) {
        puts("ready");
        fflush(stdout);
    }
}

static void acquire_in_opposite_orders(void)
{
#pragma omp parallel num_threads(5)
    sink = 1;
#pragma omp parallel num_threads(4) /* region */
    {
        int index = omp_get_thread_num();
        if (index < 2)
            omp_set_lock(&locks[index]); /* first lock */
#pragma omp barrier
        report_ready();
        if (index < 2)
            omp_set_lock(&locks[1 - index]); /* second lock */
        while (omp_get_thread_num() == 3)
            pause(); /* work */
#pragma omp barrier  /* barrier */
        sink = 1;
    }
}

static void hold_lock_at_barrier(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            omp_set_lock(&locks[0]);
#pragma omp barrier
        report_ready();
        if (omp_get_thread_num() == 1)
            omp_set_lock(&locks[0]);
#pragma omp barrier
        sink = 1;
    }
}

static void enter_critical(int depth)
{
#pragma omp critical /* critical */
    if (depth > 0)
        enter_critical(depth - 1);
    sink = 1;
}

static void set_nest_lock_in_child_task(void)
{
    omp_set_nest_lock(&nest_lock);
#pragma omp task if (0)
    omp_set_nest_lock(&nest_lock);
}

static void skip_barrier(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
#pragma omp barrier
        sink = 1;
    }
}

static void skip_single(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
#pragma omp single nowait
        sink = 1;
    }
}

static void release_locks_of_no_owner(void)
{
    omp_unset_lock(&locks[0]); /* free lock */
    omp_unset_nest_lock(&nest_lock);
    omp_set_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        omp_unset_lock(&locks[1]);
}

int main(int argc, char **argv)
{
    const char *error = argc > 1 ? argv[1] : "";
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0UL, 0UL, 0UL);
    alarm(100);
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
    omp_init_nest_lock(&nest_lock);
    if (strcmp(error, "cycle") == 0)
        acquire_in_opposite_orders();
    if (strcmp(error, "lock-at-barrier") == 0)
        hold_lock_at_barrier();
    report_ready();
    if (strcmp(error, "critical") == 0)
        enter_critical(1);
    if (strcmp(error, "nest-lock") == 0)
        set_nest_lock_in_child_task();
    if (strcmp(error, "barrier") == 0)
        skip_barrier();
    if (strcmp(error, "single") == 0)
        skip_single();
    if (strcmp(error, "release") == 0)
        release_locks_of_no_owner();
    return 0;
}

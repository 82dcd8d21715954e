/* Prints the initial ICVs. With an argument, it first changes its root to that directory. */
#define _GNU_SOURCE
#include "check.h"

#include <omp.h>
#include <unistd.h>

static int get_nested_max_threads(void)
{
    int size = 0;
#pragma omp parallel num_threads(1)
    size = omp_get_max_threads();
    return size;
}

int main(int argc, char **argv)
{
    if (argc > 1 && (chroot(argv[1]) != 0 || chdir("/") != 0))
        CHECK_SKIP("chroot is not permitted");

    omp_sched_t schedule;
    int chunk;
    char format[100];
    omp_get_schedule(&schedule, &chunk);
    omp_get_affinity_format(format, sizeof format);

    printf("threads=%d\ninner=%d\n", omp_get_max_threads(), get_nested_max_threads());
    printf("procs=%d\ndynamic=%d\n", omp_get_num_procs(), omp_get_dynamic());
    printf("levels=%d\nlimit=%d\n", omp_get_max_active_levels(), omp_get_thread_limit());
    printf("schedule=%x,%d\nbind=%d\n", (unsigned)schedule, chunk, (int)omp_get_proc_bind());
    printf("teams=%d\nteams_limit=%d\n", omp_get_max_teams(), omp_get_teams_thread_limit());
    printf("cancellation=%d\npriority=%d\n", omp_get_cancellation(), omp_get_max_task_priority());
    printf("device=%d\nformat=<%s>\n", omp_get_default_device(), format);
    /* The sanitizers' exit handlers need /proc. */
    check_terminate(0);
}

/* A plugin that uses OpenMP, for a host program that is not linked with a runtime. */
#include "../../tutti.c/cases.h"

int plugin_run_region(void);
int plugin_query_icvs(void);

/* Runs a region with the default team, and returns its size. */
int plugin_run_region(void)
{
    check_working_team(omp_get_max_threads());
    return omp_get_max_threads();
}

int plugin_query_icvs(void)
{
    return omp_get_max_threads() + omp_get_thread_num() + omp_in_parallel();
}

static void *check_query(void *unused)
{
    CHECK(plugin_query_icvs() > 0);
    return unused;
}

/* The loader holds its lock here, so any other thread that acquires it deadlocks. */
__attribute__((constructor)) static void run_region_in_constructor(void)
{
    if (!getenv("PLUGIN_RUNS_IN_CONSTRUCTOR"))
        return;
    join_thread(start_thread(check_query, NULL));
    plugin_run_region();
}

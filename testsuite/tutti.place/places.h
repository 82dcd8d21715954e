/* Synthetic hwloc topologies, and the place list as text. Define _GNU_SOURCE first. */
#ifndef TUTTI_PLACES_H
#define TUTTI_PLACES_H

#include "../tutti.process/child.h"

/* Two sockets of two NUMA nodes of two cores of two threads, numbered as Linux would. */
#define SMT_TOPOLOGY                                                                               \
    "pack:2 l3:1 group:2 [numa] core:2 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)"
#define EIGHT_CPUS "pack:2 l3:2 core:2 pu:1"
#define SPARSE_CPUS "pack:2 core:2 pu:2(indexes=2,3,10,11,64,65,1030,1031)"
#define LARGE_TOPOLOGY "pack:4 [numa] l3:8 core:8 pu:2"

/* Call this before the first use of OpenMP. `settings` is NAME=value, or several joined by '|'. */
static inline void set_environment(const char *topology, const char *settings)
{
    if (topology)
        CHECK_EQ(setenv("HWLOC_SYNTHETIC", topology, 1), 0);
    static char *settings_copy; /* putenv() retains pointers into it. */
    settings_copy = strdup(settings);
    for (char *cursor = settings_copy, *setting; (setting = strsep(&cursor, "|"));)
        CHECK_EQ(putenv(setting), 0);
}

/* Defines a case that sets its environment first; the body follows. Clang initializes the runtime
   on entry to a function that contains a construct, so the body must be a separate function. */
#define CASE_WITH_ENVIRONMENT(name, topology, settings)                                            \
    static __attribute__((noinline)) void name##_body(void);                                       \
    static void name(void)                                                                         \
    {                                                                                              \
        set_environment(topology, settings);                                                       \
        name##_body();                                                                             \
    }                                                                                              \
    static void name##_body(void)

/* Returns the CPUs of each place, as in "0,8 1,9". */
static inline const char *format_places(void)
{
    static char text[4096];
    char *end = text;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[MAX_TEAM_SIZE];
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            end += sprintf(end, "%s%d", i ? "," : &" "[place == 0], ids[i]);
    }
    return text;
}

#endif

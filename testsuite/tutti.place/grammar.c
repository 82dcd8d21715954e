/* The place list that each variable's value produces on a synthetic topology.
   tutti-teams: default
   tutti-skip: no-hwloc: synthetic topologies need hwloc
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "places.h"

#define CORES "0,8 1,9 2,10 3,11 4,12 5,13 6,14 7,15"
#define SINGLE_CPUS "0 1 2 3 4 5 6 7"

static const struct example {
    const char *topology, *settings, *places;
    const char *warning; /* a substring of the only expected warning, or NULL for none */
} examples[] = {
    {SMT_TOPOLOGY, "OMP_PROC_BIND=true", CORES, NULL},
    {SMT_TOPOLOGY, "OMP_PLACES=threads", "0 8 1 9 2 10 3 11 4 12 5 13 6 14 7 15", NULL},
    {SMT_TOPOLOGY, "OMP_PLACES= Cores ( 3 )\r", "0,8 1,9 2,10", NULL},
    {SMT_TOPOLOGY, "OMP_PLACES=cores(3:2)", "0,8 2,10 4,12", NULL},
    {SMT_TOPOLOGY, "OMP_PLACES=numa_domains", "0,1,8,9 2,3,10,11 4,5,12,13 6,7,14,15", NULL},
    {SMT_TOPOLOGY, "OMP_PLACES=SOCKETS(9)", "0,1,2,3,8,9,10,11 4,5,6,7,12,13,14,15", NULL},
    {EIGHT_CPUS, "OMP_PLACES=ll_caches", "0,1 2,3 4,5 6,7", NULL},
    {SPARSE_CPUS, "OMP_PLACES=cores", "2,3 10,11 64,65 1030,1031", NULL},
    {SPARSE_CPUS, "OMP_PLACES=ll_caches", "2,3,10,11 64,65,1030,1031", NULL},
    {SPARSE_CPUS, "OMP_PLACES={0:12},{1000:100}", "2,3,10,11 1030,1031", NULL},
    {SPARSE_CPUS, "OMP_PLACES={0}:12", "2 3 10 11", "other 4 of 12"},
    {LARGE_TOPOLOGY, "OMP_PLACES={510:2}:3:-128", "510,511 382,383 254,255", NULL},
    {EIGHT_CPUS, "OMP_PLACES=cores|OMP_PROC_BIND=false", "", "OMP_PLACES has no effect"},
    {EIGHT_CPUS, "OMP_PLACES={ 0 : 2 : 4 } : 3 , 7", "0,4 1,5 2,6 7", NULL},
    {EIGHT_CPUS, "OMP_PLACES={7,6,7}:4:-2,!{2,3}", "6,7 4,5 0,1", NULL},
    {EIGHT_CPUS, "OMP_PLACES={!2,0:4},5:3,!6", "0,1,3 5 7", NULL},
    {EIGHT_CPUS, "OMP_PLACES={1}:3:0", "1 1 1", NULL},
    {EIGHT_CPUS, "OMP_PLACES={0,1", "", "OMP_PLACES='{0,1'"},
    {EIGHT_CPUS, "OMP_PLACES={|OMP_PROC_BIND=close", SINGLE_CPUS, "OMP_PLACES"},
    {EIGHT_CPUS, "OMP_PLACES={|GOMP_CPU_AFFINITY=5", "5", ""},
    {EIGHT_CPUS, "OMP_PLACES={}", "", "OMP_PLACES"},
    {EIGHT_CPUS, "OMP_PLACES=cores(0)", "", "OMP_PLACES"},
    {EIGHT_CPUS, "OMP_PLACES=corset", "", "OMP_PLACES"},
    {EIGHT_CPUS, "OMP_PLACES={99}", "", "may use"},
    {EIGHT_CPUS, "OMP_PLACES={0:2:-1}", "", "CPU numbers from 0"},
    {EIGHT_CPUS, "OMP_PLACES={0:2000000000}", "", "below 32768"},
    {EIGHT_CPUS, "OMP_PLACES={0}:2000000000:0", "", "32768 places"},
    {EIGHT_CPUS, "OMP_PLACES={0:30000}:30000:0", "", "4194304 CPUs"},

    {EIGHT_CPUS, "GOMP_CPU_AFFINITY=0 3 1-2, 4-7:2", "0 3 1 2 4 6", NULL},
    {EIGHT_CPUS, "GOMP_CPU_AFFINITY=5|OMP_PLACES=6", "6", "GOMP_CPU_AFFINITY has no effect"},
    {EIGHT_CPUS, "GOMP_CPU_AFFINITY=3-1", "", "GOMP_CPU_AFFINITY"},

    {SPARSE_CPUS, "KMP_AFFINITY=compact", "2,3 2,3 10,11 10,11 64,65 64,65 1030,1031 1030,1031",
     NULL},
    {SPARSE_CPUS, "KMP_AFFINITY=granularity=fine,compact,1,0", "2 10 64 1030 3 11 65 1031", NULL},
    {SPARSE_CPUS, "KMP_AFFINITY=Scatter, granularity = thread", "2 64 10 1030 3 65 11 1031", NULL},
    {SPARSE_CPUS, "KMP_AFFINITY=granularity=fine,compact,0,3", "11 64 65 1030 1031 2 3 10", NULL},
    {SPARSE_CPUS, "KMP_AFFINITY=proclist=[64,{2,10}],explicit", "64,65 2,3,10,11", NULL},
    {EIGHT_CPUS, "KMP_AFFINITY=explicit,proclist=[1-5:2,0]", "1 3 5 0", NULL},
    {EIGHT_CPUS, "KMP_AFFINITY=verbose,compact", SINGLE_CPUS, "{0},{1},{2}"},
    {EIGHT_CPUS, "KMP_AFFINITY=disabled", "", NULL},
    {EIGHT_CPUS, "KMP_AFFINITY=explicit", "", "KMP_AFFINITY"},
    {EIGHT_CPUS, "KMP_AFFINITY=granularity=coarse,compact", "", "KMP_AFFINITY"},
    {EIGHT_CPUS, "KMP_AFFINITY=compcat", "", "KMP_AFFINITY"},

    {SMT_TOPOLOGY, "KMP_HW_SUBSET=1T|OMP_PROC_BIND=true", SINGLE_CPUS, NULL},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=2c", "", NULL},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=2c|OMP_PROC_BIND=true", "0,8 1,9 4,12 5,13", NULL},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=1s@1, 2cores@1 ,1t@1|OMP_PROC_BIND=true", "13 14", NULL},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=2sx1nx1cx2t|OMP_PLACES=threads", "0 8 4 12", NULL},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=*c@3|OMP_PROC_BIND=true", "3,11 7,15", NULL},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=3s|OMP_PROC_BIND=true", CORES, "within the hardware"},
    {SMT_TOPOLOGY, "KMP_HW_SUBSET=2q|OMP_PROC_BIND=true", CORES, "KMP_HW_SUBSET='2q'"},
};

static const struct example *example;

static void check_example_places(void)
{
    set_environment(example->topology, example->settings);
    CHECK_STREQ(format_places(), example->places);
    CHECK_EQ(omp_get_place_num_procs(-1), 0);
    CHECK_EQ(omp_get_place_num_procs(omp_get_num_places()), 0);
}

static void settings_produce_expected_places(void)
{
    for (example = examples; example < examples + LENGTH(examples); example++) {
        int status;
        printf("%s\n", example->settings);
        int warning_count =
            count_messages(check_example_places, example->warning ? example->warning : "", &status);
        check_exit(status, 0);
        CHECK_EQ(warning_count, example->warning != NULL);
    }
}

CASE_WITH_ENVIRONMENT(check_displayed_places, EIGHT_CPUS,
                      "OMP_PLACES={0,1,3},7|OMP_DISPLAY_ENV=true")
{
    CHECK_EQ(omp_get_num_places(), 2);
}

static void display_env_shows_resolved_places(void)
{
    int status;
    CHECK_EQ(count_messages(check_displayed_places, "'{0:2,3},{7}'", &status), 1);
    check_exit(status, 0);
}

CASE_WITH_ENVIRONMENT(hw_subset_reduces_default_team_size, SMT_TOPOLOGY,
                      "KMP_HW_SUBSET=1s,1c,1t|OMP_PROC_BIND=false")
{
    CHECK_EQ(omp_get_place_num(), -1);
    CHECK_EQ(omp_get_max_threads(), 1);
}

static void *check_place_count(void *start_barrier)
{
    pthread_barrier_wait(start_barrier);
    CHECK_EQ(omp_get_num_places(), 2);
    return NULL;
}

CASE_WITH_ENVIRONMENT(query_places_concurrently, LARGE_TOPOLOGY, "OMP_PLACES={510}:3")
{
    pthread_t threads[4];
    pthread_barrier_t start_barrier;
    pthread_barrier_init(&start_barrier, NULL, LENGTH(threads));
    for (int i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(check_place_count, &start_barrier);
    for (int i = 0; i < LENGTH(threads); i++)
        join_thread(threads[i]);
}

static void concurrent_first_calls_warn_once(void)
{
    int status;
    CHECK_EQ(count_messages(query_places_concurrently, "other 2 of 3", &status), 1);
    check_exit(status, 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(settings_produce_expected_places),
        CASE(display_env_shows_resolved_places),
        CASE(concurrent_first_calls_warn_once),
        CASE(hw_subset_reduces_default_team_size),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

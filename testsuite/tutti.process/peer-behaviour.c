/* Behaviour of the compilers' own runtimes that OpenMP does not require, and programs rely on.
   tutti-teams: default
   tutti-flags-clang: -fopenmp-version=51 */
#define _GNU_SOURCE
#include "child.h"

static void gcc_taskyield_runs_no_task(void)
{
    skip_case_if(!GCC_MAJOR, "libomp runs tasks at taskyield");
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    int is_updating = 0, observed = -1;
#pragma omp parallel num_threads(1)
    {
        omp_set_nest_lock(&lock);
        is_updating = 1;
#pragma omp task shared(lock, is_updating, observed)
        {
            omp_set_nest_lock(&lock);
            observed = load_relaxed(&is_updating);
            omp_unset_nest_lock(&lock);
        }
#pragma omp taskyield
        is_updating = 0;
        omp_unset_nest_lock(&lock);
    }
    CHECK_EQ(observed, 0);
}

static void check_last_index(const int *last_index, int expected)
{
#pragma omp ordered
    CHECK_EQ(*last_index, expected);
}

static void gcc_orders_an_occasional_second_ordered_region(void)
{
    skip_case_if(!GCC_MAJOR, "libomp starts the next iteration after the first region");
    int last_index = -1;
#pragma omp parallel for ordered schedule(static, 1) num_threads(3)
    for (int i = 0; i < 12; i++) {
#pragma omp ordered
        last_index = i;
        if (i == 7) {
            sleep_ms(30);
            check_last_index(&last_index, i);
        }
    }
}

static void doacross_runs_independent_iterations_past_a_slow_one(void)
{
    enum { DISTANCE = 3000 };
    static int values[2 * DISTANCE];
    int finished_count = 0;
#pragma omp parallel for ordered(1) schedule(dynamic) num_threads(3)
    for (int i = 0; i < 2 * DISTANCE; i++) {
#pragma omp ordered depend(sink : i - 3000)
        if (i == 0)
            wait_until_count(&finished_count, DISTANCE - 1);
        values[i] = i < DISTANCE ? 1 : values[i - DISTANCE] + 1;
        signal_counter(&finished_count);
#pragma omp ordered depend(source)
    }
    check_hits(values + DISTANCE, DISTANCE, 2);
}

static int descend_through_regions(int depth)
{
    int level_count = 0;
#pragma omp parallel num_threads(1) if (depth > 0)
    level_count = depth > 0 ? descend_through_regions(depth - 1) + 1 : 0;
    return level_count;
}

static void *run_recursion(void *level_count)
{
    *(int *)level_count = descend_through_regions(4000);
    return NULL;
}

static void gcc_inactive_region_needs_little_stack(void)
{
    skip_case_if(!GCC_MAJOR, "libomp also needs hundreds of bytes for each level");
    skip_case_if(SANITIZED || is_emulated(), "instrumented and SPARC frames are larger");
    pthread_attr_t attributes;
    pthread_t thread;
    int level_count = 0;
    CHECK_EQ(pthread_attr_init(&attributes), 0);
    CHECK_EQ(pthread_attr_setstacksize(&attributes, MIB), 0);
    CHECK_EQ(pthread_create(&thread, &attributes, run_recursion, &level_count), 0);
    join_thread(thread);
    CHECK_EQ(level_count, 4000);
}

static void team_allocates_one_task_reduction_buffer(void)
{
    enum { SIZE = 12, ELEMENT_COUNT = 1 << 18 };
    static int sums[ELEMENT_COUNT];
    check_working_team(SIZE);
    long baseline_kib = get_peak_rss_kib();
#pragma omp parallel num_threads(SIZE)
    {
#pragma omp barrier
#pragma omp for reduction(task, + : sums)
        for (int i = 0; i < SIZE; i++) {
#pragma omp task in_reduction(+ : sums)
            sums[i]++;
        }
    }
    check_hits(sums, SIZE, 1);
    /* Each thread has a copy of 1 MiB in the buffer, and with Clang another on its stack. */
    check_memory_growth(baseline_kib, GCC_MAJOR ? 2 * SIZE : 4 * SIZE);
}

#if GCC_MAJOR >= 12 || CLANG_MAJOR >= 18
static int started_count, team_sizes[2];

static void record_team_size(int index)
{
    team_sizes[index] = omp_get_num_threads();
    signal_counter(&started_count);
    wait_until_count(&started_count, 2);
}
#endif

static void concurrent_target_regions_have_separate_thread_limits(void)
{
#if GCC_MAJOR >= 12 || CLANG_MAJOR >= 18
    void (*record)(int) = record_team_size;
    omp_set_max_active_levels(2);
#pragma omp parallel for num_threads(2)
    for (int index = 0; index < 2; index++) {
#pragma omp target thread_limit(3) firstprivate(record)
#pragma omp parallel num_threads(5)
#pragma omp master
        record(index);
    }
    CHECK_EQ(team_sizes[0], 3);
    CHECK_EQ(team_sizes[1], 3);
#else
    skip_case_if(true, "the compiler has no thread_limit clause on target");
#endif
}

static const struct test_case cases[] = {
    CASE(gcc_taskyield_runs_no_task),
    CASE(gcc_orders_an_occasional_second_ordered_region),
    CASE(doacross_runs_independent_iterations_past_a_slow_one),
    CASE(gcc_inactive_region_needs_little_stack),
    CASE(team_allocates_one_task_reduction_buffer),
    CASE(concurrent_target_regions_have_separate_thread_limits),
};

int main(int argc, char **argv)
{
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

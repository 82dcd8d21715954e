/* Constructs in a team with several groups, whose threads appear to move between caches.
   tutti-teams: 21
   tutti-skip: no-hwloc: synthetic topologies need hwloc
   tutti-env: OMP_CANCELLATION=true
   tutti-flags: -rdynamic */
#define _GNU_SOURCE
#include "places.h"

#define THREE_SOCKETS "pack:3 l3:3 core:4 pu:1"

enum { CPU_COUNT = 36, LAYOUT_COUNT = 4, ITERATION_COUNT = 1500, REGROUP_DELAY_MS = 12 };

static _Thread_local int current_cpu;
static int hits[ITERATION_COUNT];

int sched_getcpu(void)
{
    return current_cpu;
}

/* The layouts are compact, scattered, uneven and all on one CPU. */
static void run_in_each_layout(void (*check)(void))
{
    for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
#pragma omp parallel
        {
            int thread_num = omp_get_thread_num();
            int cpus[] = {thread_num, thread_num * 13 + 20, thread_num * thread_num / 9, 7};
            current_cpu = cpus[layout] % CPU_COUNT;
        }
        /* One region reports the moves, and the next one after the delay is regrouped. */
        check_working_team(omp_get_max_threads());
        sleep_ms(REGROUP_DELAY_MS);
        check();
    }
}

static void check_barriers(void)
{
    int arrival_count = 0, single_count = 0;
#pragma omp parallel
    for (int round = 1; round <= 10; round++) {
        increment_relaxed(&arrival_count);
#pragma omp barrier
        CHECK_EQ(load_relaxed(&arrival_count), round * omp_get_num_threads());
#pragma omp single
        {
            /* The waiters at every level block. */
            sleep_ms(round == 5 ? 5 : 0);
            single_count++;
        }
    }
    CHECK_EQ(single_count, 10);
}

#define CHECK_INCREASING_LOOP(...)                                                                 \
    PRAGMA(omp parallel)                                                                           \
    {                                                                                              \
        int previous = -1;                                                                         \
        PRAGMA(omp for schedule(monotonic : __VA_ARGS__))                                          \
        for (int index = 0; index < ITERATION_COUNT; index++) {                                    \
            CHECK(index > previous);                                                               \
            previous = index;                                                                      \
            hits[index]++;                                                                         \
        }                                                                                          \
    }                                                                                              \
    check_hits(hits, ITERATION_COUNT, 1)

static void check_monotonic_loops(void)
{
    CHECK_INCREASING_LOOP(dynamic);
    CHECK_INCREASING_LOOP(dynamic, 7);
    CHECK_INCREASING_LOOP(guided);
    CHECK_INCREASING_LOOP(guided, 5);
}

/* Every third thread enters the loops only after the others have run all of them. */
static void check_late_threads(void)
{
    enum { LOOP_COUNT = 20 };
    int finished_count = 0;
#pragma omp parallel
    {
        int size = omp_get_num_threads();
        bool is_late = omp_get_thread_num() % 3 == 0;
        if (is_late)
            wait_until_count(&finished_count, size - (size + 2) / 3);
        for (int loop = 0; loop < LOOP_COUNT; loop++) {
#pragma omp for schedule(nonmonotonic : dynamic) nowait
            for (int index = 0; index < ITERATION_COUNT; index++) {
                CHECK(!is_late);
                increment_relaxed(&hits[index]);
            }
        }
        signal_counter(&finished_count);
    }
    check_hits(hits, ITERATION_COUNT, LOOP_COUNT);
}

static void check_concurrent_iterations(void)
{
    int started_count = 0, size = omp_get_max_threads();
#pragma omp parallel for schedule(dynamic)
    for (int index = 0; index < size; index++) {
        signal_counter(&started_count);
        wait_until_count(&started_count, size);
    }
    CHECK_EQ(started_count, size);
}

static void check_ordered_loop(void)
{
    int next = 0;
#pragma omp parallel for ordered schedule(dynamic)
    for (int index = 0; index < 200; index++) {
#pragma omp ordered
        CHECK_EQ(next++, index);
    }
    CHECK_EQ(next, 200);
}

static void check_sum_is_reproducible(void)
{
    static double first_sum;
    double sum = 0;
#pragma omp parallel
    {
#pragma omp for reduction(+ : sum)
        for (int index = 0; index < omp_get_num_threads(); index++)
            sum += (index % 2 ? -1e15 : 1e15) / (1 + (index >> 1)) + 1.0 / (index + 3);
    }
    if (first_sum == 0)
        first_sum = sum;
    CHECK(sum == first_sum);
}

#define GROUP_CASE(name, check)                                                                    \
    CASE_WITH_ENVIRONMENT(name, THREE_SOCKETS, "OMP_DYNAMIC=false")                                \
    {                                                                                              \
        run_in_each_layout(check);                                                                 \
    }

GROUP_CASE(barriers_wait_for_every_thread, check_barriers)
GROUP_CASE(monotonic_chunks_increase_in_each_thread, check_monotonic_loops)
GROUP_CASE(late_threads_hold_no_chunk, check_late_threads)
GROUP_CASE(one_iteration_per_thread_runs_concurrently, check_concurrent_iterations)
GROUP_CASE(ordered_regions_run_in_order, check_ordered_loop)

CASE_WITH_ENVIRONMENT(sum_does_not_depend_on_the_layout, THREE_SOCKETS, "OMP_DYNAMIC=false")
{
    skip_case_if(!CLANG_MAJOR, "GCC's code combines the results in order of arrival");
    run_in_each_layout(check_sum_is_reproducible);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(barriers_wait_for_every_thread), CASE(monotonic_chunks_increase_in_each_thread),
        CASE(late_threads_hold_no_chunk),     CASE(one_iteration_per_thread_runs_concurrently),
        CASE(ordered_regions_run_in_order),   CASE(sum_does_not_depend_on_the_layout),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

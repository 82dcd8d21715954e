/* Worksharing loops: schedules, index types and their limits, ordered and doacross. */
#include "cases.h"

#include <limits.h>

enum { TRIP_COUNT = 203 };

static int hits[TRIP_COUNT];
static int owner[TRIP_COUNT];

static const omp_sched_t kinds[] = {omp_sched_static, omp_sched_dynamic, omp_sched_guided,
                                    omp_sched_auto};

/* Calls `loops` under each kind of run-time schedule, with chunks from none to the largest. */
static void run_under_each_schedule(void (*loops)(void))
{
    static const int chunks[] = {0, 7, INT_MAX};
    for (int kind = 0; kind < LENGTH(kinds); kind++) {
        for (int chunk = 0; chunk < LENGTH(chunks); chunk++) {
            omp_set_schedule(kinds[kind], chunks[chunk]);
            loops();
        }
    }
}

#define CHECK_SCHEDULE(...)                                                                        \
    do {                                                                                           \
        int last = -1, linear = 0;                                                                 \
        PRAGMA(omp parallel for schedule(__VA_ARGS__) lastprivate(last) linear(linear : 2))        \
        for (int i = 0; i < TRIP_COUNT; i++) {                                                     \
            CHECK_EQ(linear, 2 * i);                                                               \
            linear += 2;                                                                           \
            last = i;                                                                              \
            hits[i]++;                                                                             \
            if (i % 64 == 0)                                                                       \
                sched_yield();                                                                     \
        }                                                                                          \
        CHECK_EQ(last, TRIP_COUNT - 1);                                                            \
        CHECK_EQ(linear, 2 * TRIP_COUNT);                                                          \
        check_hits(hits, TRIP_COUNT, 1);                                                           \
    } while (0)

static void each_schedule_ends_with_the_last_iteration(void)
{
    CHECK_SCHEDULE(static);
    CHECK_SCHEDULE(static, 5);
    CHECK_SCHEDULE(simd : static, 4);
    CHECK_SCHEDULE(dynamic);
    CHECK_SCHEDULE(monotonic : dynamic, 3);
    CHECK_SCHEDULE(nonmonotonic : dynamic, 3);
    CHECK_SCHEDULE(guided);
    CHECK_SCHEDULE(monotonic : guided, 4);
    CHECK_SCHEDULE(auto);
    omp_set_schedule(omp_sched_dynamic, 2);
    CHECK_SCHEDULE(runtime);
    CHECK_SCHEDULE(monotonic : runtime);
}

static void static_chunks_are_assigned_round_robin(void)
{
    const int size = omp_get_max_threads();
    omp_set_schedule(omp_sched_static, 3);
#pragma omp parallel
    {
#pragma omp for schedule(runtime) nowait
        for (int i = 0; i < TRIP_COUNT; i++)
            CHECK_EQ(omp_get_thread_num(), i / 3 % size);
#pragma omp for schedule(static, 3) nowait
        for (int i = 0; i < TRIP_COUNT; i++)
            CHECK_EQ(omp_get_thread_num(), i / 3 % size);
    }
}

/* GCC inlines the first loop and calls the runtime for the second. */
static void static_blocks_agree_between_loops(void)
{
    omp_set_schedule(omp_sched_static, 0);
#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int i = 0; i < TRIP_COUNT; i++)
            owner[i] = omp_get_thread_num();
#pragma omp for schedule(runtime)
        for (int i = 0; i < TRIP_COUNT; i++)
            CHECK_EQ(omp_get_thread_num(), owner[i]);
    }
}

static void dynamic_chunk_runs_on_one_thread(void)
{
#pragma omp parallel for schedule(dynamic, 7)
    for (int i = 0; i < TRIP_COUNT; i++) {
        owner[i] = omp_get_thread_num();
        sched_yield();
    }
    for (int i = 0; i < TRIP_COUNT; i++)
        CHECK_EQ(owner[i], owner[i - i % 7]);
}

#define CHECK_INCREASING(...)                                                                      \
    do {                                                                                           \
        int previous = -1;                                                                         \
        PRAGMA(omp parallel for schedule(__VA_ARGS__) firstprivate(previous))                      \
        for (int i = 0; i < 5000; i++) {                                                           \
            CHECK(i > previous);                                                                   \
            previous = i;                                                                          \
            if (i < 20)                                                                            \
                sched_yield();                                                                     \
        }                                                                                          \
    } while (0)

static void chunks_are_assigned_in_increasing_order(void)
{
    CHECK_INCREASING(monotonic : dynamic);
    CHECK_INCREASING(monotonic : guided);
    omp_set_schedule((omp_sched_t)(omp_sched_dynamic | omp_sched_monotonic), 1);
    CHECK_INCREASING(runtime);
#if GCC_MAJOR /* For Clang, nonmonotonic permits any order. */
    CHECK_INCREASING(nonmonotonic : dynamic);
    CHECK_INCREASING(nonmonotonic : guided);
    omp_set_schedule(omp_sched_dynamic, 1);
    CHECK_INCREASING(runtime);
#endif
}

static void late_thread_delays_no_dynamic_iteration(void)
{
    int done = 0;
#pragma omp parallel num_threads(3)
    {
        if (omp_get_thread_num() == 0)
            wait_until_count(&done, TRIP_COUNT);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < TRIP_COUNT; i++)
            signal_counter(&done);
    }
    CHECK_EQ(done, TRIP_COUNT);
}

/* Runs `trip_count` iterations at the top and at the bottom of a type, upwards and downwards. GCC
   widens the step of a narrow unsigned loop without its sign, so those go upwards twice. */
#define RUN_AT_TYPE_LIMITS(type, min, max, trip_count, ...)                                        \
    do {                                                                                           \
        volatile type low = (min), high = (max);                                                   \
        const type lowest = low, highest = high, span = 3 * (trip_count);                          \
        PRAGMA(omp parallel)                                                                       \
        {                                                                                          \
            PRAGMA(omp for __VA_ARGS__)                                                            \
            for (type i = highest - span; i < highest; i += 3)                                     \
                increment_relaxed(&hits[(highest - i) / 3 - 1]);                                   \
            if (GCC_MAJOR && (min) == 0 && sizeof(type) < sizeof(long)) {                          \
            PRAGMA(omp for __VA_ARGS__)                                                            \
                for (type i = lowest; i < span; i += 3)                                            \
                    increment_relaxed(&hits[i / 3]);                                               \
            } else {                                                                               \
            PRAGMA(omp for __VA_ARGS__)                                                            \
                for (type i = lowest + span; i > lowest; i -= 3)                                   \
                    increment_relaxed(&hits[(i - lowest) / 3 - 1]);                                \
            }                                                                                      \
        }                                                                                          \
        check_hits(hits, trip_count, 2);                                                           \
    } while (0)

static void run_at_limits_of_each_type(void)
{
    RUN_AT_TYPE_LIMITS(signed char, SCHAR_MIN, SCHAR_MAX, 40, schedule(runtime) nowait);
    RUN_AT_TYPE_LIMITS(unsigned short, 0, USHRT_MAX, TRIP_COUNT, schedule(runtime) nowait);
    RUN_AT_TYPE_LIMITS(int, INT_MIN, INT_MAX, TRIP_COUNT, schedule(runtime) nowait);
    RUN_AT_TYPE_LIMITS(unsigned, 0, UINT_MAX, TRIP_COUNT, schedule(runtime) nowait);
    RUN_AT_TYPE_LIMITS(long long, LLONG_MIN, LLONG_MAX, TRIP_COUNT, schedule(runtime) nowait);
    RUN_AT_TYPE_LIMITS(unsigned long long, 0, ULLONG_MAX, TRIP_COUNT, schedule(runtime) nowait);
}

static void bounds_at_the_limits_of_each_type(void)
{
    run_under_each_schedule(run_at_limits_of_each_type);
}

static void chunks_at_the_limits_of_each_type(void)
{
    RUN_AT_TYPE_LIMITS(int, INT_MIN, INT_MAX, TRIP_COUNT, schedule(dynamic, INT_MAX));
    RUN_AT_TYPE_LIMITS(int, INT_MIN, INT_MAX, TRIP_COUNT, schedule(guided, INT_MAX));
    RUN_AT_TYPE_LIMITS(long, LONG_MIN, LONG_MAX, TRIP_COUNT,
                       schedule(monotonic : dynamic, LONG_MAX));
    RUN_AT_TYPE_LIMITS(long, LONG_MIN, LONG_MAX, TRIP_COUNT, schedule(dynamic, LONG_MAX / 2 + 1));
    RUN_AT_TYPE_LIMITS(long, LONG_MIN, LONG_MAX, TRIP_COUNT, schedule(guided, LONG_MAX));
    RUN_AT_TYPE_LIMITS(unsigned long long, 0, ULLONG_MAX, TRIP_COUNT, schedule(dynamic, LLONG_MAX));
    RUN_AT_TYPE_LIMITS(unsigned long long, 0, ULLONG_MAX, TRIP_COUNT,
                       ordered schedule(static, LLONG_MAX));
}

static void run_unusual_loops(void)
{
    volatile int zero = 0;
    const int runtime_zero = zero;
    const unsigned long long stride = 1ULL << 60;
#pragma omp parallel
    {
#pragma omp for schedule(runtime) nowait
        for (int i = 5; i < runtime_zero; i++)
            increment_relaxed(&hits[0]);
#pragma omp for schedule(runtime) nowait
        for (int i = runtime_zero; i <= 0; i++)
            increment_relaxed(&hits[i]);
#pragma omp for schedule(runtime) nowait
        for (unsigned long long i = stride; i < 14 * stride; i += stride)
            increment_relaxed(&hits[i / stride]);
#pragma omp for schedule(runtime) nowait
        for (int *hit = hits + 14; hit < hits + 23; hit++)
            increment_relaxed(hit);
#pragma omp for schedule(runtime) collapse(2) nowait
        for (int row = 0; row < 12; row++)
            for (int column = 14; column >= 0; column--)
                increment_relaxed(&hits[23 + row * 15 + column]);
    }
    check_hits(hits, TRIP_COUNT, 1);
}

static void empty_huge_pointer_and_collapsed_loops(void)
{
    run_under_each_schedule(run_unusual_loops);
}

static void run_ordered_loops(void)
{
    int next = 0;
    unsigned long long expected = ULLONG_MAX;
#pragma omp parallel
    {
#pragma omp for ordered schedule(runtime) nowait
        for (int i = 0; i < 60; i++) {
            if (i % 3 != 0)
                continue; /* An iteration need not have an ordered region. */
#pragma omp ordered
            CHECK_EQ(3 * next++, i);
        }
#pragma omp for ordered schedule(runtime)
        for (unsigned long long i = ULLONG_MAX; i > ULLONG_MAX - 40; i--) {
#pragma omp ordered
            CHECK(expected-- == i);
        }
    }
    CHECK_EQ(next, 20);
    CHECK(expected == ULLONG_MAX - 40);
}

static void ordered_regions_run_in_order(void)
{
    run_under_each_schedule(run_ordered_loops);
}

static void run_doacross_loops(void)
{
    enum { GRID_SIZE = 12, EXPECTED_PATH_COUNT = 705432 };
    int paths[GRID_SIZE][GRID_SIZE] = {{0}};
    int fibonacci[30] = {0, 1};
    volatile unsigned long long end = LENGTH(fibonacci);
    const unsigned long long count = end;
#pragma omp parallel
    {
#pragma omp for ordered(2) schedule(runtime) nowait
        for (int i = 0; i < GRID_SIZE; i++) {
            for (int j = 0; j < GRID_SIZE; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
                paths[i][j] = i == 0 || j == 0 ? 1 : paths[i - 1][j] + paths[i][j - 1];
#pragma omp ordered depend(source)
            }
        }
#pragma omp for ordered(1) schedule(runtime)
        for (unsigned long long i = 2; i < count; i++) {
#pragma omp ordered depend(sink : i - 1) depend(sink : i - 2)
            fibonacci[i] = fibonacci[i - 1] + fibonacci[i - 2];
#pragma omp ordered depend(source)
        }
    }
    CHECK_EQ(paths[GRID_SIZE - 1][GRID_SIZE - 1], EXPECTED_PATH_COUNT);
    CHECK_EQ(fibonacci[29], 514229);
}

static void doacross_iterations_wait_for_their_sinks(void)
{
    run_under_each_schedule(run_doacross_loops);
}

static void doacross_over_collapsed_and_strided_loops(void)
{
    int depth[6][5][4] = {{{0}}};
#pragma omp parallel for collapse(2) ordered(3) schedule(dynamic)
    for (int i = 0; i < 6; i++) {
        for (int j = 0; j < 5; j++) {
            for (int k = 0; k < 8; k += 2) {
#pragma omp ordered depend(sink : i - 1, j, k) depend(sink : i, j - 1, k)
                const int above = i > 0 ? depth[i - 1][j][k / 2] : 0;
                const int left = j > 0 ? depth[i][j - 1][k / 2] : 0;
                depth[i][j][k / 2] = 1 + (above > left ? above : left);
#pragma omp ordered depend(source)
            }
        }
    }
    for (int k = 0; k < 4; k++)
        CHECK_EQ(depth[5][4][k], 10);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(each_schedule_ends_with_the_last_iteration),
        CASE(static_chunks_are_assigned_round_robin),
        CASE(static_blocks_agree_between_loops),
        CASE(dynamic_chunk_runs_on_one_thread),
        CASE(chunks_are_assigned_in_increasing_order),
        CASE(late_thread_delays_no_dynamic_iteration),
        CASE(bounds_at_the_limits_of_each_type),
        CASE(chunks_at_the_limits_of_each_type),
        CASE(empty_huge_pointer_and_collapsed_loops),
        CASE(ordered_regions_run_in_order),
        CASE(doacross_iterations_wait_for_their_sinks),
        CASE(doacross_over_collapsed_and_strided_loops),
    };
    return RUN_CASES(cases, argc, argv);
}

/* Constructs around work items of 50 ns to 1 ms, timed per item. */
#include "harness.h"

#include <omp.h>

static long check_work_count(long expected)
{
    EXPECT_EQ(drain_work_counts(), expected);
    return expected;
}

/* Gives each thread several items, and less than 20 ms of work per loop. */
static long get_item_count(long step_count)
{
    return (step_count < 100000 ? 128L : 4L) * omp_get_max_threads();
}

/* A serial work item precedes each region, so the workers wait for its duration. */
static long run_regions(long repeat_count, long step_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        run_work(step_count);
#pragma omp parallel
        work_count += run_work(step_count);
    }
    check_work_count(repeat_count * omp_get_max_threads());
    return 2 * repeat_count;
}

static long run_dynamic_loop(long repeat_count, long step_count)
{
    long item_count = get_item_count(step_count);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for schedule(dynamic)
        for (long i = 0; i < item_count; i++)
            work_count += run_work(step_count);
    }
    return check_work_count(repeat_count * item_count);
}

static long run_tasks(long repeat_count, long step_count)
{
    long item_count = get_item_count(step_count);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel
#pragma omp single
        for (long i = 0; i < item_count; i++) {
#pragma omp task
            work_count += run_work(step_count);
        }
    }
    return check_work_count(repeat_count * item_count);
}

static long run_taskloop(long repeat_count, long step_count)
{
    long item_count = get_item_count(step_count);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(1)
        for (long i = 0; i < item_count; i++)
            work_count += run_work(step_count);
    }
    return check_work_count(repeat_count * item_count);
}

#define GRAIN_ROW(name, body, step_count) {"grain", "grain-" name, body, step_count, nullptr}
#define GRAIN_ROWS(name, body)                                                                     \
    GRAIN_ROW(name "-50ns", body, 50), GRAIN_ROW(name "-250ns", body, 250),                        \
        GRAIN_ROW(name "-1us", body, 1'000), GRAIN_ROW(name "-10us", body, 10'000),                \
        GRAIN_ROW(name "-100us", body, 100'000), GRAIN_ROW(name "-1ms", body, 1'000'000)

const struct row rows[] = {
    GRAIN_ROWS("regions", run_regions),
    GRAIN_ROWS("dynamic", run_dynamic_loop),
    GRAIN_ROWS("tasks", run_tasks),
    GRAIN_ROWS("taskloop", run_taskloop),
    {},
};

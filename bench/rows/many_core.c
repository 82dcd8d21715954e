/* Constructs with enough work items for many cores, timed per construct or per acquisition. */
#include "harness.h"

#include <omp.h>

constexpr int LOOP_LENGTH = 4096;
constexpr int DYNAMIC_LOOP_LENGTH = 2048;
/* The simulator times few repetitions, and a runtime may adapt during the first reductions. */
constexpr int REDUCTIONS_PER_REPEAT = 25;

static long check_work_count(long repeat_count, long length)
{
    EXPECT_EQ(drain_work_counts(), repeat_count * length);
    return repeat_count;
}

static long run_parallel_for(long repeat_count, long iterations_per_thread)
{
    long length = iterations_per_thread * omp_get_max_threads();
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for
        for (long i = 0; i < length; i++)
            work_count++;
    }
    return check_work_count(repeat_count, length);
}

/* GCC combines two or more variables between GOMP_atomic_start and GOMP_atomic_end. */
static long run_two_variable_reduction(long repeat_count, long length)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        double sum = 0;
        double count = 0;
#pragma omp parallel for reduction(+ : sum, count)
        for (long i = 0; i < length; i++) {
            sum += (double)i;
            count += 1;
        }
        EXPECT_EQ((long)sum, sum_integers_below(length));
        EXPECT_EQ((long)count, length);
    }
    return repeat_count;
}

/* GCC combines one floating-point variable with an inline compare-and-swap loop. */
static long run_double_reduction(long repeat_count, long length)
{
    long reduction_count = repeat_count * REDUCTIONS_PER_REPEAT;
    for (long reduction = 0; reduction < reduction_count; reduction++) {
        double sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (long i = 0; i < length; i++)
            sum += (double)i;
        EXPECT_EQ((long)sum, sum_integers_below(length));
    }
    return reduction_count;
}

static long run_double_reduction_in_region(long repeat_count, long length)
{
    long reduction_count = repeat_count * REDUCTIONS_PER_REPEAT;
    double sum = 0;
#pragma omp parallel
    for (long reduction = 0; reduction < reduction_count; reduction++) {
#pragma omp for reduction(+ : sum)
        for (long i = 0; i < length; i++)
            sum += (double)i;
    }
    EXPECT_EQ(sum, (long long)reduction_count * sum_integers_below(length));
    return reduction_count;
}

/* The threads finish the loop together, however far apart they start. */
static long run_dynamic_double_reduction(long repeat_count, long length)
{
    long reduction_count = repeat_count * REDUCTIONS_PER_REPEAT;
    for (long reduction = 0; reduction < reduction_count; reduction++) {
        double sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
        for (long i = 0; i < length; i++)
            sum += (double)run_work(1000 + hash_integer((uint32_t)i) % 4000);
        EXPECT_EQ(sum, length);
    }
    return reduction_count;
}

static long run_static_loop(long repeat_count, long step_count)
{
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp for schedule(static)
        for (long i = 0; i < LOOP_LENGTH; i++)
            work_count += run_work(step_count);
    }
    return check_work_count(repeat_count, LOOP_LENGTH);
}

static long run_dynamic_loop(long repeat_count, long step_count)
{
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp for schedule(dynamic)
        for (long i = 0; i < DYNAMIC_LOOP_LENGTH; i++)
            work_count += run_work(step_count);
    }
    return check_work_count(repeat_count, DYNAMIC_LOOP_LENGTH);
}

static long run_guided_loop(long repeat_count, long step_count)
{
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp for schedule(guided)
        for (long i = 0; i < LOOP_LENGTH; i++)
            work_count += run_work(step_count);
    }
    return check_work_count(repeat_count, LOOP_LENGTH);
}

/* The cost of an iteration falls linearly from max_step_count. */
static long run_uneven_loop(long repeat_count, long max_step_count)
{
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp for schedule(dynamic)
        for (long i = 0; i < DYNAMIC_LOOP_LENGTH; i++)
            work_count += run_work(max_step_count - max_step_count * i / DYNAMIC_LOOP_LENGTH);
    }
    return check_work_count(repeat_count, DYNAMIC_LOOP_LENGTH);
}

/* The work between entries stops one thread from keeping the lock in its cache. */
static long run_spaced_critical(long repeat_count, long step_count)
{
    long completed_count = 0;
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        run_work(step_count);
#pragma omp critical
        completed_count++;
    }
    EXPECT_EQ(completed_count, repeat_count * omp_get_max_threads());
    return completed_count;
}

static long run_contended_nest_lock(long repeat_count, long step_count)
{
    long completed_count = 0;
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        run_work(step_count);
        omp_set_nest_lock(&lock);
        omp_set_nest_lock(&lock);
        completed_count++;
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
    EXPECT_EQ(completed_count, repeat_count * omp_get_max_threads());
    return completed_count;
}

/* Initializing a lock is serialized in libomp, so each thread initializes its lock only once. */
static long run_private_lock(long repeat_count, long)
{
    static thread_local omp_lock_t lock;
    static thread_local bool is_initialized;
#pragma omp parallel
    {
        if (!is_initialized)
            omp_init_lock(&lock);
        is_initialized = true;
        for (long repeat = 0; repeat < repeat_count; repeat++) {
            omp_set_lock(&lock);
            work_count++;
            omp_unset_lock(&lock);
        }
    }
    return check_work_count(repeat_count, omp_get_max_threads());
}

const struct row rows[] = {
    {"many-core", "parallel-for", run_parallel_for, 4, nullptr},
    {"many-core", "reduction-two", run_two_variable_reduction, 256, nullptr},
    {"many-core", "reduction-double", run_double_reduction, 256, nullptr},
    {"many-core", "reduction-double-for", run_double_reduction_in_region, 256, nullptr},
    {"many-core", "reduction-dynamic", run_dynamic_double_reduction, 512, nullptr},
    {"many-core", "static-200ns", run_static_loop, 200, nullptr},
    {"many-core", "dynamic-500ns", run_dynamic_loop, 500, nullptr},
    {"many-core", "guided-200ns", run_guided_loop, 200, nullptr},
    {"many-core", "dynamic-uneven", run_uneven_loop, 2000, nullptr},
    {"many-core", "critical-spaced", run_spaced_critical, 500, nullptr},
    {"many-core", "nest-lock-contended", run_contended_nest_lock, 500, nullptr},
    {"many-core", "lock-private", run_private_lock, 0, nullptr},
    {},
};

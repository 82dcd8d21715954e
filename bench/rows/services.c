/* Query routines, threadprivate, leagues, cancellation points, nestable locks and wake-up. */
#include "harness.h"

#include <math.h>
#include <omp.h>

enum query_kind : unsigned char { THREAD_NUM, NUM_THREADS, MAX_THREADS, IN_PARALLEL, LEVEL };

/* Called through a volatile pointer, since compilers hoist these calls out of loops. */
static int (*volatile const queries[])() = {
    [THREAD_NUM] = omp_get_thread_num,
    [NUM_THREADS] = omp_get_num_threads,
    [MAX_THREADS] = omp_get_max_threads,
    [IN_PARALLEL] = omp_in_parallel,
    [LEVEL] = omp_get_level,
};

static long run_query(long repeat_count, long query_index)
{
    long long thread_count = omp_get_max_threads();
    const long long expected_sums[] = {
        [THREAD_NUM] = sum_integers_below(thread_count),
        [NUM_THREADS] = thread_count * thread_count,
        [MAX_THREADS] = thread_count * thread_count,
        [IN_PARALLEL] = thread_count > 1 ? thread_count : 0,
        [LEVEL] = thread_count,
    };
    long long sum = 0;
#pragma omp parallel reduction(+ : sum)
    for (long repeat = 0; repeat < repeat_count; repeat++)
        sum += queries[query_index]();
    EXPECT_EQ(sum, repeat_count * expected_sums[query_index]);
    return repeat_count;
}

static long run_get_wtime(long repeat_count, long)
{
    double previous_time = omp_get_wtime();
    long monotonic_count = 0;
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        double time = omp_get_wtime();
        monotonic_count += time >= previous_time;
        previous_time = time;
    }
    EXPECT_EQ(monotonic_count, repeat_count);
    return repeat_count;
}

static long threadprivate_value;
#pragma omp threadprivate(threadprivate_value)

static long run_copyin(long repeat_count, long)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        threadprivate_value = repeat;
#pragma omp parallel copyin(threadprivate_value)
        EXPECT_EQ(threadprivate_value, repeat);
    }
    return repeat_count;
}

static long run_copyprivate(long repeat_count, long)
{
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp single copyprivate(threadprivate_value)
        threadprivate_value = repeat;
        EXPECT_EQ(threadprivate_value, repeat);
    }
    return repeat_count;
}

static long run_league(long repeat_count, long team_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long sum = 0;
#pragma omp teams distribute parallel for num_teams((int)team_count) reduction(+ : sum)
        for (long i = 0; i < 64; i++)
            sum += i;
        EXPECT_EQ(sum, sum_integers_below(64));
    }
    return repeat_count;
}

static long run_cancellation_point(long repeat_count, long should_cancel)
{
    EXPECT_EQ(omp_get_cancellation(), 1); /* needs OMP_CANCELLATION=true */
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        /* Compilers drop the cancellation points of a region that has no cancel. */
        if (should_cancel) {
#pragma omp cancel parallel
        }
#pragma omp cancellation point parallel
        work_count++;
    }
    EXPECT_EQ(drain_work_counts(), repeat_count * omp_get_max_threads());
    return repeat_count;
}

static long run_nest_lock(long repeat_count, long)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        omp_set_nest_lock(&lock);
        EXPECT_EQ(omp_test_nest_lock(&lock), 2);
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
    return repeat_count;
}

static long run_array_reduction(long repeat_count, long)
{
    constexpr int LENGTH = 256;
    double sums[LENGTH] = {};
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for reduction(+ : sums)
        for (int i = 0; i < LENGTH; i++)
            sums[i] += 1;
    }
    EXPECT_EQ((long)sums[LENGTH - 1], repeat_count);
    return repeat_count;
}

static long run_large_tasks(long repeat_count, long step_count)
{
    long data[150] = {1};
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp task firstprivate(data)
        work_count += data[0] * run_work(step_count);
    }
    EXPECT_EQ(drain_work_counts(), repeat_count);
    return repeat_count;
}

/* Measures one region after the process has slept for row->size nanoseconds. A virtual CPU's
 * wake-up has outliers, so this takes the median of three. */
static struct measurement measure_wakeup(const struct row *row, double)
{
    double times_ns[3];
    drain_work_counts();
    for (int i = 0; i < 3; i++) {
        sleep_ns(row->size);
        double start = get_time_ns();
#pragma omp parallel
        work_count++;
        times_ns[i] = get_time_ns() - start;
    }
    EXPECT_EQ(drain_work_counts(), 3L * omp_get_max_threads());
    double lower_ns = fmin(times_ns[0], times_ns[1]), upper_ns = fmax(times_ns[0], times_ns[1]);
    return (struct measurement){fmax(lower_ns, fmin(upper_ns, times_ns[2])), 0};
}

static long run_after_sleep(long repeat_count, long sleep_duration_ns)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        sleep_ns(sleep_duration_ns);
#pragma omp parallel
        work_count++;
    }
    EXPECT_EQ(drain_work_counts(), repeat_count * omp_get_max_threads());
    return repeat_count;
}

/* Measures the CPU time of a region and the sleep before it. */
static struct measurement measure_idle_cpu_time(const struct row *row, double duration_s)
{
    /* An adaptive policy spins longer in a new process. */
    run_after_sleep(16, row->size);
    double cpu_time = measure_body(run_after_sleep, row->size, duration_s).cpu_time;
    return (struct measurement){cpu_time, cpu_time};
}

const struct row rows[] = {
    {"services", "get-thread-num", run_query, THREAD_NUM, nullptr},
    {"services", "get-num-threads", run_query, NUM_THREADS, nullptr},
    {"services", "get-max-threads", run_query, MAX_THREADS, nullptr},
    {"services", "in-parallel", run_query, IN_PARALLEL, nullptr},
    {"services", "get-level", run_query, LEVEL, nullptr},
    {"services", "get-wtime", run_get_wtime, 0, nullptr},
    {"services", "threadprivate-copyin", run_copyin, 0, nullptr},
    {"services", "copyprivate", run_copyprivate, 0, nullptr},
    {"services", "league", run_league, 2, nullptr},
    {"services", "cancellation-point", run_cancellation_point, 0, nullptr},
    {"services", "nest-lock", run_nest_lock, 0, nullptr},
    {"services", "array-reduction", run_array_reduction, 0, nullptr},
    {"services", "task-large-data", run_large_tasks, 100, nullptr},
    /* Longer than the 200 ms for which libomp's workers spin. */
    {"services", "wakeup", nullptr, 220000000, measure_wakeup},
    {"services", "idle-cpu-time", nullptr, 2000000, measure_idle_cpu_time},
    {},
};

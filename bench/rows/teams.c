/* Overhead of regions, synchronization and loops, with and without oversubscription. */
#include "harness.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

constexpr int OVERSUBSCRIPTION_FACTOR = 4;
constexpr int APPLICATION_THREAD_COUNT = 3;
constexpr int LONG_LOOP_LENGTH = 8192;
constexpr int SHORT_LOOP_LENGTH = 16;

/* In most rows of this file, row->size is threads_per_cpu. */
static int get_team_size(long threads_per_cpu)
{
    return (int)threads_per_cpu * omp_get_max_threads();
}

/* Only the primary thread writes, so the only cache lines transferred are the runtime's. */
static void run_counted_region(int thread_count)
{
#pragma omp parallel num_threads(thread_count)
    if (omp_get_thread_num() == 0)
        work_count += omp_get_num_threads();
}

static void check_local_work_count(long expected)
{
    EXPECT_EQ(work_count, expected);
    work_count = 0;
}

static long run_parallel(long repeat_count, long threads_per_cpu)
{
    int thread_count = get_team_size(threads_per_cpu);
    for (long repeat = 0; repeat < repeat_count; repeat++)
        run_counted_region(thread_count);
    check_local_work_count(repeat_count * thread_count);
    return repeat_count;
}

static long run_inactive(long repeat_count, long is_active)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel if (is_active)
        work_count++;
    }
    check_local_work_count(repeat_count);
    return repeat_count;
}

static long run_inactive_nested(long repeat_count, long is_active)
{
#pragma omp parallel
    run_inactive(repeat_count, is_active);
    return repeat_count;
}

static long run_changing_size(long repeat_count, long threads_per_cpu)
{
    int full_size = get_team_size(threads_per_cpu);
    int sizes[] = {full_size, full_size / 2 + 1, full_size + 1, (full_size + 1) / 2};
    for (long repeat = 0; repeat < repeat_count; repeat++)
        for (int i = 0; i < 4; i++)
            run_counted_region(sizes[i]);
    check_local_work_count(repeat_count * (sizes[0] + sizes[1] + sizes[2] + sizes[3]));
    return 4 * repeat_count;
}

static long run_reduction(long repeat_count, long threads_per_cpu)
{
    int thread_count = get_team_size(threads_per_cpu);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(thread_count)
        for (long i = 0; i < 64; i++)
            sum += i;
        EXPECT_EQ(sum, sum_integers_below(64));
    }
    return repeat_count;
}

static long run_barrier(long repeat_count, long threads_per_cpu)
{
    long midpoint_flag = 0;
#pragma omp parallel num_threads(get_team_size(threads_per_cpu))
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        if (repeat == repeat_count / 2 && omp_get_thread_num() == 0)
            midpoint_flag = 1;
#pragma omp barrier
        if (repeat == repeat_count / 2)
            EXPECT_EQ(midpoint_flag, 1);
    }
    return repeat_count;
}

static long run_single(long repeat_count, long threads_per_cpu)
{
    long completed_count = 0;
#pragma omp parallel reduction(+ : completed_count) num_threads(get_team_size(threads_per_cpu))
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp single
        completed_count++;
    }
    EXPECT_EQ(completed_count, repeat_count);
    return repeat_count;
}

static long run_sections(long repeat_count, long threads_per_cpu)
{
    long completed_count = 0;
#pragma omp parallel reduction(+ : completed_count) num_threads(get_team_size(threads_per_cpu))
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp sections
        {
#pragma omp section
            completed_count += 1;
#pragma omp section
            completed_count += 2;
#pragma omp section
            completed_count += 4;
#pragma omp section
            completed_count += 8;
        }
    }
    EXPECT_EQ(completed_count, 15 * repeat_count);
    return repeat_count;
}

static long run_critical(long repeat_count, long threads_per_cpu)
{
    int thread_count = get_team_size(threads_per_cpu);
    long completed_count = 0;
#pragma omp parallel num_threads(thread_count)
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp critical
        completed_count++;
    }
    EXPECT_EQ(completed_count, repeat_count * thread_count);
    return completed_count;
}

static void increment_under_lock(omp_lock_t *lock, long *counter, long repeat_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        omp_set_lock(lock);
        ++*counter;
        omp_unset_lock(lock);
    }
}

static long run_contended_lock(long repeat_count, long threads_per_cpu)
{
    int thread_count = get_team_size(threads_per_cpu);
    long completed_count = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(thread_count)
    increment_under_lock(&lock, &completed_count, repeat_count);
    omp_destroy_lock(&lock);
    EXPECT_EQ(completed_count, repeat_count * thread_count);
    return completed_count;
}

static long run_uncontended_lock(long repeat_count, long threads_per_cpu)
{
#pragma omp parallel num_threads(get_team_size(threads_per_cpu))
    {
        long completed_count = 0;
        omp_lock_t lock;
        omp_init_lock(&lock);
        increment_under_lock(&lock, &completed_count, repeat_count);
        omp_destroy_lock(&lock);
        EXPECT_EQ(completed_count, repeat_count);
    }
    return repeat_count;
}

/*
 * Also checks the schedule: a runtime that assigns contiguous blocks rarely passes the ordered
 * token, so its time is not comparable.
 */
static long run_ordered(long repeat_count, long threads_per_cpu)
{
    int thread_count = get_team_size(threads_per_cpu);
    long next = 0;
    long schedule_violation_count = 0;
#pragma omp parallel num_threads(thread_count) reduction(+ : schedule_violation_count)
    {
        long expected = omp_get_thread_num();
#pragma omp for ordered schedule(static, 1)
        for (long i = 0; i < repeat_count; i++) {
            schedule_violation_count += i != expected;
            expected += thread_count;
#pragma omp ordered
            next += next == i;
        }
    }
    EXPECT_EQ(next, repeat_count);
    EXPECT_EQ(schedule_violation_count, 0);
    return repeat_count;
}

static long run_ordered_dynamic(long repeat_count, long threads_per_cpu)
{
    long next = 0;
#pragma omp parallel for ordered schedule(dynamic) num_threads(get_team_size(threads_per_cpu))
    for (long i = 0; i < repeat_count; i++) {
#pragma omp ordered
        next += next == i;
    }
    EXPECT_EQ(next, repeat_count);
    return repeat_count;
}

/* GCC 16 deprecates depend(sink), but Clang 22 defaults to OpenMP 5.1, which lacks doacross(). */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdeprecated-openmp"
#endif

/* Each cell is one more than the larger of its upper and left neighbours. */
static long run_doacross(long repeat_count, long threads_per_cpu)
{
    constexpr int DIMENSION = 64;
    static int cell[DIMENSION][DIMENSION];
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        int base = ++cell[0][1];
#pragma omp parallel for ordered(2) schedule(static, 1) num_threads(get_team_size(threads_per_cpu))
        for (int i = 1; i < DIMENSION; i++)
            for (int j = 1; j < DIMENSION; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
                cell[i][j] =
                    1 + (cell[i - 1][j] > cell[i][j - 1] ? cell[i - 1][j] : cell[i][j - 1]);
#pragma omp ordered depend(source)
            }
        EXPECT_EQ(cell[DIMENSION - 1][DIMENSION - 1], base + 2 * DIMENSION - 3);
    }
    return repeat_count * (DIMENSION - 1) * (DIMENSION - 1);
}

static long run_dynamic_loop(long repeat_count, long length)
{
    long long sum = 0;
#pragma omp parallel reduction(+ : sum)
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp for schedule(dynamic, 1)
        for (long i = 0; i < length; i++)
            sum += i;
    }
    EXPECT_EQ(sum, repeat_count * sum_integers_below(length));
    return repeat_count;
}

static long run_dynamic_iterations(long repeat_count, long length)
{
    return run_dynamic_loop(repeat_count, length) * length;
}

static long run_guided_loop(long repeat_count, long length)
{
    long long sum = 0;
#pragma omp parallel reduction(+ : sum)
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp for schedule(guided)
        for (long i = 0; i < length; i++)
            sum += i;
    }
    EXPECT_EQ(sum, repeat_count * sum_integers_below(length));
    return repeat_count;
}

static long run_nested(long repeat_count, long inner_thread_count)
{
    omp_set_max_active_levels(2);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel
        {
            run_counted_region((int)inner_thread_count);
            check_local_work_count(inner_thread_count);
        }
    }
    return repeat_count;
}

/* Application threads persist across batches, as a server's do, and so reuse their teams. */
static pthread_barrier_t batch_barrier;
static long batch_repeat_count;

static void *run_application_thread(void *)
{
    for (;;) {
        pthread_barrier_wait(&batch_barrier);
        run_reduction(batch_repeat_count, 1);
        pthread_barrier_wait(&batch_barrier);
    }
    return nullptr;
}

static long run_application_threads(long repeat_count, long count)
{
    if (!batch_repeat_count) {
        pthread_barrier_init(&batch_barrier, nullptr, (unsigned)count + 1);
        for (long i = 0; i < count; i++) {
            pthread_t thread;
            EXPECT_EQ(pthread_create(&thread, nullptr, run_application_thread, nullptr), 0);
        }
    }
    batch_repeat_count = repeat_count;
    pthread_barrier_wait(&batch_barrier);
    pthread_barrier_wait(&batch_barrier);
    return repeat_count * count;
}

const struct row rows[] = {
    {"teams", "parallel", run_parallel, 1, nullptr},
    {"teams", "parallel-reduction", run_reduction, 1, nullptr},
    {"teams", "barrier", run_barrier, 1, nullptr},
    {"teams", "single", run_single, 1, nullptr},
    {"teams", "sections", run_sections, 1, nullptr},
    {"teams", "inactive", run_inactive, 0, nullptr},
    {"teams", "inactive-nested", run_inactive_nested, 0, nullptr},
    {"teams", "changing-size", run_changing_size, 1, nullptr},
    {"teams", "critical", run_critical, 1, nullptr},
    {"teams", "lock-contended", run_contended_lock, 1, nullptr},
    {"teams", "lock-uncontended", run_uncontended_lock, 1, nullptr},
    {"teams", "ordered", run_ordered, 1, nullptr},
    {"teams", "ordered-dynamic", run_ordered_dynamic, 1, nullptr},
    {"teams", "doacross", run_doacross, 1, nullptr},
    {"teams", "dynamic-long", run_dynamic_iterations, LONG_LOOP_LENGTH, nullptr},
    {"teams", "dynamic-short", run_dynamic_loop, SHORT_LOOP_LENGTH, nullptr},
    {"teams", "guided-long", run_guided_loop, LONG_LOOP_LENGTH, nullptr},
    {"teams", "guided-short", run_guided_loop, SHORT_LOOP_LENGTH, nullptr},
    {"oversubscribed", "oversubscribed-parallel", run_parallel, OVERSUBSCRIPTION_FACTOR, nullptr},
    {"oversubscribed", "oversubscribed-reduction", run_reduction, OVERSUBSCRIPTION_FACTOR, nullptr},
    {"oversubscribed", "oversubscribed-barrier", run_barrier, OVERSUBSCRIPTION_FACTOR, nullptr},
    {"oversubscribed", "oversubscribed-lock", run_contended_lock, OVERSUBSCRIPTION_FACTOR, nullptr},
    {"oversubscribed", "oversubscribed-ordered", run_ordered, OVERSUBSCRIPTION_FACTOR, nullptr},
    {"oversubscribed", "oversubscribed-16x-ordered", run_ordered, 4 * OVERSUBSCRIPTION_FACTOR,
     nullptr},
    {"oversubscribed", "nested", run_nested, 2, nullptr},
    {"oversubscribed", "application-threads", run_application_threads, APPLICATION_THREAD_COUNT,
     nullptr},
    {},
};

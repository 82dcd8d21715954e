/* When a reduction waits for the other threads, and when it does not.
   tutti-compilers: clang
   tutti-teams: 2 4 5 11
   tutti-flags: -rdynamic
   tutti-also-env: OMP_CANCELLATION=true
   tutti-also-env: REPORT_MANY_CPUS=1
   tutti-also-env: REPORT_MANY_CPUS=1 OMP_CANCELLATION=true */
#define _GNU_SOURCE
#include "../tutti.c/cases.h"
#include "many-cpus.h"

#pragma omp declare reduction(add:int : omp_out += omp_in) initializer(omp_priv = omp_orig)

enum { LONG_DELAY_MS = 50 };

static void blocking_reduction_initializes_from_the_original_value(void)
{
    for (int late_thread = 0; late_thread < 2; late_thread++) {
        int total = 0;
#pragma omp parallel
        {
            sleep_ms(omp_get_thread_num() == late_thread ? LONG_DELAY_MS : 0);
#pragma omp for reduction(add : total)
            for (int i = 0; i < 100; i++)
                total++;
        }
        CHECK_EQ(total, 100);
    }
}

static void nowait_reduction_initializes_from_the_original_value(void)
{
    skip_case_if(omp_get_max_threads() <= 4, "as on libomp, a small team does not wait");
    int total = 0;
#pragma omp parallel
    {
        sleep_ms(omp_get_thread_num() == 1 ? LONG_DELAY_MS : 0);
#pragma omp for reduction(add : total) nowait
        for (int i = 0; i < 100; i++)
            total++;
    }
    CHECK_EQ(total, 100);
}

static void nowait_reduction_lets_every_other_thread_continue(void)
{
    const int size = omp_get_max_threads();
    const int late_threads[] = {0, size / 2, size - 1};
    for (int index = 0; index < LENGTH(late_threads); index++) {
        int total = 0, continued_count = 0;
#pragma omp parallel
        {
#pragma omp for schedule(static) reduction(+ : total) nowait
            for (int i = 0; i < size; i++) {
                if (i == late_threads[index])
                    wait_until_count(&continued_count, size - 1);
                total += i + 1;
            }
            signal_counter(&continued_count);
        }
        CHECK_EQ(total, size * (size + 1) / 2);
    }
}

static void consecutive_nowait_reductions_lose_no_result(void)
{
    enum { ROUND_COUNT = 60 };
    int sum = 0, maximum = 0;
#pragma omp parallel
    for (int round = 0; round < ROUND_COUNT; round++) {
#pragma omp for schedule(static) reduction(+ : sum) nowait
        for (int i = 0; i < 30; i++) {
            sleep_ms(round % 20 == 0 && i == round / 2 ? LONG_DELAY_MS : 0);
            sum++;
        }
#pragma omp for schedule(dynamic) reduction(max : maximum) nowait
        for (int i = 0; i <= round; i++)
            maximum = i > maximum ? i : maximum;
    }
    CHECK_EQ(sum, 30 * ROUND_COUNT);
    CHECK_EQ(maximum, ROUND_COUNT - 1);
}

static void reduction_follows_a_cancelled_loop_with_a_reduction(void)
{
    int outer_total = 0, inner_total = 0;
#pragma omp parallel reduction(+ : outer_total)
    {
#pragma omp for schedule(static, 1) reduction(+ : inner_total)
        for (int i = 0; i < 50; i++) {
            inner_total++;
#pragma omp cancel for if (i == 1)
        }
        outer_total++;
    }
    CHECK_EQ(outer_total, omp_get_max_threads());
    CHECK(omp_get_cancellation() ? inner_total < 50 : inner_total == 50);
}

static void blocking_scope_after_a_nowait_loop_initializes_from_the_original_value(void)
{
#if CLANG_MAJOR >= 20
    int total = 0;
#pragma omp parallel
    {
#pragma omp for nowait
        for (int i = 0; i < omp_get_num_threads(); i++)
            sleep_ms(i == 1 ? LONG_DELAY_MS : 0);
#pragma omp scope reduction(add : total)
        total++;
    }
    CHECK_EQ(total, omp_get_max_threads());
#else
    skip_case_if(true, "the compiler has no scope construct");
#endif
}

/* Thread 1 steals the outer task while it waits in the reduction. Its taskyield must not run the
   inner task, which is not a descendant of its implicit task. */
static void nowait_reduction_leaves_no_foreign_task_in_the_queue(void)
{
    int total = 0, has_started = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(5)
    {
#pragma omp for schedule(static) reduction(+ : total) nowait
        for (int i = 0; i < 5; i++) {
            total++;
            if (i == 4) {
#pragma omp task shared(has_started, lock)
                {
                    signal_counter(&has_started);
                    sleep_ms(LONG_DELAY_MS);
#pragma omp task shared(lock)
                    {
                        omp_set_lock(&lock);
                        omp_unset_lock(&lock);
                    }
                }
            }
            for (int poll = 0; i != 1 && poll < LONG_DELAY_MS && !load_relaxed(&has_started);
                 poll++)
                sleep_ms(1);
            sleep_ms(i > 1 ? 3 * LONG_DELAY_MS : 0);
        }
        sleep_ms(omp_get_thread_num() == 0 ? 3 * LONG_DELAY_MS : 0);
        if (omp_get_thread_num() == 1) {
            omp_set_lock(&lock);
#pragma omp taskyield
            omp_unset_lock(&lock);
        }
    }
    omp_destroy_lock(&lock);
    CHECK_EQ(total, 5);
}

enum { ARRAY_LENGTH = 256, ARRAY_ROUND_COUNT = 2000 };
static int array_sums[ARRAY_LENGTH], scalar_sum;

static __attribute__((noinline)) void reduce_scalar(void)
{
#pragma omp for schedule(static) reduction(+ : scalar_sum) nowait
    for (int i = 0; i < 10; i++)
        scalar_sum++;
}

static __attribute__((noinline)) void reduce_scalar_below_large_frame(void)
{
    volatile char padding[4096];
    padding[0] = 0;
    reduce_scalar();
    CHECK_EQ(padding[0], 0);
}

static __attribute__((noinline)) void reduce_array(bool is_nowait)
{
    if (is_nowait) {
#pragma omp for schedule(static) reduction(+ : array_sums) nowait
        for (int i = 0; i < ARRAY_LENGTH; i++)
            array_sums[i] += i;
    } else {
#pragma omp for schedule(static) reduction(+ : array_sums)
        for (int i = 0; i < ARRAY_LENGTH; i++)
            array_sums[i] += i;
    }
}

/* A small team selects the method by each thread's stack depth, so the threads may disagree. */
static void reductions_at_different_stack_depths_lose_no_result(void)
{
#pragma omp parallel
    for (int round = 0; round < ARRAY_ROUND_COUNT; round++) {
        if (round >> omp_get_thread_num() % 4 & 1)
            reduce_scalar_below_large_frame();
        else
            reduce_scalar();
        reduce_array(round % 8 != 0);
    }
    CHECK_EQ(scalar_sum, 10 * ARRAY_ROUND_COUNT);
    for (int i = 0; i < ARRAY_LENGTH; i++)
        CHECK_EQ(array_sums[i], i * ARRAY_ROUND_COUNT);
}

static void large_team_combines_in_binomial_order(void)
{
    enum { MAX_SIZE = 11 };
    const int size = omp_get_max_threads();
    skip_case_if(size <= 4 || size > MAX_SIZE, "needs 5 to 11 threads");
    unsigned expected[MAX_SIZE], actual = 0;
    for (int index = 0; index < size; index++)
        expected[index] = (unsigned)index + 1;
    for (int distance = 1; distance < size; distance *= 2)
        for (int index = 0; index + distance < size; index += 2 * distance)
            expected[index] = 31 * expected[index] + 7 * expected[index + distance];
#pragma omp declare reduction(mix:unsigned : omp_out = 31 * omp_out + 7 * omp_in)
#pragma omp parallel
#pragma omp for schedule(static) reduction(mix : actual)
    for (int index = 0; index < size; index++)
        actual = (unsigned)index + 1;
    CHECK_EQ(actual, 7 * expected[0]);
}

static const struct test_case cases[] = {
    CASE(large_team_combines_in_binomial_order),
    CASE(blocking_reduction_initializes_from_the_original_value),
    CASE(nowait_reduction_initializes_from_the_original_value),
    CASE(nowait_reduction_lets_every_other_thread_continue),
    CASE(consecutive_nowait_reductions_lose_no_result),
    CASE(reduction_follows_a_cancelled_loop_with_a_reduction),
    CASE(blocking_scope_after_a_nowait_loop_initializes_from_the_original_value),
    CASE(nowait_reduction_leaves_no_foreign_task_in_the_queue),
    CASE(reductions_at_different_stack_depths_lose_no_result),
};

int main(int argc, char **argv)
{
    return RUN_CASES(cases, argc, argv);
}

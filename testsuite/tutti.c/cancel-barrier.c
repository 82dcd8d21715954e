/* Barriers that are not cancellation points, in a region that thread 0 cancels.
   tutti-teams: 2 3 11
   tutti-env: OMP_CANCELLATION=true */
#include "cases.h"

enum { ROUND_COUNT = 3 };

static int entered_count;

/* With `is_late`, the other threads are already at the barrier when the region is cancelled. */
static void wait_before_cancel(bool is_late)
{
    if (!is_late)
        return;
    wait_until_count(&entered_count, omp_get_num_threads() - 1);
    sleep_ms(5);
}

__attribute__((noinline)) static void check_orphaned_barriers(int *values)
{
    for (int round = 0; round < ROUND_COUNT; round++) {
#pragma omp single
        {
            sleep_ms(10);
            values[round] = 1;
        }
        CHECK_EQ(values[round], 1);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 4; i++) {
            sleep_ms(i == 0 ? 5 : 0);
            increment_relaxed(&values[ROUND_COUNT + round]);
        }
        CHECK_EQ(load_relaxed(&values[ROUND_COUNT + round]), 4);
    }
}

__attribute__((noinline)) static void check_copyprivate(int *values)
{
    for (int round = 0; round < ROUND_COUNT; round++) {
        int value = -1;
#pragma omp single copyprivate(value)
        {
            sleep_ms(10);
            increment_relaxed(&values[round]);
            value = round;
        }
        CHECK_EQ(value, round);
        CHECK_EQ(load_relaxed(&values[round]), 1);
    }
}

static void run_in_cancelled_region(void (*check)(int *values))
{
    for (int is_late = 0; is_late < 2; is_late++) {
        int values[2 * ROUND_COUNT] = {0};
        entered_count = 0;
#pragma omp parallel
        {
            if (omp_get_thread_num() == 0) {
                wait_before_cancel(is_late);
#pragma omp cancel parallel
            }
            signal_counter(&entered_count);
            check(values);
        }
        CHECK_EQ(values[ROUND_COUNT - 1], 1);
        check_working_team(omp_get_max_threads());
    }
}

static void orphaned_barrier_orders_the_remaining_threads(void)
{
    run_in_cancelled_region(check_orphaned_barriers);
}

static void copyprivate_reaches_the_remaining_threads(void)
{
    run_in_cancelled_region(check_copyprivate);
}

static void check_consecutive_loops(int *values)
{
    static volatile bool should_cancel_second_loop;
#pragma omp for schedule(dynamic)
    for (int i = 0; i < ROUND_COUNT; i++) {
#pragma omp cancel for
    }
#pragma omp for schedule(dynamic)
    for (int i = 0; i < ROUND_COUNT; i++) {
#pragma omp cancel for if (should_cancel_second_loop)
        values[i]++;
    }
}

static void cancelled_loop_does_not_cancel_the_next_loop(void)
{
    skip_case_if(CLANG_MAJOR, "Clang makes the barrier of such a loop a cancellation point");
    run_in_cancelled_region(check_consecutive_loops);
}

static const struct test_case cases[] = {
    CASE(orphaned_barrier_orders_the_remaining_threads),
    CASE(copyprivate_reaches_the_remaining_threads),
    CASE(cancelled_loop_does_not_cancel_the_next_loop),
};

int main(int argc, char **argv)
{
    return RUN_CASES(cases, argc, argv);
}

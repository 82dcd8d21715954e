/* The events and the state of free-agent threads, up to the end of the program.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-compilers: clang>=22
 * tutti-flags: -fopenmp-version=60
 * tutti-header: tutti
 * tutti-teams: 3
 */
#include "../tutti.c/cases.h"
#include "tool/events.h"

static int live_thread_count, run_count;

void observe_event(const struct event *event)
{
    if (event->callback == ompt_callback_thread_begin)
        __atomic_fetch_add(&live_thread_count, 1, __ATOMIC_RELAXED);
    if (event->callback == ompt_callback_thread_end)
        __atomic_fetch_sub(&live_thread_count, 1, __ATOMIC_RELAXED);
}

static void run_on_free_agent(void)
{
    ompt_data_t *expected_region;
    CHECK(runtime.get_parallel_info(0, &expected_region, NULL));
    int start_count = 0;
#pragma omp task threadset(omp_pool) shared(start_count)
    {
        ompt_data_t *region;
        int flags, thread_num;
        CHECK_EQ(runtime.get_state(NULL), ompt_state_work_free_agent);
        CHECK(runtime.get_task_info(0, &flags, NULL, NULL, &region, &thread_num));
        CHECK(flags == ompt_task_explicit && region == expected_region);
        CHECK_EQ(thread_num, omp_unassigned_thread);
        signal_counter(&start_count);
#pragma omp taskloop threadset(omp_pool)
        for (int i = 0; i < 20; i++) {
#pragma omp task
            increment_relaxed(&run_count);
        }
#pragma omp parallel num_threads(1)
        CHECK_EQ(runtime.get_state(NULL), ompt_state_work_parallel);
    }
    wait_until_count(&start_count, 1);
#pragma omp taskwait
}

__attribute__((destructor)) static void check_at_exit(void)
{
    CHECK_EQ(get_finalize_count(), 1);
    CHECK_EQ(load_relaxed(&live_thread_count), 0);
    CHECK_EQ(load_relaxed(&run_count), 41);
}

int main(void)
{
    CHECK(!omp_is_free_agent());
    run_on_free_agent();
    int done_count = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        run_on_free_agent();
        signal_counter(&done_count);
    } else {
        wait_until_count(&done_count, 1);
    }
#pragma omp task threadset(omp_pool)
    {
        sleep_ms(10);
        increment_relaxed(&run_count);
    }
    return 0;
}

/* omp_fulfill_event in a signal handler that interrupts malloc, or the runtime inside a lock.
   tutti-teams: default
   tutti-also-env: OMP_CANCELLATION=true */
#include "signal-sender.h"

enum { ROUND_COUNT = 300, LARGE_SIZE = 20000 };

static int exclusive_count, run_count;

/* `create` returns the event of a task that increments run_count. The primary thread repeats
   `work` until the handler has fulfilled that event. */
static void interrupt_work(omp_event_handle_t (*create)(void), void (*work)(void))
{
    const pthread_t sender = start_signal_sender(ROUND_COUNT);
    run_count = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (int round = 1; round <= ROUND_COUNT; round++) {
            signaled_event = create();
            /* The handler completes the task only if the body has ended. */
            wait_until_count(&run_count, round);
            signal_counter(&requested_count);
            while (load_relaxed(&handled_count) < round)
                work();
#pragma omp taskwait
        }
    }
    join_thread(sender);
    CHECK_EQ(run_count, ROUND_COUNT);
}

static omp_event_handle_t create_large_task(void)
{
    omp_event_handle_t event = 0;
    char data[LARGE_SIZE] = {1};
#pragma omp task detach(event) firstprivate(data)
    {
        CHECK_EQ(data[0], 1);
        signal_counter(&run_count);
    }
    return event;
}

static omp_event_handle_t create_exclusive_task(void)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(mutexinoutset : exclusive_count)
    signal_counter(&run_count);
    return event;
}

static void allocate_block(void)
{
    void *volatile block = malloc(LARGE_SIZE);
    free(block);
}

static void create_competing_task(void)
{
#pragma omp task depend(mutexinoutset : exclusive_count)
    exclusive_count++;
}

static void create_and_fulfill_task(void)
{
    omp_event_handle_t event = 0;
#pragma omp taskgroup
    {
#pragma omp task detach(event)
        (void)load_relaxed(&run_count);
        omp_fulfill_event(event);
    }
}

static void handler_completes_a_large_task_during_malloc(void)
{
    interrupt_work(create_large_task, allocate_block);
}

static void handler_releases_an_exclusion_that_the_thread_is_locking(void)
{
    interrupt_work(create_exclusive_task, create_competing_task);
}

static void handler_fulfills_an_event_while_the_thread_creates_another(void)
{
    interrupt_work(create_large_task, create_and_fulfill_task);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(handler_completes_a_large_task_during_malloc),
        CASE(handler_releases_an_exclusion_that_the_thread_is_locking),
        CASE(handler_fulfills_an_event_while_the_thread_creates_another),
    };
    return RUN_CASES(cases, argc, argv);
}

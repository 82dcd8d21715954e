/* Explicit tasks: completion, data, scheduling rules, priorities and detach.
   tutti-env: OMP_MAX_TASK_PRIORITY=9 */
#include "cases.h"

#include <signal.h>
#include <stdint.h>

static int fibonacci(int n)
{
    int first, second;
    if (n < 2)
        return n;
#pragma omp task shared(first)
    first = fibonacci(n - 1);
#pragma omp task shared(second) final(n < 5) mergeable
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

static void taskwait_waits_for_children(void)
{
    CHECK_EQ(fibonacci(10), 55);
#pragma omp parallel
#pragma omp single
    CHECK_EQ(fibonacci(18), 2584);
#pragma omp parallel
    CHECK_EQ(fibonacci(10), 55);
}

/* Parents end before their children. */
static void spawn_tree(int *leaves, int count)
{
    if (count == 1) {
        leaves[0]++;
        return;
    }
#pragma omp task
    spawn_tree(leaves, count / 2);
#pragma omp task untied
    spawn_tree(leaves + count / 2, count - count / 2);
}

static void barriers_and_taskgroups_wait_for_descendants(void)
{
    static int leaves[300];
#pragma omp parallel
    {
#pragma omp masked
        spawn_tree(leaves, LENGTH(leaves));
#pragma omp barrier
#pragma omp single nowait
        {
            check_hits(leaves, LENGTH(leaves), 1);
#pragma omp taskgroup
            {
#pragma omp taskgroup
                spawn_tree(leaves, 100);
                check_hits(leaves, 100, 1);
                spawn_tree(leaves, LENGTH(leaves));
            }
            check_hits(leaves, LENGTH(leaves), 1);
            spawn_tree(leaves, LENGTH(leaves));
        }
    }
    check_hits(leaves, LENGTH(leaves), 1);
}

static void firstprivate_data_is_copied_at_creation(void)
{
    int run_count = 0;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 100; i++) {
        char large[20000];
        memset(large, i, sizeof large);
#pragma omp task firstprivate(large) if (i % 4 != 0)
        {
            CHECK(large[0] == i && large[sizeof large - 1] == i);
            large[0] = -1;
            increment_relaxed(&run_count);
        }
        CHECK_EQ(large[0], i);
#if GCC_MAJOR /* Clang rejects arrays of variable size here. */
        _Alignas(256) int aligned[i + 1];
        struct {
            _Alignas(128) int value;
        } wide = {i};
        aligned[i] = i;
#pragma omp task firstprivate(aligned, wide) if (i % 4 != 1)
        {
            volatile uintptr_t address = (uintptr_t)&wide;
            CHECK(aligned[i] == i && wide.value == i && address % 128 == 0);
        }
#endif
    }
    CHECK_EQ(run_count, 100);
}

static void firstprivate_data_keeps_its_alignment(void)
{
    struct {
        _Alignas(256) int value;
    } aligned = {7};
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 20; i++) {
#pragma omp task firstprivate(aligned) if (i % 4 != 0)
        {
            volatile uintptr_t address = (uintptr_t)&aligned;
            CHECK(aligned.value == 7 && address % 256 == 0);
        }
#pragma omp taskloop firstprivate(aligned) num_tasks(3)
        for (int j = 0; j < 3; j++) {
            volatile uintptr_t address = (uintptr_t)&aligned;
            CHECK(aligned.value == 7 && address % 256 == 0);
        }
    }
}

#define SPAWN_WITH_BYTES(count, value)                                                             \
    do {                                                                                           \
        char bytes[count];                                                                         \
        memset(bytes, value, count);                                                               \
        _Pragma("omp task firstprivate(bytes)")                                                    \
        CHECK(bytes[0] == bytes[(count) - 1] && bytes[(count) / 2] == (value));                    \
    } while (0)

static void task_data_of_mixed_sizes_does_not_overlap(void)
{
#pragma omp parallel
    for (int i = 0; i < 100; i++) {
        SPAWN_WITH_BYTES(150, i);
        SPAWN_WITH_BYTES(8100, i + 1);
        SPAWN_WITH_BYTES(1000, i + 2);
        if (i % 10 == 0) {
#pragma omp taskwait
        }
    }
}

static void undeferred_and_included_tasks_run_immediately(void)
{
#pragma omp parallel
    {
        const int thread_num = omp_get_thread_num();
        int steps = 0;
#pragma omp task if (0) shared(steps)
        {
            CHECK(!omp_in_final());
            CHECK_EQ(omp_get_thread_num(), thread_num);
#pragma omp task shared(steps)
            steps++;
#pragma omp taskwait
        }
        CHECK_EQ(steps, 1);
#pragma omp task final(1)
        {
            int included = 0;
#pragma omp task shared(included)
            included = omp_in_final();
            CHECK(included);
        }
        CHECK(!omp_in_final());
    }
}

static void child_outlives_its_undeferred_parent(void)
{
    int parent_ended = 0, run_count = 0;
#pragma omp parallel num_threads(2)
#pragma omp masked
    {
#pragma omp task if (0)
#pragma omp task
        {
            wait_until_count(&parent_ended, 1);
            run_count++;
        }
#pragma omp taskwait
        signal_counter(&parent_ended);
    }
    CHECK_EQ(run_count, 1);
}

/* The producer never reaches a scheduling point, and the other threads may have blocked. */
static void idle_threads_steal_from_a_busy_producer(void)
{
    for (int producer = 0; producer < 2; producer++) {
        int started = 0;
#pragma omp parallel num_threads(omp_get_max_threads() + 1)
#pragma omp masked filter(producer)
        {
            const int consumer_count = omp_get_num_threads() - 1;
            sleep_ms(20 * producer);
#pragma omp task
            signal_counter(&started);
            wait_until_count(&started, 1);
            for (int i = 0; i < consumer_count; i++) {
#pragma omp task
                {
                    signal_counter(&started);
                    wait_until_count(&started, 1 + consumer_count);
                }
            }
            wait_until_count(&started, 1 + consumer_count);
        }
        CHECK_EQ(started, 1 + omp_get_max_threads());
    }
}

static void queue_defers_36_tasks_per_thread(void)
{
    int created = 0, run_count = 0;
#pragma omp parallel num_threads(4)
#pragma omp single
    {
        for (int i = 0; i < 4 * 36; i++) {
#pragma omp task
            {
                wait_until_count(&created, 1);
                increment_relaxed(&run_count);
            }
        }
        signal_counter(&created);
    }
    CHECK_EQ(run_count, 4 * 36);
}

/* The other threads reach no scheduling point, so the producer empties its own queue. */
static void throttling_ends_when_the_queue_drains(void)
{
    int created = 0, run_count = 0;
#pragma omp parallel num_threads(4)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; i < 1000; i++) {
#pragma omp task
            increment_relaxed(&run_count);
        }
#pragma omp taskwait
        for (int i = 0; i < 4 * 48; i++) {
#pragma omp task
            CHECK(load_relaxed(&created));
        }
        signal_counter(&created);
    } else {
        wait_until_count(&created, 1);
    }
    CHECK_EQ(run_count, 1000);
}

/* So a task that spins until an earlier one has run does not hang. */
static void serial_team_runs_tasks_in_order_at_a_barrier(void)
{
    int run_count = 0;
#pragma omp parallel num_threads(1)
    for (int i = 0; i < 10; i++) {
#pragma omp task
        CHECK_EQ(increment_relaxed(&run_count), i);
    }
    CHECK_EQ(run_count, 10);
}

/* A thread that started a sibling while it held the lock would deadlock. */
static void suspended_tied_task_allows_only_descendants(void)
{
    omp_lock_t lock;
    int total = 0;
    omp_init_lock(&lock);
#pragma omp parallel
    for (int i = 0; i < 10; i++) {
#pragma omp task
        {
            omp_set_lock(&lock);
#pragma omp task
            sched_yield();
#pragma omp taskyield
#pragma omp taskwait
            total++;
            omp_unset_lock(&lock);
        }
    }
    CHECK_EQ(total, 10 * omp_get_max_threads());
    omp_destroy_lock(&lock);
}

static void task_can_start_a_team(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 6; i++) {
#pragma omp task
        check_working_team(1 + i % 3);
    }
    omp_set_max_active_levels(1);
}

static void higher_priorities_run_first(void)
{
    static const int priorities[] = {1, 9, 0, 4, 7, 2, 1000};
    int previous = 9, finished = 0;
    CHECK_EQ(omp_get_max_task_priority(), 9);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; i < LENGTH(priorities); i++) {
            const int effective = priorities[i] < 9 ? priorities[i] : 9;
#pragma omp task priority(priorities[i])
            {
                CHECK(effective <= previous);
                previous = effective;
            }
        }
#pragma omp taskwait
        signal_counter(&finished);
    } else {
        wait_until_count(&finished, 1);
    }
    CHECK_EQ(previous, 0);
}

struct promise {
    omp_event_handle_t event;
    int value;
};

static void *fulfill_after_delay(void *argument)
{
    struct promise *promise = argument;
    sleep_ms(5);
    promise->value = 42;
    omp_fulfill_event(promise->event);
    return NULL;
}

enum wait_kind { BY_TASKWAIT, BY_TASKGROUP, BY_DEPENDENCE, BY_REGION_END, WAIT_KIND_COUNT };

static void wait_for_application_thread(enum wait_kind kind)
{
    struct promise promise = {.value = 0};
    pthread_t fulfiller;
#pragma omp parallel
#pragma omp masked
    {
        omp_event_handle_t event = 0;
        if (kind == BY_TASKGROUP) {
#pragma omp taskgroup
#pragma omp task detach(event)
            {
                promise.event = event;
                fulfiller = start_thread(fulfill_after_delay, &promise);
            }
        } else {
#pragma omp task detach(event) depend(out : promise)
            sched_yield();
            promise.event = event;
            fulfiller = start_thread(fulfill_after_delay, &promise);
        }
        if (kind == BY_TASKWAIT) {
#pragma omp taskwait
        }
        if (kind == BY_DEPENDENCE) {
#pragma omp task depend(in : promise)
            CHECK_EQ(promise.value, 42);
        } else if (kind != BY_REGION_END) {
            CHECK_EQ(promise.value, 42);
        }
    }
    CHECK_EQ(promise.value, 42);
    join_thread(fulfiller);
}

static void detached_task_completes_when_fulfilled(void)
{
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++)
        wait_for_application_thread((enum wait_kind)kind);
}

static void fulfill_from_tasks(void)
{
    omp_event_handle_t own_event = 0, sibling_event = 0;
    int steps = 0;
#pragma omp task detach(own_event) depend(out : steps) shared(steps)
    {
        omp_fulfill_event(own_event);
        sched_yield();
        steps++;
    }
#pragma omp task detach(sibling_event) depend(inout : steps) shared(steps)
    CHECK_EQ(steps++, 1);
#pragma omp task
    omp_fulfill_event(sibling_event);
#pragma omp taskwait
    CHECK_EQ(steps, 2);
}

static void task_fulfills_its_own_or_a_sibling_event(void)
{
#pragma omp parallel
    fulfill_from_tasks();
    fulfill_from_tasks();
}

static omp_event_handle_t signaled_event;

static void fulfill_signaled_event(int signal_number)
{
    (void)signal_number;
    omp_fulfill_event(signaled_event);
}

/* The delay lets the thread block. */
static void *send_signal_after_delay(void *thread)
{
    sleep_ms(50);
    CHECK_EQ(pthread_kill(*(pthread_t *)thread, SIGUSR1), 0);
    return NULL;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): ThreadSanitizer's name */
__attribute__((weak)) void __tsan_init(void);

/* As for asynchronous I/O. With SA_RESTART, the signal itself does not end the thread's sleep. */
static void signal_handler_fulfills_event_on_waiting_thread(void)
{
    skip_case_if(__tsan_init != NULL, "ThreadSanitizer defers the handler until the sleep ends");
    struct sigaction action = {.sa_handler = fulfill_signaled_event, .sa_flags = SA_RESTART};
    CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
    pthread_t waiter = pthread_self(), sender;
    int executed_count = 0;
#pragma omp parallel
#pragma omp masked
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
        executed_count++;
        signaled_event = event;
        sender = start_thread(send_signal_after_delay, &waiter);
#pragma omp taskwait
        CHECK_EQ(executed_count, 1);
    }
    join_thread(sender);
}

struct signal_sender {
    pthread_t target;
    int round_count, requested_count;
};

static void *send_requested_signals(void *argument)
{
    struct signal_sender *sender = argument;
    for (int round = 1; round <= sender->round_count; round++) {
        wait_until_count(&sender->requested_count, round);
        CHECK_EQ(pthread_kill(sender->target, SIGUSR1), 0);
    }
    return NULL;
}

/* Some signals arrive while the thread holds the lock of the queue that the successor goes to. */
static void signal_handler_releases_successor_on_thread_that_queues_tasks(void)
{
    skip_case_if(getenv("TUTTI_LOSSY_SIGNALS"), "the emulator corrupts an interrupted thread");
    struct sigaction action = {.sa_handler = fulfill_signaled_event, .sa_flags = SA_RESTART};
    CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
    struct signal_sender sender = {pthread_self(), 60, 0};
    const pthread_t sender_thread = start_thread(send_requested_signals, &sender);
    int released_count = 0, has_ended = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (int round = 1; round <= sender.round_count; round++) {
            int gate = 0;
            omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : gate) shared(gate)
            gate++;
#pragma omp task depend(in : gate) shared(released_count)
            increment_relaxed(&released_count);
            signaled_event = event;
            signal_counter(&sender.requested_count);
            while (load_relaxed(&released_count) < round) {
#pragma omp taskgroup
#pragma omp task
                (void)load_relaxed(&has_ended);
            }
#pragma omp taskwait
        }
        signal_counter(&has_ended);
    }
    join_thread(sender_thread);
    CHECK_EQ(released_count, sender.round_count);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(taskwait_waits_for_children),
        CASE(barriers_and_taskgroups_wait_for_descendants),
        CASE(firstprivate_data_is_copied_at_creation),
        CASE(firstprivate_data_keeps_its_alignment),
        CASE(task_data_of_mixed_sizes_does_not_overlap),
        CASE(undeferred_and_included_tasks_run_immediately),
        CASE(child_outlives_its_undeferred_parent),
        CASE(idle_threads_steal_from_a_busy_producer),
        CASE(queue_defers_36_tasks_per_thread),
        CASE(throttling_ends_when_the_queue_drains),
        CASE(serial_team_runs_tasks_in_order_at_a_barrier),
        CASE(suspended_tied_task_allows_only_descendants),
        CASE(task_can_start_a_team),
        CASE(higher_priorities_run_first),
        CASE(detached_task_completes_when_fulfilled),
        CASE(task_fulfills_its_own_or_a_sibling_event),
        CASE(signal_handler_fulfills_event_on_waiting_thread),
        CASE(signal_handler_releases_successor_on_thread_that_queues_tasks),
    };
    return RUN_CASES(cases, argc, argv);
}

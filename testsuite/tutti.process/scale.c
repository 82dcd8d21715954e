/* Millions of tasks and locks, hundreds of threads and a thousand levels, in bounded memory.
   tutti-skip: emulator: the resident size would be that of the emulator
   tutti-teams: 1 3 */
#define _GNU_SOURCE
#include "child.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* The sanitizers detect invalid accesses and races, which does not need large counts. */
enum { MILLION = SANITIZED ? 20000 : 1000000, LIMIT_MIB = 64 };

static int executed_count;

static void single_producer_uses_bounded_memory(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 10 * MILLION; i++) {
#pragma omp task
        increment_relaxed(&executed_count);
    }
    CHECK_EQ(executed_count, 10 * MILLION);
}

static void large_taskloop_uses_bounded_memory(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(1)
    for (int i = 0; i < 2 * MILLION; i++)
        increment_relaxed(&executed_count);
    CHECK_EQ(executed_count, 2 * MILLION);
}

/* No other thread takes a task until the last taskloop has been created. */
static void nogroup_taskloops_use_bounded_memory(void)
{
    int producer_ended = 0;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        for (int round = 0; round < MILLION / 4; round++) {
#pragma omp taskloop nogroup
            for (int i = 0; i < 2; i++)
                increment_relaxed(&executed_count);
        }
        signal_counter(&producer_ended);
    } else {
        wait_until_count(&producer_ended, 1);
    }
    CHECK_EQ(executed_count, MILLION / 2);
}

static void skip_if_no_thread_can_run_predecessors(void)
{
    skip_case_if(GCC_MAJOR && omp_get_max_threads() == 1,
                 "as in libgomp, the only thread runs no earlier task while it creates one");
}

/* The first task is slow, so that the producer could run far ahead. */
static void inout_chain_uses_bounded_memory(void)
{
    skip_if_no_thread_can_run_predecessors();
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 2 * MILLION; i++) {
#pragma omp task depend(inout : executed_count)
        {
            if (i == 0)
                sleep_ms(200);
            CHECK_EQ(executed_count++, i);
        }
    }
    CHECK_EQ(executed_count, 2 * MILLION);
}

static void readers_of_one_address_use_bounded_memory(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 2 * MILLION; i++) {
#pragma omp task depend(in : executed_count)
        increment_relaxed(&executed_count);
    }
    CHECK_EQ(executed_count, 2 * MILLION);
}

static void dependence_tree_uses_bounded_memory(void)
{
    static char elements[2 * MILLION + 1];
    skip_if_no_thread_can_run_predecessors();
#pragma omp parallel
#pragma omp single
    for (int i = 1; i < LENGTH(elements); i++) {
#pragma omp task depend(in : elements[i / 2]) depend(out : elements[i])
        elements[i] = (char)(elements[i / 2] + 1);
    }
    for (int i = 1; i < LENGTH(elements); i++)
        CHECK_EQ(elements[i], elements[i / 2] + 1);
}

static void create_task_chain(int remaining_count)
{
    executed_count++;
    if (remaining_count > 1) {
#pragma omp task
        create_task_chain(remaining_count - 1);
    }
}

static void task_chain_uses_bounded_memory(void)
{
#pragma omp parallel
#pragma omp single
    create_task_chain(MILLION);
    CHECK_EQ(executed_count, MILLION);
#pragma omp taskgroup
    create_task_chain(MILLION);
    CHECK_EQ(executed_count, 2 * MILLION);
}

static void create_task_chain_with_leaves(int remaining_count)
{
#pragma omp task
    increment_relaxed(&executed_count);
    if (remaining_count > 1) {
#pragma omp task
        create_task_chain_with_leaves(remaining_count - 1);
    }
}

/* Like a list traversal. The most recent ancestors always have a pending leaf task, and the runtime
   must free all the others. */
static void task_chain_with_leaves_uses_bounded_memory(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    create_task_chain_with_leaves(MILLION);
    CHECK_EQ(executed_count, MILLION);
}

/* When the queue is full, tasks run inline. Their nesting depth must be bounded. */
static void create_yielding_task_chain(int remaining_count)
{
    if (!remaining_count)
        return;
#pragma omp task
    {
        increment_relaxed(&executed_count);
        create_yielding_task_chain(remaining_count - 1);
    }
#pragma omp taskyield
}

static void yielding_task_chain_uses_bounded_stack(void)
{
#pragma omp parallel num_threads(1)
    create_yielding_task_chain(MILLION);
    CHECK_EQ(executed_count, MILLION);
}

static void task_chain_with_full_queue_uses_bounded_stack(void)
{
    int chain_ended = 0, queued_task_count = 0;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
#pragma omp taskgroup
        {
            for (int i = 0; i < 5000; i++) {
#pragma omp task
                increment_relaxed(&queued_task_count);
            }
            create_task_chain(MILLION);
        }
        signal_counter(&chain_ended);
    } else {
        wait_until_count(&chain_ended, 1);
    }
    CHECK_EQ(executed_count, MILLION);
    CHECK_EQ(queued_task_count, 5000);
}

enum { EVENT_COUNT = 900 };

static omp_event_handle_t events[EVENT_COUNT];

static void *fulfill_all_events(void *unused)
{
    for (int i = EVENT_COUNT - 1; i >= 0; i--)
        omp_fulfill_event(events[i]);
    return unused;
}

/* Each task has a successor, which stays pending until the event is fulfilled. */
static void create_detached_tasks(void)
{
    for (int i = 0; i < EVENT_COUNT; i++) {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : events[i])
        increment_relaxed(&executed_count);
        events[i] = event;
#pragma omp task depend(in : events[i])
        increment_relaxed(&executed_count);
    }
}

static void pending_detached_tasks_do_not_block_producer(void)
{
#pragma omp parallel
#pragma omp single
    {
        create_detached_tasks();
        fulfill_all_events(NULL);
#pragma omp taskwait
        create_detached_tasks();
        const pthread_t unregistered_thread = start_thread(fulfill_all_events, NULL);
#pragma omp taskwait
        join_thread(unregistered_thread);
        create_detached_tasks();
#pragma omp task
        fulfill_all_events(NULL);
    }
    CHECK_EQ(executed_count, 6 * EVENT_COUNT);
}

static void successors_of_one_event_do_not_block_producer(void)
{
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : executed_count)
        executed_count++;
        for (int i = 0; i < 20000; i++) {
#pragma omp task depend(inout : executed_count)
            executed_count++;
        }
        omp_fulfill_event(event);
    }
    CHECK_EQ(executed_count, 20001);
}

#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
static size_t get_heap_kib(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (heap.uordblks + heap.hblkhd) / 1024;
}

/* Each thread has about 5 MiB of tasks that wait for an event. */
static void task_memory_is_freed_at_barriers_and_by_a_hard_pause(void)
{
    skip_case_if(SANITIZED, "the sanitizer replaces malloc");
    check_working_team(omp_get_max_threads());
    const size_t baseline_kib = get_heap_kib();
#pragma omp parallel
    {
        omp_event_handle_t event = 0;
        char data[1000] = {1};
#pragma omp task detach(event) depend(out : data)
        sched_yield();
        for (int i = 0; i < 4000; i++) {
#pragma omp task depend(in : data) firstprivate(data)
            CHECK_EQ(data[0], 1);
        }
        omp_fulfill_event(event);
    }
    CHECK(get_heap_kib() < baseline_kib + 2048 * (size_t)omp_get_max_threads());
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    CHECK(get_heap_kib() < baseline_kib + 256);
}
#else
UNSUPPORTED_CASE(task_memory_is_freed_at_barriers_and_by_a_hard_pause, "it needs glibc's mallinfo2")
#endif

static void million_locks_use_bounded_memory(void)
{
    static omp_lock_t locks[MILLION];
#pragma omp parallel for
    for (int i = 0; i < MILLION; i++) {
        omp_init_lock(&locks[i]);
        omp_set_lock(&locks[i]);
    }
#pragma omp parallel for
    for (int i = 0; i < MILLION; i++) {
        omp_unset_lock(&locks[i]);
        CHECK(omp_test_lock(&locks[i]));
        omp_unset_lock(&locks[i]);
        omp_destroy_lock(&locks[i]);
    }
}

static void team_of_512_threads_works(void)
{
    skip_case_if(sizeof(void *) < 8, "512 stacks do not fit a 32-bit address space");
    check_working_team(512);
    check_working_team(2);
    check_working_team(512);
}

static void enter_nested_regions(int level)
{
    CHECK_EQ(omp_get_level(), level);
    if (level == 1000) {
        CHECK_EQ(omp_get_team_size(999), 1);
        check_working_team(3);
        return;
    }
#pragma omp parallel num_threads(1)
    enter_nested_regions(level + 1);
    CHECK_EQ(omp_get_level(), level);
}

static void regions_nest_1000_inactive_levels(void)
{
    enter_nested_regions(0);
}

enum { BLOCKED_ADDRESS_COUNT = 32 };

static omp_event_handle_t create_blocked_writer(char *bytes)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(iterator(i = 0 : BLOCKED_ADDRESS_COUNT), out : bytes[i])
    bytes[0]++;
    return event;
}

static void wait_for_dependent_child(void)
{
#pragma omp task depend(inout : executed_count)
    executed_count++;
#pragma omp taskwait depend(in : executed_count)
}

/* The task is suspended repeatedly, and uses its dependence table each time that it resumes. */
static void polling_task_with_blocked_child_uses_bounded_memory(void)
{
    static char bytes[BLOCKED_ADDRESS_COUNT];
    static omp_event_handle_t event;
    static int has_ended;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp task untied
        {
            event = create_blocked_writer(bytes);
            while (executed_count < MILLION) {
                wait_for_dependent_child();
#pragma omp taskyield
            }
            omp_fulfill_event(event);
        }
#pragma omp taskwait
        signal_counter(&has_ended);
    } else {
        wait_until_count(&has_ended, 1);
    }
    CHECK_EQ(bytes[0], 1);
}

static void (*measured_case)(void);

static void run_measured_case(void)
{
    const long baseline_kib = get_peak_rss_kib();
    measured_case();
    check_memory_growth(baseline_kib, LIMIT_MIB);
}

static void run_in_bounded_memory(void (*run)(void))
{
    measured_case = run;
    run_in_child(run_measured_case);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(single_producer_uses_bounded_memory),
        CASE(large_taskloop_uses_bounded_memory),
        CASE(nogroup_taskloops_use_bounded_memory),
        CASE(inout_chain_uses_bounded_memory),
        CASE(readers_of_one_address_use_bounded_memory),
        CASE(dependence_tree_uses_bounded_memory),
        CASE(task_chain_uses_bounded_memory),
        CASE(task_chain_with_leaves_uses_bounded_memory),
        CASE(yielding_task_chain_uses_bounded_stack),
        CASE(task_chain_with_full_queue_uses_bounded_stack),
        CASE(pending_detached_tasks_do_not_block_producer),
        CASE(successors_of_one_event_do_not_block_producer),
        CASE(polling_task_with_blocked_child_uses_bounded_memory),
        CASE(task_memory_is_freed_at_barriers_and_by_a_hard_pause),
        CASE(million_locks_use_bounded_memory),
        CASE(team_of_512_threads_works),
        CASE(regions_nest_1000_inactive_levels),
    };
    return run_cases_with(run_in_bounded_memory, cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}

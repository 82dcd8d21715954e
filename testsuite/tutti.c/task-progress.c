/* Which tasks a waiting thread runs, and that no task is passed over or left without a thread.
   tutti-teams: default
   tutti-also-env: OMP_WAIT_POLICY=active */
#include "cases.h"

#include <sys/wait.h>

static void poll_by_resubmission(int *flag)
{
    if (!load_relaxed(flag)) {
#pragma omp task
        poll_by_resubmission(flag);
    }
}

static void taskgroup_end_runs_old_tasks_despite_pollers(void)
{
    int is_set = 0, has_ended = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp taskgroup
        for (int i = 0; i < 9; i++) {
#pragma omp task shared(is_set)
            if (i == 4)
                signal_counter(&is_set);
            else
                poll_by_resubmission(&is_set);
        }
        signal_counter(&has_ended);
    } else {
        wait_until_count(&has_ended, 1);
    }
    CHECK_EQ(is_set, 1);
}

static void poller_does_not_starve_the_task_of_a_busy_thread(void)
{
    int is_polling = 0, is_set = 0, setter_thread_num = -1;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp task
        {
            signal_counter(&is_polling);
            poll_by_resubmission(&is_set);
        }
    } else {
        wait_until_count(&is_polling, 1);
#pragma omp task
        {
            setter_thread_num = omp_get_thread_num();
            signal_counter(&is_set);
        }
        wait_until_count(&is_set, 1);
    }
    CHECK_EQ(setter_thread_num, 0);
}

/* Ends only when the next task exists, and takes long enough that a steal is profitable. */
static void run_stream_task(int index, const int *created_count, int *ended_count)
{
    wait_until_count(created_count, index + 2);
    for (const double end = omp_get_wtime() + 5e-6; omp_get_wtime() < end;)
        continue;
    signal_counter(ended_count);
}

/* Thread 0 creates tasks until the task of thread 1 has run. Only thread 2 runs tasks. */
static void create_stream_until_other_task_runs(bool is_chain)
{
    int created_count = 0, ended_count = 0, is_set = 0;
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; !load_relaxed(&is_set); i++) {
            if (is_chain) {
#pragma omp task depend(inout : ended_count)
                run_stream_task(i, &created_count, &ended_count);
            } else {
#pragma omp task
                run_stream_task(i, &created_count, &ended_count);
            }
            signal_counter(&created_count);
            wait_until_count(&ended_count, i);
        }
        signal_counter(&created_count);
    } else if (omp_get_thread_num() == 1) {
        wait_until_count(&ended_count, 100);
#pragma omp task
        signal_counter(&is_set);
        wait_until_count(&is_set, 1);
    }
    CHECK_EQ(ended_count, created_count - 1);
}

static void dependence_chain_does_not_starve_the_task_of_a_busy_thread(void)
{
    create_stream_until_other_task_runs(true);
}

static void stolen_stream_does_not_starve_the_task_of_a_busy_thread(void)
{
    create_stream_until_other_task_runs(false);
}

static void taskwait_depend_runs_its_predecessors_first(void)
{
    int values[3] = {0}, other_count = 0, has_ended = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; i < 30; i++) {
#pragma omp task
            increment_relaxed(&other_count);
            if (i % 10 == 5) {
#pragma omp task depend(out : values[i / 10])
                values[i / 10] = 1;
            }
        }
#pragma omp taskwait depend(in : values[0], values[2])
        CHECK(values[0] && !values[1] && values[2]);
        CHECK_EQ(load_relaxed(&other_count), 0);
        signal_counter(&has_ended);
    } else {
        wait_until_count(&has_ended, 1);
    }
}

/* The waiting thread may not run the other thread's own tasks, and that thread is busy. */
static void waiting_thread_finds_its_task_behind_many_others(void)
{
    enum { OTHER_COUNT = 1000 };
    static int gate, value, step, other_count;
    static omp_event_handle_t gate_event;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : gate)
        gate++;
        gate_event = event;
        for (int i = 0; i < OTHER_COUNT; i++) {
#pragma omp task depend(in : gate)
            increment_relaxed(&other_count);
        }
        signal_counter(&step);
    } else {
        wait_until_count(&step, 1);
#pragma omp taskgroup
        {
#pragma omp task
            {
                omp_event_handle_t event = 0;
                omp_fulfill_event(gate_event);
#pragma omp task detach(event) depend(out : value)
                value++;
#pragma omp task depend(in : value)
                signal_counter(&step);
                signal_counter(&step);
                sleep_ms(3);
                omp_fulfill_event(event);
                wait_until_count(&step, 3);
                CHECK_EQ(load_relaxed(&other_count), 0);
            }
            wait_until_count(&step, 2);
        }
    }
    CHECK_EQ(other_count, OTHER_COUNT);
}

static omp_event_handle_t create_gated_tasks(int *gate, int *count)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : gate[0])
    ++*gate;
    for (int i = 0; i < 1000; i++) {
#pragma omp task depend(in : gate[0])
        increment_relaxed(count);
    }
    return event;
}

/* As above, and the waiting thread's own queue also has many tasks that it may not run. */
static void waiting_thread_searches_every_long_queue(void)
{
    static int gates[2], value, step, other_count;
    static omp_event_handle_t gate_events[2];
#pragma omp parallel num_threads(2)
    {
        const int thread_num = omp_get_thread_num();
        gate_events[thread_num] = create_gated_tasks(&gates[thread_num], &other_count);
        signal_counter(&step);
        wait_until_count(&step, 2);
#pragma omp masked
#pragma omp task if (0)
#pragma omp taskgroup
        {
#pragma omp task
            {
                omp_event_handle_t event = 0;
                wait_until_count(&gates[0], 1);
                omp_fulfill_event(gate_events[0]);
                omp_fulfill_event(gate_events[1]);
#pragma omp task detach(event) depend(out : value)
                value++;
#pragma omp task depend(in : value)
                signal_counter(&step);
                signal_counter(&step);
                sleep_ms(20);
                omp_fulfill_event(event);
                wait_until_count(&step, 4);
            }
            wait_until_count(&step, 3);
        }
    }
    CHECK_EQ(other_count, 2000);
}

/* With `has_children`, some of the yields happen while a child is incomplete. */
static void pass_token_among_untied_tasks(int task_count, bool has_children)
{
    int token = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < task_count; i++) {
#pragma omp task untied shared(token)
        for (int round = 0; round < 2; round++) {
            if (has_children) {
#pragma omp task
                sched_yield();
            }
            while (load_relaxed(&token) % task_count != task_count - 1 - i) {
#pragma omp taskyield
            }
            increment_relaxed(&token);
        }
    }
    CHECK_EQ(token, 2 * task_count);
}

static void untied_tasks_that_yield_all_progress(void)
{
    skip_case_if(GCC_MAJOR, "taskyield does nothing, as in libgomp");
    pass_token_among_untied_tasks(150, false);
    pass_token_among_untied_tasks(10, true);
}

static void create_counting_task(int *count)
{
#pragma omp task
    increment_relaxed(count);
}

static omp_event_handle_t create_detached_counting_task(int *count)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    increment_relaxed(count);
    return event;
}

/* Each task polls while one child is incomplete, and creates another after it has been resumed. */
static void untied_tasks_with_incomplete_children_all_progress(void)
{
    skip_case_if(GCC_MAJOR, "taskyield does nothing, as in libgomp");
    enum { TASK_COUNT = 150 };
    static omp_event_handle_t events[TASK_COUNT];
    static int started_count, child_counts[TASK_COUNT];
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < TASK_COUNT; i++) {
#pragma omp task untied
        {
            events[i] = create_detached_counting_task(&child_counts[i]);
            increment_relaxed(&started_count);
            while (load_relaxed(&started_count) < TASK_COUNT) {
#pragma omp taskyield
            }
            create_counting_task(&child_counts[i]);
            omp_fulfill_event(events[i]);
#pragma omp taskwait
            CHECK_EQ(load_relaxed(&child_counts[i]), 2);
            create_counting_task(&child_counts[i]);
        }
    }
    check_hits(child_counts, TASK_COUNT, 3);
}

static omp_event_handle_t create_detached_writer(int *count)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : *count)
    CHECK_EQ(load_relaxed(count), 0);
    return event;
}

static void create_dependent_task(int *count, int expected)
{
#pragma omp task depend(inout : *count)
    CHECK_EQ(increment_relaxed(count), expected);
}

/* Each task adds to a blocked chain whenever it has been resumed. Half of the chains are released
   while their parent polls. */
static void untied_tasks_with_blocked_children_all_progress(void)
{
    skip_case_if(GCC_MAJOR, "taskyield does nothing, as in libgomp");
    enum { TASK_COUNT = 150, ROUND_COUNT = 3 };
    static omp_event_handle_t events[TASK_COUNT];
    static int arrived_count, child_counts[TASK_COUNT];
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < TASK_COUNT; i++) {
#pragma omp task untied
        {
            events[i] = create_detached_writer(&child_counts[i]);
            for (int round = 0; round < ROUND_COUNT; round++) {
                create_dependent_task(&child_counts[i], round);
                if (i % 2 && round == ROUND_COUNT - 1)
                    omp_fulfill_event(events[i]);
                increment_relaxed(&arrived_count);
                while (load_relaxed(&arrived_count) < (round + 1) * TASK_COUNT) {
#pragma omp taskyield
                }
            }
            if (i % 2 == 0) {
                CHECK_EQ(load_relaxed(&child_counts[i]), 0);
                omp_fulfill_event(events[i]);
            }
            create_dependent_task(&child_counts[i], ROUND_COUNT);
        }
    }
    check_hits(child_counts, TASK_COUNT, ROUND_COUNT + 1);
}

/* The team's other thread runs no task, so the sibling runs only if the poller is suspended. */
static void untied_task_that_keeps_adding_blocked_children_is_suspended(void)
{
    skip_case_if(GCC_MAJOR, "taskyield does nothing, as in libgomp");
    enum { MAX_POLL_COUNT = 5000 };
    static omp_event_handle_t event;
    static int is_set, has_ended, poll_count, child_count;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp task
        signal_counter(&is_set);
#pragma omp task untied
        {
            event = create_detached_writer(&child_count);
            while (!load_relaxed(&is_set)) {
                CHECK(poll_count < MAX_POLL_COUNT);
                create_dependent_task(&child_count, poll_count++);
#pragma omp taskyield
            }
            omp_fulfill_event(event);
        }
#pragma omp taskwait
        signal_counter(&has_ended);
    } else {
        wait_until_count(&has_ended, 1);
    }
    CHECK_EQ(child_count, poll_count);
}

static void create_undeferred_subtree(int *count)
{
#pragma omp task if (0)
    for (int i = 0; i < 100; i++) {
#pragma omp task
        create_counting_task(count);
#pragma omp taskwait
    }
}

static void resume_untied_task_at_depth(int depth, int *count)
{
    if (depth > 0) {
#pragma omp task
        resume_untied_task_at_depth(depth - 1, count);
    } else {
#pragma omp task untied
        {
#pragma omp taskyield
            create_undeferred_subtree(count);
            increment_relaxed(count);
        }
    }
#pragma omp taskwait
}

/* The runtime frees the complete ancestors of a deep task early. */
static void resumed_task_outlives_its_undeferred_child(void)
{
    int count = 0, has_ended = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        resume_untied_task_at_depth(40, &count);
        signal_counter(&has_ended);
    } else {
        wait_until_count(&has_ended, 1);
    }
    CHECK_EQ(count, 101);
}

static void taskloop_is_shared_although_the_queue_is_full(void)
{
    enum { TEAM_SIZE = 4 };
    int hits[TEAM_SIZE] = {0}, started_count = 0, short_count = 0;
#pragma omp parallel num_threads(TEAM_SIZE)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; i < 1000; i++) {
#pragma omp task
            increment_relaxed(&short_count);
        }
#pragma omp taskloop grainsize(1) shared(hits, started_count)
        for (int i = 0; i < TEAM_SIZE; i++) {
            hits[omp_get_thread_num()]++;
            signal_counter(&started_count);
            wait_until_count(&started_count, TEAM_SIZE);
        }
    } else {
        wait_until_count(&started_count, 1);
    }
    check_hits(hits, TEAM_SIZE, 1);
}

/* The thread that ends the first iteration is the only one left for the task. */
static void thread_that_leaves_a_taskloop_runs_other_tasks(void)
{
    int started_count = 0, has_task_run = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp taskloop nogroup num_tasks(2) shared(started_count, has_task_run)
        for (int i = 0; i < 2; i++) {
            const bool is_first = increment_relaxed(&started_count) == 0;
            wait_until_count(is_first ? &started_count : &has_task_run, is_first ? 2 : 1);
        }
        wait_until_count(&started_count, 2);
#pragma omp task shared(has_task_run)
        signal_counter(&has_task_run);
        wait_until_count(&has_task_run, 1);
    }
    CHECK_EQ(has_task_run, 1);
}

static void undeferred_detached_task_releases_its_parent_but_no_successor(void)
{
    skip_case_if(GCC_MAJOR, "the parent waits for the event, as in libgomp");
    int value = 0, is_fulfilled = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp task if (0) detach(event) depend(out : value) shared(value)
        value++;
#pragma omp task depend(inout : value) shared(value, is_fulfilled)
        value += load_relaxed(&is_fulfilled);
        sleep_ms(5);
        increment_relaxed(&is_fulfilled);
        omp_fulfill_event(event);
#pragma omp task final(1) depend(inout : value) shared(value)
        {
            omp_event_handle_t included_event = 0;
#pragma omp task detach(included_event) shared(value)
            value++;
            CHECK_EQ(value, 3);
            omp_fulfill_event(included_event);
        }
    }
    CHECK_EQ(value, 3);
}

static void ready_tasks_outside_a_region_run_at_exit(void)
{
    enum { TASK_STATUS = 3 };
    fflush(stdout);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        static int gate;
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : gate)
        gate++;
#pragma omp task depend(in : gate)
        _exit(TASK_STATUS);
        omp_fulfill_event(event);
        exit(0);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == TASK_STATUS);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(ready_tasks_outside_a_region_run_at_exit),
        CASE(taskgroup_end_runs_old_tasks_despite_pollers),
        CASE(poller_does_not_starve_the_task_of_a_busy_thread),
        CASE(dependence_chain_does_not_starve_the_task_of_a_busy_thread),
        CASE(stolen_stream_does_not_starve_the_task_of_a_busy_thread),
        CASE(taskwait_depend_runs_its_predecessors_first),
        CASE(waiting_thread_finds_its_task_behind_many_others),
        CASE(waiting_thread_searches_every_long_queue),
        CASE(untied_tasks_that_yield_all_progress),
        CASE(untied_tasks_with_incomplete_children_all_progress),
        CASE(untied_tasks_with_blocked_children_all_progress),
        CASE(untied_task_that_keeps_adding_blocked_children_is_suspended),
        CASE(resumed_task_outlives_its_undeferred_child),
        CASE(taskloop_is_shared_although_the_queue_is_full),
        CASE(thread_that_leaves_a_taskloop_runs_other_tasks),
        CASE(undeferred_detached_task_releases_its_parent_but_no_successor),
    };
    return RUN_CASES(cases, argc, argv);
}

/* Free-agent threads. The initial thread often waits with wait_until_count, which is not a task
   scheduling point, so only a free agent can run the task that it waits for.
   tutti-compilers: clang>=22
   tutti-flags: -fopenmp-version=60
   tutti-header: tutti
   tutti-env: OMP_CANCELLATION=false OMP_MAX_ACTIVE_LEVELS=2
   tutti-also-env: OMP_CANCELLATION=true OMP_WAIT_POLICY=passive OMP_MAX_TASK_PRIORITY=2
   tutti-teams: 4 */
#define _GNU_SOURCE
#include "../tutti.c/signal-sender.h"
#include "../tutti.process/child.h"

#define POOL_TASK(...) PRAGMA(omp task threadset(omp_pool) __VA_ARGS__)
/* Runs `statement` on a free agent, and then waits for the task and its descendants. */
#define RUN_ON_FREE_AGENT(statement)                                                               \
    PRAGMA(omp taskgroup)                                                                          \
    {                                                                                              \
        int start_count = 0;                                                                       \
        POOL_TASK(default(shared))                                                                 \
        {                                                                                          \
            CHECK(omp_is_free_agent());                                                            \
            signal_counter(&start_count);                                                          \
            statement;                                                                             \
        }                                                                                          \
        wait_until_count(&start_count, 1);                                                         \
        PRAGMA(omp taskwait)                                                                       \
    }

enum { THREAD_COUNT = 4 };

/* Returns after exactly `expected_count` free agents have run at once, with more tasks queued. */
static void check_agent_count(int expected_count)
{
    int start_count = 0, release_count = 0;
    for (int i = 0; i < expected_count + 2; i++) {
        POOL_TASK(shared(start_count, release_count))
        {
            if (omp_is_free_agent()) {
                signal_counter(&start_count);
                wait_until_count(&release_count, 1);
            }
        }
    }
    wait_until_count(&start_count, expected_count);
    sleep_ms(10);
    CHECK_EQ(load_relaxed(&start_count), expected_count);
    signal_counter(&release_count);
#pragma omp taskwait
}

static void serial_program_runs_pool_tasks_in_parallel(void)
{
    check_agent_count(THREAD_COUNT - 1);
}

static void plain_tasks_start_no_thread(void)
{
    const int thread_count = count_threads();
    int run_count = 0;
#pragma omp task shared(run_count)
    run_count++;
#pragma omp task shared(run_count) threadset(omp_team)
    run_count++;
    CHECK_EQ(run_count, 2);
    CHECK_EQ(count_threads(), thread_count);
}

static void agents_use_the_threads_that_the_team_leaves(void)
{
    for (int size = 1; size <= THREAD_COUNT; size++) {
        int done_count = 0;
#pragma omp parallel num_threads(size)
        if (omp_get_thread_num() == size - 1) {
            check_agent_count(THREAD_COUNT - size);
            signal_counter(&done_count);
        } else {
            wait_until_count(&done_count, 1);
        }
    }
}

static void run_child_on_another_thread(void)
{
    int run_count = 0;
    POOL_TASK(shared(run_count))
    signal_counter(&run_count);
    wait_until_count(&run_count, 1);
#pragma omp taskwait
}

/* The team leaves one agent. Only the last member reaches a task scheduling point, and it has
   created no task. */
static void idle_member_takes_the_task_of_an_agent(void)
{
    for (int size = 2; size < THREAD_COUNT; size++) {
        int start_count = 0, done_count = 0;
        omp_set_num_threads(size + 1);
#pragma omp parallel num_threads(size)
        if (omp_get_thread_num() == size - 1) {
            wait_until_count(&start_count, 1);
        } else {
            if (omp_get_thread_num() == 0) {
                POOL_TASK(default(shared))
                {
                    signal_counter(&start_count);
                    run_child_on_another_thread();
                    signal_counter(&done_count);
                }
            }
            wait_until_count(&done_count, 1);
        }
    }
}

static void check_nested_region(void)
{
    CHECK_EQ(omp_get_thread_num(), omp_unassigned_thread);
    CHECK(omp_get_level() == 1 && omp_get_num_threads() == 2 && omp_in_explicit_task());
    CHECK(omp_ancestor_is_free_agent(1) && !omp_ancestor_is_free_agent(0));
    check_working_team(2);
#pragma omp parallel num_threads(2)
    {
        CHECK(!omp_is_free_agent() && omp_get_level() == 2);
        CHECK(omp_ancestor_is_free_agent(1) && !omp_ancestor_is_free_agent(2));
        CHECK(!omp_ancestor_is_free_agent(3) && !omp_ancestor_is_free_agent(-1));
    }
    CHECK(omp_is_free_agent());
}

static void agent_belongs_to_the_region_of_its_task(void)
{
    CHECK(!omp_is_free_agent() && !omp_ancestor_is_free_agent(0));
    int done_count = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        RUN_ON_FREE_AGENT(check_nested_region());
        signal_counter(&done_count);
    } else {
        wait_until_count(&done_count, 1);
    }
}

static int compute_fibonacci(int index)
{
    if (index < 2)
        return index;
    int left, right;
    POOL_TASK(shared(left) priority(index % 3))
    left = compute_fibonacci(index - 1);
    if (index % 5 == 0) {
#pragma omp task shared(right)
        {
            CHECK(!omp_is_free_agent());
            right = compute_fibonacci(index - 2);
        }
    } else {
        POOL_TASK(shared(right) untied)
        {
#pragma omp taskyield
            right = compute_fibonacci(index - 2);
        }
    }
#pragma omp taskwait
    return left + right;
}

static void team_tasks_of_an_agent_run_on_the_team(void)
{
    RUN_ON_FREE_AGENT(CHECK_EQ(compute_fibonacci(17), 1597));
    for (int round = 0; round < 20; round++) {
#pragma omp parallel num_threads(1 + round % 3)
        CHECK_EQ(compute_fibonacci(12), 144);
    }
}

static void barriers_wait_for_agents(void)
{
    for (int round = 0; round < 100; round++) {
        int hits[4] = {0};
#pragma omp parallel num_threads(2)
        {
            const int thread_num = omp_get_thread_num();
            POOL_TASK()
            hits[thread_num]++;
#pragma omp barrier
            CHECK_EQ(hits[1 - thread_num], 1);
            POOL_TASK()
            {
                POOL_TASK()
                hits[2 + thread_num]++;
            }
        }
        check_hits(hits, LENGTH(hits), 1);
    }
}

static void run_dependence_chain(void)
{
    enum { CHAIN_LENGTH = 600 };
    int value = 0;
    for (int i = 0; i < CHAIN_LENGTH; i++) {
        if (i % 7 == 6) {
#pragma omp task depend(inout : value) shared(value)
            CHECK(!omp_is_free_agent() && value++ == i);
        } else {
            POOL_TASK(depend(inout : value) shared(value))
            CHECK_EQ(value++, i);
        }
    }
#pragma omp taskwait depend(in : value)
    CHECK_EQ(value, CHAIN_LENGTH);
}

static void dependences_order_pool_and_team_tasks(void)
{
    run_dependence_chain();
    RUN_ON_FREE_AGENT(run_dependence_chain());
}

static void event_of_an_agent_releases_a_pool_task(void)
{
    /* ThreadSanitizer sees a mutex, but not the atomics of a test that Clang compiles. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    omp_event_handle_t shared_event;
    int ready_count = 0, done_count = 0;
    POOL_TASK(default(shared))
    {
        omp_event_handle_t event;
        POOL_TASK(detach(event) depend(out : shared_event) shared(ready_count))
        signal_counter(&ready_count);
        POOL_TASK(depend(in : shared_event) shared(done_count))
        signal_counter(&done_count);
        pthread_mutex_lock(&mutex);
        shared_event = event;
        pthread_mutex_unlock(&mutex);
        signal_counter(&ready_count);
    }
    wait_until_count(&ready_count, 2);
    sleep_ms(10);
    CHECK_EQ(load_relaxed(&done_count), 0);
    pthread_mutex_lock(&mutex);
    omp_fulfill_event(shared_event);
    pthread_mutex_unlock(&mutex);
    wait_until_count(&done_count, 1);
#pragma omp taskwait
}

/* Creates a detached task whose body has ended on return, and a pool task that depends on it and
   signals `run_count`. */
static omp_event_handle_t create_blocked_pool_task(int *run_count)
{
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : *run_count) if (0)
    (void)load_relaxed(run_count);
    POOL_TASK(depend(in : *run_count))
    signal_counter(run_count);
    return event;
}

/* The handler interrupts a thread that often holds the lock of its deque or of the agents. */
static void signal_handler_releases_a_pool_task(void)
{
    enum { SIGNAL_COUNT = 100 };
    const pthread_t sender = start_signal_sender(SIGNAL_COUNT);
    int run_count = 0;
    for (int round = 1; round <= SIGNAL_COUNT; round++) {
        signaled_event = create_blocked_pool_task(&run_count);
        signal_counter(&requested_count);
        while (load_relaxed(&handled_count) < round) {
#pragma omp taskgroup
            POOL_TASK()
            (void)load_relaxed(&handled_count);
        }
        wait_until_count(&run_count, round);
#pragma omp taskwait
    }
    join_thread(sender);
    CHECK_EQ(run_count, SIGNAL_COUNT);
}

/* An event starts no thread. One agent must survive the pause, and be replaced when it takes
   another task. */
static void event_releases_a_pool_task_after_a_hard_pause(void)
{
    int run_count = 0, start_count = 0, release_count = 0;
    omp_event_handle_t event = create_blocked_pool_task(&run_count);
    sleep_ms(10);
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    POOL_TASK(default(shared))
    {
        signal_counter(&start_count);
        wait_until_count(&release_count, 1);
    }
    wait_until_count(&start_count, 1);
    sleep_ms(10);
    omp_fulfill_event(event);
    wait_until_count(&run_count, 1);
    signal_counter(&release_count);
#pragma omp taskwait
}

static void wait_for_released_child(void)
{
    int run_count = 0;
    omp_fulfill_event(create_blocked_pool_task(&run_count));
#pragma omp taskwait
    CHECK_EQ(run_count, 1);
}

static void only_agent_runs_the_child_that_an_event_releases(void)
{
    int done_count = 0;
    omp_set_num_threads(2);
    POOL_TASK(shared(done_count))
    {
        wait_for_released_child();
        signal_counter(&done_count);
    }
    wait_until_count(&done_count, 1);
#pragma omp taskwait
}

static void reduce_on_every_thread(void)
{
    long sum = 0;
    int start_count = 0;
#pragma omp taskloop threadset(omp_pool) num_tasks(THREAD_COUNT) reduction(+ : sum)                \
    shared(start_count)
    for (int i = 1; i <= THREAD_COUNT; i++) {
        signal_counter(&start_count);
        wait_until_count(&start_count, THREAD_COUNT);
        sum += i;
        POOL_TASK(in_reduction(+ : sum))
        sum += 100;
    }
    CHECK_EQ(sum, 410);
}

static void taskloop_reduces_the_copies_of_agents(void)
{
    reduce_on_every_thread();
    reduce_on_every_thread();
}

static void long_queue_is_throttled(void)
{
    enum { TASK_COUNT = 5000 };
    int run_count = 0, start_count = 0, release_count = 0;
    omp_set_num_threads(2);
    POOL_TASK(default(shared))
    {
        signal_counter(&start_count);
        wait_until_count(&release_count, 1);
    }
    wait_until_count(&start_count, 1);
    for (int i = 0; i < TASK_COUNT; i++) {
        POOL_TASK(shared(run_count))
        increment_relaxed(&run_count);
    }
    CHECK(run_count > TASK_COUNT / 2 && run_count < TASK_COUNT);
    signal_counter(&release_count);
#pragma omp taskwait
    CHECK_EQ(run_count, TASK_COUNT);
}

static void cancellation_discards_pool_tasks(void)
{
    int run_count = 0, order;
#pragma omp taskgroup
    {
        int start_count = 0;
        POOL_TASK(shared(start_count) depend(out : order))
        {
            signal_counter(&start_count);
#pragma omp cancel taskgroup
        }
        POOL_TASK(shared(run_count) depend(in : order))
        run_count++;
        wait_until_count(&start_count, 1);
    }
    CHECK_EQ(run_count, !omp_get_cancellation());
}

/* A terminated thread stays in /proc for a short time after it is joined. */
static void wait_for_thread_count(int expected_count)
{
    while (count_threads() > expected_count)
        sleep_ms(1);
}

/* A sanitizer starts a thread of its own with the program's first. */
static int count_baseline_threads(void)
{
    check_working_team(2);
    const int thread_count = count_threads() - 1;
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    return thread_count;
}

static void hard_pause_terminates_agents(void)
{
    const int thread_count = count_baseline_threads();
    for (int round = 0; round < 3; round++) {
        check_agent_count(THREAD_COUNT - 1);
        RUN_ON_FREE_AGENT(check_working_team(2); CHECK(omp_pause_resource_all(omp_pause_hard)));
        wait_for_released_child();
        CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
        wait_for_thread_count(thread_count);
    }
}

static void *run_tasks_and_exit(void *run_count)
{
#pragma omp parallel num_threads(2)
    CHECK_EQ(compute_fibonacci(9), 34);
    RUN_ON_FREE_AGENT();
    POOL_TASK()
    increment_relaxed(run_count);
    return NULL;
}

static void thread_exit_waits_for_tasks_and_terminates_agents(void)
{
    const int thread_count = count_baseline_threads();
    int run_count = 0;
    pthread_t threads[3];
    for (int i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(run_tasks_and_exit, &run_count);
    for (int i = 0; i < LENGTH(threads); i++)
        join_thread(threads[i]);
    CHECK_EQ(run_count, LENGTH(threads));
    join_thread(start_thread(run_tasks_and_exit, &run_count));
    wait_for_thread_count(thread_count);
}

static void *pause_until_done(void *done_count)
{
    while (!load_relaxed(done_count)) {
        CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
        sched_yield();
    }
    return NULL;
}

static void pause_on_another_thread_loses_no_task(void)
{
    int done_count = 0;
    const pthread_t thread = start_thread(pause_until_done, &done_count);
    POOL_TASK(shared(done_count))
    {
        for (int round = 0; round < 200; round++) {
            int run_count = 0;
            POOL_TASK(shared(run_count))
            signal_counter(&run_count);
            wait_until_count(&run_count, 1);
        }
        signal_counter(&done_count);
    }
    wait_until_count(&done_count, 1);
    join_thread(thread);
#pragma omp taskwait
}

static void leave_tasks_to_exit(void)
{
    for (int i = 0; i < 8; i++) {
        POOL_TASK()
        {
            sleep_ms(5);
#pragma omp task
            fputs("task completed\n", stderr);
        }
    }
}

static void exit_waits_for_pool_tasks(void)
{
    int status;
    CHECK_EQ(count_messages(leave_tasks_to_exit, "task completed", &status), 8);
    check_exit(status, 0);
}

static void exit_on_agent(void)
{
    RUN_ON_FREE_AGENT(exit(3));
}

static void exit_on_an_agent_preserves_status(void)
{
    check_exit(run_child_for_status(exit_on_agent, NULL), 3);
}

static void forked_child_has_its_own_agents(void)
{
    skip_unless_threads_can_follow_fork();
    skip_case_if(SANITIZED,
                 "a sanitizer's allocator may be locked in the child of a threaded process");
    for (int round = 0; round < 5; round++) {
        RUN_ON_FREE_AGENT();
        run_in_child(serial_program_runs_pool_tasks_in_parallel);
    }
}

static int blocked_count, forked_count, blocked_run_count;
static omp_event_handle_t inherited_event;

static void *hold_blocked_pool_task(void *unused)
{
    int run_count = 0;
    omp_event_handle_t event = create_blocked_pool_task(&run_count);
    signal_counter(&blocked_count);
    wait_until_count(&forked_count, 1);
    omp_fulfill_event(event);
#pragma omp taskwait
    return unused;
}

static void complete_inherited_task_and_pause(void)
{
    const int thread_count = count_threads();
    int run_count = 0;
    omp_event_handle_t event = create_blocked_pool_task(&run_count);
    omp_fulfill_event(inherited_event);
#pragma omp taskwait depend(out : blocked_run_count)
    CHECK_EQ(blocked_run_count, 1);
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    omp_fulfill_event(event);
    wait_until_count(&run_count, 1);
#pragma omp taskwait
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    wait_for_thread_count(thread_count);
}

/* At the fork, two threads each have a pool task that waits for an event. */
static void forked_child_keeps_a_standby_agent_only_for_its_own_tasks(void)
{
    skip_unless_threads_can_follow_fork();
    skip_case_if(SANITIZED,
                 "a sanitizer's allocator may be locked in the child of a threaded process");
    const pthread_t thread = start_thread(hold_blocked_pool_task, NULL);
    wait_until_count(&blocked_count, 1);
    inherited_event = create_blocked_pool_task(&blocked_run_count);
    run_in_child(complete_inherited_task_and_pause);
    signal_counter(&forked_count);
    omp_fulfill_event(inherited_event);
    join_thread(thread);
#pragma omp taskwait
}

static void fulfill_inherited_event_during_malloc(void)
{
    const pthread_t sender = start_signal_sender(1);
    signal_counter(&requested_count);
    while (!load_relaxed(&handled_count)) {
        void *volatile block = malloc(20000);
        free(block);
    }
    join_thread(sender);
#pragma omp taskwait
    CHECK_EQ(blocked_run_count, 1);
}

/* No agent is on standby for the task, and the handler must not start one. */
static void signal_handler_releases_a_task_that_a_child_inherited(void)
{
    skip_unless_threads_can_follow_fork();
    skip_unless_signals_are_reliable();
    skip_case_if(SANITIZED,
                 "a sanitizer's allocator may be locked in the child of a threaded process");
    blocked_run_count = 0;
    signaled_event = create_blocked_pool_task(&blocked_run_count);
    for (int round = 0; round < 10; round++)
        run_in_child(fulfill_inherited_event_during_malloc);
    omp_fulfill_event(signaled_event);
#pragma omp taskwait
}

static void wait_in_child(void)
{
    CHECK_EQ(compute_fibonacci(4), 3);
#pragma omp taskwait
    _Exit(0);
}

static void forked_child_does_not_wait_for_absent_agents(void)
{
    skip_case_if(SANITIZED,
                 "a sanitizer's allocator may be locked in the child of a threaded process");
    int start_count = 0, release_count = 0;
    POOL_TASK(default(shared))
    {
        run_in_child(wait_in_child);
        signal_counter(&start_count);
        wait_until_count(&release_count, 1);
    }
    wait_until_count(&start_count, 1);
    run_in_child(wait_in_child);
    signal_counter(&release_count);
#pragma omp taskwait
}

static void fork_does_not_wait_for_a_grandchild_task(void)
{
    skip_case_if(SANITIZED,
                 "a sanitizer's allocator may be locked in the child of a threaded process");
    int start_count = 0, release_count = 0;
#pragma omp taskgroup
    {
        POOL_TASK(default(shared))
        {
            signal_counter(&start_count);
            POOL_TASK(default(shared))
            {
                signal_counter(&start_count);
                wait_until_count(&release_count, 1);
            }
        }
        wait_until_count(&start_count, 2);
#pragma omp taskwait
        run_in_child(wait_in_child);
        signal_counter(&release_count);
    }
}

static __attribute__((noinline)) void check_reservations(int agent_count, int team_size)
{
    check_agent_count(agent_count);
#pragma omp parallel num_threads(8)
    CHECK_EQ(omp_get_num_threads(), team_size);
}

#define RESERVATION_CASE(name, limit, reserve, agent_count, team_size)                             \
    static void name(void)                                                                         \
    {                                                                                              \
        CHECK(!setenv("OMP_THREAD_LIMIT", limit, 1) &&                                             \
              !setenv("OMP_THREADS_RESERVE", reserve, 1));                                         \
        check_reservations(agent_count, team_size);                                                \
    }

RESERVATION_CASE(thread_limit_bounds_agents, "3", "", 2, 3)
RESERVATION_CASE(structured_reserve_bounds_agents, "5", "4", 1, 5)
RESERVATION_CASE(agent_reserve_bounds_teams, "7", "structured(2),free_agent(5)", 5, 2)
RESERVATION_CASE(reserving_all_threads_disables_agents, "", "structured", 0, 8)

static __attribute__((noinline)) void check_shared_limit(void)
{
    int start_count = 0, release_count = 0;
    for (int i = 0; i < 2; i++) {
        POOL_TASK(default(shared))
        {
            signal_counter(&start_count);
            wait_until_count(&release_count, 1);
        }
    }
    wait_until_count(&start_count, 2);
    check_working_team(2);
#pragma omp parallel
    CHECK_EQ(omp_get_num_threads(), 2);
    signal_counter(&release_count);
#pragma omp taskwait
}

static void agents_and_workers_share_the_thread_limit(void)
{
    CHECK_EQ(setenv("OMP_THREAD_LIMIT", "4", 1), 0);
    check_shared_limit();
}

static __attribute__((noinline)) void check_team_size_after_taskwait(void)
{
    for (int round = 0; round < 200; round++) {
        int start_count = 0;
        POOL_TASK(shared(start_count))
        {
            signal_counter(&start_count);
            sleep_ms(round % 2);
        }
        wait_until_count(&start_count, 1);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
        CHECK_EQ(omp_get_num_threads(), 2);
    }
}

static void complete_pool_task_does_not_shrink_a_team(void)
{
    CHECK_EQ(setenv("OMP_THREAD_LIMIT", "2", 1), 0);
    check_team_size_after_taskwait();
}

static __attribute__((noinline)) void check_agent_after_region(void)
{
    int start_count = 0, run_count = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 0) {
            CHECK_EQ(omp_get_num_threads(), 2);
            signal_counter(&start_count);
            wait_until_count(&start_count, 2);
        }
        wait_until_count(&run_count, 1);
    } else {
        wait_until_count(&start_count, 1);
        POOL_TASK(shared(run_count))
        signal_counter(&run_count);
        sleep_ms(10);
        CHECK_EQ(load_relaxed(&run_count), 0);
        signal_counter(&start_count);
        wait_until_count(&run_count, 1);
    }
}

static void agent_takes_a_task_when_a_region_returns_its_threads(void)
{
    CHECK_EQ(setenv("OMP_THREAD_LIMIT", "3", 1), 0);
    check_agent_after_region();
}

static int sum_in_orphaned_constructs(void)
{
    static int sum;
#pragma omp for schedule(static)
    for (int index = 0; index < 100; index++)
        sum += index;
#pragma omp for schedule(dynamic)
    for (int index = 0; index < 100; index++)
        sum += index;
#pragma omp masked
    sum += 100;
    return sum;
}

static __attribute__((noinline)) void check_orphaned_constructs(void)
{
    int finished_count = 0;
    POOL_TASK(shared(finished_count))
    {
        CHECK_EQ(omp_get_thread_num(), -2);
        CHECK_EQ(sum_in_orphaned_constructs(), 10000);
        signal_counter(&finished_count);
    }
    wait_until_count(&finished_count, 1);
#pragma omp taskwait
}

static void agent_of_serial_team_runs_whole_orphaned_constructs(void)
{
    CHECK_EQ(setenv("OMP_NUM_THREADS", "2", 1), 0);
    check_orphaned_constructs();
}

static __attribute__((noinline)) void check_agent_place(void)
{
    skip_case_if(omp_get_num_places() < 2, "needs two places");
    RUN_ON_FREE_AGENT(CHECK_EQ(omp_get_place_num(), 1));
}

static void agent_takes_the_next_place(void)
{
    CHECK_EQ(setenv("OMP_PLACES", "threads", 1), 0);
    check_agent_place();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(serial_program_runs_pool_tasks_in_parallel),
        CASE(plain_tasks_start_no_thread),
        CASE(agents_use_the_threads_that_the_team_leaves),
        CASE(idle_member_takes_the_task_of_an_agent),
        CASE(agent_belongs_to_the_region_of_its_task),
        CASE(team_tasks_of_an_agent_run_on_the_team),
        CASE(barriers_wait_for_agents),
        CASE(dependences_order_pool_and_team_tasks),
        CASE(event_of_an_agent_releases_a_pool_task),
        CASE(signal_handler_releases_a_pool_task),
        CASE(event_releases_a_pool_task_after_a_hard_pause),
        CASE(only_agent_runs_the_child_that_an_event_releases),
        CASE(taskloop_reduces_the_copies_of_agents),
        CASE(long_queue_is_throttled),
        CASE(cancellation_discards_pool_tasks),
        CASE(hard_pause_terminates_agents),
        CASE(thread_exit_waits_for_tasks_and_terminates_agents),
        CASE(pause_on_another_thread_loses_no_task),
        CASE(exit_waits_for_pool_tasks),
        CASE(exit_on_an_agent_preserves_status),
        CASE(forked_child_has_its_own_agents),
        CASE(forked_child_keeps_a_standby_agent_only_for_its_own_tasks),
        CASE(signal_handler_releases_a_task_that_a_child_inherited),
        CASE(forked_child_does_not_wait_for_absent_agents),
        CASE(fork_does_not_wait_for_a_grandchild_task),
        CASE(thread_limit_bounds_agents),
        CASE(structured_reserve_bounds_agents),
        CASE(agent_reserve_bounds_teams),
        CASE(reserving_all_threads_disables_agents),
        CASE(agents_and_workers_share_the_thread_limit),
        CASE(complete_pool_task_does_not_shrink_a_team),
        CASE(agent_takes_a_task_when_a_region_returns_its_threads),
        CASE(agent_of_serial_team_runs_whole_orphaned_constructs),
        CASE(agent_takes_the_next_place),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

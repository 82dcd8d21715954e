/* Cancellation of each kind of region. The team must be usable afterwards.
   tutti-env: OMP_CANCELLATION=true */
#include "cases.h"

static volatile bool is_always_true = true;

static void cancel_parallel_releases_a_barrier(void)
{
    CHECK(omp_get_cancellation());
    for (int round = 0; round < 6; round++) {
        int passed_count = 0;
#pragma omp parallel
        {
#pragma omp barrier
            if (omp_get_thread_num() == round % omp_get_num_threads()) {
                sleep_ms(round == 1 ? 20 : 0);
#pragma omp cancel parallel if (is_always_true)
            }
#pragma omp barrier
            increment_relaxed(&passed_count);
        }
        CHECK_EQ(passed_count, 0);
        check_working_team(omp_get_max_threads());
    }
}

static void cancel_parallel_reaches_cancellation_points(void)
{
    int exit_count = 0;
#pragma omp parallel
    {
        while (is_always_true) {
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp cancellation point parallel
            sched_yield();
        }
        increment_relaxed(&exit_count);
    }
    CHECK_EQ(exit_count, 0);
}

/* The cancelling thread never enters the constructs that the other threads have begun. */
static void cancel_parallel_abandons_worksharing(void)
{
    for (int round = 0; round < 10; round++) {
        int passed_count = 0;
#pragma omp parallel
        {
            if (omp_get_thread_num() == round % omp_get_num_threads()) {
#pragma omp cancel parallel if (is_always_true)
            }
            for (int nowait_index = 0; nowait_index < round; nowait_index++) {
#pragma omp single nowait
                sched_yield();
#pragma omp for schedule(dynamic) nowait
                for (int i = 0; i < 5; i++)
                    sched_yield();
            }
#pragma omp for schedule(dynamic)
            for (int i = 0; i < 20; i++) {
#pragma omp task
                sched_yield();
            }
            increment_relaxed(&passed_count);
        }
        CHECK_EQ(passed_count, 0);
        check_working_team(omp_get_max_threads());
    }
}

static void cancel_parallel_does_not_affect_the_outer_team(void)
{
    int passed_count = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
#pragma omp parallel num_threads(1 + omp_get_thread_num())
        {
#pragma omp cancel parallel if (is_always_true)
            increment_relaxed(&passed_count);
        }
#pragma omp cancel parallel if (!is_always_true)
#pragma omp barrier
        increment_relaxed(&passed_count);
    }
    CHECK_EQ(passed_count, 2);
    omp_set_max_active_levels(1);
}

#define CANCEL_LOOP(...)                                                                           \
    PRAGMA(omp for schedule(__VA_ARGS__))                                                          \
    for (int i = 0; i < 1000; i++) {                                                               \
        while (is_always_true) {                                                                   \
            PRAGMA(omp cancel for if (i == 0))                                                     \
            PRAGMA(omp cancellation point for)                                                     \
            sched_yield();                                                                         \
        }                                                                                          \
        increment_relaxed(&finished_count);                                                        \
    }                                                                                              \
    PRAGMA(omp for schedule(__VA_ARGS__))                                                          \
    for (int i = 0; i < 50; i++) {                                                                 \
        PRAGMA(omp cancel for if (!is_always_true))                                                \
        increment_relaxed(&next_construct_count);                                                  \
    }

static void cancel_for_ends_one_loop(void)
{
    int finished_count = 0, next_construct_count = 0;
#pragma omp parallel
    for (int round = 0; round < 3; round++) {
        CANCEL_LOOP(static)
        CANCEL_LOOP(dynamic)
        CANCEL_LOOP(guided)
    }
    CHECK_EQ(finished_count, 0);
    CHECK_EQ(next_construct_count, 450);
}

static void cancel_sections_ends_one_construct(void)
{
    int finished_count = 0, next_construct_count = 0;
#pragma omp parallel
    {
#pragma omp sections
        {
#pragma omp section
            {
#pragma omp cancel sections if (is_always_true)
                increment_relaxed(&finished_count);
            }
#pragma omp section
            while (is_always_true) {
#pragma omp cancellation point sections
                sched_yield();
            }
        }
#pragma omp sections
        {
#pragma omp section
            {
#pragma omp cancel sections if (!is_always_true)
                increment_relaxed(&next_construct_count);
            }
        }
    }
    CHECK_EQ(finished_count, 0);
    CHECK_EQ(next_construct_count, 1);
}

static void cancel_taskgroup_discards_waiting_tasks(void)
{
#pragma omp parallel
    {
        int predecessor_value = 0, run_count = 0;
#pragma omp taskgroup
        {
#pragma omp task depend(out : predecessor_value) shared(predecessor_value)
            {
#pragma omp cancel taskgroup if (is_always_true)
                predecessor_value = 1;
            }
            for (int i = 0; i < 10; i++) {
#pragma omp task depend(in : predecessor_value) shared(run_count)
                increment_relaxed(&run_count);
            }
        }
        CHECK_EQ(predecessor_value, 0);
        CHECK_EQ(run_count, 0);
#pragma omp taskgroup
#pragma omp task shared(run_count)
        run_count++;
        CHECK_EQ(run_count, 1);
    }
}

static void cancel_taskgroup_reaches_running_descendants(void)
{
    int started_count = 0, exit_count = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task
#pragma omp task
        {
            signal_counter(&started_count);
            while (is_always_true) {
#pragma omp cancellation point taskgroup
                sched_yield();
            }
            increment_relaxed(&exit_count);
        }
        wait_until_count(&started_count, 1);
#pragma omp task
        {
#pragma omp cancel taskgroup if (is_always_true)
        }
    }
    CHECK_EQ(exit_count, 0);
}

static void cancel_taskgroup_does_not_affect_the_outer_group(void)
{
    int run_count = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp taskloop grainsize(1)
        for (int i = 0; i < 500; i++) {
#pragma omp cancel taskgroup if (is_always_true)
            increment_relaxed(&run_count);
        }
#pragma omp task
        increment_relaxed(&run_count);
    }
    CHECK_EQ(run_count, 1);
}

/* Clang does not end the task reduction of a construct that it leaves by cancellation. */
static void cancelled_task_reduction_does_not_affect_the_outer_reduction(void)
{
    int inner = 0, outer = 0;
#pragma omp parallel num_threads(1)
#pragma omp taskgroup task_reduction(+ : outer)
    {
#pragma omp task in_reduction(+ : outer)
        outer += 5;
#pragma omp for reduction(task, + : inner) schedule(dynamic)
        for (int i = 0; i < 9; i++) {
#pragma omp cancel for if (i == 2)
        }
    }
    CHECK_EQ(outer, 5);
}

static void cancel_orphaned_loop(void)
{
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 9; i++) {
#pragma omp cancel for if (is_always_true)
    }
}

static void cancelled_loop_in_a_task_does_not_affect_the_next_loop(void)
{
    int run_count = 0;
#pragma omp task
    cancel_orphaned_loop();
#pragma omp taskwait
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 9; i++) {
#pragma omp cancel for if (!is_always_true)
        increment_relaxed(&run_count);
    }
    CHECK_EQ(run_count, 9);
}

/* The program may still fulfill such an event, and that must not affect a later one. */
static void cancel_taskgroup_completes_detached_tasks(void)
{
    omp_event_handle_t events[2] = {0};
    int value = 0;
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event = 0;
#pragma omp taskgroup
        {
#pragma omp task detach(event)
            sched_yield();
            events[0] = event;
#pragma omp task
            {
#pragma omp cancel taskgroup
            }
        }
#pragma omp task detach(event) depend(out : value)
        sched_yield();
        events[1] = event;
#pragma omp task depend(in : value)
        CHECK_EQ(load_relaxed(&value), 1);
        omp_fulfill_event(events[0]);
        sleep_ms(2);
        increment_relaxed(&value);
        omp_fulfill_event(events[1]);
    }
}

static void create_detached_task(omp_event_handle_t *handle)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    sched_yield();
    *handle = event;
}

/* There are enough tasks for one to reuse the descriptor of the task that last had the handle. */
static void check_that_event_completes_no_task(omp_event_handle_t cancelled_event)
{
    enum { TASK_COUNT = 50 };
    static omp_event_handle_t events[TASK_COUNT];
    static int is_fulfilled[TASK_COUNT];
    for (int i = 0; i < TASK_COUNT; i++) {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : is_fulfilled[i])
        sched_yield();
        events[i] = event;
    }
    omp_fulfill_event(cancelled_event);
    for (int i = 0; i < TASK_COUNT; i++) {
#pragma omp task depend(in : is_fulfilled[i])
        CHECK(is_fulfilled[i]);
        is_fulfilled[i] = 1;
        omp_fulfill_event(events[i]);
    }
#pragma omp taskwait
}

/* A 32-bit handle has 12 bits to tell the events of one registry slot apart. This case creates the
   program's first event, whose handle is the one to which the slot wraps. */
static void later_events_do_not_reuse_the_handle_of_a_cancelled_task(void)
{
    enum { EVENT_COUNT = 4200 };
    omp_event_handle_t cancelled_event = 0, event = 0;
#pragma omp parallel num_threads(1)
    {
#pragma omp taskgroup
        {
            create_detached_task(&cancelled_event);
#pragma omp task
            {
#pragma omp cancel taskgroup
            }
        }
        for (int i = 0; i < EVENT_COUNT; i++) {
            create_detached_task(&event);
            CHECK(event != cancelled_event);
            omp_fulfill_event(event);
#pragma omp taskwait
        }
        check_that_event_completes_no_task(cancelled_event);
    }
}

static void cancel_taskgroup_completes_only_the_detached_tasks_inside_it(void)
{
    omp_event_handle_t outer_event = 0, inner_event = 0;
    int is_created = 0, is_fulfilled = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task
        {
#pragma omp taskgroup
            {
                create_detached_task(&outer_event);
                signal_counter(&is_created);
            }
            CHECK_EQ(load_relaxed(&is_fulfilled), 1);
        }
#pragma omp taskgroup
        {
#pragma omp task
#pragma omp taskgroup
#pragma omp taskgroup
            {
                create_detached_task(&inner_event);
                signal_counter(&is_created);
            }
            wait_until_count(&is_created, 2);
#pragma omp task
            {
#pragma omp cancel taskgroup
            }
        }
        sleep_ms(2);
        increment_relaxed(&is_fulfilled);
        omp_fulfill_event(outer_event);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(cancel_parallel_releases_a_barrier),
        CASE(cancel_parallel_reaches_cancellation_points),
        CASE(cancel_parallel_abandons_worksharing),
        CASE(cancel_parallel_does_not_affect_the_outer_team),
        CASE(cancel_for_ends_one_loop),
        CASE(cancel_sections_ends_one_construct),
        CASE(cancel_taskgroup_discards_waiting_tasks),
        CASE(cancel_taskgroup_reaches_running_descendants),
        CASE(cancel_taskgroup_does_not_affect_the_outer_group),
        CASE(later_events_do_not_reuse_the_handle_of_a_cancelled_task),
        CASE(cancel_taskgroup_completes_detached_tasks),
        CASE(cancel_taskgroup_completes_only_the_detached_tasks_inside_it),
        CASE(cancelled_task_reduction_does_not_affect_the_outer_reduction),
        CASE(cancelled_loop_in_a_task_does_not_affect_the_next_loop),
    };
    return RUN_CASES(cases, argc, argv);
}

/* A forked child has a working runtime, and the fork does not affect the parent.
   tutti-skip: emulator: qemu-user cannot start threads in the child of a threaded process
   tutti-teams: 4 */
#define _GNU_SOURCE
#include "child.h"

#include <link.h>

static int threadprivate_value;
#pragma omp threadprivate(threadprivate_value)

static omp_lock_t lock;

static void check_teams_and_exit(void)
{
    check_working_team(omp_get_max_threads());
    check_working_team(7);
    _exit(0); /* The leak checker would report the memory of threads absent after fork(). */
}

static void check_inherited_state_and_exit(void)
{
    CHECK_EQ(omp_get_max_threads(), 3);
    CHECK_EQ(threadprivate_value, 100);
    CHECK(!omp_test_lock(&lock));
    omp_unset_lock(&lock);
    int count = 0;
#pragma omp parallel
    {
        omp_set_lock(&lock);
        count++;
        omp_unset_lock(&lock);
    }
    CHECK_EQ(count, 3);
    run_in_child(check_teams_and_exit);
    check_teams_and_exit();
}

static void child_inherits_icvs_threadprivate_and_locks(void)
{
    skip_unless_threads_can_follow_fork();
    omp_init_lock(&lock);
    omp_set_num_threads(3);
#pragma omp parallel
    threadprivate_value = 100 + omp_get_thread_num();
    for (int round = 0; round < 4; round++) {
        check_working_team(3);
        sleep_ms(round % 2 * 30); /* Alternates between spinning and blocked workers. */
        omp_set_lock(&lock);
        run_in_child(check_inherited_state_and_exit);
        omp_unset_lock(&lock);
#pragma omp parallel
        CHECK_EQ(threadprivate_value, 100 + omp_get_thread_num());
    }
}

static void check_nested_teams(void)
{
#pragma omp parallel num_threads(2)
    check_working_team(3);
}

static void check_nested_teams_and_exit(void)
{
    check_nested_teams();
    _exit(0);
}

static void child_runs_nested_regions(void)
{
    skip_unless_threads_can_follow_fork();
    omp_set_max_active_levels(2);
    check_nested_teams();
    run_in_child(check_nested_teams_and_exit);
    check_nested_teams();
}

static void *fork_and_check_teams(void *unused)
{
    run_in_child(check_teams_and_exit);
    return unused;
}

static void fork_works_on_unregistered_thread(void)
{
    skip_unless_threads_can_follow_fork();
    check_working_team(4);
    join_thread(start_thread(fork_and_check_teams, NULL));
}

static int forks_done;

static void *run_regions_until_done(void *unused)
{
    for (int round = 0; !load_relaxed(&forks_done); round++) {
        int task_count = 0;
#pragma omp parallel num_threads(2 + round % 3)
#pragma omp single
        for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : task_count)
            task_count++;
        }
        CHECK_EQ(task_count, 20);
        if (round % 16 == 0)
            omp_pause_resource_all(omp_pause_hard); /* Forces thread termination and creation. */
    }
    return unused;
}

static void fork_works_during_concurrent_regions(void)
{
    skip_case_if(SANITIZED, "a sanitizer's allocator may be locked during fork()");
    const pthread_t region_thread = start_thread(run_regions_until_done, NULL);
    for (int round = 0; round < 25; round++)
        run_in_child(check_teams_and_exit);
    signal_counter(&forks_done);
    join_thread(region_thread);
}

static void *hold_critical_section(void *acquired)
{
#pragma omp parallel num_threads(2)
#pragma omp masked filter(1)
#pragma omp critical
    {
        signal_counter(acquired);
        wait_until_count(&forks_done, 1);
    }
    return NULL;
}

/* `hold` signals the counter in its argument once it holds a lock, and holds the lock until
   `forks_done` is signalled. */
static void fork_while_held(void *(*hold)(void *), void (*run_child)(void))
{
    int acquired = 0;
    const pthread_t holder = start_thread(hold, &acquired);
    wait_until_count(&acquired, 1);
    run_in_child(run_child);
    signal_counter(&forks_done);
    join_thread(holder);
}

static void child_enters_critical_section_held_in_parent(void)
{
    skip_unless_threads_can_follow_fork();
    fork_while_held(hold_critical_section, check_teams_and_exit);
}

static int block_in_callback(struct dl_phdr_info *object, size_t size, void *acquired)
{
    (void)object;
    (void)size;
    signal_counter(acquired);
    wait_until_count(&forks_done, 1);
    return 1;
}

static void *hold_loader_lock(void *acquired)
{
    dl_iterate_phdr(block_in_callback, acquired);
    return NULL;
}

static void exit_in_critical_section(void)
{
#pragma omp critical
    _exit(0);
}

static void child_does_not_need_loader_lock(void)
{
    skip_case_if(SANITIZED, "a sanitizer's allocator may be locked during fork()");
    fork_while_held(hold_loader_lock, exit_in_critical_section);
}

static void fork_works_inside_region(void)
{
    skip_case_if(SANITIZED, "a sanitizer's allocator may be locked during fork()");
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(3)
    {
        run_in_child(check_teams_and_exit);
#pragma omp barrier
    }
    check_working_team(3);
}

static volatile bool should_cancel;

static void child_completes_its_part_of_region(void)
{
    skip_case_if(SANITIZED, "a sanitizer's allocator may be locked during fork()");
    pid_t child = -1;
    int forked = 0, even_iteration_count = 0, status;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            if ((child = fork()) == 0)
                alarm(HANG_SECONDS);
            signal_counter(&forked);
        }
        wait_until_count(&forked, 1);
#pragma omp cancel parallel if (should_cancel)
#pragma omp barrier
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 6; i++) {
#pragma omp ordered
            even_iteration_count += i % 2 == 0;
        }
    }
    CHECK_EQ(even_iteration_count, 3);
    if (child == 0)
        check_teams_and_exit();
    CHECK_EQ(waitpid(child, &status, 0), child);
    check_exit(status, 0);
}

/* The creating thread polls outside the runtime, so the other thread runs the task in the implicit
   barrier at the end of the region. */
static void fork_works_in_task_at_implicit_barrier(void)
{
    skip_case_if(SANITIZED, "a sanitizer's allocator may be locked during fork()");
    for (int creator_thread_num = 0; creator_thread_num < 2; creator_thread_num++) {
        pid_t child = -1;
        int forked = 0, status;
        fflush(NULL);
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == creator_thread_num) {
#pragma omp task
            {
                child = fork();
                if (child == 0)
                    alarm(HANG_SECONDS);
                signal_counter(&forked);
            }
            wait_until_count(&forked, 1);
        }
        if (child == 0)
            check_teams_and_exit();
        CHECK_EQ(waitpid(child, &status, 0), child);
        check_exit(status, 0);
    }
}

/* The child's wait ends early, since no thread can fulfill the event. The predecessor that
   completes afterwards must not release a later task. */
static void abandoned_taskwait_depend_does_not_corrupt_later_dependences(void)
{
    skip_case_if(SANITIZED, "a sanitizer's allocator may be locked during fork()");
    int status, forked = 0;
    pid_t child = -1;
    fflush(NULL);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0 && (child = fork()) == 0) {
            alarm(HANG_SECONDS);
            int gates[2] = {0}, has_run = 0;
            omp_event_handle_t first_event = 0, second_event = 0;
#pragma omp task detach(first_event) depend(out : gates[0]) shared(gates)
            gates[0]++;
#pragma omp task detach(second_event) depend(out : gates[1]) shared(gates)
            gates[1]++;
#pragma omp taskwait depend(in : gates[0])
#pragma omp task depend(in : gates[1]) shared(has_run)
            has_run++;
            omp_fulfill_event(first_event);
#pragma omp taskwait
            CHECK_EQ(has_run, 0);
            omp_fulfill_event(second_event);
#pragma omp taskwait
            CHECK_EQ(has_run, 1);
            _exit(0);
        }
        if (omp_get_thread_num() == 0)
            signal_counter(&forked);
        wait_until_count(&forked, 1);
    }
    CHECK_EQ(waitpid(child, &status, 0), child);
    check_exit(status, 0);
}

static omp_nest_lock_t nest_lock;

static void reinitialize_nest_lock(void)
{
    omp_init_nest_lock(&nest_lock);
    CHECK_EQ(omp_test_nest_lock(&nest_lock), 1);
#pragma omp parallel num_threads(2)
    CHECK_EQ(omp_test_nest_lock(&nest_lock), 0);
}

static void child_reinitializes_held_nest_lock(void)
{
    omp_init_nest_lock(&nest_lock);
    omp_set_nest_lock(&nest_lock);
    run_in_child(reinitialize_nest_lock);
    omp_unset_nest_lock(&nest_lock);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(child_inherits_icvs_threadprivate_and_locks),
        CASE(child_runs_nested_regions),
        CASE(fork_works_on_unregistered_thread),
        CASE(fork_works_during_concurrent_regions),
        CASE(child_enters_critical_section_held_in_parent),
        CASE(child_does_not_need_loader_lock),
        CASE(fork_works_inside_region),
        CASE(child_completes_its_part_of_region),
        CASE(fork_works_in_task_at_implicit_barrier),
        CASE(abandoned_taskwait_depend_does_not_corrupt_later_dependences),
        CASE(child_reinitializes_held_nest_lock),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

/* Every construct, annotated with the events that it raises; ../source-lines.exp defines the
 * syntax. Each function ends with do_work(), so that only outlined functions make tail calls. */
#include <omp.h>

enum { ITERATION_COUNT = 8 };

static int work_count, token, sum;
static unsigned long long ull_iteration_count = ITERATION_COUNT;

static void do_work(void)
{
    __atomic_fetch_add(&work_count, 1, __ATOMIC_RELAXED);
}

static void run_parallel(void)
{
/* raises: parallel 2*join */
#pragma omp parallel
    do_work();
    do_work();
}

static void run_inactive_region(void)
{
/* raises: parallel join */
#pragma omp parallel if (work_count < 0)
    do_work();
    do_work();
}

static void run_teams(void)
{
/* raises: league 2*teams_barrier */
#pragma omp teams num_teams(2) thread_limit(1)
    {
/* raises: clang:2*distribute */
#pragma omp distribute
        for (int i = 0; i < ITERATION_COUNT; i++)
            do_work();
/* raises: 2*parallel 2*join */
#pragma omp parallel
        do_work();
    }
    do_work();
}

static void run_target_teams(void)
{
/* raises: gcc:task league teams_barrier */
#pragma omp target teams num_teams(1)
    do_work();
    do_work();
}

static void run_combined_loop(void)
{
/* raises: parallel 2*join 2*dynamic */
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < ITERATION_COUNT; i++)
        do_work();
    do_work();
}

static void run_combined_sections(void)
{
/* raises: parallel 2*join 2*sections 2*section */
#pragma omp parallel sections
    {
        do_work();
#pragma omp section
        do_work();
    }
    do_work();
}

static void run_reduction(void)
{
/* raises: parallel 2*join clang:2*static clang:2*reduction gcc:2*atomic gcc:2*held */
#pragma omp parallel for reduction(+ : sum, token)
    for (int i = 0; i < ITERATION_COUNT; i++)
        sum += i;
    do_work();
}

static void run_taskgroup_reduction(void)
{
/* raises: taskgroup */
#pragma omp taskgroup task_reduction(+ : sum)
    {
/* raises: task */
#pragma omp task in_reduction(+ : sum)
        sum++;
    }
    do_work();
}

static void run_taskloop_reduction(void)
{
/* raises: taskgroup taskloop 2*task */
#pragma omp taskloop reduction(+ : sum) num_tasks(2)
    for (int i = 0; i < ITERATION_COUNT; i++)
        sum++;
    do_work();
}

static void run_region_reduction(void)
{
/* raises: parallel 2*join 2*taskgroup clang:2*reduction */
#pragma omp parallel reduction(task, + : sum)
    {
/* raises: 2*task */
#pragma omp task in_reduction(+ : sum)
        sum++;
    }
    do_work();
}

static void run_cancelled_loop(void)
{
/* raises: parallel 2*join */
#pragma omp parallel
    {
/* raises: 2*dynamic 2*work_barrier ?*detected */
#pragma omp for schedule(dynamic)
        for (int i = 0; i < ITERATION_COUNT; i++) {
/* raises: cancel */
#pragma omp cancel for if (i == 0)
            do_work();
#pragma omp cancellation point for
        }
        do_work();
    }
    do_work();
}

static void run_cancelled_sections(void)
{
/* raises: parallel 2*join */
#pragma omp parallel
    {
/* raises: 2*sections 2*work_barrier +*section ?*detected */
#pragma omp sections
        {
            {
/* raises: cancel */
#pragma omp cancel sections
            }
#pragma omp section
            do_work();
        }
        do_work();
    }
    do_work();
}

static void run_cancelled_region(void)
{
/* raises: parallel 2*join +*detected gcc:barrier clang:explicit_barrier */
/* raises: clang:?*runtime_barrier clang:?*work_barrier */
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
/* raises: cancel */
#pragma omp cancel parallel
        }
#pragma omp barrier
        do_work();
    }
    do_work();
}

static void run_cancelled_taskgroup(void)
{
/* raises: taskgroup 2*task discarded */
#pragma omp taskgroup
    {
#pragma omp task if (0)
        {
/* raises: cancel */
#pragma omp cancel taskgroup
        }
#pragma omp task
        do_work();
    }
    do_work();
}

static void run_tail_called_taskwait(void)
{
/* raises: parallel 2*join */
#pragma omp parallel
    {
        do_work();
/* raises: 2*taskwait */
#pragma omp taskwait
    }
    do_work();
}

static void run_tail_called_critical(void)
{
/* raises: parallel 2*join */
#pragma omp parallel
    {
        do_work();
/* raises: 2*critical 2*held */
#pragma omp critical
        do_work();
    }
    do_work();
}

static void run_tail_called_region(void)
{
/* raises: task */
#pragma omp task if (0)
    {
        do_work();
/* raises: parallel 2*join */
#pragma omp parallel
        do_work();
    }
    do_work();
}

static void run_locks(void)
{
    omp_lock_t lock;
    /* raises: init */
    omp_init_lock(&lock);
    /* raises: lock held */
    omp_set_lock(&lock);
    /* raises: test_lock */
    token += omp_test_lock(&lock);
    /* raises: 0*held */
    omp_unset_lock(&lock);
    /* raises: destroy */
    omp_destroy_lock(&lock);

    omp_nest_lock_t nest_lock;
    /* raises: init */
    omp_init_nest_lock(&nest_lock);
    /* raises: nest_lock held */
    omp_set_nest_lock(&nest_lock);
    /* raises: test_nest_lock nested */
    token += omp_test_nest_lock(&nest_lock);
    /* raises: 0*nested */
    omp_unset_nest_lock(&nest_lock);
    /* raises: 0*held */
    omp_unset_nest_lock(&nest_lock);
    /* raises: destroy */
    omp_destroy_nest_lock(&nest_lock);
    do_work();
}

/* Both threads of a team call each of the following functions. */

static void run_nested_region(void)
{
/* raises: 2*parallel 2*join */
#pragma omp parallel num_threads(3)
    do_work();
    do_work();
}

static void run_static_loop(void)
{
/* raises: gcc:2*barrier clang:2*static clang:2*work_barrier */
#pragma omp for schedule(static)
    for (int i = 0; i < ITERATION_COUNT; i++)
        do_work();
    do_work();
}

static void run_dynamic_loop(void)
{
/* raises: 2*dynamic 2*work_barrier */
#pragma omp for schedule(dynamic)
    for (int i = 0; i < ITERATION_COUNT; i++)
        do_work();
    do_work();
}

static void run_guided_loop(void)
{
/* raises: 2*guided */
#pragma omp for schedule(guided) nowait
    for (unsigned long long i = 0; i < ull_iteration_count; i++)
        do_work();
    do_work();
}

static void run_runtime_loop(void)
{
/* raises: 2*static 2*work_barrier */
#pragma omp for schedule(runtime)
    for (int i = 0; i < ITERATION_COUNT; i++)
        do_work();
    do_work();
}

static void run_ordered_loop(void)
{
/* raises: 2*dynamic 2*work_barrier */
#pragma omp for schedule(dynamic) ordered
    for (int i = 0; i < ITERATION_COUNT; i++) {
/* raises: 8*ordered 8*held */
#pragma omp ordered
        do_work();
    }
    do_work();
}

static void run_doacross_loop(void)
{
/* raises: 2*static 2*work_barrier */
#pragma omp for schedule(static, 1) ordered(1)
    for (int i = 0; i < ITERATION_COUNT; i++) {
#pragma omp ordered depend(sink : i - 1)
        do_work();
#pragma omp ordered depend(source)
    }
    do_work();
}

static void run_loop_reduction(void)
{
/* raises: 2*dynamic 2*work_barrier gcc:2*runtime_barrier clang:2*taskgroup clang:2*reduction */
#pragma omp for schedule(dynamic) reduction(task, + : sum)
    for (int i = 0; i < ITERATION_COUNT; i++) {
/* raises: 8*task */
#pragma omp task in_reduction(+ : sum)
        sum++;
    }
    do_work();
}

static void run_sections(void)
{
/* raises: 2*sections 2*work_barrier 2*section */
#pragma omp sections
    {
        do_work();
#pragma omp section
        do_work();
    }
    do_work();
}

static void run_single(void)
{
/* raises: single single_other gcc:2*barrier clang:2*work_barrier */
#pragma omp single
    do_work();
    do_work();
}

static void run_single_nowait(void)
{
/* raises: single single_other */
#pragma omp single nowait
    do_work();
    do_work();
}

static void run_copyprivate(void)
{
    int value = 0;
/* raises: single single_other 2*runtime_barrier gcc:2*barrier clang:2*work_barrier */
#pragma omp single copyprivate(value)
    value = omp_get_thread_num();
    __atomic_fetch_add(&work_count, value, __ATOMIC_RELAXED);
    do_work();
}

static void run_masked(void)
{
/* raises: clang:masked */
#pragma omp masked filter(1)
    do_work();
    do_work();
}

static void run_barrier(void)
{
/* raises: gcc:2*barrier clang:2*explicit_barrier */
#pragma omp barrier
    do_work();
}

static void run_critical(void)
{
/* raises: 2*critical 2*held */
#pragma omp critical(named) hint(omp_sync_hint_contended)
    do_work();
    do_work();
}

static void run_flush(void)
{
/* raises: clang:2*flush */
#pragma omp flush
    do_work();
}

static void run_task(void)
{
/* raises: 2*task */
#pragma omp task untied final(1)
    do_work();
    do_work();
}

static void run_dependent_task(void)
{
/* raises: 2*task */
#pragma omp task depend(out : token)
    do_work();
    do_work();
}

static void run_undeferred_dependent_task(void)
{
/* raises: 2*task clang:2*depend_wait */
#pragma omp task if (0) depend(in : token)
    do_work();
    do_work();
}

static void run_taskwait_depend(void)
{
/* raises: 2*depend_wait */
#pragma omp taskwait depend(in : token)
    do_work();
}

static void run_taskwait(void)
{
/* raises: 2*taskwait */
#pragma omp taskwait
    do_work();
}

static void run_taskloop(void)
{
/* raises: 2*taskgroup 2*taskloop 8*task */
#pragma omp taskloop num_tasks(4)
    for (int i = 0; i < ITERATION_COUNT; i++)
        do_work();
    do_work();
}

static void run_taskloop_nogroup(void)
{
/* raises: 2*taskloop 4*task */
#pragma omp taskloop grainsize(4) nogroup
    for (unsigned long long i = 0; i < ull_iteration_count; i++)
        do_work();
    do_work();
}

static void run_detached_task(void)
{
    omp_event_handle_t event;
/* raises: 2*task */
#pragma omp task detach(event)
    do_work();
    omp_fulfill_event(event);
    do_work();
}

static void run_target_task(void)
{
#ifndef __clang__ /* Clang emits no line number for this call. */
/* raises: gcc:2*task */
#pragma omp target nowait
    do_work();
#endif
    do_work();
}

static void run_orphaned_constructs(void)
{
/* raises: parallel 2*join */
#pragma omp parallel
    {
        run_nested_region();
        run_static_loop();
        run_dynamic_loop();
        run_guided_loop();
        run_runtime_loop();
        run_ordered_loop();
        run_doacross_loop();
        run_loop_reduction();
        run_sections();
        run_single();
        run_single_nowait();
        run_copyprivate();
        run_masked();
        run_barrier();
        run_critical();
        run_flush();
        run_task();
        run_dependent_task();
        run_undeferred_dependent_task();
        run_taskwait_depend();
        run_taskwait();
        run_taskloop();
        run_taskloop_nogroup();
        run_detached_task();
        run_target_task();
        do_work();
    }
    do_work();
}

int main(void)
{
    run_parallel();
    run_inactive_region();
    run_teams();
    run_target_teams();
    run_combined_loop();
    run_combined_sections();
    run_reduction();
    run_taskgroup_reduction();
    run_taskloop_reduction();
    run_region_reduction();
    run_cancelled_loop();
    run_cancelled_sections();
    run_cancelled_region();
    run_cancelled_taskgroup();
    run_tail_called_taskwait();
    run_tail_called_critical();
    run_tail_called_region();
    run_locks();
    run_orphaned_constructs();
    return 0;
}

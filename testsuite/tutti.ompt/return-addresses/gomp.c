/* GCC's entry points for constructs other than loops. */
#include "call.h"

#include <stddef.h>

enum {
    CANCEL_PARALLEL = 1,
    TASKLOOP_UP = 1 << 8,
    TASK_IF = 1 << 10,
    TARGET_NOWAIT = 1,
    HOST_DEVICE = -2
};

static int variable;
/* One `out` dependence. */
static void *depend[] = {(void *)1, (void *)1, &variable};

static void empty_body(void *data)
{
    (void)data;
}

static void finish_sections(void *data)
{
    (void)data;
    while ((unsigned)CALL("?section.", "GOMP_sections_next"))
        continue;
    CALL("sections>", "GOMP_sections_end_nowait");
}

static void cancel_region(void *data)
{
    (void)data;
    CALL("barrier<", "GOMP_barrier_cancel");
    CALL("cancel.", "GOMP_cancel", CANCEL_PARALLEL, true);
    CALL("detected.", "GOMP_cancellation_point", CANCEL_PARALLEL);
}

static void call_regions(void)
{
    CALL("parallel<", "GOMP_parallel", cancel_region, NULL, 1, 0);
    CALL("parallel<", "GOMP_parallel_start", empty_body, NULL, 1);
    CALL("~parallel>", "GOMP_parallel_end");
    CALL("league<", "GOMP_teams_reg", empty_body, NULL, 1, 1, 0);
    CALL("league<", "GOMP_teams4", 1, 1, 1, true);
    CALL("~league>", "GOMP_teams4", 1, 1, 1, false);
}

/* One reduction of one int. */
#define REDUCTIONS {1, 64, 64, (uintptr_t)-1, 0, 0, 0, (uintptr_t)&variable, 0, 0}

static void call_task_reductions(void)
{
    uintptr_t region_reductions[] = REDUCTIONS, *data = region_reductions;
    CALL("parallel<", "GOMP_parallel_reductions", empty_body, &data, 1, 0);
    CALL_UNCHECKED("GOMP_taskgroup_reduction_unregister", region_reductions);

    uintptr_t scope_reductions[] = REDUCTIONS;
    CALL("scope<", "GOMP_scope_start", scope_reductions);
    CALL("~scope>", "GOMP_barrier");
    CALL("runtime_barrier<", "GOMP_workshare_task_reduction_unregister", false);
}

static void call_worksharing(void)
{
    CALL("sections<", "GOMP_parallel_sections", finish_sections, NULL, 1, 2, 0);
    CALL("parallel<", "GOMP_parallel_sections_start", finish_sections, NULL, 1, 2);
    finish_sections(NULL);
    CALL_UNCHECKED("GOMP_parallel_end");
    CALL("section.", "GOMP_sections_start", 1);
    CALL_UNCHECKED("GOMP_sections_next");
    CALL("work_barrier<", "GOMP_sections_end");
    CALL("sections<", "GOMP_sections2_start", 1, NULL, NULL);
    CALL_UNCHECKED("GOMP_sections_next");
    CALL("work_barrier<", "GOMP_sections_end_cancel");

    CALL("single<", "GOMP_single_start");
    CALL("~single>", "GOMP_barrier");
    CALL("single<", "GOMP_single_copy_start");
    CALL("single>", "GOMP_single_copy_end", &variable);
}

static void call_synchronization(void)
{
    static void *name;
    CALL("barrier<", "GOMP_barrier");
    CALL("held<", "GOMP_critical_start");
    CALL("held>", "GOMP_critical_end");
    CALL("held<", "GOMP_critical_name_start", &name);
    CALL("held>", "GOMP_critical_name_end", &name);
    CALL("held<", "GOMP_atomic_start");
    CALL("held>", "GOMP_atomic_end");
    CALL("warning.", "GOMP_warning", "expected", (size_t)-1);
}

static void call_tasks(void)
{
    unsigned long long bounds[2] = {0};
    CALL("taskgroup<", "GOMP_taskgroup_start");
    CALL("task.", "GOMP_task", empty_body, NULL, NULL, 0L, 1L, true, 0, NULL, 0, NULL);
    CALL("task.", "GOMP_taskloop", empty_body, bounds, NULL, (long)sizeof bounds, 8L,
         TASKLOOP_UP | TASK_IF, 2UL, 0, 0L, 4L, 1L);
    CALL("taskloop<", "GOMP_taskloop_ull", empty_body, bounds, NULL, (long)sizeof bounds, 8L,
         TASKLOOP_UP | TASK_IF, 2UL, 0, 0ULL, 4ULL, 1ULL);
    CALL("taskwait<", "GOMP_taskwait");
    CALL("depend_wait.", "GOMP_taskwait_depend", depend);
    CALL("task.", "GOMP_taskwait_depend_nowait", depend);
    CALL("taskgroup>", "GOMP_taskgroup_end");
}

static void call_targets(void)
{
    const size_t map_count = 0;
    void *arguments[] = {NULL};
    CALL("initial<", "GOMP_target", HOST_DEVICE, empty_body, NULL, map_count, NULL, NULL, NULL);
    CALL("task.", "GOMP_target_ext", HOST_DEVICE, empty_body, map_count, NULL, NULL, NULL,
         TARGET_NOWAIT, depend, arguments);
    CALL("task.", "GOMP_target_update_ext", HOST_DEVICE, map_count, NULL, NULL, NULL, TARGET_NOWAIT,
         depend);
    CALL("task.", "GOMP_target_enter_exit_data", HOST_DEVICE, map_count, NULL, NULL, NULL,
         TARGET_NOWAIT, depend);
    CALL("task.", "GOMP_interop", HOST_DEVICE, 0, NULL, NULL, NULL, 0, NULL, 0, NULL, TARGET_NOWAIT,
         depend);
    CALL_UNCHECKED("GOMP_taskwait");
}

void call_gomp_constructs(void)
{
    call_regions();
    call_task_reductions();
    call_worksharing();
    call_synchronization();
    call_tasks();
    call_targets();
}

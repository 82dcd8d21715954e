/* Events of worksharing, masked, cancel, flush and error constructs, and omp_control_tool. */
#include "ompt/tool.h"

/* The values of omp_control_tool_result_t. */
enum control_result : int { CONTROL_NO_TOOL = -2, CONTROL_NO_CALLBACK = -1 };

static const uint8_t work_types[] = {
    [KMP_WORK_LOOP_STATIC] = ompt_work_loop_static,
    [KMP_WORK_LOOP_DYNAMIC] = ompt_work_loop_dynamic,
    [KMP_WORK_LOOP_GUIDED] = ompt_work_loop_guided,
    [KMP_WORK_SECTIONS] = ompt_work_sections,
    [KMP_WORK_SINGLE_EXECUTOR] = ompt_work_single_executor,
    [KMP_WORK_SINGLE_OTHER] = ompt_work_single_other,
    [KMP_WORK_DISTRIBUTE] = ompt_work_distribute,
    [KMP_WORK_TASKLOOP] = ompt_work_taskloop,
    [KMP_WORK_SCOPE] = ompt_work_scope,
};

static const int cancel_flags[] = {
    [KMP_CANCEL_PARALLEL] = ompt_cancel_parallel,
    [KMP_CANCEL_LOOP] = ompt_cancel_loop,
    [KMP_CANCEL_SECTIONS] = ompt_cancel_sections,
    [KMP_CANCEL_TASKGROUP] = ompt_cancel_taskgroup,
};

KMP_INLINE void report_work_end(struct kmp_ompt_task *task, ompt_work_t type, const void *address)
{
    KMP_DISPATCH(work, type, ompt_scope_end, &kmp_ompt_get_region(task)->data, &task->data, 0,
                 address);
}

void kmp_ompt_end_work(struct kmp_ompt_task *task, const void *address)
{
    KMP_ASSERT(task->work_type != 0);
    ompt_work_t type = task->work_type;
    task->work_type = 0;
    report_work_end(task, type, address);
}

void kmp_ompt_on_work_begin(struct kmp_thread *self, enum kmp_work_kind kind, uint64_t count,
                            struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(self);
    if (!task)
        return;
    const void *address = kmp_ompt_get_codeptr(task, site);
    kmp_ompt_enter_runtime(task, site);
    if (kind == KMP_WORK_TASKLOOP) {
        KMP_ASSERT(!task->in_taskloop);
        task->in_taskloop = true;
    } else if (kind == KMP_WORK_DISTRIBUTE) {
        kmp_ompt_end_open_work(task);
        task->in_distribute = true;
    } else {
        kmp_ompt_end_open_work(task);
        task->work_type = work_types[kind];
        task->work_address = address;
        task->taskgroup_depth = 0;
        self->member->tool.work_count++;
    }
    KMP_DISPATCH(work, work_types[kind], ompt_scope_begin, &kmp_ompt_get_region(task)->data,
                 &task->data, count, address);
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_work_end(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    const void *address = kmp_ompt_get_codeptr(task, site);
    kmp_ompt_enter_runtime(task, site);
    if (task->in_taskloop) {
        task->in_taskloop = false;
        report_work_end(task, ompt_work_taskloop, address);
    } else if (task->work_type) {
        /* After a tail call `address` is the start of the function, so report the start of the
         * construct, which is more precise. */
        kmp_ompt_end_work(task, site.address == address ? address : task->work_address);
    } else if (task->in_distribute) {
        task->in_distribute = false;
        report_work_end(task, ompt_work_distribute, address);
    }
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_dispatch(struct kmp_thread *self, enum kmp_work_kind kind, uint64_t first,
                          uint64_t end, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task || !kmp_ompt_find_callback(ompt_callback_dispatch))
        return;
    ompt_dispatch_chunk_t chunk = {first, end - first};
    ompt_data_t instance = ompt_data_none;
    instance.ptr = &chunk;
    ompt_dispatch_t type = ompt_dispatch_ws_loop_chunk;
    if (kind == KMP_WORK_SECTIONS) {
        type = ompt_dispatch_section;
        instance.ptr = (void *)kmp_ompt_get_codeptr(task, site);
    } else if (kind == KMP_WORK_TASKLOOP) {
        type = ompt_dispatch_taskloop_chunk;
    } else if (kind == KMP_WORK_DISTRIBUTE) {
        type = ompt_dispatch_distribute_chunk;
    }
    kmp_ompt_enter_runtime(task, site);
    KMP_DISPATCH(dispatch, &kmp_ompt_get_region(task)->data, &task->data, type, instance);
    kmp_ompt_leave_runtime(task);
}

/* Returns the current task after entering the runtime at `site`, or nullptr if there is none. */
static struct kmp_ompt_task *enter_current_task(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(self);
    if (task)
        kmp_ompt_enter_runtime(task, site);
    return task;
}

void kmp_ompt_on_masked(struct kmp_thread *self, bool is_begin, struct kmp_call_site site)
{
    struct kmp_ompt_task *task =
        is_begin || kmp_ompt_find_current_task(self) ? enter_current_task(self, site) : nullptr;
    if (!task) {
        kmp_ompt_count_unobserved_scope(self, is_begin);
        return;
    }
    kmp_ompt_end_open_work(task);
    KMP_DISPATCH(masked, is_begin ? ompt_scope_begin : ompt_scope_end,
                 &kmp_ompt_get_region(task)->data, &task->data, kmp_ompt_get_codeptr(task, site));
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_cancel(struct kmp_thread *self, enum kmp_cancel_kind kind, bool is_activated,
                        struct kmp_call_site site)
{
    struct kmp_ompt_task *task = enter_current_task(self, site);
    if (!task)
        return;
    KMP_DISPATCH(cancel, &task->data,
                 cancel_flags[kind] | (is_activated ? ompt_cancel_activated : ompt_cancel_detected),
                 kmp_ompt_get_codeptr(task, site));
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_task_discard(struct kmp_thread *self, enum kmp_cancel_kind cause)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (task)
        KMP_DISPATCH(cancel, &task->data, cancel_flags[cause] | ompt_cancel_discarded_task,
                     kmp_ompt_get_body_codeptr(task));
}

void kmp_ompt_on_flush(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = enter_current_task(self, site);
    if (!task)
        return;
    KMP_DISPATCH(flush, &self->tool.data, kmp_ompt_get_codeptr(task, site));
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_error(struct kmp_thread *self, bool is_fatal, const char *message, size_t length,
                       struct kmp_call_site site)
{
    struct kmp_ompt_task *task = enter_current_task(self, site);
    if (!task)
        return;
    KMP_DISPATCH(error, is_fatal ? ompt_fatal : ompt_warning, message, length,
                 kmp_ompt_get_codeptr(task, site));
    kmp_ompt_leave_runtime(task);
}

int kmp_ompt_on_control(struct kmp_thread *self, int command, int modifier, void *argument,
                        struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_is_enabled() ? enter_current_task(self, site) : nullptr;
    if (!task)
        return CONTROL_NO_TOOL;
    ompt_callback_control_tool_t control =
        (ompt_callback_control_tool_t)kmp_ompt_find_callback(ompt_callback_control_tool);
    int result = CONTROL_NO_CALLBACK;
    if (control)
        result = control((uint64_t)command, (uint64_t)modifier, argument,
                         kmp_ompt_get_codeptr(task, site));
    kmp_ompt_leave_runtime(task);
    return result;
}

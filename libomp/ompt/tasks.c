/* Events of explicit tasks, and of dependences. */
#include "base/heap.h"
#include "base/signals.h"
#include "ompt/debug.h"
#include "ompt/tool.h"

#include <stdlib.h>

constexpr size_t MAX_STACK_DEPENDENCES = 16;

static const ompt_dependence_type_t dependence_types[] = {
    [KMP_DEP_OUT] = ompt_dependence_type_out,
    [KMP_DEP_INOUT] = ompt_dependence_type_inout,
    [KMP_DEP_IN] = ompt_dependence_type_in,
    [KMP_DEP_INOUTSET] = ompt_dependence_type_inoutset,
    [KMP_DEP_MUTEXINOUTSET] = ompt_dependence_type_mutexinoutset,
    [KMP_DEP_ALL_MEMORY] = ompt_dependence_type_out_all_memory,
};

typedef ompt_dependence_t read_dependence_fn(const void *list, size_t index);

[[gnu::noinline]] static void report_dependences(struct kmp_ompt_task *task,
                                                 read_dependence_fn *read, const void *list,
                                                 size_t count)
{
    if (!kmp_ompt_find_callback(ompt_callback_dependences))
        return;
    ompt_dependence_t stack_buffer[MAX_STACK_DEPENDENCES];
    ompt_dependence_t *dependence_array =
        count <= MAX_STACK_DEPENDENCES ? stack_buffer
                                       : kmp_heap_allocate_zeroed(count, sizeof *dependence_array);
    for (size_t i = 0; i < count; i++)
        dependence_array[i] = read(list, i);
    KMP_DISPATCH(dependences, &task->data, dependence_array, (int)count);
    if (dependence_array != stack_buffer)
        free(dependence_array);
}

static ompt_dependence_t read_clause(const void *list, size_t index)
{
    const struct kmp_deps *deps = list;
    struct kmp_dep dep = deps->get(deps->list, index);
    ompt_dependence_t dependence = {ompt_data_none, dependence_types[dep.kind]};
    dependence.variable.ptr = dep.address;
    return dependence;
}

static ompt_dependence_t read_source(const void *iteration, size_t index)
{
    return (ompt_dependence_t){{((const uint64_t *)iteration)[index]}, ompt_dependence_type_source};
}

static ompt_dependence_t read_sink(const void *iteration, size_t index)
{
    return (ompt_dependence_t){{((const uint64_t *)iteration)[index]}, ompt_dependence_type_sink};
}

static int get_ompt_flags(const struct kmp_task *task)
{
    return (task->flags & KMP_TASK_TARGET ? ompt_task_target : ompt_task_explicit) |
           (task->flags & KMP_TASK_UNDEFERRED ? ompt_task_undeferred : 0) |
           (task->flags & KMP_TASK_UNTIED ? ompt_task_untied : 0) |
           (task->flags & KMP_TASK_FINAL ? ompt_task_final : 0) |
           (task->flags & KMP_TASK_MERGEABLE ? ompt_task_mergeable : 0);
}

KMP_INLINE void report_task_create(struct kmp_ompt_task *creator, struct kmp_ompt_task *task,
                                   const struct kmp_deps *deps, struct kmp_call_site site)
{
    bool has_dependences = deps && deps->count > 0;
    KMP_DISPATCH(task_create, &creator->data, &creator->frame, &task->data, task->flags,
                 has_dependences, kmp_ompt_get_codeptr(creator, site));
    if (has_dependences)
        report_dependences(task, read_clause, deps, deps->count);
}

void kmp_ompt_on_task_create(struct kmp_thread *self, struct kmp_task *task,
                             const struct kmp_deps *deps, struct kmp_call_site site)
{
    struct kmp_ompt_task *creator = kmp_ompt_find_task_for_construct(self);
    if (!creator)
        return;
    task->extra->tool.flags = get_ompt_flags(task);
    kmp_ompt_enter_runtime(creator, site);
    report_task_create(creator, &task->extra->tool, deps, site);
}

void kmp_ompt_on_task_submit_end(struct kmp_thread *self)
{
    struct kmp_ompt_task *creator = kmp_ompt_find_current_task(self);
    if (creator)
        kmp_ompt_leave_runtime(creator);
}

void kmp_ompt_on_task_dependence(struct kmp_thread *self, struct kmp_task *source,
                                 struct kmp_task *sink)
{
    if (kmp_ompt_find_current_task(self))
        KMP_DISPATCH(task_dependence, &source->extra->tool.data, &sink->extra->tool.data);
}

void kmp_ompt_on_task_begin(struct kmp_thread *self)
{
    struct kmp_ompt_task *prior = kmp_ompt_find_current_task(self);
    if (!prior)
        return;
    struct kmp_ompt_task *task = &self->tasks.current->extra->tool;
    kmp_ompt_start_task(self, task, prior);
    KMP_DISPATCH(task_schedule, &prior->data,
                 prior->is_yielding ? ompt_task_yield : ompt_task_switch, &task->data);
    KMP_IF_DEBUG(kmp_debug_stop_at_task_begin());
}

/* A detachable task completes in two parts, the end of its body and the fulfillment of its event,
 * in either order. Reports one part, with `first_status` if the other is still pending and
 * `second_status` otherwise. The lock keeps the two callbacks in that order. */
[[gnu::noinline]] static void report_completion_part(struct kmp_ompt_task *task,
                                                     ompt_task_status_t first_status,
                                                     ompt_task_status_t second_status,
                                                     ompt_data_t *next)
{
    /* A signal handler may report the other part. */
    sigset_t old_signals = kmp_signals_block_all();
    kmp_lock_acquire(&task->report_lock);
    KMP_DISPATCH(task_schedule, &task->data,
                 task->first_part_reported ? second_status : first_status, next);
    task->first_part_reported = true;
    kmp_lock_release(&task->report_lock);
    kmp_signals_restore_mask(&old_signals);
}

void kmp_ompt_on_task_end(struct kmp_thread *self, bool is_cancelled)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    KMP_ASSERT(task == &self->tasks.current->extra->tool && task->ancestor);
    KMP_IF_DEBUG(kmp_debug_stop_at_task_end());
    ompt_task_status_t status = is_cancelled ? ompt_task_cancel : ompt_task_complete;
    kmp_ompt_end_open_work(task);
    if (self->tasks.current->flags & KMP_TASK_SUSPENDED)
        KMP_DISPATCH(task_schedule, &task->data, ompt_task_yield, &task->ancestor->data);
    else if (self->tasks.current->flags & KMP_TASK_DETACHABLE)
        report_completion_part(task, ompt_task_detach, status, &task->ancestor->data);
    else
        KMP_DISPATCH(task_schedule, &task->data, status, &task->ancestor->data);
    kmp_ompt_switch_task(self, task->ancestor);
}

void kmp_ompt_on_task_fulfill(struct kmp_task *task)
{
    /* `flags` is 0 if the tool did not observe the task's creation. */
    if (task->extra->tool.flags)
        report_completion_part(&task->extra->tool, ompt_task_early_fulfill, ompt_task_late_fulfill,
                               nullptr);
}

void kmp_ompt_on_yield(struct kmp_thread *self, bool is_begin, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    task->is_yielding = is_begin;
    if (is_begin)
        kmp_ompt_enter_runtime(task, site);
    else
        kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_depend_wait_begin(struct kmp_thread *self, struct kmp_task *placeholder,
                                   const struct kmp_deps *deps, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(self);
    if (!task)
        return;
    placeholder->extra->tool.flags =
        ompt_task_taskwait | ompt_task_undeferred | ompt_task_mergeable;
    kmp_ompt_enter_runtime(task, site);
    report_task_create(task, &placeholder->extra->tool, deps, site);
    kmp_ompt_set_task_state(task, ompt_state_wait_taskwait);
}

void kmp_ompt_on_depend_wait_end(struct kmp_thread *self, struct kmp_task *placeholder)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    kmp_ompt_set_task_state(task, KMP_STATE_WORKING);
    KMP_DISPATCH(task_schedule, &placeholder->extra->tool.data, ompt_taskwait_complete, nullptr);
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_doacross(struct kmp_thread *self, bool is_source, const uint64_t *iteration,
                          uint32_t dimension_count, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    kmp_ompt_enter_runtime(task, site);
    report_dependences(task, is_source ? read_source : read_sink, iteration, dimension_count);
    kmp_ompt_leave_runtime(task);
}

/* Task creation, and the choice between running a task inline and queueing it. */
#include "task/create.h"
#include "base/sanitizer.h"
#include "task/depend.h"
#include "task/event.h"
#include "task/free_agent.h"
#include "task/schedule.h"

struct kmp_task *kmp_task_create_slow(struct kmp_thread *self, kmp_body_fn *body, const void *code,
                                      size_t size, size_t alignment, uint32_t flags)
{
    struct kmp_task *parent = kmp_task_get_current(self);
    /* ThreadSanitizer reports a race between two tasks that reuse a pool block, but tracks malloc
     * and free. */
    bool is_reusable = !kmp_ompt_is_enabled() || !kmp_sanitizer_needs_orderings();
    enum kmp_pool_kind kind = KMP_POOL_SMALL_TASK;
    if (size > KMP_MEDIUM_TASK_SIZE - KMP_TASK_HEADER_SIZE || alignment > KMP_TASK_LINE_SIZE ||
        !is_reusable)
        flags |= KMP_TASK_OUT_OF_LINE_DATA;
    else if (size > KMP_SMALL_TASK_SIZE - KMP_TASK_HEADER_SIZE)
        kind = KMP_POOL_MEDIUM_TASK;

    struct kmp_task *task = kmp_pool_allocate(self, kind);
    kmp_task_init(self, task, parent, flags);
    task->body = body;
    task->data_size = (uint32_t)KMP_MIN(size, UINT32_MAX);
    task->data = flags & KMP_TASK_OUT_OF_LINE_DATA
                     ? kmp_pool_allocate_out_of_line(self, size, alignment, is_reusable)
                     : (char *)task + KMP_TASK_HEADER_SIZE;
    KMP_IF_TOOL(kmp_ompt_describe_task(kmp_task_ensure_extra(self, task), code, size));
    return task;
}

struct kmp_task *kmp_task_materialize_current(struct kmp_thread *self)
{
    struct kmp_task *task = kmp_pool_allocate(self, KMP_POOL_SMALL_TASK);
    kmp_task_init(self, task, self->tasks.materialized_ancestor, KMP_TASK_UNDEFERRED);
    task->deque_base_index = kmp_deque_get_bottom(self->member);
    return self->tasks.current = task;
}

void kmp_task_end_materialized(struct kmp_thread *self)
{
    kmp_task_finish_slow(self, self->tasks.current);
    self->tasks.current = nullptr;
}

void kmp_task_set_priority(struct kmp_thread *self, struct kmp_task *task, int32_t priority)
{
    priority = KMP_MIN(priority, kmp_settings.max_task_priority);
    if (priority > 0)
        kmp_task_ensure_extra(self, task)->priority = priority;
}

void kmp_task_drain_deque(struct kmp_thread *self, const struct kmp_task_policy *policy)
{
    if (!kmp_task_should_run_serially(self, policy))
        return;
    /* The tasks that a descriptor-less task queued belong to its materialized ancestor. */
    struct kmp_task *current = self->tasks.current;
    struct kmp_task_filter filter =
        kmp_task_make_filter(current ? current : self->tasks.materialized_ancestor, true);
    kmp_deque_lock(self->member);
    (void)kmp_deque_refresh(self->member);
    kmp_deque_unlock(self->member);
    for (struct kmp_task *task; (task = kmp_deque_take_own(self->member, &filter, true));)
        kmp_task_run_alone(self, task);
}

/* Such a task has no predecessor, and completes before any sibling is created. */
static bool can_omit_dependences(const struct kmp_thread *self, const struct kmp_task *task,
                                 const struct kmp_task_policy *policy)
{
    const struct kmp_task_extra *parent_extra = task->parent->extra;
    return kmp_task_should_run_serially(self, policy) &&
           !(task->flags & (KMP_TASK_DETACHABLE | KMP_TASK_IN_POOL)) &&
           !(parent_extra && parent_extra->depend_table) && !kmp_ompt_is_enabled();
}

/* Returns whether the task is ready. If not, another thread may already have run and freed it. */
static bool resolve_dependences(struct kmp_thread *self, struct kmp_task *task,
                                const struct kmp_deps *deps, const struct kmp_task_policy *policy)
{
    if (task->flags & KMP_TASK_UNDEFERRED) {
        kmp_depend_wait_for_predecessors(self, task, deps, policy);
        /* Only a detachable task can be incomplete when a later sibling is created. */
        if (!(task->flags & KMP_TASK_DETACHABLE))
            return true;
    }
    size_t data_size = task->data_size;
    if (can_omit_dependences(self, task, policy) || kmp_depend_register_task(self, task, deps))
        return true;
    kmp_depend_throttle_parent(self, KMP_SMALL_TASK_SIZE + data_size);
    return false;
}

void kmp_task_submit(struct kmp_thread *self, struct kmp_task *task, const struct kmp_deps *deps,
                     const struct kmp_task_policy *policy, struct kmp_call_site site)
{
    if (task->parent->flags & KMP_TASK_FINAL)
        task->flags |= KMP_TASK_UNDEFERRED;
    if (kmp_unlikely(task->flags & KMP_TASK_IN_POOL))
        kmp_free_agent_prepare_submit(self->member);
    KMP_IF_TOOL(kmp_ompt_on_task_create(self, task, deps, site));
    if (task->flags & KMP_TASK_DETACHABLE)
        kmp_task_submit_detachable(self, task, policy);
    else if (!(task->flags & KMP_TASK_UNDEFERRED))
        kmp_task_add_to_parent(task);
    if (!deps || !deps->count || resolve_dependences(self, task, deps, policy)) {
        if (task->flags & KMP_TASK_UNDEFERRED)
            kmp_task_run_alone(self, task);
        else if (kmp_unlikely(task->flags & KMP_TASK_IN_POOL_SUBTREE))
            kmp_free_agent_dispatch(self, task, policy);
        else
            kmp_task_dispatch(self, task, policy);
    }
    KMP_IF_TOOL(kmp_ompt_on_task_submit_end(self));
}

void kmp_task_begin(struct kmp_thread *self, struct kmp_task *task,
                    const struct kmp_task_policy *policy, struct kmp_call_site site,
                    void *frame_pointer)
{
    task->flags |= KMP_TASK_UNDEFERRED;
    task->deque_base_index = kmp_deque_get_bottom(self->member);
    if (kmp_unlikely(task->flags & KMP_TASK_DETACHABLE))
        kmp_task_submit_detachable(self, task, policy);
    KMP_IF_TOOL(kmp_ompt_on_task_create(self, task, nullptr, site));
    self->tasks.current = task;
    KMP_IF_TOOL(kmp_ompt_on_task_begin(self);
                kmp_ompt_on_undeferred_body_begin(self, site.frame, frame_pointer));
}

void kmp_task_end(struct kmp_thread *self, struct kmp_task *task)
{
    KMP_IF_TOOL(kmp_ompt_on_body_end(self);
                kmp_ompt_on_task_end(self, kmp_task_is_cancelled(self, task)));
    self->tasks.current = task->parent;
    /* It has no successor yet, since no later sibling exists. */
    if (kmp_likely(!task->extra && !kmp_biased_count_get(&task->count)))
        kmp_task_free(self, task);
    else
        kmp_task_finish_slow(self, task);
    KMP_IF_TOOL(kmp_ompt_on_task_submit_end(self));
}

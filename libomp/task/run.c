/* The slow paths of task execution and completion: tools, cancellation, suspension and
 * dependences. */
#include "task/run.h"

#include "task/depend.h"
#include "task/event.h"
#include "task/free_agent.h"
#include "task/taskgroup.h"

void kmp_task_enqueue_all(struct kmp_member *member, struct kmp_task *const *tasks, uint32_t count)
{
    if (kmp_member_uses_free_agents(member)) {
        for (uint32_t index = 0; index < count; index++)
            kmp_free_agent_enqueue(member, tasks[index]);
        return;
    }
    bool is_owner = member->thread == kmp_find_self();
    if (is_owner && member->tasks.last_push_epoch != member->epoch)
        kmp_task_mark_tasks_present(member);
    kmp_deque_lock(member);
    for (uint32_t index = 0; index < count; index++)
        kmp_deque_append(member, tasks[index], kmp_deque_get_top(member));
    if (is_owner)
        kmp_deque_mark_used(member);
    kmp_deque_unlock(member);
    for (uint32_t index = 0; index < count; index++)
        kmp_task_notify_queued(member->team, KMP_WAKE_FOR_ANY_TASK);
}

void kmp_task_requeue_all(struct kmp_thread *self, struct kmp_member *member,
                          struct kmp_task *const *tasks, uint32_t count)
{
    struct kmp_biased_count *scope = tasks[0]->scope_count;
    struct kmp_thread *creator = tasks[0]->creator;
    kmp_biased_count_add_remote(scope, KMP_COUNT_SUBTREE);
    kmp_task_enqueue_all(member, tasks, count);
    kmp_task_release_scope(self, creator, scope, KMP_COUNT_SUBTREE);
}

void kmp_task_post_all(struct kmp_member *member, struct kmp_task *const *tasks, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        struct kmp_task *task = tasks[index];
        bool has_standby = task->flags & KMP_TASK_HAS_STANDBY_AGENT;
        /* An untied parent may have created it on another member, and only that one is a source. */
        kmp_deque_post_task(has_standby ? task->extra->member : member, task);
        kmp_task_notify_queued(member->team, KMP_WAKE_FOR_ANY_TASK);
        if (has_standby)
            kmp_free_agent_wake_standby();
    }
}

void kmp_task_run_alone(struct kmp_thread *self, struct kmp_task *task)
{
    struct kmp_task *successor = kmp_task_run(self, task);
    if (successor)
        kmp_task_enqueue_all(self->member, &successor, 1);
}

static bool is_region_cancelled(const struct kmp_thread *self)
{
    return atomic_load_explicit(&self->member->team->cancelled, memory_order_relaxed);
}

bool kmp_task_is_cancelled(const struct kmp_thread *self, const struct kmp_task *task)
{
    return kmp_settings.cancellation &&
           (is_region_cancelled(self) || kmp_taskgroup_is_cancelled(task->group));
}

void kmp_task_call_instrumented(struct kmp_thread *self, struct kmp_task *task)
{
    KMP_IF_TOOL(kmp_ompt_on_task_begin(self));
    /* A detachable task is never discarded, because its body may fulfill its event. */
    if (kmp_task_is_cancelled(self, task) &&
        !(task->flags & (KMP_TASK_DETACHABLE | KMP_TASK_SUSPENDED))) {
        task->flags |= KMP_TASK_DISCARDED;
        KMP_IF_TOOL(kmp_ompt_on_task_discard(
            self, is_region_cancelled(self) ? KMP_CANCEL_PARALLEL : KMP_CANCEL_TASKGROUP));
    }
    if (!(task->flags & KMP_TASK_DISCARDED) || (task->flags & KMP_TASK_HAS_DESTRUCTORS)) {
        if (kmp_ompt_is_enabled() && task->extra->chunk_end && !(task->flags & KMP_TASK_SUSPENDED))
            kmp_ompt_on_dispatch(self, KMP_WORK_TASKLOOP, task->extra->chunk_first,
                                 task->extra->chunk_end, KMP_NO_CALL_SITE);
        kmp_ompt_call_body(self, task->body, task->data);
    }
    KMP_IF_TOOL(kmp_ompt_on_task_end(self, kmp_task_is_cancelled(self, task)));
}

struct kmp_task *kmp_task_finish_slow(struct kmp_thread *self, struct kmp_task *task)
{
    struct kmp_member *member = self->member;
    uint32_t flags = task->flags;
    if (kmp_unlikely(flags & KMP_TASK_SUSPENDED)) {
        member->tasks.newest_take_count = UINT32_MAX; /* the oldest task runs next */
        kmp_task_requeue_all(self, member, &task, 1);
        return nullptr;
    }
    if (task->extra && task->extra->depend_table)
        kmp_depend_free_table(self, task);

    bool outlives_body = (flags & KMP_TASK_DETACHABLE) || kmp_biased_count_get(&task->count);
    if (flags & KMP_TASK_DETACHABLE) {
        if (!kmp_task_finish_detachable_body(self, task))
            return nullptr;
    } else if (outlives_body) {
        /* An uncounted task ran inline, so this thread runs its parent. */
        if (!(flags & KMP_TASK_COUNTED))
            kmp_biased_count_add(task->scope_count, KMP_COUNT_SUBTREE);
        kmp_biased_count_close(&task->count);
    }

    struct kmp_task *successor =
        task->depend_node ? kmp_depend_release_successors(self, member, task->depend_node)
                          : nullptr;
    if (outlives_body) {
        kmp_task_retire(self, member->team, task);
        return successor;
    }
    if (flags & KMP_TASK_COUNTED)
        kmp_task_release_leaf(self, task);
    kmp_task_free(self, task);
    return successor;
}

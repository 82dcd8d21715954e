/* The fast paths of queueing, running and completing a task. */
#ifndef KMP_TASK_RUN_H
#define KMP_TASK_RUN_H

#include "task/deque.h"
#include "task/task.h"
#include "task/tree.h"

/* Marks the member's epoch as having tasks, so that the team's waits poll the queues. The member's
 * own thread calls it before any thread queues a task in its deque. */
void kmp_task_mark_tasks_present(struct kmp_member *member);

/* The sleeper classes that may accept a task. The parent of a new task is not blocked. */
constexpr uint32_t KMP_WAKE_FOR_NEW_TASK = 1 << KMP_SLEEPER_ANY | 1 << KMP_SLEEPER_DESCENDANTS;
constexpr uint32_t KMP_WAKE_FOR_ANY_TASK = KMP_WAKE_FOR_NEW_TASK | 1 << KMP_SLEEPER_CHILDREN;

void kmp_task_wake_sleepers(struct kmp_team *team, uint32_t class_flags);

/* The caller must keep the region from ending meanwhile, as an incomplete task does. */
KMP_INLINE void kmp_task_notify_queued(struct kmp_team *team, uint32_t class_flags)
{
    if (kmp_unlikely(atomic_load_explicit(&team->tasks.sleeper_flags, memory_order_seq_cst) &
                     class_flags))
        kmp_task_wake_sleepers(team, class_flags);
}

/* Queues a new child of the current task. */
KMP_INLINE void kmp_task_push(struct kmp_member *member, struct kmp_task *task)
{
    if (kmp_unlikely(member->tasks.last_push_epoch != member->epoch))
        kmp_task_mark_tasks_present(member);
    kmp_deque_lock(member);
    kmp_deque_append(member, task, task->parent->deque_base_index);
    kmp_deque_mark_used(member);
    kmp_deque_unlock(member);
    kmp_task_notify_queued(member->team, KMP_WAKE_FOR_NEW_TASK);
}

/* Queues ready tasks in any member's deque. The caller must keep the region from ending. */
void kmp_task_enqueue_all(struct kmp_member *member, struct kmp_task *const *tasks, uint32_t count);
/* The same, for a thread of the team that may have no other incomplete task. */
void kmp_task_requeue_all(struct kmp_thread *self, struct kmp_member *member,
                          struct kmp_task *const *tasks, uint32_t count);
/* The same for tasks with dependences, on a thread that fulfills an event. Async-signal-safe. */
void kmp_task_post_all(struct kmp_member *member, struct kmp_task *const *tasks, uint32_t count);

/* Calls the body of the current task under a tool, or when it may be cancelled. */
void kmp_task_call_instrumented(struct kmp_thread *self, struct kmp_task *task);

/* Call it after the task's body. Returns a successor that became ready and is not queued, or null.
 */
struct kmp_task *kmp_task_finish_slow(struct kmp_thread *self, struct kmp_task *task);

/* Calls a task's body in place of the current task. */
KMP_INLINE void kmp_task_call(struct kmp_thread *self, struct kmp_task *task)
{
    KMP_ASSERT(!(task->flags & (KMP_TASK_IMPLICIT | KMP_TASK_DISCARDED)));
    struct kmp_task *suspended = self->tasks.current;
    task->deque_base_index = kmp_deque_get_bottom(self->member);
    self->tasks.current = task;
    if (kmp_ompt_is_enabled() || kmp_unlikely(kmp_settings.cancellation))
        kmp_task_call_instrumented(self, task);
    else
        task->body(task->data);
    self->tasks.current = suspended;
}

/* The fast path of kmp_task_finish_slow. */
KMP_INLINE struct kmp_task *kmp_task_finish(struct kmp_thread *self, struct kmp_task *task)
{
    constexpr uint32_t TESTED_FLAGS =
        KMP_TASK_COUNTED | KMP_TASK_OUT_OF_LINE_DATA | KMP_TASK_SUSPENDED;
    if (kmp_unlikely(task->extra || task->depend_node ||
                     (task->flags & TESTED_FLAGS) != KMP_TASK_COUNTED ||
                     kmp_biased_count_get(&task->count)))
        return kmp_task_finish_slow(self, task);
    kmp_task_release_leaf(self, task);
    kmp_pool_free(self, task);
    return nullptr;
}

KMP_INLINE struct kmp_task *kmp_task_run(struct kmp_thread *self, struct kmp_task *task)
{
    kmp_task_call(self, task);
    return kmp_task_finish(self, task);
}

/* Runs one task, and queues the successor that it returns. */
void kmp_task_run_alone(struct kmp_thread *self, struct kmp_task *task);

#endif

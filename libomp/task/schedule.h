/* The scheduling loop: a member that waits for a condition runs tasks meanwhile. */
#ifndef KMP_TASK_SCHEDULE_H
#define KMP_TASK_SCHEDULE_H

#include "task/deque.h"
#include "thread/registry.h"

struct kmp_schedule_context {
    struct kmp_member *member;
    struct kmp_task_filter *filter; /* null at a barrier */
    kmp_predicate_fn *is_done;
    void *context;
};

KMP_INLINE struct kmp_task_filter kmp_task_make_filter(const struct kmp_task *parent,
                                                       bool accepts_descendants)
{
    return (struct kmp_task_filter){.parent = parent,
                                    .accepts_descendants = accepts_descendants,
                                    .base_index = parent->deque_base_index,
                                    .awaited_base_index = parent->deque_base_index};
}

/* Takes a task without waiting: almost always from the member's own deque. */
struct kmp_task *kmp_task_take_next(struct kmp_member *member, struct kmp_task_filter *filter);
/* Runs tasks until none is available or `is_done` holds. Returns whether it ran any. */
bool kmp_task_run_available(struct kmp_thread *self, const struct kmp_schedule_context *schedule);
/* Blocks on the thread's event count, unless `is_done` holds or a deque has a task for it. Takes
 * and returns that task. */
struct kmp_task *kmp_task_block_thread(struct kmp_thread *self,
                                       const struct kmp_schedule_context *schedule,
                                       struct kmp_wait *wait, uint64_t timeout_ns);
/* Runs the tasks that an exhaustive search finds, or else blocks. Returns false if the wait must
 * end: after a timeout, or in a forked child, where nothing else could end it. */
bool kmp_task_run_or_block(struct kmp_thread *self, const struct kmp_schedule_context *schedule,
                           struct kmp_wait *wait, uint64_t timeout_ns);

KMP_INLINE bool kmp_epoch_has_tasks(const struct kmp_member *member)
{
    return atomic_load_explicit(&member->team->tasks.task_epoch, memory_order_relaxed) ==
           member->epoch;
}

/* The thread that makes `is_done` true must notify this thread's event count. With a timeout, the
 * function also returns after the first time that it blocks. In a child that was forked inside the
 * region, it returns when no task is left to run. */
KMP_INLINE void kmp_task_schedule_with_wait(struct kmp_thread *self, struct kmp_member *member,
                                            struct kmp_task_filter *filter,
                                            kmp_predicate_fn *is_done, void *context,
                                            struct kmp_wait *wait, uint64_t timeout_ns)
{
#define SCHEDULE (&(struct kmp_schedule_context){member, filter, is_done, context})
    while (!is_done(context)) {
        if (kmp_unlikely(kmp_epoch_has_tasks(member)) && kmp_task_run_available(self, SCHEDULE))
            kmp_wait_end(wait);
        else if ((kmp_unlikely(member->team->in_forked_child) || !kmp_wait_try_spin(wait)) &&
                 !kmp_task_run_or_block(self, SCHEDULE, wait, timeout_ns))
            break;
    }
    kmp_wait_end(wait);
#undef SCHEDULE
}

KMP_INLINE void kmp_task_schedule_until(struct kmp_thread *self, struct kmp_member *member,
                                        struct kmp_task_filter *filter, kmp_predicate_fn *is_done,
                                        void *context, uint64_t timeout_ns)
{
    struct kmp_wait wait = {};
    kmp_task_schedule_with_wait(self, member, filter, is_done, context, &wait, timeout_ns);
}

KMP_INLINE void kmp_task_run_tasks_until(struct kmp_thread *self, struct kmp_task_filter *filter,
                                         kmp_predicate_fn *is_done, void *context)
{
    kmp_task_schedule_until(self, self->member, filter, is_done, context, KMP_NO_TIMEOUT);
}

/* Waits for the tasks of the current task's innermost taskgroup. */
void kmp_task_wait_for_group(struct kmp_thread *self);

void kmp_task_wait_for_descendants_slow(struct kmp_thread *self);

/* Waits for every descendant of the member's implicit task, as a barrier must. */
KMP_INLINE void kmp_task_wait_for_descendants(struct kmp_thread *self, struct kmp_member *member)
{
    if (kmp_unlikely(kmp_epoch_has_tasks(member) || member->implicit_task.count.local ||
                     member->implicit_task.group))
        kmp_task_wait_for_descendants_slow(self);
}

#endif

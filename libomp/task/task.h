/* Explicit tasks. */
#ifndef KMP_TASK_TASK_H
#define KMP_TASK_TASK_H

#include "ompt/events.h"
#include "thread/registry.h"

struct kmp_task *kmp_task_materialize_current(struct kmp_thread *self);

/* Materializes the descriptor if the current task has none. */
KMP_INLINE struct kmp_task *kmp_task_get_current(struct kmp_thread *self)
{
    struct kmp_task *task = self->tasks.current;
    return kmp_likely(task) ? task : kmp_task_materialize_current(self);
}

KMP_INLINE struct kmp_icvs *kmp_task_get_icvs(struct kmp_thread *self)
{
    return &kmp_task_get_current(self)->icvs;
}

/* Creates a child of the current task, with `size` bytes at task->data for the caller to fill. Pass
 * it to kmp_task_submit or kmp_task_begin. `code` is the program's outlined function, for tools. */
struct kmp_task *kmp_task_create_slow(struct kmp_thread *self, kmp_body_fn *body, const void *code,
                                      size_t size, size_t alignment, uint32_t flags);
void kmp_task_set_priority(struct kmp_thread *self, struct kmp_task *task, int32_t priority);
/* The task's address is then its event handle, for kmp_task_fulfill_event. */
void kmp_task_make_detachable(struct kmp_thread *self, struct kmp_task *task);
/* The same for a detach clause, whose event cancellation fulfills. Returns the handle. */
void *kmp_task_create_event(struct kmp_thread *self, struct kmp_task *task);

/* Queues the task or runs it inline. With KMP_TASK_UNDEFERRED its body has ended on return. `deps`
 * may be null. */
void kmp_task_submit(struct kmp_thread *self, struct kmp_task *task, const struct kmp_deps *deps,
                     const struct kmp_task_policy *policy, struct kmp_call_site site);

/* Around an undeferred task whose body the program calls itself. */
void kmp_task_begin(struct kmp_thread *self, struct kmp_task *task,
                    const struct kmp_task_policy *policy, struct kmp_call_site site,
                    void *frame_pointer);
void kmp_task_end(struct kmp_thread *self, struct kmp_task *task);

/* Any thread may call it, even an unregistered one. */
void kmp_task_fulfill_event(void *handle);
/* Call it after the thread has cancelled a taskgroup or its region. */
void kmp_task_fulfill_cancelled_events(struct kmp_thread *self);

void kmp_task_wait_for_children(struct kmp_thread *self, const struct kmp_task_policy *policy,
                                struct kmp_call_site site);
void kmp_task_wait_for_dependences(struct kmp_thread *self, const struct kmp_deps *deps,
                                   bool nowait, const struct kmp_task_policy *policy,
                                   struct kmp_call_site site);
void kmp_task_yield(struct kmp_thread *self, const struct kmp_task_policy *policy,
                    struct kmp_call_site site);
/* For the current task, when its body has ended a part and has more. Returns true if the task is
 * now suspended: its body must return, and is called again later on any thread. */
bool kmp_task_try_suspend(struct kmp_thread *self);

/* Whether the task's taskgroup or parallel region is cancelled. */
bool kmp_task_is_cancelled(const struct kmp_thread *self, const struct kmp_task *task);

#endif

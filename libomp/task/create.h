/* The inline fast paths of task creation. */
#ifndef KMP_TASK_CREATE_H
#define KMP_TASK_CREATE_H

#include "task/run.h"

#include <string.h>

constexpr size_t KMP_TASK_HEADER_SIZE = 128;
constexpr uint32_t KMP_MAX_INLINE_DEPTH = 64; /* bounds the stack */
/* libgomp defers this many tasks for each thread of a team, and programs rely on it. */
constexpr uint32_t KMP_QUEUE_LENGTH_PER_THREAD = 64;
/* About 1 MiB of descriptors. */
constexpr uint32_t KMP_MAX_QUEUE_LENGTH = 4096;

static_assert(sizeof(struct kmp_task) <= KMP_TASK_HEADER_SIZE,
              "a task's data starts on a new cache line");

KMP_INLINE bool kmp_task_fits_block(size_t size, size_t alignment, size_t block_size)
{
    return kmp_likely(size <= block_size - KMP_TASK_HEADER_SIZE && alignment <= KMP_TASK_LINE_SIZE);
}

/* Requires that there is no tool, and that the data fits in a block of `kind`. */
KMP_INLINE struct kmp_task *kmp_task_create_in_block(struct kmp_thread *self,
                                                     enum kmp_pool_kind kind, kmp_body_fn *body,
                                                     size_t size, uint32_t flags)
{
    struct kmp_task *parent = kmp_task_get_current(self);
    struct kmp_task *task = kmp_pool_allocate(self, kind);
    kmp_task_init(self, task, parent, flags);
    task->body = body;
    task->data = (char *)task + KMP_TASK_HEADER_SIZE;
    task->data_size = (uint32_t)size;
    return task;
}

/* The fast path of kmp_task_create_slow. */
KMP_INLINE struct kmp_task *kmp_task_create(struct kmp_thread *self, kmp_body_fn *body,
                                            const void *code, size_t size, size_t alignment,
                                            uint32_t flags)
{
    if (kmp_ompt_is_enabled() || !kmp_task_fits_block(size, alignment, KMP_MEDIUM_TASK_SIZE))
        return kmp_task_create_slow(self, body, code, size, alignment, flags);
    return kmp_task_create_in_block(self,
                                    size <= KMP_SMALL_TASK_SIZE - KMP_TASK_HEADER_SIZE
                                        ? KMP_POOL_SMALL_TASK
                                        : KMP_POOL_MEDIUM_TASK,
                                    body, size, flags);
}

/* A task's data is usually a few words that the program has just stored. Word-sized loads benefit
 * from store forwarding, where a wider load would stall. */
KMP_INLINE void kmp_task_copy_data(void *destination, const void *source, size_t size)
{
    if (size % sizeof(uintptr_t) || size > KMP_TASK_LINE_SIZE) {
        memcpy(destination, source, size);
        return;
    }
#pragma GCC unroll 8
    for (size_t offset = 0; offset < KMP_TASK_LINE_SIZE; offset += sizeof(uintptr_t)) {
        if (offset >= size)
            break;
        memcpy((char *)destination + offset, (const char *)source + offset, sizeof(uintptr_t));
    }
}

KMP_INLINE bool kmp_task_is_in_final(const struct kmp_thread *self)
{
    const struct kmp_task *task = self->tasks.current;
    return (task ? task : self->tasks.materialized_ancestor)->flags & KMP_TASK_FINAL;
}

/* Tasks need no descriptor if no tool observes them and none can be cancelled. */
KMP_INLINE bool kmp_task_can_omit_descriptor(void)
{
    return !kmp_ompt_is_enabled() && kmp_likely(!kmp_settings.cancellation);
}

void kmp_task_end_materialized(struct kmp_thread *self);

/* Calls a body while the current task has no descriptor. */
KMP_INLINE void kmp_task_call_without_descriptor(struct kmp_thread *self, kmp_body_fn *body,
                                                 void *data)
{
    body(data);
    if (kmp_unlikely(self->tasks.current))
        kmp_task_end_materialized(self);
}

/* Runs an undeferred task that has no clauses. Requires kmp_task_can_omit_descriptor. Nested
 * descriptor-less tasks share one `materialized_ancestor`, since their state equals its state. */
KMP_INLINE void kmp_task_run_without_descriptor(struct kmp_thread *self, kmp_body_fn *body,
                                                void *data)
{
    struct kmp_task *current = self->tasks.current;
    struct kmp_task *ancestor = self->tasks.materialized_ancestor;
    self->tasks.materialized_ancestor = current ? current : ancestor;
    self->tasks.current = nullptr;
    kmp_task_call_without_descriptor(self, body, data);
    self->tasks.current = current;
    self->tasks.materialized_ancestor = ancestor;
}

/* Whether a ready task runs at creation because the team is serial. Outside a parallel region there
 * is no barrier at which a queued task would run. */
KMP_INLINE bool kmp_task_should_run_serially(const struct kmp_thread *self,
                                             const struct kmp_task_policy *policy)
{
    const struct kmp_member *member = self->member;
    return member->team_size == 1 && (member->team->level == 0 || policy->runs_inline_if_serial) &&
           self->tasks.inline_depth < KMP_MAX_INLINE_DEPTH;
}

/* The throttle: whether a ready, deferrable task runs inline. It has no state, so the next task is
 * queued as soon as another thread has taken one. */
KMP_INLINE bool kmp_task_should_run_inline(const struct kmp_thread *self, uint32_t flags,
                                           const struct kmp_task_policy *policy)
{
    const struct kmp_member *member = self->member;
    uint32_t length = kmp_deque_get_length(member);
    if (kmp_likely(length <= policy->min_queue_length && !(flags & KMP_TASK_RUN_INLINE_IF_READY)))
        return kmp_unlikely(kmp_task_should_run_serially(self, policy));
    return self->tasks.inline_depth < KMP_MAX_INLINE_DEPTH &&
           ((flags & KMP_TASK_RUN_INLINE_IF_READY) || kmp_task_should_run_serially(self, policy) ||
            (length >
                 KMP_MIN(KMP_QUEUE_LENGTH_PER_THREAD * member->team_size, KMP_MAX_QUEUE_LENGTH) &&
             !(flags & KMP_TASK_SPLITTER)));
}

void kmp_task_drain_deque(struct kmp_thread *self, const struct kmp_task_policy *policy);

/* These two bracket a task for which kmp_task_should_run_inline holds. */
KMP_INLINE void kmp_task_begin_inline(struct kmp_thread *self)
{
    self->tasks.inline_depth++;
}

KMP_INLINE void kmp_task_end_inline(struct kmp_thread *self, const struct kmp_task_policy *policy)
{
    if (self->member->team_size == 1 && self->tasks.inline_depth == 1 &&
        (kmp_deque_get_length(self->member) || kmp_deque_has_posted_tasks(self->member)))
        kmp_task_drain_deque(self, policy);
    KMP_ASSERT(self->tasks.inline_depth > 0);
    self->tasks.inline_depth--;
}

/* The last step of every submission, for a task that is ready, deferrable and counted. */
KMP_INLINE void kmp_task_dispatch(struct kmp_thread *self, struct kmp_task *task,
                                  const struct kmp_task_policy *policy)
{
    if (kmp_task_should_run_inline(self, task->flags, policy)) {
        kmp_task_begin_inline(self);
        kmp_task_run_alone(self, task);
        kmp_task_end_inline(self, policy);
    } else {
        kmp_task_push(self->member, task);
    }
}

/* The fast path of kmp_task_submit, for a task with no dependences. */
KMP_INLINE void kmp_task_spawn(struct kmp_thread *self, struct kmp_task *task,
                               const struct kmp_task_policy *policy, struct kmp_call_site site)
{
    /* The child of a final task is final too. */
    constexpr uint32_t TESTED_FLAGS = KMP_TASK_UNDEFERRED | KMP_TASK_FINAL |
                                      KMP_TASK_IN_POOL_SUBTREE | KMP_TASK_RUN_INLINE_IF_READY;
    if (kmp_unlikely(task->extra || (task->flags & TESTED_FLAGS))) {
        kmp_task_submit(self, task, nullptr, policy, site);
        return;
    }
    kmp_task_add_to_parent(task);
    kmp_task_dispatch(self, task, policy);
}

#endif

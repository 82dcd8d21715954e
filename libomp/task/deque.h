/* A member's queue of ready tasks: a ring buffer under a spin lock. An uncontended operation costs
 * one atomic exchange, as in a Chase-Lev deque, and the lock also lets any thread insert a task,
 * inspect the tasks, or take several.
 *
 * It holds the indices [top, bottom), which wrap, from the oldest task to the newest. It is empty
 * whenever its owner's epoch changes. A deque that is not empty is advertised, on a cache line of
 * its own. The thread that finds it empty while it searches withdraws the advertisement, so idle
 * threads do not disturb an owner by polling.
 *
 * A signal handler must neither wait for the lock nor grow the buffer. So the tasks that an event
 * makes ready are posted on a lock-free stack, and the next thread that searches the deque moves
 * them into it. */
#ifndef KMP_TASK_DEQUE_H
#define KMP_TASK_DEQUE_H

#include "team/types.h"

/* The tasks that a thread may run while `parent` is suspended, and the state of the search for
 * them. A null filter accepts every task. */
struct kmp_task_filter {
    const struct kmp_task *parent;     /* its children are accepted */
    const struct kmp_taskgroup *group; /* if not null, so are its tasks */
    bool accepts_descendants;
    bool prefers_awaited; /* the children that a wait for dependences has marked come first */
    /* The thread's own deque has no task of either kind below these indices. They are hints. */
    uint32_t base_index, awaited_base_index;
    uint32_t search_delay_ns; /* see task/steal.c */
    uint64_t next_search_ns;
};

bool kmp_task_filter_accepts(const struct kmp_task_filter *filter, struct kmp_team *team,
                             const struct kmp_task *task);

void kmp_deque_lock_slow(struct kmp_member *owner);

KMP_INLINE void kmp_deque_lock(struct kmp_member *owner)
{
    /* Acquires from kmp_deque_unlock. */
    if (kmp_unlikely(atomic_exchange_explicit(&owner->deque.is_locked, 1, memory_order_acquire)))
        kmp_deque_lock_slow(owner);
}

KMP_INLINE void kmp_deque_unlock(struct kmp_member *owner)
{
    /* Releases to kmp_deque_lock. */
    atomic_store_explicit(&owner->deque.is_locked, 0, memory_order_release);
}

KMP_INLINE uint32_t kmp_deque_get_bottom(const struct kmp_member *owner)
{
    return atomic_load_explicit(&owner->deque.bottom, memory_order_relaxed);
}

KMP_INLINE uint32_t kmp_deque_get_top(const struct kmp_member *owner)
{
    return atomic_load_explicit(&owner->deque.top, memory_order_relaxed);
}

/* Without the lock, the result is an estimate. */
KMP_INLINE uint32_t kmp_deque_get_length(const struct kmp_member *owner)
{
    uint32_t top = kmp_deque_get_top(owner);
    return kmp_deque_get_bottom(owner) - top;
}

KMP_INLINE struct kmp_task **kmp_deque_get_slot(const struct kmp_member *owner, uint32_t index)
{
    return &owner->deque.ring[index & (owner->deque.capacity - 1)];
}

KMP_INLINE enum kmp_deque_usage kmp_deque_get_usage(const struct kmp_member *owner)
{
    return atomic_load_explicit(&owner->deque.usage, memory_order_relaxed);
}

KMP_INLINE void kmp_deque_mark_used(struct kmp_member *owner)
{
    atomic_store_explicit(&owner->deque.usage, KMP_DEQUE_USED, memory_order_relaxed);
}

KMP_INLINE bool kmp_deque_has_posted_tasks(const struct kmp_member *owner)
{
    return atomic_load_explicit(&owner->deque.posted_nodes, memory_order_seq_cst);
}

/* Both loads are sequentially consistent for task/sleep.c. A thread that receives posted tasks
 * advertises the deque first. */
KMP_INLINE bool kmp_deque_may_have_tasks(const struct kmp_member *owner)
{
    return kmp_deque_has_posted_tasks(owner) ||
           atomic_load_explicit(&owner->deque.may_have_tasks, memory_order_seq_cst);
}

/* Makes room for `task`, and advertises the deque. Requires the lock. */
void kmp_deque_prepare_append(struct kmp_member *owner, const struct kmp_task *task);
/* Moves the newest task below those of higher priority, but not below `base_index`. Requires the
 * lock. */
void kmp_deque_sort_newest(struct kmp_member *owner, uint32_t base_index);

/* Requires the lock, and that the owner has called kmp_deque_begin_epoch. */
KMP_INLINE void kmp_deque_append(struct kmp_member *owner, struct kmp_task *task,
                                 uint32_t base_index)
{
    struct kmp_deque *deque = &owner->deque;
    uint32_t bottom = kmp_deque_get_bottom(owner);
    if (kmp_unlikely(bottom - kmp_deque_get_top(owner) == deque->capacity || !deque->is_advertised))
        kmp_deque_prepare_append(owner, task);
    *kmp_deque_get_slot(owner, bottom) = task;
    atomic_store_explicit(&deque->bottom, bottom + 1, memory_order_relaxed);
    if (kmp_unlikely(kmp_settings.max_task_priority))
        kmp_deque_sort_newest(owner, base_index);
}

/* Takes the newest task if it is a child of `parent` that has not been suspended. */
KMP_INLINE struct kmp_task *kmp_deque_pop_child(struct kmp_member *owner,
                                                const struct kmp_task *parent)
{
    kmp_deque_lock(owner);
    uint32_t bottom = kmp_deque_get_bottom(owner);
    struct kmp_task *task = nullptr;
    if (kmp_likely(bottom != kmp_deque_get_top(owner))) {
        struct kmp_task *newest = *kmp_deque_get_slot(owner, bottom - 1);
        if (kmp_likely(newest->parent == parent && !(newest->flags & KMP_TASK_SUSPENDED))) {
            atomic_store_explicit(&owner->deque.bottom, bottom - 1, memory_order_relaxed);
            task = newest;
        }
    }
    kmp_deque_mark_used(owner);
    kmp_deque_unlock(owner);
    return task;
}

/* For the owner: takes the newest or the oldest task that `filter` accepts. */
struct kmp_task *kmp_deque_take_own(struct kmp_member *owner, struct kmp_task_filter *filter,
                                    bool takes_oldest);
/* Takes the task of the highest priority, or else the oldest one that `filter` accepts among the
 * first `scan_limit`. Requires the lock. */
struct kmp_task *kmp_deque_take_oldest(struct kmp_member *owner,
                                       const struct kmp_task_filter *filter, uint32_t scan_limit);

/* Requires the lock. */
struct kmp_task *kmp_deque_remove_task(struct kmp_member *owner, uint32_t index);

/* For the owner, before the first task of an epoch is queued. */
void kmp_deque_begin_epoch(struct kmp_member *owner);
/* For a ready task that has dependences. Async-signal-safe. */
void kmp_deque_post_task(struct kmp_member *owner, struct kmp_task *task);
/* Receives the posted tasks. Returns whether the deque then has a task, and otherwise withdraws its
 * advertisement. Requires the lock. */
bool kmp_deque_refresh(struct kmp_member *owner);
/* Frees a large buffer if the deque is empty. */
void kmp_deque_trim(struct kmp_member *owner);
void kmp_deque_destroy(struct kmp_deque *deque);

#endif

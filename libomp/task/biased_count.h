/* A biased reference count of a task's or taskgroup's incomplete descendants. Only the updates of
 * other threads are atomic.
 *
 * The value is local + remote, modulo 2^64, and holds two counts: the incomplete children, and the
 * children that are incomplete or have an incomplete descendant (subtrees). The thread that runs
 * the task is the count's owner, and modifies `local`. Other threads modify `remote` and notify the
 * owner. If the task ends or is suspended first, the owner closes the count: it moves `local` into
 * `remote`, and sets the low bit of both. `local` is then constant. The thread that decrements
 * `remote` to 1 has released the last reference. */
#ifndef KMP_TASK_BIASED_COUNT_H
#define KMP_TASK_BIASED_COUNT_H

#include "thread/registry.h"

constexpr uint64_t KMP_COUNT_CLOSED = 1;
constexpr uint64_t KMP_COUNT_SUBTREE = 2;
constexpr uint64_t KMP_COUNT_CHILD = UINT64_C(1) << 32;

KMP_INLINE void kmp_biased_count_init(struct kmp_biased_count *count)
{
    count->local = 0;
    atomic_store_explicit(&count->remote, 0, memory_order_relaxed);
}

KMP_INLINE bool kmp_biased_count_is_closed(const struct kmp_biased_count *count)
{
    return kmp_unlikely(count->local & KMP_COUNT_CLOSED);
}

/* For the thread that runs the task. */
KMP_INLINE uint64_t kmp_biased_count_get(struct kmp_biased_count *count)
{
    /* Acquires from kmp_biased_count_subtract. */
    return count->local + atomic_load_explicit(&count->remote, memory_order_acquire);
}

/* For any thread that already holds a reference. */
KMP_INLINE void kmp_biased_count_add_remote(struct kmp_biased_count *count, uint64_t amount)
{
    atomic_fetch_add_explicit(&count->remote, amount, memory_order_relaxed);
}

/* For the thread that runs the task. */
KMP_INLINE void kmp_biased_count_add(struct kmp_biased_count *count, uint64_t amount)
{
    if (kmp_biased_count_is_closed(count))
        kmp_biased_count_add_remote(count, amount);
    else
        count->local += amount;
}

/* Returns true for the last reference of a closed count. */
KMP_INLINE bool kmp_biased_count_subtract(const struct kmp_thread *self, struct kmp_thread *owner,
                                          struct kmp_biased_count *count, uint64_t amount)
{
    if (kmp_likely(owner == self && !kmp_biased_count_is_closed(count))) {
        count->local -= amount;
        return false;
    }
    /* Releases to the loads in this file and to the last subtraction. It is also the notifier's
     * fence. */
    if (atomic_fetch_sub_explicit(&count->remote, amount, memory_order_seq_cst) ==
        KMP_COUNT_CLOSED + amount)
        return true;
    kmp_eventcount_notify_all(&owner->eventcount);
    return false;
}

/* Closes an open count, and gives the task one subtree reference, which kmp_biased_count_get omits.
 */
KMP_INLINE void kmp_biased_count_close(struct kmp_biased_count *count)
{
    if (kmp_biased_count_is_closed(count))
        return;
    uint64_t moved = count->local + KMP_COUNT_SUBTREE + KMP_COUNT_CLOSED;
    count->local -= moved;
    /* Releases to kmp_biased_count_get_remote. */
    atomic_fetch_add_explicit(&count->remote, moved, memory_order_release);
}

/* The value, if it has the bit KMP_COUNT_CLOSED. */
KMP_INLINE uint64_t kmp_biased_count_get_remote(struct kmp_biased_count *count)
{
    /* Acquires from kmp_biased_count_close and kmp_biased_count_subtract. */
    return atomic_load_explicit(&count->remote, memory_order_acquire);
}

#endif

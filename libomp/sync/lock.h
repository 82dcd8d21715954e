/* The runtime's only lock: a futex lock in 32 bits of the caller's storage. A running thread may
 * overtake the waiters, until one of them starves.
 *
 *   0                              free
 *   tag << 2                       held
 *   tag << 2 | KMP_LOCK_HANDOFF    held, and a starving thread requests it
 *   KMP_LOCK_HANDOFF               released, and reserved for the starving threads
 *
 * In the last three states, KMP_LOCK_HAS_WAITERS means that a thread may be blocked on the word. A
 * woken thread cannot know whether others still are, so it acquires the lock with that flag set.
 * A release does not access the lock after it has become available: it may have been freed.
 *
 * While no thread of the process is blocked on a lock, a release is a plain store. That can erase
 * the flags of a thread that has just begun to block, so the release then tests for one again.
 *
 * The tag is not 0. It identifies the owner record of a nestable lock, or the fork generation of a
 * fork-safe lock. */
#ifndef KMP_SYNC_LOCK_H
#define KMP_SYNC_LOCK_H

#include "port/port.h"

struct kmp_lock {
    _Atomic uint32_t word;
};

constexpr uint32_t KMP_LOCK_HAS_WAITERS = 1;
constexpr uint32_t KMP_LOCK_HANDOFF = 2;
constexpr uint32_t KMP_LOCK_FLAGS = KMP_LOCK_HAS_WAITERS | KMP_LOCK_HANDOFF;
constexpr uint32_t KMP_LOCK_TAG_SHIFT = 2;
constexpr uint32_t KMP_LOCK_DEFAULT_TAG = 1;

KMP_INLINE bool kmp_lock_try_acquire(struct kmp_lock *lock, uint32_t tag)
{
    uint32_t expected = 0;
    /* Acquires from kmp_lock_release and kmp_lock_release_slow. */
    return atomic_compare_exchange_strong_explicit(&lock->word, &expected,
                                                   tag << KMP_LOCK_TAG_SHIFT, memory_order_acquire,
                                                   memory_order_relaxed);
}

/* Unlike kmp_lock_try_acquire, it writes only to an available lock, and it accepts a reservation
 * that no thread of this process can claim. */
bool kmp_lock_test_and_acquire(struct kmp_lock *lock, uint32_t tag);

void kmp_lock_acquire_slow(struct kmp_lock *lock, uint32_t tag);

KMP_INLINE void kmp_lock_acquire(struct kmp_lock *lock)
{
    if (kmp_unlikely(!kmp_lock_try_acquire(lock, KMP_LOCK_DEFAULT_TAG)))
        kmp_lock_acquire_slow(lock, KMP_LOCK_DEFAULT_TAG);
}

/* Incremented in each forked child. */
KMP_HIDDEN extern uint32_t kmp_fork_generation;
void kmp_lock_reset_in_child(void);

/* Acquires the lock with the tag kmp_fork_generation. Another tag means that the holder is a thread
 * of the parent process, so the lock counts as free. */
void kmp_lock_acquire_fork_safe(struct kmp_lock *lock);
void kmp_lock_acquire_fork_safe_slow(struct kmp_lock *lock);

/* The threads of this process that have stopped spinning for a lock. */
KMP_HIDDEN extern struct kmp_lock_blocked_threads {
    KMP_CACHE_ALIGNED _Atomic uint32_t count;
} kmp_lock_blocked;

KMP_INLINE bool kmp_lock_has_blocked_threads(void)
{
    return kmp_unlikely(atomic_load_explicit(&kmp_lock_blocked.count, memory_order_relaxed));
}

void kmp_lock_release_slow(struct kmp_lock *lock);
void kmp_lock_wake_waiters(struct kmp_lock *lock);

KMP_INLINE void kmp_lock_release(struct kmp_lock *lock)
{
    if (kmp_lock_has_blocked_threads()) {
        kmp_lock_release_slow(lock);
        return;
    }
    /* Releases to the next holder's compare-and-swap. */
    atomic_store_explicit(&lock->word, 0, memory_order_release);
    /* The processor may still reorder the two: see begin_blocking. */
    atomic_signal_fence(memory_order_seq_cst);
    if (kmp_lock_has_blocked_threads())
        kmp_lock_wake_waiters(lock);
}

/* For a lock that no thread uses: a new one, or one in a forked child. */
KMP_INLINE void kmp_lock_reset(struct kmp_lock *lock)
{
    atomic_store_explicit(&lock->word, 0, memory_order_relaxed);
}

#endif

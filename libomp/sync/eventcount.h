/* An event count: it lets a thread block on any condition, at the cost of one load for a notifier
 * when no thread is blocked.
 *
 * `word` is a sequence number shifted left by one, and the bit KMP_EVENTCOUNT_HAS_WAITERS.
 *
 *   waiter:    set the bit; fence; test the condition; block while `word` is unchanged
 *   notifier:  make the condition true; fence; if the bit is set, increment `word` and wake all
 *
 * The two seq_cst fences pair: the waiter sees the condition, or the notifier sees the bit. A
 * seq_cst write of the condition replaces the notifier's fence. Incrementing `word` clears the bit
 * and advances the sequence number. Waiters test their condition again when they wake, so a
 * spurious notification is harmless. sync/wait.h has the waiter's loop. */
#ifndef KMP_SYNC_EVENTCOUNT_H
#define KMP_SYNC_EVENTCOUNT_H

#include "port/port.h"

/* Starts zeroed. */
struct kmp_eventcount {
    _Atomic uint32_t word;
};

constexpr uint32_t KMP_EVENTCOUNT_HAS_WAITERS = 1;

/* The waiter's first two steps. Returns the expected value of `word`, to block on. */
uint32_t kmp_eventcount_prepare_wait(struct kmp_eventcount *eventcount);

void kmp_eventcount_notify_all_slow(struct kmp_eventcount *eventcount);

/* Also true from a waiter's preparation until the next notification. */
KMP_INLINE bool kmp_eventcount_has_waiters(struct kmp_eventcount *eventcount)
{
    return atomic_load_explicit(&eventcount->word, memory_order_seq_cst) &
           KMP_EVENTCOUNT_HAS_WAITERS;
}

/* Call it after the notifier's fence. */
KMP_INLINE void kmp_eventcount_notify_all(struct kmp_eventcount *eventcount)
{
    if (kmp_unlikely(kmp_eventcount_has_waiters(eventcount)))
        kmp_eventcount_notify_all_slow(eventcount);
}

/* An event count from a global hash table, for a condition that has no storage for its own.
 * Different keys may share one. */
struct kmp_eventcount *kmp_eventcount_get_shared(const void *object, uint64_t value);

#endif

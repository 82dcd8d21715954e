/* The runtime's only way to wait: poll a condition while spinning, then while yielding the CPU,
 * then block on an event count. sync/wait.c selects the duration of each stage. */
#ifndef KMP_SYNC_WAIT_H
#define KMP_SYNC_WAIT_H

#include "sync/eventcount.h"

/* The state of one wait. Starts zeroed. */
struct kmp_wait {
    uint32_t spin_count; /* spins that remain before the next kmp_wait_select_action */
    bool has_begun, has_slept;
    uint16_t yield_count;
    uint64_t start_ns; /* 0 until the initial spin is over and the clock is first read */
    uint64_t next_yield_ns;
    /* For an idle worker. While it points to true, the thread soon blocks under any wait policy. */
    const _Atomic bool *is_surplus;
};

/* The workers of the whole process. The policy compares it with the CPU count. */
KMP_HIDDEN extern _Atomic uint32_t kmp_worker_count;

/* May yield the CPU, and sets `spin_count`. Returns false if the thread should block. */
bool kmp_wait_select_action(struct kmp_wait *wait);
void kmp_wait_update_history(const struct kmp_wait *wait);

/* Spins or yields once, between two polls. Returns false if the thread should block instead. */
KMP_INLINE bool kmp_wait_try_spin(struct kmp_wait *wait)
{
    if (wait->spin_count == 0)
        return kmp_wait_select_action(wait);
    wait->spin_count--;
    kmp_port_relax_cpu();
    return true;
}

/* Blocks while `*word` equals `expected`, for at most `timeout_ns`. May return early. */
void kmp_wait_block_on_word(struct kmp_wait *wait, _Atomic uint32_t *word, uint32_t expected,
                            uint64_t timeout_ns);

/* Records the wait in the thread's history, and resets `wait` for reuse. */
KMP_INLINE void kmp_wait_end(struct kmp_wait *wait)
{
    if (kmp_unlikely(wait->start_ns))
        kmp_wait_update_history(wait);
    *wait = (struct kmp_wait){.is_surplus = wait->is_surplus};
}

typedef bool kmp_predicate_fn(void *context);

/* For a notifier that omits its fence, and so can miss a waiter that is just preparing to block.
 * The waiter finds out after `timeout_ns`, which doubles each time. */
KMP_INLINE void kmp_wait_until_with_retry(struct kmp_eventcount *eventcount,
                                          kmp_predicate_fn *is_done, void *context,
                                          uint64_t timeout_ns)
{
    constexpr uint64_t MAX_RETRY_NS = 100'000'000;
    struct kmp_wait wait = {};
    while (!is_done(context)) {
        if (kmp_wait_try_spin(&wait))
            continue;
        uint32_t expected = kmp_eventcount_prepare_wait(eventcount);
        if (is_done(context))
            break;
        kmp_wait_block_on_word(&wait, &eventcount->word, expected, timeout_ns);
        if (timeout_ns < MAX_RETRY_NS)
            timeout_ns *= 2;
    }
    kmp_wait_end(&wait);
}

/* The thread that makes `is_done(context)` true must notify `eventcount`. */
KMP_INLINE void kmp_wait_until(struct kmp_eventcount *eventcount, kmp_predicate_fn *is_done,
                               void *context)
{
    kmp_wait_until_with_retry(eventcount, is_done, context, KMP_NO_TIMEOUT);
}

/* Spins, with no access to shared memory, until `deadline_ns`, which is far less than a time slice
 * away. Returns the current time. */
uint64_t kmp_wait_spin_until_ns(uint64_t deadline_ns);

#endif

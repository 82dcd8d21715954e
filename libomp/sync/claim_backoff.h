/* Claiming numbered chunks from one shared counter, with back-off under contention.
 *
 * If a chunk takes less time than a cache-line transfer, two threads are slower than one. So each
 * thread samples the team's claim rate. If that is very high, the thread stops claiming for as long
 * as the others sustain the rate without it. It holds no chunk during the back-off, so the load
 * balance and the order of the chunks are those of a counter without back-off. The `dynamic-long`
 * and `ordered-dynamic` rows take twice as long without it. */
#ifndef KMP_SYNC_CLAIM_BACKOFF_H
#define KMP_SYNC_CLAIM_BACKOFF_H

#include "base/base.h"

struct kmp_claim_backoff {
    uint32_t countdown;       /* own claims until the next sample */
    uint32_t sample_interval; /* own claims between samples */
    uint64_t sample_claim, sample_start_ns;
};

constexpr uint32_t KMP_MIN_CLAIM_SAMPLE_INTERVAL = 16;

/* `sample_interval` decays by 1/8 per loop, so that short loops do not each repeat the trial. */
KMP_INLINE void kmp_claim_backoff_init(struct kmp_claim_backoff *backoff)
{
    backoff->countdown = backoff->sample_interval = KMP_MAX(
        backoff->sample_interval - backoff->sample_interval / 8, KMP_MIN_CLAIM_SAMPLE_INTERVAL);
    backoff->sample_start_ns = 0;
}

void kmp_claim_backoff_sample(struct kmp_claim_backoff *backoff, _Atomic uint64_t *counter,
                              uint64_t chunk_count);

/* Returns a chunk index. `chunk_count` or more means that no chunk is left. */
KMP_INLINE uint64_t kmp_claim_next_chunk(struct kmp_claim_backoff *backoff,
                                         _Atomic uint64_t *counter, uint64_t chunk_count)
{
    if (kmp_unlikely(--backoff->countdown == 0))
        kmp_claim_backoff_sample(backoff, counter, chunk_count);
    return atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

#endif

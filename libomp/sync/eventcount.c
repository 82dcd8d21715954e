#include "sync/eventcount.h"

struct padded_eventcount {
    KMP_CACHE_ALIGNED struct kmp_eventcount eventcount;
};
KMP_SPARSE_TABLE struct padded_eventcount kmp_eventcount_table[256];

struct kmp_eventcount *kmp_eventcount_get_shared(const void *object, uint64_t value)
{
    size_t index = kmp_hash_key((uintptr_t)object + value) % KMP_ARRAY_LENGTH(kmp_eventcount_table);
    return &kmp_eventcount_table[index].eventcount;
}

uint32_t kmp_eventcount_prepare_wait(struct kmp_eventcount *eventcount)
{
    uint32_t word = atomic_fetch_or_explicit(&eventcount->word, KMP_EVENTCOUNT_HAS_WAITERS,
                                             memory_order_seq_cst);
    kmp_fence_seq_cst();
    return word | KMP_EVENTCOUNT_HAS_WAITERS;
}

void kmp_eventcount_notify_all_slow(struct kmp_eventcount *eventcount)
{
    uint32_t word = atomic_load_explicit(&eventcount->word, memory_order_relaxed);
    /* If the exchange fails, another notifier has advanced `word` and wakes the waiters. */
    if ((word & KMP_EVENTCOUNT_HAS_WAITERS) &&
        atomic_compare_exchange_strong_explicit(&eventcount->word, &word, word + 1,
                                                memory_order_seq_cst, memory_order_seq_cst))
        kmp_port_wake(&eventcount->word, true);
}

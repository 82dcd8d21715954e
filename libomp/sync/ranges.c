#include "sync/ranges.h"

static uint64_t pack_range(struct kmp_span range)
{
    return range.end << KMP_RANGE_SHIFT | range.first;
}

struct kmp_range_handle kmp_range_locate(_Atomic uint64_t *first_word, uint64_t chunk_count,
                                         uint32_t part_count, uint32_t part_index)
{
    return (struct kmp_range_handle){
        (_Atomic uint64_t *)((char *)first_word + part_index * KMP_CACHE_LINE_SIZE),
        pack_range(kmp_split_evenly(chunk_count, part_count, part_index))};
}

struct kmp_span kmp_range_steal_half(struct kmp_range_handle victim)
{
    uint64_t observed = atomic_load_explicit(victim.word, memory_order_relaxed);
    for (;;) {
        struct kmp_span range = kmp_range_unpack(observed ^ victim.initial_range);
        uint64_t middle = range.first + (range.end - range.first) / 2;
        uint64_t rest = pack_range((struct kmp_span){range.first, middle}) ^ victim.initial_range;
        if (range.first == range.end ||
            atomic_compare_exchange_weak_explicit(victim.word, &observed, rest,
                                                  memory_order_relaxed, memory_order_relaxed))
            return (struct kmp_span){middle, range.end};
    }
}

void kmp_range_refill(struct kmp_range_handle own, struct kmp_span range)
{
    if (range.first != range.end)
        atomic_store_explicit(own.word, pack_range(range) ^ own.initial_range,
                              memory_order_relaxed);
}

/* Range stealing: distributing numbered chunks that may run in any order.
 *
 * Each participant (a part) has a range of chunks, in one word on its own cache line, and takes
 * chunks from the front. A part whose range is empty steals the back half of another's. The word is
 * stored XORed with the part's initial range, so zeroed memory is the initial state, and a part's
 * chunks can be stolen before it arrives. */
#ifndef KMP_SYNC_RANGES_H
#define KMP_SYNC_RANGES_H

#include "base/base.h"

struct kmp_span {
    uint64_t first, end;
};

/* Part `part_index` of `count` iterations, with the longer parts first, as in the static loops of
 * GCC and Clang. */
KMP_INLINE struct kmp_span kmp_split_evenly(uint64_t count, uint32_t part_count,
                                            uint32_t part_index)
{
    uint64_t length = count / part_count;
    uint64_t long_part_count = count % part_count;
    uint64_t first = part_index * length + KMP_MIN(part_index, long_part_count);
    return (struct kmp_span){first, first + length + (part_index < long_part_count)};
}

constexpr uint64_t KMP_NO_CHUNK = UINT64_MAX;
constexpr uint64_t KMP_MAX_RANGE_CHUNK_COUNT = UINT32_MAX;
constexpr int KMP_RANGE_SHIFT = 32;

struct kmp_range_handle {
    _Atomic uint64_t *word;
    uint64_t initial_range;
};

/* The parts' words are a cache line apart, and `chunk_count` excludes the last chunk. */
struct kmp_range_handle kmp_range_locate(_Atomic uint64_t *first_word, uint64_t chunk_count,
                                         uint32_t part_count, uint32_t part_index);
/* Returns the back half, rounded up, which is empty if the range is. */
struct kmp_span kmp_range_steal_half(struct kmp_range_handle victim);
/* For a part whose range is empty. */
void kmp_range_refill(struct kmp_range_handle own, struct kmp_span range);

KMP_INLINE struct kmp_span kmp_range_unpack(uint64_t word)
{
    return (struct kmp_span){(uint32_t)word, word >> KMP_RANGE_SHIFT};
}

/* Takes `length` chunks, or all that remain. */
KMP_INLINE struct kmp_span kmp_range_take_front(struct kmp_range_handle own, uint64_t length)
{
    uint64_t observed = atomic_load_explicit(own.word, memory_order_relaxed);
    for (;;) {
        uint64_t decoded = observed ^ own.initial_range;
        struct kmp_span range = kmp_range_unpack(decoded);
        KMP_ASSERT(range.first <= range.end);
        if (kmp_unlikely(range.first == range.end))
            return range;
        uint64_t count = KMP_MIN(length, range.end - range.first);
        if (atomic_compare_exchange_weak_explicit(own.word, &observed,
                                                  (decoded + count) ^ own.initial_range,
                                                  memory_order_relaxed, memory_order_relaxed))
            return (struct kmp_span){range.first, range.first + count};
    }
}

KMP_INLINE bool kmp_range_try_take_first(struct kmp_range_handle own, uint64_t *chunk)
{
    struct kmp_span chunks = kmp_range_take_front(own, 1);
    *chunk = chunks.first;
    return chunks.first != chunks.end;
}

KMP_INLINE bool kmp_range_is_empty(struct kmp_range_handle handle)
{
    struct kmp_span range = kmp_range_unpack(
        atomic_load_explicit(handle.word, memory_order_relaxed) ^ handle.initial_range);
    return range.first == range.end;
}

#endif

/* A per-thread cache of free blocks, with a free list for each size class. Every block comes from
 * malloc, so any thread that frees one can cache it, and threads share no state. With malloc
 * alone, `alloc-small` and `alloc-large` take three times as long.
 *
 * A thread's cache has three states:
 * - uninitialized, until the thread first frees a block;
 * - active;
 * - disabled, once the thread is exiting or if the cache could not be created.
 *
 * Invariants: in an active cache, `capacity` plus the size of the cached blocks is constant. In the
 * other states, the cache has no blocks and no capacity, and is never written. */
#ifndef KMP_MEMORY_CACHE_H
#define KMP_MEMORY_CACHE_H

#include "base/base.h"

/* There are four size classes for each power of two from 2^6 to 2^17 bytes. */
static constexpr uint32_t KMP_MIN_CLASS_SHIFT = 6;
static constexpr uint32_t KMP_MAX_CLASS_SHIFT = 17;
static constexpr uint32_t KMP_CLASS_STEP_SHIFT = 2;
static constexpr size_t KMP_SIZE_CLASS_COUNT = (KMP_MAX_CLASS_SHIFT - KMP_MIN_CLASS_SHIFT + 1)
                                               << KMP_CLASS_STEP_SHIFT;
static constexpr size_t KMP_MAX_CACHED_SIZE = 1 << KMP_MAX_CLASS_SHIFT;

struct kmp_free_block {
    struct kmp_free_block *next;
};

struct kmp_cache {
    size_t capacity; /* remaining, in bytes */
    struct kmp_free_block *free_lists[KMP_SIZE_CLASS_COUNT];
};

/* The calling thread's cache. Never nullptr. */
KMP_HIDDEN extern thread_local struct kmp_cache *kmp_cache;

struct kmp_size_class {
    size_t index, size;
};

/* Below 2^KMP_MIN_CLASS_SHIFT bytes, the classes are evenly spaced. */
KMP_INLINE struct kmp_size_class kmp_cache_get_size_class(size_t size)
{
    KMP_ASSERT(size >= 1 && size <= KMP_MAX_CACHED_SIZE);
    constexpr uint32_t TOP_BIT = 31;
    uint32_t last_offset = (uint32_t)size - 1;
    uint32_t exponent = TOP_BIT ^ (uint32_t)__builtin_clz(last_offset | 1U << KMP_MIN_CLASS_SHIFT);
    uint32_t shift = exponent - KMP_CLASS_STEP_SHIFT, step_count = last_offset >> shift;
    return (struct kmp_size_class){((exponent - KMP_MIN_CLASS_SHIFT) << KMP_CLASS_STEP_SHIFT) +
                                       step_count,
                                   (size_t)(step_count + 1) << shift};
}

/* Returns a cached block, or nullptr. */
KMP_INLINE void *kmp_cache_try_allocate(struct kmp_size_class size_class)
{
    struct kmp_cache *cache = kmp_cache;
    struct kmp_free_block *free_block = cache->free_lists[size_class.index];
    if (kmp_likely(free_block)) {
        cache->free_lists[size_class.index] = free_block->next;
        cache->capacity += size_class.size;
    }
    return free_block;
}

/* Frees `block` with free(), and creates the cache, or flushes a full one: that evicts the size
 * classes that the program no longer uses. */
void kmp_cache_free_slow(void *block);

KMP_INLINE void kmp_cache_free(void *block, struct kmp_size_class size_class)
{
    struct kmp_cache *cache = kmp_cache;
    if (kmp_unlikely(cache->capacity < size_class.size)) {
        kmp_cache_free_slow(block);
        return;
    }
    struct kmp_free_block *free_block = block;
    cache->capacity -= size_class.size;
    free_block->next = cache->free_lists[size_class.index];
    cache->free_lists[size_class.index] = free_block;
}

#endif

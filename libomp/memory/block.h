/* The memory blocks that allocators return. A header directly precedes each block. A block with
 * extra alignment, a pool account or its own pages, or one too large for the cache, has an extended
 * header (see block.c). */
#ifndef KMP_MEMORY_BLOCK_H
#define KMP_MEMORY_BLOCK_H

#include "memory/allocator.h"
#include "memory/cache.h"
#include "port/port.h"

struct kmp_block_header {
    /* An address, possibly ORed with KMP_BLOCK_EXTENDED. */
    alignas(KMP_MALLOC_ALIGNMENT) uintptr_t allocator;
    size_t size; /* as requested */
};

static constexpr uintptr_t KMP_BLOCK_EXTENDED = 1;
static constexpr size_t KMP_MAX_FAST_PATH_SIZE =
    KMP_MAX_CACHED_SIZE - sizeof(struct kmp_block_header);

/* Returns an address that identifies the caller's thread, team or contention group. */
typedef const void *kmp_get_scope_fn(enum kmp_access access);

struct kmp_block_request {
    size_t alignment, size;
    bool zeroed;
    kmp_get_scope_fn *find_scope;
};

KMP_INLINE struct kmp_block_header *kmp_block_get_header(void *memory)
{
    return (struct kmp_block_header *)memory - 1;
}

KMP_INLINE bool kmp_block_can_use_fast_path(const struct kmp_allocator *allocator, size_t alignment,
                                            size_t size)
{
    return allocator->uses_fast_path && alignment <= KMP_MALLOC_ALIGNMENT &&
           size - 1 < KMP_MAX_FAST_PATH_SIZE;
}

KMP_INLINE struct kmp_size_class kmp_block_get_size_class(size_t size)
{
    KMP_ASSERT(size <= KMP_MAX_FAST_PATH_SIZE);
    return kmp_cache_get_size_class(sizeof(struct kmp_block_header) + size);
}

KMP_INLINE void *kmp_block_write_header(struct kmp_block_header *header, uintptr_t allocator,
                                        size_t size)
{
    *header = (struct kmp_block_header){allocator, size};
    return header + 1;
}

/* The fast path: returns a block from the calling thread's cache, or nullptr. */
KMP_INLINE void *kmp_block_try_reuse(const struct kmp_allocator *allocator, size_t alignment,
                                     size_t size)
{
    if (kmp_unlikely(!kmp_block_can_use_fast_path(allocator, alignment, size)))
        return nullptr;
    struct kmp_block_header *header = kmp_cache_try_allocate(kmp_block_get_size_class(size));
    return kmp_likely(header) ? kmp_block_write_header(header, (uintptr_t)allocator, size)
                              : nullptr;
}

/* These two apply the allocator's fallback trait. They return nullptr for a size of 0. */
void *kmp_block_allocate(const struct kmp_allocator *allocator,
                         const struct kmp_block_request *request);
/* Frees `memory` unless the allocation fails. An `allocator` of nullptr means the block's
 * allocator. */
void *kmp_block_resize(void *memory, const struct kmp_allocator *allocator,
                       const struct kmp_block_request *request);

void kmp_block_free_extended(void *memory);

KMP_INLINE void kmp_block_free(void *memory)
{
    struct kmp_block_header *header = kmp_block_get_header(memory);
    if (kmp_unlikely(header->allocator & KMP_BLOCK_EXTENDED))
        kmp_block_free_extended(memory);
    else
        kmp_cache_free(header, kmp_block_get_size_class(header->size));
}

#endif

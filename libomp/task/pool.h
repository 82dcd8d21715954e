/* Per-thread pools of fixed-size blocks for tasks, dependence nodes and taskgroups.
 *
 * A freed block returns to the thread that owns its slab, and keeps its kind. Another thread
 * returns blocks in batches. Until the owner reuses a block or trims its pool, only the block's
 * first word and its last cache line are overwritten, so the owner can read the rest through a
 * stale pointer. */
#ifndef KMP_TASK_POOL_H
#define KMP_TASK_POOL_H

#include "thread/registry.h"

constexpr size_t KMP_SLAB_SIZE = 2048; /* small: each thread has a partial slab of each kind */
constexpr size_t KMP_SMALL_TASK_SIZE = 192;
constexpr size_t KMP_MEDIUM_TASK_SIZE = 256;
constexpr size_t KMP_SMALL_BLOCK_SIZE = 128;

/* The header in the first cache line of an aligned slab, or directly before out-of-line data. */
struct kmp_slab {
    struct kmp_thread *owner; /* null for out-of-line data that is not reused */
    enum kmp_pool_kind kind;
    uint32_t visit_count; /* used while the pool is trimmed */
    size_t capacity;      /* of out-of-line data; in an allocation's first slab, its slabs in use */
    void *allocation;
};

/* Returns null only for KMP_POOL_OUT_OF_LINE. */
void *kmp_pool_refill(struct kmp_thread *self, enum kmp_pool_kind kind);
void kmp_pool_free_remote(struct kmp_thread *self, const struct kmp_slab *slab, void *block);

KMP_INLINE void *kmp_pool_allocate(struct kmp_thread *self, enum kmp_pool_kind kind)
{
    struct kmp_pool *pool = &self->tasks.pools[kind];
    void **block = pool->free_list;
    if (kmp_unlikely(!block))
        return kmp_pool_refill(self, kind);
    pool->free_list = *block;
    return block;
}

KMP_INLINE void kmp_pool_push(struct kmp_pool *pool, void *block)
{
    *(void **)block = pool->free_list;
    pool->free_list = block;
}

KMP_INLINE void kmp_pool_free_to_slab(struct kmp_thread *self, const struct kmp_slab *slab,
                                      void *block)
{
    KMP_ASSERT(slab->owner && slab->kind < KMP_POOL_KIND_COUNT);
    if (kmp_unlikely(!self || slab->owner != self))
        kmp_pool_free_remote(self, slab, block);
    else
        kmp_pool_push(&self->tasks.pools[slab->kind], block);
}

KMP_INLINE struct kmp_slab *kmp_pool_get_slab(void *block)
{
    return (void *)((char *)block - (uintptr_t)block % KMP_SLAB_SIZE);
}

/* `self` may be null. */
KMP_INLINE void kmp_pool_free(struct kmp_thread *self, void *block)
{
    kmp_pool_free_to_slab(self, kmp_pool_get_slab(block), block);
}

/* Data of any size and alignment. */
void *kmp_pool_allocate_out_of_line(struct kmp_thread *self, size_t size, size_t alignment,
                                    bool is_reusable);
void kmp_pool_free_out_of_line(struct kmp_thread *self, void *data);
/* For a block from base/heap.h. With a null `self`, the caller may be a signal handler. */
void kmp_pool_free_heap_block(const struct kmp_thread *self, void *block);

/* Frees the unused slabs of each of the thread's pools that has grown large. */
void kmp_pool_trim(struct kmp_thread *self);
/* Frees every unused slab of the calling thread and of the threads that have terminated. */
void kmp_pool_free_unused(struct kmp_thread *self);

#endif

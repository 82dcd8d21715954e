#include "base/heap.h"

#include "base/message.h"
#include "base/sanitizer.h"

#include <errno.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

static size_t compute_size(size_t count, size_t size)
{
    size_t byte_count;
    if (ckd_mul(&byte_count, count, size) || byte_count > PTRDIFF_MAX)
        kmp_log_fatal("out of memory: %zu items of %zu bytes were needed", count, size);
    return KMP_MAX(byte_count, 1);
}

[[noreturn]] static void exit_out_of_memory(size_t byte_count)
{
    kmp_log_fatal("out of memory: %zu bytes were needed", byte_count);
}

void *kmp_heap_allocate_aligned(size_t size, size_t alignment)
{
    KMP_IGNORE_RACES;
    int saved_errno = errno;
    void *memory;
    if (posix_memalign(&memory, KMP_MAX(alignment, sizeof(void *)), compute_size(1, size)))
        exit_out_of_memory(size);
    errno = saved_errno;
    return memory;
}

void *kmp_heap_allocate_zeroed(size_t count, size_t size)
{
    KMP_IGNORE_RACES;
    size_t byte_count = kmp_round_up(compute_size(count, size), KMP_CACHE_LINE_SIZE);
    return memset(kmp_heap_allocate_aligned(byte_count, KMP_CACHE_LINE_SIZE), 0, byte_count);
}

void *kmp_heap_reallocate(void *old, size_t count, size_t size)
{
    KMP_IGNORE_RACES;
    int saved_errno = errno;
    void *memory = realloc(old, compute_size(count, size));
    if (!memory)
        exit_out_of_memory(count * size);
    errno = saved_errno;
    return memory;
}

void *kmp_heap_allocate_unpadded(size_t count, size_t size)
{
    KMP_IGNORE_RACES;
    return memset(kmp_heap_reallocate(nullptr, count, size), 0, count * size);
}

static _Atomic(void *) deferred_blocks;

void kmp_heap_defer_free(void *block)
{
    KMP_IGNORE_RACES;
    if (!block)
        return;
    void *next = atomic_load_explicit(&deferred_blocks, memory_order_relaxed);
    /* Releases to kmp_heap_free_deferred. */
    do
        memcpy(block, (const void *)&next, sizeof next);
    while (!atomic_compare_exchange_weak_explicit(&deferred_blocks, &next, block,
                                                  memory_order_release, memory_order_relaxed));
}

void kmp_heap_free_deferred(void)
{
    if (!atomic_load_explicit(&deferred_blocks, memory_order_relaxed))
        return;
    KMP_IGNORE_RACES;
    /* Acquires from kmp_heap_defer_free. */
    void *block = atomic_exchange_explicit(&deferred_blocks, nullptr, memory_order_acquire);
    for (void *next; block; block = next) {
        memcpy((void *)&next, block, sizeof next);
        free(block);
    }
}

/* In .bss and not from mmap, so that leak checkers scan it. */
KMP_SPARSE_TABLE KMP_CACHE_ALIGNED char kmp_heap_arena[1 << 20];

void *kmp_heap_allocate_permanent(size_t size)
{
    static _Atomic size_t used_size;
    size_t padded_size = kmp_round_up(compute_size(1, size), KMP_CACHE_LINE_SIZE);
    size_t offset = atomic_load_explicit(&used_size, memory_order_relaxed);
    do {
        if (padded_size > sizeof kmp_heap_arena - offset)
            return kmp_heap_allocate_zeroed(1, size);
    } while (!atomic_compare_exchange_weak_explicit(&used_size, &offset, offset + padded_size,
                                                    memory_order_relaxed, memory_order_relaxed));
    return kmp_heap_arena + offset;
}

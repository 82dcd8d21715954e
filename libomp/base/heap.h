/* The runtime's internal allocations. Each function preserves errno, and exits with a message if
 * memory is exhausted or the size overflows. Release the result with free. */
#ifndef KMP_BASE_HEAP_H
#define KMP_BASE_HEAP_H

#include "base/base.h"

/* Zeroed, and aligned and padded to cache lines. */
[[gnu::malloc, gnu::returns_nonnull]] void *kmp_heap_allocate_zeroed(size_t count, size_t size);
/* Zeroed, with only malloc's alignment, which is faster and wastes less memory. */
[[gnu::malloc, gnu::returns_nonnull]] void *kmp_heap_allocate_unpadded(size_t count, size_t size);
/* Not zeroed. `alignment` is a power of two. */
[[gnu::malloc, gnu::returns_nonnull]] void *kmp_heap_allocate_aligned(size_t size,
                                                                      size_t alignment);
[[gnu::returns_nonnull]] void *kmp_heap_reallocate(void *old, size_t count, size_t size);

/* An async-signal-safe free, for a block that can hold a pointer, or null. The block is released by
 * the next kmp_heap_free_deferred, on any thread. */
void kmp_heap_defer_free(void *block);
void kmp_heap_free_deferred(void);

/* Like kmp_heap_allocate_zeroed, for memory that is never freed. It does not call malloc until a
 * static arena is exhausted, since the program's malloc may itself call the runtime. */
[[gnu::malloc, gnu::returns_nonnull]] void *kmp_heap_allocate_permanent(size_t size);

#endif

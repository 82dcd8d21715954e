#include "base/shared_buffer.h"

#include "base/heap.h"
#include "base/sanitizer.h"

#include <stdlib.h>
#include <string.h>

/* Immediately precedes the buffer. */
struct header {
    void *allocation;
    _Atomic size_t reference_count;
};

static struct header *get_header(void *memory)
{
    return (struct header *)memory - 1;
}

void kmp_shared_buffer_retain(void *memory)
{
    size_t previous_count =
        atomic_fetch_add_explicit(&get_header(memory)->reference_count, 1, memory_order_relaxed);
    KMP_ASSERT(previous_count > 0);
}

void kmp_shared_buffer_release(void *memory)
{
    KMP_IGNORE_RACES;
    /* Pairs with the other decrements, so that every use precedes the free. */
    if (atomic_fetch_sub_explicit(&get_header(memory)->reference_count, 1, memory_order_acq_rel) ==
        1)
        free(get_header(memory)->allocation);
}

void *kmp_shared_buffer_allocate(size_t size, size_t alignment)
{
    KMP_IGNORE_RACES;
    alignment = KMP_MAX(alignment, KMP_CACHE_LINE_SIZE);
    char *allocation =
        kmp_heap_reallocate(nullptr, 1, KMP_MAX(size, size + 2 * alignment + KMP_CACHE_LINE_SIZE));
    void *buffer =
        memset(kmp_align_pointer(allocation + sizeof(struct header), alignment), 0, size);
    *get_header(buffer) = (struct header){allocation, 1};
    return buffer;
}

/* Clang's and Flang's allocate directive and clause, and uses_allocators. */
#include "api/allocator.h"
#include "api/entry.h"

KMP_ENTRY(void *, __kmpc_alloc, (int32_t /* thread_id */, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate_variable(1, size, allocator);
}

KMP_ENTRY(void *, __kmpc_aligned_alloc,
          (int32_t /* thread_id */, size_t alignment, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate_variable(alignment, size, allocator);
}

KMP_ENTRY(void, __kmpc_free, (int32_t /* thread_id */, void *memory, uintptr_t /* allocator */))
{
    kmp_api_deallocate(memory);
}

KMP_ENTRY(uintptr_t, __kmpc_init_allocator,
          (int32_t /* thread_id */, uintptr_t space, int count, const void *traits))
{
    return kmp_api_init_allocator(space, count, traits);
}

KMP_ENTRY(void, __kmpc_destroy_allocator, (int32_t /* thread_id */, uintptr_t allocator))
{
    kmp_api_destroy_allocator(allocator);
}

KMP_ENTRY(void *, __kmpc_calloc,
          (int32_t /* thread_id */, size_t count, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate_zeroed(1, count, size, allocator);
}

KMP_ENTRY(void *, __kmpc_realloc,
          (int32_t /* thread_id */, void *memory, size_t size, uintptr_t allocator,
           uintptr_t /* old_allocator */))
{
    return kmp_api_reallocate(memory, size, allocator);
}

KMP_ENTRY(void, __kmpc_set_default_allocator, (int32_t /* thread_id */, uintptr_t allocator))
{
    kmp_api_set_default_allocator(allocator);
}

KMP_ENTRY(uintptr_t, __kmpc_get_default_allocator, (int32_t /* thread_id */))
{
    return kmp_api_get_default_allocator();
}

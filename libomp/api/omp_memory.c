/* OpenMP's allocator routines. Fortran binds to the C forms of those that allocate. */
#include "api/allocator.h"
#include "api/forms.h"

KMP_QUERY(uintptr_t, omp_get_default_allocator, kmp_api_get_default_allocator());
KMP_UNARY(void, omp_set_default_allocator, uintptr_t, kmp_api_set_default_allocator(value));
KMP_UNARY(void, omp_destroy_allocator, uintptr_t, kmp_api_destroy_allocator(value));

KMP_ENTRY(uintptr_t, omp_init_allocator, (uintptr_t space, int count, const void *traits))
{
    return kmp_api_init_allocator(space, count, traits);
}

#define INIT_ALLOCATOR(name, integer)                                                              \
    KMP_ENTRY(uintptr_t, name, (const uintptr_t *space, const integer *count, const void *traits)) \
    {                                                                                              \
        return kmp_api_init_allocator(*space, kmp_api_clamp_to_int(*count), traits);               \
    }

INIT_ALLOCATOR(omp_init_allocator_, int)
INIT_ALLOCATOR(omp_init_allocator_8_, int64_t)

KMP_ENTRY(void *, omp_alloc, (size_t size, uintptr_t allocator))
{
    return kmp_api_allocate(1, size, allocator);
}

KMP_ENTRY(void *, omp_aligned_alloc, (size_t alignment, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate(alignment, size, allocator);
}

KMP_ENTRY(void *, omp_calloc, (size_t count, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate_zeroed(1, count, size, allocator);
}

KMP_ENTRY(void *, omp_aligned_calloc,
          (size_t alignment, size_t count, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate_zeroed(alignment, count, size, allocator);
}

KMP_ENTRY(void *, omp_realloc,
          (void *memory, size_t size, uintptr_t allocator, uintptr_t /* old_allocator */))
{
    return kmp_api_reallocate(memory, size, allocator);
}

KMP_ENTRY(void, omp_free, (void *memory, uintptr_t /* allocator */))
{
    kmp_api_deallocate(memory);
}

/* Clang references these objects if a program does not include omp.h. */
#define HANDLE(name, value)                                                                        \
    KMP_EXPORT extern const uintptr_t name;                                                        \
    const uintptr_t name = value

HANDLE(omp_null_allocator, 0);
HANDLE(omp_default_mem_alloc, 1);
HANDLE(omp_large_cap_mem_alloc, 2);
HANDLE(omp_const_mem_alloc, 3);
HANDLE(omp_high_bw_mem_alloc, 4);
HANDLE(omp_low_lat_mem_alloc, 5);
HANDLE(omp_cgroup_mem_alloc, 6);
HANDLE(omp_pteam_mem_alloc, 7);
HANDLE(omp_thread_mem_alloc, 8);
HANDLE(omp_default_mem_space, 0);
HANDLE(omp_large_cap_mem_space, 1);
HANDLE(omp_const_mem_space, 2);
HANDLE(omp_high_bw_mem_space, 3);
HANDLE(omp_low_lat_mem_space, 4);
HANDLE(omp_cgroup_mem_space, 5);
HANDLE(omp_null_mem_space, 0);
HANDLE(kmp_max_mem_alloc, 1024);
HANDLE(kmp_max_mem_space, 1024);

/* The host has no dynamic groupprivate memory. */
KMP_ENTRY(void *, omp_get_dyn_gprivate_ptr, (size_t /* offset */, int /* access_group */))
{
    return nullptr;
}

KMP_ALIAS(omp_get_dyn_gprivate_nofb_ptr, omp_get_dyn_gprivate_ptr);

KMP_ENTRY(size_t, omp_get_dyn_gprivate_size, (int /* access_group */))
{
    return 0;
}

KMP_ENTRY(uintptr_t, omp_get_dyn_gprivate_memspace, (int /* access_group */))
{
    return 0;
}

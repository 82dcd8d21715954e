/* OpenMP's memory routines. Handles, trait keys and trait values may come from either compiler's
 * omp.h. Each call initializes the runtime if necessary. */
#ifndef KMP_API_ALLOCATOR_H
#define KMP_API_ALLOCATOR_H

#include "memory/memory.h"

/* `traits` is an array of `count` omp_alloctrait_t. Returns omp_null_allocator if they cannot be
 * satisfied. */
uintptr_t kmp_api_init_allocator(uintptr_t space, int count, const void *traits);
void kmp_api_destroy_allocator(uintptr_t allocator);
void kmp_api_set_default_allocator(uintptr_t allocator);
uintptr_t kmp_api_get_default_allocator(void);

/* omp_alloc passes an `alignment` of 1. */
void *kmp_api_allocate(size_t alignment, size_t size, uintptr_t allocator);
void *kmp_api_allocate_zeroed(size_t alignment, size_t count, size_t size, uintptr_t allocator);
/* For the allocate directive and clause. Terminates the process if the allocation fails. */
void *kmp_api_allocate_variable(size_t alignment, size_t size, uintptr_t allocator);
/* A block records its allocator, so these two do not take the original allocator. */
void *kmp_api_reallocate(void *memory, size_t size, uintptr_t allocator);
void kmp_api_deallocate(void *memory);

#endif

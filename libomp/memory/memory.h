/* Memory spaces and allocators. A handle is a number from either compiler's omp.h, or the address
 * of a struct kmp_allocator. */
#ifndef KMP_MEMORY_MEMORY_H
#define KMP_MEMORY_MEMORY_H

#include "base/base.h"

/* The values are OpenMP's. */
static constexpr uintptr_t KMP_NULL_ALLOCATOR = 0;
static constexpr uintptr_t KMP_DEFAULT_ALLOCATOR = 1;

/* Whether GCC's or LLVM's omp.h defines the memory space `space`. */
bool kmp_memory_is_predefined_space(uintptr_t space);

/* The layout of omp_alloctrait_t. */
struct kmp_trait {
    int key;
    uintptr_t value;
};

/* Returns KMP_NULL_ALLOCATOR if the space or a trait is invalid, or memory is exhausted. */
uintptr_t kmp_allocator_create(uintptr_t space, size_t trait_count, const struct kmp_trait *traits);
void kmp_allocator_destroy(uintptr_t handle);

/* Returns the allocator that `text`, a value of OMP_ALLOCATOR, describes, or KMP_NULL_ALLOCATOR. */
uintptr_t kmp_allocator_parse(const char *text);
/* Returns the initial value of def-allocator-var. The first call parses OMP_ALLOCATOR. */
uintptr_t kmp_allocator_get_initial(void);

#endif

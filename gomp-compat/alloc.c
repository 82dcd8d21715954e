/* GCC's allocate directive and clause. */
#include "api/address_set.h"
#include "api/allocator.h"
#include "api/entry.h"

#include <search.h>

KMP_ENTRY(void *, GOMP_alloc, (size_t alignment, size_t size, uintptr_t allocator))
{
    return kmp_api_allocate_variable(alignment, size, allocator);
}

KMP_ENTRY(void, GOMP_free, (void *memory, uintptr_t /* allocator */))
{
    kmp_api_deallocate(memory);
}

/* The Fortran scalars that GOMP_alloc allocated. A scalar has no descriptor that records whether
 * GOMP_free or free must release it. */
static struct kmp_address_set allocated_scalars;

KMP_ENTRY(void, GOMP_add_alloc, (void *memory))
{
    if (!memory)
        return;
    kmp_address_set_insert(kmp_address_set_lock(&allocated_scalars, memory), memory,
                           kmp_address_set_compare);
    kmp_address_set_unlock(memory);
}

/* GCC calls this immediately before it frees `memory`, so the address is also removed. */
KMP_ENTRY(bool, GOMP_is_alloc, (void *memory))
{
    bool found =
        tdelete(memory, kmp_address_set_lock(&allocated_scalars, memory), kmp_address_set_compare);
    kmp_address_set_unlock(memory);
    return found;
}

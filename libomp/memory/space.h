/* The storage resources of memory spaces, and memory partitioners.
 *
 * A predefined space has one resource for each NUMA node with its kind of memory, or else for each
 * node with the default kind. If memory cannot be bound, it has one resource. */
#ifndef KMP_MEMORY_SPACE_H
#define KMP_MEMORY_SPACE_H

#include "memory/allocator.h"

/* A space with some of the resources of a predefined one. Its address is its handle. It is
 * immutable, and never freed. */
struct kmp_subspace {
    const struct kmp_subspace *next;
    uintptr_t predefined_space;
    uint32_t resource_count;
    uint32_t resources[]; /* of `predefined_space` */
};

size_t kmp_space_get_page_size(void);
/* Returns 0 if `space` is not a handle. */
uint32_t kmp_space_count_resources(uintptr_t space);
/* Returns false if `resources` is empty, or has a duplicate or an index out of range. */
bool kmp_space_select_resources(uintptr_t space, uint32_t count, const int *resources,
                                uintptr_t *subspace);

/* The values of omp_mempartitioner_t and omp_mempartition_t are one word each. */
typedef void kmp_compute_partition_fn(uintptr_t space, size_t size, intptr_t argument,
                                      uintptr_t *partition);
typedef void kmp_compute_partition_fortran_fn(const uintptr_t *space, size_t size,
                                              intptr_t argument, uintptr_t *partition);
typedef void kmp_release_partition_fn(uintptr_t *partition);

/* One of the two compute functions is set. */
struct kmp_partitioner {
    kmp_compute_partition_fn *compute;
    kmp_compute_partition_fortran_fn *compute_in_fortran;
    kmp_release_partition_fn *release;
};

/* `handle` is the address that the partitioner's function received. */
void kmp_partition_init(uintptr_t *handle, size_t part_count, const void *user_data);
void kmp_partition_destroy(const uintptr_t *handle);
bool kmp_partition_set_part(uintptr_t *handle, size_t part_index, int resource, size_t size);
void *kmp_partition_get_user_data(const uintptr_t *handle);

/* Binds the page-aligned block of an allocator that has a partitioner or a subspace. Returns false
 * if the partitioner's parts do not add up to `size`. */
bool kmp_space_bind_block(const struct kmp_allocator *allocator, char *block, size_t size);

#endif

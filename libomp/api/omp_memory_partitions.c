/* OpenMP 6.0's routines for memory partitioners. */
#include "api/forms.h"
#include "base/heap.h"
#include "lifecycle/tool.h"
#include "memory/space.h"

#include <stdlib.h>

static uintptr_t create_partitioner(struct kmp_partitioner functions)
{
    kmp_lifecycle_start_tool();
    struct kmp_partitioner *partitioner = kmp_heap_allocate_zeroed(1, sizeof *partitioner);
    *partitioner = functions;
    return (uintptr_t)partitioner;
}

/* Each allocation computes its own partition, so the lifetime has no effect. */
KMP_ENTRY(void, omp_init_mempartitioner,
          (uintptr_t *partitioner, int /* lifetime */, kmp_compute_partition_fn *compute,
           kmp_release_partition_fn *release))
{
    *partitioner = create_partitioner((struct kmp_partitioner){compute, nullptr, release});
}

KMP_ENTRY(void, omp_init_mempartitioner_,
          (uintptr_t *partitioner, const int * /* lifetime */,
           kmp_compute_partition_fortran_fn *compute, kmp_release_partition_fn *release))
{
    *partitioner = create_partitioner((struct kmp_partitioner){nullptr, compute, release});
}

KMP_ROUTINE(void, omp_destroy_mempartitioner, (const uintptr_t *partitioner),
            free((void *)*partitioner));

KMP_ENTRY(void, omp_init_mempartition,
          (uintptr_t *partition, size_t part_count, const void *user_data))
{
    kmp_partition_init(partition, part_count, user_data);
}

KMP_ENTRY(void, omp_init_mempartition_,
          (uintptr_t *partition, const size_t *part_count, const void *const *user_data))
{
    kmp_partition_init(partition, *part_count, *user_data);
}

KMP_ROUTINE(void, omp_destroy_mempartition, (const uintptr_t *partition),
            kmp_partition_destroy(partition));
KMP_ROUTINE(void *, omp_mempartition_get_user_data, (const uintptr_t *partition),
            return kmp_partition_get_user_data(partition));

KMP_ENTRY(int, omp_mempartition_set_part,
          (uintptr_t *partition, size_t part_index, int resource, size_t size))
{
    return kmp_partition_set_part(partition, part_index, resource, size) ? 0 : -1;
}

KMP_ENTRY(int, omp_mempartition_set_part_,
          (uintptr_t *partition, const size_t *part_index, const int *resource, const size_t *size))
{
    return kmp_partition_set_part(partition, *part_index, *resource, *size) ? 0 : -1;
}

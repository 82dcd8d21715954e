#include "memory/space.h"

#include "base/heap.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct part {
    size_t size;
    uint32_t resource;
};

/* Exists during one allocation, which every lifetime of a partitioner allows. */
struct partition {
    uintptr_t handle; /* the program's object, whose value is unused */
    uint32_t resource_count;
    size_t part_count;
    struct part *parts;
    const void *user_data;
};

static const struct kmp_subspace *find_subspace(uintptr_t space)
{
    return space >= KMP_MIN_ADDRESS_HANDLE ? (const struct kmp_subspace *)space : nullptr;
}

static uintptr_t get_predefined_space(uintptr_t space)
{
    return find_subspace(space) ? find_subspace(space)->predefined_space : space;
}

static enum kmp_memory_kind get_available_kind(uintptr_t space)
{
    enum kmp_memory_kind kind = kmp_memory_get_kind(get_predefined_space(space));
    return kmp_machine_count_nodes(kind) ? kind : KMP_MEMORY_DEFAULT;
}

static uint32_t get_node_index(uintptr_t space, uint32_t resource)
{
    return find_subspace(space) ? find_subspace(space)->resources[resource] : resource;
}

size_t kmp_space_get_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

uint32_t kmp_space_count_resources(uintptr_t space)
{
    if (find_subspace(space))
        return find_subspace(space)->resource_count;
    if (!kmp_memory_is_predefined_space(space))
        return 0;
    uint32_t node_count = kmp_machine_count_nodes(get_available_kind(space));
    return KMP_MAX(node_count, 1);
}

/* OpenMP has no routine that destroys a space, so equal subspaces share one object. Returns that
 * object, and frees `candidate` if it is another. */
static const struct kmp_subspace *intern_subspace(struct kmp_subspace *candidate)
{
    static const struct kmp_subspace *_Atomic subspaces;
    /* The loads acquire from the compare-and-swap. */
    candidate->next = atomic_load_explicit(&subspaces, memory_order_acquire);
    do {
        for (const struct kmp_subspace *other = candidate->next; other; other = other->next) {
            if (other->predefined_space == candidate->predefined_space &&
                other->resource_count == candidate->resource_count &&
                memcmp(other->resources, candidate->resources,
                       other->resource_count * sizeof *other->resources) == 0) {
                free(candidate);
                return other;
            }
        }
    } while (!atomic_compare_exchange_weak_explicit(&subspaces, &candidate->next, candidate,
                                                    memory_order_acq_rel, memory_order_acquire));
    return candidate;
}

bool kmp_space_select_resources(uintptr_t space, uint32_t count, const int *resources,
                                uintptr_t *subspace)
{
    uint32_t resource_count = kmp_space_count_resources(space);
    if (!count || count > resource_count)
        return false;
    bool is_whole_space = count == resource_count;
    for (uint32_t index = 0; index < count; index++) {
        if ((uint32_t)resources[index] >= resource_count)
            return false;
        for (uint32_t earlier = 0; earlier < index; earlier++)
            if (resources[earlier] == resources[index])
                return false;
        is_whole_space = is_whole_space && (uint32_t)resources[index] == index;
    }
    *subspace = space;
    if (is_whole_space)
        return true;
    struct kmp_subspace *candidate =
        kmp_heap_allocate_zeroed(1, sizeof *candidate + count * sizeof *candidate->resources);
    candidate->predefined_space = get_predefined_space(space);
    candidate->resource_count = count;
    for (uint32_t index = 0; index < count; index++)
        candidate->resources[index] = get_node_index(space, (uint32_t)resources[index]);
    *subspace = (uintptr_t)intern_subspace(candidate);
    return true;
}

static struct partition *get_partition(const uintptr_t *handle)
{
    static_assert(offsetof(struct partition, handle) == 0);
    return (struct partition *)(uintptr_t)handle;
}

void kmp_partition_init(uintptr_t *handle, size_t part_count, const void *user_data)
{
    struct partition *partition = get_partition(handle);
    free(partition->parts);
    partition->parts = part_count ? calloc(part_count, sizeof *partition->parts) : nullptr;
    partition->part_count = partition->parts ? part_count : 0;
    partition->user_data = user_data;
}

void kmp_partition_destroy(const uintptr_t *handle)
{
    struct partition *partition = get_partition(handle);
    free(partition->parts);
    partition->parts = nullptr;
    partition->part_count = 0;
}

bool kmp_partition_set_part(uintptr_t *handle, size_t part_index, int resource, size_t size)
{
    struct partition *partition = get_partition(handle);
    if (part_index >= partition->part_count || (uint32_t)resource >= partition->resource_count ||
        (part_index + 1 < partition->part_count && size % kmp_space_get_page_size()))
        return false;
    partition->parts[part_index] = (struct part){size, (uint32_t)resource};
    return true;
}

void *kmp_partition_get_user_data(const uintptr_t *handle)
{
    return (void *)(uintptr_t)get_partition(handle)->user_data;
}

static void bind_part(uintptr_t space, char *start, struct part part)
{
    enum kmp_memory_kind kind = get_available_kind(space);
    if (part.size && kmp_machine_count_nodes(kind))
        kmp_machine_bind_to_node(start, part.size, kind, get_node_index(space, part.resource));
}

static bool has_total_size(const struct partition *partition, size_t expected_size)
{
    size_t total_size = 0;
    for (size_t index = 0; index < partition->part_count; index++)
        if (ckd_add(&total_size, total_size, partition->parts[index].size))
            return false;
    return total_size == expected_size;
}

static bool bind_by_partitioner(const struct kmp_allocator *allocator, char *block, size_t size)
{
    const struct kmp_partitioner *partitioner = allocator->partitioner;
    uintptr_t space = allocator->space;
    struct partition partition = {.resource_count = kmp_space_count_resources(space)};
    if (partitioner->compute)
        partitioner->compute(space, size, allocator->partitioner_argument, &partition.handle);
    else
        partitioner->compute_in_fortran(&(uintptr_t){space}, size, allocator->partitioner_argument,
                                        &partition.handle);
    bool is_valid = has_total_size(&partition, size);
    for (size_t index = 0; is_valid && index < partition.part_count; index++) {
        bind_part(space, block, partition.parts[index]);
        block += partition.parts[index].size;
    }
    if (partitioner->release)
        partitioner->release(&partition.handle);
    kmp_partition_destroy(&partition.handle);
    return is_valid;
}

bool kmp_space_bind_block(const struct kmp_allocator *allocator, char *block, size_t size)
{
    if (allocator->partition == KMP_PARTITION_PARTITIONER)
        return bind_by_partitioner(allocator, block, size);
    uint32_t count = kmp_space_count_resources(allocator->space);
    for (uint32_t resource = 0; resource < count; resource++) {
        size_t part_size =
            kmp_round_up(kmp_divide_up(size, count - resource), kmp_space_get_page_size());
        part_size = KMP_MIN(part_size, size);
        bind_part(allocator->space, block, (struct part){part_size, resource});
        block += part_size;
        size -= part_size;
    }
    return true;
}

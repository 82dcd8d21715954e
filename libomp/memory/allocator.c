#include "memory/allocator.h"

#include "base/message.h"
#include "port/port.h"

#include <stdlib.h>

/* The constants of these three enums are those of GCC's and LLVM's omp.h. */
enum predefined_allocator : uintptr_t {
    LARGE_CAP_ALLOCATOR = 2,
    HIGH_BW_ALLOCATOR = 4,
    THREAD_ALLOCATOR = 8,
    /* The handles from LLVM_HOST to LLVM_DEVICE are also memory spaces. */
    LLVM_HOST = 100,
    LLVM_DEVICE = 102,
    GNU_PINNED_ALLOCATOR = 200,
    GNU_MANAGED_ALLOCATOR = 201,
};

enum predefined_space : uintptr_t {
    LARGE_CAP_SPACE = 1,
    HIGH_BW_SPACE = 3,
    LLVM_CGROUP_SPACE = 5,
    LLVM_DEFAULT_SPACE = 99,
    GNU_MANAGED_SPACE = 200,
};

enum trait_value : uintptr_t {
    SYNC_HINT_CONTENDED = 3,
    SYNC_HINT_PRIVATE = 6,
    LLVM_ACCESS_ALL = 19,
    LLVM_ACCESS_MEMSPACE = 22,
    TRAIT_DEFAULT = UINTPTR_MAX,
};

#define DEFAULT_TRAITS                                                                             \
    .partition = KMP_PARTITION_ENVIRONMENT, .access = KMP_ACCESS_ALL, .alignment = 1

const struct kmp_allocator kmp_default_allocator = {DEFAULT_TRAITS, .uses_fast_path = true,
                                                    .fallback = KMP_FALLBACK_NULL};
static const struct kmp_allocator pinned_allocator = {DEFAULT_TRAITS, .pinned = true,
                                                      .fallback = KMP_FALLBACK_NULL};
static const struct kmp_allocator high_bandwidth_allocator = {
    DEFAULT_TRAITS, .kind = KMP_MEMORY_HIGH_BANDWIDTH, .fallback = KMP_FALLBACK_DEFAULT};
static const struct kmp_allocator large_capacity_allocator = {
    DEFAULT_TRAITS, .kind = KMP_MEMORY_LARGE_CAPACITY, .fallback = KMP_FALLBACK_DEFAULT};

static const struct kmp_allocator *find_allocator(uintptr_t handle)
{
    if (handle >= KMP_MIN_ADDRESS_HANDLE)
        return (const struct kmp_allocator *)handle;
    if (handle == LARGE_CAP_ALLOCATOR)
        return &large_capacity_allocator;
    if (handle == HIGH_BW_ALLOCATOR)
        return &high_bandwidth_allocator;
    if (handle == GNU_PINNED_ALLOCATOR)
        return &pinned_allocator;
    if ((handle >= KMP_DEFAULT_ALLOCATOR && handle <= THREAD_ALLOCATOR) ||
        (handle >= LLVM_HOST && handle <= LLVM_DEVICE) || handle == GNU_MANAGED_ALLOCATOR)
        return &kmp_default_allocator;
    return nullptr;
}

const struct kmp_allocator *kmp_allocator_resolve_handle(uintptr_t handle)
{
    const struct kmp_allocator *allocator = find_allocator(handle);
    if (!allocator)
        kmp_log_fatal("%u is not the handle of an allocator", (unsigned)handle);
    return allocator;
}

bool kmp_memory_is_predefined_space(uintptr_t space)
{
    return space <= LLVM_CGROUP_SPACE || (space >= LLVM_DEFAULT_SPACE && space <= LLVM_DEVICE) ||
           space == GNU_MANAGED_SPACE;
}

enum kmp_memory_kind kmp_memory_get_kind(uintptr_t predefined_space)
{
    if (predefined_space == HIGH_BW_SPACE)
        return KMP_MEMORY_HIGH_BANDWIDTH;
    return predefined_space == LARGE_CAP_SPACE ? KMP_MEMORY_LARGE_CAPACITY : KMP_MEMORY_DEFAULT;
}

static bool is_in_range(uintptr_t value, uintptr_t minimum, uintptr_t maximum)
{
    return value >= minimum && value <= maximum;
}

/* Returns whether the trait is valid. */
static bool apply_trait(struct kmp_allocator *allocator, struct kmp_trait trait)
{
    uintptr_t value = trait.value;
    if (value == TRAIT_DEFAULT && trait.key != KMP_TRAIT_PARTITIONER_ARGUMENT)
        return trait.key >= KMP_TRAIT_SYNC_HINT && trait.key <= KMP_TRAIT_PARTITIONER;
    switch (trait.key) {
    case KMP_TRAIT_SYNC_HINT:
        return is_in_range(value, SYNC_HINT_CONTENDED, SYNC_HINT_PRIVATE);
    case KMP_TRAIT_ALIGNMENT:
        allocator->alignment = value;
        return value && !(value & (value - 1));
    case KMP_TRAIT_ACCESS:
        if (value == LLVM_ACCESS_ALL || value == LLVM_ACCESS_MEMSPACE)
            value = KMP_ACCESS_ALL;
        allocator->access = (enum kmp_access)value;
        return is_in_range(value, KMP_ACCESS_ALL, KMP_ACCESS_GROUP);
    case KMP_TRAIT_POOL_SIZE:
        allocator->pool_size = value;
        return value != 0;
    case KMP_TRAIT_FALLBACK:
        allocator->fallback = (enum kmp_fallback)value;
        return is_in_range(value, KMP_FALLBACK_DEFAULT, KMP_FALLBACK_ALLOCATOR);
    case KMP_TRAIT_FALLBACK_DATA:
        allocator->fallback_allocator = value;
        return true;
    case KMP_TRAIT_PINNED:
        allocator->pinned = value;
        return value <= 1;
    case KMP_TRAIT_PARTITION:
        allocator->partition = (enum kmp_partition)value;
        return is_in_range(value, KMP_PARTITION_ENVIRONMENT, KMP_PARTITION_INTERLEAVED) ||
               value == KMP_PARTITION_PARTITIONER;
    case KMP_TRAIT_PARTITIONER:
        allocator->partitioner = (const struct kmp_partitioner *)value;
        return value >= KMP_MIN_ADDRESS_HANDLE;
    case KMP_TRAIT_PARTITIONER_ARGUMENT:
        allocator->partitioner_argument = (intptr_t)value;
        return true;
    default:
        /* Host memory satisfies every trait that concerns devices, and any part size. */
        return trait.key >= KMP_TRAIT_PIN_DEVICE && trait.key <= KMP_TRAIT_PART_SIZE;
    }
}

uintptr_t kmp_allocator_create(uintptr_t space, size_t trait_count, const struct kmp_trait *traits)
{
    struct kmp_allocator requested = {DEFAULT_TRAITS, .fallback = KMP_FALLBACK_DEFAULT};
    bool is_subspace = space >= KMP_MIN_ADDRESS_HANDLE;
    bool valid = is_subspace || kmp_memory_is_predefined_space(space);
    for (size_t i = 0; valid && i < trait_count; i++)
        valid = apply_trait(&requested, traits[i]);
    bool uses_partitioner = requested.partition == KMP_PARTITION_PARTITIONER;
    if (!valid || (uses_partitioner && !requested.partitioner) ||
        (requested.fallback == KMP_FALLBACK_ALLOCATOR &&
         !find_allocator(requested.fallback_allocator)))
        return KMP_NULL_ALLOCATOR;

    requested.space = space;
    requested.kind = kmp_memory_get_kind(space);
    requested.binds_by_resource = is_subspace || uses_partitioner;
    requested.uses_fast_path = !requested.binds_by_resource && !requested.pinned &&
                               !requested.pool_size && requested.kind == KMP_MEMORY_DEFAULT &&
                               requested.partition == KMP_PARTITION_ENVIRONMENT &&
                               requested.alignment <= KMP_MALLOC_ALIGNMENT;

    size_t table_size = requested.pool_size ? sizeof *requested.accounts : 0;
    struct kmp_allocator *allocator = calloc(1, sizeof requested + table_size);
    if (allocator) {
        *allocator = requested;
        allocator->accounts = (void *)(allocator + 1);
    }
    return (uintptr_t)allocator;
}

void kmp_allocator_destroy(uintptr_t handle)
{
    if (handle < KMP_MIN_ADDRESS_HANDLE)
        return;
    struct kmp_allocator *allocator = (struct kmp_allocator *)handle;
    if (allocator->pool_size)
        kmp_account_destroy_table(allocator->accounts);
    free(allocator);
}

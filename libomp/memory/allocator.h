/* An allocator: its traits, as they apply to host memory. */
#ifndef KMP_MEMORY_ALLOCATOR_H
#define KMP_MEMORY_ALLOCATOR_H

#include "memory/account.h"
#include "memory/memory.h"
#include "place/machine.h"

/* A handle below this is predefined: no object has such a low address. */
static constexpr uintptr_t KMP_MIN_ADDRESS_HANDLE = 1024;

/* The constants of these three enums are OpenMP's. */
enum kmp_trait_key : int {
    KMP_TRAIT_SYNC_HINT = 1,
    KMP_TRAIT_ALIGNMENT,
    KMP_TRAIT_ACCESS,
    KMP_TRAIT_POOL_SIZE,
    KMP_TRAIT_FALLBACK,
    KMP_TRAIT_FALLBACK_DATA,
    KMP_TRAIT_PINNED,
    KMP_TRAIT_PARTITION,
    KMP_TRAIT_PIN_DEVICE,
    KMP_TRAIT_PREFERRED_DEVICE,
    KMP_TRAIT_DEVICE_ACCESS,
    KMP_TRAIT_TARGET_ACCESS,
    KMP_TRAIT_ATOMIC_SCOPE,
    KMP_TRAIT_PART_SIZE,
    KMP_TRAIT_PARTITIONER,
    KMP_TRAIT_PARTITIONER_ARGUMENT,
};

enum kmp_access : uint8_t {
    KMP_ACCESS_ALL = 7,
    KMP_ACCESS_THREAD,
    KMP_ACCESS_TEAM,
    KMP_ACCESS_GROUP
};

enum kmp_fallback : uint8_t {
    KMP_FALLBACK_DEFAULT = 11,
    KMP_FALLBACK_NULL,
    KMP_FALLBACK_ABORT,
    KMP_FALLBACK_ALLOCATOR,
};

/* Immutable after creation, except for *accounts. */
struct kmp_allocator {
    bool uses_fast_path; /* its traits are satisfied by any block from malloc */
    bool pinned;
    enum kmp_memory_kind kind;
    enum kmp_partition partition;
    enum kmp_access access;
    enum kmp_fallback fallback;
    uintptr_t fallback_allocator;
    size_t alignment;
    size_t pool_size;                   /* 0: no limit */
    struct kmp_account_table *accounts; /* valid only if pool_size is nonzero */
    bool binds_by_resource;             /* it has a partitioner or a subspace: see memory/space.h */
    uintptr_t space;
    const struct kmp_partitioner *partitioner;
    intptr_t partitioner_argument;
};

enum kmp_memory_kind kmp_memory_get_kind(uintptr_t predefined_space);

KMP_HIDDEN extern const struct kmp_allocator kmp_default_allocator;

/* Terminates the process if `handle` is neither an address nor a predefined allocator. */
[[gnu::returns_nonnull]] const struct kmp_allocator *kmp_allocator_resolve_handle(uintptr_t handle);

#endif

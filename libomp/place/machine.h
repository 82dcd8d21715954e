/* Hardware topology and NUMA binding, implemented by hwloc.c or flat.c. Each function preserves
 * errno. */
#ifndef KMP_PLACE_MACHINE_H
#define KMP_PLACE_MACHINE_H

#include "base/base.h"

/* Outermost first, on most machines. A unit is one instance of a level, such as one socket. */
enum kmp_topology_level : uint8_t {
    KMP_LEVEL_SOCKET,
    KMP_LEVEL_DIE,
    KMP_LEVEL_NUMA,
    KMP_LEVEL_LAST_CACHE,
    KMP_LEVEL_TILE,
    KMP_LEVEL_CORE,
    KMP_LEVEL_THREAD,
    KMP_LEVEL_COUNT
};

/* What distinguishes the cores of a hybrid processor. The value 0 of an attribute means unknown. */
enum kmp_core_attribute : uint8_t {
    KMP_ATTRIBUTE_NONE,
    KMP_ATTRIBUTE_TYPE,       /* enum kmp_core_type */
    KMP_ATTRIBUTE_EFFICIENCY, /* 1 plus the efficiency class, which rises with performance */
    KMP_ATTRIBUTE_COUNT
};

enum kmp_core_type : uint8_t { KMP_CORE_INTEL_ATOM = 1, KMP_CORE_INTEL_CORE };

struct kmp_cpu {
    uint32_t number;                /* the operating system's CPU number */
    uint32_t unit[KMP_LEVEL_COUNT]; /* ID of the unit that contains it, at each level */
    uint8_t attributes[KMP_ATTRIBUTE_COUNT];
};

/* The CPUs of each unit are contiguous in `cpus`. */
struct kmp_topology {
    struct kmp_cpu *cpus;
    uint32_t count;
    bool is_simulated; /* describes another machine, so threads are not bound */
};

/* Does all the work that needs the loader, so that later calls do not. Prints nothing. Returns
 * whether the topology is known. */
bool kmp_machine_preload(void);
/* The result has no CPUs if the topology is unknown. The caller frees `cpus`. */
struct kmp_topology kmp_machine_read_topology(void);

enum kmp_memory_kind : uint8_t {
    KMP_MEMORY_DEFAULT,
    KMP_MEMORY_HIGH_BANDWIDTH,
    KMP_MEMORY_LARGE_CAPACITY
};

/* The values are OpenMP's. */
enum kmp_partition : uint8_t {
    KMP_PARTITION_ENVIRONMENT = 15,
    KMP_PARTITION_NEAREST,
    KMP_PARTITION_BLOCKED,
    KMP_PARTITION_INTERLEAVED,
    KMP_PARTITION_PARTITIONER = 23,
};

/* Whether the machine has more than one NUMA node, and a node of this `kind`. */
bool kmp_machine_can_bind_memory(enum kmp_memory_kind kind);
/* Binds and migrates whole pages, ignoring failures. Requires kmp_machine_can_bind_memory(kind). */
void kmp_machine_bind_memory(void *pages, size_t size, enum kmp_memory_kind kind,
                             enum kmp_partition partition);
/* The number of NUMA nodes of this `kind`, or 0 if memory cannot be bound. Prints nothing. */
uint32_t kmp_machine_count_nodes(enum kmp_memory_kind kind);
/* Like kmp_machine_bind_memory, for one of those nodes. */
void kmp_machine_bind_to_node(void *pages, size_t size, enum kmp_memory_kind kind,
                              uint32_t node_index);

#endif

/* A GPU's state, and a construct that uses it. `kmp_device.lock` protects everything that is
 * reachable from a device, and every enqueued operation. No thread holds it while it waits for its
 * own kernel. */
#ifndef KMP_DEVICE_TYPES_H
#define KMP_DEVICE_TYPES_H

#include "device/backend.h"
#include "device/interval_tree.h"
#include "include/omp-tools.h"
#include "sync/lock.h"

/* Device memory from the pool. */
struct kmp_storage {
    struct kmp_interval range; /* in kmp_device.allocations, if the program allocated it */
    char *address;
    size_t size, reference_count;
    struct kmp_storage *next; /* in a free list, or in a queue's `retired` list */
};

/* Eight for each power of two. */
constexpr size_t KMP_SIZE_CLASS_COUNT = 8 * sizeof(size_t) * CHAR_BIT;

/* A stream with its staging buffer. See device/queue.h. */
struct kmp_queue {
    struct kmp_gpu_stream *stream;
    struct kmp_lock lock; /* of an OpenACC queue, which threads share. Taken before the device's */
    bool is_shared, is_async;
    bool is_busy;        /* work was enqueued since the last wait */
    uint64_t serial;     /* the number of waits */
    uint64_t kernel_key; /* of an OpenMP kernel that may be running, or 0: see device/target.c */
    char *staging;
    size_t staged_size;
    struct kmp_delivery *deliveries;
    struct kmp_storage *retired;
    size_t retired_size;
    struct kmp_queue *next, *next_free;
};

struct kmp_device {
    int number, driver_index;
    _Atomic int32_t num_teams, teams_thread_limit; /* set by the program, or 0 */
    struct kmp_gpu_properties properties;
    _Atomic uint32_t image_generation; /* see device/image.c */
    struct kmp_lock lock;
    struct kmp_gpu *gpu;
    struct kmp_loaded_image *images;
    struct kmp_interval *kernels, *links;
    /* The mapping table, by host address and, once it is needed, by device address. */
    struct kmp_interval *mappings, *reverse_mappings;
    bool has_reverse_index;
    uint64_t visit_serial;
    struct kmp_queue *queues, *free_queues;
    struct kmp_interval *numbered_queues;
    struct kmp_gpu_event *event;
    struct kmp_storage *shared_stacks;
    struct kmp_interval *allocations;
    size_t cached_size;
    struct kmp_storage *free_lists[KMP_SIZE_CLASS_COUNT];
};

enum kmp_map_kind : uint8_t {
    KMP_MAP_DATA,
    KMP_MAP_DESCRIPTOR, /* of a Fortran array. The pointers inside it follow in the list */
    KMP_MAP_STRUCT,     /* `host` is its base, and the next `size` items are its mapped members */
    KMP_MAP_LOOKUP,     /* a zero-length array section */
    KMP_MAP_USE_DEVICE, /* only translated */
    KMP_MAP_VALUE,      /* `host` is the argument itself */
    KMP_MAP_PRIVATE,
    /* For these, `host` is the address of a pointer, and `bias` the offset of the mapped section
     * from the pointer's value. */
    KMP_MAP_POINTER,        /* mapped like data, with its value translated */
    KMP_MAP_ALWAYS_POINTER, /* already mapped, and set to the previous item's device address */
    KMP_MAP_ATTACH,         /* attached on entry, and detached on exit */
    /* Sets the pointer at offset `bias` of the private item `size` to the previous item's copy. */
    KMP_MAP_PRIVATE_POINTER,
};

enum kmp_map_flags : uint8_t {
    KMP_MAP_TO = 1 << 0,
    KMP_MAP_FROM = 1 << 1,
    KMP_MAP_ALWAYS = 1 << 2,
    KMP_MAP_PRESENT = 1 << 3,  /* it must already be mapped */
    KMP_MAP_OPTIONAL = 1 << 4, /* if it, or a pointer's target, is absent, it stays so */
    KMP_MAP_IMPLICIT = 1 << 5, /* a mapped part may stand for the whole */
    KMP_MAP_DELETE = 1 << 6,   /* exit removes all dynamic references, or all attachments */
};

/* One item of a construct's list. */
struct kmp_map {
    char *host;
    size_t size, bias;
    enum kmp_map_kind kind;
    uint8_t flags, alignment_shift;
    /* Set by device/map.c. */
    char *address;
    struct kmp_mapping *mapping;
};

enum kmp_target_action : uint8_t {
    KMP_TARGET_REGION,
    KMP_TARGET_BEGIN_DATA,
    KMP_TARGET_END_DATA,
    KMP_TARGET_ENTER_DATA,
    KMP_TARGET_EXIT_DATA,
    KMP_TARGET_UPDATE,
    KMP_TARGET_ROUTINE,
};

/* OpenACC's numbers for its synchronous and default queues. */
constexpr int KMP_SYNC_QUEUE = -2;
constexpr int KMP_DEFAULT_QUEUE = -1;

struct kmp_target;

enum kmp_region_phase : uint8_t { KMP_PHASE_MAP, KMP_PHASE_LAUNCH, KMP_PHASE_UNMAP };

/* For OpenACC's profiling interface. `report` is called before and after each phase of a region. */
struct kmp_region_observer {
    void (*report)(struct kmp_region_observer *observer, const struct kmp_target *target,
                   enum kmp_region_phase phase, bool is_end);
};

/* A device construct or routine. */
struct kmp_target {
    /* Set by the entry point. */
    struct kmp_device *device;
    enum kmp_target_action action;
    bool is_openacc, nowait;
    int queue_number; /* if is_openacc */
    struct kmp_call_site site;
    struct kmp_gpu_function *function;
    struct kmp_gpu_grid grid, default_grid;
    size_t map_count;
    struct kmp_map *maps;
    struct kmp_region_observer *observer;

    struct kmp_queue *queue;
    /* One allocation holds the kernel's arguments and the small items. `mirror` is its image in the
     * staging buffer, so that it takes one copy each way. */
    struct {
        struct kmp_storage *storage;
        char *mirror;
        size_t capacity, used_size, dirty_size;
        size_t fetched_start, fetched_end;
    } block;
    struct kmp_storage *private_storage; /* the items that have no mapping and no room in `block` */
    char *captured;                      /* the private items of a deferred construct */
    struct kmp_task *detached_task;
    struct kmp_target *next; /* the enclosing data region, or the next pending region */

    struct {
        ompt_data_t data, *encountering_data;
        ompt_id_t id, operation_id, submit_id;
        const void *codeptr;
    } tool;
};

#endif

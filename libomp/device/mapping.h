/* The mapping table of a device: host ranges that have a copy there. OpenMP and OpenACC share it.
 *
 * - The members of a struct that one OpenMP construct mapped form a group, which has the counts of
 *   its leader and is removed as a whole. Any other mapping is its own leader.
 * - A removed mapping is freed when no construct holds it.
 * - A construct enqueues its writes before it releases the device's lock. A construct on another
 *   queue that then finds the mapping is ordered after them.
 *
 * Every function requires the device's lock. */
#ifndef KMP_DEVICE_MAPPING_H
#define KMP_DEVICE_MAPPING_H

#include "device/types.h"

enum kmp_mapping_origin : uint8_t {
    KMP_MAPPED_BY_CONSTRUCT,
    /* These have no reference count. */
    KMP_MAPPED_BY_IMAGE,
    KMP_MAPPED_BY_PROGRAM,
};

struct kmp_mapping {
    struct kmp_interval host, reverse;
    char *address;
    struct kmp_storage *storage;
    struct kmp_interval *attachments;
    struct kmp_mapping *leader, *next_member;
    size_t reference_count, holder_count;
    size_t dynamic_count; /* the part of reference_count that OpenACC's `enter data` added */
    uint64_t visit_serial;
    struct kmp_queue *async_user; /* the last asynchronous queue whose kernel used it */
    struct kmp_queue *writer;
    uint64_t writer_serial;
    enum kmp_mapping_origin origin;
    bool is_removed;

    bool is_private;       /* only the construct that created it has found it */
    bool has_null_pointer; /* a descriptor whose array may not be on the device yet */
};

/* The device's pointer to a link variable, which is set when the variable is mapped. */
struct kmp_link {
    struct kmp_interval host;
    char *pointer_address;
};

KMP_INLINE struct kmp_mapping *kmp_mapping_find(const struct kmp_device *device, const void *host,
                                                size_t size)
{
    return (struct kmp_mapping *)kmp_interval_find(device->mappings, host, size);
}

struct kmp_mapping *kmp_mapping_find_by_address(struct kmp_device *device, const void *address,
                                                size_t size);

/* `host` may be outside the mapping. */
KMP_INLINE char *kmp_mapping_translate(const struct kmp_mapping *mapping, const void *host)
{
    return (char *)((uintptr_t)mapping->address + ((uintptr_t)host - mapping->host.start));
}

/* Takes over a reference to `storage`, which may be nullptr. */
struct kmp_mapping *kmp_mapping_create(struct kmp_target *target, const void *host, size_t size,
                                       char *address, struct kmp_storage *storage,
                                       enum kmp_mapping_origin origin);
/* Removes the group of `leader` from the table. */
void kmp_mapping_remove(struct kmp_target *target, struct kmp_mapping *leader);
void kmp_mapping_drop_holder(struct kmp_target *target, struct kmp_mapping *leader);

/* Call it for each mapping that a target finds. Orders its later work after the writes of other
 * queues to `mapping`. */
void kmp_mapping_synchronize(struct kmp_target *target, struct kmp_mapping *mapping);

/* These copy a part of the mapping. OpenMP omits the attached pointers. */
void kmp_mapping_upload(struct kmp_target *target, struct kmp_mapping *mapping, char *host,
                        size_t size);
void kmp_mapping_download(struct kmp_target *target, struct kmp_mapping *mapping, char *host,
                          size_t size);

/* These change the device's copy of the pointer at `host`. */
void kmp_mapping_set_pointer(struct kmp_target *target, struct kmp_mapping *mapping,
                             const void *host, const void *value);
void kmp_mapping_attach(struct kmp_target *target, struct kmp_mapping *mapping, const void *host,
                        const void *value);
/* These return false if the pointer is not attached. */
bool kmp_mapping_try_add_attachment(struct kmp_mapping *mapping, const void *host);
bool kmp_mapping_try_detach(struct kmp_target *target, struct kmp_mapping *mapping,
                            const void *host, bool is_final);

#endif

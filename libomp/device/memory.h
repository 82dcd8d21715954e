/* The routines that allocate device memory, and query or change the mapping table. */
#ifndef KMP_DEVICE_MEMORY_H
#define KMP_DEVICE_MEMORY_H

#include "base/base.h"

struct kmp_device;
struct kmp_target;

/* Completes a routine's `target`, whose device may be nullptr. */
void kmp_device_prepare_routine(struct kmp_target *target, struct kmp_call_site site);

/* Returns nullptr if `size` is 0 or device memory is exhausted. */
void *kmp_device_allocate(struct kmp_device *device, size_t size, struct kmp_call_site site);
/* Fails unless `address` is nullptr or a result of kmp_device_allocate. */
void kmp_device_free(struct kmp_device *device, void *address, struct kmp_call_site site);
/* Whether the range starts in a result of kmp_device_allocate, and ends outside it. */
bool kmp_device_exceeds_allocation(struct kmp_device *device, const void *address, size_t size);
/* Returns the cached memory to the driver, and then the size of the free memory. */
size_t kmp_device_release_cache(struct kmp_device *device);

/* A copy of a mapping's bounds. `size` is 0 if there is none. */
struct kmp_mapping_bounds {
    char *host, *address;
    size_t size;
    bool is_declared;
};

/* The first mapping that overlaps a host range, or a range on the device. */
struct kmp_mapping_bounds kmp_device_find_host_range(struct kmp_device *device, const void *host,
                                                     size_t size);
struct kmp_mapping_bounds kmp_device_find_device_range(struct kmp_device *device,
                                                       const void *address, size_t size);
/* Returns nullptr unless the whole range is mapped. `size` is not 0. */
void *kmp_device_translate(struct kmp_device *device, const void *host, size_t size);

/* Returns false if `host` is already mapped in another way. */
bool kmp_device_try_associate(struct kmp_device *device, const void *host, size_t size,
                              void *address, struct kmp_call_site site);
/* Returns false unless `host` is the start of an associated range. */
bool kmp_device_try_disassociate(struct kmp_device *device, const void *host,
                                 struct kmp_call_site site);

#endif

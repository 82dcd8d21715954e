/* A cache of device allocations, so that a repeated construct does not call the driver's allocator.
 * Every function requires the device's lock. */
#ifndef KMP_DEVICE_POOL_H
#define KMP_DEVICE_POOL_H

#include "device/types.h"

/* Returns storage with one reference, or nullptr if device memory is exhausted. */
struct kmp_storage *kmp_storage_try_allocate(struct kmp_device *device, size_t size);
/* Fails instead, and names `purpose`. */
struct kmp_storage *kmp_storage_allocate(struct kmp_device *device, size_t size,
                                         const char *purpose);
/* No enqueued work may still use `storage`: see kmp_queue_release_storage. */
void kmp_storage_free(struct kmp_device *device, struct kmp_storage *storage);
/* Waits for the device, and returns all unused memory to the driver. */
void kmp_storage_trim(struct kmp_device *device);

#endif

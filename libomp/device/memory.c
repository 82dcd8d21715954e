#include "device/memory.h"

#include "device/events.h"
#include "device/failure.h"
#include "device/mapping.h"
#include "device/pool.h"
#include "device/queue.h"

void kmp_device_prepare_routine(struct kmp_target *target, struct kmp_call_site site)
{
    target->action = KMP_TARGET_ROUTINE;
    target->site = site;
    if (target->device)
        KMP_IF_TOOL(kmp_device_on_encounter(target));
}

static void begin_routine(struct kmp_target *target, struct kmp_device *device,
                          struct kmp_call_site site)
{
    *target = (struct kmp_target){.device = device};
    kmp_device_prepare_routine(target, site);
    kmp_queue_acquire(target);
}

void *kmp_device_allocate(struct kmp_device *device, size_t size, struct kmp_call_site site)
{
    struct kmp_target target;
    begin_routine(&target, device, site);
    struct kmp_storage *storage = size ? kmp_storage_try_allocate(device, size) : nullptr;
    char *address = storage ? storage->address : nullptr;
    if (storage) {
        kmp_interval_insert(&device->allocations, &storage->range, address, size);
        KMP_IF_TOOL(
            kmp_device_on_allocation(&target, ompt_target_data_alloc, nullptr, address, size));
    }
    kmp_queue_release(&target);
    return address;
}

void kmp_device_free(struct kmp_device *device, void *address, struct kmp_call_site site)
{
    if (!address)
        return;
    struct kmp_target target;
    begin_routine(&target, device, site);
    struct kmp_storage *storage =
        (struct kmp_storage *)kmp_interval_find(device->allocations, address, 1);
    if (!storage || storage->address != address)
        kmp_device_fail("invalid device address: cannot free %p, which is not an allocation on "
                        "device %d",
                        address, device->number);
    KMP_IF_TOOL(kmp_device_on_allocation(&target, ompt_target_data_delete, nullptr, address,
                                         kmp_interval_get_size(&storage->range)));
    kmp_interval_remove(&device->allocations, &storage->range);
    kmp_queue_order_after_async(&target);
    kmp_queue_release_storage(&target, storage);
    kmp_queue_release(&target);
}

bool kmp_device_exceeds_allocation(struct kmp_device *device, const void *address, size_t size)
{
    kmp_lock_acquire(&device->lock);
    const struct kmp_interval *allocation = kmp_interval_find(device->allocations, address, 1);
    bool exceeds = allocation && !kmp_interval_contains(allocation, address, size);
    kmp_lock_release(&device->lock);
    return exceeds;
}

size_t kmp_device_release_cache(struct kmp_device *device)
{
    kmp_lock_acquire(&device->lock);
    size_t free_size = 0;
    if (device->gpu) {
        kmp_storage_trim(device);
        free_size = kmp_gpu_get_free_size();
    }
    kmp_lock_release(&device->lock);
    return free_size;
}

static struct kmp_mapping_bounds find_range(struct kmp_device *device, const void *start,
                                            size_t size, bool is_on_device)
{
    struct kmp_mapping_bounds bounds = {};
    kmp_lock_acquire(&device->lock);
    struct kmp_mapping *mapping = is_on_device ? kmp_mapping_find_by_address(device, start, size)
                                               : kmp_mapping_find(device, start, size);
    if (mapping) {
        mapping->is_private = false;
        bounds = (struct kmp_mapping_bounds){(char *)mapping->host.start, mapping->address,
                                             kmp_interval_get_size(&mapping->host),
                                             mapping->origin == KMP_MAPPED_BY_IMAGE};
    }
    kmp_lock_release(&device->lock);
    return bounds;
}

struct kmp_mapping_bounds kmp_device_find_host_range(struct kmp_device *device, const void *host,
                                                     size_t size)
{
    return find_range(device, host, size, false);
}

struct kmp_mapping_bounds kmp_device_find_device_range(struct kmp_device *device,
                                                       const void *address, size_t size)
{
    return find_range(device, address, size, true);
}

void *kmp_device_translate(struct kmp_device *device, const void *host, size_t size)
{
    struct kmp_mapping_bounds bounds = find_range(device, host, size, false);
    size_t offset = (uintptr_t)host - (uintptr_t)bounds.host;
    return offset < bounds.size && size <= bounds.size - offset ? bounds.address + offset : nullptr;
}

bool kmp_device_try_associate(struct kmp_device *device, const void *host, size_t size,
                              void *address, struct kmp_call_site site)
{
    struct kmp_target target;
    begin_routine(&target, device, site);
    struct kmp_mapping *mapping = kmp_mapping_find(device, host, size);
    if (!mapping && size)
        mapping = kmp_mapping_create(&target, host, size, address, nullptr, KMP_MAPPED_BY_PROGRAM);
    bool is_associated = mapping && kmp_interval_contains(&mapping->host, host, size) &&
                         kmp_mapping_translate(mapping, host) == address;
    kmp_queue_release(&target);
    return is_associated;
}

bool kmp_device_try_disassociate(struct kmp_device *device, const void *host,
                                 struct kmp_call_site site)
{
    struct kmp_target target;
    begin_routine(&target, device, site);
    struct kmp_mapping *mapping = kmp_mapping_find(device, host, 1);
    bool is_associated = mapping && mapping->origin == KMP_MAPPED_BY_PROGRAM &&
                         mapping->host.start == (uintptr_t)host;
    if (is_associated)
        kmp_mapping_remove(&target, mapping);
    kmp_queue_release(&target);
    return is_associated;
}

#include "device/pool.h"

#include "base/heap.h"
#include "device/failure.h"
#include "device/queue.h"

#include <stdlib.h>

/* Other libraries and processes cannot use cached memory, so it is at most this part of the whole.
 */
constexpr size_t CACHE_DIVISOR = 16;
constexpr unsigned STEP_BITS = 3;

struct size_class {
    size_t index, size;
};

/* Rounds `size` up by at most an eighth. */
static struct size_class get_size_class(size_t size)
{
    size_t last = KMP_MAX(size, KMP_GPU_ALIGNMENT) - 1;
    unsigned shift = 63 - (unsigned)__builtin_clzll(last) - STEP_BITS;
    return (struct size_class){(shift << STEP_BITS) + (last >> shift), ((last >> shift) + 1)
                                                                           << shift};
}

static size_t get_cache_limit(const struct kmp_device *device)
{
    return device->properties.memory_size / CACHE_DIVISOR;
}

static void destroy_storage(struct kmp_storage *storage)
{
    kmp_gpu_free(storage->address);
    free(storage);
}

static void empty_cache(struct kmp_device *device)
{
    for (size_t i = 0; i < KMP_SIZE_CLASS_COUNT; i++)
        while (device->free_lists[i]) {
            struct kmp_storage *storage = device->free_lists[i];
            device->free_lists[i] = storage->next;
            destroy_storage(storage);
        }
    device->cached_size = 0;
}

void kmp_storage_trim(struct kmp_device *device)
{
    (void)kmp_gpu_try_synchronize(device->gpu);
    for (struct kmp_queue *queue = device->queues; queue; queue = queue->next)
        kmp_queue_free_retired(device, queue);
    if (device->shared_stacks)
        destroy_storage(device->shared_stacks);
    device->shared_stacks = nullptr;
    empty_cache(device);
}

struct kmp_storage *kmp_storage_try_allocate(struct kmp_device *device, size_t size)
{
    size_t allocated_size = size;
    if (size <= get_cache_limit(device)) {
        struct size_class class = get_size_class(size);
        struct kmp_storage *storage = device->free_lists[class.index];
        if (storage) {
            device->free_lists[class.index] = storage->next;
            device->cached_size -= storage->size;
            storage->reference_count = 1;
            return storage;
        }
        allocated_size = class.size;
    }
    char *address = kmp_gpu_try_allocate(allocated_size);
    if (!address) {
        kmp_storage_trim(device);
        allocated_size = KMP_MAX(size, 1);
        address = kmp_gpu_try_allocate(allocated_size);
    }
    if (!address)
        return nullptr;
    struct kmp_storage *storage = kmp_heap_reallocate(nullptr, 1, sizeof *storage);
    *storage =
        (struct kmp_storage){.address = address, .size = allocated_size, .reference_count = 1};
    return storage;
}

struct kmp_storage *kmp_storage_allocate(struct kmp_device *device, size_t size,
                                         const char *purpose)
{
    struct kmp_storage *storage = kmp_storage_try_allocate(device, size);
    if (!storage)
        kmp_device_fail("out of memory on device %d: cannot allocate %zu bytes for %s; %zu of %zu "
                        "bytes are free",
                        device->number, size, purpose, kmp_gpu_get_free_size(),
                        device->properties.memory_size);
    return storage;
}

void kmp_storage_free(struct kmp_device *device, struct kmp_storage *storage)
{
    struct size_class class = get_size_class(storage->size);
    if (storage->size > get_cache_limit(device) || storage->size != class.size) {
        destroy_storage(storage);
        return;
    }
    if (device->cached_size + storage->size > get_cache_limit(device))
        empty_cache(device);
    storage->next = device->free_lists[class.index];
    device->free_lists[class.index] = storage;
    device->cached_size += storage->size;
}

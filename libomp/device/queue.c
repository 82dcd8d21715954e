#include "device/queue.h"

#include "base/heap.h"
#include "device/events.h"
#include "device/pool.h"

#include <string.h>

constexpr size_t STAGING_SIZE = (size_t)256 << 10;
/* An asynchronous queue that the program never waits for is waited for at these limits. */
constexpr size_t MAX_PENDING_STAGED_SIZE = STAGING_SIZE / 2;
constexpr size_t MAX_RETIRED_SIZE = (size_t)64 << 20;

static_assert(KMP_MAX_BLOCK_SIZE + MAX_PENDING_STAGED_SIZE <= STAGING_SIZE);

/* A download in the staging buffer. */
struct kmp_delivery {
    struct kmp_delivery *next;
    void *host;
    const char *address;
    size_t size;
    char bytes[];
};

struct numbered_queue {
    struct kmp_interval range;
    struct kmp_queue queue;
};

static void init_queue(struct kmp_device *device, struct kmp_queue *queue, bool has_own_stream)
{
    queue->stream = has_own_stream ? kmp_gpu_create_stream() : nullptr;
    queue->staging = kmp_gpu_allocate_pinned(STAGING_SIZE);
    queue->next = device->queues;
    device->queues = queue;
}

struct kmp_queue *kmp_queue_find_numbered(struct kmp_device *device, int number, bool creates)
{
    const void *key = (const void *)((uintptr_t)number - (uintptr_t)KMP_SYNC_QUEUE);
    struct numbered_queue *entry =
        (struct numbered_queue *)kmp_interval_find(device->numbered_queues, key, 1);
    if (!entry && creates) {
        entry = kmp_heap_allocate_zeroed(1, sizeof *entry);
        entry->queue.is_shared = true;
        entry->queue.is_async = number != KMP_SYNC_QUEUE;
        init_queue(device, &entry->queue, entry->queue.is_async);
        kmp_interval_insert(&device->numbered_queues, &entry->range, key, 1);
    }
    return entry ? &entry->queue : nullptr;
}

void kmp_queue_lock_shared(struct kmp_device *device, struct kmp_queue *queue)
{
    kmp_lock_release(&device->lock);
    kmp_lock_acquire(&queue->lock);
    kmp_lock_acquire(&device->lock);
}

void kmp_queue_acquire(struct kmp_target *target)
{
    struct kmp_device *device = target->device;
    kmp_lock_acquire(&device->lock);
    kmp_gpu_select(device->gpu);
    struct kmp_queue *queue = device->free_queues;
    if (target->is_openacc) {
        queue = kmp_queue_find_numbered(device, target->queue_number, true);
        kmp_queue_lock_shared(device, queue);
    } else if (queue) {
        device->free_queues = queue->next_free;
    } else {
        queue = kmp_heap_allocate_zeroed(1, sizeof *queue);
        init_queue(device, queue, true);
    }
    target->queue = queue;
}

void kmp_queue_release(struct kmp_target *target)
{
    struct kmp_device *device = target->device;
    struct kmp_queue *queue = target->queue;
    if (queue->is_busy &&
        (!queue->is_async || queue->deliveries || queue->staged_size > MAX_PENDING_STAGED_SIZE ||
         queue->retired_size > MAX_RETIRED_SIZE))
        kmp_queue_wait_unlocked(target);
    if (!queue->is_busy)
        queue->staged_size = 0;
    if (queue->is_shared) {
        kmp_lock_release(&queue->lock);
    } else {
        queue->next_free = device->free_queues;
        device->free_queues = queue;
    }
    target->queue = nullptr;
    kmp_lock_release(&device->lock);
}

static void deliver(struct kmp_target *target, void *host, const char *address, const char *bytes,
                    size_t size)
{
    KMP_IF_TOOL(kmp_device_on_download(target, ompt_scope_begin, host, address, size));
    memcpy(host, bytes, size);
    KMP_IF_TOOL(kmp_device_on_download(target, ompt_scope_end, host, address, size));
}

void kmp_queue_complete(struct kmp_target *target)
{
    struct kmp_queue *queue = target->queue;
    for (struct kmp_delivery *delivery = queue->deliveries; delivery; delivery = delivery->next)
        deliver(target, delivery->host, delivery->address, delivery->bytes, delivery->size);
    queue->deliveries = nullptr;
    if (!target->block.mirror)
        queue->staged_size = 0;
    queue->is_busy = false;
    queue->kernel_key = 0;
    queue->serial++;
    kmp_queue_free_retired(target->device, queue);
}

void kmp_queue_wait(struct kmp_target *target)
{
    kmp_gpu_synchronize(target->queue->stream);
    kmp_queue_complete(target);
}

void kmp_queue_wait_unlocked(struct kmp_target *target)
{
    kmp_lock_release(&target->device->lock);
    kmp_gpu_synchronize(target->queue->stream);
    kmp_lock_acquire(&target->device->lock);
    kmp_queue_complete(target);
}

void kmp_queue_order_after(struct kmp_device *device, struct kmp_queue *queue,
                           const struct kmp_queue *earlier)
{
    if (queue == earlier)
        return;
    if (!device->event)
        device->event = kmp_gpu_create_event();
    kmp_gpu_record_event(device->event, earlier->stream);
    kmp_gpu_order_after_event(queue->stream, device->event);
    queue->is_busy = true;
}

void kmp_queue_order_after_async(struct kmp_target *target)
{
    for (const struct kmp_queue *queue = target->device->queues; queue; queue = queue->next)
        if (queue->is_async && queue->is_busy)
            kmp_queue_order_after(target->device, target->queue, queue);
}

void kmp_queue_release_storage(struct kmp_target *target, struct kmp_storage *storage)
{
    struct kmp_queue *queue = target->queue;
    if (!storage || --storage->reference_count > 0)
        return;
    if (!queue->is_busy) {
        kmp_storage_free(target->device, storage);
        return;
    }
    storage->next = queue->retired;
    queue->retired = storage;
    queue->retired_size += storage->size;
}

void kmp_queue_free_retired(struct kmp_device *device, struct kmp_queue *queue)
{
    while (queue->retired) {
        struct kmp_storage *storage = queue->retired;
        queue->retired = storage->next;
        kmp_storage_free(device, storage);
    }
    queue->retired_size = 0;
}

char *kmp_queue_try_stage(struct kmp_queue *queue, size_t size)
{
    if (size > STAGING_SIZE - queue->staged_size)
        return nullptr;
    char *bytes = queue->staging + queue->staged_size;
    queue->staged_size += kmp_round_up(size, KMP_CACHE_LINE_SIZE);
    return bytes;
}

/* Returns the offset of `address` in the target's block, or SIZE_MAX if it has no mirror there. */
static size_t get_mirror_offset(const struct kmp_target *target, const char *address)
{
    if (!target->block.mirror)
        return SIZE_MAX;
    size_t offset = (uintptr_t)address - (uintptr_t)target->block.storage->address;
    return offset < target->block.capacity ? offset : SIZE_MAX;
}

void kmp_queue_write(struct kmp_target *target, char *address, const void *source, size_t size)
{
    size_t offset = get_mirror_offset(target, address);
    if (offset < target->block.used_size) {
        memcpy(target->block.mirror + offset, source, size);
        target->block.dirty_size = KMP_MAX(target->block.dirty_size, offset + size);
        return;
    }
    struct kmp_queue *queue = target->queue;
    char *staged = size <= KMP_MAX_STAGED_SIZE ? kmp_queue_try_stage(queue, size) : nullptr;
    kmp_gpu_upload(queue->stream, address, staged ? memcpy(staged, source, size) : source, size);
    queue->is_busy = true;
}

void kmp_queue_upload(struct kmp_target *target, char *address, const void *host, size_t size)
{
    KMP_IF_TOOL(kmp_device_on_upload(target, ompt_scope_begin, host, address, size));
    kmp_queue_write(target, address, host, size);
    KMP_IF_TOOL(if (size > KMP_MAX_STAGED_SIZE) kmp_gpu_synchronize(target->queue->stream);
                kmp_device_on_upload(target, ompt_scope_end, host, address, size));
}

void kmp_queue_download(struct kmp_target *target, void *host, const char *address, size_t size,
                        bool may_be_fetched)
{
    struct kmp_queue *queue = target->queue;
    size_t offset = get_mirror_offset(target, address);
    if (may_be_fetched && offset >= target->block.fetched_start &&
        offset < target->block.fetched_end) {
        deliver(target, host, address, target->block.mirror + offset, size);
        return;
    }
    struct kmp_delivery *delivery =
        size <= KMP_MAX_STAGED_SIZE
            ? (struct kmp_delivery *)(void *)kmp_queue_try_stage(queue, sizeof *delivery + size)
            : nullptr;
    queue->is_busy = true;
    if (delivery) {
        *delivery = (struct kmp_delivery){queue->deliveries, host, address, size};
        queue->deliveries = delivery;
        kmp_gpu_download(queue->stream, delivery->bytes, address, size);
        return;
    }
    KMP_IF_TOOL(kmp_device_on_download(target, ompt_scope_begin, host, address, size));
    kmp_gpu_download(queue->stream, host, address, size);
    kmp_gpu_synchronize(queue->stream);
    KMP_IF_TOOL(kmp_device_on_download(target, ompt_scope_end, host, address, size));
    kmp_queue_complete(target);
}

void kmp_queue_flush_block(struct kmp_target *target)
{
    if (target->block.dirty_size) {
        kmp_gpu_upload(target->queue->stream, target->block.storage->address, target->block.mirror,
                       target->block.dirty_size);
        target->queue->is_busy = true;
    }
    target->block.used_size = 0;
}

void kmp_queue_fetch_block(struct kmp_target *target)
{
    size_t start = target->block.fetched_start;
    if (target->block.fetched_end)
        kmp_gpu_download(target->queue->stream, target->block.mirror + start,
                         target->block.storage->address + start, target->block.fetched_end - start);
}

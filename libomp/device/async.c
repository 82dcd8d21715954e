#include "device/async.h"

#include "device/queue.h"

/* Returns the next asynchronous queue that `number` selects, or the first if `previous` is nullptr.
 * Queues are only added at the head of the list, so the lock may be released between calls. */
static struct kmp_queue *find_next_queue(struct kmp_device *device, int number,
                                         const struct kmp_queue *previous)
{
    if (number != KMP_ALL_QUEUES)
        return previous || number == KMP_SYNC_QUEUE
                   ? nullptr
                   : kmp_queue_find_numbered(device, number, false);
    struct kmp_queue *queue = previous ? previous->next : device->queues;
    while (queue && !queue->is_async)
        queue = queue->next;
    return queue;
}

bool kmp_async_is_idle(struct kmp_device *device, int number)
{
    kmp_lock_acquire(&device->lock);
    kmp_gpu_select(device->gpu);
    const struct kmp_queue *queue = find_next_queue(device, number, nullptr);
    while (queue && kmp_gpu_is_idle(queue->stream))
        queue = find_next_queue(device, number, queue);
    kmp_lock_release(&device->lock);
    return !queue;
}

/* On return, the caller has the queue's lock and the device's. */
static void wait_for_queue(struct kmp_device *device, struct kmp_queue *queue)
{
    kmp_queue_lock_shared(device, queue);
    kmp_queue_wait_unlocked(&(struct kmp_target){.device = device, .queue = queue});
}

void kmp_async_wait(struct kmp_device *device, int number, int waiter)
{
    kmp_lock_acquire(&device->lock);
    kmp_gpu_select(device->gpu);
    for (struct kmp_queue *queue = find_next_queue(device, number, nullptr); queue;
         queue = find_next_queue(device, number, queue)) {
        if (waiter != KMP_SYNC_QUEUE) {
            kmp_queue_order_after(device, kmp_queue_find_numbered(device, waiter, true), queue);
        } else {
            wait_for_queue(device, queue);
            kmp_lock_release(&queue->lock);
        }
    }
    kmp_lock_release(&device->lock);
}

struct kmp_gpu_stream *kmp_async_find_stream(struct kmp_device *device, int number)
{
    kmp_lock_acquire(&device->lock);
    const struct kmp_queue *queue = find_next_queue(device, number, nullptr);
    struct kmp_gpu_stream *stream = queue ? queue->stream : nullptr;
    kmp_lock_release(&device->lock);
    return stream;
}

void kmp_async_set_stream(struct kmp_device *device, int number, struct kmp_gpu_stream *stream)
{
    kmp_lock_acquire(&device->lock);
    kmp_gpu_select(device->gpu);
    struct kmp_queue *queue = kmp_queue_find_numbered(device, number, true);
    wait_for_queue(device, queue);
    queue->stream = stream;
    kmp_lock_release(&queue->lock);
    kmp_lock_release(&device->lock);
}

/* Waiting for OpenACC's numbered queues. */
#ifndef KMP_DEVICE_ASYNC_H
#define KMP_DEVICE_ASYNC_H

#include "device/types.h"

constexpr int KMP_ALL_QUEUES = INT_MIN;

/* `number` may be KMP_ALL_QUEUES. */
bool kmp_async_is_idle(struct kmp_device *device, int number);
/* Orders the queue `waiter` after the work that is now in the queue `number`, which may be
 * KMP_ALL_QUEUES. If `waiter` is KMP_SYNC_QUEUE, the calling thread waits. */
void kmp_async_wait(struct kmp_device *device, int number, int waiter);

/* Returns nullptr if the queue has not been used. */
struct kmp_gpu_stream *kmp_async_find_stream(struct kmp_device *device, int number);
/* Makes the queue use the program's `stream`, after its earlier work. */
void kmp_async_set_stream(struct kmp_device *device, int number, struct kmp_gpu_stream *stream);

#endif

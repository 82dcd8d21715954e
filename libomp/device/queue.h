/* Queues, and the copies that a construct enqueues in one.
 *
 * An OpenMP construct has a queue to itself until it is complete, so the constructs of different
 * threads overlap. OpenACC's queues are numbered and shared. Its synchronous one is the default
 * stream, as in libgomp. Invariants:
 *
 * - Staged bytes and retired storage are reused only after a wait for their queue.
 * - A queue that is free is not busy.
 * - Downloads are delivered to the host before their construct releases its queue.
 *
 * Every function requires the device's lock, unless it says otherwise. */
#ifndef KMP_DEVICE_QUEUE_H
#define KMP_DEVICE_QUEUE_H

#include "device/types.h"

/* The largest item that goes through the staging buffer. The driver stages larger ones itself. */
constexpr size_t KMP_MAX_STAGED_SIZE = (size_t)32 << 10;
constexpr size_t KMP_MAX_BLOCK_SIZE = (size_t)96 << 10;

/* Takes the device's lock, selects the GPU, and gives `target` its queue. */
void kmp_queue_acquire(struct kmp_target *target);
/* Waits unless the queue is asynchronous, and releases the queue and the device's lock. */
void kmp_queue_release(struct kmp_target *target);

/* Waits for the queue, and delivers its downloads. */
void kmp_queue_wait(struct kmp_target *target);
/* The same, without holding the device's lock during the wait. */
void kmp_queue_wait_unlocked(struct kmp_target *target);
/* The part of kmp_queue_wait that follows the wait. */
void kmp_queue_complete(struct kmp_target *target);
/* Later work in `queue` starts after the work that is now in `earlier`. */
void kmp_queue_order_after(struct kmp_device *device, struct kmp_queue *queue,
                           const struct kmp_queue *earlier);

/* Call it before releasing storage that an asynchronous queue may still use. The driver's own
 * deallocation would wait for that queue. */
void kmp_queue_order_after_async(struct kmp_target *target);

/* Returns OpenACC's queue `number`. If it does not exist and `creates` is false, returns nullptr.
 */
struct kmp_queue *kmp_queue_find_numbered(struct kmp_device *device, int number, bool creates);

/* Takes the lock of an OpenACC queue. Releases the device's lock meanwhile. */
void kmp_queue_lock_shared(struct kmp_device *device, struct kmp_queue *queue);

/* Drops a reference. The storage is reused once the queue's work is complete. */
void kmp_queue_release_storage(struct kmp_target *target, struct kmp_storage *storage);
void kmp_queue_free_retired(struct kmp_device *device, struct kmp_queue *queue);

/* Returns `size` bytes of the staging buffer, or nullptr if it is full. */
char *kmp_queue_try_stage(struct kmp_queue *queue, size_t size);
/* Writes the runtime's own bytes. `source` may be reused on return. */
void kmp_queue_write(struct kmp_target *target, char *address, const void *source, size_t size);
/* These copy the program's data, and report it to a tool. */
void kmp_queue_upload(struct kmp_target *target, char *address, const void *host, size_t size);
/* If `may_be_fetched`, the bytes have not changed since kmp_queue_fetch_block. */
void kmp_queue_download(struct kmp_target *target, void *host, const char *address, size_t size,
                        bool may_be_fetched);

/* Uploads the mirror of the target's block. Later writes go to the device. */
void kmp_queue_flush_block(struct kmp_target *target);
/* Enqueues the download of the block's fetched range to its mirror. */
void kmp_queue_fetch_block(struct kmp_target *target);

#endif

/* A parking lot: kmp_port_sleep and kmp_port_wake without a futex, as wait queues hashed by
 * address.
 *
 * A waiter is on its thread's stack, and has two states:
 * - queued: `word` is the address that it waits on, and it is linked in that address's bucket;
 * - dequeued, by a waking thread or by itself on a timeout or spurious wake-up: `word` is nullptr.
 *
 * Invariants:
 * - A queue and its waiters are accessed only under the bucket's mutex.
 * - A waiter is dequeued before kmp_port_sleep returns.
 * - No wake-up is lost. The waiter tests the word and enqueues itself under the mutex, and the
 *   waking thread changes the word before it takes the mutex. So either the waiter sees the new
 *   value or the waking thread finds the waiter. */
#include "port/internal.h"

#include <time.h>

static constexpr unsigned BUCKET_BITS = 8;
/* Keeps the deadline within a 32-bit time_t. The contract allows an early return. */
static constexpr uint64_t MAX_SLEEP_NS = 3600 * KMP_NS_PER_SECOND;

struct waiter {
    struct waiter *next, *previous;
    const void *word; /* nullptr once dequeued */
    pthread_cond_t condition;
};

static struct bucket {
    KMP_CACHE_ALIGNED pthread_mutex_t mutex;
    struct waiter queue; /* sentinel of a circular list, in FIFO order */
} buckets[1 << BUCKET_BITS];

static pthread_condattr_t monotonic_attributes;

static void initialize_buckets(void)
{
    (void)pthread_condattr_init(&monotonic_attributes);
    (void)pthread_condattr_setclock(&monotonic_attributes, CLOCK_MONOTONIC);
    for (struct bucket *bucket = buckets; bucket < buckets + KMP_ARRAY_LENGTH(buckets); bucket++) {
        *bucket = (struct bucket){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .queue = {.next = &bucket->queue, .previous = &bucket->queue}};
    }
}

static struct bucket *lock_bucket(const void *word)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, initialize_buckets);

    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (uintptr_t)word * golden_ratio;
    struct bucket *bucket = &buckets[hash >> (sizeof hash * CHAR_BIT - BUCKET_BITS)];
    (void)pthread_mutex_lock(&bucket->mutex);
    return bucket;
}

static void dequeue_waiter(struct waiter *waiter)
{
    KMP_ASSERT(waiter->word);
    KMP_ASSERT(waiter->previous->next == waiter && waiter->next->previous == waiter);
    waiter->previous->next = waiter->next;
    waiter->next->previous = waiter->previous;
    waiter->word = nullptr;
}

static void wait_for_signal(struct bucket *bucket, struct waiter *self, uint64_t timeout_ns)
{
    if (timeout_ns == KMP_NO_TIMEOUT) {
        (void)pthread_cond_wait(&self->condition, &bucket->mutex);
        return;
    }
    uint64_t deadline_ns = kmp_port_get_time_ns() + KMP_MIN(timeout_ns, MAX_SLEEP_NS);
    struct timespec deadline = {.tv_sec = (time_t)(deadline_ns / KMP_NS_PER_SECOND),
                                .tv_nsec = (long)(deadline_ns % KMP_NS_PER_SECOND)};
    (void)pthread_cond_timedwait(&self->condition, &bucket->mutex, &deadline);
}

void kmp_port_sleep(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    KMP_PRESERVE_ERRNO;
    /* A thread cancelled in the wait would leave the bucket locked. */
    int cancel_state;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct bucket *bucket = lock_bucket(word);
    if (atomic_load_explicit(word, memory_order_relaxed) == expected) {
        KMP_ASSERT(bucket->queue.previous->next == &bucket->queue);
        struct waiter self = {
            .next = &bucket->queue, .previous = bucket->queue.previous, .word = word};
        self.previous->next = self.next->previous = &self;
        (void)pthread_cond_init(&self.condition, &monotonic_attributes);
        wait_for_signal(bucket, &self, timeout_ns);
        if (self.word)
            dequeue_waiter(&self);
        KMP_ASSERT(bucket->queue.next != &self && bucket->queue.previous != &self);
        (void)pthread_cond_destroy(&self.condition);
    }
    (void)pthread_mutex_unlock(&bucket->mutex);
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
}

void kmp_port_wake(_Atomic uint32_t *word, bool wake_all)
{
    KMP_PRESERVE_ERRNO;
    struct bucket *bucket = lock_bucket(word);
    for (struct waiter *waiter = bucket->queue.next; waiter != &bucket->queue;
         waiter = waiter->next) {
        if (waiter->word != word)
            continue;
        dequeue_waiter(waiter);
        (void)pthread_cond_signal(&waiter->condition);
        if (!wake_all)
            break;
    }
    (void)pthread_mutex_unlock(&bucket->mutex);
}

void kmp_port_reset_in_child(void)
{
    initialize_buckets();
}

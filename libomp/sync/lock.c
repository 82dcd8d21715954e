/* A waiter spins, in the queues of sync/lock_queue.h if many CPUs may compete. When the wait policy
 * ends the spin, it blocks on the word. If it is still waiting STARVATION_NS later, it requests a
 * hand-off and blocks on an event count instead, so that the hand-off wakes only starving threads.
 *
 * Waiting is bounded: while a thread starves, the lock goes only to starving threads, and those
 * that are blocked on the word stay there. Otherwise each release wakes the oldest of them. */
#include "sync/lock.h"

#include "settings/settings.h"
#include "sync/lock_queue.h"
#include "sync/wait.h"

/* Each poll takes the word's cache line from the holder, so polls back off exponentially
 * (lock-contended on two cores). The first waiter of the queues is the only poller. */
constexpr uint32_t INITIAL_BACKOFF_SPINS = 16;
constexpr uint32_t MAX_BACKOFF_SPINS = 128;
constexpr uint32_t QUEUED_BACKOFF_SPINS = 1;
/* With fewer workers, polling costs fewer cache misses than the queues (critical, 4 threads). */
constexpr uint32_t MIN_QUEUED_WORKER_COUNT = 6;
/* A queued waiter leaves if the lock stays free for IDLE_POLL_COUNT polls: a predecessor has lost
 * its CPU. It tests that after this many spins, and then at doubling intervals. */
constexpr uint32_t FIRST_IDLE_TEST_SPINS = 1024;
constexpr uint32_t IDLE_POLL_COUNT = 32;
/* Ends the spin under any wait policy, since only blocked threads are served in order. */
constexpr uint32_t MAX_SPIN_COUNT = 1 << 16;

/* A hand-off leaves the lock unused during a wake-up, so it must be rare (oversubscribed-lock). */
constexpr uint64_t STARVATION_NS = 2'000'000;
/* The requester of a hand-off may be stopped, or absent in a forked child. See also begin_blocking.
 */
constexpr uint64_t RETRY_TIMEOUT_NS = 100'000'000;

uint32_t kmp_fork_generation = 1;
struct kmp_lock_blocked_threads kmp_lock_blocked;

/* The starving threads of this process, on any lock. */
static _Atomic uint32_t starving_count;

struct waiter {
    struct kmp_lock *lock;
    uint32_t locked_word; /* what the thread stores to acquire the lock */
    uint32_t word;        /* as last read */
    uint32_t spin_count;
    bool is_starving;
    struct kmp_wait wait;
};

static uint32_t load_word(const struct kmp_lock *lock)
{
    return atomic_load_explicit(&lock->word, memory_order_relaxed);
}

static bool is_available(uint32_t word, bool is_starving)
{
    return word == 0 ||
           (word >> KMP_LOCK_TAG_SHIFT == 0 &&
            (is_starving || !atomic_load_explicit(&starving_count, memory_order_relaxed)));
}

/* If it fails, `waiter->word` is a value that the thread may not acquire. */
static bool try_acquire(struct waiter *waiter)
{
    uint32_t word = load_word(waiter->lock);
    while (is_available(word, waiter->is_starving)) {
        /* Acquires from kmp_lock_release and kmp_lock_release_slow. */
        if (atomic_compare_exchange_weak_explicit(
                &waiter->lock->word, &word, waiter->locked_word | (word & KMP_LOCK_HAS_WAITERS),
                memory_order_acquire, memory_order_relaxed))
            return true;
    }
    waiter->word = word;
    return false;
}

/* On a busy CPU, each yield may take a time slice, so a count of spins does not bound the time. */
static bool has_spun_too_long(struct waiter *waiter)
{
    return ++waiter->spin_count > MAX_SPIN_COUNT ||
           waiter->wait.next_yield_ns - waiter->wait.start_ns > STARVATION_NS;
}

/* Returns false if the thread should block instead. A yield ends the back-off. */
static bool try_back_off(struct waiter *waiter, uint32_t spin_count)
{
    do {
        if (has_spun_too_long(waiter) || !kmp_wait_try_spin(&waiter->wait)) {
            waiter->spin_count = MAX_SPIN_COUNT;
            return false;
        }
    } while (--spin_count && waiter->wait.spin_count);
    return true;
}

static bool try_acquire_spinning(struct waiter *waiter, uint32_t max_backoff_spins)
{
    uint32_t backoff_spins = INITIAL_BACKOFF_SPINS;
    while (!try_acquire(waiter)) {
        backoff_spins = KMP_MIN(backoff_spins, max_backoff_spins);
        if (!try_back_off(waiter, backoff_spins))
            return false;
        backoff_spins *= 2;
    }
    return true;
}

static bool is_idle(const struct kmp_lock *lock)
{
    for (uint32_t poll_count = 0; poll_count < IDLE_POLL_COUNT; poll_count++) {
        if (!is_available(load_word(lock), false))
            return false;
        kmp_port_relax_cpu();
    }
    return true;
}

static void wait_for_admission(struct waiter *waiter, struct kmp_lock_tickets *tickets)
{
    uint32_t next_test_spins = FIRST_IDLE_TEST_SPINS;
    while (!kmp_lock_queue_try_advance(tickets) && try_back_off(waiter, 1)) {
        if (waiter->spin_count < next_test_spins)
            continue;
        if (is_idle(waiter->lock))
            return;
        next_test_spins *= 2;
    }
}

static bool try_acquire_queued(struct waiter *waiter)
{
    struct kmp_lock_tickets tickets;
    kmp_lock_queue_enter(&tickets, waiter->lock);
    wait_for_admission(waiter, &tickets);
    bool is_acquired = try_acquire_spinning(waiter, QUEUED_BACKOFF_SPINS);
    kmp_lock_queue_leave(&tickets);
    return is_acquired;
}

/* Fails if the word is no longer `waiter->word`. */
static bool try_set_flag(struct waiter *waiter, uint32_t flag)
{
    uint32_t expected = waiter->word;
    waiter->word |= flag;
    return atomic_compare_exchange_strong_explicit(&waiter->lock->word, &expected, waiter->word,
                                                   memory_order_relaxed, memory_order_relaxed);
}

/* A release that missed this increment has already executed its store. The delay lets that store
 * leave the processor's buffer. If it took longer, the waiter would find out at its timeout. */
static void begin_blocking(const struct kmp_lock *lock)
{
    atomic_fetch_add_explicit(&kmp_lock_blocked.count, 1, memory_order_seq_cst);
    for (uint32_t poll_count = 0; poll_count < IDLE_POLL_COUNT && load_word(lock); poll_count++)
        kmp_port_relax_cpu();
}

static bool try_acquire_blocking(struct waiter *waiter)
{
    uint64_t deadline_ns = kmp_port_get_time_ns() + STARVATION_NS;
    waiter->locked_word |= KMP_LOCK_HAS_WAITERS;
    while (!try_acquire(waiter)) {
        if (kmp_port_get_time_ns() >= deadline_ns)
            return false;
        if (try_set_flag(waiter, KMP_LOCK_HAS_WAITERS))
            kmp_wait_block_on_word(&waiter->wait, &waiter->lock->word, waiter->word,
                                   RETRY_TIMEOUT_NS);
    }
    return true;
}

static void acquire_by_handoff(struct waiter *waiter)
{
    struct kmp_eventcount *eventcount = kmp_eventcount_get_shared(waiter->lock, 0);
    waiter->is_starving = true;
    atomic_fetch_add_explicit(&starving_count, 1, memory_order_relaxed);
    for (;;) {
        uint32_t expected = kmp_eventcount_prepare_wait(eventcount);
        if (try_acquire(waiter))
            break;
        if (try_set_flag(waiter, KMP_LOCK_HANDOFF))
            kmp_wait_block_on_word(&waiter->wait, &eventcount->word, expected, RETRY_TIMEOUT_NS);
    }
    atomic_fetch_sub_explicit(&starving_count, 1, memory_order_relaxed);
}

/* Oversubscribed waiters would hold up their successors. */
static bool should_queue(void)
{
    uint32_t worker_count = atomic_load_explicit(&kmp_worker_count, memory_order_relaxed);
    return worker_count >= MIN_QUEUED_WORKER_COUNT && worker_count < kmp_settings.cpu_count;
}

void kmp_lock_acquire_slow(struct kmp_lock *lock, uint32_t tag)
{
    KMP_ASSERT(tag > 0 && tag <= UINT32_MAX >> KMP_LOCK_TAG_SHIFT);
    struct waiter waiter = {.lock = lock, .locked_word = tag << KMP_LOCK_TAG_SHIFT};
    bool is_acquired = should_queue() ? try_acquire_queued(&waiter)
                                      : try_acquire_spinning(&waiter, MAX_BACKOFF_SPINS);
    if (!is_acquired) {
        begin_blocking(lock);
        if (!try_acquire_blocking(&waiter))
            acquire_by_handoff(&waiter);
        atomic_fetch_sub_explicit(&kmp_lock_blocked.count, 1, memory_order_relaxed);
    }
    kmp_wait_end(&waiter.wait);
}

bool kmp_lock_test_and_acquire(struct kmp_lock *lock, uint32_t tag)
{
    return try_acquire(&(struct waiter){.lock = lock, .locked_word = tag << KMP_LOCK_TAG_SHIFT});
}

void kmp_lock_acquire_fork_safe(struct kmp_lock *lock)
{
    if (!kmp_lock_try_acquire(lock, kmp_fork_generation))
        kmp_lock_acquire_fork_safe_slow(lock);
}

void kmp_lock_acquire_fork_safe_slow(struct kmp_lock *lock)
{
    /* In the first process, skipping the load avoids taking the cache line from the holder. */
    uint32_t word = kmp_fork_generation > 1 ? load_word(lock) : 0;
    uint32_t tag = word >> KMP_LOCK_TAG_SHIFT;
    if (tag && tag != kmp_fork_generation)
        atomic_compare_exchange_strong_explicit(&lock->word, &word, 0, memory_order_relaxed,
                                                memory_order_relaxed);
    kmp_lock_acquire_slow(lock, kmp_fork_generation);
}

void kmp_lock_wake_waiters(struct kmp_lock *lock)
{
    kmp_fence_seq_cst();
    kmp_eventcount_notify_all(kmp_eventcount_get_shared(lock, 0));
    kmp_port_wake(&lock->word, false);
}

void kmp_lock_release_slow(struct kmp_lock *lock)
{
    /* A load would stall behind the acquisition, so this guesses the word. */
    uint32_t word = KMP_LOCK_DEFAULT_TAG << KMP_LOCK_TAG_SHIFT, released_word;
    /* Releases to the next holder's compare-and-swap, and is the event count's fence. */
    do {
        released_word = word & KMP_LOCK_HANDOFF ? word & KMP_LOCK_FLAGS : 0;
    } while (!atomic_compare_exchange_weak_explicit(&lock->word, &word, released_word,
                                                    memory_order_seq_cst, memory_order_relaxed));
    if (word & KMP_LOCK_HANDOFF)
        kmp_eventcount_notify_all(kmp_eventcount_get_shared(lock, 0));
    else if (word & KMP_LOCK_HAS_WAITERS)
        kmp_port_wake(&lock->word, false);
}

void kmp_lock_reset_in_child(void)
{
    kmp_fork_generation++;
    atomic_store_explicit(&kmp_lock_blocked.count, 0, memory_order_relaxed);
    atomic_store_explicit(&starving_count, 0, memory_order_relaxed);
}

/* One thread, which starts at the first `nowait` region, polls the streams of the pending regions.
 * When one is idle, the thread unmaps its region and fulfills the event of its task.
 *
 * - `incoming` is a stack of regions that the thread has not yet taken.
 * - `pending_count` counts those and the taken ones. The thread blocks on it while it is 0.
 * - Once `is_exiting` is set, no region is added or unmapped: the variables of a region that the
 *   program never waited for may be out of scope. */
#include "device/completion.h"

#include "base/signals.h"
#include "device/device.h"
#include "device/failure.h"
#include "device/queue.h"
#include "device/target.h"
#include "settings/settings.h"

#include <stdlib.h>

/* Each pending region has a stream and a staging buffer. */
constexpr uint32_t MAX_PENDING_COUNT = 32;
/* The thread polls for this long after an event. It then sleeps for a part of the time since the
 * event, which bounds the delay that it adds to a kernel. */
constexpr uint64_t SPIN_NS = 200'000;
constexpr uint64_t SLEEP_DIVISOR = 16;
constexpr uint64_t MAX_SLEEP_NS = 1'000'000;

enum thread_state : int { NOT_STARTED, STARTING, STARTED };

static _Atomic(struct kmp_target *) incoming;
static _Atomic uint32_t pending_count;
static _Atomic bool is_sleeping;
static _Atomic enum thread_state thread_state;
/* Held while the thread polls or unmaps. */
static struct kmp_lock exit_lock;
static _Atomic bool is_exiting;

static bool try_complete(struct kmp_target *target)
{
    kmp_gpu_select(target->device->gpu);
    if (!kmp_gpu_is_idle(target->queue->stream))
        return false;
    /* The driver prints a kernel's output only in a wait. */
    kmp_lock_acquire(&target->device->lock);
    kmp_queue_wait(target);
    atomic_fetch_sub_explicit(&pending_count, 1, memory_order_relaxed);
    kmp_target_finish_region(target);
    return true;
}

/* Returns whether a region arrived or completed. */
static bool poll_regions(struct kmp_target **pending)
{
    /* Acquires from kmp_completion_try_add. */
    struct kmp_target *arrived = atomic_exchange_explicit(&incoming, nullptr, memory_order_acquire);
    bool has_progress = arrived != nullptr;
    for (struct kmp_target *next; arrived; arrived = next) {
        next = arrived->next;
        arrived->next = *pending;
        *pending = arrived;
    }
    for (struct kmp_target **link = pending; *link;) {
        struct kmp_target *next = (*link)->next;
        if (try_complete(*link)) {
            *link = next;
            has_progress = true;
        } else {
            link = &(*link)->next;
        }
    }
    return has_progress;
}

static void *run_thread(void * /* unused */)
{
    (void)kmp_port_set_mask(kmp_settings_get_initial_mask());
    struct kmp_target *pending = nullptr;
    for (uint64_t event_ns = kmp_port_get_time_ns();;) {
        kmp_lock_acquire(&exit_lock);
        bool is_stopped = atomic_load_explicit(&is_exiting, memory_order_relaxed);
        bool has_progress = !is_stopped && poll_regions(&pending);
        kmp_lock_release(&exit_lock);
        uint64_t now_ns = kmp_port_get_time_ns();
        event_ns = has_progress ? now_ns : event_ns;
        if (now_ns - event_ns < SPIN_NS) {
            kmp_port_yield();
            continue;
        }
        /* These two pair with the increment and the load in kmp_completion_try_add. */
        atomic_store_explicit(&is_sleeping, true, memory_order_seq_cst);
        uint32_t count = atomic_load_explicit(&pending_count, memory_order_seq_cst);
        kmp_port_sleep(&pending_count, count,
                       count ? KMP_MIN((now_ns - event_ns) / SLEEP_DIVISOR, MAX_SLEEP_NS)
                             : KMP_NO_TIMEOUT);
        atomic_store_explicit(&is_sleeping, false, memory_order_relaxed);
    }
    return nullptr;
}

/* `thread_state` publishes no data. */
static bool try_start_thread(void)
{
    enum thread_state state = NOT_STARTED;
    if (!atomic_compare_exchange_strong_explicit(&thread_state, &state, STARTING,
                                                 memory_order_relaxed, memory_order_relaxed))
        return state == STARTED;
    pthread_t thread;
    sigset_t old_signals = kmp_signals_block_all();
    int error =
        kmp_port_start_thread(&thread, run_thread, nullptr, kmp_port_get_default_stack_size());
    kmp_signals_restore_mask(&old_signals);
    atomic_store_explicit(&thread_state, error ? NOT_STARTED : STARTED, memory_order_relaxed);
    return !error;
}

bool kmp_completion_try_add(struct kmp_target *target)
{
    if (atomic_load_explicit(&pending_count, memory_order_relaxed) >= MAX_PENDING_COUNT ||
        atomic_load_explicit(&is_exiting, memory_order_relaxed) || !try_start_thread())
        return false;
    kmp_lock_release(&target->device->lock);
    atomic_fetch_add_explicit(&pending_count, 1, memory_order_seq_cst);
    target->next = atomic_load_explicit(&incoming, memory_order_relaxed);
    /* Releases to poll_regions. */
    while (!atomic_compare_exchange_weak_explicit(&incoming, &target->next, target,
                                                  memory_order_release, memory_order_relaxed))
        ;
    if (atomic_load_explicit(&is_sleeping, memory_order_seq_cst))
        kmp_port_wake(&pending_count, false);
    return true;
}

/* Lets the kernels finish, so that their output and their errors are reported. */
static void wait_at_exit(void)
{
    if (kmp_device_has_failed() || !kmp_device_find(0))
        return;
    atomic_store_explicit(&is_exiting, true, memory_order_relaxed);
    kmp_lock_acquire(&exit_lock);
    kmp_lock_release(&exit_lock);
    struct kmp_device *device;
    for (int number = 0; (device = kmp_device_find(number)); number++) {
        kmp_lock_acquire(&device->lock);
        if (device->gpu)
            (void)kmp_gpu_try_synchronize(device->gpu);
        kmp_lock_release(&device->lock);
    }
}

void kmp_completion_register_exit_handler(void)
{
    static atomic_flag is_registered = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set_explicit(&is_registered, memory_order_relaxed) &&
        atexit(wait_at_exit))
        kmp_device_fail("out of memory for an exit handler");
}

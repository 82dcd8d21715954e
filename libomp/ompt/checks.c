/* The checks that OMP_DEBUG enables. Each prints a warning and lets the program continue, so that a
 * debugger can examine the hang that usually follows. */
#include "base/message.h"
#include "ompt/debug.h"
#include "ompt/tool.h"

#include <dlfcn.h>
#include <stdio.h>

struct location {
    char text[256];
};

/* Returns FILE+OFFSET for the call, as addr2line takes them. */
static struct location describe_call(const void *return_address)
{
    /* Only a program that is not position-independent is loaded below this address. */
    constexpr uintptr_t MIN_RELOCATED_ADDRESS = 1 << 28;
    struct location location = {"an unknown address"};
    Dl_info module;
    if (!return_address || !dladdr((void *)(uintptr_t)return_address, &module))
        return location;
    uintptr_t base = (uintptr_t)module.dli_fbase;
    uintptr_t offset = (uintptr_t)return_address - 1 - (base < MIN_RELOCATED_ADDRESS ? 0 : base);
    snprintf(location.text, sizeof location.text, "%s+%#jx", module.dli_fname, (uintmax_t)offset);
    return location;
}

/* Limits the output of an error in a loop. */
static bool try_count_warning(void)
{
    constexpr uint32_t MAX_WARNING_COUNT = 20;
    static _Atomic uint32_t warning_count;
    return atomic_load_explicit(&warning_count, memory_order_relaxed) < MAX_WARNING_COUNT &&
           atomic_fetch_add_explicit(&warning_count, 1, memory_order_relaxed) < MAX_WARNING_COUNT;
}

static struct kmp_held_lock *find_held_lock(struct kmp_thread *self, const void *lock)
{
    for (uint32_t index = self->debug.held_lock_count; index-- > 0;)
        if (self->held_locks[index].lock == lock)
            return &self->held_locks[index];
    return nullptr;
}

static bool try_remove_held_lock(struct kmp_thread *self, const void *lock)
{
    struct kmp_held_lock *held = find_held_lock(self, lock);
    if (held)
        *held = self->held_locks[--self->debug.held_lock_count];
    return held != nullptr;
}

static void add_held_lock(struct kmp_thread *self, const void *lock, const void *address)
{
    struct kmp_debug_thread *debug = &self->debug;
    (void)try_remove_held_lock(self, lock); /* another thread may have released it */
    if (debug->held_lock_count == debug->held_lock_capacity)
        debug->has_unlisted_locks = true;
    else
        self->held_locks[debug->held_lock_count++] = (struct kmp_held_lock){lock, address};
}

static bool is_free(const struct kmp_lock *lock)
{
    return atomic_load_explicit(&lock->word, memory_order_relaxed) >> KMP_LOCK_TAG_SHIFT == 0;
}

static void check_acquisition(struct kmp_thread *self, enum kmp_mutex_kind kind, const void *lock,
                              const void *address)
{
    const struct kmp_held_lock *held = find_held_lock(self, lock);
    if (!held || is_free(lock) || !try_count_warning())
        return;
    kmp_log_warning("self-deadlock at %s: thread %u waits for the %s that it acquired at %s",
                    describe_call(address).text, self->member->thread_num,
                    kind == KMP_MUTEX_CRITICAL ? "critical section" : "lock",
                    describe_call(held->address).text);
}

void kmp_debug_on_mutex_step(struct kmp_thread *self, enum kmp_mutex_step step,
                             enum kmp_mutex_kind kind, const void *lock, const void *address)
{
    if (kind == KMP_MUTEX_ORDERED)
        return;
    if (step == KMP_MUTEX_ACQUIRE && (kind == KMP_MUTEX_LOCK || kind == KMP_MUTEX_CRITICAL))
        check_acquisition(self, kind, lock, address);
    else if (step == KMP_MUTEX_ACQUIRED)
        add_held_lock(self, lock, address);
    else if (step == KMP_MUTEX_INIT)
        (void)try_remove_held_lock(self, lock);
}

void kmp_debug_check_nest_lock_wait(struct kmp_thread *self, const void *lock,
                                    struct kmp_call_site site)
{
    const struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (task)
        check_acquisition(self, KMP_MUTEX_NEST_LOCK, lock, kmp_ompt_get_codeptr(task, site));
}

void kmp_debug_on_mutex_release(struct kmp_thread *self, const struct kmp_lock *lock,
                                const void *address)
{
    bool is_owner = try_remove_held_lock(self, lock) || self->debug.has_unlisted_locks;
    if ((is_free(lock) || !is_owner) && try_count_warning())
        kmp_log_warning("invalid release at %s: thread %u releases a lock that %s",
                        describe_call(address).text, self->member->thread_num,
                        is_free(lock) ? "is free" : "another thread holds");
}

static const char *describe_barrier(uint8_t kind)
{
    if (kind == KMP_SYNC_PARALLEL)
        return "the end of the region";
    return kind == KMP_SYNC_WORKSHARE ? "the end of a worksharing construct" : "a barrier";
}

static void compare_arrivals(const struct kmp_barrier_arrival *first,
                             const struct kmp_barrier_arrival *second)
{
    if (first->kind != second->kind && try_count_warning())
        kmp_log_warning("barrier mismatch: thread %u is at %s at %s, and thread %u at %s at %s",
                        first->thread_num, describe_barrier(first->kind),
                        describe_call(first->address).text, second->thread_num,
                        describe_barrier(second->kind), describe_call(second->address).text);
    else if (first->work_count != second->work_count && try_count_warning())
        kmp_log_warning("worksharing mismatch before %s at %s: thread %u has encountered %u "
                        "worksharing constructs, and thread %u has encountered %u",
                        describe_barrier(second->kind), describe_call(second->address).text,
                        first->thread_num, first->work_count, second->thread_num,
                        second->work_count);
}

/* Compares each arrival with the first at the team's barrier of the same number. It cannot compare
 * their addresses, because a compiler may duplicate a barrier's call. */
void kmp_debug_on_barrier(struct kmp_thread *self, enum kmp_sync_kind kind, const void *address)
{
    static struct kmp_lock arrival_lock;
    struct kmp_member *member = self->member;
    const struct kmp_team *team = member->team;
    /* A reduction's barrier may not wait, and cancellation makes threads skip constructs. */
    if (kind == KMP_SYNC_IMPLEMENTATION || kind == KMP_SYNC_TASKWAIT || member->team_size == 1 ||
        team->in_forked_child || atomic_load_explicit(&team->cancelled, memory_order_relaxed))
        return;
    struct kmp_barrier_arrival own = {address, ++member->tool.barrier_count,
                                      member->tool.work_count, member->thread_num, (uint8_t)kind};
    kmp_lock_acquire_fork_safe(&arrival_lock);
    struct kmp_barrier_arrival first = member->tool.region->first_arrival;
    if (first.barrier_number != own.barrier_number)
        member->tool.region->first_arrival = own;
    kmp_lock_release(&arrival_lock);
    if (first.barrier_number == own.barrier_number)
        compare_arrivals(&first, &own);
}

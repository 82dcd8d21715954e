#include "work/reduction.h"

#include "locks/mutex.h"
#include "task/run.h"
#include "task/schedule.h"
#include "work/reduction_tree.h"

enum reduction_method : uint8_t { UNLOCKED, LOCKED, ATOMIC };

/* From about this size, combining arrays is faster than updating them atomically
 * (`array-reduction`). */
constexpr uintptr_t MIN_COMBINED_BYTES = 1024;

/* Entering a construct notifies no thread, so a blocked thread polls at this interval. */
constexpr uint64_t ENTRY_POLL_INTERVAL_NS = 10'000'000;

bool kmp_reduction_has_team_entered(const struct kmp_member *member)
{
    uint64_t count = atomic_load_explicit(&member->reduction.entered_count, memory_order_relaxed);
    for (uint32_t thread_num = 0; thread_num < member->team_size; thread_num++) {
        const struct kmp_reduction_member *peer = &member->peers[thread_num]->reduction;
        /* Both acquire from kmp_reduction_enter_construct. */
        if (atomic_load_explicit(&peer->entered_epoch, memory_order_acquire) != member->epoch ||
            atomic_load_explicit(&peer->entered_count, memory_order_acquire) < count)
            return false;
    }
    return true;
}

static bool can_update_original(void *context)
{
    const struct kmp_member *member = context;
    return kmp_reduction_has_team_entered(member) || kmp_region_is_cancelled(member->team) ||
           kmp_work_is_cancelled(member) || member->team->in_forked_child;
}

/* Unlike a barrier, this does not need the threads that skip a cancelled loop's reduction. */
static void wait_for_team_to_enter(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    _Atomic bool *has_waiters = &member->team->has_reduction_waiters;
    while (!can_update_original(member)) {
        atomic_store_explicit(has_waiters, true, memory_order_seq_cst);
        kmp_task_schedule_until(self, member, nullptr, can_update_original, member,
                                ENTRY_POLL_INTERVAL_NS);
    }
    kmp_fence_seq_cst();
    if (atomic_load_explicit(has_waiters, memory_order_relaxed) &&
        atomic_exchange_explicit(has_waiters, false, memory_order_seq_cst))
        kmp_team_notify_all(member);
}

/* A wait runs any task of the team, but the implicit task then continues outside a barrier. */
static void finish_scheduling(struct kmp_member *member)
{
    /* The wait may have consumed the only wake-up for another thread's task. */
    if (kmp_epoch_has_tasks(member))
        kmp_task_notify_queued(member->team, KMP_WAKE_FOR_ANY_TASK);
}

/* Returns how many members' results the caller's partial result includes, once it may be combined
 * into the original. */
static uint32_t synchronize_team(struct kmp_thread *self, const struct kmp_reduction *reduction)
{
    struct kmp_member *member = self->member;
    bool is_large = member->team_size > KMP_MAX_SMALL_REDUCTION_TEAM;
    if (!is_large && reduction->is_nowait)
        return 1;
    /* A blocking reduction counts as a construct of its own, since the last one entered may be an
     * earlier loop. */
    if (!reduction->is_nowait || !member->has_entered_construct ||
        atomic_load_explicit(&member->reduction.entered_epoch, memory_order_relaxed) !=
            member->epoch)
        kmp_reduction_enter_construct(member);
    member->has_entered_construct = false;

    bool uses_tree = is_large && reduction->combine;
    /* A tool sees the wait for the team as a barrier. */
    bool uses_barrier = !reduction->is_nowait && !kmp_settings.cancellation &&
                        (!uses_tree || member->team->has_tool);
    if (uses_barrier)
        kmp_barrier_wait(self, KMP_SYNC_IMPLEMENTATION, reduction->site);
    if (uses_barrier && !uses_tree)
        return 1;
    uint32_t result_count = 1;
    kmp_task_wait_for_descendants(self, member);
    if (uses_tree)
        result_count = kmp_reduction_combine_in_tree(self, reduction);
    else
        wait_for_team_to_enter(self);
    finish_scheduling(member);
    return result_count;
}

/* For a small team. Returns whether another member has taken the caller's partial result. */
static bool try_pass_result(struct kmp_thread *self, const struct kmp_reduction *reduction)
{
    struct kmp_member *member = self->member;
    /* The ABI has no size for the private copies, but they are on the stack. */
    bool may_be_large =
        member->reduction.region_frame > (uintptr_t)reduction->site.frame + MIN_COMBINED_BYTES;
    if (may_be_large && reduction->combine && member->team_size <= kmp_settings.cpu_count &&
        !member->team->has_tool)
        return kmp_reduction_combine_in_tree(self, reduction) == 0;
    kmp_reduction_skip_tree(member, reduction);
    return false;
}

enum kmp_reduce_step kmp_reduction_begin(struct kmp_thread *self,
                                         const struct kmp_reduction *reduction)
{
    struct kmp_member *member = self->member;
    uint32_t result_count = member->team_size > 1 ? synchronize_team(self, reduction) : 1;
    bool is_small = member->team_size > 1 && member->team_size <= KMP_MAX_SMALL_REDUCTION_TEAM;
    if (!result_count ||
        (is_small && !kmp_settings.cancellation && try_pass_result(self, reduction)))
        return KMP_REDUCE_NOTHING;
    /* In Flang's code, the nested teams of a league all update one variable. */
    bool has_concurrent_writers =
        result_count < member->team_size || member->team->initial->num_teams > 1;

    /* The atomic form may have no closing call, so it could not be reported. */
    if (has_concurrent_writers && reduction->has_atomic_form && !kmp_ompt_is_enabled()) {
        member->reduction_method = ATOMIC;
        return KMP_REDUCE_ATOMICALLY;
    }
    if (has_concurrent_writers)
        kmp_lock_acquire_fork_safe(reduction->lock);
    member->reduction_method = has_concurrent_writers ? LOCKED : UNLOCKED;
    KMP_IF_TOOL(kmp_ompt_on_reduction(self, true, reduction->site));
    return KMP_REDUCE_EXCLUSIVELY;
}

void kmp_reduction_end(struct kmp_thread *self, struct kmp_lock *lock, struct kmp_call_site site)
{
    if (self->member->reduction_method != ATOMIC)
        KMP_IF_TOOL(kmp_ompt_on_reduction(self, false, site));
    if (self->member->reduction_method == LOCKED)
        kmp_lock_release(lock);
}

/* Barriers and cancellation. */
#ifndef KMP_TEAM_BARRIER_H
#define KMP_TEAM_BARRIER_H

#include "ompt/events.h"
#include "task/schedule.h"

/* If the region is cancelled, a barrier that `is_cancellable` returns true without waiting, and the
 * caller leaves the region. Any other waits for the members that have not left. */
bool kmp_barrier_execute(struct kmp_thread *self, enum kmp_sync_kind kind, bool is_cancellable,
                         struct kmp_call_site site);

KMP_INLINE void kmp_barrier_wait(struct kmp_thread *self, enum kmp_sync_kind kind,
                                 struct kmp_call_site site)
{
    kmp_barrier_execute(self, kind, false, site);
}

/* The barrier of a cancelled region. */
void kmp_cancel_barrier_wait(struct kmp_thread *self);
/* For a member that leaves a cancelled region. The second also waits until all members have left.
 */
void kmp_cancel_barrier_depart(const struct kmp_member *member);
void kmp_cancel_barrier_depart_and_wait(struct kmp_thread *self);

/* The barrier that ends a region under a tool. It waits for all members even if the region is
 * cancelled. */
void kmp_barrier_wait_final(struct kmp_thread *self);

void kmp_team_notify_all(const struct kmp_member *member);

/* Each returns whether the construct is cancelled. */
bool kmp_cancel_is_active(struct kmp_thread *self, enum kmp_cancel_kind kind);
bool kmp_cancel_activate(struct kmp_thread *self, enum kmp_cancel_kind kind,
                         struct kmp_call_site site);
bool kmp_cancel_check_point(struct kmp_thread *self, enum kmp_cancel_kind kind,
                            struct kmp_call_site site);

KMP_INLINE bool kmp_region_is_cancelled(const struct kmp_team *team)
{
    /* Acquires from kmp_cancel_kind. */
    return kmp_unlikely(atomic_load_explicit(&team->cancelled, memory_order_acquire));
}

/* Ends an implicit task that has no final barrier. */
KMP_INLINE void kmp_barrier_leave_region(struct kmp_thread *self, struct kmp_member *member)
{
    kmp_task_wait_for_descendants(self, member);
    if (kmp_region_is_cancelled(member->team))
        kmp_cancel_barrier_depart(member);
}

KMP_INLINE bool kmp_work_is_cancelled(const struct kmp_member *member)
{
    return atomic_load_explicit(&member->team->cancelled_work_epoch, memory_order_relaxed) ==
           member->epoch;
}

/* The fast path of a cancellation point. `self` may be null. */
KMP_INLINE bool kmp_cancel_can_be_active(const struct kmp_thread *self, bool in_taskgroup)
{
    return self && kmp_likely(kmp_settings.cancellation) &&
           kmp_unlikely(in_taskgroup || kmp_region_is_cancelled(self->member->team) ||
                        kmp_work_is_cancelled(self->member));
}

#endif

/* Cancellation. A cancelled loop or sections construct always ends in a barrier, which advances the
 * epoch. So `cancelled_work_epoch` identifies the construct, and is never reset. */
#include "team/barrier.h"

#include "task/task.h"
#include "task/taskgroup.h"

bool kmp_cancel_is_active(struct kmp_thread *self, enum kmp_cancel_kind kind)
{
    const struct kmp_member *member = self->member;
    if (kind == KMP_CANCEL_PARALLEL)
        return kmp_region_is_cancelled(member->team);
    if (kind == KMP_CANCEL_TASKGROUP)
        return kmp_task_is_cancelled(self, kmp_task_get_current(self));
    return kmp_work_is_cancelled(member);
}

bool kmp_cancel_check_point(struct kmp_thread *self, enum kmp_cancel_kind kind,
                            struct kmp_call_site site)
{
    if (!kmp_settings.cancellation || !kmp_cancel_is_active(self, kind))
        return false;
    KMP_IF_TOOL(kmp_ompt_on_cancel(self, kind, false, site));
    return true;
}

bool kmp_cancel_activate(struct kmp_thread *self, enum kmp_cancel_kind kind,
                         struct kmp_call_site site)
{
    if (!kmp_settings.cancellation)
        return false;
    struct kmp_member *member = self->member;
    struct kmp_team *team = member->team;
    KMP_IF_TOOL(kmp_ompt_on_cancel(self, kind, true, site));

    if (kind == KMP_CANCEL_TASKGROUP) {
        kmp_taskgroup_cancel(kmp_task_get_current(self)->group);
    } else if (kind == KMP_CANCEL_PARALLEL) {
        /* Releases to kmp_region_is_cancelled. It is also the notifier's fence. */
        if (!atomic_exchange_explicit(&team->cancelled, true, memory_order_seq_cst))
            kmp_team_notify_all(member);
    } else {
        /* It is also the notifier's fence, for the members that wait in the construct's reduction.
         */
        if (atomic_exchange_explicit(&team->cancelled_work_epoch, member->epoch,
                                     memory_order_seq_cst) != member->epoch)
            kmp_team_notify_all(member);
    }
    if (kind == KMP_CANCEL_TASKGROUP || kind == KMP_CANCEL_PARALLEL)
        kmp_task_fulfill_cancelled_events(self);
    return true;
}

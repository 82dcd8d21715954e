/* Barriers, single, critical sections and cancellation. */
#include "gomp.h"

#include "locks/mutex.h"
#include "work/single.h"

enum cancel_flag : int {
    CANCEL_PARALLEL = 1,
    CANCEL_LOOP = 2,
    CANCEL_SECTIONS = 4,
    CANCEL_TASKGROUP = 8
};

KMP_ENTRY(void, GOMP_barrier, (void))
{
    kmp_barrier_wait(kmp_get_self(), KMP_SYNC_BARRIER, KMP_CALL_SITE());
}

KMP_ENTRY(bool, GOMP_barrier_cancel, (void))
{
    return kmp_barrier_execute(kmp_get_self(), KMP_SYNC_BARRIER, true, KMP_CALL_SITE());
}

KMP_ENTRY(bool, GOMP_single_start, (void))
{
    return kmp_single_try_claim(kmp_get_self(), KMP_CALL_SITE());
}

/* Returns nullptr to the thread that executes the block, and its data to the other threads. */
KMP_ENTRY(void *, GOMP_single_copy_start, (void))
{
    struct kmp_thread *self = kmp_get_self();
    return kmp_single_try_claim(self, KMP_CALL_SITE())
               ? nullptr
               : kmp_single_broadcast(self, nullptr, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_single_copy_end, (void *data))
{
    struct kmp_thread *self = kmp_get_self();
    KMP_IF_TOOL(kmp_ompt_on_work_end(self, KMP_CALL_SITE()));
    kmp_single_broadcast(self, data, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_critical_start, (void))
{
    kmp_critical_enter(kmp_critical_get_unnamed_lock(), KMP_MUTEX_CRITICAL, 0, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_critical_end, (void))
{
    kmp_critical_leave(kmp_critical_get_unnamed_lock(), KMP_MUTEX_CRITICAL, KMP_CALL_SITE());
}

/* GCC allocates a zeroed pointer for each name. The lock is stored in it. */
KMP_ENTRY(void, GOMP_critical_name_start, (struct kmp_lock * lock))
{
    kmp_critical_enter(lock, KMP_MUTEX_CRITICAL, 0, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_critical_name_end, (struct kmp_lock * lock))
{
    kmp_critical_leave(lock, KMP_MUTEX_CRITICAL, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_atomic_start, (void))
{
    kmp_critical_enter(&kmp_atomic_fallback_lock, KMP_MUTEX_ATOMIC, 0, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_atomic_end, (void))
{
    kmp_critical_leave(&kmp_atomic_fallback_lock, KMP_MUTEX_ATOMIC, KMP_CALL_SITE());
}

static enum kmp_cancel_kind decode_cancel_kind(int flags)
{
    if (flags & CANCEL_PARALLEL)
        return KMP_CANCEL_PARALLEL;
    if (flags & CANCEL_LOOP)
        return KMP_CANCEL_LOOP;
    return flags & CANCEL_SECTIONS ? KMP_CANCEL_SECTIONS : KMP_CANCEL_TASKGROUP;
}

KMP_ENTRY(bool, GOMP_cancellation_point, (int flags))
{
    struct kmp_thread *self = kmp_find_self();
    return kmp_cancel_can_be_active(self, flags & CANCEL_TASKGROUP) &&
           kmp_cancel_check_point(self, decode_cancel_kind(flags), KMP_CALL_SITE());
}

KMP_ENTRY(bool, GOMP_cancel, (int flags, bool if_clause))
{
    return (if_clause ? kmp_cancel_activate : kmp_cancel_check_point)(
        kmp_get_self(), decode_cancel_kind(flags), KMP_CALL_SITE());
}

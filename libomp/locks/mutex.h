/* The program's locks and critical sections. Each takes four bytes, and is free when zeroed. */
#ifndef KMP_LOCKS_MUTEX_H
#define KMP_LOCKS_MUTEX_H

#include "lifecycle/lifecycle.h"
#include "ompt/events.h"
#include "sync/lock.h"

void kmp_mutex_report_init_or_destroy(enum kmp_mutex_step step, enum kmp_mutex_kind kind,
                                      const struct kmp_lock *lock, uint32_t hint,
                                      struct kmp_call_site site);

KMP_INLINE void kmp_mutex_init(struct kmp_lock *lock, uint32_t hint, struct kmp_call_site site)
{
    kmp_lock_reset(lock);
    KMP_IF_TOOL(kmp_mutex_report_init_or_destroy(KMP_MUTEX_INIT, KMP_MUTEX_LOCK, lock, hint, site));
}

KMP_INLINE void kmp_mutex_destroy(struct kmp_lock *lock, enum kmp_mutex_kind kind,
                                  struct kmp_call_site site)
{
    KMP_IF_TOOL(kmp_mutex_report_init_or_destroy(KMP_MUTEX_DESTROY, kind, lock, 0, site));
}

KMP_INLINE void kmp_mutex_report_step(enum kmp_mutex_step step, enum kmp_mutex_kind kind,
                                      const struct kmp_lock *lock, uint32_t hint,
                                      struct kmp_call_site site)
{
    /* On the runtime's first use, only kmp_get_self determines whether there is a tool. */
    struct kmp_thread *self = kmp_get_self();
    KMP_IF_TOOL(kmp_ompt_on_mutex(self, step, kind, lock, hint, site));
}

void kmp_mutex_set_slow(struct kmp_lock *lock, struct kmp_call_site site);
void kmp_mutex_unset_with_tool(struct kmp_lock *lock, enum kmp_mutex_kind kind,
                               struct kmp_call_site site);
bool kmp_mutex_test(struct kmp_lock *lock, struct kmp_call_site site);

KMP_INLINE bool kmp_mutex_try_set_fast(struct kmp_lock *lock, uint32_t tag)
{
    return !kmp_ompt_is_enabled() && kmp_likely(kmp_lock_try_acquire(lock, tag));
}

/* These are macros for entry points, so that only the slow path computes the call site. */
#define KMP_MUTEX_SET(lock)                                                                        \
    (kmp_mutex_try_set_fast(lock, KMP_LOCK_DEFAULT_TAG)                                            \
         ? (void)0                                                                                 \
         : kmp_mutex_set_slow(lock, KMP_CALL_SITE()))
#define KMP_MUTEX_UNSET(lock)                                                                      \
    (kmp_ompt_is_enabled() ? kmp_mutex_unset_with_tool(lock, KMP_MUTEX_LOCK, KMP_CALL_SITE())      \
                           : kmp_lock_release(lock))

/* For the atomic constructs of either ABI that have no instruction. */
KMP_HIDDEN extern struct kmp_lock kmp_atomic_fallback_lock;

/* Clang gives the unnamed critical section's lock this name in every object. */
#define KMP_UNNAMED_CRITICAL ".gomp_critical_user_.var"
/* Accessed through the GOT, so that a definition that the program exports preempts it. */
KMP_EXPORT extern struct kmp_lock kmp_exported_critical[8] __asm__(KMP_UNNAMED_CRITICAL);

KMP_HIDDEN extern struct kmp_lock *_Atomic kmp_cached_unnamed_critical;
struct kmp_lock *kmp_critical_resolve_unnamed_lock(void);

/* The lock of the unnamed critical section for every loaded object, from either compiler. */
KMP_INLINE struct kmp_lock *kmp_critical_get_unnamed_lock(void)
{
    struct kmp_lock *lock =
        atomic_load_explicit(&kmp_cached_unnamed_critical, memory_order_relaxed);
    return kmp_likely(lock) ? lock : kmp_critical_resolve_unnamed_lock();
}

void kmp_critical_enter_slow(struct kmp_lock *lock, enum kmp_mutex_kind kind, uint32_t hint,
                             struct kmp_call_site site);

/* `kind` is KMP_MUTEX_CRITICAL or KMP_MUTEX_ATOMIC. */
KMP_INLINE void kmp_critical_enter(struct kmp_lock *lock, enum kmp_mutex_kind kind, uint32_t hint,
                                   struct kmp_call_site site)
{
    if (!kmp_mutex_try_set_fast(lock, kmp_fork_generation))
        kmp_critical_enter_slow(lock, kind, hint, site);
}

KMP_INLINE void kmp_critical_leave(struct kmp_lock *lock, enum kmp_mutex_kind kind,
                                   struct kmp_call_site site)
{
    if (kmp_ompt_is_enabled())
        kmp_mutex_unset_with_tool(lock, kind, site);
    else
        kmp_lock_release(lock);
}

#endif

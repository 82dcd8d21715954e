/* The slow paths of simple locks and critical sections: contention, and tools. */
#include "locks/mutex.h"

#include "base/sanitizer.h"
#include "ompt/debug.h"

KMP_CACHE_ALIGNED struct kmp_lock kmp_exported_critical[8];
KMP_CACHE_ALIGNED struct kmp_lock kmp_atomic_fallback_lock;
struct kmp_lock *_Atomic kmp_cached_unnamed_critical;

struct kmp_lock *kmp_critical_resolve_unnamed_lock(void)
{
    /* A program that was linked against LLVM's libomp does not export its lock, and may already
     * hold it. */
    struct kmp_lock *lock =
        kmp_port_find_unexported_variable(KMP_UNNAMED_CRITICAL, "__kmpc_end_critical");
    if (!lock)
        lock = kmp_exported_critical;
    /* Two threads' results differ if only one of them could open the program's file. */
    struct kmp_lock *published = nullptr;
    atomic_compare_exchange_strong_explicit(&kmp_cached_unnamed_critical, &published, lock,
                                            memory_order_relaxed, memory_order_relaxed);
    return published ? published : lock;
}

void kmp_mutex_report_init_or_destroy(enum kmp_mutex_step step, enum kmp_mutex_kind kind,
                                      const struct kmp_lock *lock, uint32_t hint,
                                      struct kmp_call_site site)
{
    kmp_mutex_report_step(step, kind, lock, hint, site);
}

[[gnu::noinline]] static void wait_for_lock(struct kmp_lock *lock, enum kmp_mutex_kind kind)
{
    KMP_RECORD_LOCK_WAIT(lock, kind == KMP_MUTEX_LOCK     ? ompt_state_wait_lock
                               : kind == KMP_MUTEX_ATOMIC ? ompt_state_wait_atomic
                                                          : ompt_state_wait_critical);
    if (kind == KMP_MUTEX_LOCK)
        kmp_lock_acquire_slow(lock, KMP_LOCK_DEFAULT_TAG);
    else
        kmp_lock_acquire_fork_safe_slow(lock);
}

KMP_INLINE void acquire_slow(struct kmp_lock *lock, enum kmp_mutex_kind kind, uint32_t tag,
                             uint32_t hint, struct kmp_call_site site)
{
    if (!kmp_ompt_is_enabled()) {
        wait_for_lock(lock, kind);
        return;
    }
    /* On the runtime's first use, only kmp_get_self determines whether there is a tool. */
    struct kmp_thread *self = kmp_get_self();
    KMP_IF_TOOL(kmp_ompt_on_mutex_acquire(self, kind, lock, hint, site));
    if (!kmp_lock_try_acquire(lock, tag))
        wait_for_lock(lock, kind);
    KMP_IF_TOOL(kmp_ompt_on_mutex_acquired(self, kind, lock, site));
}

void kmp_mutex_set_slow(struct kmp_lock *lock, struct kmp_call_site site)
{
    acquire_slow(lock, KMP_MUTEX_LOCK, KMP_LOCK_DEFAULT_TAG, 0, site);
}

void kmp_mutex_unset_with_tool(struct kmp_lock *lock, enum kmp_mutex_kind kind,
                               struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    if (kmp_unlikely(kmp_settings.is_debug_enabled || kmp_sanitizer_needs_orderings()))
        KMP_IF_TOOL(kmp_ompt_on_mutex_release(self, lock, site));
    kmp_lock_release(lock);
    KMP_IF_TOOL(kmp_ompt_on_mutex_released(self, kind, lock, site));
}

bool kmp_mutex_test(struct kmp_lock *lock, struct kmp_call_site site)
{
    KMP_IF_TOOL(kmp_mutex_report_step(KMP_MUTEX_ACQUIRE, KMP_MUTEX_TEST_LOCK, lock, 0, site));
    bool is_acquired = kmp_lock_test_and_acquire(lock, KMP_LOCK_DEFAULT_TAG);
    KMP_IF_TOOL(kmp_mutex_report_step(is_acquired ? KMP_MUTEX_ACQUIRED : KMP_MUTEX_TEST_FAILED,
                                      KMP_MUTEX_TEST_LOCK, lock, 0, site));
    return is_acquired;
}

void kmp_critical_enter_slow(struct kmp_lock *lock, enum kmp_mutex_kind kind, uint32_t hint,
                             struct kmp_call_site site)
{
    acquire_slow(lock, kind, kmp_fork_generation, hint, site);
}

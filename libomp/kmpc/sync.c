/* Barriers, single, masked, critical sections, reductions and cancellation. */
#include "kmpc/kmpc.h"

#include "locks/mutex.h"
#include "work/loop.h"
#include "work/reduction.h"
#include "work/single.h"

enum cancel_code : int32_t { CANCEL_PARALLEL = 1, CANCEL_LOOP, CANCEL_SECTIONS, CANCEL_TASKGROUP };

KMP_INLINE bool wait_at_barrier(const struct kmpc_ident *ident, bool is_cancellable,
                                struct kmp_call_site site)
{
    enum kmp_sync_kind kind = KMP_SYNC_IMPLEMENTATION;
    if (kmp_ompt_is_enabled() &&
        kmpc_has_flag(ident, KMPC_EXPLICIT_BARRIER | KMPC_IMPLICIT_BARRIER))
        kind = kmpc_has_flag(ident, KMPC_EXPLICIT_BARRIER) ? KMP_SYNC_EXPLICIT : KMP_SYNC_WORKSHARE;
    return kmp_barrier_execute(kmp_get_self(), kind, is_cancellable, site);
}

KMP_ENTRY(void, __kmpc_barrier, (KMPC_CALLER))
{
    wait_at_barrier(ident, false, KMP_CALL_SITE());
}

KMP_ENTRY(int32_t, __kmpc_cancel_barrier, (KMPC_CALLER))
{
    return wait_at_barrier(ident, true, KMP_CALL_SITE());
}

/* Only the primary thread returns 1. The others wait for its __kmpc_end_barrier_master. */
KMP_ENTRY(int32_t, __kmpc_barrier_master, (KMPC_CALLER))
{
    wait_at_barrier(ident, false, KMP_CALL_SITE());
    if (kmp_find_self()->member->thread_num == 0)
        return true;
    wait_at_barrier(ident, false, KMP_CALL_SITE());
    return false;
}

KMP_ALIAS(__kmpc_end_barrier_master, __kmpc_barrier);

KMP_ENTRY(int32_t, __kmpc_barrier_master_nowait, (KMPC_CALLER))
{
    wait_at_barrier(ident, false, KMP_CALL_SITE());
    return kmp_find_self()->member->thread_num == 0;
}

KMP_ENTRY(void, __kmpc_flush, (const struct kmpc_ident * /* ident */))
{
    kmp_fence_seq_cst();
    if (kmp_ompt_is_enabled()) {
        struct kmp_thread *self = kmp_get_self();
        KMP_IF_TOOL(kmp_ompt_on_flush(self, KMP_CALL_SITE()));
    }
}

KMP_ENTRY(int32_t, __kmpc_single, (KMPC_CALLER))
{
    return kmp_single_try_claim(kmp_get_self(), KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_end_single, (KMPC_CALLER))
{
    KMP_IF_TOOL(kmp_ompt_on_work_end(kmp_get_self(), KMP_CALL_SITE()));
}

KMP_ENTRY(void, __kmpc_copyprivate,
          (KMPC_CALLER, size_t /* size */, void *data, kmp_combine_fn *copy, int32_t is_executor))
{
    struct kmp_thread *self = kmp_get_self();
    void *source = kmp_single_broadcast(self, is_executor ? data : nullptr, KMP_CALL_SITE());
    if (source && !is_executor)
        copy(data, source);
    kmp_barrier_wait(self, KMP_SYNC_WORKSHARE, KMP_CALL_SITE());
}

/* `data` is null except on the thread that executed the block. The caller adds the last barrier. */
KMP_ENTRY(void *, __kmpc_copyprivate_light, (KMPC_CALLER, void *data))
{
    return kmp_single_broadcast(kmp_get_self(), data, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_scope, (KMPC_CALLER, void * /* reserved */))
{
    struct kmp_thread *self = kmp_get_self();
    KMP_IF_TOOL(kmp_ompt_on_work_begin(self, KMP_WORK_SCOPE, 1, KMP_CALL_SITE()));
}

KMP_ENTRY(void, __kmpc_end_scope, (KMPC_CALLER, void * /* reserved */))
{
    KMP_IF_TOOL(kmp_ompt_on_work_end(kmp_get_self(), KMP_CALL_SITE()));
}

KMP_INLINE bool begin_masked(int32_t filter, struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    if (kmp_member_get_work_index(self->member) != (uint32_t)filter)
        return false;
    KMP_IF_TOOL(kmp_ompt_on_masked(self, true, site));
    return true;
}

KMP_ENTRY(int32_t, __kmpc_masked, (KMPC_CALLER, int32_t filter))
{
    return begin_masked(filter, KMP_CALL_SITE());
}

KMP_ENTRY(int32_t, __kmpc_master, (KMPC_CALLER))
{
    return begin_masked(0, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_end_masked, (KMPC_CALLER))
{
    KMP_IF_TOOL(kmp_ompt_on_masked(kmp_get_self(), false, KMP_CALL_SITE()));
}

KMP_ALIAS(__kmpc_end_master, __kmpc_end_masked);

/* The compiler allocates 32 zeroed bytes for each name. The lock is stored in them. */
struct critical_name {
    struct kmp_lock lock;
    _Atomic uint32_t kind;
};

/* `kind` changes once, from NAME_UNRESOLVED. Racing threads store the same value. */
enum name_kind : uint32_t { NAME_UNRESOLVED, NAME_USES_OWN_LOCK, NAME_USES_UNNAMED_LOCK };

/* A library, such as one opened with RTLD_LOCAL, may have its own storage for the unnamed critical
 * section. All such copies must resolve to one lock. */
[[gnu::noinline]] static struct kmp_lock *get_lock_slow(struct critical_name *name)
{
    uint32_t kind = atomic_load_explicit(&name->kind, memory_order_relaxed);
    if (kind == NAME_UNRESOLVED) {
        bool is_unnamed = &name->lock == kmp_exported_critical ||
                          kmp_port_is_exported_as(name, KMP_UNNAMED_CRITICAL);
        kind = is_unnamed && &name->lock != kmp_critical_get_unnamed_lock() ? NAME_USES_UNNAMED_LOCK
                                                                            : NAME_USES_OWN_LOCK;
        atomic_store_explicit(&name->kind, kind, memory_order_relaxed);
    }
    return kind == NAME_USES_OWN_LOCK ? &name->lock : kmp_critical_get_unnamed_lock();
}

KMP_INLINE struct kmp_lock *get_lock(struct critical_name *name)
{
    bool uses_own_lock =
        atomic_load_explicit(&name->kind, memory_order_relaxed) == NAME_USES_OWN_LOCK;
    return kmp_likely(uses_own_lock) ? &name->lock : get_lock_slow(name);
}

KMP_ENTRY(void, __kmpc_critical, (KMPC_CALLER, struct critical_name *name))
{
    kmp_critical_enter(get_lock(name), KMP_MUTEX_CRITICAL, 0, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_critical_with_hint, (KMPC_CALLER, struct critical_name *name, uint32_t hint))
{
    kmp_critical_enter(get_lock(name), KMP_MUTEX_CRITICAL, hint, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_end_critical, (KMPC_CALLER, struct critical_name *name))
{
    kmp_critical_leave(get_lock(name), KMP_MUTEX_CRITICAL, KMP_CALL_SITE());
}

/* The compilers emit a separate call for the construct's barrier. */
#define REDUCE(name, is_nowait)                                                                    \
    KMP_ENTRY(int32_t, name,                                                                       \
              (KMPC_CALLER, int32_t /* count */, size_t /* size */, void *partial,                 \
               kmp_combine_fn *combine, struct kmp_lock *lock))                                    \
    {                                                                                              \
        struct kmp_reduction reduction = {partial,   combine,                                      \
                                          lock,      kmpc_has_flag(ident, KMPC_ATOMIC_REDUCE),     \
                                          is_nowait, KMP_CALL_SITE()};                             \
        return (int32_t)kmp_reduction_begin(kmp_get_self(), &reduction);                           \
    }
REDUCE(__kmpc_reduce, false)
REDUCE(__kmpc_reduce_nowait, true)

KMP_ENTRY(void, __kmpc_end_reduce, (KMPC_CALLER, struct kmp_lock *lock))
{
    kmp_reduction_end(kmp_get_self(), lock, KMP_CALL_SITE());
}

KMP_ALIAS(__kmpc_end_reduce_nowait, __kmpc_end_reduce);

static enum kmp_cancel_kind decode_cancel_kind(int32_t kind)
{
    if (kind == CANCEL_PARALLEL)
        return KMP_CANCEL_PARALLEL;
    if (kind == CANCEL_LOOP)
        return KMP_CANCEL_LOOP;
    return kind == CANCEL_SECTIONS ? KMP_CANCEL_SECTIONS : KMP_CANCEL_TASKGROUP;
}

static bool clean_up_if_cancelled(struct kmp_thread *self, bool is_cancelled, int32_t kind,
                                  struct kmp_call_site site)
{
    if (is_cancelled && (kind == CANCEL_LOOP || kind == CANCEL_SECTIONS))
        kmpc_abandon_task_reduction(self, true, site);
    return is_cancelled;
}

KMP_ENTRY(int32_t, __kmpc_cancel, (KMPC_CALLER, int32_t kind))
{
    struct kmp_thread *self = kmp_get_self();
    return clean_up_if_cancelled(
        self, kmp_cancel_activate(self, decode_cancel_kind(kind), KMP_CALL_SITE()), kind,
        KMP_CALL_SITE());
}

KMP_ENTRY(int32_t, __kmpc_cancellationpoint, (KMPC_CALLER, int32_t kind))
{
    struct kmp_thread *self = kmp_find_self();
    return kmp_cancel_can_be_active(self, kind == CANCEL_TASKGROUP) &&
           clean_up_if_cancelled(
               self, kmp_cancel_check_point(self, decode_cancel_kind(kind), KMP_CALL_SITE()), kind,
               KMP_CALL_SITE());
}

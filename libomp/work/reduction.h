/* Reductions for which the compiler lets the runtime select the method.
 *
 * Clang initializes a private copy with `omp_priv = omp_orig` and no barrier. So no thread updates
 * the original until every member has entered the construct. The exception is a `nowait` reduction
 * in a small team, where LLVM's runtime does not wait either, and programs may rely on that. */
#ifndef KMP_WORK_REDUCTION_H
#define KMP_WORK_REDUCTION_H

#include "team/barrier.h"

enum kmp_reduce_step : int32_t {
    KMP_REDUCE_NOTHING,     /* another thread has the caller's partial result */
    KMP_REDUCE_EXCLUSIVELY, /* combine it into the original; call kmp_reduction_end */
    KMP_REDUCE_ATOMICALLY,  /* combine it with atomics; kmp_reduction_end is optional */
};

typedef void kmp_combine_fn(void *destination, void *source);

struct kmp_reduction {
    void *partial;
    kmp_combine_fn *combine;
    struct kmp_lock *lock;
    bool has_atomic_form, is_nowait;
    struct kmp_call_site site;
};

/* For each worksharing construct, once the member has initialized its private copies. A reduction
 * that follows no such call counts as the construct itself. */
KMP_INLINE void kmp_reduction_enter_construct(struct kmp_member *member)
{
    struct kmp_reduction_member *own = &member->reduction;
    bool is_first =
        atomic_load_explicit(&own->entered_epoch, memory_order_relaxed) != member->epoch;
    uint64_t count = is_first ? 0 : atomic_load_explicit(&own->entered_count, memory_order_relaxed);
    /* Both release to kmp_reduction_has_team_entered, which loads them in the opposite order. */
    atomic_store_explicit(&own->entered_count, count + 1, memory_order_release);
    atomic_store_explicit(&own->entered_epoch, member->epoch, memory_order_release);
    member->has_entered_construct = true;
}

/* Whether every member has entered the caller's current construct. */
bool kmp_reduction_has_team_entered(const struct kmp_member *member);

enum kmp_reduce_step kmp_reduction_begin(struct kmp_thread *self,
                                         const struct kmp_reduction *reduction);
void kmp_reduction_end(struct kmp_thread *self, struct kmp_lock *lock, struct kmp_call_site site);

#endif

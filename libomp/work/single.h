/* single and copyprivate. */
#ifndef KMP_WORK_SINGLE_H
#define KMP_WORK_SINGLE_H

#include "team/barrier.h"

/* The team counts the single constructs that have been claimed, and each member those that it has
 * encountered. The first member to encounter a construct finds the two equal. */
KMP_INLINE bool kmp_single_try_claim(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_member *member = self->member;
    bool is_executor = true;
    if (member->team_size > 1) {
        _Atomic uint64_t *claimed_count = &member->team->root->claimed_single_count;
        uint64_t encountered_count = member->single_count++;
        is_executor =
            atomic_load_explicit(claimed_count, memory_order_relaxed) == encountered_count &&
            atomic_compare_exchange_strong_explicit(claimed_count, &encountered_count,
                                                    encountered_count + 1, memory_order_relaxed,
                                                    memory_order_relaxed);
    }
    if (kmp_ompt_is_enabled()) {
        kmp_ompt_on_work_begin(self, is_executor ? KMP_WORK_SINGLE_EXECUTOR : KMP_WORK_SINGLE_OTHER,
                               1, site);
        if (!is_executor)
            kmp_ompt_on_work_end(self, site);
    }
    return is_executor;
}

/* A barrier that broadcasts the one member's `data` that is not null. It must stay valid until the
 * next barrier. Returns null in a forked child that lacks that member. */
KMP_INLINE void *kmp_single_broadcast(struct kmp_thread *self, void *data,
                                      struct kmp_call_site site)
{
    const struct kmp_member *member = self->member;
    if (data && member->team_size > 1)
        member->team->root->copyprivate_data = data;
    kmp_barrier_wait(self, KMP_SYNC_IMPLEMENTATION, site);
    if (member->team->in_forked_child && !data)
        return nullptr;
    return data || member->team_size == 1 ? data : member->team->root->copyprivate_data;
}

#endif

/* Starting a large team's threads one after another, where that is measured to be faster.
 *
 * GCC ends a reduction of one floating-point variable with an inline compare-and-swap loop. If n
 * threads reach it together, they retry about n * n / 2 times, with a cache miss each. If they
 * arrive a few misses apart, none retries (`reduction-double`, `reduction-dynamic`).
 *
 * A phase is the code from a fork or barrier to the next barrier or the join, and is identified by
 * the address at which it begins. The primary thread occasionally times a phase in both modes, and
 * selects the mode of each execution. It publishes that before the fork, or before it arrives at
 * the barrier, in the element of `stagger_gaps_ns` for the parity of the phase's epoch. That orders
 * no memory, and affects only timing. */
#ifndef KMP_TEAM_STAGGER_H
#define KMP_TEAM_STAGGER_H

#include "team/tree.h"

KMP_INLINE bool kmp_stagger_is_possible(uint32_t team_size)
{
    return team_size > 2 * KMP_MAX_FLAT_TEAM_SIZE;
}

/* For the primary thread. Selects the mode of the next phase, which begins at `address` and has
 * `epoch`. */
void kmp_stagger_prepare_phase(struct kmp_team *team, const void *address, uint64_t epoch);
/* For the primary thread. Ends the current phase, and begins the prepared one, if there is any. */
void kmp_stagger_switch_phase(struct kmp_team *team);

void kmp_stagger_delay_start_slow(struct kmp_member *member);
void kmp_stagger_delay_loop_end_slow(struct kmp_member *member);

KMP_INLINE uint64_t kmp_stagger_get_gap_ns(const struct kmp_member *member)
{
    return atomic_load_explicit(&member->team->stagger_gaps_ns[member->epoch % 2],
                                memory_order_relaxed);
}

/* For a member that begins a phase, if kmp_stagger_is_possible. */
KMP_INLINE void kmp_stagger_delay_start(struct kmp_member *member)
{
    if (kmp_unlikely(kmp_stagger_get_gap_ns(member)))
        kmp_stagger_delay_start_slow(member);
}

/* A dynamic schedule realigns the threads, so the phase's first such loop staggers them again. */
KMP_INLINE void kmp_stagger_delay_loop_end(struct kmp_member *member)
{
    if (kmp_unlikely(member->may_stagger_loop_end))
        kmp_stagger_delay_loop_end_slow(member);
}

#endif

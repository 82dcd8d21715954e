/* Binding the members of a team to places, and OMP_DISPLAY_AFFINITY. */
#ifndef KMP_TEAM_AFFINITY_H
#define KMP_TEAM_AFFINITY_H

#include "thread/registry.h"

/* The three hooks run only for a team that `needs_entry_hooks`. */

/* With OMP_DISPLAY_AFFINITY, before the fork of a parallel region. `policy` is the region's ABI's.
 */
void kmp_team_prepare_affinity(const struct kmp_thread *self, struct kmp_team *team,
                               const struct kmp_abi_policy *policy);
/* On each member, before its implicit task. */
void kmp_member_apply_affinity(struct kmp_thread *self);
/* On a bound primary thread, after the join. */
void kmp_team_finish_affinity(struct kmp_thread *self, const struct kmp_team *team);

/* In a forked child. `self` may be null. */
void kmp_team_reset_affinity_in_child(struct kmp_thread *self);

#endif

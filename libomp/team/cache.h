/* Where a thread gets a team, and where the team stays between regions.
 *
 *   Serial teams are on a stack in the thread, so each nesting depth reuses its own.
 *   An application thread keeps its outermost active team, so that thread i stays on one kernel
 *   thread, as threadprivate variables require.
 *   Every other team is shared with the whole process, through team/pool.h. */
#ifndef KMP_TEAM_CACHE_H
#define KMP_TEAM_CACHE_H

#include "team/pool.h"
#include "team/storage.h"

KMP_INLINE struct kmp_team *kmp_team_take_serial(struct kmp_thread *self)
{
    struct kmp_team *team = self->cached_serial_teams;
    if (kmp_unlikely(!team))
        return kmp_team_create(self);
    self->cached_serial_teams = team->next_cached;
    return team;
}

/* For a `size` above 1. The team's capacity is less only if thread creation failed. */
KMP_INLINE struct kmp_team *kmp_team_take_active(struct kmp_thread *self, uint32_t size)
{
    if (kmp_unlikely(self->in_active_team))
        return kmp_team_pool_acquire(self, size);
    self->in_active_team = true;
    if (kmp_unlikely(!self->outer_team))
        self->outer_team = kmp_team_create(self);
    if (kmp_unlikely(size > self->outer_team->capacity))
        kmp_team_pool_grow_team(self->outer_team, size);
    return self->outer_team;
}

KMP_INLINE void kmp_team_release(struct kmp_thread *self, struct kmp_team *team)
{
    if (team == self->outer_team) {
        self->in_active_team = false;
    } else if (kmp_unlikely(team->pool_entry)) {
        kmp_team_pool_release(team->pool_entry);
    } else {
        team->next_cached = self->cached_serial_teams;
        self->cached_serial_teams = team;
    }
}

/* For a thread that is in no region: destroys its teams, and the idle teams of the pool if it may
 * have added any. */
void kmp_team_destroy_cached(struct kmp_thread *self);

#endif

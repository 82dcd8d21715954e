/* The primary thread's side of the fork and join, for teams of every kind. */
#ifndef KMP_TEAM_REGION_H
#define KMP_TEAM_REGION_H

#include "team/affinity.h"
#include "team/cache.h"
#include "team/member.h"
#include "team/stagger.h"
#include "team/team.h"

#include <string.h>

void kmp_team_reconfigure(struct kmp_team *team, uint32_t size, enum kmp_bind bind,
                          struct kmp_placement placement);

/* Prepares a team that the caller has taken. The caller then sets its levels and ICVs. */
KMP_INLINE void kmp_team_configure(struct kmp_thread *self, struct kmp_team *team,
                                   enum kmp_team_kind kind, uint32_t size, enum kmp_bind bind,
                                   const struct kmp_placement *placement)
{
    bool has_tool = kmp_ompt_is_enabled();
    bool defers_end_events =
        has_tool && size > 1 && kind == KMP_TEAM_PARALLEL && kmp_ompt_can_defer_end_events(self);
    if (kmp_unlikely(team->defers_end_events) && !defers_end_events)
        kmp_ompt_wait_for_end_events(team);
    if (kmp_unlikely(team->needs_reset || team->size != size || team->bind != bind ||
                     memcmp(&team->placement, placement, sizeof *placement) != 0 ||
                     (atomic_load_explicit(&team->has_moved_members, memory_order_relaxed) &&
                      kmp_tree_should_regroup(team))))
        kmp_team_reconfigure(team, size, bind, *placement);

    KMP_STORE_IF_CHANGED(team->kind, kind);
    KMP_STORE_IF_CHANGED(team->defers_end_events, defers_end_events);
    KMP_STORE_IF_CHANGED(team->has_tool, has_tool);
    KMP_STORE_IF_CHANGED(team->needs_entry_hooks,
                         has_tool || bind != KMP_BIND_FALSE || kmp_settings.display_affinity);
    KMP_STORE_IF_CHANGED(team->outer, self->member);
    team->encountering_task = self->tasks.current;
    team->reserved_thread_count = 0;
}

/* Takes and configures a team of `size` threads, or of fewer if thread creation fails. */
KMP_INLINE struct kmp_team *kmp_team_acquire(struct kmp_thread *self, enum kmp_team_kind kind,
                                             uint32_t size, enum kmp_bind bind,
                                             const struct kmp_placement *placement)
{
    struct kmp_team *team =
        size > 1 ? kmp_team_take_active(self, size) : kmp_team_take_serial(self);
    kmp_team_configure(self, team, kind, KMP_MIN(size, team->capacity), bind, placement);
    return team;
}

/* Above every earlier epoch of the team, and with the opposite parity to the last region's. */
KMP_INLINE uint64_t kmp_team_get_next_region_number(const struct kmp_team *team)
{
    return ((team->primary.epoch + 2) & ~UINT64_C(1)) | (~team->region_number & 1);
}

KMP_INLINE void kmp_team_fork(struct kmp_thread *self, struct kmp_team *team, kmp_body_fn *body,
                              void *data)
{
    team->region_number = kmp_team_get_next_region_number(team);
    kmp_member_begin_implicit_task(self, &team->primary, team->region_number, body, data);
}

/* Ends the caller's innermost team, and resumes the encountering task. */
KMP_INLINE void kmp_team_join(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    struct kmp_team *team = member->team;

    kmp_member_end_implicit_task(self, member);
    KMP_ASSERT(member->thread_num == 0 || team->in_forked_child);
    if (!kmp_member_join_subtree(self, member, team->region_number) ||
        kmp_region_is_cancelled(team))
        team->needs_reset = true;
    if (kmp_unlikely(kmp_stagger_is_possible(member->team_size)))
        kmp_stagger_switch_phase(team);
    if (kmp_unlikely(team->defers_end_events))
        kmp_ompt_release_and_report_end(self);

    self->member = team->outer;
    self->tasks.current = team->encountering_task;
    if (kmp_unlikely(team->reserved_thread_count))
        atomic_fetch_sub_explicit(&team->contention_group->active_worker_count,
                                  team->reserved_thread_count, memory_order_relaxed);
    if (kmp_unlikely(team->needs_entry_hooks)) {
        if (self->bound_place != KMP_NO_PLACE)
            kmp_team_finish_affinity(self, team);
        if (team->has_tool && (team->kind == KMP_TEAM_PARALLEL || team->kind == KMP_TEAM_LEAGUE))
            KMP_IF_TOOL(kmp_ompt_on_region_end(self, team));
    }
    if (kmp_likely(!team->in_forked_child))
        kmp_team_release(self, team);
}

/* Initializes a team as level 0 of a new contention group. */
void kmp_team_init_initial(struct kmp_team *team, const struct kmp_icvs *icvs, int32_t team_num,
                           int32_t num_teams);

#endif

/* The slow paths of team/member.h. */
#include "team/member.h"

#include "task/tree.h"
#include "team/affinity.h"
#include "team/tree.h"

/* The groups form a heap of this radix for the fork. */
constexpr uint32_t FORK_RADIX = 16;

void kmp_member_reconfigure(struct kmp_member *member)
{
    const struct kmp_team *team = member->team;
    member->generation = team->generation;
    member->team_size = team->size;
    member->peers = team->members;
    member->tree = (struct kmp_tree_member){};
    if (team->size > 1) {
        const struct kmp_tree_entry *entry = &team->tree_entries[member->thread_num];
        const struct kmp_tree_entry *group = &team->tree_entries[entry->group];
        member->tree = (struct kmp_tree_member){
            .position = entry->position,
            .parent = entry->parent,
            .first_child = entry->first_child,
            .group = entry->group,
            .group_size = (uint8_t)group->group_size,
            .is_first_in_group = entry->rank == group->group_first_rank,
        };
    }
    member->placement = kmp_team_get_placement(team, member->thread_num);
    member->barrier_count = 0;
    member->single_count = member->slot_count = 0;
    member->reduction_count = team->initial_reduction_count;
    member->reduction.last_number = 0;
    member->construct_total = kmp_member_sum_constructs(member);
    member->slot_cursor = KMP_SLOT_CURSOR_START;
}

void kmp_member_fork_groups(const struct kmp_member *member, uint64_t region_number,
                            kmp_body_fn *body, void *data)
{
    const struct kmp_team *team = member->team;
    const struct kmp_tree_entry *entries = team->tree_entries;
    struct kmp_member *children[FORK_RADIX + KMP_MAX_GROUP_SIZE];
    uint32_t count = 0, first_group = member->tree.group * FORK_RADIX + 1;
    for (uint32_t end = KMP_MIN(first_group + FORK_RADIX, team->group_count); end > first_group;)
        children[count++] =
            member->peers[entries[entries[--end].group_first_rank].ranked_thread_num];
    uint32_t first_rank = entries[member->tree.group].group_first_rank;
    for (uint32_t index = 1; index < member->tree.group_size; index++)
        children[count++] = member->peers[entries[first_rank + index].ranked_thread_num];
    kmp_member_fork_children(children, count, region_number, body, data);
}

void kmp_member_run_entry_hooks(struct kmp_thread *self)
{
    const struct kmp_team *team = self->member->team;
    if (team->bind != KMP_BIND_FALSE || team->affinity.should_display)
        kmp_member_apply_affinity(self);
    if (team->has_tool && team->kind != KMP_TEAM_LEAGUE) {
        kmp_task_ensure_extra(self, &self->member->implicit_task);
        KMP_IF_TOOL(kmp_ompt_on_implicit_begin(self));
    }
}

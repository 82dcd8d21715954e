/* A team's shape: its groups, and the trees for the fork, the join and barriers.
 *
 * Members are ranked by socket, L3 cache and thread number, so the primary thread has rank 0. A
 * group is up to KMP_MAX_GROUP_SIZE consecutive ranks in one cache, and a small team is one group.
 * The barrier's tree combines each group, then each cache, each socket and the whole team. The join
 * follows it, with the lowest rank of each subtree as the parent. The fork is flatter, because a
 * thread's stores overlap: it goes to the first member of each group, and from there to the rest.
 *
 * The shape changes only between regions. */
#ifndef KMP_TEAM_TREE_H
#define KMP_TEAM_TREE_H

#include "place/locality.h"
#include "thread/registry.h"

/* An upper bound for KMP_MAX_THREADS members: each level of the topology can add a partial level.
 */
constexpr uint32_t KMP_MAX_TREE_DEPTH = 24;

/* Reads the team's size and binding and the members' localities, and zeroes every counter. */
void kmp_tree_build(struct kmp_team *team);

struct kmp_placement kmp_team_get_placement(const struct kmp_team *team, uint32_t thread_num);

/* For a member of an unbound team with several groups, within a region. */
void kmp_tree_update_locality(const struct kmp_member *member);
/* For a team that `has_moved_members`. */
bool kmp_tree_should_regroup(const struct kmp_team *team);

/* Iterates over the member's children in the join's tree, nearest first. */
#define KMP_FOR_EACH_CHILD(child_num, member)                                                      \
    for (uint32_t child_num = (member)->tree.first_child; (child_num);                             \
         (child_num) = (member)->team->tree_entries[child_num].next_sibling)

#endif

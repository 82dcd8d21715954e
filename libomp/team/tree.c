#include "team/tree.h"

#include "base/heap.h"

#include <stdlib.h>

/* Arrivals at a node serialize, and above the groups each crosses a cache: see the `barrier` row.
 */
constexpr uint32_t UPPER_RADIX = 4;
/* A rebuild takes microseconds, and the kernel can move threads at each wake-up. */
constexpr uint64_t MIN_REGROUP_INTERVAL_NS = 10'000'000;

constexpr int ID_BITS = 16;
constexpr uint64_t THREAD_NUM_MASK = (1 << ID_BITS) - 1;
/* A sort key is a socket, a cache and a thread number. These shifts keep its leading fields. */
enum key_shift { BY_CACHE = ID_BITS, BY_SOCKET = 2 * ID_BITS, BY_TEAM = 3 * ID_BITS };

/* A member or a node that has no parent yet. */
struct subtree {
    uint64_t key; /* of its lowest rank */
    struct kmp_tree_position *position;
    uint16_t *child_link; /* the end of that member's list of children */
};

struct builder {
    struct kmp_team *team;
    uint32_t node_count;
};

struct kmp_placement kmp_team_get_placement(const struct kmp_team *team, uint32_t thread_num)
{
    if (team->bind == KMP_BIND_FALSE)
        return team->placement;
    return kmp_place_assign_thread((enum kmp_bind)team->bind, team->placement, team->size,
                                   thread_num);
}

static struct kmp_locality get_locality(const struct kmp_team *team, uint32_t thread_num)
{
    int32_t place = kmp_team_get_placement(team, thread_num).place;
    if (team->bind == KMP_BIND_FALSE || place == KMP_NO_PLACE)
        return team->tree_entries[thread_num].locality;
    const uint32_t *cpus;
    (void)kmp_place_get_cpus(place, &cpus);
    return kmp_locality_get_for_cpu(cpus[0]);
}

/* A Shell sort, because the qsort of glibc 2.36 calls sysinfo, which a seccomp filter may forbid.
 */
static void sort_subtrees(struct subtree *subtrees, uint32_t count)
{
    for (uint32_t gap = count; gap > 1;) {
        gap = gap / 3 + 1;
        for (uint32_t index = gap; index < count; index++) {
            struct subtree inserted = subtrees[index];
            uint32_t target = index;
            for (; target >= gap && subtrees[target - gap].key > inserted.key; target -= gap)
                subtrees[target] = subtrees[target - gap];
            subtrees[target] = inserted;
        }
    }
}

static void rank_members(struct kmp_team *team, struct subtree *subtrees)
{
    bool has_topology = team->size > KMP_MAX_FLAT_TEAM_SIZE && kmp_locality_discover();
    team->tracks_locality = team->size > KMP_MAX_FLAT_TEAM_SIZE && team->bind == KMP_BIND_FALSE;
    if (has_topology)
        team->tree_entries[0].locality = kmp_locality_get_current();
    struct kmp_locality origin = has_topology ? get_locality(team, 0) : (struct kmp_locality){};
    bool is_sorted = true;
    for (uint32_t thread_num = 0; thread_num < team->size; thread_num++) {
        struct kmp_tree_entry *entry = &team->tree_entries[thread_num];
        struct kmp_locality locality = has_topology ? get_locality(team, thread_num) : origin;
        uint64_t key = (uint64_t)(uint16_t)(locality.socket - origin.socket) << BY_SOCKET |
                       (uint64_t)(uint16_t)(locality.cache - origin.cache) << BY_CACHE | thread_num;
        *entry = (struct kmp_tree_entry){.locality = entry->locality};
        subtrees[thread_num] = (struct subtree){key, &entry->position, &entry->first_child};
        is_sorted &= !thread_num || subtrees[thread_num - 1].key < key;
    }
    if (!is_sorted)
        sort_subtrees(subtrees, team->size);
}

static struct subtree create_node(struct builder *builder, const struct subtree *children,
                                  uint32_t child_count, bool is_group)
{
    struct subtree result = children[0];
    if (child_count == 1)
        return result;
    struct kmp_team *team = builder->team;
    KMP_ASSERT(child_count <= KMP_MAX_GROUP_SIZE && builder->node_count < team->node_capacity);
    struct kmp_barrier_node *node = team->root = &team->nodes[builder->node_count++];
    *node = (struct kmp_barrier_node){.child_count = child_count, .is_group = is_group};
    for (uint32_t index = 0; index < child_count; index++) {
        uint16_t thread_num = children[index].key & THREAD_NUM_MASK;
        *children[index].position = (struct kmp_tree_position){node, index};
        atomic_init(&node->waiters[index], thread_num);
        if (index) {
            team->tree_entries[thread_num].parent = result.key & THREAD_NUM_MASK;
            *result.child_link = thread_num;
            result.child_link = &team->tree_entries[thread_num].next_sibling;
        }
    }
    result.position = &node->parent;
    return result;
}

static void record_group(struct kmp_team *team, const struct subtree *members, uint32_t first_rank,
                         uint32_t size)
{
    uint32_t group = team->group_count++;
    team->tree_entries[group].group_first_rank = (uint16_t)first_rank;
    team->tree_entries[group].group_size = (uint16_t)size;
    for (uint32_t index = 0; index < size; index++) {
        uint16_t thread_num = members[index].key & THREAD_NUM_MASK;
        team->tree_entries[thread_num].group = (uint16_t)group;
        team->tree_entries[thread_num].rank = (uint16_t)(first_rank + index);
        team->tree_entries[first_rank + index].ranked_thread_num = thread_num;
    }
}

/* Adds one level: divides each run of subtrees whose keys are equal above `shift` among nodes of
 * nearly equal size. The results replace them. Returns their count. */
static uint32_t add_level(struct builder *builder, struct subtree *subtrees, uint32_t count,
                          enum key_shift shift, bool is_group)
{
    uint32_t radix = is_group ? KMP_MAX_GROUP_SIZE : UPPER_RADIX, result_count = 0;
    for (uint32_t run_first = 0, run_end = 0; run_first < count; run_first = run_end) {
        while (run_end < count && (subtrees[run_end].key ^ subtrees[run_first].key) >> shift == 0)
            run_end++;
        uint32_t node_count = (uint32_t)kmp_divide_up(run_end - run_first, radix);
        for (uint32_t index = 0; index < node_count; index++) {
            struct kmp_span span = kmp_split_evenly(run_end - run_first, node_count, index);
            uint32_t first = run_first + (uint32_t)span.first;
            uint32_t child_count = (uint32_t)(span.end - span.first);
            if (is_group)
                record_group(builder->team, subtrees + first, first, child_count);
            subtrees[result_count++] =
                create_node(builder, subtrees + first, child_count, is_group);
        }
    }
    return result_count;
}

static void reserve_nodes(struct kmp_team *team)
{
    /* Every node has at least two children. A team that needs fewer never touches the rest. */
    uint32_t max_count = team->size <= KMP_MAX_FLAT_TEAM_SIZE ? 1 : team->size - 1;
    if (max_count <= team->node_capacity)
        return;
    free(team->nodes);
    team->nodes = kmp_heap_allocate_aligned(max_count * sizeof *team->nodes, KMP_CACHE_LINE_SIZE);
    team->node_capacity = max_count;
}

void kmp_tree_build(struct kmp_team *team)
{
    static_assert(KMP_MAX_FLAT_TEAM_SIZE == KMP_MAX_GROUP_SIZE);
    reserve_nodes(team);
    struct subtree local_subtrees[KMP_MAX_FLAT_TEAM_SIZE];
    struct subtree *subtrees = team->size <= KMP_MAX_FLAT_TEAM_SIZE
                                   ? local_subtrees
                                   : kmp_heap_reallocate(nullptr, team->size, sizeof *subtrees);
    rank_members(team, subtrees);

    struct builder builder = {team, 0};
    team->group_count = 0;
    uint32_t count = add_level(&builder, subtrees, team->size, BY_CACHE, true);
    for (enum key_shift shift = BY_CACHE; count > 1;) {
        uint32_t previous_count = count;
        count = add_level(&builder, subtrees, count, shift, false);
        if (count == previous_count)
            shift += ID_BITS;
    }
    if (subtrees != local_subtrees)
        free(subtrees);
    if (atomic_load_explicit(&team->has_moved_members, memory_order_relaxed)) {
        atomic_store_explicit(&team->has_moved_members, false, memory_order_relaxed);
        team->next_regroup_ns = kmp_port_get_time_ns() + MIN_REGROUP_INTERVAL_NS;
    }
}

void kmp_tree_update_locality(const struct kmp_member *member)
{
    struct kmp_locality current = kmp_locality_get_current();
    struct kmp_locality *recorded = &member->team->tree_entries[member->thread_num].locality;
    if (kmp_likely(current.cache == recorded->cache && current.socket == recorded->socket))
        return;
    *recorded = current;
    if (!atomic_load_explicit(&member->team->has_moved_members, memory_order_relaxed))
        atomic_store_explicit(&member->team->has_moved_members, true, memory_order_relaxed);
}

bool kmp_tree_should_regroup(const struct kmp_team *team)
{
    return kmp_port_get_time_ns() >= team->next_regroup_ns;
}

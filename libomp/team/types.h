/* A team and its members. team/ owns these structs, except the parts whose types come from another
 * module. Each is laid out by writer, with a cache line per writer. */
#ifndef KMP_TEAM_TYPES_H
#define KMP_TEAM_TYPES_H

#include "place/place.h"
#include "settings/abi_policy.h"
#include "settings/settings.h"
#include "task/types.h"
#include "work/types.h"

/* The cache line through which a worker is forked and joined. See team/member.h. */
struct kmp_mailbox {
    KMP_CACHE_ALIGNED _Atomic uint64_t started; /* the number of the last region that was forked */
    _Atomic uint64_t finished; /* and of the last that the worker's subtree completed */
    _Atomic bool is_surplus;   /* no outer team needs the worker: see struct kmp_wait */
    uint32_t construct_digest; /* of the constructs in its subtree; 0 if members differ */
    kmp_body_fn *body;         /* null: the worker exits */
    void *data;
};

constexpr uint32_t KMP_MAX_GROUP_SIZE = 8;

struct kmp_tree_position {
    struct kmp_barrier_node *node; /* null above the root */
    uint32_t child_index;
};

/* A node of the combining tree. See team/barrier.c. */
struct kmp_barrier_node {
    /* Written at each arrival. The root's other fields move with the barrier's cache line, at no
     * extra cost. */
    KMP_CACHE_ALIGNED _Atomic uint32_t arrival_count;
    _Atomic uint64_t claimed_single_count;
    void *copyprivate_data;
    _Atomic uint64_t gate; /* see team/barrier_gate.h */

    /* Written once per barrier in a group's node, and otherwise only by a thread that blocks. */
    KMP_CACHE_ALIGNED _Atomic uint32_t released;
    _Atomic uint16_t waiters[KMP_MAX_GROUP_SIZE]; /* the thread number to notify for each child */
    /* Constant. A child is a member or another node. */
    uint32_t child_count;
    bool is_group;
    struct kmp_tree_position parent;
};

/* Element n of a team's shape describes thread n, rank n and group n. See team/tree.h. */
struct kmp_tree_entry {
    struct kmp_tree_position position;
    struct kmp_locality locality; /* written by the thread, when it has moved */
    uint16_t parent, first_child,
        next_sibling; /* thread numbers in the join's tree; 0 ends a list */
    uint16_t rank, group;

    uint16_t ranked_thread_num;

    uint16_t group_first_rank, group_size;
};

/* A member's copy of its part of the shape. */
struct kmp_tree_member {
    struct kmp_tree_position position;
    uint16_t parent, first_child, group;
    uint8_t group_size;
    bool is_first_in_group;
};

/* One thread's membership of one team, with its implicit task. A worker still polls for tasks after
 * its region has ended, so it has copies of the team's fields that change between regions. */
struct kmp_member {
    /* Constant, except for the thread of a pooled team's primary member. */
    struct kmp_team *team;
    struct kmp_thread *thread;
    void *allocation; /* freed with the member, unless null */
    uint32_t thread_num;
    /* Written rarely, by the member's thread. */
    struct kmp_placement placement;
    uint64_t generation;
    struct kmp_member *const *peers;
    struct kmp_team_pool_entry *last_pool_entry; /* of its last inner team */

    struct kmp_mailbox mailbox;
    struct kmp_deque deque;
    struct kmp_reduction_post reduction_post;

    /* Written by the member's thread. */
    KMP_CACHE_ALIGNED uint32_t team_size;
    uint32_t barrier_count; /* wraps */
    uint64_t epoch;         /* the region number, plus the barriers passed in the region */
    struct kmp_tree_member tree;
    uint64_t single_count, slot_count, reduction_count;
    struct kmp_slot_cursor slot_cursor;
    uint32_t construct_total;   /* see kmp_member_join_subtree */
    uint8_t reduction_method;   /* see work/reduction.c */
    bool has_entered_construct; /* since its last reduction */
    bool may_stagger_loop_end;  /* see team/stagger.h */
    struct kmp_reduction_member reduction;
    struct kmp_task_member tasks;
    struct kmp_loop loop;
    struct kmp_ompt_member tool;
    KMP_CACHE_ALIGNED struct kmp_task implicit_task;
};

enum kmp_team_kind : uint8_t {
    KMP_TEAM_PARALLEL,
    KMP_TEAM_INITIAL,   /* serial, for an application thread or a target region */
    KMP_TEAM_LEAGUE,    /* the threads that run a league's teams; invisible to programs */
    KMP_TEAM_OF_LEAGUE, /* serial, for one team of a teams construct */
};

constexpr uint32_t KMP_MAX_REGION_ARGUMENTS = 16;

/* See team/barrier_gate.c. */
struct kmp_gate_history {
    int32_t gated_count; /* of the barriers that follow a slow one */
    int32_t countdown;   /* of those barriers, and then of a few without the gate */
};

/* See team/affinity.c. */
struct kmp_team_affinity {
    uint32_t digest; /* of the members' lines for OMP_DISPLAY_AFFINITY */
    bool should_display, displays_on_stdout;
};

struct kmp_team {
    /* Written by the primary thread between regions, and only when they change. */
    uint32_t size;
    uint32_t capacity;   /* members created so far */
    uint64_t generation; /* advances when the members must reset their counters */
    uint32_t level, active_level;
    enum kmp_team_kind kind;
    uint8_t bind, next_bind; /* enum kmp_bind */
    bool has_tool;           /* a tool was attached when the region began */
    bool defers_end_events;  /* see team/ompt_join.h */
    bool needs_entry_hooks;  /* to bind threads, display affinity or report to a tool */
    bool tracks_locality;    /* members report when the kernel has moved them */
    bool in_forked_child;    /* its other threads do not exist in this process */
    struct kmp_member **members;
    struct kmp_barrier_node *root;
    struct kmp_tree_entry *tree_entries;
    uint32_t group_count;
    uint64_t initial_reduction_count; /* of the generation */
    struct kmp_icvs icvs;
    struct kmp_placement placement;             /* the primary thread's, outside the team */
    struct kmp_level_list nested_thread_counts; /* the rest of a num_threads list */
    struct kmp_team *initial;                   /* the team at level 0 */
    struct kmp_team *contention_group;          /* the team that counts the group's workers */
    struct kmp_member *outer;    /* the primary thread's; null in a thread's initial team */
    uint32_t float_mode;         /* the primary thread's, if workers inherit it */
    const void *code;            /* the outlined function, under a tool */
    int32_t team_num, num_teams; /* at level 0 */
    struct kmp_team_affinity affinity;
    struct kmp_member *inline_members[1]; /* `members`, until the team grows */
    KMP_CACHE_ALIGNED uintptr_t arguments[KMP_MAX_REGION_ARGUMENTS]; /* see struct kmp_region */

    /* Private to the primary thread. */
    KMP_CACHE_ALIGNED struct kmp_task *encountering_task;
    struct kmp_team *next_cached;
    struct kmp_team_pool_entry *pool_entry; /* null unless the pool owns the team */
    struct kmp_barrier_node *nodes;
    uint32_t node_capacity;
    bool needs_reset;       /* the members' counters are inconsistent */
    uint64_t region_number; /* the region's first epoch */
    uint64_t next_regroup_ns;
    struct kmp_gate_history gate_history;
    uint32_t requested_size, reserved_thread_count;
    struct kmp_member_array *member_array;
    struct kmp_stagger *stagger; /* null until the team has been large */

    /* Indexed by the parity of the region number, because a worker may still be reporting the end
     * of the previous region. */
    KMP_CACHE_ALIGNED struct kmp_ompt_region tool_regions[2];

    /* Written by any member, rarely. */
    KMP_CACHE_ALIGNED _Atomic bool cancelled;
    _Atomic uint16_t stagger_gaps_ns[2];   /* see team/stagger.h */
    _Atomic bool has_moved_members;        /* since the shape was built */
    _Atomic uint64_t cancel_barrier_state; /* see team/cancel_barrier.c */
    _Atomic uint64_t cancelled_work_epoch; /* the epoch of a cancelled loop or sections */
    KMP_CACHE_ALIGNED _Atomic uint32_t active_worker_count; /* of a contention group with a limit */
    _Atomic bool has_reduction_waiters;                     /* see work/reduction.c */
    _Atomic(void *) first_slot_block;

    struct kmp_task_team tasks;
    struct kmp_member primary;
};

#endif

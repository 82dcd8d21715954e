/* A task, and the parts of a thread, team and member that task/ owns. */
#ifndef KMP_TASK_TYPES_H
#define KMP_TASK_TYPES_H

#include "ompt/types.h"
#include "settings/icvs.h"
#include "sync/lock.h"

/* The cache line for which pooled blocks are laid out. Where lines are larger, blocks share them:
 * padding every task would multiply the memory of a program's tasks. */
constexpr size_t KMP_TASK_LINE_SIZE = 64;

/* See task/biased_count.h. A cache line boundary separates the two fields. */
struct kmp_biased_count {
    alignas(uint64_t) uint64_t local;
    _Atomic uint64_t remote;
};

enum kmp_task_flags : uint32_t {
    /* Set by the entry point. */
    KMP_TASK_FINAL = 1 << 0,
    KMP_TASK_UNTIED = 1 << 1,
    KMP_TASK_MERGEABLE = 1 << 2,
    KMP_TASK_TARGET = 1 << 3,
    KMP_TASK_HAS_DESTRUCTORS = 1 << 4,      /* its body must be called even if it is cancelled */
    KMP_TASK_HAS_OWN_THREAD_LIMIT = 1 << 5, /* its regions start new contention groups */
    KMP_TASK_UNDEFERRED = 1 << 6,
    KMP_TASK_RUN_INLINE_IF_READY = 1 << 7,
    /* Set by task/. */
    KMP_TASK_IMPLICIT = 1 << 8,
    KMP_TASK_DETACHABLE = 1 << 9,
    KMP_TASK_COUNTED = 1 << 10,          /* its parent's counts include it */
    KMP_TASK_OUT_OF_LINE_DATA = 1 << 11, /* its data does not follow the descriptor */
    KMP_TASK_DISCARDED = 1 << 12,
    KMP_TASK_HAS_OPEN_TASKGROUP = 1 << 13,
    KMP_TASK_BLOCKS_ON_EVENT = 1 << 14, /* undeferred: its parent also waits for its event */
    KMP_TASK_SPLITTER = 1 << 15,        /* see task/taskloop.c */
    KMP_TASK_HAS_YIELDED = 1 << 16,     /* untied: since its body was last called */
    KMP_TASK_SUSPENDED = 1 << 17, /* untied: its body has returned, and must be called again */
    /* Set together by the entry point. Descendants inherit the second. */
    KMP_TASK_IN_POOL = 1 << 18, /* a free agent may run it */
    KMP_TASK_IN_POOL_SUBTREE = 1 << 19,
    KMP_TASK_HAS_STANDBY_AGENT = 1 << 20, /* see task/free_agent_pool.h */
};

/* The thread number of a free agent: omp_unassigned_thread. */
constexpr uint32_t KMP_UNASSIGNED_THREAD = (uint32_t)-2;

/* The fields that few tasks need, allocated on demand. Under a tool, every task has them. An
 * implicit task keeps them from region to region. */
struct kmp_task_extra {
    struct kmp_member *member; /* that created it, if it is detachable or has a standby agent */
    struct kmp_depend_table *depend_table; /* of its children's dependences */
    _Atomic uint32_t pending_part_count;   /* of a detachable task: its body and its event */
    int32_t priority;
    union {
        struct kmp_task *next_fulfilled; /* of a detachable task: see task/event.c */
        uint64_t chunk_first;            /* of a taskloop's task, for tools */
    };
    uint64_t chunk_end;
    struct kmp_ompt_task tool;
};

/* A task descriptor. Its creator writes it until it is submitted, and then the thread that runs
 * it. Creating a child accesses only the first cache line, and completing one on another thread
 * only the second. */
struct kmp_task {
    struct kmp_taskgroup *group; /* the innermost one, its own or inherited */
    struct kmp_task_extra *extra;
    struct kmp_icvs icvs;
    uint32_t depth, flags;
    uint32_t deque_base_index; /* its thread has queued its descendants from this index */
    uint32_t data_size;        /* saturates */
    struct kmp_biased_count count;

    void *data;
    kmp_body_fn *body;
    struct kmp_task *parent;              /* null in an implicit task */
    struct kmp_biased_count *scope_count; /* the parent's `count`, or its open taskgroup's */
    struct kmp_thread *creator;           /* the thread that runs its parent */
    struct kmp_depend_node *depend_node;
};

/* A team, taskgroup or event in the tree of unfulfilled events: see task/event.c. */
struct kmp_event_node {
    _Atomic(struct kmp_event_node *) parent; /* null while it is not in the tree */
    struct kmp_event_node *first_child, *next, **link;
    struct kmp_task *task; /* of an event */
};

struct kmp_taskgroup {
    /* Read by its tasks. */
    struct kmp_taskgroup *outer;
    struct kmp_taskgroup *outer_with_reductions;
    struct kmp_reduction_set *reductions;
    bool outer_has_same_task; /* the same task began `outer` */
    bool is_implicit;         /* begun by the runtime, for a task reduction */
    bool runs_descendants;    /* see struct kmp_task_policy */
    _Atomic bool cancelled;
    _Atomic uint64_t checked_cancel_count; /* see kmp_taskgroup_is_cancelled */

    alignas(KMP_TASK_LINE_SIZE) struct kmp_event_node events;
    char padding[KMP_TASK_LINE_SIZE - sizeof(uint64_t) - sizeof(struct kmp_event_node)];
    struct kmp_biased_count count;
};

/* See task/pool.h. */
struct kmp_pool {
    void *free_list;
    void *incoming; /* batches from other threads that are not yet in `free_list` */
    void *outgoing; /* an incomplete batch of another thread's blocks, or null */
    uint32_t slab_count;
    uint8_t outgoing_count;
};

enum kmp_pool_kind : uint8_t {
    KMP_POOL_SMALL_TASK,
    KMP_POOL_MEDIUM_TASK,
    KMP_POOL_NODE,
    KMP_POOL_EXTRA,
    KMP_POOL_OUT_OF_LINE,
    KMP_POOL_KIND_COUNT
};

struct kmp_task_thread {
    /* Null while a descriptor-less task runs: see kmp_task_get_current. */
    struct kmp_task *current;
    struct kmp_task *materialized_ancestor; /* the nearest ancestor that has a descriptor */
    uint32_t inline_depth;                  /* nested deferrable tasks that run inline */
    uint32_t depend_table_count;            /* of the tasks that it runs */
    uint64_t node_serial;
    struct kmp_task *unsubmitted_detachable_task;
    struct kmp_pool pools[KMP_POOL_KIND_COUNT];
};

/* Stacks of the batches of a thread's pool blocks that other threads have freed. */
struct kmp_remote_frees {
    _Atomic(void *) batches[KMP_POOL_KIND_COUNT];
};

/* The tasks that a blocked thread can run. See task/sleep.c. */
enum kmp_sleeper_class : uint32_t {
    KMP_SLEEPER_ANY,
    KMP_SLEEPER_DESCENDANTS,
    KMP_SLEEPER_CHILDREN,
    KMP_SLEEPER_CLASS_COUNT
};

constexpr uint32_t KMP_NEIGHBOR_COUNT = 8;

/* What the owner has done last, since the last steal. */
enum kmp_deque_usage : uint8_t {
    KMP_DEQUE_UNUSED,
    KMP_DEQUE_USED,       /* it has created or taken a task */
    KMP_DEQUE_BACKLOGGED, /* it has created a task, and its blocked tasks exceed its cache */
};

/* The part of a member that other threads access. See task/deque.h. */
struct kmp_deque {
    /* Written under `is_locked`. */
    KMP_CACHE_ALIGNED _Atomic uint32_t is_locked;
    _Atomic uint32_t top, bottom;
    uint32_t capacity; /* 0 or a power of two */
    struct kmp_task **ring;
    uint64_t epoch; /* of every task in it */
    _Atomic uint16_t last_thief;
    _Atomic bool has_lost_batch; /* the last thief took several tasks */
    bool is_advertised;          /* a copy of `may_have_tasks` */
    /* Also written without the lock. */
    _Atomic enum kmp_deque_usage usage;
    _Atomic bool is_owner_throttled;
    _Atomic bool uses_free_agents, is_source; /* see task/free_agent_pool.h */
    struct kmp_member *next_source;

    /* Polled by idle threads. The last three are hints: see task/steal.c. */
    KMP_CACHE_ALIGNED _Atomic bool may_have_tasks;
    _Atomic(struct kmp_depend_node *) posted_nodes;
    _Atomic uint64_t next_steal_ns;
    _Atomic int32_t backoff_level;
    _Atomic uint32_t oldest_depth;

    /* Member n lists the members of group n (team/tree.h) that have ever queued a task, as thread
     * numbers plus 1. It is a hint, which unlike the team's shape can be read between regions. */
    KMP_CACHE_ALIGNED _Atomic uint16_t neighbors[KMP_NEIGHBOR_COUNT];
    /* Written by threads that block. Member 64n holds a bit for each of the 64 members from itself
     * on. */
    _Atomic uint64_t sleeper_masks[KMP_SLEEPER_CLASS_COUNT];
    _Atomic uint64_t sleep_epoch;
};

/* Private to the member's thread. */
struct kmp_task_member {
    uint64_t last_push_epoch;
    uint64_t next_long_scan_ns; /* see task/steal.c */
    uint32_t polls_until_search, search_count, steal_cost_ns;
    /* Each round-robin search has its own offset, so that none skips a member for ever. */
    uint32_t filtered_search_offset, round_robin_offset;
    /* See task/schedule.c. */
    uint32_t take_count, newest_take_count;
    uint32_t chunk_time_ns;  /* of the last stolen splitter task; saturates */
    bool is_recursing;       /* a task of a task has left descendants in the deque */
    struct kmp_member *home; /* of a free agent: see task/free_agent_pool.h */
};

struct kmp_task_team {
    /* Written once in each epoch that has tasks, and by threads that block. */
    KMP_CACHE_ALIGNED _Atomic uint64_t task_epoch; /* the last epoch in which a task was queued */
    _Atomic uint32_t sleeper_flags;                /* see task/sleep.c */
    _Atomic uint32_t free_agent_count;             /* that run tasks of this contention group */
    KMP_CACHE_ALIGNED struct kmp_lock path_lock;   /* see task/tree.h */
    struct kmp_event_node events;
};

#endif

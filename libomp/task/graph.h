/* The dependence graph of sibling tasks.
 *
 * Only the parent's thread creates nodes and edges. A node's `successors` is a stack of edges. The
 * thread that completes the node replaces it with a marker, once. A node's
 * `pending_predecessor_count` counts its incoming edges, plus a large bias until the node is
 * sealed. The thread that decrements it to zero has made the node ready.
 *
 * A reference does not keep its node alive. Only the parent's thread reuses its nodes, so it
 * detects a stale reference by `serial`, without a race.
 *
 * A proxy is a join node that its completion does not free, so a reference to it is valid on any
 * thread. Its serial is KMP_PROXY_SERIAL. See task/depend_table.h. */
#ifndef KMP_TASK_GRAPH_H
#define KMP_TASK_GRAPH_H

#include "thread/registry.h"

struct kmp_edge {
    struct kmp_edge *next;
    struct kmp_depend_node *target;
};

constexpr uint32_t KMP_INLINE_EDGE_COUNT = 4;
constexpr uint64_t KMP_PROXY_SERIAL = 0;

enum kmp_node_role : uint8_t {
    KMP_NODE_TASK,   /* when ready, its task can run */
    KMP_NODE_JOIN,   /* when ready, it completes: it represents its predecessors */
    KMP_NODE_WAITER, /* when ready, the parent's wait ends */
};

struct kmp_depend_node {
    struct kmp_depend_node *overflow_edge_block; /* a chain of storage for further edges */
    _Atomic(struct kmp_edge *) successors;
    uint64_t serial;
    _Atomic uint32_t pending_predecessor_count;
    uint32_t edge_count;
    enum kmp_node_role role;
    bool is_awaited;                /* a waiter depends on it; only the parent accesses this */
    uint8_t park_count;             /* see task/exclusion.c */
    uint8_t fork_generation;        /* its low bits, if the task has a standby agent */
    uint32_t last_successor_serial; /* its low bits; only the parent accesses this */
    struct kmp_task *task;
    struct kmp_claim *claims;
    struct kmp_depend_node *next; /* in a list of ready, posted or parked nodes */
    struct kmp_edge edges[KMP_INLINE_EDGE_COUNT];
};

struct kmp_node_ref {
    struct kmp_depend_node *node; /* may be null */
    uint64_t serial;
};

struct kmp_depend_node *kmp_node_create(struct kmp_thread *self, enum kmp_node_role role,
                                        struct kmp_task *task);
void kmp_node_free(struct kmp_thread *self, struct kmp_depend_node *node);

KMP_HIDDEN extern struct kmp_edge kmp_completed_marker;

/* Acquires from kmp_depend_release_successors, so a later sibling sees the effects of a complete
 * task. */
KMP_INLINE struct kmp_edge *kmp_node_load_successors(struct kmp_node_ref ref)
{
    if (!ref.node || ref.node->serial != ref.serial)
        return &kmp_completed_marker;
    return atomic_load_explicit(&ref.node->successors, memory_order_acquire);
}

KMP_INLINE bool kmp_node_is_pending(struct kmp_node_ref ref)
{
    return kmp_node_load_successors(ref) != &kmp_completed_marker;
}

void kmp_node_push_edge(struct kmp_thread *self, struct kmp_depend_node *node,
                        struct kmp_node_ref predecessor, struct kmp_edge *head);

/* Makes `node`, which is not sealed yet, depend on `predecessor` unless that is complete. */
KMP_INLINE void kmp_node_add_edge(struct kmp_thread *self, struct kmp_depend_node *node,
                                  struct kmp_node_ref predecessor)
{
    struct kmp_edge *head = kmp_node_load_successors(predecessor);
    /* The serial comes first, since another node's edge may be freed at any time. */
    if (head != &kmp_completed_marker && predecessor.node != node &&
        !(predecessor.node->last_successor_serial == (uint32_t)node->serial && head &&
          head->target == node))
        kmp_node_push_edge(self, node, predecessor, head);
}

/* Call it after the last edge. Returns true if the node is ready. Otherwise another thread may
 * already have freed it. */
bool kmp_node_seal(struct kmp_depend_node *node);

/* mutexinoutset: tasks that hold a claim on one exclusion never run together. */
struct kmp_exclusion *kmp_exclusion_create(void);
void kmp_exclusion_release(struct kmp_exclusion *exclusion);
void kmp_exclusion_add_claim(struct kmp_depend_node *node, struct kmp_exclusion *exclusion);
/* Locks all of the node's exclusions, or parks the node until kmp_exclusion_unlock_all returns
 * it. */
bool kmp_exclusion_try_lock_all(struct kmp_depend_node *node);
/* Returns a list of the parked nodes that now hold their exclusions. */
struct kmp_depend_node *kmp_exclusion_unlock_all(const struct kmp_thread *self,
                                                 struct kmp_depend_node *node);

#endif

#include "task/graph.h"

#include "task/depend.h"
#include "task/free_agent.h"
#include "task/run.h"

static_assert(sizeof(struct kmp_depend_node) <= KMP_SMALL_BLOCK_SIZE, "a node fits a block");

constexpr uint32_t SETUP_BIAS = INT32_MAX;
constexpr uint32_t RELEASE_BATCH_LENGTH = 32;

struct kmp_edge kmp_completed_marker;

KMP_INLINE void prefetch_block(const void *block, size_t size)
{
#pragma GCC unroll 4
    for (size_t offset = 0; offset < size; offset += KMP_TASK_LINE_SIZE)
        __builtin_prefetch((const char *)block + offset, 1);
}

struct kmp_depend_node *kmp_node_create(struct kmp_thread *self, enum kmp_node_role role,
                                        struct kmp_task *task)
{
    struct kmp_depend_node *node = kmp_pool_allocate(self, KMP_POOL_NODE);
    /* A backlog of blocked tasks can exceed the cache (row scaling-chain). */
    if (self->tasks.pools[KMP_POOL_NODE].free_list)
        prefetch_block(self->tasks.pools[KMP_POOL_NODE].free_list, KMP_SMALL_BLOCK_SIZE);
    if (self->tasks.pools[KMP_POOL_SMALL_TASK].free_list)
        prefetch_block(self->tasks.pools[KMP_POOL_SMALL_TASK].free_list, KMP_SMALL_TASK_SIZE);
    node->overflow_edge_block = nullptr;
    atomic_store_explicit(&node->successors, nullptr, memory_order_relaxed);
    node->serial = ++self->tasks.node_serial;
    atomic_store_explicit(&node->pending_predecessor_count, SETUP_BIAS, memory_order_relaxed);
    node->edge_count = 0;
    node->role = role;
    node->is_awaited = false;
    node->park_count = 0;
    node->last_successor_serial = 0;
    node->task = task;
    node->claims = nullptr;
    return node;
}

void kmp_node_free(struct kmp_thread *self, struct kmp_depend_node *node)
{
    while (node) {
        struct kmp_depend_node *overflow = node->overflow_edge_block;
        kmp_pool_free(self, node);
        node = overflow;
    }
}

KMP_INLINE void link_edge(struct kmp_depend_node *node, struct kmp_depend_node *predecessor,
                          struct kmp_edge *head, struct kmp_edge *edge)
{
    if (node->role == KMP_NODE_WAITER)
        predecessor->is_awaited = true;
    predecessor->last_successor_serial = (uint32_t)node->serial;
    *edge = (struct kmp_edge){head, node};
    /* Releases to kmp_depend_release_successors. It fails only if that ran first, and then acquires
     * from it. */
    if (atomic_compare_exchange_strong_explicit(&predecessor->successors, &head, edge,
                                                memory_order_acq_rel, memory_order_acquire))
        node->edge_count++;
}

[[gnu::noinline]] static void push_edge_slow(struct kmp_thread *self, struct kmp_depend_node *node,
                                             struct kmp_node_ref predecessor, struct kmp_edge *head)
{
    /* Reported before the source's descriptor can be reused, and before it can release the sink. */
    if (kmp_ompt_is_enabled() && node->task && predecessor.node->role == KMP_NODE_TASK)
        kmp_ompt_on_task_dependence(self, predecessor.node->task, node->task);

    uint32_t index = node->edge_count % KMP_INLINE_EDGE_COUNT;
    if (node->edge_count && !index) {
        struct kmp_depend_node *edge_block = kmp_node_create(self, KMP_NODE_JOIN, nullptr);
        edge_block->overflow_edge_block = node->overflow_edge_block;
        node->overflow_edge_block = edge_block;
    }
    struct kmp_depend_node *block =
        node->edge_count < KMP_INLINE_EDGE_COUNT ? node : node->overflow_edge_block;
    /* If `predecessor` has just completed, the new block may be its own. */
    if (predecessor.node->serial == predecessor.serial)
        link_edge(node, predecessor.node, head, &block->edges[index]);
}

void kmp_node_push_edge(struct kmp_thread *self, struct kmp_depend_node *node,
                        struct kmp_node_ref predecessor, struct kmp_edge *head)
{
    if (kmp_ompt_is_enabled() || kmp_unlikely(node->edge_count >= KMP_INLINE_EDGE_COUNT))
        push_edge_slow(self, node, predecessor, head);
    else
        link_edge(node, predecessor.node, head, &node->edges[node->edge_count]);
}

bool kmp_node_seal(struct kmp_depend_node *node)
{
    uint32_t excess = SETUP_BIAS - node->edge_count;
    /* Releases to and acquires from release_edge. */
    return node->edge_count == 0 ||
           atomic_fetch_sub_explicit(&node->pending_predecessor_count, excess,
                                     memory_order_acq_rel) == excess;
}

struct release {
    struct kmp_member *member;
    struct kmp_thread *parent_thread;
    bool is_for_event;
    struct kmp_depend_node *ready_joins; /* ready, and not yet released */
    /* Filled from the end, since edges are in reverse order of creation. */
    uint32_t first_index;
    struct kmp_task *ready_tasks[RELEASE_BATCH_LENGTH];
};

static void queue_ready_tasks(struct release *release)
{
    if (release->first_index < RELEASE_BATCH_LENGTH)
        (release->is_for_event ? kmp_task_post_all : kmp_task_enqueue_all)(
            release->member, release->ready_tasks + release->first_index,
            RELEASE_BATCH_LENGTH - release->first_index);
    release->first_index = RELEASE_BATCH_LENGTH;
}

static void make_ready(struct release *release, struct kmp_task *task)
{
    if (!release->first_index)
        queue_ready_tasks(release);
    release->ready_tasks[--release->first_index] = task;
}

/* The cache misses of a ready task and of its successor's node then overlap (row scaling-chain). */
static void prefetch_task(const struct kmp_depend_node *node)
{
    prefetch_block(node->task, KMP_SMALL_TASK_SIZE);
    char *edge = (char *)atomic_load_explicit(&node->successors, memory_order_relaxed);
    if (edge)
        prefetch_block(edge - offsetof(struct kmp_depend_node, edges), KMP_SMALL_BLOCK_SIZE);
}

static void release_edge(struct release *release, struct kmp_depend_node *node)
{
    /* A waiter frees its node as soon as it sees zero. */
    enum kmp_node_role role = node->role;
    /* Pairs with kmp_node_seal and the other predecessors. It is also the notifier's fence. */
    if (atomic_fetch_sub_explicit(&node->pending_predecessor_count, 1, memory_order_seq_cst) != 1)
        return;
    if (role == KMP_NODE_WAITER) {
        kmp_eventcount_notify_all(&release->parent_thread->eventcount);
    } else if (role == KMP_NODE_JOIN) {
        node->next = release->ready_joins;
        release->ready_joins = node;
    } else if (!node->claims || kmp_exclusion_try_lock_all(node)) {
        prefetch_task(node);
        make_ready(release, node->task);
    }
}

struct kmp_task *kmp_depend_release_successors(struct kmp_thread *self, struct kmp_member *member,
                                               struct kmp_depend_node *node)
{
    struct release release;
    release.member = member;
    release.parent_thread = node->task->creator;
    release.is_for_event = !self;
    release.ready_joins = nullptr;
    release.first_index = RELEASE_BATCH_LENGTH;
    /* A forked child does not count the tasks that it inherited. */
    if (kmp_unlikely(node->task->flags & KMP_TASK_HAS_STANDBY_AGENT) &&
        node->fork_generation == (uint8_t)kmp_fork_generation)
        kmp_free_agent_release_standby();
    struct kmp_depend_node *unparked =
        node->claims ? kmp_exclusion_unlock_all(self, node) : nullptr;
    while (unparked) {
        struct kmp_task *task = unparked->task;
        unparked = unparked->next;
        make_ready(&release, task);
    }
    for (struct kmp_depend_node *owned = node;;) {
        /* Releases to and acquires from kmp_node_add_edge, and releases to
         * kmp_node_load_successors. */
        struct kmp_edge *edge = atomic_exchange_explicit(&node->successors, &kmp_completed_marker,
                                                         memory_order_acq_rel);
        KMP_ASSERT(edge != &kmp_completed_marker);
        while (edge) {
            struct kmp_depend_node *target = edge->target;
            edge = edge->next; /* the edge is freed with its target */
            release_edge(&release, target);
        }
        kmp_node_free(self, owned);
        if (!release.ready_joins)
            break;
        node = release.ready_joins;
        release.ready_joins = node->next;
        owned = node->serial == KMP_PROXY_SERIAL ? nullptr : node;
    }
    struct kmp_task *oldest = nullptr;
    if (self && release.first_index < RELEASE_BATCH_LENGTH && !kmp_settings.max_task_priority &&
        !kmp_member_is_free_agent(member))
        oldest = release.ready_tasks[release.first_index++];
    queue_ready_tasks(&release);
    return oldest;
}

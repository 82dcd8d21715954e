/* Registers the dependences of a task, and waits for them. See task/depend_table.h. */
#include "task/depend.h"

#include "base/heap.h"
#include "task/depend_table.h"
#include "task/free_agent.h"
#include "task/run.h"
#include "task/schedule.h"

#include <stdlib.h>
#include <string.h>

constexpr uint8_t MAX_RETAINED_SHIFT = 2; /* row depend-stencil-10us */
constexpr size_t MIN_TABLE_CAPACITY = 16;
constexpr size_t THROTTLE_INTERVAL_SIZE = 64 << 10;
constexpr uint64_t MAX_CACHED_BACKLOG_SIZE = 2 << 20;
/* About 75,000 small tasks. The parent is idle while it is throttled, so this is large. */
constexpr uint64_t INITIAL_BACKLOG_SIZE = 24 << 20;
constexpr uint64_t POLL_INTERVAL_NS = 1'000'000;
constexpr uint64_t EVENT_TIMEOUT_NS = 5'000'000;
constexpr uint64_t TASK_TIMEOUT_NS = 250'000'000;

/* Keeps heap storage up to a `capacity_shift` of `max_shift`. */
static void clear_run(struct kmp_depend_entry *entry, uint8_t max_shift)
{
    if (kmp_unlikely(entry->capacity_shift > max_shift)) {
        free(entry->run.heap_refs);
        entry->capacity_shift = 0;
    }
    if (kmp_unlikely(entry->exclusion))
        kmp_exclusion_release(entry->exclusion);
    entry->count = 0;
    entry->exclusion = nullptr;
}

static void prune_run(struct kmp_depend_entry *entry)
{
    struct kmp_node_ref *run = kmp_depend_get_run(entry);
    uint32_t kept_count = 0;
    for (uint32_t index = 0; index < entry->count; index++)
        if (kmp_node_is_pending(run[index]))
            run[kept_count++] = run[index];
    entry->count = kept_count;
}

[[gnu::noinline]] static void make_room_in_run(struct kmp_depend_entry *entry)
{
    size_t capacity = entry->count;
    prune_run(entry);
    if (entry->count <= capacity / 2)
        return;
    struct kmp_node_ref *old = entry->capacity_shift ? entry->run.heap_refs : nullptr;
    struct kmp_node_ref *heap_refs = kmp_heap_reallocate(old, 2 * capacity, sizeof *heap_refs);
    if (!old)
        memcpy(heap_refs, entry->run.inline_refs, sizeof entry->run.inline_refs);
    entry->run.heap_refs = heap_refs;
    entry->capacity_shift++;
}

static void extend_run(struct kmp_depend_entry *entry, struct kmp_depend_node *node)
{
    if (entry->count == KMP_INLINE_RUN_CAPACITY << entry->capacity_shift)
        make_room_in_run(entry);
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): count < capacity here */
    kmp_depend_get_run(entry)[entry->count++] = (struct kmp_node_ref){node, node->serial};
}

KMP_INLINE struct kmp_depend_entry *probe_table(const struct kmp_depend_table *table,
                                                const void *address)
{
    for (size_t index = kmp_hash_key((uintptr_t)address);; index++) {
        struct kmp_depend_entry *entry = &table->entries[index & table->mask];
        if (!entry->count || entry->address == address)
            return entry;
    }
}

static void set_capacity(struct kmp_depend_table *table, size_t capacity)
{
    table->entries = kmp_heap_allocate_unpadded(capacity, sizeof *table->entries);
    table->mask = capacity - 1;
}

[[gnu::noinline]] static void rehash_table(struct kmp_depend_table *table)
{
    struct kmp_depend_entry *old = table->entries;
    struct kmp_depend_entry *live_end = old;
    for (struct kmp_depend_entry *entry = old; entry <= old + table->mask; entry++) {
        prune_run(entry);
        if (entry->count)
            *live_end++ = *entry;
        else
            clear_run(entry, 0);
    }
    table->used_count = (size_t)(live_end - old);
    size_t capacity = KMP_MAX(MIN_TABLE_CAPACITY, (table->mask + 1) / 2);
    while (capacity < 3 * table->used_count)
        capacity *= 2;
    set_capacity(table, capacity);
    for (struct kmp_depend_entry *entry = old; entry < live_end; entry++)
        *probe_table(table, entry->address) = *entry;
    free(old);
}

static void free_entries(struct kmp_depend_table *table)
{
    for (size_t index = 0; index <= table->mask; index++)
        clear_run(&table->entries[index], 0);
    free(table->entries);
    table->used_count = 0;
}

static uint64_t count_children(struct kmp_task *parent)
{
    return kmp_biased_count_get(&parent->count) / KMP_COUNT_CHILD;
}

bool kmp_depend_try_release_table(struct kmp_thread *self, struct kmp_task *parent)
{
    struct kmp_depend_table *table = parent->extra->depend_table;
    uint64_t child_count = count_children(parent);
    if (!child_count) {
        kmp_depend_free_table(self, parent);
        return true;
    }
    if (table->is_pinned)
        return true;
    /* The yields amortize the pass, in case the parent creates a child between any two of them. The
     * number is fixed at the first, since the children may multiply as fast as the yields. */
    if (!table->yield_countdown)
        table->yield_countdown = table->mask + child_count;
    else if (!--table->yield_countdown)
        kmp_depend_pin_table(self, table);
    return table->is_pinned;
}

void kmp_depend_free_table(struct kmp_thread *self, struct kmp_task *parent)
{
    struct kmp_depend_table *table = kmp_depend_unpin_table(self, parent->extra->depend_table);
    if (kmp_unlikely(table->proxies))
        kmp_depend_release_proxies(self, table->proxies);
    free_entries(table);
    self->tasks.depend_table_count--;
    free(table);
    parent->extra->depend_table = nullptr;
}

KMP_INLINE void add_edges_from_run(struct kmp_thread *self, struct kmp_depend_node *node,
                                   struct kmp_depend_entry *entry)
{
    for (const struct kmp_node_ref *ref = kmp_depend_get_run(entry), *end = ref + entry->count;
         ref != end; ref++)
        kmp_node_add_edge(self, node, *ref);
}

[[gnu::noinline]] static void add_edges_from_all(struct kmp_thread *self,
                                                 struct kmp_depend_node *node,
                                                 struct kmp_depend_table *table)
{
    kmp_node_add_edge(self, node, table->all_memory);
    for (size_t index = 0; index <= table->mask; index++)
        add_edges_from_run(self, node, &table->entries[index]);
}

/* Returns one node that represents the whole run, so that two runs of n tasks need 2n edges and not
 * n * n. */
[[gnu::noinline]] static struct kmp_node_ref join_run(struct kmp_thread *self,
                                                      struct kmp_depend_entry *entry)
{
    struct kmp_depend_node *join = kmp_node_create(self, KMP_NODE_JOIN, nullptr);
    struct kmp_node_ref ref = {join, join->serial};
    add_edges_from_run(self, join, entry);
    if (!kmp_node_seal(join))
        return ref;
    kmp_node_free(self, join);
    return (struct kmp_node_ref){};
}

static bool is_writer(enum kmp_dep_kind kind)
{
    return kind == KMP_DEP_OUT || kind == KMP_DEP_INOUT;
}

static void add_dependence(struct kmp_thread *self, struct kmp_depend_table *table,
                           struct kmp_depend_node *node, struct kmp_dep dep)
{
    struct kmp_depend_entry *entry = probe_table(table, dep.address);
    if (!entry->count) {
        if (3 * table->used_count >= 2 * table->mask) {
            rehash_table(table);
            entry = probe_table(table, dep.address);
        }
        table->used_count++;
        entry->address = dep.address;
        entry->predecessor = table->all_memory;
    } else if (kmp_depend_get_run(entry)[entry->count - 1].serial == node->serial) {
        /* A task with two different dependence kinds on one address counts as a writer. */
        if (dep.kind == entry->kind)
            return;
        dep.kind = KMP_DEP_OUT;
    }

    if (entry->count && is_writer(dep.kind)) {
        add_edges_from_run(self, node, entry);
        clear_run(entry, MAX_RETAINED_SHIFT);
    } else {
        if (entry->count && dep.kind != entry->kind) {
            entry->predecessor =
                entry->count == 1 ? kmp_depend_get_run(entry)[0] : join_run(self, entry);
            clear_run(entry, MAX_RETAINED_SHIFT);
        }
        kmp_node_add_edge(self, node, entry->predecessor);
    }
    entry->kind = dep.kind;
    extend_run(entry, node);
    if (kmp_unlikely(dep.kind == KMP_DEP_MUTEXINOUTSET)) {
        if (!entry->exclusion)
            entry->exclusion = kmp_exclusion_create();
        kmp_exclusion_add_claim(node, entry->exclusion);
    }
}

static struct kmp_depend_table *ensure_table(struct kmp_thread *self, struct kmp_task *parent)
{
    struct kmp_task_extra *extra = kmp_task_ensure_extra(self, parent);
    if (!extra->depend_table) {
        extra->depend_table = kmp_heap_reallocate(nullptr, 1, sizeof *extra->depend_table);
        *extra->depend_table = (struct kmp_depend_table){.max_backlog_size = INITIAL_BACKLOG_SIZE,
                                                         .usage = KMP_DEQUE_USED};
        self->tasks.depend_table_count++;
        set_capacity(extra->depend_table, MIN_TABLE_CAPACITY);
    }
    return kmp_depend_unpin_table(self, extra->depend_table);
}

bool kmp_depend_register_task(struct kmp_thread *self, struct kmp_task *task,
                              const struct kmp_deps *deps)
{
    struct kmp_depend_table *table = ensure_table(self, self->tasks.current);
    struct kmp_depend_node *node = task->depend_node = kmp_node_create(self, KMP_NODE_TASK, task);
    /* An event may make the task ready on a thread outside the team, which cannot mark the
     * epoch. */
    if (kmp_unlikely(self->member->tasks.last_push_epoch != self->member->epoch))
        kmp_task_mark_tasks_present(self->member);
    if (kmp_deque_get_usage(self->member) != table->usage)
        atomic_store_explicit(&self->member->deque.usage, table->usage, memory_order_relaxed);
    if (task->flags & KMP_TASK_DETACHABLE)
        table->has_detachable_child = true;

    for (size_t index = 0; index < deps->count; index++) {
        struct kmp_dep dep = deps->get(deps->list, index);
        if (kmp_likely(dep.kind != KMP_DEP_ALL_MEMORY)) {
            add_dependence(self, table, node, dep);
            continue;
        }
        add_edges_from_all(self, node, table);
        free_entries(table);
        set_capacity(table, MIN_TABLE_CAPACITY);
        table->all_memory = (struct kmp_node_ref){node, node->serial};
        break;
    }
    /* A later sibling with an event may take an exclusion first. */
    if (kmp_unlikely(task->flags & KMP_TASK_IN_POOL) &&
        (node->claims || (node->edge_count && table->has_detachable_child))) {
        node->fork_generation = (uint8_t)kmp_fork_generation;
        kmp_free_agent_reserve_standby(self, task);
    }
    return kmp_node_seal(node) && (!node->claims || kmp_exclusion_try_lock_all(node));
}

static bool is_node_ready(void *node)
{
    /* Acquires from the predecessors' decrements in task/graph.c. */
    return !atomic_load_explicit(&((struct kmp_depend_node *)node)->pending_predecessor_count,
                                 memory_order_acquire);
}

/* The run is complete when the wait ends, so it is truncated for later waits. */
static void add_wait_edges(struct kmp_thread *self, struct kmp_depend_node *waiter,
                           struct kmp_depend_entry *entry)
{
    add_edges_from_run(self, waiter, entry);
    entry->count = 1;
}

/* No sibling can be created before the wait ends, so the table does not record the waiter. */
void kmp_depend_wait_for_predecessors(struct kmp_thread *self, struct kmp_task *task,
                                      const struct kmp_deps *deps,
                                      const struct kmp_task_policy *policy)
{
    struct kmp_task *parent = self->tasks.current;
    if (!parent || !parent->extra || !parent->extra->depend_table)
        return;
    struct kmp_depend_table *table = kmp_depend_unpin_table(self, parent->extra->depend_table);
    struct kmp_depend_node *node = kmp_node_create(self, KMP_NODE_WAITER, task);

    for (size_t index = 0; index < deps->count; index++) {
        struct kmp_dep dep = deps->get(deps->list, index);
        struct kmp_depend_entry *entry = probe_table(table, dep.address);
        if (dep.kind == KMP_DEP_ALL_MEMORY)
            add_edges_from_all(self, node, table);
        else if (!entry->count)
            kmp_node_add_edge(self, node, table->all_memory);
        else if (dep.kind == entry->kind &&
                 (dep.kind == KMP_DEP_IN || dep.kind == KMP_DEP_INOUTSET))
            kmp_node_add_edge(self, node, entry->predecessor);
        else
            add_wait_edges(self, node, entry);
    }
    /* As in libgomp, other children run only while no direct predecessor is queued. */
    struct kmp_task_filter filter = kmp_task_make_filter(parent, policy->runs_descendants);
    filter.prefers_awaited = true;
    if (!kmp_node_seal(node)) {
        kmp_task_run_tasks_until(self, &filter, is_node_ready, node);
        /* In a forked child the wait can end early, and predecessors then still refer to the node.
         */
        if (!is_node_ready(node))
            return;
    }
    kmp_node_free(self, node);
}

/* Returns false if no child completes within `timeout_ns`. It polls, since a notification would
 * cost each child a system call. */
static bool wait_for_child_count(struct kmp_task *parent, uint64_t target_count,
                                 uint64_t timeout_ns)
{
    uint64_t previous_count = 0, deadline_ns = 0;
    for (uint64_t count; (count = count_children(parent)) > target_count; previous_count = count) {
        uint64_t now_ns = kmp_port_get_time_ns();
        if (count != previous_count)
            deadline_ns = now_ns + timeout_ns;
        if (now_ns >= deadline_ns)
            return false;
        _Atomic uint32_t unused_word = 0;
        kmp_port_sleep(&unused_word, 0, POLL_INTERVAL_NS);
    }
    return true;
}

/* The parent may hold a lock that its children need, so only other threads can reduce the backlog.
 * If they do not, the children may be waiting for the parent, and the limit grows by half. That is
 * likely if one has an event, so the timeout is then shorter. */
void kmp_depend_throttle_parent(struct kmp_thread *self, size_t task_size)
{
    struct kmp_member *member = self->member;
    struct kmp_depend_table *table = self->tasks.current->extra->depend_table;
    task_size += KMP_SMALL_BLOCK_SIZE; /* its node */
    table->unchecked_size += task_size;
    if (table->unchecked_size < THROTTLE_INTERVAL_SIZE || member->team_size == 1 ||
        member->team->in_forked_child)
        return;
    table->unchecked_size = 0;
    uint64_t max_count = table->max_backlog_size / task_size + 2 * (uint64_t)member->team_size;
    uint64_t count = count_children(self->tasks.current);
    table->usage =
        count > MAX_CACHED_BACKLOG_SIZE / task_size ? KMP_DEQUE_BACKLOGGED : KMP_DEQUE_USED;
    if (count <= max_count)
        return;
    atomic_store_explicit(&member->deque.is_owner_throttled, true, memory_order_relaxed);
    if (!wait_for_child_count(self->tasks.current, max_count - max_count / 4,
                              table->has_detachable_child ? EVENT_TIMEOUT_NS : TASK_TIMEOUT_NS))
        table->max_backlog_size += table->max_backlog_size / 2;
    atomic_store_explicit(&member->deque.is_owner_throttled, false, memory_order_relaxed);
}

/* No graph is stored. A table holds, for each variable, the longest path that ends with a task that
 * writes it, and the longest that ends with a task that reads it. A task completes after its
 * predecessors and before its successors, so it extends the paths that it finds there. Variables
 * that collide evict each other, which can only shorten a path. */
#include "collector/path.h"

#include "collector/recorder.h"

#include <sched.h>

constexpr unsigned VARIABLE_INDEX_BITS = 13;

struct variable {
    _Atomic bool is_locked;
    uint64_t key;
    struct path after_write;
    struct path after_read;
};

static _Atomic(struct variable *) variables;

void discard_paths(void)
{
    free(atomic_exchange_explicit(&variables, nullptr, memory_order_relaxed));
}

static bool allocate_variables(void)
{
    /* Acquire: pairs with the release below. */
    struct variable *published = atomic_load_explicit(&variables, memory_order_acquire);
    if (published)
        return true;
    struct variable *candidate = calloc(1U << VARIABLE_INDEX_BITS, sizeof *candidate);
    if (!candidate)
        return false;
    if (!atomic_compare_exchange_strong_explicit(&variables, &published, candidate,
                                                 memory_order_release, memory_order_relaxed))
        free(candidate);
    return true;
}

struct task_node *create_task_node(const void *address, const void *parent,
                                   const ompt_dependence_t *dependences, int count)
{
    if (count <= 0 || dependences[0].dependence_type == ompt_dependence_type_source ||
        dependences[0].dependence_type == ompt_dependence_type_sink)
        return nullptr;
    struct task_node *node = malloc(sizeof *node + (size_t)count * sizeof *node->dependences);
    if (!node)
        return nullptr;
    node->address = address;
    node->dependence_count = count;
    for (int i = 0; i < count; i++) {
        ompt_dependence_type_t type = dependences[i].dependence_type;
        node->dependences[i] = (struct node_dependence){
            (uintptr_t)dependences[i].variable.ptr ^ (uint64_t)hash_address((uintptr_t)parent, 32)
                                                         << 32,
            type != ompt_dependence_type_in && type != ompt_dependence_type_inoutset};
    }
    return node;
}

static struct variable *lock_variable(uint64_t key)
{
    /* Acquire: pairs with the release in allocate_variables. */
    struct variable *variable = atomic_load_explicit(&variables, memory_order_acquire) +
                                hash_address(key, VARIABLE_INDEX_BITS);
    /* Acquire: pairs with the release in unlock_variable. */
    while (atomic_exchange_explicit(&variable->is_locked, true, memory_order_acquire))
        sched_yield();
    return variable;
}

static void unlock_variable(struct variable *variable)
{
    atomic_store_explicit(&variable->is_locked, false, memory_order_release);
}

/* Replaces `longest` if `candidate` is longer. A path that ended before `phase_start` is empty. */
static void keep_longer_path(struct path *longest, const struct path *candidate,
                             uint64_t phase_start)
{
    if (candidate->end >= phase_start &&
        (longest->end < phase_start || candidate->time > longest->time))
        *longest = *candidate;
}

/* If the path has more than MAX_PATH_PART_COUNT constructs, the shortest part is replaced. */
static void append_task(struct path *path, const void *address, uint64_t task_time, uint64_t now)
{
    struct path_part *part = path->parts;
    for (unsigned i = 1; i < MAX_PATH_PART_COUNT && part->address != address; i++)
        if (path->parts[i].address == address || path->parts[i].time < part->time)
            part = &path->parts[i];
    if (part->address != address)
        *part = (struct path_part){.address = address};
    part->time += task_time;
    part->task_count++;
    path->time += task_time;
    path->task_count++;
    path->end = now;
}

struct path complete_task_node(struct task_node *node, uint64_t phase_start, uint64_t task_time,
                               uint64_t now)
{
    struct path path = {};
    int count = allocate_variables() ? node->dependence_count : 0;
    for (int i = 0; i < count; i++) {
        struct variable *variable = lock_variable(node->dependences[i].key);
        if (variable->key == node->dependences[i].key) {
            keep_longer_path(&path, &variable->after_write, phase_start);
            if (node->dependences[i].is_write)
                keep_longer_path(&path, &variable->after_read, phase_start);
        }
        unlock_variable(variable);
    }
    append_task(&path, node->address, task_time, now);
    for (int i = 0; i < count; i++) {
        struct variable *variable = lock_variable(node->dependences[i].key);
        if (variable->key != node->dependences[i].key)
            variable->after_write.end = variable->after_read.end = 0;
        variable->key = node->dependences[i].key;
        keep_longer_path(node->dependences[i].is_write ? &variable->after_write
                                                       : &variable->after_read,
                         &path, phase_start);
        unlock_variable(variable);
    }
    free(node);
    return path;
}

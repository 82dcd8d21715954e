/* A parent task's hash table of the addresses on which its children depend. Only the parent
 * accesses it.
 *
 * An entry holds the latest run of tasks on its address that need no ordering among themselves: one
 * writer, or any number of tasks with one other dependence kind. All of them depend on
 * `predecessor`. Complete tasks are pruned whenever a run or the table is full, so memory is
 * proportional to the number of incomplete tasks.
 *
 * A reference is valid only on the thread that created its node (task/graph.h). So before an untied
 * parent is suspended, its table is pinned: each reference is replaced by one to a proxy that
 * depends on its node. The table frees its proxies. Its next use, on any thread, unpins it. */
#ifndef KMP_TASK_DEPEND_TABLE_H
#define KMP_TASK_DEPEND_TABLE_H

#include "task/depend_types.h"
#include "task/graph.h"

constexpr size_t KMP_INLINE_RUN_CAPACITY = 2;

struct kmp_depend_entry {
    void *address;
    uint32_t count; /* 0: the entry is empty */
    enum kmp_dep_kind kind;
    uint8_t capacity_shift; /* if not 0, the run is on the heap */
    struct kmp_node_ref predecessor;
    union {
        struct kmp_node_ref inline_refs[KMP_INLINE_RUN_CAPACITY];
        struct kmp_node_ref *heap_refs;
    } run;
    struct kmp_exclusion *exclusion;
};

struct kmp_depend_table {
    struct kmp_depend_entry *entries;
    size_t mask, used_count;
    struct kmp_node_ref all_memory;
    /* See kmp_depend_throttle_parent. */
    size_t unchecked_size;
    uint64_t max_backlog_size;
    bool has_detachable_child, is_pinned;
    uint64_t yield_countdown;        /* until it is pinned; 0 before the first yield */
    struct kmp_depend_node *proxies; /* linked through `overflow_edge_block` */
    enum kmp_deque_usage usage;
};

KMP_INLINE struct kmp_node_ref *kmp_depend_get_run(struct kmp_depend_entry *entry)
{
    return entry->capacity_shift ? entry->run.heap_refs : entry->run.inline_refs;
}

void kmp_depend_pin_table(struct kmp_thread *self, struct kmp_depend_table *table);
/* Frees the proxies of a table that is being freed, once they are complete. */
void kmp_depend_release_proxies(struct kmp_thread *self, struct kmp_depend_node *proxies);

KMP_INLINE struct kmp_depend_table *kmp_depend_unpin_table(struct kmp_thread *self,
                                                           struct kmp_depend_table *table)
{
    if (kmp_unlikely(table->is_pinned)) {
        self->tasks.depend_table_count++;
        table->is_pinned = false;
    }
    return table;
}

#endif

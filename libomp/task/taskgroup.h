/* Taskgroups, and the task reductions that they hold. */
#ifndef KMP_TASK_TASKGROUP_H
#define KMP_TASK_TASKGROUP_H

#include "thread/registry.h"

/* The implicit taskgroup of a construct with a task reduction. Neither function reports an OMPT
 * event. If the taskgroup may have tasks to wait for, report its begin, and end it with
 * kmp_taskgroup_end. */
void kmp_taskgroup_begin_implicit(struct kmp_thread *self);
void kmp_taskgroup_end_implicit(struct kmp_thread *self);

void kmp_taskgroup_begin(struct kmp_thread *self, const struct kmp_task_policy *policy,
                         struct kmp_call_site site);
void kmp_taskgroup_end(struct kmp_thread *self, struct kmp_call_site site);

/* The innermost explicit taskgroup, if there is one. */
KMP_INLINE struct kmp_taskgroup *kmp_taskgroup_find_cancellable(struct kmp_taskgroup *group)
{
    while (group && group->is_implicit && group->outer)
        group = group->outer;
    return group;
}

/* Cancels that taskgroup. */
void kmp_taskgroup_cancel(struct kmp_taskgroup *group);
bool kmp_taskgroup_is_cancelled(struct kmp_taskgroup *group);

struct kmp_reduction_item {
    char *original, *alias; /* either address identifies the item */
    size_t offset;          /* of its copy among a thread's copies */
};

/* The private copies of one free agent. They are added on its first lookup. */
struct kmp_agent_copies {
    struct kmp_agent_copies *next;
    const struct kmp_thread *thread;
    char *copies;
    bool is_initialized[]; /* for each item */
};

/* Each thread's private copies are contiguous, and start at `copies + thread_num * stride`. */
struct kmp_reduction_set {
    struct kmp_reduction_set *next;
    /* Called after the taskgroup's tasks complete, before the set is freed. May be null. */
    void (*finalize)(struct kmp_reduction_set *set);
    void *context;
    char *copies;
    size_t stride, item_count;
    uint32_t thread_count;
    bool is_worksharing;
    bool supports_free_agents; /* `finalize` also combines `agent_copies` */
    _Atomic(struct kmp_agent_copies *) agent_copies;
    struct kmp_reduction_item items[];
};

/* Adds a zeroed set to the current task's open taskgroup, for the caller to fill in. */
struct kmp_reduction_set *kmp_task_reduction_add_set(struct kmp_thread *self, size_t item_count);

struct kmp_reduction_match {
    struct kmp_reduction_set *set;
    size_t item_index;
    size_t offset; /* of the address within the item */
};

/* Finds the item whose original or private copy has `address`, from the innermost taskgroup
 * outwards. Exits with an error if there is none. */
struct kmp_reduction_match kmp_task_reduction_look_up(struct kmp_thread *self, const void *address);

KMP_INLINE char *kmp_task_reduction_get_copy(const struct kmp_reduction_set *set, size_t item_index,
                                             uint32_t thread_num)
{
    return set->copies + thread_num * set->stride + set->items[item_index].offset;
}

#endif

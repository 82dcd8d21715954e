/* Task initialization, and the tree of tasks.
 *
 * A task is counted as a child in its parent's `count` until it completes, and as a subtree in its
 * `scope_count` until all its descendants have completed too. Its descriptor lives that long. So a
 * barrier needs no team-wide count of tasks.
 *
 * Path compression unlinks complete tasks that are deeper than KMP_MAX_STABLE_DEPTH. It changes the
 * `parent`, `scope_count` and `creator` of their complete children, under the team's
 * `path_lock`. */
#ifndef KMP_TASK_TREE_H
#define KMP_TASK_TREE_H

#include "task/biased_count.h"
#include "task/pool.h"

constexpr uint32_t KMP_MAX_STABLE_DEPTH = 32;

KMP_INLINE struct kmp_task *kmp_task_get_parent(const struct kmp_task *task)
{
    return task->parent;
}

/* Initializes every field but `body`, `data` and `data_size`. */
KMP_INLINE void kmp_task_init(struct kmp_thread *self, struct kmp_task *task,
                              struct kmp_task *parent, uint32_t flags)
{
    struct kmp_taskgroup *group = parent->group;
    task->group = group;
    task->extra = nullptr;
    task->icvs = parent->icvs;
    task->depth = parent->depth + 1;
    task->flags = flags | (parent->flags & (KMP_TASK_FINAL | KMP_TASK_HAS_OWN_THREAD_LIMIT |
                                            KMP_TASK_IN_POOL_SUBTREE));
    kmp_biased_count_init(&task->count);
    task->parent = parent;
    task->scope_count =
        parent->flags & KMP_TASK_HAS_OPEN_TASKGROUP ? &group->count : &parent->count;
    task->creator = self;
    task->depend_node = nullptr;
}

/* Counts a task that may outlive the call that created it. */
KMP_INLINE void kmp_task_add_to_parent(struct kmp_task *task)
{
    KMP_ASSERT(!(task->flags & (KMP_TASK_COUNTED | KMP_TASK_IMPLICIT)));
    task->flags |= KMP_TASK_COUNTED;
    struct kmp_biased_count *count = &task->parent->count;
    uint64_t amount = KMP_COUNT_CHILD;
    if (kmp_likely(task->scope_count == count))
        amount += KMP_COUNT_SUBTREE;
    else
        kmp_biased_count_add(task->scope_count, KMP_COUNT_SUBTREE);
    kmp_biased_count_add(count, amount);
}

/* Makes a new child of the current task its counted sibling instead. */
void kmp_task_convert_to_sibling(struct kmp_task *task);

struct kmp_task_extra *kmp_task_ensure_extra(struct kmp_thread *self, struct kmp_task *task);
void kmp_task_free(struct kmp_thread *self, struct kmp_task *task);

/* Frees the task of a closed count that has no reference left, and so on for its ancestors. */
void kmp_task_free_ancestors(struct kmp_thread *self, struct kmp_biased_count *scope);

KMP_INLINE void kmp_task_release_scope(struct kmp_thread *self, struct kmp_thread *owner,
                                       struct kmp_biased_count *scope, uint64_t amount)
{
    if (kmp_unlikely(kmp_biased_count_subtract(self, owner, scope, amount)))
        kmp_task_free_ancestors(self, scope);
}

/* For a counted task that is complete and has no descendants. */
KMP_INLINE void kmp_task_release_leaf(struct kmp_thread *self, const struct kmp_task *task)
{
    uint64_t amount = KMP_COUNT_SUBTREE;
    if (kmp_likely(task->scope_count == &task->parent->count))
        amount += KMP_COUNT_CHILD;
    else
        kmp_biased_count_subtract(self, task->creator, &task->parent->count, KMP_COUNT_CHILD);
    kmp_task_release_scope(self, task->creator, task->scope_count, amount);
}

/* For a complete task whose count is closed: releases its reference as a child, and then the one on
 * its own count. */
void kmp_task_retire(struct kmp_thread *self, struct kmp_team *team, struct kmp_task *task);

/* `task` is incomplete, and `ancestor` is running. */
bool kmp_task_is_descendant(struct kmp_team *team, const struct kmp_task *task,
                            const struct kmp_task *ancestor);

#endif

#include "task/tree.h"

#include "task/task.h"

static_assert(sizeof(void *) < sizeof(uint64_t) ||
                  offsetof(struct kmp_task, count.remote) == KMP_TASK_LINE_SIZE,
              "other threads' updates of a count must not invalidate the owner's cache line");

void kmp_task_convert_to_sibling(struct kmp_task *task)
{
    const struct kmp_task *sibling = task->parent;
    task->parent = sibling->parent;
    task->scope_count = sibling->scope_count;
    task->creator = sibling->creator;
    task->depth = sibling->depth;
    task->flags |= KMP_TASK_COUNTED;
    kmp_biased_count_add_remote(&task->parent->count, KMP_COUNT_CHILD);
    kmp_biased_count_add_remote(task->scope_count, KMP_COUNT_SUBTREE);
}

struct kmp_task_extra *kmp_task_ensure_extra(struct kmp_thread *self, struct kmp_task *task)
{
    if (!task->extra) {
        task->extra = kmp_pool_allocate(self, KMP_POOL_EXTRA);
        kmp_zero_small_object(task->extra, sizeof *task->extra);
    }
    return task->extra;
}

void kmp_task_free(struct kmp_thread *self, struct kmp_task *task)
{
    KMP_ASSERT(!(task->flags & KMP_TASK_IMPLICIT));
    if (task->flags & KMP_TASK_OUT_OF_LINE_DATA)
        kmp_pool_free_out_of_line(self, task->data);
    if (task->extra)
        kmp_pool_free(self, task->extra);
    kmp_pool_free(self, task);
}

/* A closed taskgroup never releases its own reference, so `closed` belongs to a task. */
static struct kmp_task *get_owning_task(struct kmp_biased_count *closed)
{
    return (void *)((char *)closed - offsetof(struct kmp_task, count));
}

void kmp_task_free_ancestors(struct kmp_thread *self, struct kmp_biased_count *scope)
{
    struct kmp_thread *creator;
    do {
        struct kmp_task *task = get_owning_task(scope);
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `scope` is a field of `task` */
        scope = task->scope_count;
        creator = task->creator;
        kmp_task_free(self, task);
    } while (kmp_biased_count_subtract(self, creator, scope, KMP_COUNT_SUBTREE));
}

/* Unlinks each complete ancestor that has only one incomplete subtree. Otherwise a chain of tasks
 * that each create the next would stay in memory. Returns the number of ancestors that remain. */
static uint32_t compress_path(struct kmp_thread *self, struct kmp_task *task)
{
    uint32_t remaining_count = 0;
    for (struct kmp_task *parent; (parent = task->parent)->depth > KMP_MAX_STABLE_DEPTH;) {
        /* A resumed task holds a reference itself, so the only one must be that of `task`. It has
         * none if a taskgroup counts it, or if it is undeferred and its count is still open. */
        if (task->scope_count == &parent->count &&
            (kmp_biased_count_get_remote(&task->count) & KMP_COUNT_CLOSED) &&
            kmp_biased_count_get_remote(&parent->count) == KMP_COUNT_CLOSED + KMP_COUNT_SUBTREE) {
            task->parent = parent->parent;
            task->scope_count = parent->scope_count;
            task->creator = parent->creator;
            kmp_task_free(self, parent);
        } else {
            task = parent;
            remaining_count++;
        }
    }
    return remaining_count;
}

void kmp_task_retire(struct kmp_thread *self, struct kmp_team *team, struct kmp_task *task)
{
    /* Skips one walk per ancestor that remained after the last walk, so that the total time is
     * linear. */
    static thread_local uint32_t walks_to_skip;
    struct kmp_thread *creator = task->creator;
    if (task->flags & KMP_TASK_COUNTED)
        kmp_biased_count_subtract(self, creator, &task->parent->count, KMP_COUNT_CHILD);
    if (task->depth > KMP_MAX_STABLE_DEPTH) {
        if (walks_to_skip) {
            walks_to_skip--;
        } else if (kmp_lock_try_acquire(&team->tasks.path_lock, kmp_fork_generation)) {
            walks_to_skip = KMP_MAX_STABLE_DEPTH + compress_path(self, task);
            kmp_lock_release(&team->tasks.path_lock);
        }
    }
    kmp_task_release_scope(self, creator, &task->count, KMP_COUNT_SUBTREE);
}

bool kmp_task_is_descendant(struct kmp_team *team, const struct kmp_task *task,
                            const struct kmp_task *ancestor)
{
    if (task->depth <= ancestor->depth + 1)
        return task->parent == ancestor;
    bool needs_lock = task->depth > KMP_MAX_STABLE_DEPTH + 1;
    if (needs_lock)
        kmp_lock_acquire_fork_safe(&team->tasks.path_lock);
    while (task->parent != ancestor && task->depth > ancestor->depth + 1)
        task = task->parent;
    bool is_descendant = task->parent == ancestor;
    if (needs_lock)
        kmp_lock_release(&team->tasks.path_lock);
    return is_descendant;
}

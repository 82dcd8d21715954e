/* The constructs that wait for tasks, and taskyield. */
#include "task/create.h"
#include "task/depend.h"
#include "task/schedule.h"
#include "task/steal.h"

constexpr uint32_t YIELDS_PER_STEAL = 16;
constexpr uint32_t MAX_YIELD_DEPTH = 64; /* bounds the stack */

KMP_INLINE bool has_no_children(void *count)
{
    return kmp_biased_count_get(count) < KMP_COUNT_CHILD;
}

KMP_INLINE bool has_no_subtrees(void *count)
{
    return !kmp_biased_count_get(count);
}

[[gnu::noinline]] static void wait_for_count_slow(struct kmp_thread *self,
                                                  kmp_predicate_fn *is_done,
                                                  struct kmp_taskgroup *group,
                                                  bool accepts_descendants)
{
    struct kmp_task *task = self->tasks.current;
    struct kmp_task_filter filter = kmp_task_make_filter(task, accepts_descendants);
    filter.group = group;
    kmp_task_run_tasks_until(self, &filter, is_done, group ? &group->count : &task->count);
}

/* Waits for the tasks of `group`, or for the current task's children if it is null. The fast path
 * runs only children, which cannot multiply and so starve no task. */
KMP_INLINE void wait_for_count(struct kmp_thread *self, struct kmp_task *parent,
                               struct kmp_taskgroup *group, bool accepts_descendants)
{
    for (struct kmp_task *task = nullptr;
         group ? !has_no_subtrees(&group->count) : !has_no_children(&parent->count);) {
        if (!task && kmp_unlikely(!(task = kmp_deque_pop_child(self->member, parent)))) {
            wait_for_count_slow(self, group ? has_no_subtrees : has_no_children, group,
                                accepts_descendants);
            return;
        }
        task = kmp_task_run(self, task);
        if (group && kmp_unlikely(task) && task->group != group) {
            kmp_task_enqueue_all(self->member, (struct kmp_task *[]){task}, 1);
            task = nullptr;
        }
    }
}

void kmp_task_wait_for_group(struct kmp_thread *self)
{
    struct kmp_task *task = self->tasks.current;
    KMP_ASSERT(task->flags & KMP_TASK_HAS_OPEN_TASKGROUP);
    wait_for_count(self, task, task->group, task->group->runs_descendants);
}

[[gnu::noinline]] static void run_children(struct kmp_thread *self,
                                           const struct kmp_task_policy *policy)
{
    wait_for_count(self, self->tasks.current, nullptr, policy->runs_descendants);
}

/* A descriptor-less task has no children. */
KMP_INLINE void wait_for_children(struct kmp_thread *self, const struct kmp_task_policy *policy)
{
    if (self->tasks.current && !has_no_children(&self->tasks.current->count))
        run_children(self, policy);
}

[[gnu::noinline]] static void wait_for_children_instrumented(struct kmp_thread *self,
                                                             const struct kmp_task_policy *policy,
                                                             struct kmp_call_site site)
{
    kmp_ompt_on_sync_begin(self, KMP_SYNC_TASKWAIT, site);
    wait_for_children(self, policy);
    KMP_IF_TOOL(kmp_ompt_on_sync_end(self, KMP_SYNC_TASKWAIT, site));
}

void kmp_task_wait_for_children(struct kmp_thread *self, const struct kmp_task_policy *policy,
                                struct kmp_call_site site)
{
    if (kmp_ompt_is_enabled())
        wait_for_children_instrumented(self, policy, site);
    else
        wait_for_children(self, policy);
}

void kmp_task_wait_for_descendants_slow(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    struct kmp_task *implicit_task = &member->implicit_task;
    for (struct kmp_taskgroup *group = implicit_task->group; group; group = group->outer)
        kmp_task_run_tasks_until(self, nullptr, has_no_subtrees, &group->count);
    kmp_task_run_tasks_until(self, nullptr, has_no_subtrees, &implicit_task->count);
    /* No other thread holds a reference. With `local` at zero, the next barrier takes the fast
     * path. */
    kmp_biased_count_init(&implicit_task->count);
    if (implicit_task->extra && implicit_task->extra->depend_table)
        kmp_depend_free_table(self, implicit_task);
    /* In an inner region, most of the primary thread's blocks may be in use. */
    if (member->thread_num || member->team->level <= 1)
        kmp_pool_trim(self);
    if (member->tasks.last_push_epoch == member->epoch)
        kmp_deque_trim(member);
}

static void do_nothing(void * /* data */)
{
}

void kmp_task_wait_for_dependences(struct kmp_thread *self, const struct kmp_deps *deps,
                                   bool nowait, const struct kmp_task_policy *policy,
                                   struct kmp_call_site site)
{
    if (nowait) {
        kmp_task_submit(self, kmp_task_create_slow(self, do_nothing, nullptr, 0, 1, 0), deps,
                        &kmp_internal_task_policy, site);
        return;
    }
    /* Clang passes the dependences of an undeferred task here, before kmp_task_begin. */
    struct kmp_task *detachable = self->tasks.unsubmitted_detachable_task;
    self->tasks.unsubmitted_detachable_task = nullptr;
    struct kmp_task *placeholder = nullptr;
    KMP_IF_TOOL(placeholder = kmp_task_create_slow(self, do_nothing, nullptr, 0, 1, 0);
                kmp_ompt_on_depend_wait_begin(self, placeholder, deps, site));
    kmp_depend_wait_for_predecessors(self, placeholder, deps, policy);
    if (placeholder) {
        KMP_IF_TOOL(kmp_ompt_on_depend_wait_end(self, placeholder));
        kmp_task_free(self, placeholder);
    }
    if (detachable && detachable->parent == self->tasks.current)
        (void)kmp_depend_register_task(self, detachable, deps);
}

/* Runs at most one task. An untied task that has yielded before and could not be suspended may be
 * polling for the effect of a sibling, so it may run one. */
void kmp_task_yield(struct kmp_thread *self, const struct kmp_task_policy *policy,
                    struct kmp_call_site site)
{
    static thread_local uint32_t yield_depth, empty_yield_count;
    if (!policy->schedules_at_taskyield)
        return;
    struct kmp_task *current = kmp_task_get_current(self);
    bool accepts_siblings = current->flags & KMP_TASK_HAS_YIELDED;
    if (current->flags & KMP_TASK_UNTIED)
        current->flags |= KMP_TASK_HAS_YIELDED;
    if (yield_depth >= MAX_YIELD_DEPTH)
        return;
    struct kmp_task_filter filter = kmp_task_make_filter(current, true);
    struct kmp_task *task = kmp_task_take_next(self->member, &filter);
    /* A steal scans a whole deque, so the interval grows with the length. */
    if (!task && (accepts_siblings || !(current->flags & KMP_TASK_UNTIED)) &&
        ++empty_yield_count % (YIELDS_PER_STEAL + kmp_deque_get_length(self->member)) == 0) {
        filter.parent = accepts_siblings ? current->parent : current;
        task = kmp_steal_from_next(self->member, &filter);
    }
    if (!task)
        return;
    KMP_IF_TOOL(kmp_ompt_on_yield(self, true, site));
    yield_depth++;
    kmp_task_run_alone(self, task);
    yield_depth--;
    KMP_IF_TOOL(kmp_ompt_on_yield(self, false, site));
}

/* In a serial team, the task must end before its parent continues: its dependences may have been
 * omitted, and a later sibling may need a lock that it holds. */
bool kmp_task_try_suspend(struct kmp_thread *self)
{
    struct kmp_task *task = self->tasks.current;
    if (!task || self->member->team_size == 1 ||
        (task->flags & (KMP_TASK_HAS_YIELDED | KMP_TASK_UNDEFERRED)) != KMP_TASK_HAS_YIELDED)
        return false;
    if (task->extra && task->extra->depend_table && !kmp_depend_try_release_table(self, task)) {
        /* A later yield suspends the task, so none may run a sibling on top of it. */
        task->flags &= ~(uint32_t)KMP_TASK_HAS_YIELDED;
        return false;
    }
    /* The thread gives up the counts that it owns. */
    kmp_biased_count_close(&task->count);
    bool is_own = task->flags & KMP_TASK_HAS_OPEN_TASKGROUP;
    for (struct kmp_taskgroup *group = task->group; is_own; group = group->outer) {
        kmp_biased_count_close(&group->count);
        is_own = group->outer_has_same_task;
    }
    task->flags |= KMP_TASK_SUSPENDED;
    return true;
}

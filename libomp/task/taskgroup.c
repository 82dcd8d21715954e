#include "task/taskgroup.h"

#include "base/heap.h"
#include "base/message.h"
#include "task/event.h"
#include "task/free_agent.h"
#include "task/schedule.h"
#include "task/task.h"
#include "task/tree.h"

#include <stdlib.h>

/* Of the whole process. Each increment follows a store to a taskgroup's `cancelled`. */
static struct {
    KMP_CACHE_ALIGNED _Atomic uint64_t count;
} cancellations;

static void push_taskgroup(struct kmp_thread *self, bool is_implicit, bool runs_descendants)
{
    struct kmp_task *task = kmp_task_get_current(self);
    struct kmp_taskgroup *group = kmp_pool_allocate(self, KMP_POOL_SMALL_TASK);
    struct kmp_taskgroup *outer = group->outer = task->group;
    group->outer_with_reductions =
        !outer || outer->reductions ? outer : outer->outer_with_reductions;
    group->runs_descendants = runs_descendants;
    atomic_store_explicit(&group->checked_cancel_count, 0, memory_order_relaxed);
    group->outer_has_same_task = task->flags & KMP_TASK_HAS_OPEN_TASKGROUP;
    group->is_implicit = is_implicit;
    group->reductions = nullptr;
    atomic_store_explicit(&group->cancelled, false, memory_order_relaxed);
    group->events = (struct kmp_event_node){};
    kmp_biased_count_init(&group->count);
    task->group = group;
    task->flags |= KMP_TASK_HAS_OPEN_TASKGROUP;
}

static void pop_taskgroup(struct kmp_thread *self)
{
    struct kmp_task *task = self->tasks.current;
    struct kmp_taskgroup *group = task->group;
    while (group->reductions) {
        struct kmp_reduction_set *set = group->reductions;
        group->reductions = set->next;
        if (set->finalize)
            set->finalize(set);
        free(set);
    }
    task->group = group->outer;
    if (!group->outer_has_same_task)
        task->flags &= ~(uint32_t)KMP_TASK_HAS_OPEN_TASKGROUP;
    /* In a forked child the wait can end early, and tasks then still refer to the group. */
    if (kmp_unlikely(self->member->team->in_forked_child) && kmp_biased_count_get(&group->count))
        return;
    if (kmp_unlikely(kmp_settings.cancellation))
        kmp_task_unlink_group_events(group);
    kmp_pool_free(self, group);
}

void kmp_taskgroup_begin_implicit(struct kmp_thread *self)
{
    push_taskgroup(self, true, false);
}

void kmp_taskgroup_end_implicit(struct kmp_thread *self)
{
    kmp_task_wait_for_group(self);
    pop_taskgroup(self);
}

void kmp_taskgroup_begin(struct kmp_thread *self, const struct kmp_task_policy *policy,
                         struct kmp_call_site site)
{
    push_taskgroup(self, false, policy->runs_descendants);
    KMP_IF_TOOL(kmp_ompt_on_taskgroup_begin(self, site));
}

void kmp_taskgroup_end(struct kmp_thread *self, struct kmp_call_site site)
{
    KMP_IF_TOOL(kmp_ompt_on_taskgroup_wait_begin(self, site));
    kmp_task_wait_for_group(self);
    KMP_IF_TOOL(kmp_ompt_on_taskgroup_wait_end(self, site));
    /* Report it before the reductions run: for a race detector, this event orders them after the
     * tasks. */
    KMP_IF_TOOL(kmp_ompt_on_taskgroup_end(self, site));
    pop_taskgroup(self);
}

void kmp_taskgroup_cancel(struct kmp_taskgroup *group)
{
    group = kmp_taskgroup_find_cancellable(group);
    if (!group)
        return;
    atomic_store_explicit(&group->cancelled, true, memory_order_relaxed);
    /* Releases to kmp_taskgroup_is_cancelled. */
    atomic_fetch_add_explicit(&cancellations.count, 1, memory_order_release);
}

/* A group whose `checked_cancel_count` is current has no cancelled group around it. The walk stops
 * there and caches its result, so that deep nesting does not cost time for each task. */
bool kmp_taskgroup_is_cancelled(struct kmp_taskgroup *group)
{
    /* Acquires from kmp_taskgroup_cancel. */
    uint64_t count = atomic_load_explicit(&cancellations.count, memory_order_acquire);
    struct kmp_taskgroup *end = group;
    bool is_cancelled = false;
    while (end && atomic_load_explicit(&end->checked_cancel_count, memory_order_relaxed) != count &&
           !(is_cancelled = atomic_load_explicit(&end->cancelled, memory_order_relaxed)))
        end = end->outer;
    for (; group != end; group = group->outer) {
        if (is_cancelled)
            atomic_store_explicit(&group->cancelled, true, memory_order_relaxed);
        else
            atomic_store_explicit(&group->checked_cancel_count, count, memory_order_relaxed);
    }
    return is_cancelled;
}

struct kmp_reduction_set *kmp_task_reduction_add_set(struct kmp_thread *self, size_t item_count)
{
    struct kmp_taskgroup *group = kmp_task_get_current(self)->group;
    struct kmp_reduction_set *set =
        kmp_heap_allocate_unpadded(1, sizeof *set + item_count * sizeof set->items[0]);
    set->next = group->reductions;
    set->item_count = item_count;
    set->thread_count = self->member->team_size;
    return group->reductions = set;
}

static bool match_address(struct kmp_reduction_match *match, const char *address)
{
    const struct kmp_reduction_set *set = match->set;
    uintptr_t distance = (uintptr_t)address - (uintptr_t)set->copies;
    bool is_copy = distance < set->stride * set->thread_count;
    /* Acquires from the free agent that added each element. */
    for (const struct kmp_agent_copies *agent =
             atomic_load_explicit(&set->agent_copies, memory_order_acquire);
         agent && !is_copy; agent = agent->next) {
        distance = (uintptr_t)address - (uintptr_t)agent->copies;
        is_copy = distance < set->stride;
    }
    size_t offset = is_copy ? distance % set->stride : 0;

    match->offset = SIZE_MAX;
    for (size_t index = 0; index < set->item_count && match->offset; index++) {
        const struct kmp_reduction_item *item = &set->items[index];
        if (is_copy ? item->offset <= offset && offset - item->offset < match->offset
                    : address == item->original || address == item->alias) {
            match->item_index = index;
            match->offset = is_copy ? offset - item->offset : 0;
        }
    }
    return match->offset != SIZE_MAX;
}

struct kmp_reduction_match kmp_task_reduction_look_up(struct kmp_thread *self, const void *address)
{
    struct kmp_task *task =
        self->tasks.current ? self->tasks.current : self->tasks.materialized_ancestor;
    struct kmp_reduction_match match = {};
    for (struct kmp_taskgroup *group = task->group; group; group = group->outer_with_reductions)
        for (match.set = group->reductions; match.set; match.set = match.set->next) {
            if (!match_address(&match, address))
                continue;
            if (kmp_member_is_free_agent(self->member) && !match.set->supports_free_agents)
                kmp_log_fatal(
                    "a free-agent thread cannot take part in a task reduction that GCC compiled");
            return match;
        }
    kmp_log_fatal("in_reduction of %p has no matching task_reduction or reduction(task) clause",
                  address);
}

/* A detachable task's `pending_part_count` starts at 2, for its body and its event. The thread that
 * decrements it to 0 completes the task.
 *
 * Cancellation fulfills the events of the cancelled tasks, and the program may still fulfill them
 * later. So if cancellation is enabled, a handle is not the task's address but an odd number: the
 * index of a registry slot, and the slot's generation, which advances at the first fulfillment.
 * A slot whose generation wraps is retired until every index is in use, so a handle recurs only
 * after about 2^31 events, even with 32 bits. The slots of unfulfilled events are the leaves of a
 * tree of their team and taskgroups, so a cancellation visits only the nodes that it removes. The
 * registry's lock guards the trees. A signal handler may need it, so its holder blocks signals, and
 * calls neither malloc nor free. */
#include "task/event.h"

#include "base/heap.h"
#include "base/message.h"
#include "base/signals.h"
#include "task/depend.h"
#include "task/free_agent.h"
#include "task/run.h"
#include "task/schedule.h"
#include "task/taskgroup.h"

#include <limits.h>
#include <stdlib.h>

constexpr uintptr_t GENERATION_UNIT = (uintptr_t)1 << (sizeof(uintptr_t) * CHAR_BIT / 2 + 4);
constexpr size_t MAX_SLOT_COUNT = GENERATION_UNIT / 2;

struct slot {
    struct kmp_event_node node; /* its `next` also links the free slots */
    uintptr_t handle;
};

static struct {
    struct kmp_lock lock;
    struct slot **slots;
    struct kmp_event_node *first_free;
    size_t count, retired_cursor;
} registry;

/* Shared with the thread's signal handlers. */
static thread_local struct {
    _Atomic bool is_active;
    _Atomic(struct kmp_task *) tasks;
} deferral;

static sigset_t lock_registry(void)
{
    sigset_t old_signals = kmp_signals_block_all();
    kmp_lock_acquire_fork_safe(&registry.lock);
    return old_signals;
}

static void unlock_registry(const sigset_t *old_signals)
{
    kmp_lock_release(&registry.lock);
    kmp_signals_restore_mask(old_signals);
}

void kmp_task_make_detachable(struct kmp_thread *self, struct kmp_task *task)
{
    kmp_heap_free_deferred();
    struct kmp_task_extra *extra = kmp_task_ensure_extra(self, task);
    task->flags |= KMP_TASK_DETACHABLE;
    extra->member = kmp_member_get_home(self->member);
    atomic_store_explicit(&extra->pending_part_count, 2, memory_order_relaxed);
    self->tasks.unsubmitted_detachable_task = task;
}

static void complete_task(struct kmp_task *task)
{
    struct kmp_member *member = task->extra->member;
    if (task->depend_node)
        (void)kmp_depend_release_successors(nullptr, member, task->depend_node);
    kmp_task_retire(nullptr, member->team, task);
}

static void complete_tasks(struct kmp_task *tasks)
{
    for (struct kmp_task *task; (task = tasks);) {
        tasks = task->extra->next_fulfilled;
        complete_task(task);
    }
}

void kmp_task_defer_events(void)
{
    atomic_store_explicit(&deferral.is_active, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

void kmp_task_resume_events(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&deferral.is_active, false, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (kmp_unlikely(atomic_load_explicit(&deferral.tasks, memory_order_relaxed)))
        complete_tasks(atomic_exchange_explicit(&deferral.tasks, nullptr, memory_order_acquire));
}

/* The caller acts as a thread outside the team, even if it created the task. It may be a signal
 * handler, which must wake the thread that it interrupted, and must not modify that thread's pools
 * or local counts. */
static void fulfill_task(struct kmp_task *task)
{
    struct kmp_thread *creator = task->creator;
    /* Report first: after the decrement, the thread that runs the body may free the task. */
    KMP_IF_TOOL(kmp_ompt_on_task_fulfill(task));
    /* Releases to and acquires from kmp_task_finish_detachable_body. */
    if (atomic_fetch_sub_explicit(&task->extra->pending_part_count, 1, memory_order_seq_cst) != 1) {
        kmp_eventcount_notify_all(&creator->eventcount);
        return;
    }
    if (!task->depend_node || !atomic_load_explicit(&deferral.is_active, memory_order_relaxed)) {
        complete_task(task);
        return;
    }
    struct kmp_task **next = &task->extra->next_fulfilled;
    *next = atomic_load_explicit(&deferral.tasks, memory_order_relaxed);
    /* Releases to kmp_task_resume_events. */
    while (!atomic_compare_exchange_weak_explicit(&deferral.tasks, next, task, memory_order_release,
                                                  memory_order_relaxed))
        continue;
}

static struct kmp_event_node *get_parent(const struct kmp_event_node *node)
{
    /* Acquires from unlink_node. */
    return atomic_load_explicit(&node->parent, memory_order_acquire);
}

static void link_node(struct kmp_event_node *node, struct kmp_event_node *parent)
{
    atomic_store_explicit(&node->parent, parent, memory_order_relaxed);
    node->next = parent->first_child;
    node->link = &parent->first_child;
    if (node->next)
        node->next->link = &node->next;
    parent->first_child = node;
}

static void unlink_node(struct kmp_event_node *node)
{
    *node->link = node->next;
    if (node->next)
        node->next->link = node->link;
    /* Releases to kmp_task_unlink_group_events, after which a taskgroup's node is freed. */
    atomic_store_explicit(&node->parent, nullptr, memory_order_release);
}

void kmp_task_unlink_group_events(struct kmp_taskgroup *group)
{
    if (!get_parent(&group->events))
        return;
    sigset_t old_signals = lock_registry();
    if (get_parent(&group->events))
        unlink_node(&group->events);
    unlock_registry(&old_signals);
}

/* Requires the lock, and that no slot is free. */
static struct slot *find_retired_slot(void)
{
    for (size_t visit_count = 0; visit_count < registry.count; visit_count++) {
        struct slot *slot = registry.slots[registry.retired_cursor++ % registry.count];
        if (!get_parent(&slot->node))
            return slot;
    }
    return nullptr;
}

/* Requires the lock, and releases it while it allocates. */
static struct slot *allocate_slot(const sigset_t *old_signals)
{
    while (!registry.first_free) {
        size_t count = registry.count;
        struct slot *retired = count == MAX_SLOT_COUNT ? find_retired_slot() : nullptr;
        if (retired)
            return retired;
        unlock_registry(old_signals);
        if (count == MAX_SLOT_COUNT)
            kmp_log_fatal("more than %zu events are unfulfilled", count);
        struct slot *slot = kmp_heap_reallocate(nullptr, 1, sizeof *slot);
        /* The capacity is the next power of two, minus 1. */
        struct slot **slots = count & (count + 1) ? nullptr
                                                  : kmp_heap_reallocate(nullptr, 2 * count + 1,
                                                                        sizeof(struct slot *));
        (void)lock_registry();
        if (registry.count != count) {
            kmp_heap_defer_free(slot);
            kmp_heap_defer_free(slots);
            continue;
        }
        if (slots) {
            for (size_t index = 0; index < count; index++)
                slots[index] = registry.slots[index];
            kmp_heap_defer_free(registry.slots);
            registry.slots = slots;
        }
        *slot = (struct slot){.handle = 2 * count + 1};
        return registry.slots[registry.count++] = slot;
    }
    struct slot *slot = (struct slot *)registry.first_free;
    registry.first_free = slot->node.next;
    return slot;
}

static struct kmp_task *free_slot(struct slot *slot)
{
    unlink_node(&slot->node);
    slot->handle += GENERATION_UNIT;
    if (slot->handle >= GENERATION_UNIT) {
        slot->node.next = registry.first_free;
        registry.first_free = &slot->node;
    }
    return slot->node.task;
}

void *kmp_task_create_event(struct kmp_thread *self, struct kmp_task *task)
{
    kmp_task_make_detachable(self, task);
    if (!kmp_settings.cancellation)
        return task;
    sigset_t old_signals = lock_registry();
    struct slot *slot = allocate_slot(&old_signals);
    struct kmp_event_node *node = &slot->node, *root = &self->member->team->tasks.events;
    node->task = task;
    for (struct kmp_taskgroup *group = task->group; node != root && !get_parent(node);
         group = group ? group->outer : nullptr) {
        link_node(node, group ? &group->events : root);
        node = get_parent(node);
    }
    void *handle = (void *)slot->handle;
    unlock_registry(&old_signals);
    /* A later cancellation finds the slot. */
    if (kmp_task_is_cancelled(self, task))
        kmp_task_fulfill_event(handle);
    return handle;
}

void kmp_task_fulfill_event(void *handle)
{
    struct kmp_task *task = handle;
    if ((uintptr_t)handle % 2) {
        sigset_t old_signals = lock_registry();
        struct slot *slot = registry.slots[(uintptr_t)handle % GENERATION_UNIT / 2];
        /* A retired slot has the handle of its first event again. */
        bool is_pending = slot->handle == (uintptr_t)handle && get_parent(&slot->node);
        task = is_pending ? free_slot(slot) : nullptr;
        unlock_registry(&old_signals);
    }
    if (task)
        fulfill_task(task);
}

void kmp_task_fulfill_cancelled_events(struct kmp_thread *self)
{
    struct kmp_team *team = self->member->team;
    struct kmp_taskgroup *group = kmp_taskgroup_find_cancellable(kmp_task_get_current(self)->group);
    bool is_region_cancelled = atomic_load_explicit(&team->cancelled, memory_order_relaxed);
    if (!is_region_cancelled && !kmp_taskgroup_is_cancelled(group))
        return;
    struct kmp_event_node *root = is_region_cancelled ? &team->tasks.events : &group->events;
    struct kmp_task *tasks = nullptr;
    sigset_t old_signals = lock_registry();
    for (struct kmp_event_node *node = root, *parent; node != root || node->first_child;
         node = parent) {
        while (node->first_child)
            node = node->first_child;
        parent = get_parent(node);
        if (node->task) {
            node->task->extra->next_fulfilled = tasks;
            tasks = free_slot((struct slot *)node);
        } else {
            unlink_node(node);
        }
    }
    unlock_registry(&old_signals);
    for (struct kmp_task *task; (task = tasks);) {
        tasks = task->extra->next_fulfilled;
        fulfill_task(task);
    }
}

static bool is_never_done(void * /* context */)
{
    return false;
}

/* Runs the tasks outside any region that events have made ready since the last wait. It does not
 * wait for events, since exit may be due to an error, even one that left the deque locked. */
static void run_tasks_at_exit(void)
{
    struct kmp_thread *self = kmp_find_self();
    struct kmp_member *member = self ? self->member : nullptr;
    if (member && member->team == self->initial_team && !self->is_worker &&
        self->tasks.current == &member->implicit_task &&
        !atomic_load_explicit(&member->deque.is_locked, memory_order_relaxed))
        while (kmp_task_run_available(
            self, &(struct kmp_schedule_context){member, nullptr, is_never_done, nullptr}))
            continue;
}

void kmp_task_submit_detachable(struct kmp_thread *self, struct kmp_task *task,
                                const struct kmp_task_policy *policy)
{
    static atomic_flag has_exit_handler = ATOMIC_FLAG_INIT;
    self->tasks.unsubmitted_detachable_task = nullptr;
    if ((task->flags & KMP_TASK_UNDEFERRED) && policy->waits_for_undeferred_event)
        task->flags |= KMP_TASK_BLOCKS_ON_EVENT;
    kmp_task_add_to_parent(task);
    if (self->member->team == self->initial_team &&
        !atomic_flag_test_and_set_explicit(&has_exit_handler, memory_order_relaxed))
        (void)atexit(run_tasks_at_exit);
}

static bool is_event_fulfilled(void *task)
{
    struct kmp_task_extra *extra = ((struct kmp_task *)task)->extra;
    /* Acquires from fulfill_task. */
    return atomic_load_explicit(&extra->pending_part_count, memory_order_acquire) == 1;
}

bool kmp_task_finish_detachable_body(struct kmp_thread *self, struct kmp_task *task)
{
    if (task->flags & KMP_TASK_BLOCKS_ON_EVENT) {
        struct kmp_task_filter filter = kmp_task_make_filter(task->parent, false);
        kmp_task_run_tasks_until(self, &filter, is_event_fulfilled, task);
    }
    kmp_biased_count_close(&task->count);
    /* Releases to and acquires from fulfill_task. */
    return atomic_fetch_sub_explicit(&task->extra->pending_part_count, 1, memory_order_acq_rel) ==
           1;
}

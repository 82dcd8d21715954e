/* A combining-tree barrier.
 *
 * The team's threads are the leaves of the tree of team/tree.h, so a small team has only the root.
 * Each member numbers its barriers from 1, in `barrier_count`.
 *
 *   Arrival: a thread increments its node's `arrival_count`, which is never reset. Barrier n is
 *   complete at the node when that reaches n * child_count. The last thread to arrive goes on to
 *   the parent node on behalf of the others, which wait.
 *
 *   Release: the members of a group poll their node's `released`. Every other waiter polls the
 * root's `arrival_count`, so a small team's barrier takes one cache line and one read-modify-write
 * per thread. Once the root is complete, each thread that completed a node stores n in `released`
 * if that node is a group's, and notifies the node's waiters.
 *
 *   Tasks: a member arrives only when every descendant of its implicit task is complete, and runs
 *   other members' tasks while it waits. Those members have not arrived, so the barrier needs no
 *   count of tasks. Passing it advances the member's `epoch`, which labels the tasks that it may
 * run.
 *
 *   Cancellation: no thread arrives after it has seen the region cancelled, and the thread that
 *   cancels sees that first. So if the root is incomplete when a waiter sees the flag, it never
 *   completes, and the waiter leaves the tree. At a cancellation point it then leaves the region;
 *   at any other barrier it continues in team/cancel_barrier.c. */
#include "team/barrier.h"

#include "task/schedule.h"
#include "team/barrier_gate.h"
#include "team/stagger.h"

struct barrier_wait {
    struct kmp_thread *self;
    const struct kmp_team *team;
    struct kmp_tree_position position;
    uint32_t barrier_number;
    bool is_cancelled; /* the result */
};

KMP_INLINE bool is_complete(struct kmp_barrier_node *node, uint32_t barrier_number)
{
    /* Acquires from every increment in arrive_at_node, and precedes the notifications that follow.
     */
    return kmp_counter_has_reached(atomic_load_explicit(&node->arrival_count, memory_order_seq_cst),
                                   barrier_number * node->child_count);
}

KMP_INLINE bool poll_cancellation(struct barrier_wait *wait)
{
    wait->is_cancelled =
        kmp_region_is_cancelled(wait->team) && !is_complete(wait->team->root, wait->barrier_number);
    return wait->is_cancelled;
}

/* Each of these three returns true when the waiter can leave. */
KMP_INLINE bool poll_root(void *context)
{
    struct barrier_wait *wait = context;
    return is_complete(wait->team->root, wait->barrier_number) || poll_cancellation(wait);
}

KMP_INLINE bool poll_group(void *context)
{
    struct barrier_wait *wait = context;
    /* Acquires from the store in arrive_in_tree. */
    return atomic_load_explicit(&wait->position.node->released, memory_order_acquire) ==
               wait->barrier_number ||
           poll_cancellation(wait);
}

/* Above the groups, the thread that represents a subtree differs from barrier to barrier. It
 * records that only when it prepares to block, so that `waiters` normally stays in the notifiers'
 * caches. */
KMP_INLINE bool register_and_poll_root(void *context)
{
    struct barrier_wait *wait = context;
    if (kmp_unlikely(kmp_eventcount_has_waiters(&wait->self->eventcount))) {
        _Atomic uint16_t *waiter = &wait->position.node->waiters[wait->position.child_index];
        if (atomic_load_explicit(waiter, memory_order_relaxed) != wait->self->member->thread_num) {
            atomic_store_explicit(waiter, (uint16_t)wait->self->member->thread_num,
                                  memory_order_relaxed);
            /* Pairs with the arrival that completes the root. */
            kmp_fence_seq_cst();
        }
    }
    return poll_root(wait);
}

/* Returns whether the caller is the last to arrive. */
KMP_INLINE bool arrive_at_node(const struct kmp_member *member, struct kmp_barrier_node *node)
{
    uint32_t target = member->barrier_count * node->child_count;
    /* Pairs with the other arrivals and with is_complete. At the root, it is also the notifiers'
     * fence. */
    uint32_t arrival_count =
        atomic_fetch_add_explicit(&node->arrival_count, 1, memory_order_seq_cst) + 1;
    /* Every child has arrived at the previous barrier, and none at the next. */
    KMP_ASSERT(target - arrival_count < node->child_count || member->team->in_forked_child);
    return arrival_count == target;
}

KMP_INLINE void notify_waiters(const struct kmp_member *member, struct kmp_barrier_node *node)
{
    for (uint32_t child = 0; child < node->child_count; child++) {
        uint32_t waiter = atomic_load_explicit(&node->waiters[child], memory_order_seq_cst);
        kmp_eventcount_notify_all(&member->peers[waiter]->thread->eventcount);
    }
}

/* Each of these two returns once the whole team has arrived, or false if the region is cancelled.
 */
[[gnu::noinline]] static bool arrive_in_tree(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    struct barrier_wait wait = {self, member->team, member->tree.position, member->barrier_count,
                                false};
    while (wait.position.node && arrive_at_node(member, wait.position.node))
        wait.position = wait.position.node->parent;
    struct kmp_barrier_node *last_node = wait.position.node;
    if (last_node && last_node->is_group)
        kmp_task_run_tasks_until(self, nullptr, poll_group, &wait);
    else if (last_node)
        kmp_task_run_tasks_until(self, nullptr, register_and_poll_root, &wait);
    if (wait.is_cancelled)
        return false;

    for (struct kmp_barrier_node *node = member->tree.position.node; node != last_node;
         node = node->parent.node) {
        /* Releases to poll_group. It is also the notifier's fence. */
        if (node->is_group)
            atomic_store_explicit(&node->released, wait.barrier_number, memory_order_seq_cst);
        notify_waiters(member, node);
    }
    return true;
}

KMP_INLINE bool arrive_at_root(struct kmp_thread *self, struct kmp_member *member)
{
    if (arrive_at_node(member, member->tree.position.node)) {
        notify_waiters(member, member->tree.position.node);
        return true;
    }
    struct barrier_wait wait = {.team = member->team, .barrier_number = member->barrier_count};
    kmp_task_schedule_until(self, member, nullptr, poll_root, &wait, KMP_NO_TIMEOUT);
    return !wait.is_cancelled;
}

KMP_INLINE bool arrive_in_team(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    return member->team_size > KMP_MAX_GROUP_SIZE ? arrive_in_tree(self)
                                                  : arrive_at_root(self, member);
}

/* Returns false if the region is cancelled. */
KMP_INLINE bool execute_barrier(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    kmp_task_wait_for_descendants(self, member);
    if (kmp_region_is_cancelled(member->team))
        return false;
    member->barrier_count++;
    if (member->team_size > 1 && !(kmp_unlikely(member->team_size > kmp_settings.cpu_count)
                                       ? kmp_barrier_arrive_with_gate(self, arrive_in_team)
                                       : arrive_in_team(self)))
        return false;
    member->epoch++;
    return true;
}

/* Returns whether the thread must leave the region. */
KMP_INLINE bool execute_program_barrier(struct kmp_thread *self, bool is_cancellable)
{
    if (kmp_likely(execute_barrier(self)))
        return false;
    if (!is_cancellable)
        kmp_cancel_barrier_wait(self);
    return is_cancellable;
}

[[gnu::noinline]] static bool execute_barrier_with_tool(struct kmp_thread *self,
                                                        enum kmp_sync_kind kind,
                                                        bool is_cancellable,
                                                        struct kmp_call_site site)
{
    kmp_ompt_on_sync_begin(self, kind, site);
    bool is_cancelled = execute_program_barrier(self, is_cancellable);
    KMP_IF_TOOL(kmp_ompt_on_sync_end(self, kind, site));
    if (is_cancelled)
        KMP_IF_TOOL(kmp_ompt_on_cancel(self, KMP_CANCEL_PARALLEL, false, site));
    return is_cancelled;
}

[[gnu::noinline]] static bool execute_barrier_with_stagger(struct kmp_thread *self,
                                                           bool is_cancellable, const void *address)
{
    struct kmp_member *member = self->member;
    if (member->thread_num == 0)
        kmp_stagger_prepare_phase(member->team, address, member->epoch + 1);
    bool is_cancelled = execute_program_barrier(self, is_cancellable);
    if (member->thread_num == 0)
        kmp_stagger_switch_phase(member->team);
    kmp_stagger_delay_start(member);
    return is_cancelled;
}

bool kmp_barrier_execute(struct kmp_thread *self, enum kmp_sync_kind kind, bool is_cancellable,
                         struct kmp_call_site site)
{
    /* Outside any parallel region, an explicit task may call a function that has a barrier. */
    if (kmp_unlikely(self->tasks.current != &self->member->implicit_task)) {
        /* Queued tasks carry the epoch, so it cannot advance to end a loop's cancellation. */
        atomic_store_explicit(&self->member->team->cancelled_work_epoch, 0, memory_order_relaxed);
        return false;
    }
    if (kmp_ompt_is_enabled())
        return execute_barrier_with_tool(self, kind, is_cancellable, site);
    if (kmp_unlikely(kmp_stagger_is_possible(self->member->team_size)))
        return execute_barrier_with_stagger(self, is_cancellable, site.address);
    return execute_program_barrier(self, is_cancellable);
}

void kmp_barrier_wait_final(struct kmp_thread *self)
{
    if (!execute_barrier(self))
        kmp_cancel_barrier_depart_and_wait(self);
}

void kmp_team_notify_all(const struct kmp_member *member)
{
    for (uint32_t thread_num = 0; thread_num < member->team_size; thread_num++)
        kmp_eventcount_notify_all(&member->peers[thread_num]->thread->eventcount);
}

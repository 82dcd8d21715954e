/* Fork and join, as each member executes them.
 *
 * The fork is a broadcast down one tree of team/tree.h: a thread stores the region number in each
 * child's `mailbox.started`. The join goes up another: a thread waits for that number in each
 * child's `mailbox.finished`, and then stores its own. The join has no release phase, so a worker
 * proceeds directly to waiting for its next region, and runs this region's tasks meanwhile.
 *
 * A member's counts of barriers, single constructs and slots carry over from region to region.
 * Cancellation, or threads that encounter different constructs, make them inconsistent. The join
 * detects that, and the next region starts a new generation with zeroed counts. */
#ifndef KMP_TEAM_MEMBER_H
#define KMP_TEAM_MEMBER_H

#include "task/deque.h"
#include "task/schedule.h"
#include "team/barrier.h"
#include "team/ompt_join.h"
#include "team/tree.h"

void kmp_member_reconfigure(struct kmp_member *member);
void kmp_member_run_entry_hooks(struct kmp_thread *self);
/* For the first member of a group, in a team with several. */
void kmp_member_fork_groups(const struct kmp_member *member, uint64_t region_number,
                            kmp_body_fn *body, void *data);

KMP_INLINE void kmp_member_fork_children(struct kmp_member *const *children, uint32_t count,
                                         uint64_t region_number, kmp_body_fn *body, void *data)
{
    for (uint32_t index = 0; index < count; index++) {
        struct kmp_mailbox *mailbox = &children[index]->mailbox;
        mailbox->body = body;
        mailbox->data = data;
        /* Releases to the worker's has_pending_region. */
        atomic_store_explicit(&mailbox->started, region_number, memory_order_release);
    }
    kmp_fence_seq_cst();
    for (uint32_t index = 0; index < count; index++)
        kmp_eventcount_notify_all(&children[index]->thread->eventcount);
}

/* Forks the member's children, and then begins its own implicit task. */
KMP_INLINE void kmp_member_begin_implicit_task(struct kmp_thread *self, struct kmp_member *member,
                                               uint64_t region_number, kmp_body_fn *body,
                                               void *data)
{
    const struct kmp_team *team = member->team;
    if (kmp_unlikely(member->generation != team->generation))
        kmp_member_reconfigure(member);
    if (member->tree.is_first_in_group) {
        if (kmp_unlikely(member->team_size > KMP_MAX_GROUP_SIZE))
            kmp_member_fork_groups(member, region_number, body, data);
        else
            kmp_member_fork_children(member->peers + 1, member->team_size - 1, region_number, body,
                                     data);
    }
    if (kmp_unlikely(team->tracks_locality))
        kmp_tree_update_locality(member);

    member->epoch = region_number;
    member->implicit_task.icvs = team->icvs;
    member->implicit_task.deque_base_index = kmp_deque_get_bottom(member);
    self->member = member;
    self->tasks.current = &member->implicit_task;
    if (kmp_unlikely(team->needs_entry_hooks))
        kmp_member_run_entry_hooks(self);
}

struct kmp_join_wait {
    struct kmp_mailbox *mailbox;
    uint64_t region_number;
};

KMP_INLINE bool kmp_subtree_has_finished(void *context)
{
    const struct kmp_join_wait *wait = context;
    /* Acquires from the worker's store.  */
    return atomic_load_explicit(&wait->mailbox->finished, memory_order_acquire) ==
           wait->region_number;
}

KMP_INLINE uint32_t kmp_member_sum_constructs(const struct kmp_member *member)
{
    return (uint32_t)((member->single_count << 21) + (member->reduction_count << 11) +
                      (member->slot_count << 1));
}

/* Waits for the member's subtrees. Returns a digest of their construct counts, or 0 if those
 * differ. */
KMP_INLINE uint32_t kmp_member_join_subtree(struct kmp_thread *self, struct kmp_member *member,
                                            uint64_t region_number)
{
    /* Only the region's own constructs count, so that a repeated region stores no new digest. */
    uint32_t total = kmp_member_sum_constructs(member);
    uint32_t digest = (total - member->construct_total) | 1;
    member->construct_total = total;
    KMP_FOR_EACH_CHILD (child_num, member) {
        struct kmp_join_wait wait = {&member->peers[child_num]->mailbox, region_number};
        kmp_task_schedule_until(self, member, nullptr, kmp_subtree_has_finished, &wait,
                                KMP_NO_TIMEOUT);
        if (wait.mailbox->construct_digest != digest)
            digest = 0;
    }
    return digest;
}

/* Waits for the implicit task's descendants, and under a tool for the final barrier. */
KMP_INLINE void kmp_member_end_implicit_task(struct kmp_thread *self, struct kmp_member *member)
{
    if (kmp_unlikely(member->team->has_tool))
        kmp_ompt_arrive_at_join(self);
    else
        kmp_barrier_leave_region(self, member);
}

#endif

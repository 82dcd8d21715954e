/* The join under an OMPT tool, and the last events of a worker thread.
 *
 * The end event of a region's final barrier must follow every thread's arrival. By default the team
 * executes a barrier, reports the end events, and then joins, so that they all precede
 * parallel_end. On a shared CPU, that schedules each thread twice. So if the tool has no
 * parallel_end callback, the team `defers_end_events`: it joins first, a release goes down the
 * tree, and the primary thread continues while the workers report.
 *
 * The transitions of a worker's `join_state`, and the thread that makes each:
 *
 *   BUSY -> IDLE            the worker, before it stores `mailbox.finished`
 *   BUSY -> ARRIVED         the same, if the team defers its end events
 *   ARRIVED -> RELEASED     its parent in the tree: the primary thread or a RELEASED worker
 *   RELEASED -> IDLE        the worker, after its end events
 *   IDLE -> BUSY            the worker, when it receives a region
 *   IDLE -> END_REQUESTED   the thread that detaches the tool, which then waits
 *   END_REQUESTED -> BUSY   the worker, after its thread_end event */
#ifndef KMP_TEAM_OMPT_JOIN_H
#define KMP_TEAM_OMPT_JOIN_H

#include "thread/registry.h"

enum kmp_join_state : uint32_t {
    KMP_JOIN_BUSY,
    KMP_JOIN_ARRIVED,
    KMP_JOIN_RELEASED,
    KMP_JOIN_IDLE,
    KMP_JOIN_END_REQUESTED,
};

KMP_INLINE uint32_t kmp_ompt_get_join_state(struct kmp_thread *thread)
{
    /* Acquires from the last transition. */
    return atomic_load_explicit(&thread->join_state, memory_order_acquire);
}

/* For a region that `self` is about to fork under a tool. */
bool kmp_ompt_can_defer_end_events(const struct kmp_thread *self);

/* For each member of a team with a tool, before the join. */
void kmp_ompt_arrive_at_join(struct kmp_thread *self);
/* For each worker of a team with a tool, just before it stores `mailbox.finished`. */
void kmp_ompt_finish_join(struct kmp_thread *self);
/* For each member of a team that defers its end events, after the join. */
void kmp_ompt_release_and_report_end(struct kmp_thread *self);

/* Waits until the workers have reported their deferred end events. Until then the team may only run
 * another region with the same configuration. */
void kmp_ompt_wait_for_end_events(const struct kmp_team *team);

/* For a worker that is not BUSY. Returns false if it was END_REQUESTED, and has reported its
 * thread_end. */
bool kmp_ompt_try_resume_worker(struct kmp_thread *self);

/* Reports every thread's last events, then finalizes and detaches the tool. */
void kmp_ompt_detach_tool(void);

#endif

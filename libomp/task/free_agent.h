/* Free-agent threads, which run the tasks that have threadset(omp_pool): "pool tasks". See
 * task/free_agent_pool.h for the protocol. */
#ifndef KMP_TASK_FREE_AGENT_H
#define KMP_TASK_FREE_AGENT_H

#include "task/deque.h"
#include "thread/registry.h"

KMP_INLINE bool kmp_member_is_free_agent(const struct kmp_member *member)
{
    return kmp_unlikely(member->thread_num == KMP_UNASSIGNED_THREAD);
}

/* The team member itself, or the one in whose deque a free agent leaves the team's tasks. */
KMP_INLINE struct kmp_member *kmp_member_get_home(struct kmp_member *member)
{
    return kmp_member_is_free_agent(member) ? member->tasks.home : member;
}

/* Whether the member has been in a team that created a pool task, or is a free agent. */
KMP_INLINE bool kmp_member_uses_free_agents(const struct kmp_member *member)
{
    return kmp_unlikely(
        atomic_load_explicit(&member->deque.uses_free_agents, memory_order_relaxed));
}

/* How many free agents may run at once for the current task's children. If it is 0, they must not
 * be pool tasks. */
uint32_t kmp_free_agent_get_limit(struct kmp_thread *self);
/* Call it before a pool task is submitted. */
void kmp_free_agent_prepare_submit(struct kmp_member *member);
/* kmp_task_dispatch for a task with KMP_TASK_IN_POOL_SUBTREE. */
void kmp_free_agent_dispatch(struct kmp_thread *self, struct kmp_task *task,
                             const struct kmp_task_policy *policy);
/* kmp_task_enqueue_all for one task, and a member that uses free agents. */
void kmp_free_agent_enqueue(struct kmp_member *member, struct kmp_task *task);
/* For a new pool task that an event may make ready. Call the second function when it completes. */
void kmp_free_agent_reserve_standby(struct kmp_thread *self, struct kmp_task *task);
void kmp_free_agent_release_standby(void);
/* Call it after such a task is posted. Async-signal-safe. */
void kmp_free_agent_wake_standby(void);
/* For a waiting member that uses free agents: takes a task of its team from a free agent. A free
 * agent also searches its home member's deque. */
struct kmp_task *kmp_free_agent_steal(const struct kmp_member *thief,
                                      const struct kmp_task_filter *filter);
/* Call it before the member is freed. */
void kmp_free_agent_remove_source(struct kmp_member *member);

/* If the current task is the thread's initial task, waits for its pool tasks and their descendants,
 * but not for events. Then terminates the free agents that have no task, and returns whether there
 * were any. `self` may be null. */
bool kmp_free_agent_terminate_idle(struct kmp_thread *self);
/* An agent leaves its team and contention group only after its last task has completed. Waits for
 * the agents that are in a team but in no task's body. */
void kmp_free_agent_wait_for_departures(void);
/* Whether a free agent is running a task of `team`. */
bool kmp_free_agent_is_serving(const struct kmp_team *team);
/* `self` may be null. */
void kmp_free_agent_reset_in_child(const struct kmp_thread *self);

#endif

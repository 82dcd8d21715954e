/* The process's free agents. Private to task/free_agent*.c.
 *
 * A pool task is queued in its creator's deque like any other, so its team can always run it. A
 * team member whose deque may hold one is in the list of `sources`. An agent takes a pool task from
 * a source or from another agent, and runs it as a guest: a member of the task's team that is not
 * among the team's members and has no thread number. The source is the guest's home member.
 *
 *   UNUSED -> SEARCHING        a request finds no searching or idle agent, and starts a thread
 *   SEARCHING -> RUNNING       the agent takes a task, within its contention group's limit
 *   RUNNING -> SEARCHING       the guest's deque is empty
 *   SEARCHING <-> IDLE         no request came while it spun; a request finds no searching agent
 *   SEARCHING, IDLE -> EXITING -> UNUSED      pause, thread exit, or the tool's finalization
 *
 * Invariants:
 * - `lock` guards the states, `sources`, and every change of a group's `free_agent_count`. It is
 *   taken before a deque's lock, and held across fork. Its holder never calls the program, and
 *   calls malloc only to grow a deque.
 * - Only its own thread adds to a guest's deque, and only pool tasks. Other tasks that the guest
 *   creates or releases go to its home member's deque, unless a fork has left the guest alone.
 * - A running agent holds a subtree reference in the scope of the task that it took. So the team
 *   exists, and stays in one epoch, until the agent's last access to it.
 * - Other threads read a guest's fields only under its deque's lock, and only if it has a task.
 * - A producer queues its task, sets `has_request` and then reads `searching_count`. An agent
 *   clears `has_request` before each search, and reads it after it has left that count. All of
 *   these are seq_cst, so a search follows each request.
 * - A signal handler may post a pool task (task/deque.h), but can neither take `lock` nor start a
 *   thread. So a pool task that an event may make ready counts in `standby_count` until it
 *   completes. While that is positive, no source is unlinked, and one agent stays searching or
 *   idle. An idle agent that is notified while `has_request` is set begins to search. A forked
 *   child has no agent, and counts only the tasks that it creates. */
#ifndef KMP_TASK_FREE_AGENT_POOL_H
#define KMP_TASK_FREE_AGENT_POOL_H

#include "task/free_agent.h"

enum kmp_agent_state : uint32_t {
    KMP_AGENT_UNUSED,
    KMP_AGENT_SEARCHING,
    KMP_AGENT_RUNNING,
    KMP_AGENT_IDLE,
    KMP_AGENT_EXITING,
};

/* Reused, and never freed. */
struct kmp_agent {
    struct kmp_member guest;
    /* Between tasks, the thread is the only member of this team. */
    struct kmp_team own_team;
    struct kmp_agent *next;           /* constant */
    uint32_t index;                   /* constant */
    struct kmp_eventcount eventcount; /* on which it blocks while it is idle */

    /* Written under the pool's lock. The agent also clears `served_team` without it. */
    _Atomic enum kmp_agent_state state;
    _Atomic(struct kmp_team *) served_team;
    struct kmp_thread *thread; /* null until the thread can be joined */
    struct kmp_agent *next_exiting;
    bool counts_as_worker; /* in its contention group's `active_worker_count` */

    /* Its last search found a task for which the thread limit left no thread. The end of a region
     * returns threads, and makes no request. */
    bool must_poll;

    /* Of its outermost task. Written by the agent. */
    kmp_body_fn *task_body;
    _Atomic bool is_in_body;
};

KMP_HIDDEN extern struct kmp_agent_pool {
    KMP_CACHE_ALIGNED struct kmp_lock lock;
    struct kmp_member *sources;
    _Atomic size_t standby_count;
    /* Read by every producer. */
    KMP_CACHE_ALIGNED _Atomic(struct kmp_agent *) agents;
    _Atomic uint32_t searching_count;
    _Atomic bool has_request;
    _Atomic bool is_disabled; /* the process is exiting, or could not start a thread */
} kmp_agent_pool;

KMP_INLINE struct kmp_agent *kmp_agent_get_list(void)
{
    /* Acquires from add_agent. */
    return atomic_load_explicit(&kmp_agent_pool.agents, memory_order_acquire);
}

/* Requires the pool's lock. */
KMP_INLINE bool kmp_agent_needs_standby(void)
{
    return atomic_load_explicit(&kmp_agent_pool.standby_count, memory_order_relaxed);
}

/* Makes sure that an agent searches for a task. */
void kmp_agent_request_search(void);
/* Takes a pool task, and makes `agent->guest` a member of its team. Sets `*needs_successor` if
 * another agent should search too. Requires the pool's lock. */
struct kmp_task *kmp_agent_take_task(struct kmp_agent *agent, bool *needs_successor);
/* Returns the agent's share of its contention group's limits. Requires the pool's lock. */
void kmp_agent_leave_group(const struct kmp_agent *agent);

#endif

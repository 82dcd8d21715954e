/* The barrier of team/barrier.c, with tasks and cancellation.
 *
 * Threads 0 and 1 arrive at a group's node. The last to arrive ascends to the next node, where
 * thread 2 arrives. That is the root of a team of three. In a team of four, it is a middle node,
 * and thread 3 arrives at the root above it. Each thread executes a barrier that is a cancellation
 * point, and then the final barrier of a region under a tool. Before either, any thread of a team
 * of three may cancel the region or enqueue the only task. The properties are:
 *   - No thread passes a barrier until all have arrived and their tasks are complete.
 *   - If one thread passes a barrier, no thread leaves that barrier because of cancellation.
 *   - Every thread terminates.
 *
 * cancel-barrier.pml verifies the barriers that are not cancellation points.
 *
 * eventcount.pml verifies the event count, so the final condition check and blocking are one atomic
 * step here. Enqueuing a task wakes no thread: the barrier must not depend on that wakeup.
 *
 * injected: ARRIVE_BEFORE_TASKS_COMPLETE LEAVE_COMPLETE_BARRIER NOTIFY_STALE_WAITER SKIP_MIDDLE */

#define MAX_THREAD_COUNT 4
#define BARRIER_COUNT 2
#define MAX_TASK_COUNT 1
#define RADIX 2
#define GROUP 0
#define MIDDLE 1
#define ROOT (thread_count - 2)
#define NODE_COUNT 3

mtype = { QUEUED, RUNNING, TASKS_COMPLETE, GROUP_RELEASED, ROOT_COMPLETE, TEAM_DEPARTED };

byte thread_count;
byte arrival_count[NODE_COUNT], released_epoch, departed_count;
/* The thread to notify for each node's first child. The second child is thread `node + 1`. */
byte waiter[NODE_COUNT];
bool is_cancelled;
bool is_blocked[MAX_THREAD_COUNT];
mtype task[MAX_THREAD_COUNT];
byte deque_epoch[MAX_THREAD_COUNT];
byte created_task_count;

/* Ghost variables: only the assertions read them. */
byte entered_epoch[MAX_THREAD_COUNT];
byte max_passed_epoch, min_cancelled_epoch = BARRIER_COUNT + 1;

#define is_complete(node) (arrival_count[node] >= epoch * RADIX)
#define can_take(victim) (task[victim] == QUEUED && deque_epoch[victim] == epoch)
#define has_runnable_task (can_take(0) || can_take(1) || can_take(2))
#define has_finished_epoch(thread) \
    (entered_epoch[thread] >= epoch && (!task[thread] || deque_epoch[thread] > epoch))

#define is_satisfied(condition) \
    ((condition == TASKS_COMPLETE && !task[thread_num]) || \
     (condition == GROUP_RELEASED && released_epoch == epoch) || \
     (condition == ROOT_COMPLETE && is_complete(ROOT)) || \
     (condition == TEAM_DEPARTED && departed_count == thread_count))
#define should_check_cancel(condition) \
    ((condition == GROUP_RELEASED || condition == ROOT_COMPLETE) && is_cancelled)
#ifdef LEAVE_COMPLETE_BARRIER
#define can_leave true
#else
#define can_leave (!is_complete(ROOT))
#endif

inline run_task(victim)
{
    atomic { can_take(victim) -> task[victim] = RUNNING };
    task[victim] = 0;
    is_blocked[victim] = false
}

#define can_cancel(condition) (should_check_cancel(condition) && can_leave)
#define must_wait(condition) (!is_satisfied(condition) && !can_cancel(condition))
#ifdef NOTIFY_STALE_WAITER
#define must_register(condition) false
#else
#define must_register(condition) \
    (condition == ROOT_COMPLETE && node != first_node && waiter[node] != thread_num)
#endif

inline run_tasks_until(condition)
{
    do
    :: atomic { is_satisfied(condition) -> break }
    :: atomic { can_cancel(condition) -> has_left = true; break }
    :: run_task(0)
    :: run_task(1)
    :: run_task(2)
    :: atomic { !has_runnable_task && must_register(condition) -> waiter[node] = thread_num }
    :: atomic {
           !has_runnable_task && !must_register(condition) && must_wait(condition) ->
           is_blocked[thread_num] = true
       };
       !is_blocked[thread_num]
    od
}

/* Leaves `node` at the first node that the caller did not complete, or above the root. */
inline ascend()
{
    do
    :: atomic {
           arrival_count[node]++;
           if
           :: is_complete(node) && node != ROOT -> node++
           :: is_complete(node) && node == ROOT -> node++; break
           :: else -> break
           fi
       }
    od
}

#ifdef SKIP_MIDDLE
#define should_notify (released_node != MIDDLE || released_node == ROOT)
#else
#define should_notify true
#endif

inline release_completed_nodes()
{
    do
    :: atomic { has_left || released_node == node -> node = 0; released_node = 0; break }
    :: atomic {
           !has_left && released_node == GROUP && node != GROUP && released_epoch != epoch ->
           released_epoch = epoch
       }
    :: atomic {
           !has_left && released_node != node &&
           (released_node != GROUP || released_epoch == epoch) ->
           if
           :: should_notify ->
              is_blocked[waiter[released_node]] = false;
              is_blocked[released_node + 1] = false
           :: else
           fi;
           released_node++
       }
    od
}

inline arrive_in_tree()
{
    ascend();
    if
    :: node == GROUP -> run_tasks_until(GROUP_RELEASED)
    :: node != GROUP && node <= ROOT -> run_tasks_until(ROOT_COMPLETE)
    :: else
    fi;
    release_completed_nodes()
}

inline execute_barrier()
{
#ifndef ARRIVE_BEFORE_TASKS_COMPLETE
    run_tasks_until(TASKS_COMPLETE);
#endif
    if
    :: atomic { is_cancelled -> has_left = true }
    :: atomic { !is_cancelled -> node = first_node; released_node = first_node }; arrive_in_tree()
    fi;
    atomic {
        if
        :: has_left ->
           min_cancelled_epoch = (epoch < min_cancelled_epoch -> epoch : min_cancelled_epoch)
        :: else ->
           assert(has_finished_epoch(0) && has_finished_epoch(1) && has_finished_epoch(2) &&
                  (thread_count == 3 || has_finished_epoch(3)));
           max_passed_epoch = (epoch > max_passed_epoch -> epoch : max_passed_epoch)
        fi;
        assert(max_passed_epoch < min_cancelled_epoch);
        epoch = epoch + !has_left
    }
}

inline notify_team()
{
    atomic {
        is_blocked[0] = false; is_blocked[1] = false; is_blocked[2] = false; is_blocked[3] = false
    }
}

proctype member(byte thread_num)
{
    byte epoch = 1; /* the number of the next barrier */
    byte first_node = (thread_num < 2 -> GROUP : thread_num - 1), node, released_node;
    bool has_left, is_last;
    do
    :: epoch <= BARRIER_COUNT && !has_left ->
       atomic {
           entered_epoch[thread_num] = epoch;
           if
           :: thread_count == 3 && created_task_count < MAX_TASK_COUNT ->
              created_task_count++;
              deque_epoch[thread_num] = epoch;
              task[thread_num] = QUEUED
           :: skip
           fi
       };
       if
       :: atomic { thread_count == 3 && !is_cancelled -> is_cancelled = true }; notify_team()
       :: skip
       fi;
       execute_barrier()
    :: else -> break
    od;

    if
    :: has_left ->
       atomic { departed_count++; is_last = departed_count == thread_count };
       if
       :: atomic { is_last -> is_last = false; notify_team() }
       :: else
       fi;
       run_tasks_until(TEAM_DEPARTED)
    :: else
    fi;
    assert(!task[0] && !task[1] && !task[2])
}

init
{
    atomic {
        if
        :: thread_count = 3
        :: thread_count = 4; run member(3)
        fi;
        run member(0);
        run member(1);
        run member(2)
    }
}

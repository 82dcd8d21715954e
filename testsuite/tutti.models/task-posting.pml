/* The posted tasks of task/deque.h: a thread that fulfills an event queues tasks without the deque's
 * lock, and a searching thread moves them into the deque.
 *
 * Each waiter registers, searches once, and blocks until it is notified. No task ends until all have
 * started, so a search that misses a task is a deadlock. task-wakeup.pml verifies the registration,
 * so a notification here wakes every waiter.
 *
 * injected: IGNORE_POSTED LOAD_ADVERTISEMENT_FIRST ADVERTISE_AFTER_RECEIVE */

#define WAITER_COUNT 2

bool is_notified[WAITER_COUNT], is_advertised, is_locked;
byte posted_count, queued_count, started_count;

inline poll_deque()
{
#if defined IGNORE_POSTED
    may_have_tasks = is_advertised
#elif defined LOAD_ADVERTISEMENT_FIRST
    may_have_tasks = is_advertised;
    may_have_tasks = may_have_tasks || posted_count > 0
#else
    may_have_tasks = posted_count > 0;
    may_have_tasks = may_have_tasks || is_advertised
#endif
}

inline steal_task()
{
    d_step { !is_locked -> is_locked = true };
    if
    :: posted_count > 0 ->
#ifndef ADVERTISE_AFTER_RECEIVE
       is_advertised = true;
#endif
       d_step { queued_count = queued_count + posted_count; posted_count = 0 }
    :: else
    fi;
    is_advertised = queued_count > 0;
    if
    :: queued_count > 0 -> queued_count--; has_task = true
    :: else
    fi;
    is_locked = false
}

active [WAITER_COUNT] proctype waiter()
{
    bool has_task, may_have_tasks;
    do
    :: has_task -> break
    :: else ->
       is_notified[_pid] = false;
       poll_deque();
       if
       :: may_have_tasks -> steal_task()
       :: else
       fi;
       has_task || is_notified[_pid]
    od;
    started_count++
}

active proctype fulfiller()
{
    byte task;
    for (task : 1 .. WAITER_COUNT) {
        posted_count++;
        d_step { is_notified[0] = true; is_notified[1] = true }
    };
    started_count == WAITER_COUNT;
    assert(queued_count == 0 && posted_count == 0)
}

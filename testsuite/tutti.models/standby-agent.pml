/* The standby agent of task/free_agent_pool.h: a signal handler posts a pool task, and wakes an
 * agent without the pool's lock. Meanwhile an agent takes another task, and a pause terminates
 * agents. No task ends, so a posted task that no agent finds is a deadlock.
 *
 * A d_step or atomic sequence stands for a section under the pool's lock. eventcount.pml verifies
 * the notification.
 *
 * injected: NO_SUCCESSOR IDLE_IGNORES_REQUEST TERMINATE_STANDBY */

#define AGENT_COUNT 3

mtype = { UNUSED, SEARCHING, RUNNING, IDLE };
mtype state[AGENT_COUNT] = SEARCHING;
bool is_notified[AGENT_COUNT], has_request;
byte task_count = 1, started_count;

#define HAS_SEARCHING_AGENT \
    (state[0] == SEARCHING || state[1] == SEARCHING || state[2] == SEARCHING)
/* The lowest index in that state, or the last index. */
#define FIND_AGENT(expected) (state[0] == expected -> 0 : (state[1] == expected -> 1 : 2))

inline request_search()
{
    has_request = true;
    d_step {
        if
        :: HAS_SEARCHING_AGENT
        :: else ->
           index = FIND_AGENT(IDLE);
           index = (state[index] == IDLE -> index : FIND_AGENT(UNUSED));
           state[index] = SEARCHING;
           is_notified[index] = true
        fi
    }
}

active [AGENT_COUNT] proctype agent()
{
    byte index;
search:
end_unused:
    atomic {
        state[_pid] != UNUSED;
        has_request = false;
        if
        :: task_count > 0 -> task_count--; started_count++; state[_pid] = RUNNING
        :: else -> state[_pid] = SEARCHING
        fi
    };
    if
    :: state[_pid] == RUNNING -> goto run_task
    :: else
    fi;
    atomic {
        if
        :: state[_pid] == SEARCHING && !has_request -> state[_pid] = IDLE
        :: else
        fi
    };
    do
    :: is_notified[_pid] = false;
       if
#ifdef IDLE_IGNORES_REQUEST
       :: state[_pid] != IDLE -> goto search
#else
       :: state[_pid] != IDLE || has_request -> goto search
#endif
       :: else
       fi;
end_idle:
       is_notified[_pid]
    od;
run_task:
#ifndef NO_SUCCESSOR
    request_search();
#endif
    skip
}

active proctype pause()
{
    byte index, standby;
    d_step {
        standby = (HAS_SEARCHING_AGENT -> FIND_AGENT(SEARCHING) : FIND_AGENT(IDLE));
#ifdef TERMINATE_STANDBY
        standby = AGENT_COUNT;
#endif
        for (index : 0 .. AGENT_COUNT - 1) {
            if
            :: index != standby && state[index] != RUNNING ->
               state[index] = UNUSED;
               is_notified[index] = true
            :: else
            fi
        };
        skip
    }
}

active proctype handler()
{
    byte index = AGENT_COUNT, idle = AGENT_COUNT;
    task_count++;
    has_request = true;
    if
    :: HAS_SEARCHING_AGENT
    :: else ->
       do
       :: index > 0 -> index--; idle = (state[index] == IDLE -> index : idle)
       :: else -> break
       od
    fi;
    if
    :: idle < AGENT_COUNT -> is_notified[idle] = true
    :: else
    fi;
    started_count == 2;
    assert(task_count == 0)
}

/* The gate of team/barrier_gate.c.
 *
 * Three threads execute three barriers. The primary thread may close the gate for any of them, and
 * any thread may cancel the region before any of them. The properties are:
 *   - No worker leaves a gated barrier before the primary thread has passed it.
 *   - The gate is open when the primary thread leaves the region.
 *   - Every thread terminates.
 *
 * barrier.pml verifies the tree, so the barrier is one counter here, and its waiters poll.
 * eventcount.pml verifies the event count, so the final condition check and blocking are one atomic
 * step here.
 *
 * injected: CLOSE_AFTER_ARRIVAL SAME_TICKET NOTIFY_BEFORE_OPENING */

#define THREAD_COUNT 3
#define BARRIER_COUNT 3

byte arrival_count, gate;
bool is_cancelled;
bool is_blocked[THREAD_COUNT];

/* Ghost variables: only the assertions read them. */
byte last_gated_barrier, last_primary_barrier;

#ifdef SAME_TICKET
#define ticket 1
#else
#define ticket (1 + barrier_count)
#endif

#define is_complete (arrival_count >= barrier_count * THREAD_COUNT)

inline wait_for_team()
{
    if
    :: is_complete
    :: atomic { is_cancelled && !is_complete -> has_left = true }
    fi
}

inline close_gate()
{
    gate = (is_gated -> ticket : gate)
}

inline notify_team()
{
    is_blocked[1] = false;
    is_blocked[2] = false
}

inline arrive_as_primary()
{
    if
    :: atomic { is_gated = true; last_gated_barrier = barrier_count }
    :: is_gated = false
    fi;
#ifdef CLOSE_AFTER_ARRIVAL
    arrival_count++;
    close_gate();
#else
    close_gate();
    arrival_count++;
#endif
    wait_for_team();
    last_primary_barrier = barrier_count;
    if
#ifdef NOTIFY_BEFORE_OPENING
    :: is_gated -> notify_team(); gate = 0
#else
    :: is_gated -> gate = 0; notify_team()
#endif
    :: else
    fi
}

inline arrive_as_worker()
{
    arrival_count++;
    wait_for_team();
    do
    :: has_left || gate != ticket -> break
    :: atomic { !has_left && gate == ticket -> is_blocked[_pid] = true };
       !is_blocked[_pid]
    od;
    assert(has_left || last_gated_barrier != barrier_count || last_primary_barrier >= barrier_count)
}

active [THREAD_COUNT] proctype member()
{
    byte barrier_count;
    bool is_gated, has_left;
    do
    :: atomic { !has_left && barrier_count < BARRIER_COUNT && !is_cancelled -> barrier_count++ };
       if
       :: _pid == 0 -> arrive_as_primary()
       :: else -> arrive_as_worker()
       fi
    :: atomic { barrier_count < BARRIER_COUNT && !is_cancelled -> is_cancelled = true };
       notify_team()
    :: has_left || barrier_count == BARRIER_COUNT || is_cancelled -> break
    od;
    assert(_pid != 0 || gate == 0)
}

/* The barrier of a cancelled region, in team/cancel_barrier.c.
 *
 * Three threads execute two barriers that are not cancellation points. Before each, and before the
 * end of the region, a thread may cancel the region, or leave it if it is cancelled. A barrier
 * starts in the tree, here a single node, and continues in the cancel barrier if the region is
 * cancelled. Under a tool, the region ends with a final barrier. The properties are:
 *   - No thread passes a barrier until every other has arrived at it or has left the region.
 *   - No thread passes the final barrier until all have left the region.
 *   - No thread modifies the state between the last increment and the store that releases the
 *     waiters.
 *   - Every thread terminates.
 *
 * barrier.pml verifies tasks and a deeper tree. eventcount.pml verifies the event count, so the
 * final condition check and blocking are one atomic step here.
 *
 * injected: SKIP_WAIT SKIP_DEPARTURE ONLY_WAITER_RELEASES CLEAR_DEPARTED NOTIFY_BEFORE_RELEASE */

#define THREAD_COUNT 3
#define BARRIER_COUNT 2
#define FINAL_BARRIER (BARRIER_COUNT + 1)

/* The fields of `cancel_barrier_state`, with 2 bits for each count. */
#define DEPARTED_UNIT 1
#define WAITING_UNIT 4
#define GENERATION_UNIT 16
#define get_departed_count(state) (state % WAITING_UNIT)
#define get_waiting_count(state) (state % GENERATION_UNIT / WAITING_UNIT)
#define get_member_count(state) (get_departed_count(state) + get_waiting_count(state))

byte cancel_barrier_state, arrival_count;
bool is_cancelled, has_tool;
bool is_blocked[THREAD_COUNT];

/* A ghost variable: the last barrier that each thread reached, or FINAL_BARRIER once it left. */
byte reached_barrier[THREAD_COUNT];

#define has_team_reached(barrier) \
    (reached_barrier[0] >= barrier && reached_barrier[1] >= barrier && \
     reached_barrier[2] >= barrier)
#define is_tree_complete (arrival_count >= barrier_number * THREAD_COUNT)

#ifdef ONLY_WAITER_RELEASES
#define should_release(unit) (unit == WAITING_UNIT || !get_waiting_count(state))
#else
#define should_release(unit) true
#endif

#ifdef CLEAR_DEPARTED
#define get_released_state(state) ((state / GENERATION_UNIT + 1) * GENERATION_UNIT)
#else
#define get_released_state(state) \
    (state - get_waiting_count(state) * WAITING_UNIT + GENERATION_UNIT)
#endif

inline notify_team()
{
    atomic { is_blocked[0] = false; is_blocked[1] = false; is_blocked[2] = false }
}

inline wait_until(condition)
{
    do
    :: condition -> break
    :: atomic { !condition -> is_blocked[thread_num] = true }; !is_blocked[thread_num]
    od
}

/* Sets `state` to the result of the increment. */
inline add_to_state(unit)
{
    atomic {
        assert(get_member_count(cancel_barrier_state) < THREAD_COUNT);
        cancel_barrier_state = cancel_barrier_state + unit;
        state = cancel_barrier_state
    };
    if
    :: get_member_count(state) == THREAD_COUNT && should_release(unit) ->
#ifdef NOTIFY_BEFORE_RELEASE
       notify_team();
#endif
       if
       :: get_waiting_count(state) ->
          atomic {
              assert(cancel_barrier_state == state);
              cancel_barrier_state = get_released_state(state)
          }
       :: else
       fi;
#ifndef NOTIFY_BEFORE_RELEASE
       notify_team()
#endif
    :: else
    fi
}

/* Clears `has_passed` if the region is cancelled and the tree cannot complete. */
inline execute_tree_barrier()
{
    if
    :: is_cancelled -> has_passed = false
    :: else ->
       atomic { arrival_count++; has_passed = is_tree_complete };
       if
       :: has_passed -> notify_team()
       :: else -> wait_until((is_tree_complete || is_cancelled)); has_passed = is_tree_complete
       fi
    fi
}

proctype member(byte thread_num)
{
    byte barrier_number = 1, state;
    bool has_passed;
    do
    :: atomic { !is_cancelled -> is_cancelled = true }; notify_team(); break
    :: is_cancelled -> break
    :: barrier_number == FINAL_BARRIER -> break
    :: atomic { barrier_number < FINAL_BARRIER -> reached_barrier[thread_num] = barrier_number };
       execute_tree_barrier();
#ifndef SKIP_WAIT
       if
       :: !has_passed ->
          add_to_state(WAITING_UNIT);
          wait_until((cancel_barrier_state / GENERATION_UNIT != state / GENERATION_UNIT))
       :: else
       fi;
#endif
       atomic {
           assert(has_team_reached(barrier_number));
           barrier_number++;
           state = 0;
           has_passed = false
       }
    od;

    reached_barrier[thread_num] = FINAL_BARRIER;
    if
    :: has_tool ->
       execute_tree_barrier();
       if
       :: !has_passed ->
          add_to_state(DEPARTED_UNIT);
          wait_until((get_departed_count(cancel_barrier_state) == THREAD_COUNT))
       :: else
       fi;
       assert(has_team_reached(FINAL_BARRIER))
#ifndef SKIP_DEPARTURE
    :: !has_tool && is_cancelled -> add_to_state(DEPARTED_UNIT)
#endif
    :: else
    fi
}

init
{
    atomic {
        if
        :: has_tool = false
        :: has_tool = true
        fi;
        run member(0);
        run member(1);
        run member(2)
    }
}

/* The event count of sync/eventcount.h. Two waiters share one event count, and each has its own
 * condition and its own notifier. No waiter stays blocked after its condition becomes true.
 *
 * injected: NO_RECHECK_AFTER_PREPARE_WAIT NOTIFY_KEEPS_SEQUENCE */

#define WAITER_COUNT 2
#define HAS_WAITERS 1

byte sequence;
bool condition[WAITER_COUNT], is_blocked[WAITER_COUNT];

#ifdef NOTIFY_KEEPS_SEQUENCE
#define next_sequence(old) ((old) & ~HAS_WAITERS)
#else
#define next_sequence(old) ((old) + 1)
#endif

active [WAITER_COUNT] proctype waiter()
{
    byte expected;
    do
    :: condition[_pid] -> break
    :: else ->
       /* kmp_eventcount_prepare_wait */
       atomic { sequence = sequence | HAS_WAITERS; expected = sequence };
       if
#ifndef NO_RECHECK_AFTER_PREPARE_WAIT
       :: condition[_pid] -> break
#endif
       :: else
       fi;
       /* The futex wait blocks only if the value is unchanged. */
       is_blocked[_pid] = sequence == expected;
       !is_blocked[_pid]
    od
}

active [WAITER_COUNT] proctype notifier()
{
    byte observed;
    condition[_pid - WAITER_COUNT] = true;
    /* kmp_eventcount_notify_all */
    observed = sequence;
    if
    :: atomic { (observed & HAS_WAITERS) && sequence == observed ->
                sequence = next_sequence(observed) };
       atomic { is_blocked[0] = false; is_blocked[1] = false }
    :: else
    fi
}

/* The lock of sync/lock.h. At most one thread owns it, no thread stays blocked on an available
 * lock, and a requested hand-off goes to a starving thread. A waiter may begin to starve at any
 * time. No timeout expires, so progress does not depend on one. The model has no store buffer, and
 * so omits the delay of begin_blocking.
 *
 * injected: WOKEN_THREAD_CLEARS_WAITER_BIT RELEASE_IGNORES_REQUEST REQUEST_PRECEDES_PREPARE NO_SECOND_TEST */

#define THREAD_COUNT 3
#define ROUND_COUNT 2
#define HAS_WAITERS 1
#define HANDOFF 2
#define LOCKED 4

byte lock_word, owner_count, starving_count, blocked_count;
bool is_blocked[THREAD_COUNT];  /* on the lock's word */
bool is_prepared[THREAD_COUNT]; /* on the event count: a notification clears it */
bool is_requested;              /* for the assertion only */

#define is_available \
    (lock_word == 0 || (lock_word < LOCKED && (is_starving || starving_count == 0)))

inline take_word()
{
    assert(is_starving || !is_requested);
#ifdef WOKEN_THREAD_CLEARS_WAITER_BIT
    lock_word = LOCKED;
#else
    lock_word = LOCKED | (lock_word & HAS_WAITERS) | (has_blocked -> HAS_WAITERS : 0);
#endif
    is_requested = false;
    is_prepared[_pid] = false;
    has_blocked = false;
    owner_count++
}

inline acquire_by_handoff()
{
    do
    ::
#ifndef REQUEST_PRECEDES_PREPARE
       is_prepared[_pid] = true;
#endif
       if
       :: atomic { is_available -> take_word(); break }
       :: atomic { !is_available -> lock_word = lock_word | HANDOFF; is_requested = true }
       fi;
#ifdef REQUEST_PRECEDES_PREPARE
       is_prepared[_pid] = true;
#endif
       !is_prepared[_pid]
    od;
    atomic { starving_count--; is_starving = false }
}

inline acquire_blocking()
{
    do
    :: atomic { is_available -> take_word(); break }
    :: atomic { !is_available ->
                lock_word = lock_word | HAS_WAITERS; word = lock_word; has_blocked = true };
       atomic { is_blocked[_pid] = lock_word == word; word = 0 };
       !is_blocked[_pid]
    :: atomic { !is_available -> has_blocked = true; is_starving = true; starving_count++ };
       acquire_by_handoff();
       break
    od
}

inline acquire_lock()
{
    if
    :: atomic { is_available -> take_word() }
    :: blocked_count++; acquire_blocking(); blocked_count--
    fi
}

inline notify_starving()
{
    is_prepared[0] = false; is_prepared[1] = false; is_prepared[2] = false
}

/* The store may erase a request, which the starving thread then repeats. */
inline release_with_store()
{
    atomic { lock_word = 0; is_requested = false; owner_count-- };
    if
#ifndef NO_SECOND_TEST
    :: blocked_count > 0 ->
       atomic { notify_starving() };
       atomic {
           if
           :: is_blocked[0] -> is_blocked[0] = false
           :: is_blocked[1] -> is_blocked[1] = false
           :: is_blocked[2] -> is_blocked[2] = false
           :: else
           fi
       }
    :: else
#else
    :: skip
#endif
    fi
}

inline release_slow()
{
    atomic {
        word = lock_word;
#ifdef RELEASE_IGNORES_REQUEST
        lock_word = 0;
#else
        lock_word = (word & HANDOFF -> word & (HANDOFF | HAS_WAITERS) : 0);
#endif
        owner_count--
    };
    atomic {
        if
        :: word & HANDOFF -> notify_starving()
        :: word == (LOCKED | HAS_WAITERS) && is_blocked[0] -> is_blocked[0] = false
        :: word == (LOCKED | HAS_WAITERS) && is_blocked[1] -> is_blocked[1] = false
        :: word == (LOCKED | HAS_WAITERS) && is_blocked[2] -> is_blocked[2] = false
        :: else
        fi;
        word = 0
    }
}

active [THREAD_COUNT] proctype thread()
{
    byte round, word;
    bool has_blocked, is_starving;
    for (round : 1 .. ROUND_COUNT) {
        acquire_lock();
        assert(owner_count == 1);
        if
        :: blocked_count == 0 -> release_with_store()
        :: else -> release_slow()
        fi
    }
}

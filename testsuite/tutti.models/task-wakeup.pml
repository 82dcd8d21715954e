/* The protocol of task/sleep.c that blocks idle threads and wakes them for new tasks, with the
 * advertisement of task/deque.h. A deque's critical section is one atomic step. task-posting.pml
 * adds the tasks that are queued without the lock.
 *
 * A producer enqueues one task for each idle thread and executes none itself. No task ends until
 * all have started, so one lost wakeup is a deadlock. The first waiter accepts only
 * descendants, which all of the tasks are, and is woken with the rest of its class. eventcount.pml
 * verifies the event count, so it is one flag here.
 *
 * injected: NO_SEARCH_AFTER_PUBLISH NO_WAKE_AFTER_CLEAR WITHDRAW_WITHOUT_LOCK NO_FLAG */

#define WAITER_COUNT 3
#define ANY_TASK 0
#define DESCENDANTS 1
#define get_class(thread_num) (thread_num == 0 -> DESCENDANTS : ANY_TASK)

bool is_notified[WAITER_COUNT], is_registered[WAITER_COUNT], has_flag[2];
bool is_advertised;
byte queued_count, started_count;

inline steal_task()
{
    if
    :: is_advertised ->
       if
       :: d_step { queued_count > 0 -> queued_count--; has_task = true }
#ifdef WITHDRAW_WITHOUT_LOCK
       :: queued_count == 0 -> is_advertised = false
#else
       :: d_step { queued_count == 0 -> is_advertised = false }
#endif
       fi
    :: else
    fi
}

inline wake_thread(target, sleeper_class, wakes_all)
{
    if
    :: is_registered[target] && get_class(target) == sleeper_class && (wakes_all || !has_woken) ->
       is_registered[target] = false;
       is_notified[target] = true;
       has_woken = true
    :: else
    fi
}

/* The waiters share one mask, which the producer loads once. */
inline wake_class(sleeper_class, wakes_all)
{
    atomic {
        wake_thread(0, sleeper_class, wakes_all);
        wake_thread(1, sleeper_class, wakes_all);
        wake_thread(2, sleeper_class, wakes_all)
    }
}

inline notify_queued()
{
    if
    :: has_flag[ANY_TASK] || has_flag[DESCENDANTS] ->
       wake_class(ANY_TASK, false);
       if
       :: !has_woken ->
          atomic { had_any = has_flag[ANY_TASK]; had_descendants = has_flag[DESCENDANTS];
                   has_flag[ANY_TASK] = false; has_flag[DESCENDANTS] = false };
#ifndef NO_WAKE_AFTER_CLEAR
          if
          :: had_any -> wake_class(ANY_TASK, true)
          :: else
          fi;
#endif
          if
          :: had_descendants -> wake_class(DESCENDANTS, true)
          :: else
          fi
       :: else
       fi
    :: else
    fi;
    atomic { has_woken = false; had_any = false; had_descendants = false }
}

active [WAITER_COUNT] proctype waiter()
{
    byte thread_num = _pid;
    bool has_task, is_claimed, has_woken, had_any, had_descendants;
    do
    :: has_task -> break
    :: else ->
       is_notified[thread_num] = false;
       is_registered[thread_num] = true;
#ifndef NO_FLAG
       if
       :: !has_flag[get_class(thread_num)] -> has_flag[get_class(thread_num)] = true
       :: else
       fi;
#endif
#ifdef NO_SEARCH_AFTER_PUBLISH
       is_notified[thread_num];
#endif
       steal_task();
       has_task || is_notified[thread_num];
       d_step { is_claimed = !is_registered[thread_num]; is_registered[thread_num] = false };
       if
       :: is_claimed && has_task -> notify_queued()
       :: else
       fi;
       is_claimed = false
    od;
    started_count++
}

active proctype producer()
{
    byte task;
    bool has_woken, had_any, had_descendants;
    for (task : 1 .. WAITER_COUNT) {
        d_step { is_advertised = true; queued_count++ };
        notify_queued()
    };
    started_count == WAITER_COUNT;
    assert(queued_count == 0)
}

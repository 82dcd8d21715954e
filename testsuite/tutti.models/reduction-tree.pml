/* The reduction tree of work/reduction_tree.c, with declining.
 *
 * Thread 0 is the parent of thread 1, and either is the parent of thread 2: a binomial tree
 * consists of these two shapes. The threads execute two reductions. Each is blocking or `nowait`,
 * and only a cancelled loop has a barrier after it. In a `nowait` reduction, one thread may stay in
 * the construct's body until the others have left the construct. One thread may cancel the loop of
 * a blocking reduction, and each thread that sees that may skip the reduction. The properties are:
 *   - Each partial result is combined into the original exactly once, unless it was skipped.
 *   - A parent reads a partial result only while its child waits in that reduction.
 *   - No thread updates the original until all have initialized their private copies, unless a
 *     loop is cancelled.
 *   - An update without the lock is concurrent with no other update, except in a cancelled
 *     loop, whose result is undefined.
 *   - Every thread terminates.
 *
 * eventcount.pml verifies the event count, so the final condition check and blocking are one atomic
 * step here. The timeout of a `nowait` reduction may expire at any time.
 *
 * injected: DECLINE_EARLY DECLINE_TAKEN NEVER_DECLINE TAKE_DECLINED SKIP_LOCK SKIP_NOTIFY COUNT_SKIPPABLE REUSE_NUMBER */

#define THREAD_COUNT 3
#define REDUCTION_COUNT 2
#define ALL_THREADS ((1 << THREAD_COUNT) - 1)
#define NO_THREAD THREAD_COUNT

#define POSTED 0
#define TAKEN 1
#define COMBINED 2
#define DECLINED 3
#define encode_state(step) (number << 2 | step)

/* The scenario. The arrays are indexed by the reduction's position, which starts at 1. */
byte parent[THREAD_COUNT];
bool is_nowait[REDUCTION_COUNT + 1];
byte late_thread[REDUCTION_COUNT + 1], cancelling_thread[REDUCTION_COUNT + 1];
bool has_barrier[REDUCTION_COUNT + 1], is_cancellation_enabled;

/* A result is the bit mask of the threads that it includes. */
byte partial[THREAD_COUNT], original[REDUCTION_COUNT + 1];
byte state[THREAD_COUNT], entered_count[THREAD_COUNT];
bool is_blocked[THREAD_COUNT];
byte cancelled_epoch;

/* Ghost variables: only the assertions and the late thread read them. */
byte finished_count[THREAD_COUNT];
byte writer_count, skipped_threads[REDUCTION_COUNT + 1];
bool has_unlocked_writer;

#define has_team_entered \
    (entered_count[0] >= index && entered_count[1] >= index && entered_count[2] >= index)
#define is_finished_or_self(thread) (thread == thread_num || finished_count[thread] >= index)
#define have_others_finished \
    (is_finished_or_self(0) && is_finished_or_self(1) && is_finished_or_self(2))

#define is_cancelled (cancelled_epoch == epoch)
#define can_decline_cancelled(child) (is_cancelled && state[child] != encode_state(TAKEN))

#if defined DECLINE_EARLY
#define can_decline(child) (state[child] != encode_state(TAKEN))
#elif defined DECLINE_TAKEN
#define can_decline(child) has_team_entered
#elif defined NEVER_DECLINE
#define can_decline(child) false
#else
#define can_decline(child) (state[child] != encode_state(TAKEN) && has_team_entered)
#endif

#ifdef TAKE_DECLINED
#define can_take(child) true
#else
#define can_take(child) (state[child] == encode_state(POSTED))
#endif

#define can_post (state[thread_num] < encode_state(POSTED))

#ifdef SKIP_LOCK
#define needs_lock (thread_num != 0)
#else
#define needs_lock (partial[thread_num] != ALL_THREADS)
#endif

/* Sets `observed` to the child's state, or to 0 if the caller declined the reduction. */
inline wait_for_state(child, step)
{
    do
    :: atomic { state[child] >= encode_state(step) -> observed = state[child]; break }
    :: atomic {
           state[child] < encode_state(step) &&
           (is_nowait[index] && can_decline(child) || can_decline_cancelled(child)) ->
           observed = state[child]
       };
       if
       :: atomic {
              state[child] == observed -> state[child] = encode_state(DECLINED);
              observed = 0;
              break
          }
       :: atomic { state[child] != observed -> observed = 0 }
       fi
    :: atomic {
           state[child] < encode_state(step) && !is_nowait[index] &&
           !can_decline_cancelled(child) ->
           is_blocked[thread_num] = true
       };
       !is_blocked[thread_num]
    od
}

inline release_child()
{
    if
    :: last_child ->
       state[last_child] = encode_state(COMBINED);
       atomic { is_blocked[last_child] = false; last_child = 0 }
    :: else
    fi
}

inline combine_child(child)
{
    release_child();
    wait_for_state(child, POSTED);
    if
    :: atomic {
           observed == encode_state(POSTED) && can_take(child) ->
           if
           :: is_nowait[index] || is_cancellation_enabled -> state[child] = encode_state(TAKEN)
           :: else
           fi
       };
       atomic {
           assert(entered_count[child] == index && finished_count[child] < index);
           assert(!(partial[thread_num] & partial[child]));
           partial[thread_num] = partial[thread_num] | partial[child]
       };
       last_child = child
    :: observed != encode_state(POSTED) || !can_take(child)
    fi;
    observed = 0
}

/* Leaves `observed` at 0 unless the parent has combined the caller's partial result. */
inline post_to_parent()
{
    if
    :: atomic { can_post -> state[thread_num] = encode_state(POSTED) };
#ifndef SKIP_NOTIFY
       is_blocked[parent[thread_num]] = false;
#endif
       release_child();
       wait_for_state(thread_num, COMBINED)
    :: !can_post
    fi
}

#define has_defined_result (cancelling_thread[index] == NO_THREAD)

inline update_original()
{
    atomic {
        assert(has_team_entered || is_cancelled);
        if
        :: has_defined_result ->
           assert(!has_unlocked_writer && (needs_lock || !writer_count));
           has_unlocked_writer = !needs_lock;
           writer_count++
        :: else
        fi
    };
    atomic {
        assert(!(original[index] & partial[thread_num]));
        original[index] = original[index] | partial[thread_num];
        if
        :: has_defined_result -> has_unlocked_writer = false; writer_count--
        :: else
        fi
    }
}

#if defined COUNT_SKIPPABLE
#define takes_even_number true
#elif defined REUSE_NUMBER
#define takes_even_number is_nowait[index]
#else
#define takes_even_number (is_nowait[index] || number == 2 * (epoch + reduction_count) + 1)
#endif

inline take_number()
{
    if
    :: takes_even_number -> reduction_count++; number = 2 * (epoch + reduction_count)
    :: else -> number = 2 * (epoch + reduction_count) + 1
    fi
}

proctype member(byte thread_num)
{
    byte index, number, reduction_count, child_num, last_child, observed;
    byte epoch = 1;
    for (index : 1 .. REDUCTION_COUNT) {
        atomic { partial[thread_num] = 1 << thread_num; entered_count[thread_num] = index };
        if
        :: atomic {
               cancelling_thread[index] == thread_num -> cancelled_epoch = epoch;
               is_blocked[0] = false; is_blocked[1] = false; is_blocked[2] = false
           };
           goto skip_reduction
        :: cancelling_thread[index] != NO_THREAD && is_cancelled ->
skip_reduction:
           skipped_threads[index] = skipped_threads[index] | 1 << thread_num;
           goto leave_construct
        :: atomic {
               cancelling_thread[index] != thread_num &&
               (late_thread[index] != thread_num || have_others_finished) -> take_number()
           }
        fi;
        for (child_num : thread_num + 1 .. THREAD_COUNT - 1) {
            if
            :: parent[child_num] == thread_num -> combine_child(child_num)
            :: else
            fi
        };
        if
        :: thread_num -> post_to_parent()
        :: else
        fi;
        release_child();
        if
        :: !observed -> update_original()
        :: else
        fi;
leave_construct:
        atomic { observed = 0; child_num = 0; finished_count[thread_num] = index };
        atomic { !has_barrier[index] || have_others_finished -> epoch = epoch + has_barrier[index] }
    }
}

init
{
    byte index;
    atomic {
        if
        :: parent[2] = 0
        :: parent[2] = 1
        fi;
        for (index : 1 .. REDUCTION_COUNT) {
            late_thread[index] = NO_THREAD;
            cancelling_thread[index] = NO_THREAD;
            if
            :: skip
            :: !is_cancellation_enabled ->
               is_cancellation_enabled = true;
               has_barrier[index] = true;
               if
               :: cancelling_thread[index] = 0
               :: cancelling_thread[index] = 1
               :: cancelling_thread[index] = 2
               fi
            :: is_nowait[index] = true;
               if
               :: skip
               :: late_thread[index] = 0
               :: late_thread[index] = 1
               :: late_thread[index] = 2
               fi
            fi
        };
        run member(0);
        run member(1);
        run member(2)
    };
    _nr_pr == 1;
    assert((original[1] ^ skipped_threads[1]) == ALL_THREADS &&
           (original[2] ^ skipped_threads[2]) == ALL_THREADS)
}

/* The reduction tree of work/reduction_tree.c in a team with more threads than CPUs.
 *
 * Threads 1 and 2 both post to thread 0, and thread 2 is the subtree of thread 1. So thread 0 waits
 * for thread 2 while it has taken thread 1, and writes the partial result of thread 1. Each of two
 * reductions is blocking or `nowait`, or one thread cancels the loop and skips it. In a `nowait`
 * reduction, a timeout may expire at any time, and one thread may arrive only when the others have
 * left. The properties are:
 *   - Each partial result that is not skipped is combined into the original exactly once.
 *   - Thread 0 accesses a partial result only while its thread waits in that reduction.
 *   - Every thread terminates.
 *
 * reduction-tree.pml verifies the numbering of reductions and the updates of the original.
 *
 * injected: SKIP_DECLINED_SUBTREE WRITE_DECLINED NOTIFY_TREE_PARENT */

#define THREAD_COUNT 3
#define REDUCTION_COUNT 2
#define ALL_THREADS ((1 << THREAD_COUNT) - 1)

#define POSTED 0
#define TAKEN 1
#define COMBINED 2
#define DECLINED 3
#define encode_state(step) (number << 2 | step)

/* The scenario, indexed by the reduction's number. Threads and results are bit masks. */
bool is_nowait[REDUCTION_COUNT + 1];
byte late_threads[REDUCTION_COUNT + 1], skipping_threads[REDUCTION_COUNT + 1];

byte partial[THREAD_COUNT], original[REDUCTION_COUNT + 1];
byte state[THREAD_COUNT], finished_threads[REDUCTION_COUNT + 1];
bool is_blocked[THREAD_COUNT], is_cancelled[REDUCTION_COUNT + 1];

/* A ghost variable: the number of the reduction in which the thread waits for thread 0. */
byte posted_number[THREAD_COUNT];

#define own_bit (1 << thread_num)
#define have_others_finished ((finished_threads[number] | own_bit) == ALL_THREADS)
#define may_decline (is_nowait[number] || is_cancelled[number])
#define can_decline(child) (may_decline && state[child] != encode_state(TAKEN))

#ifdef NOTIFY_TREE_PARENT
#define notified_thread (thread_num - 1)
#else
#define notified_thread 0
#endif

#ifdef WRITE_DECLINED
#define subtree_destination 1
#else
#define subtree_destination (is_root_taken -> 1 : 0)
#endif

/* A failed compare-and-swap only repeats the loop, so a decline is one step. */
inline wait_for_state(child, step)
{
    do
    :: atomic { state[child] >= encode_state(step) -> has_declined = false; break }
    :: atomic {
           state[child] < encode_state(step) && can_decline(child) ->
           state[child] = encode_state(DECLINED);
           has_declined = true;
           break
       }
    :: atomic {
           state[child] < encode_state(step) && !is_nowait[number] && !can_decline(child) ->
           is_blocked[thread_num] = true
       };
       !is_blocked[thread_num]
    od
}

inline try_take_child(child, is_taken)
{
    wait_for_state(child, POSTED);
    atomic {
        is_taken = state[child] == encode_state(POSTED);
        if
        :: is_taken && (is_nowait[number] || skipping_threads[number]) ->
           state[child] = encode_state(TAKEN)
        :: else
        fi
    }
}

inline combine_child(destination, child)
{
    atomic {
        assert(posted_number[child] == number);
        assert(destination == 0 || posted_number[destination] == number);
        assert(!(partial[destination] & partial[child]));
        partial[destination] = partial[destination] | partial[child]
    };
    state[child] = encode_state(COMBINED);
    is_blocked[child] = false
}

inline combine_subtrees()
{
    try_take_child(1, is_root_taken);
    if
#ifdef SKIP_DECLINED_SUBTREE
    :: !is_root_taken -> is_leaf_taken = false
#endif
    :: else -> try_take_child(2, is_leaf_taken)
    fi;
    if
    :: is_leaf_taken -> combine_child(subtree_destination, 2)
    :: else
    fi;
    if
    :: is_root_taken -> combine_child(0, 1)
    :: else
    fi
}

inline post_to_primary()
{
    if
    :: atomic {
           state[thread_num] < encode_state(POSTED) ->
           state[thread_num] = encode_state(POSTED);
           posted_number[thread_num] = number
       };
       is_blocked[notified_thread] = false;
       wait_for_state(thread_num, COMBINED);
       atomic { posted_number[thread_num] = 0; is_combined = !has_declined }
    :: state[thread_num] >= encode_state(POSTED)
    fi
}

proctype member(byte thread_num)
{
    byte number;
    bool has_declined, is_root_taken, is_leaf_taken, is_combined;
    for (number : 1 .. REDUCTION_COUNT) {
        if
        :: atomic {
               skipping_threads[number] & own_bit -> is_cancelled[number] = true;
               is_blocked[0] = false; is_blocked[1] = false; is_blocked[2] = false
           }
        :: atomic {
               !(skipping_threads[number] & own_bit) &&
               (!(late_threads[number] & own_bit) || have_others_finished) ->
               partial[thread_num] = own_bit
           };
           if
           :: thread_num == 0 -> combine_subtrees()
           :: else -> post_to_primary()
           fi;
           atomic {
               assert(is_combined || !(original[number] & partial[thread_num]));
               original[number] = original[number] | (is_combined -> 0 : partial[thread_num])
           }
        fi;
        atomic {
            has_declined = false; is_root_taken = false; is_leaf_taken = false; is_combined = false;
            finished_threads[number] = finished_threads[number] | own_bit
        };
        /* A cancelled loop ends with a barrier. */
        !skipping_threads[number] || have_others_finished
    }
}

init
{
    byte number, thread_num;
    atomic {
        for (number : 1 .. REDUCTION_COUNT) {
            select (thread_num : 0 .. 2);
            if
            :: skip
            :: skipping_threads[number] = own_bit
            :: is_nowait[number] = true
            :: is_nowait[number] = true; late_threads[number] = own_bit
            fi
        };
        thread_num = 0;
        run member(0);
        run member(1);
        run member(2)
    };
    _nr_pr == 1;
    assert((original[1] ^ skipping_threads[1]) == ALL_THREADS &&
           (original[2] ^ skipping_threads[2]) == ALL_THREADS)
}

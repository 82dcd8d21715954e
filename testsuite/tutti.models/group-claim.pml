/* The group claims of work/group_claim.c.
 *
 * Threads 0 and 1 are one group. Each may begin to claim directly, or rejoin the group, at any
 * time. Thread 2 always claims directly. Chunk 1 completes only once chunk 2 has. The properties
 * are:
 *   - Each chunk runs exactly once.
 *   - Each thread gets its chunks in increasing order.
 *   - Every thread terminates.
 *
 * eventcount.pml verifies the event count, so the final condition check and blocking are one atomic
 * step here.
 *
 * injected: SKIP_NOTIFY REJOIN_AT_ONCE CLAIM_AHEAD */

#define THREAD_COUNT 3
#define CHUNK_COUNT 5

byte claim_counter;
/* The two fields of the group's word. */
byte batch_end;
short ticket;
bool is_blocked[THREAD_COUNT];
byte completed_mask;

#ifdef REJOIN_AT_ONCE
#define can_rejoin true
#else
#define can_rejoin (ticket == 0 || batch_end >= min_chunk)
#endif

#ifdef SKIP_NOTIFY
#define MIN_NOTIFYING_TICKET 3
#else
#define MIN_NOTIFYING_TICKET 2
#endif

/* Publishes the chunks from `first + 1` to `first + length`. */
inline publish_batch()
{
    atomic {
        has_waiters = ticket >= MIN_NOTIFYING_TICKET;
        assert(ticket > 0);
        batch_end = first + length;
        ticket = 1 - length;
        first = 0;
        length = 0
    };
    if
    :: atomic { has_waiters -> has_waiters = false; is_blocked[0] = false; is_blocked[1] = false }
    :: else
    fi
}

inline claim_chunks()
{
    atomic { first = claim_counter; claim_counter = claim_counter + length }
}

inline claim_batch()
{
    if
    :: atomic { claim_counter >= CHUNK_COUNT -> first = claim_counter; length = 1 }
    :: length = ticket; claim_chunks()
#ifdef CLAIM_AHEAD
    :: length = 3; claim_chunks()
#endif
    fi;
    chunk = first;
    publish_batch()
}

inline claim_chunk()
{
    do
    :: atomic { observed_end = batch_end; observed_ticket = ticket; ticket++ };
       if
       :: atomic { observed_ticket < 0 -> chunk = observed_end + observed_ticket }; break
       :: observed_ticket >= 0 && observed_end >= CHUNK_COUNT -> chunk = observed_end; break
       :: observed_ticket == 0 && observed_end < CHUNK_COUNT -> claim_batch(); break
       :: else ->
          do
          :: batch_end != observed_end -> break
          :: atomic { batch_end == observed_end -> is_blocked[_pid] = true };
             !is_blocked[_pid]
          od
       fi
    od;
    atomic { observed_end = 0; observed_ticket = 0 }
}

active [THREAD_COUNT] proctype member()
{
    byte chunk, min_chunk, observed_end, first, length;
    short observed_ticket;
    bool has_waiters, is_direct = _pid == 2;
    do
    :: if
       :: !is_direct -> claim_chunk()
       :: atomic { is_direct && _pid < 2 && can_rejoin -> is_direct = false }; claim_chunk()
       :: atomic { min_chunk > 0 || is_direct -> is_direct = true; chunk = claim_counter; claim_counter++ }
       fi;
       if
       :: chunk >= CHUNK_COUNT -> break
       :: atomic {
              chunk < CHUNK_COUNT && (chunk != 1 || completed_mask & 4) ->
              assert(!(completed_mask >> chunk & 1) && chunk >= min_chunk);
              completed_mask = completed_mask | 1 << chunk;
              min_chunk = chunk + 1;
              chunk = 0
          }
       fi
    od;
    /* As at the loop's barrier. */
    completed_mask == (1 << CHUNK_COUNT) - 1
}

/* The range stealing of work/stealing.c, with group marks.
 *
 * Threads 0 and 1 are one group, and thread 2 is another. Thread 2 starts with all ranges' chunks
 * but one, so a thief can bring chunks into a group that is already marked. One thread may enter
 * the loop only after the others have left it. The properties are:
 *   - Each chunk runs exactly once, and the late thread runs none.
 *   - The thread that runs the last chunk runs no chunk after it.
 *   - Every thread terminates.
 *
 * Each compare-and-swap loop on a range is one atomic step here.
 *
 * injected: KEEP_ELECTION RESET_ELECTION_FIRST TAKE_LAST_TWICE */

#define THREAD_COUNT 3
#define GROUP_COUNT 2
#define LAST_CHUNK 5
#define ALL_CHUNKS ((1 << (LAST_CHUNK + 1)) - 1)
#define ALL_GROUPS 3
#define LAST_CHUNK_TAKEN 4
#define NO_THREAD THREAD_COUNT

#define get_group(thread) ((thread) / 2)
#define own_group get_group(thread_num)
#define is_marked(group) (marks >> (group) & 1)

byte range_first[THREAD_COUNT], range_end[THREAD_COUNT];
byte marks;
bool is_elected[GROUP_COUNT];

/* The scenario, and ghost variables. */
byte late_thread, executed_chunks, finished_count;

inline run_chunk(chunk)
{
    assert(!(executed_chunks >> chunk & 1) && thread_num != late_thread);
    executed_chunks = executed_chunks | 1 << chunk
}

inline unmark_own_group()
{
    if
    :: is_elected[own_group] ->
#ifdef RESET_ELECTION_FIRST
       is_elected[own_group] = false;
#endif
       marks = marks & ~(1 << own_group);
#if !defined KEEP_ELECTION && !defined RESET_ELECTION_FIRST
       is_elected[own_group] = false
#endif
    :: else
    fi
}

#ifdef TAKE_LAST_TWICE
#define can_take_last true
#else
#define can_take_last (!(marks & LAST_CHUNK_TAKEN))
#endif

inline mark_group()
{
    if
    :: atomic { !is_elected[group] -> is_elected[group] = true };
       atomic { marks = marks | 1 << group; has_completed_marks = marks == ALL_GROUPS };
       if
       :: atomic {
              has_completed_marks -> has_completed_marks = false;
              if
              :: can_take_last -> run_chunk(LAST_CHUNK); has_last_chunk = true
              :: else
              fi;
              marks = LAST_CHUNK_TAKEN | ALL_GROUPS
          }
       :: else
       fi
    :: is_elected[group]
    fi
}

/* Leaves `stolen_end` at 0 if it stole nothing. */
inline steal_from_group()
{
    victim = 2 * group;
    do
    :: victim == THREAD_COUNT || get_group(victim) != group -> break
    :: else ->
       if
       :: victim == thread_num
       :: victim != thread_num && group != own_group && is_marked(group) -> break
       :: else ->
          atomic {
              if
              :: range_first[victim] < range_end[victim] ->
                 stolen_end = range_end[victim];
                 stolen_first = (range_first[victim] + stolen_end) / 2;
                 range_end[victim] = stolen_first;
                 break
              :: else
              fi
          }
       fi;
       victim++
    od;
    victim = 0
}

/* Leaves `offset` at GROUP_COUNT if no chunk is left for the caller. */
inline find_chunk()
{
    do
    :: offset == GROUP_COUNT || has_last_chunk -> offset = GROUP_COUNT; break
    :: else ->
       group = (own_group + offset) % GROUP_COUNT;
       if
       :: offset && is_marked(group)
       :: else ->
          steal_from_group();
          if
          :: stolen_end ->
             atomic {
                 range_first[thread_num] = stolen_first + 1;
                 range_end[thread_num] = stolen_end;
                 run_chunk(stolen_first)
             };
             if
             :: offset && stolen_first + 1 < stolen_end -> unmark_own_group()
             :: else
             fi;
             atomic { stolen_first = 0; stolen_end = 0; offset = 0; group = 0; break }
          :: !stolen_end && !is_marked(group) -> mark_group()
          :: else
          fi
       fi;
       offset++
    od
}

proctype member(byte thread_num)
{
    byte offset, group, victim, stolen_first, stolen_end;
    bool has_completed_marks, has_last_chunk;
    thread_num != late_thread || finished_count == THREAD_COUNT - 1;
    do
    :: atomic {
           range_first[thread_num] < range_end[thread_num] -> assert(!has_last_chunk);
           run_chunk(range_first[thread_num]);
           range_first[thread_num]++
       }
    :: range_first[thread_num] == range_end[thread_num] ->
       find_chunk();
       if
       :: offset == GROUP_COUNT -> break
       :: else
       fi
    od;
    atomic {
        finished_count++;
        assert(finished_count < THREAD_COUNT || executed_chunks == ALL_CHUNKS)
    }
}

init
{
    atomic {
        range_end[0] = 1;
        range_first[2] = 1;
        range_end[2] = LAST_CHUNK;
        select (late_thread : 0 .. NO_THREAD);
        run member(0);
        run member(1);
        run member(2)
    }
}

/* The optional combining of work/reduction_tree.c in a small team.
 *
 * A parent and its child execute several reductions with no barrier between them. Each may skip the
 * tree in any of them, and a timeout may expire at any time. The child's result must reach the
 * original variable exactly once, and the parent may read it only while the child waits.
 *
 * injected: DECLINE_EARLIER_POST DECLINE_TAKEN */

#define REDUCTION_COUNT 3

#define POSTED 0
#define TAKEN 1
#define COMBINED 2
#define DECLINED 3
#define encode_state(step) (number << 2 | step)

byte state, posted_number;
byte update_count[REDUCTION_COUNT + 1];

#ifdef DECLINE_EARLIER_POST
#define has_earlier_post false
#else
#define has_earlier_post (observed % 4 == POSTED && observed >> 2 < number)
#endif

#ifdef DECLINE_TAKEN
#define is_taken false
#else
#define is_taken (observed == encode_state(TAKEN))
#endif

/* Sets `observed` to the state, or to 0 after a timeout. */
inline wait_briefly(step)
{
    do
    :: observed = state;
       if
       :: observed >= encode_state(step) -> break
       :: else ->
          if
          :: is_taken -> state >= encode_state(step)
          :: !is_taken && has_earlier_post -> observed = 0; break
          :: atomic {
                 !is_taken && !has_earlier_post && state == observed ->
                 state = encode_state(DECLINED);
                 observed = 0;
                 break
             }
          :: !is_taken
          fi
       fi
    od
}

proctype parent()
{
    byte number, observed;
    for (number : 1 .. REDUCTION_COUNT) {
        if
        :: skip
        :: wait_briefly(POSTED);
           if
           :: atomic {
                  observed == encode_state(POSTED) && state == observed ->
                  state = encode_state(TAKEN)
              };
              assert(posted_number == number);
              update_count[number]++;
              state = encode_state(COMBINED)
           :: observed != encode_state(POSTED) || state != observed
           fi
        fi
    }
}

proctype child()
{
    byte number, observed;
    for (number : 1 .. REDUCTION_COUNT) {
        if
        :: observed = 0
        :: atomic {
               state < encode_state(POSTED) -> state = encode_state(POSTED); posted_number = number
           };
           wait_briefly(COMBINED);
           posted_number = 0
        fi;
        update_count[number] = update_count[number] + (observed == 0)
    }
}

init
{
    atomic { run parent(); run child() };
    _nr_pr == 1;
    assert(update_count[1] == 1 && update_count[2] == 1 && update_count[3] == 1)
}

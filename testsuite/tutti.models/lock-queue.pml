/* The queues of sync/lock_queue.h, for two threads of one group and one of another. If no waiter
 * leaves early, each is admitted, and only one at a time. The lock's idle test and spin limit cover
 * the other cases, so they are not modelled.
 *
 * injected: COHORT_CONTINUES_WITHOUT_SUCCESSOR GROUP_TICKET_FINISHES_FIRST */

#define THREAD_COUNT 3
#define ROUND_COUNT 2
#define MAX_COHORT_LENGTH 3
#define GLOBAL 2
#define group (_pid / 2)

byte last_issued[3], last_finished[3], group_global_ticket[2], admitted_count;

inline take_ticket(queue, ticket)
{
    atomic { last_issued[queue]++; ticket = last_issued[queue] }
}

active [THREAD_COUNT] proctype thread()
{
    byte round, group_ticket, global_ticket;
    for (round : 1 .. ROUND_COUNT) {
        take_ticket(group, group_ticket);
        last_finished[group] + 1 >= group_ticket;
        global_ticket = group_global_ticket[group];
        if
        :: last_finished[GLOBAL] + 1 == global_ticket
        :: else ->
           take_ticket(GLOBAL, global_ticket);
           group_global_ticket[group] = global_ticket;
           last_finished[GLOBAL] + 1 >= global_ticket
        fi;
        admitted_count++;
        assert(admitted_count == 1);
        admitted_count--;
#ifdef GROUP_TICKET_FINISHES_FIRST
        last_finished[group] = group_ticket;
#endif
        if
#ifdef COHORT_CONTINUES_WITHOUT_SUCCESSOR
        :: group_ticket % MAX_COHORT_LENGTH != 0
#else
        :: group_ticket % MAX_COHORT_LENGTH != 0 && last_issued[group] != group_ticket
#endif
        :: else -> last_finished[GLOBAL] = global_ticket
        fi;
        if
        :: last_finished[group] < group_ticket -> last_finished[group] = group_ticket
        :: else
        fi
    }
}

/* Admission control for a contended lock: of its waiters only one polls the lock's word, and
 * consecutive ones share an L3 cache where possible (lock cohorting).
 *
 * A waiter takes a ticket in the queue of its group of CPUs. The first of a group takes a ticket in
 * the lock's global queue, unless its predecessor has left it the group's global ticket. The queues
 * are in tables hashed by the lock's address, so they need no storage in the lock.
 *
 * The queues are only a hint. Mutual exclusion and wake-ups depend on the lock's word alone, and no
 * thread blocks in a queue. A waiter that leaves early admits all its predecessors. So a race, a
 * hash collision, a preempted waiter or a ticket inherited through fork only delays a waiter, and
 * every access is relaxed. */
#ifndef KMP_SYNC_LOCK_QUEUE_H
#define KMP_SYNC_LOCK_QUEUE_H

#include "port/port.h"

/* One thread's tickets. */
struct kmp_lock_tickets {
    struct kmp_ticket_queue *group_queue, *global_queue;
    uint32_t group_ticket, global_ticket;
    bool has_global_ticket;
};

void kmp_lock_queue_enter(struct kmp_lock_tickets *tickets, const void *lock);
/* Returns whether the thread is first in both queues. */
bool kmp_lock_queue_try_advance(struct kmp_lock_tickets *tickets);
void kmp_lock_queue_leave(const struct kmp_lock_tickets *tickets);

#endif

#include "sync/lock_queue.h"

#include "place/locality.h"

/* A group's waiters poll one cache line, so a large L3 cache is divided (critical, mesh model). */
constexpr uint32_t CPUS_PER_GROUP = 8;
/* How many consecutive waiters of a group are admitted ahead of other groups (critical-spaced). */
constexpr uint32_t MAX_COHORT_LENGTH = 64;

/* Tickets are numbered from 1. Ticket n is admitted once `last_finished` has reached n - 1. */
struct kmp_ticket_queue {
    KMP_CACHE_ALIGNED _Atomic uint32_t last_issued;
    _Atomic uint32_t last_finished;
    _Atomic uint32_t global_ticket; /* of a group queue: the last one taken for the group */
};

/* Locks that collide share all their queues, so that a group's global ticket is always of one
 * queue. Untouched pages cost no memory, since the table is smaller than a huge page. */
struct queue_set {
    struct kmp_ticket_queue global, groups[32];
};
KMP_SPARSE_TABLE struct queue_set kmp_lock_queue_sets[256];

static uint32_t load_relaxed(const _Atomic uint32_t *word)
{
    return atomic_load_explicit(word, memory_order_relaxed);
}

static uint32_t take_ticket(struct kmp_ticket_queue *queue)
{
    return atomic_fetch_add_explicit(&queue->last_issued, 1, memory_order_relaxed) + 1;
}

static bool is_admitted(const struct kmp_ticket_queue *queue, uint32_t ticket)
{
    return kmp_counter_has_reached(load_relaxed(&queue->last_finished), ticket - 1);
}

/* The caller may hold the lock, so this does not wait for the cache line (locked-updates). A late
 * store can move the queue backwards, which delays one waiter until it leaves early. */
static void finish_ticket(struct kmp_ticket_queue *queue, uint32_t ticket)
{
    atomic_store_explicit(&queue->last_finished, ticket, memory_order_relaxed);
}

void kmp_lock_queue_enter(struct kmp_lock_tickets *tickets, const void *lock)
{
    uint32_t cpu = (uint32_t)kmp_port_get_current_cpu();
    uint32_t group = kmp_locality_get_for_cpu(cpu).cache + cpu / CPUS_PER_GROUP;
    struct queue_set *set =
        &kmp_lock_queue_sets[kmp_hash_key((uintptr_t)lock) % KMP_ARRAY_LENGTH(kmp_lock_queue_sets)];
    struct kmp_ticket_queue *queue = &set->groups[group % KMP_ARRAY_LENGTH(set->groups)];
    *tickets = (struct kmp_lock_tickets){
        .group_queue = queue,
        .global_queue = &set->global,
        .group_ticket = take_ticket(queue),
    };
}

bool kmp_lock_queue_try_advance(struct kmp_lock_tickets *tickets)
{
    if (!tickets->has_global_ticket) {
        if (!is_admitted(tickets->group_queue, tickets->group_ticket))
            return false;
        tickets->has_global_ticket = true;
        tickets->global_ticket = load_relaxed(&tickets->group_queue->global_ticket);
        if (load_relaxed(&tickets->global_queue->last_finished) == tickets->global_ticket - 1)
            return true;
        tickets->global_ticket = take_ticket(tickets->global_queue);
        atomic_store_explicit(&tickets->group_queue->global_ticket, tickets->global_ticket,
                              memory_order_relaxed);
    }
    return is_admitted(tickets->global_queue, tickets->global_ticket);
}

void kmp_lock_queue_leave(const struct kmp_lock_tickets *tickets)
{
    bool continues_cohort =
        tickets->group_ticket % MAX_COHORT_LENGTH != 0 &&
        load_relaxed(&tickets->group_queue->last_issued) != tickets->group_ticket;
    if (tickets->has_global_ticket &&
        !(continues_cohort && is_admitted(tickets->global_queue, tickets->global_ticket)))
        finish_ticket(tickets->global_queue, tickets->global_ticket);
    if (!is_admitted(tickets->group_queue, tickets->group_ticket + 1))
        finish_ticket(tickets->group_queue, tickets->group_ticket);
}

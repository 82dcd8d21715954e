#include "work/group_claim.h"

#include "sync/wait.h"
#include "work/slots.h"

constexpr int TICKET_BITS = 16;
/* About the time to get a chunk through a busy group. */
constexpr uint64_t CONTENDED_CLAIM_NS = 500;
constexpr uint32_t CLAIMS_PER_SAMPLE = 8;
constexpr uint8_t MAX_UNSHARED_BATCH_COUNT = 3; /* `dynamic-uneven` with 32 threads */
constexpr uint64_t PAIR_DELAY_NS = 100;

struct batch_wait {
    _Atomic uint64_t *word;
    uint64_t batch_end;
};

static int16_t get_ticket(uint64_t word)
{
    return (int16_t)word;
}

static uint64_t get_batch_end(uint64_t word)
{
    return (word - (uint64_t)get_ticket(word)) >> TICKET_BITS;
}

KMP_INLINE bool has_new_batch(void *context)
{
    const struct batch_wait *wait = context;
    return get_batch_end(atomic_load_explicit(wait->word, memory_order_relaxed)) != wait->batch_end;
}

/* Returns whether other members are waiting. */
static bool publish_batch(_Atomic uint64_t *word, struct kmp_span batch)
{
    /* Releases to claim_through_group. It is also the notifier's fence. */
    uint64_t previous = atomic_exchange_explicit(
        word, (batch.end << TICKET_BITS) - (batch.end - batch.first), memory_order_seq_cst);
    if (get_ticket(previous) > 1)
        kmp_eventcount_notify_all(kmp_eventcount_get_shared(word, 0));
    return get_ticket(previous) > 1;
}

/* Lets the other members that need a chunk take their tickets, for as long as the counter is
 * contended. Returns a lower bound of the counter. */
static uint64_t wait_for_tickets(const struct kmp_member *member, const _Atomic uint64_t *counter)
{
    if (member->tree.group_size > 2)
        return atomic_load_explicit(counter, memory_order_relaxed);
    /* A pair's batches save less than the load's second transfer costs (`dynamic-uneven` with 16
     * scattered threads). */
    (void)kmp_wait_spin_until_ns(kmp_port_get_time_ns() + PAIR_DELAY_NS);
    return 0;
}

/* For the holder of ticket zero. Returns its chunk. */
static uint64_t claim_batch(struct kmp_member *member, _Atomic uint64_t *word)
{
    struct kmp_loop *loop = &member->loop;
    _Atomic uint64_t *counter = &loop->slot->claim_counter;
    uint64_t first = wait_for_tickets(member, counter), length = 1;
    if (first < loop->chunk_count) {
        length = (uint64_t)get_ticket(atomic_load_explicit(word, memory_order_relaxed));
        first = atomic_fetch_add_explicit(counter, length, memory_order_seq_cst);
    }
    if (publish_batch(word, (struct kmp_span){first + 1, first + length}) || length > 1)
        loop->group_claim.unshared_count = 0;
    else if (++loop->group_claim.unshared_count == MAX_UNSHARED_BATCH_COUNT)
        loop->group_claim = (struct kmp_group_claim){.mode = KMP_CLAIM_DIRECTLY};
    return first;
}

static uint64_t claim_through_group(struct kmp_member *member, _Atomic uint64_t *word)
{
    struct kmp_loop *loop = &member->loop;
    for (;;) {
        /* Acquires from publish_batch, so that the group's next batch follows this one. */
        uint64_t observed = atomic_fetch_add_explicit(word, 1, memory_order_seq_cst);
        int16_t ticket = get_ticket(observed);
        struct batch_wait wait = {word, get_batch_end(observed)};
        if (ticket < 0)
            return wait.batch_end + (uint64_t)ticket;
        if (wait.batch_end >= loop->chunk_count)
            return wait.batch_end;
        if (ticket == 0 || member->team->in_forked_child)
            return claim_batch(member, word);

        kmp_wait_until(kmp_eventcount_get_shared(word, 0), has_new_batch, &wait);
    }
}

static uint64_t claim_directly(struct kmp_loop *loop)
{
    bool is_sampled = loop->group_claim.direct_count++ % CLAIMS_PER_SAMPLE == 0;
    uint64_t start_ns = is_sampled ? kmp_port_get_time_ns() : 0;
    uint64_t index = atomic_fetch_add_explicit(&loop->slot->claim_counter, 1, memory_order_seq_cst);
    if (is_sampled)
        loop->group_claim.mode = kmp_port_get_time_ns() - start_ns > CONTENDED_CLAIM_NS
                                     ? KMP_CLAIM_REJOINING
                                     : KMP_CLAIM_DIRECTLY;
    return index;
}

/* Whether every chunk that the group will hand out follows `chunk_index`. */
static bool can_rejoin_group(const _Atomic uint64_t *word, uint64_t chunk_index)
{
    /* Follows the caller's claim, and precedes that of the next holder of ticket zero. */
    uint64_t observed = atomic_load_explicit(word, memory_order_seq_cst);
    return get_ticket(observed) == 0 || get_batch_end(observed) > chunk_index;
}

uint64_t kmp_group_claim_chunk(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    _Atomic uint64_t *word = kmp_slot_get_group_word(member, member->tree.group);
    if (loop->group_claim.mode == KMP_CLAIM_REJOINING && can_rejoin_group(word, loop->chunk_index))
        loop->group_claim.mode = KMP_CLAIM_THROUGH_GROUP;
    return loop->group_claim.mode == KMP_CLAIM_THROUGH_GROUP ? claim_through_group(member, word)
                                                             : claim_directly(loop);
}

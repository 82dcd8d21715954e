/* The barrier of a cancelled region, whose tree can no longer complete.
 *
 * A barrier that is not a cancellation point, such as an orphaned one or that of copyprivate, still
 * orders the threads that pass it. It waits until every member has arrived or has left the region.
 * `cancel_barrier_state` holds the count of departed members, the count of waiting members and a
 * generation. The increment that makes the two counts sum to the team's size releases the waiters.
 * No other thread can modify the state at that point. */
#include "team/barrier.h"

constexpr int COUNT_BITS = 16;
constexpr uint64_t DEPARTED_UNIT = 1;
constexpr uint64_t WAITING_UNIT = DEPARTED_UNIT << COUNT_BITS;
constexpr uint64_t GENERATION_UNIT = WAITING_UNIT << COUNT_BITS;
static_assert(KMP_MAX_THREADS < WAITING_UNIT);

struct generation_wait {
    const struct kmp_member *member;
    uint64_t generation;
};

static uint64_t load_state(const struct kmp_member *member)
{
    /* Acquires from add_to_state. */
    return atomic_load_explicit(&member->team->cancel_barrier_state, memory_order_acquire);
}

/* Returns the generation in which the member was counted. */
static uint64_t add_to_state(const struct kmp_member *member, uint64_t unit)
{
    _Atomic uint64_t *word = &member->team->cancel_barrier_state;
    /* Pairs with the other increments. This or the store below is the notifier's fence. */
    uint64_t state = atomic_fetch_add_explicit(word, unit, memory_order_seq_cst) + unit;
    uint64_t waiting_count = state % GENERATION_UNIT / WAITING_UNIT;
    uint64_t member_count = waiting_count + state % WAITING_UNIT;
    KMP_ASSERT(member_count <= member->team_size || member->team->in_forked_child);
    if (member_count == member->team_size) {
        if (waiting_count) {
            /* The epoch does not advance here, so it cannot end a loop's cancellation. */
            atomic_store_explicit(&member->team->cancelled_work_epoch, 0, memory_order_relaxed);
            atomic_store_explicit(word, state - waiting_count * WAITING_UNIT + GENERATION_UNIT,
                                  memory_order_seq_cst);
        }
        kmp_team_notify_all(member);
    }
    return state / GENERATION_UNIT;
}

static bool has_generation_advanced(void *context)
{
    const struct generation_wait *wait = context;
    return load_state(wait->member) / GENERATION_UNIT != wait->generation;
}

void kmp_cancel_barrier_wait(struct kmp_thread *self)
{
    if (self->member->team->in_forked_child)
        return;
    struct generation_wait wait = {self->member, add_to_state(self->member, WAITING_UNIT)};
    kmp_task_run_tasks_until(self, nullptr, has_generation_advanced, &wait);
}

void kmp_cancel_barrier_depart(const struct kmp_member *member)
{
    add_to_state(member, DEPARTED_UNIT);
}

static bool has_team_departed(void *context)
{
    const struct kmp_member *member = context;
    return load_state(member) % WAITING_UNIT == member->team_size;
}

void kmp_cancel_barrier_depart_and_wait(struct kmp_thread *self)
{
    kmp_cancel_barrier_depart(self->member);
    kmp_task_run_tasks_until(self, nullptr, has_team_departed, self->member);
}

#include "team/barrier_gate.h"

#include "team/barrier.h"

/* Below any time slice. Next to such a barrier, the gate's context switches cost little. */
constexpr uint64_t SLOW_BARRIER_NS = 500'000;
/* Finding out whether the gate is still needed can lose a time slice. So the number of gated
 * barriers grows each time that one of the next few is slow (`spin-after-barrier`). */
constexpr int32_t MIN_GATED_COUNT = 1024;
constexpr int32_t MAX_GATED_COUNT = 1 << 16;
constexpr int32_t PROBE_COUNT = 64;

static uint64_t get_ticket(const struct kmp_member *member)
{
    return UINT64_C(1) + member->barrier_count;
}

static bool is_gate_open(void *context)
{
    const struct kmp_member *member = context;
    return member->team->in_forked_child ||
           atomic_load_explicit(&member->team->root->gate, memory_order_relaxed) !=
               get_ticket(member);
}

static void update_history(struct kmp_gate_history *history, bool was_slow)
{
    if (!was_slow) {
        history->countdown -= history->countdown > 0;
        return;
    }
    if (!history->countdown)
        history->gated_count = MIN_GATED_COUNT;
    else if (history->countdown <= PROBE_COUNT)
        history->gated_count = KMP_MIN(8 * history->gated_count, MAX_GATED_COUNT);
    history->countdown = history->gated_count + PROBE_COUNT;
}

static bool arrive_as_primary(struct kmp_thread *self, kmp_arrive_fn *arrive)
{
    const struct kmp_member *member = self->member;
    struct kmp_team *team = member->team;
    bool is_gated = team->gate_history.countdown > PROBE_COUNT;
    if (is_gated)
        atomic_store_explicit(&team->root->gate, get_ticket(member), memory_order_relaxed);
    uint64_t start_ns = kmp_port_get_time_ns();
    bool has_passed = arrive(self);
    update_history(&team->gate_history, kmp_port_get_time_ns() - start_ns > SLOW_BARRIER_NS);
    if (is_gated) {
        /* It is also the notifier's fence. */
        atomic_store_explicit(&team->root->gate, 0, memory_order_seq_cst);
        kmp_team_notify_all(member);
    }
    return has_passed;
}

bool kmp_barrier_arrive_with_gate(struct kmp_thread *self, kmp_arrive_fn *arrive)
{
    if (self->member->thread_num == 0)
        return arrive_as_primary(self, arrive);
    if (!arrive(self))
        return false;
    kmp_wait_until(&self->eventcount, is_gate_open, self->member);
    return true;
}

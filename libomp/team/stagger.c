#include "team/stagger.h"

#include "base/heap.h"
#include "sync/lock.h"

#include <limits.h>

/* The gap between consecutive ranks must cover a load miss and a store miss. It doubles after a
 * failed trial, because machines differ. */
constexpr uint16_t MIN_GAP_NS = 160;
constexpr uint16_t MAX_GAP_NS = 640;
/* A trial needs a phase this many times as long as the last thread's delay, which bounds the cost
 * of a wrong result. */
constexpr uint32_t MIN_DELAYS_PER_PHASE = 4;

/* Bit n is set if execution n of a trial is staggered. The first two are not, because the second
 * may be selected before the first has ended. The rest are irregular, as inputs may be periodic. */
constexpr uint32_t TRIAL_MODES = 0b0110'1100;
constexpr uint8_t TRIAL_LENGTH = 8;
/* Executions before the first trial, and between trials. */
constexpr uint16_t WARM_UP_COUNT = 2;
constexpr uint16_t MIN_TRIAL_INTERVAL = 32;
constexpr uint16_t MAX_TRIAL_INTERVAL = 8192;

struct phase {
    uintptr_t key;
    uint32_t mean_plain_ns, max_staggered_ns; /* of the trial's executions so far */
    uint16_t countdown;                       /* executions until the next trial; 0 in a trial */
    uint16_t trial_interval;
    uint16_t gap_ns;
    uint8_t started_count, finished_count, plain_count; /* of the trial's executions */
    bool is_staggered;                                  /* the result of the last trial */
};

struct execution {
    struct phase *phase; /* null unless the execution is part of a trial */
    uintptr_t key;
    uint16_t gap_ns; /* 0: not staggered */
};

struct kmp_stagger {
    /* Private to the primary thread. */
    struct execution current, next;
    uint64_t start_ns;
    struct phase phases[256]; /* direct-mapped */
    /* Each member holds it for one gap when it leaves a loop. */
    KMP_CACHE_ALIGNED struct kmp_lock loop_end_lock;
};

static struct execution select_execution(struct kmp_stagger *stagger, const void *address,
                                         uint32_t team_size)
{
    uintptr_t key = (uintptr_t)address ^ (uintptr_t)team_size << (sizeof key - 2) * CHAR_BIT;
    struct phase *phase = &stagger->phases[kmp_hash_key(key) % KMP_ARRAY_LENGTH(stagger->phases)];
    if (phase->key != key)
        *phase = (struct phase){.key = key, .countdown = WARM_UP_COUNT, .gap_ns = MIN_GAP_NS};

    if (!phase->countdown && phase->started_count < TRIAL_LENGTH)
        return (struct execution){phase, key,
                                  TRIAL_MODES >> phase->started_count++ & 1 ? phase->gap_ns : 0};
    phase->countdown -= phase->countdown > 0;
    return (struct execution){nullptr, key, phase->is_staggered ? phase->gap_ns : 0};
}

void kmp_stagger_prepare_phase(struct kmp_team *team, const void *address, uint64_t epoch)
{
    /* A tool would see the delay as work, and another thread may need a delayed thread's CPU. */
    bool may_stagger = !team->has_tool && team->size <= kmp_settings.cpu_count;
    if (kmp_unlikely(!team->stagger)) {
        if (!may_stagger)
            return;
        team->stagger = kmp_heap_allocate_zeroed(1, sizeof *team->stagger);
    }
    struct kmp_stagger *stagger = team->stagger;
    if (may_stagger)
        stagger->next = select_execution(stagger, address, team->size);
    _Atomic uint16_t *gap_ns = &team->stagger_gaps_ns[epoch % 2];
    if (atomic_load_explicit(gap_ns, memory_order_relaxed) != stagger->next.gap_ns)
        atomic_store_explicit(gap_ns, stagger->next.gap_ns, memory_order_relaxed);
}

static void end_trial(struct phase *phase, bool has_succeeded)
{
    uint32_t interval = has_succeeded == phase->is_staggered ? 4U * phase->trial_interval : 0;
    interval = KMP_MIN(KMP_MAX(interval, MIN_TRIAL_INTERVAL), MAX_TRIAL_INTERVAL);
    uint16_t gap_ns = phase->gap_ns;
    /* One failure after a success may be noise. */
    if (!has_succeeded && !phase->is_staggered)
        gap_ns = phase->max_staggered_ns && gap_ns < MAX_GAP_NS ? 2 * gap_ns : MIN_GAP_NS;
    *phase = (struct phase){.key = phase->key,
                            .countdown = (uint16_t)interval,
                            .trial_interval = (uint16_t)interval,
                            .gap_ns = gap_ns,
                            .is_staggered = has_succeeded};
}

/* A trial succeeds if each staggered execution is a quarter shorter than the mean of the plain
 * ones, of which only some may have many retries. */
static void record_duration(struct execution execution, uint32_t duration_ns, uint32_t team_size)
{
    struct phase *phase = execution.phase;
    /* The phase was evicted, or its trial ended, after this execution was selected. */
    if (phase->key != execution.key || phase->finished_count == phase->started_count)
        return;
    if (execution.gap_ns)
        phase->max_staggered_ns = KMP_MAX(phase->max_staggered_ns, duration_ns);
    else
        phase->mean_plain_ns +=
            (uint32_t)(((int64_t)duration_ns - phase->mean_plain_ns) / ++phase->plain_count);
    bool can_succeed = phase->mean_plain_ns >= MIN_DELAYS_PER_PHASE * phase->gap_ns * team_size &&
                       phase->max_staggered_ns <= phase->mean_plain_ns / 4 * 3;
    if (!can_succeed || ++phase->finished_count == TRIAL_LENGTH)
        end_trial(phase, can_succeed);
}

void kmp_stagger_switch_phase(struct kmp_team *team)
{
    struct kmp_stagger *stagger = team->stagger;
    if (!stagger)
        return;
    if (stagger->current.phase || stagger->next.phase) {
        uint64_t now_ns = kmp_port_get_time_ns();
        if (stagger->current.phase)
            record_duration(stagger->current,
                            (uint32_t)KMP_MIN(now_ns - stagger->start_ns, UINT32_MAX), team->size);
        stagger->start_ns = now_ns;
    }
    stagger->current = stagger->next;
    stagger->next = (struct execution){};
}

void kmp_stagger_delay_start_slow(struct kmp_member *member)
{
    uint64_t start_ns = kmp_port_get_time_ns();
    uint32_t rank = member->team->tree_entries[member->thread_num].rank;
    member->may_stagger_loop_end = true;
    (void)kmp_wait_spin_until_ns(start_ns + kmp_stagger_get_gap_ns(member) * rank);
}

void kmp_stagger_delay_loop_end_slow(struct kmp_member *member)
{
    member->may_stagger_loop_end = false;
    uint64_t gap_ns = kmp_stagger_get_gap_ns(member);
    if (!gap_ns || !kmp_stagger_is_possible(member->team_size))
        return;
    struct kmp_lock *lock = &member->team->stagger->loop_end_lock;
    kmp_lock_acquire_fork_safe(lock);
    (void)kmp_wait_spin_until_ns(kmp_port_get_time_ns() + gap_ns);
    kmp_lock_release(lock);
}

/* The wait policy: how long a waiting thread spins, when it yields, and when it blocks.
 *
 * Spinning has the lowest latency, but wastes the CPU if another thread needs it. Each thread
 * infers which case it is in from its own earlier waits, in `struct wait_history`:
 *
 *   Exclusive CPU. Spin for up to MAX_SPIN_NS >> spin_shift, then block. Yield occasionally, to
 *   detect a change of case.
 *
 *   Shared CPU: another waiter of this process ran on the CPU during a yield or a sleep. Yield at
 *   every poll.
 *
 *   Contended CPU: several yields took a whole time slice, so a busy thread uses the CPU. For a
 *   hold-off period, never yield to it: spin briefly, then block. The exception is an idle worker
 *   whose partner may spin for it in the program: see should_stay_runnable.
 *
 * OMP_WAIT_POLICY, GOMP_SPINCOUNT and KMP_BLOCKTIME replace the spin time, and nothing else. An
 * idle worker that is in no outer team never spins for more than MAX_SPIN_NS.
 *
 * A name in parentheses is a benchmark row that loses without the mechanism. */
#include "sync/wait.h"

#include "settings/settings.h"

constexpr uint64_t NS_PER_US = 1000;
constexpr uint64_t NS_PER_MS = 1000 * NS_PER_US;

constexpr uint32_t SPINS_PER_CLOCK_READ = 32;
constexpr uint64_t MAX_SPIN_NS = 800 * NS_PER_US;
/* Enough for a thread on another CPU to wake and respond. */
constexpr uint64_t MIN_SPIN_NS = 25 * NS_PER_US;
/* About the cost of a context switch. */
constexpr uint64_t MIN_YIELD_INTERVAL_NS = 2 * NS_PER_US;

/* A thread that blocks while its partner is preempted leaves its CPU idle, and the kernel then
 * moves the partner there. For frequent waits, sharing a CPU costs more than the preemptions. So
 * each wait earns time that the thread may spin in addition (`busy-regions`). */
constexpr uint64_t CREDIT_PER_WAIT_NS = 8 * NS_PER_US;
constexpr uint64_t MAX_CREDIT_NS = 12 * NS_PER_MS;

/* On a shared CPU, the awaited thread may still be on another. A thread spins before its first
 * yield unless that has failed repeatedly, and then retries periodically (`changing-size`). */
constexpr uint8_t MAX_FAILED_SPIN_COUNT = 4;
constexpr uint8_t SPIN_RETRY_PERIOD = 64;

/* From this ratio, waiters block early, so that the run queue holds only threads that have work
 * (`oversubscribed-16x-ordered`). */
constexpr uint32_t OVERSUBSCRIBED_WORKERS_PER_CPU = 4;
constexpr uint32_t OVERSUBSCRIBED_YIELD_COUNT = 4;

/* Each yield to a busy thread loses a time slice (`all-busy-regions`). */
constexpr int SLOW_YIELD_WEIGHT = 4;
constexpr int CONTENTION_THRESHOLD = 6 * SLOW_YIELD_WEIGHT;
constexpr uint64_t HOLD_OFF_NS = 32 * NS_PER_MS;

/* How long should_stay_runnable remembers an observation: many time slices. */
constexpr uint64_t OBSERVATION_LIFETIME_NS = 100 * NS_PER_MS;

static thread_local struct wait_history {
    bool shares_cpu;
    uint8_t contention_score; /* +SLOW_YIELD_WEIGHT for a slow yield, -1 for any other */
    uint8_t spin_shift;       /* grows with each wait that outlasts MAX_SPIN_NS (`idle-cpu-time`) */
    bool ended_in_first_spin;
    bool has_kept_cpu;          /* during its last wait */
    uint8_t slow_wait_count;    /* consecutive, modulo SPIN_RETRY_PERIOD */
    uint32_t shared_poll_count; /* consecutive polls with `shares_cpu` set */
    uint64_t wait_count;        /* since `credit_time_ns` */
    uint64_t credit_time_ns, credit_end_ns;
    uint64_t hold_off_end_ns;
    uint64_t slow_yield_expiry_ns, awaited_expiry_ns;
} thread_history;

/* For each CPU, the last waiter that yielded or blocked on it. */
struct cpu_marker {
    KMP_CACHE_ALIGNED _Atomic(const struct wait_history *) last_waiter;
};
KMP_SPARSE_TABLE struct cpu_marker kmp_wait_cpu_markers[4096];

_Atomic uint32_t kmp_worker_count;

/* The start of a recent wait other than an idle worker's. */
static struct {
    KMP_CACHE_ALIGNED _Atomic uint64_t start_ns;
} recent_wait;

/* Call it before giving up the CPU, and update_shares_cpu afterwards. */
static struct cpu_marker *mark_current_cpu(struct wait_history *history)
{
    history->has_kept_cpu = false;
    struct cpu_marker *marker = &kmp_wait_cpu_markers[(unsigned)kmp_port_get_current_cpu() %
                                                      KMP_ARRAY_LENGTH(kmp_wait_cpu_markers)];
    atomic_store_explicit(&marker->last_waiter, history, memory_order_relaxed);
    return marker;
}

static void update_shares_cpu(struct wait_history *history, struct cpu_marker *marker)
{
    history->shares_cpu =
        atomic_load_explicit(&marker->last_waiter, memory_order_relaxed) != history;
}

static void yield_cpu(struct wait_history *history, struct kmp_wait *wait, uint64_t start_ns)
{
    struct cpu_marker *marker = mark_current_cpu(history);
    kmp_port_yield();
    wait->yield_count++;
    update_shares_cpu(history, marker);
    uint64_t end_ns = kmp_port_get_time_ns();
    /* Yields become rarer only while they find no other thread to run (`sox-x3`). */
    bool has_switched = end_ns - start_ns > MIN_YIELD_INTERVAL_NS;
    wait->next_yield_ns =
        end_ns + (has_switched ? 0 : KMP_MIN(end_ns - wait->start_ns, MIN_SPIN_NS));

    if (end_ns - start_ns <= MAX_SPIN_NS / 2) {
        history->contention_score -= history->contention_score > 0;
        return;
    }
    history->slow_yield_expiry_ns = end_ns + OBSERVATION_LIFETIME_NS;
    history->contention_score =
        (uint8_t)KMP_MIN(history->contention_score + SLOW_YIELD_WEIGHT, CONTENTION_THRESHOLD);
    if (history->contention_score == CONTENTION_THRESHOLD)
        history->hold_off_end_ns = end_ns + HOLD_OFF_NS;
}

/* A new thread starts with the full credit. */
static void update_credit(struct wait_history *history, uint64_t now_ns)
{
    uint64_t earned_end_ns = KMP_MAX(history->credit_end_ns, history->credit_time_ns) +
                             history->wait_count * CREDIT_PER_WAIT_NS;
    history->credit_end_ns =
        KMP_MIN(history->credit_time_ns ? earned_end_ns : UINT64_MAX, now_ns + MAX_CREDIT_NS);
    history->credit_time_ns = now_ns;
    history->wait_count = 0;
}

/* A busy kernel puts a woken worker on its waker's CPU. That suits threads that wait for each other
 * in the runtime, but costs a time slice each time that they spin in the program, as OpenBLAS's do.
 * So a worker that no thread has awaited in the runtime yields late, and does not block
 * (`lockstep-x3`), until fast yields show that its CPU is otherwise idle. */
static bool should_stay_runnable(const struct wait_history *history, const struct kmp_wait *wait,
                                 uint64_t now_ns)
{
    return wait->is_surplus && !history->shares_cpu && history->contention_score > 0 &&
           now_ns < history->slow_yield_expiry_ns && now_ns >= history->awaited_expiry_ns;
}

static void record_wait_start(uint64_t start_ns)
{
    if (start_ns >
        atomic_load_explicit(&recent_wait.start_ns, memory_order_relaxed) + MAX_SPIN_NS / 2)
        atomic_store_explicit(&recent_wait.start_ns, start_ns, memory_order_relaxed);
}

static bool should_yield(const struct wait_history *history, const struct kmp_wait *wait,
                         uint64_t now_ns)
{
    if (should_stay_runnable(history, wait, now_ns))
        return now_ns - wait->start_ns >= MAX_SPIN_NS / 2;
    return history->shares_cpu ||
           (now_ns >= wait->next_yield_ns && now_ns >= history->hold_off_end_ns);
}

static bool should_block(const struct wait_history *history, const struct kmp_wait *wait,
                         uint64_t now_ns)
{
    uint64_t elapsed_ns = now_ns - wait->start_ns;
    if (elapsed_ns >= MAX_SPIN_NS && wait->is_surplus &&
        atomic_load_explicit(wait->is_surplus, memory_order_relaxed))
        return true;
    int32_t explicit_us = atomic_load_explicit(&kmp_settings.spin_time_us, memory_order_relaxed);
    if (explicit_us != KMP_SPIN_ADAPTIVE)
        return explicit_us != KMP_SPIN_FOREVER && elapsed_ns >= (uint64_t)explicit_us * NS_PER_US;
    if (should_stay_runnable(history, wait, now_ns))
        return elapsed_ns >= MAX_CREDIT_NS;
    if (!history->shares_cpu && now_ns < history->credit_end_ns)
        return false;
    if (now_ns < history->hold_off_end_ns)
        return history->shares_cpu || elapsed_ns >= MIN_SPIN_NS;
    bool is_heavily_oversubscribed =
        history->shares_cpu && wait->yield_count >= OVERSUBSCRIBED_YIELD_COUNT &&
        atomic_load_explicit(&kmp_worker_count, memory_order_relaxed) >=
            OVERSUBSCRIBED_WORKERS_PER_CPU * kmp_settings.cpu_count;
    return elapsed_ns >=
           (is_heavily_oversubscribed ? 2 * MIN_SPIN_NS : MAX_SPIN_NS >> history->spin_shift);
}

/* The kernel can leave threads that yield to each other on one CPU while another CPU is idle, but
 * it puts a woken thread on an idle CPU. So block now and then (`new-team`). */
static bool should_block_to_rebalance(struct wait_history *history)
{
    constexpr uint32_t INTERVAL = 64;
    history->shared_poll_count = history->shares_cpu ? history->shared_poll_count + 1 : 0;
    return history->shared_poll_count % INTERVAL == INTERVAL / 8 &&
           atomic_load_explicit(&kmp_worker_count, memory_order_relaxed) < kmp_settings.cpu_count;
}

bool kmp_wait_select_action(struct kmp_wait *wait)
{
    KMP_ASSERT(wait->spin_count == 0);
    struct wait_history *history = &thread_history;
    if (!wait->has_begun) {
        wait->has_begun = true;
        history->wait_count++;
        if (history->ended_in_first_spin) {
            history->slow_wait_count = 0;
            history->has_kept_cpu = true;
        }
        history->ended_in_first_spin = true;
        if (!history->shares_cpu || history->slow_wait_count < MAX_FAILED_SPIN_COUNT) {
            wait->spin_count = SPINS_PER_CLOCK_READ;
            return true;
        }
    }
    if (wait->has_slept)
        return false;

    uint64_t now_ns = kmp_port_get_time_ns();
    if (!wait->start_ns) {
        wait->start_ns = now_ns;
        /* The awaited thread was just running on another CPU. A yield to an unrelated thread would
         * end that for a time slice (`application-threads`, `shared-stencil`). */
        wait->next_yield_ns =
            now_ns + (history->has_kept_cpu ? MIN_SPIN_NS : MIN_YIELD_INTERVAL_NS);
        history->has_kept_cpu = true;
        history->ended_in_first_spin = false;
        history->slow_wait_count = (history->slow_wait_count + 1) % SPIN_RETRY_PERIOD;
        update_credit(history, now_ns);
        if (!wait->is_surplus)
            record_wait_start(now_ns);
    }
    if (should_block(history, wait, now_ns) || should_block_to_rebalance(history))
        return false;
    if (should_yield(history, wait, now_ns))
        yield_cpu(history, wait, now_ns);
    wait->spin_count = history->shares_cpu ? 0 : SPINS_PER_CLOCK_READ;
    return true;
}

void kmp_wait_block_on_word(struct kmp_wait *wait, _Atomic uint32_t *word, uint32_t expected,
                            uint64_t timeout_ns)
{
    wait->has_slept = true;
    struct cpu_marker *marker = mark_current_cpu(&thread_history);
    kmp_port_sleep(word, expected, timeout_ns);
    update_shares_cpu(&thread_history, marker);
}

void kmp_wait_update_history(const struct kmp_wait *wait)
{
    struct wait_history *history = &thread_history;
    if (wait->is_surplus && wait->start_ns < history->slow_yield_expiry_ns) {
        uint64_t start_ns = atomic_load_explicit(&recent_wait.start_ns, memory_order_relaxed);
        if (start_ns > wait->start_ns + MIN_SPIN_NS)
            history->awaited_expiry_ns = start_ns + OBSERVATION_LIFETIME_NS;
    }
    if (!wait->has_slept)
        return;
    if (kmp_port_get_time_ns() - wait->start_ns < MAX_SPIN_NS)
        history->spin_shift = 0;
    else if (MAX_SPIN_NS >> history->spin_shift > MIN_SPIN_NS)
        history->spin_shift++;
}

uint64_t kmp_wait_spin_until_ns(uint64_t deadline_ns)
{
    uint64_t now_ns;
    while ((now_ns = kmp_port_get_time_ns()) < deadline_ns)
        kmp_port_relax_cpu();
    return now_ns;
}

#include "sync/claim_backoff.h"

#include "sync/wait.h"

constexpr uint64_t CONTENTION_THRESHOLD_NS = 400; /* above it, the counter is no bottleneck */
constexpr uint64_t INITIAL_BACKOFF_NS = 500;
constexpr uint64_t MAX_BACKOFF_NS = 4000;
constexpr uint32_t MAX_SAMPLE_INTERVAL = 4096;
constexpr uint64_t SMALL_THREAD_COUNT = 4;

/* Pauses while the other threads claim at least one chunk per `chunk_time_ns`. Returns whether they
 * did so for at least one interval. */
static bool try_back_off(_Atomic uint64_t *counter, uint64_t chunk_count, uint64_t claim,
                         uint64_t now_ns, uint64_t chunk_time_ns, uint64_t thread_count)
{
    bool is_profitable = false;
    for (uint64_t backoff_ns = KMP_MAX(INITIAL_BACKOFF_NS, thread_count * chunk_time_ns);
         claim < chunk_count;) {
        uint64_t end_ns = kmp_wait_spin_until_ns(now_ns + backoff_ns);
        uint64_t end_claim = atomic_load_explicit(counter, memory_order_relaxed);
        uint64_t progress = end_claim - claim;
        if (progress * chunk_time_ns < end_ns - now_ns)
            break;
        is_profitable = true;
        claim = end_claim;
        now_ns = end_ns;
        if (backoff_ns < MAX_BACKOFF_NS && claim < chunk_count &&
            chunk_count - claim > 4 * progress)
            backoff_ns *= 2;
    }
    return is_profitable;
}

void kmp_claim_backoff_sample(struct kmp_claim_backoff *backoff, _Atomic uint64_t *counter,
                              uint64_t chunk_count)
{
    uint64_t load_start_ns = backoff->sample_start_ns ? kmp_port_get_time_ns() : 0;
    uint64_t claim = atomic_load_explicit(counter, memory_order_relaxed);
    uint64_t now_ns = kmp_port_get_time_ns();
    if (backoff->sample_start_ns) {
        uint64_t claim_count = claim - backoff->sample_claim;
        uint64_t chunk_time_ns = (now_ns - backoff->sample_start_ns) / claim_count;
        /* Many threads reach a high rate with long chunks too. Then the counter is the bottleneck
         * only if accessing it takes most of a thread's time (`dynamic-uneven`, 16 threads). */
        uint64_t thread_count = claim_count / backoff->sample_interval;
        bool is_contended = claim_count > backoff->sample_interval &&
                            chunk_time_ns < CONTENTION_THRESHOLD_NS &&
                            (thread_count <= SMALL_THREAD_COUNT ||
                             2 * (now_ns - load_start_ns) > thread_count * chunk_time_ns);
        /* The others keep a saturated counter's rate unchanged, so that needs a tolerance. */
        if (thread_count > SMALL_THREAD_COUNT)
            chunk_time_ns += chunk_time_ns / 8;
        if (is_contended && try_back_off(counter, chunk_count, claim, now_ns, chunk_time_ns,
                                         KMP_MAX(thread_count, SMALL_THREAD_COUNT))) {
            backoff->sample_interval = 0;
            kmp_claim_backoff_init(backoff);
            return;
        }
        backoff->sample_interval = KMP_MIN(4 * backoff->sample_interval, MAX_SAMPLE_INTERVAL);
    }
    backoff->sample_claim = claim;
    backoff->sample_start_ns = now_ns;
    backoff->countdown = backoff->sample_interval;
}

/* The number of CPUs that other processes leave idle, from a cached sample of the external load.
 *
 * The sample is valid until `expiry_ns`. After that, the thread that advances `expiry_ns` with a
 * compare-and-swap takes a new one, while the others use the old value. No thread blocks, so a fork
 * leaves nothing locked. */
#include "settings/settings.h"

#include "port/port.h"

static constexpr uint64_t MIN_SAMPLING_INTERVAL_NS = 20'000'000;
static constexpr uint64_t MAX_SAMPLING_INTERVAL_NS = 250'000'000;
/* The interval is this multiple of the time that sampling took, which grows with the thread count.
 */
static constexpr uint64_t INTERVAL_TO_COST_RATIO = 100;

static _Atomic uint64_t expiry_ns;
static _Atomic uint32_t external_load;

static void sample_external_load(uint64_t start_ns)
{
    atomic_store_explicit(&external_load, kmp_port_measure_external_load(kmp_settings.cpu_count),
                          memory_order_relaxed);
    uint64_t end_ns = kmp_port_get_time_ns();
    uint64_t interval_ns =
        KMP_MIN((end_ns - start_ns) * INTERVAL_TO_COST_RATIO, MAX_SAMPLING_INTERVAL_NS);
    atomic_store_explicit(&expiry_ns, end_ns + KMP_MAX(interval_ns, MIN_SAMPLING_INTERVAL_NS),
                          memory_order_relaxed);
}

uint32_t kmp_settings_count_idle_cpus(void)
{
    uint64_t now_ns = kmp_port_get_time_ns();
    uint64_t old_expiry_ns = atomic_load_explicit(&expiry_ns, memory_order_relaxed);
    if (now_ns >= old_expiry_ns &&
        atomic_compare_exchange_strong_explicit(&expiry_ns, &old_expiry_ns,
                                                now_ns + MAX_SAMPLING_INTERVAL_NS,
                                                memory_order_relaxed, memory_order_relaxed))
        sample_external_load(now_ns);

    uint32_t busy_count = atomic_load_explicit(&external_load, memory_order_relaxed);
    uint32_t idle_count =
        busy_count < kmp_settings.cpu_count ? kmp_settings.cpu_count - busy_count : 1;
    return KMP_MIN(idle_count, kmp_settings.usable_cpu_count);
}

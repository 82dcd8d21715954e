/* The L3 cache and socket on which a thread runs, whether or not it is bound. It is a hint: the
 * kernel may move the thread at any time. */
#ifndef KMP_PLACE_LOCALITY_H
#define KMP_PLACE_LOCALITY_H

#include "port/port.h"

/* A team of up to this many threads gains nothing from knowing the topology. */
constexpr uint32_t KMP_MAX_FLAT_TEAM_SIZE = 8;

/* Null until kmp_locality_discover has found several caches. Constant afterwards. */
KMP_HIDDEN extern const struct kmp_locality_table *_Atomic kmp_locality_published_table;

/* Call it for a team above KMP_MAX_FLAT_TEAM_SIZE, with no lock held. Returns whether the process's
 * CPUs have more than one L3 cache or socket. */
bool kmp_locality_discover(void);

/* The result is zero while the topology is unknown or uniform. */
KMP_INLINE struct kmp_locality kmp_locality_get_for_cpu(uint32_t cpu)
{
    /* Acquires from kmp_locality_discover. */
    const struct kmp_locality_table *table =
        atomic_load_explicit(&kmp_locality_published_table, memory_order_acquire);
    return table && cpu < table->cpu_count ? table->localities[cpu] : (struct kmp_locality){};
}

KMP_INLINE struct kmp_locality kmp_locality_get_current(void)
{
    return atomic_load_explicit(&kmp_locality_published_table, memory_order_relaxed)
               ? kmp_locality_get_for_cpu((uint32_t)kmp_port_get_current_cpu())
               : (struct kmp_locality){};
}

#endif

#include "place/locality.h"

#include "base/heap.h"
#include "place/place.h"
#include "place/topology.h"
#include "settings/settings.h"

#include <stdlib.h>

const struct kmp_locality_table *_Atomic kmp_locality_published_table;

static struct kmp_locality_table read_table_with_hwloc(void)
{
    struct kmp_topology topology = kmp_topology_read(kmp_settings_get_initial_mask(), true);
    uint32_t cpu_count = 0;
    for (uint32_t index = 0; index < topology.count; index++)
        cpu_count = KMP_MAX(cpu_count, topology.cpus[index].number + 1);
    struct kmp_locality *localities = kmp_heap_allocate_permanent(cpu_count * sizeof *localities);
    struct kmp_locality current = {};
    for (uint32_t index = 0; index < topology.count; index++) {
        const struct kmp_cpu *cpu = &topology.cpus[index];
        if (!index || cpu->unit[KMP_LEVEL_SOCKET] != cpu[-1].unit[KMP_LEVEL_SOCKET])
            current.socket = current.cache = (uint16_t)cpu->number;
        else if (cpu->unit[KMP_LEVEL_LAST_CACHE] != cpu[-1].unit[KMP_LEVEL_LAST_CACHE])
            current.cache = (uint16_t)cpu->number;
        localities[cpu->number] = current;
    }
    free(topology.cpus);
    return (struct kmp_locality_table){localities, cpu_count};
}

static bool has_several_caches(struct kmp_locality_table table, bool ignores_mask)
{
    const struct kmp_locality *first = nullptr;
    for (uint32_t cpu = 0; cpu < table.cpu_count; cpu++) {
        if (!ignores_mask && !kmp_mask_has_cpu(kmp_settings_get_initial_mask(), cpu))
            continue;
        if (!first)
            first = &table.localities[cpu];
        if (table.localities[cpu].cache != first->cache)
            return true;
    }
    return false;
}

bool kmp_locality_discover(void)
{
    static struct kmp_locality_table table;
    static _Atomic bool has_started;
    /* A concurrent caller does not wait: its team is regrouped once the table is published. */
    if (!atomic_load_explicit(&has_started, memory_order_relaxed) &&
        !atomic_exchange_explicit(&has_started, true, memory_order_relaxed)) {
        /* hwloc is loaded anyway if threads are bound, and only it reads these variables. */
        bool uses_hwloc =
            kmp_place_get_count() || getenv("HWLOC_SYNTHETIC") || getenv("HWLOC_XMLFILE") ||
            (KMP_PORT_NEEDS_HWLOC_FOR_LOCALITIES &&
             kmp_settings.cpu_count > KMP_MAX_FLAT_TEAM_SIZE && kmp_machine_preload());
        table = uses_hwloc ? read_table_with_hwloc() : kmp_settings_get_localities();
        /* Releases to kmp_locality_get_for_cpu. */
        if (has_several_caches(table, uses_hwloc))
            atomic_store_explicit(&kmp_locality_published_table, &table, memory_order_release);
    }
    return atomic_load_explicit(&kmp_locality_published_table, memory_order_relaxed);
}

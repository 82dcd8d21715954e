#include "place/topology.h"

#include "base/heap.h"
#include "settings/scan.h"

#include <stdlib.h>
#include <unistd.h>

/* The fallback without hwloc: each CPU is a core of one socket. */
static struct kmp_topology create_flat_topology(struct kmp_mask allowed, bool ignores_mask)
{
    long online_count = ignores_mask ? sysconf(_SC_NPROCESSORS_ONLN) : 0;
    uint32_t limit = (uint32_t)KMP_MIN(KMP_MAX(online_count, (long)kmp_mask_get_capacity(allowed)),
                                       KMP_MAX_CPUS);
    struct kmp_topology topology = {.cpus =
                                        kmp_heap_allocate_zeroed(limit, sizeof(struct kmp_cpu))};
    for (uint32_t number = 0; number < limit; number++) {
        if ((long)number >= online_count && !kmp_mask_has_cpu(allowed, number))
            continue;
        struct kmp_cpu *cpu = &topology.cpus[topology.count++];
        cpu->number = number;
        for (int level = KMP_LEVEL_TILE; level < KMP_LEVEL_COUNT; level++)
            cpu->unit[level] = number;
    }
    return topology;
}

/* hwloc also reports a CPU kind for a processor that is not hybrid. */
static void clear_uniform_attribute(struct kmp_topology *topology,
                                    enum kmp_core_attribute attribute)
{
    for (uint32_t i = 1; i < topology->count; i++)
        if (topology->cpus[i].attributes[attribute] != topology->cpus[0].attributes[attribute])
            return;
    for (uint32_t i = 0; i < topology->count; i++)
        topology->cpus[i].attributes[attribute] = 0;
}

struct kmp_topology kmp_topology_read(struct kmp_mask allowed, bool ignores_mask)
{
    struct kmp_topology topology = kmp_machine_read_topology();
    clear_uniform_attribute(&topology, KMP_ATTRIBUTE_TYPE);
    clear_uniform_attribute(&topology, KMP_ATTRIBUTE_EFFICIENCY);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < topology.count; i++) {
        uint32_t number = topology.cpus[i].number;
        if (number < KMP_MAX_CPUS &&
            (ignores_mask || topology.is_simulated || kmp_mask_has_cpu(allowed, number)))
            topology.cpus[kept_count++] = topology.cpus[i];
    }
    topology.count = kept_count;
    if (kept_count)
        return topology;
    free(topology.cpus);
    return create_flat_topology(allowed, ignores_mask);
}

static bool is_unit_start(const struct kmp_topology *topology, enum kmp_topology_level level,
                          uint32_t index)
{
    return level != KMP_LEVEL_COUNT &&
           topology->cpus[index].unit[level] != topology->cpus[index - 1].unit[level];
}

uint32_t kmp_topology_get_unit_end(const struct kmp_topology *topology,
                                   enum kmp_topology_level level, uint32_t index)
{
    do
        index++;
    while (index < topology->count && !is_unit_start(topology, level, index));
    return index;
}

uint32_t *kmp_topology_compute_ranks(const struct kmp_topology *topology,
                                     enum kmp_topology_level level,
                                     enum kmp_topology_level outer_level)
{
    uint32_t *ranks = kmp_heap_allocate_zeroed(topology->count, sizeof *ranks);
    for (uint32_t i = 1; i < topology->count; i++)
        if (!is_unit_start(topology, outer_level, i))
            ranks[i] = ranks[i - 1] + is_unit_start(topology, level, i);
    return ranks;
}

/* Advances *cursor past `name`, which is in lower case. More letters may follow, as in "2sx4c". */
static bool scan_prefix(const char **cursor, const char *name)
{
    const char *next = *cursor;
    for (; *name; name++, next++)
        if (*next != *name && !(*name >= 'a' && *next == *name - 'a' + 'A'))
            return false;
    *cursor = next;
    return true;
}

bool kmp_topology_scan_level(const char **cursor, enum kmp_topology_level *level)
{
    /* A name comes before any that is a prefix of it. */
    static const struct {
        const char *name;
        enum kmp_topology_level level;
    } names[] = {
        {"socket", KMP_LEVEL_SOCKET},
        {"package", KMP_LEVEL_SOCKET},
        {"dice", KMP_LEVEL_DIE},
        {"die", KMP_LEVEL_DIE},
        {"numa_domain", KMP_LEVEL_NUMA},
        {"numa", KMP_LEVEL_NUMA},
        {"node", KMP_LEVEL_NUMA},
        {"ll_cache", KMP_LEVEL_LAST_CACHE},
        {"l3_cache", KMP_LEVEL_LAST_CACHE},
        {"l3", KMP_LEVEL_LAST_CACHE},
        {"l2_cache", KMP_LEVEL_TILE},
        {"l2", KMP_LEVEL_TILE},
        {"tile", KMP_LEVEL_TILE},
        {"module", KMP_LEVEL_TILE},
        {"l1_cache", KMP_LEVEL_CORE},
        {"l1", KMP_LEVEL_CORE},
        {"core", KMP_LEVEL_CORE},
        {"thread", KMP_LEVEL_THREAD},
        {"fine", KMP_LEVEL_THREAD},
        {"s", KMP_LEVEL_SOCKET},
        {"d", KMP_LEVEL_DIE},
        {"n", KMP_LEVEL_NUMA},
        {"c", KMP_LEVEL_CORE},
        {"t", KMP_LEVEL_THREAD},
    };
    const char *next = kmp_skip_spaces(*cursor);
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(names); i++) {
        if (scan_prefix(&next, names[i].name)) {
            (void)scan_prefix(&next, "s");
            *level = names[i].level;
            *cursor = next;
            return true;
        }
    }
    return false;
}

bool kmp_topology_scan_filter(const char **cursor, struct kmp_core_filter *filter)
{
    const char *next = kmp_skip_spaces(*cursor);
    int64_t efficiency;
    if (scan_prefix(&next, "intel_core"))
        *filter = (struct kmp_core_filter){KMP_ATTRIBUTE_TYPE, KMP_CORE_INTEL_CORE};
    else if (scan_prefix(&next, "intel_atom"))
        *filter = (struct kmp_core_filter){KMP_ATTRIBUTE_TYPE, KMP_CORE_INTEL_ATOM};
    else if (scan_prefix(&next, "eff") && kmp_scan_integer(&next, 0, UINT8_MAX - 1, &efficiency))
        *filter = (struct kmp_core_filter){KMP_ATTRIBUTE_EFFICIENCY, (uint8_t)(efficiency + 1)};
    else
        return false;
    *cursor = next;
    return true;
}

bool kmp_topology_scan_attribute(const char **cursor, enum kmp_core_attribute *attribute)
{
    static const char *const types[] = {"core_type", "core_types"};
    static const char *const efficiencies[] = {"core_eff", "core_effs", "core_efficiency",
                                               "core_efficiencies"};
    if (kmp_scan_choice(cursor, types, KMP_ARRAY_LENGTH(types)) >= 0)
        *attribute = KMP_ATTRIBUTE_TYPE;
    else if (kmp_scan_choice(cursor, efficiencies, KMP_ARRAY_LENGTH(efficiencies)) >= 0)
        *attribute = KMP_ATTRIBUTE_EFFICIENCY;
    else
        return false;
    return true;
}

bool kmp_topology_is_selected(const struct kmp_cpu *cpu, struct kmp_core_filter filter)
{
    return cpu->attributes[filter.attribute] == filter.value;
}

bool kmp_topology_has_attribute(const struct kmp_topology *topology,
                                enum kmp_core_attribute attribute)
{
    for (uint32_t i = 0; i < topology->count; i++)
        if (topology->cpus[i].attributes[attribute])
            return true;
    return false;
}

struct kmp_topology kmp_topology_filter_cpus(const struct kmp_topology *topology,
                                             struct kmp_core_filter filter)
{
    struct kmp_topology selected = {
        kmp_heap_allocate_zeroed(topology->count, sizeof *selected.cpus), 0,
        topology->is_simulated};
    for (uint32_t i = 0; i < topology->count; i++)
        if (kmp_topology_is_selected(&topology->cpus[i], filter))
            selected.cpus[selected.count++] = topology->cpus[i];
    return selected;
}

/* The L3 cache and socket of each CPU, from sysfs. This reads one file per cache and per socket.
 * hwloc reads dozens per CPU, which would multiply the start-up time of every process. */
#include "port/cpu_groups.h"

#include "base/heap.h"
#include "port/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static constexpr uint16_t UNASSIGNED = UINT16_MAX;
static constexpr size_t MAX_LIST_LENGTH = 4096;

static uint16_t *get_id(struct kmp_locality *locality, bool is_cache)
{
    return is_cache ? &locality->cache : &locality->socket;
}

/* Assigns the ID `cpu` to each CPU that shares its cache or its socket. The file has a list such as
 * "0-7,64-71". Returns false if it is unreadable. */
static bool assign_group(const char *root, struct kmp_locality *localities, uint32_t cpu_count,
                         uint32_t cpu, bool is_cache)
{
    constexpr int DECIMAL = 10;
    char text[MAX_LIST_LENGTH];
    (void)snprintf(text, sizeof text, "%s/sys/devices/system/cpu/cpu%u/%s", root, (unsigned)cpu,
                   is_cache ? "cache/index3/shared_cpu_list" : "topology/core_siblings_list");
    if (!kmp_file_read_prefix(AT_FDCWD, text, text, sizeof text))
        return false;
    *get_id(&localities[cpu], is_cache) = (uint16_t)cpu;
    for (char *cursor = text; *cursor >= '0' && *cursor <= '9'; cursor += *cursor == ',') {
        unsigned long first = strtoul(cursor, &cursor, DECIMAL);
        unsigned long last = *cursor == '-' ? strtoul(cursor + 1, &cursor, DECIMAL) : first;
        for (; first <= last && first < cpu_count; first++)
            *get_id(&localities[first], is_cache) = (uint16_t)cpu;
    }
    return true;
}

struct kmp_locality_table kmp_cpu_groups_read(const char *root, struct kmp_mask mask)
{
    while (!mask.bits[mask.word_count - 1])
        mask.word_count--;
    uint32_t cpu_count = (uint32_t)KMP_MIN(mask.word_count * KMP_CPUS_PER_WORD, UNASSIGNED);
    struct kmp_locality *localities = kmp_heap_allocate_permanent(cpu_count * sizeof *localities);
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        localities[cpu] = (struct kmp_locality){UNASSIGNED, UNASSIGNED};

    /* Without an L3 cache, a socket is one group. */
    bool has_caches = true;
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
        if (!(mask.bits[cpu / KMP_CPUS_PER_WORD] >> cpu % KMP_CPUS_PER_WORD & 1))
            continue;
        if (localities[cpu].socket == UNASSIGNED &&
            !assign_group(root, localities, cpu_count, cpu, false))
            return (struct kmp_locality_table){};
        if (has_caches && localities[cpu].cache == UNASSIGNED)
            has_caches = assign_group(root, localities, cpu_count, cpu, true);
        if (localities[cpu].cache == UNASSIGNED)
            localities[cpu].cache = localities[cpu].socket;
    }
    return (struct kmp_locality_table){localities, cpu_count};
}

/* The topology of the CPUs that the process may use. */
#ifndef KMP_PLACE_TOPOLOGY_H
#define KMP_PLACE_TOPOLOGY_H

#include "place/machine.h"
#include "place/mask.h"

/* The result is never empty. It has only the CPUs of `allowed`, unless `ignores_mask` is set or the
 * topology is is_simulated. The caller frees `cpus`. */
struct kmp_topology kmp_topology_read(struct kmp_mask allowed, bool ignores_mask);

/* Returns the index after the last CPU of the unit of `level` that contains the CPU at `index`. */
uint32_t kmp_topology_get_unit_end(const struct kmp_topology *topology,
                                   enum kmp_topology_level level, uint32_t index);
/* Returns, for each CPU, the index of its unit of `level` within its unit of `outer_level`. An
 * `outer_level` of KMP_LEVEL_COUNT means the whole machine. The caller frees the array. */
uint32_t *kmp_topology_compute_ranks(const struct kmp_topology *topology,
                                     enum kmp_topology_level level,
                                     enum kmp_topology_level outer_level);

/* Scans the name of a level, singular or plural, as any affinity variable spells it. */
bool kmp_topology_scan_level(const char **cursor, enum kmp_topology_level *level);

/* Selects the CPUs whose `attribute` has `value`. If zeroed, selects every CPU. */
struct kmp_core_filter {
    enum kmp_core_attribute attribute;
    uint8_t value;
};

/* Scans intel_core, intel_atom or effN. */
bool kmp_topology_scan_filter(const char **cursor, struct kmp_core_filter *filter);
/* Scans core_type or core_eff, in any of their spellings. */
bool kmp_topology_scan_attribute(const char **cursor, enum kmp_core_attribute *attribute);
bool kmp_topology_is_selected(const struct kmp_cpu *cpu, struct kmp_core_filter filter);
/* Whether some CPU has a known value of `attribute`. */
bool kmp_topology_has_attribute(const struct kmp_topology *topology,
                                enum kmp_core_attribute attribute);
/* Returns a copy with the CPUs that `filter` selects, possibly none. The caller frees `cpus`. */
struct kmp_topology kmp_topology_filter_cpus(const struct kmp_topology *topology,
                                             struct kmp_core_filter filter);

/* Keeps only the CPUs that `text`, a value of KMP_HW_SUBSET, selects, and returns nullptr. On an
 * error, changes nothing and returns the `expected` text for the warning. */
const char *kmp_topology_apply_subset(const char *text, struct kmp_topology *topology);

#endif

/* A list of places, and the parsers that build one. */
#ifndef KMP_PLACE_LIST_H
#define KMP_PLACE_LIST_H

#include "place/topology.h"

/* These limits are macros, because warnings stringify them. */
#define KMP_MAX_PLACES 32768
/* Bounds `cost`, and so the time and memory needed to parse one value. */
#define KMP_MAX_LISTED_CPUS 4194304

struct kmp_cpu_array {
    uint32_t *values;
    uint32_t count, capacity;
};

/* A range of the list's `cpus`, sorted in increasing order. */
struct kmp_place {
    uint32_t first, count;
};

/* Zero-initialize it before use. */
struct kmp_place_list {
    struct kmp_place *places;
    uint32_t count, capacity;
    struct kmp_cpu_array cpus;
    uint32_t pending_start;     /* index in `cpus` of the unfinished place */
    uint32_t cost;              /* CPUs added, plus elements visited by exclusions */
    const char *exceeded_limit; /* `expected` text for the warning, or nullptr */
    bool ignores_attribute; /* a core attribute was requested, and the processor is not hybrid */
};

/* These return false, and set `exceeded_limit`, if a limit is exceeded. kmp_place_list_finish_place
 * creates a place from the CPUs added since the previous place. */
bool kmp_place_list_add_cost(struct kmp_place_list *list, uint32_t cost);
bool kmp_place_list_add_cpu(struct kmp_place_list *list, int64_t cpu);
bool kmp_place_list_finish_place(struct kmp_place_list *list);
/* Adds one place with the CPUs at indices [first, end) of `topology`. */
bool kmp_place_list_add_range(struct kmp_place_list *list, const struct kmp_topology *topology,
                              uint32_t first, uint32_t end);
/* Adds, to the unfinished place, the CPUs with the same `attribute` as the CPU at `index`. */
bool kmp_place_list_add_matching_cpus(struct kmp_place_list *list,
                                      const struct kmp_topology *topology,
                                      enum kmp_core_attribute attribute, uint32_t index);
/* Returns `attribute` if it distinguishes cores of `topology`. Otherwise returns
 * KMP_ATTRIBUTE_NONE, and sets `ignores_attribute` if one was requested. */
enum kmp_core_attribute kmp_place_list_resolve_attribute(struct kmp_place_list *list,
                                                         const struct kmp_topology *topology,
                                                         enum kmp_core_attribute attribute);

/* Removes the CPUs that are not in `topology`, and then the empty places. */
void kmp_place_list_restrict(struct kmp_place_list *list, const struct kmp_topology *topology);
/* Returns a string such as "{0:2},{2,4}", which the caller frees. */
char *kmp_place_list_format(const struct kmp_place_list *list);
/* Frees the list and leaves it empty. */
void kmp_place_list_clear(struct kmp_place_list *list);

/* Each parser appends to `list`, and returns whether the text is valid. */
bool kmp_place_list_parse_omp_places(const char *text, const struct kmp_topology *topology,
                                     struct kmp_place_list *list);
/* Scans a list such as "0 3 1-2 4-15:2,{5,6}": GOMP_CPU_AFFINITY, or the proclist of KMP_AFFINITY.
 */
bool kmp_place_list_scan_cpus(const char **cursor, struct kmp_place_list *list);

enum kmp_order : uint8_t {
    KMP_ORDER_NONE,
    KMP_ORDER_DISABLED,
    KMP_ORDER_COMPACT,
    KMP_ORDER_SCATTER,
    KMP_ORDER_BALANCED,
    KMP_ORDER_LOGICAL,
    KMP_ORDER_PHYSICAL,
    KMP_ORDER_EXPLICIT,
};

/* The parsed value of KMP_AFFINITY. */
struct kmp_ordering {
    enum kmp_order order;
    enum kmp_topology_level granularity;
    enum kmp_core_attribute attribute; /* if set, replaces `granularity` on a hybrid processor */
    uint32_t permute, offset;
    bool verbose;
    bool resets_mask;     /* reset */
    bool ignores_mask;    /* norespect */
    const char *proclist; /* validated text of the list, or nullptr */
};

bool kmp_ordering_parse(const char *text, struct kmp_ordering *ordering);
bool kmp_place_list_add_ordering(const struct kmp_ordering *ordering,
                                 const struct kmp_topology *topology, struct kmp_place_list *list);

#endif

/* KMP_HW_SUBSET: items such as 2s, 4c@8 or *t, joined by commas or by x. Each item selects `count`
 * units of its level, starting at `offset`, in every unit of the enclosing level. Cores may have
 * several items with distinct attributes, as in 2c:intel_core&4c:intel_atom. */
#include "place/topology.h"

#include "base/heap.h"
#include "settings/scan.h"

#include <stdlib.h>

static constexpr int64_t ALL_UNITS = 0;

static constexpr uint32_t MAX_SELECTIONS_PER_LEVEL = 8;

struct selection {
    int64_t count, offset;
    struct kmp_core_filter filter;
};

/* A CPU must be in one of the selections, if there are any. */
struct selection_list {
    struct selection selections[MAX_SELECTIONS_PER_LEVEL];
    uint32_t count;
};

/* Scans "@offset" and ":attribute", in either order. */
static bool scan_suffixes(const char **cursor, enum kmp_topology_level level,
                          struct selection *selection)
{
    for (;;) {
        if (kmp_scan_char(cursor, '@')) {
            if (!kmp_scan_integer(cursor, 0, KMP_MAX_CPUS, &selection->offset))
                return false;
        } else if (!kmp_scan_char(cursor, ':')) {
            return true;
        } else if (level != KMP_LEVEL_CORE || selection->filter.attribute != KMP_ATTRIBUTE_NONE ||
                   !kmp_topology_scan_filter(cursor, &selection->filter)) {
            return false;
        }
    }
}

/* Fails unless the level's selections are disjoint: distinct values of one attribute. */
static bool try_add_selection(struct selection_list *list, struct selection selection)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->selections[i].filter.attribute != selection.filter.attribute ||
            list->selections[i].filter.value == selection.filter.value)
            return false;
    if (list->count == MAX_SELECTIONS_PER_LEVEL)
        return false;
    list->selections[list->count++] = selection;
    return true;
}

static bool parse_selections(const char *cursor, struct selection_list lists[KMP_LEVEL_COUNT])
{
    (void)kmp_scan_char(&cursor, ':');
    do {
        struct selection selection = {.count = ALL_UNITS};
        enum kmp_topology_level level;
        if (!kmp_scan_char(&cursor, '*'))
            (void)kmp_scan_integer(&cursor, 1, KMP_MAX_CPUS, &selection.count);
        if (!kmp_topology_scan_level(&cursor, &level) ||
            !scan_suffixes(&cursor, level, &selection) ||
            !try_add_selection(&lists[level], selection))
            return false;
    } while (kmp_scan_char(&cursor, ',') || kmp_scan_char(&cursor, '&') ||
             kmp_scan_char(&cursor, 'x') || kmp_scan_char(&cursor, 'X'));
    return kmp_scan_end(cursor);
}

/* Increments `match_counts` for the CPUs in `selection`. Returns whether some unit of `outer_level`
 * has all the selected units. */
static bool count_selected_cpus(const struct kmp_topology *topology, enum kmp_topology_level level,
                                enum kmp_topology_level outer_level, struct selection selection,
                                uint8_t *match_counts)
{
    struct kmp_topology candidates = kmp_topology_filter_cpus(topology, selection.filter);
    uint32_t *ranks =
        candidates.count ? kmp_topology_compute_ranks(&candidates, level, outer_level) : nullptr;
    bool is_satisfiable = false;
    for (uint32_t i = 0, candidate = 0; candidate < candidates.count; i++) {
        if (!kmp_topology_is_selected(&topology->cpus[i], selection.filter))
            continue;
        int64_t position = ranks[candidate++] - selection.offset;
        match_counts[i] +=
            position >= 0 && (selection.count == ALL_UNITS || position < selection.count);
        is_satisfiable |= position >= KMP_MAX(selection.count - 1, 0);
    }
    free(ranks);
    free(candidates.cpus);
    return is_satisfiable;
}

const char *kmp_topology_apply_subset(const char *text, struct kmp_topology *topology)
{
    struct selection_list lists[KMP_LEVEL_COUNT] = {};
    if (!parse_selections(text, lists))
        return "a list such as 2s,4c@2,1t or 2c:intel_core&4c:intel_atom";

    /* A CPU is kept if it matches at each of the `level_count` levels that have selections. */
    uint8_t *match_counts = kmp_heap_allocate_zeroed(topology->count, sizeof *match_counts);
    uint8_t level_count = 0;
    bool is_satisfiable = true;
    enum kmp_topology_level outer_level = KMP_LEVEL_COUNT;
    for (enum kmp_topology_level level = 0; level < KMP_LEVEL_COUNT; level++) {
        for (uint32_t i = 0; i < lists[level].count; i++)
            is_satisfiable &= count_selected_cpus(topology, level, outer_level,
                                                  lists[level].selections[i], match_counts);
        level_count += lists[level].count != 0;
        /* "4c" is four cores of each socket, and "1t" one thread of each core. */
        if (lists[level].count || level == KMP_LEVEL_SOCKET || level == KMP_LEVEL_CORE)
            outer_level = level;
    }
    uint32_t kept_count = 0;
    for (uint32_t i = 0; is_satisfiable && i < topology->count; i++)
        if (match_counts[i] == level_count)
            topology->cpus[kept_count++] = topology->cpus[i];
    free(match_counts);
    if (!kept_count)
        return "within the hardware that this process may use";
    topology->count = kept_count;
    return nullptr;
}

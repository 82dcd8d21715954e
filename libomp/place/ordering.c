/* KMP_AFFINITY: modifiers, a type, and up to two numbers (permute and offset). The result has one
 * place for each CPU, widened to the granularity, in the order of assignment to threads. */
#include "place/list.h"

#include "base/heap.h"
#include "settings/scan.h"

#include <stdlib.h>

static bool scan_proclist(const char **cursor, struct kmp_ordering *ordering)
{
    if (!kmp_scan_char(cursor, '=') || !kmp_scan_char(cursor, '['))
        return false;
    ordering->proclist = *cursor;
    struct kmp_place_list scratch = {};
    bool valid = kmp_place_list_scan_cpus(cursor, &scratch) && kmp_scan_char(cursor, ']');
    kmp_place_list_clear(&scratch);
    return valid;
}

static bool scan_keyword(const char **cursor, struct kmp_ordering *ordering)
{
    static const char *const orders[] = {"none",     "disabled", "compact",  "scatter",
                                         "balanced", "logical",  "physical", "explicit"};
    static const char *const ignored[] = {"noverbose", "respect", "warnings", "nowarnings",
                                          "noreset"};
    int order = kmp_scan_choice(cursor, orders, KMP_ARRAY_LENGTH(orders));
    if (order >= 0)
        ordering->order = (enum kmp_order)order;
    else if (kmp_scan_word(cursor, "verbose"))
        ordering->verbose = true;
    else if (kmp_scan_word(cursor, "reset"))
        ordering->resets_mask = true;
    else if (kmp_scan_word(cursor, "norespect"))
        ordering->ignores_mask = true;
    else if (kmp_scan_word(cursor, "granularity") || kmp_scan_word(cursor, "gran"))
        return kmp_scan_char(cursor, '=') &&
               (kmp_topology_scan_attribute(cursor, &ordering->attribute) ||
                kmp_topology_scan_level(cursor, &ordering->granularity));
    else if (kmp_scan_word(cursor, "proclist"))
        return scan_proclist(cursor, ordering);
    else
        return kmp_scan_choice(cursor, ignored, KMP_ARRAY_LENGTH(ignored)) >= 0;
    return true;
}

bool kmp_ordering_parse(const char *text, struct kmp_ordering *ordering)
{
    *ordering = (struct kmp_ordering){.granularity = KMP_LEVEL_CORE};
    int64_t numbers[2] = {0, 0};
    size_t number_count = 0;
    do {
        if (number_count < KMP_ARRAY_LENGTH(numbers) &&
            kmp_scan_integer(&text, 0, INT32_MAX, &numbers[number_count]))
            number_count++;
        else if (!scan_keyword(&text, ordering))
            return false;
    } while (kmp_scan_char(&text, ','));

    bool has_permute =
        ordering->order != KMP_ORDER_LOGICAL && ordering->order != KMP_ORDER_PHYSICAL;
    ordering->permute =
        (uint32_t)(has_permute ? numbers[0] : ordering->order == KMP_ORDER_PHYSICAL);
    ordering->offset = (uint32_t)numbers[has_permute];
    return kmp_scan_end(text) && (ordering->order != KMP_ORDER_EXPLICIT || ordering->proclist);
}

/* Socket, core and thread. */
static constexpr uint32_t SORT_LEVEL_COUNT = 3;

struct sort_entry {
    uint64_t key;
    uint32_t index;
};

static int compare_entries(const void *left, const void *right)
{
    uint64_t a = ((const struct sort_entry *)left)->key,
             b = ((const struct sort_entry *)right)->key;
    return (a > b) - (a < b);
}

/* Sorts the CPUs by socket, core and thread, with the `permute` innermost levels moved to the most
 * significant positions of the key. The caller frees the result. */
static struct sort_entry *sort_cpus(const struct kmp_topology *topology, uint32_t permute)
{
    static const enum kmp_topology_level levels[SORT_LEVEL_COUNT + 1] = {
        KMP_LEVEL_COUNT, KMP_LEVEL_SOCKET, KMP_LEVEL_CORE, KMP_LEVEL_THREAD};
    struct sort_entry *entries = kmp_heap_allocate_zeroed(topology->count, sizeof *entries);
    for (uint32_t digit = 0; digit < SORT_LEVEL_COUNT; digit++) {
        uint32_t depth = digit < permute ? SORT_LEVEL_COUNT - digit : digit - permute + 1;
        uint32_t *ranks = kmp_topology_compute_ranks(topology, levels[depth], levels[depth - 1]);
        for (uint32_t i = 0; i < topology->count; i++)
            entries[i] = (struct sort_entry){entries[i].key * KMP_MAX_CPUS + ranks[i], i};
        free(ranks);
    }
    qsort(entries, topology->count, sizeof *entries, compare_entries);
    return entries;
}

/* Adds the CPU at `index`, widened to the granularity of `ordering`. */
static bool add_unit_cpus(struct kmp_place_list *list, const struct kmp_topology *topology,
                          const struct kmp_ordering *ordering, uint32_t index)
{
    if (kmp_place_list_resolve_attribute(list, topology, ordering->attribute) != KMP_ATTRIBUTE_NONE)
        return kmp_place_list_add_matching_cpus(list, topology, ordering->attribute, index);
    enum kmp_topology_level level = ordering->granularity;
    uint32_t first = index;
    while (first && topology->cpus[first - 1].unit[level] == topology->cpus[index].unit[level])
        first--;
    for (uint32_t i = first, end = kmp_topology_get_unit_end(topology, level, index); i < end; i++)
        if (!kmp_place_list_add_cpu(list, topology->cpus[i].number))
            return false;
    return true;
}

static bool add_proclist(const struct kmp_ordering *ordering, const struct kmp_topology *topology,
                         struct kmp_place_list *list)
{
    /* Maps a CPU number to its index in `topology` plus 1, or to 0 if it is absent. */
    uint32_t *positions = kmp_heap_allocate_zeroed(KMP_MAX_CPUS, sizeof *positions);
    for (uint32_t i = 0; i < topology->count; i++)
        positions[topology->cpus[i].number] = i + 1;
    struct kmp_place_list proclist_places = {};
    const char *cursor = ordering->proclist;
    bool valid = kmp_place_list_scan_cpus(&cursor, &proclist_places);
    for (uint32_t i = 0; valid && i < proclist_places.count; i++) {
        for (uint32_t k = 0; valid && k < proclist_places.places[i].count; k++) {
            uint32_t position =
                positions[proclist_places.cpus.values[proclist_places.places[i].first + k]];
            valid = !position || add_unit_cpus(list, topology, ordering, position - 1);
        }
        valid = valid && kmp_place_list_finish_place(list);
    }
    kmp_place_list_clear(&proclist_places);
    free(positions);
    return valid;
}

bool kmp_place_list_add_ordering(const struct kmp_ordering *ordering,
                                 const struct kmp_topology *topology, struct kmp_place_list *list)
{
    if (ordering->order == KMP_ORDER_EXPLICIT)
        return add_proclist(ordering, topology, list);

    uint32_t permute = KMP_MIN(ordering->permute, SORT_LEVEL_COUNT - 1);
    if (ordering->order == KMP_ORDER_SCATTER)
        permute = SORT_LEVEL_COUNT - 1 - permute;
    uint64_t offset = ordering->offset;
    if (ordering->order == KMP_ORDER_LOGICAL)
        offset *= kmp_topology_get_unit_end(topology, KMP_LEVEL_CORE, 0);

    struct sort_entry *entries = sort_cpus(topology, permute);
    bool valid = true;
    for (uint32_t i = 0; valid && i < topology->count; i++) {
        uint32_t index = entries[(i + offset) % topology->count].index;
        valid = add_unit_cpus(list, topology, ordering, index) && kmp_place_list_finish_place(list);
    }
    free(entries);
    return valid;
}

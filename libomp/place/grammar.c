/* Parsers for the variables that list CPUs: OMP_PLACES and GOMP_CPU_AFFINITY. */
#include "place/list.h"

#include "settings/scan.h"

#include <stdlib.h>
#include <string.h>

struct interval {
    int64_t length, stride;
};

/* Accepts numbers above KMP_MAX_CPUS, so that the list rejects them with a message that states the
 * limit. */
static bool scan_number(const char **cursor, int64_t minimum, int64_t *value)
{
    return kmp_scan_integer(cursor, minimum, INT32_MAX, value);
}

/* Scans "length" or "length:stride". */
static bool scan_interval(const char **cursor, struct interval *interval)
{
    return scan_number(cursor, 1, &interval->length) &&
           (!kmp_scan_char(cursor, ':') || scan_number(cursor, INT32_MIN, &interval->stride));
}

static bool scan_optional_interval(const char **cursor, struct interval *interval)
{
    *interval = (struct interval){1, 1};
    return !kmp_scan_char(cursor, ':') || scan_interval(cursor, interval);
}

static bool scan_resources(const char **cursor, struct kmp_place_list *list,
                           struct kmp_mask *excluded)
{
    do {
        int64_t cpu;
        struct interval interval;
        if (kmp_scan_char(cursor, '!')) {
            if (!kmp_scan_integer(cursor, 0, KMP_MAX_CPUS - 1, &cpu))
                return false;
            kmp_port_add_mask_cpu(excluded, (uint32_t)cpu);
            continue;
        }
        if (!scan_number(cursor, 0, &cpu) || !scan_optional_interval(cursor, &interval))
            return false;
        for (int64_t i = 0; i < interval.length; i++)
            if (!kmp_place_list_add_cpu(list, cpu + i * interval.stride))
                return false;
    } while (kmp_scan_char(cursor, ','));
    return kmp_scan_char(cursor, '}');
}

/* Scans a CPU number, or a set of them in braces. */
static bool scan_place(const char **cursor, struct kmp_place_list *list)
{
    int64_t cpu;
    if (!kmp_scan_char(cursor, '{'))
        return scan_number(cursor, 0, &cpu) && kmp_place_list_add_cpu(list, cpu) &&
               kmp_place_list_finish_place(list);

    struct kmp_mask excluded = {};
    bool valid = scan_resources(cursor, list, &excluded);
    uint32_t end = list->pending_start;
    for (uint32_t i = list->pending_start; i < list->cpus.count; i++)
        if (!kmp_mask_has_cpu(excluded, list->cpus.values[i]))
            list->cpus.values[end++] = list->cpus.values[i];
    list->cpus.count = end;
    free(excluded.bits);
    return valid && kmp_place_list_finish_place(list);
}

/* Appends shifted copies of the last place. */
static bool replicate_last_place(struct kmp_place_list *list, struct interval interval)
{
    struct kmp_place original = list->places[list->count - 1];
    for (int64_t i = 1; i < interval.length; i++) {
        for (uint32_t k = 0; k < original.count; k++)
            if (!kmp_place_list_add_cpu(list, list->cpus.values[original.first + k] +
                                                  i * interval.stride))
                return false;
        if (!kmp_place_list_finish_place(list))
            return false;
    }
    return true;
}

/* Implements "!place": removes the last place, and the first one that equals it. */
static bool exclude_last_place(struct kmp_place_list *list)
{
    struct kmp_place last = list->places[--list->count];
    for (uint32_t i = 0; last.count && i < list->count; i++) {
        struct kmp_place *place = &list->places[i];
        if (!kmp_place_list_add_cost(list, place->count))
            return false;
        if (place->count == last.count &&
            memcmp(list->cpus.values + place->first, list->cpus.values + last.first,
                   last.count * sizeof *list->cpus.values) == 0) {
            memmove(place, place + 1, (--list->count - i) * sizeof *place);
            break;
        }
    }
    return kmp_place_list_add_cost(list, list->count);
}

static bool scan_explicit_places(const char **cursor, struct kmp_place_list *list)
{
    do {
        struct interval interval;
        bool is_exclusion = kmp_scan_char(cursor, '!');
        if (!scan_place(cursor, list))
            return false;
        if (is_exclusion ? !exclude_last_place(list)
                         : !scan_optional_interval(cursor, &interval) ||
                               !replicate_last_place(list, interval))
            return false;
    } while (kmp_scan_char(cursor, ','));
    return true;
}

/* Scans the suffix of an abstract name: nothing, "(length)" or "(length:stride)". */
static bool scan_abstract_interval(const char **cursor, struct interval *interval)
{
    *interval = (struct interval){KMP_MAX_PLACES, 1};
    return !kmp_scan_char(cursor, '(') ||
           (scan_interval(cursor, interval) && interval->stride >= 1 && kmp_scan_char(cursor, ')'));
}

static bool add_unit_places(const struct kmp_topology *topology, enum kmp_topology_level level,
                            struct interval interval, struct kmp_place_list *list)
{
    uint32_t first = 0;
    for (int64_t unit = 0; first < topology->count && list->count < interval.length; unit++) {
        uint32_t end = kmp_topology_get_unit_end(topology, level, first);
        if (unit % interval.stride == 0 && !kmp_place_list_add_range(list, topology, first, end))
            return false;
        first = end;
    }
    return true;
}

/* Scans what follows the name of a level, including the attribute of "cores:intel_atom". */
static bool scan_level_places(const char **cursor, const struct kmp_topology *topology,
                              enum kmp_topology_level level, struct kmp_place_list *list)
{
    struct kmp_core_filter filter = {};
    struct interval interval;
    if ((level == KMP_LEVEL_CORE && kmp_scan_char(cursor, ':') &&
         !kmp_topology_scan_filter(cursor, &filter)) ||
        !scan_abstract_interval(cursor, &interval))
        return false;
    if (kmp_place_list_resolve_attribute(list, topology, filter.attribute) == KMP_ATTRIBUTE_NONE)
        return add_unit_places(topology, level, interval, list);
    struct kmp_topology selected = kmp_topology_filter_cpus(topology, filter);
    bool valid = add_unit_places(&selected, level, interval, list);
    free(selected.cpus);
    return valid;
}

/* Scans what follows core_types or core_effs, and adds a place for each value of `attribute`. */
static bool scan_attribute_places(const char **cursor, const struct kmp_topology *topology,
                                  enum kmp_core_attribute attribute, struct kmp_place_list *list)
{
    struct interval interval;
    if (!scan_abstract_interval(cursor, &interval))
        return false;
    if (kmp_place_list_resolve_attribute(list, topology, attribute) == KMP_ATTRIBUTE_NONE)
        return add_unit_places(topology, KMP_LEVEL_CORE, interval, list);
    bool is_visited[UINT8_MAX + 1] = {};
    for (uint32_t i = 0, value_count = 0; i < topology->count && list->count < interval.length;
         i++) {
        uint8_t value = topology->cpus[i].attributes[attribute];
        if (!is_visited[value] && value_count++ % interval.stride == 0 &&
            !(kmp_place_list_add_matching_cpus(list, topology, attribute, i) &&
              kmp_place_list_finish_place(list)))
            return false;
        is_visited[value] = true;
    }
    return true;
}

bool kmp_place_list_parse_omp_places(const char *text, const struct kmp_topology *topology,
                                     struct kmp_place_list *list)
{
    enum kmp_core_attribute attribute;
    enum kmp_topology_level level;
    bool valid;
    if (kmp_topology_scan_attribute(&text, &attribute))
        valid = scan_attribute_places(&text, topology, attribute, list);
    else if (kmp_topology_scan_level(&text, &level))
        valid = scan_level_places(&text, topology, level, list);
    else
        valid = scan_explicit_places(&text, list);
    return valid && kmp_scan_end(text);
}

/* Scans the optional suffix of a CPU number: "-last" or "-last:stride". */
static bool scan_range(const char **cursor, struct kmp_place_list *list)
{
    if (!kmp_scan_char(cursor, '-'))
        return true;
    struct kmp_place place = list->places[list->count - 1];
    int64_t last, stride = 1;
    if (place.count != 1 || !scan_number(cursor, 0, &last) ||
        (kmp_scan_char(cursor, ':') && !scan_number(cursor, INT32_MIN, &stride)))
        return false;
    int64_t distance = last - list->cpus.values[place.first];
    return stride != 0 && distance * stride >= 0 &&
           replicate_last_place(list, (struct interval){distance / stride + 1, stride});
}

bool kmp_place_list_scan_cpus(const char **cursor, struct kmp_place_list *list)
{
    do {
        if (!scan_place(cursor, list) || !scan_range(cursor, list))
            return false;
    } while (kmp_scan_char(cursor, ',') ||
             (!kmp_scan_end(*cursor) && *kmp_skip_spaces(*cursor) != ']'));
    return true;
}

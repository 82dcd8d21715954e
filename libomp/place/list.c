#include "place/list.h"

#include "base/heap.h"

#include <stdio.h>
#include <stdlib.h>

#define STRINGIFY(text) #text
#define STRINGIFY_VALUE(macro) STRINGIFY(macro)

static constexpr uint32_t INITIAL_CAPACITY = 16;

static bool fail_with_limit(struct kmp_place_list *list, const char *exceeded_limit)
{
    list->exceeded_limit = exceeded_limit;
    return false;
}

static void *reserve_element(void *array, uint32_t count, uint32_t *capacity, size_t element_size)
{
    if (count < *capacity)
        return array;
    *capacity = KMP_MAX(2 * count, INITIAL_CAPACITY);
    return kmp_heap_reallocate(array, *capacity, element_size);
}

bool kmp_place_list_add_cost(struct kmp_place_list *list, uint32_t cost)
{
    list->cost += cost;
    return list->cost <= KMP_MAX_LISTED_CPUS ||
           fail_with_limit(list, "within the limit of " STRINGIFY_VALUE(
                                     KMP_MAX_LISTED_CPUS) " CPUs in all places");
}

bool kmp_place_list_add_cpu(struct kmp_place_list *list, int64_t cpu)
{
    struct kmp_cpu_array *cpus = &list->cpus;
    if (cpu < 0 || cpu >= KMP_MAX_CPUS)
        return fail_with_limit(
            list, "made of CPU numbers from 0 to below " STRINGIFY_VALUE(KMP_MAX_CPUS));
    cpus->values =
        reserve_element(cpus->values, cpus->count, &cpus->capacity, sizeof *cpus->values);
    cpus->values[cpus->count++] = (uint32_t)cpu;
    return kmp_place_list_add_cost(list, 1);
}

static int compare_cpu_numbers(const void *left, const void *right)
{
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

bool kmp_place_list_finish_place(struct kmp_place_list *list)
{
    if (list->count == KMP_MAX_PLACES)
        return fail_with_limit(list,
                               "within the limit of " STRINGIFY_VALUE(KMP_MAX_PLACES) " places");
    uint32_t added_count = list->cpus.count - list->pending_start;
    struct kmp_place place = {list->pending_start, 0};
    if (added_count) {
        uint32_t *cpus = list->cpus.values + list->pending_start;
        qsort(cpus, added_count, sizeof *cpus, compare_cpu_numbers);
        for (uint32_t i = 0; i < added_count; i++)
            if (i == 0 || cpus[i] != cpus[i - 1])
                cpus[place.count++] = cpus[i];
    }
    list->places = reserve_element(list->places, list->count, &list->capacity, sizeof place);
    list->places[list->count++] = place;
    list->pending_start = list->cpus.count = place.first + place.count;
    return true;
}

bool kmp_place_list_add_range(struct kmp_place_list *list, const struct kmp_topology *topology,
                              uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        if (!kmp_place_list_add_cpu(list, topology->cpus[i].number))
            return false;
    return kmp_place_list_finish_place(list);
}

bool kmp_place_list_add_matching_cpus(struct kmp_place_list *list,
                                      const struct kmp_topology *topology,
                                      enum kmp_core_attribute attribute, uint32_t index)
{
    struct kmp_core_filter filter = {attribute, topology->cpus[index].attributes[attribute]};
    for (uint32_t i = 0; i < topology->count; i++)
        if (kmp_topology_is_selected(&topology->cpus[i], filter) &&
            !kmp_place_list_add_cpu(list, topology->cpus[i].number))
            return false;
    return true;
}

enum kmp_core_attribute kmp_place_list_resolve_attribute(struct kmp_place_list *list,
                                                         const struct kmp_topology *topology,
                                                         enum kmp_core_attribute attribute)
{
    if (attribute == KMP_ATTRIBUTE_NONE || kmp_topology_has_attribute(topology, attribute))
        return attribute;
    list->ignores_attribute = true;
    return KMP_ATTRIBUTE_NONE;
}

void kmp_place_list_restrict(struct kmp_place_list *list, const struct kmp_topology *topology)
{
    struct kmp_mask usable = {};
    for (uint32_t i = 0; i < topology->count; i++)
        kmp_port_add_mask_cpu(&usable, topology->cpus[i].number);
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        struct kmp_place old = list->places[i], place = {old.first, 0};
        for (uint32_t k = old.first; k < old.first + old.count; k++)
            if (kmp_mask_has_cpu(usable, list->cpus.values[k]))
                list->cpus.values[place.first + place.count++] = list->cpus.values[k];
        if (place.count)
            list->places[kept_count++] = place;
    }
    list->count = kept_count;
    free(usable.bits);
}

char *kmp_place_list_format(const struct kmp_place_list *list)
{
    /* A range "first:length" is never longer than the space reserved for its CPUs. */
    char *text = kmp_heap_allocate_zeroed((size_t)list->cpus.count + 1, sizeof ",{4294967295}");
    char *end = text;
    for (uint32_t i = 0; i < list->count; i++) {
        const uint32_t *cpus = list->cpus.values + list->places[i].first;
        uint32_t count = list->places[i].count, run_length;
        end += sprintf(end, i ? ",{" : "{");
        for (uint32_t k = 0; k < count; k += run_length) {
            for (run_length = 1;
                 k + run_length < count && cpus[k + run_length] == cpus[k] + run_length;)
                run_length++;
            end += sprintf(end, k ? ",%u" : "%u", (unsigned)cpus[k]);
            if (run_length > 1)
                end += sprintf(end, ":%u", (unsigned)run_length);
        }
        end += sprintf(end, "}");
    }
    return text;
}

void kmp_place_list_clear(struct kmp_place_list *list)
{
    free(list->places);
    free(list->cpus.values);
    *list = (struct kmp_place_list){};
}

#include "api/affinity.h"

#include "lifecycle/lifecycle.h"
#include "place/format.h"
#include "team/team.h"

int kmp_api_get_num_places(void)
{
    (void)kmp_get_self();
    return (int)kmp_place_get_count();
}

static uint32_t get_place_cpus(int place, const uint32_t **cpus)
{
    return place >= 0 && place < kmp_api_get_num_places() ? kmp_place_get_cpus(place, cpus) : 0;
}

int kmp_api_get_place_num_procs(int place)
{
    const uint32_t *cpus;
    return (int)get_place_cpus(place, &cpus);
}

void kmp_api_get_place_proc_ids(int place, int *ids)
{
    const uint32_t *cpus = nullptr;
    for (uint32_t i = 0, count = get_place_cpus(place, &cpus); i < count; i++)
        ids[i] = (int)cpus[i];
}

int kmp_api_get_place_num(void)
{
    return kmp_get_self()->member->placement.place;
}

int kmp_api_get_partition_num_places(void)
{
    return (int)kmp_get_self()->member->placement.count;
}

void kmp_api_get_partition_place_nums(int *places)
{
    struct kmp_placement placement = kmp_get_self()->member->placement;
    for (uint32_t i = 0; i < placement.count; i++)
        places[i] = (int)(placement.first + i);
}

void kmp_api_set_affinity_format(const char *format, size_t length)
{
    (void)kmp_get_self();
    kmp_format_set(format, length);
}

size_t kmp_api_get_affinity_format(char *buffer, size_t size)
{
    (void)kmp_get_self();
    struct kmp_text_buffer output = {buffer, buffer ? size : 0, 0};
    kmp_format_get(&output);
    return output.length;
}

void kmp_api_display_affinity(const char *format, size_t length,
                              const struct kmp_abi_policy *policy)
{
    struct kmp_position position = kmp_team_get_position(kmp_get_self());
    kmp_format_display(format, length, &position, policy->displays_affinity_on_stdout);
}

size_t kmp_api_capture_affinity(char *buffer, size_t size, const char *format, size_t length)
{
    struct kmp_position position = kmp_team_get_position(kmp_get_self());
    struct kmp_text_buffer output = {buffer, buffer ? size : 0, 0};
    kmp_format_expand(&output, format, length, &position);
    return output.length;
}

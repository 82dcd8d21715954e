#include "maps.h"

#include "device/failure.h"

constexpr unsigned DIRECTION_MASK = GOMP_MAP_TO | GOMP_MAP_FROM;

static_assert((int)GOMP_MAP_TO == (int)KMP_MAP_TO && (int)GOMP_MAP_FROM == (int)KMP_MAP_FROM);

static const struct decoded_kind {
    enum gomp_map_kind code;
    enum kmp_map_kind kind;
    uint8_t flags;
} special_kinds[] = {
    {GOMP_MAP_VALUE, KMP_MAP_VALUE, 0},
    {GOMP_MAP_ZERO_LENGTH, KMP_MAP_LOOKUP, 0},
    {GOMP_MAP_FIRSTPRIVATE, KMP_MAP_PRIVATE, 0},
    {GOMP_MAP_POINTER, KMP_MAP_POINTER, 0},
    {GOMP_MAP_DESCRIPTOR, KMP_MAP_DESCRIPTOR, KMP_MAP_TO},
    {GOMP_MAP_PRESENT, KMP_MAP_DATA, KMP_MAP_PRESENT},
    {GOMP_MAP_DELETE, KMP_MAP_DATA, KMP_MAP_DELETE},
    {GOMP_MAP_DEVICE_POINTER, KMP_MAP_DATA, KMP_MAP_TO},
    {GOMP_MAP_IF_PRESENT, KMP_MAP_DATA, KMP_MAP_OPTIONAL},
    {GOMP_MAP_USE_DEVICE, KMP_MAP_USE_DEVICE, 0},
    {GOMP_MAP_USE_DEVICE_IF_PRESENT, KMP_MAP_USE_DEVICE, KMP_MAP_OPTIONAL},
    {GOMP_MAP_RELEASE, KMP_MAP_DATA, 0},
    {GOMP_MAP_STRUCT, KMP_MAP_STRUCT, 0},
    {GOMP_MAP_UNORDERED_STRUCT, KMP_MAP_STRUCT, 0},
    {GOMP_MAP_ALWAYS_POINTER, KMP_MAP_ALWAYS_POINTER, 0},
    {GOMP_MAP_ZERO_LENGTH_POINTER, KMP_MAP_POINTER, KMP_MAP_OPTIONAL},
    {GOMP_MAP_DELETE_ZERO_LENGTH, KMP_MAP_LOOKUP, KMP_MAP_DELETE},
    {GOMP_MAP_ATTACH, KMP_MAP_ATTACH, 0},
    {GOMP_MAP_ATTACH_ZERO_LENGTH, KMP_MAP_ATTACH, KMP_MAP_OPTIONAL},
    {GOMP_MAP_DETACH, KMP_MAP_ATTACH, 0},
    {GOMP_MAP_FORCE_DETACH, KMP_MAP_ATTACH, KMP_MAP_DELETE},
};

/* OpenACC uses GOMP_MAP_FORCE for `finalize`, and for an update without `if_present`. */
static uint8_t decode_force(enum kmp_target_action action)
{
    if (action == KMP_TARGET_UPDATE)
        return KMP_MAP_PRESENT;
    return action == KMP_TARGET_EXIT_DATA ? KMP_MAP_DELETE : 0;
}

static struct decoded_kind decode_kind(enum gomp_map_kind code, enum kmp_target_action action)
{
    uint8_t direction = code & DIRECTION_MASK;
    unsigned modifier = code & ~DIRECTION_MASK;
    if (modifier == GOMP_MAP_ALLOC)
        return (struct decoded_kind){code, KMP_MAP_DATA, direction};
    if (modifier == GOMP_MAP_IMPLICIT)
        return (struct decoded_kind){code, KMP_MAP_DATA, direction | KMP_MAP_IMPLICIT};
    if (modifier == GOMP_MAP_FORCE)
        return (struct decoded_kind){code, KMP_MAP_DATA, direction | decode_force(action)};
    if (modifier == GOMP_MAP_ALWAYS && direction)
        return (struct decoded_kind){code, KMP_MAP_DATA, direction | KMP_MAP_ALWAYS};
    if (modifier == GOMP_MAP_ALWAYS_PRESENT)
        return (struct decoded_kind){code, KMP_MAP_DATA,
                                     direction | KMP_MAP_ALWAYS | KMP_MAP_PRESENT};
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(special_kinds); i++)
        if (special_kinds[i].code == code)
            return special_kinds[i];
    kmp_device_fail("the map kind 0x%02x is not implemented", code);
}

size_t gomp_find_private_descriptor(const struct gomp_maps *maps, size_t index)
{
    if (index == 0 || index >= maps->count || gomp_get_map_kind(maps, index) != GOMP_MAP_ATTACH ||
        gomp_get_map_kind(maps, index - 1) != GOMP_MAP_FIRSTPRIVATE || !maps->addresses[index - 1])
        return SIZE_MAX;
    size_t descriptor_index =
        ((uintptr_t)maps->addresses[index] - (uintptr_t)maps->addresses) / sizeof(void *);
    return descriptor_index < index - 1 ? descriptor_index : SIZE_MAX;
}

static struct kmp_map decode_map(const struct gomp_maps *maps, size_t index,
                                 enum kmp_target_action action)
{
    struct decoded_kind decoded = decode_kind(gomp_get_map_kind(maps, index), action);
    struct kmp_map map = {.host = maps->addresses[index],
                          .size = maps->sizes[index],
                          .kind = decoded.kind,
                          .flags = decoded.flags,
                          .alignment_shift = gomp_get_alignment_shift(maps, index)};
    if (map.kind == KMP_MAP_POINTER || map.kind == KMP_MAP_ALWAYS_POINTER ||
        map.kind == KMP_MAP_ATTACH) {
        map.bias = map.size;
        map.size = gomp_find_private_descriptor(maps, index);
        if (map.size == SIZE_MAX)
            map.size = sizeof(void *);
        else
            map.kind = KMP_MAP_PRIVATE_POINTER;
    }
    return map;
}

/* gfortran passes an array in a deviceptr clause with its own size, and then the pointer to it. */
static void decode_device_array(struct kmp_map *array, const struct kmp_map *end)
{
    struct kmp_map *pointer = array + 1;
    array->kind = KMP_MAP_VALUE;
    if (pointer < end && pointer->kind == KMP_MAP_POINTER && pointer->bias == 0 &&
        *(char **)(void *)pointer->host == array->host) {
        pointer->kind = KMP_MAP_DATA;
        pointer->flags = KMP_MAP_TO;
    }
}

struct kmp_target *gomp_create_target(struct kmp_device *device, enum kmp_target_action action,
                                      const struct gomp_maps *maps, struct kmp_call_site site)
{
    struct kmp_target *target = kmp_target_create(device, action, maps->count, site);
    for (size_t i = maps->count; i-- > 0;) {
        target->maps[i] = decode_map(maps, i, action);
        if (gomp_get_map_kind(maps, i) == GOMP_MAP_DEVICE_POINTER &&
            maps->sizes[i] != sizeof(void *))
            decode_device_array(&target->maps[i], target->maps + maps->count);
    }
    return target;
}

void gomp_begin_data(struct kmp_target *target, const struct gomp_maps *maps)
{
    kmp_target_run(target);
    for (size_t i = 0; i < maps->count; i++)
        if (target->maps[i].kind == KMP_MAP_USE_DEVICE)
            maps->addresses[i] = target->maps[i].address;
}

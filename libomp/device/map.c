/* Entry to a construct: its items are mapped in one pass, in the order of the list. GCC's tests
 * match the messages. */
#include "device/map.h"

#include "device/failure.h"
#include "device/image.h"
#include "device/mapping.h"
#include "device/pool.h"
#include "device/queue.h"

#include <string.h>

/* `size` bytes of device memory, with a reference to their storage. */
struct allocation {
    char *address;
    struct kmp_storage *storage;
};

static size_t get_alignment(const struct kmp_map *map)
{
    return (size_t)1 << map->alignment_shift;
}

static char *read_pointer(const char *host)
{
    char *value;
    memcpy((void *)&value, host, sizeof value);
    return value;
}

/* The range from the first to the last mapped member of a struct. */
static struct kmp_interval get_member_span(const struct kmp_map *map)
{
    struct kmp_interval span = {.start = UINTPTR_MAX};
    for (const struct kmp_map *member = map + 1; member <= map + map->size; member++) {
        span.start = KMP_MIN(span.start, (uintptr_t)member->host);
        span.end = KMP_MAX(span.end, (uintptr_t)member->host + member->size);
    }
    return span;
}

static size_t get_argument_size(const struct kmp_target *target)
{
    return target->action == KMP_TARGET_REGION ? target->map_count * sizeof(void *) : 0;
}

/* An upper bound for the arguments and the small items that are not yet mapped. */
static size_t compute_block_capacity(const struct kmp_target *target)
{
    size_t capacity = get_argument_size(target);
    for (const struct kmp_map *map = target->maps; map < target->maps + target->map_count; map++) {
        size_t size = map->size;
        if (map->kind == KMP_MAP_STRUCT) {
            struct kmp_interval span = get_member_span(map);
            size = kmp_interval_get_size(&span);
        } else if (map->kind != KMP_MAP_PRIVATE && map->kind != KMP_MAP_DATA &&
                   map->kind != KMP_MAP_DESCRIPTOR && map->kind != KMP_MAP_POINTER) {
            continue;
        }
        if (size <= KMP_MAX_STAGED_SIZE && get_alignment(map) <= KMP_GPU_ALIGNMENT)
            capacity += size + get_alignment(map) - 1;
    }
    return KMP_MAX(KMP_MIN(capacity, KMP_MAX_BLOCK_SIZE), get_argument_size(target));
}

/* Dynamic mappings have no block: the last of them would keep all of it allocated. */
static void open_block(struct kmp_target *target)
{
    if (target->block.storage || target->action == KMP_TARGET_ENTER_DATA)
        return;
    target->block.capacity = compute_block_capacity(target);
    target->block.storage =
        kmp_storage_allocate(target->device, target->block.capacity, "a construct's small items");
    /* Under an observer, others may use the staging buffer between the phases. */
    if (!target->observer)
        target->block.mirror = kmp_queue_try_stage(target->queue, target->block.capacity);
    target->block.used_size = get_argument_size(target);
}

/* The address is `offset` bytes after a multiple of `alignment`. */
static struct allocation allocate(struct kmp_target *target, size_t size, size_t alignment,
                                  size_t offset)
{
    if (size <= KMP_MAX_STAGED_SIZE && alignment <= KMP_GPU_ALIGNMENT) {
        open_block(target);
        size_t start =
            target->block.used_size + ((offset - target->block.used_size) & (alignment - 1));
        if (target->block.storage && start + size <= target->block.capacity) {
            target->block.used_size = start + size;
            target->block.storage->reference_count++;
            return (struct allocation){target->block.storage->address + start,
                                       target->block.storage};
        }
    }
    offset &= alignment - 1;
    size_t padding = offset + (alignment > KMP_GPU_ALIGNMENT ? alignment : 0);
    struct kmp_storage *storage = kmp_storage_allocate(
        target->device, size > SIZE_MAX - padding ? SIZE_MAX : size + padding, "a mapped item");
    return (struct allocation){(char *)kmp_align_pointer(storage->address, alignment) + offset,
                               storage};
}

static bool is_structured(const struct kmp_target *target)
{
    return target->action != KMP_TARGET_ENTER_DATA;
}

/* A construct adds one reference to a group, however many items name it. OpenACC's `enter data`
 * adds one for each item. */
static void add_reference(struct kmp_target *target, struct kmp_map *map,
                          struct kmp_mapping *mapping)
{
    struct kmp_mapping *leader = mapping->leader;
    bool is_counted = leader->visit_serial == target->device->visit_serial;
    if (target->is_openacc && !is_structured(target)) {
        leader->dynamic_count++;
        is_counted = false;
    }
    leader->reference_count += !is_counted;
    leader->visit_serial = target->device->visit_serial;
    leader->holder_count += is_structured(target);
    map->mapping = mapping;
    map->address = kmp_mapping_translate(mapping, map->host);
}

static void use_mapping(struct kmp_target *target, struct kmp_map *map, struct kmp_mapping *mapping)
{
    kmp_mapping_synchronize(target, mapping);
    add_reference(target, map, mapping);
    if (!kmp_interval_contains(&mapping->host, map->host, map->size)) {
        struct kmp_interval item = {.start = (uintptr_t)map->host,
                                    .end = (uintptr_t)map->host + map->size};
        size_t mapped_size = kmp_interval_get_size(&mapping->host);
        if (target->is_openacc && !is_structured(target))
            kmp_device_fail("[%p,+%zu] not mapped, but overlaps [%p,+%zu]", (void *)map->host,
                            map->size, (void *)mapping->host.start, mapped_size);
        if (!(map->flags & KMP_MAP_IMPLICIT) ||
            !kmp_interval_contains(&item, (char *)mapping->host.start, mapped_size))
            kmp_device_fail("Trying to map into device [%p..%p) object when [%p..%p) is already "
                            "mapped",
                            (void *)item.start, (void *)item.end, (void *)mapping->host.start,
                            (void *)mapping->host.end);
        map->host = (char *)mapping->host.start;
        map->size = mapped_size;
    }
    if (map->flags & KMP_MAP_ALWAYS && map->flags & KMP_MAP_TO)
        kmp_mapping_upload(target, mapping, map->host, map->size);
}

/* `leader` is nullptr unless the item joins a group. */
static void create_mapping(struct kmp_target *target, struct kmp_map *map,
                           struct allocation allocation, struct kmp_mapping *leader)
{
    struct kmp_mapping *mapping =
        kmp_mapping_create(target, map->host, map->size, allocation.address, allocation.storage,
                           KMP_MAPPED_BY_CONSTRUCT);
    if (leader) {
        mapping->leader = leader;
        mapping->next_member = leader->next_member;
        leader->next_member = mapping;
    }
    add_reference(target, map, mapping);
    if (map->flags & KMP_MAP_TO)
        kmp_mapping_upload(target, mapping, map->host, map->size);
    if (target->action != KMP_TARGET_REGION || !(map->flags & KMP_MAP_FROM) ||
        allocation.storage != target->block.storage || !target->block.mirror)
        return;
    size_t start = (size_t)(allocation.address - allocation.storage->address);
    mapping->is_private = true;
    target->block.fetched_start =
        target->block.fetched_end ? KMP_MIN(target->block.fetched_start, start) : start;
    target->block.fetched_end = KMP_MAX(target->block.fetched_end, start + map->size);
}

void kmp_map_require_optional(const struct kmp_target *target, const struct kmp_map *map)
{
    if (!(map->flags & KMP_MAP_PRESENT))
        return;
    if (target->is_openacc)
        kmp_device_fail("present clause: !acc_is_present(%p, %zu (0x%zx))", (void *)map->host,
                        map->size, map->size);
    kmp_device_fail("present clause: not present on the device (addr: %p, size: %zu (0x%zx), dev: "
                    "%d)",
                    (void *)map->host, map->size, map->size, target->device->number);
}

/* Returns whether it created a mapping. An item without one keeps its host address. */
static bool map_data(struct kmp_target *target, struct kmp_map *map)
{
    struct kmp_mapping *mapping = kmp_mapping_find(target->device, map->host, map->size);
    if (mapping) {
        use_mapping(target, map, mapping);
        return false;
    }
    if (!map->size || (map->kind == KMP_MAP_DATA && map->flags & KMP_MAP_OPTIONAL))
        return false;
    kmp_map_require_optional(target, map);
    create_mapping(target, map, allocate(target, map->size, get_alignment(map), 0), nullptr);
    return true;
}

/* The mapping that contains or ends at `host`. */
static struct kmp_mapping *find_adjacent(struct kmp_target *target, uintptr_t host)
{
    struct kmp_mapping *mapping = kmp_mapping_find(target->device, (char *)host, 1);
    mapping = mapping ? mapping : kmp_mapping_find(target->device, (char *)(host - 1), 1);
    if (mapping)
        kmp_mapping_synchronize(target, mapping);
    return mapping;
}

/* OpenMP 5.2 keeps a pointer to unmapped data, where earlier versions set it to null. */
static char *get_unmapped_value(char *value)
{
    return kmp_image_keeps_unmapped_pointers() ? value : nullptr;
}

/* Whether an item before `map` names `section` and has no mapping, as an empty array does. */
static bool is_absent_item(const struct kmp_target *target, const struct kmp_map *map,
                           uintptr_t section)
{
    while (map-- > target->maps)
        if (map->kind == KMP_MAP_DATA && !map->mapping && (uintptr_t)map->host == section)
            return true;
    return false;
}

static char *translate_pointer(struct kmp_target *target, const struct kmp_map *map)
{
    char *value = read_pointer(map->host);
    if (!value)
        return nullptr;
    uintptr_t section = (uintptr_t)value + map->bias;
    /* A zero-length section just after a mapping does not belong to it. */
    bool is_exact = map->kind == KMP_MAP_ATTACH && map->flags & KMP_MAP_OPTIONAL;
    struct kmp_mapping *mapping = find_adjacent(target, section);
    if (mapping && (!is_exact || section < mapping->host.end))
        return kmp_mapping_translate(mapping, value);
    if (map->flags & KMP_MAP_OPTIONAL)
        return get_unmapped_value(value);
    if (!is_absent_item(target, map, section))
        kmp_device_fail("pointer target not mapped for %s: the pointer at %p refers to %p",
                        map->kind == KMP_MAP_ATTACH ? "attach" : "an array section",
                        (void *)map->host, (void *)section);
    return value;
}

static bool is_inner_pointer(const struct kmp_map *descriptor, const struct kmp_map *map)
{
    return (map->kind == KMP_MAP_POINTER || map->kind == KMP_MAP_ALWAYS_POINTER) &&
           (uintptr_t)map->host - (uintptr_t)descriptor->host < descriptor->size;
}

/* A descriptor that is already mapped is written again if its array may have changed. Returns the
 * last item that it used. */
static struct kmp_map *map_descriptor(struct kmp_target *target, struct kmp_map *descriptor)
{
    bool is_new = map_data(target, descriptor), is_outdated = false;
    struct kmp_mapping *mapping = descriptor->mapping;
    struct kmp_map *last = descriptor;
    if (!mapping)
        return last;
    while (last + 1 < target->maps + target->map_count && is_inner_pointer(descriptor, last + 1)) {
        last++;
        is_outdated |= last->kind == KMP_MAP_ALWAYS_POINTER ||
                       (mapping->has_null_pointer && read_pointer(last->host));
    }
    if (is_outdated && !is_new)
        kmp_mapping_upload(target, mapping, descriptor->host, descriptor->size);
    if (is_new || is_outdated)
        mapping->has_null_pointer = mapping->origin != KMP_MAPPED_BY_CONSTRUCT;
    for (struct kmp_map *pointer = descriptor + 1; pointer <= last; pointer++) {
        add_reference(target, pointer, mapping);
        if (is_new || is_outdated) {
            char *value = translate_pointer(target, pointer);
            mapping->has_null_pointer |= !value;
            kmp_mapping_set_pointer(target, mapping, pointer->host, value);
        }
    }
    return last;
}

[[noreturn]] static void reject_member(const struct kmp_map *member)
{
    kmp_device_fail("Trying to map into device [%p..%p) structure element when other mapped "
                    "elements from the same structure weren't mapped together with it",
                    (void *)member->host, (void *)(member->host + member->size));
}

/* The members keep their offsets, so that the kernel can address them from the struct's base. */
static void map_struct(struct kmp_target *target, struct kmp_map *map)
{
    struct kmp_interval span = get_member_span(map);
    uintptr_t base = (uintptr_t)map->host;
    struct kmp_mapping *existing = kmp_mapping_find(target->device, map->host, span.end - base);
    struct kmp_mapping *leader = nullptr;
    struct allocation whole = {};
    if (existing) {
        map->address = kmp_mapping_translate(existing, map->host);
    } else {
        whole =
            allocate(target, kmp_interval_get_size(&span), get_alignment(map), span.start - base);
        map->address = (char *)((uintptr_t)whole.address - (span.start - base));
    }
    for (struct kmp_map *member = map + 1; member <= map + map->size; member++) {
        member->address = (char *)((uintptr_t)map->address + ((uintptr_t)member->host - base));
        struct kmp_mapping *mapping = kmp_mapping_find(target->device, member->host, member->size);
        if (mapping && kmp_mapping_translate(mapping, member->host) == member->address) {
            use_mapping(target, member, mapping);
        } else if (member->size) {
            kmp_map_require_optional(target, member);
            if (existing || mapping)
                reject_member(member);
            whole.storage->reference_count++;
            create_mapping(target, member, (struct allocation){member->address, whole.storage},
                           leader);
            leader = target->is_openacc ? nullptr : member->mapping->leader;
        }
    }
    kmp_queue_release_storage(target, whole.storage);
}

static void map_private(struct kmp_target *target, struct kmp_map *map)
{
    struct allocation copy = allocate(target, map->size, get_alignment(map), 0);
    if (copy.storage == target->block.storage) {
        copy.storage->reference_count--;
    } else {
        copy.storage->next = target->private_storage;
        target->private_storage = copy.storage;
    }
    map->address = copy.address;
    if (map->size)
        kmp_queue_upload(target, copy.address, map->host, map->size);
}

static void map_attach(struct kmp_target *target, struct kmp_map *map)
{
    struct kmp_mapping *mapping = kmp_mapping_find(target->device, map->host, sizeof(void *));
    if (!mapping && !target->is_openacc)
        return;
    if (!mapping || !kmp_interval_contains(&mapping->host, map->host, sizeof(void *)))
        kmp_device_fail("struct not mapped for attach: the pointer at %p is not on the device",
                        (void *)map->host);
    kmp_mapping_synchronize(target, mapping);
    mapping->leader->holder_count += is_structured(target);
    map->mapping = mapping;
    map->address = kmp_mapping_translate(mapping, map->host);
    /* A pointer that is attached stays so, even if only another section of its target is mapped. */
    char *section = (char *)((uintptr_t)read_pointer(map->host) + map->bias);
    if (kmp_mapping_find(target->device, section, 1) ||
        !kmp_mapping_try_add_attachment(mapping, map->host))
        kmp_mapping_attach(target, mapping, map->host, translate_pointer(target, map));
}

void kmp_map_set_always_pointer(struct kmp_target *target, struct kmp_map *map)
{
    struct kmp_mapping *mapping = kmp_mapping_find(target->device, map->host, sizeof(void *));
    if (!mapping || !kmp_interval_contains(&mapping->host, map->host, sizeof(void *)))
        kmp_device_fail("always pointer not mapped: the pointer at %p is not on the device",
                        (void *)map->host);
    uintptr_t section = map > target->maps ? (uintptr_t)map[-1].address : 0;
    kmp_mapping_synchronize(target, mapping);
    kmp_mapping_set_pointer(target, mapping, map->host,
                            (void *)(section ? section - map->bias : 0));
    map->address = kmp_mapping_translate(mapping, map->host);
}

/* Returns the last item that it used. */
static struct kmp_map *map_item(struct kmp_target *target, struct kmp_map *map)
{
    struct kmp_mapping *mapping;
    switch (map->kind) {
    case KMP_MAP_DATA:
        (void)map_data(target, map);
        break;
    case KMP_MAP_DESCRIPTOR:
        return map_descriptor(target, map);
    case KMP_MAP_STRUCT:
        map_struct(target, map);
        return map + map->size;
    case KMP_MAP_LOOKUP:
        mapping = kmp_mapping_find(target->device, map->host, 1);
        if (mapping)
            use_mapping(target, map, mapping);
        else
            map->address = get_unmapped_value(map->host);
        break;
    case KMP_MAP_USE_DEVICE:
        mapping = find_adjacent(target, (uintptr_t)map->host);
        if (mapping)
            map->address = kmp_mapping_translate(mapping, map->host);
        else if (!(map->flags & KMP_MAP_OPTIONAL) &&
                 !is_absent_item(target, map, (uintptr_t)map->host))
            kmp_device_fail("use_device_ptr pointer wasn't mapped: %p", (void *)map->host);
        break;
    case KMP_MAP_VALUE:
        break;
    case KMP_MAP_PRIVATE:
        map_private(target, map);
        break;
    case KMP_MAP_POINTER:
        if (map_data(target, map))
            kmp_mapping_set_pointer(target, map->mapping, map->host,
                                    translate_pointer(target, map));
        break;
    case KMP_MAP_ALWAYS_POINTER:
        kmp_map_set_always_pointer(target, map);
        break;
    case KMP_MAP_ATTACH:
        map_attach(target, map);
        break;
    case KMP_MAP_PRIVATE_POINTER:
        kmp_queue_write(target, target->maps[map->size].address + map->bias,
                        (void *)&map[-1].address, sizeof(void *));
        break;
    }
    return map;
}

char *kmp_map_enter(struct kmp_target *target)
{
    struct kmp_map *end = target->maps + target->map_count;
    target->device->visit_serial++;
    if (get_argument_size(target))
        open_block(target);
    for (struct kmp_map *map = target->maps; map < end; map++) {
        map->address = map->host;
        if (map->host)
            map = map_item(target, map);
    }
    char *arguments = get_argument_size(target) ? target->block.storage->address : nullptr;
    for (size_t i = 0; arguments && i < target->map_count; i++)
        kmp_queue_write(target, arguments + i * sizeof(void *), (void *)&target->maps[i].address,
                        sizeof(void *));
    kmp_queue_flush_block(target);
    return arguments;
}

/* Exit from a construct, and updates. GCC's tests match the messages. */
#include "device/map.h"

#include "device/events.h"
#include "device/failure.h"
#include "device/mapping.h"
#include "device/queue.h"

#define FOR_EACH_MAP(map, target)                                                                  \
    for (struct kmp_map *map = (target)->maps; map < (target)->maps + (target)->map_count; map++)

/* Holds the mappings that the items of an `exit data` construct name. */
static void find_mappings(struct kmp_target *target)
{
    FOR_EACH_MAP(map, target)
    {
        if (map->kind == KMP_MAP_STRUCT || map->kind == KMP_MAP_ALWAYS_POINTER)
            continue;
        struct kmp_mapping *mapping = kmp_mapping_find(target->device, map->host,
                                                       map->kind == KMP_MAP_LOOKUP ? 1 : map->size);
        if (!mapping && map->kind == KMP_MAP_ATTACH && target->is_openacc)
            kmp_device_fail("struct not mapped for detach: the pointer at %p is not on the device",
                            (void *)map->host);
        if (!mapping)
            continue;
        if (!kmp_interval_contains(&mapping->host, map->host, map->size) &&
            (target->is_openacc || map->flags & KMP_MAP_FROM))
            kmp_device_fail("[%p,+%zu] outside mapped block [%p,+%zu]", (void *)map->host,
                            map->size, (void *)mapping->host.start,
                            kmp_interval_get_size(&mapping->host));
        kmp_mapping_synchronize(target, mapping);
        mapping->leader->holder_count++;
        map->mapping = mapping;
    }
}

/* The inverse of add_reference in map.c. */
static void drop_reference(struct kmp_target *target, const struct kmp_map *map)
{
    struct kmp_mapping *leader = map->mapping->leader;
    bool is_final = map->flags & KMP_MAP_DELETE;
    size_t count = leader->visit_serial != target->device->visit_serial;
    leader->visit_serial = target->device->visit_serial;
    if (target->is_openacc && target->action == KMP_TARGET_EXIT_DATA) {
        count = is_final ? leader->dynamic_count : leader->dynamic_count > 0;
        leader->dynamic_count -= count;
    } else if (is_final) {
        count = leader->reference_count;
    }
    leader->reference_count -= KMP_MIN(count, leader->reference_count);
}

static bool should_remove(const struct kmp_mapping *leader)
{
    return leader->reference_count == 0 && leader->origin == KMP_MAPPED_BY_CONSTRUCT &&
           !leader->is_removed;
}

/* OpenACC detaches before it copies back. OpenMP does not copy the pointer, and so detaches only in
 * a mapping that remains. */
static void detach_pointer(struct kmp_target *target, const struct kmp_map *map)
{
    if (!map->mapping->leader->is_removed &&
        !kmp_mapping_try_detach(target, map->mapping, map->host, map->flags & KMP_MAP_DELETE) &&
        target->is_openacc && target->action != KMP_TARGET_EXIT_DATA)
        kmp_device_fail("attach count underflow");
}

void kmp_map_exit(struct kmp_target *target)
{
    if (target->action == KMP_TARGET_EXIT_DATA) {
        find_mappings(target);
        KMP_IF_TOOL(kmp_device_on_maps(target));
    }
    target->device->visit_serial++;
    FOR_EACH_MAP(map, target)
    {
        if (map->mapping && map->kind != KMP_MAP_ATTACH)
            drop_reference(target, map);
        else if (map->mapping && target->is_openacc)
            detach_pointer(target, map);
    }
    FOR_EACH_MAP(map, target)
    {
        if (map->mapping && map->flags & KMP_MAP_FROM &&
            (map->flags & KMP_MAP_ALWAYS || should_remove(map->mapping->leader)))
            kmp_mapping_download(target, map->mapping, map->host, map->size);
    }
    /* With the lock held: once a mapping is removed, another thread may upload the host's copy. */
    if (target->queue->deliveries)
        kmp_queue_wait(target);
    FOR_EACH_MAP(map, target)
    {
        struct kmp_mapping *leader = map->mapping ? map->mapping->leader : nullptr;
        if (!leader)
            continue;
        if (should_remove(leader))
            kmp_mapping_remove(target, leader);
        if (map->kind == KMP_MAP_ATTACH && !target->is_openacc)
            detach_pointer(target, map);
        kmp_mapping_drop_holder(target, leader);
    }
    while (target->private_storage) {
        struct kmp_storage *storage = target->private_storage;
        target->private_storage = storage->next;
        kmp_queue_release_storage(target, storage);
    }
    kmp_queue_release_storage(target, target->block.storage);
    target->block = (typeof(target->block)){};
}

static void update_item(struct kmp_target *target, struct kmp_map *map)
{
    struct kmp_mapping *mapping = kmp_mapping_find(target->device, map->host, map->size);
    bool is_required = map->flags & KMP_MAP_PRESENT;
    if (!mapping && is_required && target->is_openacc)
        kmp_device_fail("[%p,%zu] is not mapped", (void *)map->host, map->size);
    if (!mapping) {
        kmp_map_require_optional(target, map);
        return;
    }
    if (!kmp_interval_contains(&mapping->host, map->host, map->size)) {
        if (target->is_openacc && !is_required)
            return;
        kmp_device_fail("Trying to update [%p..%p) object when only [%p..%p) is mapped",
                        (void *)map->host, (void *)(map->host + map->size),
                        (void *)mapping->host.start, (void *)mapping->host.end);
    }
    kmp_mapping_synchronize(target, mapping);
    map->address = kmp_mapping_translate(mapping, map->host);
    if (map->flags & KMP_MAP_TO)
        kmp_mapping_upload(target, mapping, map->host, map->size);
    if (map->flags & KMP_MAP_FROM)
        kmp_mapping_download(target, mapping, map->host, map->size);
}

void kmp_map_update(struct kmp_target *target)
{
    FOR_EACH_MAP(map, target)
    {
        if (map->kind == KMP_MAP_DATA && map->host && map->size)
            update_item(target, map);
        else if (map->kind == KMP_MAP_ALWAYS_POINTER && map > target->maps && map[-1].address &&
                 map[-1].flags & KMP_MAP_TO)
            kmp_map_set_always_pointer(target, map);
    }
}

/* Each event has two callbacks. The older one is dispatched only if the tool has not registered the
 * one whose name ends in _emi. */
#include "device/events.h"

#include "base/heap.h"
#include "device/device.h"
#include "device/mapping.h"
#include "lifecycle/lifecycle.h"
#include "ompt/devices.h"
#include "ompt/tool.h"

#include <stdlib.h>

#define HAS_CALLBACK(event) kmp_ompt_find_callback(ompt_callback_##event)

void kmp_device_on_initialize(struct kmp_device *device)
{
    kmp_ompt_initialize_device(device->number, device->properties.name, device, nullptr, nullptr);
}

void kmp_device_on_load(const struct kmp_device *device, const struct kmp_image *image,
                        uint64_t module_id)
{
    KMP_DISPATCH(device_load, device->number, nullptr, -1, nullptr, 0, (void *)image->code, nullptr,
                 module_id);
}

void kmp_device_on_unload(const struct kmp_device *device, uint64_t module_id)
{
    KMP_DISPATCH(device_unload, device->number, module_id);
}

void kmp_device_on_encounter(struct kmp_target *target)
{
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(kmp_get_self());
    if (!task)
        return;
    target->tool.encountering_data = &task->data;
    target->tool.id = kmp_ompt_get_unique_id();
    target->tool.codeptr = kmp_ompt_get_codeptr(task, target->site);
}

/* Returns nullptr outside a target task. */
static ompt_data_t *find_target_task_data(const struct kmp_target *target)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(kmp_get_self());
    return task && &task->data != target->tool.encountering_data ? &task->data : nullptr;
}

void kmp_device_on_target(struct kmp_target *target, ompt_scope_endpoint_t endpoint)
{
    static constexpr ompt_target_t KINDS[][2] = {
        [KMP_TARGET_REGION] = {ompt_target, ompt_target_nowait},
        [KMP_TARGET_BEGIN_DATA] = {ompt_target_enter_data},
        [KMP_TARGET_END_DATA] = {ompt_target_exit_data},
        [KMP_TARGET_ENTER_DATA] = {ompt_target_enter_data, ompt_target_enter_data_nowait},
        [KMP_TARGET_EXIT_DATA] = {ompt_target_exit_data, ompt_target_exit_data_nowait},
        [KMP_TARGET_UPDATE] = {ompt_target_update, ompt_target_update_nowait},
    };
    if (!target->tool.id)
        return;
    ompt_target_t kind = KINDS[target->action][target->nowait];
    if (HAS_CALLBACK(target_emi))
        KMP_DISPATCH(target_emi, kind, endpoint, target->device->number,
                     target->tool.encountering_data, find_target_task_data(target),
                     &target->tool.data, target->tool.codeptr);
    else
        KMP_DISPATCH(target, kind, endpoint, target->device->number, target->tool.encountering_data,
                     target->tool.id, target->tool.codeptr);
}

static unsigned get_map_flags(const struct kmp_target *target, const struct kmp_map *map)
{
    bool is_exit = target->action == KMP_TARGET_EXIT_DATA;
    unsigned flags = (map->flags & KMP_MAP_TO ? ompt_target_map_flag_to : 0U) |
                     (map->flags & KMP_MAP_FROM ? ompt_target_map_flag_from : 0U) |
                     (map->flags & KMP_MAP_DELETE ? ompt_target_map_flag_delete : 0U);
    if (!flags)
        flags = is_exit ? ompt_target_map_flag_release : ompt_target_map_flag_alloc;
    return flags | (map->flags & KMP_MAP_IMPLICIT ? ompt_target_map_flag_implicit : 0U) |
           (map->flags & KMP_MAP_ALWAYS ? ompt_target_map_flag_always : 0U) |
           (map->flags & KMP_MAP_PRESENT ? ompt_target_map_flag_present : 0U);
}

void kmp_device_on_maps(struct kmp_target *target)
{
    if (!target->tool.id || (!HAS_CALLBACK(target_map_emi) && !HAS_CALLBACK(target_map)))
        return;
    size_t capacity = target->map_count + 1;
    void **hosts = (void **)kmp_heap_allocate_zeroed(2 * capacity, sizeof(void *));
    void **addresses = hosts + capacity;
    size_t *sizes = kmp_heap_allocate_zeroed(capacity, sizeof *sizes);
    unsigned *flags = kmp_heap_allocate_zeroed(capacity, sizeof *flags), count = 0;
    for (const struct kmp_map *map = target->maps; map < target->maps + target->map_count; map++) {
        if (!map->mapping || map->kind == KMP_MAP_ATTACH)
            continue;
        hosts[count] = map->host;
        addresses[count] = kmp_mapping_translate(map->mapping, map->host);
        sizes[count] = map->size;
        flags[count++] = get_map_flags(target, map);
    }
    if (count && HAS_CALLBACK(target_map_emi))
        KMP_DISPATCH(target_map_emi, &target->tool.data, count, hosts, addresses, sizes, flags,
                     target->tool.codeptr);
    else if (count)
        KMP_DISPATCH(target_map, target->tool.id, count, hosts, addresses, sizes, flags,
                     target->tool.codeptr);
    free((void *)hosts);
    free(sizes);
    free(flags);
}

void kmp_device_on_submit(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                          int32_t team_count)
{
    if (!target->tool.id)
        return;
    if (endpoint == ompt_scope_begin)
        target->tool.submit_id = kmp_ompt_get_unique_id();
    if (HAS_CALLBACK(target_submit_emi))
        KMP_DISPATCH(target_submit_emi, endpoint, &target->tool.data, &target->tool.submit_id,
                     (unsigned)KMP_MAX(team_count, 0));
    else if (endpoint == ompt_scope_begin)
        KMP_DISPATCH(target_submit, target->tool.id, target->tool.submit_id,
                     (unsigned)KMP_MAX(team_count, 0));
}

void kmp_device_on_operation(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                             const struct kmp_data_operation *operation)
{
    bool is_routine = target->action == KMP_TARGET_ROUTINE;
    if (!target->tool.id)
        return;
    if (endpoint == ompt_scope_begin)
        target->tool.operation_id = kmp_ompt_get_unique_id();
    if (HAS_CALLBACK(target_data_op_emi))
        KMP_DISPATCH(target_data_op_emi, endpoint, find_target_task_data(target),
                     is_routine ? nullptr : &target->tool.data, &target->tool.operation_id,
                     operation->type, (void *)operation->source, operation->source_device,
                     (void *)operation->destination, operation->destination_device, operation->size,
                     target->tool.codeptr);
    else if (endpoint == ompt_scope_begin)
        KMP_DISPATCH(target_data_op, is_routine ? ompt_id_none : target->tool.id,
                     target->tool.operation_id, operation->type, (void *)operation->source,
                     operation->source_device, (void *)operation->destination,
                     operation->destination_device, operation->size, target->tool.codeptr);
}

static void report_from_host(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                             ompt_target_data_op_t type, const void *host, const char *address,
                             size_t size)
{
    kmp_device_on_operation(target, endpoint,
                            &(struct kmp_data_operation){type, host, address,
                                                         kmp_device_get_count(),
                                                         target->device->number, size});
}

void kmp_device_on_upload(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                          const void *host, const char *address, size_t size)
{
    report_from_host(target, endpoint, ompt_target_data_transfer_to_device, host, address, size);
}

void kmp_device_on_download(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                            const void *host, const char *address, size_t size)
{
    kmp_device_on_operation(target, endpoint,
                            &(struct kmp_data_operation){ompt_target_data_transfer_from_device,
                                                         address, host, target->device->number,
                                                         kmp_device_get_count(), size});
}

void kmp_device_on_allocation(struct kmp_target *target, ompt_target_data_op_t type,
                              const void *host, const char *address, size_t size)
{
    report_from_host(target, ompt_scope_begin, type, host, address, size);
    report_from_host(target, ompt_scope_end, type, host, address, size);
}

void kmp_device_on_mapping(struct kmp_target *target, const struct kmp_mapping *mapping,
                           bool is_created)
{
    static constexpr ompt_target_data_op_t TYPES[][2] = {
        [KMP_MAPPED_BY_CONSTRUCT] = {ompt_target_data_delete, ompt_target_data_alloc},
        [KMP_MAPPED_BY_PROGRAM] = {ompt_target_data_disassociate, ompt_target_data_associate},
    };
    if (mapping->origin != KMP_MAPPED_BY_IMAGE)
        kmp_device_on_allocation(target, TYPES[mapping->origin][is_created],
                                 (const void *)mapping->host.start, mapping->address,
                                 kmp_interval_get_size(&mapping->host));
}

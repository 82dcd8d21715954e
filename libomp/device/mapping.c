#include "device/mapping.h"

#include "base/heap.h"
#include "device/events.h"
#include "device/queue.h"

#include <stdlib.h>

struct attachment {
    struct kmp_interval host;
    size_t count;
    const void *value;
};

static void insert_reverse(struct kmp_device *device, struct kmp_mapping *mapping)
{
    kmp_interval_insert(&device->reverse_mappings, &mapping->reverse, mapping->address,
                        kmp_interval_get_size(&mapping->host));
}

struct kmp_mapping *kmp_mapping_find_by_address(struct kmp_device *device, const void *address,
                                                size_t size)
{
    if (!device->has_reverse_index)
        for (struct kmp_interval *range = kmp_interval_find_next(device->mappings, nullptr); range;
             range = kmp_interval_find_next(device->mappings, range))
            insert_reverse(device, (struct kmp_mapping *)range);
    device->has_reverse_index = true;
    char *range = (char *)kmp_interval_find(device->reverse_mappings, address, size);
    return range ? (struct kmp_mapping *)(void *)(range - offsetof(struct kmp_mapping, reverse))
                 : nullptr;
}

static void record_write(const struct kmp_target *target, struct kmp_mapping *mapping)
{
    mapping->writer = target->queue;
    mapping->writer_serial = target->queue->serial;
}

void kmp_mapping_synchronize(struct kmp_target *target, struct kmp_mapping *mapping)
{
    struct kmp_queue *writer = mapping->writer;
    if (target->queue->is_async && target->action == KMP_TARGET_REGION)
        mapping->async_user = target->queue;
    if (mapping->storage != target->block.storage)
        mapping->is_private = false;
    if (writer && writer->is_busy && writer->serial == mapping->writer_serial)
        kmp_queue_order_after(target->device, target->queue, writer);
}

struct kmp_mapping *kmp_mapping_create(struct kmp_target *target, const void *host, size_t size,
                                       char *address, struct kmp_storage *storage,
                                       enum kmp_mapping_origin origin)
{
    struct kmp_device *device = target->device;
    struct kmp_mapping *mapping = kmp_heap_reallocate(nullptr, 1, sizeof *mapping);
    *mapping = (struct kmp_mapping){.address = address,
                                    .storage = storage,
                                    .leader = mapping,
                                    .origin = origin,
                                    .has_null_pointer = origin != KMP_MAPPED_BY_CONSTRUCT};
    kmp_interval_insert(&device->mappings, &mapping->host, host, size);
    if (device->has_reverse_index)
        insert_reverse(device, mapping);
    const struct kmp_link *link = (struct kmp_link *)kmp_interval_find(device->links, host, size);
    if (link) {
        char *base = kmp_mapping_translate(mapping, (const void *)link->host.start);
        kmp_queue_write(target, link->pointer_address, (void *)&base, sizeof base);
        record_write(target, mapping);
    }
    KMP_IF_TOOL(kmp_device_on_mapping(target, mapping, true));
    return mapping;
}

static void remove_attachment(struct kmp_mapping *mapping, struct kmp_interval *attachment)
{
    kmp_interval_remove(&mapping->attachments, attachment);
    free(attachment);
}

void kmp_mapping_drop_holder(struct kmp_target *target, struct kmp_mapping *leader)
{
    if (--leader->holder_count > 0 || !leader->is_removed)
        return;
    for (struct kmp_mapping *mapping = leader, *next; mapping; mapping = next) {
        next = mapping->next_member;
        while (mapping->attachments)
            remove_attachment(mapping, mapping->attachments);
        if (mapping->async_user && mapping->async_user != target->queue)
            kmp_queue_order_after_async(target);
        kmp_queue_release_storage(target, mapping->storage);
        free(mapping);
    }
}

void kmp_mapping_remove(struct kmp_target *target, struct kmp_mapping *leader)
{
    struct kmp_device *device = target->device;
    leader->is_removed = true;
    leader->holder_count++;
    for (struct kmp_mapping *mapping = leader; mapping; mapping = mapping->next_member) {
        KMP_IF_TOOL(kmp_device_on_mapping(target, mapping, false));
        kmp_interval_remove(&device->mappings, &mapping->host);
        if (device->has_reverse_index)
            kmp_interval_remove(&device->reverse_mappings, &mapping->reverse);
    }
    kmp_mapping_drop_holder(target, leader);
}

static void copy_unattached(struct kmp_target *target, struct kmp_mapping *mapping, char *host,
                            size_t size, bool is_upload)
{
    for (uintptr_t cursor = (uintptr_t)host, end = cursor + size; cursor < end;) {
        const struct kmp_interval *pointer =
            target->is_openacc
                ? nullptr
                : kmp_interval_find(mapping->attachments, (char *)cursor, end - cursor);
        uintptr_t part_end = pointer ? pointer->start : end;
        char *part = (char *)cursor, *address = kmp_mapping_translate(mapping, part);
        if (part_end > cursor && is_upload)
            kmp_queue_upload(target, address, part, part_end - cursor);
        else if (part_end > cursor)
            kmp_queue_download(target, part, address, part_end - cursor, mapping->is_private);
        cursor = pointer ? pointer->end : end;
    }
}

void kmp_mapping_upload(struct kmp_target *target, struct kmp_mapping *mapping, char *host,
                        size_t size)
{
    copy_unattached(target, mapping, host, size, true);
    record_write(target, mapping);
}

void kmp_mapping_download(struct kmp_target *target, struct kmp_mapping *mapping, char *host,
                          size_t size)
{
    copy_unattached(target, mapping, host, size, false);
}

void kmp_mapping_set_pointer(struct kmp_target *target, struct kmp_mapping *mapping,
                             const void *host, const void *value)
{
    kmp_queue_write(target, kmp_mapping_translate(mapping, host), (const void *)&value,
                    sizeof value);
    record_write(target, mapping);
}

static struct attachment *find_attachment(const struct kmp_mapping *mapping, const void *host)
{
    return (struct attachment *)kmp_interval_find(mapping->attachments, host, sizeof(void *));
}

void kmp_mapping_attach(struct kmp_target *target, struct kmp_mapping *mapping, const void *host,
                        const void *value)
{
    struct attachment *attachment = find_attachment(mapping, host);
    if (!attachment) {
        attachment = kmp_heap_allocate_zeroed(1, sizeof *attachment);
        kmp_interval_insert(&mapping->attachments, &attachment->host, host, sizeof value);
    }
    if (attachment->count++ == 0 || attachment->value != value)
        kmp_mapping_set_pointer(target, mapping, host, value);
    attachment->value = value;
}

bool kmp_mapping_try_add_attachment(struct kmp_mapping *mapping, const void *host)
{
    struct attachment *attachment = find_attachment(mapping, host);
    if (attachment)
        attachment->count++;
    return attachment != nullptr;
}

bool kmp_mapping_try_detach(struct kmp_target *target, struct kmp_mapping *mapping,
                            const void *host, bool is_final)
{
    struct attachment *attachment = find_attachment(mapping, host);
    if (attachment && (--attachment->count == 0 || is_final)) {
        remove_attachment(mapping, &attachment->host);
        kmp_queue_write(target, kmp_mapping_translate(mapping, host), host, sizeof(void *));
        record_write(target, mapping);
        mapping->is_private = false;
    }
    return attachment != nullptr;
}

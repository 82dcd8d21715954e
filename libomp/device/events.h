/* The OMPT events of devices. Call the hooks through KMP_IF_TOOL. Under a tool, a construct is
 * complete at its end event, and the events of a staged item surround its copy to or from the
 * staging buffer. */
#ifndef KMP_DEVICE_EVENTS_H
#define KMP_DEVICE_EVENTS_H

#include "device/types.h"
#include "ompt/events.h"

void kmp_device_on_initialize(struct kmp_device *device);
void kmp_device_on_load(const struct kmp_device *device, const struct kmp_image *image,
                        uint64_t module_id);
void kmp_device_on_unload(const struct kmp_device *device, uint64_t module_id);

/* Called by the encountering task. Without it, the hooks below report nothing. */
void kmp_device_on_encounter(struct kmp_target *target);
void kmp_device_on_target(struct kmp_target *target, ompt_scope_endpoint_t endpoint);
void kmp_device_on_maps(struct kmp_target *target);
void kmp_device_on_submit(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                          int32_t team_count);

struct kmp_data_operation {
    ompt_target_data_op_t type;
    const void *source, *destination;
    int source_device, destination_device;
    size_t size;
};

void kmp_device_on_operation(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                             const struct kmp_data_operation *operation);
void kmp_device_on_upload(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                          const void *host, const char *address, size_t size);
void kmp_device_on_download(struct kmp_target *target, ompt_scope_endpoint_t endpoint,
                            const void *host, const char *address, size_t size);
/* `host` is nullptr for omp_target_alloc and omp_target_free. */
void kmp_device_on_allocation(struct kmp_target *target, ompt_target_data_op_t type,
                              const void *host, const char *address, size_t size);
void kmp_device_on_mapping(struct kmp_target *target, const struct kmp_mapping *mapping,
                           bool is_created);

#endif

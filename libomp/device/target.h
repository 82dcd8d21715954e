/* Running a construct on a GPU. */
#ifndef KMP_DEVICE_TARGET_H
#define KMP_DEVICE_TARGET_H

#include "device/types.h"
#include "task/depend_types.h"

/* Returns a target with `map_count` items for the caller to fill. */
struct kmp_target *kmp_target_create(struct kmp_device *device, enum kmp_target_action action,
                                     size_t map_count, struct kmp_call_site site);

/* Runs `target` now, and frees it. A KMP_TARGET_BEGIN_DATA target instead stays valid until its
 * kmp_target_end_data. */
void kmp_target_run(struct kmp_target *target);
/* The same, as a target task if `deps` or `target->nowait` requires one. */
void kmp_target_submit(struct kmp_target *target, const struct kmp_deps *deps);

/* OpenMP and OpenACC each have a stack of the calling thread's open data regions. */
bool kmp_target_is_in_data_region(bool is_openacc);
/* Opens a data region on the host, which only needs to match its kmp_target_end_data. */
void kmp_target_begin_host_data(bool is_openacc);
void kmp_target_end_data(bool is_openacc, struct kmp_call_site site);

/* The part of a region that follows the wait for its kernel. Requires the device's lock, and
 * releases it. */
void kmp_target_finish_region(struct kmp_target *target);

#endif

/* Copying and filling device memory. If `deps` is not nullptr, the operation is a deferrable target
 * task. Otherwise it is complete on return. */
#ifndef KMP_DEVICE_TRANSFER_H
#define KMP_DEVICE_TRANSFER_H

#include "task/depend_types.h"

struct kmp_target;

/* nullptr stands for the host. */
struct kmp_copy_ends {
    struct kmp_device *destination, *source;
};

/* For a target that has its queue. At least one end is a GPU. */
void kmp_device_enqueue_copy(struct kmp_target *target, struct kmp_copy_ends ends,
                             void *destination, const void *source, size_t size);

/* The source or destination array of a rectangular copy. `offsets` and `extents` are in elements,
 * with one entry per dimension. */
struct kmp_rect_array {
    const void *base;
    const size_t *offsets, *extents;
    int device;
};

struct kmp_rect_copy {
    size_t element_size;
    int dimension_count;
    const size_t *volume;
    struct kmp_rect_array destination, source;
};

/* Returns 0 or EINVAL. If both bases are nullptr, returns the maximum number of dimensions. */
int kmp_device_copy_rect(const struct kmp_rect_copy *rect, const struct kmp_deps *deps,
                         struct kmp_call_site site);

/* Returns 0 or EINVAL. */
int kmp_device_copy_bytes(void *destination, const void *source, size_t length,
                          int destination_device, int source_device, const struct kmp_deps *deps,
                          struct kmp_call_site site);

/* Returns `memory`. */
void *kmp_device_fill_bytes(void *memory, int value, size_t length, int device,
                            const struct kmp_deps *deps, struct kmp_call_site site);

#endif

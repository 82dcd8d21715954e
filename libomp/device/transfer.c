#include "device/transfer.h"

#include "device/device.h"
#include "device/events.h"
#include "device/memory.h"
#include "device/queue.h"
#include "lifecycle/lifecycle.h"

#include <errno.h>
#include <limits.h>
#include <stdckdint.h>
#include <string.h>

/* Calls `body(arguments)`, or with `deps` submits a task that has a copy of the `size` bytes of
 * `arguments`. */
static void run_or_submit(kmp_body_fn *body, void *arguments, size_t size,
                          const struct kmp_deps *deps, struct kmp_call_site site)
{
    if (!deps) {
        body(arguments);
        return;
    }
    struct kmp_thread *self = kmp_get_self();
    struct kmp_task *task =
        kmp_device_create_target_task(self, body, site.address, size, alignof(max_align_t), true);
    memcpy(task->data, arguments, size);
    kmp_task_submit(self, task, deps->count ? deps : nullptr, &kmp_internal_task_policy, site);
}

struct fill {
    struct kmp_target target;
    void *memory;
    size_t length;
    int value;
};

static void run_fill(void *data)
{
    struct fill *fill = data;
    if (fill->length && !fill->target.device) {
        memset(fill->memory, fill->value, fill->length);
    } else if (fill->length) {
        kmp_queue_acquire(&fill->target);
        kmp_gpu_fill(fill->target.queue->stream, fill->memory, fill->value, fill->length);
        fill->target.queue->is_busy = true;
        kmp_queue_release(&fill->target);
    }
}

void *kmp_device_fill_bytes(void *memory, int value, size_t length, int device,
                            const struct kmp_deps *deps, struct kmp_call_site site)
{
    /* omp_target_memset cannot return an error, so it falls back to the host like a construct. */
    struct kmp_device *gpu;
    (void)kmp_device_resolve(device, &gpu);
    struct fill fill = {.target.device = gpu, .memory = memory, .length = length, .value = value};
    kmp_device_prepare_routine(&fill.target, site);
    run_or_submit(run_fill, &fill, sizeof fill, deps, site);
    return memory;
}

void kmp_device_enqueue_copy(struct kmp_target *target, struct kmp_copy_ends ends,
                             void *destination, const void *source, size_t size)
{
    if (!ends.source) {
        kmp_queue_upload(target, destination, source, size);
    } else if (!ends.destination) {
        kmp_queue_download(target, destination, source, size, false);
    } else {
        struct kmp_data_operation operation = {ompt_target_data_transfer_from_device,
                                               source,
                                               destination,
                                               ends.source->number,
                                               ends.destination->number,
                                               size};
        KMP_IF_TOOL(kmp_device_on_operation(target, ompt_scope_begin, &operation));
        kmp_gpu_copy(target->queue->stream, destination, source, size);
        target->queue->is_busy = true;
        KMP_IF_TOOL(kmp_queue_wait(target);
                    kmp_device_on_operation(target, ompt_scope_end, &operation));
    }
}

struct axis {
    size_t count;
    size_t destination_stride, source_stride; /* in bytes */
};

/* An axis of one element is omitted, so each axis at least doubles `row_count`, a size_t. */
constexpr size_t MAX_AXES = sizeof(size_t) * CHAR_BIT;

/* Rows of `length` bytes, repeated along each axis. */
struct copy {
    struct kmp_target target;
    struct kmp_copy_ends ends;
    char *destination;
    const char *source;
    size_t length, row_count, axis_count;
    struct axis axes[MAX_AXES];
};

static void run_copy(void *data)
{
    struct copy *copy = data;
    if (copy->target.device)
        kmp_queue_acquire(&copy->target);
    for (size_t row = 0; copy->length && row < copy->row_count; row++) {
        size_t destination = 0, source = 0, quotient = row;
        for (size_t i = 0; i < copy->axis_count; quotient /= copy->axes[i++].count) {
            destination += quotient % copy->axes[i].count * copy->axes[i].destination_stride;
            source += quotient % copy->axes[i].count * copy->axes[i].source_stride;
        }
        if (copy->target.device)
            kmp_device_enqueue_copy(&copy->target, copy->ends, copy->destination + destination,
                                    copy->source + source, copy->length);
        else
            memmove(copy->destination + destination, copy->source + source, copy->length);
    }
    if (copy->target.device)
        kmp_queue_release(&copy->target);
}

static bool resolve_ends(struct kmp_copy_ends *ends, int destination_device, int source_device)
{
    return kmp_device_resolve(destination_device, &ends->destination) &&
           kmp_device_resolve(source_device, &ends->source);
}

static void start_copy(struct copy *copy, struct kmp_copy_ends ends, const struct kmp_deps *deps,
                       struct kmp_call_site site)
{
    copy->ends = ends;
    copy->target.device = ends.destination ? ends.destination : ends.source;
    kmp_device_prepare_routine(&copy->target, site);
    size_t size = offsetof(struct copy, axes) + copy->axis_count * sizeof(struct axis);
    run_or_submit(run_copy, copy, size, deps, site);
}

int kmp_device_copy_bytes(void *destination, const void *source, size_t length,
                          int destination_device, int source_device, const struct kmp_deps *deps,
                          struct kmp_call_site site)
{
    struct kmp_copy_ends ends;
    if (!resolve_ends(&ends, destination_device, source_device) ||
        (length && (!destination || !source)))
        return EINVAL;
    start_copy(
        &(struct copy){
            .destination = destination, .source = source, .length = length, .row_count = 1},
        ends, deps, site);
    return 0;
}

/* The byte offset and stride accumulated over an array's dimensions, innermost first. */
struct cursor {
    size_t offset, stride;
};

/* Returns false on overflow. The extent of dimension 0 affects no address and is not read. */
static bool add_dimension(struct cursor *cursor, const struct kmp_rect_array *array, int dimension)
{
    size_t offset;
    return !ckd_mul(&offset, array->offsets[dimension], cursor->stride) &&
           !ckd_add(&cursor->offset, cursor->offset, offset) &&
           (dimension == 0 || !ckd_mul(&cursor->stride, cursor->stride, array->extents[dimension]));
}

/* Merges contiguous dimensions into one row. Returns false on overflow. */
static bool plan_copy(struct copy *copy, const struct kmp_rect_copy *rect)
{
    struct cursor destination = {0, rect->element_size}, source = destination;
    *copy = (struct copy){.length = rect->element_size, .row_count = 1};
    for (int dimension = rect->dimension_count - 1; dimension >= 0; dimension--) {
        size_t count = rect->volume[dimension];
        bool is_contiguous = copy->row_count == 1 && destination.stride == copy->length &&
                             source.stride == destination.stride;
        size_t *total = is_contiguous ? &copy->length : &copy->row_count;
        if (ckd_mul(total, *total, count))
            return false;
        if (!is_contiguous && count > 1 && copy->row_count > 0)
            copy->axes[copy->axis_count++] =
                (struct axis){count, destination.stride, source.stride};
        if (!add_dimension(&destination, &rect->destination, dimension) ||
            !add_dimension(&source, &rect->source, dimension))
            return false;
    }
    copy->destination = (char *)rect->destination.base + destination.offset;
    copy->source = (const char *)rect->source.base + source.offset;
    return true;
}

int kmp_device_copy_rect(const struct kmp_rect_copy *rect, const struct kmp_deps *deps,
                         struct kmp_call_site site)
{
    if (!rect->destination.base && !rect->source.base)
        return INT_MAX;
    struct copy copy;
    struct kmp_copy_ends ends;
    if (!resolve_ends(&ends, rect->destination.device, rect->source.device) ||
        !rect->destination.base || !rect->source.base || rect->dimension_count < 1 ||
        !plan_copy(&copy, rect))
        return EINVAL;
    start_copy(&copy, ends, deps, site);
    return 0;
}

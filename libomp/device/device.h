/* Device numbers and target tasks. The GPUs are numbered from 0, and the host follows them. */
#ifndef KMP_DEVICE_DEVICE_H
#define KMP_DEVICE_DEVICE_H

#include "task/task.h"
#include "team/team.h"

/* The negative numbers are those of GCC's omp.h. */
enum kmp_device_number : int {

    KMP_INITIAL_DEVICE = -1,
    KMP_INVALID_DEVICE = KMP_INVALID_DEFAULT_DEVICE,
    KMP_DEFAULT_DEVICE = -5,
};

struct kmp_device;

/* The number of GPUs. Until the program has registered an image, it is 0 and no driver is loaded.
 */
int kmp_device_get_count(void);
/* The same, for a program that asks for a GPU by its type, and so needs no image. */
int kmp_device_request_count(void);
int kmp_device_get_default(void);
bool kmp_device_is_host(int number);

/* Set once an image is registered or the GPUs are counted. It publishes no data. */
KMP_HIDDEN extern _Atomic bool kmp_device_may_exist;

/* A sufficient condition for kmp_device_resolve to select the host as the default device. */
KMP_INLINE bool kmp_device_is_host_only(struct kmp_thread *self)
{
    return !atomic_load_explicit(&kmp_device_may_exist, memory_order_relaxed) &&
           kmp_settings.target_offload != KMP_OFFLOAD_MANDATORY &&
           kmp_task_get_icvs(self)->default_device != KMP_INVALID_DEVICE;
}

/* Returns nullptr if `number` is not a GPU that this process has counted. */
struct kmp_device *kmp_device_find(int number);
/* Returns the GPU `number`, with every registered image loaded. */
struct kmp_device *kmp_device_open(int number);

/* Sets `*device` to the opened GPU `number`, or to nullptr. Returns whether `number` is a GPU or
 * the host. Otherwise, terminates the process if offloading is mandatory or `number` is
 * omp_invalid_device. */
bool kmp_device_resolve(int number, struct kmp_device **device);
/* Like kmp_device_resolve, but returns true only for the host. */
bool kmp_device_check_host(int number);

/* Creates a target task with `size` bytes of data. The caller passes it to kmp_task_submit. */
struct kmp_task *kmp_device_create_target_task(struct kmp_thread *self, kmp_body_fn *body,
                                               const void *code, size_t size, size_t alignment,
                                               bool nowait);

/* Submits a target task with an empty body, so that a construct with no data to transfer still
 * enforces `deps`. */
void kmp_device_submit_empty_task(const struct kmp_deps *deps, bool nowait,
                                  struct kmp_call_site site);

/* Runs a target region as a new initial task. A `thread_limit` of 0 means no clause. */
KMP_INLINE void kmp_device_run_on_host(struct kmp_thread *self, kmp_body_fn *region, void *data,
                                       uint32_t thread_limit)
{
    struct kmp_icvs icvs = kmp_settings.icvs;
    if (kmp_unlikely(thread_limit))
        icvs.thread_limit = kmp_convert_thread_limit(thread_limit);
    kmp_team_run_initial_task(self, &icvs, region, data);
}

#endif

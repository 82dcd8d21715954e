/* The runtime entry points that a tool looks up (OpenMP 5.2, section 19.6.1). All are
 * async-signal-safe: they do not lock, allocate or initialize the runtime. */
#ifndef KMP_OMPT_INQUIRY_H
#define KMP_OMPT_INQUIRY_H

#include "ompt/tool.h"

int kmp_ompt_enumerate_states(int current, int *next, const char **name);
int kmp_ompt_enumerate_mutex_impls(int current, int *next, const char **name);

ompt_data_t *kmp_ompt_get_thread_data(void);
int kmp_ompt_get_state(ompt_wait_id_t *wait_id);
int kmp_ompt_get_parallel_info(int level, ompt_data_t **data, int *size);
int kmp_ompt_get_task_info(int level, int *flags, ompt_data_t **data, ompt_frame_t **frame,
                           ompt_data_t **region_data, int *thread_num);
int kmp_ompt_get_task_memory(void **address, size_t *size, int block);
int kmp_ompt_get_target_info(uint64_t *device, ompt_id_t *target, ompt_id_t *operation);

int kmp_ompt_get_num_devices(void);
int kmp_ompt_get_num_procs(void);
int kmp_ompt_get_num_places(void);
int kmp_ompt_get_place_proc_ids(int place, int capacity, int *ids);
int kmp_ompt_get_place_num(void);
int kmp_ompt_get_partition_place_nums(int capacity, int *places);

/* The calling thread's current task, or nullptr. */
KMP_INLINE struct kmp_ompt_task *kmp_ompt_find_calling_task(void)
{
    const struct kmp_thread *self = kmp_ompt_find_calling_thread();
    struct kmp_ompt_task *task = self ? kmp_ompt_find_current_task(self) : nullptr;
    /* Pairs with the fences in kmp_ompt_switch_task. */
    atomic_signal_fence(memory_order_acquire);
    return task;
}

#endif

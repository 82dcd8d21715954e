/* Inquiries about the calling thread's state, tasks and regions. */
#include "ompt/inquiry.h"

enum info_status : int { NO_SUCH_LEVEL = 0, AVAILABLE = 2 };

ompt_data_t *kmp_ompt_get_thread_data(void)
{
    struct kmp_thread *self = kmp_ompt_find_calling_thread();
    return self ? &self->tool.data : nullptr;
}

static ompt_state_t resolve_state(const struct kmp_ompt_task *task)
{
    ompt_state_t state = kmp_ompt_get_task_state(task);
    if (state != KMP_STATE_WORKING)
        return state;
    if (task->entry_depth > 0)
        return ompt_state_overhead;
    if (task->member->thread_num == KMP_UNASSIGNED_THREAD)
        return ompt_state_work_free_agent;
    return task->member->team->level > 0 ? ompt_state_work_parallel : ompt_state_work_serial;
}

/* The wait identifier is the address of the region's data for a barrier, of the waiting task's data
 * for a taskwait or taskgroup, and of the mutex otherwise. */
static const void *find_wait_object(const struct kmp_thread *self, const struct kmp_ompt_task *task,
                                    ompt_state_t state)
{
    if (state < ompt_state_wait_barrier || state > ompt_state_wait_ordered)
        return nullptr;
    if (state < ompt_state_wait_taskwait)
        return &kmp_ompt_get_region(task)->data;
    if (state < ompt_state_wait_mutex)
        return &task->data;
    return atomic_load_explicit(&self->tool.awaited_mutex, memory_order_relaxed);
}

int kmp_ompt_get_state(ompt_wait_id_t *wait_id)
{
    const struct kmp_thread *self = kmp_ompt_find_calling_thread();
    const struct kmp_ompt_task *task = kmp_ompt_find_calling_task();
    if (wait_id)
        *wait_id = ompt_wait_id_none;
    if (!self)
        return ompt_state_undefined;
    if (!task)
        return self->is_worker ? ompt_state_idle : ompt_state_overhead;
    ompt_state_t state = resolve_state(task);
    if (wait_id)
        *wait_id = (uintptr_t)find_wait_object(self, task, state);
    return (int)state;
}

int kmp_ompt_get_parallel_info(int level, ompt_data_t **data, int *size)
{
    const struct kmp_ompt_task *task = level < 0 ? nullptr : kmp_ompt_find_calling_task();
    for (; task && level > 0; level--)
        task = kmp_ompt_get_region(task)->encountering_task;
    if (!task)
        return NO_SUCH_LEVEL;
    if (data)
        *data = &kmp_ompt_get_region(task)->data;
    if (size)
        *size = (int)task->member->tool.region_size;
    return AVAILABLE;
}

int kmp_ompt_get_task_info(int level, int *flags, ompt_data_t **data, ompt_frame_t **frame,
                           ompt_data_t **region_data, int *thread_num)
{
    struct kmp_ompt_task *task = level < 0 ? nullptr : kmp_ompt_find_calling_task();
    for (; task && level > 0; level--)
        task = task->ancestor;
    if (!task)
        return NO_SUCH_LEVEL;
    if (flags)
        *flags = task->flags;
    if (data)
        *data = &task->data;
    if (frame)
        *frame = &task->frame;
    if (region_data)
        *region_data = &kmp_ompt_get_region(task)->data;
    if (thread_num)
        *thread_num = (int)task->member->thread_num;
    return AVAILABLE;
}

/* Returns whether more blocks follow, which is never: a task's data is one block. */
int kmp_ompt_get_task_memory(void **address, size_t *size, int block)
{
    const struct kmp_ompt_task *task = block == 0 ? kmp_ompt_find_calling_task() : nullptr;
    const struct kmp_task *current = task ? kmp_ompt_find_calling_thread()->tasks.current : nullptr;
    /* `task` and `current` differ between the core's task switch and the hook that reports it. */
    bool has_data =
        current && task->data_size > 0 && current->extra && &current->extra->tool == task;
    *address = has_data ? current->data : nullptr;
    *size = has_data ? task->data_size : 0;
    return 0;
}

/* Returns 0, for "not in a target region", because no tool runs on a device. */
int kmp_ompt_get_target_info(uint64_t * /* device */, ompt_id_t * /* target */,
                             ompt_id_t * /* operation */)
{
    return 0;
}

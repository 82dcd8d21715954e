/* The tool is finalized before the devices are, so their finalize events are dispatched from here.
 */
#include "ompt/devices.h"

#include "ompt/inquiry.h"

#include <string.h>

/* These publish no data, so all accesses are relaxed. */
static _Atomic int device_count;
static _Atomic bool is_initialized[KMP_MAX_DEVICES];
static _Atomic(ompt_start_tool_result_t *) connected_library;

void kmp_ompt_set_device_count(int count)
{
    atomic_store_explicit(&device_count, count, memory_order_relaxed);
}

int kmp_ompt_get_num_devices(void)
{
    int count = KMP_MAX_DEVICES;
    while (count > 0 && !atomic_load_explicit(&is_initialized[count - 1], memory_order_relaxed))
        count--;
    int own_count = atomic_load_explicit(&device_count, memory_order_relaxed);
    return KMP_MAX(count, own_count);
}

void kmp_ompt_initialize_device(int number, const char *type, ompt_device_t *device,
                                ompt_function_lookup_t lookup, const char *documentation)
{
    if (number >= 0 && number < KMP_MAX_DEVICES)
        atomic_store_explicit(&is_initialized[number], true, memory_order_relaxed);
    KMP_DISPATCH(device_initialize, number, type, device, lookup, documentation);
}

static void finalize_device(int number)
{
    if (number >= 0 && number < KMP_MAX_DEVICES &&
        atomic_exchange_explicit(&is_initialized[number], false, memory_order_relaxed))
        KMP_DISPATCH(device_finalize, number);
}

static int get_library_callback(ompt_callbacks_t event, ompt_callback_t *callback)
{
    if (event == ompt_callback_device_initialize)
        *callback = (ompt_callback_t)kmp_ompt_initialize_device;
    else if (event == ompt_callback_device_finalize)
        *callback = (ompt_callback_t)finalize_device;
    else
        return kmp_ompt_get_callback(event, callback);
    return 1;
}

static struct kmp_ompt_task *find_calling_task(void)
{
    struct kmp_thread *self = kmp_ompt_find_calling_thread();
    return self ? kmp_ompt_find_current_task(self) : nullptr;
}

static ompt_data_t *get_task_data(void)
{
    struct kmp_ompt_task *task = find_calling_task();
    return task ? &task->data : nullptr;
}

/* libomptarget dereferences the result, also outside a target task. */
static ompt_data_t *get_target_task_data(void)
{
    static thread_local ompt_data_t data;
    struct kmp_ompt_task *task = find_calling_task();
    return task && task->flags & ompt_task_target ? &task->data : &data;
}

static ompt_interface_fn_t look_up_for_library(const char *name)
{
    if (strcmp(name, "ompt_get_callback") == 0)
        return (ompt_interface_fn_t)get_library_callback;
    if (strcmp(name, "ompt_get_task_data") == 0)
        return (ompt_interface_fn_t)get_task_data;
    if (strcmp(name, "ompt_get_target_task_data") == 0)
        return (ompt_interface_fn_t)get_target_task_data;
    return nullptr;
}

void kmp_ompt_connect_library(ompt_start_tool_result_t *library)
{
    if (!library || !kmp_ompt_is_attached())
        return;
    (void)library->initialize(look_up_for_library, 0, nullptr);
    atomic_store_explicit(&connected_library, library, memory_order_relaxed);
}

void kmp_ompt_finalize_devices(void)
{
    ompt_start_tool_result_t *library =
        atomic_exchange_explicit(&connected_library, nullptr, memory_order_relaxed);
    if (library)
        library->finalize(nullptr);
    for (int number = 0; number < KMP_MAX_DEVICES; number++)
        finalize_device(number);
}

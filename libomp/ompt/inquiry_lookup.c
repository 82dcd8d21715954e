/* The lookup function that is passed to a tool's initializer. */
#include "ompt/inquiry.h"

#include <string.h>

/* The conditional makes the compiler check `function` against the specification's type. */
#define ENTRY(name, function) {#name, (ompt_interface_fn_t)(1 ? (function) : (name##_t) nullptr)}

static const struct {
    const char *name;
    ompt_interface_fn_t function;
} entries[] = {
    ENTRY(ompt_enumerate_states, kmp_ompt_enumerate_states),
    ENTRY(ompt_enumerate_mutex_impls, kmp_ompt_enumerate_mutex_impls),
    ENTRY(ompt_set_callback, kmp_ompt_set_callback),
    ENTRY(ompt_get_callback, kmp_ompt_get_callback),
    ENTRY(ompt_get_thread_data, kmp_ompt_get_thread_data),
    ENTRY(ompt_get_num_procs, kmp_ompt_get_num_procs),
    ENTRY(ompt_get_num_places, kmp_ompt_get_num_places),
    ENTRY(ompt_get_place_proc_ids, kmp_ompt_get_place_proc_ids),
    ENTRY(ompt_get_place_num, kmp_ompt_get_place_num),
    ENTRY(ompt_get_partition_place_nums, kmp_ompt_get_partition_place_nums),
    ENTRY(ompt_get_proc_id, kmp_port_get_current_cpu),
    ENTRY(ompt_get_state, kmp_ompt_get_state),
    ENTRY(ompt_get_parallel_info, kmp_ompt_get_parallel_info),
    ENTRY(ompt_get_task_info, kmp_ompt_get_task_info),
    ENTRY(ompt_get_task_memory, kmp_ompt_get_task_memory),
    ENTRY(ompt_get_target_info, kmp_ompt_get_target_info),
    ENTRY(ompt_get_num_devices, kmp_ompt_get_num_devices),
    ENTRY(ompt_get_unique_id, kmp_ompt_get_unique_id),
    ENTRY(ompt_finalize_tool, kmp_ompt_finalize_tool),
};

ompt_interface_fn_t kmp_ompt_look_up_entry(const char *name)
{
    for (size_t i = 0; name && i < KMP_ARRAY_LENGTH(entries); i++)
        if (strcmp(name, entries[i].name) == 0)
            return entries[i].function;
    return nullptr;
}

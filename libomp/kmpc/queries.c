/* Queries and controls that Intel's compilers and LLVM's libomptarget call. */
#include "kmpc/kmpc.h"

#include "api/controls.h"
#include "api/forms.h"
#include "ompt/devices.h"
#include "task/tree.h"

#define IDENT const struct kmpc_ident * /* ident */

KMP_ENTRY(void, __kmpc_begin, (IDENT, int32_t /* flags */))
{
    kmp_settings_enable_llvm_abi();
    (void)kmp_get_self();
}

/* The runtime has no shutdown. */
KMP_ENTRY(void, __kmpc_end, (IDENT))
{
}

/* __kmpc_fork_call decides whether a region is active. */
KMP_ENTRY(int32_t, __kmpc_ok_to_fork, (IDENT))
{
    return true;
}

/* A region consumes its num_threads clause. */
KMP_ENTRY(void, __kmpc_pop_num_threads, (KMPC_CALLER))
{
}

KMP_ENTRY(int32_t, __kmpc_in_parallel, (IDENT))
{
    return kmp_get_self()->member->team->active_level > 0;
}

KMP_ENTRY(int32_t, __kmpc_bound_thread_num, (IDENT))
{
    return (int32_t)kmp_get_self()->member->thread_num;
}

KMP_ENTRY(int32_t, __kmpc_bound_num_threads, (IDENT))
{
    return (int32_t)kmp_get_self()->member->team_size;
}

static int count_known_threads(void)
{
    return (int)atomic_load_explicit(&kmp_worker_count, memory_order_relaxed) + 1;
}

KMP_ENTRY(int32_t, __kmpc_global_num_threads, (IDENT))
{
    return count_known_threads();
}

KMP_QUERY(int, kmp_get_num_known_threads, count_known_threads());

/* An id is unique among the tasks that exist. */
KMP_ENTRY(uint64_t, __kmpc_get_taskid, (void))
{
    return (uintptr_t)kmp_task_get_current(kmp_get_self());
}

KMP_ENTRY(uint64_t, __kmpc_get_parent_taskid, (void))
{
    return (uintptr_t)kmp_task_get_parent(kmp_task_get_current(kmp_get_self()));
}

KMP_ENTRY(int, __kmpc_pause_resource, (int kind))
{
    return kmp_api_pause_host(kind, &kmp_llvm_policy);
}

KMP_ENTRY(int, __kmpc_get_target_offload, (void))
{
    static constexpr int CODES[] = {
        [KMP_OFFLOAD_DISABLED] = 0, [KMP_OFFLOAD_DEFAULT] = 1, [KMP_OFFLOAD_MANDATORY] = 2};
    return CODES[kmp_api_get_settings()->target_offload];
}

/* libomptarget calls this once, to dispatch the tool's target and device events. */
KMP_ENTRY(void, ompt_libomp_connect, (ompt_start_tool_result_t * library))
{
    (void)kmp_get_self();
    kmp_ompt_connect_library(library);
}

/* A target task cannot be suspended and requeued. These two results make libomptarget complete each
 * device operation before it returns. */
KMP_ENTRY(bool, __kmpc_omp_has_task_team, (int32_t /* thread_id */))
{
    return false;
}

KMP_ENTRY(void **, __kmpc_omp_get_target_async_handle_ptr, (int32_t /* thread_id */))
{
    return nullptr;
}

/* If the tool has no parallel_end callback, workers still release each other from one region while
 * the primary thread starts the next. They must not read memory that the team's growth frees.
 *
 * tutti-teams: default
 * tutti-flags: -rdynamic
 */
#define _GNU_SOURCE
#include "../../libomp/include/omp-tools.h"
#include "../tutti.process/child.h"

#if defined __GLIBC__ && !SANITIZED
#include <malloc.h>

/* Always moves the block, and gives other threads time to read the overwritten one. */
void *realloc(void *old_block, size_t size)
{
    void *block = malloc(size);
    if (!old_block || !block)
        return block;
    size_t old_size = malloc_usable_size(old_block);
    memcpy(block, old_block, old_size < size ? old_size : size);
    explicit_bzero(old_block, old_size);
    sleep_ms(10);
    free(old_block);
    return block;
}
#endif

static int end_count;

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                             unsigned size, unsigned index, int flags)
{
    (void)region, (void)task, (void)size, (void)index, (void)flags;
    if (endpoint == ompt_scope_end)
        signal_counter(&end_count);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool)
{
    (void)device, (void)tool;
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    set_callback(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    (void)tool;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return &tool;
}

int main(void)
{
    int member_count = 0;
    for (int size = 11; size <= 88; size *= 2) {
#pragma omp parallel num_threads(size)
        increment_relaxed(&member_count);
    }
    CHECK_EQ(member_count, 11 + 22 + 44 + 88);
    wait_until_count(&end_count, member_count);
    return 0;
}

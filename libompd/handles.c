/* Threads, parallel regions and tasks, and the relations between them. */
#include "target.h"

#include <string.h>

static ompd_rc_t create_thread(const space_t *space, ompd_addr_t thread,
                               ompd_thread_handle_t **result)
{
    ompd_thread_handle_t handle = {space, thread};
    return thread ? ompd_tutti_copy_result(result, &handle, sizeof handle) : ompd_rc_unavailable;
}

static ompd_rc_t create_parallel(const space_t *space, ompd_addr_t member,
                                 ompd_parallel_handle_t **result)
{
    ompd_parallel_handle_t handle = {space, read_field(space, member, LAYOUT_MEMBER_TEAM)};
    return handle.team ? ompd_tutti_copy_result(result, &handle, sizeof handle)
                       : ompd_rc_unavailable;
}

static ompd_addr_t find_tool_task(const space_t *space, ompd_addr_t task)
{
    ompd_addr_t extra =
        read_global(space, LAYOUT_IS_TRACKING) ? read_field(space, task, LAYOUT_TASK_EXTRA) : 0;
    return extra ? extra + space->layout[LAYOUT_EXTRA_TOOL].offset : 0;
}

static ompd_rc_t create_task(const space_t *space, ompd_addr_t task, ompd_addr_t member,
                             ompd_task_handle_t **result)
{
    ompd_task_handle_t handle = {space, task, find_tool_task(space, task), member};
    return task ? ompd_tutti_copy_result(result, &handle, sizeof handle) : ompd_rc_unavailable;
}

static ompd_addr_t find_implicit_task(const space_t *space, ompd_addr_t member)
{
    return member ? member + space->layout[LAYOUT_MEMBER_TASK].offset : 0;
}

static ompd_rc_t compare_addresses(ompd_addr_t first, ompd_addr_t second, int *order)
{
    if (!order)
        return ompd_rc_bad_input;
    *order = (first > second) - (first < second);
    return ompd_rc_ok;
}

ompd_addr_t ompd_tutti_find_team_member(const space_t *space, ompd_addr_t team, int thread_num)
{
    if (thread_num < 0 || (uint64_t)thread_num >= read_field(space, team, LAYOUT_TEAM_SIZE))
        return 0;
    ompd_addr_t members = read_field(space, team, LAYOUT_TEAM_MEMBERS);
    return ompd_tutti_read_integer(space, members + (uint64_t)thread_num * space->pointer_size,
                                   space->pointer_size);
}

/* A worker keeps its member between regions. Its team is running if the primary thread is in it. */
ompd_addr_t ompd_tutti_find_member(const space_t *space, ompd_addr_t thread)
{
    constexpr unsigned MAX_NESTING_DEPTH = 4096;
    ompd_addr_t member = read_field(space, thread, LAYOUT_THREAD_MEMBER);
    ompd_addr_t team = read_field(space, member, LAYOUT_MEMBER_TEAM);
    if (read_field(space, member, LAYOUT_MEMBER_THREAD_NUM) >=
        read_field(space, team, LAYOUT_TEAM_SIZE))
        return 0;
    ompd_addr_t primary = ompd_tutti_find_team_member(space, team, 0);
    ompd_addr_t cursor =
        read_field(space, read_field(space, primary, LAYOUT_MEMBER_THREAD), LAYOUT_THREAD_MEMBER);
    for (unsigned depth = 0; cursor && cursor != primary && depth < MAX_NESTING_DEPTH; depth++)
        cursor =
            read_field(space, read_field(space, cursor, LAYOUT_MEMBER_TEAM), LAYOUT_TEAM_OUTER);
    return cursor == primary ? member : 0;
}

static enum kmp_layout_field get_id_field(ompd_thread_id_t kind)
{
    return kind == OMPD_THREAD_ID_LWP ? LAYOUT_THREAD_KERNEL_ID : LAYOUT_THREAD_PTHREAD;
}

static ompd_rc_t check_thread_id(ompd_thread_id_t kind, ompd_size_t size, const void *id)
{
    if (kind != OMPD_THREAD_ID_PTHREAD && kind != OMPD_THREAD_ID_LWP)
        return ompd_rc_unsupported;
    return id && (size == sizeof(uint32_t) || size == sizeof(uint64_t)) ? ompd_rc_ok
                                                                        : ompd_rc_bad_input;
}

ompd_rc_t ompd_get_thread_handle(space_t *space, ompd_thread_id_t kind, ompd_size_t size,
                                 const void *id, ompd_thread_handle_t **result)
{
    ompd_rc_t status = space ? check_thread_id(kind, size, id) : ompd_rc_stale_handle;
    if (status != ompd_rc_ok)
        return status;
    uint64_t expected = size == sizeof(uint32_t) ? *(const uint32_t *)id : *(const uint64_t *)id;
    ompd_addr_t thread = read_global(space, LAYOUT_THREAD_LIST);
    /* A free descriptor has no member. */
    for (unsigned count = 0; thread && count < MAX_LIST_LENGTH; count++) {
        if (read_field(space, thread, get_id_field(kind)) == expected &&
            read_field(space, thread, LAYOUT_THREAD_MEMBER))
            return create_thread(space, thread, result);
        thread = read_field(space, thread, LAYOUT_THREAD_NEXT);
    }
    return ompd_rc_unavailable;
}

ompd_rc_t ompd_get_thread_id(ompd_thread_handle_t *thread, ompd_thread_id_t kind, ompd_size_t size,
                             void *id)
{
    ompd_rc_t status = thread ? check_thread_id(kind, size, id) : ompd_rc_stale_handle;
    if (status != ompd_rc_ok)
        return status;
    uint64_t value = read_field(thread->space, thread->thread, get_id_field(kind));
    memcpy(id, size == sizeof value ? (void *)&value : &(uint32_t){(uint32_t)value}, size);
    return ompd_rc_ok;
}

ompd_rc_t ompd_get_thread_in_parallel(ompd_parallel_handle_t *parallel, int thread_num,
                                      ompd_thread_handle_t **result)
{
    if (!parallel)
        return ompd_rc_stale_handle;
    const space_t *space = parallel->space;
    ompd_addr_t member = ompd_tutti_find_team_member(space, parallel->team, thread_num);
    return member ? create_thread(space, read_field(space, member, LAYOUT_MEMBER_THREAD), result)
                  : ompd_rc_bad_input;
}

ompd_rc_t ompd_get_curr_parallel_handle(ompd_thread_handle_t *thread,
                                        ompd_parallel_handle_t **result)
{
    if (!thread)
        return ompd_rc_stale_handle;
    return create_parallel(thread->space, ompd_tutti_find_member(thread->space, thread->thread),
                           result);
}

ompd_rc_t ompd_get_enclosing_parallel_handle(ompd_parallel_handle_t *parallel,
                                             ompd_parallel_handle_t **result)
{
    if (!parallel)
        return ompd_rc_stale_handle;
    return create_parallel(parallel->space,
                           read_field(parallel->space, parallel->team, LAYOUT_TEAM_OUTER), result);
}

ompd_rc_t ompd_get_task_parallel_handle(ompd_task_handle_t *task, ompd_parallel_handle_t **result)
{
    return task ? create_parallel(task->space, task->member, result) : ompd_rc_stale_handle;
}

ompd_rc_t ompd_get_curr_task_handle(ompd_thread_handle_t *thread, ompd_task_handle_t **result)
{
    if (!thread)
        return ompd_rc_stale_handle;
    const space_t *space = thread->space;
    ompd_addr_t member = ompd_tutti_find_member(space, thread->thread);
    if (!member)
        return ompd_rc_unavailable;
    /* Without state tracking, a task that runs inline may have no descriptor. */
    ompd_addr_t task = read_field(space, thread->thread, LAYOUT_THREAD_TASK);
    return task ? create_task(space, task, member, result) : ompd_rc_needs_state_tracking;
}

ompd_rc_t ompd_get_task_in_parallel(ompd_parallel_handle_t *parallel, int thread_num,
                                    ompd_task_handle_t **result)
{
    if (!parallel)
        return ompd_rc_stale_handle;
    const space_t *space = parallel->space;
    ompd_addr_t member = ompd_tutti_find_team_member(space, parallel->team, thread_num);
    return member ? create_task(space, find_implicit_task(space, member), member, result)
                  : ompd_rc_bad_input;
}

ompd_rc_t ompd_get_generating_task_handle(ompd_task_handle_t *task, ompd_task_handle_t **result)
{
    if (!task)
        return ompd_rc_stale_handle;
    const space_t *space = task->space;
    if (task->task != find_implicit_task(space, task->member))
        return create_task(space, read_field(space, task->task, LAYOUT_TASK_PARENT), task->member,
                           result);
    ompd_addr_t team = read_field(space, task->member, LAYOUT_MEMBER_TEAM);
    ompd_addr_t outer = read_field(space, team, LAYOUT_TEAM_OUTER);
    return create_task(space, outer ? read_field(space, team, LAYOUT_TEAM_ENCOUNTERING_TASK) : 0,
                       outer, result);
}

ompd_rc_t ompd_get_scheduling_task_handle(ompd_task_handle_t *task, ompd_task_handle_t **result)
{
    if (!task)
        return ompd_rc_stale_handle;
    const space_t *space = task->space;
    ompd_addr_t implicit_task = find_implicit_task(space, task->member);
    if (task->task == implicit_task)
        return ompd_rc_unavailable;
    ompd_task_handle_t handle = {
        space, 0, read_field(space, task->tool_task, LAYOUT_TOOL_TASK_ANCESTOR), task->member};
    if (!handle.tool_task)
        return ompd_rc_needs_state_tracking;
    ompd_addr_t parent = read_field(space, task->task, LAYOUT_TASK_PARENT);
    if (handle.tool_task == find_tool_task(space, implicit_task))
        handle.task = implicit_task;
    else if (handle.tool_task == find_tool_task(space, parent))
        handle.task = parent;
    return ompd_tutti_copy_result(result, &handle, sizeof handle);
}

ompd_rc_t ompd_thread_handle_compare(ompd_thread_handle_t *first, ompd_thread_handle_t *second,
                                     int *order)
{
    return first && second ? compare_addresses(first->thread, second->thread, order)
                           : ompd_rc_stale_handle;
}

ompd_rc_t ompd_parallel_handle_compare(ompd_parallel_handle_t *first,
                                       ompd_parallel_handle_t *second, int *order)
{
    return first && second ? compare_addresses(first->team, second->team, order)
                           : ompd_rc_stale_handle;
}

ompd_rc_t ompd_task_handle_compare(ompd_task_handle_t *first, ompd_task_handle_t *second,
                                   int *order)
{
    if (!first || !second)
        return ompd_rc_stale_handle;
    return compare_addresses(first->tool_task ? first->tool_task : first->task,
                             second->tool_task ? second->tool_task : second->task, order);
}

ompd_rc_t ompd_rel_thread_handle(ompd_thread_handle_t *thread)
{
    return ompd_tutti_free_result(thread);
}

ompd_rc_t ompd_rel_parallel_handle(ompd_parallel_handle_t *parallel)
{
    return ompd_tutti_free_result(parallel);
}

ompd_rc_t ompd_rel_task_handle(ompd_task_handle_t *task)
{
    return ompd_tutti_free_result(task);
}

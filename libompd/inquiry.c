/* States, frames, ICVs and tool data. */
#include "ompt/state_names.h"
#include "target.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NAMED_STATE(name) {ompt_state_##name, "ompt_state_" #name},
static const struct {
    ompd_word_t value;
    const char *name;
} states[] = {KMP_STATES(NAMED_STATE)};

/* An ICV's identifier is its index plus 1. A nonzero `flag` selects a bit of the field. */
static const struct icv {
    const char *name;
    ompd_scope_t scope;
    enum kmp_layout_field field;
    enum kmp_layout_field flag;
} icvs[] = {
    {"debug-var", ompd_scope_address_space, LAYOUT_DEBUG_VAR, 0},
    {"tool-var", ompd_scope_address_space, LAYOUT_TOOL_VAR, 0},
    {"cancel-var", ompd_scope_address_space, LAYOUT_CANCEL_VAR, 0},
    {"max-task-priority-var", ompd_scope_address_space, LAYOUT_MAX_TASK_PRIORITY_VAR, 0},
    {"stacksize-var", ompd_scope_address_space, LAYOUT_STACKSIZE_VAR, 0},
    {"num-procs-var", ompd_scope_address_space, LAYOUT_NUM_PROCS_VAR, 0},
    {"thread-num-var", ompd_scope_thread, LAYOUT_MEMBER_THREAD_NUM, 0},
    {"levels-var", ompd_scope_parallel, LAYOUT_TEAM_LEVEL, 0},
    {"active-levels-var", ompd_scope_parallel, LAYOUT_TEAM_ACTIVE_LEVEL, 0},
    {"team-size-var", ompd_scope_parallel, LAYOUT_TEAM_SIZE, 0},
    {"nthreads-var", ompd_scope_task, LAYOUT_TASK_NTHREADS_VAR, 0},
    {"default-device-var", ompd_scope_task, LAYOUT_TASK_DEFAULT_DEVICE_VAR, 0},
    {"max-active-levels-var", ompd_scope_task, LAYOUT_TASK_MAX_ACTIVE_LEVELS_VAR, 0},
    {"final-task-var", ompd_scope_task, LAYOUT_TASK_FLAGS, LAYOUT_FINAL_TASK_FLAG},
    {"implicit-task-var", ompd_scope_task, LAYOUT_TASK_FLAGS, LAYOUT_IMPLICIT_TASK_FLAG},
};
constexpr size_t ICV_COUNT = sizeof icvs / sizeof *icvs;

ompd_rc_t ompd_enumerate_states(space_t *space, ompd_word_t current, ompd_word_t *next,
                                const char **next_name, ompd_word_t *more)
{
    constexpr size_t STATE_COUNT = sizeof states / sizeof *states;
    if (!space)
        return ompd_rc_stale_handle;
    /* The first state both starts and ends the enumeration, because ompd_get_state may return it.
     */
    for (size_t i = 0; next && more && i < STATE_COUNT; i++) {
        if (states[i].value != current)
            continue;
        const char *name = states[(i + 1) % STATE_COUNT].name;
        *next = states[(i + 1) % STATE_COUNT].value;
        *more = i + 1 < STATE_COUNT;
        return ompd_tutti_copy_result(next_name, name, strlen(name) + 1);
    }
    return ompd_rc_bad_input;
}

/* Without state tracking, only an idle worker and a wait for a lock are known. */
ompd_rc_t ompd_get_state(ompd_thread_handle_t *thread, ompd_word_t *state, ompd_wait_id_t *wait_id)
{
    if (!thread || !state)
        return thread ? ompd_rc_bad_input : ompd_rc_stale_handle;
    const space_t *space = thread->space;
    ompd_addr_t member = ompd_tutti_find_member(space, thread->thread);
    ompd_addr_t task = read_global(space, LAYOUT_IS_TRACKING)
                           ? read_field(space, thread->thread, LAYOUT_THREAD_TOOL_TASK)
                           : 0;
    ompd_wait_id_t object = read_field(space, thread->thread, LAYOUT_THREAD_AWAITED_LOCK);
    if (object)
        *state = (ompd_word_t)read_field(space, thread->thread, LAYOUT_THREAD_LOCK_STATE);
    else if (task)
        *state = (ompd_word_t)read_field(space, task, LAYOUT_TOOL_TASK_STATE);
    else
        *state = member ? ompt_state_undefined : ompt_state_idle;
    if (*state == ompt_state_work_serial &&
        read_field(space, read_field(space, member, LAYOUT_MEMBER_TEAM), LAYOUT_TEAM_LEVEL))
        *state = ompt_state_work_parallel;
    if (!object && *state >= ompt_state_wait_mutex && *state <= ompt_state_wait_ordered)
        object = read_field(space, thread->thread, LAYOUT_THREAD_AWAITED_MUTEX);
    if (wait_id)
        *wait_id = object;
    return ompd_rc_ok;
}

ompd_rc_t ompd_tutti_get_held_lock(ompd_thread_handle_t *thread, unsigned index,
                                   ompd_wait_id_t *lock, ompd_addr_t *return_address)
{
    const space_t *space = thread->space;
    if (!read_global(space, LAYOUT_DEBUG_VAR))
        return ompd_rc_needs_state_tracking;
    if (index >= read_field(space, thread->thread, LAYOUT_THREAD_HELD_LOCK_COUNT))
        return ompd_rc_unavailable;
    ompd_addr_t base = thread->thread + index * space->layout[LAYOUT_HELD_LOCK_SIZE].offset;
    *lock = read_field(space, base, LAYOUT_THREAD_HELD_LOCK);
    *return_address = read_field(space, base, LAYOUT_THREAD_HELD_LOCK_SITE);
    return ompd_rc_ok;
}

static ompd_rc_t check_tracked_task(const ompd_task_handle_t *task, bool has_results)
{
    if (!task || !has_results)
        return task ? ompd_rc_bad_input : ompd_rc_stale_handle;
    return task->tool_task ? ompd_rc_ok : ompd_rc_needs_state_tracking;
}

static ompd_address_t read_address(const ompd_task_handle_t *task, enum kmp_layout_field field)
{
    return (ompd_address_t){ompd_segment_none, read_field(task->space, task->tool_task, field)};
}

ompd_rc_t ompd_get_task_function(ompd_task_handle_t *task, ompd_address_t *entry_point)
{
    ompd_rc_t status = check_tracked_task(task, entry_point);
    if (status != ompd_rc_ok)
        return status;
    *entry_point = read_address(task, LAYOUT_TOOL_TASK_CODE);
    return entry_point->address ? ompd_rc_ok : ompd_rc_unavailable;
}

ompd_rc_t ompd_get_task_frame(ompd_task_handle_t *task, ompd_frame_info_t *exit_frame,
                              ompd_frame_info_t *enter_frame)
{
    ompd_rc_t status = check_tracked_task(task, exit_frame && enter_frame);
    if (status != ompd_rc_ok)
        return status;
    *exit_frame =
        (ompd_frame_info_t){read_address(task, LAYOUT_TOOL_TASK_EXIT_FRAME),
                            (ompd_word_t)read_address(task, LAYOUT_TOOL_TASK_EXIT_FLAGS).address};
    *enter_frame =
        (ompd_frame_info_t){read_address(task, LAYOUT_TOOL_TASK_ENTER_FRAME),
                            (ompd_word_t)read_address(task, LAYOUT_TOOL_TASK_ENTER_FLAGS).address};
    return ompd_rc_ok;
}

ompd_rc_t ompd_enumerate_icvs(space_t *space, ompd_icv_id_t current, ompd_icv_id_t *next,
                              const char **next_name, ompd_scope_t *next_scope, int *more)
{
    if (!space || current >= ICV_COUNT || !next || !next_scope || !more)
        return space ? ompd_rc_bad_input : ompd_rc_stale_handle;
    *next = current + 1;
    *next_scope = icvs[current].scope;
    *more = *next < ICV_COUNT;
    return ompd_tutti_copy_result(next_name, icvs[current].name, strlen(icvs[current].name) + 1);
}

ompd_rc_t ompd_get_icv_from_scope(void *handle, ompd_scope_t scope, ompd_icv_id_t id,
                                  ompd_word_t *value)
{
    if (!handle || !value || id == 0 || id > ICV_COUNT || icvs[id - 1].scope != scope)
        return handle ? ompd_rc_bad_input : ompd_rc_stale_handle;
    const struct icv *icv = &icvs[id - 1];
    if (scope == ompd_scope_address_space) {
        *value = (ompd_word_t)read_global(handle, icv->field);
        return ompd_rc_ok;
    }
    const ompd_thread_handle_t *thread = handle;
    const ompd_parallel_handle_t *parallel = handle;
    const ompd_task_handle_t *task = handle;
    const space_t *space = scope == ompd_scope_thread     ? thread->space
                           : scope == ompd_scope_parallel ? parallel->space
                                                          : task->space;
    ompd_addr_t base = scope == ompd_scope_thread ? ompd_tutti_find_member(space, thread->thread)
                       : scope == ompd_scope_parallel ? parallel->team
                                                      : task->task;
    uint64_t field = read_field(space, base, icv->field);
    *value = icv->flag ? (field & space->layout[icv->flag].offset) != 0 : (int32_t)field;
    /* A task that has no descriptor here is explicit. */
    return base || icv->flag == LAYOUT_IMPLICIT_TASK_FLAG ? ompd_rc_ok : ompd_rc_unavailable;
}

ompd_rc_t ompd_get_icv_string_from_scope(void *handle, ompd_scope_t scope, ompd_icv_id_t id,
                                         const char **string)
{
    ompd_word_t value;
    ompd_rc_t status = ompd_get_icv_from_scope(handle, scope, id, &value);
    if (status != ompd_rc_ok)
        return status;
    char text[sizeof "-9223372036854775808"];
    return ompd_tutti_copy_result(string, text,
                                  (size_t)snprintf(text, sizeof text, "%" PRId64, value) + 1);
}

/* One block holds the vector and its strings. */
ompd_rc_t ompd_get_display_control_vars(space_t *space, const char *const **control_vars)
{
    struct block {
        const char *vector[ICV_COUNT + 1];
        char texts[ICV_COUNT][64];
    } *block;
    if (!space || !control_vars)
        return space ? ompd_rc_bad_input : ompd_rc_stale_handle;
    ompd_rc_t status = ompd_tutti_copy_result(&block, &(struct block){}, sizeof *block);
    if (status != ompd_rc_ok)
        return status;
    for (size_t i = 0; i < ICV_COUNT && icvs[i].scope == ompd_scope_address_space; i++) {
        snprintf(block->texts[i], sizeof block->texts[i], "%s=%" PRIu64, icvs[i].name,
                 read_global(space, icvs[i].field));
        block->vector[i] = block->texts[i];
    }
    *control_vars = block->vector;
    return ompd_rc_ok;
}

ompd_rc_t ompd_rel_display_control_vars(const char *const **control_vars)
{
    return control_vars && *control_vars ? ompd_tutti_free_result(*control_vars)
                                         : ompd_rc_bad_input;
}

ompd_rc_t ompd_get_tool_data(void *handle, ompd_scope_t scope, ompd_word_t *value,
                             ompd_address_t *ptr)
{
    if (!handle || !value || !ptr)
        return handle ? ompd_rc_bad_input : ompd_rc_stale_handle;
    const space_t *space;
    ompd_addr_t data;
    if (scope == ompd_scope_thread) {
        const ompd_thread_handle_t *thread = handle;
        space = thread->space;
        data = thread->thread + space->layout[LAYOUT_THREAD_TOOL_DATA].offset;
    } else if (scope == ompd_scope_parallel) {
        const ompd_parallel_handle_t *parallel = handle;
        space = parallel->space;
        data = read_field(space, ompd_tutti_find_team_member(space, parallel->team, 0),
                          LAYOUT_MEMBER_TOOL_REGION) +
               space->layout[LAYOUT_TOOL_REGION_DATA].offset;
    } else if (scope == ompd_scope_task || scope == ompd_scope_implicit_task) {
        const ompd_task_handle_t *task = handle;
        space = task->space;
        data = task->tool_task + space->layout[LAYOUT_TOOL_TASK_DATA].offset;
    } else {
        return ompd_rc_bad_input;
    }
    if (!read_global(space, LAYOUT_IS_TRACKING))
        return ompd_rc_needs_state_tracking;
    *value = (ompd_word_t)ompd_tutti_read_integer(space, data, sizeof *value);
    *ptr = (ompd_address_t){ompd_segment_none,
                            ompd_tutti_read_integer(space, data, space->pointer_size)};
    return ompd_rc_ok;
}

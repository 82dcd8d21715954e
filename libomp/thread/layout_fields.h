/* The fields that the OMPD library reads from a program. The runtime exports their offsets and
 * sizes in ompd_tutti_layout, so the library depends on no struct definition. Only append to the
 * list. */
#ifndef KMP_THREAD_LAYOUT_FIELDS_H
#define KMP_THREAD_LAYOUT_FIELDS_H

/* FIELD(NAME, struct tag, member) is relative to an instance, and GLOBAL(NAME, variable) to address
 * 0. CONSTANT(NAME, value) is stored as an offset. */
#define KMP_LAYOUT_FIELDS(FIELD, GLOBAL, CONSTANT)                                                 \
    CONSTANT(ENTRY_COUNT, LAYOUT_COUNT)                                                            \
    CONSTANT(IMPLICIT_TASK_FLAG, KMP_TASK_IMPLICIT)                                                \
    CONSTANT(FINAL_TASK_FLAG, KMP_TASK_FINAL)                                                      \
    CONSTANT(HELD_LOCK_SIZE, sizeof(struct kmp_held_lock))                                         \
    GLOBAL(THREAD_LIST, kmp_thread_list_head)                                                      \
    GLOBAL(IS_TRACKING, kmp_ompt_enabled)                                                          \
    GLOBAL(DEBUG_VAR, kmp_settings.is_debug_enabled)                                               \
    GLOBAL(TOOL_VAR, kmp_settings.tool)                                                            \
    GLOBAL(CANCEL_VAR, kmp_settings.cancellation)                                                  \
    GLOBAL(MAX_TASK_PRIORITY_VAR, kmp_settings.max_task_priority)                                  \
    GLOBAL(STACKSIZE_VAR, kmp_settings.stack_size)                                                 \
    GLOBAL(NUM_PROCS_VAR, kmp_settings.cpu_count)                                                  \
    FIELD(THREAD_NEXT, kmp_thread, next)                                                           \
    FIELD(THREAD_MEMBER, kmp_thread, member)                                                       \
    FIELD(THREAD_TASK, kmp_thread, tasks.current)                                                  \
    FIELD(THREAD_TOOL_TASK, kmp_thread, tool.task)                                                 \
    FIELD(THREAD_TOOL_DATA, kmp_thread, tool.data)                                                 \
    FIELD(THREAD_AWAITED_MUTEX, kmp_thread, tool.awaited_mutex)                                    \
    FIELD(THREAD_KERNEL_ID, kmp_thread, debug.kernel_id)                                           \
    FIELD(THREAD_PTHREAD, kmp_thread, debug.pthread)                                               \
    FIELD(THREAD_AWAITED_LOCK, kmp_thread, debug.awaited_lock)                                     \
    FIELD(THREAD_LOCK_STATE, kmp_thread, debug.lock_state)                                         \
    FIELD(THREAD_HELD_LOCK_COUNT, kmp_thread, debug.held_lock_count)                               \
    FIELD(THREAD_HELD_LOCK, kmp_thread, held_locks[0].lock)                                        \
    FIELD(THREAD_HELD_LOCK_SITE, kmp_thread, held_locks[0].address)                                \
    FIELD(MEMBER_TEAM, kmp_member, team)                                                           \
    FIELD(MEMBER_THREAD, kmp_member, thread)                                                       \
    FIELD(MEMBER_THREAD_NUM, kmp_member, thread_num)                                               \
    FIELD(MEMBER_TASK, kmp_member, implicit_task)                                                  \
    FIELD(MEMBER_TOOL_REGION, kmp_member, tool.region)                                             \
    FIELD(TEAM_SIZE, kmp_team, size)                                                               \
    FIELD(TEAM_LEVEL, kmp_team, level)                                                             \
    FIELD(TEAM_ACTIVE_LEVEL, kmp_team, active_level)                                               \
    FIELD(TEAM_MEMBERS, kmp_team, members)                                                         \
    FIELD(TEAM_OUTER, kmp_team, outer)                                                             \
    FIELD(TEAM_ENCOUNTERING_TASK, kmp_team, encountering_task)                                     \
    FIELD(TASK_FLAGS, kmp_task, flags)                                                             \
    FIELD(TASK_PARENT, kmp_task, parent)                                                           \
    FIELD(TASK_EXTRA, kmp_task, extra)                                                             \
    FIELD(TASK_NTHREADS_VAR, kmp_task, icvs.num_threads)                                           \
    FIELD(TASK_DEFAULT_DEVICE_VAR, kmp_task, icvs.default_device)                                  \
    FIELD(TASK_MAX_ACTIVE_LEVELS_VAR, kmp_task, icvs.max_active_levels)                            \
    FIELD(EXTRA_TOOL, kmp_task_extra, tool)                                                        \
    FIELD(TOOL_TASK_DATA, kmp_ompt_task, data)                                                     \
    FIELD(TOOL_TASK_CODE, kmp_ompt_task, code)                                                     \
    FIELD(TOOL_TASK_ANCESTOR, kmp_ompt_task, ancestor)                                             \
    FIELD(TOOL_TASK_STATE, kmp_ompt_task, state)                                                   \
    FIELD(TOOL_TASK_EXIT_FRAME, kmp_ompt_task, frame.exit_frame.ptr)                               \
    FIELD(TOOL_TASK_EXIT_FLAGS, kmp_ompt_task, frame.exit_frame_flags)                             \
    FIELD(TOOL_TASK_ENTER_FRAME, kmp_ompt_task, frame.enter_frame.ptr)                             \
    FIELD(TOOL_TASK_ENTER_FLAGS, kmp_ompt_task, frame.enter_frame_flags)                           \
    FIELD(TOOL_REGION_DATA, kmp_ompt_region, data)

#define KMP_LAYOUT_ENUMERATOR(name, ...) LAYOUT_##name,
enum kmp_layout_field : unsigned {
    KMP_LAYOUT_FIELDS(KMP_LAYOUT_ENUMERATOR, KMP_LAYOUT_ENUMERATOR, KMP_LAYOUT_ENUMERATOR)
        LAYOUT_COUNT
};

#endif

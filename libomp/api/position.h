/* Queries about the calling thread's team, nesting level and task. None registers the thread,
 * except to start a tool. */
#ifndef KMP_API_POSITION_H
#define KMP_API_POSITION_H

#include "lifecycle/tool.h"
#include "task/task.h"
#include "team/team.h"

/* Returns `value`, after kmp_lifecycle_start_tool. A tail call to it keeps the path of a registered
 * thread free of a stack frame. */
[[gnu::noinline, maybe_unused]] static int kmp_api_start_tool_and_return(int value)
{
    kmp_lifecycle_start_tool();
    return value;
}

/* A field of the calling thread's team member, or `default_value` on an unregistered thread. */
#define KMP_GET_MEMBER_FIELD(field, default_value)                                                 \
    __extension__({                                                                                \
        const struct kmp_thread *caller = kmp_find_self();                                         \
        kmp_likely(caller) ? (int)(caller->member->field)                                          \
                           : kmp_api_start_tool_and_return(default_value);                         \
    })

/* Whether `flag` of the current task equals `expected`. False on an unregistered thread. */
KMP_INLINE int kmp_api_has_task_flag(uint32_t flag, bool expected)
{
    struct kmp_thread *self = kmp_find_self();
    return self ? !!(kmp_task_get_current(self)->flags & flag) == expected
                : kmp_api_start_tool_and_return(false);
}

/* This and kmp_api_get_team_size return -1 if `level` is out of range. */
KMP_INLINE int kmp_api_get_ancestor_thread_num(int level)
{
    const struct kmp_thread *self = kmp_find_self();
    if (!self)
        return kmp_api_start_tool_and_return(level == 0 ? 0 : -1);
    const struct kmp_member *ancestor = kmp_team_find_ancestor(self, level);
    return ancestor ? (int)ancestor->thread_num : -1;
}

KMP_INLINE int kmp_api_is_ancestor_free_agent(int level)
{
    return kmp_api_get_ancestor_thread_num(level) == (int)KMP_UNASSIGNED_THREAD;
}

KMP_INLINE int kmp_api_get_team_size(int level)
{
    const struct kmp_thread *self = kmp_find_self();
    if (!self)
        return kmp_api_start_tool_and_return(level == 0 ? 1 : -1);
    const struct kmp_member *ancestor = kmp_team_find_ancestor(self, level);
    return ancestor ? (int)ancestor->team->size : -1;
}

#endif

/* Detachable tasks and their events. task/task.h has the functions for entry points. */
#ifndef KMP_TASK_EVENT_H
#define KMP_TASK_EVENT_H

#include "thread/registry.h"

/* Counts a detachable task in its parent, before it is queued or run. */
void kmp_task_submit_detachable(struct kmp_thread *self, struct kmp_task *task,
                                const struct kmp_task_policy *policy);
/* Closes the task's count. Returns whether the event was fulfilled first, so that the caller must
 * complete the task. */
bool kmp_task_finish_detachable_body(struct kmp_thread *self, struct kmp_task *task);
/* These enclose code that holds a lock which completing a task may need. If a signal handler
 * interrupts that code and fulfills an event, the second function completes the task. */
void kmp_task_defer_events(void);
void kmp_task_resume_events(void);
/* For a taskgroup that has ended, if cancellation is enabled. */
void kmp_task_unlink_group_events(struct kmp_taskgroup *group);

#endif

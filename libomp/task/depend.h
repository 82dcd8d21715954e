/* Dependences among the children of the current task. */
#ifndef KMP_TASK_DEPEND_H
#define KMP_TASK_DEPEND_H

#include "task/depend_types.h"
#include "thread/registry.h"

/* Adds a new child to its siblings' graph. Returns true if it is ready. Otherwise another thread
 * may already have run and freed it. */
bool kmp_depend_register_task(struct kmp_thread *self, struct kmp_task *task,
                              const struct kmp_deps *deps);
/* Waits for the predecessors that a child with `deps` would have. `task` is for tools, and may be
 * null. */
void kmp_depend_wait_for_predecessors(struct kmp_thread *self, struct kmp_task *task,
                                      const struct kmp_deps *deps,
                                      const struct kmp_task_policy *policy);
/* For a child that was not ready at creation: blocks a parent whose incomplete children use too
 * much memory. It runs no task. `task_size` is that child's, in bytes. */
void kmp_depend_throttle_parent(struct kmp_thread *self, size_t task_size);
/* For an untied task that has a table and has yielded. Returns whether it may now resume on another
 * thread. Repeated calls eventually succeed. */
bool kmp_depend_try_release_table(struct kmp_thread *self, struct kmp_task *parent);
/* For a task whose later children cannot depend on its earlier ones. */
void kmp_depend_free_table(struct kmp_thread *self, struct kmp_task *parent);

/* Completes and frees a node, and queues the successors that become ready in the deque of `member`.
 * One of them may be returned instead, for the caller to run. `self` is null when an event
 * completes the node, and the result is then null. */
struct kmp_task *kmp_depend_release_successors(struct kmp_thread *self, struct kmp_member *member,
                                               struct kmp_depend_node *node);

#endif

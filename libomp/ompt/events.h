/* The hooks by which the core reports events to an OMPT tool. Each hook updates the thread's state
 * and its task's frames, and dispatches the callbacks. Call hooks through KMP_IF_TOOL. */
#ifndef KMP_OMPT_EVENTS_H
#define KMP_OMPT_EVENTS_H

#include "task/depend_types.h"
#include "thread/types.h"

/* True before kmp_ompt_start_tool completes, and while a tool is attached. An entry point that
 * needs no thread descriptor, such as a lock routine, therefore tests only this flag. */
KMP_HIDDEN extern _Atomic bool kmp_ompt_enabled;

KMP_INLINE bool kmp_ompt_is_enabled(void)
{
    return kmp_unlikely(atomic_load_explicit(&kmp_ompt_enabled, memory_order_relaxed));
}

#define KMP_IF_TOOL(hook)                                                                          \
    do {                                                                                           \
        if (kmp_ompt_is_enabled()) {                                                               \
            hook;                                                                                  \
        }                                                                                          \
    } while (0)

/* Whether the search for a tool may succeed. Needs no settings, takes no lock and allocates
 * nothing. */
bool kmp_ompt_has_tool_candidate(void);
/* Finds and initializes a tool. The first thread calls it once, after it has a descriptor, so the
 * tool's initializer may call the runtime. ompt_finalize_tool calls `detach_fn`. */
void kmp_ompt_start_tool(void (*detach_fn)(void));
/* Disables all callbacks, then runs the tool's finalizer. The caller has already dispatched the
 * thread-end events. */
void kmp_ompt_stop_tool(void);
/* True from the return of the tool's initializer until its finalizer is called. */
bool kmp_ompt_is_attached(void);
bool kmp_ompt_has_parallel_end_callback(void);

/* The subject of a hook is current during the call: a begin hook is called after self->member and
 * self->tasks.current are set, and an end hook before they are restored. */

/* For an application thread, these also report the begin and end of its initial task. If the tool's
 * initializer has not returned, the begin event is postponed: for a worker to its next region,
 * and for an application thread to its next outermost construct. */
void kmp_ompt_on_thread_begin(struct kmp_thread *self);
void kmp_ompt_on_thread_end(struct kmp_thread *self);

/* Called by the encountering task, for a parallel region or a league (see team->kind). */
void kmp_ompt_on_region_begin(struct kmp_thread *self, struct kmp_team *team,
                              struct kmp_call_site site, bool invoked_by_program);
void kmp_ompt_on_region_end(struct kmp_thread *self, struct kmp_team *team);
/* Not called for the members of a KMP_TEAM_LEAGUE. */
void kmp_ompt_on_implicit_begin(struct kmp_thread *self);
void kmp_ompt_on_implicit_end(struct kmp_thread *self);
/* Calls the current task's body, or a part of it, and sets the task's exit frame meanwhile. */
void kmp_ompt_call_body_slow(struct kmp_thread *self, kmp_body_fn *body, void *data);

/* The same, whether or not there is a tool. */
KMP_INLINE void kmp_ompt_call_body(struct kmp_thread *self, kmp_body_fn *body, void *data)
{
    if (kmp_ompt_is_enabled())
        kmp_ompt_call_body_slow(self, body, data);
    else
        body(data);
}

/* Bracket a body that the program calls itself. `frame` is the CFA of the entry point that precedes
 * it, and therefore of the body too. */
void kmp_ompt_on_body_begin(struct kmp_thread *self, void *frame);
/* The same for an explicit task. `frame_pointer` is from KMP_PORT_CALLER_FRAME_POINTER. */
void kmp_ompt_on_undeferred_body_begin(struct kmp_thread *self, void *frame, void *frame_pointer);
void kmp_ompt_on_body_end(struct kmp_thread *self);

enum kmp_sync_kind : uint32_t {
    KMP_SYNC_BARRIER, /* GOMP_barrier, which may be implicit or explicit */
    KMP_SYNC_EXPLICIT,
    KMP_SYNC_WORKSHARE,
    KMP_SYNC_IMPLEMENTATION,
    KMP_SYNC_PARALLEL, /* the join barrier, which has no call site */
    KMP_SYNC_TEAMS,
    KMP_SYNC_TASKWAIT,
};

/* These report both the sync region and its wait. */
void kmp_ompt_on_sync_begin(struct kmp_thread *self, enum kmp_sync_kind kind,
                            struct kmp_call_site site);
void kmp_ompt_on_sync_end(struct kmp_thread *self, enum kmp_sync_kind kind,
                          struct kmp_call_site site);
void kmp_ompt_on_taskgroup_begin(struct kmp_thread *self, struct kmp_call_site site);
void kmp_ompt_on_taskgroup_wait_begin(struct kmp_thread *self, struct kmp_call_site site);
void kmp_ompt_on_taskgroup_wait_end(struct kmp_thread *self, struct kmp_call_site site);
void kmp_ompt_on_taskgroup_end(struct kmp_thread *self, struct kmp_call_site site);
void kmp_ompt_on_reduction(struct kmp_thread *self, bool is_begin, struct kmp_call_site site);

enum kmp_work_kind : uint32_t {
    KMP_WORK_LOOP_STATIC,
    KMP_WORK_LOOP_DYNAMIC,
    KMP_WORK_LOOP_GUIDED,
    KMP_WORK_SECTIONS,
    KMP_WORK_SINGLE_EXECUTOR,
    KMP_WORK_SINGLE_OTHER,
    KMP_WORK_DISTRIBUTE,
    KMP_WORK_TASKLOOP,
    KMP_WORK_SCOPE,
};

void kmp_ompt_on_work_begin(struct kmp_thread *self, enum kmp_work_kind kind, uint64_t count,
                            struct kmp_call_site site);
/* Ends the current task's innermost open work construct, if any. A construct that has no closing
 * call (GCC's single and scope, a cancelled loop) ends at the next construct that cannot be nested
 * in it. */
void kmp_ompt_on_work_end(struct kmp_thread *self, struct kmp_call_site site);
/* Reports iterations [first, end) of the open work construct, or of the current task's taskloop. */
void kmp_ompt_on_dispatch(struct kmp_thread *self, enum kmp_work_kind kind, uint64_t first,
                          uint64_t end, struct kmp_call_site site);
void kmp_ompt_on_masked(struct kmp_thread *self, bool is_begin, struct kmp_call_site site);

/* Initializes the OMPT part of a new task. `code` is its outlined function. */
KMP_INLINE void kmp_ompt_describe_task(struct kmp_task_extra *extra, const void *code,
                                       size_t data_size)
{
    extra->tool.code = code;
    extra->tool.data_size = (uint32_t)KMP_MIN(data_size, UINT32_MAX);
}

/* Bracket the submission of `task`, during which the thread may run tasks. `deps` may be
 * nullptr. */
void kmp_ompt_on_task_create(struct kmp_thread *self, struct kmp_task *task,
                             const struct kmp_deps *deps, struct kmp_call_site site);
void kmp_ompt_on_task_submit_end(struct kmp_thread *self);
/* `sink` depends on `source`, which may complete concurrently but is not freed during the call. */
void kmp_ompt_on_task_dependence(struct kmp_thread *self, struct kmp_task *source,
                                 struct kmp_task *sink);
void kmp_ompt_on_task_begin(struct kmp_thread *self);
void kmp_ompt_on_task_end(struct kmp_thread *self, bool is_cancelled);
/* May be called on any thread, including an unregistered one. */
void kmp_ompt_on_task_fulfill(struct kmp_task *task);
void kmp_ompt_on_yield(struct kmp_thread *self, bool is_begin, struct kmp_call_site site);
/* For `taskwait depend`. `placeholder` is the task that has the dependences. It never runs. */
void kmp_ompt_on_depend_wait_begin(struct kmp_thread *self, struct kmp_task *placeholder,
                                   const struct kmp_deps *deps, struct kmp_call_site site);
void kmp_ompt_on_depend_wait_end(struct kmp_thread *self, struct kmp_task *placeholder);
void kmp_ompt_on_doacross(struct kmp_thread *self, bool is_source, const uint64_t *iteration,
                          uint32_t dimension_count, struct kmp_call_site site);
/* Bracket a wait for an earlier iteration, other than the wait at the start of an ordered
 * region. */
void kmp_ompt_on_iteration_wait_begin(struct kmp_thread *self, const void *object,
                                      struct kmp_call_site site);
void kmp_ompt_on_iteration_wait_end(struct kmp_thread *self);

enum kmp_mutex_kind : uint32_t {
    KMP_MUTEX_LOCK,
    KMP_MUTEX_TEST_LOCK,
    KMP_MUTEX_NEST_LOCK,
    KMP_MUTEX_TEST_NEST_LOCK,
    KMP_MUTEX_CRITICAL,
    KMP_MUTEX_ATOMIC,
    KMP_MUTEX_ORDERED,
};

enum kmp_mutex_step : uint32_t {
    KMP_MUTEX_INIT,
    KMP_MUTEX_DESTROY,
    KMP_MUTEX_ACQUIRE,
    KMP_MUTEX_ACQUIRED,
    KMP_MUTEX_TEST_FAILED, /* a test routine found the lock held */
    KMP_MUTEX_RELEASED,
    KMP_MUTEX_NESTED,   /* the owner incremented the nesting count */
    KMP_MUTEX_UNNESTED, /* the owner decremented it, and it is still positive */
};

void kmp_ompt_on_mutex_step(struct kmp_thread *self, enum kmp_mutex_step step,
                            enum kmp_mutex_kind kind, const void *object, uint32_t hint,
                            struct kmp_call_site site);
void kmp_ompt_on_mutex_acquire(struct kmp_thread *self, enum kmp_mutex_kind kind,
                               const void *object, uint32_t hint, struct kmp_call_site site);
void kmp_ompt_on_mutex_acquired(struct kmp_thread *self, enum kmp_mutex_kind kind,
                                const void *object, struct kmp_call_site site);
void kmp_ompt_on_mutex_released(struct kmp_thread *self, enum kmp_mutex_kind kind,
                                const void *object, struct kmp_call_site site);

/* Precedes the release of a lock or critical section, whose KMP_MUTEX_RELEASED step follows it. */
void kmp_ompt_on_mutex_release(struct kmp_thread *self, const struct kmp_lock *lock,
                               struct kmp_call_site site);

/* The three frequent steps each have a specialized hook, which avoids a branch on `step`. */
KMP_INLINE void kmp_ompt_on_mutex(struct kmp_thread *self, enum kmp_mutex_step step,
                                  enum kmp_mutex_kind kind, const void *object, uint32_t hint,
                                  struct kmp_call_site site)
{
    if (step == KMP_MUTEX_ACQUIRE)
        kmp_ompt_on_mutex_acquire(self, kind, object, hint, site);
    else if (step == KMP_MUTEX_ACQUIRED)
        kmp_ompt_on_mutex_acquired(self, kind, object, site);
    else if (step == KMP_MUTEX_RELEASED)
        kmp_ompt_on_mutex_released(self, kind, object, site);
    else
        kmp_ompt_on_mutex_step(self, step, kind, object, hint, site);
}

enum kmp_cancel_kind : uint32_t {
    KMP_CANCEL_PARALLEL,
    KMP_CANCEL_LOOP,
    KMP_CANCEL_SECTIONS,
    KMP_CANCEL_TASKGROUP
};
void kmp_ompt_on_cancel(struct kmp_thread *self, enum kmp_cancel_kind kind, bool is_activated,
                        struct kmp_call_site site);
/* The current task is discarded, and its body will not run. */
void kmp_ompt_on_task_discard(struct kmp_thread *self, enum kmp_cancel_kind cause);

void kmp_ompt_on_flush(struct kmp_thread *self, struct kmp_call_site site);
void kmp_ompt_on_error(struct kmp_thread *self, bool is_fatal, const char *message, size_t length,
                       struct kmp_call_site site);
/* Returns the result of omp_control_tool. May be called when no tool is attached. */
int kmp_ompt_on_control(struct kmp_thread *self, int command, int modifier, void *argument,
                        struct kmp_call_site site);

#endif

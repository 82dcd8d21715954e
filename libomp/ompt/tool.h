/* The state of the attached tool, shared by the hooks and the inquiry functions. ompt/types.h has
 * the invariants. */
#ifndef KMP_OMPT_TOOL_H
#define KMP_OMPT_TOOL_H

#include "ompt/events.h"
#include "port/port.h"

constexpr int KMP_OMPT_CALLBACK_COUNT = ompt_callback_error + 1;

KMP_HIDDEN extern _Atomic(ompt_callback_t) kmp_ompt_callbacks[KMP_OMPT_CALLBACK_COUNT];

/* Calls the callback for `event`, which has the type of the callback `signature`. If none is
 * registered, the arguments are not evaluated. */
#define KMP_DISPATCH_AS(signature, event, ...)                                                     \
    do {                                                                                           \
        ompt_callback_t callback_ = kmp_ompt_find_callback(ompt_callback_##event);                 \
        if (callback_)                                                                             \
            ((ompt_callback_##signature##_t)callback_)(__VA_ARGS__);                               \
    } while (0)
#define KMP_DISPATCH(event, ...) KMP_DISPATCH_AS(event, event, __VA_ARGS__)

KMP_INLINE ompt_callback_t kmp_ompt_find_callback(ompt_callbacks_t event)
{
    /* Acquire: pairs with the release in kmp_ompt_set_callback. */
    return atomic_load_explicit(&kmp_ompt_callbacks[event], memory_order_acquire);
}

ompt_set_result_t kmp_ompt_set_callback(ompt_callbacks_t event, ompt_callback_t callback);
int kmp_ompt_get_callback(ompt_callbacks_t event, ompt_callback_t *callback);
void kmp_ompt_finalize_tool(void);
void kmp_ompt_set_sanitizer_callbacks(void);
ompt_interface_fn_t kmp_ompt_look_up_entry(const char *name);

/* Returns the first non-null result of an ompt_start_tool, or nullptr. */
ompt_start_tool_result_t *kmp_ompt_find_tool(void);

/* Returns the calling thread between its thread-begin and thread-end events, and otherwise nullptr.
 * It uses a pthread key to be async-signal-safe: in a library opened by dlopen, the first access to
 * a thread-local variable may allocate. */
struct kmp_thread *kmp_ompt_find_calling_thread(void);
void kmp_ompt_set_calling_thread(struct kmp_thread *thread);

uint64_t kmp_ompt_get_unique_id(void);

enum kmp_mutex_impl : unsigned int { KMP_IMPL_LOCK_WORD = 1, KMP_IMPL_ORDERED_TOKEN };

KMP_INLINE struct kmp_ompt_task *kmp_ompt_find_current_task(const struct kmp_thread *self)
{
    return atomic_load_explicit(&self->tool.task, memory_order_relaxed);
}

/* Reports an application thread's postponed begin event if no construct is open. Returns its
 * current task, or nullptr. */
KMP_COLD struct kmp_ompt_task *kmp_ompt_try_begin_initial_task(struct kmp_thread *self);

/* kmp_ompt_find_current_task, for the first event of a construct. */
KMP_INLINE struct kmp_ompt_task *kmp_ompt_find_task_for_construct(struct kmp_thread *self)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    return kmp_likely(task) ? task : kmp_ompt_try_begin_initial_task(self);
}

/* Counts a masked, critical or ordered construct that the tool does not observe, so that the
 * thread's postponed begin event is not reported inside it. */
KMP_INLINE void kmp_ompt_count_unobserved_scope(struct kmp_thread *self, bool is_begin)
{
    if (is_begin || self->tool.unobserved_scope_count > 0)
        self->tool.unobserved_scope_count += is_begin ? 1 : -1;
}

KMP_INLINE void kmp_ompt_switch_task(struct kmp_thread *self, struct kmp_ompt_task *task)
{
    /* A signal handler must see the new task fully initialized, and the old one not yet reused. */
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&self->tool.task, task, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

/* The stored state of a task that is not waiting. ompt_get_state resolves it to serial work,
 * parallel work or overhead. */
constexpr ompt_state_t KMP_STATE_WORKING = ompt_state_work_serial;

KMP_INLINE void kmp_ompt_set_task_state(struct kmp_ompt_task *task, ompt_state_t state)
{
    KMP_ASSERT(state <= UINT8_MAX);
    atomic_store_explicit(&task->state, (uint8_t)state, memory_order_relaxed);
}

KMP_INLINE ompt_state_t kmp_ompt_get_task_state(const struct kmp_ompt_task *task)
{
    return (ompt_state_t)atomic_load_explicit(&task->state, memory_order_relaxed);
}

KMP_INLINE struct kmp_ompt_region *kmp_ompt_get_region(const struct kmp_ompt_task *task)
{
    return task->member->tool.region;
}

constexpr int KMP_RUNTIME_FRAME = ompt_frame_runtime | ompt_frame_cfa;

/* Makes `task` the thread's current task. Its fields are zero, except those set at its creation. */
KMP_INLINE void kmp_ompt_start_task(struct kmp_thread *self, struct kmp_ompt_task *task,
                                    struct kmp_ompt_task *ancestor)
{
    KMP_ASSERT(task != ancestor && task->entry_depth == 0);
    task->member = self->member;
    task->ancestor = ancestor;
    task->frame.exit_frame_flags = task->frame.enter_frame_flags = KMP_RUNTIME_FRAME;
    kmp_ompt_switch_task(self, task);
}

KMP_INLINE void kmp_ompt_enter_runtime(struct kmp_ompt_task *task, struct kmp_call_site site)
{
    KMP_ASSERT(task->entry_depth < UINT8_MAX);
    if (task->entry_depth++ == 0)
        task->frame.enter_frame.ptr = site.frame;
}

KMP_INLINE void kmp_ompt_leave_runtime(struct kmp_ompt_task *task)
{
    KMP_ASSERT(task->entry_depth > 0);
    if (--task->entry_depth == 0)
        task->frame.enter_frame.ptr = nullptr;
}

/* The codeptr_ra for the start of the task's outlined function. Tools subtract 1 from a return
 * address before they look up its source line. */
KMP_INLINE const void *kmp_ompt_get_body_codeptr(const struct kmp_ompt_task *task)
{
    return task->code ? (const char *)task->code + 1 : nullptr;
}

/* The codeptr_ra of an event of `task`. */
KMP_INLINE const void *kmp_ompt_get_codeptr(const struct kmp_ompt_task *task,
                                            struct kmp_call_site site)
{
    if (site.address && !kmp_port_is_runtime_code(site.address))
        return site.address;
    /* After a tail call from an outlined function, the return address is in the runtime. */
    return site.address && task->code ? kmp_ompt_get_body_codeptr(task)
                                      : kmp_ompt_get_region(task)->address;
}

void kmp_ompt_end_work(struct kmp_ompt_task *task, const void *address);

/* Ends a worksharing construct that had no closing call. Called at points that cannot be nested in
 * one. */
KMP_INLINE void kmp_ompt_end_open_work(struct kmp_ompt_task *task)
{
    if (task->work_type)
        kmp_ompt_end_work(task, task->work_address);
}

#endif

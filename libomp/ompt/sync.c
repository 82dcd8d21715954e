/* Events of barriers, taskwaits, taskgroups, reductions and mutexes. */
#include "base/sanitizer.h"
#include "ompt/debug.h"
#include "ompt/tool.h"

static const struct {
    ompt_sync_region_t kind;
    ompt_state_t state;
} sync_mappings[] = {
    [KMP_SYNC_BARRIER] = {ompt_sync_region_barrier, ompt_state_wait_barrier},
    [KMP_SYNC_EXPLICIT] = {ompt_sync_region_barrier_explicit, ompt_state_wait_barrier_explicit},
    [KMP_SYNC_WORKSHARE] = {ompt_sync_region_barrier_implicit_workshare,
                            ompt_state_wait_barrier_implicit_workshare},
    [KMP_SYNC_IMPLEMENTATION] = {ompt_sync_region_barrier_implementation,
                                 ompt_state_wait_barrier_implementation},
    [KMP_SYNC_PARALLEL] = {ompt_sync_region_barrier_implicit_parallel,
                           ompt_state_wait_barrier_implicit_parallel},
    [KMP_SYNC_TEAMS] = {ompt_sync_region_barrier_teams, ompt_state_wait_barrier_teams},
    [KMP_SYNC_TASKWAIT] = {ompt_sync_region_taskwait, ompt_state_wait_taskwait},
};

static const struct {
    ompt_mutex_t kind;
    ompt_state_t state;
} mutex_mappings[] = {
    [KMP_MUTEX_LOCK] = {ompt_mutex_lock, ompt_state_wait_lock},
    [KMP_MUTEX_TEST_LOCK] = {ompt_mutex_test_lock, KMP_STATE_WORKING},
    [KMP_MUTEX_NEST_LOCK] = {ompt_mutex_nest_lock, ompt_state_wait_lock},
    [KMP_MUTEX_TEST_NEST_LOCK] = {ompt_mutex_test_nest_lock, KMP_STATE_WORKING},
    [KMP_MUTEX_CRITICAL] = {ompt_mutex_critical, ompt_state_wait_critical},
    [KMP_MUTEX_ATOMIC] = {ompt_mutex_atomic, ompt_state_wait_atomic},
    [KMP_MUTEX_ORDERED] = {ompt_mutex_ordered, ompt_state_wait_ordered},
};

void kmp_ompt_on_sync_begin(struct kmp_thread *self, enum kmp_sync_kind kind,
                            struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(self);
    if (!task)
        return;
    ompt_data_t *region = &kmp_ompt_get_region(task)->data;
    const void *address = kmp_ompt_get_codeptr(task, site);
    kmp_ompt_enter_runtime(task, site);
    if (kind != KMP_SYNC_TASKWAIT)
        kmp_ompt_end_open_work(task);
    KMP_IF_DEBUG(kmp_debug_on_barrier(self, kind, address));
    KMP_DISPATCH(sync_region, sync_mappings[kind].kind, ompt_scope_begin, region, &task->data,
                 address);
    kmp_ompt_set_task_state(task, sync_mappings[kind].state);
    KMP_DISPATCH_AS(sync_region, sync_region_wait, sync_mappings[kind].kind, ompt_scope_begin,
                    region, &task->data, address);
}

void kmp_ompt_on_sync_end(struct kmp_thread *self, enum kmp_sync_kind kind,
                          struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    /* The specification requires a null region at the end of the join barrier. */
    ompt_data_t *region = kind == KMP_SYNC_PARALLEL ? nullptr : &kmp_ompt_get_region(task)->data;
    const void *address = kmp_ompt_get_codeptr(task, site);
    KMP_DISPATCH_AS(sync_region, sync_region_wait, sync_mappings[kind].kind, ompt_scope_end, region,
                    &task->data, address);
    kmp_ompt_set_task_state(task, KMP_STATE_WORKING);
    KMP_DISPATCH(sync_region, sync_mappings[kind].kind, ompt_scope_end, region, &task->data,
                 address);
    kmp_ompt_leave_runtime(task);
}

/* `event` is sync_region, sync_region_wait or reduction, which have the same signature. */
static void report_sync_event(struct kmp_ompt_task *task, ompt_callbacks_t event,
                              ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                              struct kmp_call_site site)
{
    ompt_callback_sync_region_t callback =
        (ompt_callback_sync_region_t)kmp_ompt_find_callback(event);
    if (!callback)
        return;
    kmp_ompt_enter_runtime(task, site);
    callback(kind, endpoint, &kmp_ompt_get_region(task)->data, &task->data,
             kmp_ompt_get_codeptr(task, site));
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_taskgroup_begin(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    task->taskgroup_depth++;
    report_sync_event(task, ompt_callback_sync_region, ompt_sync_region_taskgroup, ompt_scope_begin,
                      site);
}

void kmp_ompt_on_taskgroup_wait_begin(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    kmp_ompt_enter_runtime(task, site);
    if (task->taskgroup_depth == 0)
        kmp_ompt_end_open_work(task);
    kmp_ompt_set_task_state(task, ompt_state_wait_taskgroup);
    report_sync_event(task, ompt_callback_sync_region_wait, ompt_sync_region_taskgroup,
                      ompt_scope_begin, site);
}

void kmp_ompt_on_taskgroup_wait_end(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    report_sync_event(task, ompt_callback_sync_region_wait, ompt_sync_region_taskgroup,
                      ompt_scope_end, site);
    kmp_ompt_set_task_state(task, KMP_STATE_WORKING);
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_taskgroup_end(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    if (task->taskgroup_depth > 0)
        task->taskgroup_depth--;
    report_sync_event(task, ompt_callback_sync_region, ompt_sync_region_taskgroup, ompt_scope_end,
                      site);
}

void kmp_ompt_on_reduction(struct kmp_thread *self, bool is_begin, struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    if (is_begin)
        task->state_at_reduction = (uint8_t)kmp_ompt_get_task_state(task);
    kmp_ompt_set_task_state(task, is_begin ? ompt_state_work_reduction : task->state_at_reduction);
    report_sync_event(task, ompt_callback_reduction, ompt_sync_region_reduction,
                      is_begin ? ompt_scope_begin : ompt_scope_end, site);
}

KMP_INLINE void set_mutex_wait_state(struct kmp_thread *self, const void *object,
                                     ompt_state_t state)
{
    atomic_store_explicit(&self->tool.awaited_mutex, object, memory_order_relaxed);
    /* Pairs with the fence in kmp_ompt_find_calling_task, when a signal handler calls
     * ompt_get_state. */
    atomic_signal_fence(memory_order_release);
    kmp_ompt_set_task_state(kmp_ompt_find_current_task(self), state);
}

void kmp_ompt_on_iteration_wait_begin(struct kmp_thread *self, const void *object,
                                      struct kmp_call_site site)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    kmp_ompt_enter_runtime(task, site);
    set_mutex_wait_state(self, object, ompt_state_wait_ordered);
}

void kmp_ompt_on_iteration_wait_end(struct kmp_thread *self)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    kmp_ompt_set_task_state(task, KMP_STATE_WORKING);
    kmp_ompt_leave_runtime(task);
}

KMP_INLINE void report_mutex_step(struct kmp_thread *self, enum kmp_mutex_step step,
                                  enum kmp_mutex_kind kind, const void *object, uint32_t hint,
                                  struct kmp_call_site site)
{
    struct kmp_ompt_task *task = step == KMP_MUTEX_INIT || step == KMP_MUTEX_ACQUIRE
                                     ? kmp_ompt_find_task_for_construct(self)
                                     : kmp_ompt_find_current_task(self);
    if (!task) {
        if (kind >= KMP_MUTEX_CRITICAL && (step == KMP_MUTEX_ACQUIRE || step == KMP_MUTEX_RELEASED))
            kmp_ompt_count_unobserved_scope(self, step == KMP_MUTEX_ACQUIRE);
        return;
    }
    const void *address = kmp_ompt_get_codeptr(task, site);
    KMP_IF_DEBUG(kmp_debug_on_mutex_step(self, step, kind, object, address));
    ompt_mutex_t type = mutex_mappings[kind].kind;
    ompt_wait_id_t id = (uintptr_t)object;
    unsigned int impl = kind == KMP_MUTEX_ORDERED ? KMP_IMPL_ORDERED_TOKEN : KMP_IMPL_LOCK_WORD;
    bool ends_attempt =
        step == KMP_MUTEX_ACQUIRED || step == KMP_MUTEX_NESTED || step == KMP_MUTEX_TEST_FAILED;
    if (ends_attempt)
        kmp_ompt_set_task_state(task, KMP_STATE_WORKING);
    else
        kmp_ompt_enter_runtime(task, site);

    switch (step) {
    case KMP_MUTEX_INIT:
        KMP_DISPATCH_AS(mutex_acquire, lock_init, type, hint, impl, id, address);
        break;
    case KMP_MUTEX_DESTROY:
        KMP_DISPATCH_AS(mutex, lock_destroy, type, id, address);
        break;
    case KMP_MUTEX_ACQUIRE:
        KMP_DISPATCH(mutex_acquire, type, hint, impl, id, address);
        set_mutex_wait_state(self, object, mutex_mappings[kind].state);
        return;
    case KMP_MUTEX_ACQUIRED:
        KMP_DISPATCH_AS(mutex, mutex_acquired, type, id, address);
        break;
    case KMP_MUTEX_TEST_FAILED:
        break;
    case KMP_MUTEX_RELEASED:
        KMP_DISPATCH_AS(mutex, mutex_released, type, id, address);
        break;
    case KMP_MUTEX_NESTED:
        KMP_DISPATCH(nest_lock, ompt_scope_begin, id, address);
        break;
    case KMP_MUTEX_UNNESTED:
        KMP_DISPATCH(nest_lock, ompt_scope_end, id, address);
        break;
    }
    kmp_ompt_leave_runtime(task);
}

void kmp_ompt_on_mutex_step(struct kmp_thread *self, enum kmp_mutex_step step,
                            enum kmp_mutex_kind kind, const void *object, uint32_t hint,
                            struct kmp_call_site site)
{
    report_mutex_step(self, step, kind, object, hint, site);
}

void kmp_ompt_on_mutex_acquire(struct kmp_thread *self, enum kmp_mutex_kind kind,
                               const void *object, uint32_t hint, struct kmp_call_site site)
{
    report_mutex_step(self, KMP_MUTEX_ACQUIRE, kind, object, hint, site);
}

void kmp_ompt_on_mutex_acquired(struct kmp_thread *self, enum kmp_mutex_kind kind,
                                const void *object, struct kmp_call_site site)
{
    report_mutex_step(self, KMP_MUTEX_ACQUIRED, kind, object, 0, site);
}

void kmp_ompt_on_mutex_release(struct kmp_thread *self, const struct kmp_lock *lock,
                               struct kmp_call_site site)
{
    kmp_sanitizer_release(lock);
    const struct kmp_ompt_task *task = self ? kmp_ompt_find_current_task(self) : nullptr;
    if (task)
        KMP_IF_DEBUG(kmp_debug_on_mutex_release(self, lock, kmp_ompt_get_codeptr(task, site)));
}

void kmp_ompt_on_mutex_released(struct kmp_thread *self, enum kmp_mutex_kind kind,
                                const void *object, struct kmp_call_site site)
{
    report_mutex_step(self, KMP_MUTEX_RELEASED, kind, object, 0, site);
}

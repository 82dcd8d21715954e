/* Converts each OMPT callback to a struct event. */
#include "events.h"

struct entry_points runtime;

#define LOOKUP_NAME(table, index)                                                                  \
    ((size_t)(index) < sizeof(table) / sizeof(*(table)) && (table)[index] ? (table)[index] : "?")
#define WITH_ADDRESS(pointer) .has_address = true, .address = (pointer)
#define RAISE_EVENT(event_name, ...)                                                               \
    raise_event(&(struct event){.callback = ompt_callback_##event_name, __VA_ARGS__})

static const char *const sync_names[] = {
    [ompt_sync_region_barrier] = "barrier",
    [ompt_sync_region_barrier_explicit] = "explicit_barrier",
    [ompt_sync_region_barrier_implementation] = "runtime_barrier",
    [ompt_sync_region_barrier_implicit_workshare] = "work_barrier",
    [ompt_sync_region_barrier_implicit_parallel] = "join",
    [ompt_sync_region_barrier_teams] = "teams_barrier",
    [ompt_sync_region_taskwait] = "taskwait",
    [ompt_sync_region_taskgroup] = "taskgroup",
    [ompt_sync_region_reduction] = "reduction",
};

static const char *const work_names[] = {
    [ompt_work_loop_static] = "static",
    [ompt_work_loop_dynamic] = "dynamic",
    [ompt_work_loop_guided] = "guided",
    [ompt_work_sections] = "sections",
    [ompt_work_single_executor] = "single",
    [ompt_work_single_other] = "single_other",
    [ompt_work_distribute] = "distribute",
    [ompt_work_taskloop] = "taskloop",
    [ompt_work_scope] = "scope",
};

static const char *const mutex_names[] = {
    [ompt_mutex_lock] = "lock",           [ompt_mutex_test_lock] = "test_lock",
    [ompt_mutex_nest_lock] = "nest_lock", [ompt_mutex_test_nest_lock] = "test_nest_lock",
    [ompt_mutex_critical] = "critical",   [ompt_mutex_atomic] = "atomic",
    [ompt_mutex_ordered] = "ordered",
};

static const char *const status_names[] = {
    [ompt_task_complete] = "complete",
    [ompt_task_yield] = "yield",
    [ompt_task_cancel] = "cancelled",
    [ompt_task_detach] = "detach",
    [ompt_task_early_fulfill] = "early_fulfill",
    [ompt_task_late_fulfill] = "late_fulfill",
    [ompt_task_switch] = "switch",
    [ompt_taskwait_complete] = "depend_wait_complete",
};

static const char *const chunk_names[] = {
    [ompt_dispatch_ws_loop_chunk] = "chunk",
    [ompt_dispatch_taskloop_chunk] = "taskloop_chunk",
    [ompt_dispatch_distribute_chunk] = "distribute_chunk",
};

static void raise_event(const struct event *event)
{
    strict_check_event(event);
    if (observe_event)
        observe_event(event);
}

static enum phase get_phase(ompt_scope_endpoint_t endpoint)
{
    return endpoint == ompt_scope_begin ? BEGIN : END;
}

static void on_thread_begin(ompt_thread_t type, ompt_data_t *thread)
{
    RAISE_EVENT(thread_begin, "thread", BEGIN, .flags = (int)type, .payload = thread);
}

static void on_thread_end(ompt_data_t *thread)
{
    RAISE_EVENT(thread_end, "thread", END, .payload = thread);
}

static const char *get_region_name(int flags)
{
    return flags & ompt_parallel_league ? "league" : "parallel";
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                              unsigned requested_size, int flags, const void *address)
{
    RAISE_EVENT(parallel_begin, get_region_name(flags), BEGIN, WITH_ADDRESS(address), .task = task,
                .region = region, .flags = flags, .number = requested_size, .payload = frame);
}

static void on_parallel_end(ompt_data_t *region, ompt_data_t *task, int flags, const void *address)
{
    RAISE_EVENT(parallel_end, get_region_name(flags), END, WITH_ADDRESS(address), .task = task,
                .region = region, .flags = flags);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                             unsigned size, unsigned index, int flags)
{
    RAISE_EVENT(implicit_task, flags & ompt_task_initial ? "initial" : "implicit",
                get_phase(endpoint), .task = task, .region = region, .flags = flags, .number = size,
                .id = index);
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *region, ompt_data_t *task, const void *address)
{
    RAISE_EVENT(sync_region, LOOKUP_NAME(sync_names, kind), get_phase(endpoint),
                WITH_ADDRESS(address), .task = task, .region = region, .flags = (int)kind);
}

static void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                                ompt_data_t *region, ompt_data_t *task, const void *address)
{
    RAISE_EVENT(sync_region_wait, "wait", get_phase(endpoint), WITH_ADDRESS(address), .task = task,
                .region = region, .flags = (int)kind, .payload = LOOKUP_NAME(sync_names, kind));
}

static void on_reduction(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *region, ompt_data_t *task, const void *address)
{
    RAISE_EVENT(reduction, LOOKUP_NAME(sync_names, kind), get_phase(endpoint),
                WITH_ADDRESS(address), .task = task, .region = region);
}

static void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                    ompt_data_t *task, uint64_t count, const void *address)
{
    RAISE_EVENT(work, LOOKUP_NAME(work_names, type), get_phase(endpoint), WITH_ADDRESS(address),
                .task = task, .region = region, .number = count);
}

static void on_dispatch(ompt_data_t *region, ompt_data_t *task, ompt_dispatch_t kind,
                        ompt_data_t instance)
{
    const ompt_dispatch_chunk_t *chunk = instance.ptr;
    if (kind == ompt_dispatch_section)
        RAISE_EVENT(dispatch, "section", POINT, WITH_ADDRESS(instance.ptr), .task = task,
                    .region = region);
    else
        RAISE_EVENT(dispatch, LOOKUP_NAME(chunk_names, kind), POINT, .task = task, .region = region,
                    .id = chunk->start, .number = chunk->iterations);
}

static void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                      const void *address)
{
    RAISE_EVENT(masked, "masked", get_phase(endpoint), WITH_ADDRESS(address), .task = task,
                .region = region);
}

static void on_task_create(ompt_data_t *creator, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address)
{
    RAISE_EVENT(task_create, flags & ompt_task_taskwait ? "depend_wait" : "task", POINT,
                WITH_ADDRESS(address), .task = creator, .other_task = task, .flags = flags,
                .number = has_dependences != 0, .payload = frame);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    RAISE_EVENT(task_schedule, LOOKUP_NAME(status_names, status), POINT, .task = prior,
                .other_task = next, .flags = (int)status);
}

static void on_dependences(ompt_data_t *task, const ompt_dependence_t *dependences, int count)
{
    RAISE_EVENT(dependences, "dependences", POINT, .other_task = task, .number = (uint64_t)count,
                .payload = dependences);
}

static void on_task_dependence(ompt_data_t *source, ompt_data_t *sink)
{
    RAISE_EVENT(task_dependence, "edge", POINT, .other_task = sink, .payload = source);
}

static void on_lock_init(ompt_mutex_t kind, unsigned hint, unsigned impl, ompt_wait_id_t id,
                         const void *address)
{
    (void)impl;
    RAISE_EVENT(lock_init, "init", POINT, WITH_ADDRESS(address), .flags = (int)kind, .number = hint,
                .id = id);
}

static void on_lock_destroy(ompt_mutex_t kind, ompt_wait_id_t id, const void *address)
{
    RAISE_EVENT(lock_destroy, "destroy", POINT, WITH_ADDRESS(address), .flags = (int)kind,
                .id = id);
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned impl, ompt_wait_id_t id,
                             const void *address)
{
    (void)impl;
    RAISE_EVENT(mutex_acquire, LOOKUP_NAME(mutex_names, kind), POINT, WITH_ADDRESS(address),
                .flags = (int)kind, .number = hint, .id = id);
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t id, const void *address)
{
    RAISE_EVENT(mutex_acquired, "held", BEGIN, WITH_ADDRESS(address), .flags = (int)kind, .id = id);
}

static void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t id, const void *address)
{
    RAISE_EVENT(mutex_released, "held", END, WITH_ADDRESS(address), .flags = (int)kind, .id = id);
}

static void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t id, const void *address)
{
    RAISE_EVENT(nest_lock, "nested", get_phase(endpoint), WITH_ADDRESS(address), .id = id);
}

static void on_flush(ompt_data_t *thread, const void *address)
{
    RAISE_EVENT(flush, "flush", POINT, WITH_ADDRESS(address), .payload = thread);
}

static void on_cancel(ompt_data_t *task, int flags, const void *address)
{
    const char *name = flags & ompt_cancel_activated ? "cancel" : "detected";
    RAISE_EVENT(cancel, flags & ompt_cancel_discarded_task ? "discarded" : name, POINT,
                WITH_ADDRESS(address), .task = task, .flags = flags);
}

static void on_error(ompt_severity_t severity, const char *message, size_t length,
                     const void *address)
{
    RAISE_EVENT(error, severity == ompt_fatal ? "fatal" : "warning", POINT, WITH_ADDRESS(address),
                .payload = message, .number = length);
}

static int on_control_tool(uint64_t command, uint64_t modifier, void *argument, const void *address)
{
    RAISE_EVENT(control_tool, "control", POINT, WITH_ADDRESS(address), .id = command,
                .number = modifier, .payload = argument);
    return CONTROL_TOOL_RESULT;
}

#define REGISTER(name) set_callback(ompt_callback_##name, (ompt_callback_t)on_##name)

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    runtime.lookup = lookup;
    runtime.get_thread_data = LOOKUP(ompt_get_thread_data);
    runtime.get_state = LOOKUP(ompt_get_state);
    runtime.get_task_info = LOOKUP(ompt_get_task_info);
    runtime.get_parallel_info = LOOKUP(ompt_get_parallel_info);
    runtime.finalize_tool = LOOKUP(ompt_finalize_tool);
    strict_initialize();

    ompt_set_callback_t set_callback = LOOKUP(ompt_set_callback);
    REGISTER(thread_begin), REGISTER(thread_end), REGISTER(parallel_begin), REGISTER(parallel_end);
    REGISTER(implicit_task), REGISTER(sync_region), REGISTER(sync_region_wait), REGISTER(reduction);
    REGISTER(work), REGISTER(dispatch), REGISTER(masked), REGISTER(task_create);
    REGISTER(task_schedule), REGISTER(dependences), REGISTER(task_dependence), REGISTER(lock_init);
    REGISTER(lock_destroy), REGISTER(mutex_acquire), REGISTER(mutex_acquired);
    REGISTER(mutex_released), REGISTER(nest_lock), REGISTER(flush), REGISTER(cancel);
    REGISTER(error), REGISTER(control_tool);
    if (observe_initializer)
        observe_initializer();
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
    strict_finalize();
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *name)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, ompt_data_none};
    (void)version, (void)name;
    return &tool;
}

/* The collector: the OMPT tool of `tutti profile`. It uses only the public OMPT interface. This
 * file translates callbacks into calls of thread.h and team.h. */
#include "collector/device.h"
#include "collector/team.h"

#include <omp-tools.h>
#include <omp.h>

/* An explicit task's ompt_data_t holds the return address of its creation, or the address of this
 * sentinel if the runtime reported none. If HAS_NODE is set, it holds a `struct task_node *`. */
static char unknown_address;
constexpr uint64_t HAS_NODE = 1;

static ompt_set_callback_t set_callback;

static void set_task_data(ompt_data_t *task, const void *pointer, uint64_t flag)
{
    task->value = (uint64_t)(uintptr_t)pointer << 1 | flag;
}

static void *get_task_pointer(const ompt_data_t *task)
{
    return (void *)(intptr_t)((int64_t)task->value >> 1); // NOLINT(performance-no-int-to-ptr)
}

static struct task_node *find_task_node(const ompt_data_t *task)
{
    return task->value & HAS_NODE ? get_task_pointer(task) : nullptr;
}

static const void *get_task_address(const ompt_data_t *task)
{
    const struct task_node *node = find_task_node(task);
    const void *pointer = node ? node->address : get_task_pointer(task);
    return pointer == &unknown_address ? nullptr : pointer;
}

static void on_thread_end(ompt_data_t *)
{
    release_current_thread();
}

static void on_league_end(ompt_data_t *, ompt_data_t *, int flags, const void *)
{
    struct thread *thread = (unsigned)flags & ompt_parallel_league ? get_current_thread() : nullptr;
    if (thread)
        end_team(thread);
}

static void on_parallel_begin(ompt_data_t *, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned requested_size, int flags, const void *address)
{
    struct thread *thread = get_current_thread();
    bool is_league = (unsigned)flags & ompt_parallel_league;
    /* Registered only when needed, because this callback slows every join. Only a league has no
     * other event that marks its end. */
    if (is_league)
        set_callback(ompt_callback_parallel_end, (ompt_callback_t)on_league_end);
    parallel->ptr =
        thread ? begin_team(thread, is_league ? CONSTRUCT_TEAMS : CONSTRUCT_PARALLEL, address,
                            frame->enter_frame.ptr, is_league ? 0 : requested_size)
               : nullptr;
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    struct thread *thread = (unsigned)flags & ompt_task_initial ? nullptr : get_current_thread();
    if (endpoint == ompt_scope_begin)
        task->value = 0;
    if (!thread)
        return;
    if (endpoint == ompt_scope_begin) {
        join_team(thread, parallel->ptr, index, size);
        return;
    }
    leave_team(thread);
    if (index == 0)
        end_team(thread);
}

static enum construct get_work_construct(ompt_work_t kind)
{
    if (kind == ompt_work_loop || (kind >= ompt_work_loop_static && kind <= ompt_work_loop_other))
        return CONSTRUCT_LOOP;
    if (kind == ompt_work_single_executor || kind == ompt_work_single_other)
        return CONSTRUCT_SINGLE;
    if (kind == ompt_work_sections)
        return CONSTRUCT_SECTIONS;
    return kind == ompt_work_workshare ? CONSTRUCT_WORKSHARE : CONSTRUCT_COUNT;
}

static void count_chunks(struct site *site, uint64_t chunk_count, uint64_t time)
{
    /* With fewer chunks, the time is mostly that of starting and ending the loop. */
    constexpr uint64_t MIN_SMALL_CHUNK_COUNT = 32;
    if (chunk_count < MIN_SMALL_CHUNK_COUNT || time >= chunk_count * SMALL_CHUNK_THRESHOLD_NS) {
        site->metrics[METRIC_LARGE_COUNT] += chunk_count;
        return;
    }
    site->metrics[METRIC_SMALL_COUNT] += chunk_count;
    site->metrics[METRIC_SMALL_WORK] += time;
    site->metrics[METRIC_SMALL_COST] += time;
}

static void on_dispatch(ompt_data_t *, ompt_data_t *, ompt_dispatch_t kind, ompt_data_t)
{
    struct thread *thread = kind == ompt_dispatch_ws_loop_chunk ? get_current_thread() : nullptr;
    if (thread)
        thread->member->chunk_count++;
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *, ompt_data_t *,
                    uint64_t, const void *address)
{
    enum construct construct = get_work_construct(kind);
    struct thread *thread = construct == CONSTRUCT_COUNT ? nullptr : get_current_thread();
    if (!thread)
        return;
    struct member *member = thread->member;
    bool is_counted =
        construct == CONSTRUCT_SINGLE ? kind == ompt_work_single_executor : member->index == 0;
    bool has_chunks = kind == ompt_work_loop_dynamic || kind == ompt_work_loop_guided;
    bool is_timed = is_counted || has_chunks || thread->recorder.tracing;
    if (endpoint == ompt_scope_begin) {
        member->work = find_region_site(thread, construct, address);
        member->chunk_count = 0;
        member->is_single_executor = kind == ompt_work_single_executor;
        member->work->metrics[METRIC_CALL_COUNT] += is_counted;
        member->work_start = is_timed ? update_thread_time(thread) : 0;
        if (has_chunks)
            member->work_start_cpu_time = read_cpu_clock(thread, member->work_start);
    } else if (member->work && is_timed) {
        uint64_t now = update_thread_time(thread);
        member->work->metrics[METRIC_TIME] += is_counted ? now - member->work_start : 0;
        if (has_chunks)
            count_chunks(member->work, member->chunk_count,
                         measure_cpu_time(thread, now - member->work_start,
                                          member->work_start_cpu_time, now));
        add_span(&thread->recorder, member->work, ACTIVITY_RUNNING, member->work_start, now);
    }
}

static void begin_task_wait(struct thread *thread, enum construct construct, const void *address)
{
    struct site *site = find_region_site(thread, construct, address);
    site->metrics[METRIC_CALL_COUNT]++;
    push_frame(thread, (struct frame){FRAME_TASK_WAIT, site, thread->frame->task,
                                      update_thread_time(thread), 0});
}

static void end_task_wait(struct thread *thread)
{
    if (thread->frame->kind == FRAME_TASK_WAIT)
        pop_frame(thread, update_thread_time(thread));
}

/* An implicit barrier is attributed to the construct that it ends. */
static void begin_barrier(struct thread *thread, ompt_sync_region_t kind, const void *address)
{
    struct member *member = thread->member;
    struct site *site;
    if (kind == ompt_sync_region_barrier_implicit_parallel) {
        site = member->region;
    } else if (member->work && (kind == ompt_sync_region_barrier_implicit_workshare ||
                                kind == ompt_sync_region_barrier_implementation)) {
        site = member->work;
    } else {
        /* GCC's barrier after a single construct looks like any other. */
        bool may_end_single = kind == ompt_sync_region_barrier && member->work &&
                              member->work->construct == CONSTRUCT_SINGLE;
        site = find_site(&thread->recorder, CONSTRUCT_BARRIER, address,
                         may_end_single ? member->work : member->region);
        site->metrics[METRIC_CALL_COUNT] += member->index == 0;
    }
    uint64_t now = update_thread_time(thread);
    if (push_frame(thread, (struct frame){FRAME_BARRIER, site, nullptr, now, 0}))
        report_idle(thread, now);
}

static void end_barrier(struct thread *thread)
{
    if (thread->frame->kind != FRAME_BARRIER)
        return;
    struct site *site = thread->frame->site;
    bool ends_region = site == thread->member->region;
    uint64_t now = update_thread_time(thread);
    if (thread->member->index == 0 && !ends_region)
        site->metrics[METRIC_TIME] += now - thread->frame->start;
    pop_frame(thread, now);
    end_phase(thread, site, now);
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *,
                    ompt_data_t *, const void *address)
{
    struct thread *thread = get_current_thread();
    if (!thread)
        return;
    if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup) {
        bool is_taskgroup = kind == ompt_sync_region_taskgroup;
        if (endpoint == ompt_scope_begin)
            begin_task_wait(thread, is_taskgroup ? CONSTRUCT_TASKGROUP : CONSTRUCT_TASKWAIT,
                            address);
        else
            end_task_wait(thread);
    } else if (endpoint == ompt_scope_end) {
        end_barrier(thread);
    } else if (thread->member->slots && kind != ompt_sync_region_barrier_teams) {
        begin_barrier(thread, kind, address);
    }
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *, ompt_data_t *task, int flags,
                           int, const void *address)
{
    struct thread *thread = get_current_thread();
    task->value = 0;
    if (!thread)
        return;
    if ((unsigned)flags & ompt_task_taskwait) {
        begin_task_wait(thread, CONSTRUCT_TASKWAIT, address);
        return;
    }
    set_task_data(task, address ? address : &unknown_address, 0);
    find_region_site(thread, CONSTRUCT_TASK, address)->metrics[METRIC_CALL_COUNT]++;
    thread->task_parent = parent;
    thread->member->created_task_count++;
    thread->member->last_task_address = address;
}

static void on_dependences(ompt_data_t *task, const ompt_dependence_t *dependences, int count)
{
    struct thread *thread = get_current_thread();
    /* The task of a doacross loop is implicit. A task of a serial team has no idle time to explain.
     */
    if (!thread || !task->value || !thread->member->slots)
        return;
    struct task_node *node =
        create_task_node(get_task_address(task), thread->task_parent, dependences, count);
    if (node)
        set_task_data(task, node, HAS_NODE);
}

static void end_task(struct thread *thread, ompt_data_t *task, bool is_suspended, uint64_t now)
{
    struct task_node *node = is_suspended ? nullptr : find_task_node(task);
    if (node) {
        set_task_data(task, &unknown_address, 0);
        struct path path = complete_task_node(node, thread->member->phase_start,
                                              thread->frame->exclusive_time, now);
        report_path(thread, &path);
    }
    pop_frame(thread, now);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    struct thread *thread = get_current_thread();
    if (!thread || status == ompt_task_early_fulfill || status == ompt_task_late_fulfill)
        return;
    if (status == ompt_taskwait_complete) {
        end_task_wait(thread);
        return;
    }
    if (next && !next->value)
        next = nullptr; /* frames identify explicit tasks only */
    uint64_t now = update_thread_time(thread);
    bool suspended = status == ompt_task_switch || status == ompt_task_yield;
    /* A suspended untied task is reported as a switch to the task that it interrupted. */
    if (thread->frame->kind == FRAME_EXPLICIT_TASK && thread->frame->task == prior &&
        (!suspended || next == thread->frame[-1].task))
        end_task(thread, prior, suspended, now);
    if (next && next != thread->frame->task) {
        struct site *site = find_region_site(thread, CONSTRUCT_TASK, get_task_address(next));
        push_frame(thread, (struct frame){FRAME_EXPLICIT_TASK, site, next, now, 0});
    } else if (thread->frame->kind == FRAME_BARRIER) {
        report_idle(thread, now);
    }
}

static enum construct get_mutex_construct(ompt_mutex_t kind)
{
    if (kind == ompt_mutex_critical)
        return CONSTRUCT_CRITICAL;
    if (kind == ompt_mutex_ordered)
        return CONSTRUCT_ORDERED;
    return kind == ompt_mutex_atomic ? CONSTRUCT_ATOMIC : CONSTRUCT_LOCK;
}

static void on_mutex_acquire(ompt_mutex_t kind, unsigned, unsigned, ompt_wait_id_t id,
                             const void *address)
{
    struct thread *thread = get_current_thread();
    if (!thread)
        return;
    struct site *site = find_region_site(thread, get_mutex_construct(kind), address);
    site->metrics[METRIC_CALL_COUNT]++;
    thread->requested_lock = (struct lock_interval){id, site, get_time_ns()};
    if (kind != ompt_mutex_test_lock && kind != ompt_mutex_test_nest_lock)
        publish_wait(thread, site, METRIC_LOCK_WAIT, thread->requested_lock.start);
}

/* The owner of a nestable lock gets this event instead of mutex_acquired. */
static void on_nest_lock(ompt_scope_endpoint_t, ompt_wait_id_t, const void *)
{
    struct thread *thread = get_current_thread();
    if (thread)
        thread->recorder.record->wait.start = 0;
}

static void remove_held_lock(struct thread *thread, unsigned index)
{
    for (thread->held_lock_count--; index < thread->held_lock_count; index++)
        thread->held_locks[index] = thread->held_locks[index + 1];
}

static void on_mutex_acquired(ompt_mutex_t, ompt_wait_id_t id, const void *)
{
    /* An uncontended acquisition takes less than this, and would only fill the trace. */
    constexpr uint64_t MIN_TRACED_WAIT_NS = 1000;
    struct thread *thread = get_current_thread();
    if (!thread || !thread->requested_lock.site)
        return;
    const struct lock_interval *requested_lock = &thread->requested_lock;
    uint64_t now = get_time_ns();
    thread->recorder.record->wait.start = 0;
    add_wait_time(thread, requested_lock->site, METRIC_LOCK_WAIT, now - requested_lock->start);
    if (now - requested_lock->start >= MIN_TRACED_WAIT_NS)
        add_span(&thread->recorder, requested_lock->site, ACTIVITY_WAITING, requested_lock->start,
                 now);
    if (thread->held_lock_count == MAX_HELD_LOCK_COUNT)
        remove_held_lock(thread, 0);
    thread->held_locks[thread->held_lock_count++] =
        (struct lock_interval){id, requested_lock->site, now};
}

static void on_mutex_released(ompt_mutex_t, ompt_wait_id_t id, const void *)
{
    struct thread *thread = get_current_thread();
    for (unsigned i = thread ? thread->held_lock_count : 0; i-- > 0;) {
        if (thread->held_locks[i].id == id) {
            thread->held_locks[i].site->metrics[METRIC_TIME] +=
                get_time_ns() - thread->held_locks[i].start;
            remove_held_lock(thread, i);
            return;
        }
    }
}

static int on_control_tool(uint64_t command, uint64_t, void *, const void *)
{
    static _Atomic bool has_ended;
    if (command < omp_control_tool_start || command > omp_control_tool_end ||
        atomic_load_explicit(&has_ended, memory_order_relaxed))
        return omp_control_tool_ignored;
    atomic_store_explicit(&has_ended, command == omp_control_tool_end, memory_order_relaxed);
    if (command != omp_control_tool_flush)
        set_trace_paused(command != omp_control_tool_start);
    return omp_control_tool_success;
}

static int initialize_tool(ompt_function_lookup_t lookup, int, ompt_data_t *)
{
    set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    register_fork_handler();
    register_device_callbacks(lookup);
    set_callback(ompt_callback_thread_end, (ompt_callback_t)on_thread_end);
    set_callback(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set_callback(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set_callback(ompt_callback_work, (ompt_callback_t)on_work);
    set_callback(ompt_callback_sync_region_wait, (ompt_callback_t)on_wait);
    set_callback(ompt_callback_task_create, (ompt_callback_t)on_task_create);
    set_callback(ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule);
    set_callback(ompt_callback_mutex_acquire, (ompt_callback_t)on_mutex_acquire);
    set_callback(ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex_acquired);
    set_callback(ompt_callback_mutex_released, (ompt_callback_t)on_mutex_released);
    set_callback(ompt_callback_nest_lock, (ompt_callback_t)on_nest_lock);
    set_callback(ompt_callback_dispatch, (ompt_callback_t)on_dispatch);
    set_callback(ompt_callback_dependences, (ompt_callback_t)on_dependences);
    set_callback(ompt_callback_control_tool, (ompt_callback_t)on_control_tool);
    return 1;
}

/* The records are shared mappings, so there is nothing to flush. */
static void finalize_tool(ompt_data_t *)
{
}

ompt_start_tool_result_t *ompt_start_tool(unsigned, const char *)
{
    static ompt_start_tool_result_t tool = {initialize_tool, finalize_tool, {}};
    return attach_to_run() ? &tool : nullptr;
}

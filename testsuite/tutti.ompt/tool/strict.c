/* Checks the invariants of any program's OMPT events: pairing, nesting, addresses, frames, thread
 * states and consistency with the inquiry functions. The first violation terminates the process. */
#define _GNU_SOURCE
#include "events.h"

#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The states that this tool stores in a task's ompt_data_t. */
enum { TASK_NEW, TASK_CREATED, TASK_BEGUN };

struct scope {
    const char *name;
    ompt_data_t *task; /* the current task inside the scope */
    uint64_t id;
};

struct thread {
    struct scope *scopes;
    size_t depth, capacity;
    uint64_t pending_wait_id; /* set from mutex_acquire until mutex_acquired */
    bool is_try_lock, is_worker;
    pthread_t handle;
};

static uintptr_t runtime_start, runtime_end;
static pid_t initial_pid;
/* A thread-local variable in a library loaded by dlopen crashes GCC 12's LeakSanitizer. */
static pthread_key_t thread_key;
static atomic_int finalize_count, live_worker_count, live_task_count;

static void report_violation(const char *name, enum phase phase, const void *address,
                             const char *expectation)
{
    fprintf(stderr, "\nompt-check: %s%c at %p: expected %s\n", name, phase, address, expectation);
    fflush(NULL);
    _Exit(1);
}

static void check_invariant(bool condition, const struct event *event, const char *expectation)
{
    if (!condition)
        report_violation(event->name, event->phase, event->address, expectation);
}

/* For the tool's initializer and finalizer, which have no event. */
static void check_lifecycle(bool condition, const char *name, const char *expectation)
{
    if (!condition)
        report_violation(name, POINT, NULL, expectation);
}

static int find_runtime_segment(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        uintptr_t length = object->dlpi_phdr[i].p_memsz;
        if (object->dlpi_phdr[i].p_type == PT_LOAD && (uintptr_t)runtime.lookup - start < length) {
            runtime_start = start;
            runtime_end = start + length;
        }
    }
    return 0;
}

void strict_initialize(void)
{
    initial_pid = getpid();
    pthread_key_create(&thread_key, NULL);
    dl_iterate_phdr(find_runtime_segment, NULL);
    check_lifecycle(runtime_end != 0, "initialize",
                    "a loaded segment that contains the runtime's code");
}

int get_finalize_count(void)
{
    return finalize_count;
}

static bool is_same_name(const char *name, const char *other)
{
    /* Avoid strcmp where possible: some of GCC's tests raise 10^8 events. */
    return name == other || (name[0] == other[0] && !strcmp(name, other));
}

static ompt_data_t *get_current_task(const struct thread *thread)
{
    return thread->depth ? thread->scopes[thread->depth - 1].task : NULL;
}

static void open_scope(struct thread *thread, struct scope scope)
{
    if (thread->depth == thread->capacity) {
        thread->capacity = 2 * thread->capacity + 16;
        struct scope *scopes = realloc(thread->scopes, thread->capacity * sizeof scope);
        if (!scopes)
            abort();
        thread->scopes = scopes;
    }
    thread->scopes[thread->depth++] = scope;
}

static void close_scope(struct thread *thread, const struct event *event, struct scope scope)
{
    size_t index = thread->depth;
    /* The runtime may detect the end of GCC's `single nowait` only inside a later taskgroup. */
    while (index > 0 && is_same_name(scope.name, "single") &&
           is_same_name(thread->scopes[index - 1].name, "taskgroup"))
        index--;
    check_invariant(index > 0, event, "a begin before the end");
    struct scope *innermost = &thread->scopes[index - 1];
    if (!is_same_name(innermost->name, scope.name))
        fprintf(stderr, "the innermost open scope is: %s\n", innermost->name);
    check_invariant(is_same_name(innermost->name, scope.name) && innermost->task == scope.task &&
                        innermost->id == scope.id,
                    event, "the end of the innermost open scope");
    memmove(innermost, innermost + 1, (thread->depth-- - index) * sizeof scope);
}

static void update_scopes(struct thread *thread, const struct event *event, struct scope scope)
{
    if (event->phase == BEGIN)
        open_scope(thread, scope);
    else if (event->phase == END)
        close_scope(thread, event, scope);
}

static ompt_frame_t *get_current_frame(const struct event *event, ompt_data_t *task)
{
    ompt_data_t *found = NULL;
    ompt_frame_t *frame = NULL;
    check_invariant(runtime.get_task_info(0, NULL, &found, &frame, NULL, NULL) == 2 &&
                        found == task,
                    event, "ompt_get_task_info to return the current task");
    return frame;
}

static void check_frames_are_null(const struct event *event, ompt_data_t *task)
{
    const ompt_frame_t *frame = get_current_frame(event, task);
    check_invariant(!frame->enter_frame.ptr && !frame->exit_frame.ptr, event,
                    "null frames outside the task's body");
}

/* The comparisons assume that the stack grows downwards, as it does on every supported target. */
static void check_frames(const struct event *event, ompt_data_t *task)
{
    const ompt_frame_t *frame = get_current_frame(event, task);
    ompt_data_t *region = NULL;
    runtime.get_parallel_info(0, &region, NULL);
    /* The program makes no call for these events, so there is no enter frame: the start of a
     * combined construct, the end of a region or of GCC's `single`, and a discarded task. */
    if (event->address == region->ptr || event->phase == END ||
        is_same_name(event->name, "discarded"))
        return;
    uintptr_t enter_address = (uintptr_t)frame->enter_frame.ptr,
              exit_address = (uintptr_t)frame->exit_frame.ptr;
    check_invariant(enter_address >= (uintptr_t)__builtin_frame_address(0), event,
                    "an enter frame on the stack");
    check_invariant(frame->enter_frame_flags == (ompt_frame_runtime | ompt_frame_cfa), event,
                    "enter_frame_flags to be ompt_frame_runtime | ompt_frame_cfa");
    int flags = 0;
    runtime.get_task_info(0, &flags, NULL, NULL, NULL, NULL);
    check_invariant(exit_address ? enter_address <= exit_address : (flags & ompt_task_initial) != 0,
                    event, "an exit frame above the enter frame");
}

static void check_thread(const struct event *event)
{
    ompt_data_t *data = runtime.get_thread_data();
    check_invariant(data == event->payload, event,
                    "ompt_get_thread_data to return the event's thread_data");
    struct thread *thread = data->ptr;
    if (event->phase == BEGIN) {
        check_invariant(!thread, event, "zero-initialized thread_data");
        data->ptr = thread = calloc(1, sizeof *thread);
        pthread_setspecific(thread_key, thread);
        thread->handle = pthread_self();
        thread->is_worker = event->flags == ompt_thread_worker;
        live_worker_count += thread->is_worker;
        return;
    }
    check_invariant(thread && thread->depth == 0, event, "every scope to end before its thread");
    check_invariant(pthread_equal(thread->handle, pthread_self()), event,
                    "a thread to report its own end");
    live_worker_count -= thread->is_worker;
    free(thread->scopes);
    free(thread);
    data->ptr = NULL;
    pthread_setspecific(thread_key, NULL);
}

static void check_implicit_task(struct thread *thread, const struct event *event)
{
    if (event->phase == BEGIN) {
        check_invariant(event->task->value == TASK_NEW, event, "zero-initialized task_data");
        check_invariant(event->region->ptr || event->flags == ompt_task_initial, event,
                        "parallel_begin before implicit_task");
        check_invariant(event->id < event->number ||
                            (event->flags == ompt_task_initial && event->id == 1),
                        event, "index < actual_parallelism");
        event->task->value = TASK_BEGUN;
    }
    check_frames_are_null(event, event->task);
    update_scopes(thread, event, (struct scope){event->name, event->task, event->id});
}

static void check_task_schedule(struct thread *thread, const struct event *event)
{
    check_invariant(event->task->value != TASK_NEW, event, "task_create before task_schedule");
    switch (event->flags) {
    case ompt_task_switch:
    case ompt_task_yield:
        check_invariant(event->task == get_current_task(thread), event,
                        "a switch from the current task");
        if (event->flags == ompt_task_yield && event->other_task->value == TASK_BEGUN) {
            /* An untied task is suspended, and may resume on any thread. */
            check_frames_are_null(event, event->task);
            close_scope(thread, event, (struct scope){"task", event->task, 0});
            check_invariant(event->other_task == get_current_task(thread), event,
                            "the suspended task to resume");
            event->task->value = TASK_CREATED;
            break;
        }
        check_invariant(event->other_task->value == TASK_CREATED, event, "a task to begin once");
        event->other_task->value = TASK_BEGUN;
        check_frames_are_null(event, event->other_task);
        open_scope(thread, (struct scope){"task", event->other_task, 0});
        break;
    case ompt_task_complete:
    case ompt_task_cancel:
    case ompt_task_detach:
        check_frames_are_null(event, event->task);
        close_scope(thread, event, (struct scope){"task", event->task, 0});
        check_invariant(event->other_task == get_current_task(thread), event,
                        "the suspended task to resume");
        live_task_count--;
        break;
    default:
        check_invariant(event->task->value == TASK_CREATED, event,
                        "a taskwait task that never began");
        live_task_count--;
    }
}

static void check_mutex(struct thread *thread, const struct event *event)
{
    check_invariant(event->id != ompt_wait_id_none, event, "a wait_id");
    if (event->callback == ompt_callback_mutex_acquire) {
        thread->pending_wait_id = event->id;
        thread->is_try_lock =
            event->flags == ompt_mutex_test_lock || event->flags == ompt_mutex_test_nest_lock;
        return;
    }
    if (event->phase == BEGIN)
        check_invariant(thread->pending_wait_id == event->id, event,
                        "a preceding mutex_acquire with the same wait_id");
    thread->pending_wait_id = ompt_wait_id_none;
    if (event->flags >= ompt_mutex_critical)
        update_scopes(thread, event,
                      (struct scope){event->name, get_current_task(thread), event->id});
}

static void check_region(const struct event *event)
{
    check_invariant(event->region->ptr == (event->phase == BEGIN ? NULL : event->address), event,
                    "zero-initialized parallel_data, and the same codeptr_ra at begin and end");
    event->region->ptr = (void *)event->address;
}

static void check_wait(const struct thread *thread, const struct event *event)
{
    int state = runtime.get_state(NULL);
    check_invariant(state >= ompt_state_wait_barrier && state <= ompt_state_wait_taskgroup, event,
                    "ompt_get_state to return a wait state");
    check_invariant(event->phase == END ||
                        is_same_name(thread->scopes[thread->depth - 1].name, event->payload),
                    event, "a wait directly inside its sync region");
}

static void check_task_event(struct thread *thread, const struct event *event)
{
    ompt_data_t *task = get_current_task(thread), *region = NULL;
    check_invariant(task && (!event->task || event->task == task), event,
                    "an event of the current task");
    if (event->has_address)
        check_frames(event, task);
    runtime.get_parallel_info(0, &region, NULL);
    check_invariant(!is_same_name(event->name, "join") || event->address == region->ptr, event,
                    "the codeptr_ra of parallel_begin");

    switch (event->callback) {
    case ompt_callback_mutex_acquire:
    case ompt_callback_mutex_acquired:
    case ompt_callback_mutex_released:
    case ompt_callback_nest_lock:
        check_mutex(thread, event);
        return;
    case ompt_callback_task_create:
        check_invariant(event->other_task->value == TASK_NEW, event, "zero-initialized task_data");
        event->other_task->value = TASK_CREATED;
        live_task_count++;
        return;
    case ompt_callback_parallel_begin:
    case ompt_callback_parallel_end:
        check_region(event);
        break;
    case ompt_callback_sync_region_wait:
        check_wait(thread, event);
        break;
    default:
        check_invariant(!event->region || event->region == region, event, "the current region");
    }
    update_scopes(thread, event, (struct scope){event->name, task, 0});
}

void strict_check_event(const struct event *event)
{
    check_invariant(!finalize_count, event, "no callback after the finalizer");
    check_invariant(!is_same_name(event->name, "?"), event, "a known kind");
    uintptr_t address = (uintptr_t)event->address;
    check_invariant(!event->has_address || address, event, "a non-null codeptr_ra");
    check_invariant(address < runtime_start || address >= runtime_end, event,
                    "a codeptr_ra outside the runtime");
    /* A thread that is unknown to the runtime may call omp_fulfill_event. */
    if (is_same_name(event->name, "early_fulfill") || is_same_name(event->name, "late_fulfill"))
        return;
    if (is_same_name(event->name, "thread")) {
        check_thread(event);
        return;
    }
    const ompt_data_t *data = runtime.get_thread_data();
    check_invariant(data && data->ptr, event, "thread_begin before any other event");
    struct thread *thread = data->ptr;
    check_invariant(!thread->pending_wait_id || thread->is_try_lock ||
                        is_same_name(event->name, "held") || is_same_name(event->name, "nested"),
                    event, "mutex_acquired directly after mutex_acquire");
    if (event->callback == ompt_callback_implicit_task)
        check_implicit_task(thread, event);
    else if (event->callback == ompt_callback_task_schedule)
        check_task_schedule(thread, event);
    else
        check_task_event(thread, event);
}

void strict_finalize(void)
{
    check_lifecycle(finalize_count++ == 0, "finalize", "one call of the finalizer");
    const struct thread *this_thread = pthread_getspecific(thread_key);
    /* Scopes stay open if the program exits inside a region, or in a forked child, where only the
     * calling thread exists. */
    check_lifecycle(!this_thread || this_thread->depth > 1, "finalize",
                    "the calling thread to have ended");
    bool is_early_exit = this_thread || getpid() != initial_pid;
    check_lifecycle(is_early_exit || live_worker_count == 0, "finalize",
                    "every worker to have ended");
    check_lifecycle(is_early_exit || live_task_count == 0, "finalize", "every task to have ended");
}

/* The profiling interface of OpenACC 2.6. `events_lock` guards `events`. Callbacks run from a copy
 * of the listener array with the lock released, so they may register callbacks and call OpenACC
 * routines. */
#include "acc.h"

#include "api/entry.h"
#include "base/heap.h"
#include "base/message.h"
#include "lifecycle/lifecycle.h"
#include "settings/scan.h"
#include "settings/settings.h"
#include "sync/lock.h"
#include "sync/once.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

constexpr int INTERFACE_VERSION = 201711;
constexpr int UNKNOWN = -1;

enum mode : int { REGISTER, TOGGLE, TOGGLE_PER_THREAD };

/* The layouts of acc_prof_info, acc_event_info and acc_api_info. */
struct profile_info {
    int event, valid_bytes, version, device_type, device_number, thread_id;
    long async, async_queue;
    const char *file, *function;
    int lines[4];
};

struct event_info {
    int event, valid_bytes, construct, implicit;
    void *tool_info;
    const char *kernel_name; /* this and the rest are valid only for a launch */
    size_t dimensions[3];
};

struct api_info {
    int device_api, valid_bytes, device_type, vendor;
    const void *handles[3];
};

typedef void callback_fn(void *profile, void *event, void *api);
typedef void register_fn(int event, callback_fn *function, int mode);
typedef void query_fn(void);
typedef query_fn *lookup_fn(const char *name);
typedef void register_library_fn(register_fn *register_callback, register_fn *unregister_callback,
                                 lookup_fn *lookup);

struct listener {
    callback_fn *function;
    uint32_t registration_count;
    bool is_enabled;
};

/* Listeners are in registration order. Disabling GOMP_ACC_NO_EVENT disables every event. */
static struct event {
    struct listener *listeners;
    size_t count;
    bool is_disabled;
} events[GOMP_ACC_EVENT_COUNT];

static struct kmp_lock events_lock;
static _Atomic bool has_listeners;
static thread_local bool is_thread_disabled, is_thread_loading;

static void update_listener(struct event *event, callback_fn *function, enum mode mode, bool enable)
{
    size_t index = 0;
    while (index < event->count && event->listeners[index].function != function)
        index++;
    if (index == event->count) {
        if (mode != REGISTER || !enable)
            return;
        event->listeners =
            kmp_heap_reallocate(event->listeners, ++event->count, sizeof *event->listeners);
        event->listeners[index] = (struct listener){function, 0, true};
        atomic_store_explicit(&has_listeners, true, memory_order_relaxed);
    }
    struct listener *listener = &event->listeners[index];
    if (mode == TOGGLE)
        listener->is_enabled = enable;
    else if (enable)
        listener->registration_count++;
    else if (--listener->registration_count == 0)
        memmove(listener, listener + 1, (--event->count - index) * sizeof *listener);
}

static void update_registration(int event, callback_fn *function, int mode, bool enable)
{
    if (mode == TOGGLE_PER_THREAD && event == GOMP_ACC_NO_EVENT && !function) {
        is_thread_disabled = !enable;
        return;
    }
    bool is_valid = function ? event != GOMP_ACC_NO_EVENT && (mode == REGISTER || mode == TOGGLE)
                             : mode == TOGGLE;
    if (!is_valid || event < 0 || event >= GOMP_ACC_EVENT_COUNT) {
        kmp_log_warning("ignoring an OpenACC profiling request with event %d and mode %d", event,
                        mode);
        return;
    }
    kmp_lock_acquire(&events_lock);
    if (function)
        update_listener(&events[event], function, (enum mode)mode, enable);
    else
        events[event].is_disabled = !enable;
    kmp_lock_release(&events_lock);
}

static void register_callback(int event, callback_fn *function, int mode)
{
    update_registration(event, function, mode, true);
}

static void unregister_callback(int event, callback_fn *function, int mode)
{
    update_registration(event, function, mode, false);
}

/* The specification defines no inquiry function. */
static query_fn *look_up_query(const char * /* name */)
{
    return nullptr;
}

static bool is_end_event(int event)
{
    if (event >= GOMP_ACC_ENTER_START)
        return (event - GOMP_ACC_ENTER_START) % 2;
    return event == GOMP_ACC_INIT_START + 1 || event == GOMP_ACC_SHUTDOWN_START + 1;
}

void gomp_acc_dispatch_event(void *profile, void *event, void *api)
{
    int type = ((const struct profile_info *)profile)->event;
    if (is_thread_disabled || type <= GOMP_ACC_NO_EVENT || type >= GOMP_ACC_EVENT_COUNT)
        return;
    kmp_lock_acquire(&events_lock);
    size_t count =
        events[GOMP_ACC_NO_EVENT].is_disabled || events[type].is_disabled ? 0 : events[type].count;
    struct listener *listeners = nullptr;
    if (count)
        listeners = memcpy(kmp_heap_allocate_zeroed(count, sizeof *listeners),
                           events[type].listeners, count * sizeof *listeners);
    kmp_lock_release(&events_lock);
    for (size_t i = 0; i < count; i++) {
        const struct listener *listener = &listeners[is_end_event(type) ? count - 1 - i : i];
        if (listener->is_enabled)
            listener->function(profile, event, api);
    }
    free(listeners);
}

bool gomp_acc_has_listeners(void)
{
    return atomic_load_explicit(&has_listeners, memory_order_relaxed);
}

static void report_event(struct gomp_acc_event_pair *pair, int type)
{
    if (kmp_likely(!gomp_acc_has_listeners()))
        return;
    struct profile_info profile = {.event = type,
                                   .valid_bytes = sizeof profile,
                                   .version = INTERFACE_VERSION,
                                   .device_type = pair->device_type,
                                   .device_number = pair->device_num,
                                   .thread_id = UNKNOWN,
                                   .async = pair->queue,
                                   .async_queue = pair->queue,
                                   .lines = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}};
    struct event_info event = {.event = type,
                               .valid_bytes = offsetof(struct event_info, kernel_name),
                               .construct = (int)pair->construct,
                               .implicit = pair->is_implicit,
                               .tool_info = pair->tool_info};
    if (pair->launch) {
        struct kmp_gpu_grid grid = pair->launch->grid;
        event.valid_bytes = sizeof event;
        event.kernel_name = kmp_gpu_get_function_name(pair->launch->function);
        event.dimensions[0] = (size_t)grid.team_count;
        event.dimensions[1] = (size_t)grid.thread_count;
        event.dimensions[2] = (size_t)grid.lane_count;
    }
    struct api_info api = {.device_api = pair->uses_cuda,
                           .valid_bytes = sizeof api,
                           .device_type = pair->device_type,
                           .vendor = UNKNOWN};
    gomp_acc_dispatch_event(&profile, &event, &api);
    pair->tool_info = event.tool_info;
}

void gomp_acc_report_start(struct gomp_acc_event_pair *pair)
{
    report_event(pair, (int)pair->start);
}

void gomp_acc_report_end(struct gomp_acc_event_pair *pair)
{
    report_event(pair, (int)pair->start + 1);
}

static void load_library(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY);
    register_library_fn *start =
        library ? (register_library_fn *)dlsym(library, "acc_register_library") : nullptr;
    if (start)
        start(register_callback, unregister_callback, look_up_query);
    else
        kmp_log_warning("ACC_PROFLIB: skipping '%s': %s", name, dlerror());
}

static void load_libraries(void)
{
    int saved_errno = errno;
    is_thread_loading = true;
    for (const char *cursor = kmp_settings.acc_proflib; *cursor; cursor += *cursor == ';') {
        cursor = kmp_skip_spaces(cursor);
        size_t field_length = strcspn(cursor, ";"), length = field_length;
        while (length && kmp_is_space(cursor[length - 1]))
            length--;
        char *name = memcpy(kmp_heap_allocate_zeroed(length + 1, 1), cursor, length);
        if (length)
            load_library(name);
        free(name);
        cursor += field_length;
    }
    is_thread_loading = false;
    errno = saved_errno;
}

void gomp_acc_load_tools(void)
{
    static struct kmp_once once;
    (void)kmp_get_self();
    if (kmp_settings.acc_proflib && !is_thread_loading)
        kmp_once_call(&once, load_libraries);
}

KMP_ENTRY(void, acc_prof_register, (int event, callback_fn *function, int mode))
{
    register_callback(event, function, mode);
}

KMP_ENTRY(void, acc_prof_unregister, (int event, callback_fn *function, int mode))
{
    unregister_callback(event, function, mode);
}

KMP_ENTRY(query_fn *, acc_prof_lookup, (const char *name))
{
    return look_up_query(name);
}

/* Weak, so that a tool's definition takes precedence in a static link too. */
KMP_ENTRY([[gnu::weak]] void, acc_register_library,
          (register_fn * /* register_callback */, register_fn * /* unregister_callback */,
           lookup_fn * /* lookup */))
{
    kmp_log_fatal("acc_register_library was called, but no profiling library defines it");
}

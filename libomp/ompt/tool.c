/* A tool's lifecycle and its callback table. The states, in order:
 *
 * - Starting: kmp_ompt_enabled is true and `attached_tool` is null. The tool's initializer may
 *   register callbacks, but no thread has begun, so no event is dispatched.
 * - Attached: kmp_ompt_enabled is true and `attached_tool` is set.
 * - Stopped: kmp_ompt_enabled is false and the table is cleared. This state is final, and follows
 *   Starting directly if there is no tool. */
#include "ompt/tool.h"

#include "base/message.h"
#include "ompt/devices.h"

#include <errno.h>

constexpr int INITIAL_DEVICE = 0;
constexpr uint64_t ID_RANGE_SIZE = 4096;

_Atomic bool kmp_ompt_enabled = true;
_Atomic(ompt_callback_t) kmp_ompt_callbacks[KMP_OMPT_CALLBACK_COUNT];

static _Atomic(ompt_start_tool_result_t *) attached_tool;
static pthread_key_t thread_key;
static void (*detach_tool_fn)(void);

static _Atomic uint64_t next_id_range = ID_RANGE_SIZE;

static ompt_set_result_t get_support_level(ompt_callbacks_t event)
{
    switch (event) {
    /* GCC inlines static loops, masked, flush and reductions. */
    case ompt_callback_work:
    case ompt_callback_masked:
    case ompt_callback_reduction:
        return ompt_set_sometimes_paired;
    case ompt_callback_dispatch:
    case ompt_callback_flush:
        return ompt_set_sometimes;
    default:
        return event > 0 && (int)event < KMP_OMPT_CALLBACK_COUNT ? ompt_set_always : ompt_set_error;
    }
}

ompt_set_result_t kmp_ompt_set_callback(ompt_callbacks_t event, ompt_callback_t callback)
{
    ompt_set_result_t result = kmp_ompt_is_enabled() ? get_support_level(event) : ompt_set_error;
    /* Release: pairs with the acquire in kmp_ompt_find_callback. */
    if (result >= ompt_set_sometimes)
        atomic_store_explicit(&kmp_ompt_callbacks[event], callback, memory_order_release);
    return result;
}

int kmp_ompt_get_callback(ompt_callbacks_t event, ompt_callback_t *callback)
{
    ompt_callback_t found =
        get_support_level(event) == ompt_set_error ? nullptr : kmp_ompt_find_callback(event);
    if (found && callback)
        *callback = found;
    return found != nullptr;
}

static void disable_callbacks(void)
{
    atomic_store_explicit(&kmp_ompt_enabled, false, memory_order_relaxed);
    for (size_t event = 0; event < KMP_OMPT_CALLBACK_COUNT; event++)
        atomic_store_explicit(&kmp_ompt_callbacks[event], nullptr, memory_order_relaxed);
}

static bool initialize_tool(ompt_start_tool_result_t *tool)
{
    if (pthread_key_create(&thread_key, nullptr) != 0) {
        kmp_log_warning("cannot start the tool: pthread_key_create failed");
        return false;
    }
    kmp_port_locate_runtime_code();
    return tool->initialize &&
           tool->initialize(kmp_ompt_look_up_entry, INITIAL_DEVICE, &tool->tool_data);
}

void kmp_ompt_start_tool(void (*detach_fn)(void))
{
    detach_tool_fn = detach_fn;
    int saved_errno = errno;
    ompt_start_tool_result_t *tool = kmp_ompt_find_tool();
    /* Release: pairs with the acquires in kmp_ompt_is_attached and kmp_ompt_stop_tool. */
    if (tool && initialize_tool(tool))
        atomic_store_explicit(&attached_tool, tool, memory_order_release);
    else
        disable_callbacks();
    errno = saved_errno;
}

void kmp_ompt_stop_tool(void)
{
    /* Acquire: pairs with the release in kmp_ompt_start_tool. */
    ompt_start_tool_result_t *tool =
        atomic_exchange_explicit(&attached_tool, nullptr, memory_order_acquire);
    kmp_ompt_finalize_devices();
    disable_callbacks();
    if (tool && tool->finalize)
        tool->finalize(&tool->tool_data);
}

/* A second call, such as one from the tool's finalizer, does nothing. */
void kmp_ompt_finalize_tool(void)
{
    if (kmp_ompt_is_attached())
        detach_tool_fn();
}

bool kmp_ompt_is_attached(void)
{
    /* Acquire: pairs with the release in kmp_ompt_start_tool. */
    return atomic_load_explicit(&attached_tool, memory_order_acquire) != nullptr;
}

struct kmp_thread *kmp_ompt_find_calling_thread(void)
{
    return kmp_ompt_is_attached() ? pthread_getspecific(thread_key) : nullptr;
}

void kmp_ompt_set_calling_thread(struct kmp_thread *thread)
{
    if (pthread_setspecific(thread_key, thread) != 0)
        kmp_log_fatal("out of memory for a thread's tool state");
}

/* A thread takes ids from a private range, which is exhausted when `next_id` is a multiple of
 * ID_RANGE_SIZE. The compare-and-swap fails if a signal handler took an id meanwhile. */
uint64_t kmp_ompt_get_unique_id(void)
{
    static _Atomic uint64_t next_shared_id;
    struct kmp_thread *self = kmp_ompt_find_calling_thread();
    _Atomic uint64_t *next_id = self ? &self->tool.next_id : &next_shared_id;
    uint64_t expected = atomic_load_explicit(next_id, memory_order_relaxed);
    uint64_t id;
    do
        id = expected % ID_RANGE_SIZE
                 ? expected
                 : atomic_fetch_add_explicit(&next_id_range, ID_RANGE_SIZE, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(next_id, &expected, id + 1, memory_order_relaxed,
                                                  memory_order_relaxed));
    return id;
}

/* The functions that libgomp exports for its device plugins. Tutti loads no plugin, but a binary
 * that references these symbols must still load. */
#include "acc.h"

#include "api/entry.h"
#include "base/heap.h"
#include "base/message.h"

#include <stdio.h>

constexpr size_t MAX_MESSAGE_BYTES = 1024;
constexpr unsigned DIMENSION_COUNT = 3;

KMP_ENTRY(void *, GOMP_PLUGIN_malloc, (size_t size))
{
    return kmp_heap_reallocate(nullptr, 1, size);
}

KMP_ENTRY(void *, GOMP_PLUGIN_malloc_cleared, (size_t size))
{
    return kmp_heap_allocate_zeroed(1, size);
}

KMP_ENTRY(void *, GOMP_PLUGIN_realloc, (void *memory, size_t size))
{
    return kmp_heap_reallocate(memory, 1, size);
}

KMP_ENTRY(KMP_PRINTF(2, 3) void, GOMP_PLUGIN_debug, (int /* kind */, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    gomp_acc_print_debug(format, arguments);
    va_end(arguments);
}

#define MESSAGE_ENTRY(name, print)                                                                 \
    KMP_ENTRY(KMP_PRINTF(1, 2) void, name, (const char *format, ...))                              \
    {                                                                                              \
        char text[MAX_MESSAGE_BYTES];                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (void)vsnprintf(text, sizeof text, format, arguments);                                     \
        va_end(arguments);                                                                         \
        print("%s", text);                                                                         \
    }

MESSAGE_ENTRY(GOMP_PLUGIN_error, kmp_log_warning)
MESSAGE_ENTRY(GOMP_PLUGIN_fatal, kmp_log_fatal)

KMP_ENTRY(int, GOMP_PLUGIN_acc_default_dim, (unsigned dimension))
{
    if (dimension >= DIMENSION_COUNT)
        kmp_log_fatal("invalid dimension argument: %u", dimension);
    return gomp_acc_get_default_dimension(dimension);
}

KMP_ENTRY(void, GOMP_PLUGIN_goacc_profiling_dispatch, (void *profile, void *event, void *api))
{
    gomp_acc_dispatch_event(profile, event, api);
}

/* No thread is attached to a plugin's device, so there is no per-thread state to return. */
KMP_ENTRY(void *, GOMP_PLUGIN_acc_thread, (void))
{
    return nullptr;
}

KMP_ALIAS(GOMP_PLUGIN_goacc_thread, GOMP_PLUGIN_acc_thread);

/* A plugin calls these for work that the runtime submitted to it, so every call is an error. */
#define INVALID_ENTRY(name)                                                                        \
    KMP_ENTRY(void, name, (void))                                                                  \
    {                                                                                              \
        kmp_log_fatal(#name " was called, but no work was submitted to a device plugin");          \
    }

INVALID_ENTRY(GOMP_PLUGIN_async_unmap_vars)
INVALID_ENTRY(GOMP_PLUGIN_target_task_completion)
INVALID_ENTRY(GOMP_PLUGIN_target_rev)

#include "device/failure.h"

#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr size_t MAX_MESSAGE_SIZE = 1024;

/* Publishes no data, so all accesses are relaxed. */
static _Atomic bool has_failed;
static thread_local bool is_exiting_thread;

bool kmp_device_has_failed(void)
{
    return atomic_load_explicit(&has_failed, memory_order_relaxed);
}

[[noreturn]] static void stop_thread(void)
{
    if (is_exiting_thread) {
        (void)fflush(nullptr);
        _Exit(EXIT_FAILURE);
    }
    for (;;)
        pause();
}

void kmp_device_stop_if_failed(void)
{
    if (kmp_unlikely(kmp_device_has_failed()))
        stop_thread();
}

void kmp_device_fail(const char *format, ...)
{
    if (atomic_exchange_explicit(&has_failed, true, memory_order_relaxed))
        stop_thread();
    is_exiting_thread = true;
    char text[MAX_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kmp_log_fatal("%s", text);
}

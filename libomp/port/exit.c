#include "port/exit.h"

#include <stdlib.h>

#ifdef __GLIBC__
/* Registers the destructor of a C++ thread_local object, which exit runs first. `module` is any
 * address in the object that defines `destructor`. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's name */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module);
#endif

void kmp_port_call_before_exit_handlers([[maybe_unused]] void (*function)(void *))
{
#ifdef __GLIBC__
    static char module;
    (void)__cxa_thread_atexit_impl(function, nullptr, &module);
#endif
}

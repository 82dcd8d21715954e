/* The symbols of the runtime that OMPD specifies. */
#define TUTTI_DEFINES_OMPD_SYMBOLS /* with their visibility, which omp-tools.h does not state */
#include "ompt/debug.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The comment keeps the compiler from merging the functions, and from removing their calls. */
#define BREAKPOINT(name, exported_name)                                                            \
    [[gnu::noinline]] void name(void)                                                              \
    {                                                                                              \
        __asm__ volatile("/* " #name " */" : : : "memory");                                        \
    }                                                                                              \
    KMP_EXPORT [[gnu::alias(#name)]] extern typeof(name) exported_name

static void stop_at_valid_locations(void);
static void stop_at_device_event(void);

BREAKPOINT(kmp_debug_stop_at_thread_begin, ompd_bp_thread_begin);
BREAKPOINT(kmp_debug_stop_at_thread_end, ompd_bp_thread_end);
BREAKPOINT(kmp_debug_stop_at_parallel_begin, ompd_bp_parallel_begin);
BREAKPOINT(kmp_debug_stop_at_parallel_end, ompd_bp_parallel_end);
BREAKPOINT(kmp_debug_stop_at_task_begin, ompd_bp_task_begin);
BREAKPOINT(kmp_debug_stop_at_task_end, ompd_bp_task_end);
BREAKPOINT(stop_at_valid_locations, ompd_dll_locations_valid);
/* Never reached: OMPD covers no device. */
BREAKPOINT(stop_at_device_event, ompd_bp_device_begin);
KMP_EXPORT
[[gnu::alias("stop_at_device_event")]] extern typeof(stop_at_device_event) ompd_bp_device_end;

static constexpr char LIBRARY_NAME[] = "tutti-ompd.so";

/* Without a directory, the debugger finds the library through LD_LIBRARY_PATH. */
static const char *locations[] = {LIBRARY_NAME, nullptr};
KMP_EXPORT const char **ompd_dll_locations = locations;

KMP_SPARSE_TABLE char kmp_debug_library_path[PATH_MAX];

/* The library is beside the runtime. dladdr takes the loader's lock, which is safe only at load. */
[[gnu::constructor]] static void locate_library(void)
{
    char *path = kmp_debug_library_path;
    Dl_info runtime;
    const char *slash =
        getenv("OMP_DEBUG") && dladdr(path, &runtime) ? strrchr(runtime.dli_fname, '/') : nullptr;
    if (slash && (size_t)snprintf(path, PATH_MAX, "%.*s/%s", (int)(slash - runtime.dli_fname),
                                  runtime.dli_fname, LIBRARY_NAME) < PATH_MAX)
        locations[0] = path;
    stop_at_valid_locations();
}

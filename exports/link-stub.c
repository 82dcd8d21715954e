/* libgomp.so, which the linker reads for -lgomp.
 *
 * It has libgomp's soname and default versions, so a program records those and still runs on GCC's
 * runtime. Only dlopen("libgomp.so") loads this file. It is an ELF filter on libtutti.so.1, so the
 * loader then binds every name in the runtime. */
#include <stdio.h>
#include <stdlib.h>

/* A linker exports a program's ompt_start_tool only if a library on its command line refers to it.
 */
[[gnu::weak]] extern void *ompt_start_tool(unsigned omp_version, const char *runtime_version);
[[gnu::used]] static typeof(ompt_start_tool) *const start_tool_reference = ompt_start_tool;

[[gnu::used]] static void abort_unbound_call(void)
{
    fputs("tutti: libgomp.so and libtutti.so.1 are from different releases\n", stderr);
    abort();
}

/* The assembler name keeps the compiler from comparing these with its OpenMP built-ins. */
#define FILTERED(name)                                                                             \
    [[gnu::alias("abort_unbound_call"), gnu::visibility("default")]] void filtered_##name(         \
        void) __asm__(#name);
#include "exports/filter-names.h"

/* Calls an outlined region, which takes each captured variable as a separate argument.
 *
 * C cannot make a call with a run-time argument count, so the call uses the smallest sufficient one
 * of six prototypes. On every supported ABI the caller removes the arguments, so the callee
 * ignores the extra ones. */
#ifndef KMP_KMPC_MICROTASK_H
#define KMP_KMPC_MICROTASK_H

#include "thread/registry.h"

typedef void kmpc_microtask_fn(void);

constexpr int KMPC_MAX_REGISTER_CAPTURES = 4;
/* These fit in the team's arguments, after their count. */
constexpr int KMPC_MAX_INLINE_CAPTURES = KMP_MAX_REGION_ARGUMENTS - 1;
/* Without a struct argument each capture needs a parameter, and compile time is quadratic. */
constexpr int KMPC_MAX_CAPTURES = KMP_PORT_PASSES_STRUCTS_ON_STACK ? 16384 : 2048;

/* Returns how many elements of `arguments` kmpc_invoke_microtask may read for `count` captures.
 * Terminates the process if `count` exceeds KMPC_MAX_CAPTURES. */
size_t kmpc_get_padded_capture_count(int32_t count);

void kmpc_invoke_microtask(kmpc_microtask_fn *microtask, const struct kmp_thread *self,
                           size_t count, const uintptr_t *arguments);

#endif

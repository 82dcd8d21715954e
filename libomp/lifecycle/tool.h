/* The OMPT tool's part in the runtime's lifecycle. */
#ifndef KMP_LIFECYCLE_TOOL_H
#define KMP_LIFECYCLE_TOOL_H

#include "thread/registry.h"

/* For an application thread that has just registered. The first call starts the tool. */
void kmp_lifecycle_attach_tool(struct kmp_thread *self);

/* Set by the first thread that registers or calls kmp_lifecycle_start_tool. */
KMP_HIDDEN extern _Atomic bool kmp_lifecycle_has_been_called;

KMP_COLD void kmp_lifecycle_start_tool_slow(void);

/* For a routine that needs no thread descriptor. If this is the process's first OpenMP call and
 * there may be a tool, registers the thread, which starts the tool. In every other case it is
 * async-signal-safe and allocates nothing. */
KMP_INLINE void kmp_lifecycle_start_tool(void)
{
    if (kmp_unlikely(!atomic_load_explicit(&kmp_lifecycle_has_been_called, memory_order_relaxed)))
        kmp_lifecycle_start_tool_slow();
}

#endif

/* The runtime's lifecycle in a process: first use, thread exit, fork and pause. */
#ifndef KMP_LIFECYCLE_LIFECYCLE_H
#define KMP_LIFECYCLE_LIFECYCLE_H

#include "thread/registry.h"

KMP_COLD [[gnu::returns_nonnull]] struct kmp_thread *kmp_lifecycle_register_thread(void);

/* Returns the calling thread's descriptor. The first call in a thread registers it, and the first
 * in the process initializes the runtime and kmp_settings. */
KMP_INLINE struct kmp_thread *kmp_get_self(void)
{
    struct kmp_thread *self = kmp_find_self();
    return kmp_likely(self) ? self : kmp_lifecycle_register_thread();
}

/* A hard pause terminates the caller's workers. A soft pause lets them block, which preserves their
 * threadprivate data. Returns false inside a parallel region. */
bool kmp_lifecycle_pause(struct kmp_thread *self, bool is_hard);

#endif

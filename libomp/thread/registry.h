/* The registry of thread descriptors, and the calling thread's descriptor. */
#ifndef KMP_THREAD_REGISTRY_H
#define KMP_THREAD_REGISTRY_H

#include "port/self.h"
#include "thread/types.h"

/* Returns null on an unregistered thread, which counts as thread 0 of 1 at level 0. */
KMP_INLINE struct kmp_thread *kmp_find_self(void)
{
    return kmp_port_get_self();
}

/* For a debugger. The runtime reads it with kmp_thread_get_list. */
KMP_HIDDEN extern struct kmp_thread *kmp_thread_list_head;

struct kmp_thread *kmp_thread_allocate(void);
void kmp_thread_free(struct kmp_thread *thread);
/* The list of all descriptors, linked through `next`. Nodes are only added, at its head. */
struct kmp_thread *kmp_thread_get_list(void);
/* Calls `visit` for each descriptor that no thread uses, with the registry's lock held. */
void kmp_thread_visit_unused(void (*visit)(struct kmp_thread *thread));
/* In a forked child: discards every descriptor but `self`, which may be null. */
void kmp_thread_reset_registry_in_child(struct kmp_thread *self);

#endif

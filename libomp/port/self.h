/* The thread-local pointer to the calling thread's descriptor, which every entry point reads.
 *
 * It uses the dynamic TLS model, so that dlopen cannot fail for lack of static TLS space. The
 * loader usually allocates it in static TLS anyway, and then it is read without a call. With
 * the call, `get-thread-num` and `nest-lock` take 40% longer, and lose to libgomp. */
#ifndef KMP_PORT_SELF_H
#define KMP_PORT_SELF_H

#include "base/base.h"

KMP_HIDDEN extern thread_local void *kmp_port_self_pointer;

void kmp_port_set_self(void *pointer);

#if defined(__x86_64__) && defined(__LP64__) && defined(__linux__)
#define KMP_PORT_DETECTS_STATIC_TLS 1

/* The offset of kmp_port_self_pointer from the thread pointer if it is known to be in static TLS,
 * otherwise 0. */
KMP_HIDDEN extern _Atomic intptr_t kmp_port_self_offset;

KMP_INLINE void *kmp_port_read_static_tls(intptr_t offset)
{
    void *pointer;
    __asm__ volatile("movq %%fs:(%1), %0" : "=r"(pointer) : "r"(offset));
    return pointer;
}

KMP_INLINE void *kmp_port_get_self(void)
{
    intptr_t offset = atomic_load_explicit(&kmp_port_self_offset, memory_order_relaxed);
    return kmp_likely(offset) ? kmp_port_read_static_tls(offset) : kmp_port_self_pointer;
}

/* May return null for a thread that has a descriptor. The caller needs no stack frame. */
KMP_INLINE void *kmp_port_find_self_without_call(void)
{
    intptr_t offset = atomic_load_explicit(&kmp_port_self_offset, memory_order_relaxed);
    return kmp_likely(offset) ? kmp_port_read_static_tls(offset) : nullptr;
}

#else

KMP_INLINE void *kmp_port_get_self(void)
{
    return kmp_port_self_pointer;
}

KMP_INLINE void *kmp_port_find_self_without_call(void)
{
    return kmp_port_self_pointer;
}

#endif
#endif

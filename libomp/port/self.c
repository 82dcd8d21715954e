#include "port/self.h"

/* With link-time optimization, the only reference may be in assembly. */
[[gnu::used]] thread_local void *kmp_port_self_pointer;

#ifdef KMP_PORT_DETECTS_STATIC_TLS

_Atomic intptr_t kmp_port_self_offset;

/* The second word of a TLS descriptor is a negative offset for static TLS, and a pointer otherwise.
 * In a static link, the linker replaces the descriptor's address with that offset. */
static void detect_static_offset(void)
{
    intptr_t offset;
    uintptr_t thread_pointer;
    __asm__ volatile("leaq kmp_port_self_pointer@TLSDESC(%%rip), %0" : "=a"(offset)::"memory");
    __asm__("movq %%fs:0, %0" : "=r"(thread_pointer));
    if (offset > 0)
        offset = ((const intptr_t *)offset)[1];
    if (offset < 0 && thread_pointer + (uintptr_t)offset == (uintptr_t)&kmp_port_self_pointer)
        atomic_store_explicit(&kmp_port_self_offset, offset, memory_order_relaxed);
}

#endif

void kmp_port_set_self(void *pointer)
{
    kmp_port_self_pointer = pointer;
#ifdef KMP_PORT_DETECTS_STATIC_TLS
    if (!atomic_load_explicit(&kmp_port_self_offset, memory_order_relaxed))
        detect_static_offset();
#endif
}

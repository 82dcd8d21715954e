/* Stack frame and return addresses, as they are reported to a tool. */
#ifndef KMP_PORT_FRAME_H
#define KMP_PORT_FRAME_H

#include "base/base.h"

/* The current function's canonical frame address (CFA): its caller's stack pointer at the call.
 * Clang's __builtin_dwarf_cfa returns the frame pointer on Arm. */
#if (defined(__aarch64__) || defined(__arm__)) && defined(__clang__)
#define KMP_PORT_CFA() __builtin_sponentry()
#else
#define KMP_PORT_CFA() __builtin_dwarf_cfa()
#endif

/* Bit 0 of an Arm return address selects the Thumb instruction set, and is not part of the address.
 */
#ifdef __arm__
#define KMP_PORT_RETURN_ADDRESS() ((void *)((uintptr_t)__builtin_return_address(0) & ~(uintptr_t)1))
#else
#define KMP_PORT_RETURN_ADDRESS() __builtin_extract_return_addr(__builtin_return_address(0))
#endif

#define KMP_CALL_SITE() ((struct kmp_call_site){KMP_PORT_RETURN_ADDRESS(), KMP_PORT_CFA()})

/* The stack space for an entry point's first arguments, which the caller may release after the
 * call. It belongs to the caller's frame in either case. */
#ifdef __i386__
constexpr size_t KMP_PORT_ARGUMENT_AREA_SIZE = 16;
#else
constexpr size_t KMP_PORT_ARGUMENT_AREA_SIZE = 0;
#endif

/* On x86-64, the caller's frame pointer register, which holds an arbitrary value if the caller has
 * no frame pointer. Null on other architectures. */
#if defined(__x86_64__) && defined(__LP64__)
#define KMP_PORT_LINKS_FRAME_POINTER 1
#define KMP_PORT_CALLER_FRAME_POINTER() (*(void **)__builtin_frame_address(0))
#else
#define KMP_PORT_CALLER_FRAME_POINTER() nullptr
#endif

/* Stores in `*frame` the CFA of the frame that calls `body`, and then calls it. On x86-64 that
 * address is also the frame pointer that `body` saves, so a tool finds it with either kind of
 * unwinder. */
void kmp_port_call_with_frame(kmp_body_fn *body, void *data, void **frame);

#endif

#include "port/frame.h"

#ifdef KMP_PORT_LINKS_FRAME_POINTER

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define CFI(directive) ".cfi_" directive "\n"
#else
#define CFI(directive)
#endif

/* Creates two frames. The outer one contains only the saved frame pointer, so its frame pointer
 * equals the CFA of the inner one, which leaves that register unchanged. */
/* clang-format off */
[[gnu::naked, gnu::noinline, gnu::no_stack_protector, gnu::no_instrument_function,
  gnu::no_profile_instrument_function]]
void kmp_port_call_with_frame(kmp_body_fn * /* body */, void * /* data */, void ** /* frame */)
{
    __asm__("pushq %rbp\n"
            CFI("def_cfa_offset 16")
            CFI("offset %rbp, -16")
            "movq %rsp, %rbp\n"
            "call 1f\n"
            "popq %rbp\n"
            CFI("def_cfa_offset 8")
            CFI("restore %rbp")
            "ret\n"
            "1: pushq %rax\n" /* aligns the stack */
            CFI("def_cfa_offset 16")
            "movq %rbp, (%rdx)\n"
            "movq %rdi, %rax\n"
            "movq %rsi, %rdi\n"
            "call *%rax\n"
            "popq %rax\n"
            CFI("def_cfa_offset 8")
            "ret\n");
}
/* clang-format on */

#else

[[gnu::noinline]] void kmp_port_call_with_frame(kmp_body_fn *body, void *data, void **frame)
{
    *frame = KMP_PORT_CFA();
    body(data);
    /* Prevents a tail call, which would remove the frame. */
    __asm__ volatile("" ::: "memory");
}

#endif

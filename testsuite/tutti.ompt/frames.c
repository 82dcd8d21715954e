/* A task's frames are canonical frame addresses (CFAs), as the unwinder computes them.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-flags: -fno-omit-frame-pointer -fno-optimize-sibling-calls -funwind-tables
 * tutti-also-flags: -O0
 * tutti-skip: musl: Debian's unwinder needs glibc
 * tutti-teams: 2
 */
#include "../tutti.c/cases.h"
#include "tool/events.h"

#include <unwind.h>

struct frame_search {
    uintptr_t address;
    bool is_cfa, has_passed_address;
};

static int check_count, truncated_stack_count;

static _Unwind_Reason_Code compare_cfa(struct _Unwind_Context *context, void *argument)
{
    struct frame_search *search = argument;
#ifdef __arm__
    /* Arm's unwinder has a CFA only while it unwinds by force. Register 13 is the stack pointer. */
    uintptr_t cfa = _Unwind_GetGR(context, 13);
#else
    uintptr_t cfa = _Unwind_GetCFA(context);
#endif
    search->is_cfa |= cfa == search->address;
    search->has_passed_address |= cfa >= search->address;
    return search->has_passed_address ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static void check_is_cfa(const void *address, int flags)
{
    CHECK_EQ(flags & ompt_frame_stackaddress, ompt_frame_cfa);
    CHECK((uintptr_t)address > (uintptr_t)__builtin_frame_address(0));
    struct frame_search search = {(uintptr_t)address, false, false};
    _Unwind_Backtrace(compare_cfa, &search);
    CHECK(search.is_cfa || !search.has_passed_address);
    increment_relaxed(search.is_cfa ? &check_count : &truncated_stack_count);
}

void observe_event(const struct event *event)
{
    if (event->callback == ompt_callback_task_create ||
        event->callback == ompt_callback_parallel_begin) {
        const ompt_frame_t *frame = event->payload;
        check_is_cfa(frame->enter_frame.ptr, frame->enter_frame_flags);
    }
}

/* Whether the chain of frame pointers from `frame_pointer` contains `address`. */
static bool is_in_frame_chain(void **frame_pointer, const void *address)
{
#if defined(__x86_64__) && defined(__LP64__)
    while (frame_pointer && (uintptr_t)frame_pointer < (uintptr_t)address)
        frame_pointer = *frame_pointer;
#endif
    return frame_pointer == address;
}

__attribute__((noinline)) static void check_exit_frame(void)
{
    ompt_frame_t *frame = NULL;
    CHECK_EQ(runtime.get_task_info(0, NULL, NULL, &frame, NULL, NULL), 2);
    CHECK(frame->enter_frame.ptr == NULL);
    /* See "Frames" in docs/tools.md for a body that the program calls. */
#ifdef __i386__
    if (frame->exit_frame_flags & ompt_frame_application) {
        ompt_frame_t *outer = NULL;
        CHECK_EQ(runtime.get_task_info(1, NULL, NULL, &outer, NULL, NULL), 2);
        CHECK((uintptr_t)frame->exit_frame.ptr >= (uintptr_t)__builtin_dwarf_cfa());
        CHECK((uintptr_t)frame->exit_frame.ptr < (uintptr_t)outer->exit_frame.ptr);
        return;
    }
#endif
    if (!(frame->exit_frame_flags & ompt_frame_application) ||
        !is_in_frame_chain(__builtin_frame_address(0), frame->exit_frame.ptr))
        check_is_cfa(frame->exit_frame.ptr, frame->exit_frame_flags);
}

int main(void)
{
#pragma omp parallel num_threads(2)
    {
        check_exit_frame();
#pragma omp task
        check_exit_frame();
#pragma omp task untied
        {
            check_exit_frame();
#pragma omp taskyield
            check_exit_frame();
        }
#pragma omp task if (0)
        check_exit_frame();
#pragma omp task if (0) untied
        check_exit_frame();
#pragma omp parallel if (0)
        check_exit_frame();
    }
    if (truncated_stack_count > 0)
        CHECK_SKIP("the runtime has no unwind tables");
    CHECK(check_count > 0);
    return 0;
}

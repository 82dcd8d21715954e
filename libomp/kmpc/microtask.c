#include "kmpc/microtask.h"

#include "base/message.h"

/* These share one cache line with their count. */
constexpr int MAX_CACHE_LINE_CAPTURES = 7;
constexpr int MAX_MEDIUM_CAPTURES = 64;
constexpr int MAX_LARGE_CAPTURES = 1024;

#define TIMES_2(item, index) item(index), item((index) + 1)
#define TIMES_4(item, index) TIMES_2(item, index), TIMES_2(item, (index) + 2)
#define TIMES_7(item, index) TIMES_4(item, index), TIMES_2(item, (index) + 4), item((index) + 6)
#define TIMES_15(item, index) TIMES_7(item, index), TIMES_7(item, (index) + 7), item((index) + 14)
#define TIMES_16(item, index) TIMES_15(item, index), item((index) + 15)
#define TIMES_64(item, index)                                                                      \
    TIMES_16(item, index), TIMES_16(item, (index) + 16), TIMES_16(item, (index) + 32),             \
        TIMES_16(item, (index) + 48)
#define TIMES_256(item, index)                                                                     \
    TIMES_64(item, index), TIMES_64(item, (index) + 64), TIMES_64(item, (index) + 128),            \
        TIMES_64(item, (index) + 192)
#define TIMES_1024(item, index)                                                                    \
    TIMES_256(item, index), TIMES_256(item, (index) + 256), TIMES_256(item, (index) + 512),        \
        TIMES_256(item, (index) + 768)

#define TIMES_2048(item, index) TIMES_1024(item, index), TIMES_1024(item, (index) + 1024)

#define PARAMETER(index) uintptr_t
#define ARGUMENT(index) arguments[index]
#define CALL(times)                                                                                \
    ((void (*)(int32_t *, int32_t *, times(PARAMETER, 0)))microtask)(&ids[0], &ids[1],             \
                                                                     times(ARGUMENT, 0))

#ifdef __clang__
#define NO_SANITIZE_FUNCTION [[clang::no_sanitize("function")]]
#else
#define NO_SANITIZE_FUNCTION
#endif

size_t kmpc_get_padded_capture_count(int32_t count)
{
    if (count > KMPC_MAX_CAPTURES)
        kmp_log_fatal(
            "a parallel or teams region captures %ld variables, but the limit is %d: group "
            "variables in a struct",
            (long)count, KMPC_MAX_CAPTURES);
    if (count <= KMPC_MAX_INLINE_CAPTURES)
        return KMPC_MAX_INLINE_CAPTURES;
    if (count <= MAX_MEDIUM_CAPTURES)
        return MAX_MEDIUM_CAPTURES;
    return count <= MAX_LARGE_CAPTURES ? MAX_LARGE_CAPTURES : KMPC_MAX_CAPTURES;
}

NO_SANITIZE_FUNCTION [[gnu::noinline]] static void
invoke_with_max_captures(kmpc_microtask_fn *microtask, int32_t *ids, const uintptr_t *arguments)
{
#if KMP_PORT_PASSES_STRUCTS_ON_STACK
    struct stack_arguments {
        uintptr_t values[KMPC_MAX_CAPTURES - KMPC_MAX_REGISTER_CAPTURES];
    };
    ((void (*)(int32_t *, int32_t *, TIMES_4(PARAMETER, 0), struct stack_arguments))microtask)(
        &ids[0], &ids[1], TIMES_4(ARGUMENT, 0),
        *(const struct stack_arguments *)(arguments + KMPC_MAX_REGISTER_CAPTURES));
#else
    CALL(TIMES_2048);
#endif
}

/* Not inlined, so that regions with few captures avoid its large stack frame. */
NO_SANITIZE_FUNCTION [[gnu::noinline]] static void
invoke_with_many_captures(kmpc_microtask_fn *microtask, int32_t *ids, size_t count,
                          const uintptr_t *arguments)
{
    if (count <= MAX_MEDIUM_CAPTURES)
        CALL(TIMES_64);
    else if (count <= MAX_LARGE_CAPTURES)
        CALL(TIMES_1024);
    else
        invoke_with_max_captures(microtask, ids, arguments);
}

NO_SANITIZE_FUNCTION void kmpc_invoke_microtask(kmpc_microtask_fn *microtask,
                                                const struct kmp_thread *self, size_t count,
                                                const uintptr_t *arguments)
{
    int32_t ids[] = {self->id, (int32_t)self->member->thread_num};
    self->member->reduction.region_frame = (uintptr_t)KMP_PORT_CFA();
    if (count <= KMPC_MAX_REGISTER_CAPTURES)
        CALL(TIMES_4);
    else if (count <= MAX_CACHE_LINE_CAPTURES)
        CALL(TIMES_7);
    else if (count <= KMPC_MAX_INLINE_CAPTURES)
        CALL(TIMES_15);
    else
        invoke_with_many_captures(microtask, ids, count, arguments);
}

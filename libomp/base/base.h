/* Attributes, macros and small inline functions that every module uses. */
#ifndef KMP_BASE_BASE_H
#define KMP_BASE_BASE_H

#include "port/cache_line.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define KMP_EXPORT [[gnu::visibility("default")]]
/* On the declaration of a global variable, so that accesses bypass the GOT. */
#define KMP_HIDDEN [[gnu::visibility("hidden")]]
#define KMP_INLINE [[gnu::always_inline]] static inline
#define KMP_COLD [[gnu::cold, gnu::noinline]]
#define KMP_PRINTF(format_index, first_index) [[gnu::format(printf, format_index, first_index)]]

#define kmp_likely(condition) __builtin_expect(!!(condition), 1)
#define kmp_unlikely(condition) __builtin_expect(!!(condition), 0)

/* An invariant. Checked only with --enable-assertions; otherwise `condition` is not evaluated. */
#define KMP_ASSERT(condition)                                                                      \
    (KMP_ASSERTIONS && !(condition) ? kmp_log_assertion_failure(#condition, __FILE__, __LINE__)    \
                                    : (void)0)

/* Prints the message and aborts. */
[[noreturn]] KMP_COLD void kmp_log_assertion_failure(const char *condition, const char *file,
                                                     int line);

#define KMP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KMP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KMP_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define KMP_CACHE_ALIGNED alignas(KMP_CACHE_LINE_SIZE)

/* For a large table, of which a process touches little. Linkers put common symbols after other
 * zeroed data, so the small variables share a few pages (`first-region`). */
#define KMP_SPARSE_TABLE KMP_HIDDEN [[gnu::common]]

/* Where the program called the runtime. Taken at the entry point and passed down, never stored
 * for a later call. */
struct kmp_call_site {
    const void *address;
    void *frame;
};

#define KMP_NO_CALL_SITE ((struct kmp_call_site){nullptr, nullptr})

/* Outlined user code, or a trampoline to it. */
typedef void kmp_body_fn(void *data);

#define KMP_CODE_ADDRESS(function) ((const void *)(uintptr_t)(function))

/* `alignment` is a power of two. */
KMP_INLINE uintptr_t kmp_round_up(uintptr_t value, uintptr_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

KMP_INLINE void *kmp_align_pointer(void *pointer, uintptr_t alignment)
{
    return (char *)pointer + (-(uintptr_t)pointer & (alignment - 1));
}

/* Skips a redundant store, which would invalidate the readers' copies of the cache line. */
#define KMP_STORE_IF_CHANGED(field, value)                                                         \
    do {                                                                                           \
        if (kmp_unlikely((field) != (value)))                                                      \
            (field) = (value);                                                                     \
    } while (0)

/* For up to two cache lines. For one memset, GCC emits a string instruction with a high start-up
 * latency. */
KMP_INLINE void kmp_zero_small_object(void *object, size_t size)
{
    size_t half = size / 2;
    __builtin_memset(object, 0, half);
    __builtin_memset((char *)object + half, 0, size - half);
}

KMP_INLINE uint64_t kmp_divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* A multiplicative hash, in which every bit of the result depends on `key`. */
KMP_INLINE uint32_t kmp_hash_key(uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    key *= golden_ratio;
    return (uint32_t)((key ^ key >> 29) * golden_ratio >> 32);
}

/* Whether a counter that wraps has reached `target`. */
KMP_INLINE bool kmp_counter_has_reached(uint32_t counter, uint32_t target)
{
    return counter - target <= INT32_MAX;
}

/* Orders earlier stores before later loads. Data is never published through it. */
KMP_INLINE void kmp_fence_seq_cst(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

#endif

/* Support for programs built with a sanitizer, when the runtime is not instrumented. To
 * MemorySanitizer's interceptors of the C library, what the runtime stores on the stack looks
 * uninitialized. ThreadSanitizer sees none of its synchronization: see ompt/sanitizer.c. */
#ifndef KMP_BASE_SANITIZER_H
#define KMP_BASE_SANITIZER_H

#include "base/base.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
KMP_EXPORT [[gnu::weak]] void __msan_scoped_disable_interceptor_checks(void);
KMP_EXPORT [[gnu::weak]] void __msan_scoped_enable_interceptor_checks(void);
KMP_EXPORT [[gnu::weak]] void __tsan_acquire(void *address);
KMP_EXPORT [[gnu::weak]] void __tsan_release(void *address);
KMP_EXPORT [[gnu::weak]] void AnnotateIgnoreWritesBegin(const char *file, int line);
KMP_EXPORT [[gnu::weak]] void AnnotateIgnoreWritesEnd(const char *file, int line);
/* NOLINTEND(bugprone-reserved-identifier) */

static inline bool kmp_sanitizer_suspend_checks(void)
{
    if (!__msan_scoped_disable_interceptor_checks)
        return false;
    __msan_scoped_disable_interceptor_checks();
    return true;
}

static inline void kmp_sanitizer_resume_checks(const bool *is_suspended)
{
    if (*is_suspended)
        __msan_scoped_enable_interceptor_checks();
}

/* Disables the interceptors' checks in the calling thread until the enclosing block is left. */
#define KMP_SUSPEND_SANITIZER_CHECKS                                                               \
    [[maybe_unused, gnu::cleanup(kmp_sanitizer_resume_checks)]] const bool are_checks_suspended =  \
        kmp_sanitizer_suspend_checks()

/* Whether the program uses ThreadSanitizer while the runtime is not instrumented. */
KMP_INLINE bool kmp_sanitizer_needs_orderings(void)
{
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return kmp_unlikely(__tsan_acquire != nullptr);
#endif
}

/* What precedes a release of `token` happens before what follows a later acquire of it. */
KMP_INLINE void kmp_sanitizer_release(const void *token)
{
    if (kmp_sanitizer_needs_orderings())
        __tsan_release((void *)(uintptr_t)token);
}

KMP_INLINE void kmp_sanitizer_acquire(const void *token)
{
    if (kmp_sanitizer_needs_orderings())
        __tsan_acquire((void *)(uintptr_t)token);
}

KMP_INLINE bool kmp_sanitizer_begin_ignoring(void)
{
    if (!kmp_sanitizer_needs_orderings())
        return false;
    AnnotateIgnoreWritesBegin("", 0);
    return true;
}

KMP_INLINE void kmp_sanitizer_end_ignoring(const bool *is_ignoring)
{
    if (*is_ignoring)
        AnnotateIgnoreWritesEnd("", 0);
}

/* Hides the calling thread's accesses in malloc, free, memset and memcpy from ThreadSanitizer,
 * until the enclosing block is left. */
#define KMP_IGNORE_RACES                                                                           \
    [[maybe_unused, gnu::cleanup(kmp_sanitizer_end_ignoring)]] const bool is_ignoring_races =      \
        kmp_sanitizer_begin_ignoring()

#endif

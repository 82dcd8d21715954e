/* Assertions for test programs in C and C++. Each is thread-safe, and a failure terminates the
 * process. */
#ifndef TUTTI_CHECK_H
#define TUTTI_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHECK_STATUS_FAILED = 1, CHECK_STATUS_SKIPPED = 77 };

/* Bypasses exit handlers: other threads may still be running, and some tests fail inside one. */
__attribute__((noreturn)) static inline void check_terminate(int status)
{
    fflush(NULL);
    _Exit(status);
}

static inline void check_true(int condition, const char *text, const char *file, int line)
{
    if (condition)
        return;
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    check_terminate(CHECK_STATUS_FAILED);
}

static inline void check_equal(long long actual, long long expected, const char *text,
                               const char *file, int line)
{
    if (actual == expected)
        return;
    fprintf(stderr, "%s:%d: %s is %lld, expected %lld\n", file, line, text, actual, expected);
    check_terminate(CHECK_STATUS_FAILED);
}

static inline void check_equal_text(const char *actual, const char *expected, const char *text,
                                    const char *file, int line)
{
    if (actual && strcmp(actual, expected) == 0)
        return;
    fprintf(stderr, "%s:%d: %s is \"%s\", expected \"%s\"\n", file, line, text,
            actual ? actual : "(null)", expected);
    check_terminate(CHECK_STATUS_FAILED);
}

__attribute__((noreturn)) static inline void check_skip(const char *reason)
{
    puts(reason);
    check_terminate(CHECK_STATUS_SKIPPED);
}

/* The harness defines it as 1 for a runtime with the portable back end. */
#ifndef POSIX_PORT
#define POSIX_PORT 0
#endif

#define CHECK(condition) check_true(!!(condition), #condition, __FILE__, __LINE__)
#define CHECK_EQ(actual, expected)                                                                 \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK_STREQ(actual, expected)                                                              \
    check_equal_text(actual, expected, #actual, __FILE__, __LINE__)
#define CHECK_SKIP(reason) check_skip(reason)

#endif

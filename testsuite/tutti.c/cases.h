/* Named test cases, skips, and synchronisation that does not use the runtime under test. */
#ifndef TUTTI_CASES_H
#define TUTTI_CASES_H

#include "check.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* The major version of the compiler in use, and 0 for the other family. */
#ifdef __clang__
#define CLANG_MAJOR __clang_major__
#define GCC_MAJOR 0
#else
#define CLANG_MAJOR 0
#define GCC_MAJOR __GNUC__
#endif

enum { MAX_TEAM_SIZE = 512 };

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define CASE(function) {#function, function}
/* clang-format on */

/* Where a skipped case returns to: run_case(), in the process `pid`. */
struct skip_target {
    pid_t pid;
    jmp_buf context;
};

static inline struct skip_target *get_skip_target(void)
{
    static struct skip_target target;
    return &target;
}

/* Ends the current case as skipped. The last line of output is the reason. A forked process exits
   with CHECK_STATUS_SKIPPED, and its parent must then call this function too. */
__attribute__((noreturn)) static inline void end_skipped_case(void)
{
    if (getpid() != get_skip_target()->pid)
        check_terminate(CHECK_STATUS_SKIPPED);
    longjmp(get_skip_target()->context, 1); /* NOLINT: the header is shared with C */
}

/* If `condition` holds, ends the current case, which the harness counts as a skip with `reason`.
   Call it on the thread that runs the case, outside any OpenMP construct. */
static inline void skip_case_if(bool condition, const char *reason)
{
    if (!condition)
        return;
    puts(reason);
    end_skipped_case();
}

/* Defines the case `name` as a skip, where the compiler cannot compile its body. */
#define UNSUPPORTED_CASE(name, reason)                                                             \
    static void name(void)                                                                         \
    {                                                                                              \
        skip_case_if(true, reason);                                                                \
    }

/* Reports that one check is omitted. The harness counts a skip, and the case continues. */
static inline void report_skipped_check(const char *name, const char *reason)
{
    printf("%s\nskipped check %s\n", reason, name);
    fflush(stdout);
}

/* Returns false if the case was skipped. The name is printed first, so that the log of a crash or
   a timeout ends with the case that failed. */
static inline bool run_case(void (*runner)(void (*)(void)), const struct test_case *test_case)
{
    printf("case %s\n", test_case->name);
    fflush(stdout);
    get_skip_target()->pid = getpid();
    if (setjmp(get_skip_target()->context) != 0) { /* NOLINT: the header is shared with C */
        printf("skipped case %s\n", test_case->name);
        return false;
    }
    runner(test_case->run);
    return true;
}

/* Passes each case to `runner`, or only the case named `selected_name` if that is not NULL. Returns
   the program's exit status, which is CHECK_STATUS_SKIPPED if every case was skipped. */
static inline int run_cases_with(void (*runner)(void (*)(void)), const struct test_case *cases,
                                 int case_count, const char *selected_name)
{
    int selected_count = 0, passed_count = 0;
    for (int i = 0; i < case_count; i++) {
        if (selected_name && strcmp(selected_name, cases[i].name) != 0)
            continue;
        selected_count++;
        passed_count += run_case(runner, &cases[i]);
    }
    get_skip_target()->pid = 0;
    CHECK(selected_count > 0);
    return passed_count > 0 ? 0 : CHECK_STATUS_SKIPPED;
}

static inline void run_in_process(void (*run)(void))
{
    run();
}

#define RUN_CASES(cases, argc, argv)                                                               \
    run_cases_with(run_in_process, cases, LENGTH(cases), (argc) > 1 ? (argv)[1] : NULL)

/* Relaxed, so that counting hides no missing synchronisation from ThreadSanitizer. Returns the
   previous value. */
static inline int increment_relaxed(int *counter)
{
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static inline int load_relaxed(const int *counter)
{
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

/* Pairs with the acquire in wait_until_count(). */
static inline void signal_counter(int *counter)
{
    __atomic_fetch_add(counter, 1, __ATOMIC_RELEASE);
}

/* Polls without calling the runtime, so it is not a task scheduling point. */
static inline void wait_until_count(const int *counter, int target_count)
{
    while (__atomic_load_n(counter, __ATOMIC_ACQUIRE) < target_count)
        sched_yield();
}

static inline void sleep_ms(int milliseconds)
{
    struct timespec remaining = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&remaining, &remaining) != 0)
        continue;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

static inline void join_thread(pthread_t thread)
{
    CHECK_EQ(pthread_join(thread, NULL), 0);
}

/* Checks that each of `count` counters equals `expected`, and resets it for the next construct. */
static inline void check_hits(int *hits, int count, int expected)
{
    for (int i = 0; i < count; i++) {
        if (hits[i] != expected)
            printf("element %d of %d:\n", i, count);
        CHECK_EQ(hits[i], expected);
        hits[i] = 0;
    }
}

/* Checks that a region gets `size` threads, and that its loops, locks and tasks work. */
static inline void check_working_team(int size)
{
    int member_count = 0, task_count = 0, sum = 0;
#pragma omp parallel num_threads(size)
    {
        CHECK_EQ(omp_get_num_threads(), size);
#pragma omp critical
        member_count++;
#pragma omp task shared(task_count)
        increment_relaxed(&task_count);
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 1; i <= 100; i++)
            sum += i;
    }
    CHECK_EQ(member_count, size);
    CHECK_EQ(task_count, size);
    CHECK_EQ(sum, 5050);
}

#endif

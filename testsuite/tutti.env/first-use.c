/* In a process that needs libomp, the settings are those at the first use of the runtime.
   tutti-teams: default
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

#include <errno.h>

static void null_environ_selects_defaults(void)
{
    setenv("OMP_DYNAMIC", "true", 1);
    environ = NULL;
    CHECK_EQ(omp_get_dynamic(), 0);
    check_working_team(omp_get_max_threads());
}

static void malformed_and_duplicate_entries_are_ignored(void)
{
    static char *entries[] = {
        "", "G", "OM", "OMP_NUM_THREADS", "=", "OMP_NUM_THREADS=3", "OMP_NUM_THREADS=4", NULL};
    environ = entries;
    CHECK_EQ(omp_get_max_threads(), 3);
}

static void later_environment_changes_are_ignored(void)
{
    static char entry[] = "OMP_AFFINITY_FORMAT=abc";
    char format[8];
    putenv(entry);
    setenv("OMP_NUM_THREADS", "5", 1);
    CHECK_EQ(omp_get_max_threads(), 5);
    entry[sizeof entry - 2] = 'x';
    setenv("OMP_NUM_THREADS", "6", 1);
    CHECK_EQ(omp_get_max_threads(), 5);
    omp_get_affinity_format(format, sizeof format);
    CHECK_STREQ(format, "abc");
}

static void *query_max_threads(void *thread_count)
{
    errno = EDOM;
    *(int *)thread_count = omp_get_max_threads();
    CHECK_EQ(errno, EDOM);
    return NULL;
}

static void warnings_and_display_fit_64_kib_stack(void)
{
    skip_case_if(SANITIZED, "a sanitizer's frames and thread state are larger");
    setenv("OMP_NUM_THREADS", "3,2", 1);
    setenv("OMP_SCHEDULE", "never", 1);
    setenv("OMP_DISPLAY_ENV", "verbose", 1);
    pthread_attr_t attributes;
    pthread_t thread;
    int thread_count = 0;
    pthread_attr_init(&attributes);
    skip_case_if(pthread_attr_setstacksize(&attributes, 64 << 10) != 0,
                 "the minimum stack size exceeds 64 KiB");
    CHECK_EQ(pthread_create(&thread, &attributes, query_max_threads, &thread_count), 0);
    join_thread(thread);
    CHECK_EQ(thread_count, 3);
}

static void target_region_starts_with_initial_icvs(void)
{
    skip_case_if(CLANG_MAJOR, "Clang calls a host target region without the runtime");
    setenv("OMP_NUM_THREADS_ALL", "5", 1);
    setenv("OMP_NUM_THREADS_DEV", "6", 1);
    omp_set_num_threads(2);
    int thread_count = 0;
#pragma omp target map(from : thread_count)
    thread_count = omp_get_max_threads();
    CHECK_EQ(thread_count, 5);
}

static void initial_kmp_set_defaults_overrides_environment(void)
{
#ifdef __clang__
    setenv("OMP_PROC_BIND", "false", 1);
    kmp_set_defaults("OMP_PROC_BIND=spread");
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_spread);
    check_working_team(3);
#else
    skip_case_if(true, "only Clang's omp.h declares kmp_set_defaults");
#endif
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(null_environ_selects_defaults),
        CASE(malformed_and_duplicate_entries_are_ignored),
        CASE(later_environment_changes_are_ignored),
        CASE(warnings_and_display_fit_64_kib_stack),
        CASE(target_region_starts_with_initial_icvs),
        CASE(initial_kmp_set_defaults_overrides_environment),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

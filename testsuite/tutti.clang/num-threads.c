/* The num_threads clause of OpenMP 6.0: the strict modifier, and lists, which Clang 22 does not
   parse, through direct calls.
   tutti-compilers: clang>=22
   tutti-flags: -fopenmp-version=60
   tutti-env: OMP_THREAD_LIMIT=12 OMP_MAX_ACTIVE_LEVELS=2
   tutti-teams: 5 */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

#include <stdint.h>

enum { SEVERITY_WARNING = 1 };

int32_t __kmpc_global_thread_num(void *);
void __kmpc_push_num_threads_list(void *, int32_t, uint32_t, int32_t *);
void __kmpc_push_num_threads_list_strict(void *, int32_t, uint32_t, int32_t *, int, const char *);

static int thread_count;

static void check_nested_sizes(int outer, int inner)
{
#pragma omp parallel
    {
        CHECK_EQ(omp_get_num_threads(), outer);
#pragma omp masked
#pragma omp parallel
        {
            CHECK_EQ(omp_get_num_threads(), inner);
            increment_relaxed(&thread_count);
        }
    }
    check_hits(&thread_count, 1, inner);
}

static void list_sets_the_size_of_each_level(void)
{
    int32_t sizes[] = {2, 3};
    __kmpc_push_num_threads_list(NULL, __kmpc_global_thread_num(NULL), 2, sizes);
    check_nested_sizes(2, 3);
    check_nested_sizes(5, 5);
    sizes[1] = 4;
    __kmpc_push_num_threads_list_strict(NULL, __kmpc_global_thread_num(NULL), 2, sizes,
                                        SEVERITY_WARNING, NULL);
    check_nested_sizes(2, 4);
}

static void request_within_limit(void)
{
#pragma omp parallel num_threads(strict : 12) message("twelve please")
    increment_relaxed(&thread_count);
    CHECK_EQ(thread_count, 12);
#pragma omp parallel num_threads(13)
    increment_relaxed(&thread_count);
}

static void request_over_limit_with_warning(void)
{
#pragma omp parallel num_threads(strict : 13) severity(warning) message("thirteen %s please")
    increment_relaxed(&thread_count);
    CHECK_EQ(thread_count, 12);
}

static void request_over_limit(void)
{
#pragma omp parallel num_threads(strict : 13) message("thirteen %s please")
    _exit(0);
}

static void strict_reports_a_smaller_team(void)
{
    int status;
    CHECK_EQ(count_messages(request_within_limit, "", &status), 0);
    check_exit(status, 0);
    CHECK_EQ(count_messages(request_over_limit_with_warning, "thirteen %s please", &status), 1);
    check_exit(status, 0);
    CHECK_EQ(count_messages(request_over_limit, "thirteen %s please", &status), 1);
    check_fatal_error(status);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(list_sets_the_size_of_each_level),
        CASE(strict_reports_a_smaller_team),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

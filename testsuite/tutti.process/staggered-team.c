/* A large team delays its threads in some executions of a region or barrier. With REPORT_MANY_CPUS
   on a small machine, each execution is long enough for that.
   tutti-flags: -rdynamic
   tutti-teams: 20
   tutti-env: REPORT_MANY_CPUS=1 */
#define _GNU_SOURCE
#include "child.h"
#include "many-cpus.h"

/* Enough for two trials. */
enum { EXECUTION_COUNT = 50, LENGTH = 200, EXPECTED_SUM = LENGTH * (LENGTH - 1) / 2 };

static double sum_in_new_region(int thread_count)
{
    double sum = 0;
    omp_set_num_threads(thread_count);
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int i = 0; i < LENGTH; i++)
        sum += i;
    return sum;
}

static void regions_of_changing_size_reduce_every_iteration(void)
{
    int thread_count = omp_get_max_threads();
    for (int execution = 0; execution < EXECUTION_COUNT; execution++) {
        CHECK_EQ(sum_in_new_region(thread_count), EXPECTED_SUM);
        if (execution % 3 == 0)
            CHECK_EQ(sum_in_new_region(3), EXPECTED_SUM);
    }
    omp_set_num_threads(thread_count);
}

static void barriers_separate_consecutive_reductions(void)
{
    double sum = 0;
#pragma omp parallel
    for (int execution = 1; execution <= EXECUTION_COUNT; execution++) {
#pragma omp for schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < LENGTH; i++)
            sum += i;
        CHECK_EQ(sum, execution * EXPECTED_SUM);
#pragma omp barrier
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(regions_of_changing_size_reduce_every_iteration),
        CASE(barriers_separate_consecutive_reductions),
    };
    return RUN_CASES(cases, argc, argv);
}

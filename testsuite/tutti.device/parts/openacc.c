/* OpenACC's queues and counts on the mock device. */
#include "../../tutti.c/cases.h"
#include "../mock/mock.h"

#include <omp.h>
#include <openacc.h>

static void openmp_and_openacc_share_the_table(void)
{
    int values[2] = {1, 2};
    void *address = acc_copyin(values, sizeof values);
    CHECK(address != values && acc_hostptr(address) == values && omp_target_is_present(values, 0));
#pragma omp target map(values)
    values[0] += values[1];
    CHECK_EQ(values[0], 1);
    acc_copyout(values, sizeof values);
    CHECK(values[0] == 3 && !acc_hostptr(address));
}

static void wait_clause_orders_two_queues(void)
{
    int value = 1;
#pragma acc enter data copyin(value)
#pragma acc serial async(1) present(value)
    value += 2;
#pragma acc serial async(2) wait(1) present(value)
    value *= 5;
    CHECK_EQ(mock_count_pending_kernels(), 2);
#pragma acc exit data copyout(value) async(2)
#pragma acc wait(2)
    CHECK_EQ(value, 15);
}

/* libgomp's deallocation waits for the device, and programs rely on it. */
static void memory_is_not_reused_under_a_pending_kernel(void)
{
    int input = 1, other = 2, result = 0;
#pragma acc enter data copyin(input, result)
#pragma acc serial async(1) present(input, result)
    result = input;
#pragma acc exit data delete(input)
#pragma acc enter data copyin(other) async(2)
#pragma acc wait(2)
#pragma acc exit data copyout(result, other)
    CHECK_EQ(result, 1);
}

static void queue_without_a_wait_uses_bounded_memory(void)
{
    int total = 0, step[64] = {1};
    long allocation_count = mock_get_call_count("cuMemAlloc_v2");
#pragma acc data copy(total)
    for (int i = 0; i < 2000; i++) {
#pragma acc serial async copyin(step) present(total)
        total += step[0];
    }
    CHECK_EQ(total, 2000);
    CHECK(mock_get_call_count("cuMemAlloc_v2") - allocation_count < 500);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(openmp_and_openacc_share_the_table),
        CASE(wait_clause_orders_two_queues),
        CASE(memory_is_not_reused_under_a_pending_kernel),
        CASE(queue_without_a_wait_uses_bounded_memory),
    };
    return RUN_CASES(cases, argc, argv);
}

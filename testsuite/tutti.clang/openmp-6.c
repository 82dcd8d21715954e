/* Clauses and allocator traits of OpenMP 6.0.
   tutti-compilers: clang>=22
   tutti-flags: -fopenmp-version=60
   tutti-header: tutti
   tutti-env: OMP_CANCELLATION=true
   tutti-teams: 3 */
#include "../tutti.c/cases.h"

static void reduce_private_variable(void)
{
    int sum = 0;
#pragma omp for reduction(+ : sum)
    for (int i = 1; i <= 100; i++)
        sum += i;
    CHECK_EQ(sum, 5050);
}

static void private_reduction_reaches_every_thread(void)
{
#pragma omp parallel
    reduce_private_variable();
}

static void cancellation_completes_a_task_with_an_unfulfilled_event(void)
{
    int run_count = 0;
#pragma omp taskgroup
    {
        omp_event_handle_t event;
#pragma omp task detach(event) shared(run_count)
        run_count++;
#pragma omp task
        {
#pragma omp cancel taskgroup
        }
    }
    CHECK_EQ(run_count, 1);
}

static void device_traits_apply_to_host_memory(void)
{
    const omp_alloctrait_t traits[] = {{omp_atk_part_size, 4096},
                                       {omp_atk_pin_device, 0},
                                       {omp_atk_preferred_device, 0},
                                       {omp_atk_target_access, omp_atv_single},
                                       {omp_atk_atomic_scope, omp_atv_all}};
    omp_allocator_handle_t allocator =
        omp_init_allocator(omp_default_mem_space, LENGTH(traits), traits);
    CHECK(allocator != omp_null_allocator);
    char *block = omp_calloc(10000, 1, allocator);
    CHECK(block && block[9999] == 0);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(private_reduction_reaches_every_thread),
        CASE(cancellation_completes_a_task_with_an_unfulfilled_event),
        CASE(device_traits_apply_to_host_memory),
    };
    return RUN_CASES(cases, argc, argv);
}

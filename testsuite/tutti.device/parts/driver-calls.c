/* What a construct asks of the driver, and in which order. */
#include "../../tutti.c/cases.h"
#include "../mock/mock.h"

#include <omp.h>

struct call_counts {
    long allocation, upload, download, launch, wait;
};

/* The calls since the previous call of this function. */
static struct call_counts count_new_calls(void)
{
    static struct call_counts previous;
    struct call_counts total = {
        mock_get_call_count("cuMemAlloc_v2") + mock_get_call_count("cuMemFree_v2") +
            mock_get_call_count("cuMemHostAlloc") + mock_get_call_count("cuStreamCreate"),
        mock_get_call_count("cuMemcpyHtoDAsync_v2"), mock_get_call_count("cuMemcpyDtoHAsync_v2"),
        mock_get_call_count("cuLaunchKernel"),
        mock_get_call_count("cuStreamSynchronize") + mock_get_call_count("cuCtxSynchronize")};
    struct call_counts counts = {total.allocation - previous.allocation,
                                 total.upload - previous.upload, total.download - previous.download,
                                 total.launch - previous.launch, total.wait - previous.wait};
    previous = total;
    return counts;
}

/* Checks the calls of `run`, once it has run before. */
static void check_calls(void (*run)(void), struct call_counts expected)
{
    run();
    (void)count_new_calls();
    run();
    struct call_counts counts = count_new_calls();
    CHECK_EQ(counts.allocation, expected.allocation);
    CHECK_EQ(counts.upload, expected.upload);
    CHECK_EQ(counts.download, expected.download);
    CHECK_EQ(counts.launch, expected.launch);
    CHECK_EQ(counts.wait, expected.wait);
}

#define EACH_4(F, prefix) F(prefix##0) F(prefix##1) F(prefix##2) F(prefix##3)
#define EACH_16(F, prefix)                                                                         \
    EACH_4(F, prefix##0) EACH_4(F, prefix##1) EACH_4(F, prefix##2) EACH_4(F, prefix##3)
#define EACH_32(F) EACH_16(F, left_) EACH_16(F, right_)
#define DECLARE(name) double name[16] = {[15] = 1};
#define INCREMENT(name) name[15]++;
#define CHECK_INCREMENTED(name) CHECK(name[15] == 2);

static void map_32_arrays(void)
{
    EACH_32(DECLARE)
#pragma omp target
        {EACH_32(INCREMENT)} EACH_32(CHECK_INCREMENTED)
}

static void small_maps_take_one_copy_each_way(void)
{
    check_calls(map_32_arrays,
                (struct call_counts){.upload = 1, .download = 1, .launch = 1, .wait = 1});
}

static int large[1 << 18];

static void run_teams_loop(void)
{
#pragma omp target teams distribute parallel for num_threads(2)
    for (int i = 0; i < LENGTH(large); i++)
        large[i]++;
}

static void repeated_region_allocates_nothing(void)
{
    check_calls(run_teams_loop,
                (struct call_counts){.upload = 2, .download = 1, .launch = 1, .wait = 2});
#pragma omp target data map(large)
    check_calls(run_teams_loop, (struct call_counts){.upload = 1, .launch = 1, .wait = 1});
    CHECK_EQ(large[LENGTH(large) - 1], 4);
}

static void allocate_and_free(void)
{
    omp_target_free(omp_target_alloc(1 << 20, 0), 0);
}

static void pause_releases_the_cached_memory(void)
{
    check_calls(allocate_and_free, (struct call_counts){0});
    CHECK_EQ(omp_pause_resource(omp_pause_soft, 0), 0);
    (void)count_new_calls();
    allocate_and_free();
    CHECK_EQ(count_new_calls().allocation, 1);
}

static void nowait_regions_overlap_the_host_and_each_other(void)
{
    int first = 1, second = 2;
    long order_count = mock_get_call_count("cuStreamWaitEvent");
    mock_hold_kernels(true);
#pragma omp target nowait map(first)
    first += 10;
#pragma omp target nowait map(second)
    second += 10;
    CHECK_EQ(mock_count_pending_kernels(), 2);
    CHECK_EQ(mock_get_call_count("cuStreamWaitEvent"), order_count);
    mock_hold_kernels(false);
#pragma omp taskwait
    CHECK(first == 11 && second == 12);
}

/* The device's library keeps the dimensions in global variables. */
static void kernels_of_different_dimensions_do_not_overlap(void)
{
    int first = 0, second = 0;
    mock_hold_kernels(true);
#pragma omp target teams nowait num_teams(2) map(first)
    first = 1;
#pragma omp target teams num_teams(3) map(second)
    second = 1;
    CHECK_EQ(mock_count_pending_kernels(), 0);
    mock_hold_kernels(false);
#pragma omp taskwait
    CHECK(first == 1 && second == 1);
}

/* The second region finds the mapping of the first, and outlives it or is outlived by it. */
static void last_region_copies_back_a_shared_mapping(void)
{
    int values[2] = {0};
    mock_hold_kernels(true);
#pragma omp target nowait map(values)
    values[0] = 1;
#pragma omp target map(values)
    values[1] = 2;
    mock_hold_kernels(false);
#pragma omp taskwait
    CHECK(values[0] == 1 && values[1] == 2);
}

static void run_dependent_chain(void)
{
    unsigned state = 0, expected = 0, steps[1];
#pragma omp target enter data map(to : state) nowait depend(out : state)
    for (unsigned i = 0; i < 100; i++) {
        steps[0] = i;
        expected = 3 * expected + i;
#pragma omp target nowait depend(inout : state) map(state) firstprivate(steps)
        state = 3 * state + steps[0];
    }
#pragma omp target exit data map(from : state) nowait depend(in : state)
#pragma omp taskwait
    CHECK_EQ(state, expected);
}

static void dependent_regions_run_in_order(void)
{
    run_dependent_chain();
#pragma omp parallel num_threads(3)
    run_dependent_chain();
}

static void barrier_waits_for_many_regions(void)
{
    int values[100] = {0};
#pragma omp parallel num_threads(2)
#pragma omp for
    for (int i = 0; i < LENGTH(values); i++) {
#pragma omp target nowait map(values[i : 1])
        values[i] = i;
    }
    for (int i = 0; i < LENGTH(values); i++)
        CHECK_EQ(values[i], i);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(small_maps_take_one_copy_each_way),
        CASE(repeated_region_allocates_nothing),
        CASE(pause_releases_the_cached_memory),
        CASE(nowait_regions_overlap_the_host_and_each_other),
        CASE(kernels_of_different_dimensions_do_not_overlap),
        CASE(last_region_copies_back_a_shared_mapping),
        CASE(dependent_regions_run_in_order),
        CASE(barrier_waits_for_many_regions),
    };
    return RUN_CASES(cases, argc, argv);
}

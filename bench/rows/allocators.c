/* Allocators. A separate program, because libomp lacks the symbol versions that GCC requires. */
#include "harness.h"

#include <omp.h>
#include <stddef.h>

static long allocate_and_free(long repeat_count, long block_size, omp_allocator_handle_t allocator)
{
    constexpr int BLOCK_COUNT = 16;
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long *blocks[BLOCK_COUNT];
        long sum = 0;
        for (long i = 0; i < BLOCK_COUNT; i++) {
            blocks[i] = omp_alloc((size_t)block_size, allocator);
            *blocks[i] = i;
        }
        for (long i = 0; i < BLOCK_COUNT; i++) {
            sum += *blocks[i];
            omp_free(blocks[i], allocator);
        }
        EXPECT_EQ(sum, sum_integers_below(BLOCK_COUNT));
    }
    return repeat_count * BLOCK_COUNT;
}

static long run_default_allocator(long repeat_count, long block_size)
{
    return allocate_and_free(repeat_count, block_size, omp_default_mem_alloc);
}

static long run_pool_allocator(long repeat_count, long block_size)
{
    omp_alloctrait_t traits[] = {{omp_atk_alignment, 64}, {omp_atk_pool_size, 1 << 28}};
    omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 2, traits);
    long operation_count = allocate_and_free(repeat_count, block_size, allocator);
    omp_destroy_allocator(allocator);
    return operation_count;
}

const struct row rows[] = {
    {"services", "alloc-small", run_default_allocator, 64, nullptr},
    {"services", "alloc-large", run_default_allocator, 4096, nullptr},
    {"services", "alloc-pool", run_pool_allocator, 64, nullptr},
    {},
};

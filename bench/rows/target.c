/* Target regions on the host. A separate program, because libomp lacks GCC's entry points. */
#include "harness.h"

/* Without an offload target, Clang runs a bare target region with no call to the runtime. */
#ifndef __clang__
static long run_target(long repeat_count, long increment)
{
    long sum = 0;
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp target map(tofrom : sum)
        sum += increment;
    }
    EXPECT_EQ(sum, repeat_count * increment);
    return repeat_count;
}
#endif

static long run_target_loop(long repeat_count, long length)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
        for (long i = 0; i < length; i++)
            sum += i;
        EXPECT_EQ(sum, sum_integers_below(length));
    }
    return repeat_count;
}

const struct row rows[] = {
#ifndef __clang__
    {"services", "target", run_target, 1, nullptr},
#endif
    {"services", "target-teams-loop", run_target_loop, 64, nullptr},
    {},
};

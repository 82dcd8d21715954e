/* A worker gets the requested stack size, regardless of the size of the program's TLS.
   tutti-teams: 2
   tutti-compilers: gcc
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

enum { STRIDE_BYTES = 1024 };

static _Thread_local volatile char large_tls_array[6 * MIB];

/* Touches the stack from the top down, so that a stack that is too small faults on its guard page.
 */
static __attribute__((noinline)) void use_stack(size_t bytes)
{
    volatile char frame[bytes];
    for (size_t offset = bytes; offset >= STRIDE_BYTES; offset -= STRIDE_BYTES)
        frame[offset - 1] = large_tls_array[offset % sizeof large_tls_array];
    CHECK_EQ(frame[bytes - 1], 0);
}

static void check_worker_stack_size(size_t bytes)
{
#pragma omp parallel num_threads(2)
    {
        CHECK_EQ(omp_get_num_threads(), 2);
        if (omp_get_thread_num() == 1)
            use_stack(bytes);
    }
}

static void tls_does_not_reduce_stack_size(void)
{
    setenv("OMP_STACKSIZE", "1 mb", 1);
    check_worker_stack_size(MIB);
}

static void omp_stacksize_overrides_rlimit(void)
{
    limit_stack(MIB);
    setenv("OMP_STACKSIZE", "20M", 1);
    check_worker_stack_size(20 * MIB);
}

static void stack_size_follows_finite_rlimit(void)
{
    limit_stack(24 * MIB);
    check_worker_stack_size(24 * MIB);
}

static void stack_is_8_mib_without_rlimit(void)
{
    limit_stack(RLIM_INFINITY);
    check_worker_stack_size(8 * MIB);
}

static void excessive_rlimit_still_creates_workers(void)
{
    limit_stack(RLIM_INFINITY / 2);
    check_worker_stack_size(8 * MIB);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(tls_does_not_reduce_stack_size),         CASE(omp_stacksize_overrides_rlimit),
        CASE(stack_size_follows_finite_rlimit),       CASE(stack_is_8_mib_without_rlimit),
        CASE(excessive_rlimit_still_creates_workers),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

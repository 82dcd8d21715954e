/* What only LLVM's omp.h declares.
   tutti-compilers: clang
   tutti-header: tutti
   tutti-flags: -fopenmp-version=51
   tutti-env: OMP_CANCELLATION=true
   tutti-teams: 3 */
#define _GNU_SOURCE
#include "../tutti.c/cases.h"
#include "../tutti.process/child.h"

#include <limits.h>
#include <stdint.h>

static void blocktime_can_be_saved_and_restored(void)
{
    const int values[] = {0, 1, 5000, INT_MAX, kmp_get_blocktime()};
    for (int i = 0; i < LENGTH(values); i++) {
        kmp_set_blocktime(values[i]);
        CHECK_EQ(kmp_get_blocktime(), values[i]);
        check_working_team(2);
    }
}

enum { MEBIBYTE = 1 << 20 };

static __attribute__((noinline)) void use_40_mib_of_stack(void)
{
    volatile char frame[40 * MEBIBYTE];
    for (size_t i = sizeof frame; i > 0; i -= 4096)
        frame[i - 1] = 1;
}

static void new_workers_get_the_stack_size(void)
{
    kmp_set_stacksize(MEBIBYTE);
    CHECK_EQ(kmp_get_stacksize_s(), MEBIBYTE);
    kmp_set_stacksize_s(48 * MEBIBYTE);
    CHECK_EQ(kmp_get_stacksize(), 48 * MEBIBYTE);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        use_40_mib_of_stack();
}

static void library_mode_and_defaults_apply(void)
{
    kmp_set_defaults("OMP_PROC_BIND=spread"); /* only a first call can change this one */
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_spread);
    kmp_set_library_turnaround();
    CHECK_EQ(kmp_get_library(), 2);
    kmp_set_library_throughput();
    CHECK_EQ(kmp_get_library(), 3);
    kmp_set_defaults("OMP_NUM_THREADS=6|KMP_BLOCKTIME=4");
    CHECK(omp_get_max_threads() == 6 && kmp_get_blocktime() == 4);
    kmp_set_library_serial();
    CHECK(kmp_get_library() == 1 && omp_get_max_threads() == 1);
}

int kmp_get_cancellation_status(int kind); /* only omp_lib declares it */

static void cancellation_can_be_polled(void)
{
    enum { PARALLEL = 1, TASKGROUP = 4 };
    CHECK(!kmp_get_cancellation_status(PARALLEL) && !kmp_get_cancellation_status(TASKGROUP));
#pragma omp parallel num_threads(2)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
        while (!kmp_get_cancellation_status(PARALLEL))
            sched_yield();
    }
}

static void set_invalid_mode_with_warnings_off_then_on(void)
{
    kmp_set_warnings_off();
    kmp_set_library(9);
    kmp_set_warnings_on();
    kmp_set_library(9);
}

static void warnings_can_be_turned_off_and_on(void)
{
    int status;
    CHECK_EQ(count_messages(set_invalid_mode_with_warnings_off_then_on, "kmp_set_library", &status),
             1);
    check_exit(status, 0);
}

static void blocks_keep_their_contents(void)
{
    char *aligned = kmp_aligned_malloc(10, 512), *zeroed = kmp_calloc(3, 7);
    CHECK((uintptr_t)aligned % 512 == 0 && !kmp_aligned_malloc(10, 3) && zeroed[20] == 0);
    aligned = kmp_realloc(memcpy(aligned, "kept", 5), 100000);
    CHECK_STREQ(aligned, "kept");
    kmp_free(aligned);
    kmp_free(zeroed);
    kmp_free(kmp_malloc(1));
}

static void memory_spaces_of_the_host_are_predefined(void)
{
    const int host = 0, device_list[] = {0, 1};
    CHECK(omp_get_device_memspace(host, omp_default_mem_space) == omp_default_mem_space);
    CHECK(omp_get_devices_memspace(2, device_list, omp_default_mem_space) == omp_null_mem_space);
    CHECK(omp_get_devices_all_memspace(omp_const_mem_space) == omp_const_mem_space);
    CHECK(omp_get_device_allocator(host, omp_default_mem_space) == omp_default_mem_alloc);
    CHECK(omp_get_devices_allocator(1, device_list, omp_high_bw_mem_space) ==
          omp_high_bw_mem_alloc);
    CHECK(omp_get_device_and_host_allocator(1, omp_low_lat_mem_space) == omp_null_allocator);
    /* There is one resource for each NUMA node. */
    const int resource_count = omp_get_memspace_num_resources(omp_large_cap_mem_space);
    const omp_memspace_handle_t first =
        omp_get_submemspace(omp_large_cap_mem_space, 1, device_list);
    CHECK(resource_count > 0 && (first == omp_large_cap_mem_space) == (resource_count == 1));
    CHECK_EQ(omp_get_memspace_num_resources(first), 1);
    CHECK(omp_get_submemspace(first, 2, device_list) == omp_null_mem_space);
}

#if CLANG_MAJOR >= 16
static void interop_gives_the_empty_object_after_its_dependences(void)
{
    int value = 0;
    omp_interop_t interop = &value;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : value)
        {
            sleep_ms(3);
            value = 1;
        }
#pragma omp interop init(targetsync : interop) depend(in : value)
        CHECK(value == 1 && interop == omp_interop_none);
#pragma omp interop use(interop)
#pragma omp interop destroy(interop)
    }
}
#else
UNSUPPORTED_CASE(interop_gives_the_empty_object_after_its_dependences, "needs Clang 16")
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(blocktime_can_be_saved_and_restored),
        CASE(new_workers_get_the_stack_size),
        CASE(library_mode_and_defaults_apply),
        CASE(warnings_can_be_turned_off_and_on),
        CASE(cancellation_can_be_polled),
        CASE(blocks_keep_their_contents),
        CASE(memory_spaces_of_the_host_are_predefined),
        CASE(interop_gives_the_empty_object_after_its_dependences),
    };
    return run_cases_with(run_in_child, cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}

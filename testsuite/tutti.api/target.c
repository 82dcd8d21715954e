/* GCC's device constructs. Those newer than the compiler are called as GCC 16 calls them.
   tutti-compilers: gcc
   tutti-header: tutti
   tutti-teams: 1 2 8
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.c/cases.h"
#include "../tutti.process/child.h"

#include <stdint.h>

void GOMP_target_ext(int, void (*)(void *), size_t, void **, size_t *, unsigned short *, unsigned,
                     void **, void **);
void GOMP_target(int, void (*)(void *), const void *, size_t, void **, size_t *, unsigned char *);
void GOMP_interop(int, int, omp_interop_t **, const int *, const char **, int, omp_interop_t *, int,
                  omp_interop_t **, unsigned, void **);
void *GOMP_target_map_indirect_ptr(void *);
void GOMP_add_alloc(void *);
bool GOMP_is_alloc(void *);

static void check_initial_task(int threads)
{
    CHECK(omp_get_level() == 0 && omp_get_thread_num() == 0 && !omp_in_explicit_task());
    CHECK_EQ(omp_get_max_threads(), threads);
    omp_set_num_threads(1);
    check_working_team(2);
}

static void target_region_is_a_new_initial_task(void)
{
    int threads = omp_get_max_threads();
#pragma omp parallel num_threads(2)
    {
        omp_set_num_threads(11);
#pragma omp target
        check_initial_task(threads);
        CHECK(omp_get_level() == 1 && omp_get_max_threads() == 11);
    }
}

static void target_region_waits_for_its_tasks(void)
{
    int done = 0;
#pragma omp target map(done)
    for (int i = 0; i < 3; i++) {
#pragma omp task shared(done) depend(inout : done)
        done++;
    }
    CHECK_EQ(done, 3);
}

static void firstprivate_data_is_copied_at_the_construct(void)
{
    struct {
        _Alignas(256) int values[3000];
    } large = {{1}};
    char small[3] = "ab";
    int sum = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : sum)
        sleep_ms(3);
#pragma omp target nowait depend(in : sum) firstprivate(small, large) map(sum)
        {
            const volatile uintptr_t address = (uintptr_t)&large;
            sum = address % 256 == 0 ? large.values[0]++ + small[1]++ : -1;
        }
        large.values[0] = 50;
    }
    CHECK(sum == 1 + 'b' && large.values[0] == 50 && small[1] == 'b');
}

static void data_constructs_order_tasks(void)
{
    int links[4] = {0};
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : links[0])
        {
            sleep_ms(3);
            links[0] = 1;
        }
#pragma omp target enter data map(to : links) nowait depend(in : links[0]) depend(out : links[1])
#pragma omp target update to(links) nowait depend(in : links[1]) depend(out : links[2])
#pragma omp target exit data map(from : links) depend(in : links[2])
        CHECK_EQ(links[0], 1);
    }
}

static void count_team_threads(void *addresses)
{
    int *thread_count = *(int **)addresses;
#pragma omp parallel num_threads(5)
    increment_relaxed(thread_count);
}

static int get_team_size_with_arguments(intptr_t first, intptr_t second)
{
    enum { NO_TEAMS = -2 * 65536 + 0x100 };
    int thread_count = 0;
    void *arguments[] = {(void *)NO_TEAMS, (void *)first, (void *)second, NULL};
    GOMP_target_ext(-1, count_team_threads, 1, (void *[]){&thread_count},
                    (size_t[]){sizeof thread_count}, (unsigned short[]){0x203}, 0, NULL, arguments);
    return thread_count;
}

static void thread_limit_applies_to_the_region(void)
{
    CHECK_EQ(get_team_size_with_arguments(0x200, 0), 5);
    CHECK_EQ(get_team_size_with_arguments(0x30200, 0), 3);
    CHECK_EQ(get_team_size_with_arguments(0x280, 2), 2);
    CHECK_EQ(get_team_size_with_arguments(0x280, 65537), 5);
    CHECK_EQ(get_team_size_with_arguments(0x30205, 0), 5); /* for one kind of GPU only */
#if __GNUC__ >= 13
#pragma omp target thread_limit(4)
    CHECK_EQ(omp_get_thread_limit(), 4);
#else
    report_skipped_check("target_thread_limit_clause", "needs GCC 13");
#endif
}

static void gcc_4_regions_run(void)
{
    int thread_count = 0;
    GOMP_target(-1, count_team_threads, NULL, 1, (void *[]){&thread_count},
                (size_t[]){sizeof thread_count}, (unsigned char[]){0x13});
    CHECK_EQ(thread_count, 5);
}

static void interop_gives_the_empty_object_after_its_dependences(void)
{
    omp_interop_t initialized = (omp_interop_t)8, destroyed = omp_interop_none;
    int value = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : value)
        {
            sleep_ms(3);
            value = 1;
        }
        GOMP_interop(omp_default_device, 1, (omp_interop_t *[]){&initialized}, (int[]){2}, NULL, 0,
                     NULL, 1, (omp_interop_t *[]){&destroyed}, 0,
                     (void *[]){(void *)1, NULL, &value});
        CHECK(value == 1 && initialized == omp_interop_none && destroyed == omp_interop_none);
    }
#if __GNUC__ >= 15
    initialized = (omp_interop_t)8;
#pragma omp interop init(targetsync : initialized)
    CHECK(initialized == omp_interop_none);
#else
    report_skipped_check("interop_construct", "needs GCC 15");
#endif
    CHECK(GOMP_target_map_indirect_ptr(&value) == &value);
}

static void is_alloc_consumes_each_registration(void)
{
#pragma omp parallel
    {
        char scalars[500];
        for (int i = 0; i < LENGTH(scalars); i += 2)
            GOMP_add_alloc(&scalars[i]);
        for (int i = 0; i < LENGTH(scalars); i++) {
            CHECK_EQ(GOMP_is_alloc(&scalars[i]), i % 2 == 0);
            CHECK(!GOMP_is_alloc(&scalars[i]));
        }
    }
}

static int device;

static void run_target_region(void)
{
    int has_run = 0;
#pragma omp target device(device) map(has_run)
    has_run = 1;
    CHECK(has_run);
}

static void run_on_default_device(void)
{
#pragma omp target
    CHECK(omp_is_initial_device());
}

static void allocate_device_memory(void)
{
    omp_target_free(omp_target_alloc(1, device), device);
}

static void check_fatal_message(void (*run)(void), const char *expected_message)
{
    int status;
    CHECK_EQ(count_messages(run, expected_message, &status), 1);
    check_fatal_error(status);
}

static void missing_device_falls_back_but_invalid_device_is_fatal(void)
{
    device = 5;
    run_target_region();
    device = omp_invalid_device;
    check_fatal_message(run_target_region, "omp_invalid_device");
}

static void run_on_host(void)
{
    CHECK_EQ(omp_get_default_device(), omp_invalid_device);
#pragma omp target if (0)
    CHECK(omp_is_initial_device());
    omp_set_default_device(omp_initial_device);
    run_on_default_device();
    run_target_region();
}

static void mandatory_offloading_needs_the_host_to_be_named(void)
{
    setenv("OMP_TARGET_OFFLOAD", "Mandatory", 1);
    run_in_child(run_on_host);
    check_fatal_message(run_on_default_device, "only the host device is available");
    device = 1;
    check_fatal_message(run_target_region, "device not found");
    check_fatal_message(allocate_device_memory, "device not found");
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(target_region_is_a_new_initial_task),
        CASE(target_region_waits_for_its_tasks),
        CASE(firstprivate_data_is_copied_at_the_construct),
        CASE(data_constructs_order_tasks),
        CASE(thread_limit_applies_to_the_region),
        CASE(gcc_4_regions_run),
        CASE(interop_gives_the_empty_object_after_its_dependences),
        CASE(is_alloc_consumes_each_registration),
        CASE(missing_device_falls_back_but_invalid_device_is_fatal),
        CASE(mandatory_offloading_needs_the_host_to_be_named),
    };
    return run_cases_with(run_in_child, cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}

/* Cases that device.exp runs one at a time, each with its own image, driver or failure. */
#include "../../tutti.c/cases.h"
#include "../mock/mock.h"
#include "image.h"

#include <omp.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* From OpenMP 6.0: GCC's omp.h lacks them. */
int omp_get_max_progress_width(int device_num);
int omp_get_device_num_teams(int device_num);
int omp_get_device_teams_thread_limit(int device_num);
void omp_set_device_num_teams(int num_teams, int device_num);
void omp_set_device_teams_thread_limit(int thread_limit, int device_num);

void image_indirect_function(void)
{
}

/* Makes the machine appear to have a GPU. */
int access(const char *path, int mode)
{
    return strcmp(path, "/dev/kfd") == 0 ? 0 : (int)syscall(SYS_access, path, mode);
}

static bool runs_on_host(void)
{
    int is_on_host = -1;
#pragma omp target map(from : is_on_host)
    is_on_host = omp_is_initial_device();
    return is_on_host;
}

static void region_runs_on_device(void)
{
    CHECK(!runs_on_host() && !runs_on_host());
}

static void region_runs_on_host(void)
{
    CHECK(runs_on_host() && runs_on_host());
    CHECK_EQ(omp_get_num_devices(), 0);
}

static void driver_is_not_used(void)
{
    region_runs_on_host();
    CHECK_EQ(mock_get_call_count("cuInit"), 0);
}

static void use_second_device(void)
{
    omp_set_default_device(1);
    region_runs_on_device();
}

static void version_1_gets_the_device_number(void)
{
    use_second_device();
    CHECK_EQ(*(int *)mock_find_variable("__gomp_device_num"), 1);
}

static void version_2_gets_the_icvs(void)
{
    use_second_device();
    const int *icvs = mock_find_variable("__gomp_additional_icvs");
    CHECK(icvs[0] == 1 && icvs[1] == 0 && icvs[2] == 5 && icvs[3] == 4);
}

/* The mock's second GPU is the only available one. device.exp checks the launch's dimensions. */
static void selected_device_uses_its_icvs(void)
{
    CHECK_EQ(omp_get_num_devices(), 1);
    CHECK(omp_get_max_progress_width(0) == 32 && omp_get_device_num_teams(0) == 5);
    omp_set_device_num_teams(3, 0);
    omp_set_device_teams_thread_limit(2, 0);
    CHECK(omp_get_device_num_teams(0) == 3 && omp_get_device_teams_thread_limit(0) == 2);
    CHECK_EQ(omp_get_device_num_teams(omp_get_initial_device()), 0);
#pragma omp target teams
    (void)omp_get_team_num();
}

static void print_default_device(void)
{
    printf("default %d of %d\n", omp_get_default_device(), omp_get_num_devices());
}

static void version_3_gets_constructors_and_indirect_functions(void)
{
    region_runs_on_device();
    CHECK_EQ(mock_get_call_count("cuLaunchKernel"), 3);
    void **pairs = *(void ***)mock_find_variable("__gomp_indirect_addr_map");
    CHECK(pairs[0] == (void *)image_indirect_function && pairs[2] == NULL);
    CHECK(pairs[1] == *(void **)mock_find_variable("$offload_ind_func_table"));
    unregister_image();
    CHECK_EQ(mock_get_call_count("cuLaunchKernel"), 4);
    CHECK_EQ(mock_get_call_count("cuModuleUnload"), 1);
    register_image();
    region_runs_on_device();
}

static void run_region_without_kernel(void)
{
    region_runs_on_device();
    unregister_image();
    (void)runs_on_host();
}

/* The device has 64 MiB. */
static void cached_memory_is_released_when_needed(void)
{
    region_runs_on_device();
    void *memory = omp_target_alloc((size_t)63 << 20, 0);
    CHECK(memory && !omp_target_alloc((size_t)2 << 20, 0) && !omp_target_alloc(SIZE_MAX, 0));
    omp_target_free(memory, 0);
    region_runs_on_device();
}

static char bytes[80 << 20];

static void exit_handler_uses_the_device(void)
{
#pragma omp target exit data map(delete : bytes[ : 8])
}

static void map_too_much(void)
{
    region_runs_on_device();
    CHECK_EQ(atexit(exit_handler_uses_the_device), 0);
#pragma omp parallel num_threads(3)
    {
#pragma omp target enter data map(alloc : bytes)
    }
}

static void extend_a_mapping(void)
{
#pragma omp target enter data map(to : bytes[ : 8])
#pragma omp target enter data map(to : bytes[4 : 8])
}

static void update_beyond_a_mapping(void)
{
#pragma omp target enter data map(to : bytes[ : 8])
#pragma omp target update from(bytes[ : 9])
}

static void free_a_host_address(void)
{
    omp_target_free(bytes, 0);
}

static void require_absent_data(void)
{
#if GCC_MAJOR >= 14
#pragma omp target map(present, to : bytes[ : 8])
    bytes[0]++;
#else
    skip_case_if(true, "needs GCC 14");
#endif
}

static void wait_for_nowait_region(void)
{
#pragma omp target nowait map(bytes[ : 8])
    bytes[0]++;
#pragma omp taskwait
}

static void exit_with_a_pending_region(void)
{
    mock_hold_kernels(true);
#pragma omp target nowait
    puts("the kernel ran");
}

static void use_device_after_fork(void)
{
    int status;
    region_runs_on_device();
    if (fork() == 0)
        exit(runs_on_host() ? 2 : 3);
    CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 1);
    region_runs_on_device();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(region_runs_on_device),
        CASE(region_runs_on_host),
        CASE(driver_is_not_used),
        CASE(version_1_gets_the_device_number),
        CASE(version_2_gets_the_icvs),
        CASE(selected_device_uses_its_icvs),
        CASE(print_default_device),
        CASE(version_3_gets_constructors_and_indirect_functions),
        CASE(run_region_without_kernel),
        CASE(cached_memory_is_released_when_needed),
        CASE(map_too_much),
        CASE(extend_a_mapping),
        CASE(update_beyond_a_mapping),
        CASE(free_a_host_address),
        CASE(require_absent_data),
        CASE(wait_for_nowait_region),
        CASE(exit_with_a_pending_region),
        CASE(use_device_after_fork),
    };
    return RUN_CASES(cases, argc, argv);
}

/* The Solaris back end on a mock machine of 16 CPUs, which are numbered 0, 2, 4 and so on. */
#include "../../tutti.c/cases.h"
#include "port/port.h"

#include <errno.h>

enum { PLACE_SIZE = 8, LAST_EIGHT_CPUS = 0x55550000, ALL_CPUS = 0x55555555 };

static void set_mask(unsigned long bits, int expected_error)
{
    CHECK_EQ(kmp_port_set_mask((struct kmp_mask){&bits, 1}), expected_error);
}

static void check_mask(unsigned long expected)
{
    struct kmp_mask mask = kmp_port_get_mask();
    CHECK_EQ(mask.bits[0], expected);
    free(mask.bits);
}

static int bound_count, cpu_hits[32];

static void *bind_and_wait(void *should_inherit)
{
    if (should_inherit) {
        check_mask(LAST_EIGHT_CPUS);
        kmp_port_inherit_mask();
    } else {
        set_mask(LAST_EIGHT_CPUS, 0);
    }
    check_mask(LAST_EIGHT_CPUS);
    increment_relaxed(&cpu_hits[kmp_port_get_current_cpu()]);
    signal_counter(&bound_count);
    wait_until_count(&bound_count, PLACE_SIZE);
    return NULL;
}

/* The second round needs the CPUs of the threads that have exited. */
static void check_one_thread_per_cpu(void *should_inherit)
{
    for (int round = 0; round < 2; round++) {
        pthread_t threads[PLACE_SIZE - 1];
        bound_count = 0;
        set_mask(LAST_EIGHT_CPUS, 0);
        for (int i = 0; i < LENGTH(threads); i++)
            threads[i] = start_thread(bind_and_wait, should_inherit);
        bind_and_wait(NULL);
        for (int i = 0; i < LENGTH(threads); i++)
            join_thread(threads[i]);
        for (int cpu = 0; cpu < LENGTH(cpu_hits); cpu++)
            check_hits(&cpu_hits[cpu], 1, LAST_EIGHT_CPUS >> cpu & 1);
    }
}

static void threads_of_a_place_get_distinct_cpus(void)
{
    check_one_thread_per_cpu(NULL);
}

static void new_threads_inherit_the_whole_place(void)
{
    check_one_thread_per_cpu(&bound_count);
}

static void whole_processor_set_unbinds_the_thread(void)
{
    set_mask(LAST_EIGHT_CPUS, 0);
    set_mask(0xa, EINVAL);
    check_mask(LAST_EIGHT_CPUS);
    set_mask(ALL_CPUS, 0);
    CHECK_EQ(kmp_port_get_current_cpu(), -1);
    check_mask(ALL_CPUS);
}

static void lowest_cap_is_rounded_up(void)
{
    CHECK_EQ(kmp_port_get_cpu_quota(), 0);
    setenv("MOCK_ZONE_CAP", "450", 1);
    CHECK_EQ(kmp_port_get_cpu_quota(), 5);
    setenv("MOCK_PROJECT_CAP", "200", 1);
    CHECK_EQ(kmp_port_get_cpu_quota(), 2);
}

static void load_first_fills_the_cpus_outside_the_mask(void)
{
    setenv("MOCK_LOAD", "11", 1);
    CHECK_EQ(kmp_port_measure_external_load(16), 11);
    CHECK_EQ(kmp_port_measure_external_load(8), 3);
    CHECK_EQ(kmp_port_measure_external_load(2), 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(threads_of_a_place_get_distinct_cpus),       CASE(new_threads_inherit_the_whole_place),
        CASE(whole_processor_set_unbinds_the_thread),     CASE(lowest_cap_is_rounded_up),
        CASE(load_first_fills_the_cpus_outside_the_mask),
    };
    return RUN_CASES(cases, argc, argv);
}

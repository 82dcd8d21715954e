/* Binding on this machine, the affinity format, and Clang's masks.
   tutti-teams: default
   tutti-header: tutti
   tutti-flags: -ldl
   tutti-skip: posix: the POSIX back end does not bind threads
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "places.h"

#include <dlfcn.h>

static int find_first_cpu(const cpu_set_t *mask)
{
    int cpu = 0;
    while (!CPU_ISSET(cpu, mask))
        cpu++;
    return cpu;
}

static void check_mask_is_place(void)
{
    static _Thread_local int ids[CPU_SETSIZE];
    const cpu_set_t mask = get_cpu_mask();
    const int place = omp_get_place_num();
    omp_get_place_proc_ids(place, ids);
    CHECK_EQ(CPU_COUNT(&mask), omp_get_place_num_procs(place));
    for (int i = 0; i < CPU_COUNT(&mask); i++)
        CHECK(CPU_ISSET(ids[i], &mask));
}

CASE_WITH_ENVIRONMENT(thread_masks_match_their_places, NULL, "OMP_PLACES=threads")
{
    const cpu_set_t before = get_cpu_mask();
    CHECK_EQ(omp_get_num_places(), CPU_COUNT(&before));
#pragma omp parallel num_threads(3) proc_bind(spread)
    check_mask_is_place();
#pragma omp parallel num_threads(3) proc_bind(master)
    check_mask_is_place();
#pragma omp parallel num_threads(2) proc_bind(close)
    check_mask_is_place();
}

CASE_WITH_ENVIRONMENT(check_team_within_mask, NULL, "OMP_PLACES=sockets")
{
    const cpu_set_t mask = get_cpu_mask();
#pragma omp parallel num_threads(3)
    {
        cpu_set_t thread_mask = get_cpu_mask();
        CPU_OR(&thread_mask, &thread_mask, &mask);
        CHECK(CPU_EQUAL(&thread_mask, &mask));
    }
}

static void places_are_subsets_of_inherited_mask(void)
{
    skip_unless_several_cpus();
    cpu_set_t mask = get_cpu_mask();
    CPU_CLR(find_first_cpu(&mask), &mask);
    CHECK_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    check_team_within_mask();
}

static void unbound_program_has_no_places_and_loads_no_hwloc(void)
{
#pragma omp parallel num_threads(2) proc_bind(spread)
    {
        CHECK_EQ(omp_get_num_places(), 0);
        CHECK_EQ(omp_get_place_num(), -1);
        CHECK_EQ(omp_get_partition_num_places(), 0);
        omp_free(omp_alloc(1 << 20, omp_default_mem_alloc), omp_default_mem_alloc);
    }
    CHECK(!dlopen("libhwloc.so.15", RTLD_LAZY | RTLD_NOLOAD));
}

static void check_capture(const char *format, const char *expected)
{
    char text[256];
    CHECK_EQ(omp_capture_affinity(text, sizeof text, format), strlen(expected));
    CHECK_STREQ(text, expected);
}

CASE_WITH_ENVIRONMENT(format_fields_are_expanded_and_padded, NULL,
                      "OMP_PLACES=threads|OMP_AFFINITY_FORMAT= at %L ")
{
    check_capture(NULL, " at 0 ");
    check_capture("%0.4a|%.4a|%4a|%%|%t/%T", "-001|  -1|-1  |%|0/1");
    check_capture("%04a|%011z|%0.11z", "-1  |undefined  |  undefined");
    check_capture("%z %{colour} %{host", "undefined undefined undefined");
    omp_set_affinity_format("%{thread_num} of %.2{num_threads} under %a");
    bool was_checked = false;
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 2) {
        was_checked = true;
        char expected[64];
        const cpu_set_t mask = get_cpu_mask();
        check_capture("", "2 of  3 under 0");
        sprintf(expected, "%d on %d", (int)getpid(), find_first_cpu(&mask));
        check_capture("%P on %A", expected);
    }
    CHECK(was_checked);
    char truncated[4];
    CHECK_EQ(omp_capture_affinity(truncated, sizeof truncated, "%0.1000n"), 1000);
    CHECK_STREQ(truncated, "000");
    CHECK_EQ(omp_get_affinity_format(truncated, sizeof truncated), 42);
    CHECK_STREQ(truncated, "%{t");
}

CASE_WITH_ENVIRONMENT(run_two_teams, NULL,
                      "OMP_DISPLAY_AFFINITY=true|OMP_AFFINITY_FORMAT=thread %n/%N")
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    check_working_team(3);
    check_working_team(3);
}

static void affinity_is_displayed_only_when_it_changes(void)
{
    int status;
    CHECK_EQ(count_messages(run_two_teams, "thread ", &status), 3);
    check_exit(status, 0);
}

static void kmp_set_affinity_binds_calling_thread(void)
{
    const cpu_set_t before = get_cpu_mask();
    const int cpu = find_first_cpu(&before), limit = kmp_get_affinity_max_proc();
    kmp_affinity_mask_t full_mask, single_cpu_mask;
    kmp_create_affinity_mask(&full_mask);
    kmp_create_affinity_mask(&single_cpu_mask);
    CHECK_EQ(kmp_get_affinity(&full_mask), 0);
    for (int i = 0; i < limit; i++)
        CHECK_EQ(kmp_get_affinity_mask_proc(i, &full_mask), CPU_ISSET(i, &before) != 0);
    CHECK_EQ(kmp_set_affinity_mask_proc(limit, &single_cpu_mask), -1);
    CHECK_EQ(kmp_set_affinity_mask_proc(cpu, &single_cpu_mask), 0);
    CHECK_EQ(kmp_set_affinity(&single_cpu_mask), 0);
    cpu_set_t current_mask = get_cpu_mask();
    CHECK(CPU_COUNT(&current_mask) == 1 && CPU_ISSET(cpu, &current_mask));
    CHECK_EQ(kmp_unset_affinity_mask_proc(cpu, &single_cpu_mask), 0);
    CHECK(kmp_set_affinity(&single_cpu_mask) != 0);
    CHECK_EQ(kmp_set_affinity(&full_mask), 0);
    current_mask = get_cpu_mask();
    CHECK(CPU_EQUAL(&current_mask, &before));
    kmp_destroy_affinity_mask(&full_mask);
    kmp_destroy_affinity_mask(&single_cpu_mask);
}

CASE_WITH_ENVIRONMENT(kmp_set_affinity_prevents_binding, NULL, "OMP_PLACES=threads")
{
    skip_unless_several_cpus();
    const cpu_set_t before = get_cpu_mask();
    kmp_affinity_mask_t mask;
    kmp_create_affinity_mask(&mask);
    CHECK_EQ(kmp_get_affinity(&mask), 0);
    CHECK_EQ(kmp_set_affinity(&mask), 0);
    kmp_destroy_affinity_mask(&mask);
    check_working_team(2);
    const cpu_set_t after = get_cpu_mask();
    CHECK(CPU_EQUAL(&after, &before));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(thread_masks_match_their_places),
        CASE(places_are_subsets_of_inherited_mask),
        CASE(unbound_program_has_no_places_and_loads_no_hwloc),
        CASE(format_fields_are_expanded_and_padded),
        CASE(affinity_is_displayed_only_when_it_changes),
        CASE(kmp_set_affinity_binds_calling_thread),
        CASE(kmp_set_affinity_prevents_binding),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

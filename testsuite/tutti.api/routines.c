/* The routines that read and change the control variables, and the error directive.
   tutti-header: tutti
   tutti-flags-clang: -fopenmp-version=51
   tutti-teams: 1 3
   tutti-env: OMP_MAX_TASK_PRIORITY=7
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.c/cases.h"
#include "../tutti.process/child.h"

#include <limits.h>
#include <stdint.h>

static void *check_outside_regions(void *unused)
{
    CHECK(omp_get_thread_num() == 0 && omp_get_num_threads() == 1 && !omp_in_parallel());
    CHECK(omp_get_level() == 0 && omp_get_active_level() == 0);
    CHECK(omp_get_team_num() == 0 && omp_get_num_teams() == 1);
    CHECK(!omp_in_final() && !omp_in_explicit_task());
    CHECK(omp_get_ancestor_thread_num(0) == 0 && omp_get_team_size(0) == 1);
    CHECK(omp_get_ancestor_thread_num(1) == -1 && omp_get_team_size(-1) == -1);
    return unused;
}

static void new_thread_is_outside_every_region(void)
{
    check_outside_regions(NULL);
#pragma omp parallel num_threads(2)
    join_thread(start_thread(check_outside_regions, NULL));
    check_outside_regions(NULL);
}

static void task_queries_report_the_task_kind(void)
{
#pragma omp task final(1)
    {
        CHECK(omp_in_explicit_task() && omp_in_final());
#pragma omp task
        CHECK(omp_in_final());
    }
#pragma omp task if (0)
    {
        CHECK(omp_in_explicit_task() && !omp_in_final());
#pragma omp parallel
        CHECK(!omp_in_explicit_task());
    }
#pragma omp taskwait
}

static void icvs_are_private_to_a_task(void)
{
    omp_set_num_threads(5);
#pragma omp task if (0)
    {
        CHECK_EQ(omp_get_max_threads(), 5);
        omp_set_num_threads(6);
        omp_set_dynamic(-1);
        omp_set_default_device(3);
        CHECK(omp_get_max_threads() == 6 && omp_get_dynamic() == 1);
        CHECK_EQ(omp_get_default_device(), 3);
    }
    CHECK(omp_get_max_threads() == 5 && !omp_get_dynamic() && omp_get_default_device() == 0);
}

static void values_out_of_range_are_clamped_or_ignored(void)
{
    /* Clang 14 would forward the argument to the query. */
    void (*volatile set_num_threads)(int) = omp_set_num_threads;
    set_num_threads(-4);
    CHECK_EQ(omp_get_max_threads(), 1);
    omp_set_max_active_levels(INT_MAX);
    omp_set_max_active_levels(-1);
    CHECK_EQ(omp_get_max_active_levels(), omp_get_supported_active_levels());
    omp_set_num_teams(3);
    omp_set_num_teams(-1);
    omp_set_teams_thread_limit(4);
    omp_set_teams_thread_limit(-1);
    CHECK(omp_get_max_teams() == 3 && omp_get_teams_thread_limit() == 4);
    CHECK(omp_get_thread_limit() == INT_MAX && omp_get_max_task_priority() == 7);
}

static void nesting_follows_the_active_levels(void)
{
    CHECK(!omp_get_nested());
    omp_set_nested(1);
    CHECK_EQ(omp_get_max_active_levels(), omp_get_supported_active_levels());
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        CHECK(omp_get_nested());
#pragma omp parallel num_threads(2)
        CHECK(!omp_get_nested());
    }
    omp_set_nested(0);
    CHECK_EQ(omp_get_max_active_levels(), 1);
    omp_set_max_active_levels(0);
    omp_set_nested(0);
    CHECK_EQ(omp_get_max_active_levels(), 0);
}

static void check_schedule(unsigned expected_kind, int expected_chunk)
{
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    CHECK_EQ((unsigned)kind, expected_kind);
    CHECK_EQ(chunk, expected_chunk);
}

static void schedule_reads_back(void)
{
    omp_set_schedule(omp_sched_static, -3);
    check_schedule(omp_sched_static, 0);
    omp_set_schedule(omp_sched_guided, 0);
    check_schedule(omp_sched_guided, 1);
    omp_set_schedule((omp_sched_t)(omp_sched_dynamic | omp_sched_monotonic), 9);
    omp_set_schedule((omp_sched_t)77, 5);
    check_schedule(omp_sched_dynamic | omp_sched_monotonic, 9);
}

static void time_counts_seconds(void)
{
    double start = omp_get_wtime();
    sleep_ms(5);
    CHECK(omp_get_wtime() - start >= 0.005 - omp_get_wtick() - 1e-6);
    CHECK(omp_get_wtime() - start < 1000 && omp_get_wtick() > 0 && omp_get_wtick() <= 0.01);
}

static void pausing_needs_the_host_and_no_region(void)
{
    check_working_team(2);
    CHECK(omp_pause_resource(omp_pause_soft, 1) != 0);
    CHECK(omp_pause_resource_all((omp_pause_resource_t)9) != 0);
    CHECK_EQ(omp_pause_resource(omp_pause_soft, omp_initial_device), 0);
    CHECK_EQ(omp_pause_resource_all(omp_pause_stop_tool), 0);
#pragma omp parallel num_threads(2)
    CHECK(omp_pause_resource_all(omp_pause_hard) != 0);
    CHECK_EQ(omp_control_tool(omp_control_tool_flush, 0, NULL), omp_control_tool_notool);
}

static int threadprivate_flag;
#pragma omp threadprivate(threadprivate_flag)

static void soft_pause_follows_the_abi_policy(void)
{
#pragma omp parallel num_threads(2)
    threadprivate_flag = 1;
    CHECK_EQ(omp_pause_resource_all(omp_pause_soft), 0);
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    /* A port with one version for each symbol gives Clang's programs GNU's routines. */
    const bool keeps_workers = kind == omp_sched_static;
#pragma omp parallel num_threads(2)
    CHECK_EQ(threadprivate_flag, keeps_workers || omp_get_thread_num() == 0);
}

static void check_inner_policy(void)
{
#pragma omp parallel proc_bind(spread) num_threads(2)
    CHECK_EQ(omp_get_proc_bind(), GCC_MAJOR ? omp_proc_bind_spread : omp_proc_bind_close);
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_close);
}

static void only_gccs_proc_bind_clause_reaches_inner_regions(void)
{
    setenv("OMP_PROC_BIND", "close", 1);
    run_in_child(check_inner_policy);
}

static void affinity_format_is_truncated_to_the_buffer(void)
{
    char text[8] = "xxxxxxx";
    omp_set_affinity_format("n=%n of %N");
    CHECK_EQ(omp_get_affinity_format(text, 0), 10);
    CHECK_STREQ(text, "xxxxxxx");
    CHECK_EQ(omp_get_affinity_format(text, 5), 10);
    CHECK_STREQ(text, "n=%n");
    CHECK_EQ(omp_capture_affinity(NULL, 0, NULL), 8);
    CHECK_EQ(omp_capture_affinity(text, sizeof text, ""), 8);
    CHECK_STREQ(text, "n=0 of ");
    CHECK_EQ(omp_capture_affinity(text, sizeof text, "%L"), 1);
    CHECK_STREQ(text, "0");
}

#if GCC_MAJOR >= 12 || CLANG_MAJOR >= 16
static void raise_warning_then_fatal_error(void)
{
#pragma omp error at(execution) severity(warning) message("100%s sure")
#pragma omp error at(execution) message("100%s over")
    (void)fputs("100%s too far\n", stderr);
}

static void error_directive_prints_its_message(void)
{
    int status;
    CHECK_EQ(count_messages(raise_warning_then_fatal_error, "100%s", &status), 2);
    check_fatal_error(status);
}
#else
UNSUPPORTED_CASE(error_directive_prints_its_message, "the compiler lacks the error directive")
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(new_thread_is_outside_every_region),
        CASE(task_queries_report_the_task_kind),
        CASE(icvs_are_private_to_a_task),
        CASE(values_out_of_range_are_clamped_or_ignored),
        CASE(nesting_follows_the_active_levels),
        CASE(schedule_reads_back),
        CASE(time_counts_seconds),
        CASE(pausing_needs_the_host_and_no_region),
        CASE(soft_pause_follows_the_abi_policy),
        CASE(only_gccs_proc_bind_clause_reaches_inner_regions),
        CASE(affinity_format_is_truncated_to_the_buffer),
        CASE(error_directive_prints_its_message),
    };
    return run_cases_with(run_in_child, cases, LENGTH(cases), argc > 1 ? argv[1] : NULL);
}

/* Teams of threads: their size, nesting, ICVs, threadprivate data, barriers, leagues and pause. */
#include "cases.h"

static int threadprivate_value;
#pragma omp threadprivate(threadprivate_value)

static void threads_are_numbered_from_zero(void)
{
    int hits[MAX_TEAM_SIZE] = {0};
    const int size = omp_get_max_threads();
    const pthread_t caller = pthread_self();
#pragma omp parallel
    {
        CHECK_EQ(omp_get_num_threads(), size);
        CHECK_EQ(omp_in_parallel() != 0, size > 1);
        CHECK_EQ(pthread_equal(pthread_self(), caller) != 0, omp_get_thread_num() == 0);
        hits[omp_get_thread_num()]++;
    }
    check_hits(hits, size, 1);
    CHECK_EQ(omp_get_num_threads(), 1);
    CHECK_EQ(omp_get_level(), 0);
}

static void team_has_the_requested_size(void)
{
    static const int sizes[] = {1, 7, 2, 40, 3, 3, 1, 17, 16, 5};
    for (int i = 0; i < LENGTH(sizes); i++)
        check_working_team(sizes[i]);
}

static void team_threads_run_concurrently(void)
{
    int arrived = 0;
#pragma omp parallel
    {
        signal_counter(&arrived);
        wait_until_count(&arrived, omp_get_num_threads());
    }
    CHECK_EQ(arrived, omp_get_max_threads());
}

static void clauses_apply_to_one_region(void)
{
    const int size = omp_get_max_threads();
    volatile bool is_always_false = false;
#pragma omp parallel num_threads(size + 2) if (is_always_false)
    {
        CHECK_EQ(omp_get_num_threads(), 1);
        CHECK_EQ(omp_get_level(), 1);
        CHECK_EQ(omp_get_active_level(), 0);
#pragma omp parallel
        CHECK_EQ(omp_get_num_threads(), size);
    }
#pragma omp parallel num_threads(size + 1) proc_bind(close)
    CHECK_EQ(omp_get_num_threads(), size + 1);
#pragma omp parallel
    CHECK_EQ(omp_get_num_threads(), size);
}

static void dynamic_teams_are_never_larger(void)
{
    omp_set_dynamic(1);
#pragma omp parallel num_threads(5)
    CHECK(omp_get_num_threads() >= 1 && omp_get_num_threads() <= 5);
    omp_set_dynamic(0);
    check_working_team(5);
}

static void nested_teams_report_their_ancestors(void)
{
    int hits[3 * 2] = {0};
    omp_set_max_active_levels(2);
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(3)
        {
            const int outer = omp_get_thread_num();
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads(2)
            {
                const int inner = omp_get_thread_num();
#pragma omp parallel num_threads(4)
                {
                    const int sizes[] = {-1, 1, 3, 1, 2, 1, -1};
                    const int numbers[] = {-1, 0, outer, 0, inner, 0, -1};
                    CHECK_EQ(omp_get_level(), 4);
                    CHECK_EQ(omp_get_active_level(), 2);
                    for (int level = -1; level <= 5; level++) {
                        CHECK_EQ(omp_get_team_size(level), sizes[level + 1]);
                        CHECK_EQ(omp_get_ancestor_thread_num(level), numbers[level + 1]);
                    }
                    hits[outer * 2 + inner]++;
                }
            }
            check_working_team(2 + outer + round);
            CHECK_EQ(omp_get_thread_num(), outer);
        }
        check_hits(hits, LENGTH(hits), 1);
    }
    omp_set_max_active_levels(1);
}

static void icvs_are_inherited_and_private_to_the_task(void)
{
    const int size = omp_get_max_threads();
    for (int round = 0; round < 3; round++) {
        omp_set_schedule(omp_sched_guided, 10 + round);
#pragma omp parallel
        {
            const int thread_value = 50 + omp_get_thread_num();
            omp_sched_t kind;
            int chunk;
            omp_get_schedule(&kind, &chunk);
            CHECK_EQ(chunk, 10 + round);
            CHECK_EQ(omp_get_max_threads(), size);
            omp_set_num_threads(thread_value);
            omp_set_schedule(omp_sched_dynamic, 99);
#pragma omp parallel num_threads(1)
            {
                CHECK_EQ(omp_get_max_threads(), thread_value);
                omp_set_num_threads(1);
            }
#pragma omp task
            {
                CHECK_EQ(omp_get_max_threads(), thread_value);
                omp_set_num_threads(2);
            }
#pragma omp barrier
            CHECK_EQ(omp_get_max_threads(), thread_value);
        }
        CHECK_EQ(omp_get_max_threads(), size);
    }
}

static void thread_number_stays_on_its_kernel_thread(void)
{
    pthread_t threads[MAX_TEAM_SIZE];
    const int size = omp_get_max_threads();
#pragma omp parallel
    {
        threads[omp_get_thread_num()] = pthread_self();
        threadprivate_value = 100 + omp_get_thread_num();
    }
    omp_set_max_active_levels(2);
    const int sizes[] = {size, size + 3, (size + 1) / 2, size, 1, size}; /* NOLINT: used below */
    for (int i = 0; i < LENGTH(sizes); i++) {
#pragma omp parallel num_threads(sizes[i])
        {
            const int thread_num = omp_get_thread_num();
            if (thread_num < size) {
                CHECK(pthread_equal(threads[thread_num], pthread_self()));
                CHECK_EQ(threadprivate_value, 100 + thread_num);
            }
            if (thread_num == 0 && omp_in_parallel())
                check_working_team(3);
        }
    }
    omp_set_max_active_levels(1);
}

static void copyin_gives_each_thread_the_primary_value(void)
{
    for (int round = 0; round < 5; round++) {
        threadprivate_value = round;
#pragma omp parallel copyin(threadprivate_value)
        {
            CHECK_EQ(threadprivate_value, round);
            threadprivate_value = -1;
        }
    }
}

static void barrier_publishes_every_write(void)
{
    int slots[MAX_TEAM_SIZE];
#pragma omp parallel
    for (int round = 0; round < 50; round++) {
        slots[omp_get_thread_num()] = round;
        if (round % 25 == 0 && omp_get_thread_num() == round % omp_get_num_threads())
            sleep_ms(10); /* so that the other threads block */
#pragma omp barrier
        for (int i = 0; i < omp_get_num_threads(); i++)
            CHECK_EQ(slots[i], round);
#pragma omp barrier
    }
}

static void *run_initial_thread(void *size)
{
    CHECK_EQ(omp_get_level(), 0);
    CHECK_EQ(omp_get_thread_num(), 0);
    omp_set_num_threads(*(int *)size);
    for (int round = 0; round < 10; round++)
        check_working_team(omp_get_max_threads());
    CHECK_EQ(omp_get_max_threads(), *(int *)size);
    return NULL;
}

static void application_threads_have_their_own_teams(void)
{
    const int size = omp_get_max_threads();
#pragma omp parallel num_threads(4)
    {
        int own_size = omp_get_thread_num() + 1;
        join_thread(start_thread(run_initial_thread, &own_size));
    }
    CHECK_EQ(omp_get_max_threads(), size);
}

static void league_distributes_a_loop(void)
{
    int teams[4] = {0}, hits[101] = {0}, team_count = 0, sum = 0;
#pragma omp teams num_teams(4) thread_limit(2)
#pragma omp parallel
    {
        CHECK(omp_get_num_threads() <= 2);
        if (omp_get_thread_num() == 0) {
            teams[omp_get_team_num()]++;
            if (omp_get_team_num() == 0)
                team_count = omp_get_num_teams();
        }
    }
    CHECK_EQ(team_count, 4);
    check_hits(teams, team_count, 1);
#pragma omp teams distribute parallel for num_teams(3) reduction(+ : sum) schedule(dynamic, 3)
    for (int i = 0; i < LENGTH(hits); i++) {
        hits[i]++;
        sum += i;
    }
    check_hits(hits, LENGTH(hits), 1);
    CHECK_EQ(sum, 5050);
    CHECK_EQ(omp_get_num_teams(), 1);
    CHECK_EQ(omp_get_team_num(), 0);
    check_working_team(5);
}

static void regions_run_after_a_pause(void)
{
    const int size = omp_get_max_threads();
    check_working_team(size);
    CHECK_EQ(omp_pause_resource(omp_pause_soft, omp_get_initial_device()), 0);
    CHECK_EQ(omp_get_max_threads(), size);
#pragma omp parallel
    CHECK_EQ(omp_get_num_threads(), size);
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    check_working_team(size);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(threads_are_numbered_from_zero),
        CASE(team_has_the_requested_size),
        CASE(team_threads_run_concurrently),
        CASE(clauses_apply_to_one_region),
        CASE(dynamic_teams_are_never_larger),
        CASE(nested_teams_report_their_ancestors),
        CASE(icvs_are_inherited_and_private_to_the_task),
        CASE(thread_number_stays_on_its_kernel_thread),
        CASE(copyin_gives_each_thread_the_primary_value),
        CASE(barrier_publishes_every_write),
        CASE(application_threads_have_their_own_teams),
        CASE(league_distributes_a_loop),
        CASE(regions_run_after_a_pause),
    };
    return RUN_CASES(cases, argc, argv);
}

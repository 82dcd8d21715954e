/* Thread and process termination, and OpenMP constructs that execute during it.
   tutti-teams: 4 */
#define _GNU_SOURCE
#include "child.h"

enum { EXPECTED_STATUS = 42 };

static volatile bool keep_running = true;

static void exit_from_worker(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 2)
            exit(EXPECTED_STATUS);
#pragma omp barrier
    }
}

static void exit_from_task(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 1000; i++) {
#pragma omp task
        if (i == 500)
            exit(EXPECTED_STATUS);
    }
}

static void exit_from_critical_section(void)
{
#pragma omp parallel
#pragma omp critical
    {
        sleep_ms(10);
        exit(EXPECTED_STATUS);
    }
}

static void *run_regions_forever(void *region_count)
{
    while (keep_running) {
        check_working_team(3);
        signal_counter(region_count);
    }
    return NULL;
}

static void delay_exit(void)
{
    sleep_ms(20);
}

static void exit_while_other_teams_are_busy(void)
{
    static int region_count;
    atexit(delay_exit);
    pthread_detach(start_thread(run_regions_forever, &region_count));
    pthread_detach(start_thread(run_regions_forever, &region_count));
    wait_until_count(&region_count, 10);
    exit(EXPECTED_STATUS);
}

static void exit_in_region_preserves_status(void)
{
    check_exit(run_child_for_status(exit_from_worker, NULL), EXPECTED_STATUS);
    check_exit(run_child_for_status(exit_from_task, NULL), EXPECTED_STATUS);
    check_exit(run_child_for_status(exit_from_critical_section, NULL), EXPECTED_STATUS);
    check_exit(run_child_for_status(exit_while_other_teams_are_busy, NULL), EXPECTED_STATUS);
}

static void *run_region_after_main_exits(void *unused)
{
    sleep_ms(10);
    check_working_team(3);
    return unused;
}

/* The process exits with its last application thread: idle workers must not keep it alive. */
static void pthread_exit_in_main_terminates_process(void)
{
    skip_case_if(SANITIZED, "a sanitizer's own thread keeps the process alive");
#if defined __linux__ && !defined __GLIBC__
    skip_case_if(true, "musl 1.2.3 hangs on this in a forked child, even without OpenMP");
#endif
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    check_working_team(2);
    pthread_detach(start_thread(run_region_after_main_exits, NULL));
    pthread_exit(NULL);
}

static omp_lock_t global_lock;
static bool is_destructor_enabled;

static void run_region_under_lock(void)
{
    omp_set_lock(&global_lock);
    check_working_team(5);
    omp_unset_lock(&global_lock);
}

__attribute__((destructor)) static void run_region_in_destructor(void)
{
    if (!is_destructor_enabled)
        return;
    run_region_under_lock();
    _exit(EXPECTED_STATUS);
}

static void register_exit_handlers(void)
{
    atexit(run_region_under_lock); /* Runs after the runtime's exit handlers. */
    omp_init_lock(&global_lock);
    check_working_team(4);
    atexit(run_region_under_lock);
    is_destructor_enabled = true;
}

static void enable_destructor_only(void)
{
    is_destructor_enabled = true;
}

static void regions_run_in_exit_handlers_and_destructors(void)
{
    check_exit(run_child_for_status(register_exit_handlers, NULL), EXPECTED_STATUS);
    check_exit(run_child_for_status(enable_destructor_only, NULL), EXPECTED_STATUS);
}

static pthread_key_t keys[2];
static int key_destructor_count;

static void run_region_in_key_destructor(void *key)
{
    check_working_team(3);
    if (increment_relaxed(&key_destructor_count) % 4 < 2)
        pthread_setspecific(*(pthread_key_t *)key, key); /* Causes a second destructor pass. */
}

static void *set_keys(void *runs_region_first)
{
    if (runs_region_first)
        check_working_team(3);
    for (int i = 0; i < LENGTH(keys); i++)
        pthread_setspecific(keys[i], &keys[i]);
    return NULL;
}

/* Workers terminate asynchronously after their primary thread, so poll for up to 50 s. */
static void wait_until_thread_count_at_most(int limit)
{
    for (int attempt = 0; attempt < 10000 && count_threads() > limit; attempt++)
        sleep_ms(5);
    CHECK(count_threads() <= limit);
}

/* One key is created before the runtime's keys and one after, so both destructor orders occur. */
static void regions_run_in_key_destructors(void)
{
    CHECK_EQ(pthread_key_create(&keys[0], run_region_in_key_destructor), 0);
    check_working_team(2);
    CHECK_EQ(pthread_key_create(&keys[1], run_region_in_key_destructor), 0);
    for (int round = 0; round < 20; round++)
        join_thread(start_thread(set_keys, round % 2 ? keys : NULL));
    CHECK_EQ(key_destructor_count, 80);
    wait_until_thread_count_at_most(12);
}

static void locks_and_regions_work_after_hard_pause(void)
{
    omp_nest_lock_t nest_lock;
    omp_init_lock(&global_lock);
    omp_init_nest_lock(&nest_lock);
    check_working_team(2);
    const int baseline_thread_count = count_threads() - 1;
    for (int round = 0; round < 5; round++) {
        run_region_under_lock();
        omp_set_nest_lock(&nest_lock);
        CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
        wait_until_thread_count_at_most(baseline_thread_count);
        CHECK_EQ(omp_test_nest_lock(&nest_lock), 2);
        omp_unset_nest_lock(&nest_lock);
        omp_unset_nest_lock(&nest_lock);
    }
    omp_destroy_lock(&global_lock);
    omp_destroy_nest_lock(&nest_lock);
}

static void destroying_lock_twice_is_harmless(void)
{
    omp_nest_lock_t nest_lock;
    omp_init_lock(&global_lock);
    omp_init_nest_lock(&nest_lock);
    for (int round = 0; round < 2; round++) {
        omp_destroy_lock(&global_lock);
        omp_destroy_nest_lock(&nest_lock);
    }
    omp_init_lock(&global_lock);
    run_region_under_lock();
}

static void *run_one_region(void *barrier)
{
    check_working_team(3);
    if (barrier)
        pthread_barrier_wait(barrier);
    return NULL;
}

static void short_lived_threads_leak_no_workers_or_memory(void)
{
    enum { WARMUP_ROUND_COUNT = 50 };
    long baseline_kib = 0;
    pthread_barrier_t pair_barrier;
    pthread_barrier_init(&pair_barrier, NULL, 2);
    for (int round = 0; round < (SANITIZED ? 60 : 1000); round++) {
        /* Later rounds may overlap, so the baseline must include two concurrent teams. */
        pthread_barrier_t *barrier = round < WARMUP_ROUND_COUNT ? &pair_barrier : NULL;
        const pthread_t other_thread = start_thread(run_one_region, barrier);
        join_thread(start_thread(run_one_region, barrier));
        join_thread(other_thread);
        if (round == WARMUP_ROUND_COUNT)
            baseline_kib = get_peak_rss_kib();
    }
    wait_until_thread_count_at_most(12);
    check_memory_growth(baseline_kib, 2);
}

static int worker_exit_count;

static void count_worker_exit(void *value)
{
    (void)value;
    increment_relaxed(&worker_exit_count);
}

/* The function has no cancellation point, so the thread returns with the request pending. */
static void *return_with_cancellation_pending(void *key)
{
#pragma omp parallel num_threads(3)
    pthread_setspecific(*(pthread_key_t *)key, key);
    pthread_setspecific(*(pthread_key_t *)key, NULL);
    pthread_cancel(pthread_self());
    return key;
}

static void workers_terminate_despite_pending_cancellation(void)
{
    skip_case_if(SANITIZED, "the sanitizers have cancellation points of their own");
    pthread_key_t key;
    CHECK_EQ(pthread_key_create(&key, count_worker_exit), 0);
    for (int round = 1; round <= 20; round++) {
        join_thread(start_thread(return_with_cancellation_pending, &key));
        CHECK_EQ(load_relaxed(&worker_exit_count), 2 * round);
    }
}

static void *initialize_with_cancellation_pending(void *thread_count)
{
    pthread_cancel(pthread_self());
    *(int *)thread_count = omp_get_max_threads();
    return NULL;
}

static void initialization_is_not_a_cancellation_point(void)
{
    skip_case_if(SANITIZED, "the sanitizers have cancellation points of their own");
    int thread_count = 0;
    join_thread(start_thread(initialize_with_cancellation_pending, &thread_count));
    CHECK_EQ(thread_count, omp_get_max_threads());
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(exit_in_region_preserves_status),
        CASE(pthread_exit_in_main_terminates_process),
        CASE(regions_run_in_exit_handlers_and_destructors),
        CASE(regions_run_in_key_destructors),
        CASE(locks_and_regions_work_after_hard_pause),
        CASE(destroying_lock_twice_is_harmless),
        CASE(short_lived_threads_leak_no_workers_or_memory),
        CASE(initialization_is_not_a_cancellation_point),
        CASE(workers_terminate_despite_pending_cancellation),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

/* The number and the state of idle workers.
   tutti-teams: default
   tutti-env: OMP_MAX_ACTIVE_LEVELS=3
   tutti-also-env: OMP_WAIT_POLICY=active */
#define _GNU_SOURCE
#include "child.h"

static pthread_mutex_t inner_region_mutex = PTHREAD_MUTEX_INITIALIZER;

static void run_region(int size)
{
    int member_count = 0;
#pragma omp parallel num_threads(size)
    increment_relaxed(&member_count);
    CHECK_EQ(member_count, size);
}

/* Sanitizers and emulators have threads of their own. */
static int count_foreign_threads(void)
{
    run_region(2);
    return count_threads() - 2;
}

static void consecutive_inner_regions_share_workers(void)
{
    enum { SIZE = 6 };
    int foreign_count = count_foreign_threads();
#pragma omp parallel num_threads(SIZE)
    {
        pthread_mutex_lock(&inner_region_mutex);
        check_working_team(SIZE);
        pthread_mutex_unlock(&inner_region_mutex);
    }
    CHECK_EQ(count_threads() - foreign_count, 2 * SIZE - 1);
}

static void regions_in_target_regions_share_workers(void)
{
    enum { SIZE = 5 };
    int foreign_count = count_foreign_threads();
#pragma omp parallel num_threads(SIZE)
    {
        pthread_mutex_lock(&inner_region_mutex);
#pragma omp target
#pragma omp parallel num_threads(SIZE)
        (void)omp_get_thread_num();
        pthread_mutex_unlock(&inner_region_mutex);
    }
    CHECK(count_threads() - foreign_count <= 2 * SIZE - 1);
}

static void growing_inner_regions_keep_at_most_twice_the_peak(void)
{
    enum { MAX_SIZE = 12 };
    int foreign_count = count_foreign_threads();
#pragma omp parallel num_threads(2)
#pragma omp master
    for (int size = 2; size <= MAX_SIZE; size++)
        run_region(size);
    /* A joined thread can stay listed briefly. */
    for (int poll = 0; poll < 1000 && count_threads() - foreign_count > 2 + 2 * MAX_SIZE; poll++)
        sleep_ms(10);
    CHECK(count_threads() - foreign_count <= 2 + 2 * MAX_SIZE);
}

static void concurrent_inner_regions_of_changing_size_work(void)
{
#pragma omp parallel num_threads(3)
    for (int round = 0; round < 20; round++) {
#pragma omp parallel num_threads(2)
        check_working_team(2 + (round + omp_get_ancestor_thread_num(1)) % 4);
    }
}

static int count_runnable_threads(void)
{
    DIR *directory = opendir("/proc/self/task");
    skip_case_if(!directory, "this system does not list a process's threads");
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char path[320], line[512];
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", entry->d_name);
        FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (!file)
            continue;
        count += fgets(line, sizeof line, file) && strstr(line, ") R ");
        fclose(file);
    }
    closedir(directory);
    return count;
}

/* The primary thread and the one worker of the last outer team may run. */
static void check_other_workers_block(void)
{
    for (int poll = 0; poll < 1000 && count_runnable_threads() > 2; poll++)
        sleep_ms(10);
    CHECK(count_runnable_threads() <= 2);
}

static void workers_outside_a_smaller_team_block(void)
{
    run_region(5);
    run_region(2);
    check_other_workers_block();
    check_working_team(5);
}

static void workers_of_idle_inner_teams_block(void)
{
#pragma omp parallel num_threads(2)
    run_region(3);
    check_other_workers_block();
}

static void hard_pause_terminates_pooled_workers(void)
{
    int foreign_count = count_foreign_threads();
#pragma omp parallel num_threads(2)
    run_region(3);
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    for (int poll = 0; poll < 1000 && count_threads() - foreign_count > 1; poll++)
        sleep_ms(10);
    CHECK_EQ(count_threads() - foreign_count, 1);
}

static void forked_child_creates_its_own_inner_teams(void)
{
    skip_unless_threads_can_follow_fork();
    concurrent_inner_regions_of_changing_size_work();
    run_in_child(concurrent_inner_regions_of_changing_size_work);
}

static void child_leaves_region_while_an_absent_thread_runs_its_task(void)
{
    int has_started = 0, has_forked = 0;
    pid_t child = -1;
    fflush(stdout);
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp taskgroup
        {
#pragma omp task shared(has_started, has_forked)
            {
                signal_counter(&has_started);
                wait_until_count(&has_forked, 1);
            }
            wait_until_count(&has_started, 1);
            child = fork();
            if (child == 0)
                alarm(HANG_SECONDS);
            signal_counter(&has_forked);
#pragma omp taskwait
        }
    }
    if (child == 0)
        _exit(0);
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    check_exit(status, 0);
}

static void lock_inner_region_mutex(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&inner_region_mutex);
    pthread_mutex_unlock(&inner_region_mutex);
}

static void inner_region_does_not_wait_for_thread_local_destructors(void)
{
    static pthread_key_t key;
    CHECK_EQ(pthread_key_create(&key, lock_inner_region_mutex), 0);
#pragma omp parallel num_threads(2)
#pragma omp master
    for (int size = 2; size < 9; size++) {
        pthread_mutex_lock(&inner_region_mutex);
#pragma omp parallel num_threads(size)
        CHECK_EQ(pthread_setspecific(key, &key), 0);
        pthread_mutex_unlock(&inner_region_mutex);
    }
}

static int finished_destructor_count;

static void run_slow_destructor(void *unused)
{
    (void)unused;
    sleep_ms(50);
    signal_counter(&finished_destructor_count);
}

static void hard_pause_waits_for_trimmed_workers(void)
{
    static pthread_key_t key;
    CHECK_EQ(pthread_key_create(&key, run_slow_destructor), 0);
#pragma omp parallel num_threads(2)
#pragma omp master
    for (int size = 8; size <= 10; size++) {
#pragma omp parallel num_threads(size)
        if (size == 9 && omp_get_thread_num() == 1)
            CHECK_EQ(pthread_setspecific(key, &key), 0);
    }
    CHECK_EQ(omp_pause_resource_all(omp_pause_hard), 0);
    CHECK_EQ(load_relaxed(&finished_destructor_count), 1);
}

static void inner_workers_inherit_the_mask_of_their_own_primary_thread(void)
{
#ifdef __linux__
    skip_case_if(POSIX_PORT, "the POSIX back end cannot read an affinity mask");
    skip_case_if(omp_get_num_procs() < 2, "needs two CPUs");
#pragma omp parallel num_threads(2)
    for (int turn = 1; turn >= 0; turn--) {
        if (omp_get_thread_num() == turn) {
            cpu_set_t expected;
            CPU_ZERO(&expected);
            CPU_SET(sched_getcpu(), &expected);
            CHECK_EQ(turn ? sched_setaffinity(0, sizeof expected, &expected)
                          : sched_getaffinity(0, sizeof expected, &expected),
                     0);
#pragma omp parallel num_threads(2)
            {
                cpu_set_t actual;
                CHECK_EQ(sched_getaffinity(0, sizeof actual, &actual), 0);
                CHECK(CPU_EQUAL(&actual, &expected));
            }
        }
#pragma omp barrier
    }
#else
    skip_case_if(true, "needs sched_setaffinity");
#endif
}

static const struct test_case cases[] = {
    CASE(consecutive_inner_regions_share_workers),
    CASE(regions_in_target_regions_share_workers),
    CASE(growing_inner_regions_keep_at_most_twice_the_peak),
    CASE(concurrent_inner_regions_of_changing_size_work),
    CASE(workers_outside_a_smaller_team_block),
    CASE(workers_of_idle_inner_teams_block),
    CASE(hard_pause_terminates_pooled_workers),
    CASE(hard_pause_waits_for_trimmed_workers),
    CASE(forked_child_creates_its_own_inner_teams),
    CASE(child_leaves_region_while_an_absent_thread_runs_its_task),
    CASE(inner_region_does_not_wait_for_thread_local_destructors),
    CASE(inner_workers_inherit_the_mask_of_their_own_primary_thread),
};

int main(int argc, char **argv)
{
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

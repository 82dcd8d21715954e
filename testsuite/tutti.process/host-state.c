/* The runtime preserves errno and signal state, creates no files, and uses no CPU while idle.
   tutti-teams: 4 */
#define _GNU_SOURCE
#include "child.h"

#include <errno.h>
#include <sys/stat.h>

/* In each wait_* function, one of two threads sleeps for `delay_ms` and the other waits for it. */
static int delay_ms;
static int delay_started;

static void run_delay(void)
{
    const int saved_errno = errno;
    signal_counter(&delay_started);
    sleep_ms(delay_ms);
    errno = saved_errno;
}

static bool is_delayed_thread(void)
{
    return omp_get_thread_num() == 1;
}

/* Polls with sleeps: CPU time spent spinning here would be measured as the runtime's. */
static void sleep_until_signalled(const int *counter)
{
    const int saved_errno = errno;
    while (!__atomic_load_n(counter, __ATOMIC_ACQUIRE))
        sleep_ms(1);
    errno = saved_errno;
}

static void wait_until_delay_starts(void)
{
    if (!is_delayed_thread())
        sleep_until_signalled(&delay_started);
}

static void wait_at_join(void)
{
    if (is_delayed_thread())
        run_delay();
}

static void wait_at_barrier(void)
{
    wait_at_join();
#pragma omp barrier
}

static void wait_for_lock(void)
{
    static omp_lock_t lock;
#pragma omp single
    omp_init_lock(&lock);
    wait_until_delay_starts();
    omp_set_lock(&lock);
    wait_at_join();
    omp_unset_lock(&lock);
}

static void wait_for_nest_lock(void)
{
    static omp_nest_lock_t lock;
#pragma omp single
    omp_init_nest_lock(&lock);
    wait_until_delay_starts();
    omp_set_nest_lock(&lock);
    wait_at_join();
    omp_unset_nest_lock(&lock);
}

static void wait_for_critical_section(void)
{
    wait_until_delay_starts();
#pragma omp critical
    wait_at_join();
}

static void wait_for_ordered_region(void)
{
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < 3; i++) {
#pragma omp ordered
        wait_at_join();
    }
}

static void wait_for_doacross_sink(void)
{
#pragma omp for ordered(1) schedule(static, 1)
    for (int i = 0; i < 3; i++) {
#pragma omp ordered depend(sink : i - 1)
        wait_at_join();
#pragma omp ordered depend(source)
    }
}

static void wait_for_copyprivate(void)
{
    int value = 0;
#pragma omp single copyprivate(value)
    {
        run_delay();
        value = 1;
    }
    CHECK_EQ(value, 1);
}

static void create_delayed_task(void)
{
#pragma omp task depend(out : delay_ms)
    run_delay();
    wait_until_delay_starts();
}

static void wait_for_child_task(void)
{
#pragma omp masked
    {
        create_delayed_task();
#pragma omp taskwait
    }
}

static void wait_for_taskgroup(void)
{
#pragma omp masked
#pragma omp taskgroup
    create_delayed_task();
}

static void wait_for_dependence(void)
{
#pragma omp masked
    {
        create_delayed_task();
#pragma omp taskwait depend(in : delay_ms)
    }
}

static void wait_for_event(void)
{
    static omp_event_handle_t shared_event;
    static int published;
    if (is_delayed_thread()) {
        sleep_until_signalled(&published);
        __atomic_store_n(&published, 0, __ATOMIC_RELAXED);
        run_delay();
        omp_event_handle_t event;
        /* ThreadSanitizer sees this synchronisation even if the test is not instrumented. */
#pragma omp critical(event)
        event = shared_event;
        omp_fulfill_event(event);
    } else {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
        sched_yield();
#pragma omp critical(event)
        shared_event = event;
        signal_counter(&published);
#pragma omp taskwait
    }
}

static const struct test_case waits[] = {
    CASE(wait_at_join),           CASE(wait_at_barrier),           CASE(wait_for_lock),
    CASE(wait_for_nest_lock),     CASE(wait_for_critical_section), CASE(wait_for_ordered_region),
    CASE(wait_for_doacross_sink), CASE(wait_for_copyprivate),      CASE(wait_for_child_task),
    CASE(wait_for_taskgroup),     CASE(wait_for_dependence),       CASE(wait_for_event),
};

static double read_clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Runs `wait` on two threads, and checks that it preserves errno and lasts `delay_ms`. */
static void run_wait(void (*wait)(void))
{
    const double start = read_clock_seconds(CLOCK_MONOTONIC);
    delay_started = 0;
    errno = EDOM;
#pragma omp parallel num_threads(2)
    {
        if (is_delayed_thread())
            errno = EDOM;
        wait();
        CHECK_EQ(errno, EDOM);
    }
    CHECK_EQ(errno, EDOM);
    CHECK(read_clock_seconds(CLOCK_MONOTONIC) - start >= delay_ms * 1e-3);
}

static void check_mostly_idle(void (*run)(void (*)(void)), void (*argument)(void))
{
    const double wall_start = read_clock_seconds(CLOCK_MONOTONIC),
                 cpu_start = read_clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    run(argument);
    const double utilization = (read_clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) /
                               (read_clock_seconds(CLOCK_MONOTONIC) - wall_start);
    printf("CPU utilization: %.3f\n", utilization);
    CHECK(utilization < 0.25);
}

static void measure_wait(void (*wait)(void))
{
    check_mostly_idle(run_wait, wait);
}

static void run_each_wait(void (*runner)(void (*)(void)))
{
    for (int i = 0; i < LENGTH(waits); i++) {
        puts(waits[i].name);
        runner(waits[i].run);
    }
}

static void long_waits_block_instead_of_spinning(void)
{
    delay_ms = 3; /* A warm-up excludes initialization and an emulator's translation time. */
    run_each_wait(run_wait);
    delay_ms = 50;
    run_each_wait(measure_wait);
}

static void run_infrequent_regions(void)
{
    int member_count = 0;
    for (int round = 0; round < 40; round++) {
#pragma omp parallel num_threads(2)
        increment_relaxed(&member_count);
        sleep_ms(5);
    }
    CHECK_EQ(member_count, 80);
}

static void workers_block_between_regions_5_ms_apart(void)
{
    check_working_team(2);
    check_mostly_idle(run_in_process, run_infrequent_regions);
}

/* Binds the calling thread to the CPU of `mask` that has the given index. */
static void bind_to_cpu(const cpu_set_t *mask, int index)
{
    int cpu = 0;
    while (!CPU_ISSET(cpu, mask) || index-- > 0)
        cpu++;
    cpu_set_t single_cpu;
    CPU_ZERO(&single_cpu);
    CPU_SET(cpu, &single_cpu);
    CHECK_EQ(sched_setaffinity(0, sizeof single_cpu, &single_cpu), 0);
}

static void *occupy_second_cpu(void *mask)
{
    bind_to_cpu(mask, 1);
    const double end = read_clock_seconds(CLOCK_MONOTONIC) + 6e-3;
    while (read_clock_seconds(CLOCK_MONOTONIC) < end)
        continue;
    return NULL;
}

/* The worker's yield to a busy thread is slow. That must not keep it spinning afterwards. */
static void workers_block_after_brief_load_on_their_cpu(void)
{
    skip_unless_several_cpus();
    cpu_set_t mask = get_cpu_mask();
#pragma omp parallel num_threads(2)
    bind_to_cpu(&mask, omp_get_thread_num());
    join_thread(start_thread(occupy_second_cpu, &mask));
    check_mostly_idle(run_in_process, run_infrequent_regions);
}

static int signal_count;
static int stop_requested;

static void catch_signal(int signal_number)
{
    (void)signal_number;
    increment_relaxed(&signal_count);
}

static void *send_signals(void *team)
{
    for (int i = 0; !load_relaxed(&stop_requested); i++) {
        pthread_kill(((pthread_t *)team)[i % 2], SIGUSR1);
        nanosleep(&(struct timespec){0, 50000}, NULL);
    }
    return NULL;
}

static void waits_tolerate_frequent_signals(void)
{
    const char *lossy = getenv("TUTTI_LOSSY_SIGNALS");
    skip_case_if(lossy && *lossy == '1',
                 "this emulator corrupts an interrupted thread's registers");
    pthread_t team[2];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = catch_signal}, NULL); /* No SA_RESTART. */
#pragma omp parallel num_threads(2)
    team[omp_get_thread_num()] = pthread_self();
    const pthread_t sender = start_thread(send_signals, team);
    wait_until_count(&signal_count, 2);
    delay_ms = 10;
    run_each_wait(run_wait);
    for (int round = 0; round < 50; round++)
        check_working_team(4);
    signal_counter(&stop_requested);
    join_thread(sender);
}

static void check_only_sigusr2_is_blocked(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int signal_number = 1; signal_number < 32; signal_number++)
        CHECK_EQ(sigismember(&mask, signal_number), signal_number == SIGUSR2);
}

static void signal_handlers_and_masks_are_preserved(void)
{
    struct sigaction before[32] = {{.sa_flags = 0}}, after;
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    signal(SIGINT, catch_signal);
    for (int signal_number = 1; signal_number < LENGTH(before); signal_number++)
        sigaction(signal_number, NULL, &before[signal_number]);
#pragma omp parallel
    check_only_sigusr2_is_blocked();
    check_only_sigusr2_is_blocked();
    for (int signal_number = 1; signal_number < LENGTH(before); signal_number++)
        if (sigaction(signal_number, NULL, &after) == 0)
            CHECK(after.sa_handler == before[signal_number].sa_handler);
}

static void initialization_and_pause_preserve_errno(void)
{
    errno = EDOM;
    CHECK(omp_get_max_threads() > 0 && omp_get_num_procs() > 0 && omp_get_num_places() >= 0);
    CHECK_EQ(errno, EDOM);
#pragma omp parallel proc_bind(spread)
    sched_yield();
    CHECK_EQ(errno, EDOM);
    omp_pause_resource_all(omp_pause_hard);
    CHECK_EQ(errno, EDOM);
}

static char root_directory[] = "/tmp/tutti-root-XXXXXX";

static void run_regions_in_chroot(void)
{
    skip_case_if(SANITIZED, "the sanitizers read /proc");
    skip_case_if(chroot(root_directory) != 0 || chdir("/") != 0, "chroot is not permitted");
    unsetenv("OMP_NUM_THREADS");
    CHECK(omp_get_num_procs() > 0);
    check_working_team(omp_get_max_threads());
    check_working_team(4);
    if (access("/tmp", F_OK) == 0)
        CHECK_EQ(count_entries("/tmp") + count_entries("/dev/shm"), 0);
}

static void runtime_needs_no_procfs_and_creates_no_files(void)
{
    static const char *const directories[] = {"tmp", "dev", "dev/shm"};
    CHECK(mkdtemp(root_directory) && chdir(root_directory) == 0);
    const int empty_status = run_child_for_status(run_regions_in_chroot, NULL);
    for (int i = 0; i < LENGTH(directories); i++)
        CHECK_EQ(mkdir(directories[i], 0777), 0);
    const int populated_status = run_child_for_status(run_regions_in_chroot, NULL);
    for (int i = LENGTH(directories) - 1; i >= 0; i--)
        CHECK_EQ(rmdir(directories[i]), 0);
    CHECK_EQ(rmdir(root_directory), 0);
    check_exit(empty_status, 0);
    check_exit(populated_status, 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(long_waits_block_instead_of_spinning),
        CASE(workers_block_between_regions_5_ms_apart),
        CASE(workers_block_after_brief_load_on_their_cpu),
        CASE(waits_tolerate_frequent_signals),
        CASE(signal_handlers_and_masks_are_preserved),
        CASE(initialization_and_pause_preserve_errno),
        CASE(runtime_needs_no_procfs_and_creates_no_files),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

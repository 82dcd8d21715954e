/* Locks under contention: mutual exclusion, bounded waiting, and waiters that stop or vanish.
   Waiters are queued only with a CPU each, and REPORT_MANY_CPUS makes the kernel preempt them.
   tutti-flags: -rdynamic
   tutti-teams: 12
   tutti-also-env: OMP_PROC_BIND=spread
   tutti-also-env: REPORT_MANY_CPUS=1
   tutti-also-env: REPORT_MANY_CPUS=1 OMP_WAIT_POLICY=active */
#define _GNU_SOURCE
#include "child.h"
#include "many-cpus.h"

#include <signal.h>
#include <sys/syscall.h>

static omp_lock_t lock;
static omp_nest_lock_t nest_lock, outer_nest_lock;

/* A rare sleep makes the waiters block, and then starve. */
static void increment_with_delay(int *counter)
{
    int value = *counter;
    if (value % 1024 == 0)
        sleep_ms(3);
    else if (value % 64 == 0)
        sched_yield();
    *counter = value + 1;
}

static void contended_locks_exclude_other_threads(void)
{
    enum { ROUND_COUNT = 1000 };
    int lock_count = 0, nest_lock_count = 0, critical_count = 0;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
#pragma omp parallel
    {
        omp_nest_lock_t private_lock;
        omp_init_nest_lock(&private_lock);
        for (int round = 0; round < ROUND_COUNT; round++) {
            if (round % 3 != 0 || !omp_test_lock(&lock))
                omp_set_lock(&lock);
            increment_with_delay(&lock_count);
            omp_unset_lock(&lock);

            if (round % 2)
                omp_set_nest_lock(&private_lock);
            omp_set_nest_lock(&nest_lock);
            CHECK_EQ(omp_test_nest_lock(&nest_lock), 2);
            omp_unset_nest_lock(&nest_lock);
            increment_with_delay(&nest_lock_count);
            omp_unset_nest_lock(&nest_lock);
            if (round % 2)
                omp_unset_nest_lock(&private_lock);
#pragma omp critical
            increment_with_delay(&critical_count);
        }
        omp_destroy_nest_lock(&private_lock);
    }
    int expected = ROUND_COUNT * omp_get_max_threads();
    CHECK_EQ(lock_count, expected);
    CHECK_EQ(nest_lock_count, expected);
    CHECK_EQ(critical_count, expected);
}

/* Each thread reacquires the lock immediately until all have held it. Without hand-offs, the first
   holder keeps it. The limit is loose, since a loaded machine may not run a woken waiter. */
static void reacquire_until_all_have_held(int thread_count)
{
    enum { MAX_ACQUISITIONS_PER_THREAD = 150 };
    int holder_count = 0, acquisition_count = 0;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(thread_count)
    for (bool has_held = false, is_done = false; !is_done; has_held = true) {
        omp_set_lock(&lock);
        holder_count += !has_held;
        CHECK(++acquisition_count < MAX_ACQUISITIONS_PER_THREAD * thread_count);
        is_done = holder_count == omp_get_num_threads();
        sleep_ms(1);
        omp_unset_lock(&lock);
    }
}

static void every_waiter_overtakes_reacquiring_holder(void)
{
    /* Two bound threads have separate CPUs, so a woken waiter cannot preempt the holder. */
    for (int round = 0; round < 5; round++)
        reacquire_until_all_have_held(2);
    reacquire_until_all_have_held(omp_get_max_threads());
}

static int resumed_count;

static void wait_in_signal_handler(int)
{
    while (!load_relaxed(&resumed_count))
        sleep_ms(1);
}

static void *acquire_and_release(void *)
{
    omp_set_lock(&lock);
    omp_unset_lock(&lock);
    return NULL;
}

static void ignore_signal(int)
{
}

/* Returns with `lock` held. The signal wakes the waiter, which then requests a hand-off. */
static pthread_t start_starving_waiter(void)
{
    CHECK_EQ(sigaction(SIGUSR2, &(struct sigaction){.sa_handler = ignore_signal}, NULL), 0);
    omp_init_lock(&lock);
    omp_set_lock(&lock);
    pthread_t waiter = start_thread(acquire_and_release, NULL);
    for (int i = 0; i < 3; i++) {
        sleep_ms(15);
        CHECK_EQ(pthread_kill(waiter, SIGUSR2), 0);
    }
    sleep_ms(15);
    return waiter;
}

static void stopped_waiter_does_not_block_others(void)
{
    skip_case_if(getenv("TUTTI_LOSSY_SIGNALS"), "the emulator corrupts interrupted threads");
    CHECK_EQ(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wait_in_signal_handler}, NULL),
             0);
    pthread_t waiter = start_starving_waiter();
    CHECK_EQ(pthread_kill(waiter, SIGUSR1), 0);
    sleep_ms(15);
    omp_unset_lock(&lock);
#pragma omp parallel
    acquire_and_release(NULL);
    signal_counter(&resumed_count);
    join_thread(waiter);
}

static void reacquire_and_exit(void)
{
    omp_unset_lock(&lock);
    CHECK(omp_test_lock(&lock));
    omp_unset_lock(&lock);
    acquire_and_release(NULL);
    _exit(0);
}

static void forked_child_ignores_parent_handoff_request(void)
{
    skip_case_if(getenv("TUTTI_LOSSY_SIGNALS"), "the emulator corrupts interrupted threads");
    pthread_t waiter = start_starving_waiter();
    run_in_child(reacquire_and_exit);
    omp_unset_lock(&lock);
    join_thread(waiter);
}

static void nest_locks_can_be_released_in_any_order(void)
{
    omp_init_nest_lock(&outer_nest_lock);
    omp_init_nest_lock(&nest_lock);
    for (int round = 0; round < 3; round++) {
        CHECK_EQ(omp_test_nest_lock(&outer_nest_lock), 1);
        CHECK_EQ(omp_test_nest_lock(&nest_lock), 1);
        omp_unset_nest_lock(&outer_nest_lock);
        CHECK_EQ(omp_test_nest_lock(&nest_lock), 2);
        CHECK_EQ(omp_test_nest_lock(&outer_nest_lock), 1);
        omp_unset_nest_lock(&nest_lock);
        omp_unset_nest_lock(&nest_lock);
        omp_unset_nest_lock(&outer_nest_lock);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(contended_locks_exclude_other_threads),
        CASE(every_waiter_overtakes_reacquiring_holder),
        CASE(stopped_waiter_does_not_block_others),
        CASE(forked_child_ignores_parent_handoff_request),
        CASE(nest_locks_can_be_released_in_any_order),
    };
    return RUN_CASES(cases, argc, argv);
}

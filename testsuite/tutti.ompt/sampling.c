/* The OMPT inquiry functions, called from a signal handler as a sampling profiler does.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-teams: 4
 * tutti-env: OMP_MAX_ACTIVE_LEVELS=2
 * tutti-skip: tsan: ThreadSanitizer defers signals to a blocked thread
 * tutti-skip: lossy-signals: this emulator corrupts the registers of an interrupted thread
 */
#include "check.h"
#include "tool/events.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum {
    INFO_AVAILABLE = 2,
    TEAM_SIZE = 4,
    MAX_SAMPLE_COUNT = 2000,
    MAX_ROUND_COUNT = 300,
    MIN_REGION_SAMPLE_COUNT = 20
};

static atomic_int sample_count, region_sample_count, last_state = -1, should_stop;
static _Atomic uintptr_t last_wait_id;
static pthread_t threads[TEAM_SIZE];

/* At any instruction, the ancestor chain ends at an initial task, and ompt_get_task_info is
 * consistent with ompt_get_parallel_info. */
static void handle_sample_signal(int signal)
{
    (void)signal;
    ompt_wait_id_t wait_id = 0;
    int state = runtime.get_state(&wait_id), flags = 0, thread_num = 0, size = 0, level = 0;
    ompt_data_t *task = NULL, *task_region = NULL, *region = NULL;
    ompt_frame_t *frame = NULL;
    if (runtime.get_task_info(0, NULL, NULL, NULL, &task_region, &thread_num) == INFO_AVAILABLE) {
        CHECK_EQ(runtime.get_parallel_info(0, &region, &size), INFO_AVAILABLE);
        CHECK(region == task_region && thread_num < size);
        while (runtime.get_task_info(level++, &flags, &task, &frame, NULL, NULL) == INFO_AVAILABLE)
            CHECK(task && frame);
        CHECK_EQ(flags, ompt_task_initial);
        region_sample_count += size > 1;
    } else {
        CHECK(state == ompt_state_idle || state == ompt_state_undefined);
    }
    last_wait_id = (uintptr_t)wait_id;
    last_state = state;
    sample_count++;
}

static void take_sample(pthread_t thread)
{
    int previous_count = sample_count;
    CHECK_EQ(pthread_kill(thread, SIGPROF), 0);
    while (sample_count == previous_count)
        nanosleep(&(struct timespec){0, 10000}, NULL);
}

/* If the thread never reaches `state`, the test times out. */
static void wait_until_state(int thread, int state)
{
    do
        take_sample(threads[thread]);
    while (last_state != state);
}

static void wait_until_set(const atomic_int *flag)
{
    while (!*flag)
        sched_yield();
}

static void mutex_waits_report_their_states(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_set_lock(&lock);
    atomic_int entry_count = 0;
#pragma omp parallel num_threads(2)
    {
        bool is_sampler = omp_get_thread_num() == 0;
        if (is_sampler) {
            wait_until_state(1, ompt_state_wait_lock);
            CHECK(last_wait_id == (uintptr_t)&lock);
        } else {
            omp_set_lock(&lock);
            omp_unset_lock(&lock);
            wait_until_set(&entry_count);
        }
        if (is_sampler)
            omp_unset_lock(&lock);
#pragma omp critical
        if (is_sampler) {
            entry_count = 1;
            wait_until_state(1, ompt_state_wait_critical);
        }
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 2; i++) {
            if (is_sampler)
                wait_until_state(1, ompt_state_wait_ordered);
#pragma omp ordered
            entry_count++;
        }
    }
}

static void sample_from_task(int state)
{
    static atomic_int is_started;
    is_started = 0;
#pragma omp task
    {
        is_started = 1;
        wait_until_state(1, state);
    }
    wait_until_set(&is_started);
}

static void barrier_and_task_waits_report_their_states(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static, 1) ordered(1)
        for (int i = 0; i < 2; i++) {
#pragma omp ordered depend(sink : i - 1)
            if (i == 0)
                wait_until_state(1, ompt_state_wait_ordered);
#pragma omp ordered depend(source)
            if (i == 0)
                wait_until_state(1, ompt_state_wait_barrier_implicit_workshare);
        }
        if (omp_get_thread_num() == 1) {
            sample_from_task(ompt_state_wait_taskwait);
#pragma omp taskwait
#pragma omp taskgroup
            sample_from_task(ompt_state_wait_taskgroup);
        }
#pragma omp barrier
        if (omp_get_thread_num() == 0)
            wait_until_state(1, ompt_state_wait_barrier_implicit_parallel);
    }
    wait_until_state(1, ompt_state_idle);
}

static void *sample_all_threads(void *unused)
{
    for (int i = 0; !should_stop; i++)
        take_sample(threads[i % TEAM_SIZE]);
    return unused;
}

static void create_task_tree(int depth)
{
    for (int i = 0; depth > 0 && i < 2; i++) {
#pragma omp task
        create_task_tree(depth - 1);
    }
#pragma omp taskwait
}

static void asynchronous_samples_are_consistent(void)
{
    pthread_t sampler;
    sample_count = 0;
    region_sample_count = 0;
    CHECK_EQ(pthread_create(&sampler, NULL, sample_all_threads, NULL), 0);
    /* The upper limits apply only once enough samples have interrupted an active region. */
    for (int round = 0; region_sample_count < MIN_REGION_SAMPLE_COUNT ||
                        (round < MAX_ROUND_COUNT && sample_count < MAX_SAMPLE_COUNT);
         round++) {
#pragma omp parallel
        {
            create_task_tree(4);
#pragma omp parallel num_threads(2)
            create_task_tree(1);
        }
    }
    should_stop = 1;
    CHECK_EQ(pthread_join(sampler, NULL), 0);
}

int main(void)
{
    CHECK_EQ(sigaction(SIGPROF, &(struct sigaction){.sa_handler = handle_sample_signal}, NULL), 0);
#pragma omp parallel
    threads[omp_get_thread_num()] = pthread_self();
    mutex_waits_report_their_states();
    barrier_and_task_waits_report_their_states();
    asynchronous_samples_are_consistent();
    return 0;
}

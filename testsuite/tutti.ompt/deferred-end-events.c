/* If the tool has no parallel_end callback, the primary thread leaves a region before the workers
 * report their end events. The workers must still report them: after every thread has arrived at
 * the join barrier, with the correct region, before the finalizer, and even if no later region
 * wakes them.
 *
 * tutti-teams: 2 3 33
 * tutti-env: OMP_CANCELLATION=true OMP_MAX_ACTIVE_LEVELS=2
 */
#include "../../libomp/include/omp-tools.h"
#include "check.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { INFO_AVAILABLE = 2, ROUND_COUNT = 20, MAX_REGION_COUNT = 4096, TASK_COUNT = 10 };

static ompt_get_parallel_info_t get_parallel_info;
static ompt_get_task_info_t get_task_info;
static ompt_finalize_tool_t finalize_tool;
static atomic_int arrival_counts[MAX_REGION_COUNT];
static atomic_int region_count, live_task_count, live_worker_count, is_finalized,
    should_block_workers, executed_task_count;
static atomic_int implicit_task_count, join_end_count;
static _Thread_local int thread_type;

static void wait_until_zero(const atomic_int *count)
{
    while (*count)
        sched_yield();
}

/* Tools call these routines in thread_begin and thread_end. OpenMP does not specify the results
 * there, but the calls must not crash or deadlock. */
static void call_api_routines(void)
{
    CHECK(omp_get_thread_num() >= 0 && omp_get_max_threads() > 0);
}

static void on_thread_begin(ompt_thread_t type, ompt_data_t *thread)
{
    (void)thread;
    thread_type = type;
    call_api_routines();
    live_worker_count += type == ompt_thread_worker;
}

static void on_thread_end(ompt_data_t *thread)
{
    (void)thread;
    call_api_routines();
    live_worker_count -= thread_type == ompt_thread_worker;
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                              unsigned requested_size, int flags, const void *address)
{
    (void)task, (void)frame, (void)requested_size, (void)flags, (void)address;
    region->value = ++region_count;
    CHECK(region->value < MAX_REGION_COUNT);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                             unsigned size, unsigned index, int flags)
{
    (void)size, (void)index;
    CHECK(!is_finalized);
    if (flags & ompt_task_initial)
        return;
    if (endpoint == ompt_scope_begin) {
        task->value = region->value;
        implicit_task_count++;
    }
    live_task_count += endpoint == ompt_scope_begin ? 1 : -1;
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *region, ompt_data_t *task, const void *address)
{
    (void)address;
    if (kind != ompt_sync_region_barrier_implicit_parallel)
        return;
    if (endpoint == ompt_scope_begin) {
        arrival_counts[task->value]++;
        return;
    }
    if (thread_type == ompt_thread_worker)
        wait_until_zero(&should_block_workers);
    int size = 0, flags = 0, level = 0;
    CHECK_EQ(get_parallel_info(0, &region, &size), INFO_AVAILABLE);
    CHECK_EQ(region->value, task->value);
    CHECK_EQ(arrival_counts[task->value], size);
    while (get_task_info(level, &flags, NULL, NULL, NULL, NULL) == INFO_AVAILABLE)
        level++;
    CHECK(level >= 2 && flags == ompt_task_initial);
    join_end_count++;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool)
{
    (void)device, (void)tool;
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    get_parallel_info = (ompt_get_parallel_info_t)lookup("ompt_get_parallel_info");
    get_task_info = (ompt_get_task_info_t)lookup("ompt_get_task_info");
    finalize_tool = (ompt_finalize_tool_t)lookup("ompt_finalize_tool");
    set_callback(ompt_callback_thread_begin, (ompt_callback_t)on_thread_begin);
    set_callback(ompt_callback_thread_end, (ompt_callback_t)on_thread_end);
    set_callback(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set_callback(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set_callback(ompt_callback_sync_region, (ompt_callback_t)on_sync_region);
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    (void)tool;
    CHECK_EQ(live_task_count, 0);
    CHECK_EQ(live_worker_count, 0);
    CHECK_EQ(join_end_count, implicit_task_count);
    is_finalized = 1;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    (void)version, (void)runtime;
    return &tool;
}

static void run_region(int size)
{
    atomic_int thread_count = 0;
#pragma omp parallel num_threads(size)
    thread_count++;
    CHECK_EQ(thread_count, size);
}

static void primary_thread_continues_before_workers_report_end_events(int size)
{
    should_block_workers = 1;
    run_region(size);
    CHECK_EQ(live_task_count, size - 1);
    should_block_workers = 0;
    wait_until_zero(&live_task_count);
}

static void reused_team_reports_end_events_of_each_region(int size)
{
    run_region(size);
    run_region(size);
    run_region(size / 2 + 1);
    executed_task_count = 0;
#pragma omp parallel num_threads(size)
#pragma omp single nowait
    for (int i = 0; i < TASK_COUNT; i++) {
#pragma omp task
        executed_task_count++;
    }
    CHECK_EQ(executed_task_count, TASK_COUNT);
#pragma omp task
    run_region(size);
#pragma omp taskwait
#pragma omp parallel num_threads(size)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
    }
#pragma omp parallel num_threads(2)
    run_region(2);
#pragma omp teams num_teams(2)
    sched_yield();
    run_region(size);
}

static pthread_barrier_t stage_barrier;

static void *run_region_and_outlive_tool(void *size)
{
    run_region(*(int *)size);
    pthread_barrier_wait(&stage_barrier);
    pthread_barrier_wait(&stage_barrier);
    return NULL;
}

static void every_team_reports_end_events_before_finalizer(int size)
{
    pthread_t thread;
    pthread_barrier_init(&stage_barrier, NULL, 2);
    CHECK_EQ(pthread_create(&thread, NULL, run_region_and_outlive_tool, &size), 0);
    run_region(size);
    pthread_barrier_wait(&stage_barrier);
    finalize_tool();
    CHECK(is_finalized);
    run_region(size);
    pthread_barrier_wait(&stage_barrier);
    CHECK_EQ(pthread_join(thread, NULL), 0);
}

int main(void)
{
    int size = omp_get_max_threads();
    primary_thread_continues_before_workers_report_end_events(size);
    for (int round = 0; round < ROUND_COUNT; round++)
        reused_team_reports_end_events_of_each_region(size);
    every_team_reports_end_events_before_finalizer(size);
    return 0;
}

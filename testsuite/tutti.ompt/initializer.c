/* A tool's initializer runs a region, and waits for threads that use OpenMP. Those threads,
 * and the workers, report every event that follows it. tool/strict.c checks the events' order.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-flags: -ldl
 * tutti-teams: 3
 * tutti-timeout: 60
 */
#include "../tutti.c/cases.h"
#include "tool/events.h"

#include <dlfcn.h>

enum { TEAM_SIZE = 3 };

static pthread_t early_thread, critical_thread, masked_thread;
static int entered_count, initialized_count, implicit_task_count;
static _Thread_local int thread_begin_count;

void observe_event(const struct event *event)
{
    if (event->phase == BEGIN && event->callback == ompt_callback_thread_begin)
        thread_begin_count++;
    if (event->phase == BEGIN && event->callback == ompt_callback_implicit_task &&
        event->flags == ompt_task_implicit)
        increment_relaxed(&implicit_task_count);
}

static void *run_region(void *unused)
{
    check_working_team(TEAM_SIZE);
    return unused;
}

static void check_region_is_reported(void)
{
    int previous_count = load_relaxed(&implicit_task_count);
#pragma omp parallel num_threads(TEAM_SIZE)
    CHECK_EQ(thread_begin_count, 1);
    CHECK_EQ(load_relaxed(&implicit_task_count) - previous_count, TEAM_SIZE);
}

/* Its first region begins before the initializer returns, and ends afterwards. */
static void *span_initializer(void *unused)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(TEAM_SIZE)
    {
        signal_counter(&entered_count);
        wait_until_count(&initialized_count, 1);
#pragma omp task
        run_region(NULL);
#pragma omp barrier
    }
    CHECK_EQ(load_relaxed(&implicit_task_count), 0);
    check_region_is_reported();
    return unused;
}

/* The tool has not seen the enclosing construct begin, so it must not see it end. */
static void use_openmp_after_initializer(void)
{
    signal_counter(&entered_count);
    wait_until_count(&initialized_count, 1);
#pragma omp taskwait
}

static void *span_initializer_in_critical(void *unused)
{
#pragma omp critical
    use_openmp_after_initializer();
    CHECK_EQ(thread_begin_count, 0);
#pragma omp taskwait
    CHECK_EQ(thread_begin_count, 1);
    return unused;
}

static void *span_initializer_in_masked(void *unused)
{
#pragma omp master
    use_openmp_after_initializer();
    return unused;
}

void observe_initializer(void)
{
    run_region(NULL);
    join_thread(start_thread(run_region, NULL));
    CHECK(dlopen(NULL, RTLD_LAZY) != NULL);
    early_thread = start_thread(span_initializer, NULL);
    critical_thread = start_thread(span_initializer_in_critical, NULL);
    masked_thread = start_thread(span_initializer_in_masked, NULL);
    wait_until_count(&entered_count, TEAM_SIZE + 2);
}

int main(void)
{
    CHECK(omp_get_max_threads() > 0);
    CHECK_EQ(thread_begin_count, 1);
    signal_counter(&initialized_count);
    join_thread(early_thread);
    join_thread(critical_thread);
    join_thread(masked_thread);
    check_region_is_reported();
    return 0;
}

/* A predecessor may complete while the runtime records a task's dependences. The task_dependence
 * callback completes one at each edge in turn. A lost edge makes the test time out.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-teams: 2
 */
#include "check.h"
#include "tool/events.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { PREDECESSOR_COUNT = 10 };

static omp_event_handle_t events[PREDECESSOR_COUNT];
static char variables[PREDECESSOR_COUNT];
static atomic_int detached_count;
static ompt_data_t *tasks[PREDECESSOR_COUNT + 1];
static int created_count, remaining_edge_count, completed_index;

static void *fulfill_predecessor(void *unused)
{
    omp_fulfill_event(events[completed_index]);
    return unused;
}

void observe_event(const struct event *event)
{
    if (event->callback == ompt_callback_task_create)
        tasks[created_count++] = event->other_task;
    if (event->callback == ompt_callback_task_schedule && event->flags == ompt_task_detach)
        detached_count++;
    if (event->callback != ompt_callback_task_dependence || --remaining_edge_count != 0)
        return;
    for (completed_index = 0; tasks[completed_index] != event->payload; completed_index++)
        CHECK(completed_index + 1 < PREDECESSOR_COUNT);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, fulfill_predecessor, NULL), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
}

static void successor_runs_once_if_predecessor_completes_at_edge(int edge)
{
    int run_count = 0;
    created_count = 0;
    detached_count = 0;
    remaining_edge_count = edge;
    for (int i = 0; i < PREDECESSOR_COUNT; i++) {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out : variables[i])
        sched_yield();
        events[i] = event;
    }
    while (detached_count < PREDECESSOR_COUNT)
        sched_yield();
#pragma omp task depend(iterator(i = 0 : PREDECESSOR_COUNT), in : variables[i]) shared(run_count)
    run_count++;
    CHECK(remaining_edge_count <= 0);
    for (int i = 0; i < PREDECESSOR_COUNT; i++)
        if (i != completed_index)
            omp_fulfill_event(events[i]);
#pragma omp taskwait
    CHECK_EQ(run_count, 1);
}

int main(void)
{
    /* Use a different thread for each edge, so that its free lists hold only the memory of these
     * tasks. */
    for (int edge = 1; edge <= PREDECESSOR_COUNT; edge++) {
#pragma omp parallel num_threads(PREDECESSOR_COUNT + 1)
        if (omp_get_thread_num() == edge)
            successor_runs_once_if_predecessor_completes_at_edge(edge);
        CHECK_EQ(created_count, PREDECESSOR_COUNT + 1);
    }
    return 0;
}

/* ompt_finalize_tool detaches the tool and leaves the runtime usable. tool/strict.c checks that
 * every thread and task has ended before the finalizer, and that no callback follows it.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-teams: 1 3 33
 * tutti-output: ^destructors ran$
 */
#include "check.h"
#include "tool/events.h"

#include <omp.h>
#include <pthread.h>

enum { NO_TOOL = -2 };

/* GCC's omp.h does not declare omp_control_tool. */
int control_tool(int command, int modifier, void *argument) __asm__("omp_control_tool");

static omp_lock_t lock;
static omp_nest_lock_t nest_lock;
static pthread_barrier_t stage_barrier;

static void run_tasks_with_locks(void)
{
    int executed_task_count = 0;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 50; i++) {
#pragma omp task shared(executed_task_count)
            {
                omp_set_nest_lock(&nest_lock);
                omp_set_lock(&lock);
                executed_task_count++;
                omp_unset_lock(&lock);
                omp_unset_nest_lock(&nest_lock);
            }
        }
    }
    CHECK_EQ(executed_task_count, 50);
}

static void *run_before_and_after_finalizer(void *unused)
{
    run_tasks_with_locks();
    pthread_barrier_wait(&stage_barrier);
    pthread_barrier_wait(&stage_barrier);
    run_tasks_with_locks();
    return unused;
}

/* C++ static destructors may use the runtime, and may destroy a lock twice. */
__attribute__((destructor)) static void destroy_locks(void)
{
    run_tasks_with_locks();
    for (int repetition = 0; repetition < 2; repetition++) {
        omp_destroy_lock(&lock);
        omp_destroy_nest_lock(&nest_lock);
    }
    CHECK_EQ(get_finalize_count(), 1);
    puts("destructors ran");
}

int main(void)
{
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    pthread_barrier_init(&stage_barrier, NULL, 2);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, run_before_and_after_finalizer, NULL), 0);
    run_tasks_with_locks();
    pthread_barrier_wait(&stage_barrier);
    CHECK_EQ(control_tool(1, 0, NULL), CONTROL_TOOL_RESULT);

    omp_set_lock(&lock);
    runtime.finalize_tool();
    CHECK_EQ(get_finalize_count(), 1);
    CHECK(!omp_test_lock(&lock));
    omp_unset_lock(&lock);

    CHECK_EQ(control_tool(1, 0, NULL), NO_TOOL);
    CHECK_EQ(runtime.get_state(NULL), ompt_state_undefined);
    CHECK_EQ(runtime.get_task_info(0, NULL, NULL, NULL, NULL, NULL), 0);
    runtime.finalize_tool();
    pthread_barrier_wait(&stage_barrier);
    run_tasks_with_locks();
    CHECK_EQ(pthread_join(thread, NULL), 0);
    return 0;
}

/* The order and the arguments of each construct's events.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-also-flags: -O0
 * tutti-teams: 2
 * tutti-env: OMP_CANCELLATION=true OMP_MAX_ACTIVE_LEVELS=2
 */
#include "check.h"
#include "tool/events.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>

#ifdef __clang__
#define BY_COMPILER(gcc, clang) clang
#else
#define BY_COMPILER(gcc, clang) gcc
#endif

#define SYNC(name) name "< wait< wait> " name "> "
#define JOIN SYNC("join") "implicit> "

enum { LOG_SIZE = 4096 };

static _Thread_local char log_text[LOG_SIZE];
static _Thread_local bool should_copy_log;
static char exited_thread_log[LOG_SIZE];
static atomic_int work_count;
static int variables[2];

static void do_work(void)
{
    work_count++;
}

__attribute__((format(printf, 1, 2))) static void append_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = strlen(log_text);
    vsnprintf(log_text + length, LOG_SIZE - length, format, arguments);
    va_end(arguments);
}

static void log_dependences(const ompt_dependence_t *dependences, uint64_t count)
{
    static const char *const types[] = {"?",      "in",   "out",     "inout", "mutexinoutset",
                                        "source", "sink", "inoutset"};
    for (const ompt_dependence_t *dependence = dependences; dependence < dependences + count;
         dependence++) {
        bool is_iteration = dependence->dependence_type == ompt_dependence_type_source ||
                            dependence->dependence_type == ompt_dependence_type_sink;
        append_log("(%s %d)", types[dependence->dependence_type],
                   is_iteration ? (int)dependence->variable.value
                                : (int)((int *)dependence->variable.ptr - variables));
    }
}

static void log_arguments(const struct event *event)
{
    int number = (int)event->number, id = (int)event->id, flags = event->flags;
    switch (event->callback) {
    case ompt_callback_parallel_begin:
        append_log("%d%s", number, flags & ompt_parallel_invoker_program ? "-by-program" : "");
        break;
    case ompt_callback_work:
        append_log("%d", number);
        break;
    case ompt_callback_implicit_task:
        append_log("%d/%d", id, number);
        break;
    case ompt_callback_dispatch:
        append_log("%d+%d", id, number);
        break;
    case ompt_callback_task_create:
        append_log("%s%s%s", flags & ompt_task_undeferred ? "undeferred" : "",
                   flags & ompt_task_final ? "+final" : "",
                   flags & ompt_task_untied ? "+untied" : "");
        break;
    case ompt_callback_dependences:
        log_dependences(event->payload, event->number);
        break;
    default:
        break;
    }
}

void observe_event(const struct event *event)
{
    append_log("%s%c", event->name, event->phase);
    if (event->phase != END)
        log_arguments(event);
    append_log(" ");
    if (event->callback == ompt_callback_thread_end && should_copy_log)
        memcpy(exited_thread_log, log_text, LOG_SIZE);
}

/* Checks the calling thread's events since the last EXPECT_EVENTS or clear_log. */
#define EXPECT_EVENTS(events) (CHECK_STREQ(log_text, events), clear_log())

static void clear_log(void)
{
    log_text[0] = '\0';
}

static void wait_until_set(const atomic_int *flag)
{
    while (!*flag)
        sched_yield();
}

static void first_region_begins_after_initial_task(void)
{
    const char *worker_log = NULL;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        worker_log = log_text;
    EXPECT_EVENTS("thread< initial<1/1 parallel<2 implicit<0/2 " JOIN "parallel> ");
    /* The worker has already reported its end events, although no later region has woken it. */
    CHECK_STREQ(worker_log, "thread< implicit<1/2 " JOIN);
}

static void inactive_region_raises_every_event(void)
{
#pragma omp parallel if (work_count < 0)
    do_work();
    EXPECT_EVENTS(BY_COMPILER("parallel<1", "parallel<1-by-program") " implicit<0/1 " JOIN
                                                                     "parallel> ");
}

static void league_team_is_initial_task(void)
{
#pragma omp teams num_teams(1)
    do_work();
    EXPECT_EVENTS("league<1 initial<0/1 " SYNC("teams_barrier") "initial> league> ");
}

static void *init_and_destroy_lock(void *unused)
{
    should_copy_log = true;
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_destroy_lock(&lock);
    return unused;
}

static void application_thread_is_initial_thread(void)
{
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, init_and_destroy_lock, NULL), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    CHECK_STREQ(exited_thread_log, "thread< initial<1/1 init. destroy. initial> thread> ");
}

static void loops_report_their_chunks(void)
{
#pragma omp parallel num_threads(2)
    {
        clear_log();
#pragma omp for schedule(static, 2) ordered(1)
        for (int i = 0; i < 3; i++) {
#pragma omp ordered depend(source)
        }
        if (omp_get_thread_num() == 1)
            EXPECT_EVENTS(
                "static<3 chunk.2+1 dependences.(source 2) static> " SYNC("work_barrier"));
    }
    clear_log();
#pragma omp for schedule(dynamic, 3) nowait
    for (int i = 10; i < 20; i += 2)
        do_work();
    EXPECT_EVENTS("dynamic<5 chunk.0+3 chunk.3+2 dynamic> ");
}

static void single_ends_before_next_construct(void)
{
#pragma omp single
    {
#pragma omp critical
        do_work();
    }
    EXPECT_EVENTS(
        "single<1 critical. held< held> single> " SYNC(BY_COMPILER("barrier", "work_barrier")));

#pragma omp taskgroup
    {
#pragma omp single nowait
        do_work();
    }
    EXPECT_EVENTS("taskgroup< single<1 single> wait< wait> taskgroup> ");

#pragma omp parallel num_threads(1)
    {
        clear_log();
#pragma omp single nowait
        do_work();
#pragma omp single nowait
        do_work();
    }
    EXPECT_EVENTS("single<1 single> single<1 single> " JOIN "parallel> ");
}

static void task_create_reports_flags(void)
{
#pragma omp task if (0) final(1)
    {
#pragma omp task untied
        do_work();
    }
    EXPECT_EVENTS("task.undeferred+final switch. task.undeferred+final+untied switch. complete. "
                  "complete. ");

#pragma omp taskloop num_tasks(2) if (0)
    for (int i = 0; i < 4; i++)
        do_work();
    EXPECT_EVENTS(
        "taskgroup< taskloop<4 task.undeferred switch. taskloop_chunk.0+2 complete. "
        "task.undeferred switch. taskloop_chunk.2+2 complete. taskloop> wait< wait> taskgroup> ");
}

/* Thread 1 waits outside the runtime, so thread 0 executes every task. */
static void run_on_primary_thread(void (*test)(void))
{
    atomic_int is_done = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        clear_log();
        test();
        is_done = 1;
    } else {
        wait_until_set(&is_done);
    }
    clear_log();
}

static void dependent_tasks_report_dependences_and_edges(void)
{
#pragma omp task depend(out : variables[0])
    do_work();
#pragma omp task depend(in : variables[0])
    do_work();
    /* Both compilers pass `out` to the runtime as `inout`. */
    EXPECT_EVENTS("task. dependences.(inout 0) task. dependences.(in 0) edge. ");
#pragma omp taskwait
    EXPECT_EVENTS("taskwait< wait< switch. complete. switch. complete. wait> taskwait> ");
#pragma omp taskwait depend(in : variables[1])
    EXPECT_EVENTS("depend_wait.undeferred dependences.(in 1) depend_wait_complete. ");
}

static void taskyield_reports_yield_status(void)
{
#pragma omp task
    do_work();
#pragma omp taskyield
#ifdef __clang__
    EXPECT_EVENTS("task. yield. complete. ");
#else
    /* As under libgomp, taskyield runs no task. */
    EXPECT_EVENTS("task. ");
#pragma omp taskwait
    EXPECT_EVENTS("taskwait< wait< switch. complete. wait> taskwait> ");
#endif
}

static void detached_task_reports_early_or_late_fulfill(void)
{
    omp_event_handle_t event;
#pragma omp task detach(event)
    do_work();
    omp_fulfill_event(event);
#pragma omp taskwait
    EXPECT_EVENTS("task. early_fulfill. taskwait< wait< switch. complete. wait> taskwait> ");
    /* The newest task runs first. */
#pragma omp task shared(event)
    omp_fulfill_event(event);
#pragma omp task detach(event)
    do_work();
#pragma omp taskwait
    EXPECT_EVENTS("task. task. taskwait< wait< switch. detach. switch. late_fulfill. complete. "
                  "wait> taskwait> ");
}

static void cancellation_discards_tasks(void)
{
#pragma omp taskgroup
    {
#pragma omp task
        do_work();
#pragma omp task if (0)
        {
#pragma omp cancel taskgroup
        }
    }
    EXPECT_EVENTS("taskgroup< task. task.undeferred switch. cancel. cancelled. "
                  "wait< switch. discarded. cancelled. wait> taskgroup> ");
}

static void nest_lock_reports_nested_acquisitions(void)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
    omp_set_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
    omp_destroy_nest_lock(&lock);
    EXPECT_EVENTS("init. nest_lock. held< nest_lock. nested< nested> held> destroy. ");
}

int main(void)
{
    first_region_begins_after_initial_task();
    inactive_region_raises_every_event();
    league_team_is_initial_task();
    application_thread_is_initial_thread();
    loops_report_their_chunks();
    single_ends_before_next_construct();
    task_create_reports_flags();
    run_on_primary_thread(dependent_tasks_report_dependences_and_edges);
    run_on_primary_thread(taskyield_reports_yield_status);
    run_on_primary_thread(detached_task_reports_early_or_late_fulfill);
    run_on_primary_thread(cancellation_discards_tasks);
    nest_lock_reports_nested_acquisitions();
    return 0;
}

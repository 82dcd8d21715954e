/* Built once by GCC and once by Clang. */
#include "constructs.h"

#ifdef __clang__
#define TABLE clang_constructs
#else
#define TABLE gcc_constructs
#endif

/* NOLINTBEGIN(misc-unused-parameters): the linter does not read directives */

static struct position get_position(void)
{
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    return (struct position){omp_get_thread_num(), omp_get_num_threads(), omp_get_level(),
                             omp_get_max_threads(), chunk};
}

static void set_icvs(int max_threads, int chunk)
{
    omp_set_max_active_levels(2);
    omp_set_num_threads(max_threads);
    omp_set_schedule(omp_sched_dynamic, chunk);
}

static void parallel(int size, body_fn *body)
{
#pragma omp parallel num_threads(size)
    body();
}

static void barrier(void)
{
#pragma omp barrier
}

static void single(body_fn *body)
{
#pragma omp single
    body();
}

static void loop(int *hits, int trip_count)
{
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < trip_count; i++)
        __atomic_fetch_add(&hits[i], 1, __ATOMIC_RELAXED);
}

static void critical(body_fn *body)
{
#pragma omp critical
    body();
}

static void with_lock(union any_lock *lock, body_fn *body)
{
    omp_set_lock(&lock->simple);
    body();
    omp_unset_lock(&lock->simple);
}

static void with_nest_lock(union any_lock *lock, body_fn *body)
{
    omp_set_nest_lock(&lock->nest);
    body();
    omp_unset_nest_lock(&lock->nest);
}

static void writer_task(int *address, body_fn *body)
{
#pragma omp task depend(inout : address[0]) firstprivate(body)
    body();
}

static void reader_task(int *address, body_fn *body)
{
#pragma omp task depend(in : address[0]) firstprivate(body)
    body();
}

static void taskgroup(body_fn *body)
{
#pragma omp taskgroup
    body();
}

static void taskwait(void)
{
#pragma omp taskwait
}

/* NOLINTEND(misc-unused-parameters) */

const struct construct_table TABLE = {
    get_position, set_icvs,       parallel,    barrier,     single,    loop,    critical,
    with_lock,    with_nest_lock, writer_task, reader_task, taskgroup, taskwait};

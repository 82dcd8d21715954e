/* Constructors, destructors, iterators and exceptions in regions and tasks.
   tutti-env: OMP_CANCELLATION=true */
#include "counted.h"

#pragma omp declare reduction(merge:Counted : omp_out.add(omp_in.get()))                           \
    initializer(omp_priv = Counted(0))

static volatile bool is_always_true = true;

static void private_objects_in_worksharing()
{
    Counted first(7), last, sum(1);
#pragma omp parallel firstprivate(first)
    {
        Counted broadcast;
#pragma omp single copyprivate(broadcast)
        broadcast.add(first.get());
        CHECK_EQ(broadcast.get(), 7);
#pragma omp for schedule(guided) lastprivate(last) reduction(merge : sum)
        for (int i = 1; i <= 100; i++) {
            last = Counted(i);
            sum.add(i);
        }
    }
    CHECK_EQ(last.get(), 100);
    CHECK_EQ(sum.get(), 5051);
}

static void spawn_each_kind_of_task()
{
    Counted object(5);
    int run_count = 0;
    for (int i = 0; i < 40; i++) {
#pragma omp task firstprivate(object) shared(run_count) if (i % 3 != 0) final(i % 4 == 0)
        {
            object.add(1);
#pragma omp task firstprivate(object) shared(run_count) depend(inout : run_count) untied
            {
                CHECK_EQ(object.get(), 6);
                increment_relaxed(&run_count);
            }
#pragma omp taskwait
        }
    }
#pragma omp taskwait
    CHECK_EQ(run_count, 40);
}

static void tasks_copy_and_destroy_their_objects()
{
    spawn_each_kind_of_task();
#pragma omp parallel
    spawn_each_kind_of_task();
}

static void taskloops_copy_an_object_for_each_task()
{
    Counted seed(3), last;
    volatile int zero = 0;
#pragma omp parallel
#pragma omp single
    for (int deferred = 0; deferred < 2; deferred++) {
#pragma omp taskloop firstprivate(seed) lastprivate(last) grainsize(1) if (deferred)
        for (int i = 0; i < 300; i++) {
            seed.add(i);
            last = seed;
        }
        CHECK_EQ(last.get(), 302);
#pragma omp taskloop firstprivate(seed)
        for (int i = 0; i < zero; i++)
            seed.add(1);
    }
}

/* The copies must be made before the construct ends, however late its tasks run. */
static void nogroup_taskloop_copies_firstprivate_at_the_construct()
{
    int hits[64] = {0};
#pragma omp parallel
#pragma omp single
    {
        Counted seed(1);
#pragma omp taskloop firstprivate(seed) nogroup num_tasks(16)
        for (int i = 0; i < 64; i++)
            hits[i] += seed.get();
        seed.add(1);
    }
    check_hits(hits, 64, 1);
}

static void task_reductions_construct_and_destroy()
{
    Counted sum(1);
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup task_reduction(merge : sum)
    for (int i = 1; i <= 100; i++) {
#pragma omp task in_reduction(merge : sum)
        sum.add(i);
    }
    CHECK_EQ(sum.get(), 5051);
}

static void cancelled_tasks_destroy_their_objects()
{
    Counted object(1);
    int predecessor_value = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task depend(out : predecessor_value)
        {
#pragma omp cancel taskgroup if (is_always_true)
            predecessor_value++;
        }
        for (int i = 0; i < 50; i++) {
#pragma omp task firstprivate(object) depend(in : predecessor_value)
            CHECK_EQ(object.get(), 1);
        }
    }
    CHECK_EQ(predecessor_value, 0);
}

static void throw_from_a_critical_region(int *entries)
{
#pragma omp critical
    try {
        throw Counted(++*entries);
    } catch (const Counted &thrown) {
        CHECK_EQ(thrown.get(), *entries);
    }
}

static void exceptions_stay_within_their_task()
{
    int entries = 0;
#pragma omp parallel
    try {
        throw Counted(omp_get_thread_num());
    } catch (const Counted &thrown) {
#pragma omp task
        throw_from_a_critical_region(&entries);
#pragma omp taskwait
        CHECK_EQ(thrown.get(), omp_get_thread_num());
    }
    CHECK_EQ(entries, omp_get_max_threads());
}

static void range_loops_visit_each_element()
{
    Counted objects[77];
#pragma omp parallel for schedule(dynamic, 4)
    for (Counted &object : objects)
        object.add(1);
    for (const Counted &object : objects)
        CHECK_EQ(object.get(), 1);
}

static void run_and_count_objects(void (*run)())
{
    run();
    CHECK_EQ(Counted::get_live_count().load(std::memory_order_relaxed), 0);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(private_objects_in_worksharing),
        CASE(tasks_copy_and_destroy_their_objects),
        CASE(taskloops_copy_an_object_for_each_task),
        CASE(nogroup_taskloop_copies_firstprivate_at_the_construct),
        CASE(task_reductions_construct_and_destroy),
        CASE(cancelled_tasks_destroy_their_objects),
        CASE(exceptions_stay_within_their_task),
        CASE(range_loops_visit_each_element),
    };
    return run_cases_with(run_and_count_objects, cases, LENGTH(cases),
                          argc > 1 ? argv[1] : nullptr);
}

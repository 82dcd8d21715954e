/* Dependences between tasks. */
#include "cases.h"
#include "empty-task.h"

/* The dependence types of OpenMP 5.1. gomp-entries.c tests them through direct calls too. */
#define HAS_OPENMP_51_DEPENDENCES (GCC_MAJOR >= 13 || CLANG_MAJOR >= 19)

static void readers_run_between_writers(void)
{
    int value = 0, reads = 0;
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < 50; round++) {
#pragma omp task depend(inout : value) if (round % 7 != 0)
        {
            CHECK_EQ(load_relaxed(&reads), 4 * round);
            CHECK_EQ(value++, round);
        }
        for (int reader = 0; reader < 4; reader++) {
#pragma omp task depend(in : value)
            {
                CHECK_EQ(value, round + 1);
                increment_relaxed(&reads);
            }
        }
    }
    CHECK_EQ(reads, 200);
}

static void readers_run_concurrently(void)
{
    int value = 0, started = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task depend(out : value)
        value = 3;
        for (int reader = 0; reader < 3; reader++) {
#pragma omp task depend(in : value)
            {
                signal_counter(&started);
                wait_until_count(&started, value);
            }
        }
    }
    CHECK_EQ(started, 3);
}

static void wavefront_counts_paths(void)
{
    enum { GRID_SIZE = 15 };
    int paths[GRID_SIZE][GRID_SIZE] = {{0, 1}};
#pragma omp parallel
#pragma omp single
    for (int i = 1; i < GRID_SIZE; i++) {
        for (int j = 1; j < GRID_SIZE; j++) {
#pragma omp task depend(in : paths[i - 1][j], paths[i][j - 1]) depend(out : paths[i][j])
            paths[i][j] = paths[i - 1][j] + paths[i][j - 1];
        }
    }
    CHECK_EQ(paths[GRID_SIZE - 1][GRID_SIZE - 1], 10400600);
}

static void task_may_list_an_address_twice(void)
{
    int value = 0, *alias = &value;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 30; i += 3) {
#pragma omp task depend(in : value) depend(out : alias[0])
        CHECK_EQ((*alias)++, i);
#pragma omp task depend(inout : value, alias[0])
        CHECK_EQ(value++, i + 1);
#pragma omp task depend(mutexinoutset : value) depend(in : alias[0])
        CHECK_EQ(value++, i + 2);
#pragma omp task depend(in : value, alias[0])
        CHECK_EQ(value, i + 3);
    }
    CHECK_EQ(value, 30);
}

static void only_siblings_depend_on_each_other(void)
{
    int value = 0;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : value)
        {
#pragma omp task depend(inout : value)
            CHECK_EQ(value++, i);
#pragma omp taskwait
        }
    }
    CHECK_EQ(value, 20);
}

static void iterator_lists_300_addresses(void)
{
    int parts[300] = {0};
#pragma omp parallel
#pragma omp single
    for (int count = 0; count <= LENGTH(parts); count += 150) {
        for (int i = 0; i < count; i++) {
#pragma omp task depend(out : parts[i])
            parts[i]++;
        }
#pragma omp task depend(iterator(i = 0 : count), inout : parts[i])
        check_hits(parts, count, 1);
    }
}

static void mutexinoutset_tasks_exclude_each_other(void)
{
    int cells[3] = {0};
#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < 60; i++) {
            int *first = &cells[i % 3], *second = &cells[(i + 1) % 3];
#pragma omp task depend(mutexinoutset : first[0], second[0]) if (i % 10 != 9)
            {
                const int old_value = *first;
                sched_yield();
                *first = old_value + 1;
                ++*second;
            }
        }
#pragma omp task depend(inout : cells[0], cells[1], cells[2])
        check_hits(cells, 3, 40);
    }
}

/* A task with several exclusions is parked so often that it starts to keep some of them. */
static void overlapping_mutexinoutset_sets_do_not_deadlock(void)
{
    enum { CELL_COUNT = 4, TASK_COUNT = 1200 };
    int cells[CELL_COUNT] = {0}, expected[CELL_COUNT] = {0};
#pragma omp parallel num_threads(4)
#pragma omp single
    {
        for (int i = 0; i < TASK_COUNT; i++) {
            int *first = &cells[i % CELL_COUNT];
            int *second = i % 3 ? first : &cells[i / 5 % CELL_COUNT];
            expected[first - cells]++;
            expected[second - cells]++;
#pragma omp task depend(mutexinoutset : first[0], second[0])
            {
                const int old_value = *first;
                sched_yield();
                *first = old_value + 1;
                ++*second;
            }
        }
    }
    for (int i = 0; i < CELL_COUNT; i++)
        CHECK_EQ(cells[i], expected[i]);
}

static void depend_objects_store_their_type(void)
{
    int value = 0, reads = 0;
    omp_depend_t object;
#pragma omp parallel
#pragma omp single
    {
#pragma omp depobj(object) depend(inout : value)
        for (int i = 0; i < 10; i++) {
#pragma omp task depend(depobj : object)
            CHECK_EQ(value++, i);
        }
#pragma omp depobj(object) update(in)
        for (int i = 0; i < 10; i++) {
#pragma omp task depend(depobj : object)
            {
                CHECK_EQ(value, 10);
                increment_relaxed(&reads);
            }
        }
#pragma omp depobj(object) destroy
#pragma omp task depend(out : value)
        value = load_relaxed(&reads) + 1;
    }
    CHECK_EQ(value, 11);
}

static void taskwait_depend_waits_only_for_listed_items(void)
{
    int listed = 0, unlisted = 0, started = 0, passed = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : unlisted)
        {
            signal_counter(&started);
            wait_until_count(&passed, 1);
            unlisted = 1;
        }
        wait_until_count(&started, 1);
#pragma omp task depend(out : listed)
        listed = 1;
#pragma omp taskwait depend(in : listed)
        CHECK_EQ(listed, 1);
        signal_counter(&passed);
#pragma omp taskwait depend(in : unlisted)
        CHECK_EQ(unlisted, 1);
    }
}

#if HAS_OPENMP_51_DEPENDENCES
static void inoutset_tasks_run_concurrently_between_readers(void)
{
    int set = 0, reads = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int round = 0; round < 10; round++) {
        for (int task_index = 0; task_index < 2; task_index++) {
#pragma omp task depend(inoutset : set)
            {
                CHECK_EQ(reads, round);
                signal_counter(&set);
                wait_until_count(&set, 2 * round + 2);
            }
        }
#pragma omp task depend(in : set)
        CHECK_EQ(set, 2 * ++reads);
    }
}

static void all_memory_orders_against_every_dependence(void)
{
    int cells[8] = {0};
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < LENGTH(cells); i++) {
#pragma omp task depend(inout : cells[i])
            cells[i]++;
        }
#pragma omp task depend(inout : omp_all_memory) if (round % 3 != 0)
        check_hits(cells, LENGTH(cells), 1);
    }
}

static void join_by_directive(int *source, int *link)
{
#pragma omp taskwait depend(in : source[0]) depend(out : link[0]) nowait
}

static void taskwait_nowait_joins_dependences_without_waiting(void)
{
    check_joins_without_waiting(join_by_directive);
}
#else
UNSUPPORTED_CASE(inoutset_tasks_run_concurrently_between_readers, "the compiler lacks inoutset")
UNSUPPORTED_CASE(all_memory_orders_against_every_dependence, "the compiler lacks omp_all_memory")
UNSUPPORTED_CASE(taskwait_nowait_joins_dependences_without_waiting,
                 "the compiler lacks taskwait nowait")
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(readers_run_between_writers),
        CASE(readers_run_concurrently),
        CASE(wavefront_counts_paths),
        CASE(task_may_list_an_address_twice),
        CASE(only_siblings_depend_on_each_other),
        CASE(iterator_lists_300_addresses),
        CASE(mutexinoutset_tasks_exclude_each_other),
        CASE(overlapping_mutexinoutset_sets_do_not_deadlock),
        CASE(depend_objects_store_their_type),
        CASE(taskwait_depend_waits_only_for_listed_items),
        CASE(inoutset_tasks_run_concurrently_between_readers),
        CASE(all_memory_orders_against_every_dependence),
        CASE(taskwait_nowait_joins_dependences_without_waiting),
    };
    return RUN_CASES(cases, argc, argv);
}

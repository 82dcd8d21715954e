/* Taskloops, and every form of task reduction. */
#include "cases.h"

#include <limits.h>

enum { TRIP_COUNT = 103 };

static int hits[TRIP_COUNT];

/* The taskloop's partition: each task counts its iterations at the index of its first one. */
static int task_sizes[TRIP_COUNT];

#define RUN_TASKLOOP(...)                                                                          \
    do {                                                                                           \
        int first = -1, last = -1;                                                                 \
        PRAGMA(omp taskloop firstprivate(first) lastprivate(last) __VA_ARGS__)                     \
        for (int i = 0; i < TRIP_COUNT; i++) {                                                     \
            first = first < 0 ? i : first;                                                         \
            task_sizes[first]++;                                                                   \
            last = i;                                                                              \
        }                                                                                          \
        CHECK_EQ(last, TRIP_COUNT - 1);                                                            \
    } while (0)

/* Checks that the tasks tile the loop and that all sizes but the last are within bounds. Returns
   how many tasks there were. */
static int check_partition(int min_size, int largest, int min_last_size)
{
    int tasks = 0, next = 0;
    for (; next < TRIP_COUNT; tasks++) {
        const int size = task_sizes[next];
        task_sizes[next] = 0;
        next += size;
        CHECK(size >= (next < TRIP_COUNT ? min_size : min_last_size) && size <= largest);
    }
    CHECK_EQ(next, TRIP_COUNT);
    check_hits(task_sizes, TRIP_COUNT, 0);
    return tasks;
}

static void check_taskloop_partitions(void)
{
    RUN_TASKLOOP(untied);
    check_partition(1, TRIP_COUNT, 1);
    RUN_TASKLOOP(grainsize(10));
    check_partition(10, 19, 10);
    RUN_TASKLOOP(grainsize(INT_MAX));
    CHECK_EQ(check_partition(TRIP_COUNT, TRIP_COUNT, TRIP_COUNT), 1);
    RUN_TASKLOOP(num_tasks(7) if (0));
    CHECK_EQ(check_partition(1, TRIP_COUNT, 1), 7);
    RUN_TASKLOOP(num_tasks(INT_MAX) final(1));
    CHECK_EQ(check_partition(1, 1, 1), TRIP_COUNT);
#if GCC_MAJOR >= 12 || CLANG_MAJOR >= 20
    RUN_TASKLOOP(grainsize(strict : 10));
    CHECK_EQ(check_partition(10, 10, 3), 11);
    RUN_TASKLOOP(num_tasks(strict : 10));
    CHECK(task_sizes[0] == 11 && task_sizes[22] == 11 && task_sizes[33] == 10);
    CHECK_EQ(check_partition(10, 11, 10), 10);
#endif
}

static void grainsize_and_num_tasks_determine_the_partition(void)
{
#if GCC_MAJOR < 12 && CLANG_MAJOR < 20
    report_skipped_check("strict_modifier", "the compiler lacks the strict modifier");
#endif
    check_taskloop_partitions();
#pragma omp parallel
#pragma omp single
    check_taskloop_partitions();
}

static void taskloop_bounds_at_the_limits_of_their_types(void)
{
    volatile unsigned long long largest = ULLONG_MAX;
    const unsigned long long top = largest;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop grainsize(4)
        for (long i = LONG_MAX - 3 * TRIP_COUNT; i < LONG_MAX; i += 3)
            hits[(LONG_MAX - i) / 3 - 1]++;
#pragma omp taskloop num_tasks(9)
        for (long i = LONG_MIN + 3 * TRIP_COUNT; i > LONG_MIN; i -= 3)
            hits[(i - LONG_MIN) / 3 - 1]++;
#pragma omp taskloop grainsize(4)
        for (unsigned long long i = top - 3 * TRIP_COUNT; i < top; i += 3)
            hits[(top - i) / 3 - 1]++;
#pragma omp taskloop
        for (unsigned long long i = top; i > top - TRIP_COUNT; i--)
            hits[top - i]++;
#pragma omp taskloop
        for (unsigned long long i = top; i < top; i++)
            hits[0]++;
    }
    check_hits(hits, TRIP_COUNT, 4);
}

static void taskloop_waits_for_descendants_unless_nogroup(void)
{
    int passed = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp taskloop
        for (int i = 0; i < TRIP_COUNT; i++) {
#pragma omp task
            hits[i]++;
        }
        check_hits(hits, TRIP_COUNT, 1);
#pragma omp taskloop nogroup num_tasks(4)
        for (int i = 0; i < TRIP_COUNT; i++) {
            wait_until_count(&passed, 1);
            hits[i]++;
        }
        signal_counter(&passed);
#pragma omp taskwait
        check_hits(hits, TRIP_COUNT, 1);
    }
}

static void taskloop_tasks_run_concurrently(void)
{
    int started = 0;
    const int size = omp_get_max_threads();
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(1)
    for (int i = 0; i < size; i++) {
        signal_counter(&started);
        wait_until_count(&started, size);
    }
    CHECK_EQ(started, size);
}

static void reduce_in_taskgroups(void)
{
    int sum = 1000, histogram[3] = {0};
    long product = 3;
#pragma omp taskgroup task_reduction(+ : sum, histogram) task_reduction(* : product)
    {
        for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : sum)
            {
                sum++;
#pragma omp task in_reduction(+ : sum)
                sum++;
            }
        }
        int inner = 0;
#pragma omp taskgroup task_reduction(+ : inner)
        for (int i = 0; i < 12; i++) {
#pragma omp task in_reduction(+ : inner, histogram) in_reduction(* : product) if (i % 5 != 0)
            {
                inner += i;
                histogram[i % 3]++;
                product *= 2;
            }
        }
        CHECK_EQ(inner, 66);
    }
    CHECK_EQ(sum, 1020);
    CHECK_EQ(product, 3 << 12);
    check_hits(histogram, 3, 4);
}

static void taskgroups_reduce_over_their_descendants(void)
{
    reduce_in_taskgroups();
#pragma omp parallel
    reduce_in_taskgroups();
}

static void taskloops_reduce(void)
{
    volatile int zero = 0;
#pragma omp parallel
#pragma omp single
    {
        int own = 1, outer = 2;
#pragma omp taskloop reduction(+ : own) grainsize(3)
        for (int i = 1; i <= 100; i++)
            own += i;
#pragma omp taskloop reduction(+ : own)
        for (int i = 0; i < zero; i++)
            own++;
#pragma omp taskgroup task_reduction(+ : outer)
#pragma omp taskloop in_reduction(+ : outer) nogroup
        for (int i = 1; i <= 100; i++)
            outer += i;
        CHECK_EQ(own, 5051);
        CHECK_EQ(outer, 5052);
    }
}

static int total;

static void add_in_task(int amount)
{
#pragma omp task in_reduction(+ : total)
    total += amount;
}

static void reduce_in_worksharing_constructs(void)
{
#pragma omp for reduction(task, + : total) schedule(dynamic, 3)
    for (int i = 1; i <= 100; i++) {
        total += i;
#pragma omp task in_reduction(+ : total)
        total += i;
    }
#pragma omp for reduction(task, + : total) ordered
    for (unsigned long long i = 1; i <= 10; i++) {
#pragma omp ordered
        add_in_task(1);
    }
#pragma omp sections reduction(task, + : total)
    {
#pragma omp section
        add_in_task(20);
#pragma omp section
        total += 30;
    }
    CHECK_EQ(total, 10160);
}

static void regions_reduce_over_their_tasks(void)
{
    total = 0;
    reduce_in_worksharing_constructs();
    total = 0;
#pragma omp parallel
    reduce_in_worksharing_constructs();
    total = 0;
#pragma omp parallel reduction(task, + : total)
    {
        total++;
        add_in_task(2);
    }
    CHECK_EQ(total, 3 * omp_get_max_threads());
#if GCC_MAJOR >= 12
#pragma omp parallel
#pragma omp scope reduction(task, + : total)
    add_in_task(1);
    CHECK_EQ(total, 4 * omp_get_max_threads());
#else
    report_skipped_check("scope_task_reduction", "only GCC compiles a task reduction on scope");
#endif
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(grainsize_and_num_tasks_determine_the_partition),
        CASE(taskloop_bounds_at_the_limits_of_their_types),
        CASE(taskloop_waits_for_descendants_unless_nogroup),
        CASE(taskloop_tasks_run_concurrently),
        CASE(taskgroups_reduce_over_their_descendants),
        CASE(taskloops_reduce),
        CASE(regions_reduce_over_their_tasks),
    };
    return RUN_CASES(cases, argc, argv);
}

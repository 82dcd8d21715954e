/* Per-task overhead of each task construct, and its scaling with the task count. */
#include "harness.h"

#include <omp.h>
#include <stdlib.h>

constexpr int STEPS_PER_TASK = 10;

static long check_task_count(long expected)
{
    EXPECT_EQ(drain_work_counts(), expected);
    return expected;
}

static long compute_fibonacci(long n)
{
    if (n < 2)
        return n;
    long first = 0;
    long second = 0;
#pragma omp task shared(first)
    first = compute_fibonacci(n - 1);
#pragma omp task shared(second)
    second = compute_fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

static long run_recursive_tasks(long repeat_count, long threads_per_cpu)
{
    constexpr int DEPTH = 18;
    constexpr int EXPECTED_RESULT = 2584;
    constexpr int TASK_COUNT = 8360;
#pragma omp parallel num_threads((int)threads_per_cpu *omp_get_max_threads())
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++)
        EXPECT_EQ(compute_fibonacci(DEPTH), EXPECTED_RESULT);
    return repeat_count * TASK_COUNT;
}

static void create_tasks(long repeat_count, long count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = 0; i < count; i++) {
#pragma omp task
            work_count += run_work(STEPS_PER_TASK);
        }
#pragma omp taskwait
    }
}

static long run_one_producer(long repeat_count, long count)
{
#pragma omp parallel
#pragma omp single
    create_tasks(repeat_count, count);
    return check_task_count(repeat_count * count);
}

static long run_all_producers(long repeat_count, long count)
{
#pragma omp parallel
    create_tasks(repeat_count, count);
    return check_task_count(repeat_count * count * omp_get_max_threads());
}

static long run_undeferred_tasks(long repeat_count, long is_deferred)
{
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp task if (is_deferred)
        work_count++;
    }
    return check_task_count(repeat_count * omp_get_max_threads()) / omp_get_max_threads();
}

static long run_taskloop(long repeat_count, long count)
{
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp taskloop grainsize(1)
        for (long i = 0; i < count; i++)
            work_count += run_work(STEPS_PER_TASK);
    }
    return check_task_count(repeat_count * count);
}

static long run_wavefront(long repeat_count, long dimension)
{
    long *grid = allocate_zeroed((dimension + 1) * (dimension + 1), sizeof *grid);
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        grid[1] = repeat;
        for (long i = 1; i <= dimension; i++)
            for (long j = 1; j <= dimension; j++) {
                long *cell = &grid[i * (dimension + 1) + j];
                const long *above = cell - (dimension + 1);
                const long *left = cell - 1;
#pragma omp task depend(in : *above, *left) depend(out : *cell)
                *cell = 1 + (*above > *left ? *above : *left);
            }
#pragma omp taskwait
        EXPECT_EQ(grid[(dimension + 1) * (dimension + 1) - 1], repeat + 2 * dimension - 1);
    }
    free(grid);
    return repeat_count * dimension * dimension;
}

static long run_dependence_chain(long repeat_count, long length)
{
    long next = 0;
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = repeat * length; i < (repeat + 1) * length; i++) {
#pragma omp task depend(inout : next)
            next += next == i;
        }
#pragma omp taskwait
    }
    EXPECT_EQ(next, repeat_count * length);
    return next;
}

/* Each repetition creates one writer task and reader_count tasks that depend on it. */
static long run_fan_out(long repeat_count, long reader_count)
{
    long value = -1;
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp task depend(out : value)
        value = repeat;
        for (long i = 0; i < reader_count; i++) {
#pragma omp task depend(in : value)
            work_count += value == repeat;
        }
    }
    return check_task_count(repeat_count * reader_count) + repeat_count;
}

/* Creates a writer task for each of count addresses, then a reader task for each. */
static long run_distinct_addresses(long repeat_count, long count)
{
    long *slots = allocate_zeroed(count, sizeof *slots);
    for (long repeat = 1; repeat <= repeat_count; repeat++) {
#pragma omp parallel
#pragma omp single
        {
            for (long i = 0; i < count; i++) {
#pragma omp task depend(out : slots[i])
                slots[i] = repeat;
            }
            for (long i = 0; i < count; i++) {
#pragma omp task depend(in : slots[i])
                work_count += slots[i] == repeat;
            }
        }
    }
    free(slots);
    return 2 * check_task_count(repeat_count * count);
}

static long run_task_reduction(long repeat_count, long count)
{
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
        for (long i = 0; i < count; i++) {
#pragma omp task in_reduction(+ : sum)
            sum += i;
        }
        EXPECT_EQ(sum, sum_integers_below(count));
    }
    return repeat_count * count;
}

static long run_coarse_tasks(long repeat_count, long count)
{
    constexpr int STEP_COUNT = 5000;
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = 0; i < count; i++) {
#pragma omp task
            work_count += run_work(STEP_COUNT);
        }
#pragma omp taskwait
    }
    return check_task_count(repeat_count * count);
}

/* Each cell of a time step depends on three cells of the previous one. */
static long run_dependence_stencil(long repeat_count, long width)
{
    constexpr int STEP_COUNT = 10000;
    constexpr int TIME_STEP_COUNT = 8;
    constexpr int STRIDE = 8; /* a cache line per cell */
    long *cells = allocate_zeroed(2 * (width + 2) * STRIDE, sizeof *cells);
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long time = 0; time < TIME_STEP_COUNT; time++)
            for (long i = 1; i <= width; i++) {
                const long *source = &cells[(time % 2 * (width + 2) + i) * STRIDE];
                long *cell = &cells[((time + 1) % 2 * (width + 2) + i) * STRIDE];
#pragma omp task depend(in : source[-STRIDE], source[0], source[STRIDE]) depend(out : *cell)
                *cell = *source + run_work(STEP_COUNT);
            }
#pragma omp taskwait
    }
    for (long i = 1; i <= width; i++)
        EXPECT_EQ(cells[i * STRIDE], repeat_count * TIME_STEP_COUNT);
    free(cells);
    return repeat_count * TIME_STEP_COUNT * width;
}

static void create_tree(long leaf_count, long step_count)
{
    if (leaf_count == 1) {
        work_count += run_work(step_count);
        return;
    }
#pragma omp task
    create_tree(leaf_count / 2, step_count);
#pragma omp task
    create_tree(leaf_count - leaf_count / 2, step_count);
#pragma omp taskwait
}

static long run_coarse_tree(long repeat_count, long leaf_count)
{
    constexpr int STEP_COUNT = 2000;
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++)
        create_tree(leaf_count, STEP_COUNT);
    return check_task_count(repeat_count * leaf_count);
}

/* Every thread creates tree_count trees of four leaves, and then waits. */
static long run_shallow_trees(long repeat_count, long tree_count)
{
    constexpr int LEAF_COUNT = 4;
#pragma omp parallel
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = 0; i < tree_count; i++) {
#pragma omp task
            create_tree(LEAF_COUNT, 1);
        }
#pragma omp taskwait
    }
    return check_task_count(repeat_count * tree_count * LEAF_COUNT * omp_get_max_threads());
}

/* Just long enough that libgomp runs it on one thread of two. */
static long run_tiny_taskloop(long repeat_count, long count)
{
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp taskloop grainsize(1)
        for (long i = 0; i < count; i++)
            work_count++;
    }
    return check_task_count(repeat_count * count);
}

static long run_lock_array(long repeat_count, long count)
{
    omp_lock_t *locks = allocate_zeroed(count, sizeof *locks);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long acquired_count = 0;
        for (long i = 0; i < count; i++)
            omp_init_lock(&locks[i]);
        for (long i = 0; i < count; i++)
            acquired_count += omp_test_lock(&locks[i]) != 0;
        for (long i = 0; i < count; i++) {
            omp_unset_lock(&locks[i]);
            omp_destroy_lock(&locks[i]);
        }
        EXPECT_EQ(acquired_count, count);
    }
    free(locks);
    return repeat_count * count;
}

/* Returns the run time at 10 * row->size divided by the run time at row->size. */
static struct measurement measure_scaling(const struct row *row, double duration_s)
{
    struct measurement small = measure_body(row->body, row->size, duration_s / 2);
    struct measurement large = measure_body(row->body, 10 * row->size, duration_s / 2);
    return (struct measurement){10 * large.value / small.value, 0};
}

const struct row rows[] = {
    {"tasks", "task-recursive", run_recursive_tasks, 1, nullptr},
    {"tasks", "task-one-producer", run_one_producer, 1000, nullptr},
    {"tasks", "task-all-producers", run_all_producers, 1000, nullptr},
    {"tasks", "task-if0", run_undeferred_tasks, 0, nullptr},
    {"tasks", "taskloop", run_taskloop, 256, nullptr},
    {"tasks", "taskloop-short", run_taskloop, 32, nullptr},
    {"tasks", "taskloop-tiny", run_tiny_taskloop, 160, nullptr},
    {"tasks", "task-shallow-trees", run_shallow_trees, 100, nullptr},
    {"tasks", "depend-wavefront", run_wavefront, 32, nullptr},
    {"tasks", "depend-chain", run_dependence_chain, 1000, nullptr},
    {"tasks", "depend-fan", run_fan_out, 16, nullptr},
    {"tasks", "task-reduction", run_task_reduction, 256, nullptr},
    {"tasks", "task-5us", run_coarse_tasks, 1024, nullptr},
    {"tasks", "task-tree-2us", run_coarse_tree, 1024, nullptr},
    {"tasks", "depend-stencil-10us", run_dependence_stencil, 64, nullptr},
    {"oversubscribed", "oversubscribed-tasks", run_recursive_tasks, 4, nullptr},
    {"scaling", "scaling-tasks", run_one_producer, 10000, measure_scaling},
    {"scaling", "scaling-chain", run_dependence_chain, 5000, measure_scaling},
    {"scaling", "scaling-readers", run_fan_out, 5000, measure_scaling},
    {"scaling", "scaling-addresses", run_distinct_addresses, 2500, measure_scaling},
    {"scaling", "scaling-locks", run_lock_array, 10000, measure_scaling},
    {},
};

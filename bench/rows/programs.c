/* Small whole programs, timed per run. */
#include "harness.h"

#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void merge_halves(long *keys, long *scratch, long count)
{
    long half = count / 2;
    long left = 0;
    long right = half;
    for (long output_index = 0; output_index < count; output_index++) {
        bool from_left = right == count || (left < half && keys[left] <= keys[right]);
        scratch[output_index] = from_left ? keys[left++] : keys[right++];
    }
    memcpy(keys, scratch, (size_t)count * sizeof *keys);
}

static void merge_sort(long *keys, long *scratch, long count)
{
    constexpr int TASK_THRESHOLD = 128;
    long half = count / 2;
    if (count < 2)
        return;
    if (count < TASK_THRESHOLD) {
        merge_sort(keys, scratch, half);
        merge_sort(keys + half, scratch + half, count - half);
    } else {
#pragma omp task
        merge_sort(keys, scratch, half);
#pragma omp task
        merge_sort(keys + half, scratch + half, count - half);
#pragma omp taskwait
    }
    merge_halves(keys, scratch, count);
}

/* count is a power of two, so an odd multiplier permutes the keys. */
static long run_merge_sort(long repeat_count, long count)
{
    long *keys = allocate_zeroed(2 * count, sizeof *keys);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = 0; i < count; i++)
            keys[i] = (long)((uint32_t)i * 2654435761U % (uint32_t)count);
#pragma omp parallel
#pragma omp single
        merge_sort(keys, keys + count, count);
        long sorted_count = 0;
        for (long i = 0; i < count; i++)
            sorted_count += keys[i] == i;
        EXPECT_EQ(sorted_count, count);
    }
    free(keys);
    return repeat_count;
}

/* files, left and right mask the squares of this rank that are attacked along each direction. */
static void place_queens(unsigned board, unsigned files, unsigned left, unsigned right)
{
    work_count += files == board;
    for (unsigned free_squares = board & ~(files | left | right); free_squares;
         free_squares &= free_squares - 1) {
        unsigned queen = free_squares & -free_squares;
#pragma omp task
        place_queens(board, files | queen, (left | queen) << 1, (right | queen) >> 1);
    }
#pragma omp taskwait
}

static long run_nine_queens(long repeat_count, long solution_count)
{
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++)
        place_queens((1U << 9) - 1, 0, 0, 0);
    EXPECT_EQ(drain_work_counts(), repeat_count * solution_count);
    return repeat_count;
}

constexpr int TILE_SIZE = 16;
struct tile {
    double elements[TILE_SIZE][TILE_SIZE];
};

/* Solves X * transpose(diagonal) = tile in place, or factors the tile if it is the diagonal. */
static void solve_tile(struct tile *tile, const struct tile *diagonal)
{
    for (int i = 0; i < TILE_SIZE; i++)
        for (int j = 0; j < (tile == diagonal ? i + 1 : TILE_SIZE); j++) {
            double remainder = tile->elements[i][j];
            for (int k = 0; k < j; k++)
                remainder -= tile->elements[i][k] * diagonal->elements[j][k];
            tile->elements[i][j] =
                tile == diagonal && i == j ? sqrt(remainder) : remainder / diagonal->elements[j][j];
        }
}

static void subtract_product(struct tile *tile, const struct tile *left, const struct tile *right)
{
    for (int i = 0; i < TILE_SIZE; i++)
        for (int j = 0; j < TILE_SIZE; j++) {
            double product = 0;
            for (int k = 0; k < TILE_SIZE; k++)
                product += left->elements[i][k] * right->elements[j][k];
            tile->elements[i][j] -= product;
        }
}

static void factor_tiles(struct tile *matrix, long dimension)
{
    for (long k = 0; k < dimension; k++) {
        struct tile *diagonal = &matrix[k * dimension + k];
#pragma omp task depend(inout : *diagonal)
        solve_tile(diagonal, diagonal);
        for (long i = k + 1; i < dimension; i++) {
            struct tile *left = &matrix[i * dimension + k];
#pragma omp task depend(in : *diagonal) depend(inout : *left)
            solve_tile(left, diagonal);
            for (long j = k + 1; j <= i; j++) {
                const struct tile *right = &matrix[j * dimension + k];
                struct tile *tile = &matrix[i * dimension + j];
#pragma omp task depend(in : *left, *right) depend(inout : *tile)
                subtract_product(tile, left, right);
            }
        }
    }
}

static double *get_element(struct tile *matrix, long dimension, long i, long j)
{
    return &matrix[i / TILE_SIZE * dimension + j / TILE_SIZE]
                .elements[i % TILE_SIZE][j % TILE_SIZE];
}

/* The factor of the matrix min(i, j) + 1 is a triangle of ones, computed without rounding. */
static long run_cholesky(long repeat_count, long dimension)
{
    long order = dimension * TILE_SIZE;
    struct tile *matrix = allocate_zeroed(dimension * dimension, sizeof *matrix);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = 0; i < order; i++)
            for (long j = 0; j <= i; j++)
                *get_element(matrix, dimension, i, j) = (double)(j + 1);
#pragma omp parallel
#pragma omp single
        factor_tiles(matrix, dimension);
        long one_count = 0;
        for (long i = 0; i < order; i++)
            for (long j = 0; j <= i; j++)
                one_count += *get_element(matrix, dimension, i, j) == 1;
        EXPECT_EQ(one_count, sum_integers_below(order + 1));
    }
    free(matrix);
    return repeat_count;
}

/* Visits a tree of node_count nodes. Each subtree gets a random fraction of the remainder. */
static void visit_tree(uint32_t seed, uint32_t node_count)
{
    work_count += run_work(100);
    for (uint32_t remainder = node_count - 1; remainder > 0;) {
        seed = hash_integer(seed + remainder);
        uint32_t subtree_size = 1 + seed % remainder;
        remainder -= subtree_size;
#pragma omp task
        visit_tree(seed, subtree_size);
    }
}

static long run_unbalanced_tree(long repeat_count, long node_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel
#pragma omp single
        visit_tree(1, (uint32_t)node_count);
    }
    EXPECT_EQ(drain_work_counts(), repeat_count * node_count);
    return repeat_count;
}

/* Averaging the four neighbours in the field i * i + j * j adds exactly 1 at each step. */
static long run_stencil(long repeat_count, long dimension)
{
    constexpr int TIME_STEP_COUNT = 30;
    double *fields = allocate_zeroed(2 * dimension * dimension, sizeof *fields);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        for (long i = 0; i < dimension; i++)
            for (long j = 0; j < dimension; j++)
                fields[i * dimension + j] = (double)(i * i + j * j);
        for (long step = 0; step < TIME_STEP_COUNT; step++) {
            const double *source = fields + step % 2 * dimension * dimension;
            double *destination = fields + (step + 1) % 2 * dimension * dimension;
#pragma omp parallel for
            for (long i = 1; i < dimension - 1; i++)
                for (long index = i * dimension + 1; index < (i + 1) * dimension - 1; index++)
                    destination[index] = (source[index - dimension] + source[index + dimension] +
                                          source[index - 1] + source[index + 1]) /
                                         4;
        }
        long middle = dimension / 2; /* Out of range of the boundary values. */
        EXPECT_EQ((long)fields[middle * dimension + middle], 2 * middle * middle + TIME_STEP_COUNT);
    }
    free(fields);
    return repeat_count;
}

enum distribution : uint8_t { LARGEST_FIRST, TRIANGLE, CLUSTERED };
constexpr int IMBALANCED_LOOP_LENGTH = 1024;

static long get_step_count(long distribution, long i)
{
    if (distribution == LARGEST_FIRST)
        return 20 + 400000 / ((i + 3) * (i + 3)) * 9;
    if (distribution == TRIANGLE)
        return IMBALANCED_LOOP_LENGTH - i;
    return i >= 600 && i < 616 ? 50000 : 20;
}

static long run_imbalanced_dynamic(long repeat_count, long distribution)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for schedule(dynamic)
        for (long i = 0; i < IMBALANCED_LOOP_LENGTH; i++)
            work_count += run_work(get_step_count(distribution, i));
    }
    EXPECT_EQ(drain_work_counts(), repeat_count * IMBALANCED_LOOP_LENGTH);
    return repeat_count;
}

static long run_imbalanced_guided(long repeat_count, long distribution)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for schedule(guided)
        for (long i = 0; i < IMBALANCED_LOOP_LENGTH; i++)
            work_count += run_work(get_step_count(distribution, i));
    }
    EXPECT_EQ(drain_work_counts(), repeat_count * IMBALANCED_LOOP_LENGTH);
    return repeat_count;
}

static long run_imbalanced_taskloop(long repeat_count, long distribution)
{
#pragma omp parallel
#pragma omp single
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp taskloop grainsize(1)
        for (long i = 0; i < IMBALANCED_LOOP_LENGTH; i++)
            work_count += run_work(get_step_count(distribution, i));
    }
    EXPECT_EQ(drain_work_counts(), repeat_count * IMBALANCED_LOOP_LENGTH);
    return repeat_count;
}

/* Blocks are processed in parallel and written out in order. */
static long run_ordered_pipeline(long repeat_count, long block_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long written_count = 0;
#pragma omp parallel for ordered schedule(dynamic)
        for (long i = 0; i < block_count; i++) {
            long processed_count = run_work(5000);
#pragma omp ordered
            written_count += written_count == i ? processed_count : 0;
        }
        EXPECT_EQ(written_count, block_count);
    }
    return repeat_count;
}

/* A tenth of the work is done while holding a lock. */
static long run_locked_updates(long repeat_count, long update_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long completed_count = 0;
#pragma omp parallel for
        for (long i = 0; i < update_count; i++) {
            run_work(900);
#pragma omp critical
            completed_count += run_work(100);
        }
        EXPECT_EQ(completed_count, update_count);
    }
    return repeat_count;
}

/*
 * Models LAPACK on OpenBLAS: after a serial step, each thread packs a panel and spins until all
 * threads have packed one.
 */
static long run_lockstep(long repeat_count, long step_count)
{
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        atomic_long packed_count = 0;
        atomic_long consumed_count = 0;
        run_work(2 * step_count);
#pragma omp parallel
        {
            add_relaxed(&packed_count, run_work(step_count));
            while (load_relaxed(&packed_count) < omp_get_num_threads())
                continue;
            add_relaxed(&consumed_count, run_work(step_count));
            while (load_relaxed(&consumed_count) < omp_get_num_threads())
                continue;
        }
        EXPECT_EQ(load_relaxed(&consumed_count), omp_get_max_threads());
    }
    return repeat_count;
}

/* After each barrier, the workers spin until the primary thread has done a serial step. */
static long run_spin_after_barrier(long repeat_count, long threads_per_cpu)
{
    constexpr int STEP_COUNT = 20000;
    atomic_long completed_count = 0;
#pragma omp parallel num_threads((int)threads_per_cpu *omp_get_max_threads())
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp barrier
        if (omp_get_thread_num() == 0)
            add_relaxed(&completed_count, run_work(STEP_COUNT));
        while (load_relaxed(&completed_count) <= repeat)
            continue;
    }
    EXPECT_EQ(load_relaxed(&completed_count), repeat_count);
    return repeat_count;
}

const struct row rows[] = {
    {"programs", "sort", run_merge_sort, 1 << 16, nullptr},
    {"programs", "queens", run_nine_queens, 352, nullptr},
    {"programs", "cholesky", run_cholesky, 16, nullptr},
    {"programs", "unbalanced-tree", run_unbalanced_tree, 10000, nullptr},
    {"programs", "stencil", run_stencil, 64, nullptr},
    {"programs", "largest-first", run_imbalanced_dynamic, LARGEST_FIRST, nullptr},
    {"programs", "clustered", run_imbalanced_dynamic, CLUSTERED, nullptr},
    {"programs", "clustered-taskloop", run_imbalanced_taskloop, CLUSTERED, nullptr},
    {"programs", "triangle-guided", run_imbalanced_guided, TRIANGLE, nullptr},
    {"programs", "ordered-pipeline", run_ordered_pipeline, 128, nullptr},
    {"programs", "locked-updates", run_locked_updates, 1024, nullptr},
    {"programs", "lockstep", run_lockstep, 100000, nullptr},
    {"spinning", "spin-after-barrier", run_spin_after_barrier, 2, nullptr},
    {},
};

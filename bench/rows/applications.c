/* Whole programs with real data and no simulated work: two solvers, two graph loops and two
 * histograms. */
#include "harness.h"

#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

/* Compressed sparse rows: row i has the entries from offsets[i] to offsets[i + 1] - 1. */
struct sparse_matrix {
    int row_count;
    int *offsets;
    int *columns;
    double *values;
};

static struct sparse_matrix allocate_matrix(int row_count, int max_entry_count)
{
    return (struct sparse_matrix){
        row_count,
        allocate_zeroed(row_count + 1, sizeof(int)),
        allocate_zeroed(max_entry_count, sizeof(int)),
        allocate_zeroed(max_entry_count, sizeof(double)),
    };
}

/* An implicit time step of the heat equation on a square grid. */
static struct sparse_matrix create_heat_matrix(int dimension)
{
    struct sparse_matrix matrix = allocate_matrix(dimension * dimension, 5 * dimension * dimension);
    int entry_count = 0;
    for (int row = 0; row < matrix.row_count; row++) {
        int columns[] = {row - dimension, row % dimension > 0 ? row - 1 : -1, row,
                         (row + 1) % dimension > 0 ? row + 1 : -1, row + dimension};
        for (int i = 0; i < 5; i++) {
            if (columns[i] < 0 || columns[i] >= matrix.row_count)
                continue;
            matrix.columns[entry_count] = columns[i];
            matrix.values[entry_count++] = columns[i] == row ? 5 : -1;
        }
        matrix.offsets[row + 1] = entry_count;
    }
    return matrix;
}

static void multiply_matrix(const struct sparse_matrix *matrix, const double *vector,
                            double *product)
{
#pragma omp parallel for
    for (int row = 0; row < matrix->row_count; row++) {
        double sum = 0;
        for (int entry = matrix->offsets[row]; entry < matrix->offsets[row + 1]; entry++)
            sum += matrix->values[entry] * vector[matrix->columns[entry]];
        product[row] = sum;
    }
}

static double compute_dot_product(int length, const double *left, const double *right)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < length; i++)
        sum += left[i] * right[i];
    return sum;
}

/* target = scale * target + factor * addend */
static void add_scaled(int length, double scale, double *target, double factor,
                       const double *addend)
{
#pragma omp parallel for
    for (int i = 0; i < length; i++)
        target[i] = scale * target[i] + factor * addend[i];
}

/* Solves matrix * solution = 1 by conjugate gradients, with one region for each vector kernel. */
static long run_conjugate_gradients(long repeat_count, long dimension)
{
    constexpr int ITERATION_COUNT = 10;
    static struct sparse_matrix matrix;
    static double *vectors;
    if (!vectors) {
        matrix = create_heat_matrix((int)dimension);
        vectors = allocate_zeroed(4L * matrix.row_count, sizeof *vectors);
    }
    int length = matrix.row_count;
    double *solution = vectors;
    double *residual = solution + length;
    double *direction = residual + length;
    double *product = direction + length;
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for
        for (int i = 0; i < length; i++) {
            solution[i] = 0;
            residual[i] = direction[i] = 1;
        }
        double squared_norm = length;
        for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
            multiply_matrix(&matrix, direction, product);
            double step = squared_norm / compute_dot_product(length, direction, product);
            add_scaled(length, 1, solution, step, direction);
            add_scaled(length, 1, residual, -step, product);
            double previous_norm = squared_norm;
            squared_norm = compute_dot_product(length, residual, residual);
            add_scaled(length, squared_norm / previous_norm, direction, 1, residual);
        }
        EXPECT_EQ(squared_norm < 1e-5 * length, true);
        /* Far from the boundary, each row of the matrix sums to 1. */
        EXPECT_EQ(lround(100 * solution[(length + dimension) / 2]), 100);
    }
    return repeat_count;
}

/* Solves matrix * solution = 1 by Jacobi iteration, with a convergence test in each step. */
static long run_jacobi(long repeat_count, long dimension)
{
    constexpr double DIAGONAL = 5;
    constexpr double TOLERANCE = 0.01;
    static struct sparse_matrix matrix;
    static double *vectors;
    if (!vectors) {
        matrix = create_heat_matrix((int)dimension);
        vectors = allocate_zeroed(2L * matrix.row_count, sizeof *vectors);
    }
    int length = matrix.row_count;
    double *solution = vectors;
    double *product = solution + length;
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for
        for (int i = 0; i < length; i++)
            solution[i] = 0;
        int iteration_count = 0;
        for (double max_residual = 1; max_residual > TOLERANCE; iteration_count++) {
            multiply_matrix(&matrix, solution, product);
            max_residual = 0;
#pragma omp parallel for reduction(max : max_residual)
            for (int i = 0; i < length; i++) {
                double residual = 1 - product[i];
                solution[i] += residual / DIAGONAL;
                if (fabs(residual) > max_residual)
                    max_residual = fabs(residual);
            }
        }
        /* Far from the boundary, each step multiplies the residual by 0.8. */
        EXPECT_EQ(iteration_count, 22);
    }
    return repeat_count;
}

/* Each vertex lists its lower neighbours in increasing order. One vertex in k has about k. */
static struct sparse_matrix create_graph(int vertex_count)
{
    constexpr uint32_t MAX_DEGREE = 256;
    constexpr uint32_t MIN_DEGREE = 4;
    struct sparse_matrix graph = allocate_matrix(vertex_count, vertex_count * (int)MAX_DEGREE / 8);
    uint32_t state = 1;
    int edge_count = 0;
    for (int vertex = 0; vertex < vertex_count; vertex++) {
        state = hash_integer(state + 1);
        uint32_t degree = MIN_DEGREE + MAX_DEGREE / (1 + state % MAX_DEGREE);
        uint32_t max_gap = 1 + 2 * (uint32_t)vertex / degree;
        for (int neighbor = (int)(state % MIN_DEGREE); neighbor < vertex;) {
            graph.columns[edge_count++] = neighbor;
            state = hash_integer(state + 1);
            neighbor += 1 + (int)(state % max_gap);
        }
        graph.offsets[vertex + 1] = edge_count;
    }
    return graph;
}

static long count_vertex_triangles(const struct sparse_matrix *graph, int vertex)
{
    long count = 0;
    for (int edge = graph->offsets[vertex]; edge < graph->offsets[vertex + 1]; edge++) {
        int neighbor = graph->columns[edge];
        int left = graph->offsets[vertex];
        int right = graph->offsets[neighbor];
        while (left < edge && right < graph->offsets[neighbor + 1]) {
            int difference = graph->columns[left] - graph->columns[right];
            count += difference == 0;
            left += difference <= 0;
            right += difference >= 0;
        }
    }
    return count;
}

static long run_triangle_count(long repeat_count, long vertex_count)
{
    static struct sparse_matrix graph;
    static long expected_count;
    if (!graph.offsets) {
        graph = create_graph((int)vertex_count);
        for (int vertex = 0; vertex < graph.row_count; vertex++)
            expected_count += count_vertex_triangles(&graph, vertex);
    }
    for (long repeat = 0; repeat < repeat_count; repeat++) {
        long count = 0;
#pragma omp parallel for schedule(dynamic, 8) reduction(+ : count)
        for (int vertex = 0; vertex < graph.row_count; vertex++)
            count += count_vertex_triangles(&graph, vertex);
        EXPECT_EQ(count, expected_count);
    }
    return repeat_count;
}

static double compute_rank(const struct sparse_matrix *graph, const double *ranks, int vertex)
{
    constexpr double DAMPING = 0.85;
    double sum = 0;
    for (int edge = graph->offsets[vertex]; edge < graph->offsets[vertex + 1]; edge++)
        sum += graph->values[edge] * ranks[graph->columns[edge]];
    return 1 - DAMPING + DAMPING * sum;
}

/* Returns how much the ranks changed in the last iteration. */
static double iterate_page_rank(const struct sparse_matrix *graph, double *ranks, bool is_parallel)
{
    constexpr int ITERATION_COUNT = 12;
    double *next_ranks = ranks + graph->row_count;
    double change = 0;
#pragma omp parallel for if (is_parallel)
    for (int vertex = 0; vertex < graph->row_count; vertex++)
        ranks[vertex] = 1;
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        change = 0;
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : change) if (is_parallel)
        for (int vertex = 0; vertex < graph->row_count; vertex++) {
            next_ranks[vertex] = compute_rank(graph, ranks, vertex);
            change += fabs(next_ranks[vertex] - ranks[vertex]);
        }
        double *previous_ranks = ranks;
        ranks = next_ranks;
        next_ranks = previous_ranks;
    }
    return change;
}

static long run_page_rank(long repeat_count, long vertex_count)
{
    static struct sparse_matrix graph;
    static double *ranks;
    static double expected_change;
    if (!ranks) {
        graph = create_graph((int)vertex_count);
        int *out_degrees = allocate_zeroed(vertex_count, sizeof *out_degrees);
        for (int edge = 0; edge < graph.offsets[vertex_count]; edge++)
            out_degrees[graph.columns[edge]]++;
        for (int edge = 0; edge < graph.offsets[vertex_count]; edge++)
            graph.values[edge] = 1.0 / out_degrees[graph.columns[edge]];
        free(out_degrees);
        ranks = allocate_zeroed(2 * vertex_count, sizeof *ranks);
        expected_change = iterate_page_rank(&graph, ranks, false);
    }
    for (long repeat = 0; repeat < repeat_count; repeat++)
        EXPECT_EQ(lround(1e6 * iterate_page_rank(&graph, ranks, true) / expected_change),
                  1'000'000);
    return repeat_count;
}

constexpr int BIN_COUNT = 64;

/* A normally distributed value between 0 and 1: the mean of 12 uniform ones. */
static double draw_sample(uint32_t seed)
{
    double sum = 0;
    for (uint32_t i = 0; i < 12; i++)
        sum += hash_integer(12 * seed + i) / 0x1p32;
    return sum / 12;
}

/* Each bin has a lock, and accumulates a count and a sum. */
static long run_histogram(long repeat_count, long sample_count)
{
    static struct bin {
        alignas(64) omp_lock_t lock;
        long count;
        double sum;
    } bins[BIN_COUNT];
    for (int i = 0; i < BIN_COUNT; i++)
        omp_init_lock(&bins[i].lock);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for
        for (long i = 0; i < sample_count; i++) {
            double value = draw_sample((uint32_t)i);
            struct bin *bin = &bins[(int)(value * BIN_COUNT)];
            omp_set_lock(&bin->lock);
            bin->count++;
            bin->sum += value;
            omp_unset_lock(&bin->lock);
        }
    }
    long total_count = 0;
    for (int i = 0; i < BIN_COUNT; i++) {
        omp_destroy_lock(&bins[i].lock);
        total_count += bins[i].count;
        bins[i] = (struct bin){};
    }
    EXPECT_EQ(total_count, repeat_count * sample_count);
    return repeat_count;
}

/* Counts words whose frequencies follow Zipf's law, with one lock for each stripe of the table. */
static long run_word_count(long repeat_count, long word_count)
{
    constexpr int VOCABULARY_SIZE = 4096;
    constexpr int STRIPE_COUNT = 256;
    static omp_lock_t locks[STRIPE_COUNT];
    static long counts[VOCABULARY_SIZE];
    for (int i = 0; i < STRIPE_COUNT; i++)
        omp_init_lock(&locks[i]);
    for (long repeat = 0; repeat < repeat_count; repeat++) {
#pragma omp parallel for
        for (long i = 0; i < word_count; i++) {
            uint32_t word = (uint32_t)pow(VOCABULARY_SIZE, hash_integer((uint32_t)i) / 0x1p32);
            uint32_t index = hash_integer(word) % VOCABULARY_SIZE;
            omp_set_lock(&locks[index % STRIPE_COUNT]);
            counts[index]++;
            omp_unset_lock(&locks[index % STRIPE_COUNT]);
        }
    }
    long total_count = 0;
    for (int i = 0; i < VOCABULARY_SIZE; i++) {
        total_count += counts[i];
        counts[i] = 0;
    }
    for (int i = 0; i < STRIPE_COUNT; i++)
        omp_destroy_lock(&locks[i]);
    EXPECT_EQ(total_count, repeat_count * word_count);
    return repeat_count;
}

const struct row rows[] = {
    {"applications", "sparse-solver", run_conjugate_gradients, 128, nullptr},
    {"applications", "graph-triangles", run_triangle_count, 8192, nullptr},
    {"applications", "histogram", run_histogram, 4096, nullptr},
    {"applications", "jacobi-solver", run_jacobi, 96, nullptr},
    {"applications", "page-rank", run_page_rank, 8192, nullptr},
    {"applications", "word-count", run_word_count, 8192, nullptr},
    {},
};

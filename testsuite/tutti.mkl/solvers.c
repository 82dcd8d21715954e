/* LAPACK and PARDISO calls for which MKL's Intel threading layer uses the runtime. */
#include "check.h"

#include <math.h>
#include <mkl.h>

enum { ORDER = 600, SPARSE_ORDER = 20000 };

/* The matrix has 2 on its diagonal and -1 beside it, so its eigenvalues have a closed form. */
static void fill_matrix(double *matrix)
{
    for (int row = 0; row < ORDER; row++)
        for (int column = 0; column < ORDER; column++)
            matrix[row * ORDER + column] = row == column ? 2 : -(abs(row - column) == 1);
}

static void check_dense_solvers(void)
{
    static double matrix[ORDER * ORDER], left[ORDER * ORDER], right[ORDER * ORDER];
    double eigenvalues[ORDER], singular_values[ORDER];
    fill_matrix(matrix);
    CHECK_EQ(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', ORDER, matrix, ORDER, eigenvalues), 0);
    fill_matrix(matrix);
    CHECK_EQ(LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'A', ORDER, ORDER, matrix, ORDER, singular_values,
                            left, ORDER, right, ORDER),
             0);
    for (int i = 0; i < ORDER; i++) {
        const double expected = 2 - 2 * cos((i + 1) * M_PI / (ORDER + 1));
        CHECK(fabs(eigenvalues[i] - expected) < 1e-10);
        CHECK(fabs(singular_values[ORDER - 1 - i] - expected) < 1e-10);
    }
}

/* Each row of the system sums to its right-hand side, so every unknown is 1. */
static void check_sparse_solver(void)
{
    static MKL_INT row_starts[SPARSE_ORDER + 1], columns[3 * SPARSE_ORDER];
    static double values[3 * SPARSE_ORDER], sums[SPARSE_ORDER], solution[SPARSE_ORDER];
    int count = 0;
    for (int row = 0; row < SPARSE_ORDER; row++) {
        row_starts[row] = count + 1;
        for (int column = row - (row > 0); column <= row + 1 && column < SPARSE_ORDER; column++) {
            columns[count] = column + 1;
            sums[row] += values[count++] = column == row ? 4 : -1;
        }
    }
    row_starts[SPARSE_ORDER] = count + 1;
    void *handle[64] = {0};
    MKL_INT options[64] = {0}, one = 1, zero = 0, unsymmetric = 11, all_phases = 13,
            order = SPARSE_ORDER, error = -1;
    pardiso(handle, &one, &one, &unsymmetric, &all_phases, &order, values, row_starts, columns,
            NULL, &one, options, &zero, sums, solution, &error);
    CHECK_EQ(error, 0);
    for (int row = 0; row < SPARSE_ORDER; row++)
        CHECK(fabs(solution[row] - 1) < 1e-10);
}

int main(void)
{
    check_dense_solvers();
    check_sparse_solver();
}

/* The table for the rows in fortran.f90. */
#include "harness.h"

row_body_fn run_reduction, run_dynamic_loop, run_workshare, run_contended_lock, run_recursive_tasks;

const struct row rows[] = {
    {"fortran", "fortran-reduction", run_reduction, 64, nullptr},
    {"fortran", "fortran-dynamic", run_dynamic_loop, 1024, nullptr},
    {"fortran", "fortran-workshare", run_workshare, 1024, nullptr},
    {"fortran", "fortran-lock", run_contended_lock, 16, nullptr},
    {"fortran", "fortran-tasks", run_recursive_tasks, 4096, nullptr},
    {},
};

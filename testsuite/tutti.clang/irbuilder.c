/* The calls of LLVM's OpenMP IR builder, which Flang also uses.
   tutti-compilers: clang
   tutti-flags: -fopenmp-enable-irbuilder */
#include "check.h"

#include <omp.h>

enum { TRIP_COUNT = 100 };

static int hits[TRIP_COUNT];
static int singles, sections, masters, members, tasks, next;

static void run_loops(void)
{
#pragma omp for
    for (int i = 0; i < TRIP_COUNT; i++)
        hits[i]++;
#pragma omp for schedule(static, 7)
    for (int i = 0; i < TRIP_COUNT; i++)
        hits[i]++;
#pragma omp for schedule(dynamic, 3)
    for (long i = 0; i < TRIP_COUNT; i++)
        hits[i]++;
#pragma omp for schedule(guided)
    for (unsigned i = 0; i < TRIP_COUNT; i++)
        hits[i]++;
#pragma omp for schedule(runtime)
    for (int i = 0; i < TRIP_COUNT; i++)
        hits[i]++;
}

static void run_empty_loops(int trip_count)
{
#pragma omp for
    for (int i = 0; i < trip_count; i++)
        hits[0]++;
#pragma omp for schedule(dynamic)
    for (int i = 0; i < trip_count; i++)
        hits[0]++;
}

static void run_ordered(void)
{
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < TRIP_COUNT; i++) {
#pragma omp ordered
        hits[i] += next++ == i;
    }
}

static void run_blocks(void)
{
#pragma omp single
    singles++;
#pragma omp master
    masters++;
#pragma omp critical(members)
    members++;
#pragma omp barrier
}

static void run_sections(void)
{
#pragma omp sections
    {
#pragma omp section
        __atomic_fetch_add(&sections, 1, __ATOMIC_RELAXED);
#pragma omp section
        __atomic_fetch_add(&sections, 2, __ATOMIC_RELAXED);
    }
}

static void run_tasks(void)
{
#pragma omp task
    __atomic_fetch_add(&tasks, 1, __ATOMIC_RELAXED);
#pragma omp taskyield
#pragma omp taskwait
}

int main(void)
{
    const int size = omp_get_max_threads();
#pragma omp parallel
    {
        run_loops();
        run_empty_loops(0);
        run_ordered();
        run_blocks();
        run_sections();
        run_tasks();
    }
    for (int i = 0; i < TRIP_COUNT; i++)
        CHECK_EQ(hits[i], 6);
    CHECK(singles == 1 && masters == 1);
    /* The code of Clang 14's builder leaves after a thread's first section. */
    CHECK_EQ(sections, __clang_major__ == 14 && size == 1 ? 1 : 3);
    CHECK(members == size && tasks == size);
#pragma omp parallel if (size < 0) num_threads(2)
    members = omp_get_level() + omp_get_num_threads();
    CHECK_EQ(members, 2);
#pragma omp parallel if (size > 0)
    run_blocks();
    CHECK_EQ(members, 2 + size);
    return 0;
}

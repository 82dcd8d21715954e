/* Without an argument, executes race-free code that Archer does not model. Otherwise executes the
 * one race that the argument names, beside a construct that must not hide it. */
#include "check.h"

#include <omp.h>
#include <sched.h>
#include <string.h>

enum { SIDE_LENGTH = 24, ROUND_COUNT = 100 };

static long long grid[SIDE_LENGTH][SIDE_LENGTH];

static void doacross_orders_iterations(void)
{
#pragma omp parallel for ordered(2) schedule(static, 1)
    for (int row = 1; row < SIDE_LENGTH; row++)
        for (int column = 1; column < SIDE_LENGTH; column++) {
#pragma omp ordered depend(sink : row - 1, column) depend(sink : row, column - 1)
            grid[row][column] = grid[row - 1][column] + grid[row][column - 1] + 1;
#pragma omp ordered depend(source)
        }
    CHECK_EQ(grid[2][2], 5);
}

static void league_orders_its_teams(void)
{
    long long sum = 0;
    grid[0][0] = 1;
#pragma omp teams distribute parallel for num_teams(3) reduction(+ : sum)
    for (int row = 1; row < SIDE_LENGTH; row++)
        sum += grid[row][0] = grid[0][0];
    CHECK_EQ(sum + grid[SIDE_LENGTH - 1][0], SIDE_LENGTH);
}

/* The last thread to leave a construct clears or frees the runtime's memory for it. */
static void shared_buffers_are_not_races(void)
{
    static long long sum, total;
#pragma omp parallel
    {
        for (int round = 0; round < ROUND_COUNT; round++) {
#pragma omp for schedule(monotonic : dynamic) ordered nowait
            for (int row = 0; row < SIDE_LENGTH; row++)
                sched_yield();
        }
#pragma omp for reduction(task, + : total)
        for (int row = 0; row < SIDE_LENGTH; row++) {
#pragma omp task in_reduction(+ : total)
            total++;
        }
    }
#pragma omp parallel for reduction(inscan, + : sum)
    for (int row = 0; row < SIDE_LENGTH; row++) {
        sum++;
#pragma omp scan inclusive(sum)
        grid[row][0] = sum;
    }
    CHECK_EQ(grid[SIDE_LENGTH - 1][0], total);
}

/* A child that outlives its parent frees the parent's data, and an untied task may migrate. */
static void task_data_moves_between_threads(void)
{
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < ROUND_COUNT; round++) {
#pragma omp task untied firstprivate(round)
        {
            round++;
#pragma omp taskyield
            grid[round / SIDE_LENGTH][round % SIDE_LENGTH]++;
#pragma omp task
            sched_yield();
        }
    }
}

/* ThreadSanitizer can miss simultaneous accesses, so a relaxed counter serializes the two writes
 * without ordering them. */
static long long step_count;
static volatile long long racy_variable;

static void wait_for_step(int step)
{
    while (__atomic_load_n(&step_count, __ATOMIC_RELAXED) < step)
        sched_yield();
}

static void advance_step(void)
{
    __atomic_fetch_add(&step_count, 1, __ATOMIC_RELAXED);
}

static void race_between_teams(void)
{
#pragma omp teams num_teams(2)
    {
        wait_for_step(omp_get_team_num());
        racy_variable = 1;
        advance_step();
        wait_for_step(2);
    }
}

static void race_after_nowait(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            racy_variable = 1;
        wait_for_step(omp_get_thread_num());
#pragma omp for schedule(dynamic) nowait
        for (int row = 0; row < SIDE_LENGTH; row++)
            grid[row][0] = 0;
        if (omp_get_thread_num() == 1)
            racy_variable = 2;
        advance_step();
        wait_for_step(2);
    }
}

static void race_under_different_locks(void)
{
    omp_lock_t locks[2];
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
        wait_for_step(omp_get_thread_num());
        omp_set_lock(&locks[omp_get_thread_num()]);
        racy_variable = 1;
        omp_unset_lock(&locks[omp_get_thread_num()]);
        advance_step();
        wait_for_step(2);
    }
}

/* Iteration 1 needs iteration 0, but depends only on an iteration that does not exist. */
static void race_between_iterations(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1) num_threads(2)
    for (int index = 0; index < 2; index++) {
#pragma omp ordered depend(sink : index - 2)
        wait_for_step(index);
        racy_variable = 1;
#pragma omp ordered depend(source)
        advance_step();
        wait_for_step(2);
    }
}

static void race_between_readers(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int index = 0; index < 2; index++) {
#pragma omp task depend(in : racy_variable)
        {
            wait_for_step(index);
            racy_variable = 1;
            advance_step();
            wait_for_step(2);
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } races[] = {{"teams", race_between_teams},
                 {"nowait", race_after_nowait},
                 {"locks", race_under_different_locks},
                 {"iterations", race_between_iterations},
                 {"readers", race_between_readers}};
    for (size_t i = 0; argc > 1 && i < sizeof races / sizeof *races; i++)
        if (strcmp(argv[1], races[i].name) == 0)
            races[i].run();
    if (argc > 1)
        return 0;
    doacross_orders_iterations();
    league_orders_its_teams();
    shared_buffers_are_not_races();
    task_data_moves_between_threads();
    return 0;
}

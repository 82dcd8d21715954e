/* Direct calls of entry points that only older or newer GCCs emit, and loops too long to run.
   tutti-compilers: gcc */
#include "cases.h"
#include "empty-task.h"

#include <limits.h>
#include <stdint.h>

typedef void region_fn(void *);
typedef unsigned long long ull;
typedef void parallel_loop_start_fn(region_fn *, void *, unsigned, long, long, long, long);
typedef void parallel_loop_fn(region_fn *, void *, unsigned, long, long, long, long, unsigned);
typedef bool loop_start_fn(long, long, long, long, long *, long *);
typedef bool loop_next_fn(long *, long *);
typedef bool ull_loop_start_fn(bool, ull, ull, ull, ull, ull *, ull *);
typedef bool ull_loop_next_fn(ull *, ull *);

parallel_loop_start_fn GOMP_parallel_loop_static_start, GOMP_parallel_loop_dynamic_start,
    GOMP_parallel_loop_guided_start;
parallel_loop_fn GOMP_parallel_loop_static, GOMP_parallel_loop_dynamic, GOMP_parallel_loop_guided;
loop_start_fn GOMP_loop_static_start, GOMP_loop_dynamic_start, GOMP_loop_guided_start;
loop_next_fn GOMP_loop_static_next, GOMP_loop_dynamic_next, GOMP_loop_guided_next,
    GOMP_loop_runtime_next;
ull_loop_start_fn GOMP_loop_ull_static_start, GOMP_loop_ull_dynamic_start,
    GOMP_loop_ull_guided_start;
ull_loop_next_fn GOMP_loop_ull_static_next, GOMP_loop_ull_dynamic_next, GOMP_loop_ull_guided_next;
void GOMP_parallel_start(region_fn *, void *, unsigned);
void GOMP_parallel_end(void);
void GOMP_parallel_loop_runtime_start(region_fn *, void *, unsigned, long, long, long);
void GOMP_parallel_sections_start(region_fn *, void *, unsigned, unsigned);
unsigned GOMP_sections_next(void);
void GOMP_sections_end_nowait(void);
void GOMP_loop_end_nowait(void);
void GOMP_task(region_fn *, void *, void (*)(void *, void *), long, long, bool, unsigned, void **,
               int, void *);
void GOMP_taskwait_depend_nowait(void **);

static struct schedule {
    parallel_loop_start_fn *begin;
    parallel_loop_fn *run;
    loop_start_fn *first;
    loop_next_fn *next;
    ull_loop_start_fn *ull_first;
    ull_loop_next_fn *ull_next;
} schedules[] = {
#define SCHEDULE(kind)                                                                             \
    {GOMP_parallel_loop_##kind##_start, GOMP_parallel_loop_##kind,    GOMP_loop_##kind##_start,    \
     GOMP_loop_##kind##_next,           GOMP_loop_ull_##kind##_start, GOMP_loop_ull_##kind##_next}
    SCHEDULE(static), SCHEDULE(dynamic), SCHEDULE(guided)};

enum { TRIP_COUNT = 50 };

static int hits[MAX_TEAM_SIZE];

static void count_member(void *unused)
{
    (void)unused;
#pragma omp task
    increment_relaxed(&hits[0]);
#pragma omp barrier
    CHECK_EQ(load_relaxed(&hits[0]), omp_get_num_threads());
}

static void start_inner_team(void *unused)
{
    (void)unused;
    if (omp_get_thread_num() == 1) {
        GOMP_parallel_start(count_member, NULL, 3);
        CHECK_EQ(omp_get_level(), 2);
        count_member(NULL);
        GOMP_parallel_end();
        CHECK_EQ(omp_get_thread_num(), 1);
    }
}

static void gcc4_regions_start_and_end_in_two_calls(void)
{
    GOMP_parallel_start(count_member, NULL, 0);
    count_member(NULL);
    GOMP_parallel_end();
    check_hits(hits, 1, omp_get_max_threads());
    omp_set_max_active_levels(2);
    GOMP_parallel_start(start_inner_team, NULL, 2);
    start_inner_team(NULL);
    GOMP_parallel_end();
    omp_set_max_active_levels(1);
    check_hits(hits, 1, 3);
}

static void run_chunks(void *schedule)
{
    long begin, end;
    while (((struct schedule *)schedule)->next(&begin, &end))
        for (long i = begin; i < end; i += 2)
            hits[i / 2]++;
    GOMP_loop_end_nowait();
}

static void run_sections(void *unused)
{
    (void)unused;
    for (unsigned section; (section = GOMP_sections_next()) != 0;)
        hits[section - 1]++;
    GOMP_sections_end_nowait();
}

static void gcc4_combined_constructs(void)
{
    for (int i = 0; i < LENGTH(schedules); i++) {
        schedules[i].begin(run_chunks, &schedules[i], 0, 0, 2 * TRIP_COUNT, 2, 3);
        run_chunks(&schedules[i]);
        GOMP_parallel_end();
        schedules[i].run(run_chunks, &schedules[i], 0, 0, 2 * TRIP_COUNT, 2, 3, 0);
        check_hits(hits, TRIP_COUNT, 2);
    }
    struct schedule runtime = {.next = GOMP_loop_runtime_next};
    GOMP_parallel_loop_runtime_start(run_chunks, &runtime, 0, 0, 2 * TRIP_COUNT, 2);
    run_chunks(&runtime);
    GOMP_parallel_end();
    GOMP_parallel_sections_start(run_sections, NULL, 0, TRIP_COUNT);
    run_sections(NULL);
    GOMP_parallel_end();
    check_hits(hits, TRIP_COUNT, 2);
}

/* Chunks that tile a loop have lengths that add up to its length. */
static void chunks_tile_the_whole_range_of_a_type(void)
{
    for (int i = 0; i < LENGTH(schedules); i++) {
        const struct schedule *kind = &schedules[i];
        unsigned long up = 0, down = 0;
        ull ull_up = 0, ull_down = 0;
#pragma omp parallel reduction(+ : up, down, ull_up, ull_down)
        {
            long from, to;
            ull start, end;
            bool has_chunk = kind->first(LONG_MIN, LONG_MAX, 1, LONG_MAX / 5, &from, &to);
            for (; has_chunk; has_chunk = kind->next(&from, &to)) {
                CHECK(from < to);
                up += (unsigned long)to - (unsigned long)from;
            }
            GOMP_loop_end_nowait();
            has_chunk = kind->first(LONG_MAX, LONG_MIN, -1, LONG_MAX, &from, &to);
            for (; has_chunk; has_chunk = kind->next(&from, &to)) {
                CHECK(from > to);
                down += (unsigned long)from - (unsigned long)to;
            }
            GOMP_loop_end_nowait();
            has_chunk = kind->ull_first(true, 0, ULLONG_MAX, 1, ULLONG_MAX / 7 - 1, &start, &end);
            for (; has_chunk; has_chunk = kind->ull_next(&start, &end)) {
                CHECK(start < end);
                ull_up += end - start;
            }
            GOMP_loop_end_nowait();
            has_chunk = kind->ull_first(false, ULLONG_MAX, 0, -1ULL, ULLONG_MAX, &start, &end);
            for (; has_chunk; has_chunk = kind->ull_next(&start, &end)) {
                CHECK(start > end);
                ull_down += start - end;
            }
            GOMP_loop_end_nowait();
        }
        CHECK(up == ULONG_MAX && down == ULONG_MAX);
        CHECK(ull_up == ULLONG_MAX && ull_down == ULLONG_MAX);
    }
}

enum { FLAG_DEPEND = 8, KIND_INOUTSET = 5 };

#define WORD(number) ((void *)(uintptr_t)(number))

/* A list is: 0, its length, how many are out, mutexinoutset and in, those addresses, and then
   pointers to depend objects. */
static void create_dependent_task(region_fn *body, void **list)
{
    GOMP_task(body, NULL, NULL, 0, 1, true, FLAG_DEPEND, list, 0, NULL);
}

static void check_cells(void *unused)
{
    (void)unused;
    check_hits(hits, 8, 1);
}

static void null_address_means_all_memory(void)
{
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 8; i++) {
#pragma omp task depend(inout : hits[i])
            hits[i]++;
        }
        create_dependent_task(check_cells, (void *[]){NULL, WORD(1), WORD(1), NULL, NULL, NULL});
    }
}

static int set, set_reads;

static void wait_for_other_set_task(void *unused)
{
    (void)unused;
    const int expected_count = 2 * set_reads + 2;
    signal_counter(&set);
    wait_until_count(&set, expected_count);
}

static void depend_object_of_type_5_is_inoutset(void)
{
    void *object[] = {&set, WORD(KIND_INOUTSET)};
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int round = 0; round < 10; round++) {
        for (int task_index = 0; task_index < 2; task_index++)
            create_dependent_task(wait_for_other_set_task,
                                  (void *[]){NULL, WORD(1), NULL, NULL, NULL, object});
#pragma omp task depend(in : set)
        CHECK_EQ(set, 2 * ++set_reads);
    }
}

static void join_by_call(int *source, int *link)
{
    GOMP_taskwait_depend_nowait((void *[]){WORD(2), WORD(1), link, source});
}

static void taskwait_depend_nowait_is_an_empty_task(void)
{
    check_joins_without_waiting(join_by_call);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(gcc4_regions_start_and_end_in_two_calls),
        CASE(gcc4_combined_constructs),
        CASE(chunks_tile_the_whole_range_of_a_type),
        CASE(null_address_means_all_memory),
        CASE(depend_object_of_type_5_is_inoutset),
        CASE(taskwait_depend_nowait_is_an_empty_task),
    };
    return RUN_CASES(cases, argc, argv);
}

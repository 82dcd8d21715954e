/* The interface between the benchmark rows and the harness that measures them. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdatomic.h>
#include <stdint.h>

struct measurement {
    double value;
    double cpu_time; /* Of all threads, in the unit of value; 0 if not applicable. */
};

/* Runs a construct repeat_count times, checks the result and returns the operation count. */
typedef long row_body_fn(long repeat_count, long size);

struct row {
    const char *group;
    const char *name;
    row_body_fn *body;
    long size;
    /* If non-null, replaces the default measurement: the time per operation of body. */
    struct measurement (*measure)(const struct row *row, double duration_s);
};

/* Each file in rows/ defines this table, terminated by a row whose name is null. */
extern const struct row rows[];

/* argv[0] of this process. */
extern const char *program_path;

#define EXPECT_EQ(actual, expected) expect_equal(actual, expected, #actual, __FILE__, __LINE__)
void expect_equal(long long actual, long long expected, const char *expression, const char *file,
                  int line);

/* Returns the nanoseconds per operation of body, measured for duration_s after a warm-up. */
struct measurement measure_body(row_body_fn *body, long size, double duration_s);

/* Runs step_count steps of four cycles (about 1 ns) on thread-local data. Returns 1. */
long run_work(long step_count);

double get_time_ns();
void sleep_ns(long duration_ns);

/* Exits the process if the allocation fails. */
void *allocate_zeroed(long count, long size);

/* 0 + 1 + ... + (count - 1) */
static inline long long sum_integers_below(long long count)
{
    return count * (count - 1) / 2;
}

static inline uint32_t hash_integer(uint32_t value)
{
    value = (value ^ (value >> 16)) * 2654435761U;
    value = (value ^ (value >> 13)) * 2246822519U;
    return value ^ (value >> 16);
}

static inline void add_relaxed(atomic_long *counter, long increment)
{
    atomic_fetch_add_explicit(counter, increment, memory_order_relaxed);
}

static inline long load_relaxed(atomic_long *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

/* Completed work items. Thread-local, so that result checks share no cache line. */
extern thread_local long work_count;

/* Returns the sum of work_count over a team of the default size, and resets it in each thread. */
long drain_work_counts();

#endif

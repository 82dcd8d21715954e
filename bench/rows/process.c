/* Per-process overhead of the runtime: start-up time and resident memory. */
#define _GNU_SOURCE
#include "harness.h"

#include <omp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int LARGE_TEAM_SIZE = 64;
constexpr int MAX_SAMPLE_COUNT = 4096;

static double convert_timeval_to_ns(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

/* Runs the build of first_region.c whose path is program_path, a hyphen and suffix. */
static struct measurement measure_process(const char *suffix, long with_region)
{
    char path[4096];
    char argument[] = "region";
    char *arguments[] = {path, with_region ? argument : nullptr, nullptr};
    snprintf(path, sizeof path, "%s-%s", program_path, suffix);
    pid_t child;
    int status;
    struct rusage usage;
    double start = get_time_ns();
    EXPECT_EQ(posix_spawn(&child, path, nullptr, nullptr, arguments, environ), 0);
    EXPECT_EQ(wait4(child, &status, 0, &usage), child);
    double elapsed_ns = get_time_ns() - start;
    EXPECT_EQ(status, 0);
    return (struct measurement){elapsed_ns, convert_timeval_to_ns(usage.ru_utime) +
                                                convert_timeval_to_ns(usage.ru_stime)};
}

static int compare_measurements(const void *left, const void *right)
{
    double difference =
        ((const struct measurement *)left)->value - ((const struct measurement *)right)->value;
    return (difference > 0) - (difference < 0);
}

/* Returns the median difference in run time between the OpenMP and non-OpenMP builds. */
static struct measurement measure_startup_overhead(const struct row *row, double duration_s)
{
    static struct measurement overhead[MAX_SAMPLE_COUNT];
    size_t count = 0;
    for (double end = get_time_ns() + duration_s * 1e9;
         count < MAX_SAMPLE_COUNT && get_time_ns() < end; count++) {
        struct measurement plain = measure_process("plain", row->size);
        struct measurement openmp = measure_process("openmp", row->size);
        overhead[count] =
            (struct measurement){openmp.value - plain.value, openmp.cpu_time - plain.cpu_time};
    }
    qsort(overhead, count, sizeof *overhead, compare_measurements);
    return overhead[count / 2];
}

/* Times a process's first row->size regions, without distributing the workers over the CPUs. */
static struct measurement measure_new_team(const struct row *row, double)
{
    double start = get_time_ns();
    for (long repeat = 0; repeat < row->size; repeat++) {
#pragma omp parallel
        work_count++;
    }
    double elapsed_ns = get_time_ns() - start;
    EXPECT_EQ(drain_work_counts(), row->size * omp_get_max_threads());
    return (struct measurement){elapsed_ns / (double)row->size, 0};
}

/* smaps_rollup has exact page counts; those of statm and getrusage are approximate. */
static double read_anonymous_bytes()
{
    static const char label[] = "Anonymous:";
    char line[256];
    double kibibytes = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    EXPECT_EQ(file != nullptr, 1);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, sizeof label - 1) == 0)
            kibibytes = strtod(line + sizeof label - 1, nullptr);
    fclose(file);
    return kibibytes * 1024;
}

static double read_memory_after_region(int thread_count)
{
    atomic_long arrival_count = 0;
#pragma omp parallel num_threads(thread_count)
    add_relaxed(&arrival_count, 1);
    EXPECT_EQ(load_relaxed(&arrival_count), thread_count);
    return read_anonymous_bytes();
}

/* A barrier for thread_count callers that is not a task scheduling point. */
static void wait_for_all_threads(atomic_long *arrival_count, long thread_count)
{
    add_relaxed(arrival_count, 1);
    while (load_relaxed(arrival_count) < thread_count)
        sleep_ns(1000000);
}

/* Reads the memory use while all callers are blocked here. Returns it to one, and 0 to the rest. */
static double read_memory_at_barrier(atomic_long counters[3], long thread_count)
{
    wait_for_all_threads(&counters[0], thread_count);
    double bytes = atomic_fetch_add_explicit(&counters[1], 1, memory_order_relaxed) == 0
                       ? read_anonymous_bytes()
                       : 0;
    wait_for_all_threads(&counters[2], thread_count);
    return bytes;
}

static struct measurement measure_thread_memory(const struct row *row, double)
{
    double initial_bytes = read_memory_after_region(2);
    return (struct measurement){
        (read_memory_after_region(2 + (int)row->size) - initial_bytes) / (double)row->size, 0};
}

/* Measures an active inner team of two threads, including its additional worker. */
static struct measurement measure_team_memory(const struct row *row, double)
{
    atomic_long counters[3] = {};
    omp_set_max_active_levels(2);
    double overhead = -read_memory_after_region((int)row->size);
#pragma omp parallel num_threads((int)row->size) reduction(+ : overhead)
#pragma omp parallel num_threads(2) reduction(+ : overhead)
    overhead += read_memory_at_barrier(counters, 2 * row->size);
    return (struct measurement){overhead / (double)row->size, 0};
}

/* Runtimes limit each thread's queue, so LARGE_TEAM_SIZE threads queue row->size tasks each. */
static struct measurement measure_task_memory(const struct row *row, double)
{
    atomic_long counters[3] = {};
    long queued_count = 0;
    double overhead = -read_memory_after_region(LARGE_TEAM_SIZE);
#pragma omp parallel num_threads(LARGE_TEAM_SIZE) reduction(+ : overhead, queued_count)
    {
        for (long i = 0; i < row->size; i++) {
#pragma omp task
            work_count++;
        }
        queued_count += row->size - work_count;
        overhead += read_memory_at_barrier(counters, LARGE_TEAM_SIZE);
    }
    omp_set_num_threads(LARGE_TEAM_SIZE);
    EXPECT_EQ(drain_work_counts(), LARGE_TEAM_SIZE * row->size);
    EXPECT_EQ(queued_count > 0, 1);
    return (struct measurement){overhead / (double)queued_count, 0};
}

const struct row rows[] = {
    {"startup", "first-region", nullptr, 1, measure_startup_overhead},
    {"services", "load", nullptr, 0, measure_startup_overhead},
    {"services", "new-team", nullptr, 200, measure_new_team},
    {"memory", "memory-thread", nullptr, LARGE_TEAM_SIZE, measure_thread_memory},
    {"memory", "memory-team", nullptr, LARGE_TEAM_SIZE, measure_team_memory},
    {"memory", "memory-task", nullptr, 48, measure_task_memory},
    {},
};

/* Lists the rows of one program, or measures one of them and prints name=value lines. */
#define _GNU_SOURCE
#include "harness.h"
#include "simulator/guest.h"

#include <dirent.h>
#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Keeps a batch's operation count within a 32-bit long. */
constexpr int MAX_BATCH_OPERATIONS = 1 << 24;

const char *program_path;
thread_local long work_count;

void expect_equal(long long actual, long long expected, const char *expression, const char *file,
                  int line)
{
    if (actual == expected)
        return;
    fprintf(stderr, "incorrect result: %s is %lld, expected %lld (%s:%d)\n", expression, actual,
            expected, file, line);
    _Exit(EXIT_FAILURE);
}

long run_work(long step_count)
{
    if (simulate_work) {
        simulate_work(step_count);
        return 1;
    }
    /* A data dependence between calls stops the processor from overlapping short ones. */
    static thread_local volatile uint32_t state;
    uint32_t value = state;
    for (long step = 0; step < step_count; step++)
        value = (value * 2654435761U) ^ (uint32_t)step;
    state = value;
    return 1;
}

static double read_clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

double get_time_ns()
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

void sleep_ns(long duration_ns)
{
    struct timespec time = {duration_ns / 1000000000, duration_ns % 1000000000};
    nanosleep(&time, nullptr);
}

void *allocate_zeroed(long count, long size)
{
    void *memory = calloc((size_t)count, (size_t)size);
    if (!memory) {
        perror("calloc");
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

long drain_work_counts()
{
    long sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        sum += work_count;
        work_count = 0;
    }
    return sum;
}

/* Runs batches for duration_ns. Doubles *repeat_count after a batch shorter than 1/20 of that. */
static struct measurement run_batches(row_body_fn *body, long size, double duration_ns,
                                      long *repeat_count)
{
    double operation_count = 0;
    double cpu_start = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    double start = get_time_ns();
    double end = start;
    do {
        double batch_start = end;
        long batch_operation_count = body(*repeat_count, size);
        operation_count += (double)batch_operation_count;
        end = get_time_ns();
        if (end - batch_start < duration_ns / 20 && batch_operation_count < MAX_BATCH_OPERATIONS)
            *repeat_count *= 2;
    } while (end - start < duration_ns);
    double cpu_time = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    return (struct measurement){(end - start) / operation_count, cpu_time / operation_count};
}

/*
 * The kernel may leave a new worker on its creator's CPU for longer than a sample. Distributes the
 * threads round-robin over the CPUs once, and restores their affinity masks.
 */
static void distribute_threads()
{
    DIR *task_directory = opendir("/proc/self/task");
    if (!task_directory)
        return;
    size_t cpu = (size_t)sched_getcpu();
    for (struct dirent *entry; (entry = readdir(task_directory));) {
        pid_t thread = (pid_t)strtol(entry->d_name, nullptr, 10);
        cpu_set_t original_mask;
        cpu_set_t single_cpu_mask;
        if (thread == 0 || sched_getaffinity(thread, sizeof original_mask, &original_mask) != 0)
            continue;
        while (!CPU_ISSET(cpu % CPU_SETSIZE, &original_mask))
            cpu++;
        CPU_ZERO(&single_cpu_mask);
        CPU_SET(cpu % CPU_SETSIZE, &single_cpu_mask);
        cpu++;
        sched_setaffinity(thread, sizeof single_cpu_mask, &single_cpu_mask);
        sched_setaffinity(thread, sizeof original_mask, &original_mask);
    }
    closedir(task_directory);
}

struct measurement measure_body(row_body_fn *body, long size, double duration_s)
{
    long repeat_count = 1;
    body(repeat_count, size);
    distribute_threads();
    run_batches(body, size, duration_s * 1e9 / 3, &repeat_count);
    return run_batches(body, size, duration_s * 1e9, &repeat_count);
}

static struct measurement measure_fixed_count(const struct row *row, long repeat_count)
{
    double start = get_time_ns();
    long operation_count = row->body(repeat_count, row->size);
    double elapsed_ns = get_time_ns() - start;
    printf("operations=%ld\n", operation_count);
    return (struct measurement){elapsed_ns / (double)operation_count, 0};
}

struct batch {
    double operation_count;
    double elapsed_ns;
    double miss_count;
};

/* Returns the amounts by which a batch of repeat_count repetitions exceeds base. */
static struct batch simulate_batch(const struct row *row, long repeat_count, struct batch base)
{
    long start_miss_count = get_simulated_miss_count();
    double start = get_time_ns();
    long operation_count = row->body(repeat_count, row->size);
    double elapsed_ns = get_time_ns() - start;
    long miss_count = get_simulated_miss_count() - start_miss_count;
    return (struct batch){(double)operation_count - base.operation_count,
                          elapsed_ns - base.elapsed_ns, (double)miss_count - base.miss_count};
}

/*
 * The simulator is deterministic, so few repetitions are enough. Subtracting a batch of one
 * removes the body's fixed cost, which is negligible only if that batch is very long.
 */
static struct measurement measure_simulated(const struct row *row, double duration_s)
{
    double duration_ns = duration_s * 1e9;
    /* The workers spin while the others are created. */
    set_coarse_pauses(true);
#pragma omp parallel
    run_work(0);
    set_coarse_pauses(false);
    row->body(1, row->size);
    struct batch base = simulate_batch(row, 1, (struct batch){});
    struct batch batch = base;
    if (base.elapsed_ns < 10 * duration_ns) {
        /* A runtime may still be allocating. Subtracting that would understate its time. */
        batch = simulate_batch(row, 1, (struct batch){});
        if (batch.elapsed_ns < base.elapsed_ns)
            base = batch;
        /* One repetition of a contended loop can vary by half. */
        double extra_count = 3 + duration_ns / base.elapsed_ns;
        while ((batch = simulate_batch(row, 1 + (long)extra_count, base)).elapsed_ns <
               duration_ns / 2)
            extra_count *= batch.elapsed_ns > duration_ns / 8 ? duration_ns / batch.elapsed_ns : 8;
    }
    printf("misses=%g\ntotal_ns=%g\n", fmax(batch.miss_count, 0) / batch.operation_count,
           get_time_ns());
    return (struct measurement){batch.elapsed_ns / batch.operation_count, 0};
}

static void print_measurement(struct measurement measurement)
{
    Dl_info library;
    if (dladdr(dlsym(RTLD_DEFAULT, "omp_get_max_threads"), &library))
        printf("library=%s\n", library.dli_fname);
    printf("value=%g\ncpu_time=%g\n", measurement.value, measurement.cpu_time);
}

static int print_usage()
{
    fprintf(stderr, "usage: %s [ROW [SECONDS | -n REPEATS]]\nWith no argument, lists the rows.\n",
            program_path);
    return 2;
}

int main(int argc, char **argv)
{
    program_path = argv[0];
    const struct row *row = rows;
    if (argc == 1) {
        for (; row->name; row++)
            printf("%s %s\n", row->group, row->name);
        return 0;
    }
    while (row->name && strcmp(row->name, argv[1]) != 0)
        row++;
    double duration_or_count = argc > 2 ? strtod(argv[argc - 1], nullptr) : 1;
    if (!row->name || !(duration_or_count > 0))
        return print_usage();
    if (argc == 4 && strcmp(argv[2], "-n") == 0 && row->body && duration_or_count >= 1)
        print_measurement(measure_fixed_count(row, (long)duration_or_count));
    else if (argc > 3)
        return print_usage();
    else if (simulate_work && row->body)
        print_measurement(measure_simulated(row, duration_or_count));
    else if (row->measure)
        print_measurement(row->measure(row, duration_or_count));
    else
        print_measurement(measure_body(row->body, row->size, duration_or_count));
    if (simulate_work) {
        /* A runtime's destructor may join its threads, which the simulator does not model. */
        fflush(stdout);
        _Exit(EXIT_SUCCESS);
    }
    return 0;
}

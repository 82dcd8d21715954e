/* Eight scaling faults in one program. The drivers find each fault's line by its comment. Work is
 * measured in CPU time, so that each fault keeps its cause on a loaded machine. */
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum { INCREMENT_COUNT = 8000000, ROUND_LENGTH = 50000, MAX_THREAD_COUNT = 8 };

static volatile long sink;
static cpu_set_t allowed_cpus;

static double get_cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void compute(double duration_ms)
{
    for (double end = get_cpu_ms() + duration_ms; get_cpu_ms() < end;)
        continue;
}

/* Binds the calling thread to the allowed CPU of this index, modulo their number. */
static void bind_thread(int index)
{
    int cpu = -1;
    for (index %= CPU_COUNT(&allowed_cpus); index >= 0; index -= !!CPU_ISSET(cpu, &allowed_cpus))
        cpu++;
    cpu_set_t mask = {};
    CPU_SET(cpu, &mask);
    sched_setaffinity(0, sizeof mask, &mask);
}

static void run_imbalanced_loop(void)
{
#pragma omp parallel
    {
        compute(1);
#pragma omp for schedule(static) /* imbalance */
        for (int i = 0; i < 60; i++)
            compute(i < 15 ? 4 : 0.1);
        compute(1);
    }
}

static void contend_for_critical(void)
{
#pragma omp parallel for
    for (int i = 0; i < 60; i++) {
#pragma omp critical /* contention */
        compute(1);
    }
}

static void create_small_tasks(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 400000; i++) {
#pragma omp task /* small_tasks */
        sink = 1;
    }
}

static void claim_small_chunks(void)
{
    long sum = 0;
#pragma omp parallel
    {
        compute(1);
#pragma omp for schedule(dynamic, 1) reduction(+ : sum) /* small_chunks */
        for (int i = 0; i < 6000000; i++)
            sum += i;
    }
    sink = sum;
}

__attribute__((noinline)) static void run_serial_phase(void)
{
    unsigned long state = 1;
    // clang-format off
    for (int i = 0; i < 40000000; i++) state = state * state + 3; /* serial */
    // clang-format on
    sink = (long)state;
}

/* The threads advance in rounds, so that they overlap even if one is preempted. */
static void share_cache_line(void)
{
    static _Alignas(64) _Atomic long counters[MAX_THREAD_COUNT];
#pragma omp parallel /* work_inflation */
    {
        int index = omp_get_thread_num();
        int thread_count = omp_get_num_threads();
        for (long done = 0; done < INCREMENT_COUNT / thread_count; done += ROUND_LENGTH) {
            while (counters[(index + 1) % thread_count] < done)
                continue;
            for (int i = 0; i < ROUND_LENGTH; i++)
                counters[index]++;
        }
    }
}

static void run_dependence_chain(void)
{
#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < 30; i++) {
#pragma omp task depend(inout : sink) /* dependence_chain */
            compute(2);
        }
#pragma omp taskwait
    }
}

static void share_one_cpu(void)
{
#pragma omp parallel
    bind_thread(0);
#pragma omp parallel for /* shared_cpu */
    for (int i = 0; i < 60; i++)
        compute(1);
}

int main(void)
{
    if (omp_get_max_threads() > MAX_THREAD_COUNT ||
        sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) != 0)
        return EXIT_FAILURE;
#pragma omp parallel
    bind_thread(omp_get_thread_num());
    run_imbalanced_loop();
    contend_for_critical();
    create_small_tasks();
    claim_small_chunks();
    run_serial_phase();
    share_cache_line();
    run_dependence_chain();
    share_one_cpu();
    return EXIT_SUCCESS;
}

/* Runs a balanced baseline region, then the performance fault that argv[1] names. The drivers find
 * each fault's line by its comment. Work is usleep, so the ranking does not depend on CPU load. */
#include <omp.h>
#include <string.h>
#include <unistd.h>

enum { THREAD_COUNT = 4, US_PER_MS = 1000 };

static omp_lock_t lock;
static volatile int sink;

static void run_baseline(void)
{
#pragma omp parallel num_threads(THREAD_COUNT) /* baseline */
    {
        usleep(20 * US_PER_MS);
#pragma omp critical
        sink++;
#pragma omp task /* last in its region */
        usleep(US_PER_MS);
    }
}

static void run_imbalanced_loop(void)
{
    run_baseline();

#pragma omp parallel for schedule(static) num_threads(THREAD_COUNT) /* imbalance */
    for (int i = 0; i < THREAD_COUNT; i++)
        usleep(i == 1 ? 200 * US_PER_MS : US_PER_MS);
    run_baseline();
}

static void contend_for_lock(void)
{
    omp_init_lock(&lock);
#pragma omp parallel for num_threads(THREAD_COUNT)
    for (int i = 0; i < 40; i++) {
        omp_set_lock(&lock); /* lock */
        usleep(5 * US_PER_MS);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

static void contend_for_critical(void)
{
#pragma omp parallel for num_threads(THREAD_COUNT)
    for (int i = 0; i < 40; i++) {
#pragma omp critical(contended) /* critical */
        usleep(5 * US_PER_MS);
    }
}

static void create_small_tasks(void)
{
#pragma omp parallel num_threads(THREAD_COUNT)
#pragma omp single
    for (int i = 0; i < 1000000; i++) {
        if (i % 250000 == 0) {
#pragma omp task
            usleep(100);
        }

#pragma omp task /* tasks */
        sink = 1;
    }
}

static void delay_barrier(void)
{
#pragma omp parallel num_threads(THREAD_COUNT)
    for (int round = 0; round < THREAD_COUNT; round++) {
        /* Over the whole region, every thread works as long as the others. */
        usleep(omp_get_thread_num() == round ? 50 * US_PER_MS : 0);
#pragma omp barrier /* barrier */
        sink = 1;
    }
}

static void wait_for_slow_child(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        {
            sink = -1;
            usleep(100 * US_PER_MS);
        }
        while (sink != -1) /* until the other thread has stolen the task */
            usleep(100);
#pragma omp taskwait /* taskwait */
        sink = 1;
    }
}

/* With no variables to share, an optimizing compiler tail-calls the runtime. */
__attribute__((noinline)) static void run_small_region(void)
{
#pragma omp parallel num_threads(2) /* regions */
    sink = 1;
}

/* Executes often enough to be flagged as too small, but with work above the thresholds. */
static void run_large_constructs(void)
{
    for (int i = 0; i < 200; i++) {
#pragma omp parallel num_threads(2)
        {
            usleep(50);
#pragma omp task
            usleep(50);
        }
    }
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    run_baseline();
    if (strcmp(fault, "imbalance") == 0)
        run_imbalanced_loop();
    if (strcmp(fault, "lock") == 0)
        contend_for_lock();
    if (strcmp(fault, "critical") == 0)
        contend_for_critical();
    if (strcmp(fault, "tasks") == 0)
        create_small_tasks();
    if (strcmp(fault, "barrier") == 0)
        delay_barrier();
    if (strcmp(fault, "taskwait") == 0)
        wait_for_slow_child();
    for (int i = 0; strcmp(fault, "regions") == 0 && i < 20000; i++)
        run_small_region();
    if (strcmp(fault, "large") == 0)
        run_large_constructs();
    if (strcmp(fault, "serial") == 0)
        usleep(300 * US_PER_MS);
    return 0;
}

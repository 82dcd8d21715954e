/* In each function, only the construct under test orders the memory accesses. With a command-line
 * argument, the program also executes a data race. */
#include "check.h"

#include <omp.h>
#include <sched.h>

enum { ELEMENT_COUNT = 16, TASK_COUNT = 2000 };

static int elements[ELEMENT_COUNT], total;

static void write_elements(void)
{
#pragma omp for schedule(static)
    for (int i = 0; i < ELEMENT_COUNT; i++)
        elements[i] = i;
}

static void check_elements(void)
{
    int sum = 0;
    for (int i = 0; i < ELEMENT_COUNT; i++)
        sum += elements[i];
    CHECK_EQ(sum, ELEMENT_COUNT * (ELEMENT_COUNT - 1) / 2);
}

static void barriers_order_accesses(void)
{
#pragma omp parallel
    {
        write_elements();
        check_elements();
#pragma omp barrier
#pragma omp for schedule(dynamic)
        for (int i = 0; i < ELEMENT_COUNT; i++)
            elements[i] = i;
        check_elements();
#pragma omp barrier
#pragma omp sections
        {
            elements[0] = 0;
#pragma omp section
            elements[1] = 1;
        }
        check_elements();
    }
    elements[0] = 0;
#pragma omp parallel
#pragma omp parallel num_threads(2)
    check_elements();
}

static void single_orders_accesses(void)
{
#pragma omp parallel
    {
        int copy = 0;
#pragma omp single
        total = 1;
        CHECK_EQ(total, 1);
#pragma omp single copyprivate(copy)
        copy = 2;
        CHECK_EQ(copy, 2);
#pragma omp master
        total = 3;
#pragma omp barrier
        CHECK_EQ(total, 3);
    }
}

static void mutexes_order_accesses(void)
{
    omp_lock_t lock;
    omp_nest_lock_t nest_lock;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    long double ordered_sum = 0;
#pragma omp parallel
    {
#pragma omp atomic
        total++;
#pragma omp critical
        elements[0]++;
#pragma omp critical(named)
        elements[1]++;
        omp_set_lock(&lock);
        elements[2]++;
        omp_unset_lock(&lock);
        while (!omp_test_nest_lock(&nest_lock))
            continue;
        omp_set_nest_lock(&nest_lock);
        omp_unset_nest_lock(&nest_lock);
        elements[3]++;
        omp_unset_nest_lock(&nest_lock);
#pragma omp for ordered schedule(dynamic) nowait
        for (int i = 0; i < ELEMENT_COUNT; i++) {
#pragma omp ordered
            ordered_sum += i;
        }
    }
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest_lock);
}

static void reductions_order_accesses(void)
{
    int sum = 0, maximum = 0;
#pragma omp parallel reduction(+ : sum)
    sum++;
#pragma omp parallel
    {
#pragma omp for reduction(+ : sum) reduction(max : maximum)
        for (int i = 0; i < ELEMENT_COUNT; i++)
            sum += maximum = i;
        CHECK_EQ(maximum, ELEMENT_COUNT - 1);
#pragma omp barrier
#pragma omp for reduction(+ : sum) nowait
        for (int i = 0; i < ELEMENT_COUNT; i++)
            sum += i;
    }
    total = sum;
}

static void task_synchronization_orders_accesses(void)
{
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < ELEMENT_COUNT; round++) {
        total = 0;
#pragma omp task
        total++;
#pragma omp taskwait
#pragma omp taskgroup
#pragma omp task
#pragma omp task
        total++;
#pragma omp taskloop
        for (int i = 0; i < ELEMENT_COUNT; i++)
            elements[i] = i;
        check_elements();
#pragma omp task depend(out : total)
        total++;
        for (int i = 0; i < 2; i++) {
#pragma omp task depend(mutexinoutset : total)
            total++;
        }
#pragma omp task depend(in : total) depend(out : elements[0])
        elements[0] = total;
#pragma omp task depend(inout : elements[0]) if (0)
        elements[0]++;
#pragma omp task depend(out : total)
        total++;
#pragma omp taskwait depend(in : total)
        CHECK_EQ(total, elements[0]);
#pragma omp taskwait
    }
}

static void task_reductions_order_accesses(void)
{
    int sum = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskloop reduction(+ : sum) grainsize(1)
    for (int i = 0; i < ELEMENT_COUNT; i++) {
        sum++;
        sched_yield();
    }
#pragma omp parallel reduction(task, + : sum)
    for (int i = 0; i < ELEMENT_COUNT; i++) {
#pragma omp task in_reduction(+ : sum)
        {
            sum++;
            sched_yield();
        }
    }
    total = sum;
}

static void fulfill_event_orders_accesses(void)
{
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) depend(out : total)
        elements[0]++;
#pragma omp task
        {
            elements[1]++;
            omp_fulfill_event(event);
        }
#pragma omp task depend(in : total)
        total = elements[0] + elements[1];
    }
}

/* The runtime may reuse one task's memory for the private data of another, and no OpenMP event
 * orders the two. */
static void task_memory_reuse_is_not_a_race(void)
{
    static int run_counts[TASK_COUNT];
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < TASK_COUNT; i++) {
#pragma omp task firstprivate(i)
        run_counts[i]++;
        if (i % ELEMENT_COUNT == 0)
            sched_yield();
    }
    for (int i = 0; i < TASK_COUNT; i++)
        CHECK_EQ(run_counts[i], 1);
}

/* ThreadSanitizer can miss simultaneous accesses, so a relaxed counter serializes them without
 * adding a happens-before edge. Each variable fills 8 bytes, because ThreadSanitizer keeps only a
 * few accesses per 8 bytes. */
static void inject_race(void)
{
    static long long write_count;
    static volatile long long racy_variable;
#pragma omp parallel num_threads(2)
    {
        const int thread_num = omp_get_thread_num();
        while (__atomic_load_n(&write_count, __ATOMIC_RELAXED) < thread_num)
            sched_yield();
        racy_variable = thread_num;
        __atomic_fetch_add(&write_count, 1, __ATOMIC_RELAXED);
        while (__atomic_load_n(&write_count, __ATOMIC_RELAXED) < 2)
            sched_yield();
    }
    CHECK_EQ(racy_variable, 1);
}

int main(int argc, char **argv)
{
    (void)argv;
    barriers_order_accesses();
    single_orders_accesses();
    mutexes_order_accesses();
    reductions_order_accesses();
    task_synchronization_orders_accesses();
    task_reductions_order_accesses();
    fulfill_event_orders_accesses();
    task_memory_reuse_is_not_a_race();
    if (argc > 1)
        inject_race();
    return 0;
}

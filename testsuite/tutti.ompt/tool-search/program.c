/* Several threads initialize the runtime concurrently, and then one region runs. */
#include "check.h"

#include <omp.h>
#include <pthread.h>

enum { THREAD_COUNT = 4 };

static pthread_barrier_t start_barrier;
static omp_lock_t lock;

static void *make_first_call(void *unused)
{
    pthread_barrier_wait(&start_barrier);
    omp_set_lock(&lock);
    omp_unset_lock(&lock);
    return unused;
}

int main(void)
{
    pthread_t threads[THREAD_COUNT];
    pthread_barrier_init(&start_barrier, NULL, THREAD_COUNT);
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, make_first_call, NULL), 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
#pragma omp parallel num_threads(2)
    CHECK_EQ(omp_get_num_threads(), 2);
    return 0;
}

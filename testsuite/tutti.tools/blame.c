/* Worksharing constructs at which a team waits. The driver finds each line by its comment. */
#include <omp.h>
#include <unistd.h>

enum { LONG_US = 30000 };

static inline void sleep_if(int condition)
{
    usleep(condition ? LONG_US : 10);
}

__attribute__((noinline)) static void run_orphaned_loop(int count)
{
#pragma omp for /* orphaned */
    for (int i = 0; i < count; i++)
        sleep_if(i == 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    int count = argc + 1;
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) /* dynamic */
        for (int i = 0; i < count; i++)
            sleep_if(i == 0);
#pragma omp single /* first single */
        sleep_if(1);
#pragma omp single /* second single */
        {
            sleep_if(1);
        }
#pragma omp single nowait
        sleep_if(0);
#pragma omp for /* static */
        for (int i = 0; i < count; i++) {
            sleep_if(i == 0);
        }
        sleep_if(omp_get_thread_num());
#pragma omp barrier /* barrier */
        run_orphaned_loop(count);
#pragma omp for /* last loop */
        for (int i = 0; i < count; i++)
            sleep_if(i == 1);
    }
#pragma omp parallel num_threads(2)
    {
        sleep_if(0);
#pragma omp single /* last single */
        sleep_if(1);
    }
#pragma omp parallel num_threads(2) /* after a loop */
    {
#pragma omp for
        for (int i = 0; i < count; i++)
            sleep_if(0);
        sleep_if(omp_get_thread_num());
    }
    return 0;
}

/* A parallel region with a lock, a loop and tasks. Prints the size of its team, and
 * the default schedule, which shows which version of omp_get_schedule was bound. */
#include "check.h"

#include <omp.h>

static const char *get_schedule_name(omp_sched_t kind)
{
    const unsigned base_kind = (unsigned)kind & 0xffU;
    if (base_kind == omp_sched_static)
        return "static";
    return base_kind == omp_sched_dynamic ? "dynamic" : "another schedule";
}

int main(void)
{
    omp_nest_lock_t lock;
    int member_count = 0, task_count = 0, total = 0;
    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(3)
    {
        omp_set_nest_lock(&lock);
        member_count++;
        omp_unset_nest_lock(&lock);
#pragma omp for schedule(dynamic) reduction(+ : total)
        for (int i = 1; i <= 100; i++)
            total += i;
#pragma omp task depend(inout : task_count)
#pragma omp critical
        task_count++;
    }
    omp_destroy_nest_lock(&lock);
    CHECK_EQ(total, 5050);
    CHECK_EQ(task_count, member_count);

    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    printf("team of %d, %s by default\n", member_count, get_schedule_name(kind));
    return 0;
}

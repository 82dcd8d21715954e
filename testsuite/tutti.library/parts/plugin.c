/* A plugin for parts/load-plugins.c. Its functions access the runtime that it is bound to. */
#include <omp.h>

void set_team_size(int thread_count);
int measure_team_size(void);

void set_team_size(int thread_count)
{
    omp_set_num_threads(thread_count);
}

int measure_team_size(void)
{
    int team_size = 0;
#pragma omp parallel reduction(+ : team_size)
    team_size++;
    return team_size;
}

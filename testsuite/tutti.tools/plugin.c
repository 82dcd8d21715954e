/* A library with one region. NAME sets the source file name in its debug information. */
#ifndef NAME
#define NAME "plugin.c"
#endif

int get_team_size(void);

#line 100 NAME
int get_team_size(void)
{
    int thread_count = 0;
#pragma omp parallel num_threads(2) reduction(+ : thread_count) /* line 103 */
    thread_count++;
    return thread_count;
}

/* Runs one parallel region if argc > 1. Compiled both with and without OpenMP. */
int main(int argc, char **)
{
    if (argc == 1)
        return 0;
    int thread_count = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : thread_count)
#endif
    thread_count++;
    return thread_count < 1;
}

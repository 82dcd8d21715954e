/* Sums in parallel, and prints the result. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
    int sum = 0;
#pragma omp parallel num_threads(4) reduction(+ : sum)
    sum += omp_get_thread_num() + 1;
    printf("sum %d\n", sum);
    return 0;
}

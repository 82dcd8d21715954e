/* Gives an image to a test that has only data constructs. */
void run_empty_region(volatile int value)
{
#pragma omp target
    value++;
}

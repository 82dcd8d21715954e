/* Target regions and device numbers under libomptarget. */
#include "check.h"

#include <omp.h>

int main(void)
{
    int sum = 0, is_on_host = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(sum)
    for (int i = 0; i < 100; i++)
        sum += i;
#pragma omp target nowait map(is_on_host)
    is_on_host = omp_is_initial_device();
#pragma omp taskwait
    CHECK_EQ(sum, 4950);
    CHECK_EQ(is_on_host, 0);
    CHECK(omp_get_num_devices() > 0);
    CHECK_EQ(omp_get_initial_device(), omp_get_num_devices());
    CHECK_EQ(omp_pause_resource(omp_pause_soft, omp_get_initial_device()), 0);
}

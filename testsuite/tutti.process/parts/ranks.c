/* Each MPI rank's team uses exactly the CPUs that the launcher assigned to the rank. */
#define _GNU_SOURCE
#include "../child.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    const cpu_set_t assigned_mask = get_cpu_mask();
    int thread_support, rank_count;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    CHECK_EQ(rank_count, 2);
    CHECK(omp_get_max_threads() <= CPU_COUNT(&assigned_mask));
    cpu_set_t used_mask, shared_mask;
    CPU_ZERO(&used_mask);
#pragma omp parallel num_threads(omp_get_max_threads() + 2)
    {
        const cpu_set_t thread_mask = get_cpu_mask();
#pragma omp critical
        CPU_OR(&used_mask, &used_mask, &thread_mask);
    }
    CHECK(CPU_EQUAL(&used_mask, &assigned_mask));
    MPI_Allreduce(&used_mask, &shared_mask, sizeof used_mask, MPI_BYTE, MPI_BAND, MPI_COMM_WORLD);
    CHECK_EQ(CPU_COUNT(&shared_mask), 0);
    return MPI_Finalize();
}

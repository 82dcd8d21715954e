/* kmp_set_defaults changes only the settings in its argument.
   tutti-teams: 3
   tutti-compilers: clang
   tutti-timeout: 30
   tutti-output: \Atutti: OMP_NUM_THREADS='none' is not [^\n]*; using 5\n
   tutti-output: \A[^\n]*\ntutti: KMP_AFFINITY can[^\n]*\n\Z */
#include "check.h"

#include <omp.h>

int main(void)
{
    omp_set_dynamic(1);
    omp_set_num_teams(7);
    kmp_set_blocktime(9);
    kmp_set_defaults("OMP_NUM_THREADS=5,2|| OMP_STACKSIZE = 3m |UNKNOWN=1|OMP_DYNAMIC");
    CHECK_EQ(omp_get_max_threads(), 5);
    CHECK(omp_get_max_active_levels() > 1);
    CHECK_EQ(kmp_get_stacksize_s(), 3 << 20);
    CHECK_EQ(omp_get_dynamic(), 1);
    CHECK_EQ(omp_get_max_teams(), 7);
    CHECK_EQ(kmp_get_blocktime(), 9);

    kmp_set_defaults("OMP_NUM_THREADS=5");
    CHECK_EQ(omp_get_max_active_levels(), 1);
    omp_set_num_threads(4);
    kmp_set_defaults("OMP_NUM_THREADS=none|OMP_NUM_THREADS_DEV=8");
    CHECK_EQ(omp_get_max_threads(), 4);

    kmp_set_defaults("KMP_AFFINITY=compact");
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_false);
    omp_set_dynamic(0);
#pragma omp parallel
    CHECK_EQ(omp_get_num_threads(), 4);

    /* This loop times out if the runtime accumulates the assignments. */
    for (int i = 0; i < 20000; i++)
        kmp_set_defaults("KMP_BLOCKTIME=1|KMP_BLOCKTIME=2");
    CHECK_EQ(kmp_get_blocktime(), 2);
    return 0;
}

/* Runs one region. Built with MemorySanitizer. */
#include "check.h"

#include <omp.h>

int main(void)
{
    int member_count = 0, team_size = 0;
#pragma omp parallel num_threads(3)
#pragma omp critical
    {
        member_count++;
        team_size = omp_get_num_threads();
    }
    CHECK_EQ(member_count, team_size);
    return 0;
}

/* A program that is its own tool. The runtime finds it only if the linker has exported it. */
#include "check.h"

static int start_count;

void *ompt_start_tool(unsigned omp_version, const char *runtime_version);

void *ompt_start_tool(unsigned omp_version, const char *runtime_version)
{
    CHECK(omp_version > 0 && runtime_version);
    start_count++;
    return NULL;
}

int main(void)
{
#pragma omp parallel num_threads(2)
    CHECK_EQ(start_count, 1);
    return 0;
}

/* Prints the CPU quota of the fixture tree whose root is argv[1]. */
#include "check.h"
#include "port/cgroup.h"

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    printf("quota=%u\n", (unsigned)kmp_cgroup_read_cpu_quota(argv[1]));
    return 0;
}

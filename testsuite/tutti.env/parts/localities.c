/* Prints "cache/socket" for each CPU of the hexadecimal mask argv[2], from the fixture tree whose
   root is argv[1]. */
#include "check.h"
#include "port/cpu_groups.h"

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    unsigned long bits[] = {strtoul(argv[2], NULL, 16), 0};
    struct kmp_locality_table table = kmp_cpu_groups_read(argv[1], (struct kmp_mask){bits, 2});
    printf("localities:");
    for (uint32_t cpu = 0; cpu < table.cpu_count; cpu++)
        if (bits[0] >> cpu & 1)
            printf(" %d/%d", table.localities[cpu].cache, table.localities[cpu].socket);
    puts("");
    return 0;
}

/* The implementation of machine.h for builds without hwloc: the topology is unknown. */
#include "place/machine.h"

bool kmp_machine_preload(void)
{
    return false;
}

struct kmp_topology kmp_machine_read_topology(void)
{
    return (struct kmp_topology){};
}

bool kmp_machine_can_bind_memory(enum kmp_memory_kind /* kind */)
{
    return false;
}

void kmp_machine_bind_memory(void * /* pages */, size_t /* size */, enum kmp_memory_kind /* kind */,
                             enum kmp_partition /* partition */)
{
}

uint32_t kmp_machine_count_nodes(enum kmp_memory_kind /* kind */)
{
    return 0;
}

void kmp_machine_bind_to_node(void * /* pages */, size_t /* size */,
                              enum kmp_memory_kind /* kind */, uint32_t /* node_index */)
{
}

/* The implementation of machine.h with hwloc. The library is loaded with dlopen at the first query
 * and is never unloaded. hwloc's inline helpers would need it at link time, so this file traverses
 * the object tree directly.
 *
 * No lock is held while loading, because a library constructor, which holds the loader's lock, may
 * call the runtime. Each thread that finds `published_machine` null loads its own machine, and one
 * compare-and-swap publishes the first. A published machine is constant. */
#include "place/machine.h"

#include "base/heap.h"
#include "base/message.h"
#include "port/port.h"

#include <dlfcn.h>
#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if HWLOC_API_VERSION >= 0x20400
#define CPU_KIND_FUNCTIONS(X) X(cpukinds_get_by_cpuset) X(cpukinds_get_info)
#else
#define CPU_KIND_FUNCTIONS(X)
#endif

#define HWLOC_FUNCTIONS(X)                                                                         \
    CPU_KIND_FUNCTIONS(X)                                                                          \
    X(topology_init)                                                                               \
    X(topology_destroy)                                                                            \
    X(bitmap_free)                                                                                 \
    X(topology_set_flags)                                                                          \
    X(topology_load)                                                                               \
    X(topology_is_thissystem)                                                                      \
    X(get_type_depth)                                                                              \
    X(get_nbobjs_by_depth)                                                                         \
    X(get_obj_by_depth)                                                                            \
    X(obj_type_is_dcache)                                                                          \
    X(bitmap_alloc)                                                                                \
    X(bitmap_isset)                                                                                \
    X(bitmap_set)                                                                                  \
    X(set_area_membind)

#define DECLARE(name) typeof(hwloc_##name) *(name);
struct hwloc_functions {
    HWLOC_FUNCTIONS(DECLARE)
};

/* The NUMA nodes with one kind of memory. */
struct node_group {
    hwloc_obj_t *nodes;
    uint32_t count;
    hwloc_nodeset_t nodeset;
};

struct machine {
    struct hwloc_functions hwloc;
    hwloc_topology_t topology; /* nullptr when hwloc failed */
    struct node_group groups[KMP_MEMORY_LARGE_CAPACITY + 1];
    uint32_t node_count;
};

static const struct machine *_Atomic published_machine;

static bool open_library(struct hwloc_functions *hwloc)
{
    void *library = dlopen(KMP_HWLOC_SONAME, RTLD_LAZY | RTLD_LOCAL);
    bool is_complete = library != nullptr;
#define RESOLVE(name)                                                                              \
    is_complete =                                                                                  \
        is_complete && (hwloc->name = (typeof(hwloc->name))dlsym(library, "hwloc_" #name));
    HWLOC_FUNCTIONS(RESOLVE)
    return is_complete;
}

static enum kmp_memory_kind get_memory_kind(const struct hwloc_obj *node)
{
    const char *subtype = node->subtype ? node->subtype : "";
    if (strcmp(subtype, "HBM") == 0 || strcmp(subtype, "MCDRAM") == 0)
        return KMP_MEMORY_HIGH_BANDWIDTH;
    if (strstr(subtype, "NVM") || strstr(subtype, "CXL"))
        return KMP_MEMORY_LARGE_CAPACITY;
    return KMP_MEMORY_DEFAULT;
}

static void group_nodes_by_kind(struct machine *machine)
{
    const struct hwloc_functions *hwloc = &machine->hwloc;
    machine->node_count = hwloc->get_nbobjs_by_depth(machine->topology, HWLOC_TYPE_DEPTH_NUMANODE);
    for (uint32_t i = 0; i < machine->node_count; i++) {
        hwloc_obj_t node = hwloc->get_obj_by_depth(machine->topology, HWLOC_TYPE_DEPTH_NUMANODE, i);
        if (node->subtype && strcmp(node->subtype, "GPUMemory") == 0)
            continue;
        struct node_group *group = &machine->groups[get_memory_kind(node)];
        if (!group->nodes) {
            group->nodes = kmp_heap_allocate_zeroed(machine->node_count, sizeof(hwloc_obj_t));
            group->nodeset = hwloc->bitmap_alloc();
        }
        if (group->nodeset && hwloc->bitmap_set(group->nodeset, node->os_index) == 0)
            group->nodes[group->count++] = node;
    }
}

static struct machine *create_machine(void)
{
    struct machine *machine = kmp_heap_allocate_zeroed(1, sizeof *machine);
    hwloc_topology_t topology;
    /* hwloc's environment variables name files to read and plugins to load. */
    if (kmp_port_is_privileged() || !open_library(&machine->hwloc) ||
        machine->hwloc.topology_init(&topology) != 0)
        return machine;
#if HWLOC_API_VERSION >= 0x20500
    (void)machine->hwloc.topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#endif
    if (machine->hwloc.topology_load(topology) == 0) {
        machine->topology = topology;
        group_nodes_by_kind(machine);
    } else {
        machine->hwloc.topology_destroy(topology);
    }
    return machine;
}

static void destroy_machine(struct machine *machine)
{
    if (machine->topology) {
        for (size_t kind = 0; kind < KMP_ARRAY_LENGTH(machine->groups); kind++) {
            free((void *)machine->groups[kind].nodes);
            machine->hwloc.bitmap_free(machine->groups[kind].nodeset);
        }
        machine->hwloc.topology_destroy(machine->topology);
    }
    free(machine);
}

static const struct machine *get_machine(void)
{
    /* Pairs with the release of the compare-and-swap below. */
    const struct machine *published =
        atomic_load_explicit(&published_machine, memory_order_acquire);
    if (published)
        return published;
    int saved_errno = errno;
    struct machine *candidate = create_machine();
    if (atomic_compare_exchange_strong_explicit(&published_machine, &published, candidate,
                                                memory_order_acq_rel, memory_order_acquire))
        published = candidate;
    else
        destroy_machine(candidate);
    errno = saved_errno;
    return published;
}

bool kmp_machine_preload(void)
{
    return get_machine()->topology;
}

static const struct machine *get_machine_or_warn(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct machine *machine = get_machine();
    if (!machine->topology && !kmp_port_is_privileged() &&
        !atomic_flag_test_and_set_explicit(&has_warned, memory_order_relaxed))
        kmp_log_warning("cannot read the topology with " KMP_HWLOC_SONAME
                        "; treating each CPU as a core of one socket");
    return machine;
}

static void read_attributes([[maybe_unused]] const struct machine *machine,
                            [[maybe_unused]] hwloc_obj_t cpu,
                            [[maybe_unused]] uint8_t attributes[KMP_ATTRIBUTE_COUNT])
{
#if HWLOC_API_VERSION >= 0x20400
    int saved_errno = errno, efficiency;
    int kind = machine->hwloc.cpukinds_get_by_cpuset(machine->topology, cpu->cpuset, 0);
    errno = saved_errno;
    unsigned info_count;
    struct hwloc_info_s *infos;
    if (kind < 0 || machine->hwloc.cpukinds_get_info(machine->topology, (unsigned)kind, nullptr,
                                                     &efficiency, &info_count, &infos, 0) != 0)
        return;
    attributes[KMP_ATTRIBUTE_EFFICIENCY] = (uint8_t)KMP_MIN(efficiency + 1, UINT8_MAX);
    for (unsigned i = 0; i < info_count; i++) {
        if (strcmp(infos[i].name, "CoreType") != 0)
            continue;
        if (strcmp(infos[i].value, "IntelAtom") == 0)
            attributes[KMP_ATTRIBUTE_TYPE] = KMP_CORE_INTEL_ATOM;
        else if (strcmp(infos[i].value, "IntelCore") == 0)
            attributes[KMP_ATTRIBUTE_TYPE] = KMP_CORE_INTEL_CORE;
    }
#endif
}

/* A missing level defaults to the core (for a tile) or to the socket. */
static void find_units(const struct machine *machine, hwloc_obj_t cpu,
                       hwloc_obj_t units[KMP_LEVEL_COUNT])
{
    hwloc_obj_t root = cpu;
    units[KMP_LEVEL_THREAD] = units[KMP_LEVEL_CORE] = cpu;
    for (hwloc_obj_t ancestor = cpu; ancestor; ancestor = ancestor->parent) {
        root = ancestor;
        if (ancestor->type == HWLOC_OBJ_CORE)
            units[KMP_LEVEL_CORE] = ancestor;
        if (ancestor->type == HWLOC_OBJ_L2CACHE)
            units[KMP_LEVEL_TILE] = ancestor;
        if (machine->hwloc.obj_type_is_dcache(ancestor->type))
            units[KMP_LEVEL_LAST_CACHE] = ancestor;
        if (ancestor->memory_arity && !units[KMP_LEVEL_NUMA])
            units[KMP_LEVEL_NUMA] = ancestor;
#if HWLOC_API_VERSION >= 0x20100
        if (ancestor->type == HWLOC_OBJ_DIE)
            units[KMP_LEVEL_DIE] = ancestor;
#endif
        if (ancestor->type == HWLOC_OBJ_PACKAGE)
            units[KMP_LEVEL_SOCKET] = ancestor;
    }
    if (!units[KMP_LEVEL_SOCKET])
        units[KMP_LEVEL_SOCKET] = root;
    for (int level = 0; level < KMP_LEVEL_COUNT; level++)
        if (!units[level])
            units[level] = units[level == KMP_LEVEL_TILE ? KMP_LEVEL_CORE : KMP_LEVEL_SOCKET];
}

struct kmp_topology kmp_machine_read_topology(void)
{
    struct kmp_topology topology = {};
    const struct machine *machine = get_machine_or_warn();
    if (!machine->topology)
        return topology;
    int depth = machine->hwloc.get_type_depth(machine->topology, HWLOC_OBJ_PU);
    topology.count = machine->hwloc.get_nbobjs_by_depth(machine->topology, depth);
    topology.cpus = kmp_heap_allocate_zeroed(topology.count, sizeof *topology.cpus);
    topology.is_simulated = !machine->hwloc.topology_is_thissystem(machine->topology);
    for (uint32_t i = 0; i < topology.count; i++) {
        hwloc_obj_t cpu = machine->hwloc.get_obj_by_depth(machine->topology, depth, i);
        hwloc_obj_t units[KMP_LEVEL_COUNT] = {};
        find_units(machine, cpu, units);
        topology.cpus[i].number = cpu->os_index;
        read_attributes(machine, cpu, topology.cpus[i].attributes);
        for (int level = 0; level < KMP_LEVEL_COUNT; level++)
            topology.cpus[i].unit[level] = (uint32_t)units[level]->gp_index;
    }
    return topology;
}

bool kmp_machine_can_bind_memory(enum kmp_memory_kind kind)
{
    const struct machine *machine = get_machine_or_warn();
    return machine->node_count > 1 && machine->groups[kind].count;
}

static hwloc_const_nodeset_t get_nearest_nodeset(const struct node_group *group)
{
    int cpu = kmp_port_get_current_cpu();
    for (uint32_t i = 0; cpu >= 0 && i < group->count; i++)
        if (get_machine()->hwloc.bitmap_isset(group->nodes[i]->cpuset, (unsigned)cpu))
            return group->nodes[i]->nodeset;
    return group->nodeset;
}

static void bind_pages(void *pages, size_t size, hwloc_const_nodeset_t nodeset,
                       hwloc_membind_policy_t policy)
{
    int saved_errno = errno;
    const struct machine *machine = get_machine();
    (void)machine->hwloc.set_area_membind(machine->topology, pages, size, nodeset, policy,
                                          HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_MIGRATE);
    errno = saved_errno;
}

static void bind_pages_blocked(char *pages, size_t size, const struct node_group *group)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    for (uint32_t i = 0; i < group->count && size; i++) {
        size_t block_size =
            KMP_MIN(kmp_round_up(kmp_divide_up(size, group->count - i), page_size), size);
        bind_pages(pages, block_size, group->nodes[i]->nodeset, HWLOC_MEMBIND_BIND);
        pages += block_size;
        size -= block_size;
    }
}

void kmp_machine_bind_memory(void *pages, size_t size, enum kmp_memory_kind kind,
                             enum kmp_partition partition)
{
    const struct node_group *group = &get_machine()->groups[kind];
    if (partition == KMP_PARTITION_BLOCKED)
        bind_pages_blocked(pages, size, group);
    else if (partition == KMP_PARTITION_INTERLEAVED)
        bind_pages(pages, size, group->nodeset, HWLOC_MEMBIND_INTERLEAVE);
    else
        bind_pages(pages, size,
                   partition == KMP_PARTITION_NEAREST ? get_nearest_nodeset(group) : group->nodeset,
                   HWLOC_MEMBIND_BIND);
}

uint32_t kmp_machine_count_nodes(enum kmp_memory_kind kind)
{
    const struct machine *machine = get_machine();
    return machine->node_count > 1 ? machine->groups[kind].count : 0;
}

void kmp_machine_bind_to_node(void *pages, size_t size, enum kmp_memory_kind kind,
                              uint32_t node_index)
{
    const struct node_group *group = &get_machine()->groups[kind];
    KMP_ASSERT(node_index < group->count);
    bind_pages(pages, size, group->nodes[node_index]->nodeset, HWLOC_MEMBIND_BIND);
}

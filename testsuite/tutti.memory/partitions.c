/* The resources of memory spaces, and memory partitioners.
   tutti-header: tutti
   tutti-teams: 2
   tutti-flags: -ldl */
#define _GNU_SOURCE
#include "../tutti.place/places.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>

#define FOUR_NODES "pack:4 [numa] pu:1"

static struct binding {
    char *start;
    size_t size;
    unsigned long node_mask;
} bindings[8];
static int binding_count, compute_count, release_count;
static size_t page_size;

#if defined __linux__ && defined __x86_64__ && defined __GLIBC__ && !SANITIZED
enum { RECORDS_BINDINGS = 1 };

/* Records hwloc's mbind calls instead of making them, since the nodes are synthetic. */
long syscall(long number, ...)
{
    long words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < LENGTH(words); i++)
        words[i] = va_arg(list, long);
    va_end(list);
    if (number != SYS_mbind)
        return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(
            number, words[0], words[1], words[2], words[3], words[4], words[5]);
    CHECK(binding_count < LENGTH(bindings));
    bindings[binding_count++] =
        (struct binding){(char *)words[0], (size_t)words[1], *(unsigned long *)words[3]};
    return 0;
}
#else
enum { RECORDS_BINDINGS = 0 };
#endif

static void check_binding(int index, const char *start, size_t size, int node)
{
    if (!RECORDS_BINDINGS) {
        report_skipped_check("node_binding",
                             "records mbind only with glibc on x86-64, without a sanitizer");
        return;
    }
    CHECK(index < binding_count && bindings[index].start == start);
    CHECK_EQ(bindings[index].size, size);
    CHECK_EQ(bindings[index].node_mask, 1 << node);
}

/* Two pages on the last resource, and the rest on the first. `surplus_size` makes the sum wrong. */
static void compute_partition(omp_memspace_handle_t space, size_t size,
                              omp_alloctrait_val_t surplus_size, omp_mempartition_t *partition)
{
    const int resource_count = omp_get_memspace_num_resources(space);
    CHECK_EQ(omp_get_memspace_pagesize(space), page_size);
    omp_init_mempartition(partition, 2, &release_count);
    CHECK_EQ(omp_mempartition_set_part(partition, 0, 0, page_size + 1), -1);
    CHECK_EQ(omp_mempartition_set_part(partition, 0, resource_count, page_size), -1);
    CHECK_EQ(omp_mempartition_set_part(partition, 0, -1, page_size), -1);
    CHECK_EQ(omp_mempartition_set_part(partition, 2, 0, page_size), -1);
    CHECK_EQ(omp_mempartition_set_part(partition, 0, resource_count - 1, 2 * page_size), 0);
    CHECK_EQ(
        omp_mempartition_set_part(partition, 1, 0, size - 2 * page_size + (size_t)surplus_size), 0);
    compute_count++;
}

static void release_partition(omp_mempartition_t *partition)
{
    ++*(int *)omp_mempartition_get_user_data(partition);
    omp_destroy_mempartition(partition);
}

static omp_mempartitioner_t partitioner;

static omp_allocator_handle_t create_allocator(omp_memspace_handle_t space, intptr_t surplus_size)
{
    const omp_alloctrait_t traits[] = {{omp_atk_partition, omp_atv_partitioner},
                                       {omp_atk_partitioner, partitioner},
                                       {omp_atk_partitioner_arg, (uintptr_t)surplus_size},
                                       {omp_atk_pool_size, 8 * page_size},
                                       {omp_atk_fallback, omp_atv_null_fb}};
    CHECK(omp_init_allocator(space, 1, traits) == omp_null_allocator);
    return omp_init_allocator(space, LENGTH(traits), traits);
}

static void init_partitioner(void)
{
    omp_init_mempartitioner(&partitioner, omp_dynamic_mempartition, compute_partition,
                            release_partition);
}

CASE_WITH_ENVIRONMENT(partitioner_is_called_for_each_allocation, "core:2 pu:1", "OMP_DYNAMIC=false")
{
    CHECK_EQ(omp_get_memspace_num_resources(omp_default_mem_space), 1);
    init_partitioner();
    omp_allocator_handle_t allocator = create_allocator(omp_default_mem_space, 0);
    char *block = omp_calloc(2 * page_size + 5, 1, allocator);
    CHECK(block && (uintptr_t)block % page_size == 0 && block[2 * page_size + 4] == 0);
    block[2 * page_size] = 'x';
    block = omp_realloc(block, 3 * page_size, omp_null_allocator, omp_null_allocator);
    CHECK(block && block[2 * page_size] == 'x');
    CHECK(compute_count == 2 && release_count == 2 && binding_count == 0);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);
    omp_destroy_mempartitioner(&partitioner);
}

static void wrong_total_size_applies_the_fallback(void)
{
    init_partitioner();
    omp_allocator_handle_t allocator = create_allocator(omp_default_mem_space, -1);
    /* If a failure stayed charged to the pool, later attempts would not reach the partitioner. */
    for (int i = 0; i < 3; i++)
        CHECK(!omp_alloc(5 * page_size, allocator));
    CHECK(compute_count == 3 && release_count == 3);
    omp_destroy_allocator(allocator);
    omp_destroy_mempartitioner(&partitioner);
}

static void skip_without_hwloc(void)
{
    CHECK(omp_get_memspace_num_resources(omp_default_mem_space) > 0);
    skip_case_if(!dlopen("libhwloc.so.15", RTLD_LAZY | RTLD_NOLOAD),
                 "synthetic topologies need hwloc");
}

CASE_WITH_ENVIRONMENT(parts_are_bound_to_numa_nodes, FOUR_NODES, "HWLOC_THISSYSTEM=1")
{
    skip_without_hwloc();
    CHECK_EQ(omp_get_memspace_num_resources(omp_default_mem_space), 4);
    CHECK_EQ(omp_get_memspace_num_resources(omp_high_bw_mem_space), 4);
    init_partitioner();
    omp_allocator_handle_t allocator = create_allocator(omp_default_mem_space, 0);
    char *block = omp_alloc(3 * page_size, allocator);
    check_binding(0, block, 2 * page_size, 3);
    check_binding(1, block + 2 * page_size, page_size, 0);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);
}

CASE_WITH_ENVIRONMENT(subspace_uses_only_its_resources, FOUR_NODES, "HWLOC_THISSYSTEM=1")
{
    skip_without_hwloc();
    const omp_memspace_handle_t whole = omp_default_mem_space;
    const omp_memspace_handle_t three = omp_get_submemspace(whole, 3, (int[]){3, 2, 1});
    const omp_memspace_handle_t two = omp_get_submemspace(three, 2, (int[]){1, 2});
    CHECK(omp_get_memspace_num_resources(three) == 3 && omp_get_memspace_num_resources(two) == 2);
    CHECK(two == omp_get_submemspace(whole, 2, (int[]){2, 1}));
    CHECK(!omp_get_submemspace(three, 1, (int[]){3}) && !omp_get_submemspace(three, 0, NULL));
    CHECK(!omp_get_submemspace(three, 2, (int[]){1, 1}));

    omp_allocator_handle_t allocator = omp_init_allocator(two, 0, NULL);
    char *block = omp_alloc(3 * page_size, allocator);
    check_binding(0, block, 2 * page_size, 2);
    check_binding(1, block + 2 * page_size, page_size, 1);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);

    init_partitioner();
    allocator = create_allocator(three, 0);
    block = omp_alloc(3 * page_size, allocator);
    check_binding(2, block, 2 * page_size, 1);
    check_binding(3, block + 2 * page_size, page_size, 3);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(partitioner_is_called_for_each_allocation),
        CASE(wrong_total_size_applies_the_fallback),
        CASE(parts_are_bound_to_numa_nodes),
        CASE(subspace_uses_only_its_resources),
    };
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

/* Allocation routines, allocator traits and OMP_ALLOCATOR.
   tutti-teams: 8
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.place/places.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#define CREATE_ALLOCATOR(...)                                                                      \
    omp_init_allocator(omp_default_mem_space, LENGTH(((omp_alloctrait_t[]){__VA_ARGS__})),         \
                       (omp_alloctrait_t[]){__VA_ARGS__})

/* Hides the pointer from the optimiser, which would assume the allocator's declared alignment. */
static uintptr_t get_address(void *memory)
{
    void *volatile opaque = memory;
    return (uintptr_t)opaque;
}

static void free_memory(void *memory)
{
    omp_free(memory, omp_null_allocator);
}

static bool can_allocate(size_t size, omp_allocator_handle_t allocator)
{
    void *memory = omp_alloc(size, allocator);
    const bool succeeded = get_address(memory);
    free_memory(memory);
    return succeeded;
}

static void check_filled(void *memory, size_t size, int byte)
{
    const unsigned char *bytes = (const unsigned char *)get_address(memory);
    size_t matching_count = 0;
    while (matching_count < size && bytes[matching_count] == (unsigned char)byte)
        matching_count++;
    CHECK_EQ(matching_count, size);
}

static void blocks_do_not_overlap_and_any_thread_frees_them(void)
{
    enum { BLOCK_COUNT = 64 };
    static void *blocks[MAX_TEAM_SIZE][BLOCK_COUNT];
#pragma omp parallel
    for (int round = 0; round < 3; round++) {
        const int thread_num = omp_get_thread_num(),
                  next = (thread_num + 1) % omp_get_num_threads();
        for (int i = 0; i < BLOCK_COUNT; i++) {
            const size_t size = ((size_t)(4 + i % 4) << i / 4) - 1 + (size_t)round;
            blocks[thread_num][i] =
                memset(omp_alloc(size, (omp_allocator_handle_t)(i % 9)), thread_num + i, size);
            CHECK_EQ(get_address(blocks[thread_num][i]) % _Alignof(max_align_t), 0);
        }
#pragma omp barrier
        for (int i = 0; i < BLOCK_COUNT; i++) {
            check_filled(blocks[next][i], ((size_t)(4 + i % 4) << i / 4) - 1 + (size_t)round,
                         next + i);
            free_memory(blocks[next][i]);
        }
#pragma omp barrier
    }
}

static void calloc_zeroes_and_realloc_preserves_contents(void)
{
    free_memory(memset(omp_alloc(100, omp_default_mem_alloc), 1, 100));
    void *memory = omp_calloc(25, 4, omp_default_mem_alloc);
    check_filled(memory, 100, 0);
    static const size_t sizes[] = {100, 101, 5000, 1 << 18, 1 << 22, 1 << 17, 3};
    for (int i = 1; i < LENGTH(sizes); i++) {
        memset(memory, i, sizes[i - 1]);
        memory = omp_realloc(memory, sizes[i], omp_null_allocator, omp_null_allocator);
        check_filled(memory, sizes[i] < sizes[i - 1] ? sizes[i] : sizes[i - 1], i);
    }
    CHECK(!get_address(omp_realloc(memory, 0, omp_null_allocator, omp_null_allocator)));
}

static void invalid_sizes_return_null(void)
{
    const volatile size_t excessive_size = SIZE_MAX - 8;
    CHECK(!can_allocate(0, omp_default_mem_alloc));
    CHECK(!can_allocate(excessive_size, omp_default_mem_alloc));
    CHECK(!get_address(omp_calloc(excessive_size / 2 + 9, 2, omp_default_mem_alloc)));
    CHECK(!get_address(omp_aligned_alloc(4096, excessive_size - 4000, omp_high_bw_mem_alloc)));
}

static void invalid_traits_return_null_allocator(void)
{
    CHECK_EQ(CREATE_ALLOCATOR({omp_atk_alignment, 48}), omp_null_allocator);
    CHECK_EQ(CREATE_ALLOCATOR({omp_atk_fallback, omp_atv_allocator_fb}), omp_null_allocator);
    CHECK_EQ(CREATE_ALLOCATOR({omp_atk_partition, omp_atv_true}), omp_null_allocator);
    CHECK_EQ(CREATE_ALLOCATOR({(omp_alloctrait_key_t)99, 1}), omp_null_allocator);
}

static void fallback_allocator_preserves_alignment(void)
{
    const omp_allocator_handle_t fallback =
        CREATE_ALLOCATOR({omp_atk_pool_size, 2000}, {omp_atk_fallback, omp_atv_null_fb});
    const omp_allocator_handle_t first = CREATE_ALLOCATOR(
        {omp_atk_pool_size, 1000}, {omp_atk_alignment, 256}, {omp_atk_access, omp_atv_all},
        {omp_atk_fallback, omp_atv_allocator_fb}, {omp_atk_fb_data, fallback});
    void *pool_block = omp_alloc(1000, first), *fallback_block = omp_alloc(1500, first);
    CHECK(get_address(pool_block) && get_address(pool_block) % 256 == 0);
    CHECK(get_address(fallback_block) && get_address(fallback_block) % 256 == 0);
    CHECK(can_allocate(500, first) && !can_allocate(501, first));
    fallback_block = omp_realloc(fallback_block, 2000, omp_null_allocator, omp_null_allocator);
    CHECK(get_address(fallback_block) && !can_allocate(1, first));
    free_memory(pool_block);
    free_memory(fallback_block);
    CHECK(can_allocate(2000, first));
    const omp_allocator_handle_t default_fallback = CREATE_ALLOCATOR({omp_atk_pool_size, 8});
    CHECK(can_allocate(5000, default_fallback));
    omp_destroy_allocator(default_fallback);
    omp_destroy_allocator(first);
    omp_destroy_allocator(fallback);
}

static int count_successful_allocations(omp_uintptr_t access)
{
    const omp_allocator_handle_t pool = CREATE_ALLOCATOR(
        {omp_atk_pool_size, 100}, {omp_atk_access, access}, {omp_atk_fallback, omp_atv_null_fb});
    int success_count = 0, attempt_count = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(3)
    {
        void *memory = omp_alloc(100, pool);
        if (get_address(memory))
            increment_relaxed(&success_count);
        signal_counter(&attempt_count);
        wait_until_count(&attempt_count, 6);
        free_memory(memory);
    }
    omp_destroy_allocator(pool);
    return success_count;
}

static void access_trait_selects_pool_scope(void)
{
    CHECK_EQ(count_successful_allocations(omp_atv_all), 1);
    CHECK_EQ(count_successful_allocations(omp_atv_cgroup), 1);
    CHECK_EQ(count_successful_allocations(omp_atv_pteam), 2);
    CHECK_EQ(count_successful_allocations(omp_atv_thread), 6);
}

/* Sizes vary, so that capacity freed on one CPU must satisfy a request on another. */
static void pool_with_capacity_never_fails(void)
{
    enum { THREAD_COUNT = 8, BYTES_PER_THREAD = 100 };
    const omp_allocator_handle_t pool = CREATE_ALLOCATOR(
        {omp_atk_pool_size, THREAD_COUNT * BYTES_PER_THREAD}, {omp_atk_fallback, omp_atv_null_fb});
#pragma omp parallel num_threads(THREAD_COUNT)
    for (int round = 0; round < 2000; round++) {
        void *memory = omp_alloc(BYTES_PER_THREAD - round % 7, pool);
        CHECK(get_address(memory));
        if (round % 16 == 0)
            sched_yield();
        free_memory(memory);
    }
    CHECK(can_allocate(THREAD_COUNT * BYTES_PER_THREAD, pool) &&
          !can_allocate(THREAD_COUNT * BYTES_PER_THREAD + 1, pool));
    omp_destroy_allocator(pool);
}

static void exhaust_aborting_pool(void)
{
    can_allocate(9, CREATE_ALLOCATOR({omp_atk_pool_size, 8}, {omp_atk_fallback, omp_atv_abort_fb}));
}

static void abort_fb_terminates_with_message(void)
{
    int status;
    CHECK_EQ(count_messages(exhaust_aborting_pool, "out of memory", &status), 1);
    check_fatal_error(status);
}

static long get_locked_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    skip_case_if(!status, "this system does not report locked memory");
    long kib = 0;
    for (char line[200]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmLck:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

static void pinned_memory_is_locked_until_it_is_freed(void)
{
    static char buffer[64 << 10];
    skip_case_if(mlock(buffer, sizeof buffer) != 0 || get_locked_kib() == 0,
                 "mlock() fails, or a sanitizer ignores it");
    CHECK_EQ(munlock(buffer, sizeof buffer), 0);
    const omp_allocator_handle_t gnu_pinned = (omp_allocator_handle_t)200;
    const omp_allocator_handle_t pinned = CREATE_ALLOCATOR({omp_atk_pinned, omp_atv_true});
    void *first = omp_alloc(16 << 10, gnu_pinned);
    const long first_block_kib = get_locked_kib();
    void *second = omp_alloc(16 << 10, pinned);
    CHECK(get_address(second) && first_block_kib >= 16 && get_locked_kib() >= first_block_kib + 16);
    free_memory(first);
    free_memory(second);
    CHECK_EQ(get_locked_kib(), 0);
    omp_destroy_allocator(pinned);
}

CASE_WITH_ENVIRONMENT(partitioned_memory_is_usable, SMT_TOPOLOGY, "HWLOC_THISSYSTEM=1")
{
    for (omp_uintptr_t partition = omp_atv_environment; partition <= omp_atv_interleaved;
         partition++) {
        const omp_allocator_handle_t allocator = CREATE_ALLOCATOR({omp_atk_partition, partition});
        void *memory = omp_aligned_calloc(8192, 5, 8192, allocator);
        CHECK_EQ(get_address(memory) % 8192, 0);
        check_filled(memory, 5 * 8192UL, 0);
        free_memory(memory);
        omp_destroy_allocator(allocator);
    }
}

CASE_WITH_ENVIRONMENT(omp_allocator_selects_predefined_allocator, NULL,
                      "OMP_ALLOCATOR= OMP_High_BW_mem_space\r")
{
    CHECK_EQ(omp_get_default_allocator(), omp_high_bw_mem_alloc);
}

CASE_WITH_ENVIRONMENT(omp_allocator_sets_traits, NULL,
                      "OMP_ALLOCATOR=omp_low_lat_mem_space : pool_size=1k, fallback = null_fb")
{
    CHECK(can_allocate(1024, omp_null_allocator));
#pragma omp parallel
    CHECK(!can_allocate(1025, omp_null_allocator));
    omp_set_default_allocator(omp_default_mem_alloc);
#pragma omp parallel
    CHECK(can_allocate(1025, omp_null_allocator));
}

CASE_WITH_ENVIRONMENT(allocate_with_invalid_variable, NULL,
                      "OMP_ALLOCATOR=omp_default_mem_space:alignment=3")
{
    CHECK(can_allocate(1, omp_null_allocator));
    CHECK_EQ(omp_get_default_allocator(), omp_default_mem_alloc);
}

static void invalid_omp_allocator_warns_once(void)
{
    int status;
    CHECK_EQ(count_messages(allocate_with_invalid_variable, "OMP_ALLOCATOR", &status), 1);
    check_exit(status, 0);
}

static void *fill_cache(void *unused)
{
    for (size_t size = 16; size < 100000; size *= 2)
        free_memory(memset(omp_alloc(size, omp_default_mem_alloc), 1, size));
    return unused;
}

static void terminated_threads_free_cached_blocks(void)
{
    const long baseline_kib = get_peak_rss_kib();
    for (int i = 0; i < 400; i++)
        join_thread(start_thread(fill_cache, NULL));
    check_memory_growth(baseline_kib, 16);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(blocks_do_not_overlap_and_any_thread_frees_them),
        CASE(calloc_zeroes_and_realloc_preserves_contents),
        CASE(invalid_sizes_return_null),
        CASE(invalid_traits_return_null_allocator),
        CASE(fallback_allocator_preserves_alignment),
        CASE(access_trait_selects_pool_scope),
        CASE(pool_with_capacity_never_fails),
        CASE(abort_fb_terminates_with_message),
        CASE(pinned_memory_is_locked_until_it_is_freed),
        CASE(partitioned_memory_is_usable),
        CASE(omp_allocator_selects_predefined_allocator),
        CASE(omp_allocator_sets_traits),
        CASE(invalid_omp_allocator_warns_once),
        CASE(terminated_threads_free_cached_blocks),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

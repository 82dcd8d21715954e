/* Tutti's omp.h agrees with the compiler's own, and has the C++ allocators.
   tutti-teams: 2
   tutti-also-flags: -isystem @TOP@/libomp/include */
#include "check.h"

#include <cstdint>
#include <list>
#include <omp.h>
#include <vector>

#ifdef __clang__
static_assert(sizeof(omp_lock_t) == sizeof(void *), "");
static_assert(sizeof(omp_nest_lock_t) == sizeof(void *), "");
static_assert(sizeof(omp_depend_t) == sizeof(void *), "");
static_assert(omp_default_mem_space == 99 && omp_atv_all == 19 && omp_invalid_device == -2, "");
#else
static_assert(sizeof(omp_lock_t) == 4, "");
static_assert(sizeof(omp_nest_lock_t) == 8 + sizeof(void *), "");
static_assert(sizeof(omp_depend_t) == 2 * sizeof(void *), "");
static_assert(omp_default_mem_space == 0 && omp_atv_all == 7, "");
#endif
static_assert(alignof(omp_nest_lock_t) == alignof(void *), "");
static_assert(alignof(omp_depend_t) == alignof(void *), "");
static_assert(sizeof(omp_event_handle_t) == sizeof(void *) && sizeof(omp_sched_t) == 4, "");
static_assert(sizeof(omp_alloctrait_t) == 2 * sizeof(void *), "");

static void allocators_accept_the_header_constants()
{
    omp_alloctrait_t traits[] = {
        {omp_atk_alignment, 256}, {omp_atk_access, omp_atv_all}, {omp_atk_pinned, omp_atv_default}};
    omp_allocator_handle_t aligned = omp_init_allocator(omp_default_mem_space, 3, traits);
    omp_set_default_allocator(aligned);
    CHECK(aligned != omp_null_allocator && omp_get_default_allocator() == aligned);

    char *block = static_cast<char *>(omp_realloc(omp_calloc(4, 4), 4000));
    CHECK(block[15] == 0 && reinterpret_cast<std::uintptr_t>(block) % 256 == 0);
    omp_free(block);
    int variable = 0;
#pragma omp parallel firstprivate(variable) allocate(aligned : variable)
    {
        const volatile auto address = reinterpret_cast<std::uintptr_t>(&variable);
        CHECK(address % 256 == 0);
    }
    omp_set_default_allocator(omp_default_mem_alloc);
    omp_destroy_allocator(aligned);
}

#ifdef TUTTI_OMP_H
static void containers_accept_the_allocators()
{
    std::vector<int, omp::allocator::high_bw_mem<int>> vector(1000, 7);
    std::list<int, omp::allocator::null_allocator<int>> list(vector.begin(), vector.end());
    CHECK(list.size() == 1000 && list.back() == 7);
    CHECK(vector.get_allocator() == omp::allocator::high_bw_mem<char>());
    CHECK(vector.get_allocator() != list.get_allocator());
    bool has_thrown = false;
    try {
        vector.get_allocator().allocate(SIZE_MAX / 2);
    } catch (const std::bad_array_new_length &) {
        has_thrown = true;
    }
    CHECK(has_thrown);
}
#endif

int main()
try {
    allocators_accept_the_header_constants();
#ifdef TUTTI_OMP_H
    containers_accept_the_allocators();
#endif
} catch (const std::exception &error) {
    CHECK_STREQ(error.what(), "no exception");
}

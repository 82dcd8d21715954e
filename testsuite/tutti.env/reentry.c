/* Initialization completes when malloc calls the runtime, and when the loader's lock is held.
   tutti-teams: 3,2
   tutti-flags: -fno-builtin
   tutti-also-env: OMP_PROC_BIND=true OMP_DISPLAY_ENV=true OMP_SCHEDULE=invalid
   tutti-also-env: OMP_ALLOCATOR=omp_default_mem_space:alignment=64
   tutti-timeout: 30 */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

#include <link.h>

#if defined __GLIBC__ && !SANITIZED
#define WRAPS_MALLOC 1

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
#else
#define WRAPS_MALLOC 0
#endif

static _Atomic bool should_call_runtime;
static int allocation_count;

static __attribute__((noinline)) void count_allocation(void)
{
    CHECK(omp_get_thread_num() >= 0 && omp_get_num_procs() > 0);
#pragma omp critical
    allocation_count++;
}

#if WRAPS_MALLOC
void *malloc(size_t size)
{
    if (should_call_runtime)
        count_allocation();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    if (should_call_runtime)
        count_allocation();
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    if (should_call_runtime)
        count_allocation();
    return __libc_realloc(memory, size);
}
#endif

static void malloc_may_call_runtime(void)
{
    skip_case_if(!WRAPS_MALLOC, "wrapping malloc needs glibc's allocator");
    should_call_runtime = true;
    CHECK_EQ(omp_get_max_threads(), 3);
    check_working_team(3);
    CHECK(allocation_count > 0);
}

static __attribute__((noinline)) void *use_runtime(void *unused)
{
    check_working_team(3);
    count_allocation();
    return unused;
}

static int wait_for_first_use(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)object, (void)size, (void)argument;
    join_thread(start_thread(use_runtime, NULL));
    return 1;
}

static void first_use_needs_no_loader_lock(void)
{
    skip_case_if(SANITIZED, "a sanitizer may inspect the loaded objects");
    skip_case_if(getenv("OMP_PROC_BIND"), "binding loads hwloc");
    CHECK_EQ(dl_iterate_phdr(wait_for_first_use, NULL), 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(malloc_may_call_runtime),
        CASE(first_use_needs_no_loader_lock),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

/* Exhaustion of threads, memory and stack.
   tutti-teams: 4
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "child.h"

#include <sys/mman.h>

static size_t stack_headroom_bytes;

static void request_too_many_threads(void)
{
    limit_stack((rlim_t)8 * MIB);
    limit_address_space(stack_headroom_bytes);
    for (int round = 0; round < 3; round++) {
        int member_count = 0, size = 0, sum = 0;
#pragma omp parallel num_threads(100)
        {
            increment_relaxed(&member_count);
#pragma omp single
            size = omp_get_num_threads();
#pragma omp for schedule(static) reduction(+ : sum)
            for (int i = 1; i <= 100; i++)
                sum += i;
        }
        CHECK(size < 100 && (size > 1) == (stack_headroom_bytes > (size_t)8 * MIB));
        CHECK_EQ(member_count, size);
        CHECK_EQ(sum, 5050);
    }
}

static void thread_creation_failure_shrinks_team_and_warns_once(void)
{
    for (size_t headroom_mib = 4; headroom_mib <= 44; headroom_mib += 40) {
        int status;
        stack_headroom_bytes = headroom_mib * MIB;
        const int warning_count = count_messages(request_too_many_threads, "thread", &status);
        check_exit(status, 0);
        CHECK_EQ(warning_count, 1);
    }
}

static size_t heap_headroom_bytes;

/* Fills the heap, then frees `heap_headroom_bytes`. */
static void exhaust_memory(void)
{
    static void *volatile block;
    void *volatile reserve = malloc(heap_headroom_bytes);
    limit_address_space(MIB);
    for (size_t size = 4096; size >= 8; size /= 2)
        while ((block = malloc(size)))
            continue;
    free(reserve);
}

/* Causes each kind of runtime allocation in turn. The detached tasks exceed any remaining heap. */
static void run_constructs_without_memory(void)
{
    static char elements[MIB];
    exhaust_memory();
    int sum = 0;
#pragma omp parallel num_threads(1)
    {
#pragma omp for ordered(1) schedule(dynamic)
        for (int i = 0; i < 1000; i++) {
#pragma omp ordered depend(source)
        }
#pragma omp taskloop reduction(+ : sum) grainsize(1)
        for (int i = 0; i < 100; i++)
            sum++;
        CHECK_EQ(sum, 100);
        for (int i = 0; i < LENGTH(elements); i++) {
            omp_event_handle_t event;
#pragma omp task detach(event) depend(out : elements[i])
            elements[i]++;
        }
        _exit(0);
    }
}

static void out_of_memory_terminates_with_one_message(void)
{
    for (heap_headroom_bytes = 1; heap_headroom_bytes < 100000; heap_headroom_bytes *= 3) {
        int status;
        const int message_count = count_messages(run_constructs_without_memory, "memory", &status);
        check_fatal_error(status);
        CHECK_EQ(message_count, 1);
    }
}

static void check_worker_stack_size(size_t bytes)
{
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 0) {
        CHECK_EQ(omp_get_num_threads(), 3);
    } else {
        volatile char frame[bytes];
        for (size_t offset = bytes; offset > 0; offset -= 4096)
            frame[offset - 1] = 1;
        CHECK_EQ(frame[4095], 1);
    }
}

static void worker_stack_size_follows_finite_limit(void)
{
    limit_stack((rlim_t)24 * MIB);
    check_worker_stack_size((size_t)22 * MIB);
}

static void worker_stack_is_8_mib_without_limit(void)
{
    limit_stack(RLIM_INFINITY);
    check_worker_stack_size((size_t)(SANITIZED ? 6 : 8) * MIB - MIB / 16);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(thread_creation_failure_shrinks_team_and_warns_once),
        CASE(out_of_memory_terminates_with_one_message),
        CASE(worker_stack_size_follows_finite_limit),
        CASE(worker_stack_is_8_mib_without_limit),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

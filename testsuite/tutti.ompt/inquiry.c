/* The OMPT inquiry functions, called outside a signal handler.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-flags: -fno-omit-frame-pointer
 * tutti-also-flags: -O0
 * tutti-teams: 2
 * tutti-env: OMP_MAX_ACTIVE_LEVELS=2
 * tutti-also-env: OMP_PLACES=threads OMP_PROC_BIND=spread
 */
#include "check.h"
#include "tool/events.h"

#include <omp.h>
#include <pthread.h>

enum { INFO_AVAILABLE = 2, MAX_CPU_COUNT = 4096 };

struct task_info {
    int flags, thread_num;
    ompt_data_t *data, *region;
    ompt_frame_t *frame;
};

static struct task_info get_task_info(int level)
{
    struct task_info info;
    CHECK_EQ(runtime.get_task_info(level, &info.flags, &info.data, &info.frame, &info.region,
                                   &info.thread_num),
             INFO_AVAILABLE);
    return info;
}

static void check_region(int level, const ompt_data_t *expected, int expected_size)
{
    ompt_data_t *data = NULL;
    int size = 0;
    CHECK_EQ(runtime.get_parallel_info(level, &data, &size), INFO_AVAILABLE);
    CHECK(data == expected);
    CHECK_EQ(size, expected_size);
}

/* The current task's exit frame is above the caller's frame, and the suspended task's enter frame
 * is above that. */
__attribute__((noinline)) static void check_frames(void)
{
    const ompt_frame_t *frame = get_task_info(0).frame, *outer = get_task_info(1).frame;
    CHECK(frame->enter_frame.ptr == NULL);
    CHECK((uintptr_t)frame->exit_frame.ptr >= (uintptr_t)__builtin_frame_address(0));
    CHECK_EQ(frame->exit_frame_flags & ompt_frame_stackaddress, ompt_frame_cfa);
    CHECK(outer->enter_frame.ptr != NULL);
    if (omp_get_thread_num() == 0)
        CHECK((uintptr_t)outer->enter_frame.ptr >= (uintptr_t)frame->exit_frame.ptr);
}

static void ancestor_chain_ends_at_initial_task(void)
{
    struct task_info initial = get_task_info(0);
    CHECK_EQ(initial.flags, ompt_task_initial);
    CHECK(!initial.frame->exit_frame.ptr && !initial.frame->enter_frame.ptr);
    CHECK_EQ(runtime.get_state(NULL), ompt_state_work_serial);
#pragma omp parallel num_threads(2)
    {
        struct task_info outer = get_task_info(0);
        CHECK_EQ(outer.thread_num, omp_get_thread_num());
        CHECK_EQ(runtime.get_state(NULL), ompt_state_work_parallel);
        check_frames();
#pragma omp parallel num_threads(3)
        {
            struct task_info inner = get_task_info(0);
            CHECK_EQ(inner.flags, ompt_task_implicit);
#pragma omp task if (0)
            {
                CHECK_EQ(get_task_info(0).flags, ompt_task_explicit | ompt_task_undeferred);
                CHECK(get_task_info(0).region == inner.region &&
                      get_task_info(1).data == inner.data);
                CHECK(get_task_info(2).data == outer.data && get_task_info(3).data == initial.data);
                CHECK_EQ(get_task_info(2).thread_num, outer.thread_num);
                CHECK_EQ(runtime.get_task_info(4, NULL, NULL, NULL, NULL, NULL), 0);
                check_region(0, inner.region, 3);
                check_region(1, outer.region, 2);
                check_region(2, initial.region, 1);
                CHECK_EQ(runtime.get_parallel_info(3, NULL, NULL), 0);
                CHECK_EQ(runtime.get_parallel_info(-1, NULL, NULL), 0);
            }
        }
#pragma omp task
        check_frames();
#pragma omp taskwait
#pragma omp barrier
        CHECK(outer.frame->exit_frame.ptr && !outer.frame->enter_frame.ptr);
    }
    CHECK(initial.frame->enter_frame.ptr == NULL);
}

static void check_league(void)
{
    CHECK_EQ(get_task_info(0).flags, ompt_task_initial);
    check_region(0, get_task_info(0).region, omp_get_num_teams());
    check_region(1, get_task_info(1).region, 1);
}

static void task_memory_contains_private_copies(void)
{
    uint64_t value = UINT64_C(0x7475747469212121);
    void *address = NULL;
    size_t size = 1;
    CHECK_EQ(LOOKUP(ompt_get_task_memory)(&address, &size, 0), 0);
    CHECK_EQ(size, 0);
#pragma omp task firstprivate(value) private(address, size)
    {
        LOOKUP(ompt_get_task_memory)(&address, &size, 0);
        bool has_copy = false;
        for (size_t offset = 0; offset + sizeof value <= size; offset++)
            has_copy |= memcmp((char *)address + offset, &value, sizeof value) == 0;
        CHECK(has_copy);
    }
#pragma omp taskwait
}

static void check_places(void)
{
    int actual[MAX_CPU_COUNT], expected[MAX_CPU_COUNT];
    int place_count = omp_get_num_places();
    CHECK_EQ(LOOKUP(ompt_get_num_places)(), place_count);
    CHECK_EQ(LOOKUP(ompt_get_place_num)(), omp_get_place_num());
    CHECK_EQ(LOOKUP(ompt_get_place_proc_ids)(place_count, MAX_CPU_COUNT, actual), 0);
    for (int place = 0; place < place_count; place++) {
        int count = omp_get_place_num_procs(place);
        CHECK_EQ(LOOKUP(ompt_get_place_proc_ids)(place, 0, NULL), count);
        LOOKUP(ompt_get_place_proc_ids)(place, MAX_CPU_COUNT, actual);
        omp_get_place_proc_ids(place, expected);
        CHECK(memcmp(actual, expected, (size_t)count * sizeof *actual) == 0);
    }
    int count = LOOKUP(ompt_get_partition_place_nums)(MAX_CPU_COUNT, actual);
    CHECK_EQ(count, omp_get_partition_num_places());
    omp_get_partition_place_nums(expected);
    CHECK(memcmp(actual, expected, (size_t)count * sizeof *actual) == 0);
}

/* A bound thread runs on a CPU of its place. */
static void check_proc_id(void)
{
    int place = omp_get_place_num(), cpus[MAX_CPU_COUNT];
    if (place < 0)
        return;
    if (POSIX_PORT) {
        puts("the POSIX back end does not bind threads\nskipped check proc_id");
        return;
    }
    omp_get_place_proc_ids(place, cpus);
    int proc_id = LOOKUP(ompt_get_proc_id)(), match_count = 0;
    for (int i = 0; i < omp_get_place_num_procs(place); i++)
        match_count += cpus[i] == proc_id;
    CHECK_EQ(match_count, 1);
}

static void machine_inquiries_match_api_routines(void)
{
    CHECK_EQ(LOOKUP(ompt_get_num_procs)(), omp_get_num_procs());
    CHECK_EQ(LOOKUP(ompt_get_num_devices)(), omp_get_num_devices());
    uint64_t device, target, operation;
    CHECK_EQ(LOOKUP(ompt_get_target_info)(&device, &target, &operation), 0);
#pragma omp parallel
    {
        check_places();
        check_proc_id();
    }
}

static void enumerations_terminate(void)
{
    const char *name = NULL;
    int value = ompt_state_undefined, count = 0;
    while (LOOKUP(ompt_enumerate_states)(value, &value, &name))
        count += value == ompt_state_wait_lock && strcmp(name, "ompt_state_wait_lock") == 0;
    CHECK_EQ(count, 1);
    for (value = ompt_mutex_impl_none, count = 0;
         LOOKUP(ompt_enumerate_mutex_impls)(value, &value, &name);)
        count++;
    CHECK_EQ(count, 2);
}

static void set_callback_returns_support_level(void)
{
    static const int expected_results[][2] = {{ompt_callback_parallel_begin, ompt_set_always},
                                              {ompt_callback_sync_region, ompt_set_always},
                                              {ompt_callback_work, ompt_set_sometimes_paired},
                                              {ompt_callback_masked, ompt_set_sometimes_paired},
                                              {ompt_callback_flush, ompt_set_sometimes},
                                              {ompt_callback_target_emi, ompt_set_always},
                                              {0, ompt_set_error},
                                              {1000, ompt_set_error}};
    /* The tool registers the others. This program has no device, so the callback is never called.
     */
    LOOKUP(ompt_set_callback)(ompt_callback_target_emi, abort);
    for (size_t i = 0; i < sizeof expected_results / sizeof *expected_results; i++) {
        ompt_callback_t callback = NULL;
        CHECK_EQ(LOOKUP(ompt_get_callback)(expected_results[i][0], &callback),
                 expected_results[i][1] >= ompt_set_sometimes);
        CHECK_EQ(LOOKUP(ompt_set_callback)(expected_results[i][0], callback),
                 expected_results[i][1]);
    }
    CHECK(runtime.lookup("ompt_no_such_function") == NULL);
}

static void *query_from_unregistered_thread(void *id)
{
    CHECK(runtime.get_thread_data() == NULL);
    CHECK_EQ(runtime.get_state(NULL), ompt_state_undefined);
    CHECK_EQ(runtime.get_parallel_info(0, NULL, NULL), 0);
    CHECK_EQ(LOOKUP(ompt_get_place_num)(), -1);
    *(uint64_t *)id = LOOKUP(ompt_get_unique_id)();
    return NULL;
}

static void ids_are_unique_across_threads(void)
{
    uint64_t ids[6] = {0};
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, query_from_unregistered_thread, &ids[4]), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 4; i++)
        ids[i] = LOOKUP(ompt_get_unique_id)();
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < i; j++)
            CHECK(ids[i] != ids[j]);
}

int main(void)
{
#pragma omp teams num_teams(2)
    check_league();
    ancestor_chain_ends_at_initial_task();
    task_memory_contains_private_copies();
    machine_inquiries_match_api_routines();
    enumerations_terminate();
    set_callback_returns_support_level();
    ids_are_unique_across_threads();
    return 0;
}

#include "team/storage.h"

#include "base/heap.h"
#include "base/message.h"
#include "base/sanitizer.h"
#include "place/locality.h"
#include "task/deque.h"
#include "task/free_agent.h"
#include "task/pool.h"
#include "team/ompt_join.h"
#include "team/slot_blocks.h"
#include "thread/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An idle worker may still read a replaced array, so each is kept until the team is destroyed. */
struct kmp_member_array {
    struct kmp_member_array *previous;
    uint32_t length;
    struct kmp_member *members[];
};

static void reserve_members(struct kmp_team *team, uint32_t size)
{
    KMP_IGNORE_RACES;
    struct kmp_member_array *previous = team->member_array;
    if (previous && previous->length >= size)
        return;
    /* Workers read `tree_entries` until they have released each other from the last region. */
    if (team->defers_end_events)
        kmp_ompt_wait_for_end_events(team);
    uint32_t length = previous ? KMP_MAX(size, 2 * previous->length) : size;
    struct kmp_member_array *array =
        kmp_heap_allocate_zeroed(1, sizeof *array + length * sizeof(struct kmp_member *));
    array->previous = previous;
    array->length = length;
    memcpy(array->members, team->members, team->capacity * sizeof(struct kmp_member *));
    team->member_array = array;
    team->members = array->members;
    uint32_t old_length = previous ? previous->length : 0;
    team->tree_entries =
        kmp_heap_reallocate(team->tree_entries, length, sizeof *team->tree_entries);
    memset(team->tree_entries + old_length, 0, (length - old_length) * sizeof *team->tree_entries);
}

static void init_member(struct kmp_member *member, struct kmp_team *team, struct kmp_thread *thread,
                        uint32_t thread_num)
{
    member->team = team;
    member->thread = thread;
    member->thread_num = thread_num;
    member->implicit_task.flags = KMP_TASK_IMPLICIT;
    member->implicit_task.creator = thread;
}

void kmp_team_init(struct kmp_team *team, struct kmp_thread *primary)
{
    atomic_init(&team->tasks.task_epoch, UINT64_MAX);
    init_member(&team->primary, team, primary, 0);
    team->members = team->inline_members;
    team->members[team->capacity++] = &team->primary;
}

struct kmp_team *kmp_team_create(struct kmp_thread *primary)
{
    struct kmp_team *team = kmp_heap_allocate_zeroed(1, sizeof *team);
    kmp_team_init(team, primary);
    return team;
}

/* What a new worker needs to initialize its member. */
struct worker_start {
    struct kmp_team *team;
    struct kmp_thread *thread;
    struct kmp_member *member;
    uint32_t thread_num;
    _Atomic bool has_started;
};

static void init_worker(const struct worker_start *start)
{
    KMP_IGNORE_RACES;
    struct kmp_member *member = memset(start->member, 0, sizeof *member);
    init_member(member, start->team, start->thread, start->thread_num);
    atomic_init(&member->mailbox.is_surplus, true);
    /* A tool or a signal handler may call the runtime before the first region. */
    member->team_size = 1;
    member->implicit_task.icvs = kmp_settings.icvs;
    start->thread->member = member;
    start->thread->tasks.current = &member->implicit_task;
}

static int start_worker(struct worker_start *start, kmp_thread_start_fn *routine, void *argument)
{
    int error = kmp_worker_start_thread(start->thread, routine, argument);
    if (error)
        kmp_thread_free(start->thread);
    else
        start->team->members[start->team->capacity++] = start->member;
    return error;
}

/* The members from `first_thread_num` on share `allocation`. The last is destroyed last. */
static void assign_allocation(struct kmp_team *team, uint32_t first_thread_num, void *allocation)
{
    if (team->capacity > first_thread_num)
        team->members[team->capacity - 1]->allocation = allocation;
    else
        free(allocation);
}

static int add_worker(struct kmp_team *team, struct kmp_member *member)
{
    struct worker_start start = {team, kmp_thread_allocate(), member, team->capacity, false};
    init_worker(&start);
    return start_worker(&start, kmp_worker_run_loop, member);
}

/* Members are allocated in batches, since each aligned block wastes about 200 bytes. */
static int add_workers(struct kmp_team *team, uint32_t size)
{
    constexpr uint32_t MAX_BATCH_LENGTH = 32;
    int error = 0;
    while (!error && team->capacity < size) {
        uint32_t first = team->capacity, count = KMP_MIN(size - first, MAX_BATCH_LENGTH);
        struct kmp_member *members =
            kmp_heap_allocate_aligned(count * sizeof *members, KMP_CACHE_LINE_SIZE);
        for (uint32_t index = 0; !error && index < count; index++)
            error = add_worker(team, &members[index]);
        assign_allocation(team, first, members);
    }
    return error;
}

static void *run_self_initializing_worker(void *argument)
{
    struct worker_start *start = argument;
    struct kmp_member *member = start->member;
    struct kmp_eventcount *eventcount = kmp_eventcount_get_shared(start, 0);
    init_worker(start);
    start->team->tree_entries[start->thread_num].locality = kmp_locality_get_current();
    /* Releases to has_started. It is also the notifier's fence. */
    atomic_store_explicit(&start->has_started, true, memory_order_seq_cst);
    kmp_eventcount_notify_all(eventcount);
    return kmp_worker_run_loop(member);
}

static bool has_started(void *start)
{
    return atomic_load_explicit(&((struct worker_start *)start)->has_started, memory_order_acquire);
}

/* On a machine with several caches, each worker is the first to touch its member's page, which so
 * lands on its NUMA node, and reports where it runs before the team's first region. */
static int add_self_initializing_workers(struct kmp_team *team, uint32_t count)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t stride = kmp_round_up(sizeof(struct kmp_member), page_size);
    void *allocation;
    int saved_errno = errno;
    int error =
        posix_memalign(&allocation, page_size, count * (stride + sizeof(struct worker_start)));
    errno = saved_errno;
    /* At a limit on the address space, some of the `count` workers may still fit. */
    if (error)
        return add_workers(team, team->capacity + count);
    char *pages = allocation;
    struct worker_start *starts = (void *)(pages + count * stride);
    uint32_t started_count = 0;
    for (; !error && started_count < count; started_count += !error) {
        struct worker_start *start = &starts[started_count];
        *start =
            (struct worker_start){team, kmp_thread_allocate(),
                                  (void *)(pages + started_count * stride), team->capacity, false};
        error = start_worker(start, run_self_initializing_worker, start);
    }
    for (uint32_t index = 0; index < started_count; index++)
        kmp_wait_until(kmp_eventcount_get_shared(&starts[index], 0), has_started, &starts[index]);
    assign_allocation(team, team->capacity - started_count, pages);
    return error;
}

int kmp_team_grow(struct kmp_team *team, uint32_t size)
{
    reserve_members(team, size);
    if (size > team->capacity && size > KMP_MAX_FLAT_TEAM_SIZE && kmp_locality_discover())
        return add_self_initializing_workers(team, size - team->capacity);
    return add_workers(team, size);
}

void kmp_team_grow_or_warn(struct kmp_team *team, uint32_t size)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    int error = kmp_team_grow(team, size);
    if (!error || atomic_flag_test_and_set_explicit(&has_warned, memory_order_relaxed))
        return;
    const char *variable =
        atomic_load_explicit(&kmp_settings.stack_size_variable, memory_order_relaxed);
    kmp_log_warning("cannot create a thread with a stack of %zu KiB (%s), %s %s: running on %u "
                    "threads instead of %u",
                    atomic_load_explicit(&kmp_settings.stack_size, memory_order_relaxed) / 1024,
                    strerror(error), variable ? "as set by" : "the default for",
                    variable ? variable : "OMP_STACKSIZE", (unsigned)team->capacity,
                    (unsigned)size);
}

static void terminate_workers(struct kmp_team *team)
{
    for (uint32_t thread_num = 1; thread_num < team->capacity; thread_num++) {
        struct kmp_member *member = team->members[thread_num];
        member->mailbox.body = nullptr;
        /* Releases to the worker's has_pending_region. It is also the notifier's fence. */
        atomic_store_explicit(&member->mailbox.started, team->region_number + 1,
                              memory_order_seq_cst);
        kmp_eventcount_notify_all(&member->thread->eventcount);
    }
    for (uint32_t thread_num = 1; thread_num < team->capacity; thread_num++)
        kmp_worker_join_thread(team->members[thread_num]->thread);
}

void kmp_team_destroy(struct kmp_team *team)
{
    terminate_workers(team);
    for (uint32_t thread_num = 0; thread_num < team->capacity; thread_num++) {
        struct kmp_member *member = team->members[thread_num];
        if (kmp_member_uses_free_agents(member))
            kmp_free_agent_remove_source(member);
        if (member->implicit_task.extra)
            kmp_pool_free(nullptr, member->implicit_task.extra);
        kmp_deque_destroy(&member->deque);
        free(member->allocation);
    }
    while (team->member_array) {
        struct kmp_member_array *previous = team->member_array->previous;
        free(team->member_array);
        team->member_array = previous;
    }
    kmp_slots_destroy(team);
    free(team->nodes);
    free(team->stagger);
    free(team->tree_entries);
    free(team);
}

static _Atomic uint32_t async_destroy_count;

static void end_async_destroy(void)
{
    /* Releases to kmp_team_wait_for_async_destroys. */
    if (atomic_fetch_sub_explicit(&async_destroy_count, 1, memory_order_release) == 1)
        kmp_port_wake(&async_destroy_count, true);
}

bool kmp_team_wait_for_async_destroys(void)
{
    constexpr uint64_t TIMEOUT_NS = 1'000'000'000;
    uint64_t now_ns = kmp_port_get_time_ns(), deadline_ns = now_ns + TIMEOUT_NS;
    bool has_waited = false;
    /* Acquires from end_async_destroy. */
    for (uint32_t count; (count = atomic_load_explicit(&async_destroy_count, memory_order_acquire));
         now_ns = kmp_port_get_time_ns()) {
        if (now_ns >= deadline_ns)
            return false;
        kmp_port_sleep(&async_destroy_count, count, deadline_ns - now_ns);
        has_waited = true;
    }
    return has_waited;
}

void kmp_team_reset_async_destroys_in_child(void)
{
    atomic_store_explicit(&async_destroy_count, 0, memory_order_relaxed);
}

static void wait_at_exit(void)
{
    (void)kmp_team_wait_for_async_destroys();
}

static void *run_destroy_thread(void *team)
{
    kmp_team_destroy(team);
    end_async_destroy();
    return nullptr;
}

bool kmp_team_try_destroy_async(struct kmp_team *team)
{
    constexpr size_t STACK_SIZE = 256 * 1024;
    pthread_t thread;
    static atomic_flag has_exit_handler = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set_explicit(&has_exit_handler, memory_order_relaxed))
        (void)atexit(wait_at_exit);
    atomic_fetch_add_explicit(&async_destroy_count, 1, memory_order_relaxed);
    if (kmp_port_start_thread(&thread, run_destroy_thread, team, STACK_SIZE)) {
        end_async_destroy();
        return false;
    }
    pthread_detach(thread);
    return true;
}

/* Paths that only Clang takes: untied parts, destructors, affinity, distribute and hints.
   tutti-compilers: clang */
#include "../tutti.c++/counted.h"

#include <algorithm>
#include <cfenv>
#include <climits>
#include <cstdint>
#include <initializer_list>

enum { TRIP_COUNT = 101 };

static int hits[TRIP_COUNT];

static __attribute__((noinline)) std::uintptr_t get_frame_address()
{
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

/* Clang submits the task again at each scheduling point. A part may run on another thread, so each
 * thread compares only its own frame addresses. */
static void run_untied_parts(bool deferred, bool included) /* NOLINT: used by directives */
{
    enum { PART_COUNT = 20000, MAX_STACK_GROWTH = 16384 };
    std::uintptr_t first_addresses[MAX_TEAM_SIZE] = {};
    int parts = 0;
#pragma omp taskgroup
#pragma omp task final(included) shared(parts, first_addresses)
#pragma omp task untied if (deferred) shared(parts, first_addresses)
    for (; parts < PART_COUNT; parts++) {
        {
            std::uintptr_t &first = first_addresses[omp_get_thread_num()];
            first = first ? first : get_frame_address();
            CHECK(get_frame_address() + MAX_STACK_GROWTH > first);
        }
#pragma omp taskyield
    }
    CHECK_EQ(parts, PART_COUNT);
}

static void run_each_kind_of_untied_task()
{
    run_untied_parts(true, false);
    run_untied_parts(false, false);
    run_untied_parts(true, true);
}

static void untied_tasks_run_at_constant_depth()
{
    run_each_kind_of_untied_task();
#pragma omp parallel
#pragma omp single
    run_each_kind_of_untied_task();
}

static void untied_task_completes_after_its_last_part()
{
    int steps = 0;
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < 20; round++) {
        Counted object(round);
#pragma omp task untied firstprivate(object) depend(inout : steps) if (round % 3 != 0)
        {
            CHECK_EQ(steps++, 3 * object.get());
#pragma omp task
            steps++;
#pragma omp taskwait
            CHECK_EQ(steps++, 3 * object.get() + 2);
        }
    }
    CHECK_EQ(steps, 60);
    CHECK_EQ(Counted::get_live_count().load(std::memory_order_relaxed), 0);
}

static void create_yielding_task_and_siblings()
{
    int value = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp task shared(value, lock)
    {
#pragma omp task untied depend(out : value) shared(value, lock)
        {
            omp_set_lock(&lock);
#pragma omp taskyield
            value = 1;
            omp_unset_lock(&lock);
        }
#pragma omp task shared(lock)
        {
            CHECK(omp_test_lock(&lock));
            omp_unset_lock(&lock);
        }
#pragma omp task depend(in : value) shared(value)
        CHECK_EQ(value, 1);
#pragma omp taskwait
    }
#pragma omp taskwait
    omp_destroy_lock(&lock);
}

static void untied_task_of_serial_team_ends_before_its_siblings()
{
    create_yielding_task_and_siblings();
#pragma omp parallel num_threads(1)
    create_yielding_task_and_siblings();
}

static void detached_task_runs_its_destructors_once()
{
#pragma omp parallel
    {
        Counted object(1);
        omp_event_handle_t event{};
#pragma omp task firstprivate(object) detach(event)
        CHECK_EQ(object.get(), 1);
#pragma omp taskyield
        omp_fulfill_event(event);
    }
    CHECK_EQ(Counted::get_live_count().load(std::memory_order_relaxed), 0);
}

static void affinity_is_only_a_hint()
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < TRIP_COUNT; i++) {
#pragma omp task affinity(hits[i]) affinity(iterator(j = 0 : 3) : hits[j]) depend(out : hits[i])
        hits[i]++;
    }
    check_hits(hits, TRIP_COUNT, 1);
}

template <typename Index> static void distribute_up_to(Index top)
{
    const Index bottom = top - TRIP_COUNT;
    Index last = 0;
#pragma omp teams distribute num_teams(3) lastprivate(last)
    for (Index i = bottom; i < top; i++) {
        hits[i - bottom]++;
        last = i;
    }
    CHECK(last == top - 1);
#pragma omp teams distribute num_teams(3) dist_schedule(static, 4)
    for (Index i = bottom; i < top; i++)
        hits[i - bottom] += omp_get_team_num() == static_cast<int>(i - bottom) / 4 % 3;
#pragma omp teams distribute parallel for num_teams(2) dist_schedule(static, 16) schedule(guided)
    for (Index i = bottom; i < top; i++)
        hits[i - bottom]++;
    last = 0;
#pragma omp teams distribute parallel for num_teams(2) schedule(static, 3) lastprivate(last)
    for (Index i = bottom; i < top; i++) {
        hits[i - bottom]++;
        last = i;
    }
    CHECK(last == top - 1);
    check_hits(hits, TRIP_COUNT, 4);
}

static void distribute_supports_each_index_type()
{
    distribute_up_to<int>(INT_MAX);
    distribute_up_to<unsigned>(UINT_MAX);
    distribute_up_to<long long>(LLONG_MAX);
    distribute_up_to<unsigned long long>(ULLONG_MAX);
}

static void league_teams_divide_the_cpus()
{
    const int cpus = omp_get_num_procs();
    int threads[2] = {0, 0};
#pragma omp teams num_teams(2) thread_limit(64)
#pragma omp parallel
    increment_relaxed(&threads[omp_get_team_num()]);
    for (int count : threads)
        CHECK_EQ(count, std::clamp(cpus / 2, 1, std::min(omp_get_max_threads(), 64)));
}

static void polling_untied_tasks_let_their_siblings_run()
{
    const int tasks = omp_get_max_threads() + 3;
    int started = 0;

#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < tasks; i++) {
#pragma omp task untied shared(started)
        for (signal_counter(&started); load_relaxed(&started) < tasks;) {
#pragma omp taskyield
        }
    }
    CHECK_EQ(started, tasks);
}

static void thread_queues_250_tasks_as_on_libomp()
{
    int may_run = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        const int producer = omp_get_thread_num();
        for (int i = 0; i < 250; i++) {
#pragma omp task shared(may_run)
            {
                CHECK(omp_get_thread_num() != producer || load_relaxed(&may_run));
                wait_until_count(&may_run, 1);
            }
        }
        signal_counter(&may_run);
    }
}

static void workers_inherit_the_primary_rounding_mode()
{
#if defined(__x86_64__) || defined(__i386__)
    for (int mode : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
        const volatile double three = 3;
        std::fesetround(mode);
        const volatile double third = 1 / three;
#pragma omp parallel
        {
            const volatile double own_third = 1 / three;
            CHECK(own_third == third && std::fegetround() == mode);
        }
#pragma omp teams num_teams(2)
        CHECK_EQ(std::fegetround(), mode);
    }
#else
    skip_case_if(true, "libomp copies the rounding mode only on x86");
#endif
}

#pragma omp declare reduction(merge:Counted : omp_out.add(omp_in.get()))                           \
    initializer(omp_priv = Counted(0))

#pragma omp declare reduction(onto_copy:int : omp_out += omp_in) initializer(omp_priv = omp_orig)

/* Clang emits no barrier for this, and LLVM's runtime supplies one in these teams. */
static void initializer_reads_the_original_before_any_update()
{
    for (int size = 5; size < 10; size++) {
        int total = 0;
#pragma omp parallel num_threads(size) reduction(onto_copy : total)
        total++;
        CHECK_EQ(total, size);
    }
}

/* Flang compiles a reduction on `teams distribute parallel do` like this. */
static void inner_teams_of_a_league_may_reduce_to_one_variable()
{
    enum { ROUND_COUNT = 500 };
    for (int size : {1, 5}) {
        int total = 0;
#pragma omp teams num_teams(2) thread_limit(size)
        for (int round = 0; round < ROUND_COUNT; round++) {
#pragma omp parallel for num_threads(size) reduction(+ : total)
            for (int i = 0; i < 10; i++)
                total++;
        }
        CHECK_EQ(total, 2 * ROUND_COUNT * 10);
    }
}

/* Clang offers atomics, a combiner and a lock, and the runtime picks by the size of the team. */
static void reductions_of_each_method()
{
    for (int size = 1; size < 20; size += 3) {
        int atomic = 0;
        Counted combined;
#pragma omp parallel num_threads(size) reduction(+ : atomic)
        for (int round = 0; round < 3; round++) {
#pragma omp for reduction(merge : combined) nowait
            for (int i = 0; i < 10; i++)
                combined.add(1);
#pragma omp barrier
#pragma omp for reduction(merge : combined)
            for (int i = 0; i < 10; i++) {
                combined.add(1);
#pragma omp task
                increment_relaxed(&hits[0]);
            }
            CHECK_EQ(load_relaxed(&hits[0]), 10 * (round + 1));
            CHECK_EQ(combined.get(), 20 * (round + 1));
#pragma omp barrier
            atomic++;
        }
        CHECK_EQ(atomic, 3 * size);
        check_hits(hits, 1, 30);
    }
    Counted over_teams;
#pragma omp teams num_teams(4) reduction(merge : over_teams)
#pragma omp parallel num_threads(1) reduction(merge : over_teams)
    over_teams.add(1);
    CHECK_EQ(over_teams.get(), 4);
}

static void hints_keep_mutual_exclusion()
{
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock_with_hint(&lock, omp_sync_hint_speculative);
    omp_init_nest_lock_with_hint(&nest, omp_sync_hint_contended);
#pragma omp parallel
    for (int round = 0; round < 50; round++) {
#pragma omp critical(contended) hint(omp_sync_hint_contended)
        hits[0]++;
#pragma omp critical(speculative) hint(omp_sync_hint_uncontended | omp_sync_hint_speculative)
        hits[1]++;
        omp_set_lock(&lock);
        hits[2]++;
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest);
        hits[3]++;
        omp_unset_nest_lock(&nest);
#pragma omp flush
    }
    check_hits(hits, 4, 50 * omp_get_max_threads());
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(untied_tasks_run_at_constant_depth),
        CASE(untied_task_completes_after_its_last_part),
        CASE(untied_task_of_serial_team_ends_before_its_siblings),
        CASE(detached_task_runs_its_destructors_once),
        CASE(affinity_is_only_a_hint),
        CASE(distribute_supports_each_index_type),
        CASE(league_teams_divide_the_cpus),
        CASE(polling_untied_tasks_let_their_siblings_run),
        CASE(thread_queues_250_tasks_as_on_libomp),
        CASE(workers_inherit_the_primary_rounding_mode),
        CASE(inner_teams_of_a_league_may_reduce_to_one_variable),
        CASE(reductions_of_each_method),
        CASE(initializer_reads_the_original_before_any_update),
        CASE(hints_keep_mutual_exclusion),
    };
    return run_cases_with(run_in_process, cases, LENGTH(cases), argc > 1 ? argv[1] : nullptr);
}

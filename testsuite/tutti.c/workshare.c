/* Sections, single, masked, scope, reductions, scans, locks, critical and atomic. */
#include "cases.h"

static void run_sections(int hits[3], int *last)
{
    static int value;
#pragma omp sections lastprivate(value)
    {
#pragma omp section
        value = hits[0]++ - 10;
#pragma omp section
        value = hits[1]++ - 20;
#pragma omp section
        value = hits[2]++ + 30;
    }
#pragma omp single
    *last = value;
}

static void each_section_runs_once(void)
{
    int hits[3] = {0}, last = 0;
    run_sections(hits, &last);
#pragma omp parallel
    for (int round = 0; round < 9; round++)
        run_sections(hits, &last);
    CHECK_EQ(last, 39);
    check_hits(hits, 3, 10);
#pragma omp parallel sections
    {
#pragma omp section
        hits[0]++;
#pragma omp section
        hits[1]++;
    }
    check_hits(hits, 2, 1);
}

static void copyprivate_reaches_every_thread(void)
{
    int runs = 0;
#pragma omp parallel
    for (int round = 0; round < 30; round++) {
        int value = -1, array[50] = {0};
#pragma omp single copyprivate(value, array)
        array[49] = value = runs++;
        CHECK_EQ(value, round);
        CHECK_EQ(array[49], round);
    }
}

static void masked_selects_one_thread(void)
{
    int hits[2] = {0};
    const int last = omp_get_max_threads() - 1;
#pragma omp parallel
    {
#pragma omp master
        hits[0] += 1 + omp_get_thread_num();
#pragma omp masked filter(last)
        hits[1] += 1 + last - omp_get_thread_num();
#pragma omp masked filter(last + 1)
        hits[0] = -1;
    }
    check_hits(hits, 2, 1);
}

static void nowait_constructs_do_not_wait_for_a_late_thread(void)
{
    enum { ROUND_COUNT = 1000 };
    static int hits[ROUND_COUNT];
    for (int late_thread = 0; late_thread < 2; late_thread++) {
        int finished = 0;
#pragma omp parallel
        {
            if (omp_get_thread_num() == late_thread)
                wait_until_count(&finished, omp_get_num_threads() - 1);
            for (int round = 0; round < ROUND_COUNT; round++) {
#pragma omp single nowait
                increment_relaxed(&hits[round]);
#pragma omp for schedule(dynamic) nowait
                for (int i = 0; i < 3; i++)
                    increment_relaxed(&hits[round]);
#pragma omp for schedule(guided) nowait
                for (int i = 0; i < 2; i++)
                    increment_relaxed(&hits[round]);
#pragma omp sections nowait
                {
#pragma omp section
                    increment_relaxed(&hits[round]);
                }
            }
            signal_counter(&finished);
        }
        check_hits(hits, ROUND_COUNT, 7);
    }
}

struct range {
    int low, high;
};

static struct range merge_ranges(struct range a, struct range b)
{
    return (struct range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

#pragma omp declare reduction(widen : struct range : omp_out = merge_ranges(omp_out, omp_in))      \
    initializer(omp_priv = omp_orig)

static void reductions_combine_every_thread(void)
{
    long sum = 5;
    double product = 1;
    unsigned bits = 0;
    int largest = -1, all = 1, histogram[4] = {0};
    struct range range = {50, 50};
#pragma omp parallel reduction(| : bits)
    {
#pragma omp for reduction(+ : sum, histogram[ : 4]) reduction(max : largest) nowait
        for (int i = 1; i <= 100; i++) {
            sum += i;
            histogram[i % 4]++;
            largest = i > largest ? i : largest;
        }
#pragma omp for reduction(* : product) reduction(&& : all) reduction(widen : range)
        for (int i = 0; i < 20; i++) {
            product *= 2;
            all = all && i != 13;
            bits |= 1U << i;
            range = merge_ranges(range, (struct range){10 * i, 10 * i});
        }
        CHECK(product == 1 << 20); /* Every thread sees the result after the barrier. */
        CHECK_EQ(sum, 5055);
    }
    CHECK_EQ(bits, (1U << 20) - 1);
    CHECK_EQ(largest, 100);
    CHECK_EQ(all, 0);
    CHECK(range.low == 0 && range.high == 190);
    check_hits(histogram, 4, 25);
}

static void scans_give_prefix_sums(void)
{
    enum { TRIP_COUNT = 150 };
    int inclusive[TRIP_COUNT], exclusive[TRIP_COUNT], sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < TRIP_COUNT; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        inclusive[i] = sum;
    }
    sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < TRIP_COUNT; i++) {
        exclusive[i] = sum;
#pragma omp scan exclusive(sum)
        sum += i;
    }
    for (int i = 0; i < TRIP_COUNT; i++) {
        CHECK_EQ(inclusive[i], i * (i + 1) / 2);
        CHECK_EQ(exclusive[i], i * (i - 1) / 2);
    }
}

static int last_multiple;

static void find_last_multiple(int factor)
{
#pragma omp for lastprivate(conditional : last_multiple) schedule(monotonic : dynamic, 3)
    for (int i = 0; i < 100; i++)
        if (i % factor == 0)
            last_multiple = i;
}

/* GCC takes the construct's scratch memory from the runtime when it is orphaned. */
static void conditional_lastprivate_keeps_the_last_assignment(void)
{
#pragma omp parallel
    find_last_multiple(13);
    CHECK_EQ(last_multiple, 91);
#if CLANG_MAJOR
    report_skipped_check("repeated_conditional", "Clang never resets its last iteration number");
#else
    find_last_multiple(17);
    CHECK_EQ(last_multiple, 85);
#pragma omp parallel
    find_last_multiple(60);
    CHECK_EQ(last_multiple, 60);
#endif
}

#if GCC_MAJOR >= 12 || CLANG_MAJOR >= 20
static void scope_reduces_over_the_team(void)
{
    int thread_count = 0;
#pragma omp parallel
    {
#pragma omp scope reduction(+ : thread_count)
        thread_count++;
        CHECK_EQ(thread_count, omp_get_num_threads());
    }
}
#else
UNSUPPORTED_CASE(scope_reduces_over_the_team, "the compiler lacks the scope construct")
#endif

/* Loses updates unless its callers exclude each other. */
static void increment_non_atomically(int *counter)
{
    const int old_value = *counter;
    if (old_value % 16 == 0)
        sched_yield();
    *counter = old_value + 1;
}

/* The specification makes this a deadlock, but LLVM's runtime does not. */
static void thread_may_set_a_nest_lock_of_its_suspended_task(void)
{
    skip_case_if(GCC_MAJOR, "libgomp deadlocks, since only a task can own the lock");
    omp_nest_lock_t nest;
    omp_init_nest_lock(&nest);
    omp_set_nest_lock(&nest);
#pragma omp parallel
    {
        CHECK_EQ(omp_test_nest_lock(&nest), 0);
#pragma omp master
        {
            omp_set_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
        }
    }
    CHECK_EQ(omp_test_nest_lock(&nest), 2);
    omp_unset_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
    omp_destroy_nest_lock(&nest);
}

static void locks_and_critical_regions_exclude(void)
{
    enum { ROUND_COUNT = 40 };
    int counts[5] = {0};
    omp_lock_t lock, tested_lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_lock(&tested_lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel
    for (int round = 0; round < ROUND_COUNT; round++) {
        omp_set_lock(&lock);
        increment_non_atomically(&counts[0]);
        omp_unset_lock(&lock);
        while (!omp_test_lock(&tested_lock))
            sched_yield();
        increment_non_atomically(&counts[1]);
        omp_unset_lock(&tested_lock);
        omp_set_nest_lock(&nest);
        CHECK_EQ(omp_test_nest_lock(&nest), 2);
        omp_unset_nest_lock(&nest);
        increment_non_atomically(&counts[2]);
        omp_unset_nest_lock(&nest);
#pragma omp critical
        increment_non_atomically(&counts[3]);
#pragma omp critical(named)
        increment_non_atomically(&counts[4]);
    }
    check_hits(counts, 5, ROUND_COUNT * omp_get_max_threads());
    omp_destroy_lock(&lock);
    omp_destroy_lock(&tested_lock);
    omp_destroy_nest_lock(&nest);
}

static void nest_lock_is_owned_by_a_task(void)
{
    omp_nest_lock_t nest;
    omp_init_nest_lock(&nest);
    for (int depth = 1; depth <= 70000; depth++)
        CHECK_EQ(omp_test_nest_lock(&nest), depth);
#pragma omp task if (0) shared(nest)
    CHECK_EQ(omp_test_nest_lock(&nest), 0);
#pragma omp parallel
    CHECK_EQ(omp_test_nest_lock(&nest), 0);
    for (int depth = 1; depth <= 70000; depth++)
        omp_unset_nest_lock(&nest);
    CHECK_EQ(omp_test_nest_lock(&nest), 1);
    omp_unset_nest_lock(&nest);
    omp_destroy_nest_lock(&nest);
}

static void critical_names_are_independent(void)
{
    int entered_count = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp critical(first)
#pragma omp critical
        {
            signal_counter(&entered_count);
            wait_until_count(&entered_count, 2);
        }
    } else {
#pragma omp critical(second)
        {
            signal_counter(&entered_count);
            wait_until_count(&entered_count, 2);
        }
    }
    CHECK_EQ(entered_count, 2);
}

#ifdef __powerpc64__
UNSUPPORTED_CASE(wide_atomics_fall_back_on_the_runtime,
                 "the compiler inlines a 16-byte compare-and-swap, which never ends under qemu 7")
#elif GCC_MAJOR
static void wide_atomics_fall_back_on_the_runtime(void)
{
    long double total = 0;
#pragma omp parallel
    for (int round = 0; round < 100; round++) {
#pragma omp atomic
        total += 1;
#pragma omp critical
        {
#pragma omp atomic
            total += 1;
        }
    }
    CHECK(total == 200 * omp_get_max_threads());
}
#else
UNSUPPORTED_CASE(wide_atomics_fall_back_on_the_runtime, "Clang calls libatomic instead")
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(each_section_runs_once),
        CASE(copyprivate_reaches_every_thread),
        CASE(masked_selects_one_thread),
        CASE(nowait_constructs_do_not_wait_for_a_late_thread),
        CASE(reductions_combine_every_thread),
        CASE(scans_give_prefix_sums),
        CASE(conditional_lastprivate_keeps_the_last_assignment),
        CASE(scope_reduces_over_the_team),
        CASE(locks_and_critical_regions_exclude),
        CASE(thread_may_set_a_nest_lock_of_its_suspended_task),
        CASE(nest_lock_is_owned_by_a_task),
        CASE(critical_names_are_independent),
        CASE(wide_atomics_fall_back_on_the_runtime),
    };
    return RUN_CASES(cases, argc, argv);
}

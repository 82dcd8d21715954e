/* Code from GCC and from Clang in one process, each inside the other's constructs. The two
 * libraries are linked, or loaded from the paths GCC_LIBRARY and CLANG_LIBRARY. */
#include "../../tutti.c/cases.h"
#include "constructs.h"

#include <dlfcn.h>

enum { SIZE = 4, ROUND_COUNT = 30 };

static const struct construct_table *outer, *inner;
static int counter, hits[SIZE * SIZE];
static union any_lock lock; /* All-zero is free. */

/* Half of a team uses each compiler's code. */
static const struct construct_table *select_constructs(void)
{
    return outer->get_position().thread % 2 ? inner : outer;
}

static void compare_positions(void)
{
    const struct position observed = inner->get_position(), expected = outer->get_position();
    CHECK_EQ(observed.thread, expected.thread);
    CHECK(observed.team_size == SIZE && expected.team_size == SIZE);
    CHECK_EQ(observed.level, expected.level);
    CHECK(observed.max_threads == 6 && observed.chunk == 11);
    increment_relaxed(&hits[observed.thread]);
}

static void run_inner_region(void)
{
    compare_positions();
    inner->parallel(SIZE, compare_positions);
}

static void abis_agree_on_numbers_levels_and_icvs(void)
{
    outer->set_icvs(6, 11);
    outer->parallel(SIZE, run_inner_region);
    check_hits(hits, SIZE, 1 + SIZE);
}

static pthread_t threads[SIZE];

static void record_thread(void)
{
    threads[outer->get_position().thread] = pthread_self();
}

static void compare_thread(void)
{
    CHECK(pthread_equal(threads[inner->get_position().thread], pthread_self()));
}

static void abis_share_workers(void)
{
    outer->parallel(SIZE, record_thread);
    inner->parallel(SIZE, compare_thread);
}

static void increment_non_atomically(void)
{
    const int observed = counter;
    sched_yield();
    counter = observed + 1;
}

static void set_nest_lock_again(void)
{
    inner->with_nest_lock(&lock, increment_non_atomically);
}

static void contend_for_locks(void)
{
    for (int round = 0; round < ROUND_COUNT; round++)
        select_constructs()->with_lock(&lock, increment_non_atomically);
    select_constructs()->barrier();
    for (int round = 0; round < ROUND_COUNT; round++)
        select_constructs()->with_nest_lock(&lock, set_nest_lock_again);
}

static void abis_share_locks(void)
{
    outer->parallel(SIZE, contend_for_locks);
    check_hits(&counter, 1, 2 * ROUND_COUNT * SIZE);
}

static void enter_critical(void)
{
    for (int round = 0; round < ROUND_COUNT; round++)
        select_constructs()->critical(increment_non_atomically);
}

static void abis_share_the_unnamed_critical_section(void)
{
    outer->parallel(SIZE, enter_critical);
    check_hits(&counter, 1, ROUND_COUNT * SIZE);
}

static void share_work(void)
{
    for (int round = 1; round <= ROUND_COUNT; round++) {
        (round % 2 ? inner : outer)->loop(hits, LENGTH(hits));
        (round % 3 ? inner : outer)->single(increment_non_atomically);
        CHECK_EQ(counter, round);
        select_constructs()->barrier();
    }
}

static void abis_share_barriers_and_worksharing(void)
{
    outer->parallel(SIZE, share_work);
    check_hits(&counter, 1, ROUND_COUNT);
    check_hits(hits, LENGTH(hits), ROUND_COUNT);
}

static void check_counter_is_odd(void)
{
    CHECK_EQ(counter % 2, 1);
    sched_yield();
    CHECK_EQ(counter % 2, 1);
}

static void spawn_chain(void)
{
    for (int round = 0; round < ROUND_COUNT; round++) {
        outer->writer_task(&counter, increment_non_atomically);
        inner->reader_task(&counter, check_counter_is_odd);
        outer->reader_task(&counter, check_counter_is_odd);
        inner->writer_task(&counter, increment_non_atomically);
    }
}

static void wait_for_chains(void)
{
    inner->taskgroup(spawn_chain);
    check_hits(&counter, 1, 2 * ROUND_COUNT);
    spawn_chain();
    inner->taskwait();
    check_hits(&counter, 1, 2 * ROUND_COUNT);
}

static void produce_chains(void)
{
    outer->single(wait_for_chains);
}

static void abis_share_task_dependences(void)
{
    outer->parallel(SIZE, produce_chains);
}

#ifdef GCC_LIBRARY
static const struct construct_table *load_construct_table(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    return dlsym(library, name);
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(abis_agree_on_numbers_levels_and_icvs),
        CASE(abis_share_workers),
        CASE(abis_share_locks),
        CASE(abis_share_the_unnamed_critical_section),
        CASE(abis_share_barriers_and_worksharing),
        CASE(abis_share_task_dependences),
    };
#ifdef GCC_LIBRARY
    const struct construct_table *tables[] = {
        load_construct_table(GCC_LIBRARY, "gcc_constructs"),
        load_construct_table(CLANG_LIBRARY, "clang_constructs")};
#else
    const struct construct_table *tables[] = {&gcc_constructs, &clang_constructs};
#endif
    for (int first = 0; first < 2; first++) {
        printf("regions from %s\n", first == 0 ? "GCC" : "Clang");
        outer = tables[first];
        inner = tables[1 - first];
        CHECK_EQ(RUN_CASES(cases, argc, argv), 0);
    }
    return 0;
}

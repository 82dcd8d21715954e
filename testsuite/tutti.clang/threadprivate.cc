/* Threadprivate data that the runtime keeps, with constructors and destructors.
   tutti-compilers: clang
   tutti-flags: -fnoopenmp-use-tls */
#include "../tutti.c++/counted.h"

#include <cstdint>

static int plain = 17;
static int zeroes[3000];
alignas(64) static char aligned[64] = {1};
static Counted object(5);  /* NOLINT(bugprone-throwing-static-initialization) */
static Counted objects[2]; /* NOLINT(bugprone-throwing-static-initialization) */
#pragma omp threadprivate(plain, zeroes, aligned, object, objects)

static void each_copy_starts_from_the_initializer()
{
    plain = 99;
    object.add(1);
#pragma omp parallel
    {
        const int thread_num = omp_get_thread_num();
        const volatile auto address = reinterpret_cast<std::uintptr_t>(aligned);
        CHECK_EQ(plain, thread_num == 0 ? 99 : 17);
        CHECK_EQ(object.get(), thread_num == 0 ? 6 : 5);
        CHECK(zeroes[2999] == 0 && objects[1].get() == 0);
        CHECK(aligned[0] == 1 && address % 64 == 0);
    }
    CHECK_EQ(Counted::get_live_count().load(std::memory_order_relaxed), 3 * omp_get_max_threads());
}

static void copies_persist_as_the_team_grows()
{
    const int size = omp_get_max_threads();
#pragma omp parallel
    plain = 100 + omp_get_thread_num();
#pragma omp parallel num_threads(size + 40)
    CHECK_EQ(plain, omp_get_thread_num() < size ? 100 + omp_get_thread_num() : 17);
}

static void copyin_and_copyprivate_assign()
{
    object = Counted(8);
#pragma omp parallel copyin(object)
    {
        CHECK_EQ(object.get(), 8);
#pragma omp barrier
#pragma omp single copyprivate(object)
        object.add(1);
        CHECK_EQ(object.get(), 9);
    }
}

static void *use_own_copies(void *unused)
{
    CHECK_EQ(object.get(), 5);
    object.add(100);
    return unused;
}

static void application_thread_has_copies_until_it_exits()
{
    const int value = object.get(),
              alive = Counted::get_live_count().load(std::memory_order_relaxed);
    for (int round = 0; round < 3; round++)
        join_thread(start_thread(use_own_copies, nullptr));
    CHECK_EQ(object.get(), value);
    CHECK_EQ(Counted::get_live_count().load(std::memory_order_relaxed), alive);
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {
        CASE(each_copy_starts_from_the_initializer),
        CASE(copies_persist_as_the_team_grows),
        CASE(copyin_and_copyprivate_assign),
        CASE(application_thread_has_copies_until_it_exits),
    };
    return run_cases_with(run_in_process, cases, LENGTH(cases), argc > 1 ? argv[1] : nullptr);
}

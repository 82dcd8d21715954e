/* The places and partitions that each binding policy assigns on synthetic topologies.
   tutti-teams: default
   tutti-skip: no-hwloc: synthetic topologies need hwloc
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "places.h"

struct binding {
    int place, first, count;
};

static struct binding get_binding(void)
{
    int places[MAX_TEAM_SIZE];
    omp_get_partition_place_nums(places);
    struct binding binding = {omp_get_place_num(), places[0], omp_get_partition_num_places()};
    for (int i = 0; i < binding.count; i++)
        CHECK_EQ(places[i], binding.first + i);
    return binding;
}

/* `expected` has place/first-last for each thread. */
#define CHECK_TEAM(size, clause, expected)                                                         \
    do {                                                                                           \
        struct binding bindings[size];                                                             \
        PRAGMA(omp parallel num_threads(size) clause)                                              \
        bindings[omp_get_thread_num()] = get_binding();                                            \
        check_bindings(bindings, size, expected);                                                  \
    } while (0)

static void check_bindings(const struct binding *bindings, int size, const char *expected)
{
    char text[256], *end = text;
    for (int i = 0; i < size; i++)
        end += sprintf(end, " %d/%d-%d", bindings[i].place, bindings[i].first,
                       bindings[i].first + bindings[i].count - 1);
    CHECK_STREQ(text + 1, expected);
}

CASE_WITH_ENVIRONMENT(clauses_choose_places_and_partitions, EIGHT_CPUS, "OMP_PLACES=cores(5)")
{
    CHECK_TEAM(3, , "0/0-4 1/0-4 2/0-4");
    CHECK_TEAM(3, proc_bind(master), "0/0-4 0/0-4 0/0-4");
    CHECK_TEAM(3, proc_bind(spread), "0/0-1 2/2-3 4/4-4");
    CHECK_TEAM(3, proc_bind(close), "0/0-4 1/0-4 2/0-4");
    CHECK_TEAM(7, proc_bind(close), "0/0-4 0/0-4 1/0-4 1/0-4 2/0-4 3/0-4 4/0-4");
    CHECK_TEAM(7, proc_bind(spread), "0/0-0 0/0-0 1/1-1 1/1-1 2/2-2 3/3-3 4/4-4");
    CHECK_EQ(get_binding().count, 5);
}

CASE_WITH_ENVIRONMENT(inner_teams_wrap_around_parent_partition, EIGHT_CPUS,
                      "OMP_PROC_BIND=spread,close,spread,master")
{
    bool was_innermost_checked = false;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        CHECK_TEAM(3, , "4/4-7 5/4-7 6/4-7");
#pragma omp parallel num_threads(4)
        if (omp_get_thread_num() == 3) {
            CHECK_TEAM(2, , "7/6-7 4/4-5");
            CHECK_TEAM(3, proc_bind(close), "7/4-7 4/4-7 5/4-7");
            CHECK_TEAM(5, , "7/7-7 7/7-7 4/4-4 5/5-5 6/6-6");
#pragma omp parallel num_threads(2)
            if (omp_get_thread_num() == 1) {
                CHECK_TEAM(2, , "4/4-5 4/4-5");
                was_innermost_checked = true;
            }
        }
    }
    CHECK(was_innermost_checked);
}

CASE_WITH_ENVIRONMENT(gomp_cpu_affinity_assigns_round_robin, EIGHT_CPUS, "GOMP_CPU_AFFINITY=6 2")
{
    CHECK_TEAM(5, , "0/0-1 1/0-1 0/0-1 1/0-1 0/0-1");
}

CASE_WITH_ENVIRONMENT(balanced_assigns_adjacent_places, SPARSE_CPUS, "KMP_AFFINITY=balanced")
{
    CHECK_TEAM(4, , "0/0-1 2/2-3 4/4-5 6/6-7");
}

enum { ROUND_COUNT = 3 };

static void check_barriers_and_reductions(int *arrival_count, long *sum)
{
    const int size = omp_get_num_threads();
    for (int round = 1; round <= ROUND_COUNT; round++) {
        increment_relaxed(arrival_count);
#pragma omp barrier
        CHECK_EQ(load_relaxed(arrival_count), round * size);
#pragma omp for reduction(+ : sum[ : 1])
        for (int i = 0; i < size; i++)
            sum[0] += i;
        CHECK_EQ(*sum, (long)round * size * (size - 1) / 2);
#pragma omp barrier
    }
}

/* The barrier tree follows the cache topology, so each team size and policy builds a different one.
 */
static void check_barrier_trees(void)
{
    static const int sizes[] = {512, 17, 200, 65, 9};
    for (int i = 0; i < LENGTH(sizes); i++) {
        const int size = SANITIZED && sizes[i] > 65 ? sizes[i] / 4 : sizes[i];
        int arrival_count[2] = {0, 0}, member_count = 0;
        long sums[2] = {0, 0};
#pragma omp parallel num_threads(size) proc_bind(close) reduction(+ : member_count)
        {
            check_barriers_and_reductions(&arrival_count[0], &sums[0]);
            member_count++;
        }
#pragma omp parallel num_threads(size) proc_bind(spread) reduction(+ : member_count)
        {
            check_barriers_and_reductions(&arrival_count[1], &sums[1]);
            member_count++;
        }
        CHECK_EQ(member_count, 2 * size);
    }
    check_working_team(100);
}

CASE_WITH_ENVIRONMENT(teams_of_up_to_512_work_on_32_caches, LARGE_TOPOLOGY, "OMP_PLACES=threads")
{
    CHECK_EQ(omp_get_num_places(), 512);
#pragma omp parallel num_threads(64) proc_bind(spread)
    CHECK_EQ(omp_get_place_num(), 8 * omp_get_thread_num());
    check_barrier_trees();
}

CASE_WITH_ENVIRONMENT(teams_work_when_neighbours_share_no_cache, LARGE_TOPOLOGY,
                      "KMP_AFFINITY=scatter")
{
    check_barrier_trees();
}

CASE_WITH_ENVIRONMENT(teams_work_on_uneven_places, LARGE_TOPOLOGY,
                      "OMP_PLACES=0:13,16,100:40,1,511")
{
    check_barrier_trees();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(clauses_choose_places_and_partitions),
        CASE(inner_teams_wrap_around_parent_partition),
        CASE(gomp_cpu_affinity_assigns_round_robin),
        CASE(balanced_assigns_adjacent_places),
        CASE(teams_of_up_to_512_work_on_32_caches),
        CASE(teams_work_when_neighbours_share_no_cache),
        CASE(teams_work_on_uneven_places),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

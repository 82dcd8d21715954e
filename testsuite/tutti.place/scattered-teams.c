/* Teams whose consecutive threads appear to run in different caches.
   tutti-teams: default
   tutti-skip: no-hwloc: synthetic topologies need hwloc
   tutti-flags: -rdynamic */
#define _GNU_SOURCE
#include "places.h"

#include <sys/mman.h>

#if __has_include(<linux/seccomp.h>)
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>
#endif

#define TWELVE_CACHES "pack:2 l3:6 core:1 pu:1"

enum { CACHE_COUNT = 12, REGROUP_DELAY_MS = 12 };

static _Thread_local int current_cpu;

int sched_getcpu(void)
{
    return current_cpu;
}

/* One region reports the moves, and the next one after the delay is regrouped. */
static void scatter_team(int size)
{
#pragma omp parallel num_threads(size)
    current_cpu = omp_get_thread_num() % CACHE_COUNT;
    check_working_team(size);
    sleep_ms(REGROUP_DELAY_MS);
    check_working_team(size);
}

/* Five threads are alone in their groups. With more, the team would not claim through groups. */
CASE_WITH_ENVIRONMENT(one_blocked_iteration_delays_no_other, TWELVE_CACHES, "OMP_DYNAMIC=false")
{
    enum { ITERATION_COUNT = 4000, TEAM_SIZE = 2 * CACHE_COUNT - 5 };
    scatter_team(TEAM_SIZE);
    for (int blocked_index = 1000; blocked_index < 3000; blocked_index += 401) {
        int finished_count = 0;
#pragma omp parallel for schedule(monotonic : dynamic) num_threads(TEAM_SIZE)
        for (int index = 0; index < ITERATION_COUNT; index++) {
            if (index == blocked_index)
                wait_until_count(&finished_count, ITERATION_COUNT - 1);
            signal_counter(&finished_count);
        }
        CHECK_EQ(finished_count, ITERATION_COUNT);
    }
}

/* A chunk that is reserved for a group whose threads are all blocked would never start. */
CASE_WITH_ENVIRONMENT(iterations_can_wait_for_later_ones, TWELVE_CACHES, "OMP_DYNAMIC=false")
{
    enum { ITERATION_COUNT = 4000, TEAM_SIZE = 2 * CACHE_COUNT };
    scatter_team(TEAM_SIZE);
    for (int first = 1000; first < 3000; first += 401) {
        int started_count = 0;
#pragma omp parallel for schedule(monotonic : dynamic) num_threads(TEAM_SIZE)
        for (int index = 0; index < ITERATION_COUNT; index++) {
            if (index >= first && index < first + TEAM_SIZE) {
                signal_counter(&started_count);
                wait_until_count(&started_count, TEAM_SIZE);
            }
        }
        CHECK_EQ(started_count, TEAM_SIZE);
    }
}

/* glibc 2.36 calls sysinfo in a qsort of 1 KiB or more. */
CASE_WITH_ENVIRONMENT(regrouping_does_not_call_sysinfo, TWELVE_CACHES, "OMP_DYNAMIC=false")
{
#ifdef SECCOMP_MODE_FILTER
    skip_case_if(SANITIZED, "the sanitizers make system calls of their own");
    check_working_team(CACHE_COUNT);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sysinfo, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {LENGTH(rules), rules};
    skip_case_if(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0 ||
                     prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &filter) != 0,
                 "seccomp filters are unavailable");
    scatter_team(6 * CACHE_COUNT);
#else
    skip_case_if(true, "seccomp filters need Linux's headers");
#endif
}

/* The headroom holds a few stacks, and then less than a page for each missing thread. */
CASE_WITH_ENVIRONMENT(address_space_limit_shrinks_team, TWELVE_CACHES, "OMP_DYNAMIC=false")
{
    enum { REQUESTED_SIZE = 4000, HEADROOM_BYTES = 44 * MIB };
    skip_case_if(SANITIZED, "the sanitizers need unlimited address space");
    limit_stack((rlim_t)8 * MIB);
    check_working_team(CACHE_COUNT);
    limit_address_space(HEADROOM_BYTES);
    for (int round = 0; round < 3; round++) {
        int member_count = 0;
#pragma omp parallel num_threads(REQUESTED_SIZE)
        increment_relaxed(&member_count);
        CHECK(member_count > CACHE_COUNT && member_count < REQUESTED_SIZE);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(one_blocked_iteration_delays_no_other),
        CASE(iterations_can_wait_for_later_ones),
        CASE(regrouping_does_not_call_sysinfo),
        CASE(address_space_limit_shrinks_team),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

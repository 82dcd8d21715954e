/* The routines whose meaning depends on the symbol version that a program asks for.
   tutti-compilers: gcc
   tutti-teams: 1
   tutti-flags: -ldl
   tutti-skip: one-version: a symbol has one version there */
#define _GNU_SOURCE
#include "check.h"

#include <dlfcn.h>
#include <omp.h>
#include <sched.h>

static void *find_symbol(const char *name, const char *version)
{
    void *function = dlvsym(RTLD_DEFAULT, name, version);
    CHECK(function);
    return function;
}

static omp_sched_t get_default_schedule(const char *name, const char *version)
{
    omp_sched_t kind;
    int chunk;
    ((void (*)(omp_sched_t *, int *))find_symbol(name, version))(&kind, &chunk);
    return kind;
}

static int get_device_of_unknown_uid(const char *version)
{
    return ((int (*)(const char *))find_symbol("omp_get_device_from_uid", version))("none");
}

/* Returns what a second task of the thread that holds a nest lock gets from testing it. */
static int count_in_another_task(const char *set, const char *test, const char *version)
{
    omp_nest_lock_t lock;
    int count = -1;
    omp_init_nest_lock(&lock);
    ((void (*)(omp_nest_lock_t *))find_symbol(set, version))(&lock);
#pragma omp task if (0) shared(lock, count)
    {
        count = ((int (*)(omp_nest_lock_t *))find_symbol(test, version))(&lock);
        if (count)
            omp_unset_nest_lock(&lock);
    }
    omp_unset_nest_lock(&lock);
    omp_destroy_nest_lock(&lock);
    return count;
}

static void only_gnu_programs_see_a_later_mask(void)
{
    int initial_count = omp_get_num_procs();
    cpu_set_t single_cpu;
    CPU_ZERO(&single_cpu);
    CPU_SET(sched_getcpu(), &single_cpu);
    CHECK_EQ(sched_setaffinity(0, sizeof single_cpu, &single_cpu), 0);
    CHECK_EQ(((int (*)(void))find_symbol("omp_get_num_procs", "OMP_1.0"))(), 1);
    CHECK_EQ(((int (*)(void))find_symbol("omp_get_num_procs_", "OMP_1.0"))(), 1);
    CHECK_EQ(((int (*)(void))find_symbol("omp_get_num_procs", "VERSION"))(), initial_count);
}

int main(void)
{
    CHECK_EQ(get_default_schedule("omp_get_schedule", "OMP_3.0"), omp_sched_dynamic);
    CHECK_EQ(get_default_schedule("omp_get_schedule", "VERSION"), omp_sched_static);
    CHECK_EQ(get_default_schedule("omp_get_schedule_", "OMP_3.0"), omp_sched_dynamic);
    CHECK_EQ(get_default_schedule("omp_get_schedule_", "VERSION"), omp_sched_static);
    CHECK_EQ(get_device_of_unknown_uid("GOMP_6.0"), -4);
    CHECK_EQ(get_device_of_unknown_uid("VERSION"), -2);
    CHECK_EQ(count_in_another_task("omp_set_nest_lock", "omp_test_nest_lock", "OMP_3.0"), 0);
    CHECK_EQ(count_in_another_task("omp_set_nest_lock", "omp_test_nest_lock", "OMP_1.0"), 2);
    CHECK_EQ(count_in_another_task("omp_set_nest_lock_", "omp_test_nest_lock_", "OMP_1.0"), 2);
    only_gnu_programs_see_a_later_mask();
    return 0;
}

/* A process that uses only the GCC ABI gets its settings from its state at load.
   tutti-teams: default
   tutti-compilers: gcc
   tutti-skip: musl: -lgomp records libomp.so.5, so the process counts as a Clang one
   tutti-env: OMP_NUM_TEAMS=5 KMP_LIBRARY=serial KMP_AFFINITY=compact KMP_BLOCKTIME=invalid
   tutti-no-output: tutti: */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

#include <dlfcn.h>

#if __has_include(<linux/seccomp.h>)
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <stddef.h>
#include <sys/syscall.h>
#endif

static void setenv_after_load_is_ignored(void)
{
    setenv("OMP_NUM_TEAMS", "6", 1);
    setenv("OMP_DYNAMIC", "true", 1);
    CHECK_EQ(omp_get_max_teams(), 5);
    CHECK_EQ(omp_get_dynamic(), 0);
}

static void clearenv_after_load_is_ignored(void)
{
    CHECK_EQ(clearenv(), 0);
    CHECK_EQ(omp_get_max_teams(), 5);
}

static void kmp_variables_are_ignored(void)
{
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_false);
    check_working_team(3);
}

/* As when Clang's code is loaded after the first use. */
static void first_llvm_call_reads_kmp_variables(void)
{
    check_working_team(2);
    CHECK_EQ(clearenv(), 0);
    setenv("KMP_BLOCKTIME", "7", 1);
    ((void (*)(void *, int))dlsym(RTLD_DEFAULT, "__kmpc_begin"))(NULL, 0);
    CHECK_EQ(((int (*)(void))dlsym(RTLD_DEFAULT, "kmp_get_blocktime"))(), 7);
}

static void exit_with_max_threads(void)
{
    _exit(omp_get_max_threads() % 256);
}

static void mask_change_after_load_is_ignored(void)
{
    skip_unless_several_cpus();
    const int status = run_child_for_status(exit_with_max_threads, NULL);
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET((size_t)sched_getcpu(), &mask);
    CHECK_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    CHECK_EQ(omp_get_max_threads() % 256, WEXITSTATUS(status));
}

static void worker_stack_follows_default_attributes(void)
{
#ifdef __GLIBC__
    enum { STACK_SIZE = 96 * MIB };
    check_working_team(2);
    pthread_attr_t attributes;
    CHECK_EQ(pthread_attr_init(&attributes), 0);
    CHECK_EQ(pthread_attr_setstacksize(&attributes, STACK_SIZE), 0);
    CHECK_EQ(pthread_setattr_default_np(&attributes), 0);
    size_t size = 0;
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 2) {
        pthread_attr_t actual;
        CHECK_EQ(pthread_getattr_np(pthread_self(), &actual), 0);
        CHECK_EQ(pthread_attr_getstacksize(&actual, &size), 0);
        pthread_attr_destroy(&actual);
    }
    CHECK(size >= STACK_SIZE);
#else
    skip_case_if(true, "only glibc accepts a default stack size above 8 MiB");
#endif
}

static void first_region_opens_no_file_and_queries_no_state(void)
{
#ifdef SECCOMP_MODE_FILTER
    skip_case_if(SANITIZED, "the sanitizers make these system calls");
#ifdef M_ARENA_MAX
    /* glibc's malloc reads /proc when it trims the arena of another thread. */
    mallopt(M_ARENA_MAX, 1);
#endif
    static const unsigned forbidden_calls[] = {
        SYS_openat,           SYS_prctl, SYS_prlimit64, SYS_getpid, SYS_sched_getaffinity,
        SYS_sched_setaffinity};
    struct sock_filter rules[2 * LENGTH(forbidden_calls) + 2], *rule = rules;
    *rule++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (int i = 0; i < LENGTH(forbidden_calls); i++) {
        *rule++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, forbidden_calls[i], 0, 1);
        *rule++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP);
    }
    *rule = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const struct sock_fprog filter = {LENGTH(rules), rules};
    skip_case_if(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0 ||
                     prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &filter) != 0,
                 "seccomp filters are unavailable");
    check_working_team(5);
#else
    skip_case_if(true, "seccomp filters need Linux's headers");
#endif
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(setenv_after_load_is_ignored),
        CASE(clearenv_after_load_is_ignored),
        CASE(kmp_variables_are_ignored),
        CASE(first_llvm_call_reads_kmp_variables),
        CASE(mask_change_after_load_is_ignored),
        CASE(worker_stack_follows_default_attributes),
        CASE(first_region_opens_no_file_and_queries_no_state),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

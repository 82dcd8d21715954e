/* Runs each case in a child process, forked before the program's first OpenMP call, and measures
   that process. Define _GNU_SOURCE before including this header.

   A process that uses only the GCC ABI ignores changes to its environment after load. A test whose
   cases set variables therefore also links its GCC build to libomp. */
#ifndef TUTTI_CHILD_H
#define TUTTI_CHILD_H

#include "../tutti.c/cases.h"

#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SANITIZED 1
#elif defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif
#ifndef SANITIZED
#define SANITIZED 0
#endif

enum { MIB = 1 << 20, HANG_SECONDS = 480 };

static inline bool is_emulated(void)
{
    const char *emulated = getenv("TUTTI_EMULATED");
    return emulated && *emulated == '1';
}

/* Returns the wait status. The child's standard error goes to `error_file`, unless that is NULL. */
static inline int run_child_for_status(void (*run)(void), FILE *error_file)
{
    fflush(stdout);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(HANG_SECONDS);
#ifdef PR_SET_THP_DISABLE
        /* A transparent huge page in a stack or the heap would look like a 2 MiB leak. */
        prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
#endif
        if (error_file)
            dup2(fileno(error_file), STDERR_FILENO);
        run();
        exit(0);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status;
}

static inline void propagate_skip(int status)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == CHECK_STATUS_SKIPPED)
        end_skipped_case();
}

static inline void check_exit(int status, int expected)
{
    if (WIFSIGNALED(status))
        printf("the child was terminated by a signal: %s\n", strsignal(WTERMSIG(status)));
    CHECK(WIFEXITED(status));
    propagate_skip(status);
    CHECK_EQ(WEXITSTATUS(status), expected);
}

static inline void run_in_child(void (*run)(void))
{
    check_exit(run_child_for_status(run, NULL), 0);
}

#define RUN_CASES_IN_CHILDREN(cases, argc, argv)                                                   \
    run_cases_with(run_in_child, cases, LENGTH(cases), (argc) > 1 ? (argv)[1] : NULL)

/* Runs `run` in a child, and returns how many lines of its standard error contain `substring`. */
static inline int count_messages(void (*run)(void), const char *substring, int *status)
{
    FILE *error_file = tmpfile();
    CHECK(error_file);
    *status = run_child_for_status(run, error_file);
    propagate_skip(*status);
    CHECK_EQ(fseek(error_file, 0, SEEK_SET), 0);
    int count = 0;
    for (char line[500]; fgets(line, sizeof line, error_file);) {
        printf("stderr: %s", line);
        count += strstr(line, substring) != NULL;
    }
    fclose(error_file);
    return count;
}

/* Checks that the child aborted or exited with an error, as opposed to crashing or succeeding. */
static inline void check_fatal_error(int status)
{
    CHECK(WIFSIGNALED(status) ? WTERMSIG(status) == SIGABRT : WEXITSTATUS(status) != 0);
}

static inline int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    skip_case_if(!directory, "this system does not list a process's threads and files");
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(directory);
    return count;
}

static inline int count_threads(void)
{
    return count_entries("/proc/self/task");
}

static inline long get_peak_rss_kib(void)
{
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static inline void check_memory_growth(long baseline_kib, long limit_mib)
{
    printf("peak memory grew by %ld KiB\n", get_peak_rss_kib() - baseline_kib);
    if (SANITIZED || is_emulated())
        report_skipped_check("memory_growth", "the sanitizer or emulator uses memory of its own");
    else
        CHECK(get_peak_rss_kib() - baseline_kib < limit_mib * 1024);
}

/* Sets RLIMIT_AS to the current size of the process plus `headroom_bytes`. */
static inline void limit_address_space(size_t headroom_bytes)
{
    skip_case_if(SANITIZED, "the sanitizers need unlimited address space");
    char page_count_text[32];
    FILE *statm = fopen("/proc/self/statm", "r");
    skip_case_if(!statm || !fgets(page_count_text, sizeof page_count_text, statm),
                 "the process's size is unknown");
    fclose(statm);
    const rlim_t bytes =
        strtoul(page_count_text, NULL, 10) * (rlim_t)getpagesize() + headroom_bytes;
    CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
    skip_case_if(mmap(NULL, headroom_bytes + MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
                     MAP_FAILED,
                 "this system does not enforce RLIMIT_AS");
}

static inline void limit_stack(rlim_t bytes)
{
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_STACK, &limit), 0);
    limit.rlim_cur = bytes;
    skip_case_if(setrlimit(RLIMIT_STACK, &limit) != 0 || getrlimit(RLIMIT_STACK, &limit) != 0 ||
                     limit.rlim_cur != bytes,
                 "the stack limit cannot be set");
}

static inline cpu_set_t get_cpu_mask(void)
{
    cpu_set_t mask;
    CHECK_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

/* A case that restricts the affinity mask to one CPU tests nothing if it already has only one. */
static inline void skip_unless_several_cpus(void)
{
    const cpu_set_t mask = get_cpu_mask();
    skip_case_if(CPU_COUNT(&mask) < 2, "the affinity mask has only one CPU");
}

static inline void skip_unless_threads_can_follow_fork(void)
{
    skip_case_if(is_emulated(), "qemu-user cannot start threads after a threaded process forks");
#ifdef __SANITIZE_THREAD__
    skip_case_if(true, "ThreadSanitizer cannot start threads in the child of a threaded process");
#endif
}

#endif

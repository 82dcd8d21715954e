/* The runtime changes an affinity mask only on request. Each case runs in a new process image, so
   that a GCC build has the case's environment and mask at load, and uses only the GCC ABI.
   tutti-teams: default
   tutti-skip: musl: -lgomp records libomp.so.5, so the process counts as a Clang one
   tutti-skip: cross: the program cannot execute itself without the board's launcher
   tutti-skip: posix: the POSIX back end does not bind threads */
#define _GNU_SOURCE
#include "places.h"

#include <link.h>
#include <semaphore.h>

#ifdef __clang__
static const bool is_llvm_abi = true;
#else
static const bool is_llvm_abi = false;
#endif

static int cpus[2]; /* the only two CPUs in the mask at load, unless a case says otherwise */
enum { FIRST_CPU = 1, SECOND_CPU = 2, BOTH_CPUS = 3 };

static cpu_set_t create_mask(int selection)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (int i = 0; i < LENGTH(cpus); i++)
        if (selection & 1 << i)
            CPU_SET(cpus[i], &mask);
    return mask;
}

static void set_mask(int selection)
{
    const cpu_set_t mask = create_mask(selection);
    CHECK_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
}

static void check_mask(int selection)
{
    const cpu_set_t expected = create_mask(selection), mask = get_cpu_mask();
    CHECK(CPU_EQUAL(&mask, &expected));
}

/* Checks the primary thread's mask in a region of one thread. */
static __attribute__((noinline)) void check_mask_in_region(int selection)
{
#pragma omp parallel num_threads(1)
    check_mask(selection);
}

/* Defines a case whose body runs after exec, with `initial_cpus` as its mask. `settings` is a
   format, in which %1$d and %2$d are the two CPUs. */
#define EXEC_CASE(name, initial_cpus, settings)                                                    \
    static __attribute__((noinline)) void name##_body(void);                                       \
    static void name(void)                                                                         \
    {                                                                                              \
        run_after_exec(name##_body, #name, initial_cpus, settings);                                \
    }                                                                                              \
    static void name##_body(void)

static char *program_path;

static void run_after_exec(void (*body)(void), const char *name, int initial_cpus,
                           const char *settings)
{
    if (getenv("MASKS_CPUS")) {
        /* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the test wrote it */
        CHECK_EQ(sscanf(getenv("MASKS_CPUS"), "%d,%d", &cpus[0], &cpus[1]), 2);
        body();
        return;
    }
    skip_case_if(is_emulated(), "an emulated program cannot execute itself");
    skip_unless_several_cpus();
    const cpu_set_t mask = get_cpu_mask();
    for (int cpu = 0, count = 0; count < LENGTH(cpus); cpu++)
        if (CPU_ISSET(cpu, &mask))
            cpus[count++] = cpu;
    char format[256], text[256];
    sprintf(format, "MASKS_CPUS=%%1$d,%%2$d|MASKS_CASE=%s|%s", name, settings);
    sprintf(text, format, cpus[0], cpus[1]);
    set_environment(NULL, text);
    set_mask(initial_cpus);
    fflush(stdout);
    CHECK_EQ(execl(program_path, program_path, (char *)NULL), 0);
}

#define TWO_PLACES "OMP_PLACES={%1$d},{%2$d}"

static void check_pinned_thread(void)
{
    set_mask(SECOND_CPU);
    check_mask_in_region(SECOND_CPU);
    check_mask(SECOND_CPU);
}

static void *check_pinned_application_thread(void *unused)
{
    check_pinned_thread();
    return unused;
}

static void check_child_has_second_cpu(void)
{
    check_mask(SECOND_CPU);
    check_mask_in_region(SECOND_CPU);
}

EXEC_CASE(initial_thread_keeps_mask_set_before_first_region, BOTH_CPUS, TWO_PLACES)
{
    CHECK_EQ(omp_get_num_places(), 2);
    check_pinned_thread();
}

EXEC_CASE(threads_and_children_keep_their_masks, BOTH_CPUS, TWO_PLACES)
{
    check_mask_in_region(FIRST_CPU);
    run_in_child(check_pinned_thread);
    check_pinned_thread();
    run_in_child(check_child_has_second_cpu);
    join_thread(start_thread(check_pinned_application_thread, NULL));
}

EXEC_CASE(invalid_place_lists_do_not_bind, BOTH_CPUS, "OMP_PLACES={0|GOMP_CPU_AFFINITY=x")
{
    CHECK_EQ(omp_get_proc_bind(), omp_proc_bind_false);
    CHECK_EQ(omp_get_num_places(), 0);
#pragma omp parallel num_threads(2) proc_bind(spread)
    check_mask(BOTH_CPUS);
}

EXEC_CASE(non_binding_variables_do_not_bind, BOTH_CPUS, "KMP_HW_SUBSET=*t|KMP_AFFINITY=verbose")
{
#pragma omp parallel num_threads(2)
    check_mask(BOTH_CPUS);
}

EXEC_CASE(hw_subset_restricts_unbound_threads, BOTH_CPUS, "KMP_HW_SUBSET=1s,1c,1t")
{
#pragma omp parallel num_threads(2)
    {
        const cpu_set_t mask = get_cpu_mask();
        CHECK_EQ(CPU_COUNT(&mask), is_llvm_abi ? 1 : 2);
        CHECK_EQ(omp_get_place_num(), -1);
    }
}

EXEC_CASE(cpu_affinity_leaves_inherited_mask_only_for_gcc, FIRST_CPU, "GOMP_CPU_AFFINITY=%2$d")
{
    check_mask_in_region(is_llvm_abi ? FIRST_CPU : SECOND_CPU);
}

EXEC_CASE(cpu_affinity_distributes_surplus_threads_by_abi, BOTH_CPUS, "GOMP_CPU_AFFINITY=%2$d %1$d")
{
#pragma omp parallel num_threads(5)
    check_mask((is_llvm_abi ? "21212" : "22112")[omp_get_thread_num()] - '0');
}

EXEC_CASE(reset_restores_mask_after_outermost_region, BOTH_CPUS,
          "KMP_AFFINITY=reset,granularity=fine,proclist=[%2$d],explicit")
{
    skip_case_if(!is_llvm_abi, "a GCC program ignores KMP_AFFINITY");
    for (int repetition = 0; repetition < 2; repetition++) {
#pragma omp parallel num_threads(2)
        {
            check_mask_in_region(SECOND_CPU);
            check_mask(SECOND_CPU);
        }
        check_mask(BOTH_CPUS);
    }
    set_mask(FIRST_CPU);
    check_mask_in_region(FIRST_CPU);
    check_mask(FIRST_CPU);
}

static sem_t lock_acquired, child_finished;

static int hold_loader_lock(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library;
    (void)size;
    (void)unused;
    sem_post(&lock_acquired);
    sem_wait(&child_finished);
    return 1;
}

static void *iterate_libraries(void *unused)
{
    dl_iterate_phdr(hold_loader_lock, NULL);
    return unused;
}

static void check_first_region_in_child(void)
{
    check_mask_in_region(FIRST_CPU);
    _exit(0);
}

EXEC_CASE(child_forked_under_loader_lock_binds_threads, BOTH_CPUS, TWO_PLACES)
{
    skip_case_if(is_llvm_abi, "a Clang program reads its settings and finds tools at first use");
    skip_case_if(SANITIZED, "the sanitizers need the loader's lock");
    sem_init(&lock_acquired, 0, 0);
    sem_init(&child_finished, 0, 0);
    const pthread_t thread = start_thread(iterate_libraries, NULL);
    sem_wait(&lock_acquired);
    run_in_child(check_first_region_in_child);
    sem_post(&child_finished);
    join_thread(thread);
}

static int count_lines(FILE *file)
{
    int count = 0;
    CHECK_EQ(fseek(file, 0, SEEK_SET), 0);
    for (char line[100]; fgets(line, sizeof line, file);)
        count += strcmp(line, "line\n") == 0;
    return count;
}

static __attribute__((noinline)) void run_displayed_regions(void)
{
#pragma omp parallel num_threads(2) proc_bind(close)
    CHECK_EQ(omp_get_place_num(), omp_get_thread_num());
#pragma omp parallel num_threads(2) proc_bind(master)
    CHECK_EQ(omp_get_place_num(), 0);
#pragma omp parallel num_threads(2) proc_bind(master)
    CHECK_EQ(omp_get_place_num(), 0);
    omp_display_affinity(NULL);
}

EXEC_CASE(display_shows_whole_team_on_stream_of_abi, BOTH_CPUS,
          TWO_PLACES "|OMP_DISPLAY_AFFINITY=true|OMP_AFFINITY_FORMAT=line")
{
    FILE *file = tmpfile();
    CHECK(file);
    const int stream = is_llvm_abi ? STDOUT_FILENO : STDERR_FILENO, saved_stream = dup(stream);
    fflush(NULL);
    dup2(fileno(file), stream);
    run_displayed_regions();
    fflush(NULL);
    dup2(saved_stream, stream);
    CHECK_EQ(count_lines(file), 5);
    fclose(file);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(initial_thread_keeps_mask_set_before_first_region),
        CASE(threads_and_children_keep_their_masks),
        CASE(invalid_place_lists_do_not_bind),
        CASE(non_binding_variables_do_not_bind),
        CASE(hw_subset_restricts_unbound_threads),
        CASE(cpu_affinity_leaves_inherited_mask_only_for_gcc),
        CASE(cpu_affinity_distributes_surplus_threads_by_abi),
        CASE(reset_restores_mask_after_outermost_region),
        CASE(child_forked_under_loader_lock_binds_threads),
        CASE(display_shows_whole_team_on_stream_of_abi),
    };
    program_path = argv[0];
    const char *name = getenv("MASKS_CASE");
    if (!name)
        return RUN_CASES_IN_CHILDREN(cases, argc, argv);
    for (int i = 0; i < LENGTH(cases); i++) {
        if (strcmp(cases[i].name, name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 1;
}

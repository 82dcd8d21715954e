/* A host without OpenMP, which loads the runtime with a plugin. The variables PLUGIN and
   TLS_CONSUMER hold the paths of its libraries. */
#define _GNU_SOURCE
#include "../child.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

typedef int plugin_function(void);

static const char *plugin_path, *tls_consumer_path;
static plugin_function *run_plugin_region, *query_plugin;

static void *load_plugin_with_flags(int flags)
{
    void *plugin = dlopen(plugin_path, flags);
    if (!plugin)
        puts(dlerror());
    CHECK(plugin);
    *(void **)&run_plugin_region = dlsym(plugin, "plugin_run_region");
    *(void **)&query_plugin = dlsym(plugin, "plugin_query_icvs");
    CHECK(run_plugin_region && query_plugin);
    return plugin;
}

static void *load_plugin(void)
{
    return load_plugin_with_flags(RTLD_NOW);
}

/* Loads a copy of `path`, which the loader treats as a distinct library. Returns NULL if dlopen()
   fails. The copy is not in /tmp, which may be mounted noexec. */
static void *load_copy(const char *path)
{
    char copy[] = "./tutti-copy-XXXXXX", buffer[16384];
    const int source_fd = open(path, O_RDONLY), copy_fd = mkstemp(copy);
    CHECK(source_fd >= 0 && copy_fd >= 0);
    for (ssize_t size; (size = read(source_fd, buffer, sizeof buffer)) > 0;)
        CHECK_EQ(write(copy_fd, buffer, (size_t)size), size);
    close(source_fd);
    close(copy_fd);
    void *library = dlopen(copy, RTLD_NOW);
    unlink(copy);
    return library;
}

static void loading_changes_no_process_state(void)
{
    setenv("OMP_PROC_BIND", "true", 1);
    const cpu_set_t before = get_cpu_mask();
    const int thread_count = count_threads(), file_count = count_entries("/proc/self/fd");
    load_plugin();
    CHECK_EQ(query_plugin(), 4);
    const cpu_set_t after = get_cpu_mask();
    CHECK(CPU_EQUAL(&before, &after));
    CHECK_EQ(count_threads(), thread_count);
    CHECK_EQ(run_plugin_region(), 4);
    CHECK_EQ(count_entries("/proc/self/fd"), file_count);
}

static cpu_set_t original_mask, bound_mask;

static void check_original_mask(void)
{
    const cpu_set_t mask = get_cpu_mask();
    CHECK(CPU_EQUAL(&mask, &original_mask));
    CHECK_EQ(run_plugin_region(), 4);
    _exit(0);
}

static void check_bound_mask(void)
{
    const cpu_set_t mask = get_cpu_mask();
    CHECK(CPU_EQUAL(&mask, &bound_mask));
    _exit(0);
}

static void set_mask_and_fork(void)
{
    CHECK_EQ(sched_setaffinity(0, sizeof bound_mask, &bound_mask), 0);
    run_in_child(check_bound_mask);
    _exit(0);
}

static void *fork_with_inherited_mask(void *unused)
{
    run_in_child(check_original_mask);
    return unused;
}

static void child_of_bound_thread_gets_original_mask(void)
{
    skip_unless_threads_can_follow_fork();
    setenv("OMP_PROC_BIND", "true", 1);
    setenv("OMP_PLACES", "threads", 1);
    original_mask = get_cpu_mask();
    load_plugin();
    run_plugin_region();
    bound_mask = get_cpu_mask();
    skip_case_if(CPU_EQUAL(&bound_mask, &original_mask), "the primary thread was not bound");
    run_in_child(check_original_mask);
    join_thread(start_thread(fork_with_inherited_mask, NULL));
    run_in_child(set_mask_and_fork);
    const cpu_set_t after = get_cpu_mask();
    CHECK(CPU_EQUAL(&bound_mask, &after));
}

static void default_team_size_follows_initial_mask(void)
{
    skip_case_if(POSIX_PORT, "the POSIX back end cannot read an affinity mask");
    skip_unless_several_cpus();
    unsetenv("OMP_NUM_THREADS");
    /* Code from Clang gets the mask at first use, and code from GCC the mask at load. */
    if (CLANG_MAJOR)
        load_plugin();
    cpu_set_t single_cpu_mask;
    CPU_ZERO(&single_cpu_mask);
    CPU_SET((size_t)sched_getcpu(), &single_cpu_mask);
    CHECK_EQ(sched_setaffinity(0, sizeof single_cpu_mask, &single_cpu_mask), 0);
    load_plugin();
    CHECK_EQ(run_plugin_region(), 1);
}

static void reloading_plugin_leaks_no_threads_or_memory(void)
{
    int thread_count = 0;
    long baseline_kib = 0;
    for (int round = 0; round < 300; round++) {
        void *plugin = load_plugin_with_flags(round % 2 ? RTLD_LAZY : RTLD_NOW | RTLD_GLOBAL);
        CHECK_EQ(run_plugin_region(), 4);
        CHECK_EQ(dlclose(plugin), 0);
        if (round == 10) {
            thread_count = count_threads();
            baseline_kib = get_peak_rss_kib();
        }
    }
    CHECK_EQ(count_threads(), thread_count);
    check_memory_growth(baseline_kib, 2);
}

static void *check_plugin_region(void *unused)
{
    CHECK_EQ(run_plugin_region(), 4);
    return unused;
}

static void *run_region_and_close(void *plugin)
{
    check_plugin_region(NULL);
    CHECK_EQ(dlclose(plugin), 0);
    return NULL;
}

static void thread_terminates_after_dlclose(void)
{
    join_thread(start_thread(run_region_and_close, load_plugin()));
}

static void runtime_loads_when_static_tls_is_exhausted(void)
{
    int copy_count = 0;
    while (copy_count < 1000 && load_copy(tls_consumer_path))
        copy_count++;
    skip_case_if(copy_count == 1000, "this loader does not run out of static TLS");
    load_plugin();
    CHECK_EQ(run_plugin_region(), 4);
    join_thread(start_thread(check_plugin_region, NULL));
}

static void runtime_loads_with_rtld_deepbind(void)
{
#ifdef RTLD_DEEPBIND
    skip_case_if(SANITIZED, "the sanitizers refuse RTLD_DEEPBIND");
    load_plugin_with_flags(RTLD_NOW | RTLD_DEEPBIND);
    CHECK_EQ(run_plugin_region(), 4);
#else
    skip_case_if(true, "this loader has no RTLD_DEEPBIND");
#endif
}

static void runtime_loads_with_null_environ(void)
{
    environ = NULL;
    load_plugin();
    CHECK(run_plugin_region() > 0);
}

static void run_region_in_first_copy(void *member_count)
{
    CHECK_EQ(run_plugin_region(), 4);
    increment_relaxed(member_count);
}

static void two_runtime_copies_coexist(void)
{
    skip_case_if(SANITIZED, "AddressSanitizer reports a second copy's globals");
    Dl_info runtime;
    CHECK(dladdr(dlsym(load_plugin(), "__kmpc_fork_call"), &runtime));
    CHECK_EQ(run_plugin_region(), 4);
    void *copy = load_copy(runtime.dli_fname);
    CHECK(copy);
    void (*parallel)(void (*)(void *), void *, unsigned, unsigned);
    *(void **)&parallel = dlsym(copy, "GOMP_parallel");
    int member_count = 0;
    parallel(run_region_in_first_copy, &member_count, 3, 0);
    CHECK_EQ(member_count, 3);
}

static void *run_region_after_barrier(void *start_barrier)
{
    pthread_barrier_wait(start_barrier);
    CHECK_EQ(run_plugin_region(), 2);
    return NULL;
}

static void concurrent_first_calls_succeed(void)
{
    pthread_t threads[100];
    pthread_barrier_t start_barrier;
    pthread_barrier_init(&start_barrier, NULL, LENGTH(threads));
    setenv("OMP_NUM_THREADS", "2", 1);
    load_plugin();
    for (int i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(run_region_after_barrier, &start_barrier);
    for (int i = 0; i < LENGTH(threads); i++)
        join_thread(threads[i]);
}

/* With OMP_PLACES set, initialization discovers the topology, which uses the most stack. */
static void initialization_fits_64_kib_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    skip_case_if(pthread_attr_setstacksize(&attributes, 65536) != 0,
                 "the minimum stack size exceeds 64 KiB");
    setenv("OMP_PLACES", "cores", 1);
    load_plugin();
    CHECK_EQ(pthread_create(&thread, &attributes, check_plugin_region, NULL), 0);
    join_thread(thread);
}

static void regions_run_while_dlopen_holds_loader_lock(void)
{
#ifdef __SANITIZE_THREAD__
    skip_case_if(true, "under ThreadSanitizer the runtime calls dlopen() for the Archer tool");
#endif
    setenv("PLUGIN_RUNS_IN_CONSTRUCTOR", "1", 1);
    load_plugin();
    CHECK_EQ(run_plugin_region(), 4);
}

static void *check_plugin_query(void *unused)
{
    CHECK_EQ(query_plugin(), 4);
    return unused;
}

static int query_under_loader_lock(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library;
    (void)size;
    join_thread(start_thread(check_plugin_query, unused));
    return 1;
}

static void query_succeeds_during_dl_iterate_phdr(void)
{
    load_plugin();
    CHECK_EQ(dl_iterate_phdr(query_under_loader_lock, NULL), 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(loading_changes_no_process_state),
        CASE(child_of_bound_thread_gets_original_mask),
        CASE(default_team_size_follows_initial_mask),
        CASE(reloading_plugin_leaks_no_threads_or_memory),
        CASE(thread_terminates_after_dlclose),
        CASE(runtime_loads_when_static_tls_is_exhausted),
        CASE(runtime_loads_with_rtld_deepbind),
        CASE(runtime_loads_with_null_environ),
        CASE(two_runtime_copies_coexist),
        CASE(concurrent_first_calls_succeed),
        CASE(initialization_fits_64_kib_stack),
        CASE(regions_run_while_dlopen_holds_loader_lock),
        CASE(query_succeeds_during_dl_iterate_phdr),
    };
    plugin_path = getenv("PLUGIN");
    tls_consumer_path = getenv("TLS_CONSUMER");
    CHECK(plugin_path && tls_consumer_path);
    setenv("OMP_NUM_THREADS", "4", 1);
    CHECK(!dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

/* tutti info: loads the runtime and queries it, so the output is what a program would get. */
#include "commands.h"
#include "layout.h"
#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    void (*GOMP_parallel)(void (*body)(void *), void *data, unsigned thread_count, unsigned flags);
    void (*omp_display_env)(int verbose);
    size_t (*omp_capture_affinity)(char *buffer, size_t size, const char *format);
    int (*omp_get_max_threads)(void);
    int (*omp_get_thread_num)(void);
    int (*omp_get_num_places)(void);
    int (*omp_get_place_num)(void);
    int (*omp_get_place_num_procs)(int place);
    void (*omp_get_place_proc_ids)(int place, int *ids);
    void (*GOMP_offload_register_ver)(unsigned version, const void *table, int type,
                                      const void *image);
    int (*omp_get_num_devices)(void);
    size_t (*acc_get_property)(int device, int type, int property);
    const char *(*acc_get_property_string)(int device, int type, int property);
} runtime;

static void *load_routine(void *library, const char *name)
{
    void *routine = dlsym(library, name);
    if (!routine)
        exit_with_error("%s", dlerror());
    return routine;
}

static void load_runtime(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit_with_error("%s", dlerror());
#define LOAD(name) (*(void **)&runtime.name = load_routine(library, #name))
    LOAD(GOMP_parallel);
    LOAD(omp_display_env);
    LOAD(omp_capture_affinity);
    LOAD(omp_get_max_threads);
    LOAD(omp_get_thread_num);
    LOAD(omp_get_num_places);
    LOAD(omp_get_place_num);
    LOAD(omp_get_place_num_procs);
    LOAD(omp_get_place_proc_ids);
    LOAD(GOMP_offload_register_ver);
    LOAD(omp_get_num_devices);
    LOAD(acc_get_property);
    LOAD(acc_get_property_string);
#undef LOAD
}

/* Returns a temporary file with the output of omp_display_env, which writes to standard error. */
static FILE *capture_settings(void)
{
    FILE *display = tmpfile();
    int saved_stderr = dup(STDERR_FILENO);
    if (!display || dup2(fileno(display), STDERR_FILENO) < 0)
        exit_with_error("cannot create a temporary file: %s", strerror(errno));
    runtime.omp_display_env(1);
    if (saved_stderr >= 0) { /* -1 if standard error was closed */
        dup2(saved_stderr, STDERR_FILENO);
        close(saved_stderr);
    }
    return display;
}

/* Prints the lines of `display` that describe the default team if `team_section`, else
 * the others. */
static void print_settings(FILE *display, bool team_section)
{
    char *line = nullptr;
    size_t capacity = 0;
    if (fseek(display, 0, SEEK_SET) != 0)
        exit_with_error("cannot seek in a temporary file: %s", strerror(errno));
    while (getline(&line, &capacity, display) > 0) {
        const char *text = line + strspn(line, " \n");
        bool describes_team = has_prefix(text, "Default team") || has_prefix(text, "CPU");
        if (*text && !has_prefix(text, "OPENMP DISPLAY") && describes_team == team_section)
            printf("  %s", text);
    }
    free(line);
}

static void print_places(void)
{
    int place_count = runtime.omp_get_num_places();
    puts(place_count ? "\nPlaces:"
                     : "\nPlaces: none (set OMP_PLACES or OMP_PROC_BIND to bind threads)");
    for (int place = 0; place < place_count; place++) {
        int size = runtime.omp_get_place_num_procs(place);
        int *cpus = check_allocation(calloc((size_t)size + 1, sizeof *cpus));
        runtime.omp_get_place_proc_ids(place, cpus);
        printf("  place %d: CPU%s ", place, size == 1 ? "" : "s");
        for (int first = 0, last = 0; first < size; first = ++last) {
            while (last + 1 < size && cpus[last + 1] == cpus[last] + 1)
                last++;
            printf("%s%d", first ? "," : "", cpus[first]);
            if (last > first)
                printf("-%d", cpus[last]);
        }
        putchar('\n');
        free(cpus);
    }
}

static void describe_binding(void *descriptions)
{
    size_t size = runtime.omp_capture_affinity(nullptr, 0, "%A") + 1;
    char *cpus = check_allocation(malloc(size));
    runtime.omp_capture_affinity(cpus, size, "%A");
    const char *plural_suffix = strpbrk(cpus, ",-") ? "s" : "";
    int place = runtime.omp_get_place_num();
    ((char **)descriptions)[runtime.omp_get_thread_num()] =
        place < 0 ? format_string("not bound, CPU%s %s", plural_suffix, cpus)
                  : format_string("place %d, CPU%s %s", place, plural_suffix, cpus);
    free(cpus);
}

/* Returns the number of CPUs in the list, such as "0-3,8", that ends `description`. */
static int count_cpus(char *description)
{
    int count = 0;
    for (char *cursor = strrchr(description, ' '); *cursor == ' ' || *cursor == ',';) {
        long first = strtol(cursor + 1, &cursor, 10);
        count += (int)(*cursor == '-' ? strtol(cursor + 1, &cursor, 10) - first : 0) + 1;
    }
    return count;
}

/* Warns about each set of CPUs that has more threads than CPUs. */
static void print_shared_cpus(char **descriptions)
{
    for (int index = 0; descriptions[index]; index++) {
        const char *cpus = strrchr(descriptions[index], ' ');
        int thread_count = 0;
        for (int other = 0; descriptions[other]; other++) {
            if (strcmp(strrchr(descriptions[other], ' '), cpus) != 0)
                continue;
            if (other < index)
                break; /* already reported */
            thread_count++;
        }
        if (thread_count > 1 && thread_count > count_cpus(descriptions[index]))
            printf("  warning: %d threads share CPU%s%s; change OMP_NUM_THREADS, OMP_PLACES or the "
                   "launcher's binding\n",
                   thread_count, count_cpus(descriptions[index]) > 1 ? "s" : "", cpus);
    }
}

/* Starts a team and prints its bindings. Consecutive threads with equal bindings share a line. */
static void print_bindings(int max_thread_count)
{
    char **descriptions =
        check_allocation(calloc((size_t)max_thread_count + 1, sizeof *descriptions));
    runtime.GOMP_parallel(describe_binding, descriptions, 0, 0);
    puts("\nBindings:");
    for (int first = 0, last = 0; descriptions[first]; first = ++last) {
        while (compare_strings(descriptions[last + 1], descriptions[first]) == 0)
            last++;
        if (last > first)
            printf("  threads %d-%d: %s\n", first, last, descriptions[first]);
        else
            printf("  thread %d: %s\n", first, descriptions[first]);
    }
    print_shared_cpus(descriptions);
    for (int index = 0; descriptions[index]; index++)
        free(descriptions[index]);
    free(descriptions);
}

/* The runtime looks for GPUs only in a program that has an image, so this registers an empty one.
 */
static void print_devices(void)
{
    enum : int { GCC_12_IMAGE = 0x10001, NVIDIA = 5, MEMORY = 1, NAME = 0x10001, DRIVER = 0x10003 };
    static const void *const empty[8] = {};
    runtime.GOMP_offload_register_ver(GCC_12_IMAGE, empty, NVIDIA, empty);
    int count = runtime.omp_get_num_devices();
    puts(count ? "\nDevices:" : "\nDevices: none (GCC's target regions run on the host)");
    for (int device = 0; device < count; device++)
        printf("  device %d: %s, %zu MiB, %s\n", device,
               runtime.acc_get_property_string(device, NVIDIA, NAME),
               runtime.acc_get_property(device, NVIDIA, MEMORY) >> 20,
               runtime.acc_get_property_string(device, NVIDIA, DRIVER));
}

int execute_info_command(int argc, char **argv)
{
    parse_common_options(argc, argv);
    if (optind < argc)
        exit_with_usage_error("info takes no arguments, but got '%s'", argv[optind]);
    char *path = get_runtime_path();
    load_runtime(path);
    int max_thread_count =
        runtime.omp_get_max_threads(); /* warnings about settings come out here */
    FILE *display = capture_settings();

    printf("Tutti %s\nLibrary: %s\n\nTeam:\n", PACKAGE_VERSION, path);
    print_settings(display, true);
    print_places();
    print_bindings(max_thread_count);
    print_devices();
    puts("\nSettings:");
    print_settings(display, false);
    fclose(display);
    free(path);
    return EXIT_SUCCESS;
}

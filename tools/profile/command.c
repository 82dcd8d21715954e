/* tutti profile: runs the program once, or once for each thread count, then writes the reports. */
#include "commands.h"
#include "layout.h"
#include "profile/output.h"
#include "run.h"
#include "support.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

constexpr char BLANKS[] = " \t\r";

enum output_kind : uint8_t { OUTPUT_JSON, OUTPUT_TRACE, OUTPUT_PAGE, OUTPUT_COUNT };

struct options {
    struct output outputs[OUTPUT_COUNT];
    struct recording_options recording;
    size_t row_count;
    uint32_t *thread_counts; /* ascending; nullptr without a sweep */
    size_t run_count;
};

size_t parse_row_count(const char *text)
{
    char *end;
    long row_count = strtol(text, &end, 10);
    if (end == text || end[strspn(end, BLANKS)] || row_count < 0)
        exit_with_usage_error("--rows requires a non-negative integer, not '%s'", text);
    return (size_t)row_count;
}

static uint64_t parse_duration_ns(const char *text)
{
    static const struct {
        const char *name;
        double time_ns;
    } units[] = {{"ns", 1},        {"us", 1e3}, {"\u00b5s", 1e3},
                 {"\u03bcs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    char *end;
    double value = strtod(text, &end);
    const char *unit = end + strspn(end, BLANKS);
    for (size_t i = 0; i < sizeof units / sizeof *units && end != text; i++) {
        size_t length = strlen(units[i].name);
        const char *rest = strncasecmp(unit, units[i].name, length) == 0 ? unit + length : unit;
        if ((rest != unit || value == 0) && !rest[strspn(rest, BLANKS)] && value >= 0 &&
            value < 1e9)
            return (uint64_t)(value * units[i].time_ns);
    }
    exit_with_usage_error(
        "--trace-threshold requires a time in ns, us, ms or s, such as 50us, not '%s'", text);
}

static void parse_thread_counts(const char *text, struct options *options)
{
    options->run_count = 0;
    for (const char *cursor = text; cursor == text || *cursor; cursor += *cursor == ',') {
        char *end;
        long count = strtol(cursor, &end, 10);
        if (count < 1 || count > INT_MAX)
            exit_with_usage_error(
                "--threads requires a list of positive integers, such as 1,2,4, not '%s'", text);
        cursor = end + strspn(end, BLANKS);
        uint32_t *counts = options->thread_counts =
            grow_array(options->thread_counts, options->run_count, sizeof *counts);
        size_t index = 0;
        while (index < options->run_count && counts[index] < (uint32_t)count)
            index++;
        if (index < options->run_count && counts[index] == (uint32_t)count)
            continue;
        memmove(&counts[index + 1], &counts[index],
                (options->run_count++ - index) * sizeof *counts);
        counts[index] = (uint32_t)count;
    }
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option long_options[] = {
        {"json", required_argument, nullptr, OUTPUT_JSON},
        {"trace", required_argument, nullptr, OUTPUT_TRACE},
        {"html", required_argument, nullptr, OUTPUT_PAGE},
        {"trace-threshold", required_argument, nullptr, 'd'},
        {"trace-paused", no_argument, nullptr, 'p'},
        {"threads", required_argument, nullptr, 't'},
        {"rows", required_argument, nullptr, 'r'},
        COMMON_OPTIONS};
    struct options options = {.outputs = {{.option = "--json", .write = write_json},
                                          {.option = "--trace", .write = write_trace},
                                          {.option = "--html", .write = write_page}},
                              .row_count = DEFAULT_ROW_COUNT,
                              .run_count = 1};
    struct recording_options *recording = &options.recording;
    for (int option; (option = parse_next_option(argc, argv, long_options)) != -1;) {
        if (option == 'r')
            options.row_count = parse_row_count(optarg);
        else if (option == 't')
            parse_thread_counts(optarg, &options);
        else if (option == 'd')
            recording->span_threshold_ns = parse_duration_ns(optarg);
        else if (option == 'p')
            recording->starts_paused = true;
        else
            options.outputs[option].pattern = optarg;
    }
    recording->has_trace =
        options.outputs[OUTPUT_TRACE].pattern || options.outputs[OUTPUT_PAGE].pattern;
    if (!recording->has_trace && (recording->starts_paused || recording->span_threshold_ns))
        exit_with_usage_error("--trace-threshold and --trace-paused require --trace or --html");
    if (optind == argc)
        exit_with_usage_error("profile requires a program");
    return options;
}

static void prepare_outputs(struct output outputs[OUTPUT_COUNT])
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        prepare_output(&outputs[i]);
        for (size_t j = 0; j < i; j++)
            if (is_same_output(&outputs[j], &outputs[i]))
                exit_with_usage_error("%s and %s require different files", outputs[j].option,
                                      outputs[i].option);
    }
}

static void raise_fatal_signal(int signal_number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* do not overwrite the program's core file */
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* Stops after a run that fails. Returns the number of runs, and whether the last has started. */
static size_t record_runs(struct profile *runs, char **command, struct options *options,
                          int *fatal_signal, bool *has_started)
{
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    size_t count = 0;
    do {
        if (options->thread_counts) {
            char *text = format_string("%" PRIu32, options->thread_counts[count]);
            set_variable("OMP_NUM_THREADS", text);
            free(text);
        }
        if (count > 0 && input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        runs[count] = (struct profile){.command = command, .rank = get_mpi_rank()};
        options->recording.is_last_run = count + 1 == options->run_count;
        *has_started = record_program(&runs[count], &options->recording, fatal_signal);
    } while (runs[count++].status == 0 && count < options->run_count);
    if (*has_started && options->thread_counts && count < options->run_count)
        print_error("the sweep stopped: with OMP_NUM_THREADS=%" PRIu32 ", the exit status was %d",
                    options->thread_counts[count - 1], runs[count - 1].status);
    return count;
}

/* Writes the table at once, so that the tables of MPI ranks do not interleave. */
static void print_report(const struct profile *profile, size_t row_count)
{
    char *text = nullptr;
    size_t size;
    FILE *stream = check_allocation(open_memstream(&text, &size));
    print_table(profile, row_count, stream);
    if (fclose(stream) != 0)
        exit_out_of_memory();
    fputs(text, stderr);
    free(text);
}

int execute_profile_command(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    char *collector_path = get_module_path("tutti-collector.so");
    select_tutti();
    prepend_path("OMP_TOOL_LIBRARIES", collector_path);
    set_variable("OMP_TOOL", "enabled");
    free(collector_path);
    prepare_outputs(options.outputs);

    struct profile *runs = check_allocation(calloc(options.run_count, sizeof *runs));
    int fatal_signal = 0;
    bool has_started;
    size_t run_count = record_runs(runs, argv + optind, &options, &fatal_signal, &has_started);
    struct profile *profile = &runs[run_count - 1];
    if (options.thread_counts)
        compare_runs(runs, options.thread_counts, run_count);
    rank_rows(profile);
    bool written = true;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        written &= finish_output(&options.outputs[i], has_started ? profile : nullptr);
    if (has_started)
        print_report(profile, options.row_count);
    int status = written || profile->status ? profile->status : EXIT_TUTTI_FAILED;
    for (size_t i = 0; i < run_count; i++)
        free_profile(&runs[i]);
    free(runs);
    free(options.thread_counts);
    if (fatal_signal)
        raise_fatal_signal(fatal_signal);
    return status;
}

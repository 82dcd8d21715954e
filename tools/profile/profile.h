/* A profile: the records of all threads of all processes, summed by source line. */
#ifndef TUTTI_PROFILE_H
#define TUTTI_PROFILE_H

#include "collector/format.h"
#include "profile/source.h"

/* A function that was sampled in the gaps of a serial row. */
struct sampled_function {
    char *name; /* nullptr if there is no symbol */
    char *module;
    uint64_t sample_count;
};

/* A region's cost in one run of a sweep. All fields are 0 if it was not executed. */
struct scaling_point {
    uint64_t time;
    uint64_t cpu_time;
    uint64_t team_size;
};

/* One construct at one address, or after ranking, on one line. */
struct row {
    enum construct construct;
    char *module; /* nullptr if the address is unknown */
    uint64_t fingerprint;
    uint64_t offset;
    struct row *parent; /* see struct site; of a serial row, the preceding region */
    struct source source;
    bool shows_caller; /* another row differs only in `source.caller` */
    uint64_t metrics[METRIC_COUNT];
    struct row *merged_into; /* points to this row if it is a ranked row */
    size_t index;            /* of a ranked row in `profile.rows` */

    /* Of a region. */
    uint64_t *thread_work; /* by the thread's number in its process */
    size_t thread_count;
    struct scaling_point *scaling; /* one per run of a sweep, or nullptr */
    uint64_t inflation_cost;

    /* Of a serial row, in descending order of samples. */
    struct sampled_function *functions;
    size_t function_count;
    uint64_t sample_count;
};

struct event {
    uint64_t start;
    uint64_t end;
    const struct row *row;
    enum activity activity;
};

/* One thread's totals, and its events in the trace. */
struct track {
    long process;
    int32_t rank;
    uint32_t number;
    int32_t last_cpu; /* -1 if unknown */
    char *program;    /* empty except in thread 0 */
    uint64_t work, cpu_time, barrier_wait, lock_wait, task_wait;
    struct event *events;
    size_t event_count;
};

/* The samples of one instruction in one gap. */
struct sample {
    uint16_t gap;
    const struct sampled_module *module;
    uint64_t file_offset;
    uint64_t count;
};

struct sampled_module {
    char *path;
    uint64_t fingerprint;
};

constexpr uint64_t SAMPLE_PERIOD_NS = 2'000'000;

struct sweep_run {
    uint32_t thread_count;
    uint64_t elapsed;
};

struct profile {
    char **command;
    int status; /* the exit status, or 128 plus the fatal signal */
    int32_t rank;
    uint64_t start;
    uint64_t elapsed;
    uint64_t parallel_time;
    uint64_t process_count;
    uint32_t max_thread_count; /* in one process */
    uint32_t unrecorded_thread_count;
    bool overflowed;
    uint64_t dropped_span_count;
    void *rows_by_address; /* a tsearch tree, until the last record has been read */
    struct row **rows;
    size_t row_count;
    /* The first `ranked_count` rows are in descending order of lost time. The others were merged
     * into them, or are callers. */
    size_t ranked_count;
    struct track *tracks;
    size_t track_count;
    struct row **gap_rows;    /* by index in `run_state.gaps` */
    int sampling_error;       /* the errno of perf_event_open, or 0 */
    bool has_partial_samples; /* some periods were not sampled */
    struct finding *findings;
    size_t finding_count;
    struct sweep_run *sweep_runs; /* in ascending order of threads; the last is this profile's */
    size_t sweep_run_count;
};

/* command.c. The option --rows. */
constexpr size_t DEFAULT_ROW_COUNT = 20;
size_t parse_row_count(const char *text);

/* launch.c. Runs `profile->command` and merges its rows. Returns false if it did not start. */
struct recording_options {
    bool has_trace;
    bool starts_paused;
    uint64_t span_threshold_ns;
    bool is_last_run; /* the command's standard input and output are no longer needed */
};
bool record_program(struct profile *profile, const struct recording_options *options,
                    int *fatal_signal);

/* records.c. Adds the records of terminated processes to `profile` and deletes their files. If
 * `is_final`, includes running processes and the gaps. */
void collect_records(struct profile *profile, const char *directory, struct run_state *run,
                     bool is_final);
void free_profile(struct profile *profile);

/* locate.c. Sets each row's source, and turns each barrier into the construct that it ends. */
void locate_rows(struct profile *profile);

/* serial.c. Sets the functions and the source of the ranked serial rows. Sorts `samples`. */
void add_samples(struct profile *profile, struct sample *samples, size_t sample_count);

/* rank.c */
void add_metrics(struct row *row, const uint64_t metrics[METRIC_COUNT]);
void add_thread_work(struct row *row, size_t thread_number, uint64_t work);
/* Merges the rows of each source line, and leaves them in the order of compare_by_line. */
void merge_rows(struct profile *profile);
/* Sorts the rows by lost time, and lists the findings. */
void rank_rows(struct profile *profile);
void sort_rows(struct profile *profile, int (*compare)(const void *, const void *));
/* Comparators of `struct row *` elements. compare_by_line is 0 for rows that are to be merged. */
int compare_by_address(const void *left, const void *right);
int compare_by_line(const void *left, const void *right);
const char *get_construct_name(enum construct construct);
bool is_region(const struct row *row);
/* Returns the region that encloses `row` or is `row`, before merging, or nullptr. */
struct row *find_region(struct row *row);
/* Returns 1 - mean work / maximum work of the threads, or a negative value if not measured. */
double get_imbalance(const struct row *row);
double get_serial_fraction(const struct profile *profile);
/* Returns "file:line function", or a module and an offset without debug information. The caller
 * frees it. */
char *describe_location(const struct row *row);
/* Returns where a serial row's gaps lie, such as "after file:line function". */
char *describe_gap(const struct row *row);

/* findings.c. A finding is one cause of lost time at one row. */
struct finding {
    const char *kind;
    size_t row_index;
    uint64_t lost_time;
    char *measurement;
    const char *advice;
};
void list_findings(struct profile *profile);
/* Returns the lost thread time that is attributed to this row and to no other. */
uint64_t get_lost_time(const struct row *row);
bool is_too_small(const struct row *row);
/* Returns the row's most frequently sampled functions with their shares, or nullptr. */
char *describe_functions(const struct row *row);

/* sweep.c. Adds the regions' scaling over `runs`, whose last element it modifies. */
void compare_runs(struct profile *runs, const uint32_t *thread_counts, size_t run_count);
/* Each compares run `index` with the first, and returns a negative value if it cannot. */
double get_speedup(const struct row *row, size_t index);
double get_work_inflation(const struct row *row, size_t index);

/* table.c, json.c, trace.c and page.c. The caller checks the stream for errors. */
void print_table(const struct profile *profile, size_t max_row_count, FILE *stream);
void write_json(const struct profile *profile, FILE *stream);
void write_trace(const struct profile *profile, FILE *stream);
void write_page(const struct profile *profile, FILE *stream);

#endif

/* Writes the profile as JSON. */
#include "profile/json.h"

#include "support.h"

json_t *encode_string(const char *bytes)
{
    if (!bytes)
        return json_null();
    char *valid = escape_invalid_utf8(bytes);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

static json_t *encode_seconds(uint64_t time_ns)
{
    return json_real((double)time_ns / 1e9);
}

static json_t *encode_count(uint64_t number)
{
    return json_integer((json_int_t)number);
}

void set_member(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        exit_out_of_memory();
}

void append_element(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        exit_out_of_memory();
}

/* A negative value was not measured. */
static json_t *encode_measure(double value)
{
    return value < 0 ? json_null() : json_real(value);
}

static json_t *encode_index(int32_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

static json_t *set_location(json_t *object, const struct row *row)
{
    set_member(object, "file", encode_string(row->source.file));
    set_member(object, "line", row->source.file ? json_integer(row->source.line) : json_null());
    set_member(object, "function", encode_string(row->source.function));
    set_member(object, "caller", encode_string(row->source.caller));
    set_member(object, "module", encode_string(row->module));
    set_member(object, "offset", row->module ? encode_count(row->offset) : json_null());
    return object;
}

static json_t *encode_scaling(const struct profile *profile, const struct row *row)
{
    json_t *points = json_array();
    for (size_t run = 0; run < profile->sweep_run_count; run++) {
        json_t *point = json_object();
        set_member(point, "threads", encode_count(profile->sweep_runs[run].thread_count));
        set_member(point, "time", encode_seconds(row->scaling[run].time));
        set_member(point, "cpu_time", encode_seconds(row->scaling[run].cpu_time));
        set_member(point, "speedup", encode_measure(get_speedup(row, run)));
        set_member(point, "work_inflation", encode_measure(get_work_inflation(row, run)));
        append_element(points, point);
    }
    return points;
}

static void set_region_members(json_t *object, const struct profile *profile, const struct row *row)
{
    json_t *thread_work = json_array();
    for (size_t i = 0; i < row->thread_count; i++)
        append_element(thread_work, encode_seconds(row->thread_work[i]));
    set_member(object, "thread_work", thread_work);
    set_member(object, "cpu_time", encode_seconds(row->metrics[METRIC_CPU_TIME]));
    if (row->scaling)
        set_member(object, "scaling", encode_scaling(profile, row));
}

static void set_serial_members(json_t *object, const struct row *row)
{
    constexpr size_t MAX_FUNCTION_COUNT = 20;
    json_t *functions = json_array();
    for (size_t i = 0; i < row->function_count && i < MAX_FUNCTION_COUNT; i++) {
        json_t *function = json_object();
        set_member(function, "function", encode_string(row->functions[i].name));
        set_member(function, "module", encode_string(row->functions[i].module));
        set_member(function, "samples", encode_count(row->functions[i].sample_count));
        append_element(functions, function);
    }
    set_member(object, "after",
               row->parent ? set_location(json_object(), row->parent) : json_null());
    set_member(object, "samples", encode_count(row->sample_count));
    set_member(object, "functions", functions);
}

static json_t *encode_row(const struct profile *profile, const struct row *row)
{
    const uint64_t *metrics = row->metrics;
    json_t *object = json_object();
    set_member(object, "construct", encode_string(get_construct_name(row->construct)));
    set_location(object, row);
    set_member(object, "lost", encode_seconds(get_lost_time(row)));
    set_member(object, "calls", encode_count(metrics[METRIC_CALL_COUNT]));
    set_member(object, "time", encode_seconds(metrics[METRIC_TIME]));
    set_member(object, "imbalance", encode_measure(get_imbalance(row)));
    set_member(object, "barrier_wait", encode_seconds(metrics[METRIC_BARRIER_WAIT]));
    set_member(object, "lock_wait", encode_seconds(metrics[METRIC_LOCK_WAIT]));
    set_member(object, "task_wait", encode_seconds(metrics[METRIC_TASK_WAIT]));
    set_member(object, "too_small", json_boolean(is_too_small(row)));
    if (row->construct == CONSTRUCT_PARALLEL)
        set_region_members(object, profile, row);
    if (row->construct == CONSTRUCT_SERIAL)
        set_serial_members(object, row);
    if (row->construct == CONSTRUCT_LOOP)
        set_member(object, "chunks",
                   encode_count(metrics[METRIC_SMALL_COUNT] + metrics[METRIC_LARGE_COUNT]));
    if (row->construct == CONSTRUCT_UPLOAD || row->construct == CONSTRUCT_DOWNLOAD) {
        set_member(object, "bytes", encode_count(metrics[METRIC_BYTE_COUNT]));
        set_member(object, "redundant_transfers", encode_count(metrics[METRIC_REDUNDANT_COUNT]));
    }
    if (row->construct == CONSTRUCT_TASK) {
        set_member(object, "critical_path_tasks", encode_count(metrics[METRIC_PATH_COUNT]));
        set_member(object, "critical_path_time", encode_seconds(metrics[METRIC_PATH_TIME]));
    }
    return object;
}

json_t *encode_run(const struct profile *profile)
{
    json_t *command = json_array();
    for (char **argument = profile->command; *argument; argument++)
        append_element(command, encode_string(*argument));
    json_t *object = json_object();
    set_member(object, "format_version", json_integer(FORMAT_VERSION));
    set_member(object, "tutti_version", encode_string(PACKAGE_VERSION));
    set_member(object, "command", command);
    set_member(object, "exit_status", json_integer(profile->status));
    set_member(object, "rank", encode_index(profile->rank));
    set_member(object, "elapsed", encode_seconds(profile->elapsed));
    set_member(object, "serial_fraction", json_real(get_serial_fraction(profile)));
    set_member(object, "processes", encode_count(profile->process_count));
    set_member(object, "threads", encode_count(profile->max_thread_count));
    set_member(object, "unrecorded_threads", encode_count(profile->unrecorded_thread_count));
    set_member(object, "too_many_constructs", json_boolean(profile->overflowed));
    set_member(object, "trace_events_dropped", encode_count(profile->dropped_span_count));
    return object;
}

void write_value(json_t *value, size_t flags, const char *suffix, FILE *stream)
{
    json_dumpf(check_allocation(value), stream, flags | REAL_FORMAT);
    json_decref(value);
    fputs(suffix, stream);
}

static json_t *encode_finding(const struct finding *finding)
{
    json_t *object = json_object();
    set_member(object, "kind", encode_string(finding->kind));
    set_member(object, "row", encode_count(finding->row_index));
    set_member(object, "lost", encode_seconds(finding->lost_time));
    set_member(object, "measurement", encode_string(finding->measurement));
    set_member(object, "advice", encode_string(finding->advice));
    return object;
}

static json_t *encode_thread(const struct track *track)
{
    json_t *object = json_object();
    set_member(object, "process", json_integer(track->process));
    set_member(object, "rank", encode_index(track->rank));
    set_member(object, "thread", encode_count(track->number));
    set_member(object, "last_cpu", encode_index(track->last_cpu));
    set_member(object, "work", encode_seconds(track->work));
    set_member(object, "cpu_time", encode_seconds(track->cpu_time));
    set_member(object, "barrier_wait", encode_seconds(track->barrier_wait));
    set_member(object, "lock_wait", encode_seconds(track->lock_wait));
    set_member(object, "task_wait", encode_seconds(track->task_wait));
    return object;
}

json_t *encode_profile(const struct profile *profile)
{
    json_t *sweep = json_array();
    for (size_t i = 0; i < profile->sweep_run_count; i++)
        append_element(sweep, json_pack("{so so}", "threads",
                                        encode_count(profile->sweep_runs[i].thread_count),
                                        "elapsed", encode_seconds(profile->sweep_runs[i].elapsed)));
    json_t *findings = json_array();
    for (size_t i = 0; i < profile->finding_count; i++)
        append_element(findings, encode_finding(&profile->findings[i]));
    json_t *rows = json_array();
    for (size_t i = 0; i < profile->ranked_count; i++)
        append_element(rows, encode_row(profile, profile->rows[i]));
    json_t *threads = json_array();
    for (size_t i = 0; i < profile->track_count; i++)
        append_element(threads, encode_thread(&profile->tracks[i]));
    json_t *object = encode_run(profile);
    set_member(object, "sweep", sweep);
    set_member(object, "findings", findings);
    set_member(object, "rows", rows);
    set_member(object, "thread_data", threads);
    return object;
}

void write_json(const struct profile *profile, FILE *stream)
{
    write_value(encode_profile(profile), JSON_INDENT(2), "\n", stream);
}

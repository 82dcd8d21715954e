/* Prints the profile as a text table. */
#include "profile/profile.h"
#include "support.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>

constexpr int BAR_WIDTH = 8;

static struct cell format_bar(double fraction)
{
    struct cell cell = {""};
    for (int i = 0; i < BAR_WIDTH; i++)
        cell.text[i] = i + 0.5 <= fraction * BAR_WIDTH ? '#' : '.';
    return cell;
}

#define ROW_FORMAT(count_conversion) "%8s %-8s %-9s %8" count_conversion " %8s %6s %8s %8s %8s  %s"

static void print_row(const struct row *row, uint64_t total_lost_time, FILE *stream)
{
    const uint64_t *metrics = row->metrics;
    char *location = describe_location(row);
    print_line(
        stream, ROW_FORMAT(PRIu64), format_duration(get_lost_time(row)).text,
        format_bar(total_lost_time ? (double)get_lost_time(row) / (double)total_lost_time : 0).text,
        get_construct_name(row->construct), metrics[METRIC_CALL_COUNT],
        format_duration(metrics[METRIC_TIME]).text, format_percentage(get_imbalance(row)).text,
        format_duration(metrics[METRIC_BARRIER_WAIT]).text,
        format_duration(metrics[METRIC_LOCK_WAIT]).text,
        format_duration(metrics[METRIC_TASK_WAIT]).text, location);
    char *functions = describe_functions(row);
    if (functions)
        print_line(stream, "%18s^ %s", "", functions);
    free(functions);
    if (metrics[METRIC_BYTE_COUNT])
        print_line(stream, "%18s^ %.1f MiB; %" PRIu64 " of %" PRIu64 " transfers are redundant", "",
                   (double)metrics[METRIC_BYTE_COUNT] / (1 << 20), metrics[METRIC_REDUNDANT_COUNT],
                   metrics[METRIC_CALL_COUNT]);
    free(location);
}

static void print_rows(const struct profile *profile, size_t max_row_count, FILE *stream)
{
    uint64_t total_lost_time = 0;
    for (size_t i = 0; i < profile->ranked_count; i++)
        total_lost_time += get_lost_time(profile->rows[i]);
    if (max_row_count == 0)
        return;
    fprintf(stream, "\n%79s\n", "------- waiting at -------");
    print_line(stream, ROW_FORMAT("s"), "lost", "", "construct", "calls", "time", "imbal.",
               "barriers", "locks", "tasks", "location");
    bool has_missing_lines = false;
    bool has_serial_row = false;
    size_t count = 0;
    for (size_t i = 0; i < profile->ranked_count && count < max_row_count; i++) {
        const struct row *row = profile->rows[i];
        /* Every region is followed by a gap, and most are negligible. */
        if (row->construct == CONSTRUCT_SERIAL &&
            row->metrics[METRIC_TIME] < profile->elapsed / 100)
            continue;
        count++;
        print_row(row, total_lost_time, stream);
        has_missing_lines |= row->module && !row->source.file;
        has_serial_row |= row->construct == CONSTRUCT_SERIAL;
    }
    size_t omitted_count = profile->ranked_count - count;
    if (omitted_count)
        fprintf(stream, "%zu more row%s: use --rows or --json.\n", omitted_count,
                get_plural_suffix(omitted_count));
    if (has_missing_lines)
        fputs("For source lines, compile with -g or install the debug symbols.\n", stream);
    if (has_serial_row && profile->sampling_error)
        fprintf(stream,
                "Serial rows have no functions: perf_event_open: %s. It requires "
                "kernel.perf_event_paranoid <= 2.\n",
                strerror(profile->sampling_error));
}

/* Prints two columns for each run of a sweep after the first, and then `location`. */
static void print_scaling_row(const struct profile *profile, const struct row *row, FILE *stream)
{
    fprintf(stream, "%8s",
            format_duration(row ? row->scaling[0].time : profile->sweep_runs[0].elapsed).text);
    for (size_t run = 1; run < profile->sweep_run_count; run++) {
        double speedup =
            row ? get_speedup(row, run)
                : (double)profile->sweep_runs[0].elapsed / (double)profile->sweep_runs[run].elapsed;
        fprintf(stream, "  %8s %6s", format_ratio(speedup).text,
                format_ratio(row ? get_work_inflation(row, run) : -1).text);
    }
    char *location = row ? describe_location(row) : copy_string("the whole run");
    print_line(stream, "  %s", location);
    free(location);
}

static int compare_by_time(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    return COMPARE(b->metrics[METRIC_TIME], a->metrics[METRIC_TIME]);
}

static void print_scaling(const struct profile *profile, size_t max_row_count, FILE *stream)
{
    if (profile->sweep_run_count < 2)
        return;
    fputc('\n', stream);
    for (size_t run = 0; run < profile->sweep_run_count; run++) {
        uint32_t count = profile->sweep_runs[run].thread_count;
        char *heading = format_string("%" PRIu32 " thread%s", count, get_plural_suffix(count));
        fprintf(stream, "%*s", run ? 17 : 8, heading);
        free(heading);
    }
    fprintf(stream, "\n%8s", "time");
    for (size_t run = 1; run < profile->sweep_run_count; run++)
        fprintf(stream, "  %8s %6s", "speed-up", "work");
    fputs("  region\n", stream);
    print_scaling_row(profile, nullptr, stream);
    struct row **rows = check_allocation(calloc(profile->ranked_count, sizeof(struct row *)));
    size_t count = 0;
    for (size_t i = 0; i < profile->ranked_count; i++)
        if (profile->rows[i]->scaling)
            rows[count++] = profile->rows[i];
    qsort(rows, count, sizeof(struct row *), compare_by_time);
    for (size_t i = 0; i < count && i < max_row_count; i++)
        print_scaling_row(profile, rows[i], stream);
    free(rows);
}

static void print_findings(const struct profile *profile, size_t max_count, FILE *stream)
{
    for (size_t i = 0; i < profile->finding_count && i < max_count; i++) {
        const struct finding *finding = &profile->findings[i];
        if (i == 0)
            fputs("\nFindings, by lost thread time:\n", stream);
        char *location = describe_location(profile->rows[finding->row_index]);
        print_line(stream, "%8s %s: %s", format_duration(finding->lost_time).text, location,
                   finding->measurement);
        fprintf(stream, "%8s %s\n", "", finding->advice);
        free(location);
    }
}

static void print_limits(const struct profile *profile, FILE *stream)
{
    if (profile->dropped_span_count)
        fprintf(stream,
                "The trace buffer is full: the last %" PRIu64
                " events were dropped. The table includes them.\n",
                profile->dropped_span_count);
    if (profile->overflowed)
        fprintf(stream,
                "A thread exceeded %" PRIu32 " constructs or %" PRIu32
                " libraries: the excess is summed as (elsewhere).\n",
                MAX_SITE_COUNT - CONSTRUCT_COUNT, MAX_MODULE_COUNT - 1);
    if (profile->unrecorded_thread_count)
        fprintf(stream,
                "%" PRIu32 " thread%s could not be recorded: out of memory, or TMPDIR is full.\n",
                profile->unrecorded_thread_count,
                get_plural_suffix(profile->unrecorded_thread_count));
}

void print_table(const struct profile *profile, size_t max_row_count, FILE *stream)
{
    char *program = escape_unprintable(profile->command[0]);
    fputs("tutti profile: ", stream);
    if (profile->rank != NO_RANK)
        fprintf(stream, "rank %" PRId32 ": ", profile->rank);
    fprintf(stream, "%s took %s", program, format_duration(profile->elapsed).text);
    free(program);
    if (profile->ranked_count == 0) {
        fputs(
            ", and no OpenMP construct was recorded.\nIf it uses OpenMP, its runtime may be linked "
            "statically (try tutti check) or it may have its own OMPT tool.\n",
            stream);
    } else {
        fprintf(stream, " with %s%" PRIu32 " thread%s", profile->process_count > 1 ? "up to " : "",
                profile->max_thread_count, get_plural_suffix(profile->max_thread_count));
        if (profile->process_count > 1)
            fprintf(stream, " in each of %" PRIu64 " processes", profile->process_count);
        fprintf(stream, "; %s of that was serial %s\n",
                format_percentage(get_serial_fraction(profile)).text,
                format_bar(get_serial_fraction(profile)).text);
        print_rows(profile, max_row_count, stream);
        print_scaling(profile, max_row_count, stream);
        print_findings(profile, max_row_count, stream);
    }
    print_limits(profile, stream);
}

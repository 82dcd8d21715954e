/* Merges the rows of one source line, and sorts them by lost time. */
#include "profile/profile.h"
#include "runtime-name.h"
#include "support.h"

#include <inttypes.h>

const char *get_construct_name(enum construct construct)
{
    static const char *const names[CONSTRUCT_COUNT] = {
        [CONSTRUCT_PARALLEL] = "parallel", [CONSTRUCT_TEAMS] = "teams",
        [CONSTRUCT_LOOP] = "loop",         [CONSTRUCT_SECTIONS] = "sections",
        [CONSTRUCT_SINGLE] = "single",     [CONSTRUCT_WORKSHARE] = "workshare",
        [CONSTRUCT_BARRIER] = "barrier",   [CONSTRUCT_TASK] = "task",
        [CONSTRUCT_TASKWAIT] = "taskwait", [CONSTRUCT_TASKGROUP] = "taskgroup",
        [CONSTRUCT_LOCK] = "lock",         [CONSTRUCT_CRITICAL] = "critical",
        [CONSTRUCT_ORDERED] = "ordered",   [CONSTRUCT_ATOMIC] = "atomic",
        [CONSTRUCT_KERNEL] = "kernel",     [CONSTRUCT_UPLOAD] = "upload",
        [CONSTRUCT_DOWNLOAD] = "download", [CONSTRUCT_SERIAL] = "serial"};
    return names[construct];
}

void add_metrics(struct row *row, const uint64_t metrics[METRIC_COUNT])
{
    for (size_t i = 0; i < METRIC_COUNT; i++)
        row->metrics[i] += metrics[i];
}

void add_thread_work(struct row *row, size_t thread_number, uint64_t work)
{
    for (; row->thread_count <= thread_number; row->thread_count++) {
        row->thread_work = grow_array(row->thread_work, row->thread_count, sizeof work);
        row->thread_work[row->thread_count] = 0;
    }
    row->thread_work[thread_number] += work;
}

bool is_region(const struct row *row)
{
    return row->construct == CONSTRUCT_PARALLEL || row->construct == CONSTRUCT_TEAMS;
}

struct row *find_region(struct row *row)
{
    if (row && row->construct == CONSTRUCT_SERIAL)
        return nullptr;
    while (row && !is_region(row))
        row = row->parent;
    return row;
}

double get_imbalance(const struct row *row)
{
    uint64_t peak = row->metrics[METRIC_PEAK_WORK];
    return peak ? 1 - (double)row->metrics[METRIC_WORK] / (double)peak : -1;
}

double get_serial_fraction(const struct profile *profile)
{
    if (profile->parallel_time >= profile->elapsed)
        return 0;
    return 1 - (double)profile->parallel_time / (double)profile->elapsed;
}

static const char *strip_working_directory(const char *path)
{
    char directory[PATH_MAX];
    size_t length = getcwd(directory, sizeof directory) ? strlen(directory) : 0;
    bool is_inside = length && has_prefix(path, directory) && path[length] == '/';
    return is_inside ? path + length + 1 : path;
}

static char *describe_address(const struct row *row)
{
    const struct source *source = &row->source;
    if (source->file)
        return format_string("%s:%d%s%s", strip_working_directory(source->file), source->line,
                             source->function ? " " : "", source->function ? source->function : "");
    if (source->function)
        return format_string("%s %s+0x%" PRIx64, get_base_name(row->module), source->function,
                             source->function_offset);
    if (row->module)
        return format_string("%s+0x%" PRIx64, get_base_name(row->module), row->offset);
    return format_string("(elsewhere)");
}

static char *describe_with_caller(const struct row *row)
{
    char *text = describe_address(row);
    if (!row->shows_caller || !row->source.caller)
        return text;
    char *longer = format_string("%s from %s", text, row->source.caller);
    free(text);
    return longer;
}

char *describe_gap(const struct row *row)
{
    if (!row->parent)
        return copy_string(row->offset ? "after other regions" : "before the first region");
    char *region = describe_with_caller(row->parent->merged_into);
    char *text = format_string("after %s", region);
    free(region);
    return text;
}

char *describe_location(const struct row *row)
{
    bool is_gap = row->construct == CONSTRUCT_SERIAL && !row->source.file;
    return is_gap ? describe_gap(row) : describe_with_caller(row);
}

int compare_by_address(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    int order = compare_strings(a->module, b->module);
    order = order ? order : COMPARE(a->offset, b->offset);
    return order ? order : COMPARE(a->fingerprint, b->fingerprint);
}

static int compare_without_callers(const struct row *a, const struct row *b)
{
    int order = COMPARE(a->construct, b->construct);
    order = order ? order : compare_strings(a->source.file, b->source.file);
    order = order ? order : COMPARE(a->source.line, b->source.line);
    return order || a->source.file ? order : compare_by_address(&a, &b);
}

int compare_by_line(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    /* Gaps are identified by the region before them. */
    if (a->construct == CONSTRUCT_SERIAL && b->construct == CONSTRUCT_SERIAL) {
        if (!a->parent || !b->parent)
            return a->parent || b->parent ? COMPARE(!b->parent, !a->parent)
                                          : COMPARE(a->offset, b->offset);
        a = a->parent;
        b = b->parent;
    }
    int order = compare_without_callers(a, b);
    order = order ? order : compare_strings(a->source.caller, b->source.caller);
    /* The instantiations of a template have one line. */
    return order || !is_region(a) ? order : compare_strings(a->source.function, b->source.function);
}

static int compare_by_rank(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    int order = COMPARE(b->merged_into == b, a->merged_into == a);
    order = order ? order : COMPARE(get_lost_time(b), get_lost_time(a));
    order = order ? order : COMPARE(b->metrics[METRIC_TIME], a->metrics[METRIC_TIME]);
    return order ? order : compare_by_line(left, right);
}

void sort_rows(struct profile *profile, int (*compare)(const void *, const void *))
{
    if (profile->row_count)
        qsort(profile->rows, profile->row_count, sizeof(struct row *), compare);
}

void merge_rows(struct profile *profile)
{
    sort_rows(profile, compare_by_line);
    struct row *merged_row = nullptr;
    for (size_t i = 0; i < profile->row_count; i++) {
        struct row *row = profile->rows[i];
        if (row->construct == CONSTRUCT_CALLER)
            continue;
        if (merged_row && compare_by_line(&merged_row, &row) == 0) {
            add_metrics(merged_row, row->metrics);
            for (size_t number = 0; number < row->thread_count; number++)
                add_thread_work(merged_row, number, row->thread_work[number]);
        } else {
            if (merged_row && compare_without_callers(merged_row, row) == 0)
                merged_row->shows_caller = row->shows_caller = true;
            merged_row = row;
            profile->ranked_count++;
        }
        row->merged_into = merged_row;
    }
}

void rank_rows(struct profile *profile)
{
    sort_rows(profile, compare_by_rank);
    for (size_t i = 0; i < profile->ranked_count; i++)
        profile->rows[i]->index = i;
    list_findings(profile);
}

/* tutti compare: shows what changed between two JSON profiles, of any format_version. */
#include "commands.h"
#include "profile/json.h"
#include "runtime-name.h"
#include "support.h"
#include "text.h"

#include <inttypes.h>

enum side : uint8_t { BEFORE, AFTER, SIDE_COUNT };

/* A row of either profile, or of both once they are paired. */
struct entry {
    const char *construct;
    const char *file; /* the base name of the source file, or else of the module */
    const char *function;
    const char *caller;
    bool has_line;
    json_int_t position; /* the line, or else the offset */
    bool is_present[SIDE_COUNT];
    double lost[SIDE_COUNT];
    double time[SIDE_COUNT];
};

struct comparison {
    json_t *profiles[SIDE_COUNT];
    struct entry *entries;
    size_t entry_count;
};

static double get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const char *get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *load_profile(const char *path)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!stream)
        exit_with_error("cannot read %s: %s", path, strerror(errno));
    json_error_t error;
    json_t *profile = json_loadf(stream, 0, &error);
    fclose(stream);
    if (!profile)
        exit_with_error("%s is not valid JSON: line %d: %s", path, error.line, error.text);
    double version = get_number(profile, "format_version");
    if (version > FORMAT_VERSION)
        exit_with_error("%s has format_version %.0f, which requires a newer Tutti", path, version);
    if (version < 1 || !json_is_array(json_object_get(profile, "rows")))
        exit_with_error("%s is not the output of tutti profile --json", path);
    return profile;
}

static void add_entries(struct comparison *comparison, enum side side, bool has_callers)
{
    const json_t *rows = json_object_get(comparison->profiles[side], "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct entry entry = {.construct = get_string(row, "construct")};
        /* A serial row is identified by the region before it. format_version 1 has none. */
        bool is_serial = compare_strings(entry.construct, "serial") == 0;
        if (!entry.construct || (is_serial && !has_callers))
            continue;
        const json_t *location = is_serial ? json_object_get(row, "after") : row;
        entry.has_line = get_string(location, "file") != nullptr;
        const char *path = get_string(location, entry.has_line ? "file" : "module");
        entry.file = path ? get_base_name(path) : nullptr;
        entry.function = get_string(location, "function");
        entry.caller = has_callers ? get_string(location, "caller") : nullptr;
        entry.position =
            json_integer_value(json_object_get(location, entry.has_line ? "line" : "offset"));
        entry.is_present[side] = true;
        entry.lost[side] = get_number(row, "lost");
        entry.time[side] = get_number(row, "time");
        comparison->entries =
            grow_array(comparison->entries, comparison->entry_count, sizeof entry);
        comparison->entries[comparison->entry_count++] = entry;
    }
}

static int compare_groups(const struct entry *a, const struct entry *b)
{
    int order = compare_strings(a->construct, b->construct);
    order = order ? order : compare_strings(a->file, b->file);
    order = order ? order : compare_strings(a->function, b->function);
    return order ? order : compare_strings(a->caller, b->caller);
}

static int compare_by_position(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = compare_groups(a, b);
    order = order ? order : COMPARE(a->is_present[AFTER], b->is_present[AFTER]);
    return order ? order : COMPARE(a->position, b->position);
}

/* Moves the values of `source` to `target`, and leaves `source` in neither profile. */
static void move_entry(struct entry *target, struct entry *source)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        target->is_present[side] |= source->is_present[side];
        target->lost[side] += source->lost[side];
        target->time[side] += source->time[side];
    }
    *source = (struct entry){};
}

/* An edit moves lines. So if a function has as many constructs of a kind as before, they are paired
 * in order, and otherwise by line. */
static void pair_group(struct entry *entries, size_t count)
{
    size_t before_count = 0;
    while (before_count < count && entries[before_count].is_present[BEFORE])
        before_count++;
    for (size_t i = 0; i < before_count; i++)
        for (size_t j = before_count; j < count && entries[i].construct; j++)
            if (2 * before_count == count ? j == before_count + i
                                          : entries[i].position == entries[j].position)
                move_entry(&entries[j], &entries[i]);
}

static void pair_entries(struct comparison *comparison)
{
    struct entry *entries = comparison->entries;
    size_t count = 0;
    qsort(entries, comparison->entry_count, sizeof *entries, compare_by_position);
    for (size_t i = 0; i < comparison->entry_count; i++) {
        if (count && compare_by_position(&entries[count - 1], &entries[i]) == 0)
            move_entry(&entries[count - 1], &entries[i]);
        else
            entries[count++] = entries[i];
    }
    comparison->entry_count = count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_groups(&entries[first], &entries[end]) == 0)
            end++;
        pair_group(&entries[first], end - first);
    }
}

static double get_absolute_change(const double values[SIDE_COUNT])
{
    return values[AFTER] > values[BEFORE] ? values[AFTER] - values[BEFORE]
                                          : values[BEFORE] - values[AFTER];
}

static int compare_by_change(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = COMPARE(b->construct != nullptr, a->construct != nullptr);
    order = order ? order
                  : COMPARE(get_absolute_change(b->lost) + get_absolute_change(b->time),
                            get_absolute_change(a->lost) + get_absolute_change(a->time));
    return order ? order : compare_by_position(a, b);
}

static struct cell format_seconds(double seconds)
{
    return format_duration(seconds > 0 && seconds < 1e9 ? (uint64_t)(seconds * 1e9) : 0);
}

static void print_values(const double values[SIDE_COUNT])
{
    struct cell change = format_seconds(get_absolute_change(values));
    char *text = format_string("%s%s",
                               *change.text == '-'              ? ""
                               : values[AFTER] > values[BEFORE] ? "+"
                                                                : "-",
                               change.text);
    printf("%8s %8s %9s  ", format_seconds(values[BEFORE]).text, format_seconds(values[AFTER]).text,
           text);
    free(text);
}

static void print_entry(const struct entry *entry)
{
    bool is_serial = strcmp(entry->construct, "serial") == 0;
    char *location =
        !entry->file
            ? copy_string(is_serial ? "before the first region" : "(elsewhere)")
            : format_string(entry->has_line ? "%s%s:%" PRId64 : "%s%s+0x%" PRIx64,
                            is_serial ? "after " : "", entry->file, (int64_t)entry->position);
    print_values(entry->lost);
    print_values(entry->time);
    print_line(stdout, "%-9s %s%s%s%s%s%s", entry->construct, location, entry->function ? " " : "",
               entry->function ? entry->function : "", entry->caller ? " from " : "",
               entry->caller ? entry->caller : "",
               !entry->is_present[BEFORE]  ? " (new)"
               : !entry->is_present[AFTER] ? " (removed)"
                                           : "");
    free(location);
}

static void print_comparison(const struct comparison *comparison, char **paths,
                             size_t max_row_count)
{
    double elapsed[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const json_t *profile = comparison->profiles[side];
        elapsed[side] = get_number(profile, "elapsed");
        print_line(stdout, "%c: %s: %s with %.0f thread%s, %s serial", 'A' + side, paths[side],
                   format_seconds(elapsed[side]).text, get_number(profile, "threads"),
                   get_number(profile, "threads") == 1 ? "" : "s",
                   format_percentage(get_number(profile, "serial_fraction")).text);
    }
    printf("B takes %s times as long as A.\n\n",
           format_ratio(elapsed[BEFORE] > 0 ? elapsed[AFTER] / elapsed[BEFORE] : -1).text);
    printf("%8s %8s %9s  %8s %8s %9s  %-9s %s\n", "lost A", "lost B", "change", "time A", "time B",
           "change", "construct", "location");
    size_t count = 0;
    for (; count < comparison->entry_count && comparison->entries[count].construct; count++)
        if (count < max_row_count)
            print_entry(&comparison->entries[count]);
    if (count > max_row_count)
        printf("%zu more row%s: use --rows.\n", count - max_row_count,
               get_plural_suffix(count - max_row_count));
}

int execute_compare_command(int argc, char **argv)
{
    static const struct option options[] = {{"rows", required_argument, nullptr, 'r'},
                                            COMMON_OPTIONS};
    size_t max_row_count = DEFAULT_ROW_COUNT;
    while (parse_next_option(argc, argv, options) != -1)
        max_row_count = parse_row_count(optarg);
    if (argc - optind != SIDE_COUNT)
        exit_with_usage_error("compare requires two files from tutti profile --json");
    struct comparison comparison = {
        .profiles = {load_profile(argv[optind]), load_profile(argv[optind + 1])}};
    bool has_callers = get_number(comparison.profiles[BEFORE], "format_version") > 1 &&
                       get_number(comparison.profiles[AFTER], "format_version") > 1;
    add_entries(&comparison, BEFORE, has_callers);
    add_entries(&comparison, AFTER, has_callers);
    if (comparison.entry_count) {
        pair_entries(&comparison);
        qsort(comparison.entries, comparison.entry_count, sizeof *comparison.entries,
              compare_by_change);
    }
    print_comparison(&comparison, argv + optind, max_row_count);
    free(comparison.entries);
    json_decref(comparison.profiles[BEFORE]);
    json_decref(comparison.profiles[AFTER]);
    return EXIT_SUCCESS;
}

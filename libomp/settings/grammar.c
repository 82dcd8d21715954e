#include "settings/grammar.h"

#include "base/heap.h"
#include "settings/device_selector.h"
#include "settings/scan.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

static constexpr int64_t UNIT_RATIO = 1000;
static constexpr int64_t KIB = 1024;
static constexpr int64_t MIN_STACK_SIZE = 16 * KIB;
static constexpr int64_t MAX_STACK_SIZE = KIB * KIB * KIB * KIB;
static constexpr unsigned char ASCII_DELETE = 0x7f;

/* Takes `cursor` by address, because the expression for `is_valid` may advance it. */
static enum kmp_parse_status finish_parse(bool is_valid, const char *const *cursor)
{
    return is_valid && kmp_scan_end(*cursor) ? KMP_VALUE_VALID : KMP_VALUE_INVALID;
}

static enum kmp_parse_status parse_text(const struct kmp_grammar * /* grammar */, const char *text,
                                        struct kmp_value *value)
{
    value->text = text;
    return KMP_VALUE_VALID;
}

static void print_text(const struct kmp_grammar * /* grammar */, const struct kmp_value *value,
                       FILE *stream)
{
    for (const unsigned char *cursor = (const unsigned char *)value->text; cursor && *cursor;
         cursor++)
        (void)fprintf(stream, *cursor < ' ' || *cursor == ASCII_DELETE ? "\\x%02x" : "%c", *cursor);
}

const struct kmp_grammar kmp_text_grammar = {.parse = parse_text, .print = print_text};

/* Scans a keyword if the grammar has `words`, otherwise an integer. */
static bool scan_item(const struct kmp_grammar *grammar, const char **cursor, int64_t *item)
{
    if (!grammar->words)
        return kmp_scan_integer(cursor, grammar->minimum, grammar->maximum, item);
    int index = kmp_scan_choice(cursor, grammar->words + grammar->minimum,
                                (size_t)(grammar->maximum - grammar->minimum + 1));
    *item = grammar->minimum + index;
    return index >= 0;
}

struct kmp_place_counts kmp_abstract_values;

/* Like scan_item. Until the topology is read, an abstract name has the provisional value 1. */
static bool scan_item_or_name(const struct kmp_grammar *grammar, const char **cursor, int64_t *item,
                              struct kmp_value *value)
{
    static const char *const names[KMP_PLACE_KIND_COUNT] = {"n_threads", "n_cores", "n_ll_caches",
                                                            "n_numa_domains", "n_sockets"};
    int index = grammar->accepts_abstract_names
                    ? kmp_scan_choice(cursor, names, KMP_ARRAY_LENGTH(names))
                    : -1;
    if (index < 0)
        return scan_item(grammar, cursor, item);
    value->has_abstract_name = true;
    *item = KMP_MAX(kmp_abstract_values.counts[index], 1);
    return true;
}

static void print_item(const struct kmp_grammar *grammar, int64_t item, FILE *stream)
{
    if (grammar->words)
        (void)fputs(grammar->words[item], stream);
    else
        (void)fprintf(stream, "%" PRId64, item);
}

static enum kmp_parse_status parse_scalar(const struct kmp_grammar *grammar, const char *text,
                                          struct kmp_value *value)
{
    return finish_parse(scan_item_or_name(grammar, &text, &value->number, value), &text);
}

static void print_scalar(const struct kmp_grammar *grammar, const struct kmp_value *value,
                         FILE *stream)
{
    print_item(grammar, value->number, stream);
}

/* Accepts every synonym of false and true for words 0 and 1 of the grammar. */
static enum kmp_parse_status parse_boolean(const struct kmp_grammar *grammar, const char *text,
                                           struct kmp_value *value)
{
    bool is_enabled;
    if (!kmp_scan_boolean(&text, &is_enabled))
        return parse_scalar(grammar, text, value);
    value->number = is_enabled;
    return finish_parse(true, &text);
}

/* The positive integers are counts of threads or teams. */
#define INTEGER_GRAMMAR(min_value, max_value, description)                                         \
    {.parse = parse_scalar,                                                                        \
     .print = print_scalar,                                                                        \
     .expected = (description),                                                                    \
     .minimum = (min_value),                                                                       \
     .maximum = (max_value),                                                                       \
     .accepts_abstract_names = (min_value) > 0}

const struct kmp_grammar kmp_nonnegative_grammar =
    INTEGER_GRAMMAR(0, INT32_MAX, "a number from 0 to 2147483647");
const struct kmp_grammar kmp_positive_grammar =
    INTEGER_GRAMMAR(1, INT32_MAX, "a number from 1 to 2147483647, or a name such as n_cores");
const struct kmp_grammar kmp_thread_limit_grammar =
    INTEGER_GRAMMAR(1, UINT32_MAX, "a number from 1 to 4294967295, or a name such as n_cores");

#define KEYWORD_GRAMMAR(parser, list, first_index, description)                                    \
    {.parse = (parser),                                                                            \
     .print = print_scalar,                                                                        \
     .expected = (description),                                                                    \
     .minimum = (first_index),                                                                     \
     .maximum = KMP_ARRAY_LENGTH(list) - 1,                                                        \
     .words = (list)}

static const char *const boolean_words[] = {"FALSE", "TRUE"};
static const char *const enabled_words[] = {"DISABLED", "ENABLED"};
static const char *const display_words[] = {"FALSE", "TRUE", "VERBOSE"};
static const char *const offload_words[] = {"DEFAULT", "MANDATORY", "DISABLED"};
static const char *const library_words[] = {nullptr, "SERIAL", "TURNAROUND", "THROUGHPUT"};
/* OpenMP defines only two policies. The adaptive default mostly sleeps, so it displays as PASSIVE.
 */
static const char *const wait_words[] = {"PASSIVE", "ACTIVE", "PASSIVE"};

const struct kmp_grammar kmp_boolean_grammar =
    KEYWORD_GRAMMAR(parse_boolean, boolean_words, 0, "true or false");
const struct kmp_grammar kmp_enabled_grammar =
    KEYWORD_GRAMMAR(parse_boolean, enabled_words, 0, "enabled or disabled");
const struct kmp_grammar kmp_display_grammar =
    KEYWORD_GRAMMAR(parse_boolean, display_words, 0, "true, false or verbose");
const struct kmp_grammar kmp_offload_grammar =
    KEYWORD_GRAMMAR(parse_scalar, offload_words, 0, "default, mandatory or disabled");
const struct kmp_grammar kmp_library_grammar = KEYWORD_GRAMMAR(
    parse_scalar, library_words, KMP_LIBRARY_SERIAL, "serial, turnaround or throughput");
const struct kmp_grammar kmp_wait_grammar =
    KEYWORD_GRAMMAR(parse_scalar, wait_words, KMP_WAIT_ACTIVE, "active or passive");

static void store_levels(struct kmp_value *value, const int32_t *items, uint32_t count)
{
    int32_t *copy = kmp_heap_allocate_permanent(count * sizeof *copy);
    value->levels = (struct kmp_level_list){memcpy(copy, items, count * sizeof *copy), count};
    value->number = items[0];
}

/* Parses a value for each nesting level. A trailing comma is allowed. */
static enum kmp_parse_status parse_levels(const struct kmp_grammar *grammar, const char *text,
                                          struct kmp_value *value)
{
    int32_t items[KMP_MAX_ACTIVE_LEVELS];
    uint32_t count = 0;
    do {
        int64_t item = KMP_BIND_PRIMARY;
        bool is_deprecated_name = grammar == &kmp_bind_grammar && kmp_scan_word(&text, "master");
        if (count == KMP_ARRAY_LENGTH(items) ||
            !(is_deprecated_name || scan_item_or_name(grammar, &text, &item, value)))
            return KMP_VALUE_INVALID;
        items[count++] = (int32_t)item;
    } while (kmp_scan_char(&text, ',') && !kmp_scan_end(text));
    if (!kmp_scan_end(text))
        return KMP_VALUE_INVALID;
    store_levels(value, items, count);
    return KMP_VALUE_VALID;
}

/* `number` is the value of the first level, even if `levels` is empty. */
static void print_levels(const struct kmp_grammar *grammar, const struct kmp_value *value,
                         FILE *stream)
{
    print_item(grammar, value->number, stream);
    for (uint32_t level = 1; level < value->levels.count; level++) {
        (void)fputc(',', stream);
        print_item(grammar, value->levels.values[level], stream);
    }
}

static enum kmp_parse_status parse_bind(const struct kmp_grammar *grammar, const char *text,
                                        struct kmp_value *value)
{
    bool is_bound;
    if (!kmp_scan_boolean(&text, &is_bound))
        return parse_levels(grammar, text, value);
    value->number = is_bound ? KMP_BIND_TRUE : KMP_BIND_FALSE;
    return finish_parse(true, &text);
}

static const char *const bind_words[] = {"FALSE", "TRUE", "PRIMARY", "CLOSE", "SPREAD"};

const struct kmp_grammar kmp_num_threads_grammar = {
    .parse = parse_levels,
    .print = print_levels,
    .expected = "a number from 1 to 32768, or a list of at most 255 of them",
    .minimum = 1,
    .maximum = KMP_MAX_THREADS,
    .accepts_abstract_names = true};
const struct kmp_grammar kmp_bind_grammar = {
    .parse = parse_bind,
    .print = print_levels,
    .expected = "true, false, or a list of at most 255 of primary, close and spread",
    .minimum = KMP_BIND_PRIMARY,
    .maximum = KMP_BIND_SPREAD,
    .words = bind_words};

/* Extracts only the binding policy that the type in KMP_AFFINITY implies; place/ordering.c parses
 * the rest. That parser does not run if there is no type, so a misspelt type must be detected here.
 */
static enum kmp_parse_status parse_affinity(const struct kmp_grammar * /* grammar */,
                                            const char *text, struct kmp_value *value)
{
    static const char *const unbound_types[] = {"none", "disabled"};
    static const char *const close_types[] = {"compact", "scatter", "explicit", "logical",
                                              "physical"};
    static const char *const modifiers[] = {"granularity", "gran",      "verbose",  "noverbose",
                                            "respect",     "norespect", "warnings", "nowarnings",
                                            "reset",       "noreset"};
    *value = (struct kmp_value){.text = text, .number = KMP_NO_POLICY};
    bool has_only_modifiers = true;
    while (!kmp_scan_end(text)) {
        if (kmp_scan_choice(&text, unbound_types, KMP_ARRAY_LENGTH(unbound_types)) >= 0)
            value->number = KMP_BIND_FALSE;
        else if (kmp_scan_choice(&text, close_types, KMP_ARRAY_LENGTH(close_types)) >= 0)
            value->number = KMP_BIND_CLOSE;
        else if (kmp_scan_word(&text, "balanced"))
            value->number = KMP_BIND_SPREAD;
        else if (kmp_scan_choice(&text, modifiers, KMP_ARRAY_LENGTH(modifiers)) < 0)
            has_only_modifiers = false;
        text += strcspn(text, ",");
        (void)kmp_scan_char(&text, ',');
    }
    return has_only_modifiers || value->number != KMP_NO_POLICY ? KMP_VALUE_VALID
                                                                : KMP_VALUE_INVALID;
}

const struct kmp_grammar kmp_affinity_grammar = {
    .parse = parse_affinity,
    .print = print_text,
    .expected = "a list with a type such as compact, scatter, balanced, explicit or none"};

static enum kmp_parse_status parse_schedule(const struct kmp_grammar *grammar, const char *text,
                                            struct kmp_value *value)
{
    value->monotonic = kmp_scan_word(&text, "monotonic");
    if ((value->monotonic || kmp_scan_word(&text, "nonmonotonic")) && !kmp_scan_char(&text, ':'))
        return KMP_VALUE_INVALID;
    int64_t kind;
    if (!scan_item(grammar, &text, &kind))
        return KMP_VALUE_INVALID;
    value->schedule = (enum kmp_schedule)kind;
    if (!kmp_scan_char(&text, ',') || kmp_scan_end(text))
        return finish_parse(true, &text);

    int64_t chunk_size;
    if (!kmp_scan_integer(&text, 1, INT32_MAX, &chunk_size) || !kmp_scan_end(text))
        return KMP_VALUE_PARTLY_VALID;
    value->number = chunk_size;
    return KMP_VALUE_VALID;
}

static void print_schedule(const struct kmp_grammar *grammar, const struct kmp_value *value,
                           FILE *stream)
{
    if (value->monotonic)
        (void)fputs("MONOTONIC:", stream);
    print_item(grammar, value->schedule, stream);
    if (value->number)
        (void)fprintf(stream, ",%" PRId64, value->number);
}

/* An unset schedule displays as DYNAMIC, the default for GCC's loops. */
static const char *const schedule_words[] = {"DYNAMIC", "STATIC", "DYNAMIC", "GUIDED", "AUTO"};

const struct kmp_grammar kmp_schedule_grammar = {
    .parse = parse_schedule,
    .print = print_schedule,
    .expected = "[monotonic:|nonmonotonic:]static|dynamic|guided|auto[,CHUNK] with a chunk from 1 "
                "to 2147483647",
    .minimum = KMP_STATIC,
    .maximum = KMP_AUTO,
    .words = schedule_words};

static enum kmp_parse_status parse_stack_size(const struct kmp_grammar *grammar, const char *text,
                                              struct kmp_value *value)
{
    size_t bytes;
    if (!kmp_scan_size(&text, grammar->default_unit, &bytes) || bytes > PTRDIFF_MAX)
        return KMP_VALUE_INVALID;
    value->number = (int64_t)bytes;
    return finish_parse(value->number >= MIN_STACK_SIZE && value->number <= MAX_STACK_SIZE, &text);
}

const struct kmp_grammar kmp_kibibytes_grammar = {.parse = parse_stack_size,
                                                  .print = print_scalar,
                                                  .expected = "a size from 16K to 1T, such as 64M",
                                                  .default_unit = KIB};
const struct kmp_grammar kmp_bytes_grammar = {.parse = parse_stack_size,
                                              .print = print_scalar,
                                              .expected = "a size from 16K to 1T, such as 64M",
                                              .default_unit = 1};

/* Parses a number with an optional unit from `words`. Each unit is UNIT_RATIO times the previous
 * one, and the result saturates at KMP_INFINITE. */
static enum kmp_parse_status parse_quantity(const struct kmp_grammar *grammar, const char *text,
                                            struct kmp_value *value)
{
    if (kmp_scan_word(&text, "infinite") || kmp_scan_word(&text, "infinity")) {
        value->number = KMP_INFINITE;
        return finish_parse(true, &text);
    }
    int64_t max_value = grammar == &kmp_time_grammar ? INT32_MAX : INT64_MAX, unit_index;
    if (!kmp_scan_integer(&text, 0, max_value, &value->number))
        return KMP_VALUE_INVALID;
    if (!scan_item(grammar, &text, &unit_index))
        unit_index = (int64_t)grammar->default_unit;
    while (unit_index-- > 0)
        if (ckd_mul(&value->number, value->number, UNIT_RATIO))
            value->number = KMP_INFINITE;
    return finish_parse(true, &text);
}

static void print_quantity(const struct kmp_grammar *grammar, const struct kmp_value *value,
                           FILE *stream)
{
    if (value->number == KMP_INFINITE || value->number == KMP_ADAPTIVE)
        (void)fputs(value->number == KMP_INFINITE ? "INFINITE" : "ADAPTIVE", stream);
    else
        (void)fprintf(stream, "%" PRId64 "%s", value->number, grammar->words[0]);
}

static const char *const count_units[] = {"", "k", "m", "g", "t"};
static const char *const time_units[] = {"us", "ms", "s"};

const struct kmp_grammar kmp_spin_count_grammar = {.parse = parse_quantity,
                                                   .print = print_quantity,
                                                   .expected =
                                                       "a count such as 0, 300k or infinite",
                                                   .minimum = 1,
                                                   .maximum = KMP_ARRAY_LENGTH(count_units) - 1,
                                                   .words = count_units};
const struct kmp_grammar kmp_time_grammar = {.parse = parse_quantity,
                                             .print = print_quantity,
                                             .expected = "a time such as 0, 200, 50us or infinite",
                                             .maximum = KMP_ARRAY_LENGTH(time_units) - 1,
                                             .default_unit = 1, /* the index of "ms" */
                                             .words = time_units};

/* A count, one reservation type without a count, or a list of TYPE(COUNT). */
static enum kmp_parse_status parse_reserve(const struct kmp_grammar * /* grammar */,
                                           const char *text, struct kmp_value *value)
{
    static const char *const types[] = {"structured", "free_agent"};
    int64_t counts[] = {-1, -1};
    bool has_only_count = kmp_scan_integer(&text, 0, KMP_MAX_THREADS, &counts[0]);
    for (bool is_first = true; !has_only_count && (is_first || kmp_scan_char(&text, ','));
         is_first = false) {
        int type = kmp_scan_choice(&text, types, KMP_ARRAY_LENGTH(types));
        if (type < 0 || counts[type] >= 0)
            return KMP_VALUE_INVALID;
        if (is_first && kmp_scan_end(text))
            counts[type] = KMP_RESERVE_ALL;
        else if (!kmp_scan_char(&text, '(') ||
                 !kmp_scan_integer(&text, 0, KMP_MAX_THREADS, &counts[type]) ||
                 !kmp_scan_char(&text, ')'))
            return KMP_VALUE_INVALID;
    }
    value->reserve = (struct kmp_thread_reserve){(uint32_t)KMP_MAX(counts[0], 1),
                                                 (uint32_t)KMP_MAX(counts[1], 0)};
    return finish_parse(true, &text);
}

static void print_reserve(const struct kmp_grammar * /* grammar */, const struct kmp_value *value,
                          FILE *stream)
{
    struct kmp_thread_reserve reserve = value->reserve;
    if (reserve.structured_count == KMP_RESERVE_ALL || reserve.free_agent_count == KMP_RESERVE_ALL)
        (void)fputs(reserve.free_agent_count ? "FREE_AGENT" : "STRUCTURED", stream);
    else
        (void)fprintf(stream, "STRUCTURED(%" PRIu32 "),FREE_AGENT(%" PRIu32 ")",
                      reserve.structured_count, reserve.free_agent_count);
}

const struct kmp_grammar kmp_reserve_grammar = {
    .parse = parse_reserve,
    .print = print_reserve,
    .expected = "a number, structured, free_agent, or a list such as structured(4),free_agent(2)"};

/* As in OpenMP 5, a single number need not be that of a device. Any other value is a selector:
 * `text` is then set, and `number` is its result if the host is the only device. */
static enum kmp_parse_status parse_default_device(const struct kmp_grammar *grammar,
                                                  const char *text, struct kmp_value *value)
{
    if (parse_scalar(grammar, text, value) == KMP_VALUE_VALID)
        return KMP_VALUE_VALID;
    int number;
    if (!kmp_selector_find_default(text, nullptr, 0, KMP_UNSPECIFIED_DEVICE, &number))
        return KMP_VALUE_INVALID;
    *value = (struct kmp_value){.number = number, .text = text};
    return KMP_VALUE_VALID;
}

static void print_default_device(const struct kmp_grammar *grammar, const struct kmp_value *value,
                                 FILE *stream)
{
    (value->text ? print_text : print_scalar)(grammar, value, stream);
}

const struct kmp_grammar kmp_default_device_grammar = {
    .parse = parse_default_device,
    .print = print_default_device,
    .expected = "a device number, initial, invalid, or a list such as kind(gpu)[1],initial",
    .maximum = INT32_MAX};

static enum kmp_parse_status parse_devices(const struct kmp_grammar * /* grammar */,
                                           const char *text, struct kmp_value *value)
{
    value->text = text;
    return kmp_selector_list_devices(text, nullptr, 0, &(int){}) < 0 ? KMP_VALUE_INVALID
                                                                     : KMP_VALUE_VALID;
}

const struct kmp_grammar kmp_devices_grammar = {.parse = parse_devices,
                                                .print = print_text,
                                                .expected =
                                                    "a list such as uid(NAME),kind(gpu)[0:2] or *"};

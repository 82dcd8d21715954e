#include "place/format.h"

#include "base/heap.h"
#include "place/mask.h"
#include "settings/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static constexpr size_t MAX_FIELD_WIDTH = 1 << 20;
static constexpr size_t DECIMAL_BASE = 10;

struct string_view {
    const char *data;
    size_t length;
};

/* affinity-format-var, or nullptr until the program sets it. It has no lock, which a fork could
 * leave held: a format that is replaced while `reader_count` is nonzero is leaked. Accesses to both
 * variables are sequentially consistent, so either the writer sees the reader or the reader sees
 * the new format. */
static _Atomic(struct string_view *) current_format;
static _Atomic uint32_t reader_count;

void kmp_format_set(const char *format, size_t length)
{
    struct string_view *copy = kmp_heap_allocate_zeroed(1, sizeof *copy + length);
    *copy = (struct string_view){length ? memcpy(copy + 1, format, length) : "", length};
    struct string_view *old_format =
        atomic_exchange_explicit(&current_format, copy, memory_order_seq_cst);
    if (atomic_load_explicit(&reader_count, memory_order_seq_cst) == 0)
        free(old_format);
}

static struct string_view acquire_format(void)
{
    atomic_fetch_add_explicit(&reader_count, 1, memory_order_seq_cst);
    const struct string_view *format = atomic_load_explicit(&current_format, memory_order_seq_cst);
    if (format)
        return *format;
    const char *initial =
        kmp_settings.affinity_format ? kmp_settings.affinity_format : KMP_DEFAULT_AFFINITY_FORMAT;
    return (struct string_view){initial, strlen(initial)};
}

static void release_format(void)
{
    atomic_fetch_sub_explicit(&reader_count, 1, memory_order_seq_cst);
}

static void append_bytes(struct kmp_text_buffer *output, const char *text, size_t length)
{
    if (output->length < output->size)
        memcpy(output->buffer + output->length, text,
               KMP_MIN(length, output->size - output->length));
    output->length += length;
}

static void append_padding(struct kmp_text_buffer *output, char fill_char, size_t length)
{
    if (output->length < output->size)
        memset(output->buffer + output->length, fill_char,
               KMP_MIN(length, output->size - output->length));
    output->length += length;
}

void kmp_format_get(struct kmp_text_buffer *output)
{
    struct string_view format = acquire_format();
    append_bytes(output, format.data, format.length);
    release_format();
}

struct field {
    char type; /* 0: unknown */
    bool is_zero_padded, is_right_justified;
    size_t width;
};

static bool consume_prefix(struct string_view *input, const char *prefix)
{
    size_t length = strlen(prefix);
    if (input->length < length || memcmp(input->data, prefix, length) != 0)
        return false;
    *input = (struct string_view){input->data + length, input->length - length};
    return true;
}

static char consume_char(struct string_view *input)
{
    input->length--;
    return *input->data++;
}

static char parse_field_type(struct string_view *input)
{
    static const struct {
        char type;
        const char *name;
    } names[] = {
        {'t', "team_num}"},   {'T', "num_teams}"},        {'L', "nesting_level}"},
        {'n', "thread_num}"}, {'N', "num_threads}"},      {'a', "ancestor_tnum}"},
        {'H', "host}"},       {'i', "native_thread_id}"}, {'A', "thread_affinity}"},
        {'P', "process_id}"},
    };
    if (!input->length)
        return 0;
    if (!consume_prefix(input, "{"))
        return consume_char(input);
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(names); i++)
        if (consume_prefix(input, names[i].name))
            return names[i].type;
    while (input->length && consume_char(input) != '}')
        continue;
    return 0;
}

/* Parses the field after a percent sign: [[[0].]width]type. */
static struct field parse_field(struct string_view *input)
{
    bool has_zero = consume_prefix(input, "0");
    struct field field = {.is_right_justified = consume_prefix(input, ".")};
    field.is_zero_padded = has_zero && field.is_right_justified;
    while (input->length && *input->data >= '0' && *input->data <= '9') {
        field.width = field.width * DECIMAL_BASE + (size_t)(consume_char(input) - '0');
        field.width = KMP_MIN(field.width, MAX_FIELD_WIDTH);
    }
    field.type = parse_field_type(input);
    return field;
}

static void append_text(struct kmp_text_buffer *output, struct field field, const char *text)
{
    size_t length = strlen(text), padding = field.width - KMP_MIN(length, field.width);
    append_padding(output, ' ', field.is_right_justified ? padding : 0);
    append_bytes(output, text, length);
    append_padding(output, ' ', field.is_right_justified ? 0 : padding);
}

static void append_number(struct kmp_text_buffer *output, struct field field, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    size_t length = (size_t)sprintf(digits, "%" PRId64, value), sign_length = value < 0;
    if (!field.is_zero_padded) {
        append_text(output, field, digits);
        return;
    }
    append_bytes(output, digits, sign_length);
    append_padding(output, '0', field.width - KMP_MIN(length, field.width));
    append_bytes(output, digits + sign_length, length - sign_length);
}

/* Appends the calling thread's affinity mask, such as "0-3,8". */
static void append_affinity(struct kmp_text_buffer *output, struct field field)
{
    struct kmp_mask mask = kmp_port_get_mask();
    char *text = kmp_heap_allocate_zeroed(kmp_mask_get_capacity(mask), sizeof ",4294967295");
    char *end = text;
    for (uint32_t cpu = 0; cpu < kmp_mask_get_capacity(mask); cpu++) {
        if (!kmp_mask_has_cpu(mask, cpu))
            continue;
        if (cpu == 0 || !kmp_mask_has_cpu(mask, cpu - 1))
            end += sprintf(end, end == text ? "%u" : ",%u", (unsigned)cpu);
        else if (!kmp_mask_has_cpu(mask, cpu + 1))
            end += sprintf(end, "-%u", (unsigned)cpu);
    }
    append_text(output, field, text);
    free(text);
    free(mask.bits);
}

static void append_field(struct kmp_text_buffer *output, struct field field,
                         const struct kmp_position *position)
{
    static const char numeric_types[] = {'t', 'T', 'L', 'n', 'N', 'a'};
    const int32_t values[] = {position->team_num,    position->num_teams,
                              position->level,       position->thread_num,
                              position->num_threads, position->ancestor_thread_num};
    const char *found = memchr(numeric_types, field.type, sizeof numeric_types);
    struct utsname system;
    if (found)
        append_number(output, field, values[found - numeric_types]);
    else if (field.type == 'P')
        append_number(output, field, getpid());
    else if (field.type == 'i')
        append_number(output, field, (int64_t)kmp_port_get_thread_id());
    else if (field.type == 'A')
        append_affinity(output, field);
    else if (field.type == 'H' && uname(&system) >= 0)
        append_text(output, field, system.nodename);
    else
        append_text(output, field, field.type == '%' ? "%" : "undefined");
}

void kmp_format_expand(struct kmp_text_buffer *output, const char *format, size_t length,
                       const struct kmp_position *position)
{
    struct string_view input = length ? (struct string_view){format, length} : acquire_format();
    while (input.length) {
        char next = consume_char(&input);
        if (next == '%')
            append_field(output, parse_field(&input), position);
        else
            append_bytes(output, &next, 1);
    }
    if (!length)
        release_format();
}

void kmp_format_display(const char *format, size_t length, const struct kmp_position *position,
                        bool uses_stdout)
{
    int saved_errno = errno;
    struct kmp_text_buffer line = {};
    do {
        line = (struct kmp_text_buffer){kmp_heap_reallocate(line.buffer, line.length, 1),
                                        line.length, 0};
        kmp_format_expand(&line, format, length, position);
        append_bytes(&line, "\n", 1);
    } while (line.length > line.size);
    (void)fwrite(line.buffer, 1, line.length, uses_stdout ? stdout : stderr);
    free(line.buffer);
    errno = saved_errno;
}

#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void exit_out_of_memory(void)
{
    fputs("tutti: out of memory\n", stderr);
    exit(EXIT_TUTTI_FAILED);
}

void *check_allocation(void *allocation)
{
    if (!allocation)
        exit_out_of_memory();
    return allocation;
}

void *grow_array(void *array, size_t count, size_t item_size)
{
    bool is_full = (count & (count - 1)) == 0; /* capacities are powers of two */
    return is_full ? check_allocation(realloc(array, (count ? 2 * count : 1) * item_size)) : array;
}

[[gnu::format(printf, 1, 0)]] static char *format_string_v(const char *format, va_list arguments)
{
    char *text;
    return check_allocation(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *format_string(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_string_v(format, arguments);
    va_end(arguments);
    return text;
}

char *copy_string(const char *text)
{
    return text ? check_allocation(strdup(text)) : nullptr;
}

[[gnu::format(printf, 3, 0)]] static void print_line_v(FILE *stream, const char *prefix,
                                                       const char *format, va_list arguments)
{
    char *text = format_string_v(format, arguments);
    char *escaped = escape_unprintable(text);
    fprintf(stream, "%s%s\n", prefix, escaped);
    free(escaped);
    free(text);
}

void print_line(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line_v(stream, "", format, arguments);
    va_end(arguments);
}

[[gnu::format(printf, 1, 0)]] static void print_error_v(const char *format, va_list arguments)
{
    fflush(stdout);
    print_line_v(stderr, "tutti: ", format, arguments);
}

void print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error_v(format, arguments);
    va_end(arguments);
}

void exit_with_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error_v(format, arguments);
    va_end(arguments);
    exit(EXIT_TUTTI_FAILED);
}

void exit_with_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error_v(format, arguments);
    va_end(arguments);
    fputs("Try 'tutti --help'.\n", stderr);
    exit(EXIT_USAGE);
}

/* Decodes one UTF-8 sequence into `code_point`. Returns its length, or 0 if it is malformed. */
static size_t decode_utf8(const unsigned char *bytes, unsigned long *code_point)
{
    static constexpr unsigned long MIN_CODE_POINTS[] = {0, 0, 0x80, 0x800, 0x10000};
    *code_point = bytes[0];
    if (*code_point < 0x80)
        return 1;
    if (*code_point < 0xc0 || *code_point >= 0xf8)
        return 0;
    size_t length = 2U + (*code_point >= 0xe0) + (*code_point >= 0xf0);
    *code_point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code_point = *code_point << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *code_point >= 0xd800 && *code_point <= 0xdfff;
    return *code_point < MIN_CODE_POINTS[length] || *code_point > 0x10ffff || is_surrogate ? 0
                                                                                           : length;
}

static char *escape_string(const char *text, bool escape_controls)
{
    char *copy = check_allocation(malloc(strlen(text) * strlen("\\xNN") + 1));
    char *end = copy;
    for (const unsigned char *cursor = (const unsigned char *)text; *cursor;) {
        unsigned long code_point;
        size_t length = decode_utf8(cursor, &code_point);
        bool is_control = code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
        if (length == 0 || (is_control && escape_controls)) {
            end += snprintf(end, sizeof "\\xNN", "\\x%02x", *cursor++);
        } else {
            memcpy(end, cursor, length);
            end += length;
            cursor += length;
        }
    }
    *end = '\0';
    return copy;
}

char *escape_invalid_utf8(const char *text)
{
    return escape_string(text, false);
}

char *escape_unprintable(const char *text)
{
    return escape_string(text, true);
}

bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

int compare_strings(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

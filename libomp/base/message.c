#include "base/message.h"

#include "base/sanitizer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

constexpr size_t MAX_TEXT_SIZE = 1024;
constexpr size_t ESCAPE_LENGTH = 4;

static bool are_warnings_disabled;

void kmp_log_disable_warnings(void)
{
    are_warnings_disabled = true;
}

void kmp_log_enable_warnings(void)
{
    are_warnings_disabled = false;
}

/* Control and format characters, spaces other than U+0020, and values that are not characters. */
static bool is_invisible(uint32_t code_point)
{
    static const uint32_t ranges[][2] = {
        {0, 0x1f},        {0x7f, 0xa0},     {0xad, 0xad},         {0x34f, 0x34f},
        {0x61c, 0x61c},   {0x115f, 0x1160}, {0x1680, 0x1680},     {0x180b, 0x180f},
        {0x2000, 0x200f}, {0x2028, 0x202f}, {0x205f, 0x206f},     {0x3000, 0x3000},
        {0x3164, 0x3164}, {0xd800, 0xdfff}, {0xfe00, 0xfe0f},     {0xfeff, 0xfeff},
        {0xffa0, 0xffa0}, {0xfff0, 0xffff}, {0xe0000, UINT32_MAX}};
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(ranges); i++)
        if (code_point >= ranges[i][0] && code_point <= ranges[i][1])
            return true;
    return false;
}

/* Returns the length of the UTF-8 sequence that starts `text`, or 0 if it is invalid. */
static size_t decode_utf8(const unsigned char *text, uint32_t *code_point)
{
    constexpr unsigned CONTINUATION_TAG = 0x80;
    constexpr unsigned CONTINUATION_BITS = 6;
    static const struct {
        unsigned char first_lead, last_lead;
        uint32_t minimum;
    } encodings[] = {{0, 0x7f, 0}, {0xc0, 0xdf, 0x80}, {0xe0, 0xef, 0x800}, {0xf0, 0xf4, 0x10000}};
    for (size_t last = 0; last < KMP_ARRAY_LENGTH(encodings); last++) {
        if (*text < encodings[last].first_lead || *text > encodings[last].last_lead)
            continue;
        *code_point = *text - encodings[last].first_lead;
        for (size_t i = 1; i <= last; i++) {
            uint32_t payload = text[i] ^ CONTINUATION_TAG;
            if (payload >> CONTINUATION_BITS)
                return 0;
            *code_point = *code_point << CONTINUATION_BITS | payload;
        }
        return *code_point >= encodings[last].minimum ? last + 1 : 0;
    }
    return 0;
}

/* Writes at most ESCAPE_LENGTH bytes for each byte of `text`, and returns the end of the output. */
static char *escape_text(char *output, const unsigned char *text)
{
    while (*text) {
        uint32_t code_point = 0;
        size_t length = decode_utf8(text, &code_point);
        if (length && !is_invisible(code_point))
            output += sprintf(output, "%.*s", (int)length, text);
        else if (length > 1)
            output += sprintf(output, "\\u{%04x}", (unsigned)code_point);
        else
            output += sprintf(output, "\\x%02x", *text);
        text += KMP_MAX(length, 1);
    }
    return output;
}

/* Uses fputs, because fprintf on an unbuffered stream can overflow a small thread stack. */
KMP_PRINTF(1, 0) static void print_message(const char *format, va_list arguments)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    char text[MAX_TEXT_SIZE];
    char line[MAX_TEXT_SIZE * ESCAPE_LENGTH + sizeof "tutti: \n"];
    (void)vsnprintf(text, sizeof text, format, arguments);

    char *end = escape_text(line + sprintf(line, "tutti: "), (const unsigned char *)text);
    (void)sprintf(end, "\n");
    (void)fputs(line, stderr);
}

void kmp_log_warning(const char *format, ...)
{
    if (are_warnings_disabled)
        return;
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    errno = saved_errno;
}

void kmp_log_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void kmp_log_assertion_failure(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "tutti: %s:%d: assertion failed: %s\n", file, line, condition);
    abort();
}

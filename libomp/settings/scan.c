#include "settings/scan.h"

#include "base/message.h"

#include <stdckdint.h>
#include <string.h>

static constexpr int DECIMAL_BASE = 10;
/* Each size prefix is 2^10 times the previous one. */
static constexpr unsigned SHIFT_PER_PREFIX = 10;
static constexpr int MAX_QUOTED_LENGTH = 100;
static constexpr uint64_t FRACTION_SCALE = 1'000'000;

bool kmp_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_word_char(char c)
{
    return is_digit(c) || c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}

const char *kmp_skip_spaces(const char *cursor)
{
    while (kmp_is_space(*cursor))
        cursor++;
    return cursor;
}

bool kmp_scan_end(const char *cursor)
{
    return !*kmp_skip_spaces(cursor);
}

bool kmp_scan_char(const char **cursor, char c)
{
    const char *next = kmp_skip_spaces(*cursor);
    if (to_lower(*next) != to_lower(c))
        return false;
    *cursor = next + 1;
    return true;
}

bool kmp_scan_word(const char **cursor, const char *word)
{
    const char *next = kmp_skip_spaces(*cursor);
    for (; *word; word++, next++)
        if (to_lower(*next) != to_lower(*word))
            return false;
    if (is_word_char(*next))
        return false;
    *cursor = next;
    return true;
}

int kmp_scan_choice(const char **cursor, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && kmp_scan_word(cursor, words[i]))
            return (int)i;
    return -1;
}

bool kmp_scan_integer(const char **cursor, int64_t minimum, int64_t maximum, int64_t *value)
{
    const char *next = *cursor;
    bool is_negative = kmp_scan_char(&next, '-');
    if (!is_negative)
        (void)kmp_scan_char(&next, '+');
    next = kmp_skip_spaces(next);
    if (!is_digit(*next))
        return false;

    int64_t number = 0;
    for (; is_digit(*next); next++) {
        if (ckd_mul(&number, number, DECIMAL_BASE) || ckd_add(&number, number, *next - '0'))
            return false;
    }
    number = is_negative ? -number : number;
    if (number < minimum || number > maximum)
        return false;
    *value = number;
    *cursor = next;
    return true;
}

bool kmp_scan_boolean(const char **cursor, bool *value)
{
    /* The words at odd indices mean true. */
    static const char *const boolean_words[] = {"false",   "true",   "no",       "yes",
                                                "off",     "on",     "0",        "1",
                                                ".false.", ".true.", "disabled", "enabled"};
    int index = kmp_scan_choice(cursor, boolean_words, KMP_ARRAY_LENGTH(boolean_words));
    if (index >= 0)
        *value = index % 2;
    return index >= 0;
}

/* Returns the digits after a decimal point, in units of 1 / FRACTION_SCALE. */
static uint64_t scan_fraction(const char **cursor)
{
    uint64_t fraction = 0;
    if (**cursor != '.' || !is_digit((*cursor)[1]))
        return 0;
    uint64_t weight = FRACTION_SCALE;
    while (is_digit(*++*cursor)) {
        weight /= DECIMAL_BASE;
        fraction += (uint64_t)(**cursor - '0') * weight;
    }
    return fraction;
}

static uint64_t scan_unit(const char **cursor, uint64_t default_unit)
{
    static const char prefixes[] = "kmgt";
    for (unsigned i = 0; prefixes[i]; i++) {
        if (kmp_scan_char(cursor, prefixes[i])) {
            (void)(kmp_scan_word(cursor, "b") || kmp_scan_word(cursor, "ib") ||
                   kmp_scan_word(cursor, "i"));
            return (uint64_t)1 << (i + 1) * SHIFT_PER_PREFIX;
        }
    }
    return kmp_scan_word(cursor, "b") ? 1 : default_unit;
}

bool kmp_scan_size(const char **cursor, size_t default_unit, size_t *bytes)
{
    const char *next = kmp_skip_spaces(*cursor);
    int64_t integer_part = 0;
    bool starts_with_fraction = *next == '.' && is_digit(next[1]);
    if (*next == '-' ||
        (!starts_with_fraction && !kmp_scan_integer(&next, 0, INT64_MAX, &integer_part)))
        return false;
    uint64_t fraction = scan_fraction(&next);
    uint64_t scale = scan_unit(&next, default_unit);
    if (is_word_char(*next) || (uint64_t)integer_part >= SIZE_MAX / scale)
        return false;
    *bytes = (size_t)((uint64_t)integer_part * scale + fraction * scale / FRACTION_SCALE);
    *cursor = next;
    return true;
}

void kmp_settings_warn_invalid_value(const char *name, const char *value, const char *expected,
                                     const char *fallback)
{
    kmp_log_warning("%s='%.*s%s' is not %s; using %s", name, MAX_QUOTED_LENGTH, value,
                    strlen(value) > MAX_QUOTED_LENGTH ? "..." : "", expected, fallback);
}

/* Error messages, allocation and strings for the tutti command. A failed allocation exits. */
#ifndef TUTTI_SUPPORT_H
#define TUTTI_SUPPORT_H

#include <stddef.h>
#include <stdio.h>

/* Statuses 125 to 127 are those of env(1), which programs rarely use. */
enum exit_status : int {
    EXIT_USAGE = 2,
    EXIT_TUTTI_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

[[gnu::format(printf, 1, 2)]] void print_error(const char *format, ...);
[[noreturn, gnu::format(printf, 1, 2)]] void exit_with_error(const char *format, ...);
[[noreturn, gnu::format(printf, 1, 2)]] void exit_with_usage_error(const char *format, ...);
[[noreturn]] void exit_out_of_memory();
/* Prints one line, with its control characters escaped. */
[[gnu::format(printf, 2, 3)]] void print_line(FILE *stream, const char *format, ...);

/* Returns `allocation`, or exits if it is null. */
void *check_allocation(void *allocation);
/* Returns `array`, reallocated if necessary, with capacity for `count` + 1 items. */
void *grow_array(void *array, size_t count, size_t item_size);
[[gnu::format(printf, 1, 2)]] char *format_string(const char *format, ...);
/* Returns nullptr for nullptr. */
char *copy_string(const char *text);

/* Each returns a copy of `text` with \xNN for each byte that is not valid UTF-8. escape_unprintable
 * also escapes control characters, for output to a terminal. */
char *escape_invalid_utf8(const char *text);
char *escape_unprintable(const char *text);

bool has_prefix(const char *text, const char *prefix);
/* Like strcmp, but treats nullptr as the empty string. */
int compare_strings(const char *a, const char *b);
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif

/* The tokenizer for environment values. Each kmp_scan function skips leading whitespace, ignores
 * ASCII case in any locale, and advances *cursor only on success. */
#ifndef KMP_SETTINGS_SCAN_H
#define KMP_SETTINGS_SCAN_H

#include "base/base.h"

bool kmp_is_space(char c);
const char *kmp_skip_spaces(const char *cursor);
/* Whether only whitespace remains. */
bool kmp_scan_end(const char *cursor);
bool kmp_scan_char(const char **cursor, char c);
/* Matches a whole word: no letter, digit or underscore may follow. */
bool kmp_scan_word(const char **cursor, const char *word);
/* Returns the index of the element of `words` that matches, or -1. Skips nullptr elements. */
int kmp_scan_choice(const char **cursor, const char *const *words, size_t count);
/* A decimal integer with an optional sign. Fails outside [minimum, maximum]. */
bool kmp_scan_integer(const char **cursor, int64_t minimum, int64_t maximum, int64_t *value);
/* true, yes, on, 1 and their opposites. */
bool kmp_scan_boolean(const char **cursor, bool *value);
/* A size such as 512B, 16 m, 1.5GB, .5G, 1Gi or 2GiB. A number without a suffix is multiplied by
 * `default_unit`. */
bool kmp_scan_size(const char **cursor, size_t default_unit, size_t *bytes);

/* Prints the warning for any invalid value: NAME='VALUE' is not EXPECTED; using FALLBACK. */
KMP_COLD void kmp_settings_warn_invalid_value(const char *name, const char *value,
                                              const char *expected, const char *fallback);

#endif

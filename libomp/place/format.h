/* The affinity format. Strings have an explicit length, and a `format` of length 0 means
 * affinity-format-var. */
#ifndef KMP_PLACE_FORMAT_H
#define KMP_PLACE_FORMAT_H

#include "place/place.h"

/* Stores at most `size` characters. `length` counts all the output, including the truncated part.
 */
struct kmp_text_buffer {
    char *buffer;
    size_t size, length;
};

void kmp_format_set(const char *format, size_t length);
void kmp_format_get(struct kmp_text_buffer *output);
/* These expand `format` for the calling thread. kmp_format_display prints the result as a line on
 * standard output or standard error. */
void kmp_format_expand(struct kmp_text_buffer *output, const char *format, size_t length,
                       const struct kmp_position *position);
void kmp_format_display(const char *format, size_t length, const struct kmp_position *position,
                        bool uses_stdout);

#endif

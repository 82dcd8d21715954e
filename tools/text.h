/* Numbers as the command's tables show them. */
#ifndef TUTTI_TEXT_H
#define TUTTI_TEXT_H

#include <stdint.h>

struct cell {
    char text[32];
};

/* Each returns "-" for a value that was not measured: a time of 0, or a negative number. */
struct cell format_duration(uint64_t time_ns);
struct cell format_percentage(double fraction);
struct cell format_ratio(double ratio);

const char *get_plural_suffix(uint64_t count);

#endif

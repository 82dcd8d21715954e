/* The files that `tutti profile` writes. */
#ifndef TUTTI_PROFILE_OUTPUT_H
#define TUTTI_PROFILE_OUTPUT_H

#include "profile/profile.h"

struct output {
    const char *option;
    void (*write)(const struct profile *profile, FILE *stream);
    const char *pattern; /* the option's value, or nullptr */
    char *path;
    FILE *stream; /* nullptr if `path` is to be replaced atomically */
};

/* Expands the pattern, and exits if the file cannot be written. Called before the program starts,
 * so that an invalid path is reported immediately. */
void prepare_output(struct output *output);
bool is_same_output(const struct output *a, const struct output *b);
/* Writes `profile`, unless it is nullptr, and frees the output. Returns false after an error. */
bool finish_output(struct output *output, const struct profile *profile);

#endif

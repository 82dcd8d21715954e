/* Reads OpenMP directives from source files. */
#ifndef TUTTI_PROFILE_DIRECTIVE_H
#define TUTTI_PROFILE_DIRECTIVE_H

#include "collector/format.h"

/* A worksharing or barrier directive. */
struct directive {
    int line; /* 0 if there is none */
    enum construct construct;
    bool has_nowait;
    bool is_combined; /* with a parallel directive */
};

/* Returns line `number` of the file `path`, or nullptr. It is valid until another file is read. */
const char *read_source_line(const char *path, int number);
/* Returns the last directive in the lines from `first_line` to `last_line`. */
struct directive find_last_directive(const char *path, int first_line, int last_line);
/* Returns the first directive of `construct` at or after `first_line`. */
struct directive find_next_directive(const char *path, int first_line, enum construct construct);

#endif

/* The shared libraries that a binary loads when it starts. */
#ifndef TUTTI_CHECK_LIBRARIES_H
#define TUTTI_CHECK_LIBRARIES_H

#include "check/binary.h"

struct library {
    char *name; /* its path, if it was found */
    bool found;
};

struct library_list {
    struct library *items; /* the caller frees them and their names */
    size_t count;
    bool complete;
};

/* Lists direct and indirect dependencies, except OpenMP runtimes. `path` is the file
 * of `binary`. */
struct library_list list_libraries(const struct binary *binary, const char *path);

/* MKL's libmkl_rt loads its threading layer with dlopen, so ldd omits it. If `binary`, opened from
 * `path`, is libmkl_rt, appends the layer that MKL_THREADING_LAYER selects. */
void append_mkl_layer(struct library_list *list, const struct binary *binary, const char *path);

#endif

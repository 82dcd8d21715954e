/* Determines whether one binary will run on Tutti. */
#ifndef TUTTI_CHECK_COMPATIBILITY_H
#define TUTTI_CHECK_COMPATIBILITY_H

#include "check/binary.h"

/* In increasing order of severity: a result keeps the maximum. */
enum check_status : uint8_t {
    CHECK_NO_OPENMP,
    CHECK_IS_RUNTIME,
    CHECK_COMPATIBLE,
    CHECK_HOST_ONLY,
    CHECK_INCOMPATIBLE,
    CHECK_WRONG_ARCHITECTURE,
};

struct check_result {
    enum check_status status;
    char **reasons;
    size_t reason_count;
};

/* `runtime_binary` is Tutti's library. Its symbol table is read, so no export list is duplicated
 * here. */
struct check_result check_compatibility(const struct binary *binary,
                                        const struct binary *runtime_binary);
/* Checks `library`, opened from `path`, and merges the result into `result`, which belongs to a
 * binary that depends on it. */
void merge_library_result(const struct binary *library, const char *path,
                          const struct binary *runtime_binary, struct check_result *result);
/* Adds a reason to `result` if the loader would ignore the variables that select Tutti. */
void check_privileges(const struct binary *binary, struct check_result *result);
void free_check_result(struct check_result *result);

#endif

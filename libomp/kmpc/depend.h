/* Clang's and Flang's depend records and depend objects. */
#ifndef KMP_KMPC_DEPEND_H
#define KMP_KMPC_DEPEND_H

#include "task/depend_types.h"

/* The result refers to `records`, without a copy. */
struct kmp_deps kmpc_decode_depend_records(const void *records, size_t count);

/* Copies the records of `count` omp_depend_t. The caller frees the result's `list`. */
struct kmp_deps kmpc_decode_depobjs(const void *objects, size_t count);

#endif

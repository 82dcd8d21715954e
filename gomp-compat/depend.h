/* GCC's depend arrays and depend objects. */
#ifndef GOMP_DEPEND_H
#define GOMP_DEPEND_H

#include "task/depend_types.h"

/* `array` may be nullptr. */
struct kmp_deps gomp_decode_depend_array(void *const *array);
/* `objects` is an array of `count` omp_depend_t in GCC's layout. */
struct kmp_deps gomp_decode_depobjs(const void *objects, size_t count);

#endif

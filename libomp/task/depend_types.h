/* A construct's depend clauses, read in place from the compiler's own layout. */
#ifndef KMP_TASK_DEPEND_TYPES_H
#define KMP_TASK_DEPEND_TYPES_H

#include "base/base.h"

enum kmp_dep_kind : uint8_t {
    KMP_DEP_OUT,
    KMP_DEP_INOUT,
    KMP_DEP_IN,
    KMP_DEP_INOUTSET,
    KMP_DEP_MUTEXINOUTSET,
    KMP_DEP_ALL_MEMORY,
};

struct kmp_dep {
    void *address;
    enum kmp_dep_kind kind;
};

struct kmp_deps {
    size_t count;
    const void *list;
    struct kmp_dep (*get)(const void *list, size_t index);
};

#endif

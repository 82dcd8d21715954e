/* The part of a thread that locks/ owns. */
#ifndef KMP_LOCKS_TYPES_H
#define KMP_LOCKS_TYPES_H

#include "base/base.h"

/* See locks/nest_lock.h. A record is free while `lock` is null. */
struct kmp_owner_record {
    _Atomic(const struct kmp_lock *) lock;
    _Atomic(const void *) owner;
    uint32_t number; /* 0 in a primary record that has never been used */
    int nesting_count;
};

struct kmp_locks_thread {
    struct kmp_owner_record primary_record;
    struct kmp_owner_entry *free_entries;
};

#endif

/* Thread-safe sets keyed by address. A set has one tsearch tree per shard, and each shard has a
 * lock. The sets remain usable in a forked child. */
#ifndef KMP_API_ADDRESS_SET_H
#define KMP_API_ADDRESS_SET_H

#include "base/base.h"

constexpr size_t KMP_ADDRESS_SET_SHARD_COUNT = 61;

/* Empty when zeroed. */
struct kmp_address_set {
    void *roots[KMP_ADDRESS_SET_SHARD_COUNT];
};

/* Locks the shard of `address` and returns the root of its tree. A thread may hold only one shard
 * lock, over all sets. */
void **kmp_address_set_lock(struct kmp_address_set *set, const void *address);
void kmp_address_set_unlock(const void *address);

int kmp_address_set_compare(const void *left, const void *right);

/* Calls tsearch, and terminates the process if it runs out of memory. */
void kmp_address_set_insert(void **root, const void *item,
                            int (*compare)(const void *, const void *));

#endif

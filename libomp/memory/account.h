/* Accounting for the pool_size trait: the bytes that one scope (a thread, a team, a contention
 * group or the whole program) has allocated from a pool. */
#ifndef KMP_MEMORY_ACCOUNT_H
#define KMP_MEMORY_ACCOUNT_H

#include "base/base.h"

static constexpr size_t KMP_ACCOUNT_BUCKET_COUNT = 31;

/* A pool's accounts: a lock-free, insert-only hash table keyed by scope. Zero-initialize it. */
struct kmp_account_table {
    _Atomic(struct kmp_account *) buckets[KMP_ACCOUNT_BUCKET_COUNT];
};

/* A `scope` of nullptr means the whole program. Returns nullptr if memory is exhausted. */
struct kmp_account *kmp_account_find_or_create(struct kmp_account_table *accounts,
                                               const void *scope);
void kmp_account_destroy_table(struct kmp_account_table *accounts);

/* Charges `size` bytes, unless the total would exceed `limit`. The total excludes `credit` bytes,
 * which are charged for a block that the caller is about to free. */
bool kmp_account_try_charge(struct kmp_account *account, size_t size, size_t limit, size_t credit);
void kmp_account_uncharge(struct kmp_account *account, size_t size);

#endif

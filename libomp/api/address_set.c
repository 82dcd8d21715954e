#include "api/address_set.h"

#include "base/message.h"
#include "sync/lock.h"
#include "sync/once.h"

#include <search.h>

/* The shard locks are shared by all sets. */
struct shard {
    KMP_CACHE_ALIGNED struct kmp_lock lock;
};
KMP_SPARSE_TABLE struct shard kmp_address_shards[KMP_ADDRESS_SET_SHARD_COUNT];

static void lock_all_shards(void)
{
    for (size_t i = 0; i < KMP_ADDRESS_SET_SHARD_COUNT; i++)
        kmp_lock_acquire(&kmp_address_shards[i].lock);
}

static void unlock_all_shards(void)
{
    for (size_t i = 0; i < KMP_ADDRESS_SET_SHARD_COUNT; i++)
        kmp_lock_release(&kmp_address_shards[i].lock);
}

static void reset_all_shards(void)
{
    for (size_t i = 0; i < KMP_ADDRESS_SET_SHARD_COUNT; i++)
        kmp_lock_reset(&kmp_address_shards[i].lock);
}

static void register_fork_handlers(void)
{
    (void)pthread_atfork(lock_all_shards, unlock_all_shards, reset_all_shards);
}

static size_t get_shard_index(const void *address)
{
    return (uintptr_t)address % KMP_ADDRESS_SET_SHARD_COUNT;
}

void **kmp_address_set_lock(struct kmp_address_set *set, const void *address)
{
    static struct kmp_once once;
    kmp_once_call(&once, register_fork_handlers);
    kmp_lock_acquire(&kmp_address_shards[get_shard_index(address)].lock);
    return &set->roots[get_shard_index(address)];
}

void kmp_address_set_unlock(const void *address)
{
    kmp_lock_release(&kmp_address_shards[get_shard_index(address)].lock);
}

int kmp_address_set_compare(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void kmp_address_set_insert(void **root, const void *item,
                            int (*compare)(const void *, const void *))
{
    if (!tsearch(item, root, compare))
        kmp_log_fatal("out of memory");
}

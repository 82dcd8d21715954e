#include "memory/cache.h"

#include "sync/once.h"

#include <pthread.h>
#include <stdlib.h>

static constexpr size_t CACHE_CAPACITY_BYTES = 512 * 1024;

/* Read-only sentinels with no blocks and no capacity, so that the fast paths need no state test. */
static struct kmp_cache uninitialized_cache, disabled_cache;

thread_local struct kmp_cache *kmp_cache = &uninitialized_cache;

static pthread_key_t destructor_key;
static bool has_destructor_key;

/* For assertions: the cached bytes, given that every block has the size of its class. */
static size_t count_cached_bytes(const struct kmp_cache *cache)
{
    size_t total = 0;
    for (size_t size = 1; size <= KMP_MAX_CACHED_SIZE; size++) {
        struct kmp_size_class size_class = kmp_cache_get_size_class(size);
        for (const struct kmp_free_block *block = cache->free_lists[size_class.index]; block;
             block = block->next)
            total += size_class.size;
        size = size_class.size;
    }
    return total;
}

static void flush_cache(struct kmp_cache *cache)
{
    KMP_ASSERT(cache != &uninitialized_cache && cache != &disabled_cache);
    KMP_ASSERT(cache->capacity + count_cached_bytes(cache) == CACHE_CAPACITY_BYTES);
    for (size_t i = 0; i < KMP_SIZE_CLASS_COUNT; i++) {
        while (cache->free_lists[i]) {
            struct kmp_free_block *block = cache->free_lists[i];
            cache->free_lists[i] = block->next;
            free(block);
        }
    }
    cache->capacity = CACHE_CAPACITY_BYTES;
}

static void destroy_cache(void *cache)
{
    kmp_cache = &disabled_cache;
    flush_cache(cache);
    free(cache);
}

static void create_destructor_key(void)
{
    has_destructor_key = pthread_key_create(&destructor_key, destroy_cache) == 0;
}

static void create_cache(void)
{
    static struct kmp_once once;
    kmp_once_call(&once, create_destructor_key);
    struct kmp_cache *active = calloc(1, sizeof *active);
    if (active && has_destructor_key && pthread_setspecific(destructor_key, active) == 0) {
        active->capacity = CACHE_CAPACITY_BYTES;
        kmp_cache = active;
    } else {
        free(active);
        kmp_cache = &disabled_cache;
    }
}

void kmp_cache_free_slow(void *block)
{
    free(block);
    struct kmp_cache *cache = kmp_cache;
    if (cache == &uninitialized_cache)
        create_cache();
    else if (cache != &disabled_cache)
        flush_cache(cache);
}

/* Finds the caller of the function that starts a region. */
#ifndef TUTTI_COLLECTOR_CALLER_H
#define TUTTI_COLLECTOR_CALLER_H

#include "collector/recorder.h"

constexpr unsigned CALLER_CACHE_INDEX_BITS = 8;

/* Unwinding takes microseconds, so each thread caches where it found a return address. */
struct caller_cache {
    struct caller_entry {
        const void *address;
        const void *frame;
        const void *const *slot; /* on the thread's stack; nullptr if the unwinding failed */
    } entries[1U << CALLER_CACHE_INDEX_BITS];
};

/* Returns the return address of the function whose call of the runtime returns to `address`, or
 * nullptr. `frame` is the CFA of the runtime's entry point. */
const void *find_caller(struct caller_cache *cache, struct recorder *recorder, const void *address,
                        const void *frame);

#endif

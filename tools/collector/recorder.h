/* Writes one thread's record: finds the site of an address, and appends to the trace. Neither takes
 * a lock, except for the thread's first lookup of an address. */
#ifndef TUTTI_COLLECTOR_RECORDER_H
#define TUTTI_COLLECTOR_RECORDER_H

#include "collector/format.h"

/* The cache is an open-addressing hash table from (address, construct, parent) to a site index. */
constexpr unsigned CACHE_INDEX_BITS = 13;
constexpr uint32_t CACHE_CAPACITY = 1U << CACHE_INDEX_BITS;
static_assert(CACHE_CAPACITY >= 2 * MAX_SITE_COUNT, "the cache's load factor must not exceed 1/2");

struct cache_entry {
    const void *address; /* nullptr if the entry is free */
    uint16_t construct;
    uint16_t parent;
    uint16_t site;
};

/* A loaded segment that contains a site. */
struct segment {
    uintptr_t start;
    uintptr_t size;
    uintptr_t bias;
    uint16_t module;
};

constexpr uint32_t SEGMENT_CACHE_CAPACITY = 16;

struct recorder {
    struct run_state *run;
    struct record *record;
    struct chunk *chunk; /* the current trace chunk, or nullptr */
    bool tracing;
    uint32_t address_epoch; /* the epoch in which `cache` is valid */
    uint32_t cache_count;
    size_t path_buffer_length;
    uint32_t segment_count;
    struct segment segments[SEGMENT_CACHE_CAPACITY];
    struct cache_entry cache[CACHE_CAPACITY];
};

/* Maps the run state in the directory that PROFILE_VARIABLE names. Returns false if there
 * is none. */
bool attach_to_run(void);
/* Creates and maps the record file of a zero-initialized `recorder`. */
bool open_recorder(struct recorder *recorder, uint32_t thread_number);
void close_recorder(struct recorder *recorder);
void count_unrecorded_thread(void);

/* Starts or pauses the trace of the calling process. */
void set_trace_paused(bool is_paused);

/* Fibonacci hashing, to `bit_count` bits. */
static inline uint32_t hash_address(uint64_t address, unsigned bit_count)
{
    return (uint32_t)(address * 0x9e3779b97f4a7c15U >> (64 - bit_count));
}

static inline uint16_t get_site_index(const struct recorder *recorder, const struct site *site)
{
    return site ? (uint16_t)(site - recorder->record->sites) : 0;
}

/* Creates the site if it is new. `parent` may be nullptr. */
struct site *find_site(struct recorder *recorder, enum construct construct, const void *address,
                       const struct site *parent);
/* Whether find_site has been called with these arguments and no parent. */
bool has_site(struct recorder *recorder, enum construct construct, const void *address);
/* Returns the index of the gap that follows `region`, which the calling thread has started. */
uint16_t get_gap_after(struct recorder *recorder, struct site *region);
void add_span(struct recorder *recorder, const struct site *site, enum activity activity,
              uint64_t start, uint64_t end);

#endif

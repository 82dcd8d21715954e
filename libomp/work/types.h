/* The parts of a member and a team that worksharing constructs use. */
#ifndef KMP_WORK_TYPES_H
#define KMP_WORK_TYPES_H

#include "sync/claim_backoff.h"
#include "sync/ranges.h"

enum kmp_slot_buffer_kind : uint8_t {
    KMP_SLOT_SCHEDULE,
    KMP_SLOT_PROGRAM,
    KMP_SLOT_REDUCTION,
    KMP_SLOT_BUFFER_COUNT
};

/* The shared state of one worksharing construct. It starts zeroed, so no thread initializes it or
 * waits for that. See work/slots.h. */
struct kmp_slot {
    KMP_CACHE_ALIGNED _Atomic uint64_t claim_counter;

    _Atomic(void *) buffers[KMP_SLOT_BUFFER_COUNT];
};

constexpr uint32_t KMP_SLOTS_PER_BLOCK = 8;

struct kmp_slot_line {
    KMP_CACHE_ALIGNED _Atomic uint64_t words[KMP_SLOTS_PER_BLOCK];
};

struct kmp_slot_group {
    struct kmp_slot_line line;
    KMP_CACHE_ALIGNED _Atomic uint32_t departure_count;
};

struct kmp_slot_block {
    struct kmp_slot slots[KMP_SLOTS_PER_BLOCK];
    /* Written once, by any member. */
    KMP_CACHE_ALIGNED _Atomic(void *) next;
    _Atomic(void *) member_lines; /* a struct kmp_slot_line per member, from their first use */
    /* For the thread that clears the block. */
    KMP_CACHE_ALIGNED _Atomic uint32_t departure_count;
    _Atomic bool has_buffers;
    bool has_used_member_lines;
    struct kmp_slot_group groups[]; /* if the team has several */
};

#define KMP_SLOT_CURSOR_START ((struct kmp_slot_cursor){nullptr, KMP_SLOTS_PER_BLOCK})

/* See work/reduction_tree.h. */
struct kmp_reduction_post {
    KMP_CACHE_ALIGNED _Atomic uint64_t state;
    void *partial;
    uint32_t result_count;
};

/* Written by the member's thread. */
struct kmp_reduction_member {
    _Atomic uint64_t entered_epoch, entered_count; /* see kmp_reduction_enter_construct */
    uint64_t last_number;                          /* see work/reduction_tree.c */
    uintptr_t region_frame; /* the stack frame that called the region, or 0 */
};

enum kmp_loop_method : uint8_t {
    KMP_LOOP_DYNAMIC,
    KMP_LOOP_STEALING,
    KMP_LOOP_GUIDED,
    KMP_LOOP_BLOCK,
    KMP_LOOP_CYCLIC,
    KMP_LOOP_FINISHED,
};

/* See work/group_claim.h. Starts zeroed. */
struct kmp_group_claim {
    enum : uint8_t { KMP_CLAIM_THROUGH_GROUP, KMP_CLAIM_DIRECTLY, KMP_CLAIM_REJOINING } mode;
    uint8_t direct_count;   /* wraps */
    uint8_t unshared_count; /* of consecutive batches that served no other member */
};

/* Consecutive chunks of a guided loop that have one length. */
struct kmp_guided_round {
    uint64_t first_chunk, first_iteration, length;
};

/* A member's private state for its current loop, whose iterations are numbered from 0. */
struct kmp_loop {
    enum kmp_loop_method method;
    uint8_t construct;   /* enum kmp_work_kind */
    bool uses_fast_path; /* dynamic in a small team, with no ordering and no tool */
    bool ordered;
    bool may_pass_token_early;
    bool holds_token, must_pass_token, saw_one_region_per_iteration, saw_extra_regions;

    struct kmp_group_claim group_claim;
    uint32_t token_index; /* see work/ordered.h */
    struct kmp_slot *slot;
    uint64_t iteration_count, chunk_size;
    uint64_t chunk_count;           /* an upper bound, in a guided loop */
    uint64_t base, step, bound;     /* the program's index, for the entry points */
    uint64_t chunk_index;           /* the current chunk's, except on a fast path */
    _Atomic uint64_t *member_words; /* the slot's, if the loop steals or is ordered */
    struct kmp_claim_backoff claim_backoff;
    union {
        uint64_t next_chunk;           /* cyclic */
        struct kmp_range_handle range; /* stealing */
        struct kmp_guided_round round; /* guided */
    };

    uint64_t chunk_length, ordered_region_count; /* of the current chunk, if ordered */
    struct kmp_doacross *doacross;
};

struct kmp_slot_cursor {
    struct kmp_slot_block *block;
    uint32_t index;
};

#endif

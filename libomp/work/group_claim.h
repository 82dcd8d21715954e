/* Claiming numbered chunks in a large team.
 *
 * One member claims a batch from the slot's counter for its whole group, so that the counter's
 * cache line moves once per batch. The group's word is `batch_end << 16`, plus a signed 16-bit
 * ticket. A member increments the word, and acts on the ticket that it found:
 *
 *   negative   it has the chunk `batch_end + ticket`
 *   zero       it claims the next batch, takes its first chunk, and stores the rest in the word
 *   positive   it waits for that store, and tries again
 *
 * A batch has one chunk for each member that is waiting. So the load is balanced as by a single
 * counter, and no chunk is reserved behind an iteration that blocks.
 *
 * A member that no other has waited for in several batches claims directly from the counter, which
 * takes fewer cache misses. When such a claim is slow, it rejoins its group, as soon as that has no
 * earlier chunk left. Batches increase, so each thread gets its chunks in increasing order. */
#ifndef KMP_WORK_GROUP_CLAIM_H
#define KMP_WORK_GROUP_CLAIM_H

#include "team/types.h"

/* A group's word serves a chunk in about the time of three transfers, so two groups are slower than
 * the counter alone: see `dynamic-500ns` with 16 threads. So are groups of which half
 * have one member: see `dynamic-uneven` with 12 scattered threads. */
KMP_INLINE bool kmp_group_claim_is_profitable(const struct kmp_member *member)
{
    constexpr uint64_t MAX_CHUNK_COUNT = UINT64_C(1) << 47;
    uint32_t group_count = member->team->group_count;
    return group_count > 2 && 2 * member->team_size > 3 * group_count &&
           member->loop.chunk_count < MAX_CHUNK_COUNT;
}

/* Returns a chunk index. The loop's `chunk_count` or more means that no chunk is left. */
uint64_t kmp_group_claim_chunk(struct kmp_member *member);

#endif

/* Ordered regions.
 *
 * Chunk n has the token, and may run ordered regions, when the slot's word of member n modulo the
 * team's size holds n. At most one chunk per thread is waiting, so each polls its own cache line.
 * From when a thread gets a chunk, it `must_pass_token`: wait for it, and then give it to the next
 * chunk. By default it does so when it requests the next chunk. If the ABI's policy allows, it does
 * so at the end of the chunk's last ordered region, once it has observed that each iteration has
 * exactly one. */
#ifndef KMP_WORK_ORDERED_H
#define KMP_WORK_ORDERED_H

#include "work/loop.h"

KMP_INLINE void kmp_ordered_enter_chunk(struct kmp_member *member, struct kmp_span chunk)
{
    struct kmp_loop *loop = &member->loop;
    loop->token_index = (uint32_t)(loop->chunk_index % member->team_size);
    loop->chunk_length = chunk.end - chunk.first;
    loop->ordered_region_count = 0;
    loop->must_pass_token = true;
    loop->holds_token = false;
}

void kmp_ordered_pass_token(struct kmp_member *member);

void kmp_ordered_begin(struct kmp_thread *self, struct kmp_call_site site);
void kmp_ordered_end(struct kmp_thread *self, struct kmp_call_site site);

#endif

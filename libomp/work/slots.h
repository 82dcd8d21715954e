/* The shared state of a team's worksharing constructs: a linked list of blocks of zeroed slots.
 *
 * Each member advances through the list independently, one slot per construct, across regions. The
 * first member to need a block appends it. The last to leave a block appends that again, or frees
 * it if members are further ahead. So a thread can run any number of `nowait` constructs ahead of
 * another, memory is proportional to that distance, and a team in step alternates between two
 * blocks.
 *
 * Besides its own cache line, a slot has a word for each group and each member. A block keeps the
 * words of one group or member in one line. */
#ifndef KMP_WORK_SLOTS_H
#define KMP_WORK_SLOTS_H

#include "base/shared_buffer.h"
#include "team/types.h"

void kmp_slots_advance(struct kmp_member *member);

/* The slot is valid until the member takes the next one. */
KMP_INLINE struct kmp_slot *kmp_slot_take_next(struct kmp_member *member)
{
    member->slot_count++;
    if (kmp_unlikely(member->slot_cursor.index == KMP_SLOTS_PER_BLOCK))
        kmp_slots_advance(member);
    return &member->slot_cursor.block->slots[member->slot_cursor.index++];
}

/* The current slot's word for `group`, in a team with several groups. */
KMP_INLINE _Atomic uint64_t *kmp_slot_get_group_word(const struct kmp_member *member,
                                                     uint32_t group)
{
    struct kmp_slot_block *block = member->slot_cursor.block;
    return &block->groups[group].line.words[member->loop.slot - block->slots];
}

/* The current slot's word for thread 0. The others follow, a cache line apart. If one member calls
 * it for a slot, all must. */
_Atomic uint64_t *kmp_slot_get_member_words(struct kmp_member *member);

/* A zeroed, team-wide buffer for the member's current slot. It lives as long as the slot, unless
 * the caller retains it. Every member passes the same `size`. */
void *kmp_slot_get_buffer(struct kmp_member *member, enum kmp_slot_buffer_kind kind, size_t size,
                          size_t alignment);
#endif

/* The memory of a team's worksharing slots. work/slots.h links the blocks into a chain. */
#ifndef KMP_TEAM_SLOT_BLOCKS_H
#define KMP_TEAM_SLOT_BLOCKS_H

#include "team/types.h"

/* Returns a zeroed block for the team's current shape. */
struct kmp_slot_block *kmp_slot_block_allocate(const struct kmp_team *team);
/* For a block that no member uses: releases its buffers, and zeroes it for the same shape. */
void kmp_slot_block_clear(const struct kmp_team *team, struct kmp_slot_block *block);
void kmp_slot_block_free(struct kmp_slot_block *block);

/* Between regions, once the team has its new shape. Members must then start from
 * KMP_SLOT_CURSOR_START. */
void kmp_slots_reset(struct kmp_team *team);
void kmp_slots_destroy(struct kmp_team *team);

#endif

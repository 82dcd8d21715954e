/* Nonmonotonic dynamic loops: range stealing (sync/ranges.h) among the members' words of a slot.
 *
 * A thief searches its own group first, and then each group that is not marked as empty. The marks
 * are bits of the slot's counter. The slot's word for a group elects the one thread that sets its
 * bit. A thief that brings chunks into its group clears the bit and then that word.
 *
 * Marks are only hints for load balance. Every chunk runs, because a group is first marked once
 * its initial ranges are empty, and a thief runs what it stole unless that is stolen again. The
 * last chunk is in no range: a thread that completes the marks takes it, and then leaves the loop.
 */
#ifndef KMP_WORK_STEALING_H
#define KMP_WORK_STEALING_H

#include "team/types.h"

/* Returns false if the loop has too few chunks to amortize the ranges, or too many to encode. */
bool kmp_stealing_try_begin(struct kmp_member *member);
/* For a member whose own range is empty. Returns KMP_NO_CHUNK when none is left. */
uint64_t kmp_stealing_find_chunk(struct kmp_member *member);

#endif

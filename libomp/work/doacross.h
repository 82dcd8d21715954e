/* Doacross loops.
 *
 * The iterations of the whole loop nest are numbered in lexicographic order. A thread runs a chunk
 * in that order, so one monotonic number in a cell records its progress. Static schedules have a
 * cell per thread. Dynamic schedules have a cell per chunk, up to a limit that bounds the memory.
 * Above it the cells form a ring, and a chunk waits until the previous chunk of its cell is
 * complete. */
#ifndef KMP_WORK_DOACROSS_H
#define KMP_WORK_DOACROSS_H

#include "work/loop.h"

/* Before the loop begins. Returns the nest's extents, for the caller to fill in. */
uint64_t *kmp_doacross_begin(struct kmp_member *member, uint32_t dimension_count);
/* Once member->loop has its schedule. */
void kmp_doacross_attach(struct kmp_member *member);
void kmp_doacross_enter_chunk(struct kmp_loop *loop, struct kmp_span chunk);
void kmp_doacross_leave_chunk(struct kmp_loop *loop);
void kmp_doacross_end(struct kmp_loop *loop);

/* A loop's first value and step, for a caller that does not count iterations from 0. */
struct kmp_doacross_origin {
    int64_t lower, step;
};

struct kmp_doacross {
    uint32_t dimension_count;
    struct kmp_doacross_origin *origins; /* one per dimension, or null */
    uint64_t *iteration; /* the caller writes the argument of a wait or post here, from 0 */
    uint64_t inner_iteration_count; /* iterations of the nest per scheduled iteration */
    struct kmp_doacross_cell *cells, *own_cell;
    uint32_t cell_count, line_count;
    enum kmp_loop_method method;
    uint64_t posted;
    struct kmp_span own, other; /* the chunks last looked up, in the nest's numbers */
    struct kmp_doacross_cell *other_cell;
    uint64_t other_progress, lag_distance;
    uint64_t extents[];
};

KMP_INLINE struct kmp_doacross_origin *kmp_doacross_add_origins(struct kmp_doacross *nest)
{
    return nest->origins = (void *)(nest->iteration + nest->dimension_count);
}

/* A serial team runs the iterations in order, so waits and posts matter only to a tool. */
KMP_INLINE bool kmp_doacross_is_needed(const struct kmp_thread *self)
{
    return kmp_likely(self->member->team_size > 1) || kmp_ompt_is_enabled();
}

void kmp_doacross_wait(struct kmp_thread *self, struct kmp_call_site site);
void kmp_doacross_post(struct kmp_thread *self, struct kmp_call_site site);

#endif

/* The loop scheduler. It handles loops of every index type, and sections, as iterations 0 to
 * `iteration_count - 1`. Each member computes the schedule independently; only counters are
 * shared. */
#ifndef KMP_WORK_LOOP_H
#define KMP_WORK_LOOP_H

#include "ompt/events.h"
#include "thread/registry.h"

struct kmp_loop_schedule {
    const struct kmp_abi_policy *policy; /* may be null unless runtime or ordered */
    uint64_t chunk_size;                 /* 0: no clause */
    enum kmp_schedule kind;              /* KMP_SCHEDULE_UNSET: schedule(runtime) */
    bool is_ordered;
    bool is_nonmonotonic; /* a thread may get its chunks in any order */
    bool is_sections;
};

/* The thread number for dividing work. In a serial team, a free agent may encounter an orphaned
 * construct, and must run all of it. */
KMP_INLINE uint32_t kmp_member_get_work_index(const struct kmp_member *member)
{
    return member->team_size > 1 ? member->thread_num : 0;
}

/* The caller sets `base`, `step` and `bound` of member->loop if it needs them. */
void kmp_loop_begin(struct kmp_thread *self, uint64_t iteration_count,
                    struct kmp_loop_schedule schedule, struct kmp_call_site site);
/* Gives the construct a slot, if its schedule did not need one. */
void kmp_loop_ensure_slot(struct kmp_member *member);
/* Returns an empty span once the loop is finished for this thread. */
struct kmp_span kmp_loop_next_chunk_slow(struct kmp_thread *self, struct kmp_call_site site);
void kmp_loop_end_slow(struct kmp_thread *self);

KMP_INLINE struct kmp_span kmp_loop_get_chunk(const struct kmp_loop *loop, uint64_t index)
{
    KMP_ASSERT(index < loop->chunk_count);
    uint64_t first = index * loop->chunk_size;
    return (struct kmp_span){first, index + 1 == loop->chunk_count ? loop->iteration_count
                                                                   : first + loop->chunk_size};
}

KMP_INLINE struct kmp_span kmp_loop_claim_chunk(struct kmp_loop *loop)
{
    uint64_t index =
        kmp_claim_next_chunk(&loop->claim_backoff, &loop->slot->claim_counter, loop->chunk_count);
    return kmp_likely(index < loop->chunk_count) ? kmp_loop_get_chunk(loop, index)
                                                 : (struct kmp_span){};
}

/* Whether kmp_loop_claim_chunk alone suffices for the next chunk, with no function call. */
KMP_INLINE bool kmp_loop_can_use_fast_path(const struct kmp_loop *loop)
{
    return loop->uses_fast_path && loop->claim_backoff.countdown > 1;
}

KMP_INLINE void kmp_loop_end(struct kmp_thread *self, struct kmp_call_site site)
{
    if (kmp_unlikely(self->member->loop.doacross || self->member->loop.must_pass_token))
        kmp_loop_end_slow(self);
    KMP_IF_TOOL(kmp_ompt_on_work_end(self, site));
}

/* The iteration count of a loop over `distance`, which is not 0, in increments of `step`. */
KMP_INLINE uint64_t kmp_compute_trip_count(uint64_t distance, uint64_t step)
{
    return step <= 1 ? distance : (distance - 1) / step + 1;
}

#endif

/* Definitions shared by the GOMP_* entry points for regions, loops and tasks. */
#ifndef GOMP_GOMP_H
#define GOMP_GOMP_H

#include "api/entry.h"
#include "lifecycle/lifecycle.h"
#include "team/team.h"
#include "work/loop.h"

typedef unsigned long long gomp_ull;

/* `count` iterations. The loop variable starts at `base`, advances by `step` modulo 2^64, and stops
 * before `bound`. */
struct gomp_iteration_space {
    uint64_t count, base, step, bound;
};

KMP_INLINE struct gomp_iteration_space gomp_make_space(bool is_empty, bool is_ascending,
                                                       uint64_t start, uint64_t end, uint64_t step)
{
    uint64_t count = is_ascending ? kmp_compute_trip_count(end - start, step)
                                  : kmp_compute_trip_count(start - end, -step);
    return (struct gomp_iteration_space){is_empty ? 0 : count, start, step, end};
}

KMP_INLINE struct gomp_iteration_space gomp_make_long_space(long start, long end, long step)
{
    return gomp_make_space(step > 0 ? start >= end : start <= end, step > 0, (uint64_t)start,
                           (uint64_t)end, (uint64_t)step);
}

KMP_INLINE struct gomp_iteration_space gomp_make_ull_space(bool is_ascending, gomp_ull start,
                                                           gomp_ull end, gomp_ull step)
{
    return gomp_make_space(is_ascending ? start >= end : start <= end, is_ascending, start, end,
                           step);
}

KMP_INLINE struct kmp_loop_schedule gomp_make_schedule(enum kmp_schedule kind, uint64_t chunk_size)
{
    return (struct kmp_loop_schedule){
        .kind = kind, .chunk_size = chunk_size, .policy = &kmp_gnu_policy};
}

KMP_INLINE uint64_t gomp_convert_chunk_size(long chunk_size)
{
    return chunk_size > 0 ? (uint64_t)chunk_size : 0;
}

KMP_INLINE void gomp_loop_begin(struct kmp_thread *self, struct gomp_iteration_space space,
                                struct kmp_loop_schedule schedule, struct kmp_call_site site)
{
    struct kmp_loop *loop = &self->member->loop;
    loop->base = space.base;
    loop->step = space.step;
    loop->bound = space.bound;
    kmp_loop_begin(self, space.count, schedule, site);
}

KMP_INLINE void gomp_sections_begin(struct kmp_thread *self, unsigned count,
                                    struct kmp_call_site site)
{
    kmp_loop_begin(self, count,
                   (struct kmp_loop_schedule){.kind = KMP_DYNAMIC, .is_sections = true}, site);
}

/* Allocates zeroed private copies of the task reductions in GCC's `descriptor` array. The compiled
 * code initializes and combines the copies. */
void gomp_reductions_allocate(uintptr_t *descriptor, uint32_t thread_count);
/* Adds the reductions in `descriptor` to the current task's innermost taskgroup. */
void gomp_reductions_attach(struct kmp_thread *self, const uintptr_t *descriptor);
/* Allocates the team-shared buffers of the worksharing construct that has just begun: the copies
 * for the task reductions in `descriptor`, and a buffer for the compiled code, whose size is passed
 * and whose address is returned in `*memory`. Either argument may be nullptr. */
void gomp_workshare_allocate_buffers(struct kmp_thread *self, uintptr_t *descriptor, void **memory);

#endif

/* Worksharing loops and sections. One macro generates the `long` and the `unsigned long long` form
 * of each loop entry point. The nonmonotonic entry points are monotonic, as in libgomp, because
 * existing programs rely on that. */
#include "gomp.h"

#include "team/barrier.h"
#include "team/stagger.h"
#include "work/doacross.h"
#include "work/ordered.h"

#include <stdarg.h>

constexpr long SCHEDULE_KIND_MASK = 7;

/* Decodes the `schedule` argument of GOMP_loop_start and its variants, in which the value of `auto`
 * means `runtime`. */
static enum kmp_schedule decode_schedule_kind(long schedule)
{
    long kind = schedule & SCHEDULE_KIND_MASK;
    return kind < KMP_AUTO ? (enum kmp_schedule)kind : KMP_SCHEDULE_UNSET;
}

KMP_INLINE struct kmp_loop_schedule make_ordered(struct kmp_loop_schedule schedule)
{
    schedule.is_ordered = true;
    return schedule;
}

KMP_INLINE uint64_t convert_chunk_ull(gomp_ull chunk_size)
{
    return chunk_size;
}

KMP_INLINE uint64_t convert_chunk_long(long chunk_size)
{
    return gomp_convert_chunk_size(chunk_size);
}

#define UNORDERED(schedule) schedule

/* `P` is the prefix of the entry points, `T` the type of the loop variable, and `t` the suffix of
 * its helper functions. The variable arguments are the parameters that describe the iteration
 * space, and SPACE is the expression that decodes them. */
#define LOOP_NEXT(P, T, t)                                                                         \
    KMP_INLINE bool store_bounds_##t(const struct kmp_loop *loop, struct kmp_span span, T *istart, \
                                     T *iend)                                                      \
    {                                                                                              \
        if (span.first == span.end)                                                                \
            return false;                                                                          \
        uint64_t end =                                                                             \
            span.end == loop->iteration_count ? loop->bound : loop->base + span.end * loop->step;  \
        *istart = (T)(loop->base + span.first * loop->step);                                       \
        *iend = (T)end;                                                                            \
        return true;                                                                               \
    }                                                                                              \
    [[gnu::noinline]] static bool claim_chunk_slow_##t(struct kmp_thread *self, T *istart,         \
                                                       T *iend, struct kmp_call_site site)         \
    {                                                                                              \
        return store_bounds_##t(&self->member->loop, kmp_loop_next_chunk_slow(self, site), istart, \
                                iend);                                                             \
    }                                                                                              \
    KMP_ENTRY(bool, P##dynamic_next, (T * istart, T * iend))                                       \
    {                                                                                              \
        struct kmp_thread *self = kmp_find_self();                                                 \
        struct kmp_loop *loop = &self->member->loop;                                               \
        if (kmp_likely(kmp_loop_can_use_fast_path(loop)))                                          \
            return store_bounds_##t(loop, kmp_loop_claim_chunk(loop), istart, iend);               \
        return claim_chunk_slow_##t(self, istart, iend, KMP_CALL_SITE());                          \
    }                                                                                              \
    static bool start_loop_##t(struct gomp_iteration_space space,                                  \
                               struct kmp_loop_schedule schedule, T *istart, T *iend,              \
                               uintptr_t *reductions, void **memory, struct kmp_call_site site)    \
    {                                                                                              \
        struct kmp_thread *self = kmp_get_self();                                                  \
        gomp_loop_begin(self, space, schedule, site);                                              \
        if (kmp_unlikely(reductions || memory))                                                    \
            gomp_workshare_allocate_buffers(self, reductions, memory);                             \
        /* If `istart` is null, the compiled code schedules the loop. */                           \
        return !istart || claim_chunk_slow_##t(self, istart, iend, site);                          \
    }                                                                                              \
    static struct gomp_iteration_space begin_doacross_##t(unsigned dimension_count,                \
                                                          const T *counts)                         \
    {                                                                                              \
        uint64_t *extents = kmp_doacross_begin(kmp_get_self()->member, dimension_count);           \
        bool is_empty = false;                                                                     \
        /* GCC leaves the later counts unset when an earlier one is 0. */                          \
        for (unsigned i = 0; i < dimension_count && !is_empty; i++) {                              \
            extents[i] = (uint64_t)counts[i];                                                      \
            is_empty = counts[i] == 0;                                                             \
        }                                                                                          \
        return (struct gomp_iteration_space){extents[0], 0, 1, extents[0]};                        \
    }

#define LOOP_STARTS(P, T, t, SPACE, ORDER, ...)                                                    \
    LOOP_START(P##static_start, T, t, SPACE, ORDER, KMP_STATIC, chunk_size, __VA_ARGS__,           \
               T chunk_size)                                                                       \
    LOOP_START(P##dynamic_start, T, t, SPACE, ORDER, KMP_DYNAMIC, chunk_size, __VA_ARGS__,         \
               T chunk_size)                                                                       \
    LOOP_START(P##guided_start, T, t, SPACE, ORDER, KMP_GUIDED, chunk_size, __VA_ARGS__,           \
               T chunk_size)                                                                       \
    LOOP_START(P##runtime_start, T, t, SPACE, ORDER, KMP_SCHEDULE_UNSET, 0, __VA_ARGS__)           \
    KMP_ENTRY(bool, P##start,                                                                      \
              (__VA_ARGS__, long schedule, T chunk_size, T *istart, T *iend,                       \
               uintptr_t *reductions, void **memory))                                              \
    {                                                                                              \
        return start_loop_##t(SPACE,                                                               \
                              ORDER(gomp_make_schedule(decode_schedule_kind(schedule),             \
                                                       convert_chunk_##t(chunk_size))),            \
                              istart, iend, reductions, memory, KMP_CALL_SITE());                  \
    }

#define LOOP_START(name, T, t, SPACE, ORDER, kind, chunk_size, ...)                                \
    KMP_ENTRY(bool, name, (__VA_ARGS__, T * istart, T * iend))                                     \
    {                                                                                              \
        return start_loop_##t(SPACE,                                                               \
                              ORDER(gomp_make_schedule(kind, convert_chunk_##t(chunk_size))),      \
                              istart, iend, nullptr, nullptr, KMP_CALL_SITE());                    \
    }

#define DOACROSS_ENTRIES(P, T)                                                                     \
    KMP_ENTRY(void, P##post, (const T *iteration))                                                 \
    {                                                                                              \
        struct kmp_thread *self = kmp_find_self();                                                 \
        if (!kmp_doacross_is_needed(self))                                                         \
            return;                                                                                \
        struct kmp_doacross *nest = self->member->loop.doacross;                                   \
        for (uint32_t i = 0; i < nest->dimension_count; i++)                                       \
            nest->iteration[i] = (uint64_t)iteration[i];                                           \
        kmp_doacross_post(self, KMP_CALL_SITE());                                                  \
    }                                                                                              \
    KMP_ENTRY(void, P##wait, (T outer_index, ...))                                                 \
    {                                                                                              \
        struct kmp_thread *self = kmp_find_self();                                                 \
        if (!kmp_doacross_is_needed(self))                                                         \
            return;                                                                                \
        struct kmp_doacross *nest = self->member->loop.doacross;                                   \
        va_list inner_indices;                                                                     \
        va_start(inner_indices, outer_index);                                                      \
        nest->iteration[0] = (uint64_t)outer_index;                                                \
        for (uint32_t i = 1; i < nest->dimension_count; i++)                                       \
            nest->iteration[i] = (uint64_t)va_arg(inner_indices, T);                               \
        va_end(inner_indices);                                                                     \
        kmp_doacross_wait(self, KMP_CALL_SITE());                                                  \
    }

#define LOOP_ENTRIES(P, T, t, SPACE, ...)                                                          \
    LOOP_NEXT(P, T, t)                                                                             \
    LOOP_STARTS(P, T, t, SPACE, UNORDERED, __VA_ARGS__)                                            \
    LOOP_STARTS(P##ordered_, T, t, SPACE, make_ordered, __VA_ARGS__)                               \
    LOOP_STARTS(P##doacross_, T, t, begin_doacross_##t(dimension_count, counts), UNORDERED,        \
                unsigned dimension_count, const T *counts)                                         \
    KMP_ALIAS(P##nonmonotonic_dynamic_start, P##dynamic_start);                                    \
    KMP_ALIAS(P##nonmonotonic_guided_start, P##guided_start);                                      \
    KMP_ALIAS(P##nonmonotonic_runtime_start, P##runtime_start);                                    \
    KMP_ALIAS(P##maybe_nonmonotonic_runtime_start, P##runtime_start);                              \
    KMP_ALIAS(P##static_next, P##dynamic_next);                                                    \
    KMP_ALIAS(P##guided_next, P##dynamic_next);                                                    \
    KMP_ALIAS(P##runtime_next, P##dynamic_next);                                                   \
    KMP_ALIAS(P##ordered_static_next, P##dynamic_next);                                            \
    KMP_ALIAS(P##ordered_dynamic_next, P##dynamic_next);                                           \
    KMP_ALIAS(P##ordered_guided_next, P##dynamic_next);                                            \
    KMP_ALIAS(P##ordered_runtime_next, P##dynamic_next);                                           \
    KMP_ALIAS(P##nonmonotonic_dynamic_next, P##dynamic_next);                                      \
    KMP_ALIAS(P##nonmonotonic_guided_next, P##dynamic_next);                                       \
    KMP_ALIAS(P##nonmonotonic_runtime_next, P##dynamic_next);                                      \
    KMP_ALIAS(P##maybe_nonmonotonic_runtime_next, P##dynamic_next)

LOOP_ENTRIES(GOMP_loop_, long, long, gomp_make_long_space(start, end, step), long start, long end,
             long step);
LOOP_ENTRIES(GOMP_loop_ull_, gomp_ull, ull, gomp_make_ull_space(is_ascending, start, end, step),
             bool is_ascending, gomp_ull start, gomp_ull end, gomp_ull step);
DOACROSS_ENTRIES(GOMP_doacross_, long)
DOACROSS_ENTRIES(GOMP_doacross_ull_, gomp_ull)

KMP_ENTRY(void, GOMP_ordered_start, (void))
{
    kmp_ordered_begin(kmp_get_self(), KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_ordered_end, (void))
{
    kmp_ordered_end(kmp_get_self(), KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_loop_end_nowait, (void))
{
    struct kmp_thread *self = kmp_get_self();
    kmp_loop_end(self, KMP_CALL_SITE());
    kmp_stagger_delay_loop_end(self->member);
}

KMP_INLINE bool end_with_barrier(bool is_cancellable, struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    kmp_loop_end(self, site);
    return kmp_barrier_execute(self, KMP_SYNC_WORKSHARE, is_cancellable, site);
}

KMP_ENTRY(void, GOMP_loop_end, (void))
{
    end_with_barrier(false, KMP_CALL_SITE());
}

KMP_ENTRY(bool, GOMP_loop_end_cancel, (void))
{
    return end_with_barrier(true, KMP_CALL_SITE());
}

KMP_ALIAS(GOMP_sections_end_nowait, GOMP_loop_end_nowait);
KMP_ALIAS(GOMP_sections_end, GOMP_loop_end);
KMP_ALIAS(GOMP_sections_end_cancel, GOMP_loop_end_cancel);

/* Returns the number of the next section, starting at 1, or 0 if none remains. */
static unsigned claim_section(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_span span = kmp_loop_next_chunk_slow(self, site);
    return span.first == span.end ? 0 : (unsigned)span.end;
}

KMP_ENTRY(unsigned, GOMP_sections_start, (unsigned count))
{
    struct kmp_thread *self = kmp_get_self();
    gomp_sections_begin(self, count, KMP_CALL_SITE());
    return claim_section(self, KMP_CALL_SITE());
}

KMP_ENTRY(unsigned, GOMP_sections2_start, (unsigned count, uintptr_t *reductions, void **memory))
{
    struct kmp_thread *self = kmp_get_self();
    gomp_sections_begin(self, count, KMP_CALL_SITE());
    gomp_workshare_allocate_buffers(self, reductions, memory);
    return claim_section(self, KMP_CALL_SITE());
}

KMP_ENTRY(unsigned, GOMP_sections_next, (void))
{
    return claim_section(kmp_get_self(), KMP_CALL_SITE());
}

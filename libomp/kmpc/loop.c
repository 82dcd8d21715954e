/* Worksharing loops, sections and distribute. Each loop entry point has four forms, one for each
 * type of loop variable. */
#include "kmpc/kmpc.h"

#include "work/doacross.h"
#include "work/ordered.h"
#include "work/reduction.h"

enum schedule_code : int32_t {
    STATIC_CHUNKED = 33,
    STATIC,
    DYNAMIC,
    GUIDED,
    RUNTIME,
    AUTO,
    STATIC_SIMD = 45,
    GUIDED_SIMD,
    RUNTIME_SIMD,
    ORDERED_OFFSET = 32,
    DISTRIBUTE_CHUNKED = 91,
    DISTRIBUTE,
    MONOTONIC = 1 << 29,
    NONMONOTONIC = 1 << 30,
};

/* `count` iterations that start at `lower` and advance by `step`, modulo 2^64. */
struct iteration_space {
    uint64_t lower, step, count;
    uint64_t headroom; /* steps from the upper bound to the limit of the loop variable's type */
};

/* One thread's or team's part of a static schedule. The compiled code runs `span`, and then repeats
 * it every `stride` iterations. */
struct static_assignment {
    struct kmp_span span;
    uint64_t stride;
    uint64_t chunk_size; /* 0 for one contiguous block each */
    bool has_last_iteration;
};

KMP_INLINE struct static_assignment assign_block(uint64_t count, uint32_t part_count,
                                                 uint32_t part_index)
{
    struct kmp_span span = kmp_split_evenly(count, part_count, part_index);
    return (struct static_assignment){span, KMP_MAX(count - span.first, 1), 0,
                                      span.first != span.end && span.end == count};
}

/* The compiled code adds the stride in the loop variable's type. If that could overflow, this falls
 * back to contiguous blocks. */
static struct static_assignment assign_chunks(struct iteration_space space, uint64_t chunk_size,
                                              uint32_t part_count, uint32_t part_index)
{
    uint64_t chunk_count = kmp_divide_up(space.count, chunk_size);
    if (chunk_count > part_count && chunk_size > space.headroom / part_count)
        return assign_block(space.count, part_count, part_index);
    struct static_assignment assignment = {
        {space.count, space.count}, 1, chunk_size, (chunk_count - 1) % part_count == part_index};
    if (part_index < chunk_count) {
        uint64_t first = part_index * chunk_size;
        uint64_t remaining = space.count - first;
        assignment.span = (struct kmp_span){first, first + KMP_MIN(chunk_size, remaining)};
        assignment.stride = chunk_count > part_count ? chunk_size * part_count : remaining;
    }
    return assignment;
}

/* The ABI's upper bounds are inclusive, but Clang passes the trip counts of loops that start at 0.
 * The schedule covers the outer loops, so `count` shows which convention the caller has. */
static void resolve_doacross_extents(struct kmp_doacross *nest, uint64_t count)
{
    if (nest->origins)
        return;
    uint64_t product = 1;
    for (uint32_t index = 0; index < nest->dimension_count; index++)
        if ((product *= nest->extents[index]) == count)
            return;
    product = 1;
    bool is_inclusive = false;
    for (uint32_t index = 0; index < nest->dimension_count; index++)
        is_inclusive |= (product *= nest->extents[index] + 1) == count;
    for (uint32_t index = 0; index < nest->dimension_count; index++)
        nest->extents[index] += is_inclusive;
}

[[gnu::noinline]] static void begin_static_loop_slow(struct kmp_thread *self,
                                                     enum kmp_work_kind construct, uint64_t count,
                                                     struct static_assignment assignment,
                                                     struct kmp_call_site site)
{
    if (self->member->loop.doacross)
        resolve_doacross_extents(self->member->loop.doacross, count);
    if (self->member->loop.doacross && construct == KMP_WORK_LOOP_STATIC)
        kmp_loop_begin(
            self, count,
            (struct kmp_loop_schedule){.kind = KMP_STATIC, .chunk_size = assignment.chunk_size},
            site);
    else
        KMP_IF_TOOL(kmp_ompt_on_work_begin(self, construct, count, site));
    if (assignment.span.first != assignment.span.end)
        KMP_IF_TOOL(kmp_ompt_on_dispatch(self, construct, assignment.span.first,
                                         assignment.span.end, site));
}

KMP_INLINE struct static_assignment begin_static_loop(const struct kmpc_ident *ident,
                                                      int32_t schedule_code,
                                                      struct iteration_space space,
                                                      int64_t chunk_size, struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    const struct kmp_member *member = self->member;
    kmp_reduction_enter_construct(self->member);
    schedule_code &= ~(MONOTONIC | NONMONOTONIC);
    bool is_distribute = schedule_code >= DISTRIBUTE_CHUNKED;
    const struct kmp_team *league = member->team->initial;
    uint32_t part_count = is_distribute ? (uint32_t)league->num_teams : member->team_size;
    uint32_t part_index =
        is_distribute ? (uint32_t)league->team_num : kmp_member_get_work_index(member);

    struct static_assignment assignment =
        schedule_code == STATIC || schedule_code == DISTRIBUTE || !space.count
            ? assign_block(space.count, part_count, part_index)
            : assign_chunks(space, (uint64_t)KMP_MAX(chunk_size, 1), part_count, part_index);
    if (kmp_ompt_is_enabled() || kmp_unlikely(member->loop.doacross))
        begin_static_loop_slow(self,
                               is_distribute                         ? KMP_WORK_DISTRIBUTE
                               : kmpc_has_flag(ident, KMPC_SECTIONS) ? KMP_WORK_SECTIONS
                                                                     : KMP_WORK_LOOP_STATIC,
                               space.count, assignment, site);
    return assignment;
}

/* Reduces `space` to the block of the caller's team. Returns whether it has the last iteration. */
static bool restrict_to_team(struct iteration_space *space)
{
    const struct kmp_team *league = kmp_get_self()->member->team->initial;
    struct static_assignment assignment =
        assign_block(space->count, (uint32_t)league->num_teams, (uint32_t)league->team_num);
    space->lower += assignment.span.first * space->step;
    space->count = assignment.span.end - assignment.span.first;
    return assignment.has_last_iteration;
}

static struct static_assignment assign_team_chunks(struct iteration_space space, int64_t chunk_size)
{
    const struct kmp_team *league = kmp_get_self()->member->team->initial;
    uint32_t team_count = (uint32_t)league->num_teams, team_num = (uint32_t)league->team_num;
    return space.count
               ? assign_chunks(space, (uint64_t)KMP_MAX(chunk_size, 1), team_count, team_num)
               : assign_block(0, team_count, team_num);
}

static void begin_dispatched_loop(int32_t schedule_code, struct iteration_space space,
                                  int64_t chunk_size, struct kmp_call_site site)
{
    int32_t kind = schedule_code & ~(MONOTONIC | NONMONOTONIC);
    struct kmp_loop_schedule schedule = {
        .kind = KMP_STATIC,
        .chunk_size = (uint64_t)KMP_MAX(chunk_size, 1),
        .policy = &kmp_llvm_policy,
        .is_ordered = kind >= STATIC_CHUNKED + ORDERED_OFFSET,
        .is_nonmonotonic = schedule_code & NONMONOTONIC,
    };
    kind -= schedule.is_ordered ? ORDERED_OFFSET : 0;
    if (kind == DYNAMIC)
        schedule.kind = KMP_DYNAMIC;
    else if (kind == RUNTIME || kind == RUNTIME_SIMD)
        schedule.kind = KMP_SCHEDULE_UNSET;
    else if (kind == STATIC)
        schedule.chunk_size = 0;
    else if (kind != STATIC_CHUNKED && kind != STATIC_SIMD)
        schedule.kind = KMP_GUIDED; /* `auto` too, as in LLVM's runtime */

    struct kmp_thread *self = kmp_get_self();
    self->member->loop.base = space.lower;
    self->member->loop.step = space.step;
    kmp_reduction_enter_construct(self->member);
    if (kmp_unlikely(self->member->loop.doacross))
        resolve_doacross_extents(self->member->loop.doacross, space.count);
    kmp_loop_begin(self, space.count, schedule, site);
}

[[gnu::noinline]] static struct kmp_span claim_chunk_slow(struct kmp_thread *self,
                                                          struct kmp_call_site site)
{
    struct kmp_span span = kmp_loop_next_chunk_slow(self, site);
    if (span.first == span.end)
        kmp_loop_end(self, site);
    return span;
}

KMP_INLINE struct kmp_span claim_chunk(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_loop *loop = &self->member->loop;
    uint64_t index;
    if (kmp_loop_can_use_fast_path(loop))
        return kmp_loop_claim_chunk(loop);
    if (loop->method == KMP_LOOP_STEALING && !kmp_ompt_is_enabled() &&
        kmp_range_try_take_first(loop->range, &index))
        return kmp_loop_get_chunk(loop, index);
    return claim_chunk_slow(self, site);
}

/* `T` is the type of the loop variable, and `S` and `U` are its signed and unsigned variants. The
 * iteration count wraps in `U`, because Flang passes an empty loop as the whole range. */
#define LOOP_ENTRIES(suffix, T, S, U, MIN, MAX)                                                    \
    KMP_INLINE struct iteration_space make_space_##suffix(T lower, T upper, S step)                \
    {                                                                                              \
        U step_size = step > 0 ? (U)step : -(U)step;                                               \
        U distance = step > 0 ? (U)upper - (U)lower : (U)lower - (U)upper;                         \
        U headroom = step > 0 ? (U)(MAX) - (U)upper : (U)upper - (U)(MIN);                         \
        bool is_empty = step > 0 ? upper < lower : upper > lower;                                  \
        if (step_size > 1) {                                                                       \
            distance /= step_size;                                                                 \
            headroom /= step_size;                                                                 \
        }                                                                                          \
        return (struct iteration_space){(uint64_t)lower, (uint64_t)step,                           \
                                        is_empty ? 0 : (U)(distance + 1), headroom};               \
    }                                                                                              \
    KMP_INLINE void store_bounds_##suffix(uint64_t base, uint64_t step, struct kmp_span span,      \
                                          T *lower, T *upper)                                      \
    {                                                                                              \
        *lower = (T)(base + span.first * step);                                                    \
        *upper = (T)(base + (span.end - 1) * step);                                                \
    }                                                                                              \
    KMP_INLINE void store_assignment_##suffix(struct iteration_space space,                        \
                                              struct static_assignment assignment,                 \
                                              int32_t *is_last, T *lower, T *upper, S *stride)     \
    {                                                                                              \
        if (is_last)                                                                               \
            *is_last = assignment.has_last_iteration;                                              \
        *stride = (S)(assignment.stride * space.step);                                             \
        store_bounds_##suffix(space.lower, space.step, assignment.span, lower, upper);             \
    }                                                                                              \
    KMP_ENTRY(void, __kmpc_for_static_init_##suffix,                                               \
              (KMPC_CALLER, int32_t schedule_code, int32_t *is_last, T *lower, T *upper,           \
               S *stride, S step, S chunk_size))                                                   \
    {                                                                                              \
        struct iteration_space space = make_space_##suffix(*lower, *upper, step);                  \
        struct static_assignment assignment =                                                      \
            begin_static_loop(ident, schedule_code, space, chunk_size, KMP_CALL_SITE());           \
        T empty_lower = *lower;                                                                    \
        T empty_upper = *upper;                                                                    \
        store_assignment_##suffix(space, assignment, is_last, lower, upper, stride);               \
        if (!space.count) {                                                                        \
            *lower = empty_lower;                                                                  \
            *upper = empty_upper;                                                                  \
        }                                                                                          \
    }                                                                                              \
    KMP_ENTRY(void, __kmpc_dist_for_static_init_##suffix,                                          \
              (KMPC_CALLER, int32_t schedule_code, int32_t *is_last, T *lower, T *upper,           \
               T *team_upper, S *stride, S step, S chunk_size))                                    \
    {                                                                                              \
        struct iteration_space space = make_space_##suffix(*lower, *upper, step);                  \
        bool team_has_last = restrict_to_team(&space);                                             \
        *team_upper = (T)(space.lower + (space.count - 1) * space.step);                           \
        struct static_assignment assignment =                                                      \
            begin_static_loop(ident, schedule_code, space, chunk_size, KMP_CALL_SITE());           \
        assignment.has_last_iteration &= team_has_last;                                            \
        store_assignment_##suffix(space, assignment, is_last, lower, upper, stride);               \
    }                                                                                              \
    KMP_ENTRY(void, __kmpc_dispatch_init_##suffix,                                                 \
              (KMPC_CALLER, int32_t schedule_code, T lower, T upper, S step, S chunk_size))        \
    {                                                                                              \
        begin_dispatched_loop(schedule_code, make_space_##suffix(lower, upper, step), chunk_size,  \
                              KMP_CALL_SITE());                                                    \
    }                                                                                              \
    KMP_ENTRY(void, __kmpc_dist_dispatch_init_##suffix,                                            \
              (KMPC_CALLER, int32_t schedule_code, int32_t *is_last, T lower, T upper, S step,     \
               S chunk_size))                                                                      \
    {                                                                                              \
        struct iteration_space space = make_space_##suffix(lower, upper, step);                    \
        bool team_has_last = restrict_to_team(&space);                                             \
        if (is_last)                                                                               \
            *is_last = team_has_last;                                                              \
        begin_dispatched_loop(schedule_code, space, chunk_size, KMP_CALL_SITE());                  \
    }                                                                                              \
    KMP_ENTRY(                                                                                     \
        void, __kmpc_team_static_init_##suffix,                                                    \
        (KMPC_CALLER, int32_t *is_last, T *lower, T *upper, S *stride, S step, S chunk_size))      \
    {                                                                                              \
        struct iteration_space space = make_space_##suffix(*lower, *upper, step);                  \
        store_assignment_##suffix(space, assign_team_chunks(space, chunk_size), is_last, lower,    \
                                  upper, stride);                                                  \
    }                                                                                              \
    KMP_ENTRY(int32_t, __kmpc_dispatch_next_##suffix,                                              \
              (KMPC_CALLER, int32_t *is_last, T *lower, T *upper, S *stride))                      \
    {                                                                                              \
        struct kmp_thread *self = kmp_find_self();                                                 \
        const struct kmp_loop *loop = &self->member->loop;                                         \
        struct kmp_span span = claim_chunk(self, KMP_CALL_SITE());                                 \
        if (span.first == span.end)                                                                \
            return 0;                                                                              \
        store_bounds_##suffix(loop->base, loop->step, span, lower, upper);                         \
        if (is_last)                                                                               \
            *is_last = span.end == loop->iteration_count;                                          \
        if (stride)                                                                                \
            *stride = (S)loop->step;                                                               \
        return 1;                                                                                  \
    }                                                                                              \
    KMP_ALIAS(__kmpc_dispatch_fini_##suffix, __kmpc_dispatch_deinit)

/* Also the end of an ordered iteration. __kmpc_dispatch_next does the cleanup for both. */
KMP_ENTRY(void, __kmpc_dispatch_deinit, (KMPC_CALLER))
{
}

LOOP_ENTRIES(4, int32_t, int32_t, uint32_t, INT32_MIN, INT32_MAX);
LOOP_ENTRIES(4u, uint32_t, int32_t, uint32_t, 0, UINT32_MAX);
LOOP_ENTRIES(8, int64_t, int64_t, uint64_t, INT64_MIN, INT64_MAX);
LOOP_ENTRIES(8u, uint64_t, int64_t, uint64_t, 0, UINT64_MAX);

KMP_ENTRY(void, __kmpc_for_static_fini, (KMPC_CALLER))
{
    /* A doacross loop is closed by __kmpc_doacross_fini. */
    KMP_IF_TOOL(kmp_ompt_on_work_end(kmp_get_self(), KMP_CALL_SITE()));
}

KMP_ENTRY(void, __kmpc_ordered, (KMPC_CALLER))
{
    kmp_ordered_begin(kmp_get_self(), KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_end_ordered, (KMPC_CALLER))
{
    kmp_ordered_end(kmp_get_self(), KMP_CALL_SITE());
}

/* Intel's compilers pass the section count only with each request for a section. */
KMP_ENTRY(int32_t, __kmpc_sections_init, (KMPC_CALLER))
{
    kmp_get_self()->kmpc.has_pending_sections = true;
    return thread_id;
}

/* Returns `section_count` when no section is left. */
KMP_ENTRY(int32_t, __kmpc_next_section, (KMPC_CALLER, int32_t section_count))
{
    struct kmp_thread *self = kmp_find_self();
    if (self->kmpc.has_pending_sections) {
        self->kmpc.has_pending_sections = false;
        kmp_reduction_enter_construct(self->member);
        kmp_loop_begin(
            self, (uint64_t)section_count,
            (struct kmp_loop_schedule){.kind = KMP_DYNAMIC, .chunk_size = 1, .is_sections = true},
            KMP_CALL_SITE());
    }
    struct kmp_span span = claim_chunk(self, KMP_CALL_SITE());
    return span.first == span.end ? section_count : (int32_t)span.first;
}

KMP_ALIAS(__kmpc_end_sections, __kmpc_dispatch_deinit);

struct dimension {
    int64_t lower, upper, step;
};

KMP_ENTRY(void, __kmpc_doacross_init,
          (KMPC_CALLER, int32_t count, const struct dimension *dimensions))
{
    struct kmp_member *member = kmp_get_self()->member;
    uint64_t *extents = kmp_doacross_begin(member, (uint32_t)count);
    bool is_normalized = true;
    for (int32_t i = 0; i < count; i++) {
        extents[i] = (uint64_t)KMP_MAX(dimensions[i].upper, 0);
        is_normalized &= dimensions[i].lower == 0 && dimensions[i].step == 1;
    }
    if (is_normalized)
        return;
    struct kmp_doacross_origin *origins = kmp_doacross_add_origins(member->loop.doacross);
    for (int32_t i = 0; i < count; i++) {
        const struct dimension *dimension = &dimensions[i];
        extents[i] = make_space_8(dimension->lower, dimension->upper, dimension->step).count;
        origins[i] = (struct kmp_doacross_origin){dimension->lower, dimension->step};
    }
}

/* A value before the first iteration becomes an index beyond every extent. */
static uint64_t normalize_index(int64_t value, struct kmp_doacross_origin origin)
{
    return make_space_8(origin.lower, value, origin.step).count - 1;
}

KMP_INLINE void set_iteration(const struct kmp_thread *self, const int64_t *iteration)
{
    struct kmp_doacross *nest = self->member->loop.doacross;
    for (uint32_t i = 0; i < nest->dimension_count; i++)
        nest->iteration[i] = kmp_unlikely(nest->origins)
                                 ? normalize_index(iteration[i], nest->origins[i])
                                 : (uint64_t)iteration[i];
}

KMP_ENTRY(void, __kmpc_doacross_wait, (KMPC_CALLER, const int64_t *iteration))
{
    struct kmp_thread *self = kmp_find_self();
    if (!kmp_doacross_is_needed(self))
        return;
    set_iteration(self, iteration);
    kmp_doacross_wait(self, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_doacross_post, (KMPC_CALLER, const int64_t *iteration))
{
    struct kmp_thread *self = kmp_find_self();
    if (!kmp_doacross_is_needed(self))
        return;
    set_iteration(self, iteration);
    kmp_doacross_post(self, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_doacross_fini, (KMPC_CALLER))
{
    kmp_loop_end_slow(kmp_get_self());
}

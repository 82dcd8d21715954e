#include "work/loop.h"

#include "task/task.h"
#include "work/doacross.h"
#include "work/group_claim.h"
#include "work/ordered.h"
#include "work/slots.h"
#include "work/stealing.h"

/* A guided chunk is remaining / (GUIDED_DIVISOR * team_size). In the last 1 / GUIDED_TAIL_DIVISOR
 * of the loop, it is up to remaining / team_size. */
constexpr uint64_t GUIDED_DIVISOR = 2;
constexpr uint64_t GUIDED_TAIL_DIVISOR = 2;
/* Each member computes every length, so a large team changes it only this often per `team_size`
 * chunks. */
constexpr uint32_t GUIDED_ROUNDS_PER_TEAM = 4;
/* A doacross loop needs chunks of one size, so its guided schedule becomes dynamic. */
constexpr uint64_t DOACROSS_GUIDED_CHUNKS_PER_THREAD = 16;

static void resolve_runtime_schedule(struct kmp_thread *self, struct kmp_loop_schedule *schedule)
{
    const struct kmp_icvs *icvs = kmp_task_get_icvs(self);
    schedule->kind =
        icvs->schedule ? (enum kmp_schedule)icvs->schedule : schedule->policy->default_schedule;
    schedule->chunk_size = icvs->schedule == KMP_AUTO ? 0 : (uint64_t)icvs->chunk_size;
    schedule->is_nonmonotonic &= !icvs->monotonic;
}

static enum kmp_work_kind get_work_kind(const struct kmp_loop_schedule *schedule)
{
    if (schedule->is_sections)
        return KMP_WORK_SECTIONS;
    if (schedule->kind == KMP_DYNAMIC)
        return KMP_WORK_LOOP_DYNAMIC;
    return schedule->kind == KMP_GUIDED ? KMP_WORK_LOOP_GUIDED : KMP_WORK_LOOP_STATIC;
}

static enum kmp_loop_method select_method(const struct kmp_member *member, uint64_t iteration_count,
                                          struct kmp_loop_schedule *schedule)
{
    if (member->team_size == 1 && !schedule->is_sections && !kmp_ompt_is_enabled())
        return KMP_LOOP_BLOCK;
    if (schedule->kind == KMP_STATIC || schedule->kind == KMP_AUTO)
        return schedule->chunk_size ? KMP_LOOP_CYCLIC : KMP_LOOP_BLOCK;
    if (member->team_size == 1)
        return KMP_LOOP_CYCLIC;
    if (schedule->kind == KMP_DYNAMIC)
        return KMP_LOOP_DYNAMIC;
    if (!member->loop.doacross)
        return KMP_LOOP_GUIDED;
    schedule->chunk_size =
        KMP_MAX(schedule->chunk_size,
                iteration_count / DOACROSS_GUIDED_CHUNKS_PER_THREAD / member->team_size);
    return KMP_LOOP_DYNAMIC;
}

void kmp_loop_ensure_slot(struct kmp_member *member)
{
    if (!member->loop.slot)
        member->loop.slot = kmp_slot_take_next(member);
}

static uint64_t compute_guided_length(const struct kmp_member *member, uint64_t remaining)
{
    const struct kmp_loop *loop = &member->loop;
    uint64_t tail_chunk =
        loop->iteration_count / (GUIDED_TAIL_DIVISOR * GUIDED_DIVISOR * member->team_size);
    uint64_t share = kmp_divide_up(remaining, member->team_size);
    uint64_t length = KMP_MIN(share, KMP_MAX(kmp_divide_up(share, GUIDED_DIVISOR), tail_chunk));
    return KMP_MAX(length, loop->chunk_size);
}

void kmp_loop_begin(struct kmp_thread *self, uint64_t iteration_count,
                    struct kmp_loop_schedule schedule, struct kmp_call_site site)
{
    struct kmp_member *member = self->member;
    struct kmp_loop *loop = &member->loop;
    if (schedule.kind == KMP_SCHEDULE_UNSET)
        resolve_runtime_schedule(self, &schedule);
    enum kmp_loop_method method = select_method(member, iteration_count, &schedule);

    loop->construct = (uint8_t)get_work_kind(&schedule);
    loop->iteration_count = iteration_count;
    loop->chunk_size = KMP_MAX(schedule.chunk_size, 1);
    loop->chunk_count =
        loop->chunk_size == 1 ? iteration_count : kmp_divide_up(iteration_count, loop->chunk_size);
    if (method == KMP_LOOP_GUIDED)
        loop->round =
            (struct kmp_guided_round){0, 0, compute_guided_length(member, iteration_count)};
    else
        loop->next_chunk = kmp_member_get_work_index(member);

    loop->ordered = schedule.is_ordered && member->team_size > 1;
    loop->must_pass_token = loop->saw_one_region_per_iteration = loop->saw_extra_regions = false;
    loop->may_pass_token_early = loop->ordered && schedule.policy->passes_ordered_token_early;
    loop->slot = nullptr;
    if (loop->ordered || method == KMP_LOOP_DYNAMIC || method == KMP_LOOP_GUIDED)
        kmp_loop_ensure_slot(member);
    if (loop->ordered)
        loop->member_words = kmp_slot_get_member_words(member);
    if (method == KMP_LOOP_DYNAMIC && schedule.is_nonmonotonic && !loop->ordered &&
        !loop->doacross && kmp_stealing_try_begin(member))
        method = KMP_LOOP_STEALING;
    loop->method = method;
    loop->group_claim = (struct kmp_group_claim){};

    loop->uses_fast_path = method == KMP_LOOP_DYNAMIC && !kmp_group_claim_is_profitable(member) &&
                           !loop->ordered && !loop->doacross && !kmp_ompt_is_enabled();
    kmp_claim_backoff_init(&loop->claim_backoff);
    /* Threads that all try a back-off at once would find that no other sustains the rate. */
    loop->claim_backoff.countdown += kmp_member_get_work_index(member);
    if (loop->doacross)
        kmp_doacross_attach(member);
    KMP_IF_TOOL(
        kmp_ompt_on_work_begin(self, (enum kmp_work_kind)loop->construct, iteration_count, site));
}

/* `index` is not below that of the member's previous chunk. */
static struct kmp_span locate_guided_chunk(struct kmp_member *member, uint64_t index)
{
    struct kmp_loop *loop = &member->loop;
    struct kmp_guided_round *round = &loop->round;
    uint64_t round_size = KMP_MAX(member->team_size / GUIDED_ROUNDS_PER_TEAM, 1);
    /* Above `chunk_size`, a whole round fits in the remaining iterations. At it, the round is the
     * last. */
    while (index - round->first_chunk >= round_size && round->length > loop->chunk_size) {
        round->first_chunk += round_size;
        round->first_iteration += round_size * round->length;
        round->length =
            compute_guided_length(member, loop->iteration_count - round->first_iteration);
    }
    /* This cannot overflow, because `index` is below `chunk_count`. */
    uint64_t offset = (index - round->first_chunk) * round->length;
    uint64_t remaining = loop->iteration_count - round->first_iteration;
    if (offset >= remaining)
        return (struct kmp_span){};
    uint64_t first = round->first_iteration + offset;
    return (struct kmp_span){first, first + KMP_MIN(round->length, remaining - offset)};
}

KMP_INLINE uint64_t claim_chunk_index(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    if (kmp_group_claim_is_profitable(member))
        return kmp_group_claim_chunk(member);
    if (loop->method == KMP_LOOP_GUIDED)
        return atomic_fetch_add_explicit(&loop->slot->claim_counter, 1, memory_order_relaxed);
    return kmp_claim_next_chunk(&loop->claim_backoff, &loop->slot->claim_counter,
                                loop->chunk_count);
}

KMP_INLINE struct kmp_span take_next_chunk(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    uint64_t index = KMP_NO_CHUNK;
    switch (loop->method) {
    case KMP_LOOP_DYNAMIC:
    case KMP_LOOP_GUIDED:
        index = claim_chunk_index(member);
        break;
    case KMP_LOOP_STEALING:
        if (!kmp_range_try_take_first(loop->range, &index))
            index = kmp_stealing_find_chunk(member);
        break;
    case KMP_LOOP_BLOCK:
        loop->method = KMP_LOOP_FINISHED;
        loop->chunk_index = kmp_member_get_work_index(member);
        return kmp_split_evenly(loop->iteration_count, member->team_size,
                                (uint32_t)loop->chunk_index);
    case KMP_LOOP_CYCLIC:
        index = loop->next_chunk;
        if (index < loop->chunk_count)
            loop->next_chunk += KMP_MIN(member->team_size, loop->chunk_count - index);
        break;
    case KMP_LOOP_FINISHED:
        break;
    }
    loop->chunk_index = index;
    if (index >= loop->chunk_count)
        return (struct kmp_span){};
    return loop->method == KMP_LOOP_GUIDED ? locate_guided_chunk(member, index)
                                           : kmp_loop_get_chunk(loop, index);
}

struct kmp_span kmp_loop_next_chunk_slow(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_member *member = self->member;
    struct kmp_loop *loop = &member->loop;
    if (loop->must_pass_token)
        kmp_ordered_pass_token(self->member);
    if (kmp_unlikely(loop->doacross))
        kmp_doacross_leave_chunk(loop);

    struct kmp_span span = take_next_chunk(member);
    if (span.first == span.end)
        return span;
    if (loop->ordered)
        kmp_ordered_enter_chunk(member, span);
    if (kmp_unlikely(loop->doacross))
        kmp_doacross_enter_chunk(loop, span);
    KMP_IF_TOOL(kmp_ompt_on_dispatch(self, (enum kmp_work_kind)loop->construct, span.first,
                                     span.end, site));
    return span;
}

void kmp_loop_end_slow(struct kmp_thread *self)
{
    struct kmp_loop *loop = &self->member->loop;
    if (loop->must_pass_token)
        kmp_ordered_pass_token(self->member);
    if (loop->doacross)
        kmp_doacross_end(loop);
}

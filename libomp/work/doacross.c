#include "work/doacross.h"

#include "base/heap.h"
#include "work/slots.h"

#include <stdlib.h>

/* How many chunks of a dynamic loop can start while an earlier one is incomplete. */
constexpr uint32_t MAX_RING_CELL_COUNT = 1 << 20;
constexpr uint32_t RING_LINES_PER_THREAD = 4;
constexpr uint64_t INITIAL_RETRY_NS = 1'000'000;
constexpr uint64_t LAG_DELAY_NS = 300;
/* With fewer iterations in LAG_DELAY_NS, `lag_distance` is halved. */
constexpr uint64_t MIN_PROGRESS_PER_DELAY = 3;
constexpr uint64_t MAX_LAG_DISTANCE = 32;

struct kmp_doacross_cell {
    _Atomic uint64_t progress; /* the iterations below it are done */
};

constexpr uint32_t CELLS_PER_LINE = KMP_CACHE_LINE_SIZE / sizeof(struct kmp_doacross_cell);

/* Cells are transposed in groups of `line_count` cache lines, so that those in use at one time are
 * on different lines. */
static struct kmp_doacross_cell *get_cell(const struct kmp_doacross *nest, uint64_t chunk_index)
{
    uint32_t index =
        (uint32_t)(chunk_index < nest->cell_count ? chunk_index : chunk_index % nest->cell_count);
    uint32_t row = index / nest->line_count;
    uint32_t line = row / CELLS_PER_LINE * nest->line_count + index % nest->line_count;
    return &nest->cells[line * CELLS_PER_LINE + row % CELLS_PER_LINE];
}

uint64_t *kmp_doacross_begin(struct kmp_member *member, uint32_t dimension_count)
{
    size_t dimension_size = 2 * sizeof(uint64_t) + sizeof(struct kmp_doacross_origin);
    struct kmp_doacross *nest =
        kmp_heap_allocate_zeroed(1, sizeof *nest + dimension_size * dimension_count);
    nest->dimension_count = dimension_count;
    nest->iteration = nest->extents + dimension_count;
    member->loop.doacross = nest;
    return nest->extents;
}

void kmp_doacross_attach(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    struct kmp_doacross *nest = loop->doacross;
    /* The schedule covers as many of the outer loops as were collapsed. */
    uint64_t covered = nest->extents[0];
    nest->inner_iteration_count = 1;
    for (uint32_t dimension = 1; dimension < nest->dimension_count; dimension++) {
        if (covered < loop->iteration_count)
            covered *= nest->extents[dimension];
        else
            nest->inner_iteration_count *= KMP_MAX(nest->extents[dimension], 1);
    }

    nest->method = loop->method;
    nest->lag_distance =
        KMP_MIN(nest->inner_iteration_count / (2 * member->team_size), MAX_LAG_DISTANCE);
    bool is_dynamic = loop->method == KMP_LOOP_DYNAMIC;
    nest->line_count = member->team_size * (is_dynamic ? RING_LINES_PER_THREAD : 1);
    nest->cell_count = (uint32_t)KMP_MAX(
        is_dynamic ? KMP_MIN(loop->chunk_count, MAX_RING_CELL_COUNT) : 0, member->team_size);
    size_t group_count = (size_t)kmp_divide_up(nest->cell_count, nest->line_count * CELLS_PER_LINE);
    kmp_loop_ensure_slot(member);
    nest->cells = !is_dynamic
                      ? (void *)kmp_slot_get_member_words(member)
                      : kmp_slot_get_buffer(member, KMP_SLOT_SCHEDULE,
                                            group_count * nest->line_count * KMP_CACHE_LINE_SIZE,
                                            KMP_CACHE_LINE_SIZE);
    nest->own_cell = get_cell(nest, member->thread_num);
}

struct wait_target {
    struct kmp_doacross_cell *cell;
    uint64_t progress, observed;
};

KMP_INLINE bool poll_progress(void *context)
{
    struct wait_target *wait_target = context;
    /* Acquires from publish_progress. */
    wait_target->observed =
        atomic_load_explicit(&wait_target->cell->progress, memory_order_acquire);
    return wait_target->observed >= wait_target->progress;
}

static uint64_t wait_for_progress(struct kmp_doacross_cell *cell, uint64_t progress,
                                  struct kmp_call_site site)
{
    if (kmp_unlikely(kmp_find_self()->member->team->in_forked_child))
        return progress;
    struct wait_target wait_target = {cell, progress, 0};
    KMP_IF_TOOL(kmp_ompt_on_iteration_wait_begin(kmp_find_self(), cell, site));
    kmp_wait_until_with_retry(kmp_eventcount_get_shared(cell, 0), poll_progress, &wait_target,
                              INITIAL_RETRY_NS);
    KMP_IF_TOOL(kmp_ompt_on_iteration_wait_end(kmp_find_self()));
    return wait_target.observed;
}

static void publish_progress(struct kmp_doacross *nest, uint64_t progress)
{
    if (progress <= nest->posted)
        return;
    nest->posted = progress;
    /* Releases to poll_progress. A fence would stall each iteration for a cache miss. */
    atomic_store_explicit(&nest->own_cell->progress, progress, memory_order_release);
    kmp_eventcount_notify_all(kmp_eventcount_get_shared(nest->own_cell, 0));
}

static struct kmp_span convert_to_nest_span(const struct kmp_doacross *nest, struct kmp_span chunk)
{
    return (struct kmp_span){chunk.first * nest->inner_iteration_count,
                             chunk.end * nest->inner_iteration_count};
}

void kmp_doacross_enter_chunk(struct kmp_loop *loop, struct kmp_span chunk)
{
    struct kmp_doacross *nest = loop->doacross;
    nest->own = convert_to_nest_span(nest, chunk);
    if (nest->method != KMP_LOOP_DYNAMIC)
        return;
    uint64_t index = chunk.first / loop->chunk_size;
    nest->own_cell = get_cell(nest, index);
    if (index >= nest->cell_count)
        wait_for_progress(
            nest->own_cell,
            convert_to_nest_span(nest, kmp_loop_get_chunk(loop, index - nest->cell_count)).end,
            KMP_NO_CALL_SITE);
}

/* The chunk's last iterations may have no post. */
void kmp_doacross_leave_chunk(struct kmp_loop *loop)
{
    publish_progress(loop->doacross, loop->doacross->own.end);
}

void kmp_doacross_end(struct kmp_loop *loop)
{
    struct kmp_doacross *nest = loop->doacross;
    if (nest->cells)
        publish_progress(nest, nest->method == KMP_LOOP_DYNAMIC ? nest->own.end : UINT64_MAX);
    free(nest);
    loop->doacross = nullptr;
}

/* Returns UINT64_MAX for an iteration outside the nest. */
KMP_INLINE uint64_t linearize_iteration(const struct kmp_doacross *nest)
{
    uint64_t number = 0;
    for (uint32_t dimension = 0; dimension < nest->dimension_count; dimension++) {
        if (nest->iteration[dimension] >= nest->extents[dimension])
            return UINT64_MAX;
        number = number * nest->extents[dimension] + nest->iteration[dimension];
    }
    return number;
}

KMP_INLINE bool is_in_span(struct kmp_span span, uint64_t number)
{
    return number - span.first < span.end - span.first;
}

static uint32_t find_even_part(uint64_t count, uint32_t part_count, uint64_t iteration)
{
    uint64_t length = count / part_count;
    uint64_t long_part_count = count % part_count;
    return (uint32_t)(iteration < long_part_count * (length + 1)
                          ? iteration / (length + 1)
                          : (iteration - long_part_count) / length);
}

/* Returns false if the iteration is the caller's own, and so is done. */
static bool locate_chunk(const struct kmp_loop *loop, uint64_t number)
{
    struct kmp_doacross *nest = loop->doacross;
    uint64_t iteration = number / nest->inner_iteration_count;
    bool is_block = nest->method == KMP_LOOP_BLOCK;
    uint64_t index = is_block ? find_even_part(loop->iteration_count, nest->cell_count, iteration)
                              : iteration / loop->chunk_size;
    struct kmp_span chunk = convert_to_nest_span(
        nest, is_block ? kmp_split_evenly(loop->iteration_count, nest->cell_count, (uint32_t)index)
                       : kmp_loop_get_chunk(loop, index));
    struct kmp_doacross_cell *cell = get_cell(nest, index);
    if (cell == nest->own_cell) {
        if (chunk.first >= nest->own.end)
            nest->own = chunk;
        return false;
    }
    nest->other = chunk;
    nest->other_cell = cell;
    nest->other_progress = 0;
    return true;
}

/* Reading `progress` after each post moves its cache line once per iteration. Stay `lag_distance`
 * iterations behind, so that one read covers several. */
static void wait_with_lag(struct kmp_doacross *nest, uint64_t number, struct kmp_call_site site)
{
    struct kmp_doacross_cell *cell = nest->other_cell;
    uint64_t observed = wait_for_progress(cell, number + 1, site);
    if (observed < number + nest->lag_distance && observed + nest->lag_distance < nest->other.end) {
        kmp_wait_spin_until_ns(kmp_port_get_time_ns() + LAG_DELAY_NS);
        uint64_t previous = observed;
        observed = wait_for_progress(cell, observed, site);
        nest->lag_distance -=
            observed - previous < MIN_PROGRESS_PER_DELAY ? (nest->lag_distance + 1) / 2 : 0;
    }
    nest->other_progress = observed;
}

void kmp_doacross_wait(struct kmp_thread *self, struct kmp_call_site site)
{
    const struct kmp_loop *loop = &self->member->loop;
    struct kmp_doacross *nest = loop->doacross;
    uint64_t number = linearize_iteration(nest);
    if (number == UINT64_MAX)
        return;
    if (!is_in_span(nest->own, number) &&
        (is_in_span(nest->other, number) || locate_chunk(loop, number)) &&
        number >= nest->other_progress)
        wait_with_lag(nest, number, site);
    KMP_IF_TOOL(kmp_ompt_on_doacross(self, false, nest->iteration, nest->dimension_count, site));
}

void kmp_doacross_post(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_doacross *nest = self->member->loop.doacross;
    KMP_IF_TOOL(kmp_ompt_on_doacross(self, true, nest->iteration, nest->dimension_count, site));
    publish_progress(nest, linearize_iteration(nest) + 1);
}

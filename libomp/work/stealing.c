#include "work/stealing.h"

#include "work/slots.h"

/* Below these, the search at the end of the loop costs more than the shared counter: see the
 * `dynamic-short` row. */
constexpr uint64_t MIN_CHUNKS_PER_THREAD = 24;
constexpr uint64_t MIN_CHUNKS_PER_GROUPED_THREAD = 4;

constexpr uint32_t MAX_GROUP_COUNT = 63;
constexpr uint64_t LAST_CHUNK_TAKEN = UINT64_C(1) << MAX_GROUP_COUNT;

static struct kmp_range_handle get_range(const struct kmp_member *member, uint32_t thread_num)
{
    const struct kmp_loop *loop = &member->loop;
    return kmp_range_locate(loop->member_words, loop->chunk_count - 1, member->team_size,
                            thread_num);
}

bool kmp_stealing_try_begin(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    uint32_t group_count = member->team->group_count;
    uint64_t min_count = group_count > 1 ? MIN_CHUNKS_PER_GROUPED_THREAD : MIN_CHUNKS_PER_THREAD;
    if (loop->chunk_count < min_count * member->team_size ||
        loop->chunk_count > KMP_MAX_RANGE_CHUNK_COUNT || group_count > MAX_GROUP_COUNT)
        return false;
    loop->member_words = kmp_slot_get_member_words(member);
    loop->range = get_range(member, member->thread_num);
    return true;
}

static uint64_t load_marks(const struct kmp_member *member)
{
    return atomic_load_explicit(&member->loop.slot->claim_counter, memory_order_relaxed);
}

static void unmark_own_group(const struct kmp_member *member)
{
    _Atomic uint64_t *elected = kmp_slot_get_group_word(member, member->tree.group);
    if (!atomic_load_explicit(elected, memory_order_relaxed))
        return;
    atomic_fetch_and_explicit(&member->loop.slot->claim_counter,
                              ~(UINT64_C(1) << member->tree.group), memory_order_relaxed);
    /* Releases to mark_group, so that the next thread elected sets the bit after it was cleared. */
    atomic_store_explicit(elected, 0, memory_order_release);
}

/* Returns whether the caller has completed the marks, and so takes the last chunk. */
static bool mark_group(const struct kmp_member *member, uint32_t group, uint64_t all_groups)
{
    _Atomic uint64_t *marks = &member->loop.slot->claim_counter;
    if (all_groups > 1) {
        _Atomic uint64_t *elected = kmp_slot_get_group_word(member, group);
        uint64_t bit = UINT64_C(1) << group;
        if (atomic_load_explicit(elected, memory_order_relaxed) ||
            atomic_exchange_explicit(elected, 1, memory_order_acquire) ||
            (atomic_fetch_or_explicit(marks, bit, memory_order_relaxed) | bit) != all_groups)
            return false;
    }
    return !(atomic_fetch_or_explicit(marks, LAST_CHUNK_TAKEN | all_groups, memory_order_relaxed) &
             LAST_CHUNK_TAKEN);
}

/* Returns an empty span if the group's ranges are empty, or if another thread has marked it. */
static struct kmp_span steal_from_group(const struct kmp_member *member, uint32_t group)
{
    const struct kmp_tree_entry *entries = member->team->tree_entries;
    uint32_t first_rank = entries[group].group_first_rank, size = entries[group].group_size;
    uint32_t own_rank = entries[member->thread_num].rank;
    bool follows_mark = group != member->tree.group || member->team->group_count == 1;
    for (uint32_t offset = 1; offset <= size; offset++) {
        uint32_t victim = entries[first_rank + (own_rank + offset) % size].ranked_thread_num;
        if (victim == member->thread_num)
            continue;
        if (follows_mark && load_marks(member) >> group & 1)
            break;
        struct kmp_span stolen = kmp_range_steal_half(get_range(member, victim));
        if (stolen.first != stolen.end)
            return stolen;
    }
    return (struct kmp_span){};
}

uint64_t kmp_stealing_find_chunk(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    uint32_t group_count = member->team->group_count;
    uint64_t all_groups = (UINT64_C(1) << group_count) - 1;
    for (uint32_t offset = 0; offset < group_count; offset++) {
        uint32_t group = (member->tree.group + offset) % group_count;
        if (offset && load_marks(member) >> group & 1)
            continue;
        struct kmp_span stolen = steal_from_group(member, group);
        if (stolen.first != stolen.end) {
            kmp_range_refill(loop->range, (struct kmp_span){stolen.first + 1, stolen.end});
            if (offset && stolen.first + 1 < stolen.end)
                unmark_own_group(member);
            return stolen.first;
        }
        if (!(load_marks(member) >> group & 1) && mark_group(member, group, all_groups)) {
            loop->method = KMP_LOOP_FINISHED;
            return loop->chunk_count - 1;
        }
    }
    return KMP_NO_CHUNK;
}

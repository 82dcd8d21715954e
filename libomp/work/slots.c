#include "work/slots.h"

#include "base/heap.h"
#include "sync/wait.h"
#include "team/slot_blocks.h"

/* After a buffer of this size, members skip the rest of the block, so that the buffer is freed
 * sooner. */
constexpr size_t LARGE_BUFFER_SIZE = 65536;

/* A shared pointer has this address while one member allocates its object. */
static char allocation_marker;

static bool is_published(void *pointer)
{
    /* Acquires from publish_object, or from the last departure in kmp_slots_advance. */
    return atomic_load_explicit((_Atomic(void *) *)pointer, memory_order_acquire) !=
           &allocation_marker;
}

/* Returns the object at `*pointer`, or null to the one member that must allocate and publish it. An
 * allocation by each member would be quadratic in the team's size. */
static void *find_or_claim_object(const struct kmp_member *member, _Atomic(void *) *pointer)
{
    void *observed = atomic_load_explicit(pointer, memory_order_acquire);
    if (!observed &&
        atomic_compare_exchange_strong_explicit(pointer, &observed, &allocation_marker,
                                                memory_order_acquire, memory_order_acquire))
        return nullptr;
    if (kmp_likely(observed != &allocation_marker))
        return observed;
    if (member->team->in_forked_child)
        return nullptr;
    kmp_wait_until(kmp_eventcount_get_shared(pointer, 0), is_published, pointer);
    return atomic_load_explicit(pointer, memory_order_relaxed);
}

static void *publish_object(_Atomic(void *) *pointer, void *object)
{
    /* Releases to is_published. It is also the notifier's fence. */
    atomic_store_explicit(pointer, object, memory_order_seq_cst);
    kmp_eventcount_notify_all(kmp_eventcount_get_shared(pointer, 0));
    return object;
}

void *kmp_slot_get_buffer(struct kmp_member *member, enum kmp_slot_buffer_kind kind, size_t size,
                          size_t alignment)
{
    if (size >= LARGE_BUFFER_SIZE)
        member->slot_cursor.index = KMP_SLOTS_PER_BLOCK;
    _Atomic(void *) *pointer = &member->loop.slot->buffers[kind];
    void *buffer = find_or_claim_object(member, pointer);
    if (buffer)
        return buffer;
    atomic_store_explicit(&member->slot_cursor.block->has_buffers, true, memory_order_relaxed);
    return publish_object(pointer, kmp_shared_buffer_allocate(size, alignment));
}

_Atomic uint64_t *kmp_slot_get_member_words(struct kmp_member *member)
{
    struct kmp_slot_block *block = member->slot_cursor.block;
    struct kmp_slot_line *lines = find_or_claim_object(member, &block->member_lines);
    if (!lines)
        lines = publish_object(&block->member_lines,
                               kmp_heap_allocate_zeroed(member->team_size, sizeof *lines));
    if (member->thread_num == 0)
        KMP_STORE_IF_CHANGED(block->has_used_member_lines, true);
    return &lines->words[member->loop.slot - block->slots];
}

/* Returns whether the caller is the last of `total`. */
static bool count_departure(_Atomic uint32_t *count, uint32_t total)
{
    /* Pairs with the other departures, so that every use of the block precedes its reuse. */
    return atomic_fetch_add_explicit(count, 1, memory_order_acq_rel) == total - 1;
}

static bool depart_from_block(const struct kmp_member *member, struct kmp_slot_block *block)
{
    if (member->team_size <= KMP_MAX_GROUP_SIZE)
        return count_departure(&block->departure_count, member->team_size);
    return count_departure(&block->groups[member->tree.group].departure_count,
                           member->tree.group_size) &&
           count_departure(&block->departure_count, member->team->group_count);
}

void kmp_slots_advance(struct kmp_member *member)
{
    KMP_ASSERT(member->slot_cursor.index == KMP_SLOTS_PER_BLOCK);
    struct kmp_team *team = member->team;
    struct kmp_slot_block *previous = member->slot_cursor.block;
    _Atomic(void *) *link = previous ? &previous->next : &team->first_slot_block;
    struct kmp_slot_block *block = find_or_claim_object(member, link);
    if (!block)
        block = publish_object(link, kmp_slot_block_allocate(team));
    member->slot_cursor = (struct kmp_slot_cursor){block, 0};
    if (!previous || !depart_from_block(member, previous))
        return;

    atomic_store_explicit(&team->first_slot_block, block, memory_order_relaxed);
    kmp_slot_block_clear(team, previous);
    void *expected = nullptr;
    /* Releases to find_or_claim_object. */
    if (!atomic_compare_exchange_strong_explicit(&block->next, &expected, previous,
                                                 memory_order_release, memory_order_relaxed))
        kmp_slot_block_free(previous);
}

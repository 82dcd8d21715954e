#include "team/slot_blocks.h"

#include "base/heap.h"
#include "base/sanitizer.h"
#include "base/shared_buffer.h"

#include <stdlib.h>
#include <string.h>

static size_t get_block_size(const struct kmp_team *team)
{
    uint32_t group_count = team->size > KMP_MAX_GROUP_SIZE ? team->group_count : 0;
    return sizeof(struct kmp_slot_block) + group_count * sizeof(struct kmp_slot_group);
}

struct kmp_slot_block *kmp_slot_block_allocate(const struct kmp_team *team)
{
    return kmp_heap_allocate_zeroed(1, get_block_size(team));
}

static void release_buffers(struct kmp_slot_block *block)
{
    if (!atomic_load_explicit(&block->has_buffers, memory_order_relaxed))
        return;
    for (size_t slot_index = 0; slot_index < KMP_SLOTS_PER_BLOCK; slot_index++) {
        for (size_t kind = 0; kind < KMP_SLOT_BUFFER_COUNT; kind++) {
            void *buffer =
                atomic_load_explicit(&block->slots[slot_index].buffers[kind], memory_order_relaxed);
            if (buffer)
                kmp_shared_buffer_release(buffer);
        }
    }
}

void kmp_slot_block_clear(const struct kmp_team *team, struct kmp_slot_block *block)
{
    KMP_IGNORE_RACES;
    release_buffers(block);
    void *member_lines = atomic_load_explicit(&block->member_lines, memory_order_relaxed);
    if (block->has_used_member_lines)
        memset(member_lines, 0, team->size * sizeof(struct kmp_slot_line));
    memset(block, 0, get_block_size(team));
    atomic_init(&block->member_lines, member_lines);
}

void kmp_slot_block_free(struct kmp_slot_block *block)
{
    release_buffers(block);
    free(atomic_load_explicit(&block->member_lines, memory_order_relaxed));
    free(block);
}

void kmp_slots_destroy(struct kmp_team *team)
{
    struct kmp_slot_block *block =
        atomic_load_explicit(&team->first_slot_block, memory_order_relaxed);
    while (block) {
        struct kmp_slot_block *next = atomic_load_explicit(&block->next, memory_order_relaxed);
        kmp_slot_block_free(block);
        block = next;
    }
}

void kmp_slots_reset(struct kmp_team *team)
{
    if (!atomic_load_explicit(&team->first_slot_block, memory_order_relaxed))
        return;
    kmp_slots_destroy(team);
    /* A team that has used slots probably will again, and its members would contend to append. */
    atomic_store_explicit(&team->first_slot_block, kmp_slot_block_allocate(team),
                          memory_order_relaxed);
}

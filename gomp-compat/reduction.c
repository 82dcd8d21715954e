/* Task reductions, and the team-shared buffers of worksharing constructs. */
#include "gomp.h"

#include "base/heap.h"
#include "task/task.h"
#include "task/taskgroup.h"
#include "team/barrier.h"
#include "work/slots.h"

#include <stdlib.h>
#include <string.h>

/* The layout of GCC's reduction descriptor. STRIDE is the size in bytes of one thread's copies. GCC
 * passes their alignment in COPIES, and reads back the address of the zeroed copies there. */
enum descriptor_index : size_t { ITEM_COUNT, STRIDE, COPIES, ITEMS = 7 };
enum item_index : size_t { ITEM_ORIGINAL, ITEM_OFFSET };
constexpr size_t WORDS_PER_ITEM = 3;

void gomp_reductions_allocate(uintptr_t *descriptor, uint32_t thread_count)
{
    size_t size = descriptor[STRIDE] * thread_count;
    descriptor[COPIES] =
        (uintptr_t)memset(kmp_heap_allocate_aligned(size, descriptor[COPIES]), 0, size);
}

void gomp_reductions_attach(struct kmp_thread *self, const uintptr_t *descriptor)
{
    struct kmp_reduction_set *set = kmp_task_reduction_add_set(self, descriptor[ITEM_COUNT]);
    set->copies = (char *)descriptor[COPIES];
    set->stride = descriptor[STRIDE];
    for (size_t i = 0; i < set->item_count; i++) {
        const uintptr_t *item = descriptor + ITEMS + i * WORDS_PER_ITEM;
        set->items[i].original = set->items[i].alias = (char *)item[ITEM_ORIGINAL];
        set->items[i].offset = item[ITEM_OFFSET];
    }
}

static void release_copies(struct kmp_reduction_set *set)
{
    kmp_shared_buffer_release(set->copies);
}

void gomp_workshare_allocate_buffers(struct kmp_thread *self, uintptr_t *descriptor, void **memory)
{
    struct kmp_member *member = self->member;
    kmp_loop_ensure_slot(member);
    if (memory)
        *memory =
            kmp_slot_get_buffer(member, KMP_SLOT_PROGRAM, (uintptr_t)*memory, KMP_CACHE_LINE_SIZE);
    if (!descriptor)
        return;
    void *copies = kmp_slot_get_buffer(member, KMP_SLOT_REDUCTION,
                                       descriptor[STRIDE] * member->team_size, descriptor[COPIES]);
    /* A scope construct may contain other worksharing constructs, which can reuse its slot. */
    kmp_shared_buffer_retain(copies);
    descriptor[COPIES] = (uintptr_t)copies;
    kmp_taskgroup_begin_implicit(self);
    gomp_reductions_attach(self, descriptor);
    self->tasks.current->group->reductions->finalize = release_copies;
}

KMP_ENTRY(void, GOMP_scope_start, (uintptr_t *descriptor))
{
    struct kmp_thread *self = kmp_get_self();
    KMP_IF_TOOL(kmp_ompt_on_work_begin(self, KMP_WORK_SCOPE, 1, KMP_CALL_SITE()));
    self->member->loop.slot = nullptr;
    gomp_workshare_allocate_buffers(self, descriptor, nullptr);
}

/* The primary thread has combined the copies. The barrier publishes the result to the team. */
KMP_ENTRY(void, GOMP_workshare_task_reduction_unregister, (bool is_cancelled))
{
    struct kmp_thread *self = kmp_get_self();
    kmp_taskgroup_end_implicit(self);
    if (!is_cancelled)
        kmp_barrier_wait(self, KMP_SYNC_IMPLEMENTATION, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_taskgroup_reduction_register, (uintptr_t *descriptor))
{
    struct kmp_thread *self = kmp_get_self();
    gomp_reductions_allocate(descriptor, self->member->team_size);
    gomp_reductions_attach(self, descriptor);
}

KMP_ENTRY(void, GOMP_taskgroup_reduction_unregister, (const uintptr_t *descriptor))
{
    free((void *)descriptor[COPIES]);
}

/* Replaces each of `count` addresses with that of the calling thread's copy. For the first
 * `original_count`, also stores the address of the original at `addresses[count + i]`. */
KMP_ENTRY(void, GOMP_task_reduction_remap, (size_t count, size_t original_count, void **addresses))
{
    struct kmp_thread *self = kmp_get_self();
    for (size_t i = 0; i < count; i++) {
        struct kmp_reduction_match match = kmp_task_reduction_look_up(self, addresses[i]);
        addresses[i] =
            kmp_task_reduction_get_copy(match.set, match.item_index, self->member->thread_num) +
            match.offset;
        if (i < original_count)
            addresses[count + i] = match.set->items[match.item_index].original;
    }
}

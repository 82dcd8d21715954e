#include "task/deque.h"

#include "base/heap.h"
#include "task/graph.h"
#include "task/tree.h"

#include <stdlib.h>

constexpr uint32_t INITIAL_CAPACITY = 64;
constexpr uint32_t MAX_RETAINED_CAPACITY = 8192;
/* Priorities are hints, and this bound keeps an insertion's time constant. */
constexpr uint32_t MAX_SORT_DISTANCE = 256;

static_assert(KMP_NEIGHBOR_COUNT == KMP_MAX_GROUP_SIZE);

/* A free agent may wait for a descendant that only the team can run, so every filter accepts it. */
bool kmp_task_filter_accepts(const struct kmp_task_filter *filter, struct kmp_team *team,
                             const struct kmp_task *task)
{
    return !filter || task->parent == filter->parent ||
           (filter->group && task->group == filter->group) ||
           ((filter->accepts_descendants || (task->flags & KMP_TASK_IN_POOL_SUBTREE)) &&
            kmp_task_is_descendant(team, task, filter->parent));
}

/* The holder does not notify, so that unlocking is a plain store. A waiter blocks only if the
 * holder was preempted. In a forked child, the holder does not exist. */
void kmp_deque_lock_slow(struct kmp_member *owner)
{
    constexpr uint64_t POLL_INTERVAL_NS = 50'000;
    constexpr uint32_t BLIND_ATTEMPT_COUNT = 4;
    _Atomic uint32_t *word = &owner->deque.is_locked;
    struct kmp_wait wait = {};
    /* A load before the exchange makes the owner miss while it holds the lock, which delays a
     * thief. But repeated exchanges slow the holder until more thieves are admitted, and a convoy
     * forms. */
    for (uint32_t poll_count = 0;
         !owner->team->in_forked_child &&
         ((poll_count >= BLIND_ATTEMPT_COUNT && atomic_load_explicit(word, memory_order_relaxed)) ||
          atomic_exchange_explicit(word, 1, memory_order_acquire));
         poll_count++)
        if (!kmp_wait_try_spin(&wait))
            kmp_wait_block_on_word(&wait, word, 1, POLL_INTERVAL_NS);
    kmp_wait_end(&wait);
}

static void set_advertised(struct kmp_deque *deque, bool is_advertised)
{
    /* Sequentially consistent for task/sleep.c. */
    if (deque->is_advertised != is_advertised)
        atomic_store_explicit(&deque->may_have_tasks, is_advertised, memory_order_seq_cst);
    deque->is_advertised = is_advertised;
}

void kmp_deque_prepare_append(struct kmp_member *owner, const struct kmp_task *task)
{
    struct kmp_deque *deque = &owner->deque;
    if (kmp_deque_get_length(owner) == deque->capacity) {
        uint32_t capacity = KMP_MAX(2 * deque->capacity, INITIAL_CAPACITY);
        struct kmp_task **old_ring = deque->ring;
        struct kmp_task **ring = kmp_heap_allocate_zeroed(capacity, sizeof(struct kmp_task *));
        for (uint32_t index = kmp_deque_get_top(owner); index != kmp_deque_get_bottom(owner);
             index++)
            ring[index & (capacity - 1)] = *kmp_deque_get_slot(owner, index);
        deque->ring = ring;
        deque->capacity = capacity;
        free(old_ring);
    }
    if (!deque->is_advertised)
        atomic_store_explicit(&deque->oldest_depth, task->depth, memory_order_relaxed);
    set_advertised(deque, true);
}

void kmp_deque_post_task(struct kmp_member *owner, struct kmp_task *task)
{
    struct kmp_depend_node *node = task->depend_node;
    node->next = atomic_load_explicit(&owner->deque.posted_nodes, memory_order_relaxed);
    /* Releases to kmp_deque_refresh. */
    while (!atomic_compare_exchange_weak_explicit(&owner->deque.posted_nodes, &node->next, node,
                                                  memory_order_seq_cst, memory_order_relaxed))
        continue;
}

bool kmp_deque_refresh(struct kmp_member *owner)
{
    if (kmp_unlikely(kmp_deque_has_posted_tasks(owner))) {
        set_advertised(&owner->deque, true);
        struct kmp_depend_node *oldest = nullptr;
        /* Acquires from kmp_deque_post_task. */
        for (struct kmp_depend_node *next,
             *node = atomic_exchange_explicit(&owner->deque.posted_nodes, nullptr,
                                              memory_order_seq_cst);
             node; node = next) {
            next = node->next;
            node->next = oldest;
            oldest = node;
        }
        for (; oldest; oldest = oldest->next)
            kmp_deque_append(owner, oldest->task, kmp_deque_get_top(owner));
    }
    set_advertised(&owner->deque, kmp_deque_get_length(owner));
    return owner->deque.is_advertised;
}

void kmp_deque_begin_epoch(struct kmp_member *owner)
{
    if (owner->team_size > KMP_NEIGHBOR_COUNT && owner->tree.group_size > 1) {
        _Atomic uint16_t *entry =
            &owner->peers[owner->tree.group]->deque.neighbors[owner->tree.position.child_index];
        if (atomic_load_explicit(entry, memory_order_relaxed) != owner->thread_num + 1)
            atomic_store_explicit(entry, (uint16_t)(owner->thread_num + 1), memory_order_relaxed);
    }
    kmp_deque_lock(owner);
    KMP_ASSERT(!kmp_deque_get_length(owner) || owner->team->in_forked_child);
    owner->deque.epoch = owner->epoch;
    kmp_deque_unlock(owner);
}

static int32_t get_priority(const struct kmp_member *owner, uint32_t index)
{
    const struct kmp_task *task = *kmp_deque_get_slot(owner, index);
    return task->extra ? task->extra->priority : 0;
}

static void swap_slots(struct kmp_member *owner, uint32_t index, uint32_t other_index)
{
    struct kmp_task *task = *kmp_deque_get_slot(owner, index);
    *kmp_deque_get_slot(owner, index) = *kmp_deque_get_slot(owner, other_index);
    *kmp_deque_get_slot(owner, other_index) = task;
}

void kmp_deque_sort_newest(struct kmp_member *owner, uint32_t base_index)
{
    uint32_t index = kmp_deque_get_bottom(owner) - 1;
    uint32_t distance = KMP_MIN(index - kmp_deque_get_top(owner), index - base_index);
    for (distance = KMP_MIN(distance, MAX_SORT_DISTANCE);
         distance && get_priority(owner, index - 1) > get_priority(owner, index);
         distance--, index--)
        swap_slots(owner, index - 1, index);
}

/* Closes the gap from the older side, so that no task falls below a base index. */
struct kmp_task *kmp_deque_remove_task(struct kmp_member *owner, uint32_t index)
{
    struct kmp_task *task = *kmp_deque_get_slot(owner, index);
    uint32_t top = kmp_deque_get_top(owner);
    for (; index != top; index--)
        *kmp_deque_get_slot(owner, index) = *kmp_deque_get_slot(owner, index - 1);
    atomic_store_explicit(&owner->deque.top, top + 1, memory_order_relaxed);
    return task;
}

static struct kmp_task *remove_newest(struct kmp_member *owner)
{
    uint32_t newest = kmp_deque_get_bottom(owner) - 1;
    atomic_store_explicit(&owner->deque.bottom, newest, memory_order_relaxed);
    return *kmp_deque_get_slot(owner, newest);
}

struct kmp_task *kmp_deque_take_oldest(struct kmp_member *owner,
                                       const struct kmp_task_filter *filter, uint32_t scan_limit)
{
    uint32_t top = kmp_deque_get_top(owner), length = kmp_deque_get_length(owner),
             newest = top + length - 1;
    if (kmp_settings.max_task_priority && length &&
        get_priority(owner, newest) > get_priority(owner, top) &&
        kmp_task_filter_accepts(filter, owner->team, *kmp_deque_get_slot(owner, newest)))
        return remove_newest(owner);
    for (uint32_t index = top; index != top + KMP_MIN(length, scan_limit); index++)
        if (kmp_task_filter_accepts(filter, owner->team, *kmp_deque_get_slot(owner, index)))
            return kmp_deque_remove_task(owner, index);
    return nullptr;
}

static uint32_t clamp_index(const struct kmp_member *owner, uint32_t index)
{
    uint32_t top = kmp_deque_get_top(owner), bottom = kmp_deque_get_bottom(owner);
    if (index - top <= bottom - top)
        return index;
    return kmp_counter_has_reached(index, bottom) ? bottom : top;
}

/* Moves each rejected task below `*base_index`, so that a wait examines it only once. */
static struct kmp_task *take_newest(struct kmp_member *owner, const struct kmp_task_filter *filter,
                                    uint32_t *base_index, bool must_be_awaited)
{
    uint32_t bottom = kmp_deque_get_bottom(owner);
    for (*base_index = clamp_index(owner, *base_index); *base_index != bottom; ++*base_index) {
        const struct kmp_task *task = *kmp_deque_get_slot(owner, bottom - 1);
        if (must_be_awaited ? task->parent == filter->parent && task->depend_node &&
                                  task->depend_node->is_awaited
                            : kmp_task_filter_accepts(filter, owner->team, task))
            return remove_newest(owner);
        swap_slots(owner, *base_index, bottom - 1);
    }
    return nullptr;
}

static struct kmp_task *take_filtered(struct kmp_member *owner, struct kmp_task_filter *filter,
                                      bool takes_oldest)
{
    struct kmp_task *task = nullptr;
    if (filter->prefers_awaited &&
        (task = take_newest(owner, filter, &filter->awaited_base_index, true)))
        return task;
    uint32_t bottom = kmp_deque_get_bottom(owner);
    for (uint32_t index = clamp_index(owner, filter->base_index); takes_oldest && index != bottom;
         index++)
        if (kmp_task_filter_accepts(filter, owner->team, *kmp_deque_get_slot(owner, index)))
            return kmp_deque_remove_task(owner, index);
    task = take_newest(owner, filter, &filter->base_index, false);
    filter->awaited_base_index = clamp_index(owner, filter->awaited_base_index);
    return task;
}

struct kmp_task *kmp_deque_take_own(struct kmp_member *owner, struct kmp_task_filter *filter,
                                    bool takes_oldest)
{
    if (!kmp_deque_get_length(owner) ||
        (filter && filter->base_index == kmp_deque_get_bottom(owner)))
        return nullptr;
    struct kmp_task *task = nullptr;
    kmp_deque_lock(owner);
    if (filter)
        task = take_filtered(owner, filter, takes_oldest);
    else if (kmp_deque_get_length(owner))
        task = takes_oldest ? kmp_deque_take_oldest(owner, nullptr, 1) : remove_newest(owner);
    kmp_deque_mark_used(owner);
    kmp_deque_unlock(owner);
    return task;
}

void kmp_deque_trim(struct kmp_member *owner)
{
    kmp_deque_lock(owner);
    if (owner->deque.capacity > MAX_RETAINED_CAPACITY && !kmp_deque_get_length(owner))
        kmp_deque_destroy(&owner->deque);
    kmp_deque_unlock(owner);
}

void kmp_deque_destroy(struct kmp_deque *deque)
{
    free(deque->ring);
    deque->ring = nullptr;
    deque->capacity = 0;
}

/* mutexinoutset. A ready task holds all its exclusions at once, or is parked on the first that is
 * held. So it delays no other task, and no thread blocks. After MAX_PARK_COUNT attempts it keeps
 * those that precede that one, so that it cannot starve, and the attempts take linear time. Each
 * exclusion has its own lock. Locks and exclusions are acquired in order of address, which prevents
 * deadlock. */
#include "task/graph.h"

#include "base/heap.h"
#include "task/event.h"
#include "task/pool.h"

#include <stdlib.h>

constexpr uint8_t MAX_PARK_COUNT = 8;

struct kmp_exclusion {
    _Atomic uint32_t reference_count; /* the table's entry, and each claim */
    struct kmp_lock lock;             /* guards the other fields */
    bool is_held;
    struct kmp_depend_node *first_parked, *last_parked;
};

struct kmp_claim {
    struct kmp_claim *next;
    struct kmp_exclusion *exclusion;
    bool is_granted;
};

struct kmp_exclusion *kmp_exclusion_create(void)
{
    struct kmp_exclusion *exclusion = kmp_heap_reallocate(nullptr, 1, sizeof *exclusion);
    *exclusion = (struct kmp_exclusion){.reference_count = 1};
    return exclusion;
}

static bool drop_reference(struct kmp_exclusion *exclusion)
{
    /* Pairs with the other decrements. */
    return atomic_fetch_sub_explicit(&exclusion->reference_count, 1, memory_order_acq_rel) == 1;
}

void kmp_exclusion_release(struct kmp_exclusion *exclusion)
{
    if (exclusion && drop_reference(exclusion))
        free(exclusion);
}

void kmp_exclusion_add_claim(struct kmp_depend_node *node, struct kmp_exclusion *exclusion)
{
    struct kmp_claim *claim = kmp_heap_reallocate(nullptr, 1, sizeof *claim);
    struct kmp_claim **link = &node->claims;
    while (*link && (uintptr_t)(*link)->exclusion > (uintptr_t)exclusion)
        link = &(*link)->next;
    *claim = (struct kmp_claim){*link, exclusion, false};
    *link = claim;
    atomic_fetch_add_explicit(&exclusion->reference_count, 1, memory_order_relaxed);
}

static bool try_lock_all(struct kmp_depend_node *node)
{
    struct kmp_claim *first = node->claims;
    while (first->is_granted)
        first = first->next;
    struct kmp_claim *held = first;
    for (; held; held = held->next) {
        kmp_lock_acquire_fork_safe(&held->exclusion->lock);
        if (held->exclusion->is_held)
            break;
    }
    for (struct kmp_claim *claim = first; claim != held; claim = claim->next) {
        claim->exclusion->is_held = claim->is_granted = !held || node->park_count == MAX_PARK_COUNT;
        kmp_lock_release(&claim->exclusion->lock);
    }
    if (!held)
        return true;
    /* Another thread may run and free the node once this last lock is released. */
    struct kmp_exclusion *exclusion = held->exclusion;
    node->park_count += node->park_count < MAX_PARK_COUNT;
    node->next = nullptr;
    if (exclusion->first_parked)
        exclusion->last_parked->next = node;
    else
        exclusion->first_parked = node;
    exclusion->last_parked = node;
    kmp_lock_release(&exclusion->lock);
    return false;
}

bool kmp_exclusion_try_lock_all(struct kmp_depend_node *node)
{
    kmp_task_defer_events();
    bool is_locked = try_lock_all(node);
    kmp_task_resume_events();
    return is_locked;
}

/* Returns the first parked node, unless the exclusion is held. */
static struct kmp_depend_node *try_unpark(struct kmp_exclusion *exclusion)
{
    kmp_lock_acquire_fork_safe(&exclusion->lock);
    struct kmp_depend_node *node = exclusion->is_held ? nullptr : exclusion->first_parked;
    if (node)
        exclusion->first_parked = node->next;
    kmp_lock_release(&exclusion->lock);
    return node;
}

struct kmp_depend_node *kmp_exclusion_unlock_all(const struct kmp_thread *self,
                                                 struct kmp_depend_node *node)
{
    kmp_task_defer_events();
    for (struct kmp_claim *claim = node->claims; claim; claim = claim->next) {
        kmp_lock_acquire_fork_safe(&claim->exclusion->lock);
        KMP_ASSERT(claim->exclusion->is_held);
        claim->exclusion->is_held = false;
        kmp_lock_release(&claim->exclusion->lock);
    }
    struct kmp_depend_node *locked = nullptr;
    while (node->claims) {
        struct kmp_claim *claim = node->claims;
        for (struct kmp_depend_node *parked; (parked = try_unpark(claim->exclusion));) {
            if (try_lock_all(parked)) {
                parked->next = locked;
                locked = parked;
            }
        }
        node->claims = claim->next;
        if (drop_reference(claim->exclusion))
            kmp_pool_free_heap_block(self, claim->exclusion);
        kmp_pool_free_heap_block(self, claim);
    }
    kmp_task_resume_events();
    return locked;
}

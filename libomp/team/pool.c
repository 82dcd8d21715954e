#include "team/pool.h"

#include "base/heap.h"
#include "team/storage.h"

#include <stdlib.h>

constexpr uint32_t MAX_CAPACITY_RATIO = 2;

static _Atomic(struct kmp_team_pool_entry *) entry_list;
/* The largest sum of the capacities in use, as sampled whenever a team is created. */
static _Atomic uint32_t peak_use;

static struct kmp_team_pool_entry *get_first_entry(void)
{
    /* Acquires from add_entry. */
    return atomic_load_explicit(&entry_list, memory_order_acquire);
}

struct entry_filter {
    uint32_t min_capacity, max_capacity;
    uint32_t inherited_digest; /* 0 matches any */
};

static bool matches_filter(struct kmp_team_pool_entry *entry, struct entry_filter filter)
{
    uint32_t capacity = atomic_load_explicit(&entry->capacity, memory_order_relaxed);
    return capacity >= filter.min_capacity && capacity <= filter.max_capacity &&
           (!filter.inherited_digest ||
            filter.inherited_digest ==
                atomic_load_explicit(&entry->inherited_digest, memory_order_relaxed));
}

static bool try_claim_entry(struct kmp_team_pool_entry *entry, struct entry_filter filter)
{
    /* Acquires from kmp_team_pool_release. */
    if (!matches_filter(entry, filter) ||
        atomic_exchange_explicit(&entry->in_use, true, memory_order_acquire))
        return false;
    if (matches_filter(entry, filter))
        return true;
    kmp_team_pool_release(entry);
    return false;
}

static struct kmp_team_pool_entry *try_claim_any_entry(struct entry_filter filter)
{
    struct kmp_team_pool_entry *entry = get_first_entry();
    while (entry && (atomic_load_explicit(&entry->in_use, memory_order_relaxed) ||
                     !try_claim_entry(entry, filter)))
        entry = entry->next;
    return entry;
}

static struct kmp_team_pool_entry *add_entry(void)
{
    struct kmp_team_pool_entry *entry = kmp_heap_allocate_permanent(sizeof *entry);
    atomic_init(&entry->in_use, true);
    entry->next = atomic_load_explicit(&entry_list, memory_order_relaxed);
    /* Releases to get_first_entry. */
    while (!atomic_compare_exchange_weak_explicit(&entry_list, &entry->next, entry,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return entry;
}

/* Returns the capacity of the team that it destroyed, or 0 if no team is idle. */
static uint32_t destroy_idle_team(bool should_wait)
{
    struct kmp_team_pool_entry *entry =
        try_claim_any_entry((struct entry_filter){1, UINT32_MAX, 0});
    if (!entry)
        return 0;
    uint32_t capacity = atomic_exchange_explicit(&entry->capacity, 0, memory_order_relaxed);
    if (should_wait || !kmp_team_try_destroy_async(entry->team))
        kmp_team_destroy(entry->team);
    entry->team = nullptr;
    kmp_team_pool_release(entry);
    return capacity;
}

void kmp_team_pool_destroy_idle(void)
{
    while (destroy_idle_team(true))
        continue;
}

/* Call it before creating a team of `size` threads. The sums are estimates. */
static void trim_pool(uint32_t size)
{
    uint32_t total = size, used = size;
    for (struct kmp_team_pool_entry *entry = get_first_entry(); entry; entry = entry->next) {
        uint32_t capacity = atomic_load_explicit(&entry->capacity, memory_order_relaxed);
        total += capacity;
        used += atomic_load_explicit(&entry->in_use, memory_order_relaxed) ? capacity : 0;
    }
    uint32_t peak = atomic_load_explicit(&peak_use, memory_order_relaxed);
    if (used > peak)
        atomic_store_explicit(&peak_use, peak = used, memory_order_relaxed);
    for (uint32_t freed; total > MAX_CAPACITY_RATIO * peak && (freed = destroy_idle_team(false));)
        total -= KMP_MIN(freed, total);
}

void kmp_team_pool_grow_team(struct kmp_team *team, uint32_t size)
{
    while (kmp_team_grow(team, size) &&
           (kmp_team_wait_for_async_destroys() || destroy_idle_team(true)))
        continue;
    kmp_team_grow_or_warn(team, size);
}

/* What a thread that `self` creates would inherit. Never 0. */
static uint32_t compute_inherited_digest(const struct kmp_thread *self)
{
    uint32_t digest = kmp_hash_key(kmp_port_get_float_mode());
    /* A bound thread's workers are bound again for each region. */
    if (self->bound_place == KMP_NO_PLACE) {
        struct kmp_mask mask = kmp_port_get_mask();
        for (size_t index = 0; index < mask.word_count; index++)
            digest = kmp_hash_key((uint64_t)digest << 32 | kmp_hash_key(mask.bits[index]));
        free(mask.bits);
    }
    return KMP_MAX(digest, 1);
}

[[gnu::noinline]] static struct kmp_team *acquire_team_slow(struct kmp_thread *self, uint32_t size)
{
    uint32_t digest = compute_inherited_digest(self);
    struct kmp_team_pool_entry *entry =
        try_claim_any_entry((struct entry_filter){size, MAX_CAPACITY_RATIO * size, digest});
    if (!entry) {
        trim_pool(size);
        entry = try_claim_any_entry((struct entry_filter){});
        if (!entry)
            entry = add_entry();
        atomic_store_explicit(&entry->capacity, size, memory_order_relaxed);
        atomic_store_explicit(&entry->inherited_digest, digest, memory_order_relaxed);
        entry->team = kmp_team_create(self);
        entry->team->pool_entry = entry;
        kmp_team_pool_grow_team(entry->team, size);
        atomic_store_explicit(&entry->capacity, entry->team->capacity, memory_order_relaxed);
    }
    self->member->last_pool_entry = entry;
    struct kmp_team *team = entry->team;
    if (team->primary.thread != self) {
        team->primary.thread = team->primary.implicit_task.creator = self;
        /* The tree names the thread to notify for each member. */
        team->needs_reset = true;
    }
    return team;
}

struct kmp_team *kmp_team_pool_acquire(struct kmp_thread *self, uint32_t size)
{
    struct kmp_team_pool_entry *entry = self->member->last_pool_entry;
    if (kmp_likely(entry && try_claim_entry(entry, (struct entry_filter){
                                                       size, MAX_CAPACITY_RATIO * size, 0}))) {
        if (kmp_likely(entry->team->primary.thread == self))
            return entry->team;
        kmp_team_pool_release(entry);
    }
    return acquire_team_slow(self, size);
}

void kmp_team_pool_reset_in_child(void)
{
    kmp_team_reset_async_destroys_in_child();
    /* The entries stay in the list, in use, because members may still remember them. */
    for (struct kmp_team_pool_entry *entry = get_first_entry(); entry; entry = entry->next) {
        atomic_store_explicit(&entry->in_use, true, memory_order_relaxed);
        atomic_store_explicit(&entry->capacity, 0, memory_order_relaxed);
    }
}

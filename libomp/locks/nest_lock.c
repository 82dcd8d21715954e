#include "locks/nest_lock.h"

#include "base/heap.h"
#include "ompt/debug.h"
#include "task/task.h"

#include <stdlib.h>

/* A batch of entries belongs to one thread, and fills whole 64-byte cache lines. */
constexpr uint32_t BATCH_SIZE = 8;
constexpr int SEGMENT_COUNT = 32;

struct kmp_owner_entry {
    struct kmp_owner_record record;
    _Atomic(struct kmp_thread *) thread; /* whose free list it is on, or came from */
    struct kmp_owner_entry *next_free;
    /* If set, the entry stands for the thread's primary record, and is on no free list. */
    _Atomic bool is_primary;
};

/* Segment k has the entries numbered from 2^k to 2^(k+1) - 1. */
static _Atomic(struct kmp_owner_entry *) segments[SEGMENT_COUNT];
static _Atomic uint32_t next_number = BATCH_SIZE;

static int get_segment_index(uint32_t number)
{
    return SEGMENT_COUNT - 1 - __builtin_clz(number);
}

/* May return null for an entry that another thread is allocating. */
static struct kmp_owner_entry *find_entry(uint32_t number)
{
    int segment_index = get_segment_index(number);
    /* Acquires from allocate_entries. */
    struct kmp_owner_entry *entries =
        atomic_load_explicit(&segments[segment_index], memory_order_acquire);
    return entries ? &entries[number - (UINT32_C(1) << segment_index)] : nullptr;
}

KMP_COLD static void allocate_entries(struct kmp_thread *self)
{
    uint32_t first = atomic_fetch_add_explicit(&next_number, BATCH_SIZE, memory_order_relaxed);
    if (!find_entry(first)) {
        struct kmp_owner_entry *expected = nullptr;
        struct kmp_owner_entry *entries =
            kmp_heap_allocate_zeroed((size_t)1 << get_segment_index(first), sizeof *entries);
        if (!atomic_compare_exchange_strong_explicit(&segments[get_segment_index(first)], &expected,
                                                     entries, memory_order_release,
                                                     memory_order_relaxed))
            free(entries);
    }
    struct kmp_owner_entry *batch = find_entry(first);
    for (uint32_t index = 0; batch && index < BATCH_SIZE; index++) {
        batch[index].record.number = first + index;
        atomic_store_explicit(&batch[index].thread, self, memory_order_relaxed);
        batch[index].next_free = self->locks.free_entries;
        self->locks.free_entries = &batch[index];
    }
}

static struct kmp_owner_entry *find_current_entry(struct kmp_lock *lock)
{
    uint32_t number = atomic_load_explicit(&lock->word, memory_order_relaxed) >> KMP_LOCK_TAG_SHIFT;
    return number ? find_entry(number) : nullptr;
}

static struct kmp_thread *get_thread(const struct kmp_owner_entry *entry)
{
    return atomic_load_explicit(&entry->thread, memory_order_relaxed);
}

static struct kmp_owner_record *get_record(struct kmp_owner_entry *entry)
{
    /* Acquires from get_free_record. */
    return atomic_load_explicit(&entry->is_primary, memory_order_acquire)
               ? &get_thread(entry)->locks.primary_record
               : &entry->record;
}

static bool is_held_by_caller(struct kmp_owner_entry *entry, const struct kmp_lock *lock,
                              enum kmp_owner_kind owner_kind, const struct kmp_thread *self,
                              const void *owner)
{
    const struct kmp_owner_record *record = get_record(entry);
    return kmp_record_has_owner(record, owner) ||
           (owner_kind == KMP_OWNED_BY_TASK_OR_THREAD && get_thread(entry) == self &&
            kmp_record_get_lock(record) == lock);
}

/* Returns the record for the thread's next lock: the primary one, or that of the first free entry.
 */
static struct kmp_owner_record *get_free_record(struct kmp_thread *self)
{
    struct kmp_owner_record *primary = &self->locks.primary_record;
    bool uses_primary = !kmp_record_get_lock(primary) && !kmp_ompt_is_enabled();
    if (uses_primary && primary->number)
        return primary;
    while (!self->locks.free_entries)
        allocate_entries(self);
    struct kmp_owner_entry *entry = self->locks.free_entries;
    if (!uses_primary)
        return &entry->record;
    self->locks.free_entries = entry->next_free;
    primary->number = entry->record.number;
    /* Releases `thread` to get_record. */
    atomic_store_explicit(&entry->is_primary, true, memory_order_release);
    return primary;
}

int kmp_nest_lock_acquire_slow(struct kmp_lock *lock, enum kmp_owner_kind owner_kind,
                               bool should_wait, struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    enum kmp_mutex_kind kind = should_wait ? KMP_MUTEX_NEST_LOCK : KMP_MUTEX_TEST_NEST_LOCK;
    const void *owner =
        owner_kind == KMP_OWNED_BY_THREAD ? (const void *)self : kmp_task_get_current(self);
    KMP_IF_TOOL(kmp_ompt_on_mutex(self, KMP_MUTEX_ACQUIRE, kind, lock, 0, site));

    struct kmp_owner_entry *entry = find_current_entry(lock);
    if (entry && is_held_by_caller(entry, lock, owner_kind, self, owner)) {
        KMP_IF_TOOL(kmp_ompt_on_mutex(self, KMP_MUTEX_NESTED, kind, lock, 0, site));
        return ++get_record(entry)->nesting_count;
    }
    struct kmp_owner_record *record = get_free_record(self);
    if (should_wait) {
        KMP_IF_DEBUG(kmp_debug_check_nest_lock_wait(self, lock, site));
        KMP_RECORD_LOCK_WAIT(lock, ompt_state_wait_lock);
        /* Only a lock that was free is worth a write. */
        if (entry || !kmp_lock_try_acquire(lock, record->number))
            kmp_lock_acquire_slow(lock, record->number);
    } else if (!kmp_lock_test_and_acquire(lock, record->number)) {
        KMP_IF_TOOL(kmp_ompt_on_mutex(self, KMP_MUTEX_TEST_FAILED, kind, lock, 0, site));
        return 0;
    }
    if (record != &self->locks.primary_record)
        self->locks.free_entries = self->locks.free_entries->next_free;
    kmp_record_set_owner(record, lock, owner);
    KMP_IF_TOOL(kmp_ompt_on_mutex(self, KMP_MUTEX_ACQUIRED, kind, lock, 0, site));
    return 1;
}

void kmp_nest_lock_unset_slow(struct kmp_lock *lock, struct kmp_call_site site)
{
    struct kmp_owner_entry *entry = find_current_entry(lock);
    if (!entry || get_record(entry)->nesting_count == 1)
        KMP_IF_TOOL(kmp_ompt_on_mutex_release(kmp_find_self(), lock, site));
    if (!entry)
        return;
    struct kmp_owner_record *record = get_record(entry);
    struct kmp_thread *self = kmp_get_self();
    if (--record->nesting_count) {
        KMP_IF_TOOL(
            kmp_ompt_on_mutex(self, KMP_MUTEX_UNNESTED, KMP_MUTEX_NEST_LOCK, lock, 0, site));
        return;
    }
    if (record == &entry->record) {
        atomic_store_explicit(&entry->thread, self, memory_order_relaxed);
        entry->next_free = self->locks.free_entries;
        self->locks.free_entries = entry;
    }
    kmp_record_clear_owner(record);
    kmp_lock_release(lock);
    KMP_IF_TOOL(kmp_ompt_on_mutex(self, KMP_MUTEX_RELEASED, KMP_MUTEX_NEST_LOCK, lock, 0, site));
}

void kmp_nest_lock_init(struct kmp_lock *lock, uint32_t hint, struct kmp_call_site site)
{
    /* The lock may be held: a forked child often reinitializes its locks. */
    struct kmp_thread *self = kmp_find_self();
    struct kmp_owner_record *record = self ? &self->locks.primary_record : nullptr;
    if (record && kmp_record_get_lock(record) == lock)
        kmp_record_clear_owner(record);
    kmp_lock_reset(lock);
    KMP_IF_TOOL(
        kmp_mutex_report_init_or_destroy(KMP_MUTEX_INIT, KMP_MUTEX_NEST_LOCK, lock, hint, site));
}

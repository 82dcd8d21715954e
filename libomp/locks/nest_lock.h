/* Nestable locks in four bytes.
 *
 * While a nestable lock is held, its tag is the number of an owner record, which has the owner and
 * the nesting count. Each thread has a primary record, which the fast paths use while there is no
 * tool, and a free list of records for further locks. The table of records only grows. Only an
 * owner stores its own address in a record, and it clears the record before it unlocks. So the test
 * for ownership needs no memory ordering. */
#ifndef KMP_LOCKS_NEST_LOCK_H
#define KMP_LOCKS_NEST_LOCK_H

#include "locks/mutex.h"

enum kmp_owner_kind : uint8_t {
    KMP_OWNED_BY_TASK,
    /* As KMP_OWNED_BY_TASK, but another task of the owner's thread may set the lock instead of
     * deadlocking. Programs for LLVM's runtime set a lock both before a region and inside it. */
    KMP_OWNED_BY_TASK_OR_THREAD,
    KMP_OWNED_BY_THREAD, /* before OpenMP 3.0 */
};

KMP_INLINE bool kmp_record_has_owner(const struct kmp_owner_record *record, const void *owner)
{
    return atomic_load_explicit(&record->owner, memory_order_relaxed) == owner;
}

KMP_INLINE const struct kmp_lock *kmp_record_get_lock(const struct kmp_owner_record *record)
{
    /* Acquires from kmp_record_clear_owner, which another thread may have called. */
    return atomic_load_explicit(&record->lock, memory_order_acquire);
}

/* Call it once the lock's tag is the record's number. */
KMP_INLINE void kmp_record_set_owner(struct kmp_owner_record *record, const struct kmp_lock *lock,
                                     const void *owner)
{
    atomic_store_explicit(&record->owner, owner, memory_order_relaxed);
    atomic_store_explicit(&record->lock, lock, memory_order_relaxed);
    record->nesting_count = 1;
}

KMP_INLINE void kmp_record_clear_owner(struct kmp_owner_record *record)
{
    atomic_store_explicit(&record->owner, nullptr, memory_order_relaxed);
    /* Releases to kmp_record_get_lock. */
    atomic_store_explicit(&record->lock, nullptr, memory_order_release);
}

/* Returns the new nesting count, or 0 if the slow path must decide. The fast paths do not load the
 * lock's word, which would stall behind the atomic operation on it. */
KMP_INLINE int kmp_nest_lock_try_acquire_fast(struct kmp_lock *lock)
{
    struct kmp_thread *self = kmp_port_find_self_without_call();
    if (kmp_unlikely(!self))
        return 0;
    struct kmp_owner_record *record = &self->locks.primary_record;
    const struct kmp_lock *held_lock = kmp_record_get_lock(record);
    const void *owner = self->tasks.current;
    if (held_lock == lock) {
        if (kmp_unlikely(!kmp_record_has_owner(record, owner)))
            return 0;
        if (record->nesting_count < 1)
            unreachable(); /* saves the caller's test of the result */
        return ++record->nesting_count;
    }
    if (kmp_unlikely(held_lock || !owner || kmp_ompt_is_enabled()))
        return 0;
    uint32_t number = record->number;
    if (kmp_unlikely(!number || !kmp_lock_try_acquire(lock, number)))
        return 0;
    kmp_record_set_owner(record, lock, owner);
    return 1;
}

KMP_INLINE bool kmp_nest_lock_try_unset_fast(struct kmp_lock *lock)
{
    struct kmp_thread *self = kmp_port_find_self_without_call();
    if (kmp_unlikely(!self))
        return false;
    struct kmp_owner_record *record = &self->locks.primary_record;
    if (kmp_unlikely(kmp_record_get_lock(record) != lock))
        return false;
    if (--record->nesting_count == 0) {
        kmp_record_clear_owner(record);
        kmp_lock_release(lock);
    }
    return true;
}

/* Returns the new nesting count, or 0 if another owner holds the lock and `should_wait` is
 * false. */
int kmp_nest_lock_acquire_slow(struct kmp_lock *lock, enum kmp_owner_kind owner_kind,
                               bool should_wait, struct kmp_call_site site);
void kmp_nest_lock_unset_slow(struct kmp_lock *lock, struct kmp_call_site site);
void kmp_nest_lock_init(struct kmp_lock *lock, uint32_t hint, struct kmp_call_site site);

/* These are macros for entry points, so that only the slow path computes the call site.
 * `owner_kind` is not KMP_OWNED_BY_THREAD. */
#define KMP_NEST_LOCK_SET(lock, owner_kind)                                                        \
    (void)(kmp_nest_lock_try_acquire_fast(lock) ||                                                 \
           kmp_nest_lock_acquire_slow(lock, owner_kind, true, KMP_CALL_SITE()))
#define KMP_NEST_LOCK_TEST(lock)                                                                   \
    (kmp_nest_lock_try_acquire_fast(lock)                                                          \
         ?: kmp_nest_lock_acquire_slow(lock, KMP_OWNED_BY_TASK, false, KMP_CALL_SITE()))
#define KMP_NEST_LOCK_UNSET(lock)                                                                  \
    (kmp_nest_lock_try_unset_fast(lock) ? (void)0 : kmp_nest_lock_unset_slow(lock, KMP_CALL_SITE()))

#endif

/* The process-wide pool of inner teams, with their workers.
 *
 * Each entry holds at most one team, and belongs to the thread that set its `in_use`. Entries are
 * never freed, so a member can remember the last one that it used: a repeated inner region gets the
 * same workers for one uncontended exchange. Another thread may take an idle team and become its
 * primary thread, if the workers have the CPU mask and floating-point mode that they would inherit
 * from it. A team serves regions of at least half its capacity, and idle teams are terminated
 * before the pool would exceed twice its peak use. */
#ifndef KMP_TEAM_POOL_H
#define KMP_TEAM_POOL_H

#include "thread/registry.h"

struct kmp_team_pool_entry {
    KMP_CACHE_ALIGNED _Atomic bool in_use;
    /* These two are hints unless `in_use` is held. */
    _Atomic uint32_t capacity;         /* the team's, or 0 if there is none */
    _Atomic uint32_t inherited_digest; /* of the state that its workers inherited */
    struct kmp_team *team;
    struct kmp_team_pool_entry *next;
};

/* Returns a team whose primary thread is `self`. Its capacity is below `size` only if thread
 * creation failed. */
struct kmp_team *kmp_team_pool_acquire(struct kmp_thread *self, uint32_t size);

KMP_INLINE void kmp_team_pool_release(struct kmp_team_pool_entry *entry)
{
    KMP_ASSERT(atomic_load_explicit(&entry->in_use, memory_order_relaxed));
    /* Releases to try_claim_entry. */
    atomic_store_explicit(&entry->in_use, false, memory_order_release);
}

/* Grows any team to `size` threads. At the system's limit on threads, it terminates idle teams. */
void kmp_team_pool_grow_team(struct kmp_team *team, uint32_t size);

/* Terminates the workers of every idle team. */
void kmp_team_pool_destroy_idle(void);

/* In a forked child: discards every team, since its workers do not exist. */
void kmp_team_pool_reset_in_child(void);

#endif

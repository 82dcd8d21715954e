/* The descriptor of one kernel thread, which embeds each module's part. Descriptors are reused and
 * never freed, so a late notification or remote free is always safe. */
#ifndef KMP_THREAD_TYPES_H
#define KMP_THREAD_TYPES_H

#include "kmpc/types.h"
#include "locks/types.h"
#include "sync/wait.h"
#include "team/types.h"

struct kmp_thread {
    /* Written by the thread itself. */
    struct kmp_member *member; /* in its innermost team */
    /* See team/cache.h. */
    bool in_active_team; /* always set in a worker */
    struct kmp_team *cached_serial_teams;
    struct kmp_locks_thread locks;
    struct kmpc_thread kmpc;
    struct kmp_ompt_thread tool;
    struct kmp_task_thread tasks;
    struct kmp_debug_thread debug;

    /* Written by other threads. */
    KMP_CACHE_ALIGNED struct kmp_remote_frees remote_frees;
    _Atomic uint32_t join_state; /* enum kmp_join_state: see team/ompt_join.h */

    /* Written rarely, by any thread. */
    KMP_CACHE_ALIGNED struct kmp_eventcount eventcount;
    int32_t id; /* small, and unique among live threads */
    int32_t bound_place;
    uint32_t displayed_digest; /* of the last team for which it displayed affinity, or 0 */
    bool has_program_mask;     /* the program set its affinity mask, so the runtime never does */
    bool is_worker;
    struct kmp_team *initial_team, *outer_team;
    pthread_t handle;
    struct kmp_thread *next, *next_free;

    struct kmp_held_lock held_locks[]; /* see `debug` */
};

#endif

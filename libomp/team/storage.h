/* Creating and destroying teams, with their members and workers. */
#ifndef KMP_TEAM_STORAGE_H
#define KMP_TEAM_STORAGE_H

#include "thread/registry.h"

/* Makes zeroed memory a team of capacity 1. Allocates nothing. */
void kmp_team_init(struct kmp_team *team, struct kmp_thread *primary);
struct kmp_team *kmp_team_create(struct kmp_thread *primary);

/* Starts workers until the team's capacity is `size`. Returns 0, or the errno value of the thread
 * creation that failed. */
int kmp_team_grow(struct kmp_team *team, uint32_t size);
/* The same, with a warning at the first failure in the process. */
void kmp_team_grow_or_warn(struct kmp_team *team, uint32_t size);

/* Terminates the workers of an idle team, and frees it. */
void kmp_team_destroy(struct kmp_team *team);

/* The same on a new thread, because the workers' thread-local destructors may need a lock that the
 * caller holds. Returns false if that thread cannot be created. */
bool kmp_team_try_destroy_async(struct kmp_team *team);
/* Waits for those threads, with a timeout because the caller may hold such a lock. Returns whether
 * any was running and all have finished. */
bool kmp_team_wait_for_async_destroys(void);
void kmp_team_reset_async_destroys_in_child(void);

/* A worker's start routine. Its argument is the member. */
void *kmp_worker_run_loop(void *member);

#endif

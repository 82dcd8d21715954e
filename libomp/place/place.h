/* Thread affinity: the place list, and the binding of threads to places. */
#ifndef KMP_PLACE_PLACE_H
#define KMP_PLACE_PLACE_H

#include "settings/icvs.h"

static constexpr int32_t KMP_NO_PLACE = -1;

/* A thread's place, and its place partition: `count` places starting at `first`. */
struct kmp_placement {
    int32_t place;
    uint32_t first, count;
};

/* Returns the placement of the calling initial thread, without binding it to a place. If there are
 * no places, restricts it to the CPUs of KMP_HW_SUBSET. Builds the place list if necessary, so the
 * caller must hold no lock. */
struct kmp_placement kmp_place_get_initial(void);
/* Returns 0 if threads are unbound, or if the place list is not built yet. */
uint32_t kmp_place_get_count(void);
/* Returns the placement of thread `thread_num` in a team whose primary thread has the placement
 * `primary`. Has no side effect, and takes constant time. */
struct kmp_placement kmp_place_assign_thread(enum kmp_bind policy, struct kmp_placement primary,
                                             uint32_t team_size, uint32_t thread_num);
/* Binds the calling thread. */
void kmp_place_bind_thread(int32_t place);
/* Whether the calling thread's mask is the process's initial mask. */
bool kmp_place_has_initial_mask(void);
/* Whether KMP_AFFINITY has the modifier `reset`. */
bool kmp_place_should_reset_mask(void);
/* Restores the initial mask, only if the calling thread's mask is that of `place`. */
void kmp_place_unbind_thread(int32_t place);
/* Likewise in a forked child, unless the parent bound no thread or `place` is KMP_NO_PLACE. */
void kmp_place_unbind_child(int32_t place);

/* Sets *cpus to the place's CPU numbers, in increasing order, and returns their count. */
uint32_t kmp_place_get_cpus(int32_t place, const uint32_t **cpus);
/* Returns the place list in the syntax of OMP_PLACES. The caller frees it. */
char *kmp_place_format_list(void);

/* The values of the affinity format's fields that depend on the thread's team. */
struct kmp_position {
    int32_t team_num, num_teams, level, thread_num, num_threads, ancestor_thread_num;
};

#endif

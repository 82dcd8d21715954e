/* Work stealing: which deque a thread takes tasks from, and when.
 *
 * A task's epoch, the interval between two barriers, must be the thief's. A thief that has not yet
 * observed the end of a barrier must not run a task that was created after it. */
#ifndef KMP_TASK_STEAL_H
#define KMP_TASK_STEAL_H

#include "task/deque.h"

struct kmp_steal {
    struct kmp_task *task;     /* null if there was none */
    struct kmp_member *victim; /* null if the task's duration is of no interest */
    bool is_free;
};

/* Searches the deques that are due, at a cost that does not grow with the team. */
struct kmp_steal kmp_steal_search(struct kmp_member *thief, struct kmp_task_filter *filter);
/* Searches the deque of the next member in turn, the thief included. */
struct kmp_task *kmp_steal_from_next(struct kmp_member *thief,
                                     const struct kmp_task_filter *filter);
/* Searches every deque, before the thief blocks. Until the thief's `next_long_scan_ns`, both
 * functions examine only the oldest tasks of a long deque. */
struct kmp_task *kmp_steal_from_any(struct kmp_member *thief, const struct kmp_task_filter *filter);

/* Whether even a short task is worth stealing, as from an owner that does not use its deque. */
bool kmp_steal_is_free(const struct kmp_member *thief, const struct kmp_member *victim);
/* Whether a stolen task that ran for `duration_ns` has amortized its steal. */
bool kmp_steal_is_profitable(const struct kmp_member *thief, uint64_t duration_ns);
/* After a profit, thieves take larger batches. After a loss, they back off. */
void kmp_steal_record_profit(struct kmp_member *victim, struct kmp_task_filter *filter);
void kmp_steal_record_loss(const struct kmp_member *thief, struct kmp_member *victim,
                           struct kmp_task_filter *filter);

#endif

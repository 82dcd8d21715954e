/* Combining the partial results of a reduction in a binomial tree of thread numbers. The order
 * does not depend on where the threads run, so floating-point results are reproducible.
 *
 * A thread combines the results of its subtrees into its own, posts that to its parent, and waits
 * until the parent has read it. Members number their reductions alike. A child's `state` holds such
 * a number and one of these steps, and its number never decreases:
 *
 *   earlier number -> POSTED     the child, when its result is ready
 *   POSTED -> TAKEN -> COMBINED  the parent, around its read of the result (TAKEN only if the
 *                                child could decline)
 *   POSTED -> DECLINED           the child, when the parent is late
 *   earlier number -> DECLINED   the parent, when the child is late
 *
 * After DECLINED, the child updates the original variable itself. A `nowait` reduction declines
 * after a timeout, once every member has initialized its private copy (work/reduction.h). Any
 * reduction declines when its loop or region is cancelled, because some members may skip it.
 *
 * In a team with more threads than CPUs, the primary thread is every thread's parent, and combines
 * each subtree on behalf of its root, in the same order.
 *
 * In a small team the tree is optional, so any reduction declines after a few microseconds. */
#ifndef KMP_WORK_REDUCTION_TREE_H
#define KMP_WORK_REDUCTION_TREE_H

#include "work/reduction.h"

/* As in LLVM's runtime, so that a `nowait` reduction never waits where it does not there. */
constexpr uint32_t KMP_MAX_SMALL_REDUCTION_TEAM = 4;

/* For a member of a small team that does not take part, although others may. */
void kmp_reduction_skip_tree(struct kmp_member *member, const struct kmp_reduction *reduction);

/* Returns how many members' results the caller's partial result now includes. It is 0 if the parent
 * has taken them.  */
uint32_t kmp_reduction_combine_in_tree(struct kmp_thread *self,
                                       const struct kmp_reduction *reduction);

#endif

/* An intrusive search tree of address ranges: a treap, whose operations take logarithmic expected
 * time. A search requires that the ranges do not overlap. An empty tree is nullptr. */
#ifndef KMP_DEVICE_INTERVAL_TREE_H
#define KMP_DEVICE_INTERVAL_TREE_H

#include "base/base.h"

struct kmp_interval {
    uintptr_t start, end;
    struct kmp_interval *children[2];
};

/* Sets the bounds of `range`, and inserts it. */
void kmp_interval_insert(struct kmp_interval **root, struct kmp_interval *range, const void *start,
                         size_t size);
void kmp_interval_remove(struct kmp_interval **root, struct kmp_interval *range);
/* Returns the lowest range that overlaps [start, start + size), or nullptr. If `size` is 0, `start`
 * must be strictly inside the range. */
struct kmp_interval *kmp_interval_find(struct kmp_interval *root, const void *start, size_t size);
/* Returns the range after `previous`, or the first if that is nullptr. */
struct kmp_interval *kmp_interval_find_next(struct kmp_interval *root,
                                            const struct kmp_interval *previous);

KMP_INLINE bool kmp_interval_contains(const struct kmp_interval *range, const void *start,
                                      size_t size)
{
    return (uintptr_t)start >= range->start && (uintptr_t)start <= range->end &&
           size <= range->end - (uintptr_t)start;
}

KMP_INLINE size_t kmp_interval_get_size(const struct kmp_interval *range)
{
    return range->end - range->start;
}

#endif

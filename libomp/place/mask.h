/* Operations on struct kmp_mask, the port's set of CPUs. */
#ifndef KMP_PLACE_MASK_H
#define KMP_PLACE_MASK_H

#include "port/port.h"

/* The exclusive upper bound of CPU numbers. A macro, because a warning stringifies it. */
#define KMP_MAX_CPUS 32768

void kmp_mask_remove_cpu(struct kmp_mask *mask, uint32_t cpu);
bool kmp_mask_has_cpu(struct kmp_mask mask, uint32_t cpu);
bool kmp_mask_is_equal(struct kmp_mask left, struct kmp_mask right);
/* The number of CPUs that `mask` can represent without growing. */
uint32_t kmp_mask_get_capacity(struct kmp_mask mask);

#endif

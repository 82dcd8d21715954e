/* Applying a construct's list of items to the mapping table. The target must have its queue. */
#ifndef KMP_DEVICE_MAP_H
#define KMP_DEVICE_MAP_H

#include "device/types.h"

/* Maps the items, sets their device addresses, and enqueues the uploads. For a region, returns the
 * device address of the kernel's arguments. */
char *kmp_map_enter(struct kmp_target *target);
/* Undoes kmp_map_enter or, for KMP_TARGET_EXIT_DATA, an earlier construct's. The downloads are
 * complete on return. */
void kmp_map_exit(struct kmp_target *target);
void kmp_map_update(struct kmp_target *target);
/* For an item that is not mapped: fails if it has KMP_MAP_PRESENT. */
void kmp_map_require_optional(const struct kmp_target *target, const struct kmp_map *map);
/* Applies an item of the kind KMP_MAP_ALWAYS_POINTER. */
void kmp_map_set_always_pointer(struct kmp_target *target, struct kmp_map *map);

#endif

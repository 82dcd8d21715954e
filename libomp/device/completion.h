/* The thread that completes `nowait` regions. */
#ifndef KMP_DEVICE_COMPLETION_H
#define KMP_DEVICE_COMPLETION_H

#include "device/types.h"

/* Takes over a region whose kernel is launched, and releases its device's lock. Returns false if
 * the caller must wait for the region itself. */
bool kmp_completion_try_add(struct kmp_target *target);
/* Call it after the driver's initialization, so that the handler runs before the driver's. */
void kmp_completion_register_exit_handler(void);

#endif

/* Fatal errors of devices and mappings. */
#ifndef KMP_DEVICE_FAILURE_H
#define KMP_DEVICE_FAILURE_H

#include "base/base.h"

/* Prints the message and exits, possibly with a device's lock held. If several threads fail, only
 * the first prints. */
KMP_COLD KMP_PRINTF(1, 2) [[noreturn]] void kmp_device_fail(const char *format, ...);
bool kmp_device_has_failed(void);
/* Does not return after a failure, when the exit handlers must not use a device. */
void kmp_device_stop_if_failed(void);

#endif

/* What the tool interface knows of devices: Tutti's own, and those of LLVM's libomptarget. */
#ifndef KMP_OMPT_DEVICES_H
#define KMP_OMPT_DEVICES_H

#include "base/base.h"
#include "include/omp-tools.h"

constexpr int KMP_MAX_DEVICES = 64;

void kmp_ompt_set_device_count(int count);
/* Reports the device to the tool, and later its finalization. */
void kmp_ompt_initialize_device(int number, const char *type, ompt_device_t *device,
                                ompt_function_lookup_t lookup, const char *documentation);
/* Lets libomptarget dispatch the tool's callbacks until kmp_ompt_finalize_devices. */
void kmp_ompt_connect_library(ompt_start_tool_result_t *library);
/* Call it before the tool's finalizer. */
void kmp_ompt_finalize_devices(void);

#endif

/* Records kernels and transfers. */
#ifndef TUTTI_COLLECTOR_DEVICE_H
#define TUTTI_COLLECTOR_DEVICE_H

#include <omp-tools.h>

void register_device_callbacks(ompt_function_lookup_t lookup);

#endif

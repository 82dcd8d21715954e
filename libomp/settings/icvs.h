/* The internal control variables that each task carries. */
#ifndef KMP_SETTINGS_ICVS_H
#define KMP_SETTINGS_ICVS_H

#include "base/base.h"

static constexpr int32_t KMP_MAX_THREADS = 32768;
static constexpr int32_t KMP_MAX_ACTIVE_LEVELS = 255;

/* The values are OpenMP's. While run-sched-var is unset, the calling ABI's default applies. */
enum kmp_schedule : uint8_t { KMP_SCHEDULE_UNSET, KMP_STATIC, KMP_DYNAMIC, KMP_GUIDED, KMP_AUTO };

/* The values are OpenMP's. */
enum kmp_bind : uint8_t {
    KMP_BIND_FALSE,
    KMP_BIND_TRUE,
    KMP_BIND_PRIMARY,
    KMP_BIND_CLOSE,
    KMP_BIND_SPREAD
};

/* Every task copies this struct, so it is small. A fork compares it with memcmp, so it has no
 * padding. */
struct kmp_icvs {
    uintptr_t allocator;
    int32_t num_threads;
    int32_t chunk_size; /* 0: the schedule's default */
    int32_t default_device;
    uint16_t thread_limit; /* 0: none */
    uint8_t max_active_levels;
    enum kmp_schedule schedule : 6;
    uint8_t monotonic : 1;
    uint8_t dynamic : 1;
};

/* The three bit-fields fill one byte. */
static_assert(sizeof(struct kmp_icvs) ==
                  sizeof(uintptr_t) + 3 * sizeof(int32_t) + sizeof(uint16_t) + 2 * sizeof(uint8_t),
              "struct kmp_icvs must have no padding");

#endif

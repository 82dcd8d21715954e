#include "settings/variables.h"

#define OMP(id, kind, ...)                                                                         \
    [VAR_##id] = {.name = "OMP_" #id, .grammar = &kmp_##kind##_grammar, .flags = __VA_ARGS__}
#define EXTENSION(id, kind, ...)                                                                   \
    [VAR_##id] = {                                                                                 \
        .name = #id, .grammar = &kmp_##kind##_grammar, .flags = KMP_EXTENSION | __VA_ARGS__}

/* Each entry has a name, a grammar, flags and a default. The default is omitted if it is zero or
 * depends on other variables. */
const struct kmp_variable kmp_variables[VAR_COUNT] = {
    OMP(DYNAMIC, boolean, KMP_PER_DEVICE),
    OMP(NESTED, boolean, KMP_PER_DEVICE),
    OMP(NUM_THREADS, num_threads, KMP_PER_DEVICE),
    OMP(SCHEDULE, schedule, KMP_PER_DEVICE | KMP_UNSET_BY_DEFAULT),
    OMP(PROC_BIND, bind, KMP_PER_DEVICE | KMP_STARTUP_ONLY),
    OMP(PLACES, text, KMP_PER_DEVICE | KMP_STARTUP_ONLY),
    OMP(STACKSIZE, kibibytes, KMP_PER_DEVICE),
    OMP(WAIT_POLICY, wait, KMP_PER_DEVICE | KMP_UNSET_BY_DEFAULT),
    OMP(THREAD_LIMIT, thread_limit, KMP_PER_DEVICE | KMP_UNSET_BY_DEFAULT,
        .initial.number = UINT32_MAX),
    OMP(MAX_ACTIVE_LEVELS, nonnegative, KMP_PER_DEVICE, .initial.number = 1),
    OMP(NUM_TEAMS, positive, KMP_PER_DEVICE | KMP_UNSET_BY_DEFAULT),
    OMP(TEAMS_THREAD_LIMIT, positive, KMP_PER_DEVICE | KMP_UNSET_BY_DEFAULT),
    OMP(CANCELLATION, boolean, KMP_GLOBAL | KMP_STARTUP_ONLY),
    OMP(DEFAULT_DEVICE, default_device, KMP_GLOBAL),
    OMP(MAX_TASK_PRIORITY, nonnegative, KMP_GLOBAL | KMP_STARTUP_ONLY),
    OMP(DISPLAY_AFFINITY, boolean, KMP_GLOBAL),
    OMP(AFFINITY_FORMAT, text, KMP_PER_DEVICE | KMP_VERBATIM,
        .initial.text = KMP_DEFAULT_AFFINITY_FORMAT),
    OMP(ALLOCATOR, text, KMP_PER_DEVICE, .initial.text = "omp_default_mem_alloc"),
    OMP(TARGET_OFFLOAD, offload, KMP_GLOBAL),
    OMP(TOOL, enabled, KMP_GLOBAL | KMP_STARTUP_ONLY, .initial.number = true),
    OMP(TOOL_LIBRARIES, text, KMP_GLOBAL | KMP_UNSAFE | KMP_STARTUP_ONLY),
    OMP(TOOL_VERBOSE_INIT, text, KMP_GLOBAL | KMP_UNSAFE | KMP_STARTUP_ONLY,
        .initial.text = "disabled"),
    OMP(DEBUG, enabled, KMP_GLOBAL | KMP_EXTENSION | KMP_STARTUP_ONLY),
    OMP(DISPLAY_ENV, display, KMP_GLOBAL | KMP_EXTENSION),
    OMP(THREADS_RESERVE, reserve, KMP_PER_DEVICE | KMP_EXTENSION | KMP_STARTUP_ONLY,
        .initial.reserve.structured_count = 1),
    OMP(AVAILABLE_DEVICES, devices, KMP_GLOBAL | KMP_EXTENSION | KMP_STARTUP_ONLY,
        .initial.text = "*"),
    EXTENSION(GOMP_CPU_AFFINITY, text, KMP_STARTUP_ONLY),
    EXTENSION(GOMP_STACKSIZE, kibibytes, 0),
    EXTENSION(GOMP_SPINCOUNT, spin_count, 0, .initial.number = KMP_ADAPTIVE),
    EXTENSION(GOMP_DEBUG, boolean, KMP_UNSAFE),
    EXTENSION(GOMP_OPENACC_DIM, text, 0),
    EXTENSION(ACC_DEVICE_TYPE, text, 0),
    EXTENSION(ACC_DEVICE_NUM, nonnegative, 0),
    EXTENSION(ACC_PROFLIB, text, KMP_UNSAFE),
    EXTENSION(KMP_AFFINITY, affinity, KMP_UNSET_BY_DEFAULT | KMP_STARTUP_ONLY),
    EXTENSION(KMP_HW_SUBSET, text, KMP_STARTUP_ONLY),
    EXTENSION(KMP_BLOCKTIME, time, 0, .initial.number = KMP_ADAPTIVE),
    EXTENSION(KMP_LIBRARY, library, 0, .initial.number = KMP_LIBRARY_THROUGHPUT),
    EXTENSION(KMP_STACKSIZE, bytes, 0),
    EXTENSION(KMP_SETTINGS, boolean, 0),
    EXTENSION(KMP_WARNINGS, boolean, 0, .initial.number = true),
    EXTENSION(KMP_DUPLICATE_LIB_OK, text, 0),
};

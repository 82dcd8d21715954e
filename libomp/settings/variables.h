/* The table of environment variables, and their values. Private to the settings. */
#ifndef KMP_SETTINGS_VARIABLES_H
#define KMP_SETTINGS_VARIABLES_H

#include "settings/grammar.h"

/* In display order. The first variables are in the same order as in libgomp. */
enum kmp_variable_id : uint8_t {
    VAR_NONE,
    VAR_DYNAMIC,
    VAR_NESTED,
    VAR_NUM_THREADS,
    VAR_SCHEDULE,
    VAR_PROC_BIND,
    VAR_PLACES,
    VAR_STACKSIZE,
    VAR_WAIT_POLICY,
    VAR_THREAD_LIMIT,
    VAR_MAX_ACTIVE_LEVELS,
    VAR_NUM_TEAMS,
    VAR_TEAMS_THREAD_LIMIT,
    VAR_CANCELLATION,
    VAR_DEFAULT_DEVICE,
    VAR_MAX_TASK_PRIORITY,
    VAR_DISPLAY_AFFINITY,
    VAR_AFFINITY_FORMAT,
    VAR_ALLOCATOR,
    VAR_TARGET_OFFLOAD,
    VAR_TOOL,
    VAR_TOOL_LIBRARIES,
    VAR_TOOL_VERBOSE_INIT,
    VAR_DEBUG,
    VAR_DISPLAY_ENV,
    VAR_THREADS_RESERVE,
    VAR_AVAILABLE_DEVICES,
    VAR_GOMP_CPU_AFFINITY,
    VAR_GOMP_STACKSIZE,
    VAR_GOMP_SPINCOUNT,
    VAR_GOMP_DEBUG,
    VAR_GOMP_OPENACC_DIM,
    VAR_ACC_DEVICE_TYPE,
    VAR_ACC_DEVICE_NUM,
    VAR_ACC_PROFLIB,
    VAR_KMP_AFFINITY,
    VAR_KMP_HW_SUBSET,
    VAR_KMP_BLOCKTIME,
    VAR_KMP_LIBRARY,
    VAR_KMP_STACKSIZE,
    VAR_KMP_SETTINGS,
    VAR_KMP_WARNINGS,
    VAR_KMP_DUPLICATE_LIB_OK,
    VAR_COUNT
};

enum kmp_variable_flag : uint8_t {
    KMP_PER_DEVICE = 1,        /* takes the suffixes _ALL, _DEV and _DEV_n */
    KMP_GLOBAL = 2,            /* displayed as [all] */
    KMP_EXTENSION = 4,         /* displayed only when verbose */
    KMP_UNSAFE = 8,            /* ignored in a privileged process */
    KMP_VERBATIM = 16,         /* spaces and quotes belong to the value */
    KMP_UNSET_BY_DEFAULT = 32, /* the displayed default is a placeholder */
    KMP_STARTUP_ONLY = 64,     /* cannot change once the runtime has started */
};

struct kmp_variable {
    const char *name;
    const struct kmp_grammar *grammar;
    unsigned flags; /* of enum kmp_variable_flag */
    struct kmp_value initial;
};

/* The value of a variable that is in effect for the host. */
struct kmp_resolved_value {
    struct kmp_value value;
    enum kmp_variable_id source; /* the variable that set or implied it, or VAR_NONE */
    const char *variable_name;   /* the name of `source` as assigned, with its suffix */
};

KMP_HIDDEN extern const struct kmp_variable kmp_variables[VAR_COUNT];
KMP_HIDDEN extern struct kmp_resolved_value kmp_resolved_values[VAR_COUNT];

/* The CPU counts that limit the default team size: the affinity mask, the CPU quota and
 * KMP_HW_SUBSET. 0 means no limit. */
KMP_HIDDEN extern struct kmp_cpu_limits {
    uint32_t mask, quota, subset;
} kmp_cpu_limits;

/* Returns the minimum of kmp_cpu_limits. */
uint32_t kmp_settings_count_usable_cpus(void);
/* Computes kmp_resolved_values from the assignments, the values that they imply, and the defaults.
 */
void kmp_settings_resolve_values(void);
/* Prints a warning for each invalid assignment that has not been reported yet. */
void kmp_settings_report_invalid_values(void);
/* Prints a warning for each variable of the environment that is unknown or overridden. */
void kmp_settings_report_unused_variables(void);

#endif

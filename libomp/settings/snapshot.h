/* The process state from which the settings derive. Private to the settings. */
#ifndef KMP_SETTINGS_SNAPSHOT_H
#define KMP_SETTINGS_SNAPSHOT_H

#include "settings/settings.h"

struct kmp_snapshot_entry {
    struct kmp_snapshot_entry *next;
    char text[]; /* NAME=value */
};

struct kmp_snapshot {
    struct kmp_snapshot_entry *entries; /* that may be settings, in the order of `environ` */
    struct kmp_mask mask;
    struct kmp_locality_table localities;
    uint32_t cpu_quota;
    size_t default_stack_size;
    bool is_gnu_only; /* taken at load, in a process that uses only the GCC ABI */
};

/* The snapshot that kmp_settings_load selected. */
KMP_HIDDEN extern struct kmp_snapshot kmp_snapshot;

/* Excludes assignments, which rebuild kmp_resolved_values. */
void kmp_settings_lock_values(void);
void kmp_settings_unlock_values(void);

/* Sets kmp_snapshot: to the state at load if the process uses only the GCC ABI, and otherwise to
 * the current state. Calls no malloc, and waits for no lock. */
void kmp_settings_select_snapshot(bool has_llvm_caller);
/* Copies the current environment's entries that may be settings to permanent memory. */
struct kmp_snapshot_entry *kmp_settings_copy_environment(void);

#endif

/* The list of explicit assignments to known variables. Private to the settings. */
#ifndef KMP_SETTINGS_ENVIRONMENT_H
#define KMP_SETTINGS_ENVIRONMENT_H

#include "settings/variables.h"

/* The suffix of the variable's name: none, _ALL, _DEV or _DEV_n. */
enum kmp_scope : uint8_t { KMP_SCOPE_HOST, KMP_SCOPE_ALL, KMP_SCOPE_DEVICES, KMP_SCOPE_ONE_DEVICE };

struct kmp_assignment {
    struct kmp_assignment *next;
    enum kmp_variable_id id;
    enum kmp_scope scope;
    int32_t device;
    enum kmp_parse_status parse_status;
    bool is_reported;
    struct kmp_value value;
    const char *text;
    char name[]; /* followed by the storage of `text` */
};

/* In decreasing order of precedence. Never freed, because kmp_settings points into the entries. */
KMP_HIDDEN extern struct kmp_assignment *kmp_assignments;

/* Whether the "NAME=value" `entry` starts with KMP_. */
bool kmp_settings_is_llvm_name(const char *entry);
/* Whether the first `length` bytes of `name` are a variable's name, with an optional suffix. */
bool kmp_settings_is_known_name(const char *name, size_t length);

/* Appends the snapshot's assignments, with lower precedence than the existing ones. */
void kmp_settings_read_environment(void);
/* Parses `length` bytes of "NAME=value" and gives the assignment the highest precedence. Returns
 * nullptr if the name is unknown, the value is empty, or `is_after_load` is set and the variable is
 * KMP_STARTUP_ONLY. */
const struct kmp_assignment *kmp_settings_read_assignment(const char *entry, size_t length,
                                                          bool is_after_load);

#endif

/* Warnings about variables that have no effect: unknown names, and overridden values. */
#include "settings/environment.h"

#include "base/message.h"
#include "settings/scan.h"
#include "settings/snapshot.h"

#include <string.h>

/* Exceeds the length of every known name by more than MAX_EDIT_DISTANCE. */
static constexpr size_t MAX_NAME_LENGTH = 40;
static constexpr size_t MAX_EDIT_DISTANCE = 2;

/* The Levenshtein distance. */
static size_t compute_edit_distance(const char *name, size_t length, const char *known_name)
{
    size_t row[MAX_NAME_LENGTH + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known_name; known_name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t substitution_cost = diagonal + (name[i - 1] != *known_name);
            size_t gap_cost = KMP_MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = KMP_MIN(substitution_cost, gap_cost);
        }
    }
    return row[length];
}

/* Returns the nearest known name within MAX_EDIT_DISTANCE, or nullptr. Ignores case and non-ASCII
 * bytes. */
static const char *find_similar_name(const char *name, size_t length)
{
    char normalized[MAX_NAME_LENGTH];
    size_t normalized_length = 0, min_distance = MAX_EDIT_DISTANCE + 1;
    for (const char *c = name; c < name + length && normalized_length < sizeof normalized; c++)
        if ((signed char)*c > ' ')
            normalized[normalized_length++] = (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
    const char *nearest_name = nullptr;
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++) {
        size_t distance =
            compute_edit_distance(normalized, normalized_length, kmp_variables[id].name);
        if (distance < min_distance) {
            min_distance = distance;
            nearest_name = kmp_variables[id].name;
        }
    }
    return nearest_name;
}

/* Libraries set KMP_* variables in case they run on libomp, and other software uses the prefix
 * ACC_, so such a name is reported only if it is a likely misspelling. */
static void report_if_unknown(const char *entry)
{
    size_t length = strcspn(entry, "=");
    if (!entry[length] || kmp_scan_end(entry + length + 1) ||
        kmp_settings_is_known_name(entry, length))
        return;
    const char *similar_name = find_similar_name(entry, length);
    if (similar_name && kmp_snapshot.is_gnu_only && kmp_settings_is_llvm_name(similar_name))
        similar_name = nullptr;
    if (similar_name)
        kmp_log_warning("%.*s is not a supported variable, and has no effect; did you mean %s?",
                        (int)length, entry, similar_name);
    else if (strncmp(entry + (*entry == 'G'), "OMP_", strlen("OMP_")) == 0)
        kmp_log_warning("%.*s is not a supported variable, and has no effect", (int)length, entry);
}

static const char *find_explicit_name(enum kmp_variable_id id)
{
    return kmp_resolved_values[id].source == id ? kmp_resolved_values[id].variable_name : nullptr;
}

/* Returns the name of the variable that resolved `id`, unless `has_effect`. */
static const char *get_source_unless(bool has_effect, enum kmp_variable_id id)
{
    return has_effect ? nullptr : kmp_resolved_values[id].variable_name;
}

static const char *find_overriding_affinity_variable(enum kmp_variable_id id)
{
    if (!kmp_settings.bind.count)
        return find_explicit_name(VAR_PROC_BIND);
    if (id != VAR_PLACES && find_explicit_name(VAR_PLACES))
        return find_explicit_name(VAR_PLACES);
    return id == VAR_KMP_AFFINITY ? find_explicit_name(VAR_GOMP_CPU_AFFINITY) : nullptr;
}

/* Returns the name of the variable that prevents `assignment` from taking effect, or nullptr. */
static const char *find_overriding_variable(const struct kmp_assignment *assignment)
{
    int64_t number = assignment->value.number;
    bool is_in_effect = number == kmp_resolved_values[assignment->id].value.number;
    const struct kmp_resolved_value *spin_time = &kmp_resolved_values[VAR_KMP_BLOCKTIME];
    switch (assignment->id) {
    case VAR_NESTED:
    case VAR_STACKSIZE:
    case VAR_GOMP_STACKSIZE:
    case VAR_KMP_STACKSIZE:
        return get_source_unless(is_in_effect, assignment->id);
    case VAR_WAIT_POLICY:
        return get_source_unless(spin_time->value.number ==
                                     (number == KMP_WAIT_ACTIVE ? KMP_INFINITE : 0),
                                 VAR_KMP_BLOCKTIME);
    case VAR_GOMP_SPINCOUNT:
        return get_source_unless(spin_time->source == VAR_GOMP_SPINCOUNT ||
                                     spin_time->value.number == number,
                                 VAR_KMP_BLOCKTIME);
    case VAR_KMP_AFFINITY:
        if (number == KMP_NO_POLICY || (number == KMP_BIND_FALSE && !kmp_settings.bind.count))
            return nullptr;
        [[fallthrough]];
    case VAR_PLACES:
    case VAR_GOMP_CPU_AFFINITY:
        return find_overriding_affinity_variable(assignment->id);
    default:
        return nullptr;
    }
}

/* Whether no earlier assignment, as from kmp_set_defaults, sets the same variable. */
static bool is_first_assignment(const struct kmp_assignment *assignment)
{
    const struct kmp_assignment *first = kmp_assignments;
    while (first->id != assignment->id || first->scope != assignment->scope)
        first = first->next;
    return first == assignment;
}

void kmp_settings_report_unused_variables(void)
{
    for (const struct kmp_snapshot_entry *entry = kmp_snapshot.entries; entry; entry = entry->next)
        report_if_unknown(entry->text);
    for (const struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next) {
        if (assignment->scope != KMP_SCOPE_HOST || assignment->parse_status != KMP_VALUE_VALID ||
            !is_first_assignment(assignment))
            continue;
        const char *overriding_name = find_overriding_variable(assignment);
        if (overriding_name)
            kmp_log_warning("%s has no effect, because %s overrides it", assignment->name,
                            overriding_name);
    }
}

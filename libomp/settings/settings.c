/* Copies the resolved values to kmp_settings, which the rest of the runtime reads. */
#include "settings/environment.h"

#include "base/message.h"
#include "base/sanitizer.h"
#include "settings/scan.h"
#include "settings/snapshot.h"

#include <string.h>

struct kmp_settings kmp_settings;

/* Serializes assignments: several application threads may call kmp_set_library or kmp_set_defaults
 * at once. */
static pthread_mutex_t assignment_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_loaded;
_Atomic bool kmp_settings_has_llvm_caller;

static void publish_icv(enum kmp_variable_id id, struct kmp_icvs *icvs)
{
    const struct kmp_value *value = &kmp_resolved_values[id].value;
    if (id == VAR_DYNAMIC) {
        icvs->dynamic = value->number != 0;
    } else if (id == VAR_NUM_THREADS) {
        icvs->num_threads = (int32_t)value->number;
    } else if (id == VAR_THREAD_LIMIT) {
        icvs->thread_limit = value->number <= KMP_MAX_THREADS ? (uint16_t)value->number : 0;
    } else if (id == VAR_MAX_ACTIVE_LEVELS) {
        icvs->max_active_levels = (uint8_t)value->number;
    } else if (id == VAR_DEFAULT_DEVICE) {
        icvs->default_device = (int32_t)value->number;
    } else if (id == VAR_SCHEDULE) {
        icvs->schedule = value->schedule;
        icvs->monotonic = value->monotonic;
        icvs->chunk_size = (int32_t)value->number;
    }
}

/* The program can also change these fields through the API, so write only the one for `id`. */
static void publish_mutable_field(enum kmp_variable_id id)
{
    int64_t number = kmp_resolved_values[id].value.number;
    int32_t clamped = (int32_t)KMP_MIN(number, KMP_SPIN_FOREVER);
    if (id == VAR_STACKSIZE)
        atomic_store_explicit(&kmp_settings.stack_size_variable,
                              kmp_resolved_values[id].variable_name, memory_order_relaxed);
    if (id == VAR_STACKSIZE)
        atomic_store_explicit(&kmp_settings.stack_size, (size_t)number, memory_order_relaxed);
    else if (id == VAR_KMP_BLOCKTIME)
        atomic_store_explicit(&kmp_settings.spin_time_us, clamped, memory_order_relaxed);
    else if (id == VAR_NUM_TEAMS)
        atomic_store_explicit(&kmp_settings.num_teams, clamped, memory_order_relaxed);
    else if (id == VAR_TEAMS_THREAD_LIMIT)
        atomic_store_explicit(&kmp_settings.teams_thread_limit, clamped, memory_order_relaxed);
    else if (id == VAR_KMP_LIBRARY)
        atomic_store_explicit(&kmp_settings.library, (enum kmp_library)clamped,
                              memory_order_relaxed);
}

static int32_t get_number(enum kmp_variable_id id)
{
    return (int32_t)kmp_resolved_values[id].value.number;
}

static const char *find_explicit_text(enum kmp_variable_id id)
{
    return kmp_resolved_values[id].source == id ? kmp_resolved_values[id].value.text : nullptr;
}

static struct kmp_level_list get_bind_levels(void)
{
    static const int32_t policies[] = {KMP_BIND_FALSE, KMP_BIND_TRUE, KMP_BIND_PRIMARY,
                                       KMP_BIND_CLOSE, KMP_BIND_SPREAD};
    const struct kmp_value *bind = &kmp_resolved_values[VAR_PROC_BIND].value;
    if (bind->levels.count)
        return bind->levels;
    return (struct kmp_level_list){&policies[bind->number], bind->number != KMP_BIND_FALSE};
}

static const char *find_tool_log_destination(void)
{
    const char *cursor = kmp_resolved_values[VAR_TOOL_VERBOSE_INIT].value.text;
    bool is_enabled;
    if (kmp_scan_boolean(&cursor, &is_enabled) && kmp_scan_end(cursor))
        return is_enabled ? "stderr" : nullptr;
    return find_explicit_text(VAR_TOOL_VERBOSE_INIT);
}

static void publish_constants(void)
{
    struct kmp_settings *settings = &kmp_settings;
    settings->thread_counts = kmp_resolved_values[VAR_NUM_THREADS].value.levels;
    settings->bind = get_bind_levels();
    settings->is_bind_explicit = kmp_resolved_values[VAR_PROC_BIND].source == VAR_PROC_BIND;
    settings->is_gnu_only = kmp_snapshot.is_gnu_only;
    settings->max_task_priority = get_number(VAR_MAX_TASK_PRIORITY);
    settings->cancellation = get_number(VAR_CANCELLATION);
    settings->display_affinity = get_number(VAR_DISPLAY_AFFINITY);
    settings->tool = get_number(VAR_TOOL);
    settings->debug = get_number(VAR_GOMP_DEBUG);
    settings->is_debug_enabled = get_number(VAR_DEBUG);
    settings->target_offload = (enum kmp_offload)get_number(VAR_TARGET_OFFLOAD);
    settings->acc_device_num = get_number(VAR_ACC_DEVICE_NUM);
    settings->thread_reserve = kmp_resolved_values[VAR_THREADS_RESERVE].value.reserve;
    settings->available_devices = find_explicit_text(VAR_AVAILABLE_DEVICES);
    settings->default_device = find_explicit_text(VAR_DEFAULT_DEVICE);
    settings->places = find_explicit_text(VAR_PLACES);
    settings->cpu_affinity = find_explicit_text(VAR_GOMP_CPU_AFFINITY);
    settings->kmp_affinity = find_explicit_text(VAR_KMP_AFFINITY);
    settings->hw_subset = find_explicit_text(VAR_KMP_HW_SUBSET);
    settings->affinity_format = find_explicit_text(VAR_AFFINITY_FORMAT);
    settings->allocator = find_explicit_text(VAR_ALLOCATOR);
    settings->tool_libraries = find_explicit_text(VAR_TOOL_LIBRARIES);
    settings->tool_verbose_init = find_tool_log_destination();
    settings->acc_device_type = find_explicit_text(VAR_ACC_DEVICE_TYPE);
    settings->acc_proflib = find_explicit_text(VAR_ACC_PROFLIB);
    settings->openacc_dim = find_explicit_text(VAR_GOMP_OPENACC_DIM);
}

static void resolve_and_publish(void)
{
    kmp_settings_resolve_values();
    publish_constants();
    if (!get_number(VAR_KMP_WARNINGS))
        kmp_log_disable_warnings();
}

void kmp_settings_load(void)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    kmp_settings_lock_values();

    kmp_settings_select_snapshot(
        atomic_load_explicit(&kmp_settings_has_llvm_caller, memory_order_relaxed));
    uint32_t cpu_count = kmp_port_count_mask_cpus(kmp_snapshot.mask);
    kmp_cpu_limits = (struct kmp_cpu_limits){.mask = cpu_count, .quota = kmp_snapshot.cpu_quota};
    kmp_settings.cpu_count = cpu_count;
    kmp_settings.usable_cpu_count = kmp_settings_count_usable_cpus();

    kmp_settings_read_environment();
    resolve_and_publish();
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++) {
        publish_icv(id, &kmp_settings.icvs);
        publish_mutable_field(id);
    }
    for (const struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next)
        kmp_settings.has_abstract_names |= assignment->value.has_abstract_name;
    is_loaded = true;
    kmp_settings_unlock_values();
}

void kmp_settings_lock_values(void)
{
    (void)pthread_mutex_lock(&assignment_mutex);
}

void kmp_settings_unlock_values(void)
{
    (void)pthread_mutex_unlock(&assignment_mutex);
}

void kmp_settings_reset_in_child(void)
{
    assignment_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void kmp_settings_report_problems(void)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    kmp_settings_report_invalid_values();
    kmp_settings_lock_values();
    kmp_settings_report_unused_variables();
    kmp_settings_unlock_values();
}

struct kmp_mask kmp_settings_get_initial_mask(void)
{
    return kmp_snapshot.mask;
}

struct kmp_locality_table kmp_settings_get_localities(void)
{
    return kmp_snapshot.localities;
}

void kmp_settings_reject_variable(const char *name)
{
    kmp_settings_lock_values();
    for (struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next) {
        if (strcmp(kmp_variables[assignment->id].name, name) == 0) {
            assignment->parse_status = KMP_VALUE_INVALID;
            assignment->is_reported = true;
        }
    }
    kmp_settings_resolve_values();
    kmp_settings_unlock_values();
}

void kmp_settings_restrict_cpus(uint32_t cpu_count)
{
    kmp_settings_lock_values();
    kmp_cpu_limits.subset = cpu_count;
    kmp_settings.usable_cpu_count = kmp_settings_count_usable_cpus();
    kmp_settings_resolve_values();
    publish_icv(VAR_NUM_THREADS, &kmp_settings.icvs);
    kmp_settings_unlock_values();
}

/* Threads that are registering already point to the list of levels, so it is updated in place. */
static void parse_again(struct kmp_assignment *assignment)
{
    const struct kmp_grammar *grammar = kmp_variables[assignment->id].grammar;
    struct kmp_value value = {};
    if (grammar->parse(grammar, assignment->text, &value) != KMP_VALUE_VALID)
        return;
    assignment->value.number = value.number;
    if (value.levels.count)
        memcpy((void *)(uintptr_t)assignment->value.levels.values, value.levels.values,
               value.levels.count * sizeof *value.levels.values);
}

void kmp_settings_set_place_counts(struct kmp_place_counts counts)
{
    kmp_settings_lock_values();
    kmp_abstract_values = counts;
    for (struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next)
        if (assignment->value.has_abstract_name)
            parse_again(assignment);
    kmp_settings_resolve_values();
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++) {
        if (kmp_resolved_values[id].value.has_abstract_name) {
            publish_icv(id, &kmp_settings.icvs);
            publish_mutable_field(id);
        }
    }
    kmp_settings_unlock_values();
}

/* Publishes only the values whose source is, or was, the assigned variable. That preserves the
 * program's other changes through the API. */
static void apply_assignment(const struct kmp_assignment *assignment, struct kmp_icvs *icvs)
{
    bool was_derived[VAR_COUNT];
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++)
        was_derived[id] = kmp_resolved_values[id].source == assignment->id;
    resolve_and_publish();
    kmp_settings_report_invalid_values();
    if (assignment->parse_status == KMP_VALUE_INVALID || assignment->scope > KMP_SCOPE_ALL)
        return;
    for (enum kmp_variable_id id = VAR_NONE + 1; id < VAR_COUNT; id++) {
        if (was_derived[id] || kmp_resolved_values[id].source == assignment->id) {
            publish_icv(id, &kmp_settings.icvs);
            publish_icv(id, icvs);
            publish_mutable_field(id);
        }
    }
}

/* `icvs` is nullptr before kmp_settings_load. */
static void add_assignments(const char *assignments, struct kmp_icvs *icvs)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    for (const char *entry = assignments; entry && *entry;) {
        size_t length = strcspn(entry, "|");
        const struct kmp_assignment *assignment =
            kmp_settings_read_assignment(entry, length, icvs != nullptr);
        if (assignment && icvs)
            apply_assignment(assignment, icvs);
        entry += length + (entry[length] != '\0');
    }
}

void kmp_settings_enable_llvm_abi_slow(void)
{
    if (atomic_exchange_explicit(&kmp_settings_has_llvm_caller, true, memory_order_relaxed))
        return;
    /* The mutex's owner may be waiting for stderr, which the caller may have locked. */
    if (is_loaded && !kmp_snapshot.is_gnu_only)
        return;
    kmp_settings_lock_values();
    struct kmp_icvs unused_icvs;
    if (kmp_snapshot.is_gnu_only)
        for (const struct kmp_snapshot_entry *entry = kmp_settings_copy_environment(); entry;
             entry = entry->next)
            if (kmp_settings_is_llvm_name(entry->text))
                add_assignments(entry->text, &unused_icvs);
    kmp_settings_unlock_values();
}

bool kmp_settings_preset(const char *assignments)
{
    kmp_settings_lock_values();
    bool is_before_load = !is_loaded;
    if (is_before_load)
        add_assignments(assignments, nullptr);
    kmp_settings_unlock_values();
    return is_before_load;
}

void kmp_settings_apply(const char *assignments, struct kmp_icvs *icvs)
{
    kmp_settings_lock_values();
    add_assignments(assignments, icvs);
    kmp_settings_unlock_values();
}

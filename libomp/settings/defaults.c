/* Resolves each variable's value for the host: explicit, implied by another variable, or the
 * default. The rules run in order, and the first that sets a variable takes precedence. */
#include "settings/environment.h"

#include "settings/snapshot.h"

struct kmp_resolved_value kmp_resolved_values[VAR_COUNT];
struct kmp_cpu_limits kmp_cpu_limits;

/* Converts GOMP_SPINCOUNT to a time: the assumed rate of libgomp's spin loop. */
static constexpr uint64_t SPINS_PER_MICROSECOND = 100;

static bool is_set(enum kmp_variable_id id)
{
    return kmp_resolved_values[id].source != VAR_NONE;
}

static int64_t get_number(enum kmp_variable_id id)
{
    return kmp_resolved_values[id].value.number;
}

/* If `cause` is set and `effect` is not, sets `effect` to `value`. */
static void imply_value(enum kmp_variable_id cause, enum kmp_variable_id effect, int64_t value)
{
    if (is_set(cause) && !is_set(effect)) {
        kmp_resolved_values[effect] = kmp_resolved_values[cause];
        kmp_resolved_values[effect].value = (struct kmp_value){.number = value};
    }
}

static void resolve_explicit_values(enum kmp_scope scope)
{
    for (const struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next)
        if (assignment->scope == scope && assignment->parse_status != KMP_VALUE_INVALID &&
            !is_set(assignment->id))
            kmp_resolved_values[assignment->id] =
                (struct kmp_resolved_value){assignment->value, assignment->id, assignment->name};
}

/* The scopes are in increasing order of precedence. */
static int32_t get_device_number(enum kmp_variable_id id, int device)
{
    const struct kmp_assignment *best = nullptr;
    for (const struct kmp_assignment *assignment = kmp_assignments; assignment;
         assignment = assignment->next)
        if (assignment->id == id && assignment->parse_status != KMP_VALUE_INVALID &&
            assignment->scope > (best ? best->scope : KMP_SCOPE_HOST) &&
            (assignment->scope != KMP_SCOPE_ONE_DEVICE || assignment->device == device))
            best = assignment;
    return best ? (int32_t)best->value.number : 0;
}

void kmp_settings_get_device_values(int device, int32_t *num_teams, int32_t *teams_thread_limit)
{
    *num_teams = get_device_number(VAR_NUM_TEAMS, device);
    *teams_thread_limit = get_device_number(VAR_TEAMS_THREAD_LIMIT, device);
}

uint32_t kmp_settings_count_usable_cpus(void)
{
    uint32_t cpu_count = kmp_cpu_limits.mask;
    if (kmp_cpu_limits.quota)
        cpu_count = KMP_MIN(cpu_count, kmp_cpu_limits.quota);
    if (kmp_cpu_limits.subset)
        cpu_count = KMP_MIN(cpu_count, kmp_cpu_limits.subset);
    return cpu_count;
}

static void resolve_team_sizes(void)
{
    if (get_number(VAR_KMP_LIBRARY) == KMP_LIBRARY_SERIAL) {
        imply_value(VAR_KMP_LIBRARY, VAR_NUM_THREADS, 1);
        imply_value(VAR_KMP_LIBRARY, VAR_MAX_ACTIVE_LEVELS, 0);
    }
    if (!is_set(VAR_NUM_THREADS))
        kmp_resolved_values[VAR_NUM_THREADS].value.number =
            KMP_MIN(kmp_settings_count_usable_cpus(), KMP_MAX_THREADS);

    imply_value(VAR_NESTED, VAR_MAX_ACTIVE_LEVELS,
                get_number(VAR_NESTED) ? KMP_MAX_ACTIVE_LEVELS : 1);
    if (kmp_resolved_values[VAR_NUM_THREADS].value.levels.count > 1)
        imply_value(VAR_NUM_THREADS, VAR_MAX_ACTIVE_LEVELS, KMP_MAX_ACTIVE_LEVELS);
    if (kmp_resolved_values[VAR_PROC_BIND].value.levels.count > 1)
        imply_value(VAR_PROC_BIND, VAR_MAX_ACTIVE_LEVELS, KMP_MAX_ACTIVE_LEVELS);

    struct kmp_resolved_value *max_levels = &kmp_resolved_values[VAR_MAX_ACTIVE_LEVELS];
    max_levels->value.number = KMP_MIN(max_levels->value.number, KMP_MAX_ACTIVE_LEVELS);
    kmp_resolved_values[VAR_NESTED] = *max_levels;
    kmp_resolved_values[VAR_NESTED].value.number = max_levels->value.number > 1;
}

static void resolve_binding(void)
{
    imply_value(VAR_PLACES, VAR_PROC_BIND, KMP_BIND_TRUE);
    imply_value(VAR_GOMP_CPU_AFFINITY, VAR_PROC_BIND, KMP_BIND_TRUE);
    if (get_number(VAR_KMP_AFFINITY) != KMP_NO_POLICY)
        imply_value(VAR_KMP_AFFINITY, VAR_PROC_BIND, get_number(VAR_KMP_AFFINITY));
}

/* libgomp and libomp give the three variables different precedence. The maximum is sufficient for
 * programs written for either. */
static void resolve_stack_size(void)
{
    static const enum kmp_variable_id stack_variables[] = {VAR_STACKSIZE, VAR_GOMP_STACKSIZE,
                                                           VAR_KMP_STACKSIZE};
    struct kmp_resolved_value maximum = {.source = VAR_NONE};
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(stack_variables); i++)
        if (get_number(stack_variables[i]) > maximum.value.number)
            maximum = kmp_resolved_values[stack_variables[i]];
    if (maximum.source == VAR_NONE)
        maximum.value.number = (int64_t)kmp_snapshot.default_stack_size;
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(stack_variables); i++)
        kmp_resolved_values[stack_variables[i]] = maximum;
}

/* Reduces the wait variables to KMP_BLOCKTIME, the only one that the wait policy reads. */
static void resolve_wait_policy(void)
{
    if (get_number(VAR_KMP_LIBRARY) == KMP_LIBRARY_TURNAROUND)
        imply_value(VAR_KMP_LIBRARY, VAR_WAIT_POLICY, KMP_WAIT_ACTIVE);
    imply_value(VAR_WAIT_POLICY, VAR_GOMP_SPINCOUNT,
                get_number(VAR_WAIT_POLICY) == KMP_WAIT_ACTIVE ? KMP_INFINITE : 0);
    int64_t spin_count = get_number(VAR_GOMP_SPINCOUNT);
    imply_value(VAR_GOMP_SPINCOUNT, VAR_KMP_BLOCKTIME,
                spin_count == KMP_INFINITE
                    ? KMP_INFINITE
                    : (int64_t)kmp_divide_up((uint64_t)spin_count, SPINS_PER_MICROSECOND));
}

static void resolve_default_device(void)
{
    bool needs_device =
        get_number(VAR_TARGET_OFFLOAD) == KMP_OFFLOAD_MANDATORY && !kmp_settings_has_libomptarget();
    if (needs_device)
        imply_value(VAR_TARGET_OFFLOAD, VAR_DEFAULT_DEVICE, KMP_INVALID_DEFAULT_DEVICE);
    if (get_number(VAR_DEFAULT_DEVICE) == KMP_UNSPECIFIED_DEVICE)
        kmp_resolved_values[VAR_DEFAULT_DEVICE].value.number =
            needs_device ? KMP_INVALID_DEFAULT_DEVICE : 0;
}

void kmp_settings_resolve_values(void)
{
    for (enum kmp_variable_id id = VAR_NONE; id < VAR_COUNT; id++)
        kmp_resolved_values[id] = (struct kmp_resolved_value){.value = kmp_variables[id].initial};
    resolve_explicit_values(KMP_SCOPE_HOST);
    resolve_explicit_values(KMP_SCOPE_ALL);

    resolve_team_sizes();
    resolve_binding();
    resolve_stack_size();
    resolve_wait_policy();
    resolve_default_device();
}

/* Finds each row's source line and caller, and the construct that each barrier ends. */
#include "profile/profile.h"
#include "runtime-name.h"
#include "support.h"

#include <inttypes.h>

static void locate_row(struct row *row, struct symbols *symbols)
{
    if (row->construct == CONSTRUCT_CALLER) {
        /* The runtime calls the body of a region, which may contain a nested region. */
        if (!is_runtime_name(row->module))
            row->source.function = find_caller_name(symbols, row->offset, nullptr);
        return;
    }
    const struct row *region = find_region(row);
    /* The loop of a combined construct may have the address of its region. */
    enum construct construct = row->parent && row->parent->construct == CONSTRUCT_KERNEL
                                   ? CONSTRUCT_KERNEL
                                   : row->construct;
    bool is_combined = row->construct != CONSTRUCT_JOIN && region &&
                       region->offset == row->offset &&
                       !compare_strings(region->module, row->module);
    row->source = find_source(symbols, row->offset, is_combined ? CONSTRUCT_PARALLEL : construct);
    if (is_region(row) && row->source.file)
        row->source.caller = find_caller_name(symbols, row->offset, row->source.function);
}

static void read_debug_information(struct profile *profile)
{
    sort_rows(profile, compare_by_address);
    struct symbols *symbols = nullptr;
    const char *module = nullptr;
    for (size_t i = 0; i < profile->row_count; i++) {
        struct row *row = profile->rows[i];
        /* The debug information of a file that was replaced during the run does not match. */
        if (!row->module || row->fingerprint == 0 ||
            row->fingerprint != get_file_fingerprint(row->module))
            continue;
        if (compare_strings(module, row->module) != 0) {
            close_symbols(symbols);
            symbols = open_symbols(row->module);
            module = row->module;
        }
        if (symbols)
            locate_row(row, symbols);
    }
    close_symbols(symbols);
}

/* Unless the region's function was inlined into its caller, the stack shows the caller. */
static void set_region_caller(struct row *region)
{
    const struct row *caller = region->parent;
    if (region->source.caller || !caller || !caller->module || is_runtime_name(caller->module))
        return;
    region->source.caller =
        caller->source.function
            ? copy_string(caller->source.function)
            : format_string("%s+0x%" PRIx64, get_base_name(caller->module), caller->offset);
}

/* Makes merge_rows add the barrier `row` to `target`, which has counted its own executions. */
static void attribute_barrier(struct row *row, const struct row *target)
{
    row->construct = target->construct;
    free(row->module);
    row->module = copy_string(target->module);
    row->fingerprint = target->fingerprint;
    row->offset = target->offset;
    free_source(&row->source);
    row->source = copy_source(&target->source);
    row->metrics[METRIC_CALL_COUNT] = row->metrics[METRIC_TIME] = 0;
}

/* GCC inlines a static loop, so the barrier at its end stands for it. */
static void convert_to_loop(struct row *row)
{
    row->construct = CONSTRUCT_LOOP;
    row->metrics[METRIC_TIME] = row->metrics[METRIC_PHASE_TIME];
}

static void resolve_barrier(struct row *row)
{
    if (row->parent && row->parent->construct == CONSTRUCT_SINGLE &&
        !row->parent->source.has_nowait)
        attribute_barrier(row, row->parent);
    else if (row->source.is_barrier_implied)
        convert_to_loop(row);
}

/* Whether the loop at which `join` is located has a row already, and therefore its own barrier. */
static bool has_loop_row(const struct profile *profile, const struct row *join)
{
    for (size_t i = 0; i < profile->row_count; i++) {
        const struct row *row = profile->rows[i];
        if (row->construct == CONSTRUCT_LOOP && row->source.line == join->source.line &&
            row->offset != join->offset && find_region(row->parent) == find_region(join->parent))
            return true;
    }
    return false;
}

static void resolve_join(const struct profile *profile, struct row *row)
{
    const struct row *region = find_region(row);
    if (row->source.is_barrier_implied && !has_loop_row(profile, row)) {
        convert_to_loop(row);
    } else if (row->parent && row->parent != region &&
               (row->parent->construct == CONSTRUCT_SINGLE ||
                row->parent->source.is_barrier_implied)) {
        attribute_barrier(row, row->parent);
    } else {
        /* The region has counted the phase's work and waits. */
        uint64_t cost = row->metrics[METRIC_IMBALANCE_COST];
        memset(row->metrics, 0, sizeof row->metrics);
        row->metrics[METRIC_IMBALANCE_COST] = cost;
        if (region)
            attribute_barrier(row, region);
        else
            row->construct = CONSTRUCT_PARALLEL;
    }
}

/* A wait for the tasks of a critical path is attributed to those tasks. */
static void discount_task_wait(struct row *row, const struct row *region)
{
    double explained_share = (double)region->metrics[METRIC_EXPLAINED_WAIT] /
                             (double)(region->metrics[METRIC_TASK_WAIT] + 1);
    row->metrics[METRIC_EXPLAINED_WAIT] =
        (uint64_t)(explained_share * (double)row->metrics[METRIC_TASK_WAIT]);
}

void locate_rows(struct profile *profile)
{
    read_debug_information(profile);
    for (size_t i = 0; i < profile->row_count; i++)
        if (is_region(profile->rows[i]))
            set_region_caller(profile->rows[i]);
    for (size_t i = 0; i < profile->row_count; i++) {
        struct row *row = profile->rows[i];
        const struct row *region = find_region(row);
        bool is_worksharing =
            row->construct >= CONSTRUCT_LOOP && row->construct <= CONSTRUCT_BARRIER;
        if (region && (is_worksharing || row->construct == CONSTRUCT_JOIN))
            row->source.caller = copy_string(region->source.caller);
        if (region && row != region)
            discount_task_wait(row, region);
    }
    for (size_t i = 0; i < profile->row_count; i++)
        if (profile->rows[i]->construct == CONSTRUCT_BARRIER)
            resolve_barrier(profile->rows[i]);
    for (size_t i = 0; i < profile->row_count; i++)
        if (profile->rows[i]->construct == CONSTRUCT_JOIN)
            resolve_join(profile, profile->rows[i]);
}

/* Compares the regions of runs with different thread counts. */
#include "profile/profile.h"
#include "support.h"

static double get_ratio(uint64_t dividend, uint64_t divisor)
{
    return dividend && divisor ? (double)dividend / (double)divisor : -1;
}

double get_speedup(const struct row *row, size_t index)
{
    return get_ratio(row->scaling[0].time, row->scaling[index].time);
}

double get_work_inflation(const struct row *row, size_t index)
{
    return get_ratio(row->scaling[index].cpu_time, row->scaling[0].cpu_time);
}

/* The rows of `run` are still in the order of compare_by_line. */
static struct scaling_point find_scaling_point(const struct profile *run, const struct row *row)
{
    struct row **found = run->row_count ? bsearch(&row, run->rows, run->row_count,
                                                  sizeof(struct row *), compare_by_line)
                                        : nullptr;
    const uint64_t *metrics = found ? (*found)->merged_into->metrics : nullptr;
    if (!metrics || !metrics[METRIC_CALL_COUNT])
        return (struct scaling_point){};
    return (struct scaling_point){metrics[METRIC_TIME], metrics[METRIC_CPU_TIME],
                                  (metrics[METRIC_TEAM_SIZE] + metrics[METRIC_CALL_COUNT] / 2) /
                                      metrics[METRIC_CALL_COUNT]};
}

/* Returns the CPU time that the threads' interference adds to the region. */
static uint64_t get_inflation_cost(const struct row *region, size_t last)
{
    /* Less than this is within the variation between runs. */
    constexpr double MIN_INFLATION = 1.5;
    const struct scaling_point *points = region->scaling;
    if (points[last].team_size <= points[0].team_size ||
        get_work_inflation(region, last) < MIN_INFLATION)
        return 0;
    return points[last].cpu_time - points[0].cpu_time;
}

void compare_runs(struct profile *runs, const uint32_t *thread_counts, size_t run_count)
{
    struct profile *profile = &runs[run_count - 1];
    profile->sweep_runs = check_allocation(calloc(run_count, sizeof *profile->sweep_runs));
    profile->sweep_run_count = run_count;
    for (size_t run = 0; run < run_count; run++)
        profile->sweep_runs[run] = (struct sweep_run){thread_counts[run], runs[run].elapsed};
    for (size_t i = 0; i < profile->row_count; i++) {
        struct row *row = profile->rows[i];
        if (row->construct != CONSTRUCT_PARALLEL || row->merged_into != row)
            continue;
        row->scaling = check_allocation(calloc(run_count, sizeof *row->scaling));
        for (size_t run = 0; run < run_count; run++)
            row->scaling[run] = find_scaling_point(&runs[run], row);
        row->inflation_cost = get_inflation_cost(row, run_count - 1);
    }
    /* Scheduling overhead inflates work too, but has a more specific finding. */
    for (size_t i = 0; i < profile->row_count; i++) {
        const struct row *row = profile->rows[i]->merged_into;
        struct row *region = find_region(profile->rows[i]);
        if (row && region && is_too_small(row))
            region->merged_into->inflation_cost = 0;
    }
}

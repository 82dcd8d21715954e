/* The causes of lost time: for each, its cost at a row, the measurement, and what to change. */
#include "profile/profile.h"
#include "runtime-name.h"
#include "support.h"
#include "text.h"

#include <inttypes.h>

enum cause : uint8_t {
    CAUSE_IMBALANCE,
    CAUSE_SINGLE,
    CAUSE_CONTENTION,
    CAUSE_SMALL_REGIONS,
    CAUSE_SMALL_TASKS,
    CAUSE_SMALL_CHUNKS,
    CAUSE_TASK_CREATION,
    CAUSE_TASK_WAIT,
    CAUSE_DEPENDENCE_CHAIN,
    CAUSE_SHARED_CPU,
    CAUSE_SERIAL,
    CAUSE_REDUNDANT_TRANSFER,
    CAUSE_WORK_INFLATION,
    CAUSE_COUNT
};

static const struct {
    const char *kind;
    const char *advice;
} causes[CAUSE_COUNT] = {
    [CAUSE_IMBALANCE] = {"imbalance", "Divide the work evenly; for a loop, try schedule(dynamic)."},
    [CAUSE_SINGLE] = {"single",
                      "Parallelize the block, or add nowait if the next code does not need it."},
    [CAUSE_CONTENTION] = {"contention",
                          "Hold it for less time, or accumulate per thread, as reduction does."},
    [CAUSE_SMALL_REGIONS] =
        {"small_regions", "Move the region out of its loop, or add an if clause for small inputs."},
    [CAUSE_SMALL_TASKS] = {"small_tasks",
                           "Give each task more work: use a cutoff, or taskloop with grainsize."},
    [CAUSE_SMALL_CHUNKS] =
        {"small_chunks", "Increase the chunk size, or use schedule(static) or schedule(guided)."},
    [CAUSE_TASK_CREATION] =
        {"task_creation", "Create the tasks on several threads, or create fewer and larger ones."},
    [CAUSE_TASK_WAIT] = {"task_wait",
                         "Split the longest task, or replace the wait by depend clauses."},
    [CAUSE_DEPENDENCE_CHAIN] =
        {"dependence_chain", "Remove unnecessary dependences, or shorten the tasks on the path."},
    [CAUSE_SHARED_CPU] =
        {"shared_cpu",
         "Use one thread per CPU: check OMP_NUM_THREADS, OMP_PLACES and the launcher's binding."},
    [CAUSE_SERIAL] = {"serial", "Parallelize or shorten this code, or overlap it with a region."},
    [CAUSE_REDUNDANT_TRANSFER] =
        {"redundant_transfer",
         "Keep the data on the device with target data, or map it in one direction."},
    [CAUSE_WORK_INFLATION] =
        {"work_inflation",
         "Pad per-thread data to a cache line, replace atomics by reduction, or read less memory."},
};

bool is_too_small(const struct row *row)
{
    constexpr uint64_t MIN_SMALL_COUNT = 100;
    constexpr uint64_t MIN_SMALL_TO_LARGE_RATIO = 3;
    uint64_t small_count = row->metrics[METRIC_SMALL_COUNT];
    return small_count >= MIN_SMALL_COUNT &&
           small_count >= MIN_SMALL_TO_LARGE_RATIO * row->metrics[METRIC_LARGE_COUNT];
}

struct costs {
    uint64_t by_cause[CAUSE_COUNT];
};

static struct costs get_costs(const struct row *row)
{
    const uint64_t *metrics = row->metrics;
    uint64_t idle_time = metrics[METRIC_IMBALANCE_COST];
    uint64_t small_cost = is_too_small(row) ? metrics[METRIC_SMALL_COST] : 0;
    struct costs result = {};
    uint64_t *costs = result.by_cause;
    switch (row->construct) {
    case CONSTRUCT_PARALLEL:
        costs[small_cost ? CAUSE_SMALL_REGIONS : CAUSE_IMBALANCE] = idle_time + small_cost;
        costs[CAUSE_SHARED_CPU] = metrics[METRIC_SHARING_COST];
        costs[CAUSE_WORK_INFLATION] = row->inflation_cost;
        break;
    case CONSTRUCT_TASK:
        costs[small_cost ? CAUSE_SMALL_TASKS : CAUSE_TASK_CREATION] = idle_time + small_cost;
        costs[CAUSE_DEPENDENCE_CHAIN] = metrics[METRIC_PATH_COST];
        break;
    case CONSTRUCT_TASKWAIT:
    case CONSTRUCT_TASKGROUP:
        /* Short waits are task switching overhead, so they are not attributed to this construct. */
        if (metrics[METRIC_TASK_WAIT] >= metrics[METRIC_CALL_COUNT] * SMALL_TASK_THRESHOLD_NS)
            costs[CAUSE_TASK_WAIT] =
                subtract_or_zero(metrics[METRIC_TASK_WAIT], metrics[METRIC_EXPLAINED_WAIT]);
        break;
    case CONSTRUCT_UPLOAD:
    case CONSTRUCT_DOWNLOAD:
        costs[CAUSE_REDUNDANT_TRANSFER] = metrics[METRIC_REDUNDANT_TIME];
        break;
    case CONSTRUCT_SINGLE:
        costs[CAUSE_SINGLE] = idle_time;
        break;
    case CONSTRUCT_SERIAL:
        costs[CAUSE_SERIAL] = idle_time;
        break;
    default:
        costs[CAUSE_IMBALANCE] = idle_time;
        costs[CAUSE_SMALL_CHUNKS] = small_cost;
        costs[CAUSE_CONTENTION] = metrics[METRIC_LOCK_WAIT];
    }
    return result;
}

uint64_t get_lost_time(const struct row *row)
{
    struct costs costs = get_costs(row);
    uint64_t sum = 0;
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        sum += costs.by_cause[i];
    return sum;
}

char *describe_functions(const struct row *row)
{
    constexpr size_t MAX_FUNCTION_COUNT = 3;
    char *text = nullptr;
    for (size_t i = 0; i < row->function_count && i < MAX_FUNCTION_COUNT; i++) {
        const struct sampled_function *function = &row->functions[i];
        char *longer = format_string(
            "%s%s%s %s", text ? text : "", text ? ", " : "",
            function->name ? function->name : get_base_name(function->module),
            format_percentage((double)function->sample_count / (double)row->sample_count).text);
        free(text);
        text = longer;
    }
    return text;
}

static char *describe_serial_time(const struct profile *profile, const struct row *row)
{
    uint64_t time = row->metrics[METRIC_TIME];
    /* Fewer samples, or shorter gaps, do not support a conclusion. */
    constexpr uint64_t MIN_GAP_NS = 10 * SAMPLE_PERIOD_NS;
    bool is_blocked = !profile->sampling_error && !profile->has_partial_samples &&
                      time >= row->metrics[METRIC_CALL_COUNT] * MIN_GAP_NS &&
                      2 * row->sample_count * SAMPLE_PERIOD_NS < time;
    char *gap = describe_gap(row);
    char *text = format_string("%s of the run is serial, %s%s",
                               format_percentage((double)time / (double)profile->elapsed).text, gap,
                               is_blocked ? ", mostly blocked, preempted or in system calls" : "");
    free(gap);
    return text;
}

static uint64_t divide_rounded(uint64_t dividend, uint64_t divisor)
{
    return divisor ? (dividend + divisor / 2) / divisor : 0;
}

static char *describe_measurement(const struct profile *profile, const struct row *row,
                                  enum cause cause)
{
    const uint64_t *metrics = row->metrics;
    uint64_t call_count = metrics[METRIC_CALL_COUNT];
    uint64_t small_count = metrics[METRIC_SMALL_COUNT];
    struct cell small_work =
        format_duration(divide_rounded(metrics[METRIC_SMALL_WORK], small_count));
    uint64_t cpu_count = divide_rounded(metrics[METRIC_SHARING_CPUS], metrics[METRIC_SHARING_COST]);
    switch (cause) {
    case CAUSE_IMBALANCE:
        if (get_imbalance(row) < 0)
            return copy_string("threads were waiting at the barrier when the program ended");
        return format_string("load imbalance: the busiest thread works %.1f times the mean",
                             1 / (1 - get_imbalance(row)));
    case CAUSE_SINGLE:
        return copy_string("the team waits for the thread that executes single");
    case CAUSE_CONTENTION:
        return format_string("contended %s: %" PRIu64 " acquisition%s, held for %s in all",
                             get_construct_name(row->construct), call_count,
                             get_plural_suffix(call_count),
                             format_duration(metrics[METRIC_TIME]).text);
    case CAUSE_SMALL_REGIONS:
        return format_string("%" PRIu64
                             " regions too small to amortize the overhead: %s of work per thread",
                             small_count, small_work.text);
    case CAUSE_SMALL_TASKS:
        return format_string("%" PRIu64 " tasks too small to amortize the overhead: %s each",
                             small_count, small_work.text);
    case CAUSE_SMALL_CHUNKS:
        return format_string("%" PRIu64 " chunks too small to amortize the overhead: %s each",
                             small_count, small_work.text);
    case CAUSE_TASK_CREATION:
        return copy_string("one thread creates too few tasks per second to occupy the team");
    case CAUSE_TASK_WAIT:
        return format_string("%" PRIu64 " wait%s for tasks, with no other task to execute",
                             call_count, get_plural_suffix(call_count));
    case CAUSE_DEPENDENCE_CHAIN:
        return format_string("dependence chain: %" PRIu64 " of these %" PRIu64
                             " tasks are on the critical path, for %s",
                             metrics[METRIC_PATH_COUNT], call_count,
                             format_duration(metrics[METRIC_PATH_TIME]).text);
    case CAUSE_SHARED_CPU:
        return format_string("threads share a CPU: %" PRIu64 " threads ran on %" PRIu64 " CPU%s",
                             divide_rounded(metrics[METRIC_TEAM_SIZE], call_count), cpu_count,
                             get_plural_suffix(cpu_count));
    case CAUSE_REDUNDANT_TRANSFER:
        return format_string("%" PRIu64 " of %" PRIu64
                             " transfers repeat the bytes of the previous transfer of their data",
                             metrics[METRIC_REDUNDANT_COUNT], call_count);
    case CAUSE_SERIAL:
        return describe_serial_time(profile, row);
    default:
        return format_string(
            "work inflation: %" PRIu64 " threads use %.1f times the CPU time of %" PRIu64
            ", as with false sharing",
            row->scaling[profile->sweep_run_count - 1].team_size,
            get_work_inflation(row, profile->sweep_run_count - 1), row->scaling[0].team_size);
    }
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    int order = COMPARE(b->lost_time, a->lost_time);
    return order ? order : COMPARE(a->row_index, b->row_index);
}

void list_findings(struct profile *profile)
{
    /* A finding costs at least 1% of the threads' total time. */
    uint64_t threshold = profile->elapsed * profile->max_thread_count / 100;
    for (size_t i = 0; i < profile->ranked_count; i++) {
        struct costs costs = get_costs(profile->rows[i]);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            if (costs.by_cause[cause] <= threshold)
                continue;
            profile->findings =
                grow_array(profile->findings, profile->finding_count, sizeof *profile->findings);
            profile->findings[profile->finding_count++] = (struct finding){
                causes[cause].kind, i, costs.by_cause[cause],
                describe_measurement(profile, profile->rows[i], cause), causes[cause].advice};
        }
    }
    if (profile->finding_count)
        qsort(profile->findings, profile->finding_count, sizeof *profile->findings,
              compare_findings);
}

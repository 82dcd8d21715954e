/* Finds the cause of the idle time in each phase. A thread that becomes idle in a barrier writes a
 * report to its own slot. When the barrier completes, the primary thread reads all reports. The
 * barrier orders the writes before the reads, so every access is relaxed. Phases alternate between
 * a slot's two reports, because no thread can be two phases ahead of the primary thread. Teams and
 * slots are reused and never freed, so a late write is safe. */
#include "collector/team.h"

#include "collector/system.h"

#include <string.h>

/* A thread is a producer in a phase if it creates at least MIN_PRODUCER_TASK_COUNT tasks, with less
 * than MAX_PRODUCER_PERIOD_NS of work per task. */
constexpr uint64_t MAX_PRODUCER_PERIOD_NS = 10'000;
constexpr uint64_t MIN_PRODUCER_TASK_COUNT = 16;

/* Threads are grouped by their CPU number modulo this. */
constexpr unsigned CPU_TABLE_SIZE = 1024;

struct report {
    _Atomic uint64_t phase;
    _Atomic uint64_t work;
    _Atomic uint64_t cpu_time;
    _Atomic uint64_t task_wait;
    _Atomic uint64_t idle_start;        /* minus earlier idle time in this barrier */
    _Atomic(const void *) task_address; /* of its last task, if the thread is a producer */
    _Atomic int cpu;
    _Atomic bool is_single_executor;
    _Atomic bool has_path;
};

struct report_slot {
    alignas(CACHE_LINE_SIZE) struct report reports[2];
    /* The longest path that ends with one of the thread's tasks. Valid if `has_path`. */
    struct path paths[2];
};

/* Only the primary thread writes a team. All threads read the first cache line, so it is written
 * only when a value changes. */
struct team {
    alignas(CACHE_LINE_SIZE) const void *address;
    const void *caller;
    struct report_slot *slots;
    unsigned slot_count;

    alignas(CACHE_LINE_SIZE) unsigned size;
    uint64_t start;
    uint64_t work;
    uint64_t attributed_cost; /* of its phases */
    struct site *site;
    bool outermost;      /* this team is counted in the team clock */
    struct team *next;   /* the enclosing team, or the next in the free list */
    uint64_t *cpu_loads; /* CPU_TABLE_SIZE entries, which are 0 outside read_reports */
};

static void *allocate_cache_aligned(size_t size)
{
    void *memory = aligned_alloc(CACHE_LINE_SIZE, size);
    return memory ? memset(memory, 0, size) : nullptr;
}

static bool reserve_slots(struct team *team, unsigned count)
{
    /* The requested team size may far exceed the runtime's maximum. */
    constexpr unsigned MAX_SLOT_COUNT = 32768;
    count = count < MAX_SLOT_COUNT ? count : MAX_SLOT_COUNT;
    if (count <= team->slot_count)
        return true;
    team->slot_count = count > 2 * team->slot_count ? count : 2 * team->slot_count;
    team->slots = allocate_cache_aligned(team->slot_count * sizeof *team->slots);
    if (!team->cpu_loads)
        team->cpu_loads = calloc(CPU_TABLE_SIZE, sizeof *team->cpu_loads);
    return team->slots && team->cpu_loads;
}

static struct site *find_team_site(struct thread *thread, enum construct construct,
                                   const struct team *team)
{
    struct recorder *recorder = &thread->recorder;
    if (!team)
        return find_site(recorder, construct, nullptr, nullptr);
    return find_site(recorder, construct, team->address,
                     find_site(recorder, CONSTRUCT_CALLER, team->caller, nullptr));
}

struct team *begin_team(struct thread *primary, enum construct construct, const void *address,
                        const void *frame, unsigned max_size)
{
    struct team *team =
        primary->free_teams ? primary->free_teams : allocate_cache_aligned(sizeof *team);
    if (!team || !reserve_slots(team, max_size)) {
        free(team);
        disable_current_thread();
        return nullptr;
    }
    primary->free_teams = team->next;
    team->next = primary->team;
    primary->team = team;
    if (team->address != address)
        team->address = address;
    const void *caller = find_caller(&primary->callers, &primary->recorder, address, frame);
    if (team->caller != caller)
        team->caller = caller;
    team->size = 1;
    team->outermost = false;
    team->work = team->attributed_cost = 0;
    team->site = find_team_site(primary, construct, team);
    team->site->metrics[METRIC_CALL_COUNT]++;
    team->start = update_thread_time(primary);
    return team;
}

void end_team(struct thread *primary)
{
    struct team *team = primary->team;
    if (!team)
        return; /* the region began in the parent process */
    /* If `work` is nonzero, the last event was the end of the final barrier: reuse its time. */
    uint64_t now = team->work ? primary->last_event_time : update_thread_time(primary);
    team->site->metrics[METRIC_TIME] += now - team->start;
    team->site->metrics[METRIC_TEAM_SIZE] += team->size;
    if (team->work)
        count_execution(team->site, team->work / team->size, SMALL_REGION_THRESHOLD_NS,
                        subtract_or_zero(team->size * (now - team->start), team->attributed_cost));
    if (team->outermost) {
        primary->recorder.record->region_start = 0;
        update_team_clock(primary->recorder.run, get_gap_after(&primary->recorder, team->site),
                          now);
    }
    primary->team = team->next;
    team->next = primary->free_teams;
    primary->free_teams = team;
}

static bool is_in_active_region(const struct thread *thread)
{
    for (const struct member *member = thread->member; member->region; member--)
        if (member->size > 1)
            return true;
    return false;
}

static void activate_team(struct thread *primary, struct team *team, unsigned size)
{
    struct record *record = primary->recorder.record;
    team->size = size;
    team->outermost = !is_in_active_region(primary);
    if (team->outermost) {
        update_team_clock(primary->recorder.run, NO_GAP, team->start);
        record->region_site = get_site_index(&primary->recorder, team->site);
        record->region_start = team->start;
    }
}

void join_team(struct thread *thread, struct team *team, unsigned index, unsigned size)
{
    bool is_primary = team && team == thread->team;
    struct member member = {.index = index, .size = size};
    member.region = is_primary ? team->site : find_team_site(thread, CONSTRUCT_PARALLEL, team);
    if (team && size > 1 && size <= team->slot_count)
        member.slots = team->slots;
    if (is_primary && size > 1)
        activate_team(thread, team, size);
    member.phase_start = size > 1 ? update_thread_time(thread) : thread->last_event_time;
    member.phase_start_cpu_time = read_cpu_clock(thread, member.phase_start);
    if (push_member(thread, &member))
        push_frame(thread, (struct frame){FRAME_IMPLICIT_TASK, member.region, nullptr,
                                          member.phase_start, 0});
}

static void measure_work(struct thread *thread, uint64_t now)
{
    struct member *member = thread->member;
    uint64_t work = subtract_or_zero(now - member->phase_start,
                                     member->barrier_wait + member->lock_wait + member->task_wait);
    member->work_time = work;
    member->cpu_time = measure_cpu_time(thread, work, member->phase_start_cpu_time, now);
}

static void count_work(struct thread *thread)
{
    const struct member *member = thread->member;
    member->region->metrics[METRIC_THREAD_WORK] += member->work_time;
    member->region->metrics[METRIC_CPU_TIME] += member->cpu_time;
    thread->recorder.record->barrier_wait += member->barrier_wait;
}

void leave_team(struct thread *thread)
{
    if (!thread->member->region)
        return;
    bool is_serial = thread->member->size == 1;
    uint64_t now = thread->recorder.tracing || is_serial ? update_thread_time(thread) : 0;
    if (is_serial) {
        measure_work(thread, now);
        count_work(thread);
    }
    while (thread->frame->kind != FRAME_IMPLICIT_TASK)
        pop_frame(thread, now);
    thread->member--;
    pop_frame(thread, now);
}

static struct report *get_report(const struct member *member, unsigned index)
{
    return &member->slots[index].reports[member->phase % 2];
}

static struct path *get_path(const struct member *member, unsigned index)
{
    return &member->slots[index].paths[member->phase % 2];
}

void report_path(struct thread *thread, const struct path *path)
{
    struct member *member = thread->member;
    if (!member->slots)
        return;
    struct path *longest = get_path(member, member->index);
    if (!member->has_path || path->time > longest->time)
        *longest = *path;
    member->has_path = true;
}

void report_idle(struct thread *thread, uint64_t now)
{
    const struct member *member = thread->member;
    struct report *report = get_report(member, member->index);
    measure_work(thread, now);
    bool is_producer = member->created_task_count >= MIN_PRODUCER_TASK_COUNT &&
                       member->work_time < member->created_task_count * MAX_PRODUCER_PERIOD_NS;
    int cpu = thread->recorder.record->last_cpu = get_current_cpu();
    store_relaxed(&report->phase, member->phase);
    store_relaxed(&report->work, member->work_time);
    store_relaxed(&report->cpu_time, member->cpu_time);
    store_relaxed(&report->task_wait, member->task_wait);
    store_relaxed(&report->idle_start, now - member->barrier_wait);
    atomic_store_explicit(&report->task_address, is_producer ? member->last_task_address : nullptr,
                          memory_order_relaxed);
    atomic_store_explicit(&report->cpu, cpu, memory_order_relaxed);
    atomic_store_explicit(&report->is_single_executor, member->is_single_executor,
                          memory_order_relaxed);
    atomic_store_explicit(&report->has_path, member->has_path, memory_order_relaxed);
}

struct statistic {
    uint64_t sum;
    uint64_t max;
};

/* The reports of one phase. */
struct summary {
    uint64_t report_count;
    struct statistic work;
    struct statistic cpu_time;
    uint64_t max_cpu_load; /* the CPU time of all threads on one CPU */
    uint64_t cpu_count;
    uint64_t barrier_wait;
    uint64_t task_wait;
    const struct report *busiest;
    const struct path *path; /* the longest, or nullptr */
};

static void add_value(struct statistic *statistic, uint64_t value)
{
    statistic->sum += value;
    statistic->max = value > statistic->max ? value : statistic->max;
}

/* Returns the load of the CPU that thread `index` ran on last. */
static uint64_t *get_cpu_load(const struct team *team, const struct member *member, unsigned index)
{
    int cpu = atomic_load_explicit(&get_report(member, index)->cpu, memory_order_relaxed);
    return &team->cpu_loads[(cpu < 0 ? index : (unsigned)cpu) % CPU_TABLE_SIZE];
}

static struct summary read_reports(const struct team *team, const struct member *member,
                                   uint64_t now)
{
    struct summary summary = {.busiest = get_report(member, 0)};
    for (unsigned i = 0; i < member->size; i++) {
        const struct report *report = get_report(member, i);
        uint64_t idle_start = load_relaxed(&report->idle_start);
        if (idle_start < team->start || load_relaxed(&report->phase) != member->phase)
            continue; /* after a cancellation, threads may skip barriers */
        summary.report_count++;
        if (load_relaxed(&report->work) > summary.work.max)
            summary.busiest = report;
        add_value(&summary.work, load_relaxed(&report->work));
        add_value(&summary.cpu_time, load_relaxed(&report->cpu_time));
        summary.barrier_wait += subtract_or_zero(now, idle_start);
        summary.task_wait += load_relaxed(&report->task_wait);
        *get_cpu_load(team, member, i) += load_relaxed(&report->cpu_time);
        if (atomic_load_explicit(&report->has_path, memory_order_relaxed) &&
            (!summary.path || get_path(member, i)->time > summary.path->time))
            summary.path = get_path(member, i);
    }
    for (unsigned i = 0; i < member->size; i++) {
        uint64_t *load = get_cpu_load(team, member, i);
        summary.cpu_count += *load > 0;
        summary.max_cpu_load = *load > summary.max_cpu_load ? *load : summary.max_cpu_load;
        *load = 0;
    }
    return summary;
}

/* Returns the cost of threads that ran on one CPU, unless they were mostly blocked. If they
 * determined the phase's length, their work includes the time in which they were preempted, so it
 * is replaced by their CPU time. */
static uint64_t attribute_cpu_sharing(struct site *region, struct summary *summary)
{
    if (summary->max_cpu_load == summary->cpu_time.max ||
        8 * summary->max_cpu_load < summary->work.max)
        return 0;
    uint64_t cost =
        summary->report_count * subtract_or_zero(summary->max_cpu_load, summary->cpu_time.max);
    region->metrics[METRIC_SHARING_COST] += cost;
    region->metrics[METRIC_SHARING_CPUS] += cost * summary->cpu_count;
    if (2 * summary->max_cpu_load >= summary->work.max)
        summary->work = summary->cpu_time;
    return cost;
}

/* If the critical path takes at least half of the phase, divides the idle time among its tasks, and
 * returns it. */
static uint64_t attribute_path(struct thread *primary, const struct summary *summary,
                               uint64_t phase_time)
{
    const struct path *path = summary->path;
    if (!path || path->task_count < 2 || 2 * path->time < phase_time)
        return 0;
    uint64_t cost = summary->barrier_wait + summary->task_wait;
    primary->member->region->metrics[METRIC_EXPLAINED_WAIT] += summary->task_wait;
    for (const struct path_part *part = path->parts;
         part < path->parts + MAX_PATH_PART_COUNT && part->task_count; part++) {
        uint64_t *metrics = find_region_site(primary, CONSTRUCT_TASK, part->address)->metrics;
        metrics[METRIC_PATH_COUNT] += part->task_count;
        metrics[METRIC_PATH_TIME] += part->time;
        metrics[METRIC_PATH_COST] +=
            (uint64_t)((double)cost * (double)part->time / (double)path->time);
    }
    return cost;
}

static void add_balance(struct site *site, const struct summary *summary, uint64_t phase_time)
{
    site->metrics[METRIC_WORK] += summary->work.sum;
    site->metrics[METRIC_PEAK_WORK] += summary->report_count * summary->work.max;
    site->metrics[METRIC_BARRIER_WAIT] += summary->barrier_wait;
    site->metrics[METRIC_PHASE_TIME] += phase_time;
}

/* GCC omits the barrier of a region's last worksharing construct, so the final barrier gets a site
 * from which the command can tell whether it ends such a construct. */
static struct site *find_join_site(struct thread *primary, const struct summary *summary)
{
    const struct member *member = primary->member;
    bool may_end_work = member->work && (member->work->construct != CONSTRUCT_SINGLE ||
                                         atomic_load_explicit(&summary->busiest->is_single_executor,
                                                              memory_order_relaxed));
    struct site *site = find_site(&primary->recorder, CONSTRUCT_JOIN, primary->team->address,
                                  may_end_work ? member->work : member->region);
    site->metrics[METRIC_CALL_COUNT]++;
    return site;
}

static void attribute_phase(struct thread *primary, struct site *site, uint64_t now)
{
    const struct member *member = primary->member;
    struct team *team = primary->team;
    uint64_t phase_time = now - member->phase_start;
    struct summary summary = read_reports(team, member, now);
    team->work += summary.work.sum;
    uint64_t path_cost = attribute_path(primary, &summary, phase_time);
    team->attributed_cost +=
        path_cost ? path_cost : attribute_cpu_sharing(member->region, &summary);
    if (site == member->region)
        site = find_join_site(primary, &summary);
    add_balance(member->region, &summary, phase_time);
    add_balance(site, &summary, phase_time);
    if (path_cost)
        return;
    /* If the busiest thread is a producer, the task creation rate caused the imbalance. */
    const void *task_address =
        atomic_load_explicit(&summary.busiest->task_address, memory_order_relaxed);
    if (task_address)
        site = find_region_site(primary, CONSTRUCT_TASK, task_address);
    /* A wait for tasks is attributed to the construct that waited. */
    uint64_t cost = subtract_or_zero(summary.report_count * summary.work.max,
                                     summary.work.sum + summary.task_wait);
    site->metrics[METRIC_IMBALANCE_COST] += cost;
    team->attributed_cost += cost;
}

void end_phase(struct thread *thread, struct site *site, uint64_t now)
{
    struct member *member = thread->member;
    count_work(thread);
    if (thread->team && thread->team->slots == member->slots)
        attribute_phase(thread, site, now);
    if (site != member->region)
        member->phase_start_cpu_time = read_cpu_clock(thread, now);
    member->phase++;
    member->phase_start = now;
    member->barrier_wait = member->lock_wait = member->task_wait = member->created_task_count = 0;
    member->work = nullptr;
    member->is_single_executor = member->has_path = false;
}

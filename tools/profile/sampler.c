#include "profile/sampler.h"

#include "support.h"

#ifdef __linux__

#include <linux/perf_event.h>
#include <search.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

/* Enough for the mappings of a large program and the samples of one collection period. */
constexpr size_t RING_SIZE_BYTES = 128 * 1024;

struct mapping {
    uint64_t start, size, file_offset;
    const struct sampled_module *module;
};

struct process {
    uint32_t id;
    struct mapping *mappings; /* a later one hides an earlier one */
    size_t mapping_count;
};

struct sampler {
    struct perf_event_mmap_page **rings; /* one per CPU, as an inherited event requires */
    int *timers;                         /* the sampling event of each ring */
    size_t ring_count;
    uint64_t last_transition; /* at the last read_samples */
    unsigned dense_period_count;
    bool is_paused, has_paused;
    struct process *processes;
    size_t process_count;
    struct sampled_module **modules;
    size_t module_count;
    void *sample_tree;
    struct sample **samples;
    size_t sample_count;
};

/* The records that the attributes in start_sampler select. Each ends with its time. */
union perf_record {
    struct perf_event_header header;
    struct {
        struct perf_event_header header;
        uint64_t address;
        uint32_t process, thread;
    } sample;
    struct {
        struct perf_event_header header;
        uint32_t process, thread;
        uint64_t start, size, file_offset; /* followed by the path */
    } map;
    struct {
        struct perf_event_header header;
        uint32_t process, parent, thread;
    } task;
};

static size_t get_ring_mapping_size(void)
{
    return RING_SIZE_BYTES + (size_t)sysconf(_SC_PAGESIZE);
}

/* Opens the event that reports mappings and processes if `is_timer` is false. */
static int open_event(int cpu, bool is_timer)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = is_timer ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .disabled = true,
        .inherit = true,
        .enable_on_exec = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .mmap = !is_timer,
        .task = !is_timer,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC};
    return (int)syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno value. The mapping keeps the ring's event open. */
static int add_ring(struct sampler *sampler, int cpu)
{
    int file = open_event(cpu, false);
    if (file < 0)
        return errno;
    void *ring = map_and_close(dup(file), get_ring_mapping_size());
    int timer = ring ? open_event(cpu, true) : -1;
    int error = timer < 0 || ioctl(timer, PERF_EVENT_IOC_SET_OUTPUT, file) != 0 ? errno : 0;
    close(file);
    if (error) {
        if (timer >= 0)
            close(timer);
        if (ring)
            munmap(ring, get_ring_mapping_size());
        return error;
    }
    sampler->timers = grow_array(sampler->timers, sampler->ring_count, sizeof timer);
    sampler->timers[sampler->ring_count] = timer;
    sampler->rings = grow_array(sampler->rings, sampler->ring_count, sizeof ring);
    sampler->rings[sampler->ring_count++] = ring;
    return 0;
}

/* The kernel reprograms the timer at each context switch, which slows a program with short regions
 * (Tesseract in tools/profile-overhead). Such a program is sampled in only some periods. */
static void select_duty_cycle(struct sampler *sampler, const struct run_state *run)
{
    constexpr uint64_t MIN_DENSE_TRANSITION_COUNT = 500;
    constexpr unsigned DENSE_PERIODS_PER_SAMPLED_PERIOD = 8;
    uint64_t transition = load_relaxed(&run->last_transition);
    bool is_dense = transition - sampler->last_transition >= MIN_DENSE_TRANSITION_COUNT;
    bool is_paused = is_dense && ++sampler->dense_period_count % DENSE_PERIODS_PER_SAMPLED_PERIOD;
    for (size_t i = 0; i < sampler->ring_count && is_paused != sampler->is_paused; i++)
        ioctl(sampler->timers[i], is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
    sampler->last_transition = transition;
    sampler->is_paused = is_paused;
    sampler->has_paused |= is_paused;
}

struct sampler *start_sampler(struct profile *profile)
{
    /* Leaves file descriptors for the program's start and for the records. */
    constexpr long RESERVED_FILE_COUNT = 64;
    struct sampler *sampler = check_allocation(calloc(1, sizeof *sampler));
    int error = EMFILE;
    /* An offline CPU has no events. */
    for (long cpu = 0;
         cpu < sysconf(_SC_NPROCESSORS_CONF) && cpu < sysconf(_SC_OPEN_MAX) - RESERVED_FILE_COUNT;
         cpu++)
        error = add_ring(sampler, (int)cpu);
    profile->sampling_error = sampler->ring_count ? 0 : error;
    return sampler;
}

static struct process *intern_process(struct sampler *sampler, uint32_t id)
{
    for (size_t i = sampler->process_count; i-- > 0;)
        if (sampler->processes[i].id == id)
            return &sampler->processes[i];
    sampler->processes =
        grow_array(sampler->processes, sampler->process_count, sizeof *sampler->processes);
    sampler->processes[sampler->process_count] = (struct process){.id = id};
    return &sampler->processes[sampler->process_count++];
}

static const struct sampled_module *intern_module(struct sampler *sampler, const char *path)
{
    uint64_t fingerprint = get_file_fingerprint(path);
    for (size_t i = 0; i < sampler->module_count; i++)
        if (sampler->modules[i]->fingerprint == fingerprint &&
            strcmp(sampler->modules[i]->path, path) == 0)
            return sampler->modules[i];
    struct sampled_module *module = check_allocation(malloc(sizeof *module));
    *module = (struct sampled_module){copy_string(path), fingerprint};
    sampler->modules = grow_array(sampler->modules, sampler->module_count, sizeof module);
    return sampler->modules[sampler->module_count++] = module;
}

static void add_mapping(struct process *process, struct mapping mapping)
{
    process->mappings = grow_array(process->mappings, process->mapping_count, sizeof mapping);
    process->mappings[process->mapping_count++] = mapping;
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    int order = COMPARE(a->file_offset, b->file_offset);
    order = order ? order : COMPARE(a->gap, b->gap);
    return order ? order : COMPARE((uintptr_t)a->module, (uintptr_t)b->module);
}

/* Returns NO_GAP if a region was active at `time`, or if the ring no longer reaches that far. */
static uint16_t find_gap(const struct run_state *run, uint64_t time)
{
    uint64_t end = load_relaxed(&run->last_transition) + 1;
    /* The program may be overwriting the oldest entries. */
    uint64_t oldest = subtract_or_zero(end, TRANSITION_CAPACITY - TRANSITION_CAPACITY / 8);
    uint64_t first_later = oldest;
    while (first_later < end) {
        uint64_t middle = first_later + (end - first_later) / 2;
        if (get_time_since(read_transition(run, middle), time) >= 0)
            first_later = middle + 1;
        else
            end = middle;
    }
    return first_later > oldest ? get_transition_gap(read_transition(run, first_later - 1))
                                : NO_GAP;
}

static uint64_t get_record_time(const union perf_record *record)
{
    uint64_t time;
    memcpy(&time, (const char *)record + record->header.size - sizeof time, sizeof time);
    return time;
}

static void count_sample(struct sampler *sampler, const struct run_state *run,
                         const union perf_record *record)
{
    struct sample key = {.gap = find_gap(run, get_record_time(record))};
    if (key.gap >= MAX_GAP_COUNT)
        return;
    /* The other threads of the process are workers that wait for the next region. */
    const struct gap *gap = &run->gaps[key.gap];
    if ((int32_t)record->sample.process ==
            atomic_load_explicit(&gap->process, memory_order_relaxed) &&
        (int32_t)record->sample.thread != atomic_load_explicit(&gap->thread, memory_order_relaxed))
        return;
    const struct process *process = intern_process(sampler, record->sample.process);
    for (size_t i = process->mapping_count; !key.module && i-- > 0;) {
        const struct mapping *mapping = &process->mappings[i];
        if (record->sample.address - mapping->start < mapping->size) {
            key.module = mapping->module;
            key.file_offset = record->sample.address - mapping->start + mapping->file_offset;
        }
    }
    if (!key.module)
        return;
    struct sample **found = tfind(&key, &sampler->sample_tree, compare_samples);
    if (!found) {
        struct sample *sample = check_allocation(malloc(sizeof *sample));
        *sample = key;
        found = check_allocation(tsearch(sample, &sampler->sample_tree, compare_samples));
        sampler->samples = grow_array(sampler->samples, sampler->sample_count, sizeof sample);
        sampler->samples[sampler->sample_count++] = sample;
    }
    (*found)->count++;
}

static void process_record(struct sampler *sampler, const struct run_state *run,
                           const union perf_record *record)
{
    if (record->header.type == PERF_RECORD_SAMPLE) {
        count_sample(sampler, run, record);
    } else if (record->header.type == PERF_RECORD_MMAP) {
        const char *path = (const char *)record + sizeof record->map;
        add_mapping(intern_process(sampler, record->map.process),
                    (struct mapping){record->map.start, record->map.size, record->map.file_offset,
                                     intern_module(sampler, path)});
    } else if (record->header.type == PERF_RECORD_FORK &&
               record->task.process != record->task.parent) {
        struct process parent = *intern_process(sampler, record->task.parent);
        struct process *child = intern_process(sampler, record->task.process);
        for (size_t i = 0; i < parent.mapping_count; i++)
            add_mapping(child, parent.mappings[i]);
    } else if (record->header.type == PERF_RECORD_EXIT &&
               record->task.process == record->task.thread) {
        struct process *process = intern_process(sampler, record->task.process);
        free(process->mappings);
        *process = sampler->processes[--sampler->process_count];
    }
}

static int compare_record_times(const void *left, const void *right)
{
    return COMPARE(get_record_time(*(union perf_record *const *)left),
                   get_record_time(*(union perf_record *const *)right));
}

/* Returns a copy of the record at `position`, which may wrap around the end of the ring. */
static union perf_record *copy_record(const struct perf_event_mmap_page *ring, uint64_t position)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t size = ((const struct perf_event_header *)(data + position % RING_SIZE_BYTES))->size;
    char *copy = check_allocation(calloc(1, size + sizeof(union perf_record)));
    for (size_t i = 0; i < size; i++)
        copy[i] = data[(position + i) % RING_SIZE_BYTES];
    return (union perf_record *)copy;
}

void read_samples(struct sampler *sampler, const struct run_state *run)
{
    select_duty_cycle(sampler, run);
    union perf_record **records = nullptr;
    size_t record_count = 0;
    for (size_t i = 0; i < sampler->ring_count; i++) {
        struct perf_event_mmap_page *ring = sampler->rings[i];
        /* This acquire and the release below pair with the kernel's accesses. */
        uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t position = ring->data_tail; position < head;) {
            records = grow_array(records, record_count, sizeof *records);
            records[record_count] = copy_record(ring, position);
            position += records[record_count++]->header.size;
        }
        __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
    }
    if (record_count)
        qsort(records, record_count, sizeof *records, compare_record_times);
    for (size_t i = 0; i < record_count; i++) {
        process_record(sampler, run, records[i]);
        free(records[i]);
    }
    free(records);
}

void finish_sampler(struct sampler *sampler, struct profile *profile)
{
    struct sample *samples = check_allocation(calloc(sampler->sample_count + 1, sizeof *samples));
    for (size_t i = 0; i < sampler->sample_count; i++)
        samples[i] = *sampler->samples[i];
    add_samples(profile, samples, sampler->sample_count);
    free(samples);
    tdestroy(sampler->sample_tree, free);
    profile->has_partial_samples = sampler->has_paused;
    for (size_t i = 0; i < sampler->ring_count; i++) {
        close(sampler->timers[i]);
        munmap(sampler->rings[i], get_ring_mapping_size());
    }
    free(sampler->timers);
    for (size_t i = 0; i < sampler->process_count; i++)
        free(sampler->processes[i].mappings);
    for (size_t i = 0; i < sampler->module_count; i++) {
        free(sampler->modules[i]->path);
        free(sampler->modules[i]);
    }
    free(sampler->rings);
    free(sampler->processes);
    free(sampler->modules);
    free(sampler->samples);
    free(sampler);
}

#else

struct sampler *start_sampler(struct profile *profile)
{
    profile->sampling_error = ENOSYS;
    return nullptr;
}

void read_samples(struct sampler *, const struct run_state *)
{
}

void finish_sampler(struct sampler *, struct profile *)
{
}

#endif

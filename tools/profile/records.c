/* Reads the threads' records into the profile. A faulty program may have corrupted them, so every
 * index is bounded before use. */
#include "profile/profile.h"
#include "support.h"

#include <dirent.h>
#include <search.h>
#include <signal.h>
#include <string.h>

static int compare_addresses(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    if (a->offset != b->offset)
        return COMPARE(a->offset, b->offset);
    if (a->construct != b->construct)
        return COMPARE(a->construct, b->construct);
    if (a->parent != b->parent)
        return COMPARE((uintptr_t)a->parent, (uintptr_t)b->parent);
    if (a->fingerprint != b->fingerprint)
        return COMPARE(a->fingerprint, b->fingerprint);
    return compare_strings(a->module, b->module);
}

static struct row *intern_row(struct profile *profile, struct row key)
{
    struct row **found = tfind(&key, &profile->rows_by_address, compare_addresses);
    if (found)
        return *found;
    struct row *row = check_allocation(malloc(sizeof *row));
    *row = key;
    row->module = copy_string(key.module);
    check_allocation(tsearch(row, &profile->rows_by_address, compare_addresses));
    profile->rows = grow_array(profile->rows, profile->row_count, sizeof(struct row *));
    profile->rows[profile->row_count++] = row;
    return row;
}

/* A record that is being read. */
struct reader {
    struct profile *profile;
    struct record *record;
    struct run_state *run;
    struct track *track;
    uint32_t site_count;
    struct row *rows[MAX_SITE_COUNT]; /* by site */
};

/* Creates the row of a site and of its ancestors on demand. */
// NOLINTNEXTLINE(misc-no-recursion): a parent has a lower index
static struct row *get_site_row(struct reader *reader, uint32_t index)
{
    index = index < reader->site_count ? index : 0;
    if (reader->rows[index])
        return reader->rows[index];
    struct record *record = reader->record;
    const struct site *site = &record->sites[index];
    struct row key = {.construct = site->construct % CONSTRUCT_COUNT, .offset = site->offset};
    if (site->module > 0 && site->module < MAX_MODULE_COUNT) {
        key.module = record->paths + record->modules[site->module].path % PATH_BUFFER_SIZE;
        key.fingerprint = record->modules[site->module].fingerprint;
    }
    if (site->parent >= CONSTRUCT_COUNT && site->parent < index)
        key.parent = get_site_row(reader, site->parent);
    return reader->rows[index] = intern_row(reader->profile, key);
}

static void add_event(struct track *track, struct event event)
{
    track->events = grow_array(track->events, track->event_count, sizeof event);
    track->events[track->event_count++] = event;
}

static void add_spans(struct reader *reader)
{
    /* Chunk numbers must decrease, so the loop terminates. */
    uint32_t bound = reader->run->chunk_capacity + 1;
    for (uint32_t number = reader->record->last_chunk; number > 0 && number < bound;) {
        const struct chunk *chunk = &reader->run->chunks[number - 1];
        for (uint32_t i = 0; i < chunk->count && i < SPANS_PER_CHUNK; i++) {
            const struct span *span = &chunk->spans[i];
            add_event(reader->track,
                      (struct event){span->start, span->end, get_site_row(reader, span->site),
                                     span->activity});
        }
        bound = number;
        number = chunk->previous;
    }
}

static void add_site(struct reader *reader, uint32_t index)
{
    const struct site *site = &reader->record->sites[index];
    struct track *track = reader->track;
    struct row *row = get_site_row(reader, index);
    add_metrics(row, site->metrics);
    if (is_region(row)) {
        add_thread_work(row, track->number, site->metrics[METRIC_THREAD_WORK]);
        track->work += site->metrics[METRIC_THREAD_WORK];
        track->cpu_time += site->metrics[METRIC_CPU_TIME];
    } else {
        track->lock_wait += site->metrics[METRIC_LOCK_WAIT];
        track->task_wait += site->metrics[METRIC_TASK_WAIT];
    }
    if (site->gap >= FIRST_SITE_GAP && site->gap < MAX_GAP_COUNT)
        reader->profile->gap_rows[site->gap] =
            intern_row(reader->profile, (struct row){.construct = CONSTRUCT_SERIAL, .parent = row});
}

/* Completes the region and the wait of a thread whose process was killed, or called exit. */
static void close_open_intervals(struct reader *reader)
{
    const struct profile *profile = reader->profile;
    struct record *record = reader->record;
    uint64_t end = profile->elapsed ? profile->start + profile->elapsed : get_time_ns();
    if (record->region_start) {
        record->sites[record->region_site % reader->site_count].metrics[METRIC_TIME] +=
            subtract_or_zero(end, record->region_start);
        update_team_clock(reader->run, GAP_OVERFLOW, end);
    }
    const struct open_wait *wait = &record->wait;
    if (!wait->start || wait->start >= end || wait->metric >= METRIC_COUNT)
        return;
    struct site *site = &record->sites[wait->site % reader->site_count];
    site->metrics[wait->metric] += end - wait->start;
    if (wait->region_site && wait->region_site != wait->site)
        record->sites[wait->region_site % reader->site_count].metrics[wait->metric] +=
            end - wait->start;
    if (wait->metric == METRIC_BARRIER_WAIT) {
        site->metrics[METRIC_IMBALANCE_COST] += end - wait->start;
        record->barrier_wait += end - wait->start;
    }
    if (reader->run->chunk_capacity)
        add_event(reader->track, (struct event){wait->start, end, get_site_row(reader, wait->site),
                                                ACTIVITY_WAITING});
}

static void add_record(struct profile *profile, long process, struct record *record,
                       struct run_state *run)
{
    static constexpr uint64_t ZERO_METRICS[METRIC_COUNT] = {};
    constexpr uint32_t MAX_THREAD_NUMBER = 1U << 22; /* the kernel's limit */
    record->paths[PATH_BUFFER_SIZE - 1] = '\0';
    struct track track = {.process = process,
                          .rank = record->rank,
                          .number = record->number % MAX_THREAD_NUMBER,
                          .last_cpu = record->last_cpu,
                          .program =
                              check_allocation(strndup(record->program, sizeof record->program))};
    struct reader reader = {profile,
                            record,
                            run,
                            &track,
                            record->site_count < MAX_SITE_COUNT ? record->site_count
                                                                : MAX_SITE_COUNT,
                            {}};
    close_open_intervals(&reader);
    for (uint32_t i = 0; i < reader.site_count; i++)
        if (memcmp(record->sites[i].metrics, ZERO_METRICS, sizeof ZERO_METRICS) != 0)
            add_site(&reader, i);
    add_spans(&reader);
    track.barrier_wait = record->barrier_wait;
    profile->tracks = grow_array(profile->tracks, profile->track_count, sizeof track);
    profile->tracks[profile->track_count++] = track;
    profile->process_count += track.number == 0;
    if (track.number >= profile->max_thread_count)
        profile->max_thread_count = track.number + 1;
    profile->overflowed |= record->overflowed != 0;
    profile->dropped_span_count += record->dropped_span_count;
}

/* During a gap, all threads but one are idle. */
static void add_gaps(struct profile *profile, struct run_state *run)
{
    add_transition(run, NO_GAP, profile->start + profile->elapsed);
    for (size_t i = 0; i < MAX_GAP_COUNT; i++) {
        uint64_t time = load_relaxed(&run->gaps[i].time);
        if (time == 0)
            continue;
        if (!profile->gap_rows[i])
            profile->gap_rows[i] =
                intern_row(profile, (struct row){.construct = CONSTRUCT_SERIAL,
                                                 .offset = i != GAP_BEFORE_FIRST_REGION});
        uint64_t *metrics = profile->gap_rows[i]->metrics;
        metrics[METRIC_CALL_COUNT] += load_relaxed(&run->gaps[i].count);
        metrics[METRIC_TIME] += time;
        metrics[METRIC_IMBALANCE_COST] += time * (profile->max_thread_count - 1);
    }
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left;
    const struct track *b = right;
    int order = COMPARE(a->rank, b->rank);
    order = order ? order : COMPARE(a->process, b->process);
    return order ? order : COMPARE(a->number, b->number);
}

static void finish_collection(struct profile *profile, struct run_state *run)
{
    if (profile->row_count) {
        add_gaps(profile, run);
        qsort(profile->tracks, profile->track_count, sizeof *profile->tracks, compare_tracks);
    }
    for (size_t i = 0; i < profile->row_count; i++)
        tdelete(profile->rows[i], &profile->rows_by_address, compare_addresses);
}

static void read_record(struct profile *profile, long process, int file, struct run_state *run)
{
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size != sizeof(struct record))
        return; /* the thread did not finish creating the file */
    struct record *record =
        mmap(nullptr, sizeof *record, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    if (record == MAP_FAILED)
        exit_out_of_memory();
    if (record->site_count)
        add_record(profile, process, record, run);
    munmap(record, sizeof *record);
}

void collect_records(struct profile *profile, const char *directory, struct run_state *run,
                     bool is_final)
{
    if (!profile->gap_rows)
        profile->gap_rows = check_allocation(calloc(MAX_GAP_COUNT, sizeof(struct row *)));
    DIR *listing = opendir(directory);
    int directory_fd = listing ? dirfd(listing) : -1;
    if (directory_fd < 0) {
        if (is_final)
            print_error("cannot read the profile records in %s: %s", directory, strerror(errno));
        if (listing)
            closedir(listing);
        return;
    }
    if (is_final) /* prevents processes that start later from attaching */
        unlinkat(directory_fd, RUN_FILE_NAME, 0);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        long process = strtol(entry->d_name, nullptr, 10);
        if (process <= 0 || (!is_final && (kill((pid_t)process, 0) == 0 || errno != ESRCH)))
            continue;
        int file = openat(directory_fd, entry->d_name, O_RDONLY | O_CLOEXEC);
        if (file >= 0) {
            read_record(profile, process, file, run);
            close(file);
        }
        unlinkat(directory_fd, entry->d_name, 0);
    }
    closedir(listing);
    if (is_final)
        finish_collection(profile, run);
}

void free_profile(struct profile *profile)
{
    for (size_t i = 0; i < profile->row_count; i++) {
        struct row *row = profile->rows[i];
        for (size_t j = 0; j < row->function_count; j++) {
            free(row->functions[j].name);
            free(row->functions[j].module);
        }
        free(row->functions);
        free(row->thread_work);
        free(row->scaling);
        free_source(&row->source);
        free(row->module);
        free(row);
    }
    for (size_t i = 0; i < profile->track_count; i++) {
        free(profile->tracks[i].program);
        free(profile->tracks[i].events);
    }
    for (size_t i = 0; i < profile->finding_count; i++)
        free(profile->findings[i].measurement);
    free(profile->findings);
    free(profile->sweep_runs);
    free(profile->gap_rows);
    free(profile->rows);
    free(profile->tracks);
}

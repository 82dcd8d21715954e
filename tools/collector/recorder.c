#include "collector/recorder.h"

#include "collector/system.h"
#include "runtime-name.h"

#include <inttypes.h>
#include <link.h>
#include <string.h>

static char directory[PATH_MAX];
static struct run_state *run;
static _Atomic bool is_trace_paused;

bool attach_to_run(void)
{
    const char *variable_value = getenv(PROFILE_VARIABLE);
    if (!variable_value)
        return false;
    snprintf(directory, sizeof directory, "%s", variable_value);
    /* The file may be shorter than the mapping: only `chunk_capacity` chunks are accessed. */
    run = map_run_state(directory, get_run_state_size(MAX_CHUNK_COUNT));
    set_trace_paused(run && run->starts_paused);
    return run != nullptr;
}

void set_trace_paused(bool is_paused)
{
    atomic_store_explicit(&is_trace_paused, is_paused, memory_order_relaxed);
}

void count_unrecorded_thread(void)
{
    atomic_fetch_add_explicit(&run->unrecorded_thread_count, 1, memory_order_relaxed);
}

static void read_program_name(char *name, size_t size)
{
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    char program_path[PATH_MAX];
    if (!arguments)
        return;
    if (fgets(program_path, sizeof program_path, arguments))
        snprintf(name, size, "%.*s", (int)size - 1, get_base_name(program_path));
    fclose(arguments);
}

bool open_recorder(struct recorder *recorder, uint32_t thread_number)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%ld-XXXXXX", directory, (long)getpid());
    struct record *record = allocate_and_map(mkostemp(path, O_CLOEXEC), sizeof *record);
    if (!record)
        return false;
    record->number = thread_number;
    record->rank = get_mpi_rank();
    record->last_cpu = -1;
    if (thread_number == 0)
        read_program_name(record->program, sizeof record->program);
    for (uint32_t construct = 0; construct < CONSTRUCT_COUNT; construct++)
        record->sites[construct].construct = (uint16_t)construct;
    record->site_count = CONSTRUCT_COUNT;
    record->module_count = 1;
    recorder->path_buffer_length = 1;
    recorder->record = record;
    recorder->run = run;
    recorder->tracing = run->chunk_capacity > 0;
    return true;
}

void close_recorder(struct recorder *recorder)
{
    munmap(recorder->record, sizeof *recorder->record);
}

struct module_search {
    uintptr_t address;
    struct segment segment;
    char path[PATH_MAX];
};

static int match_module(struct dl_phdr_info *module, size_t, void *argument)
{
    struct module_search *search = argument;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        uintptr_t start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        if (module->dlpi_phdr[i].p_type == PT_LOAD &&
            search->address - start < module->dlpi_phdr[i].p_memsz) {
            search->segment =
                (struct segment){start, module->dlpi_phdr[i].p_memsz, module->dlpi_addr, 0};
            snprintf(search->path, sizeof search->path, "%s", module->dlpi_name);
            return 1;
        }
    }
    return 0;
}

/* The loader's name is empty for the executable, and a relative name is invalid after chdir. */
static void read_path_from_proc_maps(struct module_search *search)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    char *line = nullptr;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        char *dash;
        uintmax_t start = strtoumax(line, &dash, 16);
        if (search->address < start || search->address >= strtoumax(dash + 1, nullptr, 16))
            continue;
        const char *cursor = strchr(line, '/');
        size_t length = 0;
        while (cursor && *cursor && *cursor != '\n' && length < sizeof search->path - 1) {
            bool newline = strncmp(cursor, "\\012", strlen("\\012")) == 0;
            search->path[length++] = *(newline ? "\n" : cursor);
            cursor += newline ? strlen("\\012") : 1;
        }
        search->path[length] = '\0';
        break;
    }
    free(line);
    fclose(maps);
}

static uint32_t intern_module(struct recorder *recorder, const char *path)
{
    struct record *record = recorder->record;
    uint64_t fingerprint = get_file_fingerprint(path);
    for (uint32_t i = 1; i < record->module_count; i++)
        if (record->modules[i].fingerprint == fingerprint &&
            strcmp(record->paths + record->modules[i].path, path) == 0)
            return i;
    size_t size = strlen(path) + 1;
    if (record->module_count == MAX_MODULE_COUNT ||
        size > PATH_BUFFER_SIZE - recorder->path_buffer_length) {
        record->overflowed = true;
        return 0;
    }
    memcpy(record->paths + recorder->path_buffer_length, path, size);
    record->modules[record->module_count] =
        (struct module){fingerprint, recorder->path_buffer_length};
    recorder->path_buffer_length += size;
    return record->module_count++;
}

/* Records the module immediately, because it may be unloaded later. dladdr could deadlock: a thread
 * that runs a library's constructor holds its lock, and may be waiting for this thread. The
 * result's `module` is 0 on failure. */
static struct segment find_segment(struct recorder *recorder, uintptr_t address)
{
    for (uint32_t i = 0; i < recorder->segment_count && i < SEGMENT_CACHE_CAPACITY; i++)
        if (address - recorder->segments[i].start < recorder->segments[i].size)
            return recorder->segments[i];
    struct module_search search = {.address = address};
    if (!dl_iterate_phdr(match_module, &search))
        return (struct segment){};
    if (search.path[0] != '/')
        read_path_from_proc_maps(&search);
    search.segment.module = (uint16_t)intern_module(recorder, search.path);
    return recorder->segments[recorder->segment_count++ % SEGMENT_CACHE_CAPACITY] = search.segment;
}

static uint16_t intern_site(struct recorder *recorder, struct cache_entry key)
{
    struct record *record = recorder->record;
    struct segment segment = find_segment(recorder, (uintptr_t)key.address);
    if (segment.module == 0)
        return key.construct;
    struct site site = {.offset = (uintptr_t)key.address - segment.bias,
                        .module = segment.module,
                        .construct = key.construct,
                        .parent = key.parent};
    for (uint32_t i = CONSTRUCT_COUNT; i < record->site_count; i++) {
        const struct site *existing = &record->sites[i];
        if (existing->offset == site.offset && existing->module == site.module &&
            existing->construct == site.construct && existing->parent == site.parent)
            return (uint16_t)i;
    }
    if (record->site_count == MAX_SITE_COUNT) {
        record->overflowed = true;
        return key.construct;
    }
    record->sites[record->site_count] = site;
    return (uint16_t)record->site_count++;
}

[[gnu::noinline]] static struct site *
insert_cache_entry(struct recorder *recorder, struct cache_entry *entry, struct cache_entry key)
{
    if (recorder->cache_count == MAX_SITE_COUNT) {
        recorder->record->overflowed = true;
        return &recorder->record->sites[key.construct];
    }
    int saved_errno = errno;
    key.site = intern_site(recorder, key);
    errno = saved_errno;
    *entry = key;
    recorder->cache_count++;
    return &recorder->record->sites[key.site];
}

/* Returns the entry of `key`, or the free entry at which to insert it. */
static inline struct cache_entry *probe_cache(struct recorder *recorder, struct cache_entry key)
{
    uint32_t epoch = atomic_load_explicit(&run->address_epoch, memory_order_relaxed);
    if (epoch != recorder->address_epoch) {
        if (recorder->cache_count)
            memset(recorder->cache, 0, sizeof recorder->cache);
        recorder->cache_count = recorder->segment_count = 0;
        recorder->address_epoch = epoch;
    }
    for (uint32_t i = hash_address((uintptr_t)key.address + key.parent, CACHE_INDEX_BITS);; i++) {
        struct cache_entry *entry = &recorder->cache[i % CACHE_CAPACITY];
        if (!entry->address || (entry->address == key.address &&
                                entry->construct == key.construct && entry->parent == key.parent))
            return entry;
    }
}

struct site *find_site(struct recorder *recorder, enum construct construct, const void *address,
                       const struct site *parent)
{
    if (!address)
        return &recorder->record->sites[construct];
    struct cache_entry key = {address, (uint16_t)construct, get_site_index(recorder, parent), 0};
    struct cache_entry *entry = probe_cache(recorder, key);
    return entry->address ? &recorder->record->sites[entry->site]
                          : insert_cache_entry(recorder, entry, key);
}

bool has_site(struct recorder *recorder, enum construct construct, const void *address)
{
    return probe_cache(recorder, (struct cache_entry){address, (uint16_t)construct, 0, 0})->address;
}

uint16_t get_gap_after(struct recorder *recorder, struct site *region)
{
    if (region->gap)
        return region->gap;
    uint32_t index =
        FIRST_SITE_GAP + atomic_fetch_add_explicit(&run->site_gap_count, 1, memory_order_relaxed);
    if (index >= MAX_GAP_COUNT)
        return region->gap = GAP_OVERFLOW;
    atomic_store_explicit(&recorder->run->gaps[index].process, getpid(), memory_order_relaxed);
    atomic_store_explicit(&recorder->run->gaps[index].thread, get_thread_id(),
                          memory_order_relaxed);
    return region->gap = (uint16_t)index;
}

static bool allocate_chunk(struct recorder *recorder)
{
    if (atomic_load_explicit(&run->allocated_chunk_count, memory_order_relaxed) >=
        run->chunk_capacity)
        return false;
    uint32_t chunk_index =
        atomic_fetch_add_explicit(&run->allocated_chunk_count, 1, memory_order_relaxed);
    if (chunk_index >= run->chunk_capacity)
        return false;
    recorder->chunk = &run->chunks[chunk_index];
    recorder->chunk->previous = recorder->record->last_chunk;
    recorder->record->last_chunk = chunk_index + 1;
    return true;
}

void add_span(struct recorder *recorder, const struct site *site, enum activity activity,
              uint64_t start, uint64_t end)
{
    if (!recorder->tracing || end - start < run->span_threshold_ns ||
        atomic_load_explicit(&is_trace_paused, memory_order_relaxed))
        return;
    if ((!recorder->chunk || recorder->chunk->count == SPANS_PER_CHUNK) &&
        !allocate_chunk(recorder)) {
        recorder->record->dropped_span_count++;
        return;
    }
    struct chunk *chunk = recorder->chunk;
    chunk->spans[chunk->count] =
        (struct span){start, end, get_site_index(recorder, site), activity};
    chunk->count++;
}

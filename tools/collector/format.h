/* The files through which the collector, in the profiled processes, reports to the command.
 *
 * They are in one private directory and are mapped with MAP_SHARED, so the counters survive a
 * crash, _exit or exec. There is one run state file, and one record per thread, named PID-XXXXXX.
 * All have fixed sizes. All times are in nanoseconds of CLOCK_MONOTONIC. */
#ifndef TUTTI_COLLECTOR_FORMAT_H
#define TUTTI_COLLECTOR_FORMAT_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

constexpr char PROFILE_VARIABLE[] = "TUTTI_PROFILE_DIR";
constexpr char RUN_FILE_NAME[] = "run";

/* Capacities of one thread's record. */
constexpr uint32_t MAX_SITE_COUNT = 4096;
constexpr uint32_t MAX_MODULE_COUNT = 256;
constexpr size_t PATH_BUFFER_SIZE = 32768;

/* Capacity of the trace, which all threads share. */
constexpr uint32_t SPANS_PER_CHUNK = 64;
constexpr uint32_t MAX_CHUNK_COUNT = 8192;

/* Capacities for the gaps between regions. */
constexpr uint32_t MAX_GAP_COUNT = 4096;
constexpr uint32_t TRANSITION_CAPACITY = 16384;

constexpr size_t CACHE_LINE_SIZE = 128;

enum construct : uint32_t {
    CONSTRUCT_PARALLEL,
    CONSTRUCT_TEAMS,
    CONSTRUCT_LOOP,
    CONSTRUCT_SECTIONS,
    CONSTRUCT_SINGLE,
    CONSTRUCT_WORKSHARE,
    CONSTRUCT_BARRIER,
    CONSTRUCT_TASK,
    CONSTRUCT_TASKWAIT,
    CONSTRUCT_TASKGROUP,
    CONSTRUCT_LOCK,
    CONSTRUCT_CRITICAL,
    CONSTRUCT_ORDERED,
    CONSTRUCT_ATOMIC,
    CONSTRUCT_KERNEL,
    CONSTRUCT_UPLOAD,
    CONSTRUCT_DOWNLOAD,
    CONSTRUCT_SERIAL, /* a gap between regions; only the command creates these rows */
    CONSTRUCT_CALLER, /* the call of the function that contains a region; never reported */
    CONSTRUCT_JOIN,   /* a region's final barrier, which the command attributes to another row */
    CONSTRUCT_COUNT
};

/* Below these times, the overhead of a task, or of one thread's part of a region, is comparable to
 * its work. Each execution is classified separately, because a few preempted ones would distort a
 * mean. */
constexpr uint64_t SMALL_TASK_THRESHOLD_NS = 1000;
constexpr uint64_t SMALL_REGION_THRESHOLD_NS = 2000;
/* The same for the mean CPU time of a thread's chunks in one execution of a loop. */
constexpr uint64_t SMALL_CHUNK_THRESHOLD_NS = 200;

/* A phase is the interval between two barriers of a team. Work is a thread's time minus
 * its waits. */
enum metric : uint32_t {
    METRIC_CALL_COUNT,
    METRIC_TIME,
    METRIC_BARRIER_WAIT,
    METRIC_LOCK_WAIT,
    METRIC_TASK_WAIT,
    METRIC_WORK,           /* of all threads, in the phases that end in this construct */
    METRIC_PEAK_WORK,      /* team size times the maximum work of a thread, in those phases */
    METRIC_IMBALANCE_COST, /* PEAK_WORK - WORK, attributed to one construct only */
    METRIC_PHASE_TIME,     /* elapsed time of those phases */
    METRIC_LARGE_COUNT,    /* tasks, chunks and active regions at or above the threshold */
    METRIC_SMALL_COUNT,    /* those below the threshold */
    METRIC_SMALL_WORK,     /* work per thread in the small executions */
    METRIC_SMALL_COST,     /* time of all threads in the small executions */

    /* Of a region. */
    METRIC_TEAM_SIZE,      /* summed over its executions */
    METRIC_THREAD_WORK,    /* each thread adds its own work, also in a team of one thread */
    METRIC_CPU_TIME,       /* the part of THREAD_WORK in which the thread was running */
    METRIC_SHARING_COST,   /* thread time lost because threads of the team ran on one CPU */
    METRIC_SHARING_CPUS,   /* the number of CPUs in use, weighted by that cost */
    METRIC_EXPLAINED_WAIT, /* the part of TASK_WAIT that is included in a task's PATH_COST */

    /* Of a task, in the phases whose length the critical path of dependences determined. */
    METRIC_PATH_COUNT, /* executions on that path */
    METRIC_PATH_TIME,  /* their time */
    METRIC_PATH_COST,  /* their share of the team's idle time */

    /* Of an upload or a download. See collector/device.c. */
    METRIC_BYTE_COUNT,
    METRIC_REDUNDANT_COUNT,
    METRIC_REDUNDANT_TIME,
    METRIC_COUNT
};

/* One construct at one address, under one parent. The parent of a region is its CALLER. The parent
 * of a barrier that may end a worksharing construct is that construct, and the parent of any other
 * site is its region. The first CONSTRUCT_COUNT sites of a record, and module 0, accumulate the
 * events that have no known address or exceed the record's capacity. */
struct site {
    uint64_t offset; /* the return address minus the module's load bias */
    uint16_t module;
    uint16_t construct;
    uint16_t parent; /* a lower index in `record.sites`, or 0 */
    uint16_t gap;    /* of a region: the index in `run_state.gaps` of the gap after it, or 0 */
    uint64_t metrics[METRIC_COUNT];
};

struct module {
    uint64_t fingerprint; /* detects a file that is replaced during the run */
    uint64_t path;        /* an offset in `record.paths` */
};

/* The wait that a thread is in, so that the command can count it if the process is killed. */
struct open_wait {
    uint64_t start; /* 0 if the thread is not waiting */
    uint16_t site;
    uint16_t region_site; /* 0 outside any region */
    enum metric metric;
};

constexpr int32_t NO_RANK = -1;

struct record {
    uint64_t region_start; /* of the outermost active region that this thread started, or 0 */
    struct open_wait wait;
    uint64_t barrier_wait; /* the thread's own, unlike METRIC_BARRIER_WAIT */
    int32_t rank;          /* of the MPI process, or NO_RANK */
    int32_t last_cpu;
    uint64_t dropped_span_count;
    uint32_t region_site;
    uint32_t number; /* of the thread in its process */
    uint32_t site_count;
    uint32_t module_count;
    uint32_t last_chunk; /* chunks are numbered from 1 */
    uint32_t overflowed;
    char program[64];
    struct module modules[MAX_MODULE_COUNT];
    char paths[PATH_BUFFER_SIZE];
    struct site sites[MAX_SITE_COUNT];
};

enum activity : uint32_t { ACTIVITY_RUNNING, ACTIVITY_WAITING };

struct span {
    uint64_t start;
    uint64_t end;
    uint32_t site;
    uint32_t activity;
};

struct chunk {
    uint32_t previous; /* of the same thread, or 0 */
    uint32_t count;
    struct span spans[SPANS_PER_CHUNK];
};

/* The intervals in which no process has an active region, and that follow one region site. */
struct gap {
    _Atomic uint64_t time;
    _Atomic uint64_t count;
    _Atomic int32_t process, thread; /* the kernel's identifiers of the primary thread */
};

enum gap_index : uint16_t {
    GAP_BEFORE_FIRST_REGION,
    GAP_OVERFLOW,
    FIRST_SITE_GAP,
    NO_GAP = 0xffff
};

/* State shared by all processes. Its atomics publish no other data, so all accesses are relaxed. */
struct run_state {
    uint32_t chunk_capacity; /* 0 without a trace */
    bool starts_paused;      /* the trace waits for omp_control_tool_start */
    uint64_t span_threshold_ns;
    _Atomic uint32_t address_epoch;
    _Atomic uint32_t unrecorded_thread_count;
    _Atomic uint32_t site_gap_count;
    alignas(CACHE_LINE_SIZE) _Atomic uint64_t team_clock;
    _Atomic uint64_t last_transition; /* its index, modulo TRANSITION_CAPACITY */
    alignas(CACHE_LINE_SIZE) _Atomic uint32_t allocated_chunk_count;
    /* A ring of the times at which the team clock started and stopped, with which the command
     * assigns its samples to gaps. Each is an encoded time plus the gap that began, or NO_GAP. */
    alignas(CACHE_LINE_SIZE) _Atomic uint64_t transitions[TRANSITION_CAPACITY];
    struct gap gaps[MAX_GAP_COUNT];
    struct chunk chunks[];
};

static inline uint64_t subtract_or_zero(uint64_t minuend, uint64_t subtrahend)
{
    return minuend > subtrahend ? minuend - subtrahend : 0;
}

static inline size_t get_run_state_size(uint32_t chunk_capacity)
{
    return sizeof(struct run_state) + chunk_capacity * sizeof(struct chunk);
}

static inline uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline uint64_t get_time_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

/* The team clock advances while any process has an active region. Its low TEAM_COUNT_BITS count
 * those regions. The high bits hold the sum of its stop times minus the sum of its start times, in
 * ticks of 2^TICK_BITS ns. */
constexpr unsigned TEAM_COUNT_BITS = 16;
constexpr unsigned TICK_BITS = 6;

static inline uint64_t get_team_count(uint64_t team_clock)
{
    return team_clock & ((1U << TEAM_COUNT_BITS) - 1);
}

static inline uint64_t encode_team_clock(uint64_t time)
{
    return time >> TICK_BITS << TEAM_COUNT_BITS;
}

static inline uint64_t load_relaxed(const _Atomic uint64_t *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

static inline void store_relaxed(_Atomic uint64_t *destination, uint64_t value)
{
    atomic_store_explicit(destination, value, memory_order_relaxed);
}

static inline uint64_t read_transition(const struct run_state *run, uint64_t index)
{
    return load_relaxed(&run->transitions[index % TRANSITION_CAPACITY]);
}

static inline uint16_t get_transition_gap(uint64_t transition)
{
    return (uint16_t)transition;
}

/* Returns the time from `transition` to `now`, which is negative if `now` is earlier. */
static inline int64_t get_time_since(uint64_t transition, uint64_t now)
{
    uint64_t start = transition - get_transition_gap(transition);
    return (int64_t)(encode_team_clock(now) - start) / (1 << (TEAM_COUNT_BITS - TICK_BITS));
}

/* Ends the current gap, if any, and begins `next_gap`. Only a thread that starts or stops the team
 * clock calls it. If two such threads overlap, one short gap may be miscounted. */
static inline void add_transition(struct run_state *run, uint16_t next_gap, uint64_t now)
{
    uint64_t index = load_relaxed(&run->last_transition);
    uint64_t last = read_transition(run, index);
    if (get_transition_gap(last) < MAX_GAP_COUNT && get_time_since(last, now) >= 0) {
        struct gap *gap = &run->gaps[get_transition_gap(last)];
        store_relaxed(&gap->time, load_relaxed(&gap->time) + (uint64_t)get_time_since(last, now));
        store_relaxed(&gap->count, load_relaxed(&gap->count) + 1);
    }
    store_relaxed(&run->transitions[(index + 1) % TRANSITION_CAPACITY],
                  encode_team_clock(now) + next_gap);
    store_relaxed(&run->last_transition, index + 1);
}

/* `next_gap` is NO_GAP if a region begins. Otherwise a region ends, and `next_gap` follows it. */
static inline void update_team_clock(struct run_state *run, uint16_t next_gap, uint64_t now)
{
    bool starting = next_gap == NO_GAP;
    uint64_t old = atomic_load_explicit(&run->team_clock, memory_order_relaxed);
    uint64_t updated;
    do {
        if (starting)
            updated = old + 1 - (get_team_count(old) == 0 ? encode_team_clock(now) : 0);
        else if (get_team_count(old) > 0)
            updated = old - 1 + (get_team_count(old) == 1 ? encode_team_clock(now) : 0);
        else
            return;
    } while (!atomic_compare_exchange_weak_explicit(&run->team_clock, &old, updated,
                                                    memory_order_relaxed, memory_order_relaxed));
    if (get_team_count(starting ? old : updated) == 0)
        add_transition(run, next_gap, now);
}

static inline uint64_t read_team_clock(struct run_state *run, uint64_t now)
{
    uint64_t value = atomic_load_explicit(&run->team_clock, memory_order_relaxed);
    return (value + (get_team_count(value) ? encode_team_clock(now) : 0)) >> TEAM_COUNT_BITS
                                                                                 << TICK_BITS;
}

/* Maps `size` bytes of `file` and closes it. Returns nullptr on failure or if `file`
 * is negative. */
static inline void *map_and_close(int file, size_t size)
{
    if (file < 0)
        return nullptr;
    void *start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return start == MAP_FAILED ? nullptr : start;
}

static inline struct run_state *map_run_state(const char *directory, size_t size)
{
    char path[PATH_MAX + sizeof RUN_FILE_NAME];
    snprintf(path, sizeof path, "%s/%s", directory, RUN_FILE_NAME);
    return map_and_close(open(path, O_RDWR | O_CLOEXEC), size);
}

/* Allocates the file's blocks before mapping it, so that a full file system cannot raise SIGBUS
 * later. */
static inline void *allocate_and_map(int file, size_t size)
{
    int error = file < 0 ? 0 : posix_fallocate(file, 0, (off_t)size);
    if (error == EINVAL || error == EOPNOTSUPP) /* ZFS cannot preallocate */
        error = ftruncate(file, (off_t)size) == 0 ? 0 : errno;
    if (error) {
        close(file);
        errno = error;
        return nullptr;
    }
    return map_and_close(file, size);
}

/* Returns the rank that an MPI launcher gave the calling process, or NO_RANK. */
static inline int32_t get_mpi_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = getenv(names[i]);
        char *end;
        long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT32_MAX && end != text)
            return (int32_t)rank;
    }
    return NO_RANK;
}

static inline uint64_t get_file_fingerprint(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return 0;
    uint64_t time = (uint64_t)file.st_mtim.tv_sec * 1000000000U + (uint64_t)file.st_mtim.tv_nsec;
    return time ^ (uint64_t)file.st_size << 32;
}

#endif

/* The collector's per-thread state: the stack of open constructs, and time accounting. */
#ifndef TUTTI_COLLECTOR_THREAD_H
#define TUTTI_COLLECTOR_THREAD_H

#include "collector/caller.h"
#include "collector/path.h"
#include "collector/recorder.h"

enum frame_kind : uint8_t {
    FRAME_SERIAL,
    FRAME_IMPLICIT_TASK,
    FRAME_EXPLICIT_TASK,
    FRAME_TASK_WAIT,
    FRAME_BARRIER
};

/* Time is added to the innermost frame only, so a task executed in a barrier is not wait time. */
struct frame {
    enum frame_kind kind;
    struct site *site;
    const void *task; /* the innermost explicit task, or nullptr */
    uint64_t start;
    uint64_t exclusive_time; /* of a task */
};

/* The thread's state in one team. */
struct member {
    struct site *region;       /* nullptr outside any team */
    struct report_slot *slots; /* one per thread of the team; nullptr in a serial team */
    unsigned index;
    unsigned size;
    uint64_t phase;
    uint64_t phase_start;
    uint64_t work_time; /* in the phase, as of the last report_idle */
    uint64_t cpu_time;  /* the same */
    uint64_t phase_start_cpu_time;
    uint64_t barrier_wait; /* this field and those below are reset in each phase */
    uint64_t lock_wait;
    uint64_t task_wait;
    uint64_t created_task_count;
    const void *last_task_address;
    struct site *work; /* the worksharing construct that a barrier would end, or nullptr */
    uint64_t work_start;
    uint64_t work_start_cpu_time;
    uint64_t chunk_count;    /* of `work` */
    bool is_single_executor; /* `work` is a single construct that this thread executes */
    bool has_path;           /* the thread's report has a path of this phase */
};

struct lock_interval {
    uint64_t id;
    struct site *site;
    uint64_t start;
};

/* Reading a thread's CPU time is a system call, so a shorter interval counts as CPU time. */
constexpr uint64_t CPU_CLOCK_PERIOD_NS = 250'000;

constexpr unsigned MAX_HELD_LOCK_COUNT = 16;

struct thread {
    struct frame *frame;   /* the top of `frames`; frames[0] is FRAME_SERIAL */
    struct member *member; /* the top of `members`; members[0] has no team */
    uint64_t last_event_time;
    uint64_t cpu_clock; /* the thread's CPU time at `cpu_clock_time` */
    uint64_t cpu_clock_time;
    const void *task_parent; /* the task that created the last task */
    struct team *team;       /* the innermost team of which this is the primary thread */
    struct team *free_teams;
    struct lock_interval requested_lock;
    unsigned held_lock_count;
    struct lock_interval held_locks[MAX_HELD_LOCK_COUNT];
    struct frame *frames;
    struct member *members;
    size_t frame_capacity;
    size_t member_capacity;
    struct thread *next;
    struct thread *next_free;
    struct caller_cache callers;
    struct recorder recorder;
};

void register_fork_handler(void);
/* Registers the thread on its first call. Returns nullptr if the thread cannot be recorded. */
struct thread *get_current_thread(void);
/* Moves the thread's record to a free list, which bounds the record count by the live
 * thread count. */
void release_current_thread(void);
/* Stops recording the calling thread, after an allocation failure. */
void disable_current_thread(void);

/* Adds the time since the last event to the innermost frame. Returns the current time. */
uint64_t update_thread_time(struct thread *thread);
/* Returns the thread's CPU time, as of at most CPU_CLOCK_PERIOD_NS before `now`. */
uint64_t read_cpu_clock(struct thread *thread, uint64_t now);
/* Returns the part of `work` in which the thread was running. The work ends at `now`, and
 * read_cpu_clock returned `start_cpu_time` at its start. */
uint64_t measure_cpu_time(struct thread *thread, uint64_t work, uint64_t start_cpu_time,
                          uint64_t now);
/* Returns the site of a construct in the thread's current region. */
struct site *find_region_site(struct thread *thread, enum construct construct, const void *address);
/* Stores the wait for `site` that began at `start` in the record. A `start` of 0 clears it. */
void publish_wait(struct thread *thread, const struct site *site, enum metric metric,
                  uint64_t start);
bool push_frame(struct thread *thread, struct frame frame);
void pop_frame(struct thread *thread, uint64_t now);
bool push_member(struct thread *thread, const struct member *member);
/* Counts one execution of a task or region. It is small if `work`, per thread, is below
 * `threshold_ns`; `cost` is then its time summed over all threads. */
void count_execution(struct site *site, uint64_t work, uint64_t threshold_ns, uint64_t cost);
/* Adds `time` spent waiting for a lock or for tasks to `site` and to the enclosing region. */
void add_wait_time(struct thread *thread, struct site *site, enum metric metric, uint64_t time);

#endif

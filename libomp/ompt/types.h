/* The parts of a thread, team, member and task that ompt/ owns. They are valid only while a tool is
 * attached. Invariants:
 *
 * - Only hooks modify them, and a thread switches tasks with one store to its `task`. A signal
 *   handler therefore sees a consistent state even while the core switches tasks or teams.
 * - The `ancestor` chain of a thread's current task ends at an initial task.
 * - Calls of kmp_ompt_enter_runtime and kmp_ompt_leave_runtime on a task are balanced, and
 *   `frame.enter_frame` is null while `entry_depth` is 0.
 * - A task has at most one open worksharing construct, `work_type`. A distribute construct may
 *   enclose it, and it may enclose a taskloop. */
#ifndef KMP_OMPT_TYPES_H
#define KMP_OMPT_TYPES_H

#include "include/omp-tools.h"
#include "sync/lock.h"

struct kmp_ompt_thread {
    /* nullptr while the thread is idle or has not begun. Hooks then dispatch no task events. */
    _Atomic(struct kmp_ompt_task *) task;
    _Atomic(const void *) awaited_mutex;
    _Atomic uint64_t next_id;
    ompt_data_t data;
    bool has_begun;
    bool is_begin_pending; /* it started before the tool's initializer returned */
    uint8_t
        unobserved_scope_count; /* open masked, critical and ordered constructs, while pending */
};

constexpr uint32_t KMP_MAX_HELD_LOCK_COUNT = 16;

/* What a debugger reads, even without a tool. Only the thread itself writes it. See ompt/debug.h.
 */
struct kmp_debug_thread {
    uint64_t kernel_id;
    pthread_t pthread;
    const void *awaited_lock;
    uint8_t lock_state; /* the ompt_state_t of that wait */

    /* With OMP_DEBUG. */
    bool has_unlisted_locks;
    uint8_t held_lock_capacity;
    uint32_t held_lock_count;
};

struct kmp_held_lock {
    const void *lock, *address;
};

/* With OMP_DEBUG: see kmp_debug_on_barrier. */
struct kmp_barrier_arrival {
    const void *address;
    uint32_t barrier_number, work_count, thread_num;
    uint8_t kind; /* enum kmp_sync_kind */
};

struct kmp_ompt_region {
    ompt_data_t data;
    const void *address;
    struct kmp_ompt_task *encountering_task;
    int flags; /* ompt_parallel_flag_t */
    struct kmp_barrier_arrival first_arrival;
};

struct kmp_ompt_member {
    struct kmp_ompt_region *region;     /* of its team, or of its league */
    struct kmp_ompt_task *resumed_task; /* becomes current when the member ends */
    uint32_t region_size;               /* the number of threads or teams */
    uint32_t barrier_count, work_count; /* since the region began; see ompt/checks.c */
};

struct kmp_ompt_task {
    ompt_data_t data;
    ompt_frame_t frame;
    const void *code;               /* the outlined function */
    struct kmp_member *member;      /* the member that executes the task */
    struct kmp_ompt_task *ancestor; /* the suspended or the encountering task */
    const void *work_address;
    int flags;                  /* ompt_task_flag_t */
    uint32_t data_size;         /* of an explicit task */
    uint32_t taskgroup_depth;   /* open taskgroups that began after `work_type` did */
    _Atomic uint8_t state;      /* ompt_state_t; 0 unless waiting or reducing */
    uint8_t state_at_reduction; /* restored afterwards: a barrier may reduce */
    uint8_t entry_depth;        /* the outermost hook sets frame.enter_frame */
    uint8_t work_type;          /* ompt_work_t of the open worksharing construct, or 0 */
    bool in_taskloop : 1;       /* its body runs in other tasks, so taskloops do not nest */
    bool in_distribute : 1;     /* a distribute construct is open */
    bool is_yielding : 1;

    /* For a detachable task, whose body and event may complete on different threads. */
    bool first_part_reported;
    struct kmp_lock report_lock;
};

#endif

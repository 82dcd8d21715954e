/* Behaviour that OpenMP leaves open, and on which libgomp and LLVM's libomp differ. Programs rely
 * on their own runtime's choice, so each entry point passes its ABI's policy to the core. */
#ifndef KMP_SETTINGS_ABI_POLICY_H
#define KMP_SETTINGS_ABI_POLICY_H

#include "settings/icvs.h"

struct kmp_task_policy {
    /* Tasks that a thread can queue before it may be throttled, whatever the team's load. */
    uint32_t min_queue_length;
    /* In a parallel region of one thread, a ready task runs when it is created. */
    bool runs_inline_if_serial;
    /* taskyield runs a task. Under libgomp it does nothing, so programs may hold a lock there. */
    bool schedules_at_taskyield;
    /* A task that waits may run any descendant, and not only its children and the tasks of the
     * taskgroup that it waits for. */
    bool runs_descendants;
    /* The parent of an undeferred detachable task also waits for the event. */
    bool waits_for_undeferred_event;
};

struct kmp_abi_policy {
    struct kmp_task_policy tasks;
    /* The kind of schedule(runtime) while run-sched-var is unset. */
    enum kmp_schedule default_schedule;
    /* Past the end of the OMP_PROC_BIND list, nested regions inherit a proc_bind clause. */
    bool nested_regions_inherit_bind;
    /* Workers take the primary thread's floating-point control modes at each fork. */
    bool workers_inherit_float_mode;
    /* The teams of a league run in parallel and divide the CPUs. Otherwise they run in sequence. */
    bool runs_teams_concurrently;
    /* omp_pause_soft terminates the workers, as omp_pause_hard does. */
    bool soft_pause_terminates_workers;
    /* The next chunk may start its ordered regions before this chunk ends. libgomp waits, so
     * programs may have several ordered regions in an iteration, which OpenMP forbids. */
    bool passes_ordered_token_early;
    /* The affinity display uses standard output, and not standard error. */
    bool displays_affinity_on_stdout;
    /* A region of one thread displays affinity even if the thread has displayed it before. */
    bool redisplays_serial_affinity;
};

/* Each translation unit has its own copies, so that inline paths fold them. Never compare their
 * addresses. */
static constexpr struct kmp_abi_policy kmp_gnu_policy = {
    .tasks = {.min_queue_length = 64, .waits_for_undeferred_event = true},
    .default_schedule = KMP_DYNAMIC,
    .nested_regions_inherit_bind = true,
    .soft_pause_terminates_workers = true,
};

static constexpr struct kmp_abi_policy kmp_llvm_policy = {
    .tasks = {.min_queue_length = 256,
              .runs_inline_if_serial = true,
              .schedules_at_taskyield = true,
              .runs_descendants = true},
    .default_schedule = KMP_STATIC,
    .workers_inherit_float_mode = true,
    .runs_teams_concurrently = true,
    .passes_ordered_token_early = true,
    .displays_affinity_on_stdout = true,
    .redisplays_serial_affinity = true,
};

/* For target tasks and `taskwait nowait`, which the runtime creates itself for either ABI. */
static constexpr struct kmp_task_policy kmp_internal_task_policy = {
    .min_queue_length = 256, .runs_inline_if_serial = true, .waits_for_undeferred_event = true};

#endif

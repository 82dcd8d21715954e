/* The thread states that the runtime reports, for OMPT and OMPD. An enumeration starts with the
 * first. */
#ifndef KMP_OMPT_STATE_NAMES_H
#define KMP_OMPT_STATE_NAMES_H

#define KMP_STATES(STATE)                                                                          \
    STATE(undefined)                                                                               \
    STATE(work_serial)                                                                             \
    STATE(work_parallel)                                                                           \
    STATE(work_reduction)                                                                          \
    STATE(work_free_agent)                                                                         \
    STATE(wait_barrier)                                                                            \
    STATE(wait_barrier_implicit_parallel)                                                          \
    STATE(wait_barrier_implicit_workshare)                                                         \
    STATE(wait_barrier_explicit)                                                                   \
    STATE(wait_barrier_implementation)                                                             \
    STATE(wait_barrier_teams)                                                                      \
    STATE(wait_taskwait)                                                                           \
    STATE(wait_taskgroup)                                                                          \
    STATE(wait_lock)                                                                               \
    STATE(wait_critical)                                                                           \
    STATE(wait_atomic)                                                                             \
    STATE(wait_ordered)                                                                            \
    STATE(idle)                                                                                    \
    STATE(overhead)

#endif

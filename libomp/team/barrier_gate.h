/* Letting the primary thread leave barriers first, when there are more threads than CPUs.
 *
 * Workers that spin in the program until the primary thread has done a step would keep it off the
 * CPUs for whole time slices (the `spin-after-barrier` row). So after a slow barrier, the primary
 * thread closes the root's `gate` for each of the next barriers: it stores the barrier's ticket
 * before it arrives, and 0 once it has passed. A worker that passes waits while the gate holds that
 * ticket. The gate orders no memory, and a worker may skip it. */
#ifndef KMP_TEAM_BARRIER_GATE_H
#define KMP_TEAM_BARRIER_GATE_H

#include "thread/registry.h"

/* Returns false if the region is cancelled. */
typedef bool kmp_arrive_fn(struct kmp_thread *self);

/* Calls `arrive` for the member's current barrier, and returns its result. */
bool kmp_barrier_arrive_with_gate(struct kmp_thread *self, kmp_arrive_fn *arrive);

#endif

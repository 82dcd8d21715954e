/* Teams, and the load imbalance of each phase (the interval between two barriers). */
#ifndef TUTTI_COLLECTOR_TEAM_H
#define TUTTI_COLLECTOR_TEAM_H

#include "collector/thread.h"

/* The primary thread calls these around a region. `frame` is the CFA of the runtime's entry
 * point. begin_team returns nullptr if allocation fails. */
struct team *begin_team(struct thread *primary, enum construct construct, const void *address,
                        const void *frame, unsigned max_size);
void end_team(struct thread *primary);

/* Every thread of the team, including the primary thread, calls these around its implicit task. */
void join_team(struct thread *thread, struct team *team, unsigned index, unsigned size);
void leave_team(struct thread *thread);

/* Call each time the thread becomes idle in a barrier. */
void report_idle(struct thread *thread, uint64_t now);
/* Call when the thread completes a task that has dependences. `path` ends with that task. */
void report_path(struct thread *thread, const struct path *path);
/* Call when the barrier that is attributed to `site` completes. */
void end_phase(struct thread *thread, struct site *site, uint64_t now);

#endif

/* The state of a program's threads at one instant. */
#ifndef TUTTI_STATUS_SNAPSHOT_H
#define TUTTI_STATUS_SNAPSHOT_H

#include "status/target.h"

struct held_lock {
    ompd_wait_id_t lock;
    ompd_addr_t return_address;
};

struct thread_status {
    pid_t id;
    bool is_openmp_thread;
    int team_index; /* in `snapshot.teams`, or -1 */
    int thread_num;
    ompd_word_t state;
    ompd_wait_id_t awaited_lock; /* or 0 */
    struct held_lock *held_locks;
    size_t held_lock_count;
    Dwarf_Addr *frames; /* return addresses, innermost first */
    size_t frame_count;
};

struct team_status {
    ompd_parallel_handle_t *handle;
    int level, size;
};

struct snapshot {
    struct thread_status *threads;
    size_t thread_count;
    struct team_status *teams;
    size_t team_count;
    bool has_owners; /* the program runs with OMP_DEBUG=enabled */
};

/* snapshot.c */
struct snapshot take_snapshot(target_t *target);
void free_snapshot(struct snapshot *snapshot);

/* stack.c. Returns the source location of the call that returns to `return_address`. */
char *describe_call(target_t *target, Dwarf_Addr return_address);
/* Returns the thread's location in the program, or nullptr. If the runtime does not track states,
 * also sets `thread->state` from the functions on the stack. */
char *locate_thread(target_t *target, struct thread_status *thread, bool is_in_region);

#endif

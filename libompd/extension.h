/* OMPD, and what Tutti adds to it for `tutti status`. */
#ifndef TUTTI_OMPD_EXTENSION_H
#define TUTTI_OMPD_EXTENSION_H

#pragma GCC visibility push(default)
#include <omp-tools.h>

/* The kinds of thread identifier, from "OpenMP Additional Definitions". */
enum : ompd_thread_id_t { OMPD_THREAD_ID_PTHREAD, OMPD_THREAD_ID_LWP };

/* Gets a lock that the thread holds, and the return address of its acquisition. Returns
 * ompd_rc_unavailable after the last, and ompd_rc_needs_state_tracking without OMP_DEBUG. */
ompd_rc_t ompd_tutti_get_held_lock(ompd_thread_handle_t *thread, unsigned index,
                                   ompd_wait_id_t *lock, ompd_addr_t *return_address);
#pragma GCC visibility pop

#endif

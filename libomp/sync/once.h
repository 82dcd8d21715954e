/* Like pthread_once, but a child that is forked while another thread runs the function runs it
 * again. glibc's pthread_once does so too; musl's and others deadlock.
 *
 *   0                      not run
 *   (generation + 1) << 1  running in the process that is `generation` forks from the original
 *   1                      done
 *
 * The function runs with a lock held, so it must not call malloc, the loader or the program. */
#ifndef KMP_SYNC_ONCE_H
#define KMP_SYNC_ONCE_H

#include "base/base.h"

/* Starts zeroed. */
struct kmp_once {
    _Atomic uint32_t word;
};

void kmp_once_call(struct kmp_once *once, void (*initialize)(void));
/* Call it in a forked child, before any kmp_once_call. */
void kmp_once_reset_in_child(void);

#endif

/* The kernel threads of workers. */
#ifndef KMP_THREAD_WORKER_H
#define KMP_THREAD_WORKER_H

#include "thread/types.h"

/* Starts a kernel thread for `worker`, which calls `start(argument)`. Returns 0 or an errno value.
 */
int kmp_worker_start_thread(struct kmp_thread *worker, void *(*start)(void *), void *argument);
/* Waits for the exit of a worker's kernel thread, and frees its descriptor. */
void kmp_worker_join_thread(struct kmp_thread *worker);

#endif

/* Support for debuggers, and the checks that OMP_DEBUG enables. That setting starts a tool if there
 * is no other, so the hooks of ompt/events.h track each thread's state and call these functions. */
#ifndef KMP_OMPT_DEBUG_H
#define KMP_OMPT_DEBUG_H

#include "ompt/events.h"
#include "port/self.h"

#define KMP_IF_DEBUG(hook)                                                                         \
    do {                                                                                           \
        if (kmp_unlikely(kmp_settings.is_debug_enabled)) {                                         \
            hook;                                                                                  \
        }                                                                                          \
    } while (0)

/* These four run in every process, and make no system call. */

/* Each thread calls it when it gets a descriptor. */
KMP_INLINE void kmp_debug_identify_thread(struct kmp_thread *self)
{
    self->debug.kernel_id = kmp_port_find_debugger_thread_id();
    self->debug.pthread = pthread_self();
    self->debug.held_lock_count = 0;
}

KMP_INLINE struct kmp_thread *kmp_debug_begin_lock_wait(const void *lock, ompt_state_t state)
{
    struct kmp_thread *self = kmp_port_get_self();
    if (self) {
        self->debug.awaited_lock = lock;
        self->debug.lock_state = (uint8_t)state;
    }
    return self;
}

KMP_INLINE void kmp_debug_end_lock_wait(struct kmp_thread *const *self)
{
    if (*self)
        (*self)->debug.awaited_lock = nullptr;
}

/* Shows a debugger that the thread waits for `lock`, until the enclosing block is left. */
#define KMP_RECORD_LOCK_WAIT(lock, state)                                                          \
    [[maybe_unused, gnu::cleanup(kmp_debug_end_lock_wait)]] struct kmp_thread *const waiter_ =     \
        kmp_debug_begin_lock_wait(lock, state)

/* debug.c. Each is the address of an ompd_bp_* function. */
void kmp_debug_stop_at_thread_begin(void);
void kmp_debug_stop_at_thread_end(void);
void kmp_debug_stop_at_parallel_begin(void);
void kmp_debug_stop_at_parallel_end(void);
void kmp_debug_stop_at_task_begin(void);
void kmp_debug_stop_at_task_end(void);

/* checks.c. `address` is the construct's return address. */
void kmp_debug_on_mutex_step(struct kmp_thread *self, enum kmp_mutex_step step,
                             enum kmp_mutex_kind kind, const void *lock, const void *address);
/* Call it before waiting for a nestable lock that the task does not own. */
void kmp_debug_check_nest_lock_wait(struct kmp_thread *self, const void *lock,
                                    struct kmp_call_site site);
/* Call it while the lock is still held. */
void kmp_debug_on_mutex_release(struct kmp_thread *self, const struct kmp_lock *lock,
                                const void *address);
void kmp_debug_on_barrier(struct kmp_thread *self, enum kmp_sync_kind kind, const void *address);

#endif

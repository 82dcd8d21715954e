#include "sync/once.h"

#include "port/port.h"

#include <pthread.h>

constexpr uint32_t DONE = 1;

/* Used in place of getpid, which a seccomp filter may forbid. */
static uint32_t generation;

void kmp_once_reset_in_child(void)
{
    generation++;
}

void kmp_once_call(struct kmp_once *once, void (*initialize)(void))
{
    /* Acquires from the store below. */
    for (uint32_t word; (word = atomic_load_explicit(&once->word, memory_order_acquire)) != DONE;) {
        uint32_t running_word = (generation + 1) << 1;
        if (word == running_word) {
            kmp_port_sleep(&once->word, word, KMP_NO_TIMEOUT);
        } else if (atomic_compare_exchange_strong_explicit(&once->word, &word, running_word,
                                                           memory_order_relaxed,
                                                           memory_order_relaxed)) {
            /* pthread_cancel inside `initialize` would block the other callers indefinitely. */
            int cancel_state;
            pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
            initialize();
            atomic_store_explicit(&once->word, DONE, memory_order_release);
            kmp_port_wake(&once->word, true);
            pthread_setcancelstate(cancel_state, &cancel_state);
        }
    }
}

/* A thread that interrupts another with signals whose handler fulfills an event. */
#ifndef TUTTI_SIGNAL_SENDER_H
#define TUTTI_SIGNAL_SENDER_H

#include "cases.h"

#include <signal.h>

static omp_event_handle_t signaled_event;
static pthread_t signaled_thread;
static int total_signal_count, requested_count, handled_count;

static inline void fulfill_signaled_event(int signal_number)
{
    (void)signal_number;
    omp_fulfill_event(signaled_event);
    increment_relaxed(&handled_count);
}

static inline void *send_requested_signals(void *unused)
{
    for (int round = 1; round <= total_signal_count; round++) {
        wait_until_count(&requested_count, round);
        CHECK_EQ(pthread_kill(signaled_thread, SIGUSR1), 0);
    }
    return unused;
}

static inline void skip_unless_signals_are_reliable(void)
{
    skip_case_if(getenv("TUTTI_LOSSY_SIGNALS"), "the emulator corrupts an interrupted thread");
}

/* The thread sends the caller `signal_count` signals, one for each increment of requested_count. */
static inline pthread_t start_signal_sender(int signal_count)
{
    skip_unless_signals_are_reliable();
    const struct sigaction action = {.sa_handler = fulfill_signaled_event, .sa_flags = SA_RESTART};
    CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
    total_signal_count = signal_count;
    requested_count = handled_count = 0;
    signaled_thread = pthread_self();
    return start_thread(send_requested_signals, NULL);
}

#endif

/* Code that no signal handler may interrupt. */
#ifndef KMP_BASE_SIGNALS_H
#define KMP_BASE_SIGNALS_H

#include "base/base.h"

#include <signal.h>

/* Returns the previous mask. */
KMP_INLINE sigset_t kmp_signals_block_all(void)
{
    sigset_t all_signals, old_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &old_signals);
    return old_signals;
}

KMP_INLINE void kmp_signals_restore_mask(const sigset_t *signals)
{
    pthread_sigmask(SIG_SETMASK, signals, nullptr);
}

#endif

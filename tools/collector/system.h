/* What the collector needs beyond POSIX. */
#ifndef TUTTI_COLLECTOR_SYSTEM_H
#define TUTTI_COLLECTOR_SYSTEM_H

#include <sched.h>
#include <unistd.h>

#ifdef __linux__

/* Returns -1 if the CPU is unknown. */
static inline int get_current_cpu(void)
{
    return sched_getcpu();
}

static inline int get_thread_id(void)
{
    return gettid();
}

#else

static inline int get_current_cpu(void)
{
    return -1;
}

static inline int get_thread_id(void)
{
    return 0;
}

#endif

#endif

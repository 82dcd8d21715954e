/* The interface between guest.c, which runs in the simulated process, and the QEMU plugin. */
#ifndef BENCH_SIMULATOR_PROTOCOL_H
#define BENCH_SIMULATOR_PROTOCOL_H

#include <stdint.h>

/* An unassigned system call number. It starts the simulation; its argument is the mailbox. */
constexpr long START_SYSCALL = 9999;

/* One guest thread runs at a time, so all share one mailbox. Accesses to it are free. */
struct mailbox {
    alignas(64) int64_t work_ns; /* A store advances the thread's clock by the value. */
    int64_t clock_request;       /* A store updates now_ns and miss_count. */
    int64_t now_ns;
    int64_t miss_count;
    int cpu; /* Of the running thread. */
    int cpu_count;
    bool has_coarse_pauses;
};

#endif

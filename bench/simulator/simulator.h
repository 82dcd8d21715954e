/*
 * A QEMU user-mode plugin that runs an x86-64 Linux program in virtual time, with one simulated
 * core per thread. docs/scaling.md describes the model. Times are in picoseconds.
 *
 * Only the running core executes, so nothing here is locked.
 */
#ifndef BENCH_SIMULATOR_SIMULATOR_H
#define BENCH_SIMULATOR_SIMULATOR_H

#include "protocol.h"

#include <stdint.h>
#include <time.h>

constexpr int MAX_CORE_COUNT = 256;
constexpr int64_t PS_PER_NS = 1000;
constexpr int64_t NEVER = INT64_MAX;

struct machine {
    int core_count;
    int cores_per_l3;
    int cores_per_socket;
    int l3_latency_ns;     /* Of a transfer inside an L3 cache, */
    int socket_latency_ns; /* between the L3 caches of a socket, */
    int remote_latency_ns; /* and between sockets. */
    int is_scattered;
    int is_exact; /* Disables the approximations of spin.c. */
    int time_limit_ms;
};
extern struct machine machine;
extern struct mailbox *mailbox;

constexpr int SPIN_BLOCK_CAPACITY = 256;
constexpr int SPIN_LOG_CAPACITY = 512;

/* A quiet interval is a thread's execution since its last miss, atomic, system call or work. */
struct spin_state {
    uint32_t interval_number;
    int64_t interval_start_ps;
    int64_t last_pause_ps;
    uint64_t executed_blocks[SPIN_BLOCK_CAPACITY]; /* interval_number and address, hashed. */
    int load_count;
    struct {
        uint64_t line_number;
        int64_t time_ps;
    } loads[SPIN_LOG_CAPACITY]; /* Those made ahead of the other cores. */
    int64_t replay_credit_ps;
};

/* Guest memory that kernel.c has overwritten for the duration of one system call. */
struct syscall_patch {
    uint32_t *word;
    uint32_t saved_word;
    struct timespec *timeout;
    struct timespec saved_timeout;
};

struct core {
    int index;
    int cpu;
    int64_t clock_ps;
    int64_t stores_complete_ps;
    bool has_started;
    const uint32_t *futex_word; /* Non-null while the thread waits on a futex. */
    int64_t futex_wait_start_ps;
    struct syscall_patch patch;
    struct spin_state spin;
};

/* scheduler.c */
extern struct core cores[MAX_CORE_COUNT];
extern int started_core_count;
/* The running core yields once its clock has passed this time. */
extern int64_t switch_time_ps;
[[noreturn]] void exit_with_error(const char *message);
void create_core(int index, int64_t clock_ps);
/* Sets the time at which a core that is not running resumes. */
void set_resume_time(struct core *core, int64_t time_ps);
void suspend_until(struct core *core, int64_t time_ps);

/* context.c */
bool can_switch_contexts();
void init_context(const struct core *core);
/* Returns when another core switches to current. A new core's own thread passes null for next. */
void switch_context(const struct core *current, const struct core *next);

/* cache.c */
enum access_kind : unsigned char { LOAD, STORE, ATOMIC };
extern int64_t miss_count;
void access_memory(struct core *core, uint64_t address, enum access_kind kind);

/* spin.c */
void advance_clock(struct core *core, int64_t duration_ps);
void end_quiet_interval(struct core *core);
void execute_pause(struct core *core);
/* Yields if another core is earlier, unless the core may run ahead through the block. */
void enter_block(struct core *core, uint32_t block_address);
void yield_if_ahead(struct core *core);
void record_load(struct core *core, uint64_t line_number);
void roll_back_spin(struct core *core, uint64_t line_number, int64_t write_time_ps);

/* kernel.c */
void enter_syscall(struct core *core, int64_t number, const uint64_t arguments[static 4]);
void leave_syscall(struct core *core);

#endif

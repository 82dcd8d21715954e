/* Runs the core whose clock is earliest. */
#include "simulator.h"

#include <stdio.h>
#include <stdlib.h>

/* How far the running core may lead the next one. */
constexpr int64_t QUANTUM_PS = 40 * PS_PER_NS;

struct core cores[MAX_CORE_COUNT];
int started_core_count;
int64_t switch_time_ps;

/* NEVER for the running core, and for one that waits without a timeout. */
static int64_t resume_times_ps[MAX_CORE_COUNT];

void exit_with_error(const char *message)
{
    fprintf(stderr, "simulator: %s\n", message);
    _Exit(EXIT_FAILURE);
}

static int64_t get_time_limit_ps()
{
    return machine.time_limit_ms * PS_PER_NS * 1'000'000;
}

/* Scattered threads go round-robin over the L3 caches, as Linux spreads unbound threads. */
static int get_cpu(int index)
{
    int l3_count = machine.core_count / machine.cores_per_l3;
    return machine.is_scattered ? index % l3_count * machine.cores_per_l3 + index / l3_count
                                : index;
}

void create_core(int index, int64_t clock_ps)
{
    if (index != started_core_count || index >= machine.core_count)
        exit_with_error("the program has more threads than cores, or replaces a thread");
    struct core *core = &cores[started_core_count++];
    core->index = index;
    core->cpu = get_cpu(index);
    init_context(core);
    set_resume_time(core, clock_ps);
}

void set_resume_time(struct core *core, int64_t time_ps)
{
    resume_times_ps[core->index] = time_ps;
    if (time_ps < switch_time_ps - QUANTUM_PS)
        switch_time_ps = time_ps + QUANTUM_PS;
}

static struct core *select_core()
{
    int earliest_index = 0;
    int64_t earliest_ps = NEVER;
    int64_t second_ps = NEVER;
    for (int i = 0; i < started_core_count; i++) {
        if (resume_times_ps[i] < earliest_ps) {
            second_ps = earliest_ps;
            earliest_ps = resume_times_ps[i];
            earliest_index = i;
        } else if (resume_times_ps[i] < second_ps) {
            second_ps = resume_times_ps[i];
        }
    }
    if (earliest_ps == NEVER)
        exit_with_error("deadlock: every thread waits on a futex");
    if (earliest_ps > get_time_limit_ps())
        exit_with_error("timeout: the simulated time exceeds time_limit_ms");
    switch_time_ps = (second_ps == NEVER ? get_time_limit_ps() : second_ps) + QUANTUM_PS;
    resume_times_ps[earliest_index] = NEVER;
    struct core *core = &cores[earliest_index];
    core->clock_ps = earliest_ps;
    core->spin.load_count = 0;
    mailbox->cpu = core->cpu;
    return core;
}

void suspend_until(struct core *core, int64_t time_ps)
{
    resume_times_ps[core->index] = time_ps;
    struct core *next = select_core();
    if (next != core)
        switch_context(core, next);
}

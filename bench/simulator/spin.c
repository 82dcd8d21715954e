/*
 * Makes spin-waits cheap to simulate. A switch between host threads costs far more than a poll, so
 * a core that pauses and repeats blocks of its quiet interval runs ahead of the others, for at most
 * the interval's length so far. If another core then writes a line that it has polled, its clock
 * is rolled back to its first poll after the write, and stands still until it polls the line again.
 * The guest's own spin counters are not rolled back, so they can be up to twice too high.
 */
#include "simulator.h"

constexpr int64_t PAUSE_PS = 30 * PS_PER_NS;
constexpr int64_t COARSE_PAUSE_PS = 10'000 * PS_PER_NS;
constexpr int64_t MIN_RUN_AHEAD_PS = 200 * PS_PER_NS;
/* A core that has not paused for this long is computing, which cannot be rolled back. */
constexpr int64_t MAX_POLL_PS = 500 * PS_PER_NS;
/* A pause lasts at least this fraction of the quiet interval, which shortens waits over 30 us. */
constexpr int PAUSES_PER_LONG_WAIT = 1024;

void advance_clock(struct core *core, int64_t duration_ps)
{
    if (core->spin.replay_credit_ps > 0)
        core->spin.replay_credit_ps -= duration_ps;
    else
        core->clock_ps += duration_ps;
}

void end_quiet_interval(struct core *core)
{
    core->spin.interval_number++;
    core->spin.interval_start_ps = core->clock_ps;
    core->spin.last_pause_ps = 0;
    core->spin.load_count = 0;
    core->spin.replay_credit_ps = 0;
}

void execute_pause(struct core *core)
{
    int64_t scaled_ps = (core->clock_ps - core->spin.interval_start_ps) / PAUSES_PER_LONG_WAIT;
    if (mailbox->has_coarse_pauses)
        core->clock_ps += COARSE_PAUSE_PS;
    advance_clock(core, scaled_ps > PAUSE_PS && !machine.is_exact ? scaled_ps : PAUSE_PS);
    core->spin.last_pause_ps = core->clock_ps;
}

void yield_if_ahead(struct core *core)
{
    if (core->clock_ps > switch_time_ps)
        suspend_until(core, core->clock_ps);
}

static bool can_run_ahead(const struct core *core)
{
    const struct spin_state *spin = &core->spin;
    return core->clock_ps - spin->last_pause_ps < MAX_POLL_PS && !machine.is_exact &&
           spin->load_count < SPIN_LOG_CAPACITY / 2 &&
           core->clock_ps - switch_time_ps <
               MIN_RUN_AHEAD_PS + switch_time_ps - spin->interval_start_ps;
}

void enter_block(struct core *core, uint32_t block_address)
{
    uint64_t key = (uint64_t)core->spin.interval_number << 32 | block_address;
    uint64_t *slot =
        &core->spin.executed_blocks[(block_address * 2654435761U >> 16) % SPIN_BLOCK_CAPACITY];
    bool is_repeated = *slot == key;
    *slot = key;
    if (core->clock_ps > switch_time_ps && !(is_repeated && can_run_ahead(core)))
        suspend_until(core, core->clock_ps);
}

void record_load(struct core *core, uint64_t line_number)
{
    struct spin_state *spin = &core->spin;
    if (core->clock_ps <= switch_time_ps || core->clock_ps - spin->last_pause_ps >= MAX_POLL_PS ||
        spin->load_count == SPIN_LOG_CAPACITY)
        return;
    spin->loads[spin->load_count].line_number = line_number;
    spin->loads[spin->load_count++].time_ps = core->clock_ps;
}

void roll_back_spin(struct core *core, uint64_t line_number, int64_t write_time_ps)
{
    struct spin_state *spin = &core->spin;
    for (int i = 0; i < spin->load_count; i++) {
        int64_t time_ps = spin->loads[i].time_ps;
        if (spin->loads[i].line_number != line_number || time_ps < write_time_ps)
            continue;
        spin->load_count = i;
        spin->replay_credit_ps += core->clock_ps - time_ps + PAUSE_PS;
        core->clock_ps = time_ps;
        set_resume_time(core, time_ps);
    }
}

/*
 * Futexes and sleeps in virtual time. A plugin cannot cancel a system call. So the thread first
 * waits in the scheduler, and then the call's operands are overwritten to make it return at once.
 */
#include "simulator.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

constexpr int64_t SYSCALL_PS = 300 * PS_PER_NS;
/* What waking one thread costs the caller, and how much later that thread runs. */
constexpr int64_t WAKE_CALL_PS = 1000 * PS_PER_NS;
constexpr int64_t WAKE_LATENCY_PS = 20'000 * PS_PER_NS;

static int64_t get_deadline_ps(const struct core *core, const struct timespec *timeout,
                               bool is_absolute)
{
    if (!timeout || timeout->tv_sec > machine.time_limit_ms / 1000)
        return NEVER;
    int64_t time_ps = (timeout->tv_sec * 1'000'000'000 + timeout->tv_nsec) * PS_PER_NS;
    time_ps += is_absolute ? 0 : core->clock_ps;
    return (time_ps > core->clock_ps ? time_ps : core->clock_ps) + WAKE_LATENCY_PS;
}

static void expire_timeout(struct core *core, struct timespec *timeout)
{
    core->patch.timeout = timeout;
    core->patch.saved_timeout = *timeout;
    *timeout = (struct timespec){};
}

static void wait_on_futex(struct core *core, uint32_t *word, uint32_t expected,
                          struct timespec *timeout, bool is_absolute)
{
    if (*word != expected)
        return;
    core->futex_word = word;
    core->futex_wait_start_ps = core->clock_ps;
    suspend_until(core, get_deadline_ps(core, timeout, is_absolute));
    bool has_timed_out = core->futex_word && timeout;
    core->futex_word = nullptr;
    if (has_timed_out) {
        expire_timeout(core, timeout);
        return;
    }
    core->patch.word = word;
    core->patch.saved_word = *word;
    *word = ~expected;
}

static struct core *find_oldest_waiter(const uint32_t *word)
{
    struct core *oldest = nullptr;
    for (struct core *core = cores; core < cores + started_core_count; core++)
        if (core->futex_word == word &&
            (!oldest || core->futex_wait_start_ps < oldest->futex_wait_start_ps))
            oldest = core;
    return oldest;
}

static void wake_futex(struct core *core, const uint32_t *word, uint32_t max_count)
{
    for (struct core *waiter; max_count > 0 && (waiter = find_oldest_waiter(word)); max_count--) {
        waiter->futex_word = nullptr;
        core->clock_ps += WAKE_CALL_PS;
        set_resume_time(waiter, core->clock_ps + WAKE_LATENCY_PS);
    }
}

/* QEMU maps an x86-64 guest at the same addresses in the host. */
static void *get_host_pointer(uint64_t guest_address)
{
    return (void *)guest_address; /* NOLINT(performance-no-int-to-ptr) */
}

void enter_syscall(struct core *core, int64_t number, const uint64_t arguments[static 4])
{
    end_quiet_interval(core);
    core->clock_ps += SYSCALL_PS;
    yield_if_ahead(core);
    if (number == SYS_futex) {
        uint32_t *word = get_host_pointer(arguments[0]);
        int operation = (int)arguments[1] & FUTEX_CMD_MASK;
        if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
            wait_on_futex(core, word, (uint32_t)arguments[2], get_host_pointer(arguments[3]),
                          operation == FUTEX_WAIT_BITSET);
        else if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
            wake_futex(core, word, (uint32_t)arguments[2]);
    } else if (number == SYS_clock_nanosleep) {
        struct timespec *timeout = get_host_pointer(arguments[2]);
        suspend_until(core, get_deadline_ps(core, timeout, arguments[1] != 0));
        expire_timeout(core, timeout);
    } else if (number == SYS_exit) {
        suspend_until(core, NEVER);
    } else if (number == SYS_exit_group) {
        /* QEMU's own exit would wait for the threads that are blocked in the scheduler. */
        _Exit((int)arguments[0]);
    }
}

void leave_syscall(struct core *core)
{
    if (core->patch.word)
        *core->patch.word = core->patch.saved_word;
    if (core->patch.timeout)
        *core->patch.timeout = core->patch.saved_timeout;
    core->patch = (struct syscall_patch){};
    end_quiet_interval(core);
}

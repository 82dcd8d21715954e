/* Threads, CPU caps and load on Solaris and illumos. */
#include "port/internal.h"

#include <rctl.h>
#include <sys/loadavg.h>
#include <sys/processor.h>
#include <sys/pset.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

uint64_t kmp_port_get_thread_id(void)
{
    return pthread_self();
}

uint64_t kmp_port_find_debugger_thread_id(void)
{
    return pthread_self();
}

void kmp_port_set_thread_name(const char * /* name */)
{
}

int kmp_port_get_current_cpu(void)
{
    return getcpuid();
}

struct kmp_locality_table kmp_port_read_localities(struct kmp_mask /* mask */)
{
    return (struct kmp_locality_table){};
}

/* Returns the control's cap in whole CPUs, or UINT32_MAX for none. */
static uint32_t read_cpu_cap(const char *control)
{
    constexpr uint64_t PERCENT_PER_CPU = 100;
    uint64_t storage[kmp_divide_up(rctlblk_size(), sizeof(uint64_t))];
    rctlblk_t *block = (rctlblk_t *)storage;
    /* The first value is the lowest, and every control has a system value as its maximum. */
    if (getrctl(control, nullptr, block, RCTL_FIRST) != 0 ||
        rctlblk_get_privilege(block) == RCPRIV_SYSTEM)
        return UINT32_MAX;
    return (uint32_t)KMP_MAX(kmp_divide_up(rctlblk_get_value(block), PERCENT_PER_CPU), 1);
}

uint32_t kmp_port_get_cpu_quota(void)
{
    KMP_PRESERVE_ERRNO;
    uint32_t zone_cap = read_cpu_cap("zone.cpu-cap"), project_cap = read_cpu_cap("project.cpu-cap");
    uint32_t cap = KMP_MIN(zone_cap, project_cap);
    return cap == UINT32_MAX ? 0 : cap;
}

/* This process's part of the one-minute load average, estimated from its CPU time. */
static double estimate_own_load(void)
{
    constexpr double PERIOD_S = 60;
    static atomic_flag is_updating = ATOMIC_FLAG_INIT;
    static double previous_time_s, previous_cpu_s;
    static _Atomic double own_load;
    /* Acquires from the clear below. A concurrent caller uses the previous estimate. */
    if (!atomic_flag_test_and_set_explicit(&is_updating, memory_order_acquire)) {
        struct timespec cpu_time = {};
        (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu_time);
        double cpu_s = (double)cpu_time.tv_sec + (double)cpu_time.tv_nsec / KMP_NS_PER_SECOND;
        double time_s = (double)kmp_port_get_time_ns() / KMP_NS_PER_SECOND;
        double interval_s = previous_time_s > 0 ? time_s - previous_time_s : 0;
        double load = (atomic_load_explicit(&own_load, memory_order_relaxed) * PERIOD_S +
                       KMP_MAX(cpu_s - previous_cpu_s, 0)) /
                      (PERIOD_S + interval_s);
        atomic_store_explicit(&own_load, load, memory_order_relaxed);
        previous_time_s = time_s;
        previous_cpu_s = cpu_s;
        atomic_flag_clear_explicit(&is_updating, memory_order_release);
    }
    return atomic_load_explicit(&own_load, memory_order_relaxed);
}

uint32_t kmp_port_measure_external_load(uint32_t cpu_count)
{
    KMP_PRESERVE_ERRNO;
    constexpr double ROUNDING = 0.5;
    double load;
    uint_t set_size = 0;
    if (pset_getloadavg(PS_MYID, &load, 1) != 1 ||
        pset_info(PS_MYID, nullptr, &set_size, nullptr) != 0)
        return 0;
    /* The scheduler runs other threads on the CPUs outside the caller's mask first. */
    load -= estimate_own_load() + (set_size - KMP_MIN(cpu_count, set_size));
    return (uint32_t)KMP_MAX(load + ROUNDING, 0);
}

void *kmp_port_find_unexported_variable(const char * /* name */, const char * /* import */)
{
    return nullptr;
}

bool kmp_port_is_privileged(void)
{
    return issetugid() != 0;
}

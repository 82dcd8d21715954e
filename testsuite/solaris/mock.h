/* The Solaris calls of libomp/port/solaris.c on Linux, written from their manual pages.
 *
 * By default the processor set is the process's affinity mask at load, unless that has one
 * CPU, which is a binding. Bindings are real. These
 * variables describe another machine:
 *   MOCK_CPU_COUNT     that many CPUs, numbered 0, 2, 4 and so on; bindings are only recorded
 *   MOCK_LOAD          the load average
 *   MOCK_ZONE_CAP, MOCK_PROJECT_CAP     the CPU caps, in percent of one CPU */
#ifndef TUTTI_SOLARIS_MOCK_H
#define TUTTI_SOLARIS_MOCK_H

#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef unsigned uint_t;
typedef int processorid_t, psetid_t;
typedef unsigned long long rctl_qty_t;
typedef struct {
    rctl_qty_t value;
    int privilege;
} rctlblk_t;

enum { P_LWPID = 8, P_MYID = -1, PBIND_NONE = -1, PBIND_QUERY = -2, PS_MYID = -3 };
enum { LOADAVG_1MIN, RCTL_FIRST = 0, RCPRIV_PRIVILEGED = 0x4000000, RCPRIV_SYSTEM = 0x7000000 };
/* A recorded binding is kept in the timer slack, which new threads and children inherit too. */
enum { MOCK_UNBOUND_SLACK_NS = 50000 };
enum { MOCK_SC_CPUID_MAX = 100000, MOCK_SC_NPROCESSORS_MAX };
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define _SC_CPUID_MAX MOCK_SC_CPUID_MAX
#define _SC_NPROCESSORS_MAX MOCK_SC_NPROCESSORS_MAX
/* NOLINTEND(bugprone-reserved-identifier) */

static inline long mock_get_variable(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 0) : 0;
}

static cpu_set_t mock_processor_set;
static bool mock_records_bindings;

[[gnu::constructor(101)]] static void mock_load_processor_set(void)
{
    long count = mock_get_variable("MOCK_CPU_COUNT");
    mock_records_bindings = count;
    if (!count)
        (void)sched_getaffinity(0, sizeof mock_processor_set, &mock_processor_set);
    if (CPU_COUNT(&mock_processor_set) == 1)
        for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu--;)
            CPU_SET(cpu, &mock_processor_set);
    while (count--)
        CPU_SET(2 * count, &mock_processor_set);
}

static inline const cpu_set_t *mock_get_processor_set(void)
{
    /* The program may call the runtime before the constructors have run. */
    if (!CPU_COUNT(&mock_processor_set))
        mock_load_processor_set();
    return &mock_processor_set;
}

static inline int mock_fail(int error)
{
    errno = error;
    return -1;
}

static inline long mock_sysconf(int name)
{
    if (name == _SC_CPUID_MAX)
        return CPU_SETSIZE - 1;
    return name == _SC_NPROCESSORS_MAX ? CPU_SETSIZE : sysconf(name);
}
#define sysconf mock_sysconf

static inline processorid_t mock_get_binding(void)
{
    int cpu_count = CPU_COUNT(mock_get_processor_set());
    if (mock_records_bindings)
        return prctl(PR_GET_TIMERSLACK) - MOCK_UNBOUND_SLACK_NS - 1;
    cpu_set_t mask;
    if (cpu_count == 1 || sched_getaffinity(0, sizeof mask, &mask) || CPU_COUNT(&mask) > 1)
        return PBIND_NONE;
    processorid_t cpu = 0;
    while (!CPU_ISSET(cpu, &mask))
        cpu++;
    return cpu;
}

static inline int processor_bind(int id_type, int id, processorid_t cpu, processorid_t *previous)
{
    cpu_set_t mask = *mock_get_processor_set();
    if (id_type != P_LWPID || id != P_MYID || cpu < PBIND_QUERY ||
        (cpu >= 0 && !CPU_ISSET(cpu, &mask)))
        return mock_fail(EINVAL);
    if (previous)
        *previous = mock_get_binding();
    if (cpu == PBIND_QUERY)
        return 0;
    if (mock_records_bindings)
        return prctl(PR_SET_TIMERSLACK, (unsigned long)(MOCK_UNBOUND_SLACK_NS + 1 + cpu));
    if (cpu != PBIND_NONE) {
        CPU_ZERO(&mask);
        CPU_SET(cpu, &mask);
    }
    return sched_setaffinity(0, sizeof mask, &mask);
}

static inline int pset_info(psetid_t set, int * /* type */, uint_t *count, processorid_t *cpus)
{
    if (set != PS_MYID)
        return mock_fail(EINVAL);
    const cpu_set_t *members = mock_get_processor_set();
    for (uint_t cpu = 0, index = 0; cpus && cpu < CPU_SETSIZE && index < *count; cpu++)
        if (CPU_ISSET(cpu, members))
            cpus[index++] = (processorid_t)cpu;
    *count = (uint_t)CPU_COUNT(members);
    return 0;
}

static inline int pset_getloadavg(psetid_t set, double averages[], int count)
{
    if (set != PS_MYID || count < 0)
        return mock_fail(EINVAL);
    int index = 0;
    for (; index < count && index < 3; index++)
        averages[index] = (double)mock_get_variable("MOCK_LOAD");
    return index;
}

static inline processorid_t getcpuid(void)
{
    return mock_records_bindings ? mock_get_binding() : sched_getcpu();
}

/* The first value of a control is its lowest. Without a cap, that is the system's maximum. */
static inline int getrctl(const char *name, rctlblk_t * /* previous */, rctlblk_t *block, int flags)
{
    bool is_zone = strcmp(name, "zone.cpu-cap") == 0;
    if (flags != RCTL_FIRST || (!is_zone && strcmp(name, "project.cpu-cap") != 0))
        return mock_fail(EINVAL);
    long cap = mock_get_variable(is_zone ? "MOCK_ZONE_CAP" : "MOCK_PROJECT_CAP");
    *block = cap ? (rctlblk_t){(rctl_qty_t)cap, RCPRIV_PRIVILEGED}
                 : (rctlblk_t){UINT32_MAX, RCPRIV_SYSTEM};
    return 0;
}

static inline size_t rctlblk_size(void)
{
    return sizeof(rctlblk_t);
}

static inline rctl_qty_t rctlblk_get_value(rctlblk_t *block)
{
    return block->value;
}

static inline int rctlblk_get_privilege(rctlblk_t *block)
{
    return block->privilege;
}

static inline int issetugid(void)
{
    return getauxval(AT_SECURE) != 0;
}

#endif

/* Threads and CPUs on Linux. */
#include "port/internal.h"

#include "port/cgroup.h"
#include "port/cpu_groups.h"

#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static constexpr size_t MAX_MASK_CAPACITY = 1 << 18;

uint64_t kmp_port_get_thread_id(void)
{
    return (uint64_t)syscall(SYS_gettid);
}

/* The kernel's identifier of a thread's CPU clock is its complemented ID, and three flag bits. */
uint64_t kmp_port_find_debugger_thread_id(void)
{
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? (uint32_t)~(clock >> 3) : 0;
}

void kmp_port_set_thread_name(const char *name)
{
    KMP_PRESERVE_ERRNO;
    (void)pthread_setname_np(pthread_self(), name);
}

bool kmp_port_read_mask(struct kmp_mask mask)
{
    if (sched_getaffinity(0, mask.word_count * sizeof *mask.bits, (cpu_set_t *)mask.bits) == 0)
        return true;
    bool is_too_small = errno == EINVAL && mask.word_count * KMP_CPUS_PER_WORD < MAX_MASK_CAPACITY;
    return !is_too_small && kmp_port_read_online_mask(mask);
}

int kmp_port_set_mask(struct kmp_mask mask)
{
    KMP_PRESERVE_ERRNO;
    return sched_setaffinity(0, mask.word_count * sizeof *mask.bits, (cpu_set_t *)mask.bits) ? errno
                                                                                             : 0;
}

void kmp_port_inherit_mask(void)
{
}

int kmp_port_get_current_cpu(void)
{
    KMP_PRESERVE_ERRNO;
    return sched_getcpu();
}

struct kmp_locality_table kmp_port_read_localities(struct kmp_mask mask)
{
    KMP_PRESERVE_ERRNO;
    return kmp_cpu_groups_read("", mask);
}

uint32_t kmp_port_get_cpu_quota(void)
{
    KMP_PRESERVE_ERRNO;
    return kmp_cgroup_read_cpu_quota("");
}

bool kmp_port_is_privileged(void)
{
    KMP_PRESERVE_ERRNO;
    return getauxval(AT_SECURE) != 0;
}

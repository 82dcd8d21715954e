/* Threads and CPUs on a generic POSIX system, which has no binding, CPU quota or load query. */
#include "port/internal.h"

#include <unistd.h>

uint64_t kmp_port_get_thread_id(void)
{
    return (uintptr_t)pthread_self();
}

uint64_t kmp_port_find_debugger_thread_id(void)
{
    return 0;
}

void kmp_port_set_thread_name(const char * /* name */)
{
}

bool kmp_port_read_mask(struct kmp_mask mask)
{
    return kmp_port_read_online_mask(mask);
}

int kmp_port_set_mask(struct kmp_mask /* mask */)
{
    return ENOSYS;
}

void kmp_port_inherit_mask(void)
{
}

int kmp_port_get_current_cpu(void)
{
    return -1;
}

struct kmp_locality_table kmp_port_read_localities(struct kmp_mask /* mask */)
{
    return (struct kmp_locality_table){};
}

uint32_t kmp_port_get_cpu_quota(void)
{
    return 0;
}

uint32_t kmp_port_measure_external_load(uint32_t /* cpu_count */)
{
    return 0;
}

void *kmp_port_find_unexported_variable(const char * /* name */, const char * /* import */)
{
    return nullptr;
}

bool kmp_port_is_privileged(void)
{
    return getuid() != geteuid() || getgid() != getegid();
}

/* Preloaded into the simulated process: replaces the C library's clock, CPU set and CPU number. */
#define _GNU_SOURCE
#include "guest.h"
#include "protocol.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

constexpr int PAUSES_PER_YIELD = 10;

static volatile struct mailbox mailbox;

static void *return_argument(void *argument)
{
    return argument;
}

/* The library is linked with -z initfirst, so this precedes the runtime's constructors. */
[[gnu::constructor]] static void start_simulation()
{
    /* QEMU stops every thread when it creates the first, which would deadlock with the plugin. */
    pthread_t thread;
    if (pthread_create(&thread, nullptr, return_argument, nullptr) == 0)
        pthread_join(thread, nullptr);
    syscall(START_SYSCALL, &mailbox);
    if (mailbox.cpu_count == 0) {
        fputs("simulator: the guest library is loaded without the QEMU plugin\n", stderr);
        _exit(EXIT_FAILURE);
    }
}

void simulate_work(long duration_ns)
{
    mailbox.work_ns = duration_ns;
}

void set_coarse_pauses(bool is_enabled)
{
    mailbox.has_coarse_pauses = is_enabled;
}

long get_simulated_miss_count()
{
    mailbox.clock_request = 1;
    return mailbox.miss_count;
}

int clock_gettime(clockid_t, struct timespec *time)
{
    mailbox.clock_request = 1;
    int64_t now_ns = mailbox.now_ns;
    *time = (struct timespec){now_ns / 1'000'000'000, now_ns % 1'000'000'000};
    return 0;
}

int sched_getcpu()
{
    return mailbox.cpu;
}

int sched_yield()
{
    for (int i = 0; i < PAUSES_PER_YIELD; i++)
        __builtin_ia32_pause();
    return 0;
}

int sched_getaffinity(pid_t, size_t size, cpu_set_t *mask)
{
    CPU_ZERO_S(size, mask);
    for (size_t cpu = 0; cpu < (size_t)mailbox.cpu_count; cpu++)
        CPU_SET_S(cpu, size, mask);
    return 0;
}

int pthread_getaffinity_np(pthread_t, size_t size, cpu_set_t *mask)
{
    return sched_getaffinity(0, size, mask);
}

/* A simulated thread never migrates. */
int sched_setaffinity(pid_t, size_t, const cpu_set_t *)
{
    return 0;
}

int pthread_setaffinity_np(pthread_t, size_t, const cpu_set_t *)
{
    return 0;
}

long sysconf(int name)
{
    bool is_cpu_count = name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN;
    return is_cpu_count ? mailbox.cpu_count : __sysconf(name);
}

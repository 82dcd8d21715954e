/* With REPORT_MANY_CPUS=1, the runtime sees 64 CPUs, and so uses its protocols for teams that have
   a CPU for each thread. The test needs _GNU_SOURCE and -rdynamic. */
#ifndef TESTSUITE_MANY_CPUS_H
#define TESTSUITE_MANY_CPUS_H

#ifdef __linux__
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *mask)
{
    const char *setting = getenv("REPORT_MANY_CPUS");
    memset(mask, 0, size);
    if (setting && setting[0] == '1') {
        memset(mask, 0xff, 8);
        return 0;
    }
    return syscall(SYS_sched_getaffinity, pid, size, mask) < 0 ? -1 : 0;
}
#endif

#endif

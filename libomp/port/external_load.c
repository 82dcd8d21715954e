/* External load on Linux: the system's runnable threads, minus those of this process. The load
 * averages are unsuitable: they lag by minutes and include this process. */
#include "port/internal.h"

#include "base/sanitizer.h"
#include "port/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr int DECIMAL_BASE = 10;
/* Covers the fields that are read from /proc/loadavg and from a thread's stat file. */
static constexpr size_t LINE_PREFIX_SIZE = 128;

/* /proc/loadavg is "0.52 0.58 0.59 RUNNABLE/THREADS PID". Returns 0 if it is missing. */
static long count_runnable_in_system(void)
{
    char text[LINE_PREFIX_SIZE];
    char *slash = kmp_file_read_prefix(AT_FDCWD, "/proc/loadavg", text, sizeof text)
                      ? strchr(text, '/')
                      : nullptr;
    if (!slash)
        return 0;
    *slash = '\0';
    const char *count = strrchr(text, ' ');
    return count ? strtol(count, nullptr, DECIMAL_BASE) : 0;
}

/* A stat file starts with "ID (NAME) STATE", and NAME may contain parentheses. */
static bool is_runnable(int task_directory, const char *thread_id)
{
    char path[NAME_MAX + sizeof "/stat"], text[LINE_PREFIX_SIZE];
    (void)snprintf(path, sizeof path, "%s/stat", thread_id);
    const char *name_end = kmp_file_read_prefix(task_directory, path, text, sizeof text)
                               ? strrchr(text, ')')
                               : nullptr;
    return name_end && strncmp(name_end, ") R", strlen(") R")) == 0;
}

static long count_runnable_in_process(void)
{
    DIR *task_directory = opendir("/proc/self/task");
    if (!task_directory)
        return 1;
    long count = 0;
    for (const struct dirent *entry; (entry = readdir(task_directory));)
        count += entry->d_name[0] != '.' && is_runnable(dirfd(task_directory), entry->d_name);
    (void)closedir(task_directory);
    return KMP_MAX(count, 1);
}

uint32_t kmp_port_measure_external_load(uint32_t cpu_count)
{
    KMP_PRESERVE_ERRNO;
    KMP_SUSPEND_SANITIZER_CHECKS;
    long count_before = count_runnable_in_system();
    if (count_before <= 1)
        return 0;
    /* The scheduler runs other threads on the CPUs outside the caller's mask first. */
    long outside_cpu_count = (long)kmp_port_count_online_cpus() - (long)cpu_count;
    outside_cpu_count = KMP_MAX(outside_cpu_count, 0);
    if (count_before - 1 <= outside_cpu_count)
        return 0;
    long own_count = count_runnable_in_process();
    /* Sample again and use the minimum, so that a worker that blocked or woke during the scan is
     * not counted as external load. */
    long count_after = count_runnable_in_system();
    long external_load = KMP_MIN(count_before, count_after) - own_count - outside_cpu_count;
    return (uint32_t)KMP_MAX(external_load, 0);
}

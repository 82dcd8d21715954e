/* With an audit module, glibc sizes static TLS before it loads the program's libraries, so those
 * with large TLS segments (jemalloc, ThreadSanitizer, threadprivate arrays) fail to load. This file
 * sums the segment sizes. If they exceed the surplus, it re-executes the program with a larger
 * glibc.rtld.optional_static_tls. None of the program's code has run at that point. */
#include "redirect/redirect.h"

#ifdef __GLIBC__

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t GLIBC_DEFAULT_SURPLUS_BYTES = 512;
constexpr size_t EXTRA_SURPLUS_BYTES = 2048;

static char **arguments;

[[gnu::constructor]] static void save_arguments(int, char **argv)
{
    arguments = argv;
}

static size_t get_tls_size(const struct link_map *library)
{
    Dl_info library_info;
    if (!*library->l_name || !dladdr(library->l_ld, &library_info))
        return 0;
    const ElfW(Ehdr) *header = library_info.dli_fbase;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

static size_t parse_tls_surplus(const char *tunables)
{
    size_t surplus = GLIBC_DEFAULT_SURPLUS_BYTES;
    while ((tunables = strstr(tunables, TLS_SURPLUS_TUNABLE))) {
        tunables += strlen(TLS_SURPLUS_TUNABLE);
        surplus = strtoul(tunables, nullptr, 0);
    }
    return surplus;
}

/* Prefers the path that was passed to exec, which preserves the process name in ps. For a script,
 * that path is not the executable. */
static const char *get_executable_path(void)
{
    const char *self = "/proc/self/exe";
    const char *exec_path = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    struct stat exec_status;
    struct stat self_status;
    bool is_same_file = exec_path && stat(exec_path, &exec_status) == 0 &&
                        stat(self, &self_status) == 0 && exec_status.st_dev == self_status.st_dev &&
                        exec_status.st_ino == self_status.st_ino;
    return is_same_file ? exec_path : self;
}

static void restart_with_tunables(char *tunables)
{
    size_t variable_count = 0;
    while (environ[variable_count])
        variable_count++;
    char **variables = calloc(variable_count + 2, sizeof *variables);
    if (!variables)
        return;
    size_t copied_count = 0;
    for (size_t i = 0; i < variable_count; i++)
        if (strncmp(environ[i], TUNABLES_VARIABLE "=", strlen(TUNABLES_VARIABLE "=")) != 0)
            variables[copied_count++] = environ[i];
    variables[copied_count] = tunables;
    execve(get_executable_path(), arguments, variables);
    free(variables);
}

void reserve_static_tls(const struct link_map *library)
{
    static size_t required_bytes = GLIBC_DEFAULT_SURPLUS_BYTES;
    required_bytes += get_tls_size(library);
    const char *old_tunables = getenv(TUNABLES_VARIABLE);
    /* The options of a directly invoked loader cannot be recovered for a restart. */
    bool is_loader_invoked_directly = getauxval(AT_BASE) == 0;
    if (required_bytes <= parse_tls_surplus(old_tunables ? old_tunables : "") ||
        is_loader_invoked_directly)
        return;
    char *tunables;
    if (asprintf(&tunables, TUNABLES_VARIABLE "=%s%s" TLS_SURPLUS_TUNABLE "%zu",
                 old_tunables ? old_tunables : "", old_tunables ? ":" : "",
                 required_bytes + EXTRA_SURPLUS_BYTES) < 0)
        return;
    restart_with_tunables(tunables);
    free(tunables);
}

#else

void reserve_static_tls(const struct link_map *)
{
}

#endif

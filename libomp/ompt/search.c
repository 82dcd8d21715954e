/* The search for a tool: in the process, then in OMP_TOOL_LIBRARIES, then the built-in one. */
#include "base/heap.h"
#include "base/message.h"
#include "base/sanitizer.h"
#include "ompt/tool.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr unsigned int OPENMP_5_2 = 202111;

typedef ompt_start_tool_result_t *start_tool_fn(unsigned int omp_version, const char *runtime);

/* These are weak references because dlsym takes the loader's lock, which deadlocks if a library's
 * constructor waits for the thread that initializes the runtime. A reference also makes the linker
 * export an ompt_start_tool that the executable defines. */
#pragma weak ompt_start_tool

bool kmp_ompt_has_tool_candidate(void)
{
    return ompt_start_tool || kmp_sanitizer_needs_orderings() || getenv("OMP_TOOL_LIBRARIES");
}

static FILE *open_log(const char *name)
{
    if (!name)
        return nullptr;
    if (strcasecmp(name, "stdout") == 0)
        return stdout;
    if (strcasecmp(name, "stderr") == 0)
        return stderr;
    FILE *log = fopen(name, "w");
    if (!log)
        kmp_log_warning("OMP_TOOL_VERBOSE_INIT: cannot write %s: %s", name, strerror(errno));
    return log;
}

static void close_log(FILE *log)
{
    if (log == stdout || log == stderr)
        fflush(log);
    else if (log)
        fclose(log);
}

static void log_outcome(FILE *log, const char *subject, const char *outcome)
{
    if (log)
        fprintf(log, "tutti: tool search: %s: %s\n", subject, outcome);
}

static ompt_start_tool_result_t *call_start_tool(FILE *log, const char *module_name,
                                                 start_tool_fn *start)
{
    if (!start) {
        log_outcome(log, module_name, "has no ompt_start_tool");
        return nullptr;
    }
    ompt_start_tool_result_t *tool = start(OPENMP_5_2, "Tutti " PACKAGE_VERSION);
    log_outcome(log, module_name, tool ? "the tool starts" : "the tool declined");
    return tool;
}

/* Increments `*tool_count` if the library defines ompt_start_tool. */
static ompt_start_tool_result_t *try_library(FILE *log, const char *path, uint32_t *tool_count)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) {
        log_outcome(log, path, dlerror());
        return nullptr;
    }
    start_tool_fn *start = (start_tool_fn *)dlsym(library, "ompt_start_tool");
    /* A tool that declines stays loaded: it may have started a thread or installed a handler. */
    if (start)
        ++*tool_count;
    else
        dlclose(library);
    return call_start_tool(log, path, start);
}

static char *trim_spaces(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t\r\n");
}

static ompt_start_tool_result_t *try_libraries(FILE *log, const char *list)
{
    size_t size = strlen(list) + 1;
    char *paths = memcpy(kmp_heap_allocate_zeroed(size, 1), list, size);
    ompt_start_tool_result_t *tool = nullptr;
    uint32_t tool_count = 0;
    char *cursor = nullptr;
    for (char *path = strtok_r(paths, ":", &cursor); path && !tool;
         path = strtok_r(nullptr, ":", &cursor)) {
        path = trim_spaces(path);
        if (*path)
            tool = try_library(log, path, &tool_count);
    }
    free(paths);
    if (tool_count == 0 && !log)
        kmp_log_warning("OMP_TOOL_LIBRARIES: no tool could be loaded from \"%s\"; "
                        "set OMP_TOOL_VERBOSE_INIT=stderr for details",
                        list);
    return tool;
}

static ompt_start_tool_result_t *search_for_tool(FILE *log, bool can_load_libraries)
{
    if (!kmp_settings.tool) {
        log_outcome(log, "OMP_TOOL", "disabled");
        return nullptr;
    }
    ompt_start_tool_result_t *tool = call_start_tool(log, "the program", ompt_start_tool);
    if (!tool && can_load_libraries && kmp_settings.tool_libraries)
        tool = try_libraries(log, kmp_settings.tool_libraries);
    return tool;
}

/* For OMP_DEBUG it needs no callback: the hooks track states while any tool is attached. */
static int initialize_built_in_tool(ompt_function_lookup_t, int, ompt_data_t *)
{
    if (kmp_sanitizer_needs_orderings())
        kmp_ompt_set_sanitizer_callbacks();
    return true;
}

ompt_start_tool_result_t *kmp_ompt_find_tool(void)
{
    /* The environment must not make a set-user-ID program load code or write a file. */
    bool is_trusted = !kmp_port_is_privileged();
    FILE *log = is_trusted ? open_log(kmp_settings.tool_verbose_init) : nullptr;
    ompt_start_tool_result_t *tool = search_for_tool(log, is_trusted);
    static ompt_start_tool_result_t built_in_tool = {.initialize = initialize_built_in_tool};
    if (!tool && (kmp_sanitizer_needs_orderings() || kmp_settings.is_debug_enabled))
        tool = &built_in_tool;
    if (!tool || tool == &built_in_tool)
        log_outcome(log, "result", tool ? "the built-in tool" : "no tool");
    close_log(log);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Stream): it assumes that fopen may return stdout */
    return tool;
}

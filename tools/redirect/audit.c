/* An LD_AUDIT module that resolves every OpenMP runtime's name to Tutti.
 *
 * It takes precedence over DT_RPATH and matches renamed copies. Unlike LD_PRELOAD, it prevents the
 * other runtime from loading, which matters because libgomp's constructor binds the main thread. */
#include "redirect/redirect.h"

#if LOADER_HAS_AUDIT

#include "collector/format.h"
#include "runtime-name.h"

#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>

#define EXPORTED [[gnu::visibility("default")]]

/* The paths are copied because a program may overwrite its environment. The loader's lock protects
 * all of these variables. */
static char runtime_path[PATH_MAX];
static char profile_directory[PATH_MAX];
static bool runtime_loaded;
static bool startup_complete;
static bool closed_since_last_open;

static void copy_variable(char copy[PATH_MAX], const char *name)
{
    const char *value = getenv(name);
    snprintf(copy, PATH_MAX, "%s", value ? value : "");
}

EXPORTED unsigned la_version(unsigned version)
{
    copy_variable(runtime_path, RUNTIME_VARIABLE);
    copy_variable(profile_directory, PROFILE_VARIABLE);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* <link.h> fixes the prototypes. NOLINTBEGIN(readability-non-const-parameter) */

EXPORTED char *la_objsearch(const char *name, uintptr_t *, unsigned stage)
{
    /* If a name is replaced at stage LA_SER_ORIG by the path of a loaded library, glibc discards
     * the original name and aborts in its symbol version check. Replace the first search path
     * instead. */
    bool should_defer = stage == LA_SER_ORIG && runtime_loaded && !strchr(name, '/');
    if (*runtime_path && !should_defer && is_runtime_name(name))
        return runtime_path;
    return (char *)(uintptr_t)name; // NOLINT(performance-no-int-to-ptr): only drops the const
}

/* A new library may be mapped at the address of a closed one. Incrementing `address_epoch` makes
 * the collector discard its address caches. */
static void invalidate_address_caches(void)
{
    struct run_state *run = map_run_state(profile_directory, sizeof *run);
    if (run) {
        atomic_fetch_add_explicit(&run->address_epoch, 1, memory_order_relaxed);
        munmap(run, sizeof *run);
    }
}

EXPORTED unsigned la_objopen(struct link_map *library, Lmid_t namespace_id, uintptr_t *)
{
    if (namespace_id == LM_ID_BASE && strcmp(library->l_name, runtime_path) == 0)
        runtime_loaded = true;
    if (namespace_id == LM_ID_BASE && !startup_complete)
        reserve_static_tls(library);
    if (closed_since_last_open && *profile_directory)
        invalidate_address_caches();
    closed_since_last_open = false;
    return 0;
}

EXPORTED unsigned la_objclose(uintptr_t *)
{
    closed_since_last_open = true;
    return 0;
}

/* valgrind intercepts no malloc in a process that has an audit module. So in valgrind's launcher,
 * remove this module from LD_AUDIT. LD_LIBRARY_PATH then selects Tutti. */
static void hide_from_valgrind(void)
{
    const char *program = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    const char *name = program ? get_base_name(program) : "";
    char *list = getenv("LD_AUDIT");
    char *end = list ? strstr(list, REDIRECT_MODULE_NAME) : nullptr;
    if (!end || (strcmp(name, "valgrind") != 0 && strcmp(name, "valgrind.bin") != 0))
        return;
    char *start = end;
    while (start > list && start[-1] != ':')
        start--;
    end += strlen(REDIRECT_MODULE_NAME);
    memmove(start, end, strlen(end) + 1);
}

EXPORTED void la_activity(uintptr_t *, unsigned activity)
{
    if (activity != LA_ACT_CONSISTENT || startup_complete)
        return;
    startup_complete = true;
    hide_from_valgrind();
}

/* NOLINTEND(readability-non-const-parameter) */

#endif

/* tutti run: sets the dynamic loader's environment variables, then calls exec. No intermediate
 * process remains, so signals, streams and the exit status need no forwarding. */
#include "run.h"

#include "commands.h"
#include "layout.h"
#include "redirect/redirect.h"
#include "support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        exit_with_error("cannot set %s: %s", name, strerror(errno));
}

static void prepend_list_item(const char *name, const char *item)
{
    const char *old_value = getenv(name);
    size_t length = strlen(item);
    if (old_value && has_prefix(old_value, item) &&
        (old_value[length] == ':' || old_value[length] == '\0'))
        return;
    char *list = old_value && *old_value ? format_string("%s:%s", item, old_value)
                                         : format_string("%s", item);
    set_variable(name, list);
    free(list);
}

void prepend_path(const char *name, const char *path)
{
    if (strpbrk(path, ":;"))
        exit_with_error("%s cannot contain %s: move Tutti to a path without ':' or ';'", name,
                        path);
    prepend_list_item(name, path);
}

void select_tutti(void)
{
    char *runtime = get_runtime_path();
#if LOADER_HAS_AUDIT
    char *redirect = get_module_path(REDIRECT_MODULE_NAME);
    /* Under `valgrind --trace-children=yes`, an audit module would hide the program's heap. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (!preloaded || !strstr(preloaded, "/vgpreload_core"))
        prepend_path("LD_AUDIT", redirect);
    free(redirect);
    set_variable(RUNTIME_VARIABLE, runtime);
    const char *tunables = getenv(TUNABLES_VARIABLE);
    if (!tunables || !strstr(tunables, TLS_SURPLUS_TUNABLE))
        prepend_list_item(TUNABLES_VARIABLE, TLS_SURPLUS_TUNABLE INITIAL_TLS_SURPLUS);
#else
    prepend_path("LD_PRELOAD", runtime);
#endif
    *strrchr(runtime, '/') = '\0';
    prepend_path("LD_LIBRARY_PATH", runtime);
    free(runtime);
}

int execute_program(char **argv)
{
    execvp(argv[0], argv);
    int error = errno;
    bool exists = error == ENOENT && access(argv[0], X_OK) == 0;
    if (exists && strchr(argv[0], '/'))
        print_error("cannot run %s: its interpreter is missing, or its #! line ends in CR",
                    argv[0]);
    else if (exists)
        print_error("%s is not in PATH; use ./%s for the file in the current directory", argv[0],
                    argv[0]);
    else if (error == ENOENT && argv[0][strcspn(argv[0], "=/")] == '=')
        print_error("%s is not a program; put variable assignments before tutti", argv[0]);
    else
        print_error("cannot run %s: %s", argv[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int execute_run_command(int argc, char **argv)
{
    parse_common_options(argc, argv);
    if (optind == argc)
        exit_with_usage_error("run requires a program");
    select_tutti();
    return execute_program(argv + optind);
}

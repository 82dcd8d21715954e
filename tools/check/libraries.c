/* Lists dependencies with ldd, because only the dynamic loader implements all of its
 * search rules. */
#include "check/libraries.h"

#include "run.h"
#include "runtime-name.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static void append_library(struct library_list *list, struct library library)
{
    list->items = grow_array(list->items, list->count, sizeof library);
    list->items[list->count++] = library;
}

/* A line of ldd's output is a tab and "NAME => PATH (0xADDRESS)", "NAME => not found" or "PATH
 * (0xADDRESS)". The last form also lists the vDSO, which has no file. */
static void parse_ldd_line(struct library_list *list, char *line)
{
    if (*line != '\t')
        return;
    line[strcspn(line, "\n")] = '\0';
    char *address = strrchr(line, '(');
    if (address && has_prefix(address - 1, " (0x"))
        address[-1] = '\0';
    char *name = line + 1;
    char *path = name;
    char *arrow = strstr(name, " =>");
    if (arrow) {
        *arrow = '\0';
        path = arrow + strlen(" =>");
        path += strspn(path, " \t");
    }
    bool found = access(path, F_OK) == 0;
    if (is_runtime_name(name) || (!found && !arrow))
        return;
    append_library(list, (struct library){check_allocation(strdup(found ? path : name)), found});
}

void append_mkl_layer(struct library_list *list, const struct binary *binary, const char *path)
{
    static const char dispatcher_name[] = "libmkl_rt";
    if (!has_soname_prefix(binary, dispatcher_name))
        return;
    const char *setting = getenv("MKL_THREADING_LAYER");
    if (setting && (strcasecmp(setting, "sequential") == 0 || strcasecmp(setting, "tbb") == 0))
        return;
    char *layer_path =
        format_string("%.*slibmkl_%s_thread%s", (int)(get_base_name(path) - path), path,
                      setting && strcasecmp(setting, "gnu") == 0 ? "gnu" : "intel",
                      binary->soname + strlen(dispatcher_name));
    append_library(list, (struct library){layer_path, access(layer_path, F_OK) == 0});
}

struct library_list list_libraries(const struct binary *binary, const char *path)
{
    struct library_list list = {.complete = binary->library_count == 0};
    /* ldd would execute the code of a DT_AUDIT module. */
    if (list.complete || binary->has_audit)
        return list;
    /* $ORIGIN must be the directory of the executable, not that of a symbolic link to it. */
    char *file = realpath(path, nullptr);
    if (!file)
        return list;
    set_variable("TUTTI_CHECKED_FILE", file);
    free(file);
    // NOLINTNEXTLINE(bugprone-command-processor): the path is a quoted variable, not command text
    FILE *listing = popen("LC_ALL=C ldd \"$TUTTI_CHECKED_FILE\" 2>/dev/null", "r");
    if (!listing)
        return list;
    char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, listing) > 0;)
        parse_ldd_line(&list, line);
    free(line);
    list.complete = pclose(listing) == 0;
    return list;
}

#include "layout.h"

#include "support.h"
#include "tools/directories.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *get_executable_directory(void)
{
    char *path = realpath("/proc/self/exe", nullptr);
    if (!path)
        path = realpath("/proc/self/path/a.out", nullptr);
    if (!path)
        return format_string("%s", TUTTI_BINDIR);
    *strrchr(path, '/') = '\0';
    return path;
}

/* Returns TUTTI_LIBDIR as a path relative to TUTTI_BINDIR. */
static char *get_relative_libdir(void)
{
    const char *bindir = TUTTI_BINDIR "/";
    const char *libdir = TUTTI_LIBDIR;
    size_t common_length = 0;
    for (size_t i = 0; bindir[i] && bindir[i] == libdir[i]; i++)
        if (bindir[i] == '/')
            common_length = i + 1;

    char *relative_path = format_string("%s", libdir + common_length);
    for (const char *cursor = bindir + common_length; *cursor; cursor++) {
        if (cursor[0] != '/' && cursor[1] == '/') {
            char *prefixed = format_string("../%s", relative_path);
            free(relative_path);
            relative_path = prefixed;
        }
    }
    return relative_path;
}

/* Resolves symbolic links in the directory only, because tools such as threadpoolctl identify a
 * runtime by its file name. Returns nullptr if the file is not readable. */
static char *find_readable_file(const char *base, const char *relative_path, const char *name)
{
    char *joined = format_string("%s/%s", base, relative_path);
    char *directory = realpath(joined, nullptr);
    char *path = directory ? format_string("%s/%s", directory, name) : nullptr;
    free(directory);
    free(joined);
    if (path && access(path, R_OK) == 0)
        return path;
    free(path);
    return nullptr;
}

static char *get_file_path(const char *build_path, const char *name)
{
    char *base = get_executable_directory();
    char *relative_path = get_relative_libdir();
    /* Search the build tree's paths only in a build tree: relative to an installed command, ../lib
     * may contain another runtime's libomp.so.5. */
    char *build_marker = find_readable_file(base, LT_OBJDIR, "tutti-collector.so");
    char *path = find_readable_file(base, build_marker ? build_path : relative_path, name);
    if (!path && !build_marker)
        path = find_readable_file(TUTTI_LIBDIR, ".", name);
    if (!path)
        exit_with_error("cannot find %s in %s/%s", name, base,
                        build_marker ? build_path : relative_path);
    free(build_marker);
    free(relative_path);
    free(base);
    return path;
}

char *get_runtime_path(void)
{
    return get_file_path("../lib", "libomp.so.5");
}

char *get_module_path(const char *name)
{
    return get_file_path(LT_OBJDIR, name);
}

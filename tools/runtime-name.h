/* Recognizes the file names of the OpenMP runtimes that Tutti replaces. */
#ifndef TUTTI_RUNTIME_NAME_H
#define TUTTI_RUNTIME_NAME_H

#include <string.h>

static inline const char *get_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* True for libgomp.so.1 and for a Python wheel's libgomp-a34b3233.so.1.0.0, which gains a hash each
 * time it is bundled. False for libgomp-plugin-nvptx.so.1, libomptarget.so and libompd.so. */
static inline bool is_runtime_name(const char *path)
{
    static const char *const stems[] = {"libgomp", "libomp", "libomp5", "libiomp5"};
    const char *name = get_base_name(path);
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++) {
        size_t length = strlen(stems[i]);
        if (strncmp(name, stems[i], length) != 0)
            continue;
        const char *suffix = name + length;
        if (*suffix == '-')
            suffix += strspn(suffix, "-0123456789abcdef");
        if (strcmp(suffix, ".so") == 0 || strncmp(suffix, ".so.", strlen(".so.")) == 0)
            return true;
    }
    return false;
}

#endif

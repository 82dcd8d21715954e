/* Opens the runtime under each of its names, from a program that does not use OpenMP. */
#include "check.h"

#include <dlfcn.h>

static const char *path_prefix = "";

static void *find_symbol(const char *library, const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%s", path_prefix, library);
    void *handle = dlopen(path, RTLD_NOW);
    void *address = handle ? dlsym(handle, name) : NULL;
    if (!address)
        fprintf(stderr, "%s\n", dlerror());
    CHECK(address);
    return address;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        path_prefix = argv[1];
    static const char *const names[] = {"libgomp.so", "libgomp.so.1", "libomp.so.5", "libomp.so",
                                        "libiomp5.so"};
    enum { NAME_COUNT = sizeof names / sizeof *names };
    for (int writer = 0; writer < NAME_COUNT; writer++) {
        ((void (*)(int))find_symbol(names[writer], "omp_set_num_threads"))(40 + writer);
        for (int reader = 0; reader < NAME_COUNT; reader++)
            CHECK_EQ(((int (*)(void))find_symbol(names[reader], "omp_get_max_threads"))(),
                     40 + writer);
    }
    return 0;
}

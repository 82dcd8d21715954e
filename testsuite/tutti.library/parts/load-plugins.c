/* Usage: load-plugins local|global PLUGIN...
 *
 * Loads builds of plugin.c in order. Prints for each the runtime that it uses, and whether that is
 * the same instance as the previous plugin's. */
#include "check.h"

#include <dlfcn.h>
#include <string.h>

static void *find_symbol(void *plugin, const char *name)
{
    void *address = dlsym(plugin, name);
    CHECK(address);
    return address;
}

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    const int scope = strcmp(argv[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
    void *previous = NULL;
    for (int index = 2; index < argc; index++) {
        void *plugin = dlopen(argv[index], RTLD_NOW | scope);
        if (!plugin)
            fprintf(stderr, "%s\n", dlerror());
        CHECK(plugin);
        ((void (*)(int))find_symbol(plugin, "set_team_size"))(index);
        CHECK_EQ(((int (*)(void))find_symbol(plugin, "measure_team_size"))(), index);
        /* Of all runtimes, only Tutti has entry points for both OpenACC and Clang. */
        const int is_tutti = dlsym(plugin, "GOACC_parallel") && dlsym(plugin, "__kmpc_fork_call");
        const int is_shared =
            previous && ((int (*)(void))find_symbol(previous, "measure_team_size"))() == index;
        printf("%s%s", previous ? ", " : "", is_shared ? "same " : "");
        printf("%s", is_tutti ? "Tutti" : "other");
        previous = plugin;
    }
    putchar('\n');
    return 0;
}

/* Executes the steps that its arguments name, in order; any other argument is a plugin to load.
 * Like a Python interpreter, it does not link to an OpenMP runtime itself. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *plugin;

static void *call_plugin(void *unused)
{
    int (*get_team_size)(void);
    *(void **)&get_team_size = dlsym(plugin, "get_team_size");
    if (!get_team_size || get_team_size() != 2) {
        puts("expected a team size of 2");
        exit(1);
    }
    return unused;
}

static void print_runtime(void)
{
    Dl_info runtime;
    if (dladdr(dlsym(plugin, "GOMP_parallel"), &runtime))
        printf("runtime %s\n", runtime.dli_fname);
}

static void call_in_child(void)
{
    if (fork() == 0) {
        call_plugin(NULL);
        _exit(0);
    }
    wait(NULL);
}

static void call_in_threads(void)
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, call_plugin, NULL);
        pthread_join(thread, NULL);
    }
}

static void change_to_root_directory(void)
{
    if (chdir("/") != 0) {
        perror("chdir");
        exit(1);
    }
}

static void load_plugin(const char *path)
{
    plugin = dlopen(path, RTLD_NOW);
    if (!plugin) {
        printf("cannot load %s: %s\n", path, dlerror());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        if (strcmp(step, "call") == 0)
            call_plugin(NULL);
        else if (strcmp(step, "repeat") == 0)
            for (int j = 0; j < 150000; j++)
                call_plugin(NULL);
        else if (strcmp(step, "runtime") == 0)
            print_runtime();
        else if (strcmp(step, "close") == 0)
            dlclose(plugin);
        else if (strcmp(step, "fork") == 0)
            call_in_child();
        else if (strcmp(step, "threads") == 0)
            call_in_threads();
        else if (strcmp(step, "kill") == 0)
            raise(SIGKILL);
        else if (strcmp(step, "chdir") == 0)
            change_to_root_directory();
        else
            load_plugin(step);
    }
    return 0;
}

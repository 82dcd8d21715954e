/* The mock's modules and kernels. */
#define _GNU_SOURCE
#include "mock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IMAGES = 16, MAX_SPECIAL_SIZE = 64, NVPTX = 5 };

struct code {
    const struct {
        const char *text;
        size_t size;
    } *objects;
    unsigned object_count;
    const char *const *variable_names;
    unsigned variable_count;
    const struct {
        const char *name;
        unsigned short dimensions[3];
    } *kernels;
    unsigned kernel_count;
};

struct host_variable {
    char *address;
    size_t size;
};

struct image {
    const struct code *code;
    void *const *functions;
    const struct host_variable *variables;
    char **initial_values;
};

struct function {
    struct module *module;
    const char *name;
    void (*run)(void *arguments);
};

/* A variable or kernel of the device's library. The module has it if its text contains the name. */
struct special_symbol {
    struct function function;
    char *address;
    struct special_symbol *next;
};

struct module {
    const struct image *image;
    int device;
    char **variables;
    struct special_symbol *symbols;
    struct function functions[];
};

static struct image images[MAX_IMAGES];
static int image_count, pending_kernel_count;
static _Atomic bool is_kernel_running;
static _Thread_local bool is_kernel_thread;
static struct module *last_module;

static bool is_link(const struct host_variable *variable)
{
    return variable->size >> 63;
}

static size_t get_variable_size(const struct host_variable *variable)
{
    return is_link(variable) ? sizeof(void *) : variable->size;
}

void GOMP_offload_register_ver(unsigned version, void *const *table, int type, const char *data)
{
    if (type == NVPTX) {
        struct image *image = &images[image_count++];
        image->code = (const void *)(data + (version >> 16 > 1 ? sizeof(void *) : 0));
        image->functions = table[0];
        image->variables = table[2];
        image->initial_values = calloc(image->code->variable_count + 1, sizeof(char *));
        for (unsigned i = 0; i < image->code->variable_count; i++) {
            size_t size = get_variable_size(&image->variables[i]);
            image->initial_values[i] = calloc(size + 1, 1);
            if (!is_link(&image->variables[i]))
                memcpy(image->initial_values[i], image->variables[i].address, size);
        }
    }
    typeof(GOMP_offload_register_ver) *next = dlsym(RTLD_NEXT, __func__);
    next(version, table, type, data);
}

__attribute__((weak)) int omp_get_level(void);

/* A region that falls back to the host may run beside a kernel, but is at level 0. */
int omp_is_initial_device(void)
{
    return !is_kernel_thread && !(is_kernel_running && omp_get_level() > 0);
}

int omp_is_initial_device_(void)
{
    return omp_is_initial_device();
}

int cuLinkCreate_v2(unsigned count, int *options, void **values, const struct image ***linker)
{
    (void)count, (void)options, (void)values;
    *linker = calloc(1, sizeof **linker);
    return 0;
}

int cuLinkAddData_v2(const struct image **linker, int type, const char *text)
{
    BEGIN_DEVICE_CALL();
    (void)type;
    /* The latest, because an earlier library at the same address may have been unloaded. */
    for (int i = image_count - 1; !*linker && i >= 0; i--)
        if (images[i].code->objects[0].text == text)
            *linker = &images[i];
    return *linker ? 0 : INVALID_VALUE;
}

int cuLinkComplete(const struct image **linker, const struct image **binary, size_t *size)
{
    BEGIN_DEVICE_CALL();
    *binary = *linker;
    *size = sizeof **binary;
    return 0;
}

int cuLinkDestroy(void *linker)
{
    free(linker);
    return 0;
}

int cuModuleLoadData(struct module **result, const struct image *image)
{
    BEGIN_DEVICE_CALL();
    const struct code *code = image->code;
    struct module *module =
        calloc(1, sizeof *module + code->kernel_count * sizeof(struct function));
    module->image = image;
    module->device = mock_device;
    module->variables = calloc(code->variable_count + 1, sizeof(char *));
    for (unsigned i = 0; i < code->variable_count; i++) {
        size_t size = get_variable_size(&image->variables[i]);
        module->variables[i] =
            memcpy(mock_allocate(mock_device, size), image->initial_values[i], size);
    }
    for (unsigned i = 0; i < code->kernel_count; i++)
        module->functions[i] =
            (struct function){module, code->kernels[i].name, image->functions[i]};
    *result = last_module = module;
    return 0;
}

int cuModuleUnload(struct module *module)
{
    BEGIN_CALL();
    mock_synchronize_all();
    for (unsigned i = 0; i < module->image->code->variable_count; i++)
        mock_free(module->variables[i]);
    for (struct special_symbol *symbol = module->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        mock_free(symbol->address);
        free(symbol);
    }
    free(module->variables);
    free(module);
    return 0;
}

static struct special_symbol *find_special_symbol(struct module *module, const char *name)
{
    for (struct special_symbol *symbol = module->symbols; symbol; symbol = symbol->next)
        if (strcmp(symbol->function.name, name) == 0)
            return symbol;
    char declaration[128];
    snprintf(declaration, sizeof declaration, "mock-symbol %s\n", name);
    if (!strstr(module->image->code->objects[0].text, declaration))
        return NULL;
    struct special_symbol *symbol = malloc(sizeof *symbol);
    *symbol = (struct special_symbol){
        {module, name, NULL}, mock_allocate(module->device, MAX_SPECIAL_SIZE), module->symbols};
    return module->symbols = symbol;
}

int cuModuleGetGlobal_v2(char **address, size_t *size, struct module *module, const char *name)
{
    BEGIN_CALL();
    const struct image *image = module->image;
    size_t unused_size;
    size = size ? size : &unused_size;
    for (unsigned i = 0; i < image->code->variable_count; i++)
        if (strcmp(name, image->code->variable_names[i]) == 0) {
            *address = module->variables[i];
            *size = get_variable_size(&image->variables[i]);
            return 0;
        }
    const struct special_symbol *symbol = find_special_symbol(module, name);
    *address = symbol ? symbol->address : NULL;
    *size = MAX_SPECIAL_SIZE;
    return symbol ? 0 : NOT_FOUND;
}

void *mock_find_variable(const char *name)
{
    char *address;
    return cuModuleGetGlobal_v2(&address, NULL, last_module, name) == 0 ? address : NULL;
}

int cuModuleGetFunction(struct function **function, struct module *module, const char *name)
{
    BEGIN_CALL();
    for (unsigned i = 0; i < module->image->code->kernel_count; i++)
        if (strcmp(name, module->functions[i].name) == 0) {
            *function = &module->functions[i];
            return 0;
        }
    struct special_symbol *symbol = find_special_symbol(module, name);
    *function = symbol ? &symbol->function : NULL;
    return symbol ? 0 : NOT_FOUND;
}

/* Attribute 0 is the thread limit of a block. The only other one in use is the register count. */
int cuFuncGetAttribute(int *value, int attribute)
{
    *value = attribute ? 64 : 1024;
    return 0;
}

int cuOccupancyMaxPotentialBlockSize(int *block_count, int *block_size, void *function,
                                     void *callback, size_t shared_size, int limit)
{
    (void)function, (void)callback, (void)shared_size;
    *block_count = 132;
    *block_size = limit > 0 && limit < 1024 ? limit : 1024;
    return 0;
}

static void swap_variables(const struct module *module)
{
    for (unsigned i = 0; i < module->image->code->variable_count; i++) {
        const struct host_variable *host = &module->image->variables[i];
        char *copy = module->variables[i];
        for (size_t j = 0; !is_link(host) && j < host->size; j++) {
            char byte = host->address[j];
            /* A constant is equal on both sides, and cannot be written. */
            if (byte != copy[j]) {
                host->address[j] = copy[j];
                copy[j] = byte;
            }
        }
    }
}

struct launch {
    const struct function *function;
    void *arguments;
};

static void *run_kernel_thread(void *data)
{
    const struct launch *launch = data;
    is_kernel_thread = true;
    launch->function->run(launch->arguments);
    return NULL;
}

/* A new thread is an initial thread, as the first thread of a kernel is. */
static void run_kernel(void *data)
{
    const struct launch *launch = data;
    const struct module *module = launch->function->module;
    pthread_t thread;
    pending_kernel_count--;
    if (!launch->function->run)
        return;
    swap_variables(module);
    is_kernel_running = true;
    pthread_create(&thread, NULL, run_kernel_thread, data);
    pthread_join(thread, NULL);
    is_kernel_running = false;
    swap_variables(module);
}

int mock_count_pending_kernels(void)
{
    BEGIN_CALL();
    return pending_kernel_count;
}

int cuLaunchKernel(const struct function *function, unsigned grid_x, unsigned grid_y,
                   unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                   unsigned shared_size, struct stream *stream, void **parameters, void **extra)
{
    BEGIN_DEVICE_CALL();
    if (function->module->device != mock_device)
        return INVALID_CONTEXT;
    const char *path = getenv("MOCK_CUDA_LAUNCH_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s device %d grid %u,%u,%u block %u,%u,%u shared %u\n", function->name,
                mock_device, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_size);
        fclose(log);
    }
    struct launch *launch = malloc(sizeof *launch);
    *launch = (struct launch){function, *(void **)(parameters ? parameters[0] : extra[1])};
    pending_kernel_count++;
    mock_enqueue(stream, run_kernel, launch);
    return 0;
}

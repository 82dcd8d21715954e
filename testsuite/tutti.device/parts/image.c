#include "image.h"

#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of the compiler of the regions. */
#ifndef COMPILER_MAJOR
#define COMPILER_MAJOR __GNUC__
#endif

#pragma weak image_variables
#pragma weak image_indirect_function

enum { MAX_ENTRIES = 256, NVPTX = 5 };

void GOMP_offload_register_ver(unsigned version, const void *table, int type, const void *data);
void GOMP_offload_unregister_ver(unsigned version, const void *table, int type, const void *data);

static const char *const TEXTS[] = {
    [1] = "mock-symbol __gomp_device_num\n",
    [2] = "mock-symbol __gomp_additional_icvs\n",
    [3] = "mock-symbol __gomp_additional_icvs\nmock-symbol $offload_ind_func_table\n"
          "mock-symbol __gomp_indirect_addr_map\nmock-symbol __do_global_ctors__entry__mgomp\n"
          "mock-symbol __do_global_dtors__entry__mgomp\n",
};
static const char *const VARIABLE_NAMES[] = {"first", "second", "third", "fourth"};

static void *functions[MAX_ENTRIES], *indirect_functions[1], *host_table[6];
static struct kernel {
    const char *name;
    unsigned short dimensions[3];
} kernels[MAX_ENTRIES];
static struct object {
    const char *text;
    size_t size;
} object;
static struct {
    uintptr_t requirements;
    const struct object *objects;
    unsigned object_count;
    const char *const *variable_names;
    unsigned variable_count;
    const struct kernel *kernels;
    unsigned kernel_count, indirect_function_count;
} data = {
    .objects = &object, .object_count = 1, .variable_names = VARIABLE_NAMES, .kernels = kernels};

static unsigned get_setting(const char *name, unsigned default_value)
{
    return getenv(name) ? (unsigned)strtoul(getenv(name), NULL, 0) : default_value;
}

static unsigned get_version(void)
{
    return get_setting("IMAGE_VERSION", COMPILER_MAJOR >= 14 ? 3 : 1);
}

static void find_outlined_functions(void)
{
    int file = open("/proc/self/exe", O_RDONLY);
    const char *bytes =
        mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    const Elf64_Ehdr *header = (const void *)bytes;
    const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff), *table = sections;
    while (table->sh_type != SHT_SYMTAB)
        table++;
    const Elf64_Sym *symbols = (const void *)(bytes + table->sh_offset);
    const char *names = bytes + sections[table->sh_link].sh_offset;
    size_t count = table->sh_size / sizeof *symbols, own_index = 0;
    while (strcmp(names + symbols[own_index].st_name, "register_image") != 0)
        own_index++;
    uintptr_t bias = (uintptr_t)register_image - symbols[own_index].st_value;
    for (size_t i = 0; i < count; i++)
        if (strstr(names + symbols[i].st_name, "._omp_fn.")) {
            functions[data.kernel_count] = (void *)(bias + symbols[i].st_value);
            kernels[data.kernel_count++].name = names + symbols[i].st_name;
        }
    close(file);
}

static void call_runtime(typeof(GOMP_offload_register_ver) *function)
{
    if (get_version())
        function(get_version() << 16 | 1, host_table, (int)get_setting("IMAGE_TYPE", NVPTX),
                 get_version() > 1 ? (void *)&data : (void *)&data.objects);
}

void register_image(void)
{
    call_runtime(GOMP_offload_register_ver);
}

__attribute__((destructor)) void unregister_image(void)
{
    call_runtime(GOMP_offload_unregister_ver);
}

__attribute__((constructor)) static void create_image(void)
{
    find_outlined_functions();
    struct image_variable *volatile variables = image_variables;
    while (variables && variables[data.variable_count].address)
        data.variable_count++;
    indirect_functions[0] = (void *)image_indirect_function;
    data.indirect_function_count = indirect_functions[0] != NULL;
    data.requirements = get_setting("IMAGE_REQUIRES", 0);
    object.text = TEXTS[get_version() < 3 ? get_version() : 3];
    host_table[0] = (void *)functions;
    host_table[1] = (void *)(functions + data.kernel_count);
    host_table[2] = variables;
    host_table[3] = variables ? variables + data.variable_count : NULL;
    host_table[4] = (void *)indirect_functions;
    host_table[5] = (void *)(indirect_functions + data.indirect_function_count);
    register_image();
}

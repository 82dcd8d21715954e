/* A program's constructors register an image for each offload target. */
#include "device/image.h"
#include "api/entry.h"

constexpr int NVPTX_DEVICE_TYPE = 5;
constexpr int GCN_DEVICE_TYPE = 8;

/* The high half of the version word is the library's, and the low half the device type's. */
constexpr unsigned VERSION_SHIFT = 16;
constexpr unsigned MAX_NVPTX_VERSION = 1;
enum library_version : unsigned { GCC_12 = 1, GCC_13, GCC_14 };

enum requirement : uintptr_t {
    UNIFIED_ADDRESS = 0x10,
    UNIFIED_SHARED_MEMORY = 0x20,
    REVERSE_OFFLOAD = 0x80,
    TARGET_USED = 0x200,
    SELF_MAPS = 0x400,
};

struct host_table {
    void *const *functions, *const *functions_end;
    const struct kmp_image_variable *variables, *variables_end;
    void *const *indirect_functions; /* from GCC 14 on */
};

/* From GCC 13 on, the mask of the `requires` clauses precedes the code. */
static const void *get_code(unsigned version, const uintptr_t *data)
{
    return version >> VERSION_SHIFT >= GCC_13 ? data + 1 : data;
}

static const char *find_obstacle(unsigned version, int device_type, const uintptr_t *data)
{
    unsigned library_version = version >> VERSION_SHIFT;
    if (device_type != NVPTX_DEVICE_TYPE)
        return device_type == GCN_DEVICE_TYPE ? "offloading to AMD GPUs is not implemented"
                                              : "the image is for an unknown device type";
    if (library_version < GCC_12 || library_version > GCC_14 ||
        (uint16_t)version > MAX_NVPTX_VERSION || sizeof(void *) != sizeof(uint64_t))
        return "the image's version is not implemented";
    uintptr_t requirements = library_version >= GCC_13 ? *data : 0;
    if (requirements & UNIFIED_SHARED_MEMORY)
        return "'requires unified_shared_memory' is not implemented";
    if (requirements & SELF_MAPS)
        return "'requires self_maps' is not implemented";
    if (requirements & REVERSE_OFFLOAD)
        return "'requires reverse_offload' is not implemented";
    return requirements & ~(UNIFIED_ADDRESS | TARGET_USED)
               ? "a 'requires' clause is not implemented"
               : nullptr;
}

static void register_image(unsigned version, const struct host_table *table, int device_type,
                           const uintptr_t *data)
{
    struct kmp_image image = {.code = get_code(version, data), .version = version >> VERSION_SHIFT};
    const char *obstacle = find_obstacle(version, device_type, data);
    if (!obstacle) {
        image.functions = table->functions;
        image.function_count = (size_t)(table->functions_end - table->functions);
        image.variables = table->variables;
        image.variable_count = (size_t)(table->variables_end - table->variables);
        image.indirect_functions = image.version >= GCC_14 ? table->indirect_functions : nullptr;
    }
    kmp_image_register(&image, obstacle);
}

KMP_ENTRY(void, GOMP_offload_register_ver,
          (unsigned version, const struct host_table *table, int device_type,
           const uintptr_t *data))
{
    register_image(version, table, device_type, data);
}

KMP_ENTRY(void, GOMP_offload_register,
          (const struct host_table *table, int device_type, const uintptr_t *data))
{
    register_image(0, table, device_type, data);
}

KMP_ENTRY(void, GOMP_offload_unregister_ver,
          (unsigned version, const void * /* table */, int /* device_type */,
           const uintptr_t *data))
{
    kmp_image_unregister(get_code(version, data));
}

KMP_ENTRY(void, GOMP_offload_unregister,
          (const void * /* table */, int /* device_type */, const uintptr_t *data))
{
    kmp_image_unregister(data);
}

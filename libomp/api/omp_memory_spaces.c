/* OpenMP 6.0's routines for the memory spaces of devices, and for their resources. */
#include "api/forms.h"
#include "device/device.h"
#include "lifecycle/tool.h"
#include "memory/space.h"

/* The values of LLVM's omp.h, because GCC's does not declare these routines. */
constexpr uintptr_t NULL_SPACE = 0;
constexpr uintptr_t MAX_PREDEFINED_SPACE = 4;
constexpr uintptr_t DEFAULT_SPACE = 99;

static uintptr_t get_memspace(int count, const int *devices, uintptr_t space)
{
    kmp_lifecycle_start_tool();
    for (int i = 0; i < count; i++)
        if (!kmp_device_check_host(devices[i]))
            return NULL_SPACE;
    return space <= MAX_PREDEFINED_SPACE || space == DEFAULT_SPACE ? space : NULL_SPACE;
}

/* The predefined allocators are in the order of their spaces. */
static uintptr_t get_allocator(int count, const int *devices, uintptr_t space)
{
    if (get_memspace(count, devices, space) == NULL_SPACE)
        return KMP_NULL_ALLOCATOR;
    return space == DEFAULT_SPACE ? KMP_DEFAULT_ALLOCATOR : KMP_DEFAULT_ALLOCATOR + space;
}

#define FOR_DEVICES(name, getter)                                                                  \
    KMP_ENTRY(uintptr_t, name, (int count, const int *devices, uintptr_t space))                   \
    {                                                                                              \
        return getter(count, devices, space);                                                      \
    }                                                                                              \
    KMP_ENTRY(uintptr_t, name##_, (const int *count, const int *devices, const uintptr_t *space))  \
    {                                                                                              \
        return getter(*count, devices, *space);                                                    \
    }

#define FOR_DEVICE(name, getter)                                                                   \
    KMP_ENTRY(uintptr_t, name, (int device, uintptr_t space))                                      \
    {                                                                                              \
        return getter(1, &device, space);                                                          \
    }                                                                                              \
    KMP_ENTRY(uintptr_t, name##_, (const int *device, const uintptr_t *space))                     \
    {                                                                                              \
        return getter(1, device, *space);                                                          \
    }

FOR_DEVICES(omp_get_devices_memspace, get_memspace)
FOR_DEVICES(omp_get_devices_and_host_memspace, get_memspace)
FOR_DEVICES(omp_get_devices_allocator, get_allocator)
FOR_DEVICES(omp_get_devices_and_host_allocator, get_allocator)
FOR_DEVICE(omp_get_device_memspace, get_memspace)
FOR_DEVICE(omp_get_device_and_host_memspace, get_memspace)
FOR_DEVICE(omp_get_device_allocator, get_allocator)
FOR_DEVICE(omp_get_device_and_host_allocator, get_allocator)
KMP_UNARY(uintptr_t, omp_get_devices_all_memspace, uintptr_t,
          return get_memspace(0, nullptr, value));
KMP_UNARY(uintptr_t, omp_get_devices_all_allocator, uintptr_t,
          return get_allocator(0, nullptr, value));

/* The next three also accept GCC's omp_default_mem_space, which equals NULL_SPACE. */
static int count_resources(uintptr_t space)
{
    kmp_lifecycle_start_tool();
    return (int)kmp_space_count_resources(space);
}

static size_t get_page_size(uintptr_t space)
{
    kmp_lifecycle_start_tool();
    bool is_valid = space >= KMP_MIN_ADDRESS_HANDLE || kmp_memory_is_predefined_space(space);
    return is_valid ? kmp_space_get_page_size() : 0;
}

static uintptr_t get_submemspace(uintptr_t space, int count, const int *resources)
{
    kmp_lifecycle_start_tool();
    uintptr_t subspace;
    return kmp_space_select_resources(space, (uint32_t)count, resources, &subspace) ? subspace
                                                                                    : NULL_SPACE;
}

KMP_UNARY(int, omp_get_memspace_num_resources, uintptr_t, return count_resources(value));
KMP_UNARY(size_t, omp_get_memspace_pagesize, uintptr_t, return get_page_size(value));

KMP_ENTRY(uintptr_t, omp_get_submemspace, (uintptr_t space, int count, const int *resources))
{
    return get_submemspace(space, count, resources);
}

KMP_ENTRY(uintptr_t, omp_get_submemspace_,
          (const uintptr_t *space, const int *count, const int *resources))
{
    return get_submemspace(*space, *count, resources);
}

/* OpenMP's device and device-memory routines. */
#include "api/controls.h"
#include "api/forms.h"
#include "api/position.h"
#include "api/transfer_forms.h"
#include "device/device.h"
#include "device/memory.h"
#include "device/types.h"
#include "settings/device_selector.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

constexpr int LLVM_INVALID_DEVICE = -2;
constexpr int PAUSE_STOP_TOOL = 3;

static void set_default_device(int device)
{
    if (device != KMP_DEFAULT_DEVICE)
        kmp_api_get_icvs()->default_device = device;
}

/* It is also the host's device number. */
static int count_devices(void)
{
    kmp_lifecycle_start_tool();
    return kmp_device_get_count();
}

KMP_QUERY(int, omp_get_num_devices, count_devices());
KMP_QUERY(int, omp_get_initial_device, count_devices());
KMP_QUERY(int, omp_get_device_num, count_devices());
KMP_QUERY(int, omp_is_initial_device, kmp_api_start_tool_and_return(true));
KMP_QUERY(int, omp_get_default_device, kmp_device_get_default());
KMP_SETTER(omp_set_default_device, set_default_device);

static int count_llvm_devices(void)
{
    kmp_lifecycle_start_tool();
    void *function =
        kmp_settings_has_libomptarget() ? dlsym(RTLD_NEXT, "omp_get_num_devices") : nullptr;
    return function ? ((int (*)(void))(uintptr_t)function)() : kmp_device_get_count();
}

KMP_ENTRY(int, kmp_llvm_get_num_devices, (void))
{
    return count_llvm_devices();
}

/* Unlike kmp_device_resolve, this never terminates the process or opens a GPU. */
static bool find_device(int number, struct kmp_device **device)
{
    (void)count_devices();
    number = number == KMP_DEFAULT_DEVICE ? kmp_device_get_default() : number;
    *device = kmp_device_find(number);
    return *device || kmp_device_is_host(number);
}

/* A GPU keeps its mappings. omp_pause_stop_tool is valid only for omp_pause_resource_all. */
static int pause_device(int kind, int number, const struct kmp_abi_policy *policy)
{
    struct kmp_device *device;
    if (!find_device(number, &device) || kind == PAUSE_STOP_TOOL)
        return -1;
    if (!device)
        return kmp_api_pause_host(kind, policy);
    (void)kmp_device_release_cache(device);
    return 0;
}

static int pause_all_devices(int kind, const struct kmp_abi_policy *policy)
{
    kmp_lifecycle_start_tool();
    struct kmp_device *device;
    for (int number = 0; (device = kmp_device_find(number)); number++)
        (void)kmp_device_release_cache(device);
    return kmp_api_pause_host(kind, policy);
}

KMP_UNARY(int, omp_pause_resource_all, int, return pause_all_devices(value, &kmp_gnu_policy));

KMP_ENTRY(int, omp_pause_resource, (int kind, int device))
{
    return pause_device(kind, device, &kmp_gnu_policy);
}

KMP_ENTRY(int, omp_pause_resource_, (const int *kind, const int *device))
{
    return pause_device(*kind, *device, &kmp_gnu_policy);
}

KMP_ENTRY(int, kmp_llvm_pause_resource_all, (int kind))
{
    return pause_all_devices(kind, &kmp_llvm_policy);
}

KMP_ENTRY(int, kmp_llvm_pause_resource, (int kind, int device))
{
    return pause_device(kind, device == count_llvm_devices() ? KMP_INITIAL_DEVICE : device,
                        &kmp_llvm_policy);
}

static const char *find_uid(int number)
{
    struct kmp_device *device;
    if (!find_device(number, &device))
        return nullptr;
    return device ? device->properties.uid : KMP_HOST_UID;
}

static int get_device_from_uid(const char *uid, size_t length)
{
    for (int number = KMP_INITIAL_DEVICE; number < count_devices(); number++) {
        const char *candidate = find_uid(number);
        if (candidate && strlen(candidate) == length && memcmp(uid, candidate, length) == 0)
            return number;
    }
    return KMP_INVALID_DEVICE;
}

KMP_ENTRY(const char *, omp_get_uid_from_device, (int device))
{
    return find_uid(device);
}

KMP_FORTRAN_STRING(omp_get_uid_from_device_, find_uid(device), int device)
KMP_FORTRAN_STRING(omp_get_uid_from_device_8_, find_uid(kmp_api_clamp_to_int(device)),
                   int64_t device)

KMP_ENTRY(int, omp_get_device_from_uid, (const char *uid))
{
    return get_device_from_uid(uid, uid ? strlen(uid) : 0);
}

KMP_ENTRY(int, omp_get_device_from_uid_, (const char *uid, size_t length))
{
    return get_device_from_uid(uid, length);
}

KMP_ENTRY(int, kmp_llvm_get_device_from_uid, (const char *uid))
{
    kmp_lifecycle_start_tool();
    return uid && strcmp(uid, KMP_HOST_UID) == 0 ? count_llvm_devices() : LLVM_INVALID_DEVICE;
}

KMP_ENTRY(void *, omp_target_alloc, (size_t size, int number))
{
    struct kmp_device *device;
    if (!kmp_device_resolve(number, &device))
        return nullptr;
    return device ? kmp_device_allocate(device, size, KMP_CALL_SITE()) : malloc(size);
}

KMP_ENTRY(void, omp_target_free, (void *memory, int number))
{
    struct kmp_device *device;
    if (kmp_device_resolve(number, &device) && !device)
        free(memory);
    else if (device)
        kmp_device_free(device, memory, KMP_CALL_SITE());
}

static void *get_mapped_pointer(const void *memory, int number)
{
    struct kmp_device *device;
    if (!kmp_device_resolve(number, &device))
        return nullptr;
    return device ? kmp_device_translate(device, memory, 1) : (void *)memory;
}

KMP_ENTRY(int, omp_target_is_present, (const void *memory, int number))
{
    return get_mapped_pointer(memory, number) != nullptr;
}

KMP_ENTRY(int, omp_target_is_accessible, (const void *memory, size_t size, int number))
{
    return kmp_device_check_host(number) && memory && size;
}

KMP_ENTRY(void *, omp_get_mapped_ptr, (const void *memory, int number))
{
    return get_mapped_pointer(memory, number);
}

/* A host address cannot be associated with other host storage. */
KMP_ENTRY(int, omp_target_associate_ptr,
          (const void *memory, const void *address, size_t size, size_t offset, int number))
{
    struct kmp_device *device;
    bool is_associated =
        kmp_device_resolve(number, &device) && device && memory && address &&
        kmp_device_try_associate(device, memory, size, (char *)address + offset, KMP_CALL_SITE());
    return is_associated ? 0 : EINVAL;
}

KMP_ENTRY(int, omp_target_disassociate_ptr, (const void *memory, int number))
{
    struct kmp_device *device;
    bool is_removed = kmp_device_resolve(number, &device) && device &&
                      kmp_device_try_disassociate(device, memory, KMP_CALL_SITE());
    return is_removed ? 0 : EINVAL;
}

KMP_ENTRY(int, omp_target_memcpy, (KMP_MEMCPY_PARAMETERS))
{
    return KMP_MEMCPY(nullptr);
}

KMP_ENTRY(int, omp_target_memcpy_rect, (KMP_RECT_PARAMETERS))
{
    return KMP_RECT(nullptr);
}

KMP_ENTRY(void *, omp_target_memset, (KMP_MEMSET_PARAMETERS))
{
    return KMP_MEMSET(nullptr);
}

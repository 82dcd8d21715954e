/* OpenACC's data routines. Each has a C form and three gfortran forms, which take a 32-bit size, a
 * 64-bit size and an array descriptor. */
#include "acc.h"

#include "api/entry.h"
#include "base/message.h"
#include "device/memory.h"
#include "device/queue.h"
#include "device/transfer.h"

#include <stdlib.h>
#include <string.h>

/* gfortran's array descriptor, from GCC 8 on. */
struct array_descriptor {
    void *data;
    size_t offset, element_size;
    struct {
        int version;
        signed char rank, type;
        short attribute;
    };
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

static size_t get_array_size(const struct array_descriptor *array)
{
    size_t size = array->element_size;
    for (int i = 0; i < array->rank; i++)
        size *= (size_t)KMP_MAX(array->dimensions[i].upper - array->dimensions[i].lower + 1, 0);
    return size;
}

/* Runs a directive with one item, unless the device is the host. */
static void run_item(enum kmp_target_action action, uint16_t kind, void *data, size_t size,
                     int queue, struct kmp_call_site site)
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (device && data)
        kmp_target_run(gomp_acc_create_target(
            device, action, &(struct gomp_maps){1, &data, &size, &kind, false}, queue, site));
}

/* Returns nullptr unless the range is present. */
static void *translate_range(void *data, size_t size)
{
    struct kmp_device *device = gomp_acc_activate_device();
    return device ? kmp_device_translate(device, data, size) : data;
}

static void *enter_range(uint16_t kind, void *data, size_t size, int queue,
                         struct kmp_call_site site)
{
    if (!data || !size)
        kmp_log_fatal("[%p,+%zu] is a bad range", data, size);
    run_item(KMP_TARGET_ENTER_DATA, kind, data, size, queue, site);
    return translate_range(data, size);
}

static void *exit_range(uint16_t kind, void *data, size_t size, int queue,
                        struct kmp_call_site site)
{
    run_item(KMP_TARGET_EXIT_DATA, kind, data, size, queue, site);
    return nullptr;
}

static void *update_range(uint16_t kind, void *data, size_t size, int queue,
                          struct kmp_call_site site)
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (device && data && !size && !kmp_device_find_host_range(device, data, 0).size)
        kmp_log_fatal("[%p,0] is not mapped", data);
    run_item(KMP_TARGET_UPDATE, kind | GOMP_MAP_FORCE, data, size, queue, site);
    return nullptr;
}

static int is_present(void *data, size_t size)
{
    return data && size && translate_range(data, size);
}

/* `statement` is the body of each form, and refers to `data` and `size`. The variable arguments are
 * additional parameters. */
#define FORTRAN_FORMS(type, name, statement, ...)                                                  \
    KMP_ENTRY(type, name##_32_h_, (void *data, const int32_t *length, ##__VA_ARGS__))              \
    {                                                                                              \
        size_t size = (size_t)*length;                                                             \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ENTRY(type, name##_64_h_, (void *data, const int64_t *length, ##__VA_ARGS__))              \
    {                                                                                              \
        size_t size = (size_t)*length;                                                             \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ENTRY(type, name##_array_h_, (const struct array_descriptor *array, ##__VA_ARGS__))        \
    {                                                                                              \
        void *data = array->data;                                                                  \
        size_t size = get_array_size(array);                                                       \
        statement;                                                                                 \
    }

/* openacc.h declares some of the C forms void. Their callers ignore the result. */
#define ROUTINE(name, action, kind)                                                                \
    KMP_ENTRY(void *, name, (void *data, size_t size))                                             \
    {                                                                                              \
        return action(kind, data, size, KMP_SYNC_QUEUE, KMP_CALL_SITE());                          \
    }                                                                                              \
    FORTRAN_FORMS(void, name, (void)action(kind, data, size, KMP_SYNC_QUEUE, KMP_CALL_SITE()))

#define ROUTINE_AND_ASYNC(name, action, kind)                                                      \
    ROUTINE(name, action, kind)                                                                    \
    KMP_ENTRY(void, name##_async, (void *data, size_t size, int queue))                            \
    {                                                                                              \
        (void)action(kind, data, size, queue, KMP_CALL_SITE());                                    \
    }                                                                                              \
    FORTRAN_FORMS(void, name##_async, (void)action(kind, data, size, *queue, KMP_CALL_SITE()),     \
                  const int *queue)

ROUTINE_AND_ASYNC(acc_copyin, enter_range, GOMP_MAP_TO)
ROUTINE_AND_ASYNC(acc_create, enter_range, GOMP_MAP_ALLOC)
ROUTINE_AND_ASYNC(acc_copyout, exit_range, GOMP_MAP_FROM)
ROUTINE_AND_ASYNC(acc_copyout_finalize, exit_range, GOMP_MAP_FROM | GOMP_MAP_FORCE)
ROUTINE_AND_ASYNC(acc_delete, exit_range, GOMP_MAP_RELEASE)
ROUTINE_AND_ASYNC(acc_delete_finalize, exit_range, GOMP_MAP_DELETE)
ROUTINE_AND_ASYNC(acc_update_device, update_range, GOMP_MAP_TO)
ROUTINE_AND_ASYNC(acc_update_self, update_range, GOMP_MAP_FROM)
ROUTINE(acc_present_or_copyin, enter_range, GOMP_MAP_TO)
ROUTINE(acc_present_or_create, enter_range, GOMP_MAP_ALLOC)
FORTRAN_FORMS(int, acc_is_present, return is_present(data, size))

KMP_ALIAS(acc_pcopyin, acc_copyin);
KMP_ALIAS(acc_pcreate, acc_create);

KMP_ENTRY(int, acc_is_present, (void *data, size_t size))
{
    return is_present(data, size);
}

KMP_ENTRY(void *, acc_deviceptr, (void *data))
{
    return translate_range(data, 1);
}

KMP_ENTRY(void *, acc_hostptr, (void *address))
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (!device)
        return address;
    struct kmp_mapping_bounds bounds = kmp_device_find_device_range(device, address, 1);
    return bounds.size ? bounds.host + ((char *)address - bounds.address) : nullptr;
}

KMP_ENTRY(void, acc_map_data, (void *host, void *address, size_t size))
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (!device && host != address)
        kmp_log_fatal("cannot map data on shared-memory system");
    if (!device)
        return;
    if (!host || !address || !size)
        kmp_log_fatal("[%p,+%zu]->[%p,+%zu] is a bad map", host, size, address, size);
    bool is_host_mapped = kmp_device_find_host_range(device, host, size).size;
    if (!is_host_mapped && kmp_device_find_device_range(device, address, size).size)
        kmp_log_fatal("device address [%p, +%zu] is already mapped", address, size);
    if (is_host_mapped || !kmp_device_try_associate(device, host, size, address, KMP_CALL_SITE()))
        kmp_log_fatal("host address [%p, +%zu] is already mapped", host, size);
}

KMP_ENTRY(void, acc_unmap_data, (void *host))
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (!device || kmp_device_try_disassociate(device, host, KMP_CALL_SITE()))
        return;
    struct kmp_mapping_bounds bounds = kmp_device_find_host_range(device, host, 1);
    if (!bounds.size)
        kmp_log_fatal("%p is not a mapped block", host);
    if (bounds.is_declared)
        kmp_log_fatal("cannot unmap target block: %p is in a declared variable", host);
    if (bounds.host != host)
        kmp_log_fatal("[%p,%zu] surrounds %p", (void *)bounds.host, bounds.size, host);
    kmp_log_fatal("refusing to unmap block [%p,+%zu] that has not been mapped by 'acc_map_data'",
                  host, bounds.size);
}

#define POINTER_ROUTINE(name, action, kind)                                                        \
    KMP_ENTRY(void, name, (void *pointer))                                                         \
    {                                                                                              \
        run_item(action, kind, pointer, 0, KMP_SYNC_QUEUE, KMP_CALL_SITE());                       \
    }                                                                                              \
    KMP_ENTRY(void, name##_async, (void *pointer, int queue))                                      \
    {                                                                                              \
        run_item(action, kind, pointer, 0, queue, KMP_CALL_SITE());                                \
    }

POINTER_ROUTINE(acc_attach, KMP_TARGET_ENTER_DATA, GOMP_MAP_ATTACH)
POINTER_ROUTINE(acc_detach, KMP_TARGET_EXIT_DATA, GOMP_MAP_DETACH)
POINTER_ROUTINE(acc_detach_finalize, KMP_TARGET_EXIT_DATA, GOMP_MAP_FORCE_DETACH)

KMP_ENTRY(void *, acc_malloc, (size_t size))
{
    if (!size)
        return nullptr;
    struct kmp_device *device = gomp_acc_activate_device();
    return device ? kmp_device_allocate(device, size, KMP_CALL_SITE()) : malloc(size);
}

KMP_ENTRY(void, acc_free, (void *memory))
{
    struct kmp_device *device = gomp_acc_find_active_gpu();
    if (!device) {
        free(memory);
        return;
    }
    struct kmp_mapping_bounds bounds = kmp_device_find_device_range(device, memory, 1);
    if (bounds.size)
        kmp_log_fatal(
            "refusing to free device memory space at %p that is still mapped at [%p,+%zu]", memory,
            (void *)bounds.host, bounds.size);
    kmp_device_free(device, memory, KMP_CALL_SITE());
}

enum copy_end : uint8_t { DESTINATION_ON_DEVICE = 1, SOURCE_ON_DEVICE = 2 };

static void copy_data(void *destination, const void *source, size_t size, unsigned ends, int queue,
                      struct kmp_call_site site)
{
    if (!size)
        return;
    bool has_address = ends & DESTINATION_ON_DEVICE ? destination : source;
    if (!destination || !source)
        kmp_log_fatal(
            "invalid %s address: cannot copy %zu bytes of OpenACC data to or from a null pointer",
            has_address && ends != (DESTINATION_ON_DEVICE | SOURCE_ON_DEVICE) ? "host" : "device",
            size);
    struct kmp_device *device = gomp_acc_activate_device();
    if (!device) {
        memmove(destination, source, size);
        return;
    }
    if (destination == source && ends != (DESTINATION_ON_DEVICE | SOURCE_ON_DEVICE))
        kmp_log_fatal("invalid host or device address: %p is both source and destination", source);
    if (kmp_device_exceeds_allocation(device, destination, size) ||
        kmp_device_exceeds_allocation(device, source, size))
        kmp_log_fatal("invalid size: a copy of %zu bytes exceeds its device allocation", size);
    struct kmp_target target = {
        .device = device, .is_openacc = true, .queue_number = gomp_acc_check_queue(queue)};
    kmp_device_prepare_routine(&target, site);
    kmp_queue_acquire(&target);
    kmp_device_enqueue_copy(&target,
                            (struct kmp_copy_ends){ends & DESTINATION_ON_DEVICE ? device : nullptr,
                                                   ends & SOURCE_ON_DEVICE ? device : nullptr},
                            destination, source, size);
    kmp_queue_release(&target);
}

#define COPY_ROUTINE(name, ends)                                                                   \
    KMP_ENTRY(void, name, (void *destination, const void *source, size_t size))                    \
    {                                                                                              \
        copy_data(destination, source, size, ends, KMP_SYNC_QUEUE, KMP_CALL_SITE());               \
    }                                                                                              \
    KMP_ENTRY(void, name##_async, (void *destination, const void *source, size_t size, int queue)) \
    {                                                                                              \
        copy_data(destination, source, size, ends, queue, KMP_CALL_SITE());                        \
    }

COPY_ROUTINE(acc_memcpy_to_device, DESTINATION_ON_DEVICE)
COPY_ROUTINE(acc_memcpy_from_device, SOURCE_ON_DEVICE)
COPY_ROUTINE(acc_memcpy_device, DESTINATION_ON_DEVICE | SOURCE_ON_DEVICE)

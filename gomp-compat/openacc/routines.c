/* OpenACC's device and queue routines. The gfortran form of `name` is `name_h_`. */
#include "acc.h"

#include "api/entry.h"
#include "device/async.h"

#include <string.h>

#define NULLARY(type, name, statement)                                                             \
    KMP_ENTRY(type, name, (void))                                                                  \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ALIAS(name##_h_, name);

/* In UNARY and BINARY, `statement` refers to the arguments as `first` and `second`. */
#define UNARY(type, name, statement)                                                               \
    KMP_ENTRY(type, name, (int first))                                                             \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ENTRY(type, name##_h_, (const int *address))                                               \
    {                                                                                              \
        int first = *address;                                                                      \
        statement;                                                                                 \
    }

#define BINARY(name, statement)                                                                    \
    KMP_ENTRY(void, name, (int first, int second))                                                 \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ENTRY(void, name##_h_, (const int *first_address, const int *second_address))              \
    {                                                                                              \
        int first = *first_address, second = *second_address;                                      \
        statement;                                                                                 \
    }

UNARY(void, acc_init, gomp_acc_init_device(first))
UNARY(void, acc_shutdown, gomp_acc_shut_down_device(first))
UNARY(int, acc_get_num_devices, return gomp_acc_get_device_count(first))
NULLARY(int, acc_get_device_type, return gomp_acc_get_device_type())
UNARY(void, acc_set_device_type, gomp_acc_select_device(-1, first))
UNARY(int, acc_get_device_num, return gomp_acc_get_device_num(first))
BINARY(acc_set_device_num, gomp_acc_select_device(first, second))
UNARY(int, acc_on_device, return first == GOMP_ACC_HOST || first == GOMP_ACC_NONE)

UNARY(int, acc_async_test, return gomp_acc_is_queue_idle(gomp_acc_check_queue(first)))
NULLARY(int, acc_async_test_all, return gomp_acc_is_queue_idle(KMP_ALL_QUEUES))
UNARY(void, acc_wait, gomp_acc_wait_for_queue(gomp_acc_check_queue(first), KMP_SYNC_QUEUE))
BINARY(acc_wait_async,
       gomp_acc_wait_for_queue(gomp_acc_check_queue(first), gomp_acc_check_queue(second)))
NULLARY(void, acc_wait_all, gomp_acc_wait_for_queue(KMP_ALL_QUEUES, KMP_SYNC_QUEUE))
UNARY(void, acc_wait_all_async,
      gomp_acc_wait_for_queue(KMP_ALL_QUEUES, gomp_acc_check_queue(first)))
KMP_ALIAS(acc_async_wait, acc_wait);
KMP_ALIAS(acc_async_wait_all, acc_wait_all);

/* Fortran passes these arguments by value. */
KMP_ENTRY(size_t, acc_get_property, (int device_num, int type, int property))
{
    return gomp_acc_get_property(device_num, type, property);
}

KMP_ALIAS(acc_get_property_h_, acc_get_property);

KMP_ENTRY(const char *, acc_get_property_string, (int device_num, int type, int property))
{
    return gomp_acc_get_property_string(device_num, type, property);
}

KMP_ENTRY(void, acc_get_property_string_h_,
          (int device_num, int type, int property, char *buffer, size_t size))
{
    const char *text = gomp_acc_get_property_string(device_num, type, property);
    memset(buffer, ' ', size);
    for (size_t i = 0; text && text[i] && i < size; i++)
        buffer[i] = text[i];
}

/* The host has no CUDA handles. */
KMP_ENTRY(void *, acc_get_current_cuda_device, (void))
{
    struct kmp_device *device = gomp_acc_find_current_gpu();
    return device ? kmp_gpu_get_native_device(device->gpu) : nullptr;
}

KMP_ENTRY(void *, acc_get_current_cuda_context, (void))
{
    struct kmp_device *device = gomp_acc_find_current_gpu();
    return device ? kmp_gpu_get_native_context(device->gpu) : nullptr;
}

KMP_ENTRY(void *, acc_get_cuda_stream, (int queue))
{
    struct kmp_device *device = gomp_acc_find_current_gpu();
    return device && queue > KMP_SYNC_QUEUE ? kmp_async_find_stream(device, queue) : nullptr;
}

KMP_ENTRY(int, acc_set_cuda_stream, (int queue, void *stream))
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (!device)
        return -1;
    if (queue == KMP_SYNC_QUEUE)
        gomp_acc_log_debug(
            "tutti: Refusing request to set CUDA stream associated with \"acc_async_sync\"\n");
    if (queue <= KMP_SYNC_QUEUE || !stream)
        return 0;
    kmp_async_set_stream(device, queue, stream);
    return 1;
}

/* The mock's devices, contexts and call counts. */
#define _GNU_SOURCE
#include "mock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FUNCTIONS = 128 };

_Thread_local int mock_device = -1;

/* Recursive, because a stream callback may call the driver. */
static pthread_mutex_t driver_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct {
    const char *function;
    long count;
} calls[MAX_FUNCTIONS];
static char contexts[MAX_DEVICES];

static long *find_count(const char *function, bool creates)
{
    for (int i = 0; i < MAX_FUNCTIONS; i++) {
        if (!calls[i].function && creates)
            calls[i].function = function;
        if (calls[i].function && strcmp(calls[i].function, function) == 0)
            return &calls[i].count;
    }
    return NULL;
}

int mock_begin_call(const char *function)
{
    pthread_mutex_lock(&driver_mutex);
    long count = ++*find_count(function, true);
    const char *failure = getenv("MOCK_CUDA_FAIL");
    size_t length = strlen(function);
    char *end;
    if (failure && strncmp(failure, function, length) == 0 && failure[length] == ':' &&
        strtol(failure + length + 1, &end, 10) == count)
        return (int)strtol(end + 1, NULL, 10);
    return 0;
}

void mock_end_call(const int *status)
{
    (void)status;
    pthread_mutex_unlock(&driver_mutex);
}

long mock_get_call_count(const char *function)
{
    BEGIN_CALL();
    const long *count = find_count(function, false);
    return count ? *count : 0;
}

static int count_devices(void)
{
    const char *text = getenv("MOCK_CUDA_DEVICES");
    return text ? (int)strtol(text, NULL, 10) : 1;
}

int cuInit(void)
{
    BEGIN_CALL();
    return count_devices() > 0 ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return 0;
}

int cuGetErrorString(int status, const char **text)
{
    *text = status == OUT_OF_MEMORY ? "out of memory" : "mock driver error";
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = count_devices();
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = index;
    return index < count_devices() ? 0 : INVALID_VALUE;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Mock GPU %d", device);
    return 0;
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    for (int i = 0; i < 16; i++)
        uuid[i] = (unsigned char)(16 * i + device);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute)
{
    enum { BLOCK_SIZE = 1, WARP_SIZE = 10, BLOCK_REGISTERS = 12, CLOCK_RATE = 13 };
    enum { MULTIPROCESSORS = 16, THREADS = 39, REGISTERS = 82 };
    static const int VALUES[128] = {[BLOCK_SIZE] = 1024,       [WARP_SIZE] = 32,
                                    [BLOCK_REGISTERS] = 65536, [CLOCK_RATE] = 1000000,
                                    [MULTIPROCESSORS] = 132,   [THREADS] = 2048,
                                    [REGISTERS] = 65536};
    *value = VALUES[attribute];
    return 0;
}

int cuDevicePrimaryCtxRetain(char **context, int device)
{
    BEGIN_CALL();
    *context = &contexts[device];
    return 0;
}

int cuCtxSetCurrent(const char *context)
{
    mock_device = context ? (int)(context - contexts) : -1;
    return 0;
}

int cuCtxPushCurrent_v2(const char *context)
{
    return cuCtxSetCurrent(context);
}

int cuCtxPopCurrent_v2(void)
{
    return cuCtxSetCurrent(NULL);
}

int cuCtxCreate_v2(char **context, unsigned flags, int device)
{
    (void)flags;
    *context = &contexts[device];
    return cuCtxSetCurrent(*context);
}

int cuCtxDestroy_v2(void)
{
    BEGIN_CALL();
    mock_synchronize_all();
    return cuCtxSetCurrent(NULL);
}

int cuCtxGetCurrent(char **context)
{
    *context = mock_device < 0 ? NULL : &contexts[mock_device];
    return 0;
}

int cuCtxGetDevice(int *device)
{
    *device = mock_device;
    return mock_device < 0 ? INVALID_CONTEXT : 0;
}

/* libgomp's plugin requires these symbols, but does not call them. */
#define REJECT(name)                                                                               \
    int name(void)                                                                                 \
    {                                                                                              \
        return INVALID_VALUE;                                                                      \
    }

REJECT(cuEventDestroy_v2)
REJECT(cuEventElapsedTime)
REJECT(cuEventQuery)
REJECT(cuLinkAddData)
REJECT(cuLinkCreate)
REJECT(cuMemAllocHost_v2)
REJECT(cuMemcpy)
REJECT(cuMemFreeHost)
REJECT(cuMemHostGetDevicePointer_v2)
REJECT(cuModuleLoad)

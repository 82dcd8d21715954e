/* Loading the CUDA driver, and its devices, memory and streams. */
#include "device/cuda/driver.h"

#include "base/heap.h"
#include "base/message.h"
#include "device/failure.h"
#include "sync/lock.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

enum attribute : int {
    CLOCK_RATE = 13,
    MULTIPROCESSOR_COUNT = 16,
    REGISTERS_PER_MULTIPROCESSOR = 82,
};

struct kmp_cuda_driver kmp_cuda;

static const char *describe_status(const struct kmp_cuda_driver *driver, int status)
{
    const char *text = nullptr;
    return driver->cuGetErrorString(status, &text) == 0 && text ? text : "unknown error";
}

void kmp_cuda_fail(const char *function, int status, const char *detail)
{
    if (status == KMP_CUDA_LAUNCH_FAILED || status == KMP_CUDA_ILLEGAL_INSTRUCTION)
        detail = "a kernel may have called abort";
    kmp_device_fail("%s error: %s (CUDA status %d)%s%s", function,
                    describe_status(&kmp_cuda, status), status, *detail ? ": " : "", detail);
}

/* Returns the name of a function that `library` lacks, or nullptr. */
static const char *resolve_functions(struct kmp_cuda_driver *driver, void *library)
{
    const char *missing = nullptr;
#define RESOLVE(name, ...)                                                                         \
    driver->name = (typeof(driver->name))dlsym(library, #name);                                    \
    missing = driver->name ? missing : #name;
    KMP_CUDA_FUNCTIONS(RESOLVE)
    return missing;
}

/* Several threads may run this at once: no lock may be held while it takes the loader's. */
int kmp_gpu_count_devices(void)
{
    static struct kmp_lock lock;
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return 0;
    struct kmp_cuda_driver driver;
    const char *missing = resolve_functions(&driver, library);
    int count = 0, status = missing ? 0 : driver.cuInit(0);
    if (!missing && !status)
        status = driver.cuDeviceGetCount(&count);
    if (status == KMP_CUDA_NO_DEVICE || status == KMP_CUDA_STUB_LIBRARY)
        return 0;
    if (missing || status) {
        if (!atomic_flag_test_and_set_explicit(&has_warned, memory_order_relaxed))
            kmp_log_warning("the GPU is not used: %s%s",
                            missing ? "the CUDA driver lacks " : "cuInit error: ",
                            missing ? missing : describe_status(&driver, status));
        return 0;
    }
    kmp_lock_acquire_fork_safe(&lock);
    if (!kmp_cuda.cuInit)
        kmp_cuda = driver;
    kmp_lock_release(&lock);
    return count;
}

bool kmp_gpu_is_installed(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0;
}

void kmp_gpu_get_properties(int index, struct kmp_gpu_properties *properties)
{
    int device, version;
    unsigned char uuid[16];
    KMP_CUDA_CALL(cuDeviceGet, &device, index);
    KMP_CUDA_CALL(cuDeviceGetName, properties->name, sizeof properties->name, device);
    KMP_CUDA_CALL(cuDeviceTotalMem_v2, &properties->memory_size, device);
    KMP_CUDA_CALL(cuDeviceGetUuid, uuid, device);
    KMP_CUDA_CALL(cuDriverGetVersion, &version);
    (void)snprintf(properties->driver, sizeof properties->driver, "CUDA Driver %d.%d",
                   version / 1000, version % 1000 / 10);
    /* The format of nvidia-smi. */
    constexpr unsigned GROUP_STARTS = 1 << 0 | 1 << 4 | 1 << 6 | 1 << 8 | 1 << 10;
    char *cursor = properties->uid, *end = cursor + sizeof properties->uid;
    for (size_t i = 0; i < sizeof uuid; i++)
        cursor += snprintf(cursor, (size_t)(end - cursor), "%s%s%02x", i ? "" : "GPU",
                           GROUP_STARTS >> i & 1 ? "-" : "", uuid[i]);
}

static int get_attribute(const struct kmp_gpu *gpu, enum attribute attribute)
{
    int value;
    KMP_CUDA_CALL(cuDeviceGetAttribute, &value, attribute, gpu->device);
    return value;
}

/* Uses the program's own context if one is current on this device, and otherwise the primary
 * context, which the CUDA runtime's libraries share. */
struct kmp_gpu *kmp_gpu_open(int index)
{
    struct kmp_gpu *gpu = kmp_heap_allocate_zeroed(1, sizeof *gpu);
    int current_device;
    KMP_CUDA_CALL(cuDeviceGet, &gpu->device, index);
    if (kmp_cuda.cuCtxGetDevice(&current_device) == 0 && current_device == gpu->device)
        KMP_CUDA_CALL(cuCtxGetCurrent, &gpu->context);
    else
        KMP_CUDA_CALL(cuDevicePrimaryCtxRetain, &gpu->context, gpu->device);
    gpu->multiprocessor_count = get_attribute(gpu, MULTIPROCESSOR_COUNT);
    gpu->registers_per_multiprocessor = get_attribute(gpu, REGISTERS_PER_MULTIPROCESSOR);
    gpu->clock_khz = get_attribute(gpu, CLOCK_RATE);
    return gpu;
}

void kmp_gpu_select(struct kmp_gpu *gpu)
{
    KMP_CUDA_CALL(cuCtxSetCurrent, gpu->context);
}

bool kmp_gpu_try_synchronize(struct kmp_gpu *gpu)
{
    return kmp_cuda.cuCtxSetCurrent(gpu->context) == 0 &&
           KMP_CUDA_TRY(KMP_CUDA_DEINITIALIZED, cuCtxSynchronize);
}

void *kmp_gpu_get_native_device(struct kmp_gpu *gpu)
{
    return &gpu->device;
}

void *kmp_gpu_get_native_context(struct kmp_gpu *gpu)
{
    return gpu->context;
}

char *kmp_gpu_try_allocate(size_t size)
{
    char *address;
    return KMP_CUDA_TRY(KMP_CUDA_OUT_OF_MEMORY, cuMemAlloc_v2, &address, size) ? address : nullptr;
}

void kmp_gpu_free(char *address)
{
    KMP_CUDA_CALL(cuMemFree_v2, address);
}

size_t kmp_gpu_get_free_size(void)
{
    size_t free_size, total_size;
    KMP_CUDA_CALL(cuMemGetInfo_v2, &free_size, &total_size);
    return free_size;
}

char *kmp_gpu_allocate_pinned(size_t size)
{
    char *memory;
    KMP_CUDA_CALL(cuMemHostAlloc, &memory, size, 0);
    return memory;
}

/* The stream is ordered with the default stream, on which libgomp launches its kernels. A program
 * may rely on that order when it also calls CUDA libraries. */
struct kmp_gpu_stream *kmp_gpu_create_stream(void)
{
    struct kmp_gpu_stream *stream;
    KMP_CUDA_CALL(cuStreamCreate, &stream, 0);
    return stream;
}

void kmp_gpu_synchronize(struct kmp_gpu_stream *stream)
{
    KMP_CUDA_CALL(cuStreamSynchronize, stream);
}

bool kmp_gpu_is_idle(struct kmp_gpu_stream *stream)
{
    return KMP_CUDA_TRY(KMP_CUDA_NOT_READY, cuStreamQuery, stream);
}

struct kmp_gpu_event *kmp_gpu_create_event(void)
{
    constexpr unsigned DISABLE_TIMING = 2;
    struct kmp_gpu_event *event;
    KMP_CUDA_CALL(cuEventCreate, &event, DISABLE_TIMING);
    return event;
}

void kmp_gpu_record_event(struct kmp_gpu_event *event, struct kmp_gpu_stream *stream)
{
    KMP_CUDA_CALL(cuEventRecord, event, stream);
}

void kmp_gpu_order_after_event(struct kmp_gpu_stream *stream, struct kmp_gpu_event *event)
{
    KMP_CUDA_CALL(cuStreamWaitEvent, stream, event, 0);
}

void kmp_gpu_upload(struct kmp_gpu_stream *stream, char *address, const void *host, size_t size)
{
    KMP_CUDA_CALL(cuMemcpyHtoDAsync_v2, address, host, size, stream);
}

void kmp_gpu_download(struct kmp_gpu_stream *stream, void *host, const char *address, size_t size)
{
    KMP_CUDA_CALL(cuMemcpyDtoHAsync_v2, host, address, size, stream);
}

void kmp_gpu_copy(struct kmp_gpu_stream *stream, char *destination, const char *source, size_t size)
{
    KMP_CUDA_CALL(cuMemcpyAsync, destination, source, size, stream);
}

void kmp_gpu_fill(struct kmp_gpu_stream *stream, char *address, int value, size_t size)
{
    KMP_CUDA_CALL(cuMemsetD8Async, address, (unsigned char)value, size, stream);
}

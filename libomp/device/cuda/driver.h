/* The part of the CUDA driver API that the back end uses. It is loaded at run time, so building
 * needs no CUDA header. Device addresses are declared as pointers, which requires a 64-bit host. */
#ifndef KMP_DEVICE_CUDA_DRIVER_H
#define KMP_DEVICE_CUDA_DRIVER_H

#include "device/backend.h"

#define KMP_CUDA_FUNCTIONS(F)                                                                      \
    F(cuInit, unsigned)                                                                            \
    F(cuDriverGetVersion, int *)                                                                   \
    F(cuGetErrorString, int, const char **)                                                        \
    F(cuDeviceGetCount, int *)                                                                     \
    F(cuDeviceGet, int *, int)                                                                     \
    F(cuDeviceGetAttribute, int *, int, int)                                                       \
    F(cuDeviceGetName, char *, int, int)                                                           \
    F(cuDeviceGetUuid, unsigned char *, int)                                                       \
    F(cuDeviceTotalMem_v2, size_t *, int)                                                          \
    F(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    F(cuCtxGetCurrent, void **)                                                                    \
    F(cuCtxGetDevice, int *)                                                                       \
    F(cuCtxSetCurrent, void *)                                                                     \
    F(cuCtxSynchronize, void)                                                                      \
    F(cuMemAlloc_v2, char **, size_t)                                                              \
    F(cuMemFree_v2, char *)                                                                        \
    F(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    F(cuMemHostAlloc, char **, size_t, unsigned)                                                   \
    F(cuMemcpyHtoDAsync_v2, char *, const void *, size_t, struct kmp_gpu_stream *)                 \
    F(cuMemcpyDtoHAsync_v2, void *, const char *, size_t, struct kmp_gpu_stream *)                 \
    F(cuMemcpyAsync, char *, const char *, size_t, struct kmp_gpu_stream *)                        \
    F(cuMemsetD8Async, char *, unsigned char, size_t, struct kmp_gpu_stream *)                     \
    F(cuStreamCreate, struct kmp_gpu_stream **, unsigned)                                          \
    F(cuStreamQuery, struct kmp_gpu_stream *)                                                      \
    F(cuStreamSynchronize, struct kmp_gpu_stream *)                                                \
    F(cuStreamWaitEvent, struct kmp_gpu_stream *, struct kmp_gpu_event *, unsigned)                \
    F(cuEventCreate, struct kmp_gpu_event **, unsigned)                                            \
    F(cuEventRecord, struct kmp_gpu_event *, struct kmp_gpu_stream *)                              \
    F(cuLinkCreate_v2, unsigned, int *, void **, void **)                                          \
    F(cuLinkAddData_v2, void *, int, const void *, size_t, const char *, unsigned, int *, void **) \
    F(cuLinkComplete, void *, void **, size_t *)                                                   \
    F(cuLinkDestroy, void *)                                                                       \
    F(cuModuleLoadData, void **, const void *)                                                     \
    F(cuModuleUnload, void *)                                                                      \
    F(cuModuleGetFunction, void **, void *, const char *)                                          \
    F(cuModuleGetGlobal_v2, char **, size_t *, void *, const char *)                               \
    F(cuFuncGetAttribute, int *, int, void *)                                                      \
    F(cuOccupancyMaxPotentialBlockSize, int *, int *, void *, void *, size_t, int)                 \
    F(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, struct kmp_gpu_stream *, void **, void **)

#define KMP_CUDA_DECLARE(name, ...) typeof(int(__VA_ARGS__)) *name;

struct kmp_cuda_driver {
    KMP_CUDA_FUNCTIONS(KMP_CUDA_DECLARE)
};

/* Valid once kmp_gpu_count_devices has returned a positive count. */
KMP_HIDDEN extern struct kmp_cuda_driver kmp_cuda;

enum kmp_cuda_status : int {
    KMP_CUDA_OUT_OF_MEMORY = 2,
    KMP_CUDA_DEINITIALIZED = 4,
    KMP_CUDA_STUB_LIBRARY = 34,
    KMP_CUDA_NO_DEVICE = 100,
    KMP_CUDA_NOT_FOUND = 500,
    KMP_CUDA_NOT_READY = 600,
    KMP_CUDA_ILLEGAL_INSTRUCTION = 715,
    KMP_CUDA_LAUNCH_FAILED = 719,
};

/* Fails with the driver's text for `status`, followed by `detail`. */
[[noreturn]] KMP_COLD void kmp_cuda_fail(const char *function, int status, const char *detail);

/* Fails unless `status` is 0 or `accepted_status`. Returns whether it is 0. */
KMP_INLINE bool kmp_cuda_check(const char *function, int status, int accepted_status)
{
    if (kmp_unlikely(status && status != accepted_status))
        kmp_cuda_fail(function, status, "");
    return status == 0;
}

#define KMP_CUDA_TRY(accepted_status, name, ...)                                                   \
    kmp_cuda_check(#name, kmp_cuda.name(__VA_ARGS__), accepted_status)
#define KMP_CUDA_CALL(name, ...) (void)KMP_CUDA_TRY(0, name, __VA_ARGS__)

struct kmp_gpu {
    int device;
    void *context;
    int multiprocessor_count, registers_per_multiprocessor, clock_khz;
};

#endif

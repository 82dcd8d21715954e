/* A mock of the CUDA driver, libcuda.so.1. Preload it, so that it also sees the registration of
 * images. libgomp 12's plugin and Tutti both run on it.
 *
 * - Each device has its own poisoned memory, and a copy outside an allocation fails.
 * - A launch calls the host version of the region with the device's arguments. Declared variables
 *   are swapped with their device copies meanwhile.
 * - A stream runs its work only when something waits for it, so a missing wait gives a wrong
 * result.
 *
 *   MOCK_CUDA_DEVICES=N          the number of devices (default: 1)
 *   MOCK_CUDA_MEMORY=BYTES       the memory of each
 *   MOCK_CUDA_FAIL=FUNCTION:N:S  call N of FUNCTION, counted from 1, returns the status S
 *   MOCK_CUDA_LAUNCH_LOG=FILE    each launch appends its kernel and dimensions */
#ifndef MOCK_H
#define MOCK_H

#include <stdbool.h>
#include <stddef.h>

/* For tests, which find these with dlsym. */
long mock_get_call_count(const char *function);
/* While kernels are held, cuStreamQuery runs no work. */
void mock_hold_kernels(bool is_held);
/* The number of launched kernels that have not run. */
int mock_count_pending_kernels(void);
/* A variable of the module loaded last. Its text declares others with lines "mock-symbol NAME". */
void *mock_find_variable(const char *name);

enum {
    MAX_DEVICES = 4,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    NOT_READY = 600,
};

/* Counts the call, holds the driver's lock until the function returns, and injects its failure. */
#define BEGIN_CALL()                                                                               \
    __attribute__((cleanup(mock_end_call))) int injected_status = mock_begin_call(__func__);       \
    if (injected_status)                                                                           \
    return injected_status

/* BEGIN_CALL, for a function that needs a current context. */
#define BEGIN_DEVICE_CALL()                                                                        \
    BEGIN_CALL();                                                                                  \
    if (mock_device < 0)                                                                           \
    return INVALID_CONTEXT

int mock_begin_call(const char *function);
void mock_end_call(const int *status);
/* Of the calling thread's context, or -1. */
extern _Thread_local int mock_device;

/* Memory of `device`, or of any device if that is -1. */
char *mock_allocate(int device, size_t size);
void mock_free(char *address);
bool mock_is_device_memory(int device, const char *address, size_t size);

struct stream;
/* Calls `run(data)` in the order of `stream`, and then frees `data`. */
void mock_enqueue(struct stream *stream, void (*run)(void *data), void *data);
void mock_synchronize(struct stream *stream);
void mock_synchronize_all(void);

#endif

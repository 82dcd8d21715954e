/* The mock's memory and copies. Like the real driver, it reads pageable host memory during the
 * call, waits for a copy to pageable memory, and accesses pinned memory when the stream runs. */
#define _GNU_SOURCE
#include "mock.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PINNED = MAX_DEVICES, ALIGNMENT = 256, POISON = 0xa5, MAX_POISON_SIZE = 1 << 20 };

struct allocation {
    char *base;
    size_t size;
    int device;
};

static void *allocations;
static size_t used_sizes[MAX_DEVICES + 1];

static int compare_allocations(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return ((uintptr_t)a->base >= (uintptr_t)b->base + b->size) -
           ((uintptr_t)b->base >= (uintptr_t)a->base + a->size);
}

static struct allocation *find_allocation(const char *address)
{
    struct allocation key = {(char *)address, 1, 0};
    struct allocation **node = (struct allocation **)tfind(&key, &allocations, compare_allocations);
    return node ? *node : NULL;
}

static size_t get_total_size(void)
{
    const char *text = getenv("MOCK_CUDA_MEMORY");
    return text ? strtoull(text, NULL, 10) : (size_t)16 << 30;
}

char *mock_allocate(int device, size_t size)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    size += size == 0;
    *allocation = (struct allocation){
        aligned_alloc(ALIGNMENT, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT), size, device};
    memset(allocation->base, POISON, size < MAX_POISON_SIZE ? size : MAX_POISON_SIZE);
    tsearch(allocation, &allocations, compare_allocations);
    used_sizes[device] += size;
    return allocation->base;
}

void mock_free(char *address)
{
    struct allocation *allocation = find_allocation(address);
    tdelete(allocation, &allocations, compare_allocations);
    used_sizes[allocation->device] -= allocation->size;
    free(allocation);
    free(address);
}

bool mock_is_device_memory(int device, const char *address, size_t size)
{
    const struct allocation *allocation = find_allocation(address);
    return allocation &&
           (device < 0 ? allocation->device != PINNED : allocation->device == device) &&
           size <= allocation->size - (size_t)(address - allocation->base);
}

int cuDeviceTotalMem_v2(size_t *size)
{
    *size = get_total_size();
    return 0;
}

int cuMemGetInfo_v2(size_t *free_size, size_t *total_size)
{
    BEGIN_DEVICE_CALL();
    *total_size = get_total_size();
    *free_size = *total_size - used_sizes[mock_device];
    return 0;
}

int cuMemAlloc_v2(char **address, size_t size)
{
    BEGIN_DEVICE_CALL();
    if (size == 0)
        return INVALID_VALUE;
    if (size > get_total_size() - used_sizes[mock_device])
        return OUT_OF_MEMORY;
    *address = mock_allocate(mock_device, size);
    return 0;
}

int cuMemFree_v2(char *address)
{
    BEGIN_DEVICE_CALL();
    const struct allocation *allocation = find_allocation(address);
    if (!allocation || allocation->base != address)
        return address ? INVALID_VALUE : 0;
    mock_synchronize_all();
    mock_free(address);
    return 0;
}

int cuMemGetAddressRange_v2(char **base, size_t *size, const char *address)
{
    BEGIN_CALL();
    const struct allocation *allocation = find_allocation(address);
    if (!allocation)
        return NOT_FOUND;
    *base = allocation->base;
    *size = allocation->size;
    return 0;
}

int cuMemHostAlloc(char **address, size_t size)
{
    BEGIN_DEVICE_CALL();
    *address = mock_allocate(PINNED, size);
    return 0;
}

struct copy {
    char *destination;
    const char *source;
    size_t size;
    char staged[];
};

static void run_copy(void *data)
{
    struct copy *copy = data;
    memmove(copy->destination, copy->source, copy->size);
}

static struct copy *enqueue_copy(struct stream *stream, char *destination, const char *source,
                                 size_t size, bool is_staged)
{
    struct copy *copy = malloc(sizeof *copy + (is_staged ? size : 0));
    *copy = (struct copy){destination, is_staged ? copy->staged : source, size};
    mock_enqueue(stream, run_copy, copy);
    return copy;
}

static int upload(char *address, const char *host, size_t size, struct stream *stream)
{
    if (size && !mock_is_device_memory(mock_device, address, size))
        return INVALID_VALUE;
    bool is_staged = !mock_is_device_memory(PINNED, host, size);
    struct copy *copy = enqueue_copy(stream, address, host, size, is_staged);
    if (is_staged && size)
        memcpy(copy->staged, host, size);
    return 0;
}

static int download(char *host, const char *address, size_t size, struct stream *stream)
{
    if (size && !mock_is_device_memory(mock_device, address, size))
        return INVALID_VALUE;
    enqueue_copy(stream, host, address, size, false);
    if (!mock_is_device_memory(PINNED, host, size))
        mock_synchronize(stream);
    return 0;
}

int cuMemcpyHtoDAsync_v2(char *address, const char *host, size_t size, struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    return upload(address, host, size, stream);
}

int cuMemcpyDtoHAsync_v2(char *host, const char *address, size_t size, struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    return download(host, address, size, stream);
}

int cuMemcpyHtoD_v2(char *address, const char *host, size_t size)
{
    BEGIN_DEVICE_CALL();
    int status = upload(address, host, size, NULL);
    mock_synchronize(NULL);
    return status;
}

int cuMemcpyDtoH_v2(char *host, const char *address, size_t size)
{
    BEGIN_DEVICE_CALL();
    return download(host, address, size, NULL);
}

int cuMemcpyAsync(char *destination, const char *source, size_t size, struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    if (!mock_is_device_memory(-1, destination, size) || !mock_is_device_memory(-1, source, size))
        return INVALID_VALUE;
    enqueue_copy(stream, destination, source, size, false);
    return 0;
}

int cuMemcpyDtoDAsync_v2(char *destination, const char *source, size_t size, struct stream *stream)
{
    return cuMemcpyAsync(destination, source, size, stream);
}

int cuMemsetD8Async(char *address, unsigned char value, size_t size, struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    if (!mock_is_device_memory(mock_device, address, size))
        return INVALID_VALUE;
    memset(enqueue_copy(stream, address, NULL, size, true)->staged, value, size);
    return 0;
}

/* The routines that copy and fill device memory. Each has a synchronous form, and an asynchronous
 * one for each compiler's depend objects. */
#ifndef KMP_API_TRANSFER_FORMS_H
#define KMP_API_TRANSFER_FORMS_H

#include "api/entry.h"
#include "device/transfer.h"

KMP_INLINE void *kmp_api_offset_pointer(const void *base, size_t offset)
{
    return base ? (char *)base + offset : nullptr;
}

#define KMP_MEMCPY_PARAMETERS                                                                      \
    void *destination, const void *source, size_t length, size_t destination_offset,               \
        size_t source_offset, int destination_device, int source_device
#define KMP_MEMCPY(deps)                                                                           \
    kmp_device_copy_bytes(kmp_api_offset_pointer(destination, destination_offset),                 \
                          kmp_api_offset_pointer(source, source_offset), length,                   \
                          destination_device, source_device, deps, KMP_CALL_SITE())

#define KMP_RECT_PARAMETERS                                                                        \
    void *destination, const void *source, size_t element_size, int dimension_count,               \
        const size_t *volume, const size_t *destination_offsets, const size_t *source_offsets,     \
        const size_t *destination_extents, const size_t *source_extents, int destination_device,   \
        int source_device
#define KMP_RECT(deps)                                                                             \
    kmp_device_copy_rect(                                                                          \
        &(struct kmp_rect_copy){                                                                   \
            element_size,                                                                          \
            dimension_count,                                                                       \
            volume,                                                                                \
            {destination, destination_offsets, destination_extents, destination_device},           \
            {source, source_offsets, source_extents, source_device}},                              \
        deps, KMP_CALL_SITE())

#define KMP_MEMSET_PARAMETERS void *memory, int value, size_t length, int device
#define KMP_MEMSET(deps) kmp_device_fill_bytes(memory, value, length, device, deps, KMP_CALL_SITE())

/* `decode` converts an array of depend objects to a struct kmp_deps. `release` is called on its
 * `list` after the task is submitted. */
#define KMP_ASYNC(type, name, routine, decode, release)                                            \
    KMP_ENTRY(type, name, (routine##_PARAMETERS, int count, const void *objects))                  \
    {                                                                                              \
        struct kmp_deps deps = decode(objects, objects && count > 0 ? (size_t)count : 0);          \
        type result = routine(&deps);                                                              \
        release((void *)deps.list);                                                                \
        return result;                                                                             \
    }

#endif

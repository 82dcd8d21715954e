/* GCC's lists of mapped items, which OpenMP and OpenACC share. */
#ifndef GOMP_MAPS_H
#define GOMP_MAPS_H

#include "device/target.h"

/* The low byte of a kind. The high byte is the logarithm of the item's alignment. */
enum gomp_map_kind : uint8_t {
    GOMP_MAP_ALLOC = 0x00,
    GOMP_MAP_TO = 0x01,
    GOMP_MAP_FROM = 0x02,
    GOMP_MAP_POINTER = 0x04,
    GOMP_MAP_DESCRIPTOR = 0x05,
    GOMP_MAP_PRESENT = 0x06,
    GOMP_MAP_DELETE = 0x07,
    GOMP_MAP_DEVICE_POINTER = 0x08,
    GOMP_MAP_IF_PRESENT = 0x0b,
    GOMP_MAP_FIRSTPRIVATE = 0x0c,
    GOMP_MAP_VALUE = 0x0d,
    GOMP_MAP_USE_DEVICE = 0x0e,
    GOMP_MAP_ZERO_LENGTH = 0x0f,
    GOMP_MAP_USE_DEVICE_IF_PRESENT = 0x10,
    GOMP_MAP_RELEASE = 0x17,
    GOMP_MAP_STRUCT = 0x1c,
    GOMP_MAP_ALWAYS_POINTER = 0x1d,
    GOMP_MAP_ZERO_LENGTH_POINTER = 0x1e,
    GOMP_MAP_DELETE_ZERO_LENGTH = 0x1f,
    GOMP_MAP_ATTACH = 0x50,
    GOMP_MAP_DETACH = 0x51,
    GOMP_MAP_ATTACH_ZERO_LENGTH = 0x52,
    GOMP_MAP_UNORDERED_STRUCT = 0x5c,
    GOMP_MAP_FORCE_DETACH = 0xd1,
    /* These combine with GOMP_MAP_TO and GOMP_MAP_FROM. */
    GOMP_MAP_ALWAYS = 0x10,
    GOMP_MAP_IMPLICIT = 0x60,
    GOMP_MAP_FORCE = 0x80,
    GOMP_MAP_ALWAYS_PRESENT = 0x94,
};

struct gomp_maps {
    size_t count;
    void **addresses;
    const size_t *sizes;
    const void *kinds;
    bool has_byte_kinds; /* as GCC 4.9 and 5 pass them */
};

KMP_INLINE enum gomp_map_kind gomp_get_map_kind(const struct gomp_maps *maps, size_t index)
{
    return maps->has_byte_kinds ? ((const uint8_t *)maps->kinds)[index] & 7
                                : (uint8_t)((const uint16_t *)maps->kinds)[index];
}

KMP_INLINE uint8_t gomp_get_alignment_shift(const struct gomp_maps *maps, size_t index)
{
    return (uint8_t)(maps->has_byte_kinds ? ((const uint8_t *)maps->kinds)[index] >> 3
                                          : ((const uint16_t *)maps->kinds)[index] >> 8);
}

/* An attach item that follows a firstprivate Fortran array points to the entry of the array's
 * descriptor in `addresses`. Returns the index of that entry, or SIZE_MAX for any other item. */
size_t gomp_find_private_descriptor(const struct gomp_maps *maps, size_t index);

struct kmp_target *gomp_create_target(struct kmp_device *device, enum kmp_target_action action,
                                      const struct gomp_maps *maps, struct kmp_call_site site);
/* Opens the data region `target`, and stores the results of its use_device clauses in `maps`. */
void gomp_begin_data(struct kmp_target *target, const struct gomp_maps *maps);

#endif

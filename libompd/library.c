/* Initialization, and access to the program's memory. */
#include "target.h"

#include <string.h>

constexpr ompd_word_t OPENMP_5_0 = 201811;
constexpr ompd_word_t OPENMP_5_2 = 202111;

static ompd_callbacks_t callbacks;

ompd_rc_t ompd_initialize(ompd_word_t api_version, const ompd_callbacks_t *table)
{
    if (!table)
        return ompd_rc_bad_input;
    if (api_version < OPENMP_5_0 || api_version > OPENMP_5_2)
        return ompd_rc_unsupported;
    callbacks = *table;
    return ompd_rc_ok;
}

ompd_rc_t ompd_finalize(void)
{
    ompd_rc_t status = callbacks.read_memory ? ompd_rc_ok : ompd_rc_unsupported;
    callbacks = (ompd_callbacks_t){};
    return status;
}

ompd_rc_t ompd_get_api_version(ompd_word_t *version)
{
    if (!version)
        return ompd_rc_bad_input;
    *version = OPENMP_5_2;
    return ompd_rc_ok;
}

ompd_rc_t ompd_get_version_string(const char **string)
{
    if (!string)
        return ompd_rc_bad_input;
    *string = "Tutti " PACKAGE_VERSION;
    return ompd_rc_ok;
}

ompd_rc_t ompd_get_omp_version(space_t *space, ompd_word_t *version)
{
    return space ? ompd_get_api_version(version) : ompd_rc_stale_handle;
}

ompd_rc_t ompd_get_omp_version_string(space_t *space, const char **string)
{
    static constexpr char VERSION_STRING[] = "OpenMP 5.2";
    return space ? ompd_tutti_copy_result(string, VERSION_STRING, sizeof VERSION_STRING)
                 : ompd_rc_stale_handle;
}

ompd_rc_t ompd_tutti_copy_result(void *result, const void *value, size_t size)
{
    void *copy;
    if (!result)
        return ompd_rc_bad_input;
    if (!callbacks.alloc_memory || callbacks.alloc_memory(size, &copy) != ompd_rc_ok)
        return ompd_rc_callback_error;
    memcpy(copy, value, size);
    memcpy(result, &copy, sizeof copy);
    return ompd_rc_ok;
}

ompd_rc_t ompd_tutti_free_result(const void *result)
{
    if (!result)
        return ompd_rc_stale_handle;
    return callbacks.free_memory ? callbacks.free_memory((void *)(uintptr_t)result)
                                 : ompd_rc_callback_error;
}

uint64_t ompd_tutti_read_integer(const space_t *space, ompd_addr_t address, ompd_size_t size)
{
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } raw, value = {.eight = 0};
    if (size > sizeof raw || !callbacks.read_memory ||
        callbacks.read_memory(space->context, nullptr,
                              &(ompd_address_t){ompd_segment_none, address}, size,
                              &raw) != ompd_rc_ok ||
        callbacks.device_to_host(space->context, &raw, size, 1, &value) != ompd_rc_ok)
        return 0;
    return size == 1 ? value.one : size == 2 ? value.two : size == 4 ? value.four : value.eight;
}

ompd_rc_t ompd_process_initialize(ompd_address_space_context_t *context, space_t **result)
{
    ompd_device_type_sizes_t sizes;
    ompd_address_t table;
    if (!context)
        return ompd_rc_bad_input;
    if (!callbacks.sizeof_type || callbacks.sizeof_type(context, &sizes) != ompd_rc_ok)
        return ompd_rc_callback_error;
    if (callbacks.symbol_addr_lookup(context, nullptr, "ompd_tutti_layout", &table, nullptr) !=
        ompd_rc_ok)
        return ompd_rc_incompatible;
    space_t space = {.context = context, .pointer_size = sizes.sizeof_pointer};
    for (size_t i = 0; i < LAYOUT_COUNT; i++) {
        ompd_addr_t entry = table.address + 2 * i * space.pointer_size;
        space.layout[i].offset = ompd_tutti_read_integer(&space, entry, space.pointer_size);
        space.layout[i].size =
            ompd_tutti_read_integer(&space, entry + space.pointer_size, space.pointer_size);
        if (space.layout[LAYOUT_ENTRY_COUNT].offset < LAYOUT_COUNT)
            return ompd_rc_incompatible;
    }
    return ompd_tutti_copy_result(result, &space, sizeof space);
}

ompd_rc_t ompd_device_initialize(space_t *, ompd_address_space_context_t *, ompd_device_t,
                                 ompd_size_t, void *, space_t **)
{
    return ompd_rc_unsupported;
}

ompd_rc_t ompd_rel_address_space_handle(space_t *space)
{
    return ompd_tutti_free_result(space);
}

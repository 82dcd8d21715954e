/* OpenMP's place and affinity-format routines, for C and Fortran arrays and strings. */
#include "api/affinity.h"
#include "api/forms.h"

#include <string.h>

KMP_QUERY(int, omp_get_num_places, kmp_api_get_num_places());
KMP_QUERY(int, omp_get_place_num, kmp_api_get_place_num());
KMP_QUERY(int, omp_get_partition_num_places, kmp_api_get_partition_num_places());
KMP_LOOKUP(omp_get_place_num_procs, kmp_api_get_place_num_procs);
KMP_ROUTINE(void, omp_get_partition_place_nums, (int *places),
            kmp_api_get_partition_place_nums(places));

KMP_ENTRY(void, omp_get_place_proc_ids, (int place, int *ids))
{
    kmp_api_get_place_proc_ids(place, ids);
}

KMP_ENTRY(void, omp_get_place_proc_ids_, (const int *place, int *ids))
{
    kmp_api_get_place_proc_ids(*place, ids);
}

/* Converts the first `count` ints of `array` to int64_t, in place. */
static void widen_to_int64(void *array, int count)
{
    while (count-- > 0) {
        int narrow;
        memcpy(&narrow, (int *)array + count, sizeof narrow);
        int64_t wide = narrow;
        memcpy((int64_t *)array + count, &wide, sizeof wide);
    }
}

KMP_ENTRY(void, omp_get_place_proc_ids_8_, (const int64_t *place, void *ids))
{
    kmp_api_get_place_proc_ids(kmp_api_clamp_to_int(*place), ids);
    widen_to_int64(ids, kmp_api_get_place_num_procs(kmp_api_clamp_to_int(*place)));
}

KMP_ENTRY(void, omp_get_partition_place_nums_8_, (void *places))
{
    kmp_api_get_partition_place_nums(places);
    widen_to_int64(places, kmp_api_get_partition_num_places());
}

static size_t get_length(const char *format)
{
    return format ? strlen(format) : 0;
}

static size_t get_capacity(const char *buffer, size_t size)
{
    return buffer && size ? size - 1 : 0;
}

static size_t terminate_string(char *buffer, size_t size, size_t length)
{
    if (buffer && size)
        buffer[KMP_MIN(length, size - 1)] = '\0';
    return length;
}

static size_t pad_with_spaces(char *buffer, size_t size, size_t length)
{
    if (length < size)
        memset(buffer + length, ' ', size - length);
    return length;
}

/* LLVM's omp.h maps the four format routines to `llvm_name`. */
#define FORMAT_ROUTINE(type, name, llvm_name, parameters)                                          \
    KMP_EXPORT [[gnu::alias(#name)]] type llvm_name parameters;                                    \
    KMP_ENTRY(type, name, parameters)

FORMAT_ROUTINE(void, omp_set_affinity_format, ompc_set_affinity_format, (const char *format))
{
    kmp_api_set_affinity_format(format ? format : "", get_length(format));
}

KMP_ENTRY(void, omp_display_affinity, (const char *format))
{
    kmp_api_display_affinity(format, get_length(format), &kmp_gnu_policy);
}

FORMAT_ROUTINE(void, kmp_llvm_display_affinity, ompc_display_affinity, (const char *format))
{
    kmp_api_display_affinity(format, get_length(format), &kmp_llvm_policy);
}

FORMAT_ROUTINE(size_t, omp_get_affinity_format, ompc_get_affinity_format,
               (char *buffer, size_t size))
{
    return terminate_string(buffer, size,
                            kmp_api_get_affinity_format(buffer, get_capacity(buffer, size)));
}

FORMAT_ROUTINE(size_t, omp_capture_affinity, ompc_capture_affinity,
               (char *buffer, size_t size, const char *format))
{
    return terminate_string(
        buffer, size,
        kmp_api_capture_affinity(buffer, get_capacity(buffer, size), format, get_length(format)));
}

KMP_ENTRY(void, omp_set_affinity_format_, (const char *format, size_t length))
{
    kmp_api_set_affinity_format(format, length);
}

KMP_ENTRY(void, omp_display_affinity_, (const char *format, size_t length))
{
    kmp_api_display_affinity(format, length, &kmp_gnu_policy);
}

KMP_ENTRY(void, kmp_llvm_display_affinity_, (const char *format, size_t length))
{
    kmp_api_display_affinity(format, length, &kmp_llvm_policy);
}

/* gfortran reads the low 32 bits of these two results, and Flang reads a size_t. */
KMP_ENTRY(size_t, omp_get_affinity_format_, (char *buffer, size_t size))
{
    return pad_with_spaces(buffer, size, kmp_api_get_affinity_format(buffer, size));
}

KMP_ENTRY(size_t, omp_capture_affinity_,
          (char *buffer, const char *format, size_t size, size_t length))
{
    return pad_with_spaces(buffer, size, kmp_api_capture_affinity(buffer, size, format, length));
}

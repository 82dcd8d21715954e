/* OpenMP's interoperability routines. The host has no foreign runtime, so every interop object is
 * omp_interop_none, and has no property. */
#include "api/forms.h"
#include "lifecycle/tool.h"

#define INTEROP [[maybe_unused]] const void *interop

enum return_code : int { EMPTY = -1, OUT_OF_RANGE = -2, NO_VALUE = 1 };

/* In descending order of omp_interop_property_t, starting at omp_ipr_fr_id (-1). */
static const char *const PROPERTY_NAMES[] = {
    "fr_id",    "fr_name", "vendor",         "vendor_name", "device_num",
    "platform", "device",  "device_context", "targetsync",
};

/* In descending order of omp_interop_rc_t, starting at omp_irc_no_value (1). */
static const char *const CODE_DESCRIPTIONS[] = {
    "the property has no value",
    "success",
    "the interop object is omp_interop_none",
    "there is no such property",
    "the property is an integer",
    "the property is a pointer",
    "the property is a string",
    "another error",
};

static const char *find_property_name(int property)
{
    kmp_lifecycle_start_tool();
    size_t index = ~(unsigned)property;
    return index < KMP_ARRAY_LENGTH(PROPERTY_NAMES) ? PROPERTY_NAMES[index] : nullptr;
}

static const char *find_code_description(int code)
{
    kmp_lifecycle_start_tool();
    size_t index = (unsigned)NO_VALUE - (unsigned)code;
    return index < KMP_ARRAY_LENGTH(CODE_DESCRIPTIONS) ? CODE_DESCRIPTIONS[index] : nullptr;
}

static void *report_no_value(int property, int *code)
{
    kmp_lifecycle_start_tool();
    if (code)
        *code = find_property_name(property) ? EMPTY : OUT_OF_RANGE;
    return nullptr;
}

KMP_ENTRY(int, omp_get_num_interop_properties, (INTEROP))
{
    kmp_lifecycle_start_tool();
    return 0;
}

KMP_ENTRY(intptr_t, omp_get_interop_int, (INTEROP, int property, int *code))
{
    return (intptr_t)report_no_value(property, code);
}

KMP_ENTRY(void *, omp_get_interop_ptr, (INTEROP, int property, int *code))
{
    return report_no_value(property, code);
}

#define STRING_ROUTINE(name, string, ...)                                                          \
    KMP_ENTRY(const char *, name, (INTEROP, __VA_ARGS__))                                          \
    {                                                                                              \
        return string;                                                                             \
    }                                                                                              \
    KMP_FORTRAN_STRING(name##_, string, INTEROP, __VA_ARGS__)

STRING_ROUTINE(omp_get_interop_str, report_no_value(property, code), int property, int *code)
STRING_ROUTINE(omp_get_interop_name, find_property_name(property), int property)
STRING_ROUTINE(omp_get_interop_type_desc, report_no_value(property, nullptr), int property)
STRING_ROUTINE(omp_get_interop_rc_desc, find_code_description(code), int code)

/* Fortran passes these arguments by value. */
KMP_ALIAS(omp_get_interop_int_, omp_get_interop_int);
KMP_ALIAS(omp_get_interop_ptr_, omp_get_interop_ptr);
KMP_ALIAS(omp_get_num_interop_properties_, omp_get_num_interop_properties);

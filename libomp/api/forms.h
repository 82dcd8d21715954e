/* Macros that define the C and Fortran forms of a routine. C passes values to `name`. Fortran
 * passes addresses to `name_`, or to `name_8_` for 8-byte integers and logicals. */
#ifndef KMP_API_FORMS_H
#define KMP_API_FORMS_H

#include "api/entry.h"

#include <limits.h>
#include <string.h>

KMP_INLINE int kmp_api_clamp_to_int(int64_t value)
{
    return (int)KMP_MIN(KMP_MAX(value, INT_MIN), INT_MAX);
}

/* A routine whose parameters are the same in C and Fortran. */
#define KMP_ROUTINE(type, name, parameters, statement)                                             \
    KMP_ENTRY(type, name, parameters)                                                              \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ALIAS(name##_, name)

#define KMP_QUERY(type, name, value)                                                               \
    KMP_ENTRY(type, name, (void))                                                                  \
    {                                                                                              \
        return value;                                                                              \
    }                                                                                              \
    KMP_ALIAS(name##_, name)

/* A routine with one scalar parameter, which `statement` refers to as `value`. */
#define KMP_UNARY(type, name, scalar, statement)                                                   \
    KMP_ENTRY(type, name, (scalar value))                                                          \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    KMP_ENTRY(type, name##_, (const scalar *address))                                              \
    {                                                                                              \
        scalar value = *address;                                                                   \
        statement;                                                                                 \
    }                                                                                              \
    struct kmp_require_semicolon

/* KMP_UNARY for an int parameter, with an additional form for Fortran's 8-byte integers. */
#define KMP_UNARY_8(type, name, statement)                                                         \
    KMP_ENTRY(type, name##_8_, (const int64_t *address))                                           \
    {                                                                                              \
        int value = kmp_api_clamp_to_int(*address);                                                \
        statement;                                                                                 \
    }                                                                                              \
    KMP_UNARY(type, name, int, statement)

#define KMP_SETTER(name, function) KMP_UNARY_8(void, name, function(value))
#define KMP_LOOKUP(name, function) KMP_UNARY_8(int, name, return function(value))

/* A gfortran function that returns a pointer to `string`, which may be nullptr. */
#define KMP_FORTRAN_STRING(name, string, ...)                                                      \
    KMP_ENTRY(void, name, (const char **result, size_t *length, __VA_ARGS__))                      \
    {                                                                                              \
        *result = string;                                                                          \
        *length = *result ? strlen(*result) : 0;                                                   \
    }

#endif

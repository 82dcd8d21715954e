/* Macros that define exported functions. */
#ifndef KMP_API_ENTRY_H
#define KMP_API_ENTRY_H

#include "port/port.h"

/* The function body follows. No internal header declares an entry point, so the runtime cannot call
 * one. */
#define KMP_ENTRY(type, name, parameters)                                                          \
    KMP_EXPORT type name parameters;                                                               \
    type name parameters

/* Another exported name for an entry point defined in the same file. */
#define KMP_ALIAS(name, target) KMP_EXPORT [[gnu::alias(#target)]] extern typeof(target) name

#endif

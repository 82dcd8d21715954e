/* The error directive. */
#ifndef KMP_API_ERROR_H
#define KMP_API_ERROR_H

#include "base/base.h"

/* Prints `prefix` and `message`, and exits if `is_fatal`. `message` may be nullptr. A `length` of
 * SIZE_MAX means that `message` is null-terminated. */
void kmp_api_report_error(const char *prefix, bool is_fatal, const char *message, size_t length,
                          struct kmp_call_site site);

#endif

/* One-line messages on standard error, each prefixed "tutti: ". */
#ifndef KMP_BASE_MESSAGE_H
#define KMP_BASE_MESSAGE_H

#include "base/base.h"

/* Escapes invisible characters and invalid UTF-8 in the formatted text, and preserves errno. */
KMP_COLD KMP_PRINTF(1, 2) void kmp_log_warning(const char *format, ...);
/* Prints likewise, and exits with EXIT_FAILURE. */
KMP_COLD KMP_PRINTF(1, 2) [[noreturn]] void kmp_log_fatal(const char *format, ...);

void kmp_log_disable_warnings(void);
void kmp_log_enable_warnings(void);

#endif

#include "api/error.h"

#include "lifecycle/lifecycle.h"
#include "ompt/events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The message is the program's output, so unlike a runtime warning it is never truncated or
 * suppressed. */
void kmp_api_report_error(const char *prefix, bool is_fatal, const char *message, size_t length,
                          struct kmp_call_site site)
{
    if (!message)
        length = 0;
    else if (length == SIZE_MAX)
        length = strlen(message);
    KMP_IF_TOOL(kmp_ompt_on_error(kmp_get_self(), is_fatal, message, length, site));

    flockfile(stderr);
    (void)fputs(prefix, stderr);
    (void)fputs(is_fatal ? "fatal error: " : "", stderr);
    (void)fputs("error directive encountered", stderr);
    if (message) {
        (void)fputs(": ", stderr);
        (void)fwrite(message, 1, length, stderr);
    }
    (void)fputc('\n', stderr);
    funlockfile(stderr);
    if (is_fatal)
        exit(EXIT_FAILURE);
}

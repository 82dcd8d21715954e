/* Clang's and Flang's error directive. */
#include "api/error.h"
#include "api/entry.h"

constexpr int SEVERITY_WARNING = 1;

KMP_ENTRY(void, __kmpc_error, (const void * /* location */, int severity, const char *message))
{
    kmp_api_report_error("tutti: ", severity != SEVERITY_WARNING, message, SIZE_MAX,
                         KMP_CALL_SITE());
}

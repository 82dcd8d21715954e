/* GCC's error directive. */
#include "api/error.h"
#include "api/entry.h"

/* GCC's tests, and those of applications, match this prefix. */
static constexpr char PREFIX[] = "\nlibgomp: ";

KMP_ENTRY(void, GOMP_warning, (const char *message, size_t length))
{
    kmp_api_report_error(PREFIX, false, message, length, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_error, (const char *message, size_t length))
{
    kmp_api_report_error(PREFIX, true, message, length, KMP_CALL_SITE());
}

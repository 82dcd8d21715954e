/* Messages escape invisible characters and invalid UTF-8, and keep other characters.
   tutti-teams: default
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.process/child.h"

static void start_runtime(void)
{
    CHECK_EQ(omp_get_dynamic(), 0);
}

static void check_message(const char *name, const char *value, const char *expected)
{
    int status;
    CHECK_EQ(setenv(name, value, 1), 0);
    CHECK_EQ(count_messages(start_runtime, expected, &status), 1);
    check_exit(status, 0);
    CHECK_EQ(unsetenv(name), 0);
}

int main(void)
{
    check_message("OMP_DYNAMIC", "true\xc2\xa0", "OMP_DYNAMIC='true\\u{00a0}'");
    check_message("OMP_DYNAMIC", "\xe2\x80\x8btrue", "OMP_DYNAMIC='\\u{200b}true'");
    check_message("OMP_DYNAMIC", "t\rrue", "OMP_DYNAMIC='t\\x0drue'");
    check_message("OMP_DYNAMIC", "\xc0\xaf\xe2\x80", "OMP_DYNAMIC='\\xc0\\xaf\\xe2\\x80'");
    check_message("OMP_DYNAMIC", "s\xc3\xad", "OMP_DYNAMIC='s\xc3\xad'");
    check_message("\xef\xbb\xbfOMP_DYNAMIC", "true", "\\u{feff}OMP_DYNAMIC is not a supported");
    return 0;
}

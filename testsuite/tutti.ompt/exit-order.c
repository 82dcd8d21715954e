/* The tool's finalizer precedes an exit handler that was registered after the tool's initializer,
 * as is the destructor of a static object that the tool constructs late.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-teams: 2
 * tutti-output: ^the exit handler ran$
 */
#include "../tutti.c/cases.h"
#include "tool/events.h"

static void check_tool_is_finalized(void)
{
    CHECK_EQ(get_finalize_count(), 1);
    puts("the exit handler ran");
}

int main(void)
{
#ifndef __GLIBC__
    CHECK_SKIP("only glibc runs a function before the exit handlers");
#endif
    check_working_team(2);
    CHECK_EQ(atexit(check_tool_is_finalized), 0);
    return 0;
}

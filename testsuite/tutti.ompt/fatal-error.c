/* A fatal error directive invokes the error callback before it terminates the program.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-compilers: gcc clang>=16
 * tutti-flags-clang: -fopenmp-version=51
 * tutti-teams: 2
 * tutti-fails: error callback: fatal: injected error$
 * tutti-no-output: ompt-check
 */
#include "tool/events.h"

#include <stdio.h>

void observe_event(const struct event *event)
{
    if (event->callback == ompt_callback_error)
        fprintf(stderr, "error callback: %s: %.*s\n", event->name, (int)event->number,
                (const char *)event->payload);
}

int main(void)
{
#pragma omp error at(execution) severity(fatal) message("injected error")
    return 0;
}

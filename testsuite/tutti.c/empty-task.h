/* `taskwait depend nowait` is an empty task, whether a compiler or a test makes the call. */
#ifndef TUTTI_EMPTY_TASK_H
#define TUTTI_EMPTY_TASK_H

#include "cases.h"

/* `join` must order the users of `link` after the writer of `source`, and not wait for it. */
static inline void check_joins_without_waiting(void (*join)(int *source, int *link))
{
    int source = 0, link = 0, passed = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : source)
        {
            wait_until_count(&passed, 1);
            source = 1;
        }
        join(&source, &link);
#pragma omp task depend(inout : link)
        link = source;
        signal_counter(&passed);
    }
    CHECK_EQ(link, 1);
}

#endif

/* The test suite's OMPT tool. events.c converts each callback to a struct event, and strict.c
 * validates it. A test that defines observe_event also receives every event. */
#ifndef TUTTI_TOOL_EVENTS_H
#define TUTTI_TOOL_EVENTS_H

#include "../../../libomp/include/omp-tools.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum phase { BEGIN = '<', END = '>', POINT = '.' };

struct event {
    ompt_callbacks_t callback;
    const char *name;
    enum phase phase;
    bool has_address;
    const void *address;
    ompt_data_t *task, *other_task, *region;
    int flags;
    uint64_t number; /* a count, a size or a hint */
    uint64_t id;     /* a wait id, a thread index or the first iteration of a chunk */
    const void *payload;
};

struct entry_points {
    ompt_function_lookup_t lookup;
    ompt_get_thread_data_t get_thread_data;
    ompt_get_state_t get_state;
    ompt_get_task_info_t get_task_info;
    ompt_get_parallel_info_t get_parallel_info;
    ompt_finalize_tool_t finalize_tool;
};

extern struct entry_points runtime;
#define LOOKUP(name) ((name##_t)runtime.lookup(#name))

enum { CONTROL_TOOL_RESULT = 41 };

__attribute__((weak)) void observe_event(const struct event *event);
/* Called at the end of the tool's initializer. */
__attribute__((weak)) void observe_initializer(void);
/* The number of times that the runtime has called the tool's finalizer. */
int get_finalize_count(void);

void strict_initialize(void);
void strict_check_event(const struct event *event);
void strict_finalize(void);

#ifdef __cplusplus
}
#endif

#endif

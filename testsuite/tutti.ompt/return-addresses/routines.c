/* The routines of omp.h and their Fortran bindings. */
#include "call.h"

#include <stddef.h>

static void call_locks(const char *suffix)
{
    uint64_t lock[2];
    /* Fortran passes the hint by reference. */
    int32_t no_hint = 0;
    void *hint = *suffix ? &no_hint : NULL;

    CALL("init.", format_name("omp_init_lock%s", suffix), lock);
    CALL("held<", format_name("omp_set_lock%s", suffix), lock);
    CALL("test_lock.", format_name("omp_test_lock%s", suffix), lock);
    CALL("held>", format_name("omp_unset_lock%s", suffix), lock);
    CALL("destroy.", format_name("omp_destroy_lock%s", suffix), lock);
    CALL("init.", format_name("omp_init_lock_with_hint%s", suffix), lock, hint);

    CALL("init.", format_name("omp_init_nest_lock%s", suffix), lock);
    CALL("held<", format_name("omp_set_nest_lock%s", suffix), lock);
    CALL("nested<", format_name("omp_test_nest_lock%s", suffix), lock);
    CALL("nested>", format_name("omp_unset_nest_lock%s", suffix), lock);
    CALL("held>", format_name("omp_unset_nest_lock%s", suffix), lock);
    CALL("destroy.", format_name("omp_destroy_nest_lock%s", suffix), lock);
    CALL("init.", format_name("omp_init_nest_lock_with_hint%s", suffix), lock, hint);
}

static void fulfill_event(void *data)
{
    const uintptr_t *event_and_name = data;
    CALL("early_fulfill.", (const char *)event_and_name[1], event_and_name[0]);
}

static void call_fulfill_event(const char *name)
{
    enum { DETACH = 1 << 13 };
    uintptr_t event, data[] = {0, (uintptr_t)name};
    CALL_UNCHECKED("GOMP_task", fulfill_event, data, NULL, (long)sizeof data, (long)sizeof *data,
                   false, DETACH, NULL, 0, &event);
}

static void call_async_memory_routines(void)
{
    const size_t zero = 0, one = 1;
    const int host = 0;
    char source = 0, destination = 0;
    CALL("task.", "omp_target_memcpy_async", &destination, &source, one, zero, zero, host, host, 0,
         NULL);
    CALL_UNCHECKED("GOMP_taskwait");
    CALL("task.", "omp_target_memcpy_rect_async", &destination, &source, one, 1, &one, &zero, &zero,
         &one, &one, host, host, 0, NULL);
    CALL_UNCHECKED("GOMP_taskwait");
    CALL("task.", "omp_target_memset_async", &destination, 0, one, host, 0, NULL);
    CALL_UNCHECKED("GOMP_taskwait");
}

void call_routines(void)
{
    call_locks("");
    call_locks("_");
    call_fulfill_event("omp_fulfill_event");
    call_fulfill_event("omp_fulfill_event_");
    call_async_memory_routines();
    CALL("control.", "omp_control_tool", 1, 0, NULL);
    CALL("control.", "omp_control_tool_", &(int32_t){1}, &(int32_t){0});
}

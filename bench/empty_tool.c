/* An OMPT tool that registers an empty callback for every host event. */
#include <omp-tools.h>
#include <stddef.h>
#include <stdio.h>

static const ompt_callbacks_t events[] = {
    ompt_callback_thread_begin,  ompt_callback_thread_end,      ompt_callback_parallel_begin,
    ompt_callback_parallel_end,  ompt_callback_task_create,     ompt_callback_task_schedule,
    ompt_callback_implicit_task, ompt_callback_sync_region,     ompt_callback_sync_region_wait,
    ompt_callback_dependences,   ompt_callback_task_dependence, ompt_callback_work,
    ompt_callback_masked,        ompt_callback_lock_init,       ompt_callback_lock_destroy,
    ompt_callback_mutex_acquire, ompt_callback_mutex_acquired,  ompt_callback_mutex_released,
    ompt_callback_nest_lock,     ompt_callback_flush,           ompt_callback_cancel,
    ompt_callback_reduction,     ompt_callback_dispatch,
};

/* Valid for every callback signature, because the caller removes the arguments in the C ABIs. */
static void ignore_event()
{
}

static int initialize_tool(ompt_function_lookup_t lookup, int, ompt_data_t *)
{
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        set_callback(events[i], ignore_event);
    puts("tool=attached");
    return 1;
}

static void finalize_tool(ompt_data_t *)
{
}

ompt_start_tool_result_t *ompt_start_tool(unsigned int, const char *)
{
    static ompt_start_tool_result_t result = {initialize_tool, finalize_tool, {0}};
    return &result;
}

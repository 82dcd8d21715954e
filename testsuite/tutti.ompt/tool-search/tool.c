/* A tool that prints TOOL_NAME and each call that it receives. If the environment variable
 * TOOL_NAME is "decline", ompt_start_tool returns null; if it is "fail", the initializer returns 0.
 */
#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef TOOL_NAME
#define TOOL_NAME "builtin"
#endif

int omp_get_num_procs(void);

static int is_action_selected(const char *action)
{
    const char *value = getenv(TOOL_NAME);
    return value && strcmp(value, action) == 0;
}

static void on_parallel_begin(void)
{
    puts(TOOL_NAME " region");
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    set_callback(ompt_callback_parallel_begin, on_parallel_begin);
    data->value++;
    /* An initializer may call the runtime. */
    puts(device == 0 && omp_get_num_procs() > 0 ? TOOL_NAME " initialized"
                                                : TOOL_NAME
             " expected device 0 and omp_get_num_procs() > 0");
    return !is_action_selected("fail");
}

static void finalize(ompt_data_t *data)
{
    puts(data->value == 8 ? TOOL_NAME " finalized" : TOOL_NAME " expected tool_data 8");
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {7}};
    puts(version == 202111 && strncmp(runtime, "Tutti ", 6) == 0 ? TOOL_NAME " queried"
                                                                 : TOOL_NAME
             " expected version 202111 of Tutti");
    return is_action_selected("decline") ? NULL : &tool;
}

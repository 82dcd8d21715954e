/* The target and device events of a program, as one line each. The same program runs on Tutti's
 * mock device and on libomptarget's host plugin. OLD_CALLBACKS selects the older callbacks. */
#include "check.h"

#include <omp-tools.h>
#include <omp.h>
#include <stdint.h>

extern char __executable_start[], etext[];

static int values[4] = {1, 2, 3, 4};

static void check_in_program(const void *address)
{
    CHECK((uintptr_t)address > (uintptr_t)__executable_start &&
          (uintptr_t)address < (uintptr_t)etext);
}

static void on_initialize(int device, const char *type, ompt_device_t *handle,
                          ompt_function_lookup_t lookup, const char *documentation)
{
    (void)handle, (void)lookup, (void)documentation;
    CHECK(type && *type);
    printf("initialize %d\n", device);
}

static void on_finalize(int device)
{
    printf("finalize %d\n", device);
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task_data, ompt_data_t *target_task_data,
                          ompt_data_t *target_data, const void *address)
{
    (void)target_task_data;
    CHECK(task_data && device <= 0);
    check_in_program(address);
    if (endpoint == ompt_scope_begin)
        target_data->value = (uint64_t)kind;
    CHECK_EQ(target_data->value, kind);
    printf("target %d %s\n", kind, endpoint == ompt_scope_begin ? "begin" : "end");
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task_data, ompt_id_t id, const void *address)
{
    CHECK(id != ompt_id_none);
    on_target_emi(kind, endpoint, device, task_data, NULL, &(ompt_data_t){.value = kind}, address);
}

static void on_operation(ompt_id_t target_id, ompt_id_t id, ompt_target_data_op_t type,
                         void *source, int source_device, void *destination, int destination_device,
                         size_t size, const void *address)
{
    (void)target_id, (void)id;
    check_in_program(address);
    if (type == ompt_target_data_transfer_to_device) {
        CHECK(source == values && destination_device == 0 && source_device > 0);
        printf("upload %zu\n", size);
    } else if (type == ompt_target_data_transfer_from_device) {
        CHECK(destination == values && source_device == 0 && destination_device > 0);
        printf("download %zu\n", size);
    } else {
        puts(type == ompt_target_data_alloc ? "allocate" : "delete");
    }
}

static void on_operation_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task_data,
                             ompt_data_t *target_data, ompt_id_t *id, ompt_target_data_op_t type,
                             void *source, int source_device, void *destination,
                             int destination_device, size_t size, const void *address)
{
    (void)target_task_data;
    CHECK(target_data->value != 0);
    if (endpoint == ompt_scope_end)
        on_operation(0, *id, type, source, source_device, destination, destination_device, size,
                     address);
}

static void on_submit(ompt_id_t target_id, ompt_id_t id, unsigned team_count)
{
    (void)target_id, (void)id;
    printf("submit %u\n", team_count);
}

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_data, ompt_id_t *id,
                          unsigned team_count)
{
    if (endpoint == ompt_scope_end)
        on_submit(target_data->value, *id, team_count);
}

static int initialize_tool(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data)
{
    (void)initial_device, (void)data;
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
#define REGISTER(event, function)                                                                  \
    CHECK_EQ(set_callback(ompt_callback_##event, (ompt_callback_t)(function)), ompt_set_always)
    REGISTER(device_initialize, on_initialize);
    REGISTER(device_finalize, on_finalize);
    if (getenv("OLD_CALLBACKS")) {
        REGISTER(target, on_target);
        REGISTER(target_data_op, on_operation);
        REGISTER(target_submit, on_submit);
    } else {
        REGISTER(target_emi, on_target_emi);
        REGISTER(target_data_op_emi, on_operation_emi);
        REGISTER(target_submit_emi, on_submit_emi);
    }
    return 1;
}

static void finalize_tool(ompt_data_t *data)
{
    (void)data;
    puts("tool finalized");
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize_tool, finalize_tool, {0}};
    (void)version, (void)runtime;
    return &tool;
}

int main(void)
{
#pragma omp target enter data map(to : values)
#pragma omp target teams num_teams(1) map(values)
    values[0] = 10;
#pragma omp target update from(values[ : 2])
#pragma omp target exit data map(release : values)
#pragma omp target nowait map(values)
    values[1] = 20;
#pragma omp taskwait
    CHECK(values[0] == 10 && values[1] == 20);
    return 0;
}

/* tutti-teams: default
   tutti-compilers: gcc
   tutti-flags: -fopenacc
   tutti-flags-gcc: -lgomp -Wl,--no-as-needed -lomp */
#define _GNU_SOURCE
#include "../tutti.place/places.h"

#include <acc_prof.h>
#include <openacc.h>

int GOMP_PLUGIN_acc_default_dim(unsigned dimension);
void *GOMP_PLUGIN_malloc_cleared(size_t size);
void *GOMP_PLUGIN_realloc(void *memory, size_t size);
void GOMP_PLUGIN_fatal(const char *format, ...);

static int sum_on_queue(int queue)
{
    int values[100], sum = 0;
    (void)queue; /* GCC does not count clauses as uses */
#pragma acc data create(values) copy(sum)
    {
#pragma acc parallel loop async(queue)
        for (int i = 0; i < 100; i++)
            values[i] = i + 1;
#pragma acc parallel loop reduction(+ : sum) wait(queue)
        for (int i = 0; i < 100; i++)
            sum += values[i];
    }
    return sum;
}

static char trace[256];

static void record_event(acc_prof_info *profile, acc_event_info *event, acc_api_info *api)
{
    CHECK_EQ(api->device_type, profile->device_type);
    CHECK_EQ(acc_get_device_type(),
             profile->event_type <= acc_ev_device_shutdown_end ? acc_device_none : acc_device_host);
    sprintf(trace + strlen(trace), "%d/%d ", profile->event_type,
            event->other_event.parent_construct);
}

static void constructs_report_their_events(void)
{
    for (acc_event_t event = acc_ev_device_init_start; event < acc_ev_last; event++)
        acc_prof_register(event, record_event, acc_reg);
    CHECK_EQ(sum_on_queue(1), 5050);
    acc_shutdown(acc_device_host);
    CHECK_STREQ(trace, "1/0 2/0 10/3 11/3 16/0 17/0 16/0 17/0 12/3 13/3 3/15 4/15 ");
}

static int event_count;

static void count_and_nest(acc_prof_info *profile, acc_event_info *event, acc_api_info *api)
{
    (void)event, (void)api;
    event_count++;
    acc_prof_unregister(profile->event_type, count_and_nest, acc_reg);
    CHECK_EQ(sum_on_queue(2), 5050);
}

static void callback_may_unregister_itself_and_use_openacc(void)
{
    acc_prof_register(acc_ev_compute_construct_start, count_and_nest, acc_reg);
    CHECK_EQ(sum_on_queue(1), 5050);
    CHECK_EQ(event_count, 1);
}

CASE_WITH_ENVIRONMENT(openmp_threads_use_openacc_concurrently, NULL, "ACC_DEVICE_TYPE= Host\r")
{
#pragma omp parallel num_threads(8)
    {
        CHECK_EQ(sum_on_queue(omp_get_thread_num()), 5050);
        CHECK(acc_async_test(omp_get_thread_num()));
    }
}

static void host_device_shares_memory(void)
{
    char text[] = "shared", copy[sizeof text];
    CHECK(acc_copyin(text, sizeof text) == text && acc_is_present(text, sizeof text));
    void *memory = acc_malloc(sizeof text);
    acc_memcpy_to_device_async(memory, text, sizeof text, 3);
    acc_wait(3);
    acc_memcpy_from_device(copy, memory, sizeof text);
    acc_free(memory);
    CHECK_STREQ(copy, text);
}

CASE_WITH_ENVIRONMENT(request_gpu, NULL, "ACC_DEVICE_TYPE=nvidia")
{
    sum_on_queue(1);
}

static void call_plugin_fatal(void)
{
    GOMP_PLUGIN_fatal("code %d", 7);
}

static void errors_name_their_cause(void)
{
    int status;
    CHECK_EQ(count_messages(request_gpu, "nvidia not supported", &status), 1);
    check_fatal_error(status);
    CHECK_EQ(count_messages(call_plugin_fatal, "code 7", &status), 1);
    check_fatal_error(status);
}

CASE_WITH_ENVIRONMENT(plugin_services_work, NULL, "GOMP_OPENACC_DIM=8::32")
{
    CHECK_EQ(GOMP_PLUGIN_acc_default_dim(0), 8);
    CHECK_EQ(GOMP_PLUGIN_acc_default_dim(1), 0);
    CHECK_EQ(GOMP_PLUGIN_acc_default_dim(2), 32);
    char *memory = GOMP_PLUGIN_realloc(GOMP_PLUGIN_malloc_cleared(10), 1000);
    CHECK_EQ(memory[9], 0);
    free(memory);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(constructs_report_their_events),
        CASE(callback_may_unregister_itself_and_use_openacc),
        CASE(openmp_threads_use_openacc_concurrently),
        CASE(host_device_shares_memory),
        CASE(errors_name_their_cause),
        CASE(plugin_services_work),
    };
    return RUN_CASES_IN_CHILDREN(cases, argc, argv);
}

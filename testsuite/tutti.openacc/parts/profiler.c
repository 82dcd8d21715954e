/* A library for ACC_PROFLIB, which prints a line for each compute construct. */
#include <acc_prof.h>
#include <stdio.h>

static void print_event(acc_prof_info *profile, acc_event_info *event, acc_api_info *api)
{
    (void)event, (void)api;
    printf("profiled event %d\n", profile->event_type);
}

void acc_register_library(acc_prof_reg register_callback, acc_prof_reg unregister_callback,
                          acc_prof_lookup_func lookup)
{
    (void)unregister_callback, (void)lookup;
    register_callback(acc_ev_compute_construct_start, print_event, acc_reg);
}

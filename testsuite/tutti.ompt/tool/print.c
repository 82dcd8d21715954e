/* Prints the name, phase and address of each event that has an address. A sync_region_wait event
 * prints the name of its sync region, with the phase '~'. */
#include "events.h"

#include <inttypes.h>
#include <stdio.h>

void observe_event(const struct event *event)
{
    bool is_wait = event->callback == ompt_callback_sync_region_wait;
    if (event->has_address)
        printf("event %s %c %#" PRIxPTR "\n", is_wait ? (const char *)event->payload : event->name,
               is_wait ? '~' : event->phase, (uintptr_t)event->address);
}

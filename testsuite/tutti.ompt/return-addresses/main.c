/* Prints "checked NAME" for each entry point that raised the expected event with the exact return
 * address. */
#define _GNU_SOURCE
#include "../tool/events.h"
#include "call.h"
#include "check.h"

#include <dlfcn.h>

enum { MAX_SITE_COUNT = 1024 };

/* Every team here has one thread. */
static struct call *current_call;
static const void *sites[MAX_SITE_COUNT];
static size_t site_count;

static bool is_known_site(const void *address)
{
    for (size_t i = 0; i < site_count; i++)
        if (sites[i] == address)
            return true;
    return false;
}

static void report_failure(const struct call *call, const char *problem, const void *address)
{
    fprintf(stderr, "%s (return address %p, event %s): %s %p\n", call->name, call->site,
            call->event, problem, address);
    check_terminate(CHECK_STATUS_FAILED);
}

void observe_event(const struct event *event)
{
    struct call *call = current_call;
    if (!call)
        return;
    if (event->has_address && !is_known_site(event->address))
        report_failure(call, "an event has the unknown codeptr_ra", event->address);
    char name[64];
    snprintf(name, sizeof name, "%s%c", event->name, event->phase);
    if (strcmp(name, call->event + strspn(call->event, "~?")) != 0)
        return;
    if (event->has_address && call->event[0] != '~' && event->address != call->site)
        report_failure(call, "the event has the wrong codeptr_ra", event->address);
    call->has_event = true;
}

uintptr_t record_call_site(void)
{
    const void *site = __builtin_extract_return_addr(__builtin_return_address(0));
#ifdef __sparc__
    /* The return address follows the JMPL instruction and its delay slot. */
    CHECK_EQ(((const uint32_t *)site)[-2] & 0xc1f80000, 0x81c00000);
#endif
    current_call->site = site;
    CHECK(site_count < MAX_SITE_COUNT);
    if (!is_known_site(site))
        sites[site_count++] = site;
    return 0;
}

entry_point *begin_call(struct call *call, const char *event, const char *name)
{
    *call = (struct call){.event = event, .outer = current_call};
    snprintf(call->name, sizeof call->name, "%s", name);
    current_call = call;
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function)
        report_failure(call, "dlsym returned", function);
    return (entry_point *)function;
}

uintptr_t end_call(struct call *call, uintptr_t result)
{
    current_call = call->outer;
    if (call->has_event)
        printf("checked %s\n", call->name);
    else if (call->event[0] && (call->event[0] != '?' || decode_bool(result)))
        report_failure(call, "no event has the codeptr_ra", call->site);
    return result;
}

const char *format_name(const char *format, const char *part)
{
    static char name[64];
    snprintf(name, sizeof name, format, part);
    return name;
}

int omp_get_max_threads(void);

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    CHECK_EQ(omp_get_max_threads(), 1);
    call_gomp_loops();
    call_gomp_constructs();
    call_kmpc();
    call_routines();
    return 0;
}

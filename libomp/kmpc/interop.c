/* Clang's interop construct. The host has no foreign runtime, so every object becomes
 * omp_interop_none, and only the dependences have an effect. */
#include "api/entry.h"
#include "device/device.h"
#include "kmpc/depend.h"

#define CALLER [[maybe_unused]] const void *location, [[maybe_unused]] int32_t thread_id
#define CLAUSES [[maybe_unused]] int32_t device, int32_t count, const void *records, int32_t nowait

static void submit_dependences(int32_t count, const void *records, int32_t nowait,
                               struct kmp_call_site site)
{
    struct kmp_deps deps = kmpc_decode_depend_records(records, (size_t)count);
    kmp_device_submit_empty_task(&deps, nowait, site);
}

KMP_ENTRY(void, __tgt_interop_init, (CALLER, void **interop, int32_t /* type */, CLAUSES))
{
    submit_dependences(count, records, nowait, KMP_CALL_SITE());
    *interop = nullptr;
}

KMP_ENTRY(void, __tgt_interop_use, (CALLER, void ** /* interop */, CLAUSES))
{
    submit_dependences(count, records, nowait, KMP_CALL_SITE());
}

KMP_ENTRY(void, __tgt_interop_destroy, (CALLER, void **interop, CLAUSES))
{
    submit_dependences(count, records, nowait, KMP_CALL_SITE());
    *interop = nullptr;
}

#include "kmpc/depend.h"

#include "base/heap.h"

#include <string.h>

struct record {
    void *address;
    size_t length;
    uint8_t flags;
};

enum record_flag : uint8_t {
    IN = 0x1,
    OUT = 0x2,
    MUTEXINOUTSET = 0x4,
    INOUTSET = 0x8,
    ALL_MEMORY = 0x80
};

static enum kmp_dep_kind decode_kind(uint8_t flags)
{
    if (flags & ALL_MEMORY)
        return KMP_DEP_ALL_MEMORY;
    if (flags & OUT)
        return flags & IN ? KMP_DEP_INOUT : KMP_DEP_OUT;
    if (flags & MUTEXINOUTSET)
        return KMP_DEP_MUTEXINOUTSET;
    return flags & INOUTSET ? KMP_DEP_INOUTSET : KMP_DEP_IN;
}

static struct kmp_dep read_record(const void *list, size_t index)
{
    const struct record *record = (const struct record *)list + index;
    /* An address with every bit set is another encoding of omp_all_memory. */
    bool is_all_memory = (uintptr_t)record->address == UINTPTR_MAX;
    return (struct kmp_dep){record->address,
                            is_all_memory ? KMP_DEP_ALL_MEMORY : decode_kind(record->flags)};
}

struct kmp_deps kmpc_decode_depend_records(const void *records, size_t count)
{
    return (struct kmp_deps){count, records, read_record};
}

/* A depend object points to its records. Their count is in the `address` field of the preceding
 * record. */
static size_t get_record_count(const struct record *object)
{
    return (uintptr_t)object[-1].address;
}

struct kmp_deps kmpc_decode_depobjs(const void *objects, size_t count)
{
    const struct record *const *object = objects;
    size_t record_count = 0;
    for (size_t i = 0; i < count; i++)
        record_count += get_record_count(object[i]);
    if (record_count == 0)
        return kmpc_decode_depend_records(nullptr, 0);

    struct record *records = kmp_heap_allocate_zeroed(record_count, sizeof *records);
    struct record *end = records;
    for (size_t i = 0; i < count; end += get_record_count(object[i++]))
        memcpy(end, object[i], get_record_count(object[i]) * sizeof *records);
    return kmpc_decode_depend_records(records, record_count);
}

/* The table through which a debugger finds the runtime's data. It is initialized statically. */
#include "ompt/events.h"
#include "thread/layout_fields.h"
#include "thread/registry.h"

/* Two words of the size of a pointer. */
struct layout_entry {
    union {
        uintptr_t offset;
        const void *address;
    };
    uintptr_t size;
};

#define FIELD(name, tag, member)                                                                   \
    {{.offset = offsetof(struct tag, member)}, sizeof(((struct tag *)nullptr)->member)},
#define GLOBAL(name, variable) {{.address = (const void *)&variable}, sizeof variable},
#define CONSTANT(name, value) {{.offset = value}, 0},

KMP_EXPORT extern const struct layout_entry ompd_tutti_layout[LAYOUT_COUNT];
const struct layout_entry ompd_tutti_layout[LAYOUT_COUNT] = {
    KMP_LAYOUT_FIELDS(FIELD, GLOBAL, CONSTANT)};

/* Definitions shared by the __kmpc_* entry points, which Clang and Flang call. */
#ifndef KMP_KMPC_KMPC_H
#define KMP_KMPC_KMPC_H

#include "api/entry.h"
#include "lifecycle/lifecycle.h"

struct kmpc_ident {
    int32_t reserved;
    uint32_t flags;
};

enum kmpc_ident_flag : uint32_t {
    KMPC_ATOMIC_REDUCE = 0x10,
    KMPC_EXPLICIT_BARRIER = 0x20,
    KMPC_IMPLICIT_BARRIER = 0x40,
    KMPC_SECTIONS = 0x400,
};

/* The first two parameters of most entry points. `thread_id` is unused, because reading the
 * thread-local pointer is faster than a lookup by id. */
#define KMPC_CALLER                                                                                \
    [[maybe_unused]] const struct kmpc_ident *ident, [[maybe_unused]] int32_t thread_id

KMP_INLINE bool kmpc_has_flag(const struct kmpc_ident *ident, uint32_t flag)
{
    return ident && (ident->flags & flag);
}

/* Ends the construct's reduction(task), if one is open, without combining. Clang omits the closing
 * call when it exits a cancelled construct. */
void kmpc_abandon_task_reduction(struct kmp_thread *self, bool is_worksharing,
                                 struct kmp_call_site site);

#endif

/* CALL invokes an entry point by name and compares its event's codeptr_ra with the exact return
 * address. The first pass calls record_call_site and the second calls the entry point. Compile at
 * -O0, so that both passes use the same call instruction. */
#ifndef TUTTI_RETURN_ADDRESSES_CALL_H
#define TUTTI_RETURN_ADDRESSES_CALL_H

#include <stdbool.h>
#include <stdint.h>

/* Accepts any arguments; in C23, an empty parameter list accepts none. Every supported ABI passes
 * integers and pointers to a variadic function as it does to a function with a prototype. */
#if __STDC_VERSION__ >= 202311L
typedef uintptr_t entry_point(...);
#else
typedef uintptr_t entry_point(); /* NOLINT(clang-diagnostic-strict-prototypes) */
#endif

struct call {
    char name[64];
    const char *event;
    const void *site;
    bool has_event;
    struct call *outer;
};

/* `event` is the name and phase of the expected event, as in "dynamic<". With the prefix "~", its
 * address is that of an earlier call. With "?", it is expected only if the call returns true. */
entry_point *begin_call(struct call *call, const char *event, const char *name);
uintptr_t end_call(struct call *call, uintptr_t result);
uintptr_t record_call_site(void);
/* Returns a static buffer, which the next call overwrites. */
const char *format_name(const char *format, const char *part);

#define CALL(event, name, ...)                                                                     \
    __extension__({                                                                                \
        struct call call_;                                                                         \
        entry_point *targets_[] = {(entry_point *)record_call_site,                                \
                                   begin_call(&call_, event, name)};                               \
        uintptr_t result_ = 0;                                                                     \
        for (int pass_ = 0; pass_ < 2; pass_++)                                                    \
            result_ = targets_[pass_](__VA_ARGS__);                                                \
        end_call(&call_, result_);                                                                 \
    })
/* Requires no event: for a call that only sets up or cleans up after another. */
#define CALL_UNCHECKED(name, ...) CALL("", name, __VA_ARGS__)
#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

/* A function that returns bool defines only the low byte of the result register. */
static inline bool decode_bool(uintptr_t result)
{
    return (uint8_t)result != 0;
}

void call_gomp_loops(void);
void call_gomp_constructs(void);
void call_kmpc(void);
void call_routines(void);

#endif

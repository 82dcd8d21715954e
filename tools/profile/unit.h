/* The functions and call sites of one compilation unit, and the pragma that generated a call. */
#ifndef TUTTI_PROFILE_UNIT_H
#define TUTTI_PROFILE_UNIT_H

#include "profile/directive.h"

#include <elfutils/libdw.h>

struct function {
    Dwarf_Die die;
    const char *name;
    const char *owner;    /* the source function that encloses an outlined body, if recorded */
    Dwarf_Addr entry;     /* 0 for an inlined copy */
    Dwarf_Addr low, high; /* the bounds of its address ranges */
};

struct call {
    Dwarf_Die die;
    Dwarf_Addr return_address;
};

struct unit {
    Dwarf_Die die;
    struct function *functions; /* those that have code, in preorder */
    size_t function_count;
    struct call *calls; /* recorded in optimized code only */
    size_t call_count;
};

struct line {
    const char *file; /* nullptr if unknown */
    int number;
    bool is_statement; /* set by read_line_row */
};

/* unit.c. Loads the unit that contains `address` into `unit`. Returns false if there is none. */
bool load_unit(struct unit *unit, Dwarf *dwarf, Dwarf_Addr address);
void free_unit(struct unit *unit);
/* Returns the length of `name` without a compiler's suffix: that of "solve"
 * for "solve._omp_fn.0". */
size_t get_source_name_length(const char *name);
/* Returns the innermost function that contains `address`. Skips inlined copies unless `inlined`. */
const struct function *find_function_by_address(const struct unit *unit, Dwarf_Addr address,
                                                bool inlined);
bool contains_address(const struct function *function, Dwarf_Addr address);
/* Returns the function into which `function` was inlined at `address`, or nullptr. */
const struct function *find_outer_function(const struct unit *unit, const struct function *function,
                                           Dwarf_Addr address);
/* Returns the line of the call that `function` is an inlined copy for. */
struct line get_call_line(struct unit *unit, const struct function *function);
char *get_absolute_path(struct unit *unit, const char *file);
/* Returns the number of rows of the line table whose address is less than `address`. */
size_t count_rows_before(struct unit *unit, Dwarf_Addr address);
/* Sets `*address` to 0 if there is no such row. */
struct line read_line_row(struct unit *unit, size_t index, Dwarf_Addr *address);
const struct call *find_call(const struct unit *unit, Dwarf_Addr address);
/* Returns the source line of `address`. For a function's entry, that is the function's
 * first line. */
struct line get_line(struct unit *unit, Dwarf_Addr address);

/* pragma.c. Returns the body that GCC outlined for the call that returns to `address`,
 * or nullptr. */
const struct function *find_outlined_body(struct unit *unit, Elf *code, Dwarf_Addr address);
/* Returns the name of the call's target, or nullptr. */
const char *get_callee_name(const struct call *call);
/* Returns the address after the tail call from `function` to the runtime, or its entry plus 1 if
 * the jump is not found. */
Dwarf_Addr get_tail_call_end(const struct unit *unit, Elf *code, const struct function *function);
bool is_runtime_function(const char *name);
bool is_outlined_body(const struct function *function);
/* On x86-64, returns where the code continues if the call that returns to `address` returns true.
 * Otherwise returns 0. */
Dwarf_Addr find_branch_if_true(Elf *code, Dwarf_Addr address);

/* worksharing.c. In each result, `directive.line` is 0 if nothing was found. */
struct located_directive {
    struct directive directive; /* its construct is CONSTRUCT_COUNT if the line is approximate */
    const char *file;
    const struct function *function;
};
bool is_gcc_unit(struct unit *unit);
/* Returns the `construct` that the call that returns to `address` starts. */
struct located_directive find_work_directive(struct unit *unit, Elf *code, Dwarf_Addr address,
                                             enum construct construct);
/* Returns the loop that the barrier whose call returns to `address` ends. */
struct located_directive find_loop_before_barrier(struct unit *unit, Dwarf_Addr address);
/* Returns the last construct in a region's `body`, if it is a loop without nowait. */
struct located_directive find_last_loop(struct unit *unit, const struct function *body);

#endif

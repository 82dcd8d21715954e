/* Locates GCC's worksharing constructs. Their runtime calls have no line entry, and a static loop
 * has no call but its barrier. The code of a construct's body has lines, however, and the nearest
 * directive above such a line is the construct's. */
#include "profile/unit.h"

#include "support.h"

#include <dwarf.h>

/* At most this many rows of the line table are searched for a line of the body. */
constexpr size_t MAX_SEARCHED_ROW_COUNT = 32;

bool is_gcc_unit(struct unit *unit)
{
    Dwarf_Attribute attribute;
    const char *producer =
        dwarf_formstring(dwarf_attr_integrate(&unit->die, DW_AT_producer, &attribute));
    return producer && has_prefix(producer, "GNU ");
}

static struct line get_first_line(struct unit *unit, const struct function *function)
{
    Dwarf_Die die = function->die;
    struct line line = {.file = dwarf_decl_file(&die)};
    if (is_outlined_body(function) || dwarf_decl_line(&die, &line.number) != 0)
        return get_line(unit, function->entry);
    return line;
}

/* Where an inlined copy begins, the line table also has rows of the enclosing functions. Returns
 * the function at `address` that begins closest above `line`. */
static const struct function *find_line_function(struct unit *unit, Dwarf_Addr address,
                                                 struct line line)
{
    const struct function *best = nullptr;
    int best_number = 0;
    for (const struct function *function = find_function_by_address(unit, address, true); function;
         function = find_outer_function(unit, function, address)) {
        struct line first = get_first_line(unit, function);
        if (first.number > best_number && first.number <= line.number &&
            !compare_strings(first.file, line.file)) {
            best = function;
            best_number = first.number;
        }
    }
    return best;
}

/* Returns the last directive above the line of `address` in its function, or else above the call
 * in each function into which that one was inlined. */
static struct located_directive find_enclosing_directive(struct unit *unit, Dwarf_Addr address,
                                                         struct line line)
{
    for (const struct function *function = find_line_function(unit, address, line);
         function && line.file; function = find_outer_function(unit, function, address)) {
        char *path = get_absolute_path(unit, line.file);
        struct directive directive =
            find_last_directive(path, get_first_line(unit, function).number, line.number);
        free(path);
        if (directive.line)
            return (struct located_directive){directive, line.file, function};
        line = get_call_line(unit, function);
    }
    return (struct located_directive){};
}

/* Searches the line table from `address`, in the direction of `step`, within its function. Skips
 * directives other than `expected`, unless that is CONSTRUCT_BARRIER. */
static struct located_directive search_rows(struct unit *unit, Dwarf_Addr address, int step,
                                            enum construct expected)
{
    const struct function *function = find_function_by_address(unit, address, false);
    size_t index = count_rows_before(unit, address) - (step < 0);
    for (size_t i = 0; function && i < MAX_SEARCHED_ROW_COUNT; i++, index += (size_t)step) {
        Dwarf_Addr row_address;
        struct line line = read_line_row(unit, index, &row_address);
        if (!contains_address(function, row_address))
            break;
        if (!line.is_statement)
            continue;
        struct located_directive found = find_enclosing_directive(unit, row_address, line);
        if (found.directive.line &&
            (expected == CONSTRUCT_BARRIER || found.directive.construct == expected))
            return found;
    }
    return (struct located_directive){};
}

/* Without machine code: the call has the line of the loop statement, or of the preceding code. */
static struct located_directive find_directive_near_call(struct unit *unit, Dwarf_Addr address,
                                                         enum construct construct)
{
    struct line line = get_line(unit, address - 1);
    if (!line.file)
        return (struct located_directive){};
    char *path = get_absolute_path(unit, line.file);
    struct directive directive =
        find_next_directive(path, line.number - (construct == CONSTRUCT_LOOP), construct);
    free(path);
    return (struct located_directive){directive, line.file,
                                      find_function_by_address(unit, address - 1, true)};
}

struct located_directive find_work_directive(struct unit *unit, Elf *code, Dwarf_Addr address,
                                             enum construct construct)
{
    struct located_directive found = {};
    Dwarf_Addr body = construct == CONSTRUCT_SECTIONS ? 0 : find_branch_if_true(code, address);
    if (body)
        found = search_rows(unit, body, 1, construct);
    if (!found.directive.line)
        found = find_directive_near_call(unit, address, construct);
    /* Without the source file, use the body's first line. */
    if (!found.directive.line && body) {
        struct line line = read_line_row(unit, count_rows_before(unit, body), &body);
        found = (struct located_directive){
            {.line = line.file ? line.number : 0, .construct = CONSTRUCT_COUNT},
            line.file,
            find_function_by_address(unit, body, true)};
    }
    return found;
}

static struct located_directive select_static_loop(struct located_directive found)
{
    const struct directive *directive = &found.directive;
    bool is_loop =
        directive->construct == CONSTRUCT_LOOP || directive->construct == CONSTRUCT_WORKSHARE;
    return is_loop && !directive->has_nowait && !directive->is_combined
               ? found
               : (struct located_directive){};
}

struct located_directive find_loop_before_barrier(struct unit *unit, Dwarf_Addr address)
{
    /* The call of an explicit barrier has its directive's line. */
    struct line line = get_line(unit, address - 1);
    struct directive own = find_enclosing_directive(unit, address - 1, line).directive;
    if (own.construct == CONSTRUCT_BARRIER && own.line == line.number)
        return (struct located_directive){};
    return select_static_loop(search_rows(unit, address, -1, CONSTRUCT_BARRIER));
}

struct located_directive find_last_loop(struct unit *unit, const struct function *body)
{
    struct line first = get_line(unit, body->entry);
    struct line last = first;
    Dwarf_Addr address = body->entry;
    for (size_t index = count_rows_before(unit, body->entry);; index++) {
        Dwarf_Addr row_address;
        struct line line = read_line_row(unit, index, &row_address);
        if (!contains_address(body, row_address))
            break;
        if (line.file && line.number > last.number && !compare_strings(line.file, first.file) &&
            find_line_function(unit, row_address, line) == body) {
            last = line;
            address = row_address;
        }
    }
    return select_static_loop(find_enclosing_directive(unit, address, last));
}

/* Indexes a compilation unit's DWARF. libdw's lookups miss Clang's units, which have no
 * .debug_aranges, and GCC's outlined bodies, whose entries are nested in a function that does not
 * contain their addresses. */
#include "profile/unit.h"

#include "support.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

size_t get_source_name_length(const char *name)
{
    size_t length = strlen(name);
    static const char *const suffixes[] = {"._omp_", ".omp_", "..omp_"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix && (size_t)(suffix - name) < length)
            length = (size_t)(suffix - name);
    }
    return length;
}

static void add_call(struct unit *unit, Dwarf_Die *die)
{
    struct call call = {.die = *die};
    Dwarf_Attribute attribute;
    if (dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &attribute), &call.return_address) &&
        dwarf_lowpc(die, &call.return_address))
        return;
    unit->calls = grow_array(unit->calls, unit->call_count, sizeof call);
    unit->calls[unit->call_count++] = call;
}

/* Returns the `owner` for the entries nested in this function. */
static const char *add_function(struct unit *unit, Dwarf_Die *die, const char *owner)
{
    struct function function = {.die = *die, .name = dwarf_diename(die), .owner = owner};
    Dwarf_Attribute attribute;
    if (!function.name)
        function.name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!function.name)
        function.name = "";
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        function.entry = function.high ? function.entry : start;
        function.low = function.high && function.low < start ? function.low : start;
        function.high = end > function.high ? end : function.high;
    }
    if (function.high) {
        if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
            function.entry = 0;
        unit->functions = grow_array(unit->functions, unit->function_count, sizeof function);
        unit->functions[unit->function_count++] = function;
    }
    return function.name[get_source_name_length(function.name)] ? owner : function.name;
}

// NOLINTNEXTLINE(misc-no-recursion): the nesting of source scopes bounds the depth
static void index_children(struct unit *unit, Dwarf_Die *parent, const char *owner)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_call(unit, &die);
        else if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            index_children(unit, &die, add_function(unit, &die, owner));
        else
            index_children(unit, &die, owner);
    }
}

void free_unit(struct unit *unit)
{
    free(unit->functions);
    free(unit->calls);
}

bool load_unit(struct unit *unit, Dwarf *dwarf, Dwarf_Addr address)
{
    if (unit->die.addr && dwarf_haspc(&unit->die, address) > 0)
        return true;
    Dwarf_CU *next = nullptr;
    Dwarf_Die die;
    Dwarf_Die split;
    uint8_t type;
    while (dwarf_get_units(dwarf, next, &next, nullptr, &type, &die, &split) == 0) {
        if (dwarf_haspc(&die, address) > 0) {
            struct unit new_unit = {.die = die};
            index_children(&new_unit, type == DW_UT_skeleton && split.addr ? &split : &die,
                           nullptr);
            free_unit(unit);
            *unit = new_unit;
            return true;
        }
    }
    return false;
}

bool contains_address(const struct function *function, Dwarf_Addr address)
{
    Dwarf_Die die = function->die;
    return address >= function->low && address < function->high && dwarf_haspc(&die, address) > 0;
}

const struct function *find_outer_function(const struct unit *unit, const struct function *function,
                                           Dwarf_Addr address)
{
    for (size_t i = function->entry ? 0 : (size_t)(function - unit->functions); i-- > 0;)
        if (contains_address(&unit->functions[i], address))
            return &unit->functions[i];
    return nullptr;
}

struct line get_call_line(struct unit *unit, const struct function *function)
{
    Dwarf_Die die = function->die;
    Dwarf_Attribute attribute;
    Dwarf_Word file_index;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(&die, DW_AT_call_file, &attribute), &file_index) ||
        dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &number) ||
        dwarf_getsrcfiles(&unit->die, &files, nullptr))
        return (struct line){};
    return (struct line){dwarf_filesrc(files, file_index, nullptr, nullptr), (int)number, true};
}

char *get_absolute_path(struct unit *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *base = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    bool relative = file[0] != '/' && base && base[0] == '/';
    char *path = relative ? format_string("%s/%s", base, file) : format_string("%s", file);
    char *canonical_path =
        strstr(path, "/./") || strstr(path, "/../") ? realpath(path, nullptr) : nullptr;
    if (!canonical_path)
        return path;
    free(path);
    return canonical_path;
}

const struct function *find_function_by_address(const struct unit *unit, Dwarf_Addr address,
                                                bool inlined)
{
    for (size_t i = unit->function_count; i-- > 0;) {
        struct function *function = &unit->functions[i];
        if ((inlined || function->entry) && contains_address(function, address))
            return function;
    }
    return nullptr;
}

const struct call *find_call(const struct unit *unit, Dwarf_Addr address)
{
    for (size_t i = 0; i < unit->call_count; i++)
        if (unit->calls[i].return_address == address)
            return &unit->calls[i];
    return nullptr;
}

static Dwarf_Line *find_row(struct unit *unit, size_t index, Dwarf_Addr *address)
{
    Dwarf_Lines *rows;
    size_t count;
    Dwarf_Line *row =
        dwarf_getsrclines(&unit->die, &rows, &count) == 0 ? dwarf_onesrcline(rows, index) : nullptr;
    *address = 0;
    dwarf_lineaddr(row, address);
    return row;
}

struct line read_line_row(struct unit *unit, size_t index, Dwarf_Addr *address)
{
    Dwarf_Line *row = find_row(unit, index, address);
    struct line line = {};
    bool ends_sequence = true;
    dwarf_lineendsequence(row, &ends_sequence);
    dwarf_linebeginstatement(row, &line.is_statement);
    if (!ends_sequence && dwarf_lineno(row, &line.number) == 0 && line.number > 0)
        line.file = dwarf_linesrc(row, nullptr, nullptr);
    return line;
}

size_t count_rows_before(struct unit *unit, Dwarf_Addr address)
{
    Dwarf_Lines *rows;
    size_t end;
    size_t count = 0;
    if (dwarf_getsrclines(&unit->die, &rows, &end) != 0)
        return 0;
    while (count < end) {
        size_t middle = count + (end - count) / 2;
        Dwarf_Addr row_address;
        find_row(unit, middle, &row_address);
        if (row_address < address)
            count = middle + 1;
        else
            end = middle;
    }
    return count;
}

struct line get_line(struct unit *unit, Dwarf_Addr address)
{
    struct line line = {};
    Dwarf_Addr row_address;
    size_t upper_bound = count_rows_before(unit, address + 1);
    /* A function's entry address has several rows. One may belong to the preceding function. */
    const struct function *function = find_function_by_address(unit, address, false);
    bool is_entry = function && function->entry == address;
    for (size_t i = upper_bound; is_entry && i-- > 0;) {
        struct line candidate = read_line_row(unit, i, &row_address);
        if (row_address != address)
            break;
        if (candidate.is_statement && candidate.file)
            line = candidate;
    }
    /* Clang assigns line 0 to merged code: use the nearest preceding line. */
    while (!line.file && upper_bound-- > 0)
        line = read_line_row(unit, upper_bound, &row_address);
    return line;
}

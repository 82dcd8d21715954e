#include "profile/source.h"

#include "profile/unit.h"
#include "runtime-name.h"
#include "support.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The module is reported at its link-time addresses. Only the separate debug file of a prelinked
 * module could have a nonzero bias, so the bias is ignored. */
struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *code;
    Dwarf *dwarf; /* nullptr until it is needed, or without debug information */
    struct unit unit;
};

/* Frees `path`. */
static bool check_and_free_path(char *path)
{
    bool found = access(path, R_OK) == 0;
    free(path);
    return found;
}

/* After a failed search, libdw loads the debuginfod client and about 30 libraries, even if no
 * server is configured. That takes longer than profiling a short program, so search only if a
 * candidate exists. */
int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word checksum, char **found)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    bool may_succeed = (servers && *servers) ||
                       (path && check_and_free_path(format_string("/usr/lib/debug%s.debug", path)));
    if (link && path) {
        int length = (int)(get_base_name(path) - path);
        may_succeed |=
            *link == '/' || check_and_free_path(format_string("%.*s%s", length, path, link)) ||
            check_and_free_path(format_string("%.*s.debug/%s", length, path, link)) ||
            check_and_free_path(format_string("/usr/lib/debug%.*s%s", length, path, link));
    }
    const unsigned char *id;
    GElf_Addr id_address;
    int id_length = dwfl_module_build_id(module, &id, &id_address);
    char digits[128] = "";
    for (int i = 0; i < id_length && 2 * i + 2 < (int)sizeof digits; i++)
        snprintf(digits + 2 * i, sizeof "ff", "%02x", id[i]);
    may_succeed |= check_and_free_path(
        format_string("/usr/lib/debug/.build-id/%.2s/%s.debug", digits, digits + 2));
    if (!may_succeed)
        return -1;
    return dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum, found);
}

struct symbols *open_symbols(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = find_debug_file};
    struct symbols *symbols = check_allocation(calloc(1, sizeof *symbols));
    symbols->session = check_allocation(dwfl_begin(&callbacks));
    symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
    dwfl_report_end(symbols->session, nullptr, nullptr);
    if (!symbols->module) {
        close_symbols(symbols);
        return nullptr;
    }
    Dwarf_Addr bias;
    symbols->code = dwfl_module_getelf(symbols->module, &bias);
    return symbols;
}

static bool has_debug_section(Elf *code)
{
    size_t names_index;
    GElf_Shdr header;
    if (elf_getshdrstrndx(code, &names_index) != 0)
        return false;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(code, section));)
        if (gelf_getshdr(section, &header) &&
            !compare_strings(elf_strptr(code, names_index, header.sh_name), ".debug_info"))
            return true;
    return false;
}

/* Loads the unit that contains `address`. Returns false if there is none. */
static bool select_unit(struct symbols *symbols, Dwarf_Addr address, bool may_load_debug_file)
{
    Dwarf_Addr bias;
    if (!symbols->dwarf && (may_load_debug_file || has_debug_section(symbols->code)))
        symbols->dwarf = dwfl_module_getdwarf(symbols->module, &bias);
    return symbols->dwarf && load_unit(&symbols->unit, symbols->dwarf, address);
}

void close_symbols(struct symbols *symbols)
{
    if (!symbols)
        return;
    free_unit(&symbols->unit);
    dwfl_end(symbols->session);
    free(symbols);
}

void free_source(struct source *source)
{
    free(source->file);
    free(source->function);
    free(source->caller);
}

struct source copy_source(const struct source *source)
{
    struct source copy = *source;
    copy.file = copy_string(source->file);
    copy.function = copy_string(source->function);
    copy.caller = copy_string(source->caller);
    return copy;
}

/* Removes the parameter list of a demangled name, which is too long for the table. */
static void remove_parameters(char *name)
{
    char *close = strrchr(name, ')');
    int depth = 0;
    for (char *open = close; open && open > name; open--) {
        depth += (*open == ')') - (*open == '(');
        if (depth == 0) {
            memmove(open, close + 1, strlen(close + 1) + 1);
            return;
        }
    }
}

/* Returns a demangled copy of the first `length` bytes of `name`. libstdc++ is loaded on demand: it
 * is installed wherever a C++ program runs. */
static char *demangle_name(const char *name, size_t length)
{
    char *copy = check_allocation(strndup(name, length));
    void *library = has_prefix(copy, "_Z") ? dlopen("libstdc++.so.6", RTLD_LAZY) : nullptr;
    char *(*demangle)(const char *, char *, size_t *, int *) = nullptr;
    if (library)
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
    char *demangled = demangle ? demangle(copy, nullptr, nullptr, nullptr) : nullptr;
    if (!demangled)
        return copy;
    free(copy);
    remove_parameters(demangled);
    return demangled;
}

/* Returns the last source function declared at or before `line`. Clang does not record which
 * function a task's body was outlined from. */
static const char *find_preceding_function(const struct unit *unit, struct line line)
{
    const char *best = nullptr;
    int best_line = 0;
    for (size_t i = 0; i < unit->function_count; i++) {
        struct function *function = &unit->functions[i];
        int declaration_line;
        if (*function->name && !function->name[get_source_name_length(function->name)] &&
            dwarf_decl_line(&function->die, &declaration_line) == 0 &&
            declaration_line <= line.number && declaration_line > best_line &&
            !compare_strings(dwarf_decl_file(&function->die), line.file)) {
            best = function->name;
            best_line = declaration_line;
        }
    }
    return best;
}

static char *get_function_name(const struct unit *unit, const struct function *function,
                               struct line line)
{
    const char *name = function ? function->name : "";
    if (function && name[get_source_name_length(name)] && function->owner)
        name = function->owner;
    if (get_source_name_length(name) == 0)
        name = find_preceding_function(unit, line);
    return name ? demangle_name(name, get_source_name_length(name)) : nullptr;
}

/* Returns the address of the function `name` or of its only clone (name.constprop.0), else 0. */
static Dwarf_Addr find_function_address(Dwfl_Module *module, const char *name)
{
    Dwarf_Addr found = 0;
    int match_count = 0;
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *symbol_name =
            dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
        if (!symbol_name || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !has_prefix(symbol_name, name))
            continue;
        const char *suffix = symbol_name + strlen(name);
        if (!*suffix || has_prefix(suffix, ".constprop.") || has_prefix(suffix, ".isra.")) {
            found = address;
            match_count++;
        }
    }
    return match_count == 1 ? found : 0;
}

/* Returns the function that tail-called the runtime, or nullptr if the call that returns to
 * `address` called the runtime directly. */
static const struct function *find_tail_caller(struct symbols *symbols, Dwarf_Addr address)
{
    /* The runtime reports a tail call from an outlined body as the body's entry address plus 1. */
    const struct function *function = find_function_by_address(&symbols->unit, address - 1, false);
    if (function && function->entry == address - 1)
        return function;
    const struct call *call = find_call(&symbols->unit, address);
    const char *name = call ? get_callee_name(call) : nullptr;
    Dwarf_Addr entry =
        name && !is_runtime_function(name) ? find_function_address(symbols->module, name) : 0;
    if (!entry || !load_unit(&symbols->unit, symbols->dwarf, entry))
        return nullptr;
    return find_function_by_address(&symbols->unit, entry, false);
}

static bool set_line(struct source *source, struct unit *unit, const struct function *function,
                     struct line line)
{
    if (!line.file)
        return false;
    source->file = get_absolute_path(unit, line.file);
    source->line = line.number;
    source->function = get_function_name(unit, function, line);
    return true;
}

static bool set_address_line(struct source *source, struct unit *unit, Dwarf_Addr address)
{
    const struct function *function = find_function_by_address(unit, address, false);
    if (!function || function->entry != address)
        function = find_function_by_address(unit, address, true);
    return set_line(source, unit, function, get_line(unit, address));
}

static struct located_directive find_directive(struct symbols *symbols, Dwarf_Addr address,
                                               enum construct construct,
                                               const struct function *body)
{
    struct unit *unit = &symbols->unit;
    if (!is_gcc_unit(unit))
        return (struct located_directive){};
    if (construct == CONSTRUCT_LOOP || construct == CONSTRUCT_SINGLE ||
        construct == CONSTRUCT_SECTIONS)
        return find_work_directive(unit, symbols->code, address, construct);
    if (construct == CONSTRUCT_BARRIER)
        return find_loop_before_barrier(unit, address);
    return construct == CONSTRUCT_JOIN && body ? find_last_loop(unit, body)
                                               : (struct located_directive){};
}

static bool find_line(struct symbols *symbols, Dwarf_Addr address, enum construct construct,
                      struct source *source)
{
    struct unit *unit = &symbols->unit;
    if (!select_unit(symbols, address - 1, true))
        return false;
    const struct function *tail_caller = find_tail_caller(symbols, address);
    if (tail_caller)
        address = get_tail_call_end(unit, symbols->code, tail_caller);
    if (!select_unit(symbols, address - 1, true))
        return false;
    bool has_body = construct == CONSTRUCT_PARALLEL || construct == CONSTRUCT_TEAMS ||
                    construct == CONSTRUCT_TASK || construct == CONSTRUCT_KERNEL ||
                    construct == CONSTRUCT_JOIN;
    const struct function *body =
        has_body ? find_outlined_body(unit, symbols->code, address) : nullptr;
    struct located_directive found = find_directive(symbols, address, construct, body);
    if (!found.directive.line)
        return set_address_line(source, unit, body ? body->entry : address - 1);
    source->has_nowait = found.directive.has_nowait;
    source->is_barrier_implied = found.directive.construct != CONSTRUCT_COUNT &&
                                 !found.directive.has_nowait && !found.directive.is_combined;
    return set_line(source, unit, found.function,
                    (struct line){found.file, found.directive.line, true});
}

static struct source find_symbol(struct symbols *symbols, uint64_t return_address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(symbols->module, return_address - 1, &offset, &symbol,
                                            nullptr, nullptr, nullptr);
    if (!name || offset >= symbol.st_size)
        return (struct source){};
    return (struct source){.function = demangle_name(name, strlen(name)),
                           .function_offset = offset + 1};
}

struct source find_source(struct symbols *symbols, uint64_t return_address,
                          enum construct construct)
{
    struct source source = {};
    return find_line(symbols, return_address, construct, &source)
               ? source
               : find_symbol(symbols, return_address);
}

/* Compares names without their return types, scopes and template arguments, which a demangled
 * symbol has and a DWARF name may lack. */
static bool is_same_function(const char *first, const char *second)
{
    size_t first_end = strcspn(first, "<");
    size_t second_end = strcspn(second, "<");
    while (first_end && second_end && first[first_end - 1] == second[second_end - 1] &&
           !strchr(": ", first[first_end - 1])) {
        first_end--;
        second_end--;
    }
    return (!first_end || strchr(": ", first[first_end - 1])) &&
           (!second_end || strchr(": ", second[second_end - 1]));
}

char *find_caller_name(struct symbols *symbols, uint64_t return_address, const char *callee)
{
    struct unit *unit = &symbols->unit;
    Dwarf_Addr address = return_address - 1;
    if (!select_unit(symbols, address, false))
        return callee ? nullptr : find_symbol(symbols, return_address).function;
    for (const struct function *function = find_function_by_address(unit, address, true); function;
         function = find_outer_function(unit, function, address)) {
        char *name = get_function_name(unit, function, get_line(unit, address));
        if (name && (!callee || !is_same_function(name, callee)))
            return name;
        free(name);
    }
    return nullptr;
}

uint64_t get_offset_address(struct symbols *symbols, uint64_t file_offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(symbols->code, i, &segment); i++)
        if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
            return file_offset - segment.p_offset + segment.p_vaddr;
    return 0;
}

void find_symbol_names(struct symbols *symbols, const uint64_t *addresses, size_t count,
                       char **names)
{
    for (int index = dwfl_module_getsymtab(symbols->module); --index > 0;) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(symbols->module, index, &symbol, &start, nullptr,
                                                   nullptr, nullptr);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        size_t first = 0;
        for (size_t end = count; first < end;) {
            size_t middle = first + (end - first) / 2;
            if (addresses[middle] < start)
                first = middle + 1;
            else
                end = middle;
        }
        for (size_t i = first; i < count && addresses[i] - start < symbol.st_size; i++)
            if (!names[i])
                names[i] = demangle_name(name, strcspn(name, "@"));
    }
}

struct source find_sample_source(struct symbols *symbols, uint64_t address)
{
    struct source source = {};
    if (select_unit(symbols, address, false))
        set_address_line(&source, &symbols->unit, address);
    return source;
}

/* Finds the program's frame on a thread's stack, and its source line. */
#include "profile/profile.h"
#include "runtime-name.h"
#include "status/snapshot.h"
#include "support.h"

enum frame_kind : uint8_t { FRAME_PROGRAM, FRAME_RUNTIME, FRAME_SYSTEM };

static enum frame_kind classify_module(Dwfl_Module *module)
{
    static const char *const system_prefixes[] = {"libc.so", "libc-",   "libpthread",
                                                  "ld-",     "[vdso",   "linux-vdso",
                                                  "libtsan", "libasan", "tutti-"};
    const char *name = module ? get_base_name(get_module_name(module)) : nullptr;
    for (size_t i = 0; name && i < sizeof system_prefixes / sizeof *system_prefixes; i++)
        if (has_prefix(name, system_prefixes[i]))
            return FRAME_SYSTEM;
    return !name ? FRAME_SYSTEM : is_runtime_name(name) ? FRAME_RUNTIME : FRAME_PROGRAM;
}

/* The result's `module` belongs to the session. The last module stays open, as threads share it. */
static struct row locate_call(target_t *target, Dwarf_Addr return_address, enum construct construct)
{
    static Dwfl_Module *open_module;
    static struct symbols *symbols;
    Dwfl_Module *module = dwfl_addrmodule(target->session, return_address - 1);
    Dwarf_Addr bias = 0;
    if (!module || !dwfl_module_getelf(module, &bias))
        return (struct row){};
    struct row row = {
        .module = (char *)(uintptr_t)get_module_name(module), // NOLINT(performance-no-int-to-ptr)
        .offset = return_address - bias};
    if (module != open_module) {
        close_symbols(symbols);
        symbols = open_symbols(row.module);
        open_module = module;
    }
    if (symbols)
        row.source = find_source(symbols, row.offset, construct);
    return row;
}

static char *describe_and_free(struct row row)
{
    char *text = describe_location(&row);
    free_source(&row.source);
    return text;
}

char *describe_call(target_t *target, Dwarf_Addr return_address)
{
    return describe_and_free(locate_call(target, return_address, CONSTRUCT_COUNT));
}

/* Returns the state that the name of a runtime function implies, or ompt_state_overhead. */
static ompt_state_t get_function_state(const char *name)
{
    static const struct {
        const char *part;
        ompt_state_t state;
    } mappings[] = {{"barrier", ompt_state_wait_barrier},
                    {"loop_end", ompt_state_wait_barrier},
                    {"sections_end", ompt_state_wait_barrier},
                    {"copy", ompt_state_wait_barrier},
                    {"reduc", ompt_state_wait_barrier},
                    {"taskwait", ompt_state_wait_taskwait},
                    {"taskgroup", ompt_state_wait_taskgroup},
                    {"taskloop", ompt_state_wait_taskgroup},
                    {"kmp_task_wait", ompt_state_wait_taskwait},
                    {"ordered", ompt_state_wait_ordered},
                    {"doacross", ompt_state_wait_ordered},
                    {"_lock", ompt_state_wait_lock},
                    {"join", ompt_state_wait_barrier_implicit_parallel},
                    {"parallel", ompt_state_wait_barrier_implicit_parallel},
                    {"fork_call", ompt_state_wait_barrier_implicit_parallel}};
    for (size_t i = 0; name && i < sizeof mappings / sizeof *mappings; i++)
        if (strstr(name, mappings[i].part))
            return mappings[i].state;
    return ompt_state_overhead;
}

char *locate_thread(target_t *target, struct thread_status *thread, bool is_in_region)
{
    ompt_state_t state = is_in_region ? ompt_state_work_parallel : ompt_state_work_serial;
    bool is_in_runtime = false;
    size_t index = 0;
    for (; index < thread->frame_count; index++) {
        Dwfl_Module *module = dwfl_addrmodule(target->session, thread->frames[index] - 1);
        enum frame_kind kind = classify_module(module);
        if (kind == FRAME_PROGRAM)
            break;
        if (kind == FRAME_SYSTEM)
            continue;
        /* The outermost function that implies a state decides, since a barrier may be inside any.
         */
        ompt_state_t implied =
            get_function_state(dwfl_module_addrname(module, thread->frames[index] - 1));
        if (!is_in_runtime || implied != ompt_state_overhead)
            state = implied;
        is_in_runtime = true;
    }
    bool has_program_frame = index < thread->frame_count;
    if (thread->is_openmp_thread && thread->state == ompt_state_undefined)
        thread->state = has_program_frame || !is_in_runtime || state != ompt_state_overhead
                            ? state
                            : ompt_state_wait_barrier_implicit_parallel;
    if (!has_program_frame)
        return nullptr;
    enum construct construct = CONSTRUCT_COUNT;
    if (state == ompt_state_wait_barrier_implicit_parallel || state == ompt_state_wait_barrier)
        construct = state == ompt_state_wait_barrier ? CONSTRUCT_BARRIER : CONSTRUCT_PARALLEL;
    struct row innermost = locate_call(target, thread->frames[index], construct);
    /* In a library without debug information, prefer the nearest caller that has a line. */
    while (!innermost.source.file && ++index < thread->frame_count &&
           classify_module(dwfl_addrmodule(target->session, thread->frames[index] - 1)) ==
               FRAME_PROGRAM) {
        struct row caller = locate_call(target, thread->frames[index], CONSTRUCT_COUNT);
        if (caller.source.file) {
            free_source(&innermost.source);
            return describe_and_free(caller);
        }
        free_source(&caller.source);
    }
    return describe_and_free(innermost);
}

#include "status/target.h"

#include "profile/source.h"
#include "runtime-name.h"
#include "support.h"

#include <dirent.h>
#include <gelf.h>
#include <sys/wait.h>

#ifdef __linux__
#include <sys/ptrace.h>

static bool is_traced(const target_t *target, pid_t id)
{
    for (size_t i = 0; i < target->traced_thread_count; i++)
        if (target->traced_threads[i].id == id)
            return true;
    return false;
}

/* Returns 0 or an errno value. Unlike PTRACE_ATTACH, this sends no signal. */
static int stop_thread(target_t *target, pid_t id)
{
    int status;
    if (ptrace(PTRACE_SEIZE, id, nullptr, nullptr) != 0 ||
        ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr) != 0 || waitpid(id, &status, __WALL) < 0)
        return errno;
    if (!WIFSTOPPED(status))
        return ESRCH;
    bool is_event = status >> 16 != 0;
    target->traced_threads = grow_array(target->traced_threads, target->traced_thread_count,
                                        sizeof *target->traced_threads);
    target->traced_threads[target->traced_thread_count++] =
        (struct traced_thread){id, is_event ? 0 : WSTOPSIG(status)};
    return 0;
}

/* Repeats until no thread is new, because a running thread may create another. */
static void stop_process(target_t *target, pid_t process)
{
    char *path = format_string("/proc/%ld/task", (long)process);
    int error = ESRCH;
    size_t previous_count;
    do {
        previous_count = target->traced_thread_count;
        DIR *listing = opendir(path);
        for (const struct dirent *entry; listing && (entry = readdir(listing));) {
            pid_t id = (pid_t)strtol(entry->d_name, nullptr, 10);
            if (id > 0 && !is_traced(target, id))
                error = stop_thread(target, id);
        }
        if (listing)
            closedir(listing);
    } while (target->traced_thread_count > previous_count);
    free(path);
    if (target->traced_thread_count == 0)
        exit_with_error(
            "cannot attach to process %ld: %s%s", (long)process, strerror(error),
            error == EPERM
                ? "; it may be under a debugger, or kernel.yama.ptrace_scope may require sudo"
                : "");
}

void resume_target(target_t *target)
{
    while (target->traced_thread_count) {
        struct traced_thread thread = target->traced_threads[--target->traced_thread_count];
        ptrace(PTRACE_DETACH, thread.id, nullptr,
               (void *)(intptr_t)thread.pending_signal); // NOLINT(performance-no-int-to-ptr)
    }
}

#else

static void stop_process(target_t *, pid_t)
{
    exit_with_error("status requires Linux");
}

void resume_target(target_t *)
{
}

#endif

const char *get_module_name(Dwfl_Module *module)
{
    Dwarf_Addr bias;
    const char *file = nullptr;
    dwfl_module_getelf(module, &bias);
    const char *name =
        dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, &file, nullptr);
    return file ? file : name;
}

static ompd_rc_t allocate_memory(ompd_size_t size, void **memory)
{
    *memory = check_allocation(malloc(size));
    return ompd_rc_ok;
}

static ompd_rc_t free_memory(void *memory)
{
    free(memory);
    return ompd_rc_ok;
}

static ompd_rc_t get_type_sizes(target_t *target, ompd_device_type_sizes_t *sizes)
{
    *sizes = (ompd_device_type_sizes_t){1, 2, 4, target->pointer_size, 8, target->pointer_size};
    return ompd_rc_ok;
}

struct symbol_search {
    target_t *target;
    const char *name;
    bool is_runtime_only;
    ompd_address_t *result;
};

static int search_module(Dwfl_Module *module, void **, const char *, Dwarf_Addr, void *argument)
{
    const struct symbol_search *search = argument;
    if (search->is_runtime_only && !is_runtime_name(get_module_name(module)))
        return DWARF_CB_OK;
    for (int index = dwfl_module_getsymtab(module); --index > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
        if (name && symbol.st_shndx != SHN_UNDEF && has_prefix(name, search->name)) {
            *search->result = (ompd_address_t){ompd_segment_none, address};
            return DWARF_CB_ABORT;
        }
    }
    return DWARF_CB_OK;
}

/* The runtime may be linked statically, or renamed. */
static ompd_rc_t find_symbol(target_t *target, ompd_thread_context_t *, const char *name,
                             ompd_address_t *result, const char *)
{
    bool is_found = dwfl_getmodules(target->session, search_module,
                                    &(struct symbol_search){target, name, true, result}, 0) > 0 ||
                    dwfl_getmodules(target->session, search_module,
                                    &(struct symbol_search){target, name, false, result}, 0) > 0;
    return is_found ? ompd_rc_ok : ompd_rc_error;
}

static ompd_rc_t read_memory(target_t *target, ompd_thread_context_t *,
                             const ompd_address_t *address, ompd_size_t size, void *buffer)
{
    off_t position = target->core ? -1 : (off_t)address->address;
    GElf_Phdr segment;
    for (int i = 0; target->core && position < 0 && gelf_getphdr(target->core, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address->address - segment.p_vaddr < segment.p_filesz)
            position = (off_t)(segment.p_offset + (address->address - segment.p_vaddr));
    return pread(target->file, buffer, size, position) == (ssize_t)size ? ompd_rc_ok
                                                                        : ompd_rc_device_read_error;
}

/* The target has the byte order of the command. */
static ompd_rc_t copy_units(target_t *, const void *input, ompd_size_t unit_size, ompd_size_t count,
                            void *output)
{
    memmove(output, input, unit_size * count);
    return ompd_rc_ok;
}

static void open_process(target_t *target, pid_t process)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_debug_file};
    stop_process(target, process);
    char *path = format_string("/proc/%ld/mem", (long)process);
    target->file = open(path, O_RDONLY | O_CLOEXEC);
    target->session = check_allocation(dwfl_begin(&callbacks));
    if (target->file < 0 || dwfl_linux_proc_report(target->session, process) != 0 ||
        dwfl_report_end(target->session, nullptr, nullptr) != 0 ||
        dwfl_linux_proc_attach(target->session, process, true) != 0)
        exit_with_error("cannot read %s or its mappings", path);
    target->pointer_size = sizeof(void *);
    free(path);
}

static void open_core(target_t *target, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = find_debug_file};
    target->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (target->file < 0)
        exit_with_error("cannot read %s: %s", path, strerror(errno));
    elf_version(EV_CURRENT);
    target->core = elf_begin(target->file, ELF_C_READ_MMAP, nullptr);
    GElf_Ehdr header;
    if (!gelf_getehdr(target->core, &header) || header.e_type != ET_CORE)
        exit_with_error("%s is neither a process ID nor a core file", path);
    target->session = check_allocation(dwfl_begin(&callbacks));
    if (dwfl_core_file_report(target->session, target->core, nullptr) < 0 ||
        dwfl_report_end(target->session, nullptr, nullptr) != 0 ||
        dwfl_core_file_attach(target->session, target->core) < 0)
        exit_with_error("cannot read the core file %s: %s", path, dwfl_errmsg(-1));
    target->pointer_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

void open_target(target_t *target, const char *operand)
{
    static const ompd_callbacks_t callbacks = {.alloc_memory = allocate_memory,
                                               .free_memory = free_memory,
                                               .sizeof_type = get_type_sizes,
                                               .symbol_addr_lookup = find_symbol,
                                               .read_memory = read_memory,
                                               .device_to_host = copy_units};
    char *end;
    long process = strtol(operand, &end, 10);
    if (process > 0 && process <= INT_MAX && !end[strspn(end, " \t\r\n")])
        open_process(target, (pid_t)process);
    else
        open_core(target, operand);
    ompd_word_t version;
    ompd_get_api_version(&version);
    ompd_initialize(version, &callbacks);
    if (ompd_process_initialize(target, &target->space) == ompd_rc_ok)
        return;
    resume_target(target);
    exit_with_error("%s has not loaded this version of Tutti%s: start the program with tutti run",
                    operand, target->core ? ", or the library has changed since" : "");
}

void close_target(target_t *target)
{
    ompd_rel_address_space_handle(target->space);
    ompd_finalize();
    dwfl_end(target->session);
    elf_end(target->core);
    close(target->file);
    free(target->traced_threads);
}

/* Lookup in the executable's full symbol table on Linux. That table is not loaded, so it is read
 * from the file. */
#include "port/elf.h"

#include "port/file.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Returns nullptr unless the range is inside the file. Parts of the file that the loader ignores
 * may be corrupt. */
static const void *find_range(struct kmp_file_mapping file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset ? (char *)file.bytes + offset
                                                             : nullptr;
}

static const void *find_aligned_range(struct kmp_file_mapping file, uint64_t offset, uint64_t size)
{
    return offset % sizeof(uintptr_t) ? nullptr : find_range(file, offset, size);
}

static uintptr_t find_in_table(struct kmp_file_mapping file, const kmp_elf_section *table,
                               const kmp_elf_section *strings, const char *name)
{
    const kmp_elf_symbol *symbols = find_aligned_range(file, table->sh_offset, table->sh_size);
    size_t size = strlen(name) + 1;
    for (size_t i = 0; symbols && i < table->sh_size / sizeof *symbols; i++) {
        const char *symbol_name = find_range(file, strings->sh_offset + symbols[i].st_name, size);
        if (symbols[i].st_shndx != SHN_UNDEF && symbol_name && memcmp(symbol_name, name, size) == 0)
            return symbols[i].st_value;
    }
    return 0;
}

static bool is_program_file(struct kmp_file_mapping file, const struct dl_phdr_info *program)
{
    const kmp_elf_header *header = find_range(file, 0, sizeof *header);
    size_t segments_size = program->dlpi_phnum * sizeof *program->dlpi_phdr;
    const void *segments = header ? find_range(file, header->e_phoff, segments_size) : nullptr;
    return segments && memcmp(segments, program->dlpi_phdr, segments_size) == 0;
}

static uintptr_t find_in_file(struct kmp_file_mapping file, const char *name)
{
    const kmp_elf_header *header = file.bytes;
    const kmp_elf_section *sections =
        find_aligned_range(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            return find_in_table(file, &sections[i], &sections[sections[i].sh_link], name);
    return 0;
}

/* Avoids dl_iterate_phdr, whose lock may stay held for ever in a forked child. */
static bool locate_program(struct dl_phdr_info *program)
{
    uintptr_t segments = getauxval(AT_PHDR);
    program->dlpi_phdr = (const void *)segments;
    program->dlpi_phnum = (uint16_t)getauxval(AT_PHNUM);
    for (size_t i = 0; segments && i < program->dlpi_phnum; i++) {
        if (program->dlpi_phdr[i].p_type == PT_PHDR) {
            program->dlpi_addr = segments - program->dlpi_phdr[i].p_vaddr;
            return true;
        }
    }
    return false;
}

void *kmp_port_find_unexported_variable(const char *name, const char *import)
{
    KMP_PRESERVE_ERRNO;
    struct dl_phdr_info program = {};
    if (!locate_program(&program) || !kmp_port_has_dynamic_string(&program, import) ||
        kmp_port_has_dynamic_string(&program, name))
        return nullptr;
    /* /proc/self/exe is the loader if that was run explicitly, and AT_EXECFN may be a relative
     * path. */
    const char *paths[] = {"/proc/self/exe", (const char *)getauxval(AT_EXECFN)};
    uintptr_t value = 0;
    bool found_file = false;
    for (size_t i = 0; !found_file && i < KMP_ARRAY_LENGTH(paths) && paths[i]; i++) {
        struct kmp_file_mapping file = kmp_file_map(paths[i]);
        if (file.bytes == MAP_FAILED)
            continue;
        found_file = is_program_file(file, &program);
        if (found_file)
            value = find_in_file(file, name);
        (void)munmap(file.bytes, file.size);
    }
    return value ? (void *)(program.dlpi_addr + value) : nullptr;
}

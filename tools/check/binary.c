#include "check/binary.h"

#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr unsigned VERSION_INDEX_MASK = 0x7fff;

/* A section that contains a table, and the index of its string table. */
struct table {
    Elf *elf;
    Elf_Data *data;
    size_t string_section;
    size_t entry_count; /* valid for version tables only */
};

static struct table find_table(const struct binary *binary, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return (struct table){binary->elf, elf_getdata(section, nullptr), header.sh_link,
                                  header.sh_info};
    return (struct table){};
}

static const char *get_string(const struct table *table, size_t offset)
{
    return elf_strptr(table->elf, table->string_section, offset);
}

bool has_soname_prefix(const struct binary *binary, const char *prefix)
{
    return binary->soname && has_prefix(binary->soname, prefix);
}

const Elf_Data *find_section(const struct binary *binary, const char *name)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(binary->elf, &names) != 0)
        return nullptr;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            compare_strings(elf_strptr(binary->elf, names, header.sh_name), name) == 0)
            return elf_getdata(section, nullptr);
    return nullptr;
}

static bool read_dynamic(struct binary *binary)
{
    struct table table = find_table(binary, SHT_DYNAMIC);
    bool has_runpath = false;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table.data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        binary->has_rpath |= entry.d_tag == DT_RPATH;
        has_runpath |= entry.d_tag == DT_RUNPATH;
        binary->has_audit |= entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT;
        if (entry.d_tag == DT_SONAME)
            binary->soname = get_string(&table, entry.d_un.d_val);
        if (entry.d_tag != DT_NEEDED)
            continue;
        const char *name = get_string(&table, entry.d_un.d_val);
        if (!name)
            return false;
        binary->libraries = grow_array(binary->libraries, binary->library_count, sizeof name);
        binary->libraries[binary->library_count++] = name;
    }
    binary->has_rpath &= !has_runpath;
    return true;
}

static bool add_version(struct binary *binary, struct version version)
{
    if (!version.name || binary->version_count > VERSION_INDEX_MASK)
        return false;
    binary->versions = grow_array(binary->versions, binary->version_count, sizeof version);
    binary->versions[binary->version_count++] = version;
    return true;
}

/* libelf takes offsets as int. An offset above INT_MAX becomes -1, which libelf rejects. */
static int narrow_offset(uint64_t offset)
{
    return offset > INT_MAX ? -1 : (int)offset;
}

static bool read_needed_versions(struct binary *binary)
{
    struct table table = find_table(binary, SHT_GNU_verneed);
    uint64_t offset = 0;
    for (size_t i = 0; i < table.entry_count; i++) {
        GElf_Verneed need;
        if (!gelf_getverneed(table.data, narrow_offset(offset), &need) || need.vn_cnt == 0)
            return false;
        const char *library = get_string(&table, need.vn_file);
        uint64_t aux_offset = offset + need.vn_aux;
        for (size_t j = 0; j < need.vn_cnt; j++) {
            GElf_Vernaux node;
            if (!library || !gelf_getvernaux(table.data, narrow_offset(aux_offset), &node) ||
                !add_version(binary,
                             (struct version){get_string(&table, node.vna_name), library,
                                              node.vna_other, node.vna_flags & VER_FLG_WEAK}))
                return false;
            aux_offset += node.vna_next;
        }
        offset += need.vn_next;
    }
    return true;
}

static bool read_defined_versions(struct binary *binary)
{
    struct table table = find_table(binary, SHT_GNU_verdef);
    uint64_t offset = 0;
    for (size_t i = 0; i < table.entry_count; i++) {
        GElf_Verdef node;
        GElf_Verdaux name;
        if (!gelf_getverdef(table.data, narrow_offset(offset), &node) ||
            !gelf_getverdaux(table.data, narrow_offset(offset + node.vd_aux), &name) ||
            !add_version(binary, (struct version){.name = get_string(&table, name.vda_name),
                                                  .index = node.vd_ndx}))
            return false;
        offset += node.vd_next;
    }
    return true;
}

static const struct version *find_symbol_version(const struct binary *binary, Elf_Data *indexes,
                                                 int symbol)
{
    GElf_Versym index;
    if (!indexes || !gelf_getversym(indexes, symbol, &index) ||
        (index & VERSION_INDEX_MASK) <= VER_NDX_GLOBAL)
        return nullptr;
    for (size_t i = 0; i < binary->version_count; i++)
        if (binary->versions[i].index == (index & VERSION_INDEX_MASK))
            return &binary->versions[i];
    return nullptr;
}

static bool read_symbols(struct binary *binary, GElf_Word type)
{
    struct table table = find_table(binary, type);
    Elf_Data *indexes = type == SHT_DYNSYM ? find_table(binary, SHT_GNU_versym).data : nullptr;
    if (table.elf && !table.data)
        return false;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table.data, i, &entry); i++) {
        struct symbol symbol = {get_string(&table, entry.st_name),
                                find_symbol_version(binary, indexes, i),
                                entry.st_shndx != SHN_UNDEF,
                                GELF_ST_BIND(entry.st_info) == STB_WEAK, type == SHT_DYNSYM};
        if (!symbol.name)
            return false;
        binary->symbols = grow_array(binary->symbols, binary->symbol_count, sizeof symbol);
        binary->symbols[binary->symbol_count++] = symbol;
    }
    return true;
}

static bool is_range_in_file(uint64_t offset, uint64_t length, uint64_t file_size)
{
    return length == 0 || (offset <= file_size && length <= file_size - offset);
}

static bool has_code(const struct binary *binary)
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(binary->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            header.sh_type != SHT_NOBITS)
            return true;
    return find_table(binary, SHT_DYNAMIC).elf != nullptr;
}

static bool has_complete_segments(const struct binary *binary, uint64_t file_size)
{
    GElf_Phdr segment;
    for (int i = 0; i < binary->header.e_phnum; i++)
        if (!gelf_getphdr(binary->elf, i, &segment) ||
            (segment.p_type == PT_LOAD &&
             !is_range_in_file(segment.p_offset, segment.p_filesz, file_size)))
            return false;
    return true;
}

static enum read_status read_elf(struct binary *binary, uint64_t file_size,
                                 const char **error_message)
{
    const GElf_Ehdr *header = gelf_getehdr(binary->elf, &binary->header);
    *error_message = "truncated or damaged ELF file";
    if (!header || !is_range_in_file(header->e_shoff,
                                     (uint64_t)header->e_shnum * header->e_shentsize, file_size))
        return READ_FAILED;
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN) {
        *error_message = "not a linked program or shared library";
        return READ_NOT_LOADABLE;
    }
    if (header->e_shoff == 0) {
        *error_message = "its section headers were removed, so it cannot be checked";
        return READ_FAILED;
    }
    if (!has_code(binary)) {
        *error_message = "contains no code; it may be a separate debug file";
        return READ_NOT_LOADABLE;
    }
    bool is_valid = has_complete_segments(binary, file_size) && read_dynamic(binary) &&
                    read_needed_versions(binary) && read_defined_versions(binary) &&
                    read_symbols(binary, SHT_DYNSYM) && read_symbols(binary, SHT_SYMTAB);
    return is_valid ? READ_OK : READ_FAILED;
}

enum read_status open_binary(struct binary *binary, const char *path, const char **error_message)
{
    *binary = (struct binary){.file = -1};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        *error_message = "not a regular file";
        return READ_NOT_LOADABLE;
    }
    char magic[SELFMAG] = "";
    binary->file = open(path, O_RDONLY | O_CLOEXEC);
    if (binary->file < 0 || fstat(binary->file, &status) != 0 ||
        read(binary->file, magic, sizeof magic) < 0) {
        *error_message = strerror(errno);
        return READ_FAILED;
    }
    if (memcmp(magic, ELFMAG, SELFMAG) != 0) {
        bool is_script = magic[0] == '#' && magic[1] == '!';
        *error_message = is_script ? "a script: check the programs and libraries that it uses"
                                   : "not an ELF program or shared library";
        return READ_NOT_LOADABLE;
    }
    binary->is_privileged = status.st_mode & (S_ISUID | S_ISGID);
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(binary->file, ELF_C_READ_MMAP, nullptr);
    return read_elf(binary, (uint64_t)status.st_size, error_message);
}

void close_binary(struct binary *binary)
{
    free(binary->libraries);
    free(binary->versions);
    free(binary->symbols);
    elf_end(binary->elf);
    if (binary->file >= 0)
        close(binary->file);
}

/* Reads the dependencies, symbols and symbol versions of an ELF file without executing it. */
#ifndef TUTTI_CHECK_BINARY_H
#define TUTTI_CHECK_BINARY_H

#include <gelf.h>
#include <stdint.h>

struct version {
    const char *name;
    const char *library; /* the library that must define it; nullptr if this binary does */
    unsigned index;
    bool weak;
};

struct symbol {
    const char *name;
    const struct version *version; /* nullptr if unversioned */
    bool defined;
    bool weak;
    bool dynamic;
};

struct binary {
    int file;
    Elf *elf;
    GElf_Ehdr header;
    const char *soname;
    const char **libraries;
    size_t library_count;
    bool has_rpath;     /* an effective DT_RPATH, which precedes LD_LIBRARY_PATH */
    bool has_audit;     /* DT_AUDIT or DT_DEPAUDIT */
    bool is_privileged; /* set-user-ID or set-group-ID */
    struct version *versions;
    size_t version_count;
    struct symbol *symbols;
    size_t symbol_count;
};

enum read_status : uint8_t {
    READ_OK,
    READ_NOT_LOADABLE, /* intact, but not an executable or a shared library */
    READ_FAILED,
};

/* Sets `error_message` unless the result is READ_OK. Call close_binary whatever the result. */
enum read_status open_binary(struct binary *binary, const char *path, const char **error_message);
void close_binary(struct binary *binary);

bool has_soname_prefix(const struct binary *binary, const char *prefix);

/* Returns the contents of the section `name`, or nullptr. */
const Elf_Data *find_section(const struct binary *binary, const char *name);

#endif

/* ELF types of the process's class (32 or 64 bits). Private to the port. */
#ifndef KMP_PORT_ELF_H
#define KMP_PORT_ELF_H

#include "port/internal.h"

#include <link.h>

#if UINTPTR_MAX > UINT32_MAX
#define KMP_ELF(type) Elf64_##type
#else
#define KMP_ELF(type) Elf32_##type
#endif

typedef KMP_ELF(Dyn) kmp_elf_dynamic;
typedef KMP_ELF(Sym) kmp_elf_symbol;
typedef KMP_ELF(Ehdr) kmp_elf_header;
typedef KMP_ELF(Shdr) kmp_elf_section;

/* Whether the dynamic string table of `info`, which names its imports and exports, has a string
 * that ends in `name`. */
bool kmp_port_has_dynamic_string(const struct dl_phdr_info *info, const char *name);

#endif

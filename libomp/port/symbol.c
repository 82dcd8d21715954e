/* Queries of the dynamic symbols of loaded objects. dladdr is unsuitable: it waits for any dlopen
 * in progress, whose constructors may be waiting for the caller. */
#include "port/elf.h"

#include <dlfcn.h>
#include <string.h>

/* DT_GNU_HASH, which not every <link.h> defines. */
static constexpr long TAG_GNU_HASH = 0x6ffffef5;

struct object {
    uintptr_t base;
    const kmp_elf_dynamic *entries; /* of the dynamic section; nullptr if there is none */
};

static struct object describe_object(const struct dl_phdr_info *info)
{
    struct object object = {.base = info->dlpi_addr};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            object.entries = (const void *)(object.base + info->dlpi_phdr[i].p_vaddr);
    return object;
}

/* Returns the value of the dynamic section's entry `tag`, or 0. */
static uintptr_t find_dynamic_value(struct object object, long tag)
{
    for (const kmp_elf_dynamic *entry = object.entries; entry && entry->d_tag != DT_NULL; entry++)
        if ((long)entry->d_tag == tag)
            return entry->d_un.d_ptr;
    return 0;
}

static const void *find_dynamic_table(struct object object, long tag)
{
    uintptr_t address = find_dynamic_value(object, tag);
    /* Only some loaders relocate the entries. */
    return (const void *)(address && address < object.base ? object.base + address : address);
}

bool kmp_port_has_dynamic_string(const struct dl_phdr_info *info, const char *name)
{
    struct object object = describe_object(info);
    const char *names = find_dynamic_table(object, DT_STRTAB);
    return names && memmem(names, find_dynamic_value(object, DT_STRSZ), name, strlen(name) + 1);
}

/* Also matches a copy that a wheel-repair tool has renamed, such as libgomp-a34b3233.so.1. */
static bool is_library_name(const char *name, const char *stem)
{
    for (; *stem; name++, stem++)
        if (*name != *stem)
            return false;
    return *name == '.' || *name == '-';
}

struct runtime_requests {
    bool has_gnu, has_llvm;
};

static int record_requests(struct dl_phdr_info *info, size_t /* size */, void *context)
{
    struct runtime_requests *requests = context;
    struct object object = describe_object(info);
    const char *names = find_dynamic_table(object, DT_STRTAB);
    if (!names || !object.entries)
        return 0;
    /* The alias may itself need libomp. */
    if (is_library_name(names + find_dynamic_value(object, DT_SONAME), "libgomp")) {
        requests->has_gnu = true;
        return 0;
    }
    for (const kmp_elf_dynamic *entry = object.entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *name = names + entry->d_un.d_val;
        requests->has_gnu |= is_library_name(name, "libgomp");
        requests->has_llvm |= is_library_name(name, "libomp") || is_library_name(name, "libiomp5");
    }
    return requests->has_llvm;
}

bool kmp_port_needs_only_libgomp(void)
{
    KMP_PRESERVE_ERRNO;
    struct runtime_requests requests = {};
    (void)dl_iterate_phdr(record_requests, &requests);
    return requests.has_gnu && !requests.has_llvm;
}

/* Only the hash table records the symbol count. In a GNU hash table, the last symbol ends the chain
 * that starts at the highest index. */
static size_t count_symbols(struct object object)
{
    const uint32_t *table = find_dynamic_table(object, TAG_GNU_HASH);
    if (!table) {
        table = find_dynamic_table(object, DT_HASH);
        return table ? table[1] : 0;
    }
    uint32_t bucket_count = table[0], first_hashed_index = table[1], filter_word_count = table[2],
             last_index = 0;
    const uint32_t *buckets = table + 4 + filter_word_count * (sizeof(uintptr_t) / sizeof *table);
    for (uint32_t i = 0; i < bucket_count; i++)
        last_index = KMP_MAX(last_index, buckets[i]);
    while (last_index && !(buckets[bucket_count + last_index - first_hashed_index] & 1))
        last_index++;
    return last_index + 1;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/* glibc's _dl_find_object takes no lock. */
static struct object find_object(const void *address)
{
    struct dl_find_object result;
    if (_dl_find_object((void *)address, &result) != 0)
        return (struct object){};
    return (struct object){result.dlfo_link_map->l_addr, result.dlfo_link_map->l_ld};
}

#else

struct object_query {
    uintptr_t address;
    struct object object;
};

static int match_object(struct dl_phdr_info *info, size_t /* size */, void *context)
{
    struct object_query *query = context;
    uintptr_t offset = query->address - info->dlpi_addr;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_LOAD &&
            offset - info->dlpi_phdr[i].p_vaddr < info->dlpi_phdr[i].p_memsz) {
            query->object = describe_object(info);
            return 1;
        }
    }
    return 0;
}

static struct object find_object(const void *address)
{
    struct object_query query = {.address = (uintptr_t)address};
    (void)dl_iterate_phdr(match_object, &query);
    return query.object;
}

#endif

bool kmp_port_is_exported_as(const void *address, const char *name)
{
    KMP_PRESERVE_ERRNO;
    struct object object = find_object(address);
    const kmp_elf_symbol *symbols = find_dynamic_table(object, DT_SYMTAB);
    const char *names = find_dynamic_table(object, DT_STRTAB);
    for (size_t i = symbols && names ? count_symbols(object) : 0; i-- > 0;)
        if (symbols[i].st_value == (uintptr_t)address - object.base &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return true;
    return false;
}

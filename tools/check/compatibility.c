#include "check/compatibility.h"

#include "runtime-name.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static void add_reason(struct check_result *result, enum check_status status, char *reason)
{
    if (status > result->status)
        result->status = status;
    result->reasons = grow_array(result->reasons, result->reason_count, sizeof reason);
    result->reasons[result->reason_count++] = reason;
}

static bool has_symbol(const struct binary *binary, const char *name, bool defined)
{
    for (size_t i = 0; i < binary->symbol_count; i++)
        if (binary->symbols[i].defined == defined && strcmp(binary->symbols[i].name, name) == 0)
            return true;
    return false;
}

static bool is_exported(const struct binary *runtime_binary, const struct symbol *imported)
{
    for (size_t i = 0; i < runtime_binary->symbol_count; i++) {
        const struct symbol *symbol = &runtime_binary->symbols[i];
        if (symbol->dynamic && symbol->defined && strcmp(symbol->name, imported->name) == 0 &&
            (!imported->version || !symbol->version ||
             strcmp(symbol->version->name, imported->version->name) == 0))
            return true;
    }
    return false;
}

static bool has_version_definition(const struct binary *runtime_binary, const char *name)
{
    bool versioned = false;
    for (size_t i = 0; i < runtime_binary->version_count; i++) {
        if (!runtime_binary->versions[i].library &&
            strcmp(runtime_binary->versions[i].name, name) == 0)
            return true;
        versioned |= !runtime_binary->versions[i].library;
    }
    return !versioned; /* a build for musl has no versions, and its loader ignores them */
}

static bool is_runtime_version(const struct version *version)
{
    return version->library && is_runtime_name(version->library);
}

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    while (*prefixes && !has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != nullptr;
}

/* An unversioned symbol does not identify its library. Only compilers emit `compiler_prefixes`. Any
 * library may use `api_prefixes`, so those count only if the binary links to an unversioned
 * runtime. */
static bool is_runtime_symbol(const struct symbol *symbol, bool unversioned_runtime)
{
    static const char *const compiler_prefixes[] = {"GOMP_", "GOACC_", "__kmpc_", nullptr};
    static const char *const api_prefixes[] = {"omp_",  "ompc_", "ompx_", "kmp_",
                                               "kmpc_", "acc_",  nullptr};
    if (symbol->version)
        return is_runtime_version(symbol->version);
    return has_any_prefix(symbol->name, compiler_prefixes) ||
           (unversioned_runtime && has_any_prefix(symbol->name, api_prefixes));
}

static bool check_runtime_names(const struct binary *binary, struct check_result *result)
{
    bool needs_runtime = false;
    for (size_t i = 0; i < binary->library_count; i++) {
        const char *name = binary->libraries[i];
        if (!is_runtime_name(name))
            continue;
        needs_runtime = true;
        result->status = CHECK_COMPATIBLE;
        if (strpbrk(name, "-/") || binary->has_rpath)
            add_reason(result, CHECK_COMPATIBLE,
                       format_string(
                           "use tutti run: %s %s, so LD_LIBRARY_PATH may not be sufficient",
                           strpbrk(name, "-/") ? "it depends on" : "a DT_RPATH can supply", name));
    }
    return needs_runtime;
}

static void check_imports(const struct binary *binary, const struct binary *runtime_binary,
                          struct check_result *result)
{
    /* MKL's threading layers import from a runtime without a DT_NEEDED entry for it. */
    bool unversioned_runtime =
        check_runtime_names(binary, result) || has_soname_prefix(binary, "libmkl_");
    /* libomptarget declares its imports weak, but calls them without a null check. */
    bool requires_weak_imports = has_soname_prefix(binary, "libomptarget.");
    for (size_t i = 0; i < binary->version_count; i++) {
        const struct version *version = &binary->versions[i];
        if (!is_runtime_version(version))
            continue;
        unversioned_runtime = false;
        if (!version->weak && !has_version_definition(runtime_binary, version->name))
            add_reason(result, CHECK_INCOMPATIBLE,
                       format_string("missing version %s", version->name));
    }
    for (size_t i = 0; i < binary->symbol_count; i++) {
        const struct symbol *symbol = &binary->symbols[i];
        if (!symbol->dynamic || symbol->defined || (symbol->weak && !requires_weak_imports) ||
            !is_runtime_symbol(symbol, unversioned_runtime))
            continue;
        if (result->status < CHECK_COMPATIBLE)
            result->status = CHECK_COMPATIBLE;
        if (!is_exported(runtime_binary, symbol))
            add_reason(result, CHECK_INCOMPATIBLE,
                       format_string("missing symbol %s%s%s", symbol->name,
                                     symbol->version ? "@" : "",
                                     symbol->version ? symbol->version->name : ""));
    }
}

/* Searches .rodata for `start` followed by `end`. They are concatenated at run time, so that the
 * tutti executable does not match. */
static bool has_rodata_string(const struct binary *binary, const char *start, const char *end)
{
    const Elf_Data *rodata = find_section(binary, ".rodata");
    char text[64];
    const char *volatile unfolded = start;
    snprintf(text, sizeof text, "%s%s", unfolded, end);
    return rodata && rodata->d_buf && memmem(rodata->d_buf, rodata->d_size, text, strlen(text));
}

/* Returns a description of the other runtime that is statically linked, or nullptr. A stripped
 * binary is recognized by the runtime's message strings. */
static const char *find_static_runtime(const struct binary *binary)
{
    if (has_rodata_string(binary, "LLVM OMP ", "version") ||
        has_rodata_string(binary, "Intel(R) OMP ", "version") ||
        has_symbol(binary, "__kmpc_fork_call", true))
        return "an LLVM-compatible runtime";
    if (has_rodata_string(binary, "\nlibgomp", ": ") || has_symbol(binary, "GOMP_parallel", true) ||
        has_symbol(binary, "GOMP_parallel_start", true))
        return "libgomp";
    return nullptr;
}

/* Only GCC's: libomptarget runs Clang's images. */
static bool has_device_images(const struct binary *binary)
{
    return has_symbol(binary, "GOMP_offload_register_ver", false) ||
           has_symbol(binary, "GOMP_offload_register", false);
}

/* An nvptx image is PTX text. */
static void check_device_images(const struct binary *binary, struct check_result *result)
{
    if (has_rodata_string(binary, ".target ", "sm_"))
        add_reason(result, CHECK_HOST_ONLY,
                   format_string("it has an image for NVIDIA GPUs, which Tutti uses only with "
                                 "OMP_TARGET_OFFLOAD=mandatory"));
    else
        add_reason(result, CHECK_HOST_ONLY,
                   format_string(
                       "it has no image for NVIDIA GPUs, so its target regions run on the host"));
}

static bool is_same_architecture(const GElf_Ehdr *a, const GElf_Ehdr *b)
{
    bool both_sparc = (a->e_machine == EM_SPARC || a->e_machine == EM_SPARC32PLUS) &&
                      (b->e_machine == EM_SPARC || b->e_machine == EM_SPARC32PLUS);
    return (a->e_machine == b->e_machine || both_sparc) &&
           a->e_ident[EI_CLASS] == b->e_ident[EI_CLASS] &&
           a->e_ident[EI_DATA] == b->e_ident[EI_DATA];
}

struct check_result check_compatibility(const struct binary *binary,
                                        const struct binary *runtime_binary)
{
    struct check_result result = {.status = CHECK_NO_OPENMP};
    if (binary->soname && is_runtime_name(binary->soname))
        return (struct check_result){.status = CHECK_IS_RUNTIME};
    check_imports(binary, runtime_binary, &result);
    if (result.status == CHECK_NO_OPENMP && has_rodata_string(binary, "tutti: tool ", "search"))
        add_reason(&result, CHECK_COMPATIBLE, format_string("Tutti is statically linked"));
    /* A tracing library also defines the entry points, but imports a runtime and forwards the
     * calls. */
    const char *runtime = result.status == CHECK_NO_OPENMP ? find_static_runtime(binary) : nullptr;
    if (runtime)
        add_reason(&result, CHECK_INCOMPATIBLE,
                   format_string("%s is statically linked: relink with a shared runtime", runtime));
    if (result.status != CHECK_NO_OPENMP && has_device_images(binary))
        check_device_images(binary, &result);
    if (result.status != CHECK_NO_OPENMP &&
        !is_same_architecture(&binary->header, &runtime_binary->header))
        result.status = CHECK_WRONG_ARCHITECTURE;
    return result;
}

void merge_library_result(const struct binary *library, const char *path,
                          const struct binary *runtime_binary, struct check_result *result)
{
    struct check_result library_result = check_compatibility(library, runtime_binary);
    if (library_result.status >= CHECK_COMPATIBLE)
        add_reason(result, library_result.status,
                   format_string("its library %s uses OpenMP", path));
    for (size_t i = 0; i < library_result.reason_count; i++)
        add_reason(result, library_result.status, format_string("  %s", library_result.reasons[i]));
    free_check_result(&library_result);
}

void check_privileges(const struct binary *binary, struct check_result *result)
{
    if (binary->is_privileged && binary->library_count && result->status == CHECK_COMPATIBLE)
        add_reason(result, CHECK_COMPATIBLE,
                   format_string("use the system-wide switch: tutti run and LD_LIBRARY_PATH do not "
                                 "affect a set-user-ID or set-group-ID program"));
}

void free_check_result(struct check_result *result)
{
    for (size_t i = 0; i < result->reason_count; i++)
        free(result->reasons[i]);
    free(result->reasons);
}

/* Queries of the ELF program headers: the size of static TLS, and the runtime's code segment. */
#include "port/internal.h"

#include <link.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

_Atomic uintptr_t kmp_port_code_start, kmp_port_code_size;

static int add_tls_size(struct dl_phdr_info *object, size_t /* size */, void *total_size)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total_size += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

size_t kmp_port_get_tls_size(void)
{
    /* The size of static TLS is fixed at process start, so compute it once. 0 means not computed.
     */
    static _Atomic size_t cached_size;
    size_t total_size = atomic_load_explicit(&cached_size, memory_order_relaxed);
    if (!total_size) {
        total_size = 1;
        (void)dl_iterate_phdr(add_tls_size, &total_size);
        atomic_store_explicit(&cached_size, total_size, memory_order_relaxed);
    }
    return total_size;
}

static int record_runtime_segment(struct dl_phdr_info *object, size_t /* size */,
                                  void *visited_count)
{
    bool is_program = (*(size_t *)visited_count)++ == 0;
    for (size_t i = 0; i < object->dlpi_phnum && !is_program; i++) {
        uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        uintptr_t length = object->dlpi_phdr[i].p_memsz;
        if (object->dlpi_phdr[i].p_type == PT_LOAD &&
            (uintptr_t)record_runtime_segment - start < length) {
            atomic_store_explicit(&kmp_port_code_start, start, memory_order_relaxed);
            /* Pairs with the acquire in kmp_port_is_runtime_code. */
            atomic_store_explicit(&kmp_port_code_size, length, memory_order_release);
            return 1;
        }
    }
    return 0;
}

void kmp_port_locate_runtime_code(void)
{
    KMP_PRESERVE_ERRNO;
    static _Atomic bool is_located;
    /* Acquires from the store below. */
    if (atomic_load_explicit(&is_located, memory_order_acquire))
        return;
    size_t visited_count = 0;
    (void)dl_iterate_phdr(record_runtime_segment, &visited_count);
    atomic_store_explicit(&is_located, true, memory_order_release);
}

void kmp_port_cache_loader_state(void)
{
    KMP_PRESERVE_ERRNO;
    (void)kmp_port_get_tls_size();
    kmp_port_locate_runtime_code();
}

bool kmp_port_is_single_threaded(void)
{
#if __has_include(<sys/single_threaded.h>)
    return __libc_single_threaded;
#else
    return false;
#endif
}

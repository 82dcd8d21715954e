#include "memory/block.h"

#include "base/message.h"
#include "memory/space.h"
#include "port/port.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A smaller block is not bound to a NUMA node: it shares its page, whose node is set by first
 * touch. */
static constexpr size_t MIN_NUMA_BINDING_SIZE = 4096;

enum source : uint8_t { SOURCE_CACHE, SOURCE_HEAP, SOURCE_PAGES, SOURCE_PINNED_PAGES };

/* `base` and `length` describe the underlying allocation. `header` directly precedes the block. */
struct extended_header {
    void *base;
    size_t length;
    struct kmp_account *account;
    enum source source;
    struct kmp_block_header header;
};

static struct extended_header *get_extended_header(void *memory)
{
    static_assert(offsetof(struct extended_header, header) + sizeof(struct kmp_block_header) ==
                  sizeof(struct extended_header));
    return (struct extended_header *)memory - 1;
}

static void uncharge_account(struct kmp_account *account, size_t size)
{
    if (account)
        kmp_account_uncharge(account, size);
}

static void *allocate_cached(size_t length, bool zeroed)
{
    struct kmp_size_class size_class = kmp_cache_get_size_class(length);
    void *block = kmp_cache_try_allocate(size_class);
    if (!block)
        block = malloc(size_class.size);
    return block && zeroed ? memset(block, 0, length) : block;
}

static void *allocate_from_source(enum source source, size_t length, bool zeroed)
{
    if (source == SOURCE_CACHE)
        return allocate_cached(length, zeroed);
    if (source == SOURCE_HEAP)
        return zeroed ? calloc(1, length) : malloc(length);
    if (source == SOURCE_PINNED_PAGES)
        return kmp_port_allocate_pinned(length);
    void *pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return pages == MAP_FAILED ? nullptr : pages;
}

static void free_to_source(enum source source, void *base, size_t length)
{
    if (source == SOURCE_CACHE)
        kmp_cache_free(base, kmp_cache_get_size_class(length));
    else if (source == SOURCE_HEAP)
        free(base);
    else if (source == SOURCE_PINNED_PAGES)
        kmp_port_free_pinned(base, length);
    else
        (void)munmap(base, length);
}

static void *allocate_extended_block(const struct kmp_allocator *allocator,
                                     const struct kmp_block_request *request,
                                     struct kmp_account *account)
{
    size_t alignment = KMP_MAX(request->alignment, KMP_MALLOC_ALIGNMENT);
    if (allocator->binds_by_resource)
        alignment = KMP_MAX(alignment, kmp_space_get_page_size());
    size_t overhead = sizeof(struct extended_header) + (alignment - KMP_MALLOC_ALIGNMENT);
    if (overhead > PTRDIFF_MAX || request->size > PTRDIFF_MAX - overhead)
        return nullptr;
    size_t length = overhead + request->size;

    enum kmp_memory_kind kind = allocator->kind;
    bool needs_binding =
        !allocator->binds_by_resource && length >= MIN_NUMA_BINDING_SIZE &&
        (kind != KMP_MEMORY_DEFAULT || allocator->partition != KMP_PARTITION_ENVIRONMENT);
    if (needs_binding && !kmp_machine_can_bind_memory(kind)) {
        kind = KMP_MEMORY_DEFAULT;
        needs_binding =
            allocator->partition != KMP_PARTITION_ENVIRONMENT && kmp_machine_can_bind_memory(kind);
    }
    enum source source = length <= KMP_MAX_CACHED_SIZE ? SOURCE_CACHE : SOURCE_HEAP;
    if (allocator->pinned || needs_binding || allocator->binds_by_resource)
        source = allocator->pinned ? SOURCE_PINNED_PAGES : SOURCE_PAGES;
    char *base = allocate_from_source(source, length, request->zeroed);
    if (!base)
        return nullptr;
    if (needs_binding)
        kmp_machine_bind_memory(base, length, kind, allocator->partition);

    struct extended_header *header =
        get_extended_header(kmp_align_pointer(base + sizeof *header, alignment));
    *header = (struct extended_header){
        .base = base, .length = length, .account = account, .source = source};
    void *memory = kmp_block_write_header(&header->header,
                                          (uintptr_t)allocator | KMP_BLOCK_EXTENDED, request->size);
    if (allocator->binds_by_resource && !kmp_space_bind_block(allocator, memory, request->size)) {
        free_to_source(source, base, length);
        return nullptr;
    }
    return memory;
}

static void *allocate_basic_block(const struct kmp_allocator *allocator,
                                  const struct kmp_block_request *request)
{
    struct kmp_block_header *header =
        allocate_cached(sizeof *header + request->size, request->zeroed);
    return header ? kmp_block_write_header(header, (uintptr_t)allocator, request->size) : nullptr;
}

/* Returns the bytes that freeing `old_memory`, which may be nullptr, will uncharge from `account`.
 */
static size_t get_reallocation_credit(void *old_memory, const struct kmp_account *account)
{
    if (!old_memory || !(kmp_block_get_header(old_memory)->allocator & KMP_BLOCK_EXTENDED))
        return 0;
    return get_extended_header(old_memory)->account == account
               ? kmp_block_get_header(old_memory)->size
               : 0;
}

static void *try_allocator(const struct kmp_allocator *allocator,
                           const struct kmp_block_request *request, void *old_memory)
{
    if (kmp_block_can_use_fast_path(allocator, request->alignment, request->size))
        return allocate_basic_block(allocator, request);
    struct kmp_account *account = nullptr;
    if (allocator->pool_size) {
        bool is_shared = allocator->access == KMP_ACCESS_ALL;
        account = kmp_account_find_or_create(
            allocator->accounts, is_shared ? nullptr : request->find_scope(allocator->access));
        if (!account || !kmp_account_try_charge(account, request->size, allocator->pool_size,
                                                get_reallocation_credit(old_memory, account)))
            return nullptr;
    }
    void *memory = allocate_extended_block(allocator, request, account);
    if (!memory)
        uncharge_account(account, request->size);
    return memory;
}

static void *allocate_with_fallback(const struct kmp_allocator *allocator,
                                    struct kmp_block_request request, void *old_memory)
{
    if (!request.size || request.alignment & (request.alignment - 1))
        return nullptr;
    for (;;) {
        request.alignment = KMP_MAX(request.alignment, allocator->alignment);
        void *memory = try_allocator(allocator, &request, old_memory);
        if (memory || allocator->fallback == KMP_FALLBACK_NULL)
            return memory;
        if (allocator->fallback == KMP_FALLBACK_ABORT)
            kmp_log_fatal("out of memory: an allocator with abort_fb could not allocate %zu bytes",
                          request.size);
        allocator = allocator->fallback == KMP_FALLBACK_ALLOCATOR
                        ? kmp_allocator_resolve_handle(allocator->fallback_allocator)
                        : &kmp_default_allocator;
    }
}

void *kmp_block_allocate(const struct kmp_allocator *allocator,
                         const struct kmp_block_request *request)
{
    return allocate_with_fallback(allocator, *request, nullptr);
}

void *kmp_block_resize(void *memory, const struct kmp_allocator *allocator,
                       const struct kmp_block_request *request)
{
    struct kmp_block_header *header = kmp_block_get_header(memory);
    if (!allocator)
        allocator = (const void *)(header->allocator & ~(uintptr_t)KMP_BLOCK_EXTENDED);
    size_t size = request->size;
    if (!(header->allocator & KMP_BLOCK_EXTENDED)) {
        if (kmp_block_can_use_fast_path(allocator, 1, size) &&
            kmp_block_get_size_class(size).index == kmp_block_get_size_class(header->size).index)
            return kmp_block_write_header(header, (uintptr_t)allocator, size);
    } else if (allocator->uses_fast_path && size > KMP_MAX_FAST_PATH_SIZE &&
               size < PTRDIFF_MAX / 2) {
        /* The C library can often grow a large block without copying it. */
        struct extended_header *old_header = get_extended_header(memory), *new_header;
        if (old_header->base == old_header && old_header->source == SOURCE_HEAP &&
            !old_header->account && (new_header = realloc(old_header, sizeof *old_header + size))) {
            new_header->base = new_header;
            return kmp_block_write_header(&new_header->header,
                                          (uintptr_t)allocator | KMP_BLOCK_EXTENDED, size);
        }
    }
    void *new_memory = allocate_with_fallback(allocator, *request, memory);
    if (new_memory)
        memcpy(new_memory, memory, KMP_MIN(size, header->size));
    if (new_memory || !size)
        kmp_block_free(memory);
    return new_memory;
}

void kmp_block_free_extended(void *memory)
{
    const struct extended_header *header = get_extended_header(memory);
    KMP_ASSERT(header->header.allocator & KMP_BLOCK_EXTENDED);
    KMP_ASSERT((const void *)header >= header->base);
    uncharge_account(header->account, header->header.size);
    free_to_source(header->source, header->base, header->length);
}

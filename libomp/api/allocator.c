#include "api/allocator.h"

#include "base/message.h"
#include "lifecycle/lifecycle.h"
#include "lifecycle/tool.h"
#include "memory/block.h"
#include "task/task.h"

#include <stdckdint.h>

uintptr_t kmp_api_init_allocator(uintptr_t space, int count, const void *traits)
{
    (void)kmp_get_self(); /* installs the fork handlers that a pool's lock needs */
    return count < 0 ? KMP_NULL_ALLOCATOR : kmp_allocator_create(space, (size_t)count, traits);
}

void kmp_api_destroy_allocator(uintptr_t allocator)
{
    kmp_lifecycle_start_tool();
    kmp_allocator_destroy(allocator);
}

void kmp_api_set_default_allocator(uintptr_t allocator)
{
    kmp_task_get_icvs(kmp_get_self())->allocator = allocator ? allocator : KMP_DEFAULT_ALLOCATOR;
}

KMP_INLINE uintptr_t get_default_allocator(void)
{
    uintptr_t handle = kmp_task_get_icvs(kmp_get_self())->allocator;
    if (handle != KMP_NULL_ALLOCATOR)
        return handle;
    return kmp_likely(!kmp_settings.allocator) ? KMP_DEFAULT_ALLOCATOR
                                               : kmp_allocator_get_initial();
}

uintptr_t kmp_api_get_default_allocator(void)
{
    return get_default_allocator();
}

KMP_INLINE const struct kmp_allocator *resolve_allocator(uintptr_t handle)
{
    if (handle == KMP_NULL_ALLOCATOR)
        handle = get_default_allocator();
    return kmp_likely(handle == KMP_DEFAULT_ALLOCATOR) ? &kmp_default_allocator
                                                       : kmp_allocator_resolve_handle(handle);
}

static const void *find_scope(enum kmp_access access)
{
    const struct kmp_thread *self = kmp_get_self();
    if (access == KMP_ACCESS_THREAD)
        return self;
    return access == KMP_ACCESS_TEAM ? self->member->team : self->member->team->initial;
}

[[gnu::noinline]] static void *allocate_block_slow(const struct kmp_allocator *allocator,
                                                   size_t alignment, size_t size, bool is_zeroed)
{
    kmp_lifecycle_start_tool();
    return kmp_block_allocate(allocator,
                              &(struct kmp_block_request){alignment, size, is_zeroed, find_scope});
}

KMP_INLINE void *allocate_block(size_t alignment, size_t size, uintptr_t handle)
{
    const struct kmp_allocator *allocator = resolve_allocator(handle);
    void *memory = kmp_block_try_reuse(allocator, alignment, size);
    return kmp_likely(memory) ? memory : allocate_block_slow(allocator, alignment, size, false);
}

void *kmp_api_allocate(size_t alignment, size_t size, uintptr_t allocator)
{
    return allocate_block(alignment, size, allocator);
}

void *kmp_api_allocate_zeroed(size_t alignment, size_t count, size_t size, uintptr_t allocator)
{
    size_t total_size;
    /* An allocation of SIZE_MAX always fails, so the allocator's fallback trait applies. */
    if (ckd_mul(&total_size, count, size))
        total_size = SIZE_MAX;
    return allocate_block_slow(resolve_allocator(allocator), alignment, total_size, true);
}

void *kmp_api_allocate_variable(size_t alignment, size_t size, uintptr_t allocator)
{
    void *memory = allocate_block(alignment, size, allocator);
    if (kmp_unlikely(!memory && size))
        kmp_log_fatal("out of memory: the allocator of a variable cannot allocate %zu bytes", size);
    return memory;
}

void *kmp_api_reallocate(void *memory, size_t size, uintptr_t allocator)
{
    if (!memory)
        return kmp_api_allocate(1, size, allocator);
    return kmp_block_resize(memory, allocator ? kmp_allocator_resolve_handle(allocator) : nullptr,
                            &(struct kmp_block_request){1, size, false, find_scope});
}

void kmp_api_deallocate(void *memory)
{
    if (kmp_likely(memory))
        kmp_block_free(memory);
    else
        kmp_lifecycle_start_tool();
}

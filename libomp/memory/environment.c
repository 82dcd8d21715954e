/* OMP_ALLOCATOR: a predefined allocator, or a memory space with traits, as in
 * omp_high_bw_mem_space:alignment=64,pinned=true. */
#include "memory/allocator.h"

#include "settings/scan.h"
#include "settings/settings.h"

#include <errno.h>

static constexpr int GNU_HANDLE_BASE = 200;
static constexpr size_t MAX_TRAIT_COUNT = 32;

/* A standard name's handle is its index. A GNU name's is its index plus GNU_HANDLE_BASE. */
static bool scan_handle(const char **cursor, const char *const *standard, size_t standard_count,
                        const char *const *gnu, size_t gnu_count, uintptr_t *handle)
{
    int index = kmp_scan_choice(cursor, standard, standard_count);
    if (index < 0 && (index = kmp_scan_choice(cursor, gnu, gnu_count)) >= 0)
        index += GNU_HANDLE_BASE;
    *handle = (uintptr_t)index;
    return index >= 0;
}

static bool scan_allocator(const char **cursor, uintptr_t *handle)
{
    static const char *const standard[] = {
        nullptr,
        "omp_default_mem_alloc",
        "omp_large_cap_mem_alloc",
        "omp_const_mem_alloc",
        "omp_high_bw_mem_alloc",
        "omp_low_lat_mem_alloc",
        "omp_cgroup_mem_alloc",
        "omp_pteam_mem_alloc",
        "omp_thread_mem_alloc",
    };
    static const char *const gnu[] = {"ompx_gnu_pinned_mem_alloc", "ompx_gnu_managed_mem_alloc"};
    return scan_handle(cursor, standard, KMP_ARRAY_LENGTH(standard), gnu, KMP_ARRAY_LENGTH(gnu),
                       handle);
}

static bool scan_space(const char **cursor, uintptr_t *handle)
{
    static const char *const standard[] = {
        "omp_default_mem_space", "omp_large_cap_mem_space", "omp_const_mem_space",
        "omp_high_bw_mem_space", "omp_low_lat_mem_space",
    };
    static const char *const gnu[] = {"ompx_gnu_managed_mem_space"};
    return scan_handle(cursor, standard, KMP_ARRAY_LENGTH(standard), gnu, KMP_ARRAY_LENGTH(gnu),
                       handle);
}

static bool scan_trait(const char **cursor, struct kmp_trait *trait)
{
    static const char *const keys[] = {nullptr,   "sync_hint", "alignment",
                                       "access",  "pool_size", "fallback",
                                       "fb_data", "pinned",    "partition"};
    static const char *const values[] = {
        "false",       "true",           "default", "contended",  "uncontended",
        "serialized",  "private",        "all",     "thread",     "pteam",
        "cgroup",      "default_mem_fb", "null_fb", "abort_fb",   "allocator_fb",
        "environment", "nearest",        "blocked", "interleaved"};
    constexpr int DEFAULT_VALUE_INDEX = 2;

    trait->key = kmp_scan_choice(cursor, keys, KMP_ARRAY_LENGTH(keys));
    if (trait->key < 0 || !kmp_scan_char(cursor, '='))
        return false;
    if (trait->key == KMP_TRAIT_FALLBACK_DATA)
        return scan_allocator(cursor, &trait->value);
    if (trait->key == KMP_TRAIT_ALIGNMENT || trait->key == KMP_TRAIT_POOL_SIZE) {
        size_t bytes = 0;
        bool valid = kmp_scan_size(cursor, 1, &bytes);
        trait->value = bytes;
        return valid;
    }
    int value = kmp_scan_choice(cursor, values, KMP_ARRAY_LENGTH(values));
    trait->value = value == DEFAULT_VALUE_INDEX ? UINTPTR_MAX : (uintptr_t)value;
    return value >= 0;
}

uintptr_t kmp_allocator_parse(const char *text)
{
    uintptr_t handle;
    if (scan_allocator(&text, &handle))
        return kmp_scan_end(text) ? handle : KMP_NULL_ALLOCATOR;
    if (!scan_space(&text, &handle))
        return KMP_NULL_ALLOCATOR;
    struct kmp_trait traits[MAX_TRAIT_COUNT];
    size_t count = 0;
    while (count < MAX_TRAIT_COUNT && kmp_scan_char(&text, count ? ',' : ':'))
        if (!scan_trait(&text, &traits[count++]))
            return KMP_NULL_ALLOCATOR;
    if (!kmp_scan_end(text))
        return KMP_NULL_ALLOCATOR;
    /* The handle of a space's predefined allocator is the space's handle plus 1. */
    if (count == 0)
        return handle + 1;
    return kmp_allocator_create(handle, count, traits);
}

/* Parsing calls malloc, so it holds no lock: threads race, and the first to publish its result
 * prints the warning. */
uintptr_t kmp_allocator_get_initial(void)
{
    static _Atomic uintptr_t initial_allocator;
    if (!kmp_settings.allocator)
        return KMP_DEFAULT_ALLOCATOR;
    /* Acquires from the compare-and-swap below. */
    uintptr_t published = atomic_load_explicit(&initial_allocator, memory_order_acquire);
    if (published != KMP_NULL_ALLOCATOR)
        return published;

    int saved_errno = errno;
    uintptr_t parsed = kmp_allocator_parse(kmp_settings.allocator);
    uintptr_t handle = parsed != KMP_NULL_ALLOCATOR ? parsed : KMP_DEFAULT_ALLOCATOR;
    if (!atomic_compare_exchange_strong_explicit(&initial_allocator, &published, handle,
                                                 memory_order_acq_rel, memory_order_acquire)) {
        kmp_allocator_destroy(parsed);
        handle = published;
    } else if (parsed == KMP_NULL_ALLOCATOR) {
        kmp_settings_warn_invalid_value(
            "OMP_ALLOCATOR", kmp_settings.allocator,
            "a predefined allocator, or a memory space with valid traits", "omp_default_mem_alloc");
    }
    errno = saved_errno;
    return handle;
}

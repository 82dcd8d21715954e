/* A byte of a pool is in one of three states:
 * - free: not counted in `charged_bytes`;
 * - allocated: counted in `charged_bytes`;
 * - reserved: freed, but still counted in `charged_bytes`, and held in the reserve of the CPU that
 *   freed it. That CPU's next request uses it, so threads that alternately allocate and free write
 *   no shared cache line.
 *
 * Invariants:
 * - `charged_bytes` is at least the sum of the allocated and the reserved bytes.
 * - It exceeds the limit only by the credits of reallocations.
 * - A request within the limit fails only under `lock`, after every reserve has been drained.
 *   Requests that find `lock` held wait for it. */
#include "memory/account.h"

#include "base/sanitizer.h"
#include "sync/lock.h"

#include <stdlib.h>
#include <string.h>

/* For the whole program's account. Any other account has one reserve. */
static constexpr uint32_t SHARED_RESERVE_COUNT = 64;

struct reserve {
    KMP_CACHE_ALIGNED _Atomic size_t bytes;
};

struct kmp_account {
    const void *scope;
    struct kmp_account *next;
    uint32_t reserve_count; /* a power of two */
    struct kmp_lock lock;
    KMP_CACHE_ALIGNED _Atomic size_t charged_bytes;
    struct reserve reserves[];
};

static struct kmp_account *create_account(const void *scope)
{
    KMP_IGNORE_RACES;
    uint32_t reserve_count = scope ? 1 : SHARED_RESERVE_COUNT;
    size_t size = sizeof(struct kmp_account) + reserve_count * sizeof(struct reserve);
    struct kmp_account *account = aligned_alloc(KMP_CACHE_LINE_SIZE, size);
    if (account) {
        memset(account, 0, size);
        account->scope = scope;
        account->reserve_count = reserve_count;
    }
    return account;
}

struct kmp_account *kmp_account_find_or_create(struct kmp_account_table *accounts,
                                               const void *scope)
{
    _Atomic(struct kmp_account *) *bucket =
        &accounts->buckets[(uintptr_t)scope % KMP_ACCOUNT_BUCKET_COUNT];
    struct kmp_account *candidate = nullptr;
    /* Pairs with the release of the compare-and-swap below. */
    struct kmp_account *head = atomic_load_explicit(bucket, memory_order_acquire);
    do {
        for (struct kmp_account *account = head; account; account = account->next) {
            if (account->scope == scope) {
                if (candidate)
                    free(candidate);
                return account;
            }
        }
        if (!candidate && !(candidate = create_account(scope)))
            return nullptr;
        candidate->next = head;
    } while (!atomic_compare_exchange_weak_explicit(bucket, &head, candidate, memory_order_acq_rel,
                                                    memory_order_acquire));
    return candidate;
}

void kmp_account_destroy_table(struct kmp_account_table *accounts)
{
    for (size_t i = 0; i < KMP_ACCOUNT_BUCKET_COUNT; i++) {
        struct kmp_account *account =
            atomic_load_explicit(&accounts->buckets[i], memory_order_relaxed);
        while (account) {
            struct kmp_account *next = account->next;
            free(account);
            account = next;
        }
    }
}

static _Atomic size_t *get_cpu_reserve(struct kmp_account *account)
{
    KMP_ASSERT(account->reserve_count && !(account->reserve_count & (account->reserve_count - 1)));
    return &account->reserves[(uint32_t)kmp_port_get_current_cpu() & (account->reserve_count - 1)]
                .bytes;
}

static bool try_charge_reserve(struct kmp_account *account, size_t size, size_t limit)
{
    _Atomic size_t *reserve = get_cpu_reserve(account);
    size_t bytes = atomic_load_explicit(reserve, memory_order_relaxed);
    do {
        if (bytes < size)
            return false;
        /* Pairs with the release in kmp_account_uncharge, so that the load below sees the charge
         * for these bytes. */
    } while (!atomic_compare_exchange_weak_explicit(reserve, &bytes, bytes - size,
                                                    memory_order_acquire, memory_order_relaxed));
    if (atomic_load_explicit(&account->charged_bytes, memory_order_relaxed) <= limit)
        return true;
    /* A reallocation's credit has raised `charged_bytes` above `limit`, so the reserve is not
     * available. */
    kmp_account_uncharge(account, size);
    return false;
}

static bool try_charge_pool(struct kmp_account *account, size_t size, size_t max_charged_bytes,
                            size_t credit)
{
    size_t charged_bytes = atomic_load_explicit(&account->charged_bytes, memory_order_relaxed);
    while (charged_bytes - credit <= max_charged_bytes)
        if (atomic_compare_exchange_weak_explicit(&account->charged_bytes, &charged_bytes,
                                                  charged_bytes + size, memory_order_relaxed,
                                                  memory_order_relaxed))
            return true;
    return false;
}

static void drain_reserves(struct kmp_account *account)
{
    for (uint32_t i = 0; i < account->reserve_count; i++) {
        _Atomic size_t *reserve = &account->reserves[i].bytes;
        if (!atomic_load_explicit(reserve, memory_order_relaxed))
            continue;
        size_t bytes = atomic_exchange_explicit(reserve, 0, memory_order_relaxed);
        atomic_fetch_sub_explicit(&account->charged_bytes, bytes, memory_order_relaxed);
    }
}

bool kmp_account_try_charge(struct kmp_account *account, size_t size, size_t limit, size_t credit)
{
    KMP_ASSERT(credit <= atomic_load_explicit(&account->charged_bytes, memory_order_relaxed));
    if (size > limit)
        return false;
    if (!atomic_load_explicit(&account->lock.word, memory_order_relaxed) &&
        (try_charge_reserve(account, size, limit) ||
         try_charge_pool(account, size, limit - size, credit)))
        return true;
    kmp_lock_acquire_fork_safe(&account->lock);
    drain_reserves(account);
    bool is_charged = try_charge_pool(account, size, limit - size, credit);
    kmp_lock_release(&account->lock);
    return is_charged;
}

void kmp_account_uncharge(struct kmp_account *account, size_t size)
{
    KMP_ASSERT(size <= atomic_load_explicit(&account->charged_bytes, memory_order_relaxed));
    /* Pairs with the acquire in try_charge_reserve. */
    atomic_fetch_add_explicit(get_cpu_reserve(account), size, memory_order_release);
}

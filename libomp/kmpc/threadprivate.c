/* Threadprivate variables without TLS: all of Flang's, and Clang's with -fnoopenmp-use-tls.
 *
 * Each variable has an index, stored in the cache word that the compiler allocates for it. Each
 * thread has an array of copies with that index. The first application thread to access a variable
 * uses the original of every variable. */
#include "api/address_set.h"
#include "api/entry.h"
#include "base/heap.h"
#include "base/message.h"
#include "base/sanitizer.h"
#include "lifecycle/lifecycle.h"
#include "sync/once.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef void *constructor_fn(void *copy);
typedef void destructor_fn(void *copy);
/* The types of the same functions if the variable was registered with a `vector_length`. */
typedef void *vector_constructor_fn(void *copy, size_t length);
typedef void vector_destructor_fn(void *copy, size_t length);

/* Guarded by the lock of its shard in `variables`, and never freed. */
struct variable {
    void *original;
    constructor_fn *construct;
    destructor_fn *destroy;
    size_t vector_length;
    _Atomic uintptr_t own_cache; /* for callers that pass no cache word */
    uintptr_t index;             /* starts at 1; 0 until the size is known */
    size_t size;
    const void *initial_value; /* nullptr if all zeros or constructed */
    const void *cache;         /* the cache word that first received `index` */
};

struct copy {
    void *address;
    destructor_fn *destroy;
    size_t vector_length;
    size_t previous_index; /* the index of the previously created copy, or 0 */
};

struct copies {
    size_t capacity, last_index;
    bool are_originals;
    struct copy *entries;
};

constexpr uintptr_t MAX_ALIGNMENT_BYTES = 4096;

static struct kmp_address_set variables;
static _Atomic uintptr_t variable_count;
static _Atomic bool are_originals_claimed;
static pthread_key_t copies_key;

static int compare_variables(const void *left, const void *right)
{
    return kmp_address_set_compare(((const struct variable *)left)->original,
                                   ((const struct variable *)right)->original);
}

static struct variable *lock_variable(void *original)
{
    void **root = kmp_address_set_lock(&variables, original);
    void **node = tfind(&(struct variable){.original = original}, root, compare_variables);
    if (node)
        return *node;
    struct variable *variable = kmp_heap_allocate_zeroed(1, sizeof *variable);
    variable->original = original;
    kmp_address_set_insert(root, variable, compare_variables);
    return variable;
}

static const void *copy_initial_value(const char *original, size_t size)
{
    KMP_IGNORE_RACES;
    if (size == 0 || (original[0] == 0 && memcmp(original, original + 1, size - 1) == 0))
        return nullptr;
    return memcpy(kmp_heap_allocate_aligned(size, KMP_CACHE_LINE_SIZE), original, size);
}

/* Assigns the variable's index and returns a snapshot of its record. Every access goes through the
 * runtime, so on the first call the original still has its initial value. A `cache` that is zero
 * again means that its library was reloaded. */
static struct variable resolve_variable(void *original, size_t size, _Atomic uintptr_t *cache)
{
    struct variable *variable = lock_variable(original);
    bool is_reloaded =
        variable->cache == cache && !atomic_load_explicit(cache, memory_order_relaxed);
    if (!variable->index || is_reloaded || size > variable->size) {
        variable->index = atomic_fetch_add_explicit(&variable_count, 1, memory_order_relaxed) + 1;
        variable->size = size;
        if (is_reloaded)
            free((void *)variable->initial_value);
        variable->initial_value =
            variable->construct ? nullptr : copy_initial_value(original, size);
        variable->cache = cache;
    }
    atomic_store_explicit(cache, variable->index, memory_order_relaxed);
    struct variable snapshot = *variable;
    kmp_address_set_unlock(original);
    return snapshot;
}

/* Destroys in reverse order of creation. A destructor may use older copies and create new ones. */
static void destroy_copies(void *value)
{
    struct copies *copies = value;
    (void)pthread_setspecific(copies_key, copies);
    while (copies->last_index) {
        size_t index = copies->last_index;
        struct copy copy = copies->entries[index];
        copies->last_index = copy.previous_index;
        if (copy.destroy && copy.vector_length)
            ((vector_destructor_fn *)(uintptr_t)copy.destroy)(copy.address, copy.vector_length);
        else if (copy.destroy)
            copy.destroy(copy.address);
        copies->entries[index].address = nullptr;
        free(copy.address);
    }
    (void)pthread_setspecific(copies_key, nullptr);
    if (kmp_find_self())
        kmp_find_self()->kmpc.threadprivate = nullptr;
    free(copies->entries);
    free(copies);
}

static void create_key(void)
{
    int error = pthread_key_create(&copies_key, destroy_copies);
    if (error)
        kmp_log_fatal("cannot create the key for threadprivate variables: %s", strerror(error));
}

static struct copies *reserve_thread_copies(size_t index)
{
    static struct kmp_once once;
    kmp_once_call(&once, create_key);

    struct kmp_thread *self = kmp_get_self();
    struct copies *copies = pthread_getspecific(copies_key);
    if (!copies) {
        copies = kmp_heap_allocate_zeroed(1, sizeof *copies);
        copies->are_originals =
            !self->is_worker &&
            !atomic_exchange_explicit(&are_originals_claimed, true, memory_order_relaxed);
        (void)pthread_setspecific(copies_key, copies);
    }
    if (index >= copies->capacity) {
        size_t added_count = 2 * index - copies->capacity;
        copies->entries = kmp_heap_reallocate(copies->entries, 2 * index, sizeof *copies->entries);
        memset(copies->entries + copies->capacity, 0, added_count * sizeof *copies->entries);
        copies->capacity += added_count;
    }
    self->kmpc.threadprivate = copies;
    return copies;
}

/* The compiler does not pass the alignment, so it is derived from the original's address. */
static void *allocate_copy(const struct variable *variable)
{
    uintptr_t bits = (uintptr_t)variable->original | MAX_ALIGNMENT_BYTES;
    size_t size = kmp_round_up(KMP_MAX(variable->size, 1), KMP_CACHE_LINE_SIZE);
    void *copy = kmp_heap_allocate_aligned(size, KMP_MAX(bits & -bits, KMP_CACHE_LINE_SIZE));
    if (variable->initial_value)
        return memcpy(copy, variable->initial_value, variable->size);
    return memset(copy, 0, variable->size);
}

KMP_COLD static void *get_copy_slow(void *original, size_t size, _Atomic uintptr_t *cache)
{
    struct variable variable = resolve_variable(original, size, cache);
    struct copies *copies = reserve_thread_copies(variable.index);
    if (copies->are_originals)
        copies->entries[variable.index].address = original;
    if (copies->entries[variable.index].address)
        return copies->entries[variable.index].address;

    void *copy = allocate_copy(&variable);
    copies->entries[variable.index] =
        (struct copy){copy, variable.destroy, variable.vector_length, 0};
    if (variable.construct && variable.vector_length)
        ((vector_constructor_fn *)(uintptr_t)variable.construct)(copy, variable.vector_length);
    else if (variable.construct)
        variable.construct(copy);
    copies->entries[variable.index].previous_index = copies->last_index;
    copies->last_index = variable.index;
    return copy;
}

KMP_ENTRY(void *, __kmpc_threadprivate_cached,
          (const void * /* location */, int32_t /* thread_id */, void *original, size_t size,
           _Atomic uintptr_t *cache))
{
    const struct copies *copies = kmp_get_self()->kmpc.threadprivate;
    uintptr_t index = atomic_load_explicit(cache, memory_order_relaxed);
    if (kmp_likely(copies && index < copies->capacity && copies->entries[index].address))
        return copies->entries[index].address;
    return get_copy_slow(original, size, cache);
}

KMP_ENTRY(void *, __kmpc_threadprivate,
          (const void * /* location */, int32_t /* thread_id */, void *original, size_t size))
{
    struct variable *variable = lock_variable(original);
    kmp_address_set_unlock(original);
    return get_copy_slow(original, size, &variable->own_cache);
}

static void register_variable(void *original, constructor_fn *construct, destructor_fn *destroy,
                              size_t vector_length)
{
    struct variable *variable = lock_variable(original);
    variable->construct = construct;
    variable->destroy = destroy;
    variable->vector_length = vector_length;
    kmp_address_set_unlock(original);
}

KMP_ENTRY(void, __kmpc_threadprivate_register,
          (const void * /* location */, void *original, constructor_fn *construct,
           void * /* copy_constructor */, destructor_fn *destroy))
{
    register_variable(original, construct, destroy, 0);
}

KMP_ENTRY(void, __kmpc_threadprivate_register_vec,
          (const void * /* location */, void *original, constructor_fn *construct,
           void * /* copy_constructor */, destructor_fn *destroy, size_t vector_length))
{
    register_variable(original, construct, destroy, vector_length);
}

/* LLVM's kmp_* extensions, other than the affinity masks. */
#include "api/controls.h"
#include "api/forms.h"
#include "base/heap.h"
#include "base/message.h"
#include "team/barrier.h"

#include <stdlib.h>

/* LLVM's default block time represents the adaptive wait policy, so that a program can save the
 * value and restore it. */
constexpr int DEFAULT_BLOCKTIME_MS = 200;
constexpr int MICROSECONDS_PER_MILLISECOND = 1000;

static int get_blocktime(void)
{
    int32_t spin_time_us =
        atomic_load_explicit(&kmp_api_get_settings()->spin_time_us, memory_order_relaxed);
    if (spin_time_us == KMP_SPIN_ADAPTIVE)
        return DEFAULT_BLOCKTIME_MS;
    return spin_time_us == KMP_SPIN_FOREVER
               ? INT_MAX
               : (int)kmp_divide_up((uint64_t)spin_time_us, MICROSECONDS_PER_MILLISECOND);
}

static void set_blocktime(int blocktime_ms)
{
    int64_t spin_time_us = (int64_t)KMP_MAX(blocktime_ms, 0) * MICROSECONDS_PER_MILLISECOND;
    if (blocktime_ms == DEFAULT_BLOCKTIME_MS)
        spin_time_us = KMP_SPIN_ADAPTIVE;
    atomic_store_explicit(&kmp_api_get_settings()->spin_time_us,
                          (int32_t)KMP_MIN(spin_time_us, KMP_SPIN_FOREVER), memory_order_relaxed);
}

KMP_QUERY(int, kmp_get_blocktime, get_blocktime());
KMP_UNARY(void, kmp_set_blocktime, int, set_blocktime(value));

static size_t get_stack_size(void)
{
    return atomic_load_explicit(&kmp_api_get_settings()->stack_size, memory_order_relaxed);
}

static void set_stack_size(size_t size)
{
    if (size == 0)
        return;
    struct kmp_settings *settings = kmp_api_get_settings();
    atomic_store_explicit(&settings->stack_size, size, memory_order_relaxed);
    atomic_store_explicit(&settings->stack_size_variable, "kmp_set_stacksize",
                          memory_order_relaxed);
}

KMP_QUERY(int, kmp_get_stacksize, (int)KMP_MIN(get_stack_size(), INT_MAX));
KMP_QUERY(size_t, kmp_get_stacksize_s, get_stack_size());
KMP_UNARY(void, kmp_set_stacksize, int, set_stack_size((size_t)KMP_MAX(value, 0)));
KMP_UNARY(void, kmp_set_stacksize_s, size_t, set_stack_size(value));

static void set_library(int library)
{
    static const char *const ASSIGNMENTS[] = {
        [KMP_LIBRARY_SERIAL] = "KMP_LIBRARY=serial",
        [KMP_LIBRARY_TURNAROUND] = "KMP_LIBRARY=turnaround",
        [KMP_LIBRARY_THROUGHPUT] = "KMP_LIBRARY=throughput",
    };
    struct kmp_icvs *icvs = kmp_api_get_icvs();
    if (library < KMP_LIBRARY_SERIAL || library > KMP_LIBRARY_THROUGHPUT)
        kmp_log_warning("kmp_set_library: expected 1, 2 or 3, not %d", library);
    else
        kmp_settings_apply(ASSIGNMENTS[library], icvs);
    /* Unlike KMP_LIBRARY, the call takes precedence over OMP_NUM_THREADS. */
    if (library == KMP_LIBRARY_SERIAL)
        icvs->num_threads = 1;
}

KMP_QUERY(int, kmp_get_library,
          atomic_load_explicit(&kmp_api_get_settings()->library, memory_order_relaxed));
KMP_UNARY(void, kmp_set_library, int, set_library(value));
KMP_ROUTINE(void, kmp_set_library_serial, (void), set_library(KMP_LIBRARY_SERIAL));
KMP_ROUTINE(void, kmp_set_library_turnaround, (void), set_library(KMP_LIBRARY_TURNAROUND));
KMP_ROUTINE(void, kmp_set_library_throughput, (void), set_library(KMP_LIBRARY_THROUGHPUT));

static void set_defaults(const char *assignments)
{
    kmp_settings_enable_llvm_abi();
    if (assignments && !kmp_settings_preset(assignments))
        kmp_settings_apply(assignments, kmp_api_get_icvs());
}

KMP_ENTRY(void, kmp_set_defaults, (const char *assignments))
{
    set_defaults(assignments);
}

KMP_ENTRY(void, kmp_set_defaults_, (const char *assignments, size_t length))
{
    char *terminated = memcpy(kmp_heap_allocate_zeroed(length + 1, 1), assignments, length);
    set_defaults(terminated);
    free(terminated);
}

/* In LLVM's runtime this raises the number of nowait loops by which a thread may run ahead. Tutti
 * has no such limit. */
KMP_UNARY(void, kmp_set_disp_num_buffers, int, (void)value);

/* LLVM's `kind` is enum kmp_cancel_kind plus 1. */
static bool is_cancelled(int kind)
{
    return kind > 0 && kind <= (int)KMP_CANCEL_TASKGROUP + 1 &&
           kmp_api_get_settings()->cancellation && kmp_cancel_is_active(kmp_get_self(), kind - 1);
}

KMP_UNARY(int, kmp_get_cancellation_status, int, return is_cancelled(value));

KMP_ROUTINE(void, kmp_set_warnings_off, (void), kmp_log_disable_warnings());

/* Initializes the runtime first, because reading the environment may disable warnings. */
static void enable_warnings(void)
{
    (void)kmp_api_get_settings();
    kmp_log_enable_warnings();
}

KMP_ROUTINE(void, kmp_set_warnings_on, (void), enable_warnings());

static void *allocate_aligned(size_t size, size_t alignment)
{
    void *memory;
    bool is_power_of_two = alignment && !(alignment & (alignment - 1));
    if (!is_power_of_two || posix_memalign(&memory, KMP_MAX(alignment, sizeof memory), size) != 0)
        return nullptr;
    return memory;
}

#define BINARY(name, first_type, function)                                                         \
    KMP_ENTRY(void *, name, (first_type first, size_t second))                                     \
    {                                                                                              \
        return function(first, second);                                                            \
    }                                                                                              \
    KMP_ENTRY(void *, name##_, (first_type const *first, const size_t *second))                    \
    {                                                                                              \
        return function(*first, *second);                                                          \
    }

typedef void *void_pointer;

KMP_UNARY(void *, kmp_malloc, size_t, return malloc(value));
KMP_UNARY(void, kmp_free, void_pointer, free(value));
BINARY(kmp_aligned_malloc, size_t, allocate_aligned)
BINARY(kmp_calloc, size_t, calloc)
BINARY(kmp_realloc, void_pointer, realloc)

/* The names to which Intel's compilers translate the C routines. */
KMP_ALIAS(kmpc_aligned_malloc, kmp_aligned_malloc);
KMP_ALIAS(kmpc_calloc, kmp_calloc);
KMP_ALIAS(kmpc_free, kmp_free);
KMP_ALIAS(kmpc_malloc, kmp_malloc);
KMP_ALIAS(kmpc_realloc, kmp_realloc);
KMP_ALIAS(kmpc_set_blocktime, kmp_set_blocktime);
KMP_ALIAS(kmpc_set_defaults, kmp_set_defaults);
KMP_ALIAS(kmpc_set_disp_num_buffers, kmp_set_disp_num_buffers);
KMP_ALIAS(kmpc_set_library, kmp_set_library);
KMP_ALIAS(kmpc_set_stacksize, kmp_set_stacksize);
KMP_ALIAS(kmpc_set_stacksize_s, kmp_set_stacksize_s);

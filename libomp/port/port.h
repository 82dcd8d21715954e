/* The contract that each platform's back end implements. Every function preserves errno. */
#ifndef KMP_PORT_PORT_H
#define KMP_PORT_PORT_H

#include "base/base.h"
#include "port/frame.h"

#include <limits.h>
#include <pthread.h>

/* What malloc guarantees, and programs expect. On 32-bit x86, Clang's max_align_t has only half of
 * GCC's alignment. */
#if defined(__i386__) && defined(__linux__)
constexpr size_t KMP_MALLOC_ALIGNMENT = 16;
#else
constexpr size_t KMP_MALLOC_ALIGNMENT = alignof(max_align_t);
#endif

static constexpr uint64_t KMP_NO_TIMEOUT = UINT64_MAX;

/* Blocks while *word == expected, for at most `timeout_ns`. May return spuriously. */
void kmp_port_sleep(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns);
/* Wakes one or all of the threads blocked on `word`. Does not read it: it may have been freed. */
void kmp_port_wake(_Atomic uint32_t *word, bool wake_all);
void kmp_port_yield(void);
/* Reads the monotonic clock. */
uint64_t kmp_port_get_time_ns(void);
/* The resolution of kmp_port_get_time_ns: at least 1. */
uint64_t kmp_port_get_time_resolution_ns(void);

typedef void *kmp_thread_start_fn(void *data);

/* Starts a joinable worker with `stack_size` bytes for its frames, and the caller's signal mask.
 * If the program has raised the default size of its threads' stacks above that since
 * kmp_port_get_default_stack_size, the worker gets that size. Returns 0 or an errno value. */
int kmp_port_start_thread(pthread_t *thread, kmp_thread_start_fn *start, void *data,
                          size_t stack_size);
/* The stack size of a worker when no environment variable sets it. */
size_t kmp_port_get_default_stack_size(void);
/* Discards the state of the parent's other threads. Call it in a forked child. */
void kmp_port_reset_in_child(void);

/* The calling thread's ID, as debuggers and `ps` show it. */
uint64_t kmp_port_get_thread_id(void);
/* The same without a system call, or 0 if that is impossible. */
uint64_t kmp_port_find_debugger_thread_id(void);
/* Sets the name that `ps` and debuggers show for the calling thread, where threads have names. */
void kmp_port_set_thread_name(const char *name);

static constexpr int KMP_CPUS_PER_WORD = sizeof(unsigned long) * CHAR_BIT;

/* CPU n is bit n % KMP_CPUS_PER_WORD of bits[n / KMP_CPUS_PER_WORD]. */
struct kmp_mask {
    unsigned long *bits;
    size_t word_count;
};

/* `mask` may start zeroed, and grows as needed. The caller frees `bits`. */
void kmp_port_add_mask_cpu(struct kmp_mask *mask, size_t cpu);
uint32_t kmp_port_count_mask_cpus(struct kmp_mask mask);

/* The number of CPUs in the calling thread's affinity mask: at least 1. */
uint32_t kmp_port_count_cpus(void);
/* The calling thread's affinity mask, which is never empty. The caller frees `bits`. */
struct kmp_mask kmp_port_get_mask(void);
/* The same mask in permanent memory. Does not call malloc. */
struct kmp_mask kmp_port_get_permanent_mask(void);
/* Binds the calling thread. Returns 0 or an errno value, ENOSYS where threads cannot be bound. */
int kmp_port_set_mask(struct kmp_mask mask);
/* For a new worker, on a system where it inherits only one CPU of its creator's mask. */
void kmp_port_inherit_mask(void);
/* The CPU that runs the calling thread, or -1 if unknown. */
int kmp_port_get_current_cpu(void);

/* The IDs of a CPU's L3 cache and socket. Each is unique in the machine, but they are not dense. */
struct kmp_locality {
    uint16_t cache, socket;
};

struct kmp_locality_table {
    const struct kmp_locality *localities; /* by CPU number */
    uint32_t cpu_count;                    /* 0 if the topology is unknown */
};

/* Covers the CPUs of `mask`, in permanent memory. Does not call malloc. */
struct kmp_locality_table kmp_port_read_localities(struct kmp_mask mask);

/* Whether that knows nothing, but hwloc reads the system's locality groups. */
#ifdef KMP_PORT_SOLARIS
static constexpr bool KMP_PORT_NEEDS_HWLOC_FOR_LOCALITIES = true;
#else
static constexpr bool KMP_PORT_NEEDS_HWLOC_FOR_LOCALITIES = false;
#endif

/* The container's CPU quota, rounded up to whole CPUs, or 0 for none. */
uint32_t kmp_port_get_cpu_quota(void);
/* The number of runnable threads of other processes that compete for the `cpu_count` CPUs of the
 * caller's affinity mask. Takes microseconds. */
uint32_t kmp_port_measure_external_load(uint32_t cpu_count);

/* Zeroed, page-aligned memory that is locked in RAM, or nullptr. */
void *kmp_port_allocate_pinned(size_t size);
void kmp_port_free_pinned(void *memory, size_t size);

/* Caches what kmp_port_start_thread and kmp_port_is_runtime_code need from the loader. Takes the
 * loader's lock, so call it at load. */
void kmp_port_cache_loader_state(void);
/* Whether the loaded objects request the runtime as libgomp, and never as libomp or libiomp5. Takes
 * the loader's lock. */
bool kmp_port_needs_only_libgomp(void);
/* Whether the process is known never to have had a second thread, which could hold a lock. */
bool kmp_port_is_single_threaded(void);

/* Call it before kmp_port_is_runtime_code. Only the first call takes the loader's lock. */
void kmp_port_locate_runtime_code(void);
extern _Atomic uintptr_t kmp_port_code_start, kmp_port_code_size;

/* Async-signal-safe. Always false when the runtime is linked into the program itself. */
KMP_INLINE bool kmp_port_is_runtime_code(const void *address)
{
    /* Pairs with the release in kmp_port_locate_runtime_code. */
    uintptr_t size = atomic_load_explicit(&kmp_port_code_size, memory_order_acquire);
    uintptr_t start = atomic_load_explicit(&kmp_port_code_start, memory_order_relaxed);
    return (uintptr_t)address - start < size;
}

/* Whether a loaded object has the dynamic symbol `name` at `address`. */
bool kmp_port_is_exported_as(const void *address, const char *name);
/* Returns the address of a variable that the executable defines without exporting it, or nullptr.
 * This requires reading the executable's file, so it is done only if the executable imports the
 * symbol `import`. Takes no lock. */
void *kmp_port_find_unexported_variable(const char *name, const char *import);

/* Whether the process is set-user-ID or similar, so that its environment is untrusted. */
bool kmp_port_is_privileged(void);

/* The widest floating-point types, and whether a struct argument has the same layout on the stack
 * as separate arguments. */
#if defined(__x86_64__) || defined(__i386__)
typedef __float128 kmp_port_quad;
typedef _Complex float kmp_port_complex_quad [[gnu::mode(TC)]];
#define KMP_PORT_PASSES_STRUCTS_ON_STACK 1
#else
typedef long double kmp_port_quad;
typedef _Complex long double kmp_port_complex_quad;
#define KMP_PORT_PASSES_STRUCTS_ON_STACK 0
#endif

/* The calling thread's floating-point control modes: rounding, precision, exception masks and
 * denormal handling. 0 on architectures where LLVM's libomp does not copy them to workers. */
KMP_INLINE uint32_t kmp_port_get_float_mode(void)
{
#if defined(__x86_64__) || defined(__i386__)
    uint16_t x87;
    uint32_t sse = 0;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
#ifdef __SSE__
    constexpr uint32_t SSE_CONTROL_BITS = 0xffc0;
    sse = __builtin_ia32_stmxcsr() & SSE_CONTROL_BITS;
#endif
    return sse << 16 | x87;
#else
    return 0;
#endif
}

KMP_INLINE void kmp_port_set_float_mode(uint32_t mode)
{
    if (kmp_likely(mode == kmp_port_get_float_mode()))
        return;
#if defined(__x86_64__) || defined(__i386__)
    uint16_t x87 = (uint16_t)mode;
    /* Clear pending exceptions first, or unmasking one would trap. */
    __asm__ volatile("fnclex; fldcw %0" : : "m"(x87));
#ifdef __SSE__
    __builtin_ia32_ldmxcsr(mode >> 16);
#endif
#endif
}

/* The CPU's hint for one iteration of a spin loop. */
KMP_INLINE void kmp_port_relax_cpu(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#elif defined(__sparc__)
    __asm__ volatile("rd %%ccr, %%g0" ::: "memory");
#else
    atomic_signal_fence(memory_order_seq_cst);
#endif
}

#endif

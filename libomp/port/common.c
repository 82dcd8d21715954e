/* Port functions that all back ends share: clock, thread creation, CPU masks and pinned memory. */
#include "port/internal.h"

#include "base/heap.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static constexpr size_t MIB = 1 << 20;
/* The default when RLIMIT_STACK cannot be inherited and address space is limited. */
static constexpr size_t FALLBACK_STACK_SIZE = 8 * MIB;
/* The default when RLIMIT_STACK is unlimited. */
static constexpr size_t UNLIMITED_STACK_SIZE = 64 * MIB;
static constexpr size_t MAX_INHERITED_STACK_SIZE = 1024 * MIB;
/* For the C library's thread descriptor and surplus TLS, and for the runtime's own frames. */
static constexpr size_t STACK_RESERVE_SIZE = 64 * 1024;
static constexpr size_t INITIAL_MASK_WORD_COUNT = 1024 / KMP_CPUS_PER_WORD;

/* The C library's default stack size at the last kmp_port_get_default_stack_size, or 0. */
static _Atomic size_t initial_pthread_stack_size;

void kmp_port_yield(void)
{
    KMP_PRESERVE_ERRNO;
    (void)sched_yield();
}

static uint64_t convert_to_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * KMP_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t kmp_port_get_time_ns(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return convert_to_ns(now);
}

uint64_t kmp_port_get_time_resolution_ns(void)
{
    struct timespec resolution;
    (void)clock_getres(CLOCK_MONOTONIC, &resolution);
    return KMP_MAX(convert_to_ns(resolution), 1);
}

static uint64_t get_page_size(void)
{
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Returns UINT64_MAX if there is no limit. */
static uint64_t get_soft_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur;
}

/* Reflects pthread_setattr_default_np. */
static size_t get_pthread_stack_size(void)
{
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_attr_init(&attributes) == 0) {
        (void)pthread_attr_getstacksize(&attributes, &size);
        (void)pthread_attr_destroy(&attributes);
    }
    return size;
}

static size_t derive_stack_size(uint64_t limit)
{
    if (limit <= MAX_INHERITED_STACK_SIZE)
        return (size_t)limit;
    /* Large stacks would exhaust a 32-bit or limited address space. */
    if (sizeof(void *) < sizeof(uint64_t) || get_soft_limit(RLIMIT_AS) != UINT64_MAX)
        return FALLBACK_STACK_SIZE;
    if (limit == UINT64_MAX)
        return UNLIMITED_STACK_SIZE;
    /* The kernel refuses a stack that is larger than physical memory. */
    uint64_t half_of_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * get_page_size() / 2;
    return (size_t)KMP_MIN(limit, half_of_memory);
}

size_t kmp_port_get_default_stack_size(void)
{
    KMP_PRESERVE_ERRNO;
    uint64_t limit = get_soft_limit(RLIMIT_STACK);
    size_t size = derive_stack_size(limit);
    size_t pthread_size = get_pthread_stack_size();
    atomic_store_explicit(&initial_pthread_stack_size, pthread_size, memory_order_relaxed);
    /* Unless the program has changed it, glibc's default is the limit, rounded up to a page. */
    bool is_from_limit = pthread_size >= limit && pthread_size - limit < get_page_size();
    return is_from_limit ? size : KMP_MAX(size, pthread_size);
}

int kmp_port_start_thread(pthread_t *thread, kmp_thread_start_fn *start, void *data,
                          size_t stack_size)
{
    KMP_PRESERVE_ERRNO;
    size_t pthread_stack_size = get_pthread_stack_size();
    if (pthread_stack_size !=
        atomic_load_explicit(&initial_pthread_stack_size, memory_order_relaxed))
        stack_size = KMP_MAX(stack_size, pthread_stack_size);
    if (stack_size > PTRDIFF_MAX)
        return ENOMEM;
    /* glibc allocates static TLS, which includes every threadprivate array, from the stack. */
    size_t size = stack_size + kmp_port_get_tls_size() + STACK_RESERVE_SIZE;
    size = KMP_MAX(size, (size_t)PTHREAD_STACK_MIN);

    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    error = pthread_attr_setstacksize(&attributes, kmp_round_up(size, (uintptr_t)get_page_size()));
    if (!error)
        error = pthread_create(thread, &attributes, start, data);
    (void)pthread_attr_destroy(&attributes);
    return error;
}

void kmp_port_add_mask_cpu(struct kmp_mask *mask, size_t cpu)
{
    size_t word_index = cpu / KMP_CPUS_PER_WORD;
    if (word_index >= mask->word_count)
        mask->bits = kmp_heap_reallocate(mask->bits, word_index + 1, sizeof *mask->bits);
    while (word_index >= mask->word_count)
        mask->bits[mask->word_count++] = 0;
    mask->bits[word_index] |= 1UL << cpu % KMP_CPUS_PER_WORD;
}

/* __builtin_popcountl would call libgcc, at the cost of a page fault (`first-region`). */
uint32_t kmp_port_count_mask_cpus(struct kmp_mask mask)
{
    uint32_t count = 0;
    for (size_t word_index = 0; word_index < mask.word_count; word_index++)
        for (unsigned long bits = mask.bits[word_index]; bits; bits &= bits - 1)
            count++;
    return count;
}

uint32_t kmp_port_count_online_cpus(void)
{
    KMP_PRESERVE_ERRNO;
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return (uint32_t)KMP_MAX(count, 1);
}

bool kmp_port_read_online_mask(struct kmp_mask mask)
{
    uint32_t cpu_count = kmp_port_count_online_cpus();
    if (cpu_count > mask.word_count * KMP_CPUS_PER_WORD)
        return false;
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        kmp_port_add_mask_cpu(&mask, cpu);
    return true;
}

/* The kernel's mask size cannot be queried, so double the buffer until it is sufficient. */
static struct kmp_mask allocate_current_mask(bool is_permanent)
{
    KMP_PRESERVE_ERRNO;
    for (struct kmp_mask mask = {.word_count = INITIAL_MASK_WORD_COUNT};; mask.word_count *= 2) {
        size_t size = mask.word_count * sizeof *mask.bits;
        mask.bits =
            is_permanent ? kmp_heap_allocate_permanent(size) : kmp_heap_allocate_unpadded(1, size);
        if (kmp_port_read_mask(mask))
            return mask;
        if (!is_permanent)
            free(mask.bits);
    }
}

struct kmp_mask kmp_port_get_mask(void)
{
    return allocate_current_mask(false);
}

struct kmp_mask kmp_port_get_permanent_mask(void)
{
    return allocate_current_mask(true);
}

/* Avoids malloc where it can, because the program's malloc may call omp_get_num_procs. */
uint32_t kmp_port_count_cpus(void)
{
    KMP_PRESERVE_ERRNO;
    struct kmp_mask mask = {(unsigned long[INITIAL_MASK_WORD_COUNT]){}, INITIAL_MASK_WORD_COUNT};
    if (kmp_port_read_mask(mask))
        return kmp_port_count_mask_cpus(mask);
    mask = kmp_port_get_mask();
    uint32_t count = kmp_port_count_mask_cpus(mask);
    free(mask.bits);
    return count;
}

void *kmp_port_allocate_pinned(size_t size)
{
    KMP_PRESERVE_ERRNO;
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED)
        return nullptr;
    if (mlock(memory, size) == 0)
        return memory;
    (void)munmap(memory, size);
    return nullptr;
}

void kmp_port_free_pinned(void *memory, size_t size)
{
    KMP_PRESERVE_ERRNO;
    (void)munmap(memory, size);
}

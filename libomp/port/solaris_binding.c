/* Affinity masks on Solaris and illumos, which bind a thread to one CPU or to none.
 *
 * For a mask of several CPUs, the thread takes the least used CPU of the mask, and
 * then reports that mask as its own. A new thread inherits only the CPU, so each CPU also records
 * the last mask that it stood for. */
#include "port/internal.h"

#include "base/heap.h"

#include <string.h>
#include <sys/processor.h>
#include <sys/procset.h>
#include <sys/pset.h>
#include <sys/types.h>
#include <unistd.h>

/* Constant and permanent. There is one for each distinct mask. */
struct recorded_mask {
    const struct recorded_mask *next;
    size_t word_count;
    unsigned long bits[];
};

struct cpu_state {
    _Atomic uint32_t thread_count; /* that kmp_port_set_mask has bound to it */
    _Atomic(const struct recorded_mask *) last_mask;
};

static _Atomic(const struct recorded_mask *) mask_list;
static _Atomic(struct cpu_state *) cpu_states; /* by CPU number; null until a thread is bound */
static pthread_key_t cpu_key;                  /* the state in which the thread is counted */
static thread_local const struct recorded_mask *own_mask;

static size_t count_cpu_numbers(void)
{
    return (size_t)sysconf(_SC_CPUID_MAX) + 1;
}

static void release_cpu(void *state)
{
    atomic_fetch_sub_explicit(&((struct cpu_state *)state)->thread_count, 1, memory_order_relaxed);
}

static void recount_in_child(void)
{
    struct cpu_state *states = atomic_load_explicit(&cpu_states, memory_order_relaxed);
    for (size_t cpu = 0; states && cpu < count_cpu_numbers(); cpu++)
        atomic_store_explicit(&states[cpu].thread_count,
                              &states[cpu] == pthread_getspecific(cpu_key), memory_order_relaxed);
}

static void create_cpu_states(void)
{
    (void)pthread_key_create(&cpu_key, release_cpu);
    (void)pthread_atfork(nullptr, nullptr, recount_in_child);
    /* Releases to find_logical_mask. */
    atomic_store_explicit(
        &cpu_states, kmp_heap_allocate_permanent(count_cpu_numbers() * sizeof(struct cpu_state)),
        memory_order_release);
}

static const struct recorded_mask *record_mask(struct kmp_mask mask)
{
    while (!mask.bits[mask.word_count - 1])
        mask.word_count--;
    size_t size = mask.word_count * sizeof *mask.bits;
    /* Acquires from the compare-and-swap below. */
    const struct recorded_mask *head = atomic_load_explicit(&mask_list, memory_order_acquire);
    for (const struct recorded_mask *known = head; known; known = known->next)
        if (known->word_count == mask.word_count && memcmp(known->bits, mask.bits, size) == 0)
            return known;
    struct recorded_mask *copy = kmp_heap_allocate_permanent(sizeof *copy + size);
    *copy = (struct recorded_mask){head, mask.word_count};
    memcpy(copy->bits, mask.bits, size);
    while (!atomic_compare_exchange_weak_explicit(&mask_list, &copy->next, copy,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return copy;
}

static bool has_cpu(const struct recorded_mask *mask, size_t cpu)
{
    return cpu / KMP_CPUS_PER_WORD < mask->word_count &&
           mask->bits[cpu / KMP_CPUS_PER_WORD] >> cpu % KMP_CPUS_PER_WORD & 1;
}

static processorid_t get_bound_cpu(void)
{
    processorid_t cpu;
    return processor_bind(P_LWPID, P_MYID, PBIND_QUERY, &cpu) == 0 ? cpu : PBIND_NONE;
}

/* Returns null if the program or the user bound the caller to `cpu`. */
static const struct recorded_mask *find_logical_mask(processorid_t cpu)
{
    struct cpu_state *states = atomic_load_explicit(&cpu_states, memory_order_acquire);
    if (!states || cpu == PBIND_NONE)
        return nullptr;
    if (own_mask)
        return pthread_getspecific(cpu_key) == &states[cpu] ? own_mask : nullptr;
    /* Acquires from bind_to_mask. */
    return atomic_load_explicit(&states[cpu].last_mask, memory_order_acquire);
}

/* The CPU numbers of a processor set need not be contiguous. */
bool kmp_port_read_mask(struct kmp_mask mask)
{
    if (count_cpu_numbers() > mask.word_count * KMP_CPUS_PER_WORD)
        return false;
    uint_t capacity = (uint_t)sysconf(_SC_NPROCESSORS_MAX), count = capacity;
    processorid_t cpus[capacity];
    cpus[0] = get_bound_cpu();
    const struct recorded_mask *logical = find_logical_mask(cpus[0]);
    if (logical) {
        memcpy(mask.bits, logical->bits,
               KMP_MIN(logical->word_count, mask.word_count) * sizeof *mask.bits);
        return true;
    }
    if (cpus[0] != PBIND_NONE)
        count = 1;
    else if (pset_info(PS_MYID, nullptr, &count, cpus) != 0 || !count)
        return kmp_port_read_online_mask(mask);
    for (uint_t i = 0; i < KMP_MIN(count, capacity); i++)
        kmp_port_add_mask_cpu(&mask, (size_t)cpus[i]);
    return true;
}

/* Counts the caller on the least used CPU of `mask` among `cpus`, and returns that CPU. Returns
 * PBIND_NONE if there is no such CPU. */
static processorid_t claim_cpu(struct cpu_state *states, const struct recorded_mask *mask,
                               const processorid_t *cpus, uint_t count)
{
    for (;;) {
        processorid_t best = PBIND_NONE;
        uint32_t min_count = UINT32_MAX;
        for (uint_t i = 0; i < count; i++) {
            uint32_t thread_count =
                atomic_load_explicit(&states[cpus[i]].thread_count, memory_order_relaxed);
            if (has_cpu(mask, (size_t)cpus[i]) && thread_count < min_count) {
                best = cpus[i];
                min_count = thread_count;
            }
        }
        if (best == PBIND_NONE || atomic_compare_exchange_strong_explicit(
                                      &states[best].thread_count, &min_count, min_count + 1,
                                      memory_order_relaxed, memory_order_relaxed))
            return best;
    }
}

static int bind_to_mask(const struct recorded_mask *mask)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, create_cpu_states);
    struct cpu_state *states = atomic_load_explicit(&cpu_states, memory_order_relaxed);
    uint_t capacity = (uint_t)sysconf(_SC_NPROCESSORS_MAX), count = capacity, usable_count = 0;
    processorid_t cpus[capacity];
    if (pset_info(PS_MYID, nullptr, &count, cpus) != 0)
        return errno;
    count = KMP_MIN(count, capacity);
    for (uint_t i = 0; i < count; i++)
        usable_count += has_cpu(mask, (size_t)cpus[i]);
    if (!usable_count)
        return EINVAL;

    if (pthread_getspecific(cpu_key))
        release_cpu(pthread_getspecific(cpu_key));
    processorid_t cpu = usable_count < count ? claim_cpu(states, mask, cpus, count) : PBIND_NONE;
    (void)pthread_setspecific(cpu_key, cpu == PBIND_NONE ? nullptr : &states[cpu]);
    own_mask = mask;
    if (cpu != PBIND_NONE)
        atomic_store_explicit(&states[cpu].last_mask, mask, memory_order_release);
    return processor_bind(P_LWPID, P_MYID, cpu, nullptr) ? errno : 0;
}

int kmp_port_set_mask(struct kmp_mask mask)
{
    KMP_PRESERVE_ERRNO;
    return kmp_port_count_mask_cpus(mask) ? bind_to_mask(record_mask(mask)) : EINVAL;
}

void kmp_port_inherit_mask(void)
{
    KMP_PRESERVE_ERRNO;
    if (!atomic_load_explicit(&cpu_states, memory_order_relaxed))
        return;
    const struct recorded_mask *mask = find_logical_mask(get_bound_cpu());
    if (mask)
        (void)bind_to_mask(mask);
}

/* The affinity-mask extensions of Clang's omp.h. A kmp_affinity_mask_t points to a struct kmp_mask.
 * As in LLVM's runtime, the result is 0 on success and -1 for an invalid mask or CPU. */
#include "api/entry.h"
#include "base/heap.h"
#include "lifecycle/lifecycle.h"
#include "place/mask.h"

#include <stdlib.h>
#include <unistd.h>

KMP_EXPORT void kmp_create_affinity_mask(void **mask);
KMP_EXPORT void kmp_destroy_affinity_mask(void **mask);
KMP_EXPORT int kmp_get_affinity_max_proc(void);
KMP_EXPORT int kmp_set_affinity(void **mask);
KMP_EXPORT int kmp_get_affinity(void **mask);

/* CPU numbers may be sparse, so the highest can exceed the CPU count. */
static int compute_cpu_limit(void)
{
    int limit = (int)sysconf(_SC_NPROCESSORS_CONF);
    struct kmp_mask allowed = kmp_port_get_mask();
    for (uint32_t cpu = 0; cpu < kmp_mask_get_capacity(allowed); cpu++)
        if (kmp_mask_has_cpu(allowed, cpu))
            limit = KMP_MAX(limit, (int)cpu + 1);
    free(allowed.bits);
    return limit;
}

/* Takes no lock, because computing the limit calls malloc. The first result is kept. */
static int get_cpu_limit(void)
{
    static _Atomic int cpu_limit;
    int expected = 0;
    if (!atomic_load_explicit(&cpu_limit, memory_order_relaxed))
        (void)atomic_compare_exchange_strong_explicit(&cpu_limit, &expected, compute_cpu_limit(),
                                                      memory_order_relaxed, memory_order_relaxed);
    return atomic_load_explicit(&cpu_limit, memory_order_relaxed);
}

static bool are_arguments_valid(int cpu, void **mask)
{
    return mask && *mask && cpu >= 0 && cpu < get_cpu_limit();
}

void kmp_create_affinity_mask(void **mask)
{
    *mask = kmp_heap_allocate_zeroed(1, sizeof(struct kmp_mask));
}

void kmp_destroy_affinity_mask(void **mask)
{
    struct kmp_mask *set = *mask;
    if (set)
        free(set->bits);
    free(set);
    *mask = nullptr;
}

int kmp_get_affinity_max_proc(void)
{
    return get_cpu_limit();
}

static int add_cpu(int cpu, void **mask)
{
    if (!are_arguments_valid(cpu, mask))
        return -1;
    kmp_port_add_mask_cpu(*mask, (uint32_t)cpu);
    return 0;
}

static int remove_cpu(int cpu, void **mask)
{
    if (!are_arguments_valid(cpu, mask))
        return -1;
    kmp_mask_remove_cpu(*mask, (uint32_t)cpu);
    return 0;
}

static int test_cpu(int cpu, void **mask)
{
    return are_arguments_valid(cpu, mask)
               ? kmp_mask_has_cpu(*(struct kmp_mask *)*mask, (uint32_t)cpu)
               : -1;
}

int kmp_set_affinity(void **mask)
{
    /* Initialize first, so that the default team size and the places do not depend on `mask`. */
    struct kmp_thread *self = kmp_get_self();
    if (!are_arguments_valid(0, mask))
        return -1;
    const struct kmp_mask *set = *mask;
    int error = set->word_count ? kmp_port_set_mask(*set) : -1;
    self->has_program_mask |= !error;
    return error;
}

int kmp_get_affinity(void **mask)
{
    if (!are_arguments_valid(0, mask))
        return -1;
    struct kmp_mask *set = *mask;
    free(set->bits);
    *set = kmp_port_get_mask();
    return 0;
}

KMP_ENTRY(int, kmp_set_thread_affinity_mask_initial, (void))
{
    struct kmp_thread *self = kmp_get_self();
    int error = kmp_port_set_mask(kmp_settings_get_initial_mask());
    if (!error)
        self->bound_place = KMP_NO_PLACE;
    return error;
}

/* Fortran passes these arguments as C does. */
KMP_ALIAS(kmp_create_affinity_mask_, kmp_create_affinity_mask);
KMP_ALIAS(kmp_destroy_affinity_mask_, kmp_destroy_affinity_mask);
KMP_ALIAS(kmp_get_affinity_, kmp_get_affinity);
KMP_ALIAS(kmp_get_affinity_max_proc_, kmp_get_affinity_max_proc);
KMP_ALIAS(kmp_set_affinity_, kmp_set_affinity);

/* The Fortran and C forms, and the name to which Intel's compilers translate the C form. */
#define CPU_ROUTINE_FORMS(name, function)                                                          \
    KMP_ENTRY(int, kmp_##name##_, (const int *cpu, void **mask))                                   \
    {                                                                                              \
        return function(*cpu, mask);                                                               \
    }                                                                                              \
    KMP_ENTRY(int, kmp_##name, (int cpu, void **mask))                                             \
    {                                                                                              \
        return function(cpu, mask);                                                                \
    }                                                                                              \
    KMP_ALIAS(kmpc_##name, kmp_##name)

CPU_ROUTINE_FORMS(set_affinity_mask_proc, add_cpu);
CPU_ROUTINE_FORMS(unset_affinity_mask_proc, remove_cpu);
CPU_ROUTINE_FORMS(get_affinity_mask_proc, test_cpu);

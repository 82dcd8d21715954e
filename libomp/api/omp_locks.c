/* OpenMP's lock routines. A lock occupies the first four bytes of any compiler's lock type. */
#include "api/forms.h"
#include "locks/nest_lock.h"

#define LOCK (struct kmp_lock * lock)

KMP_ROUTINE(void, omp_init_lock, LOCK, kmp_mutex_init(lock, 0, KMP_CALL_SITE()));
KMP_ROUTINE(void, omp_destroy_lock, LOCK, kmp_mutex_destroy(lock, KMP_MUTEX_LOCK, KMP_CALL_SITE()));
KMP_ROUTINE(void, omp_set_lock, LOCK, KMP_MUTEX_SET(lock));
KMP_ROUTINE(void, omp_unset_lock, LOCK, KMP_MUTEX_UNSET(lock));
KMP_ROUTINE(int, omp_test_lock, LOCK, return kmp_mutex_test(lock, KMP_CALL_SITE()));

KMP_ROUTINE(void, omp_init_nest_lock, LOCK, kmp_nest_lock_init(lock, 0, KMP_CALL_SITE()));
KMP_ROUTINE(void, omp_destroy_nest_lock, LOCK,
            kmp_mutex_destroy(lock, KMP_MUTEX_NEST_LOCK, KMP_CALL_SITE()));
/* Where a symbol has one version, Clang's programs call this function too. */
KMP_ROUTINE(void, omp_set_nest_lock, LOCK,
            KMP_NEST_LOCK_SET(lock, KMP_SEVERAL_VERSIONS ? KMP_OWNED_BY_TASK
                                                         : KMP_OWNED_BY_TASK_OR_THREAD));
KMP_ROUTINE(void, omp_unset_nest_lock, LOCK, KMP_NEST_LOCK_UNSET(lock));
KMP_ROUTINE(int, omp_test_nest_lock, LOCK, return KMP_NEST_LOCK_TEST(lock));

KMP_ENTRY(void, kmp_llvm_set_nest_lock, LOCK)
{
    KMP_NEST_LOCK_SET(lock, KMP_OWNED_BY_TASK_OR_THREAD);
}

/* Exported at symbol version OMP_1.0, where a thread, not a task, owns a nestable lock. */
KMP_ENTRY(void, kmp_old_set_nest_lock, LOCK)
{
    kmp_nest_lock_acquire_slow(lock, KMP_OWNED_BY_THREAD, true, KMP_CALL_SITE());
}

KMP_ENTRY(int, kmp_old_test_nest_lock, LOCK)
{
    return kmp_nest_lock_acquire_slow(lock, KMP_OWNED_BY_THREAD, false, KMP_CALL_SITE());
}

#define INIT_WITH_HINT(name, init)                                                                 \
    KMP_ENTRY(void, name, (struct kmp_lock * lock, uint32_t hint))                                 \
    {                                                                                              \
        init(lock, hint, KMP_CALL_SITE());                                                         \
    }                                                                                              \
    KMP_ENTRY(void, name##_, (struct kmp_lock * lock, const uint32_t *hint))                       \
    {                                                                                              \
        init(lock, *hint, KMP_CALL_SITE());                                                        \
    }

INIT_WITH_HINT(omp_init_lock_with_hint, kmp_mutex_init)
INIT_WITH_HINT(omp_init_nest_lock_with_hint, kmp_nest_lock_init)

/* The lock routines under the names that Intel's compilers emit. */
#include "kmpc/kmpc.h"

#include "locks/nest_lock.h"

#define LOCK_ENTRY(type, name, statement)                                                          \
    KMP_ENTRY(type, name, (KMPC_CALLER, struct kmp_lock * lock))                                   \
    {                                                                                              \
        statement;                                                                                 \
    }
#define LIFETIME_ENTRIES(suffix, kind, init)                                                       \
    LOCK_ENTRY(void, __kmpc_init_##suffix, init(lock, 0, KMP_CALL_SITE()))                         \
    LOCK_ENTRY(void, __kmpc_destroy_##suffix, kmp_mutex_destroy(lock, kind, KMP_CALL_SITE()))      \
    KMP_ENTRY(void, __kmpc_init_##suffix##_with_hint,                                              \
              (KMPC_CALLER, struct kmp_lock * lock, uintptr_t hint))                               \
    {                                                                                              \
        init(lock, (uint32_t)hint, KMP_CALL_SITE());                                               \
    }

LIFETIME_ENTRIES(lock, KMP_MUTEX_LOCK, kmp_mutex_init)
LOCK_ENTRY(void, __kmpc_set_lock, KMP_MUTEX_SET(lock))
LOCK_ENTRY(void, __kmpc_unset_lock, KMP_MUTEX_UNSET(lock))
LOCK_ENTRY(int, __kmpc_test_lock, return kmp_mutex_test(lock, KMP_CALL_SITE()))

LIFETIME_ENTRIES(nest_lock, KMP_MUTEX_NEST_LOCK, kmp_nest_lock_init)
LOCK_ENTRY(void, __kmpc_set_nest_lock, KMP_NEST_LOCK_SET(lock, KMP_OWNED_BY_TASK_OR_THREAD))
LOCK_ENTRY(void, __kmpc_unset_nest_lock, KMP_NEST_LOCK_UNSET(lock))
LOCK_ENTRY(int, __kmpc_test_nest_lock, return KMP_NEST_LOCK_TEST(lock))

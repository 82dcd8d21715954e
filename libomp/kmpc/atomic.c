/* The __kmpc_atomic_* family, which Intel's compilers emit. exports/generate.awk decodes each name
 * in exports/table into one line of exports/atomics.h, which uses the macros below. */
#include "kmpc/kmpc.h"

#include "locks/mutex.h"

#include <string.h>

typedef kmp_port_quad float16;
typedef kmp_port_complex_quad cmplx16;
typedef int8_t fixed1;
typedef int16_t fixed2;
typedef int32_t fixed4;
typedef int64_t fixed8;
typedef uint8_t fixed1u;
typedef uint16_t fixed2u;
typedef uint32_t fixed4u;
typedef uint64_t fixed8u;
typedef float float4;
typedef double float8;
typedef long double float10;
typedef _Complex float cmplx4;
typedef _Complex double cmplx8;
typedef _Complex long double cmplx10;

#define APPLY_add(left, right) ((left) + (right))
#define APPLY_sub(left, right) ((left) - (right))
#define APPLY_mul(left, right) ((left) * (right))
#define APPLY_div(left, right) ((left) / (right))
#define APPLY_andb(left, right) ((left) & (right))
#define APPLY_orb(left, right) ((left) | (right))
#define APPLY_xor(left, right) ((left) ^ (right))
#define APPLY_neqv(left, right) ((left) ^ (right))
#define APPLY_eqv(left, right) ((left) ^ ~(right))
#define APPLY_andl(left, right) ((left) && (right))
#define APPLY_orl(left, right) ((left) || (right))
#define APPLY_shl(left, right) ((uint64_t)(left) << (right))
#define APPLY_shr(left, right) ((left) >> (right))
#define APPLY_max(left, right) ((left) < (right) ? (right) : (left))
#define APPLY_min(left, right) ((left) > (right) ? (right) : (left))
#define APPLY_swp(left, right) (right)

/* Other objects use the lock of GOMP_atomic_start, as GCC's code does for them. */
KMP_INLINE bool is_lock_free(const void *target, size_t size)
{
    return size <= sizeof(uint64_t) && (uintptr_t)target % size == 0;
}

#define SELECT_BY_SIZE(size, statement)                                                            \
    do {                                                                                           \
        if ((size) == 1)                                                                           \
            statement(uint8_t);                                                                    \
        else if ((size) == 2)                                                                      \
            statement(uint16_t);                                                                   \
        else if ((size) == 4)                                                                      \
            statement(uint32_t);                                                                   \
        else                                                                                       \
            statement(uint64_t);                                                                   \
    } while (false)

/* The locked paths are not inlined, since there are hundreds of callers. */
[[gnu::noinline]] static void lock_and_copy(const void *target, void *value, size_t size)
{
    kmp_lock_acquire_fork_safe(&kmp_atomic_fallback_lock);
    memcpy(value, target, size);
}

[[gnu::noinline]] static void copy_and_unlock(void *target, const void *value, size_t size)
{
    memcpy(target, value, size);
    kmp_lock_release(&kmp_atomic_fallback_lock);
}

/* Copies `*target` to `value`. An object that is not lock-free stays locked until the update ends.
 */
static inline void begin_update(const void *target, void *value, size_t size)
{
#define LOAD(word) memcpy(value, &(word){atomic_load((const _Atomic word *)target)}, sizeof(word))
    if (is_lock_free(target, size))
        SELECT_BY_SIZE(size, LOAD);
    else
        lock_and_copy(target, value, size);
}

KMP_INLINE void abandon_update(const void *target, size_t size)
{
    if (!is_lock_free(target, size))
        kmp_lock_release(&kmp_atomic_fallback_lock);
}

/* Stores `*desired` if `*target` is still `*expected`. Otherwise reloads `*expected`. */
static inline bool try_commit_update(void *target, void *expected, const void *desired, size_t size)
{
#define EXCHANGE(word)                                                                             \
    return atomic_compare_exchange_strong((_Atomic word *)target, (word *)expected,                \
                                          *(word *)memcpy(&(word){}, desired, sizeof(word)))
    if (is_lock_free(target, size))
        SELECT_BY_SIZE(size, EXCHANGE);
    copy_and_unlock(target, desired, size);
    return true;
}

/* Defines `before.value` and `after.value`. The words let an exchange access a value's bits. */
#define UPDATE_TARGET(type, expression)                                                            \
    union {                                                                                        \
        type value;                                                                                \
        uint8_t word8;                                                                             \
        uint16_t word16;                                                                           \
        uint32_t word32;                                                                           \
        uint64_t word64;                                                                           \
    } before, after;                                                                               \
    begin_update(target, &before, sizeof(type));                                                   \
    do                                                                                             \
        after.value = (type)(expression);                                                          \
    while (!try_commit_update(target, &before, &after, sizeof(type)))

/* `expression` applies an operator to OLD and OPERAND. */
#define OLD(common_type) ((common_type)before.value)
#define OPERAND operand

#define ATOMIC_UPDATE(name, type, operand_type, expression)                                        \
    KMP_ENTRY(void, name, (KMPC_CALLER, type * target, operand_type operand))                      \
    {                                                                                              \
        UPDATE_TARGET(type, expression);                                                           \
    }
#define ATOMIC_CAPTURE(name, type, operand_type, expression)                                       \
    KMP_ENTRY(type, name, (KMPC_CALLER, type * target, operand_type operand, int captures_new))    \
    {                                                                                              \
        UPDATE_TARGET(type, expression);                                                           \
        return captures_new ? after.value : before.value;                                          \
    }
#define ATOMIC_SWAP(name, type, operand_type, expression)                                          \
    KMP_ENTRY(type, name, (KMPC_CALLER, type * target, operand_type operand))                      \
    {                                                                                              \
        UPDATE_TARGET(type, expression);                                                           \
        return before.value;                                                                       \
    }
/* The forms for cmplx4, which return their result through a parameter. */
#define ATOMIC_CAPTURE_INDIRECT(name, type, operand_type, expression)                              \
    KMP_ENTRY(void, name,                                                                          \
              (KMPC_CALLER, type * target, operand_type operand, type * result, int captures_new)) \
    {                                                                                              \
        UPDATE_TARGET(type, expression);                                                           \
        *result = captures_new ? after.value : before.value;                                       \
    }
#define ATOMIC_SWAP_INDIRECT(name, type, operand_type, expression)                                 \
    KMP_ENTRY(void, name, (KMPC_CALLER, type * target, operand_type operand, type * result))       \
    {                                                                                              \
        UPDATE_TARGET(type, expression);                                                           \
        *result = before.value;                                                                    \
    }
#define ATOMIC_READ(name, type)                                                                    \
    KMP_ENTRY(type, name, (KMPC_CALLER, const type *target))                                       \
    {                                                                                              \
        type value;                                                                                \
        begin_update(target, &value, sizeof value);                                                \
        abandon_update(target, sizeof value);                                                      \
        return value;                                                                              \
    }

typedef void operator_fn(void *result, void *left, void *right);

/* The compiled code supplies the operator for an object of `size` bytes. */
KMP_INLINE void apply_operator(void *target, void *operand, operator_fn *apply, size_t size)
{
    if (is_lock_free(target, size)) {
        uint64_t before, after;
        begin_update(target, &before, size);
        do
            apply(&after, &before, operand);
        while (!try_commit_update(target, &before, &after, size));
    } else {
        kmp_lock_acquire_fork_safe(&kmp_atomic_fallback_lock);
        apply(target, target, operand);
        kmp_lock_release(&kmp_atomic_fallback_lock);
    }
}

#define ATOMIC_GENERIC(name, size)                                                                 \
    KMP_ENTRY(void, name, (KMPC_CALLER, void *target, void *operand, operator_fn *apply))          \
    {                                                                                              \
        apply_operator(target, operand, apply, size);                                              \
    }

/* Defines `previous` and `is_equal`. */
#define COMPARE_AND_SWAP(type)                                                                     \
    type previous = expected;                                                                      \
    [[maybe_unused]] bool is_equal =                                                               \
        atomic_compare_exchange_strong((_Atomic type *)target, &previous, desired)
#define CAS_PARAMETERS(type) KMPC_CALLER, type *target, type expected, type desired

#define ATOMIC_bool(name, type)                                                                    \
    KMP_ENTRY(bool, name, (CAS_PARAMETERS(type)))                                                  \
    {                                                                                              \
        COMPARE_AND_SWAP(type);                                                                    \
        return is_equal;                                                                           \
    }
#define ATOMIC_val(name, type)                                                                     \
    KMP_ENTRY(type, name, (CAS_PARAMETERS(type)))                                                  \
    {                                                                                              \
        COMPARE_AND_SWAP(type);                                                                    \
        return previous;                                                                           \
    }
#define ATOMIC_bool_CAPTURE(name, type)                                                            \
    KMP_ENTRY(bool, name, (CAS_PARAMETERS(type), type * result))                                   \
    {                                                                                              \
        COMPARE_AND_SWAP(type);                                                                    \
        if (!is_equal)                                                                             \
            *result = previous;                                                                    \
        return is_equal;                                                                           \
    }
#define ATOMIC_val_CAPTURE(name, type)                                                             \
    KMP_ENTRY(type, name, (CAS_PARAMETERS(type), type * result))                                   \
    {                                                                                              \
        COMPARE_AND_SWAP(type);                                                                    \
        *result = is_equal ? desired : previous;                                                   \
        return previous;                                                                           \
    }

#include "exports/atomics.h"

KMP_ENTRY(void, __kmpc_atomic_start, (void))
{
    kmp_lock_acquire_fork_safe(&kmp_atomic_fallback_lock);
}

KMP_ENTRY(void, __kmpc_atomic_end, (void))
{
    kmp_lock_release(&kmp_atomic_fallback_lock);
}

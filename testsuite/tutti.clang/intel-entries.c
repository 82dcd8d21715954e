/* Direct calls of the entry points that only Intel's compilers and libomptarget use.
   tutti-compilers: clang
   tutti-teams: 1 3
   tutti-env: OMP_TARGET_OFFLOAD=disabled */
#include "../tutti.c/cases.h"

#include <complex.h>
#include <stdint.h>

#define CALLER void *, int32_t
#define UPDATE(name, type, operand) void __kmpc_atomic_##name(CALLER, type *, operand)
#define CAPTURE(name, type) type __kmpc_atomic_##name(CALLER, type *, type, int)
UPDATE(fixed1_add, int8_t, int8_t);
UPDATE(fixed2_sub_rev, int16_t, int16_t);
UPDATE(fixed4_mul_float8, int32_t, double);
UPDATE(fixed4u_shr, uint32_t, uint32_t);
UPDATE(fixed4_eqv, int32_t, int32_t);
UPDATE(fixed8_add, int64_t, int64_t);
UPDATE(float4_max, float, float);
UPDATE(float8_add, double, double);
UPDATE(float10_add, long double, long double);
UPDATE(cmplx4_add, float complex, float complex);
UPDATE(cmplx8_mul, double complex, double complex);
CAPTURE(fixed4_add_cpt, int32_t);
CAPTURE(float8_div_cpt_rev, double);
double __kmpc_atomic_float8_swp(CALLER, double *, double);
double complex __kmpc_atomic_cmplx8_rd(CALLER, double complex *);
void __kmpc_atomic_cmplx4_sub_cpt(CALLER, float complex *, float complex, float complex *, int);
bool __kmpc_atomic_bool_4_cas_cpt(CALLER, int32_t *, int32_t, int32_t, int32_t *);
int64_t __kmpc_atomic_val_8_cas_cpt(CALLER, int64_t *, int64_t, int64_t, int64_t *);
void __kmpc_atomic_4(CALLER, void *, void *, void (*)(void *, void *, void *));

int32_t __kmpc_barrier_master(CALLER), __kmpc_sections_init(CALLER),
    __kmpc_next_section(CALLER, int32_t), __kmpc_bound_thread_num(void *),
    __kmpc_bound_num_threads(void *), __kmpc_in_parallel(void *), __kmpc_get_target_offload(void),
    __kmpc_dispatch_next_4(CALLER, int32_t *, int32_t *, int32_t *, int32_t *);
void __kmpc_end_barrier_master(CALLER), __kmpc_end_sections(CALLER),
    __kmpc_dist_dispatch_init_4(CALLER, int32_t, int32_t *, int32_t, int32_t, int32_t, int32_t),
    __kmpc_team_static_init_4(CALLER, int32_t *, int32_t *, int32_t *, int32_t *, int32_t, int32_t),
    __kmpc_doacross_init(CALLER, int32_t, const int64_t *), __kmpc_doacross_fini(CALLER),
    __kmpc_doacross_wait(CALLER, const int64_t *), __kmpc_doacross_post(CALLER, const int64_t *),
    __kmpc_threadprivate_register_vec(void *, void *, void *(*)(void *, size_t), void *, void *,
                                      size_t);
void *__kmpc_copyprivate_light(CALLER, void *), *__kmpc_threadprivate(CALLER, void *, size_t),
    *__kmpc_task_reduction_init(int32_t, int32_t, void *),
    *__kmpc_task_reduction_get_th_data(int32_t, void *, void *);
uint64_t __kmpc_get_taskid(void), __kmpc_get_parent_taskid(void);

static void add_ints(void *result, void *left, void *right)
{
    *(int *)result = *(int *)left + *(int *)right;
}

static void concurrent_atomic_updates_are_not_lost(void)
{
    enum { COUNT = 20000 };
    int8_t narrow = 0;
    int64_t wide = 0;
    int generic = 0, one = 1;
    float maximum = -1;
    double sum = 0;
    long double long_sum = 0;
    struct {
        _Alignas(8) float padding;
        float complex value;
    } misaligned = {0, 0};
#pragma omp parallel for
    for (int i = 0; i < COUNT; i++) {
        __kmpc_atomic_fixed1_add(NULL, 0, &narrow, 1);
        __kmpc_atomic_fixed8_add(NULL, 0, &wide, INT64_C(1) << 33);
        __kmpc_atomic_4(NULL, 0, &generic, &one, add_ints);
        __kmpc_atomic_float4_max(NULL, 0, &maximum, (float)i);
        __kmpc_atomic_float8_add(NULL, 0, &sum, 0.5);
        __kmpc_atomic_float10_add(NULL, 0, &long_sum, 2);
        __kmpc_atomic_cmplx4_add(NULL, 0, &misaligned.value, 1 + 2 * I);
    }
    CHECK_EQ(narrow, COUNT % 256);
    CHECK_EQ(wide, (int64_t)COUNT << 33);
    CHECK_EQ(generic, COUNT);
    CHECK(maximum == COUNT - 1 && 2 * sum == COUNT && long_sum == 2 * COUNT);
    CHECK(misaligned.value == COUNT * (1 + 2 * I));
}

static void each_atomic_form_computes_its_result(void)
{
    int16_t narrow = 3;
    __kmpc_atomic_fixed2_sub_rev(NULL, 0, &narrow, 10);
    CHECK_EQ(narrow, 7);
    uint32_t bits = 0x80000000;
    __kmpc_atomic_fixed4u_shr(NULL, 0, &bits, 31);
    CHECK_EQ(bits, 1);
    int32_t value = 10, captured = 0;
    __kmpc_atomic_fixed4_mul_float8(NULL, 0, &value, 2.5);
    CHECK_EQ(__kmpc_atomic_fixed4_add_cpt(NULL, 0, &value, 1, 0), 25);
    CHECK_EQ(__kmpc_atomic_fixed4_add_cpt(NULL, 0, &value, 1, 1), 27);
    __kmpc_atomic_fixed4_eqv(NULL, 0, &value, 27);
    CHECK(!__kmpc_atomic_bool_4_cas_cpt(NULL, 0, &value, 0, 5, &captured) && captured == -1);
    CHECK(__kmpc_atomic_bool_4_cas_cpt(NULL, 0, &value, -1, 5, &captured) && value == 5);
    int64_t wide = 1, wide_captured = 0;
    CHECK(__kmpc_atomic_val_8_cas_cpt(NULL, 0, &wide, 1, 9, &wide_captured) == 1 &&
          wide_captured == 9);
    double real = 2;
    CHECK(__kmpc_atomic_float8_div_cpt_rev(NULL, 0, &real, 1, 1) == 0.5);
    CHECK(__kmpc_atomic_float8_swp(NULL, 0, &real, 4) == 0.5 && real == 4);
    double complex product = I;
    __kmpc_atomic_cmplx8_mul(NULL, 0, &product, I);
    CHECK(__kmpc_atomic_cmplx8_rd(NULL, 0, &product) == -1);
    float complex difference = 3, previous = 0;
    __kmpc_atomic_cmplx4_sub_cpt(NULL, 0, &difference, I, &previous, 0);
    CHECK(previous == 3 && difference == 3 - I);
#ifdef __x86_64__
    UPDATE(fixed4_div_fp, int32_t, __float128);
    __kmpc_atomic_fixed4_div_fp(NULL, 0, &value, 0.25);
    CHECK_EQ(value, 20);
#endif
}

static void team_constructs_and_queries_work(void)
{
    int hits[7] = {0}, published = 0;
#pragma omp parallel
    {
        CHECK_EQ(__kmpc_bound_thread_num(NULL), omp_get_thread_num());
        CHECK_EQ(__kmpc_bound_num_threads(NULL), omp_get_num_threads());
        CHECK_EQ(__kmpc_in_parallel(NULL), omp_in_parallel());
        __kmpc_sections_init(NULL, 0);
        for (int index; (index = __kmpc_next_section(NULL, 0, LENGTH(hits))) < LENGTH(hits);)
            hits[index]++;
        __kmpc_end_sections(NULL, 0);
        if (__kmpc_barrier_master(NULL, 0)) {
            check_hits(hits, LENGTH(hits), 1);
            sleep_ms(5);
            published++;
            __kmpc_end_barrier_master(NULL, 0);
        }
        CHECK_EQ(published, 1);
        void *source = NULL;
#pragma omp single nowait
        source = hits;
        CHECK(__kmpc_copyprivate_light(NULL, 0, source) == hits);
        const uint64_t id = __kmpc_get_taskid();
#pragma omp task
        CHECK(__kmpc_get_taskid() != id && __kmpc_get_parent_taskid() == id);
#pragma omp taskwait
    }
    CHECK_EQ(__kmpc_get_target_offload(), 0);
}

static int loop_hits[2][50];

static void run_distributed_loops(void)
{
    enum { DYNAMIC = 35, LAST = 49 };
    int32_t is_last, lower = 0, upper = LAST, stride;
    __kmpc_team_static_init_4(NULL, 0, &is_last, &lower, &upper, &stride, 1, 4);
    for (; lower <= LAST; lower += stride, upper += stride)
        for (int i = lower; i <= upper && i <= LAST; i++)
            loop_hits[0][i] += i / 4 % 3 == omp_get_team_num();
#pragma omp parallel private(is_last, lower, upper, stride)
    {
        __kmpc_dist_dispatch_init_4(NULL, 0, DYNAMIC, &is_last, 0, LAST, 1, 3);
        while (__kmpc_dispatch_next_4(NULL, 0, &is_last, &lower, &upper, &stride))
            for (int i = lower; i <= upper; i++)
                loop_hits[1][i]++;
    }
}

static void league_distributes_each_iteration_once(void)
{
#pragma omp teams num_teams(3)
    run_distributed_loops();
    check_hits(loop_hits[0], 50, 1);
    check_hits(loop_hits[1], 50, 1);
}

static void doacross_accepts_inclusive_bounds_and_any_step(void)
{
    enum { COUNT = 12 };
    static const int64_t dimensions[][3] = {{0, 11, 1}, {5, 16, 1}, {-4, 29, 3}, {20, -2, -2}};
    for (int index = 0; index < LENGTH(dimensions); index++) {
        const int64_t *dimension = dimensions[index];
        int completed_count = 0;
#pragma omp parallel
        {
            __kmpc_doacross_init(NULL, 0, 1, dimension);
#pragma omp for schedule(monotonic : dynamic) nowait
            for (int i = 0; i < COUNT; i++) {
                const int64_t source = dimension[0] + i * dimension[2],
                              sink = source - dimension[2];
                __kmpc_doacross_wait(NULL, 0, &sink);
                sleep_ms(1);
                CHECK_EQ(completed_count++, i);
                __kmpc_doacross_post(NULL, 0, &source);
            }
            __kmpc_doacross_fini(NULL, 0);
        }
    }
}

static void multiply_ints(void *destination, void *source)
{
    *(int *)destination *= *(int *)source;
}

static void set_to_one(void *copy)
{
    *(int *)copy = 1;
}

static void task_reduction_accepts_the_short_input(void)
{
    int product = 3;
    struct {
        void *shared;
        size_t size;
        void (*initialize)(void *), (*destroy)(void *), (*combine)(void *, void *);
        uint32_t flags;
    } input = {&product, sizeof product, set_to_one, NULL, multiply_ints, 0};
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    {
        void *group = __kmpc_task_reduction_init(0, 1, &input);
        for (int i = 0; i < 10; i++) {
#pragma omp task
            *(int *)__kmpc_task_reduction_get_th_data(0, group, &product) *= 2;
        }
    }
    CHECK_EQ(product, 3 << 10);
}

static void *construct_vector(void *copy, size_t length)
{
    ((int *)copy)[length - 1] = 7;
    return copy;
}

static void threadprivate_vector_is_constructed_for_each_worker(void)
{
    static int vector[4];
    __kmpc_threadprivate_register_vec(NULL, vector, construct_vector, NULL, NULL, LENGTH(vector));
    CHECK(__kmpc_threadprivate(NULL, 0, vector, sizeof vector) == vector);
#pragma omp parallel
    {
        int *copy = __kmpc_threadprivate(NULL, 0, vector, sizeof vector);
        CHECK_EQ(copy[3], omp_get_thread_num() ? 7 : 0);
        CHECK(__kmpc_threadprivate(NULL, 0, vector, sizeof vector) == copy);
    }
}

static const struct test_case cases[] = {
    CASE(concurrent_atomic_updates_are_not_lost),
    CASE(each_atomic_form_computes_its_result),
    CASE(team_constructs_and_queries_work),
    CASE(league_distributes_each_iteration_once),
    CASE(doacross_accepts_inclusive_bounds_and_any_step),
    CASE(task_reduction_accepts_the_short_input),
    CASE(threadprivate_vector_is_constructed_for_each_worker),
};

int main(int argc, char **argv)
{
    return RUN_CASES(cases, argc, argv);
}

/* Every schedule runs each iteration of a random loop exactly once, and the last one last. */
#include "property.h"

enum { MAX_TRIP_COUNT = 600, LOOP_COUNT = 9 };

static int hits[LOOP_COUNT][MAX_TRIP_COUNT];

/* `index` maps the loop variable to the number of the iteration. */
#define COUNT_LOOP(number, header, index, ...)                                                     \
    PRAGMA(omp for schedule(__VA_ARGS__) nowait lastprivate(last_##number))                        \
    for                                                                                            \
        header                                                                                     \
        {                                                                                          \
            last_##number = (int)(index);                                                          \
            hits[number][last_##number]++;                                                         \
            inject_delay(derive_seed(seed, last_##number + (number)));                             \
        }

static void each_iteration_runs_once(uint64_t seed)
{
    const int trip_count = 1 + get_random(&seed, get_random(&seed, 2) ? MAX_TRIP_COUNT : 10);
    const int step = 1 + get_random(&seed, 5);
    const int chunk =
        1 + get_random(&seed, 1 << get_random(&seed, 10)); /* NOLINT: used by directives */
    const int span = (trip_count - 1) * step + 1 + get_random(&seed, step);
    const int low = get_random(&seed, 4000) - 2000;
    const uint32_t middle = (UINT32_C(1) << 31) - (uint32_t)get_random(&seed, span);
    const int64_t wide = INT64_MIN + span + step;
    const uint64_t top = UINT64_MAX - (uint64_t)(span + step);
    int last_0 = -1, last_1 = -1, last_2 = -1, last_3 = -1, last_4 = -1, last_5 = -1, last_6 = -1,
        last_7 = -1, last_8 = -1;
    set_random_schedule(&seed);
#pragma omp parallel num_threads(1 + get_random(&seed, omp_get_max_threads()))
    {
        /* clang-format off */
        COUNT_LOOP(0, (int i = low; i < low + span; i += step), (i - low) / step, runtime)
        COUNT_LOOP(1, (int i = low; i > low - span; i -= step), (low - i) / step, dynamic, chunk)
        COUNT_LOOP(2, (int i = 0; i < trip_count; i++), i, static, chunk)
        COUNT_LOOP(3, (uint32_t i = middle; i < middle + span; i += step), (i - middle) / step,
                   guided, chunk)
        COUNT_LOOP(4, (int64_t i = wide; i > wide - span; i -= step), (wide - i) / step, runtime)
        COUNT_LOOP(5, (uint64_t i = top; i < top + span; i += step), (i - top) / step, runtime)
        COUNT_LOOP(6, (uint64_t i = top; i > top - span; i -= step), (top - i) / step,
                   monotonic : dynamic, chunk)
        COUNT_LOOP(7, (int i = 0; i < trip_count; i++), i, nonmonotonic : dynamic)
        COUNT_LOOP(8, (int i = 0; i < trip_count; i++), i, auto)
        /* clang-format on */
    }
    int lasts[LOOP_COUNT] = {last_0, last_1, last_2, last_3, last_4,
                             last_5, last_6, last_7, last_8};
    check_hits(lasts, LOOP_COUNT, trip_count - 1);
    for (int loop = 0; loop < LOOP_COUNT; loop++) {
        check_hits(hits[loop], trip_count, 1);
        check_hits(hits[loop], MAX_TRIP_COUNT, 0);
    }
}

int main(int argc, char **argv)
{
    return check_property(each_iteration_runs_once, 60, argc, argv);
}

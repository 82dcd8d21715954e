/* The mapping table, on two mock devices. */
#include "../../tutti.c/cases.h"
#include "../mock/mock.h"
#include "image.h"

#include <omp.h>
#include <stdint.h>

enum { SMALL = 16, LARGE = 1 << 16 };

int declared = 7, linked[4];
#pragma omp declare target to(declared) link(linked)
struct image_variable image_variables[] = {
    {&declared, sizeof declared}, {linked, sizeof linked | LINK_VARIABLE}, {NULL, 0}};

static bool is_present(const void *host)
{
    return omp_target_is_present(host, omp_get_default_device());
}

static void map_types_select_the_copies(void)
{
    for (int length = SMALL; length <= LARGE; length *= LARGE / SMALL) {
        int *input = calloc(3 * (size_t)length, sizeof(int));
        int *output = input + length, *both = output + length, last = length - 1;
        input[last] = 1;
        both[last] = 2;
#pragma omp target map(to : input[ : length]) map(from : output[ : length]) map(both[ : length])
        {
            output[last] = 10 * input[last] + omp_is_initial_device();
            input[last] = -1;
            both[last] *= 3;
        }
        CHECK(input[last] == 1 && output[last] == 10 && both[last] == 6);
        CHECK(!is_present(input) && !is_present(output) && !is_present(both));
        free(input);
    }
}

static void only_the_last_reference_copies_back(void)
{
    int value = 1;
#pragma omp target enter data map(to : value)
    value = 2;
#pragma omp target data map(value)
    {
#pragma omp target map(value)
        value += 10;
    }
    CHECK_EQ(value, 2);
#pragma omp target map(always, tofrom : value)
    value += 20;
    CHECK_EQ(value, 22);
    value = 0;
#pragma omp target exit data map(from : value)
    CHECK(value == 22 && !is_present(&value));
}

static void delete_inside_a_data_region_removes_the_mapping(void)
{
    int value = 1;
#pragma omp target data map(value)
    {
#pragma omp target map(value)
        value = 2;
#pragma omp target exit data map(delete : value)
        CHECK(!is_present(&value));
    }
    CHECK_EQ(value, 1);
}

static void struct_members_keep_their_offsets(void)
{
    struct {
        char unmapped;
        int first, gap;
        _Alignas(64) double last;
    } object = {.first = 1, .gap = 2, .last = 3};
    uintptr_t address = 1;
#pragma omp target data map(object.first, object.last)
    {
        CHECK(is_present(&object.last) && !is_present(&object.gap));
#pragma omp target map(object.first, object.last) map(from : address)
        {
            object.last += object.first++;
            address = (uintptr_t)&object.last;
        }
    }
    CHECK(object.first == 2 && object.gap == 2 && object.last == 4 && address % 64 == 0);
}

/* With run-time indices, GCC 14 and later pass an unordered struct. */
static void array_elements_with_variable_indices_are_attached(void)
{
#if GCC_MAJOR >= 14
    int first[2] = {1, 2}, second[2] = {3, 4};
    struct {
        int *first, *second;
    } objects[2] = {{}, {first, second}};
    volatile int one = 1;
    int i = one, j = one;
#pragma omp target map(objects[i].first, objects[i].first[ : 2], objects[j].second,                \
                           objects[j].second[ : 2])
    objects[i].first[1] += objects[j].second[1];
    CHECK(first[1] == 6 && objects[1].first == first && objects[1].second == second);
#else
    skip_case_if(true, "needs GCC 14");
#endif
}

static void attached_pointer_survives_updates(void)
{
    int values[4] = {1, 2, 3, 4}, sum = 0;
    struct {
        int scale, *values;
    } object = {1, values};
#pragma omp target enter data map(to : object)
#pragma omp target enter data map(to : object.values[1 : 2])
    object.scale = 10;
    values[1] = -1;
#pragma omp target update to(object)
#pragma omp target map(from : sum)
    sum = object.scale++ * (object.values[1] + object.values[2]);
#pragma omp target update from(object)
    CHECK(sum == 50 && object.scale == 11 && object.values == values);
#pragma omp target exit data map(release : object.values[1 : 2])
#pragma omp target exit data map(from : object)
    CHECK(object.values == values && !is_present(&values[1]));
}

static void present_modifier_uses_the_mapping(void)
{
#if GCC_MAJOR >= 14
    int value = 1;
#pragma omp target data map(to : value)
    {
        value = 2;
#pragma omp target map(present, tofrom : value)
        value += 10;
        CHECK_EQ(value, 2);
#pragma omp target update from(present : value)
        CHECK_EQ(value, 11);
        value = 3;
#pragma omp target map(always, present, tofrom : value)
        value += 20;
        CHECK_EQ(value, 23);
    }
#else
    skip_case_if(true, "needs GCC 14");
#endif
}

static void unmapped_pointer_follows_the_compiler(void)
{
    int value, *pointer = &value;
    uintptr_t seen = 1;
#pragma omp target map(from : seen)
    seen = (uintptr_t)pointer;
    CHECK(seen == (GCC_MAJOR >= 14 ? (uintptr_t)&value : 0));
}

static void declared_variables_have_device_copies(void)
{
    declared = 100;
    linked[2] = 5;
#pragma omp target map(linked)
    linked[2] += declared++;
    CHECK(declared == 100 && linked[2] == 12 && is_present(&declared) && !is_present(linked));
    int *section = &linked[2];
#pragma omp target data map(linked[2 : 2])
#pragma omp target data use_device_ptr(section)
    CHECK(*(int **)mock_find_variable("second") == section - 2);
#pragma omp target update from(declared)
    CHECK_EQ(declared, 8);
}

static void devices_have_separate_tables(void)
{
    int values[2] = {1, 2}, host = omp_get_initial_device();
    CHECK(omp_get_num_devices() == 2 && host == 2 && omp_get_default_device() == 0);
#pragma omp target data map(values) device(1)
    {
        CHECK(omp_target_is_present(values, 1) && !omp_target_is_present(values, 0));
        int *copy = omp_target_alloc(sizeof values, 0), *mapped = values;
#pragma omp target data use_device_ptr(mapped) device(1)
        {
            CHECK_EQ(omp_target_memcpy(copy, mapped, sizeof values, 0, 0, 0, 1), 0);
#pragma omp target is_device_ptr(copy) device(0)
            copy[0] += copy[1];
            CHECK_EQ(omp_target_memcpy(mapped, copy, sizeof(int), sizeof(int), 0, 1, 0), 0);
        }
        omp_target_free(copy, 0);
    }
    CHECK(values[0] == 1 && values[1] == 3);
}

static void associated_memory_has_no_reference_count(void)
{
    int values[4] = {0}, host = omp_get_initial_device(), last = 9;
    int *memory = omp_target_alloc(2 * sizeof values, 0);
    CHECK_EQ(omp_target_associate_ptr(values, memory, sizeof values, sizeof values, 0), 0);
    CHECK(omp_target_associate_ptr(values, memory, sizeof values, 0, 0) != 0);
    CHECK_EQ(omp_target_memcpy(memory, &last, sizeof last, 7 * sizeof last, 0, 0, host), 0);
#pragma omp target exit data map(delete : values)
#pragma omp target update from(values[3 : 1])
    CHECK_EQ(values[3], 9);
    CHECK(omp_target_disassociate_ptr(values, 0) == 0 && !is_present(values));
    omp_target_free(memory, 0);
}

/* It has more rows than the staging buffer holds. */
static void rectangle_makes_a_round_trip(void)
{
    enum { ROW_COUNT = 6000 };
    static int source[ROW_COUNT][3], result[ROW_COUNT][3];
    size_t volume[] = {ROW_COUNT, 1}, offsets[] = {0, 1}, extents[] = {ROW_COUNT, 3};
    int host = omp_get_initial_device(), *memory = omp_target_alloc(sizeof source, 0);
    for (int i = 0; i < ROW_COUNT; i++)
        source[i][1] = source[i][2] = i;
    CHECK_EQ(omp_target_memcpy_rect(memory, source, sizeof(int), 2, volume, offsets, offsets,
                                    extents, extents, 0, host),
             0);
    CHECK_EQ(omp_target_memcpy_rect(result, memory, sizeof(int), 2, volume, offsets, offsets,
                                    extents, extents, host, 0),
             0);
    for (int i = 0; i < ROW_COUNT; i++)
        CHECK(result[i][1] == i && result[i][2] == 0);
    omp_target_free(memory, 0);
}

static void newer_routines_use_the_device(void)
{
#if GCC_MAJOR >= 16
    char text[] = "abcd";
#pragma omp target data map(text)
    omp_target_memset(omp_get_mapped_ptr(text + 1, 0), 'x', 2, 0);
    CHECK_STREQ(text, "axxd");
    CHECK_STREQ(omp_get_uid_from_device(1), "GPU-01112131-4151-6171-8191-a1b1c1d1e1f1");
    CHECK_EQ(omp_get_device_from_uid(omp_get_uid_from_device(1)), 1);
#else
    skip_case_if(true, "needs GCC 16");
#endif
}

/* With a linear search, this would take 10^10 steps. */
static void table_holds_many_mappings(void)
{
    enum { COUNT = 1 << 17 };
    static char bytes[2 * COUNT];
    char *memory = omp_target_alloc(COUNT, 0);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ(omp_target_associate_ptr(&bytes[2 * i], memory, 1, i, 0), 0);
    for (size_t i = 0; i < COUNT; i++) {
        size_t index = i * 40503 % COUNT;
        CHECK(is_present(&bytes[2 * index]) && !is_present(&bytes[2 * index + 1]));
        CHECK_EQ(omp_target_disassociate_ptr(&bytes[2 * index], 0), 0);
    }
    omp_target_free(memory, 0);
}

/* Each thread's kernel may find the mapping that another thread's stream has yet to fill. */
static void threads_share_a_mapping(void)
{
    int table[SMALL] = {[3] = 5}, totals[4] = {0};
#pragma omp parallel num_threads(4)
    for (int i = 0; i < 50; i++) {
        int *total = &totals[omp_get_thread_num()];
#pragma omp target map(to : table) map(total[ : 1])
        *total += table[3];
    }
    CHECK(totals[0] == 250 && totals[1] == 250 && totals[2] == 250 && totals[3] == 250);
    CHECK(!is_present(table));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(map_types_select_the_copies),
        CASE(only_the_last_reference_copies_back),
        CASE(delete_inside_a_data_region_removes_the_mapping),
        CASE(struct_members_keep_their_offsets),
        CASE(array_elements_with_variable_indices_are_attached),
        CASE(attached_pointer_survives_updates),
        CASE(present_modifier_uses_the_mapping),
        CASE(unmapped_pointer_follows_the_compiler),
        CASE(declared_variables_have_device_copies),
        CASE(devices_have_separate_tables),
        CASE(associated_memory_has_no_reference_count),
        CASE(rectangle_makes_a_round_trip),
        CASE(newer_routines_use_the_device),
        CASE(table_holds_many_mappings),
        CASE(threads_share_a_mapping),
    };
    return RUN_CASES(cases, argc, argv);
}

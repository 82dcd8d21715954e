/* The device routines, with the host as the only device.
   tutti-header: tutti
   tutti-teams: 1 3 */
#include "../tutti.c/cases.h"

#include <limits.h>
#include <stdint.h>

enum { HOST = 0, MISSING_DEVICE = 1 };

static void host_is_the_only_device(void)
{
    CHECK(omp_get_num_devices() == 0 && omp_is_initial_device());
    CHECK(omp_get_initial_device() == HOST && omp_get_device_num() == HOST);
    const char *uid = omp_get_uid_from_device(HOST);
    CHECK_STREQ(omp_get_uid_from_device(omp_get_device_from_uid(uid)), uid);
    CHECK(!omp_get_uid_from_device(MISSING_DEVICE) && !omp_get_uid_from_device(omp_invalid_device));
    CHECK(omp_get_device_from_uid("OMP") < omp_initial_device);
}

static void device_icvs_of_the_host_apply_to_teams(void)
{
    CHECK(omp_get_max_progress_width(HOST) == 1 && omp_get_max_progress_width(MISSING_DEVICE) == 0);
    omp_set_device_num_teams(3, omp_initial_device);
    omp_set_device_teams_thread_limit(2, omp_default_device);
    omp_set_device_num_teams(9, MISSING_DEVICE);
    omp_set_device_teams_thread_limit(9, MISSING_DEVICE);
    CHECK(omp_get_device_num_teams(HOST) == 3 && omp_get_device_teams_thread_limit(HOST) == 2);
    CHECK_EQ(omp_get_device_num_teams(MISSING_DEVICE), 0);
#pragma omp teams
#pragma omp parallel
    CHECK(omp_get_num_teams() == 3 && omp_get_thread_limit() == 2);
    omp_set_device_num_teams(0, HOST);
    omp_set_device_teams_thread_limit(0, HOST);
}

static void memory_is_present_only_on_the_host(void)
{
    char *memory = omp_target_alloc(8, omp_initial_device);
    CHECK(memory && !omp_target_alloc(8, MISSING_DEVICE));
    CHECK(omp_target_is_present(memory, HOST) && !omp_target_is_present(memory, MISSING_DEVICE));
    CHECK(omp_target_is_accessible(memory, 8, omp_default_device));
    CHECK(!omp_target_is_accessible(memory, 0, HOST) && !omp_target_is_accessible(NULL, 8, HOST));
    CHECK(omp_get_mapped_ptr(memory, HOST) == memory &&
          !omp_get_mapped_ptr(memory, MISSING_DEVICE));
    CHECK(omp_target_associate_ptr("host", memory, 4, 0, HOST) != 0);
    CHECK(omp_target_disassociate_ptr("host", HOST) != 0);

    CHECK(omp_target_memset(memory, 0, 8, HOST) == memory);
    omp_target_memset(memory, '-', 6, HOST);
    CHECK_EQ(omp_target_memcpy(memory, "abcdef", 3, 1, 2, HOST, HOST), 0);
    CHECK(omp_target_memcpy(memory, "abcdef", 3, 0, 0, HOST, MISSING_DEVICE) != 0);
    CHECK_STREQ(memory, "-cde--");
    omp_target_free(memory, HOST);
}

static size_t get_random_below(size_t bound)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) % bound;
}

enum { MAX_RANK = 5, MAX_EXTENT = 3, MAX_ELEMENT_COUNT = 243 };

struct layout {
    size_t offsets[MAX_RANK], extents[MAX_RANK];
};

static size_t get_linear_index(size_t element, const struct layout *layout, const size_t *volume,
                               int rank)
{
    size_t index = 0, stride = 1;
    for (int i = rank - 1; i >= 0; element /= volume[i], stride *= layout->extents[i--])
        index += (layout->offsets[i] + element % volume[i]) * stride;
    return index;
}

static void check_random_block(int rank)
{
    size_t volume[MAX_RANK], elements = 1;
    struct layout layouts[2];
    for (int i = 0; i < rank; i++) {
        elements *= volume[i] = get_random_below(20) ? 1 + get_random_below(MAX_EXTENT) : 0;
        for (struct layout *layout = layouts; layout < layouts + 2; layout++) {
            layout->extents[i] = volume[i] + get_random_below(MAX_EXTENT - volume[i] + 1);
            layout->offsets[i] = get_random_below(layout->extents[i] - volume[i] + 1);
        }
    }
    short from[MAX_ELEMENT_COUNT], to[MAX_ELEMENT_COUNT] = {0}, expected[MAX_ELEMENT_COUNT] = {0};
    for (int i = 0; i < MAX_ELEMENT_COUNT; i++)
        from[i] = (short)(i + 1);
    for (size_t i = 0; i < elements; i++)
        expected[get_linear_index(i, &layouts[0], volume, rank)] =
            from[get_linear_index(i, &layouts[1], volume, rank)];
    CHECK_EQ(omp_target_memcpy_rect(to, from, sizeof(short), rank, volume, layouts[0].offsets,
                                    layouts[1].offsets, layouts[0].extents, layouts[1].extents,
                                    HOST, HOST),
             0);
    CHECK(memcmp(to, expected, sizeof to) == 0);
}

static void blocks_of_any_shape_are_copied(void)
{
    for (int round = 0; round < 2000; round++)
        check_random_block(1 + round % MAX_RANK);
    CHECK_EQ(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, HOST, HOST),
             INT_MAX);
    char byte = 0;
    const size_t huge[] = {SIZE_MAX, SIZE_MAX}, zero[] = {0, 0};
    CHECK(omp_target_memcpy_rect(&byte, "", 2, 2, huge, zero, zero, huge, huge, HOST, HOST) != 0);
}

/* The first task is delayed, so each transfer must copy its arguments and wait for its
 * predecessor. */
static void transfer_in_order(char *first, char *second, char *third)
{
    omp_depend_t read_first = {0}, write_second = {0}, read_second = {0}, write_third = {0};
#pragma omp depobj(read_first) depend(in : first[0])
#pragma omp depobj(write_second) depend(out : second[0])
#pragma omp depobj(read_second) depend(in : second[0])
#pragma omp depobj(write_third) depend(inout : third[0])
    omp_depend_t copy[] = {read_first, write_second}, block[] = {read_second, write_third};
    size_t volume[] = {2, 1}, offsets[] = {0, 1}, extents[] = {2, 2};

#pragma omp task depend(out : first[0])
    {
        sleep_ms(5);
        memcpy(first, "abcd", 5);
    }
    CHECK_EQ(omp_target_memcpy_async(second, first, 4, 0, 0, HOST, HOST, 2, copy), 0);
    CHECK(omp_target_memset_async(third, '.', 4, HOST, 1, &write_third) == third);
    CHECK_EQ(omp_target_memcpy_rect_async(third, second, 1, 2, volume, offsets, offsets, extents,
                                          extents, HOST, HOST, 2, block),
             0);
    volume[0] = offsets[1] = 0;
#pragma omp taskwait depend(in : third[0])
    CHECK_STREQ(third, ".b.d");
#pragma omp depobj(read_first) destroy
#pragma omp depobj(write_second) destroy
#pragma omp depobj(read_second) destroy
#pragma omp depobj(write_third) destroy
}

static void asynchronous_transfers_obey_depend_objects(void)
{
    char buffers[3][5] = {""};
#pragma omp parallel
#pragma omp single
    transfer_in_order(buffers[0], buffers[1], buffers[2]);

    CHECK_EQ(omp_target_memcpy_async(buffers[0], "z", 2, 0, 0, HOST, HOST, 0, NULL), 0);
#pragma omp taskwait
    CHECK_STREQ(buffers[0], "z");
}

static void interop_none_has_no_property(void)
{
#ifdef __clang__
    int code;
#else
    omp_interop_rc_t code;
#endif
    CHECK_EQ(omp_get_num_interop_properties(omp_interop_none), 0);
    CHECK(!omp_get_interop_int(omp_interop_none, omp_ipr_fr_id, &code) && code == omp_irc_empty);
    CHECK(!omp_get_interop_ptr(omp_interop_none, 0, &code) && code == omp_irc_out_of_range);
    CHECK(!omp_get_interop_str(omp_interop_none, omp_ipr_vendor_name, NULL));
    CHECK(!omp_get_interop_type_desc(omp_interop_none, omp_ipr_device));
    CHECK_STREQ(omp_get_interop_name(omp_interop_none, omp_ipr_fr_id), "fr_id");
    CHECK_STREQ(omp_get_interop_name(omp_interop_none, omp_ipr_first), "targetsync");
    CHECK(!omp_get_interop_name(omp_interop_none, omp_ipr_first - 1));
    CHECK_STREQ(omp_get_interop_rc_desc(omp_interop_none, omp_irc_success), "success");
    CHECK(!omp_get_interop_rc_desc(omp_interop_none, omp_irc_other - 1));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(host_is_the_only_device),
        CASE(device_icvs_of_the_host_apply_to_teams),
        CASE(memory_is_present_only_on_the_host),
        CASE(blocks_of_any_shape_are_copied),
        CASE(asynchronous_transfers_obey_depend_objects),
        CASE(interop_none_has_no_property),
    };
    return RUN_CASES(cases, argc, argv);
}

/* The tool's events stay right where a small counter would wrap.
 *
 * tutti-sources: tool/events.c tool/strict.c
 * tutti-teams: 2
 */
#include "../tutti.c/cases.h"
#include "tool/events.h"

enum { ID_COUNT = 10000, TASKGROUP_DEPTH = 257 };

static int work_end_count;

void observe_event(const struct event *event)
{
    if (event->callback == ompt_callback_work && event->phase == END)
        increment_relaxed(&work_end_count);
}

static void nest_taskgroups(int depth)
{
    if (depth == 0)
        return;
#pragma omp taskgroup
    nest_taskgroups(depth - 1);
}

static void nested_taskgroups_do_not_end_single(void)
{
#pragma omp parallel num_threads(1)
#pragma omp single
    {
        nest_taskgroups(TASKGROUP_DEPTH);
        CHECK_EQ(load_relaxed(&work_end_count), 0);
    }
}

static int compare_ids(const void *left, const void *right)
{
    uint64_t left_id = *(const uint64_t *)left, right_id = *(const uint64_t *)right;
    return (left_id > right_id) - (left_id < right_id);
}

static void ids_are_unique_across_ranges(void)
{
    static uint64_t ids[2 * ID_COUNT];
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < LENGTH(ids); i++)
        ids[i] = LOOKUP(ompt_get_unique_id)();
    qsort(ids, LENGTH(ids), sizeof *ids, compare_ids);
    CHECK(ids[0] != 0);
    for (int i = 1; i < LENGTH(ids); i++)
        CHECK(ids[i] != ids[i - 1]);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(nested_taskgroups_do_not_end_single),
        CASE(ids_are_unique_across_ranges),
    };
    return RUN_CASES(cases, argc, argv);
}

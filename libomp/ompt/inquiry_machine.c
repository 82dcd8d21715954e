/* Inquiries about processors and places. If threads are bound, the place list is built
 * before the tool starts, so reading it allocates nothing. */
#include "ompt/inquiry.h"

int kmp_ompt_get_num_procs(void)
{
    return (int)kmp_settings.cpu_count;
}

int kmp_ompt_get_num_places(void)
{
    return (int)kmp_place_get_count();
}

int kmp_ompt_get_place_proc_ids(int place, int capacity, int *ids)
{
    if (place < 0 || place >= kmp_ompt_get_num_places())
        return 0;
    const uint32_t *cpus = nullptr;
    int count = (int)kmp_place_get_cpus(place, &cpus);
    for (int i = 0; i < KMP_MIN(count, capacity); i++)
        ids[i] = (int)cpus[i];
    return count;
}

static struct kmp_placement get_placement(void)
{
    const struct kmp_ompt_task *task =
        kmp_settings.bind.count > 0 ? kmp_ompt_find_calling_task() : nullptr;
    return task ? task->member->placement : (struct kmp_placement){KMP_NO_PLACE, 0, 0};
}

int kmp_ompt_get_place_num(void)
{
    const struct kmp_thread *self = kmp_ompt_find_calling_thread();
    /* An idle worker stays bound to the place that it had in its last team. */
    return self && !kmp_ompt_find_calling_task() ? self->bound_place : get_placement().place;
}

int kmp_ompt_get_partition_place_nums(int capacity, int *places)
{
    struct kmp_placement partition = get_placement();
    for (int i = 0; i < KMP_MIN((int)partition.count, capacity); i++)
        places[i] = (int)partition.first + i;
    return (int)partition.count;
}

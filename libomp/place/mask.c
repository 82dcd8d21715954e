#include "place/mask.h"

static unsigned long get_cpu_bit(uint32_t cpu)
{
    return 1UL << cpu % KMP_CPUS_PER_WORD;
}

uint32_t kmp_mask_get_capacity(struct kmp_mask mask)
{
    return (uint32_t)(mask.word_count * KMP_CPUS_PER_WORD);
}

bool kmp_mask_has_cpu(struct kmp_mask mask, uint32_t cpu)
{
    return cpu < kmp_mask_get_capacity(mask) &&
           mask.bits[cpu / KMP_CPUS_PER_WORD] & get_cpu_bit(cpu);
}

void kmp_mask_remove_cpu(struct kmp_mask *mask, uint32_t cpu)
{
    if (kmp_mask_has_cpu(*mask, cpu))
        mask->bits[cpu / KMP_CPUS_PER_WORD] &= ~get_cpu_bit(cpu);
}

bool kmp_mask_is_equal(struct kmp_mask left, struct kmp_mask right)
{
    for (size_t i = 0; i < KMP_MAX(left.word_count, right.word_count); i++)
        if ((i < left.word_count ? left.bits[i] : 0) != (i < right.word_count ? right.bits[i] : 0))
            return false;
    return true;
}

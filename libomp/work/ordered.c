#include "work/ordered.h"

KMP_INLINE _Atomic uint64_t *get_token_word(const struct kmp_loop *loop, uint32_t token_index)
{
    return (_Atomic uint64_t *)((char *)loop->member_words +
                                token_index * sizeof(struct kmp_slot_line));
}

KMP_INLINE bool has_token(void *context)
{
    const struct kmp_loop *loop = context;
    /* Acquires from kmp_ordered_pass_token. */
    return atomic_load_explicit(get_token_word(loop, loop->token_index), memory_order_acquire) ==
           loop->chunk_index;
}

/* Each token value has its own event count, so passing the token wakes one thread. */
[[gnu::noinline]] static void wait_for_token(struct kmp_loop *loop)
{
    if (kmp_find_self()->member->team->in_forked_child)
        return;
    KMP_IF_TOOL(kmp_ompt_on_iteration_wait_begin(kmp_find_self(), loop->slot, KMP_NO_CALL_SITE));
    kmp_wait_until(kmp_eventcount_get_shared(loop->slot, loop->chunk_index), has_token, loop);
    KMP_IF_TOOL(kmp_ompt_on_iteration_wait_end(kmp_find_self()));
}

KMP_INLINE void acquire_token(struct kmp_loop *loop)
{
    if (!loop->holds_token && !has_token(loop))
        wait_for_token(loop);
    loop->holds_token = true;
}

void kmp_ordered_pass_token(struct kmp_member *member)
{
    struct kmp_loop *loop = &member->loop;
    acquire_token(loop);
    KMP_ASSERT(has_token(loop) || member->team->in_forked_child);
    uint32_t next_index = loop->token_index + 1 < member->team_size ? loop->token_index + 1 : 0;
    /* Releases to has_token. Unlike a seq_cst store, its cache miss overlaps the region's last. */
    atomic_store_explicit(get_token_word(loop, next_index), loop->chunk_index + 1,
                          memory_order_release);
    kmp_fence_seq_cst();
    kmp_eventcount_notify_all(kmp_eventcount_get_shared(loop->slot, loop->chunk_index + 1));
    loop->saw_extra_regions |= loop->ordered_region_count > loop->chunk_length;
    loop->saw_one_region_per_iteration |= loop->ordered_region_count == loop->chunk_length;
    loop->must_pass_token = false;
}

static void report_mutex_step(struct kmp_thread *self, enum kmp_mutex_step step,
                              struct kmp_call_site site)
{
    const struct kmp_member *member = self->member;
    const void *object = member->loop.ordered ? (const void *)member->loop.slot : member;
    kmp_ompt_on_mutex(self, step, KMP_MUTEX_ORDERED, object, 0, site);
}

void kmp_ordered_begin(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_loop *loop = &self->member->loop;
    KMP_IF_TOOL(report_mutex_step(self, KMP_MUTEX_ACQUIRE, site));
    if (loop->must_pass_token)
        acquire_token(loop);
    KMP_IF_TOOL(report_mutex_step(self, KMP_MUTEX_ACQUIRED, site));
}

void kmp_ordered_end(struct kmp_thread *self, struct kmp_call_site site)
{
    struct kmp_loop *loop = &self->member->loop;
    KMP_IF_TOOL(report_mutex_step(self, KMP_MUTEX_RELEASED, site));
    if (loop->must_pass_token && ++loop->ordered_region_count == loop->chunk_length &&
        loop->may_pass_token_early && loop->saw_one_region_per_iteration &&
        !loop->saw_extra_regions)
        kmp_ordered_pass_token(self->member);
}

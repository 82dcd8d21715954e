/* Parallel regions, and the other constructs that start a team. */
#ifndef KMP_TEAM_TEAM_H
#define KMP_TEAM_TEAM_H

#include "ompt/events.h"
#include "thread/registry.h"

struct kmp_region {
    const struct kmp_abi_policy *policy;
    kmp_body_fn *body;
    void *data;
    const void *code; /* the user's function, for tools */
    /* What a trampoline needs besides `data`. Members read the copy in team->arguments. */
    const uintptr_t *arguments;
    uint32_t argument_count;
    uint32_t num_threads; /* 0: no clause */
    enum kmp_bind bind;   /* KMP_BIND_FALSE: no clause */
    struct kmp_level_list nested_thread_counts;
    /* Called when the team's size is known, before the fork. May be null. */
    void (*on_team_sized)(struct kmp_thread *self, const struct kmp_region *region, uint32_t size);
};

void kmp_region_fork(struct kmp_thread *self, const struct kmp_region *region,
                     struct kmp_call_site site);

/* For a program that runs thread 0's implicit task itself, and then calls kmp_region_end. */
void kmp_region_begin(struct kmp_thread *self, const struct kmp_region *region,
                      struct kmp_call_site site);
void kmp_region_end(struct kmp_thread *self);

/* After kmp_region_fork: runs thread 0's implicit task, and joins. It is inline and separate from
 * the fork so that, in a recursion through regions, only the entry point's frame stays on the
 * stack. */
KMP_INLINE void kmp_region_run_and_join(struct kmp_thread *self, kmp_body_fn *body, void *data)
{
    kmp_ompt_call_body(self, body, data);
    kmp_region_end(self);
}

/* Forks a team, runs the region and joins. Returns the team's size. */
KMP_INLINE uint32_t kmp_region_run(struct kmp_thread *self, const struct kmp_region *region,
                                   struct kmp_call_site site)
{
    kmp_region_fork(self, region, site);
    uint32_t size = self->member->team_size;
    kmp_region_run_and_join(self, region->body, region->data);
    return size;
}

/* Runs a target region: a new initial task at level 0, with `icvs`, in a new contention group.
 * Waits for its descendants. */
void kmp_team_run_initial_task(struct kmp_thread *self, const struct kmp_icvs *icvs,
                               kmp_body_fn *body, void *data);

/* Converts a thread_limit clause to the ICV, in which 0 means no limit. */
KMP_INLINE uint16_t kmp_convert_thread_limit(uint32_t clause)
{
    return (uint16_t)(clause <= KMP_MAX_THREADS ? clause : 0);
}

/* The caller's ancestor at `level`, or null if there is no such level. */
KMP_INLINE const struct kmp_member *kmp_team_find_ancestor(const struct kmp_thread *self, int level)
{
    const struct kmp_member *member = self->member;
    if (level < 0 || (uint32_t)level > member->team->level)
        return nullptr;
    while (member->team->level > (uint32_t)level)
        member = member->team->outer;
    return member;
}
/* The binding policy of the caller's next region, unless that has a proc_bind clause. */
enum kmp_bind kmp_region_get_next_bind(const struct kmp_thread *self);
struct kmp_position kmp_team_get_position(const struct kmp_thread *self);

#endif

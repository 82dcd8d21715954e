/* Parallel regions. */
#include "team/region.h"

#include "base/message.h"

#include "task/free_agent.h"
#include "task/task.h"
#include "team/slot_blocks.h"
#include "team/tree.h"

/* Members whose numbers are at least `size` are surplus, and so is every worker of a pooled team.
 */
static void update_surplus_members(struct kmp_team *team, uint32_t size)
{
    if (team->pool_entry)
        return;
    for (uint32_t thread_num = KMP_MAX(KMP_MIN(size, team->size), 1);
         thread_num < KMP_MAX(size, team->size); thread_num++)
        atomic_store_explicit(&team->members[thread_num]->mailbox.is_surplus, thread_num >= size,
                              memory_order_relaxed);
}

static void reset_shared_state(struct kmp_team *team)
{
    team->needs_reset = false;
    atomic_store_explicit(&team->cancelled, false, memory_order_relaxed);
    atomic_store_explicit(&team->cancel_barrier_state, 0, memory_order_relaxed);
    /* A member may have numbered more reductions than the primary thread. */
    for (uint32_t thread_num = 1; thread_num < team->size; thread_num++)
        atomic_store_explicit(&team->members[thread_num]->reduction_post.state, 0,
                              memory_order_relaxed);
}

void kmp_team_reconfigure(struct kmp_team *team, uint32_t size, enum kmp_bind bind,
                          struct kmp_placement placement)
{
    if (team->defers_end_events)
        kmp_ompt_wait_for_end_events(team);
    if (team->needs_reset)
        reset_shared_state(team);
    update_surplus_members(team, size);
    team->size = size;
    team->bind = (uint8_t)bind;
    team->placement = placement;
    team->generation++;
    team->initial_reduction_count = team->primary.reduction_count;
    if (size > 1)
        kmp_tree_build(team);
    kmp_slots_reset(team);
}

static uint32_t replace_excessive_size(uint32_t size)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set_explicit(&has_warned, memory_order_relaxed))
        kmp_log_warning("the requested team size %ld exceeds the limit of %d: using %u",
                        (long)(int32_t)size, KMP_MAX_THREADS,
                        (unsigned)kmp_settings.usable_cpu_count);
    return kmp_settings.usable_cpu_count;
}

/* Returns how many of `requested_count` workers the contention group's `limit` allows. */
static uint32_t reserve_workers(struct kmp_team *group, uint32_t limit, uint32_t requested_count)
{
    /* Acquires from kmp_agent_leave_group. */
    if (atomic_load_explicit(&group->tasks.free_agent_count, memory_order_acquire))
        kmp_free_agent_wait_for_departures();
    uint32_t active_count = atomic_load_explicit(&group->active_worker_count, memory_order_relaxed);
    uint32_t granted_count;
    do
        granted_count =
            active_count + 1 < limit ? KMP_MIN(requested_count, limit - 1 - active_count) : 0;
    while (granted_count &&
           !atomic_compare_exchange_weak_explicit(&group->active_worker_count, &active_count,
                                                  active_count + granted_count,
                                                  memory_order_relaxed, memory_order_relaxed));
    return granted_count;
}

[[gnu::noinline]] static uint32_t limit_team_size(const struct kmp_team *outer,
                                                  const struct kmp_icvs *icvs, uint32_t size,
                                                  bool starts_group)
{
    if (icvs->thread_limit)
        size = KMP_MIN(size, kmp_settings_get_structured_limit(icvs->thread_limit));
    if (size > KMP_MAX_THREADS)
        size = replace_excessive_size(size);
    if (icvs->dynamic) {
        uint32_t cpu_share = kmp_settings_count_idle_cpus();
        for (const struct kmp_team *team = outer; team->level; team = team->outer->team)
            cpu_share /= team->size;
        size = KMP_MIN(size, KMP_MAX(cpu_share, 1));
    }
    if (!icvs->thread_limit || starts_group)
        return size;
    return 1 + reserve_workers(outer->contention_group,
                               kmp_settings_get_structured_limit(icvs->thread_limit), size - 1);
}

enum kmp_bind kmp_region_get_next_bind(const struct kmp_thread *self)
{
    return (enum kmp_bind)self->member->team->next_bind;
}

static uint8_t resolve_nested_bind(const struct kmp_team *team, const struct kmp_team *outer,
                                   const struct kmp_region *region)
{
    if (team->level < kmp_settings.bind.count)
        return (uint8_t)kmp_settings.bind.values[team->level];
    return region->policy->nested_regions_inherit_bind ? team->bind : outer->next_bind;
}

KMP_INLINE void inherit_region_state(struct kmp_team *team, const struct kmp_team *outer,
                                     const struct kmp_icvs *icvs, const struct kmp_region *region)
{
    struct kmp_level_list nested_counts = kmp_unlikely(region->nested_thread_counts.count)
                                              ? region->nested_thread_counts
                                              : outer->nested_thread_counts;
    struct kmp_icvs nested_icvs;
    if (kmp_unlikely(nested_counts.count)) {
        nested_icvs = *icvs;
        nested_icvs.num_threads = nested_counts.values[0];
        icvs = &nested_icvs;
        nested_counts = (struct kmp_level_list){nested_counts.values + 1, nested_counts.count - 1};
        KMP_STORE_IF_CHANGED(team->nested_thread_counts.values, nested_counts.values);
    }
    KMP_STORE_IF_CHANGED(team->nested_thread_counts.count, nested_counts.count);
    if (kmp_unlikely(memcmp(&team->icvs, icvs, sizeof *icvs) != 0))
        team->icvs = *icvs;
    KMP_STORE_IF_CHANGED(team->level, outer->level + 1);
    KMP_STORE_IF_CHANGED(team->active_level, outer->active_level + (team->size > 1));
    KMP_STORE_IF_CHANGED(team->initial, outer->initial);
    if (kmp_unlikely(kmp_settings.bind.count))
        KMP_STORE_IF_CHANGED(team->next_bind, resolve_nested_bind(team, outer, region));
    if (team->size > 1 && region->policy->workers_inherit_float_mode) {
        uint32_t mode = kmp_port_get_float_mode();
        KMP_STORE_IF_CHANGED(team->float_mode, mode);
    }
    for (uint32_t index = 0; index < region->argument_count; index++)
        KMP_STORE_IF_CHANGED(team->arguments[index], region->arguments[index]);
}

KMP_INLINE void fork_team(struct kmp_thread *self, const struct kmp_region *region,
                          struct kmp_call_site site, bool invoked_by_program)
{
    const struct kmp_task *task = kmp_task_get_current(self);
    const struct kmp_icvs *icvs = &task->icvs;
    bool starts_group =
        kmp_unlikely(icvs->thread_limit) && (task->flags & KMP_TASK_HAS_OWN_THREAD_LIMIT);
    const struct kmp_team *outer = self->member->team;
    uint32_t requested_size =
        region->num_threads ? region->num_threads : (uint32_t)icvs->num_threads;
    uint32_t size = outer->active_level < icvs->max_active_levels ? requested_size : 1;
    if (kmp_unlikely(icvs->thread_limit || icvs->dynamic || size > KMP_MAX_THREADS) && size > 1)
        size = limit_team_size(outer, icvs, size, starts_group);
    enum kmp_bind bind = kmp_region_get_next_bind(self);
    if (kmp_unlikely(bind != KMP_BIND_FALSE) && region->bind != KMP_BIND_FALSE)
        bind = region->bind;

    struct kmp_team *team =
        kmp_team_acquire(self, KMP_TEAM_PARALLEL, size, bind, &self->member->placement);
    KMP_STORE_IF_CHANGED(team->contention_group, starts_group ? team : outer->contention_group);
    if (kmp_unlikely(icvs->thread_limit)) {
        team->reserved_thread_count = size - 1;
        if (starts_group)
            atomic_store_explicit(&team->active_worker_count, size - 1, memory_order_relaxed);
    }
    if (kmp_unlikely(region->on_team_sized))
        region->on_team_sized(self, region, team->size);
    inherit_region_state(team, outer, icvs, region);
    if (kmp_unlikely(kmp_settings.display_affinity))
        kmp_team_prepare_affinity(self, team, region->policy);
    if (kmp_unlikely(team->has_tool)) {
        team->requested_size = requested_size;
        KMP_STORE_IF_CHANGED(team->code, region->code);
        KMP_IF_TOOL(kmp_ompt_on_region_begin(self, team, site, invoked_by_program));
    }
    if (kmp_unlikely(kmp_stagger_is_possible(team->size))) {
        kmp_stagger_prepare_phase(team, region->code, kmp_team_get_next_region_number(team));
        kmp_stagger_switch_phase(team);
    }
    kmp_team_fork(self, team, region->body, region->data);
}

void kmp_region_fork(struct kmp_thread *self, const struct kmp_region *region,
                     struct kmp_call_site site)
{
    fork_team(self, region, site, false);
}

void kmp_region_begin(struct kmp_thread *self, const struct kmp_region *region,
                      struct kmp_call_site site)
{
    fork_team(self, region, site, true);
    KMP_IF_TOOL(kmp_ompt_on_body_begin(self, site.frame));
}

void kmp_region_end(struct kmp_thread *self)
{
    KMP_IF_TOOL(kmp_ompt_on_body_end(self));
    kmp_team_join(self);
}

struct kmp_position kmp_team_get_position(const struct kmp_thread *self)
{
    const struct kmp_member *member = self->member;
    const struct kmp_team *team = member->team;
    return (struct kmp_position){
        .team_num = team->initial->team_num,
        .num_teams = team->initial->num_teams,
        .level = (int32_t)team->level,
        .thread_num = (int32_t)member->thread_num,
        .num_threads = (int32_t)member->team_size,
        .ancestor_thread_num = team->level ? (int32_t)team->outer->thread_num : -1,
    };
}

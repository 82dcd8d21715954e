/* Where pool tasks are queued, who takes them, and how many free agents may run. */
#include "task/free_agent_pool.h"

#include "task/create.h"
#include "task/taskgroup.h"

/* By default, free agents and the enclosing teams together have at most nthreads-var threads. */
static uint32_t compute_limit(const struct kmp_team *team, const struct kmp_icvs *icvs)
{
    uint32_t thread_count = (uint32_t)icvs->num_threads;
    uint64_t structured_count = 1;
    for (; team->level && structured_count < thread_count; team = team->outer->team)
        structured_count *= team->size;
    uint32_t limit = thread_count - (uint32_t)KMP_MIN(structured_count, thread_count);

    struct kmp_thread_reserve reserve = kmp_settings.thread_reserve;
    uint32_t thread_limit = icvs->thread_limit ? icvs->thread_limit : KMP_RESERVE_ALL;
    if (reserve.free_agent_count == KMP_RESERVE_ALL && !icvs->thread_limit)
        reserve.free_agent_count = thread_count - 1;
    return KMP_MIN(KMP_MAX(limit, reserve.free_agent_count),
                   thread_limit - KMP_MIN(reserve.structured_count, thread_limit));
}

static bool has_team_only_reduction(const struct kmp_task *task)
{
    for (const struct kmp_taskgroup *group = task->group; group;
         group = group->outer_with_reductions)
        for (const struct kmp_reduction_set *set = group->reductions; set; set = set->next)
            if (!set->supports_free_agents)
                return true;
    return false;
}

uint32_t kmp_free_agent_get_limit(struct kmp_thread *self)
{
    const struct kmp_task *task = kmp_task_get_current(self);
    const struct kmp_team *team = self->member->team;
    if (team->in_forked_child || has_team_only_reduction(task))
        return 0;
    uint32_t limit = compute_limit(team, &task->icvs);
    /* A team-only child would make a free agent wait for the team. */
    if (kmp_member_is_free_agent(self->member))
        return KMP_MAX(limit, 1);
    return atomic_load_explicit(&kmp_agent_pool.is_disabled, memory_order_relaxed) ? 0 : limit;
}

enum admission : uint8_t { REJECTED, ADMITTED, NEEDS_WORKER_CAPACITY };

/* Under a thread limit, the agents beyond those that are reserved compete with workers. */
static enum admission check_admission(const struct kmp_team *team, const struct kmp_icvs *icvs)
{
    const struct kmp_team *group = team->contention_group;
    /* Pairs with the decrement in kmp_agent_leave_group, after which that agent searches. */
    uint32_t count = atomic_load_explicit(&group->tasks.free_agent_count, memory_order_seq_cst);
    if (count >= compute_limit(team, icvs))
        return REJECTED;
    if (!icvs->thread_limit ||
        count < icvs->thread_limit - kmp_settings_get_structured_limit(icvs->thread_limit))
        return ADMITTED;
    return NEEDS_WORKER_CAPACITY;
}

static bool try_reserve_worker(struct kmp_team *group, const struct kmp_icvs *icvs)
{
    uint32_t count = atomic_load_explicit(&group->active_worker_count, memory_order_relaxed);
    do
        if (count + 1 >= kmp_settings_get_structured_limit(icvs->thread_limit))
            return false;
    while (!atomic_compare_exchange_weak_explicit(&group->active_worker_count, &count, count + 1,
                                                  memory_order_relaxed, memory_order_relaxed));
    return true;
}

static bool try_join_group(struct kmp_agent *agent, const struct kmp_team *team,
                           const struct kmp_icvs *icvs)
{
    struct kmp_team *group = team->contention_group;
    enum admission admission = check_admission(team, icvs);
    if (admission == REJECTED)
        return false;
    agent->counts_as_worker = admission == NEEDS_WORKER_CAPACITY;
    if (agent->counts_as_worker && !try_reserve_worker(group, icvs)) {
        agent->must_poll = true;
        return false;
    }
    atomic_fetch_add_explicit(&group->tasks.free_agent_count, 1, memory_order_relaxed);
    return true;
}

void kmp_agent_leave_group(const struct kmp_agent *agent)
{
    struct kmp_team *group = agent->guest.team->contention_group;
    if (agent->counts_as_worker)
        atomic_fetch_sub_explicit(&group->active_worker_count, 1, memory_order_seq_cst);
    atomic_fetch_sub_explicit(&group->tasks.free_agent_count, 1, memory_order_seq_cst);
}

static void add_source(struct kmp_member *member)
{
    kmp_lock_acquire(&kmp_agent_pool.lock);
    if (!atomic_load_explicit(&member->deque.is_source, memory_order_relaxed)) {
        atomic_store_explicit(&member->deque.is_source, true, memory_order_relaxed);
        member->deque.next_source = kmp_agent_pool.sources;
        kmp_agent_pool.sources = member;
    }
    kmp_lock_release(&kmp_agent_pool.lock);
}

void kmp_free_agent_reserve_standby(struct kmp_thread *self, struct kmp_task *task)
{
    struct kmp_member *home = kmp_member_get_home(self->member);
    kmp_task_ensure_extra(self, task)->member = home;
    task->flags |= KMP_TASK_HAS_STANDBY_AGENT;
    kmp_free_agent_prepare_submit(self->member);
    /* The pool's lock, in add_source, orders it before every later search. */
    atomic_fetch_add_explicit(&kmp_agent_pool.standby_count, 1, memory_order_relaxed);
    add_source(home);
    kmp_agent_request_search();
}

void kmp_free_agent_release_standby(void)
{
    atomic_fetch_sub_explicit(&kmp_agent_pool.standby_count, 1, memory_order_relaxed);
}

static void unlink_source(struct kmp_member **link)
{
    atomic_store_explicit(&(*link)->deque.is_source, false, memory_order_relaxed);
    *link = (*link)->deque.next_source;
}

void kmp_free_agent_remove_source(struct kmp_member *member)
{
    kmp_lock_acquire(&kmp_agent_pool.lock);
    struct kmp_member **link = &kmp_agent_pool.sources;
    while (*link && *link != member)
        link = &(*link)->deque.next_source;
    if (*link)
        unlink_source(link);
    kmp_lock_release(&kmp_agent_pool.lock);
}

void kmp_free_agent_enqueue(struct kmp_member *member, struct kmp_task *task)
{
    /* Another thread may free the task as soon as it is queued. */
    struct kmp_icvs icvs = task->icvs;
    bool is_pool_task = task->flags & KMP_TASK_IN_POOL;
    if (!is_pool_task && kmp_member_is_free_agent(member) && !member->team->in_forked_child)
        member = member->tasks.home;
    if (member->thread == kmp_find_self())
        kmp_task_mark_tasks_present(member);
    kmp_deque_lock(member);
    kmp_deque_append(member, task, kmp_deque_get_bottom(member) - kmp_deque_get_length(member));
    kmp_deque_unlock(member);

    bool needs_agent = is_pool_task && !member->team->in_forked_child;
    /* An agent unlinks a source under the deque's lock: it saw the task, or the flag is clear. */
    if (needs_agent && !kmp_member_is_free_agent(member) &&
        !atomic_load_explicit(&member->deque.is_source, memory_order_relaxed))
        add_source(member);
    /* Pairs with the fences of a searching agent and of kmp_task_block_thread. */
    kmp_fence_seq_cst();
    kmp_task_notify_queued(member->team, KMP_WAKE_FOR_ANY_TASK);
    if (needs_agent && check_admission(member->team, &icvs) != REJECTED)
        kmp_agent_request_search();
}

static bool should_throttle(const struct kmp_thread *self, const struct kmp_task *task,
                            const struct kmp_task_policy *policy)
{
    const struct kmp_member *member = self->member;
    uint32_t length = kmp_deque_get_length(member);
    if (length <= policy->min_queue_length)
        return false;
    /* A free agent starts at KMP_MAX_INLINE_DEPTH. */
    uint32_t max_depth = KMP_MAX_INLINE_DEPTH << kmp_member_is_free_agent(member);
    uint32_t thread_count = member->team_size + compute_limit(member->team, &task->icvs);
    return self->tasks.inline_depth < max_depth &&
           length > KMP_MIN(KMP_QUEUE_LENGTH_PER_THREAD * thread_count, KMP_MAX_QUEUE_LENGTH);
}

void kmp_free_agent_dispatch(struct kmp_thread *self, struct kmp_task *task,
                             const struct kmp_task_policy *policy)
{
    bool is_pool_task = task->flags & KMP_TASK_IN_POOL;
    if (!is_pool_task && !kmp_member_is_free_agent(self->member)) {
        kmp_task_dispatch(self, task, policy);
    } else if (is_pool_task && should_throttle(self, task, policy)) {
        self->tasks.inline_depth++;
        kmp_task_run_alone(self, task);
        self->tasks.inline_depth--;
    } else {
        kmp_free_agent_enqueue(self->member, task);
    }
}

/* kmp_deque_lock would read the guest's team, which may have been freed. */
static void lock_guest(struct kmp_member *guest)
{
    constexpr uint64_t POLL_INTERVAL_NS = 50'000;
    _Atomic uint32_t *word = &guest->deque.is_locked;
    struct kmp_wait wait = {};
    /* Acquires from kmp_deque_unlock. */
    while (atomic_load_explicit(word, memory_order_relaxed) ||
           atomic_exchange_explicit(word, 1, memory_order_acquire))
        if (!kmp_wait_try_spin(&wait))
            kmp_wait_block_on_word(&wait, word, 1, POLL_INTERVAL_NS);
    kmp_wait_end(&wait);
}

/* Returns whether the guest has a task, and then holds its deque's lock. */
static bool try_lock_guest(struct kmp_member *guest)
{
    if (!kmp_deque_get_length(guest))
        return false;
    lock_guest(guest);
    if (kmp_deque_get_length(guest))
        return true;
    kmp_deque_unlock(guest);
    return false;
}

/* Finds the oldest pool task that `filter` accepts. Requires the deque's lock. */
static bool find_pool_task(struct kmp_member *owner, const struct kmp_task_filter *filter,
                           uint32_t *index)
{
    uint32_t bottom = kmp_deque_get_bottom(owner);
    for (*index = bottom - kmp_deque_get_length(owner); *index != bottom; ++*index) {
        const struct kmp_task *task = *kmp_deque_get_slot(owner, *index);
        if ((task->flags & KMP_TASK_IN_POOL) && kmp_task_filter_accepts(filter, owner->team, task))
            return true;
    }
    return false;
}

static struct kmp_task *steal_and_unlock(const struct kmp_member *thief, struct kmp_member *victim,
                                         const struct kmp_task_filter *filter)
{
    uint32_t index;
    bool is_found = victim->team == thief->team && victim->deque.epoch == thief->epoch &&
                    find_pool_task(victim, filter, &index);
    struct kmp_task *task = is_found ? kmp_deque_remove_task(victim, index) : nullptr;
    kmp_deque_unlock(victim);
    return task;
}

struct kmp_task *kmp_free_agent_steal(const struct kmp_member *thief,
                                      const struct kmp_task_filter *filter)
{
    struct kmp_task *task = nullptr;
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent && !task; agent = agent->next)
        if (atomic_load_explicit(&agent->served_team, memory_order_relaxed) == thief->team &&
            try_lock_guest(&agent->guest))
            task = steal_and_unlock(thief, &agent->guest, filter);
    struct kmp_member *home = thief->tasks.home;
    if (task || !kmp_member_is_free_agent(thief) || !kmp_deque_may_have_tasks(home))
        return task;
    kmp_deque_lock(home);
    (void)kmp_deque_refresh(home);
    return steal_and_unlock(thief, home, filter);
}

/* The places that follow those of a team that is bound with `close`. */
static struct kmp_placement assign_place(const struct kmp_member *home, uint32_t agent_index)
{
    struct kmp_placement placement = home->placement;
    if (placement.count && placement.place != KMP_NO_PLACE) {
        uint32_t offset = (uint32_t)placement.place - placement.first + home->team_size -
                          home->thread_num + agent_index;
        placement.place = (int32_t)(placement.first + offset % placement.count);
    }
    return placement;
}

static void become_guest(struct kmp_agent *agent, struct kmp_member *home, uint64_t epoch)
{
    struct kmp_member *guest = &agent->guest;
    lock_guest(guest);
    guest->team = home->team;
    guest->tasks.home = home;
    guest->epoch = guest->deque.epoch = guest->tasks.last_push_epoch = epoch;
    kmp_deque_unlock(guest);
    guest->team_size = home->team_size;
    guest->placement = assign_place(home, agent->index);
    guest->tool = home->tool;
    atomic_store_explicit(&agent->served_team, home->team, memory_order_relaxed);
}

/* Takes the task at `index`, if its contention group admits the agent. */
static struct kmp_task *take_and_unlock(struct kmp_agent *agent, struct kmp_member *victim,
                                        uint32_t index)
{
    struct kmp_member *home = kmp_member_get_home(victim);
    uint64_t epoch = victim->deque.epoch;
    bool is_admitted =
        try_join_group(agent, home->team, &(*kmp_deque_get_slot(victim, index))->icvs);
    struct kmp_task *task = is_admitted ? kmp_deque_remove_task(victim, index) : nullptr;
    kmp_deque_unlock(victim);
    if (task)
        become_guest(agent, home, epoch);
    return task;
}

static bool has_other_team(const struct kmp_team *team)
{
    for (struct kmp_member *source = kmp_agent_pool.sources; source;
         source = source->deque.next_source)
        if (source->team != team)
            return true;
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next) {
        struct kmp_team *served = atomic_load_explicit(&agent->served_team, memory_order_relaxed);
        if (served && served != team)
            return true;
    }
    return false;
}

struct kmp_task *kmp_agent_take_task(struct kmp_agent *agent, bool *needs_successor)
{
    struct kmp_task *task = nullptr;
    agent->must_poll = false;
    bool needs_standby = kmp_agent_needs_standby();
    for (struct kmp_member **link = &kmp_agent_pool.sources, *source; !task && (source = *link);) {
        uint32_t index;
        kmp_deque_lock(source);
        if (kmp_deque_refresh(source) && find_pool_task(source, nullptr, &index)) {
            task = take_and_unlock(agent, source, index);
            link = &source->deque.next_source;
            continue;
        }
        if (needs_standby)
            link = &source->deque.next_source;
        else
            unlink_source(link);
        kmp_deque_unlock(source);
    }
    for (struct kmp_agent *victim = kmp_agent_get_list(); victim && !task; victim = victim->next) {
        uint32_t index;
        if (!try_lock_guest(&victim->guest))
            continue;
        if (find_pool_task(&victim->guest, nullptr, &index))
            task = take_and_unlock(agent, &victim->guest, index);
        else
            kmp_deque_unlock(&victim->guest);
    }
    /* One search may have consumed the requests for several tasks. */
    *needs_successor =
        task && (needs_standby || check_admission(agent->guest.team, &task->icvs) != REJECTED ||
                 has_other_team(agent->guest.team));
    return task;
}

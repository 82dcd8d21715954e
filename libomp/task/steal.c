/* An idle thread polls the deques of its own group, and a few others at random. It selects the one
 * with the shallowest task, which in a recursion is the largest. Each deque admits one such thief
 * at a time, the one that advances its `next_steal_ns`, so its owner keeps most of its speed
 * however many threads are idle. The deque's `backoff_level` follows the stolen tasks' durations:
 *
 *   negative: they were profitable. A thief takes half the tasks, up to 2^-level, and other threads
 *   then steal from that thief. So one producer's tasks spread as a tree.
 *   positive: they were not. Thieves take one task every MIN_BACKOFF_NS << level, so a stream of
 *   very short tasks stays with its producer.
 *
 * A thread with a filter rejects most tasks, so it takes one and leaves the level alone. It
 * examines a few deques, less often and more deeply the longer it finds nothing. */
#include "task/steal.h"

#include "task/free_agent.h"
#include "task/run.h"

constexpr int32_t MIN_LEVEL = -6;           /* row task-5us */
constexpr int32_t MAX_LEVEL = 8;            /* row task-one-producer */
constexpr int32_t MIN_IDLE_OWNER_LEVEL = 5; /* the owner has had microseconds to use its deque */
constexpr uint32_t MIN_BACKOFF_NS = 125;    /* about a cache miss */
constexpr uint32_t MAX_STEAL_COST_NS = 800; /* a longer sample includes a preemption */
constexpr uint32_t MIN_PROFIT_NS = 150;     /* row grain-tasks-250ns */
constexpr uint32_t INTERVAL_PER_MEMBER_NS = 16; /* row task-5us */
constexpr uint32_t MAX_INTERVAL_NS = 2000;
constexpr uint32_t MAX_ADMISSION_NS = 32'000;   /* in case the thief is preempted */
constexpr uint32_t STREAM_INTERVAL_FACTOR = 5;  /* row depend-stencil-10us */
constexpr uint32_t MAX_SMALL_BATCH_LENGTH = 24; /* row task-5us */
constexpr uint32_t DELAY_PER_SCANNED_TASK_NS = 4000;
constexpr uint32_t MAX_SHORT_SCAN_LENGTH = 256;
constexpr uint32_t SCAN_DELAY_FACTOR = 2;
constexpr uint32_t RANDOM_PROBE_COUNT = 2; /* in each search of a team with several groups */
constexpr uint32_t SKIPPED_POLL_COUNT = 4; /* between those searches */
constexpr uint32_t MAX_SEARCH_DELAY_NS = 1'000'000;

static int32_t get_level(const struct kmp_member *member)
{
    return atomic_load_explicit(&member->deque.backoff_level, memory_order_relaxed);
}

static void set_level(struct kmp_member *member, int32_t level)
{
    if (level != get_level(member))
        atomic_store_explicit(&member->deque.backoff_level, level, memory_order_relaxed);
}

static uint32_t get_interval_ns(const struct kmp_member *thief)
{
    return KMP_MIN(INTERVAL_PER_MEMBER_NS * thief->team_size, MAX_INTERVAL_NS);
}

static void set_next_steal(struct kmp_member *member, uint64_t time_ns)
{
    atomic_store_explicit(&member->deque.next_steal_ns, time_ns, memory_order_relaxed);
}

static uint32_t get_backoff_ns(int32_t level)
{
    return level > 0 ? MIN_BACKOFF_NS << level : 0;
}

static void back_off(const struct kmp_member *thief, struct kmp_member *victim, int32_t level)
{
    level = KMP_MIN(level, MAX_LEVEL);
    set_level(victim, level);
    set_next_steal(victim, kmp_port_get_time_ns() + get_interval_ns(thief) + get_backoff_ns(level));
}

/* Returns whether the victim has tasks of the thief's epoch, and then holds its lock. */
static bool try_lock_victim(const struct kmp_member *thief, struct kmp_member *victim)
{
    kmp_deque_lock(victim);
    if (kmp_deque_refresh(victim) && victim->deque.epoch == thief->epoch)
        return true;
    kmp_deque_unlock(victim);
    return false;
}

/* After a failed scan of a long deque, the thief's scans are short for several times as long. So
 * the team's scans take a bounded fraction of an owner's time. One limit applies to a whole search,
 * or the first long deque would hide the others. */
static uint32_t get_max_scan_length(const struct kmp_member *thief,
                                    const struct kmp_task_filter *filter)
{
    return filter && !thief->team->in_forked_child &&
                   kmp_port_get_time_ns() < thief->tasks.next_long_scan_ns
               ? MAX_SHORT_SCAN_LENGTH
               : UINT32_MAX;
}

static struct kmp_task *steal_one(struct kmp_member *thief, struct kmp_member *victim,
                                  const struct kmp_task_filter *filter, uint32_t scan_limit)
{
    if (!kmp_deque_may_have_tasks(victim) || !try_lock_victim(thief, victim))
        return nullptr;
    bool is_long =
        filter && KMP_MIN(scan_limit, kmp_deque_get_length(victim)) > MAX_SHORT_SCAN_LENGTH;
    uint64_t start_ns = is_long ? kmp_port_get_time_ns() : 0;
    struct kmp_task *task = kmp_deque_take_oldest(victim, filter, scan_limit);
    if (is_long && !task)
        thief->tasks.next_long_scan_ns =
            KMP_MAX(start_ns, thief->tasks.next_long_scan_ns) +
            (kmp_port_get_time_ns() - start_ns) * SCAN_DELAY_FACTOR * thief->team_size;
    if (task)
        atomic_store_explicit(&victim->deque.last_thief, (uint16_t)thief->thread_num,
                              memory_order_relaxed);
    kmp_deque_unlock(victim);
    return task;
}

/* A backlog is cheaper to run on a nearby thread than to keep in memory (row scaling-chain). */
bool kmp_steal_is_free(const struct kmp_member *thief, const struct kmp_member *victim)
{
    enum kmp_deque_usage usage = kmp_deque_get_usage(victim);
    bool is_near = thief->tasks.steal_cost_ns < MAX_STEAL_COST_NS / 2;
    return atomic_load_explicit(&victim->deque.is_owner_throttled, memory_order_relaxed) ||
           (get_level(victim) >= MIN_IDLE_OWNER_LEVEL &&
            (usage == KMP_DEQUE_UNUSED || (usage == KMP_DEQUE_BACKLOGGED && is_near)));
}

/* Returns the first task of a batch, and queues the others in the thief's deque. */
static struct kmp_steal steal_batch(struct kmp_member *thief, struct kmp_member *victim,
                                    uint64_t now_ns)
{
    struct kmp_deque *deque = &victim->deque;
    int32_t level = get_level(victim);
    if (!try_lock_victim(thief, victim)) {
        back_off(thief, victim, level + 1);
        return (struct kmp_steal){};
    }
    bool was_used = kmp_deque_get_usage(victim) != KMP_DEQUE_UNUSED;
    bool is_free = kmp_steal_is_free(thief, victim);
    struct kmp_task *tasks[1 << -MIN_LEVEL];
    uint32_t count = KMP_MIN((kmp_deque_get_length(victim) + 1) / 2,
                             1U << (is_free ? -MIN_LEVEL : -KMP_MIN(level, 0)));
    /* Only siblings form a batch: in a recursion the oldest task alone is half the work (row
     * task-recursive). The check costs two cache misses, so a stream of batches omits it. */
    bool is_stream =
        count > 1 && was_used && atomic_load_explicit(&deque->has_lost_batch, memory_order_relaxed);
    uint32_t top = kmp_deque_get_top(victim), index = 0;
    if (count > 1 && !is_stream &&
        (*kmp_deque_get_slot(victim, top))->parent !=
            (*kmp_deque_get_slot(victim, top + count))->parent)
        count = 1;
    do
        tasks[index] = kmp_deque_take_oldest(victim, nullptr, 1);
    while (++index < count);
    atomic_store_explicit(&deque->last_thief, (uint16_t)thief->thread_num, memory_order_relaxed);
    atomic_store_explicit(&deque->usage, KMP_DEQUE_UNUSED, memory_order_relaxed);
    atomic_store_explicit(&deque->has_lost_batch, count > 1, memory_order_relaxed);
    kmp_deque_unlock(victim);

    /* The estimate is a maximum that decays by 1/8 at each steal. */
    uint64_t cost_ns = kmp_port_get_time_ns() - now_ns;
    /* A producer that is still at work is disturbed less often, for larger batches. */
    uint64_t interval_ns =
        get_interval_ns(thief) *
        (is_stream && count < MAX_SMALL_BATCH_LENGTH ? STREAM_INTERVAL_FACTOR : 1);
    atomic_store_explicit(&deque->oldest_depth, tasks[0]->depth, memory_order_relaxed);
    uint32_t backoff_ns = is_free ? 0 : get_backoff_ns(level);
    set_next_steal(victim, now_ns + cost_ns + interval_ns + backoff_ns);
    uint32_t estimate_ns = thief->tasks.steal_cost_ns;
    thief->tasks.steal_cost_ns =
        KMP_MAX((uint32_t)KMP_MIN(cost_ns, MAX_STEAL_COST_NS), estimate_ns - estimate_ns / 8);
    /* What is known about a task applies to its siblings, but not to its descendants. */
    bool has_siblings = count > 1 || tasks[0]->depend_node;
    set_level(thief, has_siblings ? level : 0);
    if (has_siblings && backoff_ns)
        set_next_steal(thief, now_ns + cost_ns + interval_ns + backoff_ns);
    else if (atomic_load_explicit(&thief->deque.next_steal_ns, memory_order_relaxed) > now_ns)
        set_next_steal(thief, 0);
    if (count > 1) {
        kmp_task_mark_tasks_present(thief);
        kmp_task_enqueue_all(thief, tasks + 1, count - 1);
    }
    return (struct kmp_steal){tasks[0], victim, is_free};
}

/* Returns whether the deque admits the caller, and then no other thief for `duration_ns`. */
static bool try_admit(struct kmp_member *victim, uint64_t now_ns, uint32_t duration_ns)
{
    uint64_t due_ns = atomic_load_explicit(&victim->deque.next_steal_ns, memory_order_relaxed);
    return due_ns <= now_ns && atomic_compare_exchange_strong_explicit(
                                   &victim->deque.next_steal_ns, &due_ns, now_ns + duration_ns,
                                   memory_order_relaxed, memory_order_relaxed);
}

static struct kmp_member *select_next_member(const struct kmp_member *thief, uint32_t *offset)
{
    return thief->peers[(thief->thread_num + ++*offset) % thief->team_size];
}

static struct kmp_member *select_random_member(struct kmp_member *thief)
{
    uint32_t key = (++thief->tasks.search_count + (thief->thread_num << 16)) * 0x9e3779b9U;
    return thief->peers[(uint64_t)key * thief->team_size >> 32];
}

/* Returns the thief itself for a neighbor that does not exist. */
static struct kmp_member *select_candidate(struct kmp_member *thief, uint32_t index)
{
    if (index >= KMP_NEIGHBOR_COUNT)
        return select_random_member(thief);
    if (thief->team_size > KMP_NEIGHBOR_COUNT) {
        const struct kmp_deque *host = &thief->peers[thief->tree.group]->deque;
        index = atomic_load_explicit(&host->neighbors[index], memory_order_relaxed) - 1U;
    }
    return index < thief->team_size ? thief->peers[index] : thief;
}

static struct kmp_steal search_unfiltered(struct kmp_member *thief)
{
    /* This also withdraws the thief's own advertisement. */
    struct kmp_task *task = steal_one(thief, thief, nullptr, 1);
    if (task)
        return (struct kmp_steal){.task = task};
    struct kmp_member *victim = nullptr;
    uint32_t min_depth = UINT32_MAX;
    uint32_t count = thief->team_size > KMP_NEIGHBOR_COUNT ? KMP_NEIGHBOR_COUNT + RANDOM_PROBE_COUNT
                                                           : thief->team_size;
    uint64_t now_ns = 0;
    for (uint32_t index = 0; index < count; index++) {
        struct kmp_member *candidate = select_candidate(thief, index);
        if (!kmp_deque_may_have_tasks(candidate))
            continue;
        const struct kmp_deque *deque = &candidate->deque;
        uint32_t depth = atomic_load_explicit(&deque->oldest_depth, memory_order_relaxed);
        now_ns = now_ns ? now_ns : kmp_port_get_time_ns();
        if (depth < min_depth &&
            atomic_load_explicit(&deque->next_steal_ns, memory_order_relaxed) <= now_ns) {
            victim = candidate;
            min_depth = depth;
        }
    }
    if (victim && try_admit(victim, now_ns, MAX_ADMISSION_NS))
        return steal_batch(thief, victim, kmp_port_get_time_ns());
    return (struct kmp_steal){};
}

static void delay_search(const struct kmp_member *thief, struct kmp_task_filter *filter,
                         uint64_t now_ns)
{
    uint32_t delay_ns = filter->search_delay_ns;
    filter->search_delay_ns = KMP_MIN(
        delay_ns + delay_ns / 2 + MIN_BACKOFF_NS + get_interval_ns(thief), MAX_SEARCH_DELAY_NS);
    filter->next_search_ns = now_ns + filter->search_delay_ns;
}

/* The last thread that stole from this one is the most likely to have its descendants. */
static struct kmp_steal search_filtered(struct kmp_member *thief, struct kmp_task_filter *filter,
                                        uint64_t now_ns)
{
    uint32_t last_thief = atomic_load_explicit(&thief->deque.last_thief, memory_order_relaxed);
    struct kmp_member *victims[] = {
        thief, thief->peers[last_thief % thief->team_size],
        select_next_member(thief, &thief->tasks.filtered_search_offset)};
    bool is_max_delay = filter->search_delay_ns == MAX_SEARCH_DELAY_NS;
    uint32_t scan_limit = is_max_delay ? get_max_scan_length(thief, filter)
                                       : 1 + filter->search_delay_ns / DELAY_PER_SCANNED_TASK_NS;
    for (size_t index = 0; index < KMP_ARRAY_LENGTH(victims); index++) {
        struct kmp_member *victim = victims[index];
        bool needs_admission = victim != thief && !is_max_delay && thief->team_size > 2;
        if (needs_admission && !(kmp_deque_may_have_tasks(victim) &&
                                 try_admit(victim, now_ns, get_interval_ns(thief))))
            continue;
        struct kmp_task *task = steal_one(thief, victim, filter, scan_limit);
        if (task)
            return (struct kmp_steal){
                task, task->creator != thief->thread && victim != thief ? victim : nullptr, false};
    }
    delay_search(thief, filter, now_ns);
    return (struct kmp_steal){};
}

struct kmp_steal kmp_steal_search(struct kmp_member *thief, struct kmp_task_filter *filter)
{
    struct kmp_steal steal = {};
    if (thief->tasks.polls_until_search) {
        thief->tasks.polls_until_search--;
        return steal;
    }
    uint64_t now_ns = filter ? kmp_port_get_time_ns() : 0;
    if (!filter || now_ns >= filter->next_search_ns) {
        if (kmp_member_uses_free_agents(thief))
            steal.task = kmp_free_agent_steal(thief, filter);
        if (!steal.task && !kmp_member_is_free_agent(thief))
            steal = filter ? search_filtered(thief, filter, now_ns) : search_unfiltered(thief);
        else if (!steal.task && filter)
            delay_search(thief, filter, now_ns);
    }
    if (!steal.task && thief->team_size > KMP_NEIGHBOR_COUNT)
        thief->tasks.polls_until_search = SKIPPED_POLL_COUNT;
    return steal;
}

struct kmp_task *kmp_steal_from_next(struct kmp_member *thief, const struct kmp_task_filter *filter)
{
    return kmp_member_is_free_agent(thief)
               ? kmp_free_agent_steal(thief, filter)
               : steal_one(thief, select_next_member(thief, &thief->tasks.round_robin_offset),
                           filter, get_max_scan_length(thief, filter));
}

struct kmp_task *kmp_steal_from_any(struct kmp_member *thief, const struct kmp_task_filter *filter)
{
    struct kmp_task *task =
        kmp_member_uses_free_agents(thief) ? kmp_free_agent_steal(thief, filter) : nullptr;
    uint32_t count = kmp_member_is_free_agent(thief) ? 0 : thief->team_size;
    uint64_t first = (uint64_t)thief->thread_num + thief->tasks.search_count++;
    uint32_t scan_limit = get_max_scan_length(thief, filter);
    for (uint32_t offset = 0; !task && offset < count; offset++)
        task = steal_one(thief, thief->peers[(first + offset) % count], filter, scan_limit);
    return task;
}

/* A steal costs the thief `steal_cost_ns`, and the victim about half as much. */
bool kmp_steal_is_profitable(const struct kmp_member *thief, uint64_t duration_ns)
{
    return duration_ns > 3 * thief->tasks.steal_cost_ns / 2 + MIN_PROFIT_NS;
}

void kmp_steal_record_profit(struct kmp_member *victim, struct kmp_task_filter *filter)
{
    if (filter) {
        filter->search_delay_ns = 0;
        return;
    }
    int32_t level = get_level(victim);
    if (level > 0)
        set_next_steal(victim, 0);
    set_level(victim, KMP_MAX(KMP_MIN(level, 1) - 1, MIN_LEVEL));
}

void kmp_steal_record_loss(const struct kmp_member *thief, struct kmp_member *victim,
                           struct kmp_task_filter *filter)
{
    if (filter)
        delay_search(thief, filter, kmp_port_get_time_ns());
    else
        back_off(thief, victim, KMP_MAX(get_level(victim), 0) + 1);
}

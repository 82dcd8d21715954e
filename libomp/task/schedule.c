/* One round of the scheduling loop: local tasks first, then stolen ones (task/steal.h). */
#include "task/schedule.h"

#include "task/create.h"
#include "task/steal.h"

/* A barrier runs a short deque in order of creation, as libgomp does. In a longer one, or in a
 * recursion, it takes the newest task, so that the large subtrees remain for thieves (row
 * unbalanced-tree). */
constexpr uint32_t MAX_FIFO_LENGTH = 64;
/* An endless supply of local, stolen or successor tasks must not starve an older task, or one in
 * another deque. */
constexpr uint32_t NEWEST_TAKES_PER_OLDEST = 64;
constexpr uint32_t TAKES_PER_ROUND_ROBIN_STEAL = 1024;
/* Of the splitter task, of half the range, and of the rest by the owner (row taskloop-tiny). */
constexpr uint32_t STEALS_PER_SPLIT = 3;

static bool should_take_oldest(const struct kmp_member *member,
                               const struct kmp_task_filter *filter)
{
    uint32_t length = kmp_deque_get_length(member);
    if (!filter &&
        (member->team_size == 1 || (length <= MAX_FIFO_LENGTH && !member->tasks.is_recursing)))
        return true;
    /* A chain of tasks can fill a deque beyond the throttle's limit with its leaves. */
    uint64_t interval = length > 2 * KMP_MAX_QUEUE_LENGTH ? 0 : NEWEST_TAKES_PER_OLDEST;
    /* With a filter, the tasks below the base index must be moved, and the oldest task has the
     * lowest priority. */
    if (filter && kmp_settings.max_task_priority)
        interval += length;
    else if (filter)
        interval += length - KMP_MIN(length, kmp_deque_get_bottom(member) - filter->base_index);
    return member->tasks.newest_take_count >= interval;
}

struct kmp_task *kmp_task_take_next(struct kmp_member *member, struct kmp_task_filter *filter)
{
    struct kmp_task_member *state = &member->tasks;
    struct kmp_task *task = nullptr;
    if (kmp_unlikely(state->take_count >= TAKES_PER_ROUND_ROBIN_STEAL)) {
        state->take_count = 0;
        if ((task = kmp_steal_from_next(member, filter)))
            return task;
    }
    bool takes_oldest = should_take_oldest(member, filter);
    task = kmp_deque_take_own(member, filter, takes_oldest);
    if (task) {
        state->take_count++;
        state->newest_take_count = takes_oldest ? 0 : state->newest_take_count + 1;
    }
    return task;
}

/* Returns `task` and the thread's other tasks, which are too short to run far from their data. */
static void return_tasks(struct kmp_thread *self, struct kmp_member *member,
                         struct kmp_member *victim, struct kmp_task *task)
{
    struct kmp_task *tasks[MAX_FIFO_LENGTH] = {task};
    uint32_t count = 1;
    kmp_deque_lock(member);
    while (count < KMP_ARRAY_LENGTH(tasks) && kmp_deque_get_length(member))
        tasks[count++] = kmp_deque_take_oldest(member, nullptr, 1);
    kmp_deque_unlock(member);
    kmp_task_requeue_all(self, victim, tasks, count);
}

/* Calls the body, and returns the time that one steal must amortize. */
static uint64_t call_timed(struct kmp_thread *self, struct kmp_task *task)
{
    uint64_t start_ns = kmp_port_get_time_ns();
    kmp_task_call(self, task);
    return task->flags & KMP_TASK_SPLITTER ? self->member->tasks.chunk_time_ns / STEALS_PER_SPLIT
                                           : kmp_port_get_time_ns() - start_ns;
}

/* Runs `steal.task` and then local tasks, until none is left, the wait is over, or the tasks prove
 * unprofitable. A sample is the time of a task that another thread created, and of the descendants
 * that it leaves in the deque. It ends as soon as it is profitable. */
static void run_sequence(struct kmp_thread *self, const struct kmp_schedule_context *schedule,
                         struct kmp_steal steal)
{
    struct kmp_member *member = schedule->member;
    struct kmp_task_filter *filter = schedule->filter;
    struct kmp_task *task = steal.task;
    uint64_t sample_ns = 0;
    bool is_sampling = false, is_done = false;
    member->tasks.take_count++;
    for (bool is_first = true; task && !is_done; is_first = false) {
        bool is_remote = task->creator != self, is_nested = task->depth > 1;
        if (steal.victim && (is_first || (is_remote && !(task->flags & KMP_TASK_SPLITTER)))) {
            if (is_sampling && !filter)
                break;
            steal.is_free = steal.is_free && kmp_steal_is_free(member, steal.victim);
            is_sampling = !steal.is_free;
            sample_ns = 0;
        }
        if (!is_sampling) {
            kmp_task_call(self, task);
        } else if (kmp_steal_is_profitable(member, sample_ns += call_timed(self, task))) {
            kmp_steal_record_profit(steal.victim, filter);
            is_sampling = false;
        }
        member->tasks.is_recursing |= is_nested && kmp_biased_count_get(&task->count);
        task = kmp_task_finish(self, task);
        if (task && (++member->tasks.take_count >= TAKES_PER_ROUND_ROBIN_STEAL ||
                     (filter && (filter->prefers_awaited ||
                                 !kmp_task_filter_accepts(filter, member->team, task))))) {
            kmp_task_requeue_all(self, member, &task, 1);
            task = nullptr;
        }
        is_done = schedule->is_done(schedule->context);
        if (!task && !is_done)
            task = kmp_task_take_next(member, filter);
    }
    member->tasks.is_recursing = false;
    if (is_sampling)
        kmp_steal_record_loss(member, steal.victim, filter);
    if (task && is_done)
        kmp_task_requeue_all(self, member, &task, 1);
    else if (task)
        return_tasks(self, member, steal.victim, task);
}

bool kmp_task_run_available(struct kmp_thread *self, const struct kmp_schedule_context *schedule)
{
    struct kmp_steal steal = {.task = kmp_task_take_next(schedule->member, schedule->filter)};
    if (!steal.task)
        steal = kmp_steal_search(schedule->member, schedule->filter);
    if (steal.task)
        run_sequence(self, schedule, steal);
    return steal.task;
}

bool kmp_task_run_or_block(struct kmp_thread *self, const struct kmp_schedule_context *schedule,
                           struct kmp_wait *wait, uint64_t timeout_ns)
{
    struct kmp_member *member = schedule->member;
    bool is_alone = member->team->in_forked_child;
    struct kmp_task *task = is_alone ? kmp_steal_from_any(member, schedule->filter)
                                     : kmp_task_block_thread(self, schedule, wait, timeout_ns);
    if (!task)
        return !is_alone && (timeout_ns == KMP_NO_TIMEOUT || !wait->has_slept);
    kmp_wait_end(wait);
    run_sequence(self, schedule, (struct kmp_steal){.task = task});
    return true;
}

/* Blocking a thread that has no task to run, and waking it when one is queued.
 *
 *   sleeper:   set its bit in its class's mask; set that class's bit in `sleeper_flags`; search
 *              every deque that is advertised or has posted tasks; block
 *   producer:  queue or post the task; if `sleeper_flags` is not 0, wake sleepers
 *
 * These accesses and the advertisements are seq_cst, so the sleeper sees the task or the producer
 * sees the sleeper. A producer claims a sleeper by clearing its bit. It wakes one that accepts any
 * task. If there is none, it clears the flags of the classes that may accept its task, and then
 * wakes all their sleepers, so no sleeper is left without its flag. */
#include "task/free_agent.h"
#include "task/run.h"
#include "task/schedule.h"
#include "task/steal.h"

constexpr uint32_t MASK_WIDTH = 64;
constexpr uint64_t POLL_INTERVAL_NS = 1'000'000;

void kmp_task_mark_tasks_present(struct kmp_member *member)
{
    struct kmp_task_team *shared = &member->team->tasks;
    if (member->tasks.last_push_epoch == member->epoch)
        return;
    member->tasks.last_push_epoch = member->epoch;
    kmp_deque_begin_epoch(member);
    if (atomic_load_explicit(&shared->task_epoch, memory_order_seq_cst) != member->epoch)
        atomic_store_explicit(&shared->task_epoch, member->epoch, memory_order_seq_cst);
}

/* Returns true if it stopped after one sleeper, because `wakes_all` is false. */
static bool wake_class(struct kmp_team *team, enum kmp_sleeper_class sleeper_class, bool wakes_all)
{
    uint64_t epoch = atomic_load_explicit(&team->tasks.task_epoch, memory_order_relaxed);
    for (uint32_t first = 0; first < team->capacity; first += MASK_WIDTH) {
        _Atomic uint64_t *mask = &team->members[first]->deque.sleeper_masks[sleeper_class];
        for (uint64_t bits = atomic_load_explicit(mask, memory_order_seq_cst); bits;
             bits &= bits - 1) {
            uint64_t bit = bits & -bits;
            struct kmp_member *member = team->members[first + (uint32_t)__builtin_ctzll(bit)];
            /* A sleeper of an earlier epoch is woken by the end of that epoch, or is not in this
             * region. */
            if (!(atomic_fetch_and_explicit(mask, ~bit, memory_order_seq_cst) & bit) ||
                atomic_load_explicit(&member->deque.sleep_epoch, memory_order_relaxed) != epoch)
                continue;
            kmp_eventcount_notify_all(&member->thread->eventcount);
            if (!wakes_all)
                return true;
        }
    }
    return false;
}

void kmp_task_wake_sleepers(struct kmp_team *team, uint32_t class_flags)
{
    if (wake_class(team, KMP_SLEEPER_ANY, false))
        return;
    class_flags &=
        atomic_fetch_and_explicit(&team->tasks.sleeper_flags, ~class_flags, memory_order_seq_cst);
    for (enum kmp_sleeper_class index = 0; index < KMP_SLEEPER_CLASS_COUNT; index++)
        if (class_flags & 1U << index)
            wake_class(team, index, true);
}

static enum kmp_sleeper_class classify_filter(const struct kmp_task_filter *filter)
{
    if (!filter)
        return KMP_SLEEPER_ANY;
    return filter->group || filter->accepts_descendants ? KMP_SLEEPER_DESCENDANTS
                                                        : KMP_SLEEPER_CHILDREN;
}

/* A free agent has no peers, so no producer wakes it. The earlier children of a resumed task notify
 * the thread that created them. A search that began at `start_ns` may have been incomplete. */
static bool must_poll(const struct kmp_schedule_context *schedule, uint64_t start_ns)
{
    return kmp_member_is_free_agent(schedule->member) ||
           (schedule->filter && (kmp_biased_count_is_closed(&schedule->filter->parent->count) ||
                                 start_ns < schedule->member->tasks.next_long_scan_ns));
}

struct kmp_task *kmp_task_block_thread(struct kmp_thread *self,
                                       const struct kmp_schedule_context *schedule,
                                       struct kmp_wait *wait, uint64_t timeout_ns)
{
    struct kmp_member *member = schedule->member;
    struct kmp_task_team *shared = &member->team->tasks;
    enum kmp_sleeper_class sleeper_class = classify_filter(schedule->filter);
    uint32_t offset = member->thread_num % MASK_WIDTH, flag = 1U << sleeper_class;
    /* Before its first region, a worker has no peers, and no task can be queued for it. */
    _Atomic uint64_t unused_mask = 0;
    _Atomic uint64_t *mask =
        member->peers
            ? &member->peers[member->thread_num - offset]->deque.sleeper_masks[sleeper_class]
            : &unused_mask;
    uint64_t bit = UINT64_C(1) << offset;

    uint64_t start_ns = schedule->filter ? kmp_port_get_time_ns() : 0;
    uint32_t expected = kmp_eventcount_prepare_wait(&self->eventcount);
    atomic_store_explicit(&member->deque.sleep_epoch, member->epoch, memory_order_relaxed);
    atomic_fetch_or_explicit(mask, bit, memory_order_seq_cst);
    if (!(atomic_load_explicit(&shared->sleeper_flags, memory_order_seq_cst) & flag))
        atomic_fetch_or_explicit(&shared->sleeper_flags, flag, memory_order_seq_cst);
    kmp_fence_seq_cst();
    struct kmp_task *task = nullptr;
    if (!schedule->is_done(schedule->context) &&
        !(kmp_epoch_has_tasks(member) && (task = kmp_steal_from_any(member, schedule->filter))))
        kmp_wait_block_on_word(wait, &self->eventcount.word, expected,
                               must_poll(schedule, start_ns) ? KMP_MIN(timeout_ns, POLL_INTERVAL_NS)
                                                             : timeout_ns);
    bool is_claimed = !(atomic_fetch_and_explicit(mask, ~bit, memory_order_seq_cst) & bit);
    /* The producer may have claimed this thread for another task. */
    if (is_claimed && task)
        kmp_task_notify_queued(member->team, KMP_WAKE_FOR_ANY_TASK);
    /* Spin again, or a producer would pay for a system call with each task (row task-5us). */
    if (is_claimed && timeout_ns == KMP_NO_TIMEOUT)
        kmp_wait_end(wait);
    return task;
}

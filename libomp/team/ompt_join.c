#include "team/ompt_join.h"

#include "ompt/events.h"
#include "task/free_agent.h"
#include "task/schedule.h"
#include "team/barrier.h"
#include "team/cache.h"
#include "team/tree.h"

static bool has_final_barrier(const struct kmp_team *team)
{
    return team->kind == KMP_TEAM_PARALLEL || team->kind == KMP_TEAM_OF_LEAGUE;
}

static enum kmp_sync_kind get_final_barrier_kind(const struct kmp_team *team)
{
    return team->kind == KMP_TEAM_PARALLEL ? KMP_SYNC_PARALLEL : KMP_SYNC_TEAMS;
}

/* A tool can query the ancestor tasks of a worker with deferred events. Only the initial task of an
 * application thread is certain to live that long. */
bool kmp_ompt_can_defer_end_events(const struct kmp_thread *self)
{
    const struct kmp_member *outer = self->member;
    return !outer->team->outer && self->tasks.current == &outer->implicit_task &&
           !kmp_ompt_has_parallel_end_callback();
}

static void report_end_events(struct kmp_thread *self)
{
    const struct kmp_team *team = self->member->team;
    if (has_final_barrier(team))
        KMP_IF_TOOL(kmp_ompt_on_sync_end(self, get_final_barrier_kind(team), KMP_NO_CALL_SITE));
    if (team->kind != KMP_TEAM_LEAGUE)
        KMP_IF_TOOL(kmp_ompt_on_implicit_end(self));
}

void kmp_ompt_arrive_at_join(struct kmp_thread *self)
{
    struct kmp_member *member = self->member;
    if (has_final_barrier(member->team))
        KMP_IF_TOOL(
            kmp_ompt_on_sync_begin(self, get_final_barrier_kind(member->team), KMP_NO_CALL_SITE));
    if (member->team->defers_end_events) {
        kmp_barrier_leave_region(self, member);
    } else {
        kmp_barrier_wait_final(self);
        report_end_events(self);
    }
}

void kmp_ompt_finish_join(struct kmp_thread *self)
{
    KMP_ASSERT(self->is_worker && kmp_ompt_get_join_state(self) == KMP_JOIN_BUSY);
    bool defers_end_events = self->member->team->defers_end_events;
    /* Releases to kmp_ompt_detach_tool. */
    atomic_store_explicit(&self->join_state, defers_end_events ? KMP_JOIN_ARRIVED : KMP_JOIN_IDLE,
                          memory_order_release);
}

static void set_state_and_notify(struct kmp_thread *self, enum kmp_join_state state)
{
    /* Releases to kmp_ompt_get_join_state. It is also the notifier's fence. */
    atomic_store_explicit(&self->join_state, state, memory_order_seq_cst);
    kmp_eventcount_notify_all(kmp_eventcount_get_shared(self, 0));
}

static void release_subtree(const struct kmp_member *member)
{
    if (!member->tree.first_child)
        return;
    /* Releases to is_released. */
    KMP_FOR_EACH_CHILD (child_num, member)
        atomic_store_explicit(&member->peers[child_num]->thread->join_state, KMP_JOIN_RELEASED,
                              memory_order_release);
    kmp_fence_seq_cst();
    KMP_FOR_EACH_CHILD (child_num, member)
        kmp_eventcount_notify_all(&member->peers[child_num]->thread->eventcount);
}

static bool is_released(void *worker)
{
    struct kmp_thread *self = worker;
    return kmp_ompt_get_join_state(self) == KMP_JOIN_RELEASED ||
           self->member->team->in_forked_child;
}

void kmp_ompt_release_and_report_end(struct kmp_thread *self)
{
    const struct kmp_member *member = self->member;
    if (member->thread_num)
        kmp_task_run_tasks_until(self, nullptr, is_released, self);
    if (!member->team->in_forked_child)
        release_subtree(member);
    report_end_events(self);
    if (member->thread_num)
        set_state_and_notify(self, KMP_JOIN_IDLE);
}

static bool has_reported_end_events(void *thread)
{
    uint32_t state = kmp_ompt_get_join_state(thread);
    return state != KMP_JOIN_ARRIVED && state != KMP_JOIN_RELEASED;
}

void kmp_ompt_wait_for_end_events(const struct kmp_team *team)
{
    for (uint32_t thread_num = 1; thread_num < team->size; thread_num++) {
        struct kmp_thread *worker = team->members[thread_num]->thread;
        kmp_wait_until(kmp_eventcount_get_shared(worker, 0), has_reported_end_events, worker);
    }
}

bool kmp_ompt_try_resume_worker(struct kmp_thread *self)
{
    uint32_t expected = KMP_JOIN_IDLE;
    if (atomic_compare_exchange_strong_explicit(&self->join_state, &expected, KMP_JOIN_BUSY,
                                                memory_order_acquire, memory_order_acquire))
        return true;
    KMP_ASSERT(expected == KMP_JOIN_END_REQUESTED);
    KMP_IF_TOOL(kmp_ompt_on_thread_end(self));
    set_state_and_notify(self, KMP_JOIN_BUSY);
    return false;
}

static bool has_no_pending_events(void *thread)
{
    uint32_t state = kmp_ompt_get_join_state(thread);
    return state != KMP_JOIN_RELEASED && state != KMP_JOIN_END_REQUESTED;
}

static void wait_for_other_threads(const struct kmp_thread *self, struct kmp_thread *thread_list)
{
    for (struct kmp_thread *thread = thread_list; thread; thread = thread->next)
        if (thread != self)
            kmp_wait_until(kmp_eventcount_get_shared(thread, 0), has_no_pending_events, thread);
}

void kmp_ompt_detach_tool(void)
{
    static atomic_flag detached = ATOMIC_FLAG_INIT;
    if (!kmp_ompt_is_attached() ||
        atomic_flag_test_and_set_explicit(&detached, memory_order_relaxed))
        return;

    struct kmp_thread *self = kmp_find_self();
    (void)kmp_free_agent_terminate_idle(self);
    (void)kmp_team_wait_for_async_destroys();
    struct kmp_thread *thread_list = kmp_thread_get_list();
    /* Each iteration waits for a release to descend at least one more level. */
    for (uint32_t level = 0; level < KMP_MAX_TREE_DEPTH; level++)
        wait_for_other_threads(self, thread_list);
    for (struct kmp_thread *thread = thread_list; thread; thread = thread->next) {
        uint32_t expected = KMP_JOIN_IDLE;
        if (atomic_compare_exchange_strong_explicit(&thread->join_state, &expected,
                                                    KMP_JOIN_END_REQUESTED, memory_order_seq_cst,
                                                    memory_order_relaxed))
            kmp_eventcount_notify_all(&thread->eventcount);
    }
    wait_for_other_threads(self, thread_list);

    if (self)
        kmp_ompt_on_thread_end(self);
    kmp_ompt_stop_tool();
}

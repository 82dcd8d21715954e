/* The main loop of a worker thread, which is one member of one team. */
#include "ompt/debug.h"
#include "team/cache.h"
#include "team/member.h"
#include "team/ompt_join.h"
#include "team/stagger.h"

struct idle_state {
    struct kmp_member *member;
    uint64_t last_region;
};

KMP_INLINE bool has_pending_region(const struct idle_state *idle_state)
{
    /* Acquires from kmp_member_fork_children. */
    return atomic_load_explicit(&idle_state->member->mailbox.started, memory_order_acquire) !=
           idle_state->last_region;
}

KMP_INLINE bool should_wake(void *context)
{
    const struct idle_state *idle_state = context;
    /* Prefetch `team->arguments` while polling, so that its cache miss overlaps the miss on
     * `mailbox.started`. */
    __builtin_prefetch(idle_state->member->team->arguments);
    return has_pending_region(idle_state) ||
           kmp_ompt_get_join_state(idle_state->member->thread) == KMP_JOIN_END_REQUESTED;
}

/* Returns false in a child that the region's body forked. */
KMP_INLINE bool run_implicit_task(struct kmp_thread *self, struct kmp_member *member,
                                  uint64_t region_number)
{
    struct kmp_mailbox *mailbox = &member->mailbox;
    const struct kmp_team *team = member->team;
    KMP_ASSERT(member->thread_num > 0 && member->thread_num < team->size);
    kmp_body_fn *body = mailbox->body;
    void *data = mailbox->data;
    kmp_member_begin_implicit_task(self, member, region_number, body, data);
    if (kmp_unlikely(kmp_stagger_is_possible(member->team_size)))
        kmp_stagger_delay_start(member);
    kmp_ompt_call_body(self, body, data);
    if (kmp_unlikely(team->in_forked_child))
        return false;
    kmp_member_end_implicit_task(self, member);

    uint32_t digest = kmp_member_join_subtree(self, member, region_number);
    struct kmp_eventcount *parent_eventcount =
        &member->peers[member->tree.parent]->thread->eventcount;
    bool defers_end_events = team->defers_end_events;
    if (kmp_unlikely(team->has_tool))
        kmp_ompt_finish_join(self);
    /* The parent is polling this line, so a second store would move it back and forth. */
    KMP_STORE_IF_CHANGED(mailbox->construct_digest, digest);
    /* Releases to kmp_subtree_has_finished. After this store, the primary thread may reconfigure
     * the team. */
    atomic_store_explicit(&mailbox->finished, region_number, memory_order_seq_cst);
    kmp_eventcount_notify_all(parent_eventcount);
    if (kmp_unlikely(defers_end_events))
        kmp_ompt_release_and_report_end(self);
    return true;
}

void *kmp_worker_run_loop(void *argument)
{
    struct kmp_member *member = argument;
    struct kmp_thread *self = member->thread;
    kmp_port_set_self(self);
    kmp_port_inherit_mask();
    kmp_debug_identify_thread(self);
    struct idle_state idle_state = {member, 0};
    KMP_IF_TOOL(kmp_ompt_on_thread_begin(self));

    for (;;) {
        struct kmp_wait wait = {.is_surplus = &member->mailbox.is_surplus};
        kmp_task_schedule_with_wait(self, member, nullptr, should_wake, &idle_state, &wait,
                                    KMP_NO_TIMEOUT);
        if (kmp_unlikely(member->team->in_forked_child))
            break;
        if (kmp_unlikely(kmp_ompt_get_join_state(self) != KMP_JOIN_BUSY) &&
            !kmp_ompt_try_resume_worker(self))
            continue;
        idle_state.last_region =
            atomic_load_explicit(&member->mailbox.started, memory_order_relaxed);
        if (!member->mailbox.body || !run_implicit_task(self, member, idle_state.last_region))
            break;
    }

    kmp_team_destroy_cached(self);
    /* In a forked child this was the only application code, so the process must be able to end. */
    if (member->team->in_forked_child)
        kmp_team_pool_destroy_idle();
    KMP_IF_TOOL(kmp_ompt_on_thread_end(self));
    /* The program's thread-local destructors may still call the runtime, as an unregistered
     * thread. */
    kmp_port_set_self(nullptr);
    return nullptr;
}

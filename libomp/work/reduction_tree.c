#include "work/reduction_tree.h"

#include "base/sanitizer.h"
#include "task/schedule.h"

enum step : uint64_t { POSTED, TAKEN, COMBINED, DECLINED };
constexpr int STEP_BITS = 2;

/* Long enough that ordinary load imbalance keeps the order of combination fixed. */
constexpr uint64_t DECLINE_TIMEOUT_NS = 20'000'000;
constexpr uint32_t POLLS_PER_CLOCK_READ = 256;
/* About the time of a few hundred contended atomic updates. */
constexpr uint64_t BRIEF_TIMEOUT_NS = 3000;

struct state_wait {
    const struct kmp_member *member;
    bool is_cancellable;
    struct kmp_reduction_post *child;
    uint64_t min_state; /* the wait ends when the child's state reaches it */
    uint64_t state;     /* as last loaded */
    uint64_t deadline_ns;
    uint32_t poll_count;
};

static uint64_t encode_state(uint64_t reduction_number, enum step step)
{
    return reduction_number << STEP_BITS | step;
}

static bool poll_state(struct state_wait *wait)
{
    /* Acquires from the other side's last transition. */
    wait->state = atomic_load_explicit(&wait->child->state, memory_order_acquire);
    return wait->state >= wait->min_state;
}

static bool is_cancelled(const struct kmp_member *member)
{
    return kmp_region_is_cancelled(member->team) || kmp_work_is_cancelled(member);
}

static bool can_decline_cancelled(const struct state_wait *wait)
{
    return wait->is_cancellable &&
           wait->state != encode_state(wait->min_state >> STEP_BITS, TAKEN) &&
           is_cancelled(wait->member);
}

/* The clock ends the wait of a thread that never blocks, as under OMP_WAIT_POLICY=active. */
static bool poll_state_or_clock(void *context)
{
    struct state_wait *wait = context;
    return poll_state(wait) || can_decline_cancelled(wait) ||
           (++wait->poll_count % POLLS_PER_CLOCK_READ == 0 &&
            kmp_port_get_time_ns() >= wait->deadline_ns);
}

static bool try_decline(struct state_wait *wait)
{
    return atomic_compare_exchange_strong_explicit(
        &wait->child->state, &wait->state, encode_state(wait->min_state >> STEP_BITS, DECLINED),
        memory_order_acq_rel, memory_order_relaxed);
}

KMP_INLINE bool poll_state_or_fork(void *context)
{
    struct state_wait *wait = context;
    return poll_state(wait) || wait->member->team->in_forked_child;
}

/* As wait_for_state, but it runs no task, and declines after BRIEF_TIMEOUT_NS. */
static uint64_t wait_briefly(struct kmp_thread *self, struct state_wait *wait)
{
    uint64_t deadline_ns = kmp_port_get_time_ns() + BRIEF_TIMEOUT_NS;
    while (!poll_state(wait)) {
        if (wait->state == encode_state(wait->min_state >> STEP_BITS, TAKEN)) {
            kmp_wait_until(&self->eventcount, poll_state_or_fork, wait);
            break;
        }
        /* If the caller skipped an earlier reduction, its child may still be posting that, and
         * would take a new state for COMBINED. */
        bool has_earlier_post = wait->state % (1 << STEP_BITS) == POSTED &&
                                wait->state >> STEP_BITS < wait->min_state >> STEP_BITS;
        if (kmp_port_get_time_ns() >= deadline_ns && (has_earlier_post || try_decline(wait)))
            return 0;
        kmp_port_relax_cpu();
    }
    return wait->state;
}

/* Waits until the child's state is at least `min_state`, and returns it. Returns 0 instead if it
 * declined the reduction or the other thread does not exist. */
static uint64_t wait_for_state(struct kmp_thread *self, struct kmp_reduction_post *child,
                               uint64_t min_state, const struct kmp_reduction *reduction)
{
    struct kmp_member *member = self->member;
    bool may_decline = reduction->is_nowait;
    struct state_wait wait = {.member = member,
                              .is_cancellable = kmp_settings.cancellation,
                              .child = child,
                              .min_state = min_state,
                              .deadline_ns = UINT64_MAX};
    if (member->team_size <= KMP_MAX_SMALL_REDUCTION_TEAM)
        return wait_briefly(self, &wait);
    uint64_t reduction_number = min_state >> STEP_BITS;
    while (!poll_state(&wait)) {
        if (member->team->in_forked_child)
            return 0;
        bool should_decline = can_decline_cancelled(&wait);
        if (may_decline) {
            uint64_t now_ns = kmp_port_get_time_ns();
            bool has_expired = now_ns >= wait.deadline_ns;
            should_decline |= has_expired && wait.state != encode_state(reduction_number, TAKEN) &&
                              kmp_reduction_has_team_entered(member);
            if (has_expired || wait.deadline_ns == UINT64_MAX)
                wait.deadline_ns = now_ns + DECLINE_TIMEOUT_NS;
        }
        if (should_decline && try_decline(&wait))
            return 0;
        kmp_task_schedule_until(self, member, nullptr, poll_state_or_clock, &wait,
                                may_decline ? DECLINE_TIMEOUT_NS : KMP_NO_TIMEOUT);
    }
    return wait.state;
}

/* Returns whether the caller may read the child's partial result. */
static bool try_take_child(struct kmp_thread *self, struct kmp_reduction_post *child,
                           const struct kmp_reduction *reduction, uint64_t reduction_number)
{
    uint64_t expected = encode_state(reduction_number, POSTED);
    if (wait_for_state(self, child, expected, reduction) != expected)
        return false;
    bool can_decline = reduction->is_nowait || kmp_settings.cancellation ||
                       self->member->team_size <= KMP_MAX_SMALL_REDUCTION_TEAM;
    return !can_decline || atomic_compare_exchange_strong_explicit(
                               &child->state, &expected, encode_state(reduction_number, TAKEN),
                               memory_order_acquire, memory_order_acquire);
}

/* Each level of the tree would cost a round of context switches (`oversubscribed-reduction`). */
static bool does_primary_combine_all(const struct kmp_member *member)
{
    return member->team_size > kmp_settings.cpu_count;
}

/* Lets `*child` leave the reduction, unless it is null, and clears it. */
static void release_child(struct kmp_member **child, uint64_t reduction_number)
{
    if (!*child)
        return;
    /* Releases to poll_state. It is also the notifier's fence. */
    atomic_store_explicit(&(*child)->reduction_post.state, encode_state(reduction_number, COMBINED),
                          memory_order_seq_cst);
    kmp_eventcount_notify_all(&(*child)->thread->eventcount);
    *child = nullptr;
}

/* Combines the subtrees of `thread_num` into `partial`. Returns how many results they had. The
 * caller must release `*last_child` before it waits. */
static uint32_t combine_subtrees(struct kmp_thread *self, uint32_t thread_num, void *partial,
                                 const struct kmp_reduction *reduction, uint64_t reduction_number,
                                 struct kmp_member **last_child)
{
    const struct kmp_member *member = self->member;
    uint32_t result_count = 0;
    for (uint32_t distance = 1;
         !(thread_num & distance) && thread_num + distance < member->team_size; distance *= 2) {
        struct kmp_member *child_member = member->peers[thread_num + distance];
        struct kmp_reduction_post *child = &child_member->reduction_post;
        release_child(last_child, reduction_number);
        bool is_taken = try_take_child(self, child, reduction, reduction_number);
        if (is_taken)
            KMP_IF_TOOL(kmp_sanitizer_acquire(child));
        if (does_primary_combine_all(member)) {
            result_count +=
                combine_subtrees(self, thread_num + distance, is_taken ? child->partial : partial,
                                 reduction, reduction_number, last_child);
            release_child(last_child, reduction_number);
        }
        if (!is_taken)
            continue;
        result_count += child->result_count;
        KMP_IF_TOOL(kmp_ompt_on_reduction(self, true, reduction->site));
        reduction->combine(partial, child->partial);
        KMP_IF_TOOL(kmp_ompt_on_reduction(self, false, reduction->site);
                    kmp_sanitizer_release(child));
        *last_child = child_member;
    }
    return result_count;
}

/* Fails if the parent has declined the reduction. */
static bool try_post_to_parent(struct kmp_thread *self, struct kmp_thread *parent,
                               const struct kmp_reduction *reduction, uint64_t reduction_number,
                               uint32_t result_count)
{
    struct kmp_reduction_post *own = &self->member->reduction_post;
    uint64_t posted = encode_state(reduction_number, POSTED);
    /* The parent is polling this line, so each store would move it back and forth. */
    KMP_STORE_IF_CHANGED(own->partial, reduction->partial);
    KMP_STORE_IF_CHANGED(own->result_count, result_count);
    KMP_IF_TOOL(kmp_sanitizer_release(own));
    /* This and a failed exchange acquire from the parent's decline. */
    uint64_t state = atomic_load_explicit(&own->state, memory_order_acquire);
    do {
        if (state >= posted)
            return false;
        /* Releases to poll_state. It is also the notifier's fence. */
    } while (!atomic_compare_exchange_weak_explicit(&own->state, &state, posted,
                                                    memory_order_seq_cst, memory_order_acquire));
    kmp_eventcount_notify_all(&parent->eventcount);
    return true;
}

/* Returns whether the parent has combined the caller's partial result. */
static bool wait_for_parent(struct kmp_thread *self, const struct kmp_reduction *reduction,
                            uint64_t reduction_number)
{
    struct kmp_reduction_post *own = &self->member->reduction_post;
    uint64_t combined = encode_state(reduction_number, COMBINED);
    bool is_combined = wait_for_state(self, own, combined, reduction) != 0;
    KMP_IF_TOOL(kmp_sanitizer_acquire(own));
    return is_combined;
}

/* Members that see a loop cancelled skip its reduction, which is a blocking one and the last of its
 * epoch. So the first blocking reduction of an epoch takes an odd number, and leaves the count. */
static uint64_t take_reduction_number(struct kmp_member *member, bool is_nowait)
{
    uint64_t number = 2 * (member->epoch + member->reduction_count) + 1;
    if (is_nowait || number == member->reduction.last_number)
        number = 2 * (member->epoch + ++member->reduction_count);
    return member->reduction.last_number = number;
}

void kmp_reduction_skip_tree(struct kmp_member *member, const struct kmp_reduction *reduction)
{
    (void)take_reduction_number(member, reduction->is_nowait);
}

uint32_t kmp_reduction_combine_in_tree(struct kmp_thread *self,
                                       const struct kmp_reduction *reduction)
{
    struct kmp_member *member = self->member;
    KMP_ASSERT(member->team_size > 1);
    /* The members of a cancelled region may be in different reductions with one number. */
    if (kmp_region_is_cancelled(member->team))
        return 1;
    uint64_t reduction_number = take_reduction_number(member, reduction->is_nowait);
    uint32_t result_count = 1, thread_num = member->thread_num;
    bool posts_to_primary = thread_num && does_primary_combine_all(member);
    struct kmp_member *last_child = nullptr;
    if (!posts_to_primary)
        result_count += combine_subtrees(self, thread_num, reduction->partial, reduction,
                                         reduction_number, &last_child);
    uint32_t parent_num = posts_to_primary ? 0 : thread_num & (thread_num - 1);
    bool is_posted = thread_num && try_post_to_parent(self, member->peers[parent_num]->thread,
                                                      reduction, reduction_number, result_count);
    /* After the post, so that its cache miss is off the critical path (`parallel-reduction`). */
    release_child(&last_child, reduction_number);
    return is_posted && wait_for_parent(self, reduction, reduction_number) ? 0 : result_count;
}

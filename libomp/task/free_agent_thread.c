/* The threads of free agents: their start, main loop and termination, and exit and fork. */
#include "task/free_agent_pool.h"

#include "base/heap.h"
#include "base/message.h"
#include "ompt/debug.h"
#include "task/create.h"
#include "task/schedule.h"
#include "thread/worker.h"

#include <errno.h>
#include <stdlib.h>

/* A free agent does not notify the threads that wait for it to leave its team. */
constexpr uint64_t QUIESCENCE_POLL_NS = 1'000'000;
constexpr uint64_t THREAD_LIMIT_POLL_NS = 1'000'000;

struct kmp_agent_pool kmp_agent_pool;

static struct kmp_agent *get_agent(struct kmp_member *guest)
{
    static_assert(offsetof(struct kmp_agent, guest) == 0);
    return (struct kmp_agent *)guest;
}

static enum kmp_agent_state get_state(const struct kmp_agent *agent)
{
    return atomic_load_explicit(&agent->state, memory_order_seq_cst);
}

/* Requires the pool's lock. The store is also the fence for a notification of the agent. */
static void set_state(struct kmp_agent *agent, enum kmp_agent_state state)
{
    if (get_state(agent) == KMP_AGENT_SEARCHING)
        atomic_fetch_sub_explicit(&kmp_agent_pool.searching_count, 1, memory_order_seq_cst);
    if (state == KMP_AGENT_SEARCHING)
        atomic_fetch_add_explicit(&kmp_agent_pool.searching_count, 1, memory_order_seq_cst);
    atomic_store_explicit(&agent->state, state, memory_order_seq_cst);
}

static bool has_request(void)
{
    return atomic_load_explicit(&kmp_agent_pool.has_request, memory_order_seq_cst);
}

static bool should_block(const struct kmp_agent *agent)
{
    return get_state(agent) == KMP_AGENT_IDLE && !has_request();
}

static void wait_for_request(struct kmp_agent *agent)
{
    if (agent->must_poll) {
        _Atomic uint32_t unused_word = 0;
        kmp_port_sleep(&unused_word, 0, THREAD_LIMIT_POLL_NS);
        return;
    }
    static const _Atomic bool is_surplus = true;
    struct kmp_wait wait = {.is_surplus = &is_surplus};
    while (!has_request() && get_state(agent) == KMP_AGENT_SEARCHING) {
        if (kmp_wait_try_spin(&wait))
            continue;
        kmp_lock_acquire(&kmp_agent_pool.lock);
        if (get_state(agent) == KMP_AGENT_SEARCHING) {
            set_state(agent, KMP_AGENT_IDLE);
            if (has_request())
                set_state(agent, KMP_AGENT_SEARCHING);
        }
        kmp_lock_release(&kmp_agent_pool.lock);
        break;
    }
    while (should_block(agent)) {
        uint32_t expected = kmp_eventcount_prepare_wait(&agent->eventcount);
        if (should_block(agent))
            kmp_wait_block_on_word(&wait, &agent->eventcount.word, expected, KMP_NO_TIMEOUT);
    }
    kmp_wait_end(&wait);
}

/* Returns null if the agent must exit. */
static struct kmp_task *wait_for_task(struct kmp_agent *agent)
{
    for (;; wait_for_request(agent)) {
        struct kmp_task *task = nullptr;
        bool needs_successor = false;
        kmp_lock_acquire(&kmp_agent_pool.lock);
        if (get_state(agent) == KMP_AGENT_IDLE)
            set_state(agent, KMP_AGENT_SEARCHING);
        bool is_exiting = get_state(agent) == KMP_AGENT_EXITING;
        if (!is_exiting) {
            atomic_store_explicit(&kmp_agent_pool.has_request, false, memory_order_seq_cst);
            /* Pairs with the fence in kmp_free_agent_enqueue. */
            kmp_fence_seq_cst();
            task = kmp_agent_take_task(agent, &needs_successor);
        }
        if (task)
            set_state(agent, KMP_AGENT_RUNNING);
        kmp_lock_release(&kmp_agent_pool.lock);
        if (needs_successor)
            kmp_agent_request_search();
        if (task || is_exiting)
            return task;
    }
}

/* Wraps the body of the current task, so that `is_in_body` is clear before the task completes. */
static void call_task_body(void *data)
{
    struct kmp_thread *self = kmp_find_self();
    struct kmp_agent *agent = get_agent(self->member);
    self->tasks.current->body = agent->task_body;
    atomic_store_explicit(&agent->is_in_body, true, memory_order_relaxed);
    agent->task_body(data);
    atomic_store_explicit(&agent->is_in_body, false, memory_order_relaxed);
}

/* Runs `task` and the tasks that it leaves in the guest's deque. Tools need a task to switch from,
 * so they see these inside an initial task. Returns false in a child that a task forked. */
static bool run_as_guest(struct kmp_thread *self, struct kmp_agent *agent, struct kmp_task *task)
{
    struct kmp_member *guest = &agent->guest, *own_member = self->member;
    struct kmp_biased_count *scope = task->scope_count;
    struct kmp_thread *scope_owner = task->creator;
    kmp_biased_count_add_remote(scope, KMP_COUNT_SUBTREE);
    if (guest->placement.place != KMP_NO_PLACE && guest->placement.place != self->bound_place) {
        kmp_place_bind_thread(guest->placement.place);
        self->bound_place = guest->placement.place;
    }
    if (guest->tool.region)
        KMP_IF_TOOL(kmp_task_ensure_extra(self, &own_member->implicit_task);
                    kmp_ompt_on_implicit_begin(self));
    self->member = guest;
    do {
        agent->task_body = task->body;
        task->body = call_task_body;
        kmp_task_run_alone(self, task);
    } while ((task = kmp_deque_take_own(guest, nullptr, false)));
    self->member = own_member;
    KMP_IF_TOOL(kmp_ompt_on_implicit_end(self));
    bool is_in_forked_child = guest->team->in_forked_child;

    kmp_lock_acquire(&kmp_agent_pool.lock);
    kmp_agent_leave_group(agent);
    set_state(agent, is_in_forked_child ? KMP_AGENT_EXITING : KMP_AGENT_SEARCHING);
    kmp_lock_release(&kmp_agent_pool.lock);
    kmp_task_release_scope(self, scope_owner, scope, KMP_COUNT_SUBTREE);
    /* Releases to kmp_free_agent_is_serving. */
    atomic_store_explicit(&agent->served_team, nullptr, memory_order_release);
    return !is_in_forked_child;
}

static void *run_agent(void *argument)
{
    struct kmp_agent *agent = argument;
    struct kmp_thread *self = agent->own_team.primary.thread;
    self->member = &agent->own_team.primary;
    self->tasks.current = &self->member->implicit_task;
    /* No path outside kmp_free_agent_dispatch may then run a deferrable task inline. */
    self->tasks.inline_depth = KMP_MAX_INLINE_DEPTH;
    kmp_port_inherit_mask();
    kmp_debug_identify_thread(self);
    kmp_port_set_self(self);
    KMP_IF_TOOL(kmp_ompt_on_thread_begin(self));
    for (struct kmp_task *task; (task = wait_for_task(agent));)
        if (!run_as_guest(self, agent, task))
            break;
    KMP_IF_TOOL(kmp_ompt_on_thread_end(self));
    self->tasks.inline_depth = 0;
    kmp_port_set_self(nullptr);
    return nullptr;
}

static void add_agent(void)
{
    struct kmp_agent *agent = kmp_heap_allocate_zeroed(1, sizeof *agent);
    struct kmp_team *team = &agent->own_team;
    team->kind = KMP_TEAM_INITIAL;
    team->size = team->primary.team_size = 1;
    team->num_teams = 1;
    team->initial = team->contention_group = team->primary.team = team;
    team->primary.placement.place = KMP_NO_PLACE;
    team->primary.implicit_task.flags = KMP_TASK_IMPLICIT;
    team->primary.implicit_task.icvs = kmp_settings.icvs;
    agent->guest.thread_num = KMP_UNASSIGNED_THREAD;
    /* Thieves find a guest's deque through the list of agents, so it needs no advertisement. */
    agent->guest.deque.is_advertised = true;
    atomic_init(&agent->guest.deque.uses_free_agents, true);

    kmp_lock_acquire(&kmp_agent_pool.lock);
    agent->next = kmp_agent_get_list();
    agent->index = agent->next ? agent->next->index + 1 : 0;
    /* Releases to kmp_agent_get_list. */
    atomic_store_explicit(&kmp_agent_pool.agents, agent, memory_order_release);
    kmp_lock_release(&kmp_agent_pool.lock);
}

static void start_thread(struct kmp_agent *agent)
{
    struct kmp_thread *thread = kmp_thread_allocate();
    agent->guest.thread = agent->own_team.primary.thread = thread;
    int saved_errno = errno, error = kmp_worker_start_thread(thread, run_agent, agent);
    kmp_lock_acquire(&kmp_agent_pool.lock);
    if (error)
        set_state(agent, KMP_AGENT_UNUSED);
    else
        agent->thread = thread;
    kmp_lock_release(&kmp_agent_pool.lock);
    if (error) {
        kmp_thread_free(thread);
        if (!atomic_exchange_explicit(&kmp_agent_pool.is_disabled, true, memory_order_relaxed))
            kmp_log_warning("cannot create a free-agent thread (%s): ignoring threadset(omp_pool)",
                            strerror(error));
    }
    errno = saved_errno;
}

/* Returns the agent with the lowest index in `state`, or null. */
static struct kmp_agent *find_agent(enum kmp_agent_state state)
{
    struct kmp_agent *found = nullptr;
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next)
        if (get_state(agent) == state)
            found = agent;
    return found;
}

static bool has_searching_agent(void)
{
    return atomic_load_explicit(&kmp_agent_pool.searching_count, memory_order_seq_cst);
}

void kmp_agent_request_search(void)
{
    if (!has_request())
        atomic_store_explicit(&kmp_agent_pool.has_request, true, memory_order_seq_cst);
    while (!has_searching_agent()) {
        bool can_start = !atomic_load_explicit(&kmp_agent_pool.is_disabled, memory_order_relaxed);
        kmp_lock_acquire(&kmp_agent_pool.lock);
        bool is_needed = !has_searching_agent();
        struct kmp_agent *idle = find_agent(KMP_AGENT_IDLE);
        struct kmp_agent *agent = idle || !can_start ? idle : find_agent(KMP_AGENT_UNUSED);
        if (is_needed && agent)
            set_state(agent, KMP_AGENT_SEARCHING);
        kmp_lock_release(&kmp_agent_pool.lock);

        if (is_needed && !agent && can_start) {
            add_agent();
            continue;
        }
        if (is_needed && idle)
            kmp_eventcount_notify_all(&idle->eventcount);
        else if (is_needed && agent)
            start_thread(agent);
        return;
    }
}

void kmp_free_agent_wake_standby(void)
{
    /* It is also the notifier's fence. */
    atomic_store_explicit(&kmp_agent_pool.has_request, true, memory_order_seq_cst);
    struct kmp_agent *idle = has_searching_agent() ? nullptr : find_agent(KMP_AGENT_IDLE);
    if (idle)
        kmp_eventcount_notify_all(&idle->eventcount);
}

bool kmp_free_agent_is_serving(const struct kmp_team *team)
{
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next)
        /* Acquires from run_as_guest. */
        if (atomic_load_explicit(&agent->served_team, memory_order_acquire) == team)
            return true;
    return false;
}

static bool has_left_or_is_in_body(void *context)
{
    struct kmp_agent *agent = context;
    /* Acquires from run_as_guest. */
    return !atomic_load_explicit(&agent->served_team, memory_order_acquire) ||
           atomic_load_explicit(&agent->is_in_body, memory_order_relaxed);
}

void kmp_free_agent_wait_for_departures(void)
{
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next)
        kmp_wait_until_with_retry(kmp_eventcount_get_shared(agent, 0), has_left_or_is_in_body,
                                  agent, QUIESCENCE_POLL_NS);
}

/* Under the pool's lock no agent takes a task, and only a serving agent can queue one. */
static bool is_quiescent(void *context)
{
    const struct kmp_member *member = context;
    if (kmp_free_agent_is_serving(member->team))
        return false;
    kmp_lock_acquire(&kmp_agent_pool.lock);
    bool result = !kmp_free_agent_is_serving(member->team) && !kmp_deque_get_length(member) &&
                  !kmp_deque_has_posted_tasks(member);
    kmp_lock_release(&kmp_agent_pool.lock);
    return result;
}

static bool can_wait_for_tasks(const struct kmp_thread *self)
{
    const struct kmp_member *member = self ? self->member : nullptr;
    return member && !self->is_worker && member->team == self->initial_team &&
           self->tasks.current == &member->implicit_task && kmp_member_uses_free_agents(member);
}

static void wait_for_tasks(struct kmp_thread *self)
{
    while (can_wait_for_tasks(self) && !self->member->team->in_forked_child &&
           !is_quiescent(self->member))
        kmp_task_schedule_until(self, self->member, nullptr, is_quiescent, self->member,
                                QUIESCENCE_POLL_NS);
}

static bool has_queued_tasks(void)
{
    for (struct kmp_member *source = kmp_agent_pool.sources; source;
         source = source->deque.next_source)
        if (kmp_deque_get_length(source))
            return true;
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next)
        if (kmp_deque_get_length(&agent->guest))
            return true;
    return false;
}

/* A searching agent may be the response to another thread's request. Requires the pool's lock. */
static bool try_request_exit(struct kmp_agent *agent)
{
    enum kmp_agent_state state = get_state(agent);
    if (state != KMP_AGENT_IDLE && state != KMP_AGENT_SEARCHING)
        return false;
    set_state(agent, KMP_AGENT_EXITING);
    /* Pairs with the fence in kmp_free_agent_enqueue. */
    kmp_fence_seq_cst();
    if (state == KMP_AGENT_IDLE || !has_queued_tasks())
        return true;
    set_state(agent, KMP_AGENT_SEARCHING);
    return false;
}

/* Returns the agent that responds to kmp_free_agent_wake_standby, if a task needs one. Requires the
 * pool's lock. */
static const struct kmp_agent *find_standby(void)
{
    if (!kmp_agent_needs_standby() ||
        atomic_load_explicit(&kmp_agent_pool.is_disabled, memory_order_relaxed))
        return nullptr;
    return find_agent(has_searching_agent() ? KMP_AGENT_SEARCHING : KMP_AGENT_IDLE);
}

bool kmp_free_agent_terminate_idle(struct kmp_thread *self)
{
    wait_for_tasks(self);
    if (!kmp_agent_get_list())
        return false;
    struct kmp_agent *exiting = nullptr;
    kmp_lock_acquire(&kmp_agent_pool.lock);
    const struct kmp_agent *standby = find_standby();
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next) {
        if (agent->thread && agent->thread != self && agent != standby && try_request_exit(agent)) {
            kmp_eventcount_notify_all(&agent->eventcount);
            agent->next_exiting = exiting;
            exiting = agent;
        }
    }
    kmp_lock_release(&kmp_agent_pool.lock);

    for (struct kmp_agent *agent = exiting, *next; agent; agent = next) {
        next = agent->next_exiting;
        kmp_worker_join_thread(agent->thread);
        kmp_lock_acquire(&kmp_agent_pool.lock);
        agent->thread = nullptr;
        set_state(agent, KMP_AGENT_UNUSED);
        kmp_lock_release(&kmp_agent_pool.lock);
    }
    return exiting;
}

/* The implicit barrier at the end of the program. Later pool tasks run on their own team. */
static void wait_at_exit(void)
{
    wait_for_tasks(kmp_find_self());
    atomic_store_explicit(&kmp_agent_pool.is_disabled, true, memory_order_relaxed);
}

/* After a taskwait, agents may still be leaving the team, which the child could not wait for. */
static void prepare_fork(void)
{
    if (can_wait_for_tasks(kmp_find_self()))
        kmp_free_agent_wait_for_departures();
    kmp_lock_acquire(&kmp_agent_pool.lock);
}

static void finish_fork_in_parent(void)
{
    kmp_lock_release(&kmp_agent_pool.lock);
}

void kmp_free_agent_prepare_submit(struct kmp_member *member)
{
    static atomic_flag has_handlers = ATOMIC_FLAG_INIT;
    /* A guest has no peers. */
    struct kmp_member *const *peers = member->peers ? member->peers : &member;
    uint32_t peer_count = member->peers ? member->team_size : 1;
    /* Acquires from the stores below, of which the last member's is the last. */
    if (atomic_load_explicit(&peers[peer_count - 1]->deque.uses_free_agents, memory_order_acquire))
        return;
    /* A task in a guest's deque may wake any member, so each must search the guests. */
    for (uint32_t index = 0; index < peer_count; index++)
        atomic_store_explicit(&peers[index]->deque.uses_free_agents, true, memory_order_release);
    if (!atomic_flag_test_and_set_explicit(&has_handlers, memory_order_relaxed) &&
        (atexit(wait_at_exit) || pthread_atfork(prepare_fork, finish_fork_in_parent, nullptr)))
        kmp_log_fatal("out of memory for the exit and fork handlers of free-agent threads");
}

void kmp_free_agent_reset_in_child(const struct kmp_thread *self)
{
    kmp_lock_reset(&kmp_agent_pool.lock);
    atomic_store_explicit(&kmp_agent_pool.standby_count, 0, memory_order_relaxed);
    while (kmp_agent_pool.sources)
        kmp_free_agent_remove_source(kmp_agent_pool.sources);
    for (struct kmp_agent *agent = kmp_agent_get_list(); agent; agent = agent->next) {
        struct kmp_deque *deque = &agent->guest.deque;
        atomic_store_explicit(&deque->is_locked, 0, memory_order_relaxed);
        agent->thread = nullptr;
        if (agent->guest.thread == self && get_state(agent) == KMP_AGENT_RUNNING)
            continue;
        if (get_state(agent) == KMP_AGENT_RUNNING)
            kmp_agent_leave_group(agent);
        set_state(agent, KMP_AGENT_UNUSED);
        atomic_store_explicit(&agent->served_team, nullptr, memory_order_relaxed);
        atomic_store_explicit(&agent->is_in_body, false, memory_order_relaxed);
        /* The agent may have been replacing its ring buffer. */
        atomic_store_explicit(&deque->top, kmp_deque_get_bottom(&agent->guest),
                              memory_order_relaxed);
        deque->capacity = 0;
    }
}

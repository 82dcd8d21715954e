/* Initialization has three steps, so that it is re-entrant and cannot deadlock:
 * 1. Load records the process state, and everything that needs the loader's lock.
 * 2. The first use computes the settings under a kmp_once, and registers the thread. Neither calls
 *    malloc, the loader or the program, any of which may call the runtime or wait for a thread that
 *    does.
 * 3. The registered thread does the rest with no lock held: places, messages and the tool. */
#include "lifecycle/lifecycle.h"

#include "base/heap.h"
#include "base/message.h"
#include "base/sanitizer.h"
#include "lifecycle/tool.h"
#include "memory/memory.h"
#include "ompt/debug.h"
#include "sync/once.h"
#include "task/free_agent.h"
#include "task/pool.h"

#include "team/region.h"

#include <errno.h>

static pthread_key_t exit_key;
/* The ICVs before the topology is applied, which another thread may be doing. */
static struct kmp_icvs provisional_icvs;

static bool is_outside_regions(const struct kmp_thread *self)
{
    return !self->is_worker && !self->member->team->outer;
}

static void terminate_threads(struct kmp_thread *self)
{
    /* The free agents' regions have left their teams in the pool. */
    if (kmp_free_agent_terminate_idle(self))
        kmp_team_pool_destroy_idle();
    kmp_team_destroy_cached(self);
}

static void unregister_thread(void *descriptor)
{
    struct kmp_thread *self = descriptor;
    /* If the thread exits inside a construct, other threads may still use its descriptor. */
    if (!is_outside_regions(self) || self->tasks.current != &self->member->implicit_task)
        return;
    kmp_task_wait_for_descendants(self, self->member);
    terminate_threads(self);
    KMP_IF_TOOL(kmp_ompt_on_thread_end(self));
    kmp_port_set_self(nullptr);
    kmp_thread_free(self);
}

static void reset_in_forked_child(void)
{
    struct kmp_thread *self = kmp_find_self();
    kmp_port_reset_in_child();
    kmp_once_reset_in_child();
    kmp_settings_reset_in_child();
    kmp_thread_reset_registry_in_child(self);
    kmp_lock_reset_in_child();
    kmp_team_pool_reset_in_child();
    kmp_team_reset_affinity_in_child(self);
    /* The enclosing regions' other threads do not exist in the child, so no construct may wait for
     * them. */
    for (struct kmp_member *member = self ? self->member : nullptr; member;
         member = member->team->outer) {
        struct kmp_team *team = member->team;
        team->in_forked_child = member->team_size > 1 || team->pool_entry ||
                                team->in_forked_child || kmp_free_agent_is_serving(team);
    }
    kmp_free_agent_reset_in_child(self);
}

static void exit_on_error(int error)
{
    if (error)
        kmp_log_fatal("cannot start: %s", strerror(error));
}

/* Also runs at first use, which may precede the constructors. */
[[gnu::constructor]] static void record_load_state(void)
{
    static atomic_flag has_fork_handler = ATOMIC_FLAG_INIT;
    kmp_settings_take_load_snapshot();
    if (!atomic_flag_test_and_set_explicit(&has_fork_handler, memory_order_relaxed))
        exit_on_error(pthread_atfork(nullptr, nullptr, reset_in_forked_child));
}

static void initialize_runtime(void)
{
    kmp_settings_load();
    provisional_icvs = kmp_settings.icvs;
    exit_on_error(pthread_key_create(&exit_key, unregister_thread));
}

static void report_settings_once(void)
{
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set_explicit(&is_reported, memory_order_relaxed))
        return;
    kmp_settings_report_problems();
    (void)kmp_allocator_get_initial();
    kmp_settings_display_if_requested(kmp_place_format_list);
}

/* Begins the initial task, or begins it again with other settings. Allocates nothing. */
static void begin_initial_task(struct kmp_thread *self, const struct kmp_icvs *icvs,
                               struct kmp_placement placement)
{
    struct kmp_team *team = self->initial_team;
    self->member = nullptr;
    self->tasks.current = nullptr;
    kmp_team_configure(self, team, KMP_TEAM_INITIAL, 1, KMP_BIND_FALSE, &placement);
    kmp_team_init_initial(team, icvs, 0, 1);
    team->needs_entry_hooks = false;
    kmp_team_fork(self, team, nullptr, nullptr);
}

static void complete_registration(struct kmp_thread *self, bool needs_places)
{
    KMP_SUSPEND_SANITIZER_CHECKS;
    /* Printing and reading the topology are cancellation points. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_setspecific(exit_key, self);
    if (needs_places)
        begin_initial_task(self, &kmp_settings.icvs, kmp_place_get_initial());
    report_settings_once();
    pthread_setcancelstate(cancel_state, &cancel_state);
}

struct kmp_thread *kmp_lifecycle_register_thread(void)
{
    static struct kmp_once runtime_started;
    int saved_errno = errno;
    /* From here on, a query in a signal handler must not register the thread. */
    atomic_store_explicit(&kmp_lifecycle_has_been_called, true, memory_order_relaxed);
    record_load_state();
    kmp_once_call(&runtime_started, initialize_runtime);

    struct kmp_thread *self = kmp_thread_allocate();
    if (!self->initial_team) {
        self->initial_team = kmp_heap_allocate_permanent(sizeof *self->initial_team);
        kmp_team_init(self->initial_team, self);
    }
    bool needs_places =
        kmp_settings.bind.count || kmp_settings.hw_subset || kmp_settings.has_abstract_names;
    begin_initial_task(self, needs_places ? &provisional_icvs : &kmp_settings.icvs,
                       (struct kmp_placement){KMP_NO_PLACE, 0, 0});
    kmp_port_set_self(self);
    kmp_debug_identify_thread(self);
    complete_registration(self, needs_places);
    kmp_lifecycle_attach_tool(self);
    errno = saved_errno;
    return self;
}

bool kmp_lifecycle_pause(struct kmp_thread *self, bool is_hard)
{
    if (!is_outside_regions(self))
        return false;
    if (is_hard) {
        terminate_threads(self);
        (void)kmp_team_wait_for_async_destroys();
        kmp_pool_free_unused(self);
    }
    return true;
}

/* The start of the tool, and its finalization at exit.
 *
 * `start_state` only advances. The thread that changes it to STARTING searches for the tool and
 * runs its initializer, with no lock held. The initializer may wait for another thread, or for the
 * loader's lock that another thread holds, so other threads wait for STARTED only until a common
 * deadline. They then continue unobserved: see kmp_ompt_on_thread_begin. */
#include "lifecycle/tool.h"

#include "base/message.h"
#include "lifecycle/lifecycle.h"
#include "ompt/events.h"
#include "port/exit.h"
#include "task/tree.h"
#include "team/ompt_join.h"

#include <stdlib.h>

enum start_state : uint32_t { NOT_STARTED, STARTING, STARTING_WITH_WAITERS, STARTED };

constexpr uint64_t START_TIMEOUT_NS = 250'000'000;

_Atomic bool kmp_lifecycle_has_been_called;

static _Atomic uint32_t start_state;
static bool had_candidate_at_load;

static void detach_tool_at_exit(void * /* unused */)
{
    if (kmp_ompt_is_enabled() && atexit(kmp_ompt_detach_tool))
        kmp_log_warning("the tool will not be finalized at exit");
}

/* Exit handlers run in reverse order of registration, and a tool may construct static objects after
 * its initializer has run. So register the handler again when exit begins. That hook takes the
 * loader's lock, which is safe only here. */
[[gnu::constructor]] static void prepare_for_tool(void)
{
    had_candidate_at_load = kmp_ompt_has_tool_candidate();
    if (had_candidate_at_load)
        kmp_port_call_before_exit_handlers(detach_tool_at_exit);
}

static void start_tool(void)
{
    /* pthread_cancel would leave the tool partly initialized. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    kmp_ompt_start_tool(kmp_ompt_detach_tool);
    detach_tool_at_exit(nullptr);
    /* Releases to kmp_lifecycle_attach_tool and wait_for_start. */
    if (atomic_exchange_explicit(&start_state, STARTED, memory_order_release) != STARTING)
        kmp_port_wake(&start_state, true);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

static void wait_for_start(void)
{
    static _Atomic uint64_t shared_deadline_ns;
    uint64_t now_ns = kmp_port_get_time_ns();
    atomic_compare_exchange_strong_explicit(&shared_deadline_ns, &(uint64_t){},
                                            now_ns + START_TIMEOUT_NS, memory_order_relaxed,
                                            memory_order_relaxed);
    uint64_t deadline_ns = atomic_load_explicit(&shared_deadline_ns, memory_order_relaxed);
    atomic_compare_exchange_strong_explicit(&start_state, &(uint32_t){STARTING},
                                            STARTING_WITH_WAITERS, memory_order_relaxed,
                                            memory_order_relaxed);
    /* Acquires from start_tool. */
    while (atomic_load_explicit(&start_state, memory_order_acquire) != STARTED &&
           now_ns < deadline_ns) {
        kmp_port_sleep(&start_state, STARTING_WITH_WAITERS, deadline_ns - now_ns);
        now_ns = kmp_port_get_time_ns();
    }
}

void kmp_lifecycle_attach_tool(struct kmp_thread *self)
{
    uint32_t state = NOT_STARTED;
    /* Acquires from start_tool. */
    if (atomic_compare_exchange_strong_explicit(&start_state, &state, STARTING,
                                                memory_order_acquire, memory_order_acquire))
        start_tool();
    else if (state != STARTED)
        wait_for_start();
    KMP_IF_TOOL(kmp_task_ensure_extra(self, self->tasks.current); kmp_ompt_on_thread_begin(self));
}

void kmp_lifecycle_start_tool_slow(void)
{
    if (!atomic_exchange_explicit(&kmp_lifecycle_has_been_called, true, memory_order_relaxed) &&
        (had_candidate_at_load || kmp_ompt_has_tool_candidate()))
        (void)kmp_get_self();
}

/* Events of threads, of parallel and teams regions, and of their implicit tasks. */
#include "ompt/debug.h"
#include "ompt/tool.h"

#include <stdio.h>

/* Only under a tool, because a seccomp filter that libgomp passes may forbid the system call. */
static void set_worker_name(const struct kmp_thread *self)
{
    char name[sizeof "omp-worker-2147483647"];
    snprintf(name, sizeof name, "omp-worker-%d", (int)self->id);
    kmp_port_set_thread_name(name);
}

void kmp_ompt_on_thread_begin(struct kmp_thread *self)
{
    self->tool.is_begin_pending = !kmp_ompt_is_attached();
    if (self->tool.is_begin_pending)
        return;
    self->tool.data.value = 0;
    self->tool.has_begun = true;
    kmp_ompt_switch_task(self, nullptr);
    kmp_ompt_set_calling_thread(self);
    if (self->is_worker)
        set_worker_name(self);
    KMP_DISPATCH(thread_begin, self->is_worker ? ompt_thread_worker : ompt_thread_initial,
                 &self->tool.data);
    if (!self->is_worker)
        kmp_ompt_on_implicit_begin(self);
    KMP_IF_DEBUG(kmp_debug_stop_at_thread_begin());
}

static bool is_outside_constructs(const struct kmp_thread *self)
{
    const struct kmp_member *member = self->member;
    return !member->team->outer && self->tasks.current == &member->implicit_task &&
           !member->implicit_task.group && self->tool.unobserved_scope_count == 0;
}

struct kmp_ompt_task *kmp_ompt_try_begin_initial_task(struct kmp_thread *self)
{
    if (self->tool.is_begin_pending && !self->is_worker && is_outside_constructs(self))
        kmp_ompt_on_thread_begin(self);
    return kmp_ompt_find_current_task(self);
}

static void begin_worker_if_pending(struct kmp_thread *self)
{
    if (kmp_unlikely(self->tool.is_begin_pending) && self->is_worker)
        kmp_ompt_on_thread_begin(self);
}

/* If the thread calls exit inside a region or an explicit task, no end event is reported. */
void kmp_ompt_on_thread_end(struct kmp_thread *self)
{
    begin_worker_if_pending(self);
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(self);
    if (!self->tool.has_begun || (task && task->ancestor))
        return;
    /* During thread exit, the thread-specific value may already have been cleared. */
    kmp_ompt_set_calling_thread(self);
    KMP_IF_DEBUG(kmp_debug_stop_at_thread_end());
    kmp_ompt_on_implicit_end(self);
    self->tool.has_begun = false;
    KMP_DISPATCH(thread_end, &self->tool.data);
    kmp_ompt_set_calling_thread(nullptr);
}

/* A team alternates between two region records, because a worker may report the end of one region
 * after the next has begun. Before its first barrier, a member's epoch is its region's number.
 * The encountering thread uses team->region_number instead. */
static struct kmp_ompt_region *get_member_region(const struct kmp_member *member)
{
    return &member->team->tool_regions[member->epoch % 2];
}

void kmp_ompt_on_region_begin(struct kmp_thread *self, struct kmp_team *team,
                              struct kmp_call_site site, bool invoked_by_program)
{
    struct kmp_ompt_task *task = kmp_ompt_find_task_for_construct(self);
    struct kmp_ompt_region *region = &team->tool_regions[(team->region_number + 1) % 2];
    KMP_STORE_IF_CHANGED(region->encountering_task, task);
    if (!task)
        return;
    const void *address = kmp_ompt_get_codeptr(task, site);
    int flags =
        (team->kind == KMP_TEAM_LEAGUE ? ompt_parallel_league : ompt_parallel_team) |
        (invoked_by_program ? ompt_parallel_invoker_program : ompt_parallel_invoker_runtime);
    KMP_STORE_IF_CHANGED(region->data.value, 0);
    KMP_STORE_IF_CHANGED(region->address, address);
    KMP_STORE_IF_CHANGED(region->flags, flags);
    KMP_IF_DEBUG(region->first_arrival.barrier_number = 0);
    kmp_ompt_enter_runtime(task, site);
    KMP_DISPATCH(parallel_begin, &task->data, &task->frame, &region->data, team->requested_size,
                 flags, address);
}

bool kmp_ompt_has_parallel_end_callback(void)
{
    return kmp_ompt_find_callback(ompt_callback_parallel_end) != nullptr;
}

void kmp_ompt_on_region_end(struct kmp_thread *self, struct kmp_team *team)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    struct kmp_ompt_region *region = &team->tool_regions[team->region_number % 2];
    KMP_DISPATCH(parallel_end, &region->data, &task->data, region->flags, region->address);
    kmp_ompt_leave_runtime(task);
}

/* Sets the region that the tool sees for `member`. For an initial team, also initializes it. */
static void init_member_region(struct kmp_member *member, struct kmp_ompt_task *resumed_task)
{
    struct kmp_team *team = member->team;
    member->tool = (struct kmp_ompt_member){.region = get_member_region(member),
                                            .resumed_task = resumed_task,
                                            .region_size = team->size};
    if (team->kind == KMP_TEAM_OF_LEAGUE) {
        member->tool.region = get_member_region(team->outer);
        member->tool.region_size = (uint32_t)team->num_teams;
    } else if (team->kind == KMP_TEAM_INITIAL) {
        *get_member_region(member) = (struct kmp_ompt_region){.encountering_task = resumed_task};
    }
}

static unsigned int get_task_index(const struct kmp_member *member)
{
    const struct kmp_team *team = member->team;
    if (team->kind == KMP_TEAM_PARALLEL)
        return member->thread_num;
    /* The specification assigns index 1 to an initial task outside a league. */
    return team->kind == KMP_TEAM_OF_LEAGUE ? (unsigned int)team->team_num : 1;
}

void kmp_ompt_on_implicit_begin(struct kmp_thread *self)
{
    begin_worker_if_pending(self);
    if (!self->tool.has_begun)
        return;
    struct kmp_member *member = self->member;
    init_member_region(member, kmp_ompt_find_current_task(self));
    struct kmp_ompt_region *region = member->tool.region;
    /* The tool does not observe a region that began before its encountering thread did. */
    if (!region->encountering_task && member->team->outer)
        return;
    struct kmp_ompt_task *task = &member->implicit_task.extra->tool;
    kmp_zero_small_object(task, sizeof *task);
    task->code = member->team->code;
    task->flags = member->team->kind == KMP_TEAM_PARALLEL ? ompt_task_implicit : ompt_task_initial;
    kmp_ompt_start_task(self, task, region->encountering_task);
    KMP_DISPATCH(implicit_task, ompt_scope_begin, &region->data, &task->data,
                 member->tool.region_size, get_task_index(member), task->flags);
    if (task->flags == ompt_task_implicit && member->thread_num == 0)
        KMP_IF_DEBUG(kmp_debug_stop_at_parallel_begin());
}

void kmp_ompt_on_implicit_end(struct kmp_thread *self)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    const struct kmp_member *member = task->member;
    kmp_ompt_end_open_work(task);
    if (task->flags == ompt_task_implicit && member->thread_num == 0)
        KMP_IF_DEBUG(kmp_debug_stop_at_parallel_end());
    KMP_DISPATCH(implicit_task, ompt_scope_end,
                 task->flags == ompt_task_initial ? &member->tool.region->data : nullptr,
                 &task->data, 0, get_task_index(member), task->flags);
    kmp_ompt_switch_task(self, member->tool.resumed_task);
}

static void set_exit_frame(struct kmp_ompt_task *task, void *frame, int flags)
{
    /* A signal handler must not see an address with the flags of another. */
    task->frame.exit_frame.ptr = nullptr;
    atomic_signal_fence(memory_order_seq_cst);
    task->frame.exit_frame_flags = flags;
    atomic_signal_fence(memory_order_seq_cst);
    task->frame.exit_frame.ptr = frame;
}

void kmp_ompt_call_body_slow(struct kmp_thread *self, kmp_body_fn *body, void *data)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task) {
        body(data);
        return;
    }
    void *outer_frame = task->frame.exit_frame.ptr;
    int outer_flags = task->frame.exit_frame_flags;
    set_exit_frame(task, nullptr, KMP_RUNTIME_FRAME);
    kmp_port_call_with_frame(body, data, &task->frame.exit_frame.ptr);
    set_exit_frame(task, outer_frame, outer_flags);
    KMP_IF_TOOL(kmp_ompt_end_open_work(task));
}

void kmp_ompt_on_body_begin(struct kmp_thread *self, void *frame)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (task)
        set_exit_frame(task, (char *)frame + KMP_PORT_ARGUMENT_AREA_SIZE,
                       ompt_frame_application | ompt_frame_cfa);
}

/* Tools that were written for LLVM's libomp search the frame pointer chain for this exit frame. So
 * if `frame_pointer` is within the encountering task's frames, report it in place of `frame`. Both
 * are at or above the body's CFA and below its caller's, so they delimit the same frames. */
void kmp_ompt_on_undeferred_body_begin(struct kmp_thread *self, void *frame, void *frame_pointer)
{
    const struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    bool is_in_range = task && (uintptr_t)frame_pointer >= (uintptr_t)frame &&
                       (uintptr_t)frame_pointer < (uintptr_t)task->ancestor->frame.exit_frame.ptr;
    kmp_ompt_on_body_begin(self, is_in_range ? frame_pointer : frame);
}

void kmp_ompt_on_body_end(struct kmp_thread *self)
{
    struct kmp_ompt_task *task = kmp_ompt_find_current_task(self);
    if (!task)
        return;
    task->frame.exit_frame.ptr = nullptr;
    kmp_ompt_end_open_work(task);
}

/* The built-in tool that reports OpenMP's orderings to ThreadSanitizer, which cannot see inside the
 * runtime. Each ordering is a release and a later acquire of one token.
 *
 * Regions and tasks have sequential identifiers, from which their tokens are computed. A token is a
 * byte of a fixed array, so none needs a lifetime. Two uses of a token may collide. That adds an
 * ordering, mostly from the distant past: it can hide a race, but cannot cause a false report. */
#include "base/sanitizer.h"
#include "base/heap.h"
#include "ompt/tool.h"

#include <stdlib.h>

/* The sanitizer keeps a vector clock of about 600 bytes for each token in use. */
constexpr uint64_t TOKEN_COUNT = 1 << 16;

/* A region's tokens. Barriers alternate between two, as no thread is two barriers ahead. */
enum region_token : uint64_t {
    FORK,
    JOIN,
    REDUCTION,
    EVEN_BARRIER,
    ODD_BARRIER,
    REGION_TOKEN_COUNT
};
enum task_token : uint64_t { START, CHILDREN, TASK_TOKEN_COUNT };

/* A variable has a token for each class of dependence. Tasks of the first two classes are not
 * ordered with others of their class. */
enum dependence_class : uint8_t { READ, SET, EXCLUSIVE, CLASS_COUNT };

struct task {
    uint64_t id, parent_id, region_id;
    uint64_t reduction_token; /* of its region, or of the enclosing league */
    uint64_t inherited_group_token;
    uint32_t group_depth; /* of its own open taskgroups */
    uint32_t barrier_count;
    int dependence_count;
    ompt_dependence_t *dependences;
};

KMP_SPARSE_TABLE uint64_t kmp_sanitizer_tokens[TOKEN_COUNT];

static void release_token(uint64_t token)
{
    kmp_sanitizer_release(&kmp_sanitizer_tokens[token % TOKEN_COUNT]);
}

static void acquire_token(uint64_t token)
{
    kmp_sanitizer_acquire(&kmp_sanitizer_tokens[token % TOKEN_COUNT]);
}

static uint64_t allocate_tokens(uint64_t count)
{
    static _Atomic uint64_t next_token = 1;
    return atomic_fetch_add_explicit(&next_token, count, memory_order_relaxed);
}

static uint64_t derive_token(uint64_t id, uint64_t key)
{
    return kmp_hash_key(((uint64_t)kmp_hash_key(id) << 32 | id) ^ key);
}

static uint64_t get_barrier_token(const struct task *task)
{
    return task->region_id + EVEN_BARRIER + task->barrier_count % 2;
}

static uint64_t get_group_token(const struct task *task)
{
    return task->group_depth ? derive_token(~task->id, task->group_depth)
                             : task->inherited_group_token;
}

/* The tool's own blocks move between threads with no ordering that the sanitizer knows. */
static struct task *create_task(struct task fields)
{
    KMP_IGNORE_RACES;
    struct task *task = kmp_heap_allocate_aligned(sizeof *task, alignof(struct task));
    *task = fields;
    task->id = allocate_tokens(TASK_TOKEN_COUNT);
    return task;
}

static void free_task(ompt_data_t *data)
{
    KMP_IGNORE_RACES;
    struct task *task = data->ptr;
    data->ptr = nullptr;
    free(task->dependences);
    free(task);
}

static void on_parallel_begin(ompt_data_t *, const ompt_frame_t *, ompt_data_t *region, unsigned,
                              int, const void *)
{
    region->value = allocate_tokens(REGION_TOKEN_COUNT);
    release_token(region->value + FORK);
}

static void on_parallel_end(ompt_data_t *region, ompt_data_t *, int, const void *)
{
    acquire_token(region->value + JOIN);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *data,
                             unsigned, unsigned, int flags)
{
    const struct kmp_ompt_task *current = (const struct kmp_ompt_task *)data;
    if (endpoint == ompt_scope_end) {
        uint64_t join_token = ((struct task *)data->ptr)->region_id + JOIN;
        release_token(join_token);
        /* No parallel_end follows the initial task of a target region. */
        if (current->member->team->kind == KMP_TEAM_INITIAL)
            acquire_token(join_token);
        free_task(data);
        return;
    }
    if (!region->value)
        region->value = allocate_tokens(REGION_TOKEN_COUNT);
    /* The regions in all teams of a league may reduce into one variable. */
    const struct task *outer = current->ancestor ? current->ancestor->data.ptr : nullptr;
    bool is_in_league = flags != ompt_task_initial && current->member->team->initial->num_teams > 1;
    data->ptr = create_task((struct task){.region_id = region->value,
                                          .reduction_token = outer && is_in_league
                                                                 ? outer->reduction_token
                                                                 : region->value + REDUCTION});
    acquire_token(region->value + FORK);
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *,
                           ompt_data_t *data, const void *)
{
    struct task *task = data->ptr;
    if (kind == ompt_sync_region_taskgroup && endpoint == ompt_scope_begin)
        task->group_depth++;
    else if (kind == ompt_sync_region_taskgroup && task->group_depth)
        task->group_depth--;
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *,
                    ompt_data_t *data, const void *)
{
    struct task *task = data->ptr;
    bool is_begin = endpoint == ompt_scope_begin;
    if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup) {
        if (!is_begin)
            acquire_token(kind == ompt_sync_region_taskwait ? task->id + CHILDREN
                                                            : get_group_token(task));
    } else if (is_begin) {
        /* In a cancelled region, a barrier may complete with threads at the region's end. */
        release_token(get_barrier_token(task));
    } else {
        acquire_token(get_barrier_token(task));
        task->barrier_count++;
    }
}

static void on_reduction(ompt_sync_region_t, ompt_scope_endpoint_t endpoint, ompt_data_t *,
                         ompt_data_t *data, const void *)
{
    const struct task *task = data->ptr;
    (endpoint == ompt_scope_begin ? acquire_token : release_token)(task->reduction_token);
}

static void on_task_create(ompt_data_t *parent_data, const ompt_frame_t *, ompt_data_t *data, int,
                           int, const void *)
{
    const struct task *parent = parent_data->ptr;
    struct task *task = data->ptr =
        create_task((struct task){.parent_id = parent->id,
                                  .region_id = parent->region_id,
                                  .reduction_token = parent->reduction_token,
                                  .inherited_group_token = get_group_token(parent),
                                  .barrier_count = parent->barrier_count});
    release_token(task->id + START);
}

static void order_iterations(const struct task *task, const ompt_dependence_t *vector, int count)
{
    uint64_t token = task->region_id;
    for (int i = 0; i < count; i++)
        token = derive_token(token, vector[i].variable.value);
    (vector->dependence_type == ompt_dependence_type_source ? release_token : acquire_token)(token);
}

static void on_dependences(ompt_data_t *data, const ompt_dependence_t *dependences, int count)
{
    struct task *task = data->ptr;
    if (dependences->dependence_type == ompt_dependence_type_source ||
        dependences->dependence_type == ompt_dependence_type_sink) {
        order_iterations(task, dependences, count);
        return;
    }
    KMP_IGNORE_RACES;
    task->dependences = kmp_heap_reallocate(nullptr, (size_t)count, sizeof *dependences);
    for (; task->dependence_count < count; task->dependence_count++)
        task->dependences[task->dependence_count] = dependences[task->dependence_count];
}

static enum dependence_class get_class(const ompt_dependence_t *dependence)
{
    if (dependence->dependence_type == ompt_dependence_type_in)
        return READ;
    return dependence->dependence_type == ompt_dependence_type_inoutset ? SET : EXCLUSIVE;
}

static void order_variable(const struct task *task, const void *variable, enum dependence_class own,
                           bool is_complete)
{
    uint64_t first_token = derive_token(task->parent_id, (uintptr_t)variable);
    if (is_complete)
        release_token(first_token + own);
    for (enum dependence_class other = 0; !is_complete && other < CLASS_COUNT; other++)
        if (other != own || own == EXCLUSIVE)
            acquire_token(first_token + other);
}

/* omp_all_memory is a variable at address 0 that every other dependence reads. */
static void order_dependences(const struct task *task, bool is_complete)
{
    bool has_all_memory = false;
    for (int i = 0; i < task->dependence_count; i++) {
        const ompt_dependence_t *dependence = &task->dependences[i];
        if (dependence->dependence_type == ompt_dependence_type_out_all_memory)
            has_all_memory = true;
        else
            order_variable(task, dependence->variable.ptr, get_class(dependence), is_complete);
    }
    if (task->dependence_count)
        order_variable(task, nullptr, has_all_memory ? EXCLUSIVE : READ, is_complete);
}

/* A detachable task does this twice: for its body and for its event. */
static void release_to_waiters(const struct task *task)
{
    order_dependences(task, true);
    release_token(task->parent_id + CHILDREN);
    if (task->inherited_group_token)
        release_token(task->inherited_group_token);
    release_token(get_barrier_token(task));
    release_token(task->region_id + JOIN);
}

static void on_task_schedule(ompt_data_t *prior_data, ompt_task_status_t status,
                             ompt_data_t *next_data)
{
    const struct task *prior = prior_data->ptr;
    if (status == ompt_task_switch || status == ompt_task_yield) {
        const struct task *next = next_data->ptr;
        release_token(prior->id + START); /* an untied task may resume on another thread */
        acquire_token(next->id + START);
        order_dependences(next, false);
        return;
    }
    if (status == ompt_taskwait_complete)
        order_dependences(prior, false);
    else
        release_to_waiters(prior);
    if (status != ompt_task_detach && status != ompt_task_early_fulfill)
        free_task(prior_data);
}

/* kmp_ompt_on_mutex_release releases a lock, because the event comes after the next acquisition
 * may have begun. */
static void on_mutex_acquired(ompt_mutex_t, ompt_wait_id_t id, const void *)
{
    kmp_sanitizer_acquire((const void *)(uintptr_t)id); // NOLINT(performance-no-int-to-ptr)
}

static void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t id, const void *)
{
    if (kind == ompt_mutex_ordered)
        kmp_sanitizer_release((const void *)(uintptr_t)id); // NOLINT(performance-no-int-to-ptr)
}

void kmp_ompt_set_sanitizer_callbacks(void)
{
    static_assert(offsetof(struct kmp_ompt_task, data) == 0);
#define SET(event, callback) kmp_ompt_set_callback(ompt_callback_##event, (ompt_callback_t)callback)
    SET(parallel_begin, on_parallel_begin);
    SET(parallel_end, on_parallel_end);
    SET(implicit_task, on_implicit_task);
    SET(sync_region, on_sync_region);
    SET(sync_region_wait, on_wait);
    SET(reduction, on_reduction);
    SET(task_create, on_task_create);
    SET(dependences, on_dependences);
    SET(task_schedule, on_task_schedule);
    SET(mutex_acquired, on_mutex_acquired);
    SET(mutex_released, on_mutex_released);
#undef SET
}

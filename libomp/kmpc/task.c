/* The task, taskloop, taskwait, taskyield and taskgroup constructs.
 *
 * A task's data has three consecutive parts: the compiler's record with the private variables, the
 * runtime's trailer, and the addresses of the shared variables. */
#include "kmpc/kmpc.h"

#include "base/heap.h"
#include "kmpc/depend.h"
#include "task/create.h"
#include "task/free_agent.h"
#include "task/taskgroup.h"
#include "task/taskloop.h"

#include <stdlib.h>

/* The other flags are hints, such as the one for a hidden helper thread. */
enum task_flag : uint32_t {
    TIED = 1 << 0,
    FINAL = 1 << 1,
    MERGEABLE = 1 << 2,
    DESTRUCTORS = 1 << 3,
    PROXY = 1 << 4, /* it completes at a call of __kmpc_proxy_task_completed */
    PRIORITY = 1 << 5,
    DETACHABLE = 1 << 6,
    FREE_AGENT = 1 << 7, /* threadset(omp_pool) */
};

constexpr uint32_t POOL_TASK_FLAGS = KMP_TASK_IN_POOL | KMP_TASK_IN_POOL_SUBTREE;

enum taskloop_schedule : int32_t { BY_GRAINSIZE = 1, BY_NUM_TASKS };

/* Indices into kmp_taskloop.offsets. */
enum offset_index : size_t { OFFSET_LOWER, OFFSET_UPPER, OFFSET_SHAREDS };

struct record;
typedef int32_t task_entry_fn(int32_t thread_id, struct record *record);
typedef void duplicate_fn(struct record *destination, struct record *source, int32_t is_last);

struct record {
    char *shareds;
    task_entry_fn *run;
    int32_t part;
    /* Present only with the flag DESTRUCTORS or PRIORITY. */
    task_entry_fn *destroy;
    int32_t priority;
};

struct trailer {
    alignas(uint64_t) struct kmp_task *task;
    uint32_t shareds_size;
    uint16_t flags;
    bool has_started, has_more_parts;
};

KMP_INLINE struct trailer *get_trailer(const struct record *record)
{
    void *shareds = record->shareds;
    return (struct trailer *)shareds - 1;
}

static void call_entry(void *data)
{
    struct record *record = data;
    record->run(kmp_find_self()->id, record);
}

/* An untied task resubmits itself at the end of each part, which only sets `has_more_parts`.
 * Running the parts in a loop bounds the stack depth. After a part that has yielded, the task may
 * be suspended instead. */
static void run_remaining_parts(struct kmp_thread *self, struct record *record)
{
    struct trailer *trailer = get_trailer(record);
    while (trailer->has_more_parts) {
        trailer->has_more_parts = false;
        kmp_ompt_call_body(self, call_entry, record);
        if (trailer->has_more_parts && kmp_task_try_suspend(self))
            return;
    }
    if (trailer->flags & DESTRUCTORS)
        record->destroy(self->id, record);
}

static void run_task_parts(void *data)
{
    struct trailer *trailer = get_trailer(data);
    trailer->has_started = true;
    if (trailer->task)
        trailer->task->flags &= ~(uint32_t)(KMP_TASK_SUSPENDED | KMP_TASK_HAS_YIELDED);
    trailer->has_more_parts = !trailer->task || !(trailer->task->flags & KMP_TASK_DISCARDED);
    run_remaining_parts(kmp_find_self(), data);
}

static int32_t do_nothing(int32_t /* thread_id */, struct record * /* record */)
{
    return 0;
}

/* Clang does not pass the alignment of the private data, but `record_size` is a multiple of it. */
KMP_INLINE size_t infer_alignment(size_t record_size)
{
    constexpr size_t MAX_ALIGNMENT = 4096;
    size_t bits = record_size | MAX_ALIGNMENT;
    return KMP_MAX(bits & -bits, KMP_TASK_LINE_SIZE);
}

KMP_INLINE struct record *allocate_task(uint32_t flags, size_t record_size, size_t alignment,
                                        size_t shareds_size, task_entry_fn *run,
                                        uint32_t task_flags)
{
    size_t shareds_offset =
        kmp_round_up(record_size, alignof(struct trailer)) + sizeof(struct trailer);

    kmp_body_fn *body = call_entry;
    if (kmp_unlikely((flags & (TIED | FINAL | MERGEABLE | DESTRUCTORS)) != TIED)) {
        task_flags |= (flags & TIED ? 0U : KMP_TASK_UNTIED) |
                      (flags & FINAL ? KMP_TASK_FINAL : 0U) |
                      (flags & MERGEABLE ? KMP_TASK_MERGEABLE : 0U) |
                      (flags & DESTRUCTORS ? KMP_TASK_HAS_DESTRUCTORS : 0U);
        body = run_task_parts;
    }
    struct kmp_task *task = kmp_task_create(kmp_get_self(), body, KMP_CODE_ADDRESS(run),
                                            shareds_offset + shareds_size, alignment, task_flags);
    struct record *record = task->data;
    record->shareds = (char *)record + shareds_offset;
    record->run = run;
    record->part = 0;
    *get_trailer(record) =
        (struct trailer){task, (uint32_t)shareds_size, (uint16_t)flags, false, false};
    return record;
}

/* Also for over-aligned data, proxy and pool tasks, and a null `run`, which is an empty task. */
[[gnu::noinline]] static struct record *allocate_task_slow(uint32_t flags, size_t record_size,
                                                           size_t shareds_size, task_entry_fn *run,
                                                           uint32_t task_flags)
{
    if ((flags & FREE_AGENT) && !(task_flags & KMP_TASK_TARGET) &&
        kmp_free_agent_get_limit(kmp_get_self()))
        task_flags |= POOL_TASK_FLAGS;
    struct record *record = allocate_task(
        flags, record_size, infer_alignment(record_size), shareds_size, run ? run : do_nothing,
        task_flags | (flags & PROXY ? KMP_TASK_RUN_INLINE_IF_READY : 0U));
    if (flags & PROXY) {
        get_trailer(record)->task->body = run_task_parts;
        kmp_task_make_detachable(kmp_find_self(), get_trailer(record)->task);
    }
    return record;
}

KMP_ENTRY(struct record *, __kmpc_omp_task_alloc,
          (KMPC_CALLER, uint32_t flags, size_t record_size, size_t shareds_size,
           task_entry_fn *run))
{
    if (kmp_unlikely(!run || (flags & (PROXY | FREE_AGENT)) ||
                     record_size % (2 * KMP_TASK_LINE_SIZE) == 0))
        return allocate_task_slow(flags, record_size, shareds_size, run, 0);
    return allocate_task(flags, record_size, KMP_TASK_LINE_SIZE, shareds_size, run, 0);
}

KMP_ENTRY(struct record *, __kmpc_omp_target_task_alloc,
          (KMPC_CALLER, uint32_t flags, size_t record_size, size_t shareds_size, task_entry_fn *run,
           int64_t /* device */))
{
    return allocate_task_slow(flags, record_size, shareds_size, run, KMP_TASK_TARGET);
}

/* Flang omits the DETACHABLE flag and does not copy the event handle into the task. The body then
 * runs inline if it is ready, before the program can reuse the handle's variable. */
KMP_ENTRY(void *, __kmpc_task_allow_completion_event, (KMPC_CALLER, struct record *record))
{
    const struct trailer *trailer = get_trailer(record);
    if (!(trailer->flags & DETACHABLE))
        trailer->task->flags |= KMP_TASK_RUN_INLINE_IF_READY;
    return kmp_task_create_event(kmp_get_self(), trailer->task);
}

KMP_ENTRY(void, __kmpc_proxy_task_completed, (int32_t /* thread_id */, struct record *record))
{
    kmp_task_fulfill_event(get_trailer(record)->task);
}

/* For a thread outside the task's team. */
KMP_ENTRY(void, __kmpc_proxy_task_completed_ooo, (struct record * record))
{
    kmp_task_fulfill_event(get_trailer(record)->task);
}

/* The affinity clause is a hint, and is ignored: a task stays on the thread that created it unless
 * an idle thread steals it. */
KMP_ENTRY(int32_t, __kmpc_omp_reg_task_with_affinity,
          (KMPC_CALLER, struct record * /* record */, int32_t /* count */,
           const void * /* ranges */))
{
    return 0;
}

KMP_INLINE struct kmp_task *prepare_task(struct kmp_thread *self, const struct record *record)
{
    const struct trailer *trailer = get_trailer(record);
    if (kmp_unlikely(trailer->flags & PRIORITY))
        kmp_task_set_priority(self, trailer->task, record->priority);
    return trailer->task;
}

KMP_ENTRY(int32_t, __kmpc_omp_task, (KMPC_CALLER, struct record *record))
{
    struct kmp_thread *self = kmp_find_self();
    if (kmp_unlikely(get_trailer(record)->has_started))
        get_trailer(record)->has_more_parts = true;
    else
        kmp_task_spawn(self, prepare_task(self, record), &kmp_llvm_policy.tasks, KMP_CALL_SITE());
    return 0;
}

KMP_ALIAS(__kmpc_omp_task_parts, __kmpc_omp_task);

/* The second list has the dependences that alias no other. Clang and Flang leave it empty. */
#define DEPENDENCES int32_t count, const void *list, int32_t noalias_count, const void *noalias_list

static struct kmp_dep read_either_list(const void *lists, size_t index)
{
    const struct kmp_deps *deps = lists;
    if (index >= deps->count)
        index -= deps++->count;
    return deps->get(deps->list, index);
}

/* The result may refer to `lists`, which has two elements. */
KMP_INLINE struct kmp_deps decode_lists(struct kmp_deps *lists, DEPENDENCES)
{
    if (kmp_likely(noalias_count <= 0))
        return kmpc_decode_depend_records(list, (size_t)count);
    lists[0] = kmpc_decode_depend_records(list, (size_t)count);
    lists[1] = kmpc_decode_depend_records(noalias_list, (size_t)noalias_count);
    return (struct kmp_deps){lists[0].count + lists[1].count, lists, read_either_list};
}

KMP_ENTRY(int32_t, __kmpc_omp_task_with_deps, (KMPC_CALLER, struct record *record, DEPENDENCES))
{
    struct kmp_thread *self = kmp_find_self();
    struct kmp_deps lists[2];
    struct kmp_deps deps = decode_lists(lists, count, list, noalias_count, noalias_list);
    kmp_task_submit(self, prepare_task(self, record), &deps, &kmp_llvm_policy.tasks,
                    KMP_CALL_SITE());
    return 0;
}

KMP_ENTRY(void, __kmpc_omp_wait_deps, (KMPC_CALLER, DEPENDENCES))
{
    struct kmp_deps lists[2];
    struct kmp_deps deps = decode_lists(lists, count, list, noalias_count, noalias_list);
    kmp_task_wait_for_dependences(kmp_get_self(), &deps, false, &kmp_llvm_policy.tasks,
                                  KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_omp_taskwait_deps_51, (KMPC_CALLER, DEPENDENCES, int32_t nowait))
{
    struct kmp_deps lists[2];
    struct kmp_deps deps = decode_lists(lists, count, list, noalias_count, noalias_list);
    kmp_task_wait_for_dependences(kmp_get_self(), &deps, nowait, &kmp_llvm_policy.tasks,
                                  KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_omp_task_begin_if0, (KMPC_CALLER, struct record *record))
{
    get_trailer(record)->has_started = true;
    kmp_task_begin(kmp_find_self(), get_trailer(record)->task, &kmp_llvm_policy.tasks,
                   KMP_CALL_SITE(), KMP_PORT_CALLER_FRAME_POINTER());
}

KMP_ENTRY(void, __kmpc_omp_task_complete_if0, (KMPC_CALLER, struct record *record))
{
    struct kmp_thread *self = kmp_find_self();
    run_remaining_parts(self, record);
    kmp_task_end(self, get_trailer(record)->task);
}

KMP_ENTRY(int32_t, __kmpc_omp_taskwait, (KMPC_CALLER))
{
    kmp_task_wait_for_children(kmp_get_self(), &kmp_llvm_policy.tasks, KMP_CALL_SITE());
    return 0;
}

KMP_ENTRY(int32_t, __kmpc_omp_taskyield, (KMPC_CALLER, int32_t /* ends_part */))
{
    kmp_task_yield(kmp_get_self(), &kmp_llvm_policy.tasks, KMP_CALL_SITE());
    return 0;
}

KMP_ENTRY(void, __kmpc_taskgroup, (KMPC_CALLER))
{
    kmp_taskgroup_begin(kmp_get_self(), &kmp_llvm_policy.tasks, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_end_taskgroup, (KMPC_CALLER))
{
    kmp_taskgroup_end(kmp_get_self(), KMP_CALL_SITE());
}

/* Flang stores the bounds and the private data in the shareds block, and its duplication function
 * assumes that this block directly follows the record. It is therefore called on temporary copies
 * that have no trailer. */
[[gnu::noinline]] static void duplicate_without_trailers(const struct kmp_taskloop *loop,
                                                         struct record *record, bool is_last)
{
    size_t shareds_size = get_trailer(record)->shareds_size;
    size_t record_size = loop->offsets[OFFSET_SHAREDS] - sizeof(struct trailer);
    const struct record *originals[] = {record, loop->template_data};
    struct record *copies[KMP_ARRAY_LENGTH(originals)];
    for (size_t i = 0; i < KMP_ARRAY_LENGTH(copies); i++) {
        char *copy = kmp_heap_allocate_aligned(record_size + shareds_size, KMP_TASK_LINE_SIZE);
        copies[i] = memcpy(copy, originals[i], record_size);
        copies[i]->shareds = memcpy(copy + record_size, originals[i]->shareds, shareds_size);
    }
    ((duplicate_fn *)loop->copy)(copies[0], copies[1], is_last);
    memcpy(record->shareds, copies[0]->shareds, shareds_size);
    free(copies[0]);
    free(copies[1]);
}

KMP_INLINE void init_task_data(const struct kmp_taskloop *loop, struct kmp_task *task, void *data,
                               uint64_t first, uint64_t end)
{
    struct record *record = memcpy(data, loop->template_data, loop->size);
    uint64_t lower = loop->base + first * loop->step;
    uint64_t upper = loop->base + (end - 1) * loop->step;
    record->shareds = (char *)data + loop->offsets[OFFSET_SHAREDS];
    get_trailer(record)->task = task;
    memcpy((char *)data + loop->offsets[OFFSET_LOWER], &lower, sizeof lower);
    memcpy((char *)data + loop->offsets[OFFSET_UPPER], &upper, sizeof upper);
    if (loop->copy && loop->offsets[OFFSET_LOWER] >= loop->offsets[OFFSET_SHAREDS])
        duplicate_without_trailers(loop, record, end == loop->iteration_count);
    else if (loop->copy)
        ((duplicate_fn *)loop->copy)(record, loop->template_data, end == loop->iteration_count);
}

static void call_chunks(struct kmp_thread *self, const struct kmp_taskloop *loop,
                        const struct kmp_loop_split *split, struct kmp_span chunks, void *data)
{
    for (uint64_t index = chunks.first; index != chunks.end; index++) {
        init_task_data(loop, nullptr, data, kmp_taskloop_get_chunk_start(loop, split, index),
                       kmp_taskloop_get_chunk_start(loop, split, index + 1));
        kmp_task_call_without_descriptor(self, loop->body, data);
    }
}

static uint64_t count_iterations(uint64_t lower, uint64_t upper, int64_t step)
{
    uint64_t distance = step > 0 ? upper - lower : lower - upper;
    uint64_t size = step > 0 ? (uint64_t)step : -(uint64_t)step;
    return distance > INT64_MAX ? 0 : distance / KMP_MAX(size, 1) + 1;
}

#define TASKLOOP_CLAUSES                                                                           \
    struct record *template_record, int32_t if_clause, const uint64_t *lower,                      \
        const uint64_t *upper, int64_t step, int32_t nogroup, int32_t schedule,                    \
        uint64_t grainsize_or_num_tasks

static void run_taskloop(TASKLOOP_CLAUSES, bool strict, duplicate_fn *duplicate,
                         struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_find_self();
    const struct trailer *trailer = get_trailer(template_record);
    size_t shareds_offset = (size_t)(template_record->shareds - (char *)template_record);
    const uint32_t inherited_flags = KMP_TASK_FINAL | KMP_TASK_UNTIED | KMP_TASK_MERGEABLE |
                                     KMP_TASK_HAS_DESTRUCTORS | POOL_TASK_FLAGS;
    struct kmp_taskloop loop = {
        .policy = &kmp_llvm_policy.tasks,
        .body = trailer->task->body,
        .code = KMP_CODE_ADDRESS(template_record->run),
        .fill = init_task_data,
        .call_chunks = call_chunks,
        .template_data = template_record,
        .size = shareds_offset + trailer->shareds_size,
        .alignment = infer_alignment(shareds_offset - sizeof(struct trailer)),
        .copy = (void (*)(void))duplicate,
        .iteration_count = count_iterations(*lower, *upper, step),
        .base = *lower,
        .step = (uint64_t)step,
        .offsets = {(uintptr_t)lower - (uintptr_t)template_record,
                    (uintptr_t)upper - (uintptr_t)template_record, shareds_offset},
        .grainsize = schedule == BY_GRAINSIZE ? grainsize_or_num_tasks : 0,
        .num_tasks = schedule == BY_NUM_TASKS ? grainsize_or_num_tasks : 0,
        .strict = strict,
        .flags = (trailer->task->flags & inherited_flags) | (if_clause ? 0U : KMP_TASK_UNDEFERRED),
        .priority = trailer->flags & PRIORITY ? template_record->priority : 0,
    };
    if (!nogroup)
        kmp_taskgroup_begin(self, loop.policy, site);
    kmp_taskloop_create_tasks(self, &loop, site);
    run_remaining_parts(self, template_record);
    kmp_task_free(self, trailer->task);
    if (!nogroup)
        kmp_taskgroup_end(self, site);
}

KMP_ENTRY(void, __kmpc_taskloop, (KMPC_CALLER, TASKLOOP_CLAUSES, duplicate_fn *duplicate))
{
    run_taskloop(template_record, if_clause, lower, upper, step, nogroup, schedule,
                 grainsize_or_num_tasks, false, duplicate, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_taskloop_5,
          (KMPC_CALLER, TASKLOOP_CLAUSES, int32_t strict, duplicate_fn *duplicate))
{
    run_taskloop(template_record, if_clause, lower, upper, step, nogroup, schedule,
                 grainsize_or_num_tasks, strict, duplicate, KMP_CALL_SITE());
}

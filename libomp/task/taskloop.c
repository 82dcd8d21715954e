/* A taskloop usually has no descriptor for each chunk. A thread takes chunks from the front of a
 * range (sync/ranges.h), and queues a splitter task for that range. The thread that runs the
 * splitter task steals the back half as its own range, and queues a splitter task for each half
 * that is not empty. So the task scheduler finds the victims. The first splitter task takes the
 * whole loop.
 *
 * All of a loop's splitter tasks are siblings, so every wait for the loop's tasks covers them, and
 * none waits for another. */
#include "task/taskloop.h"

#include "task/free_agent.h"

#include <string.h>

constexpr uint64_t DEFAULT_TASKS_PER_THREAD = 8;
/* Splitter tasks are not throttled. Above this deque length, a loop creates tasks that are. */
constexpr uint32_t MAX_SPLITTER_QUEUE_LENGTH = 2 * KMP_MAX_QUEUE_LENGTH;
/* Chunks that take little longer than their claim are claimed in batches: row taskloop-tiny. */
constexpr uint64_t MAX_TINY_CHUNK_NS = 40;
constexpr uint64_t TINY_BATCH_LENGTH = 8;
constexpr uint32_t CLAIMS_PER_SAMPLE = 8;

struct shared_loop {
    struct kmp_taskloop loop;
    struct kmp_loop_split split;
    char template_data[];
};

/* Referred to by the thread that takes its chunks, by its splitter task, and by the ranges that
 * were stolen from it. */
struct range {
    _Atomic uint64_t word;
    _Atomic uint32_t reference_count;
    struct range *source; /* null in the first range, which owns `shared` */
    struct shared_loop *shared;
};

static struct kmp_loop_split split_loop(const struct kmp_taskloop *loop, uint32_t thread_count)
{
    if (loop->grainsize && loop->strict)
        return (struct kmp_loop_split){kmp_divide_up(loop->iteration_count, loop->grainsize),
                                       loop->grainsize, 0};
    uint64_t chunk_count = loop->num_tasks;
    if (loop->grainsize)
        chunk_count = KMP_MAX(loop->iteration_count / loop->grainsize, 1);
    else if (!chunk_count)
        chunk_count = thread_count == 1 ? 1 : DEFAULT_TASKS_PER_THREAD * (uint64_t)thread_count;
    chunk_count = KMP_MIN(chunk_count, loop->iteration_count);
    return (struct kmp_loop_split){chunk_count, loop->iteration_count / chunk_count,
                                   loop->iteration_count % chunk_count};
}

static struct kmp_range_handle get_handle(struct range *range)
{
    return (struct kmp_range_handle){&range->word, 0};
}

static struct range *create_range(struct kmp_thread *self, struct shared_loop *shared,
                                  struct range *source, struct kmp_span chunks)
{
    struct range *range = kmp_pool_allocate(self, KMP_POOL_EXTRA);
    *range = (struct range){.reference_count = 1, .source = source, .shared = shared};
    kmp_range_refill(get_handle(range), chunks);
    return range;
}

static void release_range(struct kmp_thread *self, struct range *range)
{
    /* Pairs with the other decrements. */
    while (range &&
           atomic_fetch_sub_explicit(&range->reference_count, 1, memory_order_acq_rel) == 1) {
        struct range *source = range->source;
        if (!source)
            kmp_pool_free_out_of_line(self, range->shared);
        kmp_pool_free(self, range);
        range = source;
    }
}

static struct kmp_task *create_splitter_task(struct kmp_thread *self, kmp_body_fn *body,
                                             struct range *range)
{
    struct kmp_task *task =
        kmp_task_create(self, body, nullptr, sizeof(struct range *), 1, KMP_TASK_SPLITTER);
    *(struct range **)task->data = range;
    return task;
}

/* Runs the chunks of `chunks`, and then those of `range`. */
static void run_chunks(struct kmp_thread *self, struct range *range, struct kmp_span chunks)
{
    const struct kmp_taskloop *loop = &range->shared->loop;
    const struct kmp_loop_split *split = &range->shared->split;
    void *data = kmp_pool_allocate_out_of_line(self, loop->size, loop->alignment, true);
    /* libgomp runs a longer loop on one thread, so its chunks cannot rely on running together. */
    bool may_batch =
        split->chunk_count > KMP_MAX(loop->policy->min_queue_length,
                                     KMP_QUEUE_LENGTH_PER_THREAD * self->member->team_size);
    bool is_stolen = self->tasks.current->creator != self;
    uint64_t start_ns = may_batch || is_stolen ? kmp_port_get_time_ns() : 0;
    uint64_t sample_start_ns = start_ns, batch_length = 1;
    struct kmp_task *splitter = self->tasks.current, *ancestor = self->tasks.materialized_ancestor;
    self->tasks.materialized_ancestor = splitter;
    self->tasks.current = nullptr;
    for (uint32_t claim_count = 1; chunks.first != chunks.end; claim_count++) {
        loop->call_chunks(self, loop, split, chunks, data);
        if (may_batch && claim_count % CLAIMS_PER_SAMPLE == 0) {
            uint64_t now_ns = kmp_port_get_time_ns();
            batch_length =
                now_ns - sample_start_ns < CLAIMS_PER_SAMPLE * batch_length * MAX_TINY_CHUNK_NS
                    ? TINY_BATCH_LENGTH
                    : 1;
            sample_start_ns = now_ns;
        }
        chunks = kmp_range_take_front(get_handle(range), batch_length);
    }
    self->tasks.current = splitter;
    self->tasks.materialized_ancestor = ancestor;
    self->member->tasks.chunk_time_ns =
        is_stolen ? (uint32_t)KMP_MIN(kmp_port_get_time_ns() - start_ns, UINT32_MAX) : UINT32_MAX;
    kmp_pool_free_out_of_line(self, data);
}

static void run_splitter_task(void *data);

/* Takes the first chunk of `range`, which no other thread knows yet, before it is shared. */
static void run_range(struct kmp_thread *self, struct range *range)
{
    struct kmp_span first = kmp_range_take_front(get_handle(range), 1);
    struct range *ranges[] = {range->source, range};
    struct kmp_task *tasks[KMP_ARRAY_LENGTH(ranges)];
    uint32_t count = 0;
    for (size_t index = 0; index < KMP_ARRAY_LENGTH(ranges); index++) {
        if (self->member->team_size == 1 || !ranges[index] ||
            kmp_range_is_empty(get_handle(ranges[index])))
            continue;
        atomic_fetch_add_explicit(&ranges[index]->reference_count, 1, memory_order_relaxed);
        tasks[count] = create_splitter_task(self, run_splitter_task, ranges[index]);
        kmp_task_convert_to_sibling(tasks[count++]);
    }
    if (count)
        kmp_task_enqueue_all(self->member, tasks, count);
    run_chunks(self, range, first);
    release_range(self, range);
}

static void run_splitter_task(void *data)
{
    struct kmp_thread *self = kmp_find_self();
    struct range *source = *(struct range **)data;
    struct kmp_span stolen = kmp_range_steal_half(get_handle(source));
    self->member->tasks.chunk_time_ns = 0;
    if (stolen.first == stolen.end)
        release_range(self, source);
    else
        run_range(self, create_range(self, source->shared, source, stolen));
}

static void run_first_splitter_task(void *data)
{
    run_range(kmp_find_self(), *(struct range **)data);
}

static void create_first_splitter_task(struct kmp_thread *self, const struct kmp_taskloop *loop,
                                       struct kmp_loop_split split)
{
    struct shared_loop *shared =
        kmp_pool_allocate_out_of_line(self, sizeof *shared + loop->size, 1, true);
    *shared = (struct shared_loop){*loop, split};
    shared->loop.template_data = memcpy(shared->template_data, loop->template_data, loop->size);
    struct range *range =
        create_range(self, shared, nullptr, (struct kmp_span){0, split.chunk_count});
    kmp_task_spawn(self, create_splitter_task(self, run_first_splitter_task, range), loop->policy,
                   KMP_NO_CALL_SITE);
}

static void create_chunk_tasks(struct kmp_thread *self, const struct kmp_taskloop *loop,
                               struct kmp_loop_split split, struct kmp_call_site site)
{
    for (uint64_t chunk_index = 0; chunk_index < split.chunk_count; chunk_index++) {
        if (kmp_task_is_cancelled(self, kmp_task_get_current(self)))
            return;
        uint64_t first = kmp_taskloop_get_chunk_start(loop, &split, chunk_index);
        uint64_t end = kmp_taskloop_get_chunk_start(loop, &split, chunk_index + 1);
        struct kmp_task *task =
            kmp_task_create(self, loop->body, loop->code, loop->size, loop->alignment, loop->flags);
        loop->fill(loop, task, task->data, first, end);
        kmp_task_set_priority(self, task, loop->priority);
        KMP_IF_TOOL(task->extra->chunk_first = first; task->extra->chunk_end = end);
        kmp_task_spawn(self, task, loop->policy, site);
    }
}

void kmp_taskloop_create_tasks(struct kmp_thread *self, const struct kmp_taskloop *loop,
                               struct kmp_call_site site)
{
    KMP_IF_TOOL(kmp_ompt_on_work_begin(self, KMP_WORK_TASKLOOP, loop->iteration_count, site));
    if (loop->iteration_count) {
        uint32_t agent_count = loop->flags & KMP_TASK_IN_POOL ? kmp_free_agent_get_limit(self) : 0;
        struct kmp_loop_split split = split_loop(loop, self->member->team_size + agent_count);
        if (kmp_task_can_omit_descriptor() && !loop->copy &&
            split.chunk_count <= KMP_MAX_RANGE_CHUNK_COUNT && !kmp_task_is_in_final(self) &&
            !(loop->flags & (KMP_TASK_UNDEFERRED | KMP_TASK_FINAL | KMP_TASK_IN_POOL)) &&
            !(loop->priority > 0 && kmp_settings.max_task_priority) &&
            kmp_deque_get_length(self->member) <= MAX_SPLITTER_QUEUE_LENGTH)
            create_first_splitter_task(self, loop, split);
        else
            create_chunk_tasks(self, loop, split, site);
    }
    KMP_IF_TOOL(kmp_ompt_on_work_end(self, site));
}

/* The task, taskloop, taskwait, taskyield and taskgroup constructs. */
#include "gomp.h"

#include "depend.h"
#include "task/create.h"
#include "task/taskgroup.h"
#include "task/taskloop.h"

#include <string.h>

enum task_flag : unsigned {
    UNTIED = 1 << 0,
    FINAL = 1 << 1,
    MERGEABLE = 1 << 2,
    DEPEND = 1 << 3,
    PRIORITY = 1 << 4,
    UP = 1 << 8,
    GRAINSIZE = 1 << 9,
    IF = 1 << 10,
    NOGROUP = 1 << 11,
    REDUCTION = 1 << 12,
    DETACH = 1 << 13,
    STRICT = 1 << 14,
};

typedef void copy_fn(void *destination, void *source);

/* The body destroys the objects that `copy` constructs, so it must run even if the task is
 * cancelled. */
static uint32_t decode_task_flags(unsigned flags, bool is_deferrable, copy_fn *copy)
{
    return (flags & UNTIED ? KMP_TASK_UNTIED : 0U) | (flags & FINAL ? KMP_TASK_FINAL : 0U) |
           (flags & MERGEABLE ? KMP_TASK_MERGEABLE : 0U) |
           (is_deferrable ? 0U : KMP_TASK_UNDEFERRED) | (copy ? KMP_TASK_HAS_DESTRUCTORS : 0U);
}

KMP_INLINE void queue_task(struct kmp_thread *self, struct kmp_task *task, const void *data,
                           size_t size)
{
    kmp_task_add_to_parent(task);
    kmp_task_copy_data(task->data, data, size);
    kmp_task_push(self->member, task);
}

[[gnu::noinline]] static void spawn_task_fast(struct kmp_thread *self, kmp_body_fn *body,
                                              void *data, size_t size, size_t alignment)
{
    if (kmp_task_should_run_inline(self, 0, &kmp_gnu_policy.tasks)) {
        kmp_task_begin_inline(self);
        kmp_task_run_without_descriptor(self, body, data);
        kmp_task_end_inline(self, &kmp_gnu_policy.tasks);
    } else if (kmp_task_fits_block(size, alignment, KMP_SMALL_TASK_SIZE)) {
        queue_task(self, kmp_task_create_in_block(self, KMP_POOL_SMALL_TASK, body, size, 0), data,
                   size);
    } else {
        queue_task(self, kmp_task_create(self, body, nullptr, size, alignment, 0), data, size);
    }
}

struct clauses {
    copy_fn *copy;
    size_t size, alignment;
    bool is_deferrable;
    unsigned flags;
    void **depend;
    int priority;
    void **event;
};

[[gnu::noinline]] static void spawn_task_slow(struct kmp_thread *self, kmp_body_fn *body,
                                              void *data, const struct clauses *clauses,
                                              struct kmp_call_site site)
{
    unsigned flags = clauses->flags;
    if (kmp_unlikely(kmp_settings.cancellation) && !(flags & DETACH) && !kmp_ompt_is_enabled() &&
        kmp_task_is_cancelled(self, kmp_task_get_current(self)))
        return;
    struct kmp_task *task =
        kmp_task_create(self, body, KMP_CODE_ADDRESS(body), clauses->size, clauses->alignment,
                        decode_task_flags(flags, clauses->is_deferrable, clauses->copy));
    if (flags & PRIORITY)
        kmp_task_set_priority(self, task, clauses->priority);
    if (flags & DETACH) {
        *clauses->event = kmp_task_create_event(self, task);
        /* The task's firstprivate copy of the event handle is the first member of `data`. */
        if (data)
            *(void **)data = *clauses->event;
    }
    if (clauses->copy)
        clauses->copy(task->data, data);
    else
        kmp_task_copy_data(task->data, data, clauses->size);

    if (flags & DEPEND) {
        struct kmp_deps deps = gomp_decode_depend_array(clauses->depend);
        kmp_task_submit(self, task, &deps, &kmp_gnu_policy.tasks, site);
    } else {
        kmp_task_spawn(self, task, &kmp_gnu_policy.tasks, site);
    }
}

/* Older compilers omit the trailing arguments, so each is used only if its flag is set. */
KMP_ENTRY(void, GOMP_task,
          (kmp_body_fn * body, void *data, copy_fn *copy, long size, long alignment, bool if_clause,
           unsigned flags, void **depend, int priority, void **event))
{
    struct kmp_thread *self = kmp_get_self();
    if (kmp_unlikely(copy || (flags & ~(unsigned)(UNTIED | MERGEABLE)) ||
                     !kmp_task_can_omit_descriptor()))
        spawn_task_slow(self, body, data,
                        &(struct clauses){copy, (size_t)size, (size_t)alignment, if_clause, flags,
                                          depend, priority, event},
                        KMP_CALL_SITE());
    else if (if_clause && !kmp_task_is_in_final(self))
        spawn_task_fast(self, body, data, (size_t)size, (size_t)alignment);
    else
        kmp_task_run_without_descriptor(self, body, data);
}

KMP_ENTRY(void, GOMP_taskwait, (void))
{
    kmp_task_wait_for_children(kmp_get_self(), &kmp_gnu_policy.tasks, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_taskwait_depend, (void **depend))
{
    struct kmp_deps deps = gomp_decode_depend_array(depend);
    kmp_task_wait_for_dependences(kmp_get_self(), &deps, false, &kmp_gnu_policy.tasks,
                                  KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_taskwait_depend_nowait, (void **depend))
{
    struct kmp_deps deps = gomp_decode_depend_array(depend);
    kmp_task_wait_for_dependences(kmp_get_self(), &deps, true, &kmp_gnu_policy.tasks,
                                  KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_taskyield, (void))
{
    kmp_task_yield(kmp_get_self(), &kmp_gnu_policy.tasks, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_taskgroup_start, (void))
{
    kmp_taskgroup_begin(kmp_get_self(), &kmp_gnu_policy.tasks, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_taskgroup_end, (void))
{
    kmp_taskgroup_end(kmp_get_self(), KMP_CALL_SITE());
}

static void run_taskloop(struct kmp_taskloop *loop, struct gomp_iteration_space space,
                         unsigned flags, unsigned long grainsize_or_num_tasks,
                         uintptr_t *const *reductions, struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    loop->policy = &kmp_gnu_policy.tasks;
    loop->code = KMP_CODE_ADDRESS(loop->body);
    loop->iteration_count = space.count;
    loop->base = space.base;
    loop->step = space.step;
    loop->bound = space.bound;
    *(flags & GRAINSIZE ? &loop->grainsize : &loop->num_tasks) = grainsize_or_num_tasks;
    loop->strict = flags & STRICT;
    loop->flags = decode_task_flags(flags, flags & IF, (copy_fn *)loop->copy);

    if (!(flags & NOGROUP))
        kmp_taskgroup_begin(self, loop->policy, site);
    if (flags & REDUCTION) {
        gomp_reductions_allocate(*reductions, self->member->team_size);
        gomp_reductions_attach(self, *reductions);
    }
    kmp_taskloop_create_tasks(self, loop, site);
    if (!(flags & NOGROUP))
        kmp_taskgroup_end(self, site);
}

KMP_INLINE uint64_t get_loop_index(const struct kmp_taskloop *loop, uint64_t iteration)
{
    return iteration == loop->iteration_count ? loop->bound : loop->base + iteration * loop->step;
}

/* A task's data starts with its two loop bounds, followed by a pointer to the reduction descriptor
 * if REDUCTION is set. Without a copy function, the body does not modify its data, so call_chunks
 * changes only the bounds, as libgomp does (row taskloop-tiny). */
#define TASKLOOP(name, T, SPACE)                                                                   \
    static void init_task_data_##T(const struct kmp_taskloop *loop,                                \
                                   [[maybe_unused]] struct kmp_task *task, void *data,             \
                                   uint64_t first, uint64_t end)                                   \
    {                                                                                              \
        if (loop->copy)                                                                            \
            ((copy_fn *)loop->copy)(data, loop->template_data);                                    \
        else                                                                                       \
            kmp_task_copy_data(data, loop->template_data, loop->size);                             \
        ((T *)data)[0] = (T)get_loop_index(loop, first);                                           \
        ((T *)data)[1] = (T)get_loop_index(loop, end);                                             \
    }                                                                                              \
    static void call_chunks_##T(struct kmp_thread *self, const struct kmp_taskloop *loop,          \
                                const struct kmp_loop_split *split, struct kmp_span chunks,        \
                                void *data)                                                        \
    {                                                                                              \
        uint64_t lower =                                                                           \
            get_loop_index(loop, kmp_taskloop_get_chunk_start(loop, split, chunks.first));         \
        uint64_t last =                                                                            \
            get_loop_index(loop, kmp_taskloop_get_chunk_start(loop, split, chunks.end));           \
        uint64_t stride = split->length * loop->step;                                              \
        kmp_task_copy_data(data, loop->template_data, loop->size);                                 \
        for (uint64_t index = chunks.first; index != chunks.end;) {                                \
            ((T *)data)[0] = (T)lower;                                                             \
            lower += stride + (index < split->long_chunk_count ? loop->step : 0);                  \
            ((T *)data)[1] = (T)(++index == chunks.end ? last : lower);                            \
            kmp_task_call_without_descriptor(self, loop->body, data);                              \
        }                                                                                          \
    }                                                                                              \
    KMP_ENTRY(void, name,                                                                          \
              (kmp_body_fn * body, void *data, copy_fn *copy, long size, long alignment,           \
               unsigned flags, unsigned long grainsize_or_num_tasks, int priority, T start, T end, \
               T step))                                                                            \
    {                                                                                              \
        struct kmp_taskloop loop = {.body = body,                                                  \
                                    .fill = init_task_data_##T,                                    \
                                    .call_chunks = call_chunks_##T,                                \
                                    .template_data = data,                                         \
                                    .size = (size_t)size,                                          \
                                    .alignment = (size_t)alignment,                                \
                                    .copy = (void (*)(void))copy,                                  \
                                    .priority = priority};                                         \
        run_taskloop(&loop, SPACE, flags, grainsize_or_num_tasks, (uintptr_t **)((T *)data + 2),   \
                     KMP_CALL_SITE());                                                             \
    }

TASKLOOP(GOMP_taskloop, long, gomp_make_long_space(start, end, step))
TASKLOOP(GOMP_taskloop_ull, gomp_ull, gomp_make_ull_space(flags &UP, start, end, step))

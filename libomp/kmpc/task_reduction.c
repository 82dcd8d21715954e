/* Task reductions. A thread's copy of an item is initialized on its first lookup, so the pages of
 * unused copies are never touched. */
#include "kmpc/kmpc.h"

#include "base/heap.h"
#include "ompt/events.h"
#include "task/free_agent.h"
#include "task/taskgroup.h"

#include <stdlib.h>
#include <string.h>

struct input {
    char *shared, *original;
    size_t size;
    void (*initialize)(void *copy, void *original);
    void (*destroy)(void *copy);
    void (*combine)(void *destination, void *source);
    uint32_t flags;
};

/* The form of LLVM 8 and earlier, whose initializer does not receive the original. */
struct short_input {
    char *shared;
    size_t size;
    void (*initialize)(void *copy);
    void (*destroy)(void *copy);
    void (*combine)(void *destination, void *source);
    uint32_t flags;
};

typedef struct input input_reader_fn(const void *inputs, size_t index);

static struct input read_input(const void *inputs, size_t index)
{
    return ((const struct input *)inputs)[index];
}

/* The initializer ignores the second argument, as a microtask ignores surplus captures. */
static struct input read_short_input(const void *inputs, size_t index)
{
    const struct short_input *input = (const struct short_input *)inputs + index;
    return (struct input){input->shared,  nullptr,
                          input->size,    (void (*)(void *, void *))(uintptr_t)input->initialize,
                          input->destroy, input->combine,
                          input->flags};
}

/* `set->context` holds the inputs, followed by an "initialized" flag for each thread and item. */
static bool *get_initialized_flag(const struct kmp_reduction_set *set, size_t item_index,
                                  uint32_t thread_num)
{
    return (bool *)((struct input *)set->context + set->item_count) + thread_num * set->item_count +
           item_index;
}

static void combine_copy(const struct input *input, char *copy)
{
    if (input->combine)
        input->combine(input->shared, copy);
    if (input->destroy)
        input->destroy(copy);
}

static void combine_copies(struct kmp_reduction_set *set)
{
    const struct input *inputs = set->context;
    for (size_t item_index = 0; item_index < set->item_count; item_index++)
        for (uint32_t thread_num = 0; thread_num < set->thread_count; thread_num++)
            if (*get_initialized_flag(set, item_index, thread_num))
                combine_copy(&inputs[item_index],
                             kmp_task_reduction_get_copy(set, item_index, thread_num));
    for (struct kmp_agent_copies *
             agent = atomic_load_explicit(&set->agent_copies, memory_order_relaxed),
            *next;
         agent; agent = next) {
        for (size_t item_index = 0; item_index < set->item_count; item_index++)
            if (agent->is_initialized[item_index])
                combine_copy(&inputs[item_index], agent->copies + set->items[item_index].offset);
        next = agent->next;
        free(agent->copies);
        free(agent);
    }
    free(set->copies);
    free(set->context);
}

static struct kmp_reduction_set *add_reductions(struct kmp_thread *self, int32_t count,
                                                const void *inputs, input_reader_fn *read)
{
    struct kmp_reduction_set *set = kmp_task_reduction_add_set(self, (size_t)count);
    set->context =
        kmp_heap_allocate_zeroed(set->item_count, sizeof(struct input) + set->thread_count);
    for (size_t i = 0; i < set->item_count; i++) {
        struct input *input = (struct input *)set->context + i;
        *input = read(inputs, i);
        set->items[i] = (struct kmp_reduction_item){
            input->original ? input->original : input->shared, input->shared, set->stride};
        set->stride += kmp_round_up(KMP_MAX(input->size, 1), KMP_CACHE_LINE_SIZE);
    }
    set->copies = kmp_heap_allocate_aligned(set->stride * set->thread_count, KMP_CACHE_LINE_SIZE);
    set->finalize = combine_copies;
    set->supports_free_agents = true;
    return set;
}

/* Each thread reduces its own tasks into its private variable. The construct's ordinary reduction
 * then combines those variables. */
static void *begin_modifier(bool is_worksharing, int32_t count, const void *inputs,
                            input_reader_fn *read, struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    kmp_taskgroup_begin_implicit(self);
    KMP_IF_TOOL(kmp_ompt_on_taskgroup_begin(self, site));
    struct kmp_reduction_set *set = add_reductions(self, count, inputs, read);
    set->is_worksharing = is_worksharing;
    return set;
}

#define INIT_ENTRIES(prefix, read)                                                                 \
    KMP_ENTRY(void *, prefix##_init, (int32_t /* thread_id */, int32_t count, const void *inputs)) \
    {                                                                                              \
        return add_reductions(kmp_get_self(), count, inputs, read);                                \
    }                                                                                              \
    KMP_ENTRY(void *, prefix##_modifier_init,                                                      \
              (KMPC_CALLER, int32_t is_worksharing, int32_t count, const void *inputs))            \
    {                                                                                              \
        return begin_modifier(is_worksharing, count, inputs, read, KMP_CALL_SITE());               \
    }
INIT_ENTRIES(__kmpc_taskred, read_input)
INIT_ENTRIES(__kmpc_task_reduction, read_short_input)

static struct kmp_reduction_set *find_modifier_set(const struct kmp_thread *self,
                                                   bool is_worksharing)
{
    const struct kmp_taskgroup *group = self->member->implicit_task.group;
    struct kmp_reduction_set *set = group && group->is_implicit ? group->reductions : nullptr;
    return set && set->finalize == combine_copies && set->is_worksharing == is_worksharing
               ? set
               : nullptr;
}

KMP_ENTRY(void, __kmpc_task_reduction_modifier_fini, (KMPC_CALLER, int32_t is_worksharing))
{
    struct kmp_thread *self = kmp_get_self();
    if (find_modifier_set(self, is_worksharing))
        kmp_taskgroup_end(self, KMP_CALL_SITE());
}

void kmpc_abandon_task_reduction(struct kmp_thread *self, bool is_worksharing,
                                 struct kmp_call_site site)
{
    const struct kmp_reduction_set *set = find_modifier_set(self, is_worksharing);
    if (!set)
        return;
    /* The destination variables may be out of scope, so the copies are only destroyed. */
    for (size_t item_index = 0; item_index < set->item_count; item_index++)
        ((struct input *)set->context)[item_index].combine = nullptr;
    kmp_taskgroup_end(self, site);
}

static struct kmp_agent_copies *ensure_agent_copies(const struct kmp_thread *self,
                                                    struct kmp_reduction_set *set)
{
    /* Acquires from the compare-and-swap below. */
    struct kmp_agent_copies *head = atomic_load_explicit(&set->agent_copies, memory_order_acquire);
    for (struct kmp_agent_copies *agent = head; agent; agent = agent->next)
        if (agent->thread == self)
            return agent;
    struct kmp_agent_copies *agent = kmp_heap_allocate_zeroed(1, sizeof *agent + set->item_count);
    agent->thread = self;
    agent->copies = kmp_heap_allocate_aligned(set->stride, KMP_CACHE_LINE_SIZE);
    agent->next = head;
    while (!atomic_compare_exchange_weak_explicit(&set->agent_copies, &agent->next, agent,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return agent;
}

KMP_ENTRY(void *, __kmpc_task_reduction_get_th_data,
          (int32_t /* thread_id */, void * /* group */, void *address))
{
    struct kmp_thread *self = kmp_get_self();
    struct kmp_reduction_match match = kmp_task_reduction_look_up(self, address);
    struct kmp_reduction_set *set = match.set;
    char *copy;
    bool *is_initialized = nullptr;
    if (kmp_member_is_free_agent(self->member)) {
        struct kmp_agent_copies *agent = ensure_agent_copies(self, set);
        copy = agent->copies + set->items[match.item_index].offset;
        is_initialized = &agent->is_initialized[match.item_index];
    } else {
        copy = kmp_task_reduction_get_copy(set, match.item_index, self->member->thread_num);
        /* In a set that a GOMP_* call created, the compiled code initializes the copies. */
        if (set->finalize == combine_copies)
            is_initialized = get_initialized_flag(set, match.item_index, self->member->thread_num);
    }
    if (is_initialized && !*is_initialized) {
        const struct input *input = (const struct input *)set->context + match.item_index;
        *is_initialized = true;
        if (input->initialize)
            input->initialize(copy, set->items[match.item_index].original);
        else
            memset(copy, 0, input->size);
    }
    return copy + match.offset;
}

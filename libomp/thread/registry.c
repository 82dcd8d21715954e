#include "thread/registry.h"

#include "base/heap.h"

static struct {
    struct kmp_lock lock;
    struct kmp_thread *free_list;
    int32_t allocated_count;
} registry;
struct kmp_thread *kmp_thread_list_head;

struct kmp_thread *kmp_thread_allocate(void)
{
    kmp_lock_acquire(&registry.lock);
    struct kmp_thread *thread = registry.free_list;
    if (thread)
        registry.free_list = thread->next_free;
    kmp_lock_release(&registry.lock);

    if (!thread) {
        uint8_t capacity = kmp_settings.is_debug_enabled ? KMP_MAX_HELD_LOCK_COUNT : 0;
        thread =
            kmp_heap_allocate_permanent(sizeof *thread + capacity * sizeof *thread->held_locks);
        thread->debug.held_lock_capacity = capacity;
        kmp_lock_acquire(&registry.lock);
        thread->id = registry.allocated_count++;
        thread->next = kmp_thread_list_head;
        kmp_thread_list_head = thread;
        kmp_lock_release(&registry.lock);
    }
    thread->bound_place = KMP_NO_PLACE;
    thread->displayed_digest = 0;
    thread->has_program_mask = false;
    thread->is_worker = thread->in_active_team = false;
    thread->tool = (struct kmp_ompt_thread){};
    return thread;
}

void kmp_thread_free(struct kmp_thread *thread)
{
    KMP_ASSERT(thread != kmp_find_self());
    thread->member = nullptr;
    thread->tasks.current = nullptr;
    thread->kmpc.threadprivate = nullptr;
    kmp_lock_acquire(&registry.lock);
    thread->next_free = registry.free_list;
    registry.free_list = thread;
    kmp_lock_release(&registry.lock);
}

struct kmp_thread *kmp_thread_get_list(void)
{
    kmp_lock_acquire(&registry.lock);
    struct kmp_thread *list_head = kmp_thread_list_head;
    kmp_lock_release(&registry.lock);
    return list_head;
}

void kmp_thread_visit_unused(void (*visit)(struct kmp_thread *thread))
{
    kmp_lock_acquire(&registry.lock);
    for (struct kmp_thread *thread = registry.free_list; thread; thread = thread->next_free)
        visit(thread);
    kmp_lock_release(&registry.lock);
}

void kmp_thread_reset_registry_in_child(struct kmp_thread *self)
{
    kmp_lock_reset(&registry.lock);
    atomic_store_explicit(&kmp_worker_count, 0, memory_order_relaxed);
    registry.free_list = nullptr;
    kmp_thread_list_head = self;
    if (self) {
        self->debug.kernel_id = kmp_port_find_debugger_thread_id();
        self->next = nullptr;
        self->outer_team = nullptr;
        self->in_active_team = self->is_worker;
    }
}

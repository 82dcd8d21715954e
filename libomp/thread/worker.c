#include "thread/worker.h"

#include "thread/registry.h"

int kmp_worker_start_thread(struct kmp_thread *worker, void *(*start)(void *), void *argument)
{
    worker->is_worker = worker->in_active_team = true;
    size_t stack_size = atomic_load_explicit(&kmp_settings.stack_size, memory_order_relaxed);
    int error = kmp_port_start_thread(&worker->handle, start, argument, stack_size);
    if (!error)
        atomic_fetch_add_explicit(&kmp_worker_count, 1, memory_order_relaxed);
    return error;
}

void kmp_worker_join_thread(struct kmp_thread *worker)
{
    /* pthread_join is a cancellation point, and would act on a pending pthread_cancel. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(worker->handle, nullptr);
    pthread_setcancelstate(cancel_state, &cancel_state);
    atomic_fetch_sub_explicit(&kmp_worker_count, 1, memory_order_relaxed);
    kmp_thread_free(worker);
}

/*
 * Runs QEMU's threads as coroutines on its first thread, because switching through the kernel
 * would take most of a simulation's time. A coroutine keeps its thread's stack and thread-local
 * storage. The thread itself moves to a spare stack, and sleeps until the process ends.
 */
#define _GNU_SOURCE
#include "simulator.h"

#include <asm/hwcap2.h>
#include <immintrin.h>
#include <semaphore.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

constexpr size_t SPARE_STACK_SIZE = 1 << 16;

static struct context {
    void *jump_buffer[5]; /* The built-in jumps make no system call, unlike swapcontext. */
    uint64_t thread_pointer;
    sem_t is_saved;
    bool has_run;
    char spare_stack[SPARE_STACK_SIZE];
} contexts[MAX_CORE_COUNT];

bool can_switch_contexts()
{
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

void init_context(const struct core *core)
{
    contexts[core->index].has_run = core->index == 0;
    sem_init(&contexts[core->index].is_saved, 0, 0);
}

/* The pause function would write to the coroutine's thread-local storage. */
static void park_thread(int index)
{
    sem_post(&contexts[index].is_saved);
    for (;;)
        syscall(SYS_pause);
}

[[gnu::noinline]] static void move_to_spare_stack(int index)
{
    ucontext_t parked;
    getcontext(&parked);
    parked.uc_stack = (stack_t){.ss_sp = contexts[index].spare_stack, .ss_size = SPARE_STACK_SIZE};
    makecontext(&parked, (void (*)())park_thread, 1, index);
    setcontext(&parked);
}

[[gnu::noinline, gnu::target("fsgsbase")]] static void resume_context(struct context *context)
{
    while (!context->has_run)
        context->has_run = sem_wait(&context->is_saved) == 0;
    _writefsbase_u64(context->thread_pointer);
    __builtin_longjmp(context->jump_buffer, 1);
}

void switch_context(const struct core *current, const struct core *next)
{
    struct context *context = &contexts[current->index];
    context->thread_pointer = (uintptr_t)__builtin_thread_pointer();
    if (__builtin_setjmp(context->jump_buffer))
        return;
    if (next)
        resume_context(&contexts[next->index]);
    else
        move_to_spare_stack(current->index);
}

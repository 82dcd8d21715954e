/* Encodings of a task in the __kmpc ABI that Clang does not emit.
 *
 * tutti-compilers: clang
 * tutti-teams: 1 3
 */
#include "../tutti.c/cases.h"

#include <stdint.h>

enum { TIED = 1, PROXY = 1 << 4, FREE_AGENT = 1 << 7, HIDDEN_HELPER = 1 << 26 };
enum { IN = 1, INOUT = 3, RECORD_SIZE = 64 };

struct dependence {
    void *address;
    size_t length;
    uint8_t flags;
};

typedef int task_entry_fn(int thread_id, void *task);

/* Other names keep these declarations apart from the compiler's own. */
int get_thread_id(void *) __asm__("__kmpc_global_thread_num");
void *allocate_task(void *, int, int, size_t, size_t,
                    task_entry_fn *) __asm__("__kmpc_omp_task_alloc");
int submit_task(void *, int, void *, int, struct dependence *, int,
                struct dependence *) __asm__("__kmpc_omp_task_with_deps");
int wait_for_children(void *, int) __asm__("__kmpc_omp_taskwait");
void complete_proxy(int, void *) __asm__("__kmpc_proxy_task_completed");
void complete_proxy_from_any_thread(void *) __asm__("__kmpc_proxy_task_completed_ooo");

static int run_count, unrelated;

static int count_run(int thread_id, void *task)
{
    (void)thread_id, (void)task;
    increment_relaxed(&run_count);
    return 0;
}

/* Submits a task with an unrelated dependence in its first list, and `flags` on `run_count` in its
 * second. */
static void *create_task(int task_flags, task_entry_fn *entry, uint8_t flags)
{
    struct dependence first = {&unrelated, sizeof unrelated, IN};
    struct dependence second = {&run_count, sizeof run_count, flags};
    void *task = allocate_task(NULL, get_thread_id(NULL), task_flags, RECORD_SIZE, 0, entry);
    submit_task(NULL, get_thread_id(NULL), task, 1, &first, 1, &second);
    return task;
}

static void null_entry_and_hints_are_accepted(void)
{
    run_count = 0;
#pragma omp parallel
#pragma omp single
    {
        create_task(TIED, NULL, INOUT);
        create_task(0, NULL, INOUT);
        create_task(TIED | FREE_AGENT | HIDDEN_HELPER, count_run, INOUT);
    }
    CHECK_EQ(run_count, 1);
}

static void proxy_task_delays_successor_in_second_list(void)
{
    run_count = 0;
#pragma omp parallel
#pragma omp single
    {
        void *proxy = create_task(PROXY, count_run, INOUT);
        create_task(TIED, count_run, IN);
        sleep_ms(20);
        CHECK_EQ(load_relaxed(&run_count), 1);
        complete_proxy_from_any_thread(proxy);
        wait_for_children(NULL, get_thread_id(NULL));
        CHECK_EQ(load_relaxed(&run_count), 2);
        complete_proxy(get_thread_id(NULL), create_task(PROXY, NULL, INOUT));
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(null_entry_and_hints_are_accepted),
        CASE(proxy_task_delays_successor_in_second_list),
    };
    return RUN_CASES(cases, argc, argv);
}

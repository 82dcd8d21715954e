/* Tests the contract of port/port.h on the back end that this program is linked with. It includes
 * the runtime's headers, so it is built as C23 with the runtime's compiler. */
#include "../../tutti.c/cases.h"
#include "port/port.h"

#include <errno.h>

static constexpr uint64_t NS_PER_MS = 1'000'000;
static constexpr int WORD_COUNT = 300;
static constexpr uint32_t HANDOFF_COUNT = 2000;

static _Atomic uint32_t words[WORD_COUNT];
static int woken_count;

static uint32_t load_acquire(_Atomic uint32_t *word)
{
    return atomic_load_explicit(word, memory_order_acquire);
}

static void sleep_while_equal(_Atomic uint32_t *word, uint32_t value)
{
    while (load_acquire(word) == value)
        kmp_port_sleep(word, value, KMP_NO_TIMEOUT);
}

static void increment_and_wake(_Atomic uint32_t *word, bool wake_all)
{
    atomic_fetch_add_explicit(word, 1, memory_order_release);
    kmp_port_wake(word, wake_all);
}

static pthread_t start_port_thread(kmp_thread_start_fn *body, void *data)
{
    pthread_t thread;
    CHECK_EQ(kmp_port_start_thread(&thread, body, data, 1 << 16), 0);
    return thread;
}

static void *wait_until_nonzero(void *word)
{
    sleep_while_equal(word, 0);
    signal_counter(&woken_count);
    return nullptr;
}

static void sleep_honors_timeout_and_preserves_errno(void)
{
    _Atomic uint32_t word = 1;
    errno = EDOM;
    kmp_port_sleep(&word, 0, KMP_NO_TIMEOUT);
    kmp_port_sleep(&word, 0, KMP_NO_TIMEOUT - 1);
    kmp_port_sleep(&word, 1, 0);
    kmp_port_wake(&word, true);
    int sleep_count = 0;
    for (uint64_t deadline_ns = kmp_port_get_time_ns() + 20 * NS_PER_MS;
         kmp_port_get_time_ns() < deadline_ns; sleep_count++)
        kmp_port_sleep(&word, 1, 10 * NS_PER_MS);
    CHECK(sleep_count <= 4);
    CHECK_EQ(errno, EDOM);
    CHECK(kmp_port_get_time_resolution_ns() >= 1 &&
          kmp_port_get_time_resolution_ns() <= 10 * NS_PER_MS);
}

/* WORD_COUNT exceeds the parking lot's bucket count, so some words share a bucket. */
static void wake_one_selects_waiter_by_address(void)
{
    pthread_t threads[WORD_COUNT];
    woken_count = 0;
    for (int i = 0; i < WORD_COUNT; i++)
        threads[i] = start_port_thread(wait_until_nonzero, &words[i]);
    sleep_ms(20);
    for (int i = WORD_COUNT - 1; i >= 0; i--) {
        increment_and_wake(&words[i], false);
        join_thread(threads[i]);
        CHECK_EQ(load_relaxed(&woken_count), WORD_COUNT - i);
    }
}

static void wake_all_wakes_every_waiter(void)
{
    _Atomic uint32_t word = 0;
    pthread_t threads[8];
    for (int i = 0; i < LENGTH(threads); i++)
        threads[i] = start_port_thread(wait_until_nonzero, &word);
    sleep_ms(20);
    increment_and_wake(&word, true);
    for (int i = 0; i < LENGTH(threads); i++)
        join_thread(threads[i]);
}

static void *increment_when_odd(void *word)
{
    for (uint32_t value = 0; value < HANDOFF_COUNT; value += 2) {
        sleep_while_equal(word, value);
        increment_and_wake(word, false);
    }
    return nullptr;
}

static void handoff_loses_no_wakeup(void)
{
    _Atomic uint32_t word = 0;
    pthread_t partner = start_port_thread(increment_when_odd, &word);
    for (uint32_t value = 1; value < HANDOFF_COUNT; value += 2) {
        increment_and_wake(&word, false);
        sleep_while_equal(&word, value);
    }
    join_thread(partner);
    CHECK_EQ(load_acquire(&word), HANDOFF_COUNT);
}

static void *store_thread_id(void *id)
{
    *(uint64_t *)id = kmp_port_get_thread_id();
    return nullptr;
}

static void thread_ids_differ_and_oversized_stack_fails(void)
{
    uint64_t id = 0;
    join_thread(start_port_thread(store_thread_id, &id));
    CHECK(id != 0 && id != kmp_port_get_thread_id());
    pthread_t thread;
    CHECK(kmp_port_start_thread(&thread, store_thread_id, &id, SIZE_MAX) != 0);
}

static void bound_thread_runs_on_its_cpu(void)
{
    struct kmp_mask original_mask = kmp_port_get_mask(), single_cpu = {};
    CHECK_EQ(kmp_port_count_mask_cpus(original_mask), kmp_port_count_cpus());
    size_t cpu = 0;
    while (!(original_mask.bits[cpu / KMP_CPUS_PER_WORD] >> cpu % KMP_CPUS_PER_WORD & 1))
        cpu++;
    kmp_port_add_mask_cpu(&single_cpu, cpu);
    int error = kmp_port_set_mask(single_cpu);
    if (error != ENOSYS) {
        CHECK_EQ(error, 0);
        CHECK_EQ(kmp_port_count_cpus(), 1);
        CHECK_EQ(kmp_port_get_current_cpu(), cpu);
        CHECK_EQ(kmp_port_set_mask(original_mask), 0);
    }
    CHECK_EQ(kmp_port_count_cpus(), kmp_port_count_mask_cpus(original_mask));
    free(original_mask.bits);
    free(single_cpu.bits);
}

static void pinned_allocation_is_zeroed_or_fails(void)
{
    char *memory = kmp_port_allocate_pinned(100);
    CHECK(memory && memory[99] == 0);
    kmp_port_free_pinned(memory, 100);
    errno = EDOM;
    CHECK(!kmp_port_allocate_pinned(SIZE_MAX - (1 << 20)));
    CHECK_EQ(errno, EDOM);
}

/* The back end is in a shared library, as it is in the runtime. */
static void runtime_code_range_excludes_other_objects(void)
{
    kmp_port_locate_runtime_code();
    CHECK(kmp_port_is_runtime_code((void *)(uintptr_t)kmp_port_yield));
    CHECK(!kmp_port_is_runtime_code((void *)(uintptr_t)increment_when_odd));
    CHECK(!kmp_port_is_runtime_code((void *)(uintptr_t)nanosleep));
    CHECK(!kmp_port_is_runtime_code(nullptr));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(sleep_honors_timeout_and_preserves_errno),
        CASE(wake_one_selects_waiter_by_address),
        CASE(wake_all_wakes_every_waiter),
        CASE(handoff_loses_no_wakeup),
        CASE(thread_ids_differ_and_oversized_stack_fails),
        CASE(bound_thread_runs_on_its_cpu),
        CASE(pinned_allocation_is_zeroed_or_fails),
        CASE(runtime_code_range_excludes_other_objects),
    };
    return RUN_CASES(cases, argc, argv);
}

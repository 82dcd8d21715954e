/* Random task programs that end only if every ready task runs, on a thread that may run it. Each
   counts which thread ran what. property.exp also runs them on libgomp. */
#include "property.h"

static void poll_by_resubmission(int *counter, int target_count)
{
    if (load_relaxed(counter) >= target_count)
        return;
    inject_delay((uint64_t)omp_get_thread_num());
#pragma omp task
    poll_by_resubmission(counter, target_count);
}

static void check_pollers_starve_no_task(uint64_t seed, int team_size)
{
    const int setter_count = 1 + get_random(&seed, 40), poller_count = 1 + get_random(&seed, 20);
    int set_count = 0;
#pragma omp parallel num_threads(team_size)
    {
        for (int i = 0; i < setter_count; i++) {
#pragma omp task
            increment_relaxed(&set_count);
        }
        for (int i = 0; i < poller_count; i++) {
#pragma omp task
            poll_by_resubmission(&set_count, team_size * setter_count);
        }
    }
    CHECK_EQ(set_count, team_size * setter_count);
}

/* Each of the last tasks needs a thread of its own. With `has_gate`, one task releases them all. */
static void check_every_thread_gets_a_task(uint64_t seed, int team_size)
{
    const int short_count = get_random(&seed, 30 * team_size);
    const bool has_gate = get_random(&seed, 2);
    int hits[MAX_TEAM_SIZE] = {0}, started_count = 0, gate = 0;
#pragma omp parallel num_threads(team_size)
#pragma omp single
    {
        for (int i = 0; i < short_count; i++) {
#pragma omp task
            inject_delay(seed + (uint64_t)i);
        }
        if (has_gate) {
#pragma omp task depend(out : gate)
            sleep_ms(gate++ + (int)(seed % 3));
        }
        for (int i = 0; i < team_size; i++) {
#pragma omp task depend(in : gate)
            {
                hits[omp_get_thread_num()] += gate == has_gate;
                signal_counter(&started_count);
                wait_until_count(&started_count, team_size);
            }
        }
    }
    check_hits(hits, team_size, 1);
}

static void check_taskwait_runs_only_children(uint64_t seed, int team_size)
{
    const int child_count = 1 + get_random(&seed, 12);
    int is_waiting[MAX_TEAM_SIZE] = {0}, run_count = 0;
#pragma omp parallel num_threads(team_size)
    {
        for (int i = 0; i < child_count; i++) {
#pragma omp task
            for (int j = 0; j < 2; j++) {
                inject_delay(seed + (uint64_t)i);
#pragma omp task
                {
                    CHECK(!GCC_MAJOR || !is_waiting[omp_get_thread_num()]);
                    increment_relaxed(&run_count);
                }
            }
        }
        is_waiting[omp_get_thread_num()] = 1;
#pragma omp taskwait
        is_waiting[omp_get_thread_num()] = 0;
    }
    CHECK_EQ(run_count, 2 * team_size * child_count);
}

/* NOLINTNEXTLINE(misc-unused-parameters): a directive uses team_size */
static void check_producer_runs_no_earlier_sibling(uint64_t seed, int team_size)
{
    const int task_count = 1 + get_random(&seed, 2000);
    int run_count = 0, is_submitted = 0;
#pragma omp parallel num_threads(team_size + !GCC_MAJOR) /* libomp's serial teams run inline */
#pragma omp single
    {
        for (int i = 0; i < task_count; i++) {
#pragma omp task depend(inout : run_count)
            {
                wait_until_count(&is_submitted, 1);
                CHECK_EQ(run_count++, i);
            }
        }
        signal_counter(&is_submitted);
    }
    CHECK_EQ(run_count, task_count);
}

static void ready_tasks_run_on_eligible_threads(uint64_t seed)
{
    const int team_size = 1 + get_random(&seed, omp_get_max_threads());
    check_pollers_starve_no_task(derive_seed(seed, 0), team_size);
    check_every_thread_gets_a_task(derive_seed(seed, 1), team_size);
    check_taskwait_runs_only_children(derive_seed(seed, 2), team_size);
    check_producer_runs_no_earlier_sibling(derive_seed(seed, 3), team_size);
}

int main(int argc, char **argv)
{
    return check_property(ready_tasks_run_on_eligible_threads, 12, argc, argv);
}

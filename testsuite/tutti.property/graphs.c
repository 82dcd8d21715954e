/* A random graph of dependent tasks computes what the same calls compute in program order.
   tutti-env: OMP_MAX_TASK_PRIORITY=3 */
#include "property.h"

enum { CELL_COUNT = 12, MAX_TASKS = 150, MAX_LISTED = 3 };

/* The cells that one task reads, overwrites and adds to, and how it is made. */
struct step {
    uint64_t seed;
    int reads, writes, adds;
    int read[MAX_LISTED], write[MAX_LISTED], add[MAX_LISTED];
    int priority;
    bool deferred, detached, awaited;
};

static uint64_t run_graph(uint64_t seed, int depth, bool serial);

static int select_random_cells(uint64_t *seed, int *listed, int cells, int one_in)
{
    const int count = get_random(seed, one_in) == 0 ? 1 + get_random(seed, MAX_LISTED) : 0;
    for (int i = 0; i < count; i++)
        listed[i] = get_random(seed, cells);
    return count;
}

static struct step make_random_step(uint64_t seed, int cells)
{
    struct step step = {.seed = seed};
    step.reads = select_random_cells(&seed, step.read, cells, 1);
    step.writes = select_random_cells(&seed, step.write, cells, 3);
    step.adds = select_random_cells(&seed, step.add, cells, 4);
    step.priority = get_random(&seed, 8) == 0 ? get_random(&seed, 5) : 0;
    step.deferred = get_random(&seed, 12) != 0;
    step.detached = get_random(&seed, 10) == 0;
    step.awaited = get_random(&seed, 12) == 0;
    return step;
}

/* Overwriting does not commute and adding does, as inout and mutexinoutset promise. */
static uint64_t execute_step(const struct step *step, uint64_t *cells, int depth, bool serial)
{
    uint64_t value = step->seed;
    inject_delay(value);
    for (int i = 0; i < step->reads; i++)
        value = derive_seed(value ^ cells[step->read[i]], i);
    if (depth > 0 && step->seed % 16 == 0)
        value ^= run_graph(step->seed, depth - 1, serial);
    for (int i = 0; i < step->writes; i++)
        cells[step->write[i]] = derive_seed(cells[step->write[i]] ^ value, i);
    for (int i = 0; i < step->adds; i++) {
        const uint64_t old_value = cells[step->add[i]];
        inject_delay(value + 1);
        cells[step->add[i]] = old_value + value;
    }
    return value;
}

#define DEPENDENCES                                                                                \
    depend(iterator(i = 0 : step.reads), in : cells[step.read[i]])                                 \
        depend(iterator(i = 0 : step.writes), inout : cells[step.write[i]])                        \
            depend(iterator(i = 0 : step.adds), mutexinoutset : cells[step.add[i]])

static void create_task(struct step step, uint64_t *cells, uint64_t *result, int depth)
{
    if (step.detached) {
        omp_event_handle_t event = 0;
#pragma omp task detach(event) DEPENDENCES
        *result = execute_step(&step, cells, depth, false);
#pragma omp task
        omp_fulfill_event(event);
    } else {
#pragma omp task if (step.deferred) priority(step.priority) DEPENDENCES
        *result = execute_step(&step, cells, depth, false);
    }
    if (step.awaited) {
#pragma omp taskwait depend(in : cells[step.read[0]])
    }
}

static uint64_t run_graph(uint64_t seed, int depth, bool serial)
{
    uint64_t cells[CELL_COUNT] = {0}, results[MAX_TASKS], digest = 0;
    const int used_cell_count = 1 + get_random(&seed, CELL_COUNT),
              tasks = 1 + get_random(&seed, depth == 2 ? MAX_TASKS : 20);
    for (int i = 0; i < tasks; i++) {
        const struct step step = make_random_step(derive_seed(seed, i), used_cell_count);
        if (serial)
            results[i] = execute_step(&step, cells, depth, true);
        else
            create_task(step, cells, &results[i], depth);
    }
    if (!serial) {
#pragma omp taskwait
    }
    for (int i = 0; i < tasks; i++)
        digest = derive_seed(digest ^ results[i] ^ cells[i % CELL_COUNT], i);
    return digest;
}

static void tasks_match_program_order(uint64_t seed)
{
    enum { PRODUCERS = 2 };
    uint64_t digests[PRODUCERS];
#pragma omp parallel for num_threads(1 + get_random(&seed, omp_get_max_threads()))
    for (int i = 0; i < PRODUCERS; i++)
        digests[i] = run_graph(derive_seed(seed, i), 2, false);
    for (int i = 0; i < PRODUCERS; i++)
        CHECK(digests[i] == run_graph(derive_seed(seed, i), 2, true));
}

int main(int argc, char **argv)
{
    return check_property(tasks_match_program_order, 40, argc, argv);
}

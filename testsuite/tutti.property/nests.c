/* A random nest of constructs computes what a serial walk of the same tree computes.

   A node is a seed. Its value is a function of its children's values, and its construct decides
   only who computes them, so that a child that runs twice, late or never changes the root. */
#include "property.h"

enum { MAX_CHILDREN = 6, DEPTH = 4 };

struct node {
    uint64_t seed;
    int depth, children;
    uint64_t values[MAX_CHILDREN];
};

static uint64_t evaluate_node(uint64_t seed, int depth, bool serial);

static void add_child(struct node *node, int i)
{
    node->values[i] += evaluate_node(derive_seed(node->seed, i), node->depth - 1, false);
}

/* Constructs that one thread encounters. */

static void evaluate_by_tasks(struct node *node)
{
    for (int i = 0; i < node->children; i++) {
#pragma omp task if ((node->seed >> i) % 4 != 0) final(node->seed % 11 == 0)
        add_child(node, i);
    }
#pragma omp taskwait
}

static void evaluate_by_grandchildren(struct node *node)
{
#pragma omp taskgroup
    for (int i = 0; i < node->children; i++) {
#pragma omp task untied
        {
#pragma omp taskyield
#pragma omp task
            add_child(node, i);
        }
    }
}

static void evaluate_by_taskloop(struct node *node)
{
    const int children = node->children;
    int count = 0;
#pragma omp taskloop grainsize(1 + node->seed % 3) reduction(+ : count)
    for (int i = 0; i < children; i++) {
        add_child(node, i);
        count++;
    }
    CHECK_EQ(count, children);
}

static void evaluate_by_chain(struct node *node)
{
    int next = 0;
    for (int i = 0; i < node->children; i++) {
#pragma omp task depend(inout : next) shared(next)
        {
            CHECK_EQ(next++, i);
            add_child(node, i);
        }
    }
#pragma omp taskwait depend(in : next)
}

/* Constructs that a whole team encounters. */

static void evaluate_by_loop(struct node *node)
{
#pragma omp for schedule(runtime) nowait
    for (int i = 0; i < node->children; i++)
        add_child(node, i);
}

static void evaluate_by_ordered_loop(struct node *node)
{
#pragma omp for schedule(runtime) ordered nowait
    for (int i = 0; i < node->children; i++) {
        const uint64_t value = evaluate_node(derive_seed(node->seed, i), node->depth - 1, false);
#pragma omp ordered
        {
            CHECK(i == 0 || node->values[i - 1] != 0);
            node->values[i] += value;
        }
    }
}

static void evaluate_by_doacross_loop(struct node *node)
{
#pragma omp for schedule(runtime) ordered(1) nowait
    for (int i = 0; i < node->children; i++) {
#pragma omp ordered depend(sink : i - 2)
        CHECK(i < 2 || node->values[i - 2] != 0);
        add_child(node, i);
#pragma omp ordered depend(source)
    }
}

static void evaluate_by_sections(struct node *node)
{
    for (int i = 0; i < node->children; i += 2) {
#pragma omp sections nowait
        {
#pragma omp section
            add_child(node, i);
#pragma omp section
            if (i + 1 < node->children)
                add_child(node, i + 1);
        }
    }
}

static void evaluate_by_singles_that_spawn(struct node *node)
{
    for (int i = 0; i < node->children; i++) {
#pragma omp single nowait
#pragma omp task
        add_child(node, i);
        if ((node->seed >> i) % 3 == 0) {
#pragma omp barrier
            CHECK(node->values[i] != 0);
        }
    }
}

static void evaluate_by_copyprivate(struct node *node)
{
    for (int i = 0; i < node->children; i++) {
        uint64_t value = 0;
#pragma omp single copyprivate(value)
        {
            add_child(node, i);
            value = node->values[i];
        }
        CHECK(value == node->values[i]);
    }
}

static void evaluate_by_critical_sums(struct node *node)
{
    for (int i = 0; i < node->children; i++) {
        uint64_t share = omp_get_thread_num() == 0 ? 1 - (uint64_t)omp_get_num_threads() : 1;
#pragma omp masked filter(i % omp_get_num_threads())
        share += evaluate_node(derive_seed(node->seed, i), node->depth - 1, false);
#pragma omp critical
        node->values[i] += share;
    }
}

static void evaluate_by_team(struct node *node)
{
    static void (*const constructs[])(struct node *) = {evaluate_by_loop,
                                                        evaluate_by_ordered_loop,
                                                        evaluate_by_doacross_loop,
                                                        evaluate_by_sections,
                                                        evaluate_by_copyprivate,
                                                        evaluate_by_critical_sums,
                                                        evaluate_by_singles_that_spawn};
    uint64_t seed = node->seed;
    void (*const construct)(struct node *) = constructs[get_random(&seed, LENGTH(constructs))];
    const int level = omp_get_level();
    const int requested_size = 1 + get_random(&seed, level == 0 ? omp_get_max_threads() : 3);
    const bool if_clause = get_random(&seed, 8) != 0;
    const int size = if_clause && omp_get_active_level() < 2 ? requested_size : 1;
    int thread_count = 0;
    set_random_schedule(&seed);
#pragma omp parallel num_threads(requested_size) if (if_clause) reduction(+ : thread_count)
    {
        const int thread_num = omp_get_thread_num();
        inject_delay(derive_seed(seed, thread_num));
        construct(node);
        CHECK(omp_get_level() == level + 1 && omp_get_thread_num() == thread_num);
        thread_count++;
    }
    CHECK_EQ(thread_count, size);
}

static uint64_t evaluate_node(uint64_t seed, int depth, bool serial)
{
    static void (*const constructs[])(struct node *) = {
        evaluate_by_team,          evaluate_by_team,     evaluate_by_tasks,
        evaluate_by_grandchildren, evaluate_by_taskloop, evaluate_by_chain};
    const int construct = depth == DEPTH ? 0 : get_random(&seed, LENGTH(constructs));
    const int children = depth == 0 ? 0 : 1 + get_random(&seed, MAX_CHILDREN);
    struct node node = {seed, depth, children, {0}};
    if (serial) {
        for (int i = 0; i < children; i++)
            node.values[i] = evaluate_node(derive_seed(seed, i), depth - 1, true);
    } else if (children > 0) {
        constructs[construct](&node);
    } else {
        inject_delay(seed);
    }
    for (int i = 0; i < children; i++)
        seed = derive_seed(seed ^ node.values[i], i);
    return seed | 1;
}

static void nested_constructs_match_serial_evaluation(uint64_t seed)
{
    omp_set_max_active_levels(2);
    CHECK(evaluate_node(seed, DEPTH, false) == evaluate_node(seed, DEPTH, true));
}

int main(int argc, char **argv)
{
    return check_property(nested_constructs_match_serial_evaluation, 60, argc, argv);
}

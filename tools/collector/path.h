/* The critical path: the longest chain of tasks that dependences order. */
#ifndef TUTTI_COLLECTOR_PATH_H
#define TUTTI_COLLECTOR_PATH_H

#include <omp-tools.h>
#include <stdint.h>

constexpr unsigned MAX_PATH_PART_COUNT = 4;

/* The tasks of one construct on a path. */
struct path_part {
    const void *address;
    uint64_t time;
    uint64_t task_count; /* 0 if the part is unused */
};

struct path {
    uint64_t time; /* the sum of its tasks' exclusive times */
    uint64_t task_count;
    uint64_t end;
    struct path_part parts[MAX_PATH_PART_COUNT];
};

/* A task that has dependences, from its creation to its completion. */
struct task_node {
    const void *address;
    int dependence_count;
    struct node_dependence {
        uint64_t key; /* identifies the variable and the parent task */
        bool is_write;
    } dependences[];
};

/* Returns nullptr if allocation fails, or if `dependences` are those of a doacross loop. */
struct task_node *create_task_node(const void *address, const void *parent,
                                   const ompt_dependence_t *dependences, int count);
/* Frees `node`, and returns the longest path since `phase_start` that ends with its task. Call it
 * before the task's successors start. */
struct path complete_task_node(struct task_node *node, uint64_t phase_start, uint64_t task_time,
                               uint64_t now);
/* For a forked child. */
void discard_paths(void);

#endif

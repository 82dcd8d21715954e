/* The constructs of constructs.c, as one compiler built them. */
#ifndef TUTTI_CONSTRUCTS_H
#define TUTTI_CONSTRUCTS_H

#include <omp.h>

typedef void body_fn(void);

struct position {
    int thread, team_size, level, max_threads, chunk;
};

/* Storage that suits a lock of either compiler's omp.h. */
union any_lock {
    void *words[2];
    omp_lock_t simple;
    omp_nest_lock_t nest;
};

struct construct_table {
    struct position (*get_position)(void);
    void (*set_icvs)(int max_threads, int chunk);
    void (*parallel)(int size, body_fn *body);
    void (*barrier)(void);
    void (*single)(body_fn *body);
    void (*loop)(int *hits, int trip_count);
    void (*critical)(body_fn *body);
    void (*with_lock)(union any_lock *lock, body_fn *body);
    void (*with_nest_lock)(union any_lock *lock, body_fn *body);
    void (*writer_task)(int *address, body_fn *body);
    void (*reader_task)(int *address, body_fn *body);
    void (*taskgroup)(body_fn *body);
    void (*taskwait)(void);
};

extern const struct construct_table gcc_constructs, clang_constructs;

#endif

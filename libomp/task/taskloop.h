/* taskloop. */
#ifndef KMP_TASK_TASKLOOP_H
#define KMP_TASK_TASKLOOP_H

#include "sync/ranges.h"
#include "task/create.h"

struct kmp_taskloop;

/* The first `long_chunk_count` chunks have `length + 1` iterations. */
struct kmp_loop_split {
    uint64_t chunk_count, length, long_chunk_count;
};

/* Initializes `data` for the task that runs iterations [first, end). */
typedef void kmp_taskloop_fill_fn(const struct kmp_taskloop *loop, struct kmp_task *task,
                                  void *data, uint64_t first, uint64_t end);

/* Runs each chunk with kmp_task_call_without_descriptor, with its data at `data`. `copy` is null.
 */
typedef void kmp_taskloop_call_fn(struct kmp_thread *self, const struct kmp_taskloop *loop,
                                  const struct kmp_loop_split *split, struct kmp_span chunks,
                                  void *data);

struct kmp_taskloop {
    const struct kmp_task_policy *policy;
    kmp_body_fn *body;
    const void *code;
    kmp_taskloop_fill_fn *fill;
    kmp_taskloop_call_fn *call_chunks;
    void *template_data;
    size_t size, alignment;
    /* The program's function that copies `template_data`. If it is null, a bytewise copy suffices,
     * so any thread can create a task's data later. */
    void (*copy)(void);

    uint64_t iteration_count;
    uint64_t base, step, bound;    /* the program's index, for `fill` */
    size_t offsets[3];             /* of fields in the data, for `fill` */
    uint64_t grainsize, num_tasks; /* 0: no clause */
    bool strict;
    uint32_t flags; /* enum kmp_task_flags */
    int32_t priority;
};

/* The caller begins and ends the taskgroup, if there is one. */
void kmp_taskloop_create_tasks(struct kmp_thread *self, const struct kmp_taskloop *loop,
                               struct kmp_call_site site);

KMP_INLINE uint64_t kmp_taskloop_get_chunk_start(const struct kmp_taskloop *loop,
                                                 const struct kmp_loop_split *split,
                                                 uint64_t chunk_index)
{
    return chunk_index == split->chunk_count
               ? loop->iteration_count
               : chunk_index * split->length + KMP_MIN(chunk_index, split->long_chunk_count);
}

#endif

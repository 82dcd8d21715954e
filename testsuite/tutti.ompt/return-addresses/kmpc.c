/* Clang's entry points. */
#include "call.h"

#include <stddef.h>
#include <string.h>

enum { STATIC = 34, DYNAMIC = 35, ORDERED_DYNAMIC = 67 };
enum { KMPC = 0x02, EXPLICIT_BARRIER = 0x20, LOOP = 0x200, CANCEL_PARALLEL = 1, WARNING = 1 };

static struct {
    int32_t reserved, flags, reserved2[2];
    const char *source;
} location = {0, KMPC | EXPLICIT_BARRIER | LOOP, {0, 0}, ";kmpc.c;test;1;1;;"};

/* The first two arguments of most entry points. */
#define LOCATION_AND_GTID &location, 0

struct task {
    void *shareds, *routine;
    int32_t part;
    void *destructors, *priority;
    uint64_t lower, upper;
    int64_t stride;
    int32_t is_last;
    void *reductions;
};

static int32_t empty_body(void)
{
    return 0;
}

static void cancel_region(void)
{
    CALL("explicit_barrier<", "__kmpc_cancel_barrier", LOCATION_AND_GTID);
    CALL("cancel.", "__kmpc_cancel", LOCATION_AND_GTID, CANCEL_PARALLEL);
    CALL("detected.", "__kmpc_cancellationpoint", LOCATION_AND_GTID, CANCEL_PARALLEL);
}

static void call_regions(void)
{
    CALL("parallel<", "__kmpc_fork_call", &location, 0, cancel_region);
    CALL("parallel<", "__kmpc_fork_call_if", &location, 0, empty_body, 0, NULL);
    CALL("parallel<", "__kmpc_serialized_parallel", LOCATION_AND_GTID);
    CALL("~parallel>", "__kmpc_end_serialized_parallel", LOCATION_AND_GTID);
    CALL_UNCHECKED("__kmpc_push_num_teams", LOCATION_AND_GTID, 1, 1);
    CALL("league<", "__kmpc_fork_teams", &location, 0, empty_body);
}

#define CALL_LOOPS(type, width)                                                                    \
    do {                                                                                           \
        int32_t is_last;                                                                           \
        type lower = 0, upper = 3, team_upper, stride, one = 1;                                    \
        CALL("static<", "__kmpc_for_static_init_" width, LOCATION_AND_GTID, STATIC, &is_last,      \
             &lower, &upper, &stride, one, one);                                                   \
        CALL("static>", "__kmpc_for_static_fini", LOCATION_AND_GTID);                              \
        CALL("static<", "__kmpc_dist_for_static_init_" width, LOCATION_AND_GTID, STATIC, &is_last, \
             &lower, &upper, &team_upper, &stride, one, one);                                      \
        CALL_UNCHECKED("__kmpc_for_static_fini", LOCATION_AND_GTID);                               \
        CALL("dynamic<", "__kmpc_dispatch_init_" width, LOCATION_AND_GTID, DYNAMIC, lower, lower,  \
             one, one);                                                                            \
        CALL("chunk.", "__kmpc_dispatch_next_" width, LOCATION_AND_GTID, &is_last, &lower, &upper, \
             &stride);                                                                             \
        CALL("dynamic>", "__kmpc_dispatch_next_" width, LOCATION_AND_GTID, &is_last, &lower,       \
             &upper, &stride);                                                                     \
    } while (0)

static void call_loops(void)
{
    CALL_LOOPS(int32_t, "4");
    CALL_LOOPS(uint32_t, "4u");
    CALL_LOOPS(int64_t, "8");
    CALL_LOOPS(uint64_t, "8u");
}

static void call_ordered(void)
{
    int32_t is_last, lower, upper, stride;
    CALL_UNCHECKED("__kmpc_dispatch_init_4", LOCATION_AND_GTID, ORDERED_DYNAMIC, 0, 0, 1, 1);
    while ((int32_t)CALL_UNCHECKED("__kmpc_dispatch_next_4", LOCATION_AND_GTID, &is_last, &lower,
                                   &upper, &stride)) {
        CALL("held<", "__kmpc_ordered", LOCATION_AND_GTID);
        CALL("held>", "__kmpc_end_ordered", LOCATION_AND_GTID);
        CALL_UNCHECKED("__kmpc_dispatch_fini_4", LOCATION_AND_GTID);
    }

    int64_t dimension[] = {0, 1, 1}, iteration = 0;
    CALL_UNCHECKED("__kmpc_doacross_init", LOCATION_AND_GTID, 1, dimension);
    lower = upper = 0;
    CALL_UNCHECKED("__kmpc_for_static_init_4", LOCATION_AND_GTID, STATIC, &is_last, &lower, &upper,
                   &stride, 1, 1);
    CALL("dependences.", "__kmpc_doacross_post", LOCATION_AND_GTID, &iteration);
    CALL("dependences.", "__kmpc_doacross_wait", LOCATION_AND_GTID, &iteration);
    CALL_UNCHECKED("__kmpc_for_static_fini", LOCATION_AND_GTID);
    CALL_UNCHECKED("__kmpc_doacross_fini", LOCATION_AND_GTID);
}

static void call_synchronization(void)
{
    static _Alignas(void *) int32_t name[8];
    int value = 0;
    CALL("explicit_barrier<", "__kmpc_barrier", LOCATION_AND_GTID);
    CALL("single<", "__kmpc_single", LOCATION_AND_GTID);
    CALL("single>", "__kmpc_end_single", LOCATION_AND_GTID);
    CALL("runtime_barrier<", "__kmpc_copyprivate", LOCATION_AND_GTID, sizeof value, &value,
         empty_body, 1);
    CALL("masked<", "__kmpc_master", LOCATION_AND_GTID);
    CALL("masked>", "__kmpc_end_master", LOCATION_AND_GTID);
    CALL("masked<", "__kmpc_masked", LOCATION_AND_GTID, 0);
    CALL("masked>", "__kmpc_end_masked", LOCATION_AND_GTID);
    CALL("held<", "__kmpc_critical", LOCATION_AND_GTID, name);
    CALL("held>", "__kmpc_end_critical", LOCATION_AND_GTID, name);
    CALL("held<", "__kmpc_critical_with_hint", LOCATION_AND_GTID, name, 1);
    CALL_UNCHECKED("__kmpc_end_critical", LOCATION_AND_GTID, name);
    CALL("reduction<", "__kmpc_reduce", LOCATION_AND_GTID, 1, sizeof value, &value, empty_body,
         name);
    CALL("reduction>", "__kmpc_end_reduce", LOCATION_AND_GTID, name);
    CALL("reduction<", "__kmpc_reduce_nowait", LOCATION_AND_GTID, 1, sizeof value, &value,
         empty_body, name);
    CALL("reduction>", "__kmpc_end_reduce_nowait", LOCATION_AND_GTID, name);
    CALL("flush.", "__kmpc_flush", &location);
    CALL("warning.", "__kmpc_error", &location, WARNING, "expected");
}

static struct task *allocate_task(void)
{
    struct task *task = (struct task *)CALL_UNCHECKED("__kmpc_omp_task_alloc", LOCATION_AND_GTID, 1,
                                                      sizeof(struct task), (size_t)0, empty_body);
    task->lower = 0;
    task->upper = 3;
    task->stride = 1;
    return task;
}

static void call_tasks(void)
{
    struct {
        void *address;
        size_t size;
        uint8_t flags;
    } in = {&location, 1, 1};
    CALL("taskgroup<", "__kmpc_taskgroup", LOCATION_AND_GTID);
    struct task *task = allocate_task();
    CALL("task.", "__kmpc_omp_task", LOCATION_AND_GTID, task);
    task = allocate_task();
    CALL("task.", "__kmpc_omp_task_with_deps", LOCATION_AND_GTID, task, 1, &in, 0, NULL);
    task = allocate_task();
    CALL("task.", "__kmpc_omp_task_begin_if0", LOCATION_AND_GTID, task);
    CALL("complete.", "__kmpc_omp_task_complete_if0", LOCATION_AND_GTID, task);
    for (int version = 0; version < 2; version++) {
        task = allocate_task();
        /* __kmpc_taskloop_5 has a modifier parameter before the last one. */
        CALL("task.", version ? "__kmpc_taskloop_5" : "__kmpc_taskloop", LOCATION_AND_GTID, task, 1,
             &task->lower, &task->upper, (int64_t)1, 1, 0, (uint64_t)0, NULL, NULL);
    }
    CALL("depend_wait.", "__kmpc_omp_wait_deps", LOCATION_AND_GTID, 1, &in, 0, NULL);
    CALL("depend_wait.", "__kmpc_omp_taskwait_deps_51", LOCATION_AND_GTID, 1, &in, 0, NULL, 0);
    void *interop = NULL;
    CALL("task.", "__tgt_interop_init", LOCATION_AND_GTID, &interop, 1, 0, 1, &in, 1);
    CALL("task.", "__tgt_interop_use", LOCATION_AND_GTID, &interop, 0, 1, &in, 1);
    CALL("task.", "__tgt_interop_destroy", LOCATION_AND_GTID, &interop, 0, 1, &in, 1);
    CALL("taskwait<", "__kmpc_omp_taskwait", LOCATION_AND_GTID);
    CALL("taskgroup>", "__kmpc_end_taskgroup", LOCATION_AND_GTID);
    CALL("taskgroup<", "__kmpc_taskred_modifier_init", LOCATION_AND_GTID, 0, 0, &location);
    CALL("taskgroup>", "__kmpc_task_reduction_modifier_fini", LOCATION_AND_GTID, 0);
}

#define CALL_DISTRIBUTED_LOOP(type, width)                                                         \
    do {                                                                                           \
        int32_t is_last;                                                                           \
        type lower = 0, upper, stride, one = 1;                                                    \
        CALL("dynamic<", "__kmpc_dist_dispatch_init_" width, LOCATION_AND_GTID, DYNAMIC, &is_last, \
             lower, lower, one, one);                                                              \
        while ((int32_t)CALL_UNCHECKED("__kmpc_dispatch_next_" width, LOCATION_AND_GTID, &is_last, \
                                       &lower, &upper, &stride))                                   \
            continue;                                                                              \
    } while (0)

static void call_intel_constructs(void)
{
    CALL_DISTRIBUTED_LOOP(int32_t, "4");
    CALL_DISTRIBUTED_LOOP(uint32_t, "4u");
    CALL_DISTRIBUTED_LOOP(int64_t, "8");
    CALL_DISTRIBUTED_LOOP(uint64_t, "8u");
    CALL("explicit_barrier<", "__kmpc_barrier_master", LOCATION_AND_GTID);
    CALL("explicit_barrier<", "__kmpc_end_barrier_master", LOCATION_AND_GTID);
    CALL("explicit_barrier<", "__kmpc_barrier_master_nowait", LOCATION_AND_GTID);
    CALL("runtime_barrier<", "__kmpc_copyprivate_light", LOCATION_AND_GTID, &location);
    CALL("scope<", "__kmpc_scope", LOCATION_AND_GTID, NULL);
    CALL("scope>", "__kmpc_end_scope", LOCATION_AND_GTID, NULL);
    CALL_UNCHECKED("__kmpc_sections_init", LOCATION_AND_GTID);
    CALL("sections<", "__kmpc_next_section", LOCATION_AND_GTID, 1);
    CALL("sections>", "__kmpc_next_section", LOCATION_AND_GTID, 1);
    CALL("taskgroup<", "__kmpc_task_reduction_modifier_init", LOCATION_AND_GTID, 0, 0, &location);
    struct task *task = allocate_task();
    CALL("task.", "__kmpc_omp_task_parts", LOCATION_AND_GTID, task);
    CALL_UNCHECKED("__kmpc_task_reduction_modifier_fini", LOCATION_AND_GTID, 0);
}

static void call_intel_locks(const char *type)
{
    void *lock;
    CALL("init.", format_name("__kmpc_init_%s_with_hint", type), LOCATION_AND_GTID, &lock,
         (uintptr_t)0);
    CALL("destroy.", format_name("__kmpc_destroy_%s", type), LOCATION_AND_GTID, &lock);
    CALL("init.", format_name("__kmpc_init_%s", type), LOCATION_AND_GTID, &lock);
    CALL("held<", format_name("__kmpc_set_%s", type), LOCATION_AND_GTID, &lock);
    CALL("held>", format_name("__kmpc_unset_%s", type), LOCATION_AND_GTID, &lock);
    CALL("held<", format_name("__kmpc_test_%s", type), LOCATION_AND_GTID, &lock);
    CALL_UNCHECKED(format_name("__kmpc_unset_%s", type), LOCATION_AND_GTID, &lock);
    CALL_UNCHECKED(format_name("__kmpc_destroy_%s", type), LOCATION_AND_GTID, &lock);
}

void call_kmpc(void)
{
    call_intel_constructs();
    call_intel_locks("lock");
    call_intel_locks("nest_lock");
    call_regions();
    call_loops();
    call_ordered();
    call_synchronization();
    call_tasks();
}

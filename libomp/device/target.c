/* A region maps its items, launches its kernel and enqueues the download of its block, all with the
 * device's lock held. It waits once, and then unmaps.
 *
 * GCC's device library keeps the team count and the thread count in global variables, so two OpenMP
 * kernels may overlap only if they have the same dimensions. `kmp_queue.kernel_key` records those
 * of a kernel that may be running, and a launch is ordered after every kernel with another key. A
 * kernel with EXCLUSIVE_KEY overlaps no other, so all such kernels share one area for stacks. */
#include "device/target.h"

#include "base/heap.h"
#include "device/completion.h"
#include "device/device.h"
#include "device/events.h"
#include "device/map.h"
#include "device/pool.h"
#include "device/queue.h"
#include "lifecycle/lifecycle.h"

#include <stdlib.h>
#include <string.h>

constexpr uint64_t EXCLUSIVE_KEY = UINT64_MAX;
/* Bounds the memory of overlapping kernels: 64 teams of the default size. */
constexpr size_t MAX_OWN_STACK_SIZE = (size_t)64 << 20;

static thread_local struct kmp_target *data_regions[2];

struct kmp_target *kmp_target_create(struct kmp_device *device, enum kmp_target_action action,
                                     size_t map_count, struct kmp_call_site site)
{
    struct kmp_target *target =
        kmp_heap_reallocate(nullptr, 1, sizeof *target + map_count * sizeof(struct kmp_map));
    *target = (struct kmp_target){.device = device,
                                  .action = action,
                                  .site = site,
                                  .map_count = map_count,
                                  .maps = (struct kmp_map *)(target + 1)};
    return target;
}

static void free_target(struct kmp_target *target)
{
    free(target->captured);
    free(target);
}

static char *get_shared_stacks(struct kmp_device *device, size_t size)
{
    if (device->shared_stacks && device->shared_stacks->size < size)
        kmp_storage_trim(device);
    if (!device->shared_stacks)
        device->shared_stacks = kmp_storage_allocate(device, size, "a kernel's stacks");
    return device->shared_stacks->address;
}

static void launch_openmp(struct kmp_target *target, char *arguments)
{
    struct kmp_device *device = target->device;
    struct kmp_gpu_grid grid = target->grid;
    if (grid.team_count == 0)
        grid.team_count = atomic_load_explicit(&device->num_teams, memory_order_relaxed);
    if (grid.thread_count == 0)
        grid.thread_count = atomic_load_explicit(&device->teams_thread_limit, memory_order_relaxed);
    size_t stack_size = kmp_gpu_plan_openmp(target->function, &grid);
    /* Otherwise the kernel computes its own team count. */
    bool has_known_teams =
        target->grid.team_count == 0 || target->grid.team_count == grid.team_count;
    struct kmp_storage *stacks = has_known_teams && stack_size <= MAX_OWN_STACK_SIZE
                                     ? kmp_storage_try_allocate(device, stack_size)
                                     : nullptr;
    uint64_t key =
        stacks ? (uint64_t)grid.team_count << 32 | (uint64_t)grid.thread_count : EXCLUSIVE_KEY;
    char *stack_address = stacks ? stacks->address : get_shared_stacks(device, stack_size);
    for (const struct kmp_queue *other = device->queues; other; other = other->next)
        if (other->kernel_key && (other->kernel_key != key || key == EXCLUSIVE_KEY))
            kmp_queue_order_after(device, target->queue, other);
    kmp_gpu_launch(target->queue->stream, target->function, grid, arguments, stack_address);
    target->queue->kernel_key = key;
    target->queue->is_busy = true;
    kmp_queue_release_storage(target, stacks);
}

static void report_phase(const struct kmp_target *target, enum kmp_region_phase phase, bool is_end)
{
    if (!target->observer)
        return;
    /* A callback may wait for the queue. */
    if (target->queue) {
        kmp_lock_release(&target->queue->lock);
        kmp_lock_release(&target->device->lock);
    }
    target->observer->report(target->observer, target, phase, is_end);
    if (target->queue) {
        kmp_lock_acquire(&target->queue->lock);
        kmp_lock_acquire(&target->device->lock);
    }
}

static void launch_openacc(struct kmp_target *target, char *arguments)
{
    kmp_gpu_plan_openacc(target->function, &target->grid, target->default_grid);
    report_phase(target, KMP_PHASE_LAUNCH, false);
    kmp_gpu_launch(target->queue->stream, target->function, target->grid, arguments, nullptr);
    target->queue->is_busy = true;
    report_phase(target, KMP_PHASE_LAUNCH, true);
}

static void start_region(struct kmp_target *target)
{
    report_phase(target, KMP_PHASE_MAP, false);
    char *arguments = kmp_map_enter(target);
    report_phase(target, KMP_PHASE_MAP, true);
    KMP_IF_TOOL(kmp_device_on_maps(target);
                kmp_device_on_submit(target, ompt_scope_begin, target->grid.team_count));
    if (target->is_openacc)
        launch_openacc(target, arguments);
    else
        launch_openmp(target, arguments);
    kmp_queue_fetch_block(target);
}

void kmp_target_finish_region(struct kmp_target *target)
{
    KMP_IF_TOOL(kmp_device_on_submit(target, ompt_scope_end, target->grid.team_count));
    report_phase(target, KMP_PHASE_UNMAP, false);
    kmp_map_exit(target);
    kmp_queue_release(target);
    report_phase(target, KMP_PHASE_UNMAP, true);
    KMP_IF_TOOL(kmp_device_on_target(target, ompt_scope_end));
    struct kmp_task *task = target->detached_task;
    free_target(target);
    if (task)
        kmp_task_fulfill_event(task);
}

static void run_region(struct kmp_target *target)
{
    start_region(target);
    if (target->detached_task && kmp_completion_try_add(target))
        return;
    if (!target->queue->is_async || target->block.fetched_end || kmp_ompt_is_enabled())
        kmp_queue_wait_unlocked(target);
    kmp_target_finish_region(target);
}

static void execute_target(struct kmp_target *target)
{
    KMP_IF_TOOL(kmp_device_on_target(target, ompt_scope_begin));
    kmp_queue_acquire(target);
    if (target->action == KMP_TARGET_REGION) {
        run_region(target);
        return;
    }
    if (target->action == KMP_TARGET_UPDATE) {
        kmp_map_update(target);
    } else if (target->action == KMP_TARGET_END_DATA || target->action == KMP_TARGET_EXIT_DATA) {
        kmp_map_exit(target);
    } else {
        (void)kmp_map_enter(target);
        KMP_IF_TOOL(kmp_device_on_maps(target));
        target->block.mirror = nullptr;
    }
    kmp_queue_release(target);
    KMP_IF_TOOL(kmp_device_on_target(target, ompt_scope_end));
    if (target->action != KMP_TARGET_BEGIN_DATA) {
        free_target(target);
        return;
    }
    target->next = data_regions[target->is_openacc];
    data_regions[target->is_openacc] = target;
}

void kmp_target_run(struct kmp_target *target)
{
    KMP_IF_TOOL(kmp_device_on_encounter(target));
    execute_target(target);
}

/* A deferred region uses the values that its private items had when it was encountered. */
static void capture_private_items(struct kmp_target *target)
{
    struct kmp_map *end = target->maps + target->map_count;
    size_t size = 0;
    for (const struct kmp_map *map = target->maps; map < end; map++)
        size += map->kind == KMP_MAP_PRIVATE && map->host ? map->size : 0;
    char *cursor = target->captured = size ? kmp_heap_reallocate(nullptr, 1, size) : nullptr;
    for (struct kmp_map *map = target->maps; cursor && map < end; map++)
        if (map->kind == KMP_MAP_PRIVATE && map->host) {
            map->host = memcpy(cursor, map->host, map->size);
            cursor += map->size;
        }
}

/* The compiler maps pointers and descriptors from its own temporaries, which do not outlive the
 * call. */
static bool can_defer(const struct kmp_target *target)
{
    for (size_t i = 0; i < target->map_count; i++)
        if (target->maps[i].kind == KMP_MAP_POINTER || target->maps[i].kind == KMP_MAP_DESCRIPTOR)
            return false;
    return !(kmp_task_get_current(kmp_get_self())->flags & KMP_TASK_FINAL);
}

static void run_target_task(void *data)
{
    execute_target(*(struct kmp_target **)data);
}

void kmp_target_submit(struct kmp_target *target, const struct kmp_deps *deps)
{
    bool is_region = target->action == KMP_TARGET_REGION;
    bool is_deferred = target->nowait && (is_region || deps) && can_defer(target);
    if (!deps && !is_deferred && !(is_region && kmp_ompt_is_enabled())) {
        kmp_target_run(target);
        return;
    }
    KMP_IF_TOOL(kmp_device_on_encounter(target));
    capture_private_items(target);
    struct kmp_thread *self = kmp_get_self();
    struct kmp_call_site site = target->site;
    struct kmp_task *task = kmp_device_create_target_task(
        self, run_target_task, site.address, sizeof(void *), alignof(void *), is_deferred);
    *(struct kmp_target **)task->data = target;
    /* The body frees `target`, so it must run even if the task is cancelled. */
    task->flags |= KMP_TASK_HAS_DESTRUCTORS;
    if (is_deferred && is_region && !kmp_ompt_is_enabled()) {
        kmp_task_make_detachable(self, task);
        /* The body only launches the kernel, which should not wait for a scheduling point. */
        task->flags |= KMP_TASK_RUN_INLINE_IF_READY;
        target->detached_task = task;
    }
    kmp_task_submit(self, task, deps, &kmp_internal_task_policy, site);
}

bool kmp_target_is_in_data_region(bool is_openacc)
{
    return data_regions[is_openacc] != nullptr;
}

/* With no enclosing region on a GPU, the end finds an empty list. */
void kmp_target_begin_host_data(bool is_openacc)
{
    if (!kmp_device_find(0) || !data_regions[is_openacc])
        return;
    struct kmp_target *target =
        kmp_target_create(nullptr, KMP_TARGET_BEGIN_DATA, 0, KMP_NO_CALL_SITE);
    target->next = data_regions[is_openacc];
    data_regions[is_openacc] = target;
}

void kmp_target_end_data(bool is_openacc, struct kmp_call_site site)
{
    struct kmp_target *target = kmp_device_find(0) ? data_regions[is_openacc] : nullptr;
    if (!target)
        return;
    data_regions[is_openacc] = target->next;
    if (!target->device) {
        free_target(target);
        return;
    }
    target->device = kmp_device_open(target->device->number);
    target->action = KMP_TARGET_END_DATA;
    target->site = site;
    target->tool = (typeof(target->tool)){};
    kmp_target_run(target);
}

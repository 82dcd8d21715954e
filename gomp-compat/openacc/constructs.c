/* The calls that GCC emits for OpenACC directives. Launch dimensions and wait lists have no effect
 * on the host. */
#include "acc.h"

#include "api/entry.h"
#include "base/message.h"
#include "device/async.h"
#include "device/image.h"
#include "device/memory.h"
#include "settings/settings.h"

#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, const unsigned short *kinds
#define MAPS ((struct gomp_maps){count, addresses, sizes, kinds, false})

/* The bits of a false `if` clause and of a `self` clause. GCC inverts the flags. */
constexpr int HOST_FLAGS = 3;

struct construct {
    struct kmp_region_observer observer;
    struct kmp_device *device; /* nullptr on the host */
    struct gomp_acc_event_pair events, phase_events;
};

static struct construct begin_construct(const char *entry_name, int flags,
                                        enum gomp_acc_event event, enum gomp_acc_construct kind,
                                        int queue)
{
    struct kmp_device *device = gomp_acc_activate_device();
    if (~flags & HOST_FLAGS)
        device = nullptr;
    gomp_acc_log_debug("tutti: %s on the %s\n", entry_name, device ? "GPU" : "host");
    struct construct construct = {
        .device = device,
        .events = {.start = event,
                   .construct = kind,
                   .device_type = device ? GOMP_ACC_NVIDIA : GOMP_ACC_HOST,
                   .device_num = device ? device->number : 0,
                   .queue = queue}};
    gomp_acc_report_start(&construct.events);
    return construct;
}

static void end_construct(struct construct *construct)
{
    construct->events.uses_cuda = construct->device != nullptr;
    gomp_acc_report_end(&construct->events);
}

/* GCC passes acc_async_noval for a wait clause without a list. */
static void wait_for_queues(int waiter, int count, va_list *queues)
{
    (void)gomp_acc_check_queue(waiter);
    for (int i = 0; i < count; i++) {
        int queue = gomp_acc_check_queue(va_arg(*queues, int));
        gomp_acc_wait_for_queue(queue == KMP_DEFAULT_QUEUE ? KMP_ALL_QUEUES : queue, waiter);
    }
}

/* Each argument is a tag with a code and an operand, followed by the values that it announces. */
static void decode_launch(struct kmp_target *target, va_list *arguments)
{
    enum : unsigned { DIMENSIONS = 1, ASYNC, WAIT };
    constexpr unsigned CODE_SHIFT = 28;
    constexpr unsigned OPERAND_MASK = 0xffff;
    int32_t *sizes[] = {&target->grid.team_count, &target->grid.thread_count,
                        &target->grid.lane_count};
    for (unsigned tag; (tag = va_arg(*arguments, unsigned));) {
        unsigned operand = tag & OPERAND_MASK, code = tag & ~OPERAND_MASK;
        if (code == DIMENSIONS << CODE_SHIFT) {
            for (size_t i = 0; i < KMP_ARRAY_LENGTH(sizes); i++)
                *sizes[i] = operand >> i & 1 ? va_arg(*arguments, int) : 0;
        } else if (code == ASYNC << CODE_SHIFT) {
            target->queue_number = gomp_acc_check_queue(
                operand == OPERAND_MASK ? va_arg(*arguments, int) : (int)operand);
        } else if (code == WAIT << CODE_SHIFT) {
            wait_for_queues(target->queue_number, (int)operand, arguments);
        } else {
            kmp_log_fatal("the OpenACC launch argument 0x%x is not implemented", tag);
        }
    }
}

static void report_phase(struct kmp_region_observer *observer, const struct kmp_target *target,
                         enum kmp_region_phase phase, bool is_end)
{
    static constexpr enum gomp_acc_event EVENTS[] = {[KMP_PHASE_MAP] = GOMP_ACC_ENTER_START,
                                                     [KMP_PHASE_LAUNCH] = GOMP_ACC_LAUNCH_START,
                                                     [KMP_PHASE_UNMAP] = GOMP_ACC_EXIT_START};
    struct construct *construct = (struct construct *)observer;
    struct gomp_acc_event_pair *events = &construct->phase_events;
    if (is_end) {
        events->uses_cuda = true;
        gomp_acc_report_end(events);
        return;
    }
    if (phase == KMP_PHASE_LAUNCH)
        gomp_acc_log_debug(
            "tutti: nvptx_exec: kernel %s: launch gangs=%d, workers=%d, vectors=%d\n",
            kmp_gpu_get_function_name(target->function), target->grid.team_count,
            target->grid.thread_count, target->grid.lane_count);
    *events = construct->events;
    events->start = EVENTS[phase];
    events->is_implicit = true;
    events->uses_cuda = phase != KMP_PHASE_MAP;
    events->launch = phase == KMP_PHASE_LAUNCH ? target : nullptr;
    events->tool_info = nullptr;
    gomp_acc_report_start(events);
}

static void run_on_gpu(struct construct *construct, kmp_body_fn *body, const struct gomp_maps *maps,
                       va_list *arguments, struct kmp_call_site site)
{
    struct kmp_target *target =
        gomp_acc_create_target(construct->device, KMP_TARGET_REGION, maps, KMP_SYNC_QUEUE, site);
    target->function = kmp_image_find_kernel(construct->device, body);
    if (!target->function)
        kmp_log_fatal("target function wasn't mapped: no image has a kernel for the region at %p; "
                      "ACC_DEVICE_TYPE=host runs it on the host",
                      KMP_CODE_ADDRESS(body));
    decode_launch(target, arguments);
    target->default_grid.team_count = gomp_acc_get_default_dimension(0);
    target->default_grid.thread_count = gomp_acc_get_default_dimension(1);
    construct->events.queue = target->queue_number;
    construct->observer.report = report_phase;
    if (gomp_acc_has_listeners() || kmp_settings.debug)
        target->observer = &construct->observer;
    kmp_target_run(target);
}

KMP_ENTRY(void, GOACC_parallel_keyed, (int flags, kmp_body_fn *body, MAP_PARAMETERS, ...))
{
    struct construct construct =
        begin_construct(__func__, flags, GOMP_ACC_COMPUTE_START, GOMP_ACC_PARALLEL, KMP_SYNC_QUEUE);
    va_list arguments;
    va_start(arguments, kinds);
    if (construct.device)
        run_on_gpu(&construct, body, &MAPS, &arguments, KMP_CALL_SITE());
    else
        body(addresses);
    va_end(arguments);
    end_construct(&construct);
}

/* GCC 5's images are not implemented. */
KMP_ENTRY(void, GOACC_parallel,
          (int /* flags */, kmp_body_fn *body, size_t /* count */, void **addresses, ...))
{
    struct construct construct = begin_construct(__func__, ~HOST_FLAGS, GOMP_ACC_COMPUTE_START,
                                                 GOMP_ACC_PARALLEL, KMP_SYNC_QUEUE);
    body(addresses);
    end_construct(&construct);
}

KMP_ENTRY(void, GOACC_data_start, (int flags, MAP_PARAMETERS))
{
    enum gomp_map_kind kind = count ? gomp_get_map_kind(&MAPS, 0) : GOMP_MAP_ALLOC;
    bool is_host_data = kind == GOMP_MAP_USE_DEVICE || kind == GOMP_MAP_USE_DEVICE_IF_PRESENT;
    struct construct construct =
        begin_construct(__func__, flags, GOMP_ACC_ENTER_START,
                        is_host_data ? GOMP_ACC_HOST_DATA : GOMP_ACC_DATA, KMP_SYNC_QUEUE);
    if (construct.device)
        gomp_begin_data(gomp_acc_create_target(construct.device, KMP_TARGET_BEGIN_DATA, &MAPS,
                                               KMP_SYNC_QUEUE, KMP_CALL_SITE()),
                        &MAPS);
    else
        kmp_target_begin_host_data(true);
    end_construct(&construct);
}

KMP_ENTRY(void, GOACC_data_end, (void))
{
    struct construct construct =
        begin_construct(__func__, ~0, GOMP_ACC_EXIT_START, GOMP_ACC_DATA, KMP_SYNC_QUEUE);
    kmp_target_end_data(true, KMP_CALL_SITE());
    end_construct(&construct);
}

static bool has_exit_item(const struct gomp_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++) {
        unsigned kind = gomp_get_map_kind(maps, i) & ~(unsigned)GOMP_MAP_FORCE;
        if (kind == GOMP_MAP_FROM || kind == GOMP_MAP_DELETE || kind == GOMP_MAP_RELEASE ||
            kind == GOMP_MAP_DETACH)
            return true;
    }
    return false;
}

static void move_data(const char *entry_name, int flags, enum kmp_target_action action,
                      const struct gomp_maps *maps, int queue, int wait_count, va_list *queues,
                      struct kmp_call_site site)
{
    static const struct {
        enum gomp_acc_event event;
        enum gomp_acc_construct kind;
    } DIRECTIVES[] = {[KMP_TARGET_ENTER_DATA] = {GOMP_ACC_ENTER_START, GOMP_ACC_ENTER_DATA},
                      [KMP_TARGET_EXIT_DATA] = {GOMP_ACC_EXIT_START, GOMP_ACC_EXIT_DATA},
                      [KMP_TARGET_UPDATE] = {GOMP_ACC_UPDATE_START, GOMP_ACC_UPDATE}};
    struct construct construct = begin_construct(entry_name, flags, DIRECTIVES[action].event,
                                                 DIRECTIVES[action].kind, queue);
    if (construct.device) {
        wait_for_queues(queue, wait_count, queues);
        kmp_target_run(gomp_acc_create_target(construct.device, action, maps, queue, site));
    }
    end_construct(&construct);
}

#define DATA_ENTRY(name, action)                                                                   \
    KMP_ENTRY(void, name, (int flags, MAP_PARAMETERS, int queue, int wait_count, ...))             \
    {                                                                                              \
        va_list queues;                                                                            \
        va_start(queues, wait_count);                                                              \
        move_data(#name, flags, action, &MAPS, queue, wait_count, &queues, KMP_CALL_SITE());       \
        va_end(queues);                                                                            \
    }

DATA_ENTRY(GOACC_enter_data, KMP_TARGET_ENTER_DATA)
DATA_ENTRY(GOACC_exit_data, KMP_TARGET_EXIT_DATA)
DATA_ENTRY(GOACC_enter_exit_data,
           has_exit_item(&MAPS) ? KMP_TARGET_EXIT_DATA : KMP_TARGET_ENTER_DATA)
DATA_ENTRY(GOACC_update, KMP_TARGET_UPDATE)

static void declare_item(struct kmp_device *device, const struct gomp_maps *item,
                         struct kmp_call_site site)
{
    enum gomp_map_kind kind = gomp_get_map_kind(item, 0);
    if (kind == GOMP_MAP_POINTER || kind == GOMP_MAP_DESCRIPTOR ||
        kind == GOMP_MAP_DEVICE_POINTER || !*item->sizes)
        return;
    bool is_present = kmp_device_translate(device, *item->addresses, *item->sizes);
    if (kind == GOMP_MAP_PRESENT && !is_present)
        kmp_log_fatal("[%p,%zu] is not mapped", *item->addresses, *item->sizes);
    if (kind != GOMP_MAP_PRESENT && (kind != GOMP_MAP_ALLOC || !is_present))
        kmp_target_run(gomp_acc_create_target(
            device, has_exit_item(item) ? KMP_TARGET_EXIT_DATA : KMP_TARGET_ENTER_DATA, item,
            KMP_SYNC_QUEUE, site));
}

KMP_ENTRY(void, GOACC_declare, (int flags, MAP_PARAMETERS))
{
    struct construct construct = begin_construct(
        __func__, flags, has_exit_item(&MAPS) ? GOMP_ACC_EXIT_START : GOMP_ACC_ENTER_START,
        GOMP_ACC_DECLARE, KMP_SYNC_QUEUE);
    for (size_t i = 0; construct.device && i < count; i++)
        declare_item(construct.device,
                     &(struct gomp_maps){1, addresses + i, sizes + i, kinds + i, false},
                     KMP_CALL_SITE());
    end_construct(&construct);
}

KMP_ENTRY(void, GOACC_wait, (int queue, int count, ...))
{
    (void)gomp_acc_activate_device();
    va_list queues;
    va_start(queues, count);
    wait_for_queues(queue, count, &queues);
    va_end(queues);
    if (count == 0)
        gomp_acc_wait_for_queue(KMP_ALL_QUEUES, queue);
}

/* On the host, a compute construct runs as one gang of one worker. */
KMP_ENTRY(int, GOACC_get_num_threads, (void))
{
    return 1;
}

KMP_ENTRY(int, GOACC_get_thread_num, (void))
{
    return 0;
}

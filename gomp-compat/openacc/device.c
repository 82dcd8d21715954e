/* Selection, initialization and shutdown of the OpenACC device. Each thread has a current device. A
 * thread without one takes the device that any thread selected last. No state here publishes data,
 * so all atomic accesses are relaxed. */
#include "acc.h"

#include "base/message.h"
#include "device/async.h"
#include "device/device.h"
#include "device/image.h"
#include "device/memory.h"
#include "lifecycle/lifecycle.h"
#include "ompt/devices.h"
#include "settings/scan.h"
#include "settings/settings.h"

#include <stdio.h>

enum property : int {
    PROPERTY_MEMORY = 1,
    PROPERTY_FREE_MEMORY,
    PROPERTY_NAME = 0x10001,
    PROPERTY_VENDOR,
    PROPERTY_DRIVER
};

/* `type` is GOMP_ACC_HOST, GOMP_ACC_NVIDIA, or GOMP_ACC_NONE for no selection. */
struct selection {
    int type, number;
};

static _Atomic int last_type;
static _Atomic int last_number = -1; /* of acc_set_device_num; -1 selects ACC_DEVICE_NUM */
/* For the host, and then for each GPU. */
static _Atomic bool is_active[1 + KMP_MAX_DEVICES];
static thread_local struct selection current;
/* Set during initialization and shutdown callbacks, in which acc_get_device_type returns
 * acc_device_none. */
static thread_local bool in_device_callback;

static _Atomic bool *get_active_flag(struct selection selection)
{
    return &is_active[selection.type == GOMP_ACC_HOST ? 0 : 1 + selection.number];
}

static bool is_selection_active(struct selection selection)
{
    return selection.type && atomic_load_explicit(get_active_flag(selection), memory_order_relaxed);
}

static bool exchange_active(struct selection selection, bool value)
{
    return atomic_exchange_explicit(get_active_flag(selection), value, memory_order_relaxed);
}

static bool is_configured_type(const char *name)
{
    const char *cursor = kmp_settings.acc_device_type;
    return cursor && kmp_scan_word(&cursor, name) && kmp_scan_end(cursor);
}

/* Returns the type of existing devices that `type` stands for, or GOMP_ACC_NONE. A program without
 * an image gets a GPU only if it asks for one by `is_request` or ACC_DEVICE_TYPE. */
static int find_type(int type, bool is_request)
{
    (void)kmp_get_self();
    if (type < GOMP_ACC_NONE || type > GOMP_ACC_RADEON)
        kmp_log_fatal("unknown device type %d", type);
    if (type == GOMP_ACC_DEFAULT && !kmp_settings.acc_device_type)
        return kmp_device_get_count() > 0 ? GOMP_ACC_NVIDIA : GOMP_ACC_HOST;
    if (type == GOMP_ACC_HOST || (type == GOMP_ACC_DEFAULT && is_configured_type("host")))
        return GOMP_ACC_HOST;
    if (type == GOMP_ACC_DEFAULT ? !is_configured_type("nvidia")
                                 : type != GOMP_ACC_NVIDIA && type != GOMP_ACC_NOT_HOST)
        return GOMP_ACC_NONE;
    int count = is_request || is_configured_type("nvidia") ? kmp_device_request_count()
                                                           : kmp_device_get_count();
    return count > 0 ? GOMP_ACC_NVIDIA : GOMP_ACC_NONE;
}

static int require_type(int type)
{
    int found = find_type(type, true);
    if (found)
        return found;
    if (type == GOMP_ACC_DEFAULT)
        kmp_log_fatal("device type %s not supported: ACC_DEVICE_TYPE can be host, or nvidia if "
                      "such a GPU is usable",
                      kmp_settings.acc_device_type);
    if (type == GOMP_ACC_NVIDIA || type == GOMP_ACC_RADEON)
        kmp_log_fatal("device type %s not supported: no such GPU is usable",
                      type == GOMP_ACC_NVIDIA ? "nvidia" : "radeon");
    if (type == GOMP_ACC_NOT_HOST || type == GOMP_ACC_NONE)
        kmp_log_fatal("no device found: no GPU is usable");
    kmp_log_fatal("unknown device type %d", type);
}

static int count_devices(int existing_type)
{
    return existing_type == GOMP_ACC_NVIDIA ? kmp_device_get_count()
                                            : existing_type == GOMP_ACC_HOST;
}

static int get_default_number(void)
{
    int number = atomic_load_explicit(&last_number, memory_order_relaxed);
    return number < 0 ? kmp_settings.acc_device_num : number;
}

/* A negative `number` selects the default device. */
static struct selection require_device(int number, int type)
{
    type = require_type(type);
    number = number < 0 ? get_default_number() : number;
    if (number >= count_devices(type))
        kmp_log_fatal("device %d out of range: the type %s has %d", number,
                      type == GOMP_ACC_HOST ? "host" : "nvidia", count_devices(type));
    return (struct selection){type, number};
}

/* ACC_DEVICE_TYPE applies only while no device is selected. */
static int get_current_type(void)
{
    int type = is_selection_active(current)
                   ? current.type
                   : atomic_load_explicit(&last_type, memory_order_relaxed);
    return type ? type : GOMP_ACC_DEFAULT;
}

static struct kmp_device *open_device(struct selection selection)
{
    return selection.type == GOMP_ACC_NVIDIA ? kmp_device_open(selection.number) : nullptr;
}

/* Returns whether the device was already active. */
static bool make_current(struct selection selection)
{
    current = selection;
    atomic_store_explicit(&last_type, selection.type, memory_order_relaxed);
    (void)open_device(selection);
    return exchange_active(selection, true);
}

static void report_device_events(enum gomp_acc_event event, int type, bool is_implicit)
{
    struct gomp_acc_event_pair pair = {.start = event,
                                       .construct =
                                           is_implicit ? GOMP_ACC_PARALLEL : GOMP_ACC_RUNTIME_API,
                                       .device_type = type,
                                       .device_num = get_default_number(),
                                       .queue = KMP_SYNC_QUEUE,
                                       .is_implicit = is_implicit};
    in_device_callback = true;
    gomp_acc_report_start(&pair);
    gomp_acc_report_end(&pair);
    in_device_callback = false;
}

struct kmp_device *gomp_acc_activate_device(void)
{
    if (kmp_unlikely(!is_selection_active(current))) {
        gomp_acc_load_tools();
        if (!make_current(require_device(-1, get_current_type())))
            report_device_events(GOMP_ACC_INIT_START, GOMP_ACC_DEFAULT, true);
    }
    return open_device(current);
}

struct kmp_device *gomp_acc_find_active_gpu(void)
{
    bool is_selected = get_current_type() == GOMP_ACC_NVIDIA;
    return is_selected ? gomp_acc_activate_device() : nullptr;
}

struct kmp_device *gomp_acc_find_current_gpu(void)
{
    return is_selection_active(current) ? open_device(current) : nullptr;
}

void gomp_acc_init_device(int type)
{
    gomp_acc_load_tools();
    if (make_current(require_device(-1, type)))
        kmp_log_fatal("device already active");
    report_device_events(GOMP_ACC_INIT_START, type, false);
}

void gomp_acc_shut_down_device(int type)
{
    struct selection selection = {require_type(type), 0};
    bool was_active = false;
    if (kmp_target_is_in_data_region(true))
        kmp_log_fatal("shutdown in 'acc data' region");
    for (; selection.number < count_devices(selection.type); selection.number++) {
        if (!exchange_active(selection, false))
            continue;
        was_active = true;
        if (selection.type == GOMP_ACC_NVIDIA)
            kmp_image_unload_all(open_device(selection));
    }
    if (!was_active)
        kmp_log_fatal("no device initialized");
    atomic_store_explicit(&last_type, GOMP_ACC_NONE, memory_order_relaxed);
    report_device_events(GOMP_ACC_SHUTDOWN_START, type, false);
}

void gomp_acc_select_device(int device_num, int type)
{
    gomp_acc_load_tools();
    (void)make_current(
        require_device(device_num, type == GOMP_ACC_NONE ? get_current_type() : type));
    if (device_num >= 0)
        atomic_store_explicit(&last_number, device_num, memory_order_relaxed);
}

int gomp_acc_get_device_count(int type)
{
    return count_devices(find_type(type, false));
}

int gomp_acc_get_device_type(void)
{
    int type = require_type(get_current_type());
    return in_device_callback ? GOMP_ACC_NONE : type;
}

int gomp_acc_get_device_num(int type)
{
    bool is_current = require_type(type) == current.type && is_selection_active(current);
    return is_current ? current.number : get_default_number();
}

/* Returns nullptr for the host. Does not open a GPU that is named by its number. */
static struct kmp_device *find_queried_device(int device_num, int type)
{
    if (type == GOMP_ACC_CURRENT || require_type(type) == GOMP_ACC_HOST) {
        struct kmp_device *device = gomp_acc_activate_device();
        if (type == GOMP_ACC_CURRENT)
            return device;
    }
    struct selection selection = require_device(device_num, type);
    return selection.type == GOMP_ACC_NVIDIA ? kmp_device_find(selection.number) : nullptr;
}

size_t gomp_acc_get_property(int device_num, int type, int property)
{
    struct kmp_device *device = find_queried_device(device_num, type);
    if (device && property == PROPERTY_FREE_MEMORY)
        return kmp_device_release_cache(kmp_device_open(device->number));
    return device && property == PROPERTY_MEMORY ? device->properties.memory_size : 0;
}

const char *gomp_acc_get_property_string(int device_num, int type, int property)
{
    struct kmp_device *device = find_queried_device(device_num, type);
    /* libgomp reports these strings, and programs compare with them. */
    switch (property) {
    case PROPERTY_NAME:
        return device ? device->properties.name : "GOMP";
    case PROPERTY_VENDOR:
        return device ? "Nvidia" : "GNU";
    case PROPERTY_DRIVER:
        return device ? device->properties.driver : "1.0";
    default:
        return nullptr;
    }
}

/* The value is gangs:workers:vector, and each field is optional. */
int32_t gomp_acc_get_default_dimension(unsigned dimension)
{
    (void)kmp_get_self();
    const char *cursor = kmp_settings.openacc_dim ? kmp_settings.openacc_dim : "";
    for (unsigned i = 0;; i++) {
        int64_t size = 0;
        (void)kmp_scan_integer(&cursor, 1, INT32_MAX, &size);
        if (i == dimension)
            return (int)size;
        if (!kmp_scan_char(&cursor, ':'))
            return 0;
    }
}

int gomp_acc_check_queue(int queue)
{
    if (queue < KMP_SYNC_QUEUE)
        kmp_log_fatal("invalid async-argument: %d", queue);
    return queue;
}

void gomp_acc_wait_for_queue(int queue, int waiter)
{
    struct kmp_device *device = gomp_acc_find_active_gpu();
    if (device)
        kmp_async_wait(device, queue, waiter);
}

bool gomp_acc_is_queue_idle(int queue)
{
    struct kmp_device *device = gomp_acc_find_active_gpu();
    return !device || kmp_async_is_idle(device, queue);
}

struct kmp_target *gomp_acc_create_target(struct kmp_device *device, enum kmp_target_action action,
                                          const struct gomp_maps *maps, int queue,
                                          struct kmp_call_site site)
{
    struct kmp_target *target = gomp_create_target(device, action, maps, site);
    target->is_openacc = true;
    target->queue_number = gomp_acc_check_queue(queue);
    return target;
}

void gomp_acc_print_debug(const char *format, va_list arguments)
{
    (void)kmp_get_self();
    if (kmp_unlikely(kmp_settings.debug))
        (void)vfprintf(stderr, format, arguments);
}

void gomp_acc_log_debug(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    gomp_acc_print_debug(format, arguments);
    va_end(arguments);
}

#include "device/device.h"

#include "base/heap.h"
#include "base/message.h"
#include "device/failure.h"
#include "device/image.h"
#include "lifecycle/lifecycle.h"
#include "ompt/devices.h"
#include "settings/device_selector.h"

#include <errno.h>
#include <stdlib.h>

static_assert(KMP_MAX_SELECTABLE_DEVICES <= KMP_MAX_DEVICES);

struct device_list {
    int count;
    int default_number; /* the result of a selector in OMP_DEFAULT_DEVICE */
    uint32_t fork_generation;
    struct kmp_device devices[];
};

/* Set once, when the driver has been asked. */
static _Atomic(struct device_list *) device_list;

_Atomic bool kmp_device_may_exist;

static struct device_list *find_list(void)
{
    /* Acquires from create_list. */
    return atomic_load_explicit(&device_list, memory_order_acquire);
}

static struct kmp_device_traits get_traits(const struct kmp_gpu_properties *properties)
{
    return (struct kmp_device_traits){.vendor = "nvidia", .arch = "nvptx", .uid = properties->uid};
}

/* Numbers the GPUs that OMP_AVAILABLE_DEVICES selects among the driver's `gpu_count`. */
static void select_devices(struct device_list *list, int gpu_count)
{
    struct kmp_gpu_properties *properties =
        kmp_heap_allocate_zeroed((size_t)gpu_count, sizeof *properties);
    struct kmp_device_traits traits[KMP_MAX_SELECTABLE_DEVICES] = {};
    int indices[KMP_MAX_SELECTABLE_DEVICES];
    for (int i = 0; i < gpu_count; i++) {
        kmp_gpu_get_properties(i, &properties[i]);
        traits[i] = get_traits(&properties[i]);
    }
    const char *selector = kmp_settings.available_devices;
    list->count = kmp_selector_list_devices(selector ? selector : "*", traits, gpu_count, indices);
    for (int i = 0; i < list->count; i++) {
        struct kmp_device *device = &list->devices[i];
        device->number = i;
        device->driver_index = indices[i];
        device->properties = properties[indices[i]];
        traits[i] = get_traits(&device->properties);
    }
    free(properties);
    if (kmp_settings.default_device)
        (void)kmp_selector_find_default(kmp_settings.default_device, traits, list->count, 0,
                                        &list->default_number);
}

/* Several threads may run this at once, because it takes the loader's lock. */
KMP_COLD static struct device_list *create_list(bool is_requested)
{
    int saved_errno = errno;
    (void)kmp_get_self();
    atomic_store_explicit(&kmp_device_may_exist, true, memory_order_relaxed);
    const char *obstacle = is_requested ? nullptr : kmp_image_find_obstacle();
    if (!obstacle && kmp_settings.target_offload != KMP_OFFLOAD_MANDATORY)
        obstacle = "the CUDA back end has not been tested on hardware, and is used only with "
                   "OMP_TARGET_OFFLOAD=mandatory";
    int count = obstacle ? 0 : kmp_gpu_count_devices();
    count = KMP_MIN(count, KMP_MAX_SELECTABLE_DEVICES);
    struct device_list *list =
        kmp_heap_allocate_zeroed(1, sizeof *list + (size_t)count * sizeof *list->devices);
    list->fork_generation = kmp_fork_generation;
    if (count > 0)
        select_devices(list, count);
    struct device_list *published = nullptr;
    /* Releases to find_list. On failure, acquires from the thread that succeeded. */
    if (atomic_compare_exchange_strong_explicit(&device_list, &published, list,
                                                memory_order_acq_rel, memory_order_acquire)) {
        published = list;
        kmp_ompt_set_device_count(list->count);
        if (obstacle && kmp_settings.target_offload != KMP_OFFLOAD_DISABLED &&
            kmp_gpu_is_installed())
            kmp_log_warning("the GPU is not used: %s", obstacle);
    } else {
        free(list);
    }
    errno = saved_errno;
    return published;
}

int kmp_device_get_count(void)
{
    struct device_list *list = find_list();
    if (!list && kmp_unlikely(kmp_image_is_registered()))
        list = create_list(false);
    return list ? list->count : 0;
}

int kmp_device_request_count(void)
{
    return find_list() || kmp_image_is_registered() ? kmp_device_get_count()
                                                    : create_list(true)->count;
}

struct kmp_device *kmp_device_find(int number)
{
    struct device_list *list = find_list();
    bool is_usable = list && list->fork_generation == kmp_fork_generation;
    return is_usable && number >= 0 && number < list->count ? &list->devices[number] : nullptr;
}

struct kmp_device *kmp_device_open(int number)
{
    kmp_device_stop_if_failed();
    struct kmp_device *device = kmp_device_find(number);
    if (!device)
        kmp_device_fail("cannot use device %d: the CUDA driver does not work in a process that was "
                        "forked after its first use",
                        number);
    kmp_image_load_all(device);
    return device;
}

/* The settings are loaded before the devices are counted. So the initial value is
 * omp_invalid_device if offloading is mandatory, and otherwise a selector's result for the host
 * alone. */
int kmp_device_get_default(void)
{
    int number = kmp_task_get_icvs(kmp_get_self())->default_device;
    bool is_provisional = number == kmp_settings.icvs.default_device &&
                          (number == KMP_INVALID_DEVICE || kmp_settings.default_device);
    return is_provisional && kmp_device_get_count() > 0 ? find_list()->default_number : number;
}

bool kmp_device_is_host(int number)
{
    return number == KMP_INITIAL_DEVICE || number == kmp_device_get_count();
}

bool kmp_device_resolve(int number, struct kmp_device **device)
{
    (void)kmp_get_self();
    if (number == KMP_DEFAULT_DEVICE)
        number = kmp_device_get_default();
    *device = number >= 0 && number < kmp_device_get_count() ? kmp_device_open(number) : nullptr;
    if (*device || kmp_device_is_host(number))
        return true;
    if (kmp_settings.target_offload == KMP_OFFLOAD_MANDATORY)
        kmp_log_fatal("OMP_TARGET_OFFLOAD is set to MANDATORY, but %s",
                      number < 0 && kmp_device_get_count() == 0
                          ? "only the host device is available"
                          : "device not found");
    if (number == KMP_INVALID_DEVICE)
        kmp_log_fatal("omp_invalid_device encountered");
    return false;
}

bool kmp_device_check_host(int number)
{
    struct kmp_device *device;
    return kmp_device_resolve(number, &device) && !device;
}

/* Without `nowait`, the code after the construct depends on the region, so KMP_TASK_HAS_DESTRUCTORS
 * makes it run even in a cancelled taskgroup. With `nowait` outside a parallel region, there may be
 * no later wait for the task, so kmp_internal_task_policy runs it immediately. */
struct kmp_task *kmp_device_create_target_task(struct kmp_thread *self, kmp_body_fn *body,
                                               const void *code, size_t size, size_t alignment,
                                               bool nowait)
{
    uint32_t flags = nowait ? 0U : KMP_TASK_UNDEFERRED | KMP_TASK_HAS_DESTRUCTORS;
    return kmp_task_create_slow(self, body, code, size, alignment, KMP_TASK_TARGET | flags);
}

static void do_nothing(void * /* data */)
{
}

void kmp_device_submit_empty_task(const struct kmp_deps *deps, bool nowait,
                                  struct kmp_call_site site)
{
    if (deps->count == 0)
        return;
    struct kmp_thread *self = kmp_get_self();
    kmp_task_submit(self,
                    kmp_device_create_target_task(self, do_nothing, site.address, 0, 1, nowait),
                    deps, &kmp_internal_task_policy, site);
}

/* `generation` counts registrations. A device whose `image_generation` differs loads the missing
 * images at its next use. A device's lock is taken before `registry_lock`. */
#include "device/image.h"

#include "base/heap.h"
#include "device/completion.h"
#include "device/device.h"
#include "device/events.h"
#include "device/failure.h"
#include "device/mapping.h"
#include "device/pool.h"
#include "device/queue.h"
#include "settings/settings.h"

#include <stdlib.h>

constexpr size_t LINK_BIT = ~(SIZE_MAX >> 1);
constexpr unsigned GCC_14_VERSION = 3;

struct registered_image {
    struct kmp_image image;
    const char *obstacle;
    uint64_t id;
    struct registered_image *next;
};

struct kernel {
    struct kmp_interval host;
    struct kmp_loaded_image *image;
    struct kmp_gpu_function *function; /* nullptr until its first use */
};

struct kmp_loaded_image {
    struct kmp_image image;
    uint64_t id;
    struct kmp_gpu_module *module;
    struct kernel *kernels;
    struct kmp_link *links; /* one for each variable, used by those with LINK_BIT */
    struct kmp_loaded_image *next;
};

static struct kmp_lock registry_lock;
static struct registered_image *registry; /* in the order of registration */
/* These publish no data, so all accesses are relaxed. */
static _Atomic uint32_t generation;
static _Atomic bool has_gcc_14_image;

void kmp_image_register(const struct kmp_image *image, const char *obstacle)
{
    struct registered_image *entry = kmp_heap_allocate_zeroed(1, sizeof *entry), **link = &registry;
    kmp_lock_acquire_fork_safe(&registry_lock);
    *entry = (struct registered_image){
        *image, obstacle, atomic_fetch_add_explicit(&generation, 1, memory_order_relaxed) + 1,
        nullptr};
    while (*link)
        link = &(*link)->next;
    *link = entry;
    atomic_store_explicit(&kmp_device_may_exist, true, memory_order_relaxed);
    if (!obstacle && image->version >= GCC_14_VERSION)
        atomic_store_explicit(&has_gcc_14_image, true, memory_order_relaxed);
    kmp_lock_release(&registry_lock);
}

bool kmp_image_is_registered(void)
{
    return atomic_load_explicit(&generation, memory_order_relaxed) != 0;
}

bool kmp_image_keeps_unmapped_pointers(void)
{
    return atomic_load_explicit(&has_gcc_14_image, memory_order_relaxed);
}

/* An object may have an image for each vendor, and one usable image suffices. */
const char *kmp_image_find_obstacle(void)
{
    kmp_lock_acquire_fork_safe(&registry_lock);
    const char *obstacle = registry ? registry->obstacle : nullptr;
    for (const struct registered_image *entry = registry; entry; entry = entry->next)
        obstacle = entry->obstacle ? obstacle : nullptr;
    kmp_lock_release(&registry_lock);
    return obstacle;
}

/* Copies the first usable image whose id is above `previous_id`. */
static bool find_next_image(uint64_t previous_id, struct registered_image *result)
{
    kmp_lock_acquire_fork_safe(&registry_lock);
    const struct registered_image *entry = registry;
    while (entry && (entry->id <= previous_id || entry->obstacle))
        entry = entry->next;
    if (entry)
        *result = *entry;
    kmp_lock_release(&registry_lock);
    return entry != nullptr;
}

static void map_variable(struct kmp_target *target, struct kmp_loaded_image *loaded, size_t index)
{
    struct kmp_image_variable variable = loaded->image.variables[index];
    size_t device_size;
    char *address = kmp_gpu_get_variable(loaded->module, index, &device_size);
    if (variable.size & LINK_BIT) {
        loaded->links[index].pointer_address = address;
        kmp_interval_insert(&target->device->links, &loaded->links[index].host, variable.host,
                            variable.size & ~LINK_BIT);
    } else if (variable.size && variable.size != device_size) {
        kmp_device_fail("the variable at %p has %zu bytes on the host, but %zu on the device",
                        (void *)variable.host, variable.size, device_size);
    } else if (variable.size && !kmp_mapping_find(target->device, variable.host, variable.size)) {
        (void)kmp_mapping_create(target, variable.host, variable.size, address, nullptr,
                                 KMP_MAPPED_BY_IMAGE);
    }
}

static void load_image(struct kmp_target *target, const struct registered_image *entry)
{
    struct kmp_device *device = target->device;
    const struct kmp_image *image = &entry->image;
    struct kmp_gpu_icvs icvs = {.device_num = device->number};
    kmp_settings_get_device_values(device->number, &icvs.num_teams, &icvs.teams_thread_limit);
    struct kmp_loaded_image *loaded = kmp_heap_allocate_zeroed(1, sizeof *loaded);
    *loaded = (struct kmp_loaded_image){
        .image = *image,
        .id = entry->id,
        .module = kmp_gpu_load_module(device->gpu, image, &icvs),
        .kernels = kmp_heap_allocate_zeroed(image->function_count + 1, sizeof(struct kernel)),
        .links = kmp_heap_allocate_zeroed(image->variable_count + 1, sizeof(struct kmp_link)),
        .next = device->images};
    device->images = loaded;
    for (size_t i = 0; i < image->function_count; i++) {
        loaded->kernels[i].image = loaded;
        kmp_interval_insert(&device->kernels, &loaded->kernels[i].host, image->functions[i], 1);
    }
    for (size_t i = 0; i < image->variable_count; i++)
        map_variable(target, loaded, i);
    KMP_IF_TOOL(kmp_device_on_load(device, image, loaded->id));
}

void kmp_image_load_all(struct kmp_device *device)
{
    /* One more than `generation`, so that it is never the value of a new device. */
    uint32_t current = atomic_load_explicit(&generation, memory_order_relaxed) + 1;
    /* Relaxed, since every use of the device then takes its lock. */
    if (kmp_likely(atomic_load_explicit(&device->image_generation, memory_order_relaxed) ==
                   current))
        return;
    kmp_lock_acquire(&device->lock);
    if (!device->gpu) {
        device->gpu = kmp_gpu_open(device->driver_index);
        kmp_completion_register_exit_handler();
        KMP_IF_TOOL(kmp_device_on_initialize(device));
    }
    kmp_lock_release(&device->lock);
    struct kmp_target target = {.device = device, .action = KMP_TARGET_ROUTINE};
    kmp_queue_acquire(&target);
    struct registered_image entry;
    while (find_next_image(device->images ? device->images->id : 0, &entry))
        load_image(&target, &entry);
    atomic_store_explicit(&device->image_generation, current, memory_order_relaxed);
    kmp_queue_release(&target);
}

/* `link` points to the image in the device's list. The device is idle. */
static void unload_image(struct kmp_target *target, struct kmp_loaded_image **link)
{
    struct kmp_device *device = target->device;
    struct kmp_loaded_image *loaded = *link;
    *link = loaded->next;
    KMP_IF_TOOL(kmp_device_on_unload(device, loaded->id));
    for (size_t i = 0; i < loaded->image.function_count; i++)
        kmp_interval_remove(&device->kernels, &loaded->kernels[i].host);
    for (size_t i = 0; i < loaded->image.variable_count; i++) {
        struct kmp_image_variable variable = loaded->image.variables[i];
        struct kmp_mapping *mapping =
            kmp_mapping_find(device, variable.host, variable.size & ~LINK_BIT);
        if (mapping)
            kmp_mapping_remove(target, mapping->leader);
        if (variable.size & LINK_BIT)
            kmp_interval_remove(&device->links, &loaded->links[i].host);
    }
    kmp_gpu_unload_module(loaded->module);
    free(loaded->kernels);
    free(loaded->links);
    free(loaded);
}

/* Gives `target` its queue, unless the device was never opened or the driver has shut down. */
static bool try_acquire_idle_device(struct kmp_target *target)
{
    struct kmp_device *device = target->device;
    kmp_lock_acquire(&device->lock);
    bool is_usable = device->gpu && kmp_gpu_try_synchronize(device->gpu);
    kmp_lock_release(&device->lock);
    if (is_usable)
        kmp_queue_acquire(target);
    return is_usable;
}

void kmp_image_unregister(const void *code)
{
    kmp_lock_acquire_fork_safe(&registry_lock);
    struct registered_image **link = &registry;
    while (*link && (*link)->image.code != code)
        link = &(*link)->next;
    struct registered_image *entry = *link;
    if (entry)
        *link = entry->next;
    kmp_lock_release(&registry_lock);
    for (int number = 0; entry && !kmp_device_has_failed(); number++) {
        struct kmp_target target = {.device = kmp_device_find(number),
                                    .action = KMP_TARGET_ROUTINE};
        if (!target.device)
            break;
        if (!try_acquire_idle_device(&target))
            continue;
        struct kmp_loaded_image **loaded = &target.device->images;
        while (*loaded && (*loaded)->id != entry->id)
            loaded = &(*loaded)->next;
        if (*loaded)
            unload_image(&target, loaded);
        kmp_queue_release(&target);
    }
    free(entry);
}

void kmp_image_unload_all(struct kmp_device *device)
{
    struct kmp_target target = {.device = device, .action = KMP_TARGET_ROUTINE};
    if (!try_acquire_idle_device(&target))
        return;
    while (device->images)
        unload_image(&target, &device->images);
    while (device->mappings)
        kmp_mapping_remove(&target, ((struct kmp_mapping *)device->mappings)->leader);
    kmp_storage_trim(device);
    atomic_store_explicit(&device->image_generation, 0, memory_order_relaxed);
    kmp_queue_release(&target);
}

struct kmp_gpu_function *kmp_image_find_kernel(struct kmp_device *device, kmp_body_fn *region)
{
    kmp_lock_acquire(&device->lock);
    struct kernel *kernel =
        (struct kernel *)kmp_interval_find(device->kernels, KMP_CODE_ADDRESS(region), 1);
    if (kernel && !kernel->function) {
        kmp_gpu_select(device->gpu);
        kernel->function =
            kmp_gpu_get_function(kernel->image->module, (size_t)(kernel - kernel->image->kernels));
    }
    struct kmp_gpu_function *function = kernel ? kernel->function : nullptr;
    kmp_lock_release(&device->lock);
    return function;
}

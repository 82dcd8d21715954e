/* GCC's device constructs. On the host, mapped data needs no copy. */
#include "api/transfer_forms.h"
#include "base/message.h"
#include "depend.h"
#include "device/device.h"
#include "device/image.h"
#include "lifecycle/lifecycle.h"
#include "maps.h"

#include <string.h>

constexpr unsigned NOWAIT = 1;
constexpr unsigned EXIT_DATA = 2;

/* The compiled code passes these in place of a device number. */
enum : int { NO_DEVICE_CLAUSE = -1, HOST_FALLBACK = -2 };

/* Returns nullptr for the host. */
static struct kmp_device *select_device(int number)
{
    struct kmp_device *device = nullptr;
    if (number != HOST_FALLBACK)
        (void)kmp_device_resolve(number == NO_DEVICE_CLAUSE ? KMP_DEFAULT_DEVICE : number, &device);
    return device;
}

enum launch_argument : intptr_t { NUM_TEAMS = 0x100, THREAD_LIMIT = 0x200 };

/* Returns 0 without the clause, and -1 if only the region can evaluate it. Each argument is a word
 * with a device type, an identifier and a value. If VALUE_FOLLOWS is set, the value is in the next
 * word. */
KMP_INLINE int32_t decode_argument(void *const *arguments, enum launch_argument id)
{
    constexpr intptr_t DEVICE_MASK = 0x7f;
    constexpr intptr_t VALUE_FOLLOWS = 0x80;
    constexpr intptr_t ID_MASK = 0xff00;
    constexpr int VALUE_SHIFT = 16;
    constexpr intptr_t NO_TEAMS_CONSTRUCT = -2; /* from GCC 13 on */
    while (arguments && *arguments) {
        intptr_t word = (intptr_t)*arguments++;
        intptr_t value = word & VALUE_FOLLOWS ? (intptr_t)*arguments++ : word >> VALUE_SHIFT;
        if ((word & (DEVICE_MASK | ID_MASK)) == id)
            return id == NUM_TEAMS && value == NO_TEAMS_CONSTRUCT
                       ? 1
                       : (int32_t)KMP_MIN(KMP_MAX(value, -1), INT32_MAX);
    }
    return 0;
}

KMP_INLINE uint32_t decode_thread_limit(void *const *arguments)
{
    int32_t limit = decode_argument(arguments, THREAD_LIMIT);
    return (uint32_t)KMP_MAX(limit, 0);
}

/* The data of a target task on the host. The firstprivate copies follow it. */
struct launch {
    kmp_body_fn *region;
    uint32_t thread_limit;
    void *addresses[];
};

static void run_launch(void *data)
{
    struct launch *launch = data;
    kmp_device_run_on_host(kmp_get_self(), launch->region, launch->addresses, launch->thread_limit);
}

/* Returns 0 unless mapping `i` needs a firstprivate copy. An absent optional argument has a null
 * address and needs none. */
static size_t get_copy_alignment(const struct gomp_maps *maps, size_t i)
{
    bool is_copied = gomp_get_map_kind(maps, i) == GOMP_MAP_FIRSTPRIVATE && maps->addresses[i];
    return is_copied ? (size_t)1 << gomp_get_alignment_shift(maps, i) : 0;
}

KMP_INLINE bool needs_copies(const struct gomp_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++)
        if (get_copy_alignment(maps, i))
            return true;
    return false;
}

/* Sets the data pointer in the copy of a Fortran array's descriptor to the array's copy. */
static void attach_descriptor(struct launch *launch, const struct gomp_maps *maps,
                              size_t array_index)
{
    size_t descriptor_index = gomp_find_private_descriptor(maps, array_index + 1);
    if (descriptor_index != SIZE_MAX)
        memcpy((char *)launch->addresses[descriptor_index] + maps->sizes[array_index + 1],
               &launch->addresses[array_index], sizeof(void *));
}

static void copy_maps(struct launch *launch, const struct gomp_maps *maps)
{
    char *end = (char *)&launch->addresses[maps->count];
    for (size_t i = 0; i < maps->count; i++) {
        launch->addresses[i] = maps->addresses[i];
        if (!get_copy_alignment(maps, i))
            continue;
        end = kmp_align_pointer(end, get_copy_alignment(maps, i));
        launch->addresses[i] = memcpy(end, maps->addresses[i], maps->sizes[i]);
        end += maps->sizes[i];
        attach_descriptor(launch, maps, i);
    }
}

static struct kmp_task *create_target_task(kmp_body_fn *region, const struct gomp_maps *maps,
                                           bool nowait)
{
    size_t size = sizeof(struct launch) + maps->count * sizeof(void *);
    size_t alignment = alignof(struct launch);
    for (size_t i = 0; i < maps->count; i++) {
        if (!get_copy_alignment(maps, i))
            continue;
        size = kmp_round_up(size, get_copy_alignment(maps, i)) + maps->sizes[i];
        alignment = KMP_MAX(alignment, get_copy_alignment(maps, i));
    }
    return kmp_device_create_target_task(kmp_get_self(), run_launch, (const void *)region, size,
                                         alignment, nowait);
}

[[gnu::noinline]] static void submit_host_task(kmp_body_fn *region, const struct gomp_maps *maps,
                                               unsigned flags, void *const *depend,
                                               void *const *arguments, struct kmp_call_site site)
{
    struct kmp_task *task = create_target_task(region, maps, flags & NOWAIT);
    struct launch *launch = task->data;
    launch->region = region;
    launch->thread_limit = decode_thread_limit(arguments);
    copy_maps(launch, maps);
    struct kmp_deps deps = gomp_decode_depend_array(depend);
    kmp_task_submit(kmp_get_self(), task, depend ? &deps : nullptr, &kmp_internal_task_policy,
                    site);
}

static void submit_target(struct kmp_target *target, unsigned flags, void *const *depend)
{
    struct kmp_deps deps = gomp_decode_depend_array(depend);
    target->nowait = flags & NOWAIT;
    kmp_target_submit(target, depend ? &deps : nullptr);
}

/* Returns false if the region must run on the host. */
static bool try_offload(int number, kmp_body_fn *region, const struct gomp_maps *maps,
                        unsigned flags, void *const *depend, void *const *arguments,
                        struct kmp_call_site site)
{
    struct kmp_device *device = select_device(number);
    if (!device)
        return false;
    struct kmp_gpu_function *function = kmp_image_find_kernel(device, region);
    if (!function)
        kmp_log_fatal("OMP_TARGET_OFFLOAD is set to MANDATORY, but device cannot be used for "
                      "offloading: no image has a kernel for the region at %p",
                      KMP_CODE_ADDRESS(region));
    struct kmp_target *target = gomp_create_target(device, KMP_TARGET_REGION, maps, site);
    target->function = function;
    target->grid.team_count = decode_argument(arguments, NUM_TEAMS);
    target->grid.thread_count = decode_argument(arguments, THREAD_LIMIT);
    submit_target(target, flags, depend);
    return true;
}

#define MAP_PARAMETERS(kind_type)                                                                  \
    size_t count, void **addresses, const size_t *sizes, const kind_type *kinds
#define MAPS ((struct gomp_maps){count, addresses, sizes, kinds, false})
#define BYTE_MAPS ((struct gomp_maps){count, addresses, sizes, kinds, true})

KMP_ENTRY(void, GOMP_target_ext,
          (int device, kmp_body_fn *region, MAP_PARAMETERS(uint16_t), unsigned flags, void **depend,
           void **arguments))
{
    struct kmp_thread *self = kmp_get_self();
    if (kmp_unlikely(device != NO_DEVICE_CLAUSE || !kmp_device_is_host_only(self)) &&
        try_offload(device, region, &MAPS, flags, depend, arguments, KMP_CALL_SITE()))
        return;
    if (!(flags & NOWAIT) && !depend && !needs_copies(&MAPS) && !kmp_ompt_is_enabled()) {
        kmp_device_run_on_host(self, region, addresses, decode_thread_limit(arguments));
        return;
    }
    submit_host_task(region, &MAPS, flags, depend, arguments, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_target,
          (int device, kmp_body_fn *region, const void * /* table */, MAP_PARAMETERS(uint8_t)))
{
    if (!try_offload(device, region, &BYTE_MAPS, 0, nullptr, nullptr, KMP_CALL_SITE()))
        kmp_device_run_on_host(kmp_get_self(), region, addresses, 0);
}

static void begin_data(int number, const struct gomp_maps *maps, struct kmp_call_site site)
{
    struct kmp_device *device = select_device(number);
    if (device)
        gomp_begin_data(gomp_create_target(device, KMP_TARGET_BEGIN_DATA, maps, site), maps);
    else
        kmp_target_begin_host_data(false);
}

KMP_ENTRY(void, GOMP_target_data, (int device, const void * /* table */, MAP_PARAMETERS(uint8_t)))
{
    begin_data(device, &BYTE_MAPS, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_target_data_ext, (int device, MAP_PARAMETERS(uint16_t)))
{
    begin_data(device, &MAPS, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_target_end_data, (void))
{
    kmp_target_end_data(false, KMP_CALL_SITE());
}

static void submit_dependences(void *const *depend, unsigned flags, struct kmp_call_site site)
{
    struct kmp_deps deps = gomp_decode_depend_array(depend);
    kmp_device_submit_empty_task(&deps, flags & NOWAIT, site);
}

static void move_data(int number, enum kmp_target_action action, const struct gomp_maps *maps,
                      unsigned flags, void *const *depend, struct kmp_call_site site)
{
    struct kmp_device *device = select_device(number);
    if (device)
        submit_target(gomp_create_target(device, action, maps, site), flags, depend);
    else
        submit_dependences(depend, flags, site);
}

KMP_ENTRY(void, GOMP_target_update, (int device, const void * /* table */, MAP_PARAMETERS(uint8_t)))
{
    move_data(device, KMP_TARGET_UPDATE, &BYTE_MAPS, 0, nullptr, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_target_update_ext,
          (int device, MAP_PARAMETERS(uint16_t), unsigned flags, void **depend))
{
    move_data(device, KMP_TARGET_UPDATE, &MAPS, flags, depend, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_target_enter_exit_data,
          (int device, MAP_PARAMETERS(uint16_t), unsigned flags, void **depend))
{
    move_data(device, flags & EXIT_DATA ? KMP_TARGET_EXIT_DATA : KMP_TARGET_ENTER_DATA, &MAPS,
              flags, depend, KMP_CALL_SITE());
}

/* No foreign runtime is offered, so every object becomes omp_interop_none. Unlike the other
 * constructs, this one passes the value of the device clause unchanged. */
KMP_ENTRY(void, GOMP_interop,
          (int device, int init_count, void ***init, const int * /* types */,
           const char ** /* preferences */, int /* use_count */, void ** /* use */,
           int destroy_count, void ***destroy, unsigned flags, void **depend))
{
    if (init_count > 0)
        (void)kmp_device_check_host(device);
    submit_dependences(depend, flags, KMP_CALL_SITE());
    for (int i = 0; i < init_count; i++)
        *init[i] = nullptr;
    for (int i = 0; i < destroy_count; i++)
        *destroy[i] = nullptr;
}

KMP_ENTRY(void *, GOMP_target_map_indirect_ptr, (void *function))
{
    return function;
}

KMP_ASYNC(int, omp_target_memcpy_async, KMP_MEMCPY, gomp_decode_depobjs, (void))
KMP_ASYNC(int, omp_target_memcpy_rect_async, KMP_RECT, gomp_decode_depobjs, (void))
KMP_ASYNC(void *, omp_target_memset_async, KMP_MEMSET, gomp_decode_depobjs, (void))

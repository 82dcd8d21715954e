/* OpenMP 6.0's routines that query or set a property of one device. For a number that is not a
 * device, a query returns 0 and a setter does nothing. */
#include "api/controls.h"
#include "api/forms.h"
#include "device/device.h"
#include "device/types.h"

constexpr int GPU_WARP_SIZE = 32;

/* Returns whether `number` is the host. Sets `*device` to its GPU, or to nullptr. */
static bool resolve_number(int number, struct kmp_device **device)
{
    (void)kmp_get_self();
    number = number == KMP_DEFAULT_DEVICE ? kmp_device_get_default() : number;
    bool is_host = kmp_device_is_host(number);
    *device = kmp_device_find(number);
    return is_host;
}

/* The operating system schedules each of the host's hardware threads independently. */
static int get_progress_width(int number)
{
    struct kmp_device *device;
    if (resolve_number(number, &device))
        return 1;
    return device ? GPU_WARP_SIZE : 0;
}

struct teams_icvs {
    int32_t num_teams, thread_limit;
};

static struct teams_icvs get_teams_icvs(int number)
{
    struct kmp_device *device;
    struct teams_icvs initial = {};
    if (resolve_number(number, &device))
        return (struct teams_icvs){kmp_api_get_max_teams(), kmp_api_get_teams_thread_limit()};
    if (!device)
        return initial;
    kmp_settings_get_device_values(device->number, &initial.num_teams, &initial.thread_limit);
    int32_t num_teams = atomic_load_explicit(&device->num_teams, memory_order_relaxed);
    int32_t thread_limit = atomic_load_explicit(&device->teams_thread_limit, memory_order_relaxed);
    return (struct teams_icvs){num_teams ? num_teams : initial.num_teams,
                               thread_limit ? thread_limit : initial.thread_limit};
}

static void set_num_teams(int team_count, int number)
{
    struct kmp_device *device;
    if (resolve_number(number, &device))
        kmp_api_set_num_teams(team_count);
    else if (device && team_count >= 0)
        atomic_store_explicit(&device->num_teams, team_count, memory_order_relaxed);
}

static void set_teams_thread_limit(int thread_count, int number)
{
    struct kmp_device *device;
    if (resolve_number(number, &device))
        kmp_api_set_teams_thread_limit(thread_count);
    else if (device && thread_count >= 0)
        atomic_store_explicit(&device->teams_thread_limit, thread_count, memory_order_relaxed);
}

#define FORTRAN_SETTER(name, integer, function)                                                    \
    KMP_ENTRY(void, name, (const integer *value, const integer *number))                           \
    {                                                                                              \
        function(kmp_api_clamp_to_int(*value), kmp_api_clamp_to_int(*number));                     \
    }

#define DEVICE_SETTER(name, function)                                                              \
    KMP_ENTRY(void, name, (int value, int number))                                                 \
    {                                                                                              \
        function(value, number);                                                                   \
    }                                                                                              \
    FORTRAN_SETTER(name##_, int, function)                                                         \
    FORTRAN_SETTER(name##_8_, int64_t, function)

KMP_LOOKUP(omp_get_max_progress_width, get_progress_width);
KMP_UNARY_8(int, omp_get_device_num_teams, return get_teams_icvs(value).num_teams);
KMP_UNARY_8(int, omp_get_device_teams_thread_limit, return get_teams_icvs(value).thread_limit);
DEVICE_SETTER(omp_set_device_num_teams, set_num_teams)
DEVICE_SETTER(omp_set_device_teams_thread_limit, set_teams_thread_limit)

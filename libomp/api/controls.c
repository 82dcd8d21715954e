#include "api/controls.h"

#include "place/place.h"
#include "team/ompt_join.h"

#include <limits.h>

constexpr uint32_t MONOTONIC = UINT32_C(1) << 31;

enum pause_kind : int { PAUSE_RESUME, PAUSE_SOFT, PAUSE_HARD, PAUSE_STOP_TOOL };

void kmp_api_set_num_threads(int thread_count)
{
    kmp_api_get_icvs()->num_threads = KMP_MIN(KMP_MAX(thread_count, 1), KMP_MAX_THREADS);
}

void kmp_api_set_dynamic(int enabled)
{
    kmp_api_get_icvs()->dynamic = enabled != 0;
}

void kmp_api_set_max_active_levels(int level_count)
{
    if (level_count >= 0)
        kmp_api_get_icvs()->max_active_levels =
            (uint8_t)KMP_MIN(level_count, KMP_MAX_ACTIVE_LEVELS);
}

void kmp_api_set_nested(int enabled)
{
    struct kmp_icvs *icvs = kmp_api_get_icvs();
    icvs->max_active_levels = enabled ? KMP_MAX_ACTIVE_LEVELS : KMP_MIN(icvs->max_active_levels, 1);
}

bool kmp_api_get_nested(void)
{
    uint32_t max_levels = kmp_api_get_icvs()->max_active_levels;
    return max_levels > 1 && max_levels > kmp_get_self()->member->team->active_level;
}

int kmp_api_get_thread_limit(void)
{
    int limit = kmp_api_get_icvs()->thread_limit;
    return limit ? limit : INT_MAX;
}

/* The affinity mask of a bound thread covers only its place, so use the initial CPU count then. */
int kmp_api_get_num_procs(void)
{
    const struct kmp_settings *settings = kmp_api_get_settings();
    return (int)(settings->bind.count ? settings->cpu_count : kmp_port_count_cpus());
}

void kmp_api_set_schedule(uint32_t kind, int chunk_size)
{
    uint32_t schedule = kind & ~MONOTONIC;
    struct kmp_icvs *icvs = kmp_api_get_icvs();
    if (schedule < KMP_STATIC || schedule > KMP_AUTO)
        return;
    icvs->schedule = (uint8_t)schedule;
    icvs->monotonic = (kind & MONOTONIC) != 0;
    icvs->chunk_size = schedule == KMP_AUTO ? 0 : KMP_MAX(chunk_size, 0);
}

int kmp_api_get_schedule(uint32_t *kind, const struct kmp_abi_policy *policy)
{
    const struct kmp_icvs *icvs = kmp_api_get_icvs();
    uint32_t schedule =
        icvs->schedule == KMP_SCHEDULE_UNSET ? policy->default_schedule : icvs->schedule;
    *kind = schedule | (icvs->monotonic ? MONOTONIC : 0);
    return icvs->chunk_size || schedule == KMP_STATIC ? icvs->chunk_size : 1;
}

void kmp_api_set_num_teams(int team_count)
{
    if (team_count >= 0)
        atomic_store_explicit(&kmp_api_get_settings()->num_teams, team_count, memory_order_relaxed);
}

int kmp_api_get_max_teams(void)
{
    return atomic_load_explicit(&kmp_api_get_settings()->num_teams, memory_order_relaxed);
}

void kmp_api_set_teams_thread_limit(int thread_count)
{
    if (thread_count >= 0)
        atomic_store_explicit(&kmp_api_get_settings()->teams_thread_limit,
                              KMP_MIN(thread_count, KMP_MAX_THREADS), memory_order_relaxed);
}

int kmp_api_get_teams_thread_limit(void)
{
    return atomic_load_explicit(&kmp_api_get_settings()->teams_thread_limit, memory_order_relaxed);
}

void kmp_api_display_env(int verbose)
{
    (void)kmp_get_self();
    kmp_settings_display(verbose != 0, kmp_place_format_list);
}

int kmp_api_pause_host(int kind, const struct kmp_abi_policy *policy)
{
    if (kind < PAUSE_RESUME || kind > PAUSE_STOP_TOOL)
        return -1;
    /* The next parallel region resumes the runtime. */
    if (kind == PAUSE_RESUME)
        return 0;
    if (!kmp_lifecycle_pause(kmp_get_self(),
                             kind != PAUSE_SOFT || policy->soft_pause_terminates_workers))
        return -1;
    if (kind == PAUSE_STOP_TOOL)
        kmp_ompt_detach_tool();
    return 0;
}

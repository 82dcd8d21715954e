/* Accessors for the ICVs. Each call initializes the runtime if necessary. */
#ifndef KMP_API_CONTROLS_H
#define KMP_API_CONTROLS_H

#include "lifecycle/lifecycle.h"
#include "task/task.h"

KMP_INLINE struct kmp_icvs *kmp_api_get_icvs(void)
{
    return kmp_task_get_icvs(kmp_get_self());
}

KMP_INLINE struct kmp_settings *kmp_api_get_settings(void)
{
    (void)kmp_get_self();
    return &kmp_settings;
}

void kmp_api_set_num_threads(int thread_count);
void kmp_api_set_dynamic(int enabled);
void kmp_api_set_max_active_levels(int level_count);
void kmp_api_set_nested(int enabled);
bool kmp_api_get_nested(void);
int kmp_api_get_thread_limit(void);
int kmp_api_get_num_procs(void);

/* `kind` is an omp_sched_t. */
void kmp_api_set_schedule(uint32_t kind, int chunk_size);
int kmp_api_get_schedule(uint32_t *kind, const struct kmp_abi_policy *policy);

void kmp_api_set_num_teams(int team_count);
int kmp_api_get_max_teams(void);
void kmp_api_set_teams_thread_limit(int thread_count);
int kmp_api_get_teams_thread_limit(void);

void kmp_api_display_env(int verbose);

/* `kind` is an omp_pause_resource_t. Returns 0 on success. */
int kmp_api_pause_host(int kind, const struct kmp_abi_policy *policy);

#endif

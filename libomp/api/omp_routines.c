/* OpenMP's routines for threads, teams, tasks, timing and tools. */
#include "api/controls.h"
#include "api/forms.h"
#include "api/position.h"

constexpr double SECONDS_PER_NANOSECOND = 1e-9;

KMP_QUERY(int, omp_get_thread_num, KMP_GET_MEMBER_FIELD(thread_num, 0));
KMP_QUERY(int, omp_get_num_threads, KMP_GET_MEMBER_FIELD(team_size, 1));
KMP_QUERY(int, omp_in_parallel, KMP_GET_MEMBER_FIELD(team->active_level > 0, false));
KMP_QUERY(int, omp_get_level, KMP_GET_MEMBER_FIELD(team->level, 0));
KMP_QUERY(int, omp_get_active_level, KMP_GET_MEMBER_FIELD(team->active_level, 0));
KMP_QUERY(int, omp_get_team_num, KMP_GET_MEMBER_FIELD(team->initial->team_num, 0));
KMP_QUERY(int, omp_get_num_teams, KMP_GET_MEMBER_FIELD(team->initial->num_teams, 1));
KMP_QUERY(int, omp_in_final, kmp_api_has_task_flag(KMP_TASK_FINAL, true));
KMP_QUERY(int, omp_in_explicit_task, kmp_api_has_task_flag(KMP_TASK_IMPLICIT, false));
KMP_LOOKUP(omp_get_ancestor_thread_num, kmp_api_get_ancestor_thread_num);
KMP_LOOKUP(omp_get_team_size, kmp_api_get_team_size);
KMP_QUERY(int, omp_is_free_agent, KMP_GET_MEMBER_FIELD(thread_num == KMP_UNASSIGNED_THREAD, false));
KMP_LOOKUP(omp_ancestor_is_free_agent, kmp_api_is_ancestor_free_agent);

KMP_QUERY(int, omp_get_max_threads, kmp_api_get_icvs()->num_threads);
KMP_QUERY(int, omp_get_dynamic, kmp_api_get_icvs()->dynamic);
KMP_QUERY(int, omp_get_max_active_levels, kmp_api_get_icvs()->max_active_levels);
KMP_QUERY(int, omp_get_supported_active_levels,
          kmp_api_start_tool_and_return(KMP_MAX_ACTIVE_LEVELS));
KMP_QUERY(int, omp_get_nested, kmp_api_get_nested());
KMP_QUERY(int, omp_get_thread_limit, kmp_api_get_thread_limit());
KMP_QUERY(int, omp_get_num_procs, kmp_api_get_num_procs());

KMP_ENTRY(int, kmp_llvm_get_num_procs, (void))
{
    return (int)kmp_api_get_settings()->cpu_count;
}

KMP_QUERY(int, omp_get_proc_bind, kmp_region_get_next_bind(kmp_get_self()));
KMP_QUERY(int, omp_get_cancellation, kmp_api_get_settings()->cancellation);
KMP_QUERY(int, omp_get_max_task_priority, kmp_api_get_settings()->max_task_priority);
KMP_QUERY(int, omp_get_max_teams, kmp_api_get_max_teams());
KMP_QUERY(int, omp_get_teams_thread_limit, kmp_api_get_teams_thread_limit());

KMP_SETTER(omp_set_num_threads, kmp_api_set_num_threads);
KMP_SETTER(omp_set_dynamic, kmp_api_set_dynamic);
KMP_SETTER(omp_set_max_active_levels, kmp_api_set_max_active_levels);
KMP_SETTER(omp_set_nested, kmp_api_set_nested);
KMP_SETTER(omp_set_num_teams, kmp_api_set_num_teams);
KMP_SETTER(omp_set_teams_thread_limit, kmp_api_set_teams_thread_limit);
KMP_SETTER(omp_display_env, kmp_api_display_env);

KMP_INLINE double read_seconds(uint64_t (*read_ns)(void))
{
    kmp_lifecycle_start_tool();
    return (double)read_ns() * SECONDS_PER_NANOSECOND;
}

KMP_QUERY(double, omp_get_wtime, read_seconds(kmp_port_get_time_ns));
KMP_QUERY(double, omp_get_wtick, read_seconds(kmp_port_get_time_resolution_ns));

KMP_ROUTINE(void, omp_fulfill_event, (struct kmp_task * event), kmp_task_fulfill_event(event));

KMP_ENTRY(int, omp_control_tool, (int command, int modifier, void *argument))
{
    return kmp_ompt_on_control(kmp_get_self(), command, modifier, argument, KMP_CALL_SITE());
}

KMP_ENTRY(int, omp_control_tool_, (const int *command, const int *modifier))
{
    return kmp_ompt_on_control(kmp_get_self(), *command, *modifier, nullptr, KMP_CALL_SITE());
}

KMP_ENTRY(void, omp_set_schedule, (uint32_t kind, int chunk_size))
{
    kmp_api_set_schedule(kind, chunk_size);
}

#define SET_SCHEDULE(name, integer)                                                                \
    KMP_ENTRY(void, name, (const uint32_t *kind, const integer *chunk_size))                       \
    {                                                                                              \
        kmp_api_set_schedule(*kind, kmp_api_clamp_to_int(*chunk_size));                            \
    }

SET_SCHEDULE(omp_set_schedule_, int)
SET_SCHEDULE(omp_set_schedule_8_, int64_t)

#define GET_SCHEDULE(name, integer, policy)                                                        \
    KMP_ENTRY(void, name, (uint32_t *kind, integer *chunk_size))                                   \
    {                                                                                              \
        *chunk_size = kmp_api_get_schedule(kind, policy);                                          \
    }

GET_SCHEDULE(omp_get_schedule, int, &kmp_gnu_policy)
GET_SCHEDULE(omp_get_schedule_, int, &kmp_gnu_policy)
GET_SCHEDULE(omp_get_schedule_8_, int64_t, &kmp_gnu_policy)
GET_SCHEDULE(kmp_llvm_get_schedule, int, &kmp_llvm_policy)

/* The names to which Intel's compilers translate the C routines. */
KMP_ALIAS(ompc_get_ancestor_thread_num, omp_get_ancestor_thread_num);
KMP_ALIAS(ompc_get_team_size, omp_get_team_size);
KMP_ALIAS(ompc_set_dynamic, omp_set_dynamic);
KMP_ALIAS(ompc_set_max_active_levels, omp_set_max_active_levels);
KMP_ALIAS(ompc_set_nested, omp_set_nested);
KMP_ALIAS(ompc_set_num_threads, omp_set_num_threads);
KMP_ALIAS(ompc_set_schedule, omp_set_schedule);

/* The initial tasks of target regions and of the teams of a league.
 *
 * A league is an internal team. Each of its members runs a cyclic share of the league's teams, in
 * sequence. */
#include "team/league.h"

#include "base/sanitizer.h"
#include "task/task.h"
#include "team/region.h"

void kmp_team_init_initial(struct kmp_team *team, const struct kmp_icvs *icvs, int32_t team_num,
                           int32_t num_teams)
{
    const struct kmp_level_list *thread_counts = &kmp_settings.thread_counts;
    team->level = team->active_level = 0;
    team->initial = team->contention_group = team;
    team->next_bind = team->placement.count ? (uint8_t)kmp_settings.bind.values[0] : KMP_BIND_FALSE;
    team->icvs = *icvs;
    team->nested_thread_counts =
        thread_counts->count
            ? (struct kmp_level_list){thread_counts->values + 1, thread_counts->count - 1}
            : (struct kmp_level_list){};
    team->team_num = team_num;
    team->num_teams = num_teams;
}

static void begin_initial_task(struct kmp_thread *self, enum kmp_team_kind kind,
                               const struct kmp_icvs *icvs, const void *code, int32_t team_num,
                               int32_t num_teams)
{
    struct kmp_team *team =
        kmp_team_acquire(self, kind, 1, KMP_BIND_FALSE, &self->member->placement);
    kmp_team_init_initial(team, icvs, team_num, num_teams);
    team->code = code;
    kmp_team_fork(self, team, nullptr, nullptr);
}

[[gnu::noinline]] static void end_innermost_team(struct kmp_thread *self)
{
    kmp_team_join(self);
}

void kmp_team_run_initial_task(struct kmp_thread *self, const struct kmp_icvs *icvs,
                               kmp_body_fn *body, void *data)
{
    kmp_task_get_current(self);
    begin_initial_task(self, KMP_TEAM_INITIAL, icvs, KMP_CODE_ADDRESS(body), 0, 1);
    kmp_ompt_call_body(self, body, data);
    end_innermost_team(self);
}

static void begin_team(struct kmp_thread *self, int32_t team_num)
{
    const struct kmp_team *league = self->member->team;
    begin_initial_task(self, KMP_TEAM_OF_LEAGUE, &league->icvs, league->code, team_num,
                       league->num_teams);
}

static void run_teams(void *context)
{
    const struct kmp_league *league = context;
    struct kmp_thread *self = kmp_find_self();
    const struct kmp_member *league_member = self->member;
    for (uint32_t team_num = league_member->thread_num;
         team_num < (uint32_t)league_member->team->num_teams;
         team_num += league_member->team_size) {
        begin_team(self, (int32_t)team_num);
        kmp_ompt_call_body(self, league->body, league->data);
        end_innermost_team(self);
    }
}

static uint32_t resolve_clause(uint32_t clause, _Atomic int32_t *setting)
{
    return clause ? clause : (uint32_t)atomic_load_explicit(setting, memory_order_relaxed);
}

static void start_league(struct kmp_thread *self, const struct kmp_league *league,
                         struct kmp_call_site site, bool invoked_by_program)
{
    struct kmp_icvs icvs = *kmp_task_get_icvs(self);
    uint32_t num_teams = resolve_clause(league->num_teams, &kmp_settings.num_teams);
    uint32_t thread_limit = resolve_clause(league->thread_limit, &kmp_settings.teams_thread_limit);
    num_teams = num_teams && num_teams <= INT32_MAX ? num_teams : 1;
    if (!league->thread_limit && icvs.thread_limit)
        thread_limit = KMP_MIN(thread_limit, icvs.thread_limit);
    if (thread_limit)
        icvs.thread_limit = kmp_convert_thread_limit(thread_limit);

    uint32_t member_count = league->policy->runs_teams_concurrently
                                ? KMP_MIN(num_teams, kmp_settings.usable_cpu_count)
                                : 1;
    if (league->policy->runs_teams_concurrently && num_teams > 1)
        icvs.num_threads =
            KMP_MIN(icvs.num_threads, (int32_t)(kmp_settings.usable_cpu_count / member_count));
    /* ThreadSanitizer finds no race between teams that one thread runs. */
    if (kmp_sanitizer_needs_orderings() && !invoked_by_program)
        member_count = KMP_MAX(member_count, KMP_MIN(num_teams, 2U));
    enum kmp_bind bind =
        member_count > 1 && self->member->placement.count ? KMP_BIND_SPREAD : KMP_BIND_FALSE;

    struct kmp_team *team =
        kmp_team_acquire(self, KMP_TEAM_LEAGUE, member_count, bind, &self->member->placement);
    kmp_team_init_initial(team, &icvs, 0, (int32_t)num_teams);
    team->requested_size = num_teams;
    team->code = league->code;
    KMP_IF_TOOL(kmp_ompt_on_region_begin(self, team, site, invoked_by_program));
    kmp_team_fork(self, team, run_teams, (void *)(uintptr_t)league);
}

void kmp_league_run(struct kmp_thread *self, const struct kmp_league *league,
                    struct kmp_call_site site)
{
    start_league(self, league, site, false);
    run_teams((void *)(uintptr_t)league);
    end_innermost_team(self);
}

void kmp_league_begin(struct kmp_thread *self, const struct kmp_league *league,
                      struct kmp_call_site site)
{
    start_league(self, league, site, true);
    begin_team(self, 0);
    KMP_IF_TOOL(kmp_ompt_on_body_begin(self, site.frame));
}

bool kmp_league_advance(struct kmp_thread *self, struct kmp_call_site site)
{
    int32_t next_team_num = self->member->team->team_num + 1;
    KMP_IF_TOOL(kmp_ompt_on_body_end(self));
    end_innermost_team(self);
    if (next_team_num == self->member->team->num_teams) {
        end_innermost_team(self);
        return false;
    }
    begin_team(self, next_team_num);
    KMP_IF_TOOL(kmp_ompt_on_body_begin(self, site.frame));
    return true;
}

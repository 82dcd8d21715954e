/* The parallel and teams constructs, and the calls that pass their clauses beforehand. */
#include "kmpc/kmpc.h"

#include "base/message.h"
#include "kmpc/microtask.h"
#include "task/task.h"
#include "team/league.h"
#include "team/team.h"

#include <stdarg.h>

constexpr int32_t SEVERITY_FATAL = 2;

KMP_COLD static int32_t register_caller(void)
{
    kmp_settings_enable_llvm_abi();
    return kmp_get_self()->id;
}

KMP_ENTRY(int32_t, __kmpc_global_thread_num, (const struct kmpc_ident * /* ident */))
{
    const struct kmp_thread *self = kmp_find_self();
    return kmp_likely(self) ? self->id : register_caller();
}

KMP_ENTRY(void, __kmpc_push_num_threads, (KMPC_CALLER, int32_t thread_count))
{
    kmp_get_self()->kmpc.clauses.num_threads = (uint32_t)KMP_MAX(thread_count, 0);
}

static void push_thread_counts(struct kmpc_clauses *clauses, uint32_t length, const int32_t *list)
{
    clauses->num_threads = (uint32_t)KMP_MAX(list[0], 0);
    clauses->nested_thread_counts = (struct kmp_level_list){list + 1, length - 1};
}

static struct kmpc_clauses *push_strict_modifier(int32_t severity, const char *message)
{
    struct kmpc_clauses *clauses = &kmp_get_self()->kmpc.clauses;
    clauses->strict = true;
    clauses->strict_is_fatal = severity == SEVERITY_FATAL;
    clauses->strict_message = message;
    return clauses;
}

KMP_ENTRY(void, __kmpc_push_num_threads_list, (KMPC_CALLER, uint32_t length, const int32_t *list))
{
    push_thread_counts(&kmp_get_self()->kmpc.clauses, length, list);
}

KMP_ENTRY(void, __kmpc_push_num_threads_strict,
          (KMPC_CALLER, int32_t thread_count, int32_t severity, const char *message))
{
    push_strict_modifier(severity, message)->num_threads = (uint32_t)KMP_MAX(thread_count, 0);
}

KMP_ENTRY(void, __kmpc_push_num_threads_list_strict,
          (KMPC_CALLER, uint32_t length, const int32_t *list, int32_t severity,
           const char *message))
{
    push_thread_counts(push_strict_modifier(severity, message), length, list);
}

KMP_ENTRY(void, __kmpc_push_proc_bind, (KMPC_CALLER, int32_t policy))
{
    /* Since OpenMP 5.1, compilers encode `primary` as the value after `spread`. */
    constexpr int32_t PRIMARY = KMP_BIND_SPREAD + 1;
    if (policy <= PRIMARY)
        kmp_get_self()->kmpc.clauses.bind =
            (uint8_t)(policy == PRIMARY ? KMP_BIND_PRIMARY : policy);
}

KMP_ENTRY(void, __kmpc_set_thread_limit, (KMPC_CALLER, int32_t limit))
{
    if (limit <= 0)
        return;
    /* Clang inlines a host target region in this task, so there is no new initial task. */
    struct kmp_task *task = kmp_task_get_current(kmp_get_self());
    task->icvs.thread_limit = kmp_convert_thread_limit((uint32_t)limit);
    task->flags |= KMP_TASK_HAS_OWN_THREAD_LIMIT;
}

static void check_strict_team_size(struct kmp_thread *self, const struct kmp_region *region,
                                   uint32_t team_size)
{
    const char *message = self->kmpc.clauses.strict_message;
    if (team_size < region->num_threads)
        (self->kmpc.clauses.strict_is_fatal ? kmp_log_fatal : kmp_log_warning)(
            "num_threads(strict: %u) cannot be satisfied: the team size is %u%s%s",
            (unsigned)region->num_threads, (unsigned)team_size, message ? ": " : "",
            message ? message : "");
}

KMP_INLINE struct kmp_region consume_clauses(struct kmp_thread *self)
{
    struct kmpc_clauses *clauses = &self->kmpc.clauses;
    struct kmp_region region = {
        .policy = &kmp_llvm_policy,
        .num_threads = clauses->num_threads,
        .bind = (enum kmp_bind)clauses->bind,
        .nested_thread_counts = clauses->nested_thread_counts,
        .on_team_sized = clauses->strict ? check_strict_team_size : nullptr,
    };
    clauses->num_threads = clauses->nested_thread_counts.count = clauses->bind = 0;
    clauses->strict = false;
    return region;
}

KMP_INLINE void finish_region_body(struct kmp_thread *self)
{
    if (kmp_unlikely(self->member->implicit_task.group))
        kmpc_abandon_task_reduction(self, false, KMP_NO_CALL_SITE);
}

/* The region's arguments are the capture count and then the captures, or their address if the count
 * exceeds KMPC_MAX_INLINE_CAPTURES. */
static void run_region(void *microtask)
{
    struct kmp_thread *self = kmp_find_self();
    const uintptr_t *arguments = self->member->team->arguments;
    if (self->member->thread_num)
        kmp_port_set_float_mode(self->member->team->float_mode);
    kmpc_invoke_microtask(
        (kmpc_microtask_fn *)(uintptr_t)microtask, self, arguments[0],
        arguments[0] <= KMPC_MAX_INLINE_CAPTURES ? arguments + 1 : (const uintptr_t *)arguments[1]);
    finish_region_body(self);
}

KMP_INLINE void fork_region(kmpc_microtask_fn *microtask, const uintptr_t *arguments,
                            uint32_t argument_count, bool if_clause, struct kmp_call_site site)
{
    kmp_settings_enable_llvm_abi();
    struct kmp_thread *self = kmp_get_self();
    struct kmp_region region = consume_clauses(self);
    region.body = run_region;
    region.code = region.data = (void *)(uintptr_t)microtask;
    region.arguments = arguments;
    region.argument_count = argument_count;
    if (!if_clause)
        region.num_threads = 1;
    kmp_region_run(self, &region, site);
}

KMP_INLINE void read_captures(uintptr_t *captures, size_t padded_count, int32_t count, va_list list)
{
    for (size_t i = 0; i < padded_count; i++)
        captures[i] = i < (size_t)count ? va_arg(list, uintptr_t) : 0;
}

[[gnu::noinline]] static void fork_with_many_captures(kmpc_microtask_fn *microtask, int32_t count,
                                                      va_list list, struct kmp_call_site site)
{
    size_t padded_count = kmpc_get_padded_capture_count(count);
    uintptr_t captures[padded_count];
    read_captures(captures, padded_count, count, list);
    const uintptr_t arguments[] = {(uintptr_t)count, (uintptr_t)captures};
    fork_region(microtask, arguments, KMP_ARRAY_LENGTH(arguments), true, site);
}

KMP_ENTRY(void, __kmpc_fork_call,
          (const struct kmpc_ident * /* ident */, int32_t count, kmpc_microtask_fn *microtask, ...))
{
    va_list list;
    va_start(list, microtask);
    if (kmp_likely(count <= KMPC_MAX_INLINE_CAPTURES)) {
        uintptr_t arguments[KMP_MAX_REGION_ARGUMENTS];
        arguments[0] = (uintptr_t)count;
        read_captures(arguments + 1, (size_t)count, count, list);
        fork_region(microtask, arguments, (uint32_t)count + 1, true, KMP_CALL_SITE());
    } else {
        fork_with_many_captures(microtask, count, list, KMP_CALL_SITE());
    }
    va_end(list);
}

KMP_ENTRY(void, __kmpc_fork_call_if,
          (const struct kmpc_ident * /* ident */, int32_t /* count */, kmpc_microtask_fn *microtask,
           int32_t if_clause, void *captures))
{
    const uintptr_t arguments[] = {1, (uintptr_t)captures};
    fork_region(microtask, arguments, KMP_ARRAY_LENGTH(arguments), if_clause, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_serialized_parallel, (KMPC_CALLER))
{
    struct kmp_thread *self = kmp_get_self();
    struct kmp_region region = consume_clauses(self);
    region.num_threads = 1;
    kmp_region_begin(self, &region, KMP_CALL_SITE());
}

KMP_ENTRY(void, __kmpc_end_serialized_parallel, (KMPC_CALLER))
{
    struct kmp_thread *self = kmp_get_self();
    finish_region_body(self);
    kmp_region_end(self);
}

static void push_teams_clauses(int32_t team_count, int32_t thread_limit)
{
    struct kmpc_clauses *clauses = &kmp_get_self()->kmpc.clauses;
    clauses->num_teams = (uint32_t)KMP_MAX(team_count, 0);
    clauses->teams_thread_limit = (uint32_t)KMP_MAX(thread_limit, 0);
}

KMP_ENTRY(void, __kmpc_push_num_teams, (KMPC_CALLER, int32_t team_count, int32_t thread_limit))
{
    push_teams_clauses(team_count, thread_limit);
}

KMP_ENTRY(void, __kmpc_push_num_teams_51,
          (KMPC_CALLER, int32_t min_teams, int32_t max_teams, int32_t thread_limit))
{
    kmp_get_self();
    push_teams_clauses(
        min_teams > 0
            ? KMP_MAX(min_teams, KMP_MIN(max_teams, (int32_t)kmp_settings.usable_cpu_count))
            : max_teams,
        thread_limit);
}

struct teams_body {
    kmpc_microtask_fn *microtask;
    uint32_t float_mode;
    size_t count;
    const uintptr_t *captures;
};

static void run_team(void *data)
{
    const struct teams_body *body = data;
    kmp_port_set_float_mode(body->float_mode);
    kmpc_invoke_microtask(body->microtask, kmp_find_self(), body->count, body->captures);
}

KMP_ENTRY(void, __kmpc_fork_teams,
          (const struct kmpc_ident * /* ident */, int32_t count, kmpc_microtask_fn *microtask, ...))
{
    size_t padded_count = kmpc_get_padded_capture_count(count);
    uintptr_t captures[padded_count];
    struct teams_body body = {microtask, kmp_port_get_float_mode(), (size_t)count, captures};
    va_list list;
    va_start(list, microtask);
    read_captures(captures, padded_count, count, list);
    va_end(list);

    struct kmp_thread *self = kmp_get_self();
    struct kmp_league league = {&kmp_llvm_policy,
                                run_team,
                                &body,
                                KMP_CODE_ADDRESS(microtask),
                                self->kmpc.clauses.num_teams,
                                self->kmpc.clauses.teams_thread_limit};
    push_teams_clauses(0, 0);
    kmp_league_run(self, &league, KMP_CALL_SITE());
}

/* The parallel construct, alone or combined with a loop, sections or task reductions, and the teams
 * construct. */
#include "gomp.h"

#include "task/task.h"
#include "task/taskgroup.h"
#include "team/league.h"

constexpr unsigned BIND_MASK = 7;

/* Indices into the region arguments of a combined construct. */
enum argument_index : uint32_t {
    ARGUMENT_BODY,
    ARGUMENT_KIND,
    ARGUMENT_START,
    ARGUMENT_END,
    ARGUMENT_STEP,
    ARGUMENT_CHUNK_SIZE,
    ARGUMENT_COUNT
};

/* In ARGUMENT_KIND, which otherwise holds an enum kmp_schedule. */
constexpr unsigned KIND_SECTIONS = KMP_AUTO + 1;

KMP_INLINE struct kmp_region make_region(kmp_body_fn *body, void *data, unsigned thread_count,
                                         unsigned flags)
{
    unsigned bind = flags & BIND_MASK;
    return (struct kmp_region){
        .body = body,
        .data = data,
        .code = KMP_CODE_ADDRESS(body),
        .num_threads = thread_count,
        .bind = bind <= KMP_BIND_SPREAD ? (enum kmp_bind)bind : KMP_BIND_FALSE,
        .policy = &kmp_gnu_policy,
    };
}

/* Out of line, so that the region's description is off the stack while the body runs. */
[[gnu::noinline]] static struct kmp_thread *fork_region(kmp_body_fn *body, void *data,
                                                        unsigned thread_count, unsigned flags,
                                                        struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    struct kmp_region region = make_region(body, data, thread_count, flags);
    kmp_region_fork(self, &region, site);
    return self;
}

KMP_ENTRY(void, GOMP_parallel,
          (kmp_body_fn * body, void *data, unsigned thread_count, unsigned flags))
{
    kmp_region_run_and_join(fork_region(body, data, thread_count, flags, KMP_CALL_SITE()), body,
                            data);
}

KMP_ENTRY(void, GOMP_parallel_start, (kmp_body_fn * body, void *data, unsigned thread_count))
{
    struct kmp_region region = make_region(body, data, thread_count, 0);
    kmp_region_begin(kmp_get_self(), &region, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_parallel_end, (void))
{
    kmp_region_end(kmp_get_self());
}

static void begin_combined_work(struct kmp_thread *self)
{
    const uintptr_t *arguments = self->member->team->arguments;
    if (arguments[ARGUMENT_KIND] == KIND_SECTIONS)
        gomp_sections_begin(self, (unsigned)arguments[ARGUMENT_END], KMP_NO_CALL_SITE);
    else
        gomp_loop_begin(self,
                        gomp_make_long_space((long)arguments[ARGUMENT_START],
                                             (long)arguments[ARGUMENT_END],
                                             (long)arguments[ARGUMENT_STEP]),
                        gomp_make_schedule((enum kmp_schedule)arguments[ARGUMENT_KIND],
                                           arguments[ARGUMENT_CHUNK_SIZE]),
                        KMP_NO_CALL_SITE);
}

static void run_combined_body(void *data)
{
    struct kmp_thread *self = kmp_find_self();
    begin_combined_work(self);
    ((kmp_body_fn *)self->member->team->arguments[ARGUMENT_BODY])(data);
}

struct combined_work {
    unsigned kind;
    long start, end, step, chunk_size;
};

/* If `is_split`, this returns after the fork: the compiled code runs the body on the primary thread
 * and then calls GOMP_parallel_end. */
static void fork_combined(struct kmp_region region, struct combined_work work, bool is_split,
                          struct kmp_call_site site)
{
    struct kmp_thread *self = kmp_get_self();
    const uintptr_t arguments[ARGUMENT_COUNT] = {
        (uintptr_t)region.body, work.kind,
        (uintptr_t)work.start,  (uintptr_t)work.end,
        (uintptr_t)work.step,   (uintptr_t)gomp_convert_chunk_size(work.chunk_size),
    };
    region.body = run_combined_body;
    region.arguments = arguments;
    region.argument_count = ARGUMENT_COUNT;
    if (is_split) {
        kmp_region_begin(self, &region, site);
        begin_combined_work(self);
    } else {
        kmp_region_run(self, &region, site);
    }
}

#define PARALLEL_LOOP(name, kind, chunk_size, ...)                                                 \
    KMP_ENTRY(void, GOMP_parallel_loop_##name,                                                     \
              (kmp_body_fn * body, void *data, unsigned thread_count, long start, long end,        \
               __VA_ARGS__, unsigned flags))                                                       \
    {                                                                                              \
        fork_combined(make_region(body, data, thread_count, flags),                                \
                      (struct combined_work){kind, start, end, step, chunk_size}, false,           \
                      KMP_CALL_SITE());                                                            \
    }                                                                                              \
    KMP_ENTRY(void, GOMP_parallel_loop_##name##_start,                                             \
              (kmp_body_fn * body, void *data, unsigned thread_count, long start, long end,        \
               __VA_ARGS__))                                                                       \
    {                                                                                              \
        fork_combined(make_region(body, data, thread_count, 0),                                    \
                      (struct combined_work){kind, start, end, step, chunk_size}, true,            \
                      KMP_CALL_SITE());                                                            \
    }

PARALLEL_LOOP(static, KMP_STATIC, chunk_size, long step, long chunk_size)
PARALLEL_LOOP(dynamic, KMP_DYNAMIC, chunk_size, long step, long chunk_size)
PARALLEL_LOOP(guided, KMP_GUIDED, chunk_size, long step, long chunk_size)
PARALLEL_LOOP(runtime, KMP_SCHEDULE_UNSET, 0, long step)

KMP_ALIAS(GOMP_parallel_loop_nonmonotonic_dynamic, GOMP_parallel_loop_dynamic);
KMP_ALIAS(GOMP_parallel_loop_nonmonotonic_guided, GOMP_parallel_loop_guided);
KMP_ALIAS(GOMP_parallel_loop_nonmonotonic_runtime, GOMP_parallel_loop_runtime);
KMP_ALIAS(GOMP_parallel_loop_maybe_nonmonotonic_runtime, GOMP_parallel_loop_runtime);

KMP_ENTRY(void, GOMP_parallel_sections,
          (kmp_body_fn * body, void *data, unsigned thread_count, unsigned section_count,
           unsigned flags))
{
    fork_combined(make_region(body, data, thread_count, flags),
                  (struct combined_work){KIND_SECTIONS, .end = (long)section_count}, false,
                  KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_parallel_sections_start,
          (kmp_body_fn * body, void *data, unsigned thread_count, unsigned section_count))
{
    fork_combined(make_region(body, data, thread_count, 0),
                  (struct combined_work){KIND_SECTIONS, .end = (long)section_count}, true,
                  KMP_CALL_SITE());
}

/* The task reduction descriptor is the first member of the region's data. */
static void allocate_reductions(struct kmp_thread * /* self */, const struct kmp_region *region,
                                uint32_t team_size)
{
    gomp_reductions_allocate(*(uintptr_t **)region->data, team_size);
}

static void run_with_reductions(void *data)
{
    struct kmp_thread *self = kmp_find_self();
    kmp_taskgroup_begin_implicit(self);
    KMP_IF_TOOL(kmp_ompt_on_taskgroup_begin(self, KMP_NO_CALL_SITE));
    gomp_reductions_attach(self, *(uintptr_t **)data);
    ((kmp_body_fn *)self->member->team->arguments[ARGUMENT_BODY])(data);
    kmp_taskgroup_end(self, KMP_NO_CALL_SITE);
}

KMP_ENTRY(unsigned, GOMP_parallel_reductions,
          (kmp_body_fn * body, void *data, unsigned thread_count, unsigned flags))
{
    struct kmp_region region = make_region(body, data, thread_count, flags);
    const uintptr_t argument = (uintptr_t)body;
    region.body = run_with_reductions;
    region.arguments = &argument;
    region.argument_count = 1;
    region.on_team_sized = allocate_reductions;
    return kmp_region_run(kmp_get_self(), &region, KMP_CALL_SITE());
}

KMP_ENTRY(void, GOMP_teams_reg,
          (kmp_body_fn * body, void *data, unsigned team_count, unsigned thread_limit,
           unsigned /* flags */))
{
    struct kmp_league league = {&kmp_gnu_policy,        body,       data,
                                KMP_CODE_ADDRESS(body), team_count, thread_limit};
    kmp_league_run(kmp_get_self(), &league, KMP_CALL_SITE());
}

KMP_ENTRY(bool, GOMP_teams4,
          (unsigned min_teams, unsigned max_teams, unsigned thread_limit, bool is_first))
{
    if (!is_first)
        return kmp_league_advance(kmp_get_self(), KMP_CALL_SITE());
    struct kmp_league league = {.policy = &kmp_gnu_policy,
                                .num_teams = min_teams ? min_teams : max_teams,
                                .thread_limit = thread_limit};
    kmp_league_begin(kmp_get_self(), &league, KMP_CALL_SITE());
    return true;
}

/* Used before GCC 12, when a target region on the host ran a league of one team. */
KMP_ENTRY(void, GOMP_teams, (unsigned /* team_count */, unsigned thread_limit))
{
    if (thread_limit)
        kmp_task_get_icvs(kmp_get_self())->thread_limit = kmp_convert_thread_limit(thread_limit);
}

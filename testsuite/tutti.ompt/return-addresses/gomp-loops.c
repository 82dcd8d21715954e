/* GCC's entry points for loops. OMP_SCHEDULE is dynamic. */
#include "call.h"

#include <stddef.h>

typedef unsigned long long ull;

static const long dynamic_schedule = 2, iteration_count = 4;

static const struct schedule {
    const char *name, *event;
    bool has_chunk_size, has_combined_form, has_start_and_doacross_forms;
} schedules[] = {
    {"static", "static<", true, true, true},
    {"dynamic", "dynamic<", true, true, true},
    {"guided", "guided<", true, true, true},
    {"runtime", "dynamic<", false, true, true},
    {"nonmonotonic_dynamic", "dynamic<", true, true, false},
    {"nonmonotonic_guided", "guided<", true, true, false},
    {"nonmonotonic_runtime", "dynamic<", false, true, false},
    {"maybe_nonmonotonic_runtime", "dynamic<", false, true, false},
    {"ordered_static", "static<", true, false, false},
    {"ordered_dynamic", "dynamic<", true, false, false},
    {"ordered_guided", "guided<", true, false, false},
    {"ordered_runtime", "dynamic<", false, false, false},
};

static void finish_loop(const char *format, const char *schedule)
{
    ull first, end;
    while (decode_bool(CALL("?chunk.", format_name(format, schedule), &first, &end)))
        continue;
    CALL_UNCHECKED("GOMP_loop_end_nowait");
}

static void finish_long_loop(void *schedule)
{
    finish_loop("GOMP_loop_%s_next", schedule);
}

static void finish_ull_loop(const char *schedule)
{
    finish_loop("GOMP_loop_ull_%s_next", schedule);
}

static void call_worksharing_loops(const struct schedule *schedule)
{
    long first, end;
    const char *name = format_name("GOMP_loop_%s_start", schedule->name);
    if (schedule->has_chunk_size)
        CALL(schedule->event, name, 0L, iteration_count, 1L, 1L, &first, &end);
    else
        CALL(schedule->event, name, 0L, iteration_count, 1L, &first, &end);
    finish_long_loop((void *)schedule->name);

    ull ull_first, ull_end;
    name = format_name("GOMP_loop_ull_%s_start", schedule->name);
    if (schedule->has_chunk_size)
        CALL(schedule->event, name, true, 0ULL, (ull)iteration_count, 1ULL, 1ULL, &ull_first,
             &ull_end);
    else
        CALL(schedule->event, name, true, 0ULL, (ull)iteration_count, 1ULL, &ull_first, &ull_end);
    finish_ull_loop(schedule->name);
}

static void call_combined_loops(const struct schedule *schedule)
{
    /* A function without a chunk size reads that argument as its flags, and ignores the last one.
     */
    CALL(schedule->event, format_name("GOMP_parallel_loop_%s", schedule->name), finish_long_loop,
         schedule->name, 1, 0L, iteration_count, 1L, schedule->has_chunk_size ? 1L : 0L, 0);
    if (!schedule->has_start_and_doacross_forms)
        return;
    CALL("parallel<", format_name("GOMP_parallel_loop_%s_start", schedule->name), finish_long_loop,
         schedule->name, 1, 0L, iteration_count, 1L, 1L);
    finish_long_loop((void *)schedule->name);
    CALL("~parallel>", "GOMP_parallel_end");
}

static void call_doacross_loops(const struct schedule *schedule)
{
    long count = iteration_count, first, end;
    const char *name = format_name("GOMP_loop_doacross_%s_start", schedule->name);
    if (schedule->has_chunk_size)
        CALL(schedule->event, name, 1, &count, 1L, &first, &end);
    else
        CALL(schedule->event, name, 1, &count, &first, &end);
    CALL("dependences.", "GOMP_doacross_post", &first);
    CALL("dependences.", "GOMP_doacross_wait", first);
    finish_long_loop((void *)schedule->name);

    ull ull_count = (ull)iteration_count, ull_first, ull_end;
    name = format_name("GOMP_loop_ull_doacross_%s_start", schedule->name);
    if (schedule->has_chunk_size)
        CALL(schedule->event, name, 1, &ull_count, 1ULL, &ull_first, &ull_end);
    else
        CALL(schedule->event, name, 1, &ull_count, &ull_first, &ull_end);
    CALL("dependences.", "GOMP_doacross_ull_post", &ull_first);
    CALL("dependences.", "GOMP_doacross_ull_wait", ull_first);
    finish_ull_loop(schedule->name);
}

static void call_generic_loops(void)
{
    long count = iteration_count, first, end;
    ull ull_count = (ull)iteration_count, ull_first, ull_end;
    for (int ordered = 0; ordered < 2; ordered++) {
        const char *part = ordered ? "ordered_" : "";
        const char *next = ordered ? "ordered_dynamic" : "dynamic";
        CALL("dynamic<", format_name("GOMP_loop_%sstart", part), 0L, count, 1L, dynamic_schedule,
             1L, &first, &end, NULL, NULL);
        if (ordered) {
            CALL("held<", "GOMP_ordered_start");
            CALL("held>", "GOMP_ordered_end");
        }
        finish_long_loop((void *)next);
        CALL("dynamic<", format_name("GOMP_loop_ull_%sstart", part), true, 0ULL, ull_count, 1ULL,
             dynamic_schedule, 1ULL, &ull_first, &ull_end, NULL, NULL);
        finish_ull_loop(next);
    }
    CALL("dynamic<", "GOMP_loop_doacross_start", 1, &count, dynamic_schedule, 1L, &first, &end,
         NULL, NULL);
    finish_long_loop("dynamic");
    CALL("dynamic<", "GOMP_loop_ull_doacross_start", 1, &ull_count, dynamic_schedule, 1ULL,
         &ull_first, &ull_end, NULL, NULL);
    finish_ull_loop("dynamic");
}

static void call_loop_ends(void)
{
    static const char *const calls[][2] = {{"dynamic>", "GOMP_loop_end_nowait"},
                                           {"work_barrier<", "GOMP_loop_end"},
                                           {"work_barrier<", "GOMP_loop_end_cancel"}};
    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
        long first, end;
        CALL_UNCHECKED("GOMP_loop_dynamic_start", 0L, 0L, 1L, 1L, &first, &end);
        CALL(calls[i][0], calls[i][1]);
    }
}

void call_gomp_loops(void)
{
    for (const struct schedule *schedule = schedules;
         schedule < schedules + ARRAY_LENGTH(schedules); schedule++) {
        call_worksharing_loops(schedule);
        if (schedule->has_combined_form)
            call_combined_loops(schedule);
        if (schedule->has_start_and_doacross_forms)
            call_doacross_loops(schedule);
    }
    call_generic_loops();
    call_loop_ends();
}

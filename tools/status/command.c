/* tutti status: prints where each thread is, who holds each awaited lock, and any deadlock. */
#include "commands.h"
#include "status/snapshot.h"
#include "support.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr int EXIT_DEADLOCK = 1;

struct report {
    target_t target;
    struct snapshot snapshot;
    char **locations; /* by thread; nullptr if the thread has no frame of the program */
};

static bool is_at_barrier(const struct thread_status *thread)
{
    return thread->state >= ompt_state_wait_barrier && thread->state < ompt_state_wait_taskwait;
}

static const char *describe_state(const struct thread_status *thread)
{
    if (!thread->is_openmp_thread)
        return "not OpenMP";
    switch (thread->state) {
    case ompt_state_idle:
        return "idle";
    case ompt_state_overhead:
        return "in the runtime";
    case ompt_state_wait_barrier_implicit_parallel:
        return "end of region";
    case ompt_state_wait_taskwait:
        return "taskwait";
    case ompt_state_wait_taskgroup:
        return "taskgroup";
    case ompt_state_wait_lock:
        return "lock";
    case ompt_state_wait_critical:
        return "critical";
    case ompt_state_wait_atomic:
        return "atomic";
    case ompt_state_wait_ordered:
        return "ordered";
    default:
        return is_at_barrier(thread) ? "barrier" : "working";
    }
}

static void print_threads(const struct report *report)
{
    const struct snapshot *snapshot = &report->snapshot;
    printf("%8s %4s %5s %9s  %-14s %s\n", "TID", "team", "level", "thread", "state", "location");
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        const struct thread_status *thread = &snapshot->threads[i];
        printf("%8ld ", (long)thread->id);
        if (thread->team_index < 0) {
            printf("%4s %5s %9s", "-", "-", "-");
        } else {
            const struct team_status *team = &snapshot->teams[thread->team_index];
            char *number = format_string("%d of %d", thread->thread_num, team->size);
            printf("%4d %5d %9s", thread->team_index + 1, team->level, number);
            free(number);
        }
        print_line(stdout, "  %-14s %s", describe_state(thread),
                   report->locations[i] ? report->locations[i] : "-");
    }
}

static const struct held_lock *find_held_lock(const struct thread_status *thread,
                                              ompd_wait_id_t lock)
{
    for (size_t i = 0; i < thread->held_lock_count; i++)
        if (thread->held_locks[i].lock == lock)
            return &thread->held_locks[i];
    return nullptr;
}

static void print_owner(struct report *report, ompd_wait_id_t lock)
{
    const struct snapshot *snapshot = &report->snapshot;
    for (const struct thread_status *owner = snapshot->threads;
         owner < snapshot->threads + snapshot->thread_count; owner++) {
        const struct held_lock *held = find_held_lock(owner, lock);
        if (held) {
            char *location = describe_call(&report->target, held->return_address);
            print_line(stdout, "  held by %ld since %s", (long)owner->id, location);
            free(location);
            return;
        }
    }
    puts(snapshot->has_owners ? "  held by no live thread: it has just been released, was not "
                                "initialized, or its owner has exited"
                              : "  owner unknown: run the program with OMP_DEBUG=enabled");
}

static void print_locks(struct report *report)
{
    const struct snapshot *snapshot = &report->snapshot;
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        ompd_wait_id_t lock = snapshot->threads[i].awaited_lock;
        size_t first = 0;
        while (snapshot->threads[first].awaited_lock != lock)
            first++;
        if (!lock || first < i)
            continue;
        printf("\n%s %#" PRIx64 "\n  awaited by", describe_state(&snapshot->threads[i]), lock);
        for (size_t j = i; j < snapshot->thread_count; j++)
            if (snapshot->threads[j].awaited_lock == lock)
                printf(" %ld", (long)snapshot->threads[j].id);
        putchar('\n');
        print_owner(report, lock);
    }
}

/* A barrier waits for every teammate, but only one that waits for a lock can continue a cycle. */
static bool is_waiting_for(const struct thread_status *waiter, const struct thread_status *other)
{
    if (waiter->awaited_lock)
        return find_held_lock(other, waiter->awaited_lock) != nullptr;
    return is_at_barrier(waiter) && other->awaited_lock && other->team_index == waiter->team_index;
}

static void print_cycle(const struct report *report, const size_t *cycle, size_t length)
{
    puts("\nDeadlock:");
    for (size_t i = 0; i < length; i++) {
        const struct thread_status *waiter = &report->snapshot.threads[cycle[i]];
        const struct thread_status *other = &report->snapshot.threads[cycle[(i + 1) % length]];
        const char *location = report->locations[cycle[i]];
        print_line(stdout, "  %ld (thread %d) waits for %ld: %s%s%s", (long)waiter->id,
                   waiter->thread_num, (long)other->id, describe_state(waiter),
                   location ? " at " : "", location ? location : "");
    }
}

/* A depth-first search of the wait-for graph. Returns whether it has printed a cycle. */
static bool print_deadlocks(const struct report *report)
{
    const struct thread_status *threads = report->snapshot.threads;
    size_t count = report->snapshot.thread_count;
    size_t *path = check_allocation(calloc(count + 1, sizeof *path));
    /* By thread: the next thread to try, which is 0 until it is visited and `count` when it is
     * done. */
    size_t *cursors = check_allocation(calloc(count + 1, sizeof *cursors));
    bool has_deadlock = false;
    for (size_t root = 0; root < count; root++) {
        path[0] = root;
        for (size_t depth = 1; depth > 0;) {
            size_t waiter = path[depth - 1];
            if (cursors[waiter] == count) {
                depth--;
                continue;
            }
            size_t other = cursors[waiter]++;
            if (!is_waiting_for(&threads[waiter], &threads[other]))
                continue;
            size_t start = 0;
            while (start < depth && path[start] != other)
                start++;
            has_deadlock |= start < depth;
            if (start < depth)
                print_cycle(report, path + start, depth - start);
            else
                path[depth++] = other;
        }
    }
    free(cursors);
    free(path);
    return has_deadlock;
}

static bool is_every_thread_waiting(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        ompd_word_t state = snapshot->threads[i].state;
        if (state < ompt_state_wait_barrier || state > ompt_state_idle)
            return false;
    }
    return true;
}

int execute_status_command(int argc, char **argv)
{
    parse_common_options(argc, argv);
    if (argc - optind != 1)
        exit_with_usage_error("status requires one process ID or core file");
    struct report report = {};
    open_target(&report.target, argv[optind]);
    struct snapshot *snapshot = &report.snapshot;
    *snapshot = take_snapshot(&report.target);
    resume_target(&report.target);

    report.locations =
        check_allocation(calloc(snapshot->thread_count + 1, sizeof *report.locations));
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        struct thread_status *thread = &snapshot->threads[i];
        bool is_in_region =
            thread->team_index >= 0 && snapshot->teams[thread->team_index].level > 0;
        report.locations[i] = locate_thread(&report.target, thread, is_in_region);
    }
    print_threads(&report);
    print_locks(&report);
    bool has_deadlock = print_deadlocks(&report);
    if (!has_deadlock && is_every_thread_waiting(snapshot))
        puts("\nEvery thread is waiting. If that is still so at the next tutti status, it is a "
             "deadlock.");
    for (size_t i = 0; i < snapshot->thread_count; i++)
        free(report.locations[i]);
    free(report.locations);
    free_snapshot(snapshot);
    close_target(&report.target);
    return has_deadlock ? EXIT_DEADLOCK : EXIT_SUCCESS;
}

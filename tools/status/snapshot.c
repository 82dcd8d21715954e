/* Reads each thread through OMPD, and unwinds its stack. */
#include "status/snapshot.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    target_t *target;
    struct snapshot snapshot;
};

/* Returns -1 if the ICV is unavailable. */
static int get_icv(const target_t *target, void *handle, const char *name)
{
    ompd_word_t value = -1;
    ompd_icv_id_t id = ompd_icv_undefined;
    const char *next_name;
    ompd_scope_t scope;
    for (int more = true; more && ompd_enumerate_icvs(target->space, id, &id, &next_name, &scope,
                                                      &more) == ompd_rc_ok;) {
        if (strcmp(next_name, name) == 0 &&
            ompd_get_icv_from_scope(handle, scope, id, &value) != ompd_rc_ok)
            value = -1;
        free((
            void *)(uintptr_t)next_name); // NOLINT(performance-no-int-to-ptr): only drops the const
    }
    return (int)value;
}

/* Takes over `handle`. */
static int intern_team(struct reader *reader, ompd_parallel_handle_t *handle)
{
    struct snapshot *snapshot = &reader->snapshot;
    for (size_t i = 0; i < snapshot->team_count; i++) {
        int order;
        if (ompd_parallel_handle_compare(snapshot->teams[i].handle, handle, &order) == ompd_rc_ok &&
            order == 0) {
            ompd_rel_parallel_handle(handle);
            return (int)i;
        }
    }
    snapshot->teams = grow_array(snapshot->teams, snapshot->team_count, sizeof *snapshot->teams);
    snapshot->teams[snapshot->team_count] =
        (struct team_status){handle, get_icv(reader->target, handle, "levels-var"),
                             get_icv(reader->target, handle, "team-size-var")};
    return (int)snapshot->team_count++;
}

static void read_openmp_state(struct reader *reader, struct thread_status *thread)
{
    constexpr unsigned MAX_HELD_LOCK_COUNT = 1024; /* the program may have corrupted the count */
    ompd_thread_handle_t *handle;
    if (ompd_get_thread_handle(reader->target->space, OMPD_THREAD_ID_LWP, sizeof thread->id,
                               &thread->id, &handle) != ompd_rc_ok)
        return;
    thread->is_openmp_thread = true;
    ompd_get_state(handle, &thread->state, &thread->awaited_lock);
    if (thread->state == ompt_state_wait_ordered)
        thread->awaited_lock = 0;
    ompd_parallel_handle_t *team;
    if (ompd_get_curr_parallel_handle(handle, &team) == ompd_rc_ok)
        thread->team_index = intern_team(reader, team);
    thread->thread_num = get_icv(reader->target, handle, "thread-num-var");
    struct held_lock held;
    while (thread->held_lock_count < MAX_HELD_LOCK_COUNT &&
           ompd_tutti_get_held_lock(handle, (unsigned)thread->held_lock_count, &held.lock,
                                    &held.return_address) == ompd_rc_ok) {
        thread->held_locks = grow_array(thread->held_locks, thread->held_lock_count, sizeof held);
        thread->held_locks[thread->held_lock_count++] = held;
    }
    ompd_rel_thread_handle(handle);
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    constexpr size_t MAX_FRAME_COUNT = 64;
    struct thread_status *thread = argument;
    Dwarf_Addr address;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted))
        return DWARF_CB_ABORT;
    thread->frames = grow_array(thread->frames, thread->frame_count, sizeof address);
    thread->frames[thread->frame_count++] = address + is_interrupted;
    return thread->frame_count < MAX_FRAME_COUNT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int add_thread(Dwfl_Thread *unwinder, void *argument)
{
    struct reader *reader = argument;
    struct snapshot *snapshot = &reader->snapshot;
    struct thread_status thread = {
        .id = dwfl_thread_tid(unwinder), .team_index = -1, .state = ompt_state_undefined};
    read_openmp_state(reader, &thread);
    dwfl_thread_getframes(unwinder, add_frame, &thread);
    snapshot->threads = grow_array(snapshot->threads, snapshot->thread_count, sizeof thread);
    snapshot->threads[snapshot->thread_count++] = thread;
    return DWARF_CB_OK;
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_status *a = left;
    const struct thread_status *b = right;
    int order = COMPARE((unsigned)a->team_index, (unsigned)b->team_index);
    order = order ? order : COMPARE(a->thread_num, b->thread_num);
    return order ? order : COMPARE(a->id, b->id);
}

struct snapshot take_snapshot(target_t *target)
{
    struct reader reader = {target,
                            {.has_owners = get_icv(target, target->space, "debug-var") > 0}};
    dwfl_getthreads(target->session, add_thread, &reader);
    if (reader.snapshot.thread_count)
        qsort(reader.snapshot.threads, reader.snapshot.thread_count,
              sizeof *reader.snapshot.threads, compare_threads);
    return reader.snapshot;
}

void free_snapshot(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        free(snapshot->threads[i].held_locks);
        free(snapshot->threads[i].frames);
    }
    for (size_t i = 0; i < snapshot->team_count; i++)
        ompd_rel_parallel_handle(snapshot->teams[i].handle);
    free(snapshot->threads);
    free(snapshot->teams);
}

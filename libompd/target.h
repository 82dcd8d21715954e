/* The OMPD library: a debugger calls it to read the runtime's state from a stopped program. It uses
 * only the debugger's callbacks, and the offsets in the program's ompd_tutti_layout. The program
 * may have corrupted its memory, so every traversal is bounded. */
#ifndef TUTTI_OMPD_TARGET_H
#define TUTTI_OMPD_TARGET_H

#include "extension.h"
#include "thread/layout_fields.h"

struct _ompd_aspace_handle {
    ompd_address_space_context_t *context;
    uint8_t pointer_size;
    struct {
        ompd_addr_t offset;
        ompd_size_t size;
    } layout[LAYOUT_COUNT];
};

typedef ompd_address_space_handle_t space_t;

struct _ompd_thread_handle {
    const space_t *space;
    ompd_addr_t thread;
};

struct _ompd_parallel_handle {
    const space_t *space;
    ompd_addr_t team;
};

struct _ompd_task_handle {
    const space_t *space;
    ompd_addr_t task;      /* 0 for a suspended explicit task, of which only `tool_task` is known */
    ompd_addr_t tool_task; /* 0 without state tracking */
    ompd_addr_t member;
};

constexpr unsigned MAX_LIST_LENGTH = 1 << 20;

/* Each returns 0 if the memory is unreadable, and read_field also if `base` is 0. */
uint64_t ompd_tutti_read_integer(const space_t *space, ompd_addr_t address, ompd_size_t size);

static inline uint64_t read_global(const space_t *space, enum kmp_layout_field field)
{
    return ompd_tutti_read_integer(space, space->layout[field].offset, space->layout[field].size);
}

static inline uint64_t read_field(const space_t *space, ompd_addr_t base,
                                  enum kmp_layout_field field)
{
    return base ? ompd_tutti_read_integer(space, base + space->layout[field].offset,
                                          space->layout[field].size)
                : 0;
}

/* Stores in `*(void **)result` a copy of `value`, from the debugger's allocator. */
ompd_rc_t ompd_tutti_copy_result(void *result, const void *value, size_t size);
ompd_rc_t ompd_tutti_free_result(const void *result);
/* Returns the thread's member in its innermost running team, or 0 if it is an idle worker. */
ompd_addr_t ompd_tutti_find_member(const space_t *space, ompd_addr_t thread);
/* Returns 0 if the team has no such thread. */
ompd_addr_t ompd_tutti_find_team_member(const space_t *space, ompd_addr_t team, int thread_num);

#endif

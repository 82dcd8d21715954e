/* A stopped process or a core file: its memory, modules and stacks, and OMPD's view of it. */
#ifndef TUTTI_STATUS_TARGET_H
#define TUTTI_STATUS_TARGET_H

#include "../../libompd/extension.h"

#include <elfutils/libdwfl.h>

struct traced_thread {
    pid_t id;
    int pending_signal;
};

struct _ompd_aspace_cont {
    Dwfl *session;
    int file;  /* the process's memory, or the core file */
    Elf *core; /* nullptr for a process */
    uint8_t pointer_size;
    struct traced_thread *traced_threads;
    size_t traced_thread_count;
    ompd_address_space_handle_t *space;
};

typedef ompd_address_space_context_t target_t;

/* `operand` is a process ID or the path of a core file. Exits on failure. */
void open_target(target_t *target, const char *operand);
/* Lets a process continue. Its modules remain available. */
void resume_target(target_t *target);
void close_target(target_t *target);
/* Returns the module's file name. */
const char *get_module_name(Dwfl_Module *module);

#endif
